"""Formatting of lists, names and values for messages and reports."""

from collections.abc import Iterable
from textwrap import shorten

import numpy as np

#: The name of a single scorer that has no name, as in `cross_validate`.
DEFAULT_METRIC_NAME = "score"
COMPARE_CASES_HINT = "For a score for each question, image or other case, call compare_cases."

_MAX_LISTED_ITEMS = 8


def format_list(items: Iterable[object], conjunction: str = "and") -> str:
    """Format `items` as "a, b and c", truncating a long list with "and 3 more"."""
    words = [str(item) for item in items]
    if len(words) > _MAX_LISTED_ITEMS:
        n_listed = _MAX_LISTED_ITEMS - 1
        words = [*words[:n_listed], f"{len(words) - n_listed} more"]
    if len(words) > 1:
        return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"
    return "".join(words)


def format_quoted(items: Iterable[object], conjunction: str = "and") -> str:
    """Format `items` like `format_list`, but quote strings to distinguish "1" from 1."""
    return format_list(
        (f"'{item}'" if isinstance(item, str) else item for item in items), conjunction
    )


def format_first_line(message: str) -> str:
    """Return the first line of `message`, truncated to 200 characters and ending in a period."""
    line = shorten(message.strip().partition("\n")[0], 200, placeholder=" ...").rstrip(":,")
    return line if line.endswith(".") else f"{line}."


def get_function_name(function: object) -> str | None:
    """Return the name of `function`, or None if it is a lambda, private or unnamed."""
    name = getattr(getattr(function, "func", function), "__name__", "")  # A partial has `func`.
    return name if name.isidentifier() and not name.startswith("_") else None


def format_param_value(value: object, digits: int) -> str:
    """Format a parameter value on one line, rounding a float to `digits` significant digits.

    A class or a function is formatted as its name.
    """
    if isinstance(value, float | np.floating):
        # Keep the decimal point, since max_features=1.0 differs from max_features=1.
        return str(float(f"{value:.{digits}g}"))
    return " ".join(str(getattr(value, "__name__", value)).split())

"""Generic checks of arguments and optional dependencies."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

from skcompare._utils.text import format_quoted

#: As `skip_file_prefixes`, this attributes a warning to the first frame outside the package.
PACKAGE_DIRECTORY = f"{Path(__file__).parents[1]}{os.sep}"


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise ValueError, suggesting close matches, if `value` of `name` is not in `choices`."""
    if value in list(choices):
        return
    query = str(value).lower()
    by_lowercase = {str(choice).lower(): choice for choice in choices}
    matches = [by_lowercase[match] for match in get_close_matches(query, by_lowercase)]
    # Fall back to substrings: "auc" is too short to be a close match of "roc_auc".
    matches = matches or [choice for text, choice in by_lowercase.items() if query in text]
    hint = (
        f"Did you mean {format_quoted(matches, 'or')}?"
        if matches
        else f"Use {format_quoted(choices, 'or')}."
    )
    raise ValueError(f"Unknown {name} {value!r}. {hint}")


def find_duplicates[T](items: Iterable[T]) -> list[T]:
    """Return the `items` that occur more than once, in order of first appearance."""
    return [item for item, count in Counter(items).items() if count > 1]


def import_optional(module: str, extra: str, feature: str) -> Any:
    """Import `module`, or raise ImportError naming the `extra` to install for `feature`."""
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        raise ImportError(f"{feature} needs {library}: pip install 'skcompare[{extra}]'") from error

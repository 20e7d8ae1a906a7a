"""The candidates of a search, and their names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._utils.checks import check_choice
from skcompare._utils.text import format_param_value, format_quoted
from skcompare._utils.typing import FloatArray, IntArray

# The significant digits of a float in a name. The maximum distinguishes any two doubles.
_MIN_DIGITS, _MAX_DIGITS = 4, 17


@dataclass(frozen=True, kw_only=True)
class SearchResults:
    """The scores and the parameters of a search's candidates."""

    #: For each metric, an array of shape (n_candidates, n_splits). A failed fit or score is NaN.
    scores: dict[str, FloatArray]
    names: list[str]
    #: The parameters that vary. A value that is not a scalar is stored as text.
    parameters: list[dict[str, Any]]
    #: Each candidate's index in `cv_results_`, or its trial number.
    indices: IntArray
    diagnostics: tuple[Diagnostic, ...] = ()
    greater_is_better: bool = True
    #: The function behind a single unnamed metric, if it is known.
    function_name: str | None = None
    #: Each candidate's mean fit time in seconds, if it is known.
    fit_times: FloatArray | None = None
    #: The parameters of the search's other candidates, or None if some of them are unknown.
    excluded_params: tuple[dict[str, Any], ...] | None = ()

    @property
    def n_splits(self) -> int:
        return next(iter(self.scores.values())).shape[1]


def select_metrics(scoring: Any, available: list[str]) -> list[str]:
    """Return the metrics that `scoring` names, or for None all that are `available`.

    Raise ValueError if `scoring` is empty or names a metric that is not available.
    """
    if scoring is None:
        return available
    requested = [scoring] if isinstance(scoring, str) else list(scoring)
    if not requested:
        raise ValueError(f"scoring is empty. Pass some of {format_quoted(available)}, or None.")
    for metric in requested:
        check_choice("metric of the search", metric, available)
    return requested


def name_candidates(
    candidates: Sequence[Mapping[str, Any]],
) -> tuple[list[str], list[dict[str, Any]]]:
    """Return a unique name for each parameter dict in `candidates`, and its varying parameters.

    A name lists the varying parameters, with as few digits as distinguish the candidates. If none
    varies, all are used. Duplicates are numbered, and an empty dict is named "defaults".
    """
    exact = [
        {key: format_param_value(v, _MAX_DIGITS) for key, v in params.items()}
        for params in candidates
    ]
    keys = list(dict.fromkeys(key for params in candidates for key in params))
    varying = [key for key in keys if len({params.get(key) for params in exact}) > 1] or keys
    n_distinct = len({tuple(params.get(key) for key in varying) for params in exact})
    selected = [{key: params[key] for key in varying if key in params} for params in candidates]
    for digits in range(_MIN_DIGITS, _MAX_DIGITS + 1):
        names = [
            ", ".join(f"{key}={format_param_value(value, digits)}" for key, value in params.items())
            for params in selected
        ]
        if len(set(names)) == n_distinct:
            break
    return _number_duplicates([name or "defaults" for name in names]), [*convert_params(selected)]


def convert_params(candidates: Iterable[Mapping[str, Any]]) -> tuple[dict[str, Any], ...]:
    """Return the parameter dicts in `candidates`, with text for each value that is not a scalar."""
    return tuple({key: _to_scalar(value) for key, value in item.items()} for item in candidates)


def _number_duplicates(names: list[str]) -> list[str]:
    """Return `names` with a number after each repeat, which a random search can draw."""
    counts: Counter[str] = Counter()
    unique = []
    for name in names:
        counts[name] += 1
        unique.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return unique


def _to_scalar(value: Any) -> Any:
    """Return `value` if it is a scalar and otherwise its text, so that no estimator is stored."""
    is_scalar = isinstance(value, str | int | float | np.generic | None)
    return value if is_scalar else format_param_value(value, _MAX_DIGITS)

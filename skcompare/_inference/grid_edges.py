"""The diagnostic on a best candidate whose parameter is at an end of the searched range."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from math import isclose
from numbers import Integral
from typing import Any

import numpy as np
from scipy.stats import kendalltau

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.search_parameters import (
    estimate_comparable_means,
    find_unlimited_values,
    get_short_name,
    is_finite_number,
    is_log_spaced,
)
from skcompare._results import EvaluationResults

type _Params = Mapping[str, Any]

_MIN_DISTINCT_VALUES = 3
# A sample of this many distinct values is treated as continuous. Its edge is then this fraction of
# its range, since the best draw is rarely the most extreme one even if the score is monotonic.
_MIN_CONTINUOUS_VALUES = 10
_EDGE_FRACTION = 0.05
_TREND_ALPHA = 0.05

# docs/selection.md lists these patterns, which match a name without its pipeline prefix.
_IGNORED_NAMES = "random_state *seed n_jobs *thread* verbos*"
#: By side, +1 for upper and -1 for lower: the names that cannot go beyond each limit.
_NATURAL_LIMITS = {
    -1: {
        1: "n_* num_* max_* min_*samples* min_data* min_df *depth *_size degree iterations k p",
        2: "min_samples_split max_leaf_nodes num_leaves max_bin* n_bins n_clusters n_knots",
    },
    +1: {
        1: "*subsample colsample_* *_fraction *_ratio max_features max_samples max_df "
        "momentum nu reg_param rsm shrinkage",
        100: "percentile",
    },
}
# These read an integer as a count and a float as a fraction, so a mixture has no order.
_COUNT_OR_FRACTION_NAMES = "max_features max_samples min_samples_* m??_df n_components"
_SIDE_NAMES = {-1: "lower", +1: "upper"}


def diagnose_grid_edges(
    results: EvaluationResults, comparison: MetricComparison
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if the best model of `comparison` is at an edge of a search's range.

    Nothing is yielded unless `results` has the parameters of every candidate that was tried, since
    an excluded candidate may be beyond the edge.
    """
    params, excluded = results.provenance.candidate_params, results.excluded_params
    if comparison.best not in params or excluded is None:
        return
    if len(results.failed_models.keys() - params.keys()) > len(excluded):
        return
    detector = _EdgeDetector(comparison, excluded)
    edges = [
        {"parameter": param_path, "value": value, "side": _SIDE_NAMES[side]}
        for param_path, value in params[comparison.best].items()
        if is_finite_number(value) and not _matches_name(param_path, _IGNORED_NAMES)
        for side in _SIDE_NAMES
        if detector.is_at_edge(param_path, side)
    ]
    if edges:
        yield Diagnostic("best_at_grid_edge", {"edges": edges})


class _EdgeDetector:
    """The checks on one parameter of the best candidate.

    A *sweep* of a parameter is the candidates that equal the best one in all other parameters.

    Parameters
    ----------
    comparison : MetricComparison
    excluded : sequence of dict
        The parameters of the candidates that were tried but are not in `comparison`.
    """

    def __init__(self, comparison: MetricComparison, excluded: Sequence[_Params]) -> None:
        params = comparison.provenance.candidate_params
        sign = 1 if comparison.metric.greater_is_better else -1
        self._scores = {m: sign * mean for m, mean in estimate_comparable_means(comparison).items()}
        self._best_score = self._scores[comparison.best]
        self._best_params = params[comparison.best]
        self._indices = {model: index for index, model in enumerate(params)}
        self._compared = {model: params[model] for model in params if model in self._scores}
        paths = {path for candidate in params.values() for path in candidate}
        self._excluded = [params[model] for model in params if model not in self._scores]
        self._excluded += [{path: item[path] for path in paths & item.keys()} for item in excluded]

    def is_at_edge(self, param_path: str, side: int) -> bool:
        """Return whether the best value of `param_path` is at the upper (+1) or lower (-1) edge."""
        best_value = self._best_params[param_path]
        compared = [item for item in self._compared.values() if param_path in item]
        if len({item[param_path] for item in compared}) < 2:
            return False
        excluded = [item for item in self._excluded if param_path in item]
        tried = [*compared, *excluded]
        sweep = [item for item in tried if self._is_in_sweep(item, param_path)]
        # In a list of grids, only the best candidate's grid defines the range.
        is_grid = self._is_grid_axis(param_path)
        values = [item[param_path] for item in (sweep if is_grid else tried)]
        numbers = _list_numbers(param_path, values)
        unlimited = find_unlimited_values(param_path, values)
        if best_value not in numbers or len(numbers) + bool(unlimited) < _MIN_DISTINCT_VALUES:
            return False
        if (side > 0 and unlimited) or self._has_tie(param_path):
            return False

        is_continuous = not is_grid and len(numbers) >= _MIN_CONTINUOUS_VALUES
        if _is_at_natural_limit(param_path, numbers, side, is_continuous):
            return False
        if best_value == numbers[-1 if side > 0 else 0]:
            is_fully_swept = {item[param_path] for item in sweep} == set(values)
            return is_fully_swept or self._has_trend(param_path, numbers, side)
        excluded_numbers = set(numbers).intersection(item[param_path] for item in excluded)
        return (
            is_continuous
            and _is_near_edge(best_value, numbers, side)
            and not any(side * value > side * best_value for value in excluded_numbers)
            and self._has_trend(param_path, numbers, side)
        )

    def _is_in_sweep(self, params: _Params, param_path: str) -> bool:
        """Return whether `params` differs from the best candidate in at most `param_path`."""
        return params.keys() == self._best_params.keys() and all(
            path == param_path or _is_same_value(params[path], value)
            for path, value in self._best_params.items()
        )

    def _get_sweep_values(self, param_path: str) -> dict[str, Any]:
        """Return the value of `param_path` for each compared model in its sweep."""
        return {
            model: params[param_path]
            for model, params in self._compared.items()
            if self._is_in_sweep(params, param_path)
        }

    def _is_grid_axis(self, param_path: str) -> bool:
        """Return whether the sweep of `param_path` is ordered as in a grid, and not at random.

        A grid lists it at evenly spaced indices, and users sort its numbers.
        """
        sweep = self._get_sweep_values(param_path)
        unlimited = find_unlimited_values(param_path, sweep.values())
        numbers = [v for v in sweep.values() if is_finite_number(v) and v not in unlimited]
        index_steps = np.diff([self._indices[model] for model in sweep])
        is_sorted = sorted(numbers) in (numbers, numbers[::-1])
        return len(sweep) >= _MIN_DISTINCT_VALUES and len(set(index_steps)) == 1 and is_sorted

    def _has_tie(self, param_path: str) -> bool:
        """Return whether another value in the sweep of `param_path` has the best score too."""
        return any(
            isclose(self._scores[model], self._best_score, rel_tol=1e-12)
            for model, value in self._get_sweep_values(param_path).items()
            if value != self._best_params[param_path]
        )

    def _has_trend(self, param_path: str, numbers: Sequence[float], side: int) -> bool:
        """Return whether scores improve significantly toward `side`, by Kendall's tau.

        Among n random draws, the best one has an extreme value of an inactive parameter with
        probability 2 / n. Only the candidates whose value is in `numbers` count.
        """
        valid = set(numbers)
        samples = [
            (side * float(params[param_path]), self._scores[model])
            for model, params in self._compared.items()
            if params.get(param_path) in valid
        ]
        if len(samples) < _MIN_DISTINCT_VALUES:
            return False
        return bool(kendalltau(*np.transpose(samples), alternative="greater").pvalue < _TREND_ALPHA)


def _matches_name(param_path: str, patterns: str) -> bool:
    """Return whether the short name of `param_path` matches any space-separated glob pattern."""
    return any(fnmatchcase(get_short_name(param_path), pattern) for pattern in patterns.split())


def _is_same_value(a: Any, b: Any) -> bool:
    """Return whether the parameter values `a` and `b` are equal, or are both NaN."""
    return bool(a == b or (a != a and b != b))


def _list_numbers(param_path: str, values: Sequence[Any]) -> list[Any]:
    """Return the sorted distinct numbers in `values` but unlimited ones, or [] if unordered."""
    unlimited = find_unlimited_values(param_path, values)
    numbers = [value for value in values if is_finite_number(value) and value not in unlimited]
    has_mixed_types = len({isinstance(value, Integral) for value in numbers}) > 1
    if has_mixed_types and _matches_name(param_path, _COUNT_OR_FRACTION_NAMES):
        return []
    return sorted(set(numbers))


def _is_at_natural_limit(
    param_path: str, numbers: Sequence[float], side: int, is_continuous: bool
) -> bool:
    """Return whether the end of the sorted `numbers` at `side` is a limit of `param_path`.

    Uniform draws of a float never equal their bound, so they only need to be close to the limit.
    """
    limits = [
        limit for limit, names in _NATURAL_LIMITS[side].items() if _matches_name(param_path, names)
    ]
    edge = numbers[-1 if side > 0 else 0]
    tolerance = 1e-9 * abs(edge)  # np.arange(0.1, 1.05, 0.1) has rounding errors.
    if is_continuous and not isinstance(edge, Integral) and not is_log_spaced(numbers):
        # A uniform sample ends within four mean spacings of its bound with probability 0.98.
        tolerance = 4 * (numbers[-1] - numbers[0]) / len(numbers)
        limits = [limit for limit in [0, *limits] if side * limit >= side * edge]
    return edge == 0 or any(abs(edge - limit) <= tolerance for limit in limits)


def _is_near_edge(value: float, numbers: Sequence[float], side: int) -> bool:
    """Return whether `value` is in the outer `_EDGE_FRACTION` of the sorted `numbers` at `side`."""
    points = np.array([numbers[0], value, numbers[-1]], dtype=float)
    low, position, high = np.log(points) if is_log_spaced(numbers) else points
    distance = high - position if side > 0 else position - low
    return bool(distance <= _EDGE_FRACTION * (high - low))

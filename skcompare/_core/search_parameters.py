"""The parameter values and the scores of a search's candidates, for diagnostics and plots."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from skcompare._core.metric_comparison import MetricComparison
from skcompare._utils.typing import FloatArray

# LightGBM and XGBoost read 0 as no limit for these parameters.
_UNLIMITED_AT_ZERO = "max_depth", "max_leaves"
# With a smaller ratio of the largest to the smallest value, a logarithmic scale changes little.
_MIN_LOG_SCALE_RATIO = 4


def get_short_name(param_path: str) -> str:
    """Return `param_path` without the prefixes of pipeline steps, such as "C" for "svc__C"."""
    return param_path.rpartition("__")[2]


def is_finite_number(value: Any) -> bool:
    """Return whether `value` is a finite real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


def find_unlimited_values(param_path: str, values: Collection[Any]) -> set[Any]:
    """Return the `values` of `param_path` that mean "no limit", and so exceed every number.

    These are None, infinity, "all", -1 if all other numbers are positive integers, and 0 for
    `_UNLIMITED_AT_ZERO`.
    """
    unlimited: set[Any] = {None, inf, "all"}
    if get_short_name(param_path) in _UNLIMITED_AT_ZERO:
        unlimited |= {0, -1}
    elif all(v == -1 or (v > 0 and v % 1 == 0) for v in values if is_finite_number(v)):
        unlimited.add(-1)
    return unlimited.intersection(values)


def is_log_spaced(numbers: Collection[float]) -> bool:
    """Return whether the distinct `numbers` are spaced more evenly on a logarithmic scale."""
    values = np.unique(np.array(list(numbers), dtype=float))
    if len(values) < 3 or values[0] <= 0 or values[-1] < _MIN_LOG_SCALE_RATIO * values[0]:
        return False
    return _compute_unevenness(np.log(values)) < _compute_unevenness(values)


def _compute_unevenness(values: FloatArray) -> float:
    """Return the mean distance of the sorted `values`, scaled to [0, 1], from an even spacing."""
    scaled = (values - values[0]) / np.ptp(values)
    return float(np.abs(scaled - np.linspace(0, 1, len(values))).mean())


def estimate_comparable_means(comparison: MetricComparison) -> dict[str, float]:
    """Return each model's mean score on all splits, in the order of `comparison.summaries`.

    Splits vary in difficulty. So a model that a race eliminated gets the mean of the best model
    that has every split, plus its paired difference to that model on their common splits.
    """
    eliminated_after = comparison.eliminated_after
    means = {model: summary.mean for model, summary in comparison.summaries.items()}
    reference_model = next(model for model in means if model not in eliminated_after)
    reference_scores = comparison.scores[reference_model].mean(axis=0)
    for model, n_splits in eliminated_after.items():
        difference = means[model] - float(reference_scores[:n_splits].mean())
        means[model] = means[reference_model] + difference
    return means

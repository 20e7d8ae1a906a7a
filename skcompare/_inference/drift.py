"""How far mean scores move after the first splits, beyond sampling noise.

A race compares a stopped model on the first splits only. That comparison is representative only as
long as the later splits of the models that continued resemble their first ones.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skcompare._inference.analysis import Analysis
from skcompare._inference.training_variance import SplitVariance
from skcompare._utils.typing import FloatArray

# In standard errors. A smaller shift is the fold difficulty that all models share.
_MIN_SHIFT = 3.0
# An outlier has over this multiple of the largest influence on the first splits.
_OUTLIER_FACTOR = 2.0


class Drift(NamedTuple):
    """By how much later splits make a mean score worse or better, in the metric's units."""

    decline: float = 0.0
    improvement: float = 0.0


def compute_drift(analysis: Analysis, model: str, n_first: int) -> Drift:
    """Return the change in the mean score of `model` after its first `n_first` splits.

    It is 0 unless the later splits of `analysis` shift the mean significantly, or contain outliers.
    The decline is at least the excess loss of those outliers.
    """
    scores = analysis.sign * analysis.scores.by_model[model]
    influence = analysis.jackknife.get_influence(model)
    if influence is None or not influence.any():
        split_variance = float(scores[:n_first].var(ddof=1)) if n_first > 1 else 0.0
        excess = 0.0
    else:
        units = analysis.jackknife.units
        losses = -analysis.sign * influence * units.expand_to_entries(1 / units.sizes)
        first, later = np.split(losses, [units.sizes[:n_first].sum()])
        split_variance = first @ first / n_first
        # One outlier can decide between close models without a significant shift of either mean.
        excess = float(np.maximum(later - _OUTLIER_FACTOR * first.max(), 0).sum()) / len(scores)
    shift = _compute_shift(scores, n_first, split_variance)
    return Drift(decline=max(-shift, excess), improvement=max(shift, 0.0))


class DifferenceDrift:
    """The recovery of a stopped model that the `finishers` suggest, on folds that may be ordered.

    A difference can drift although the leader's scores do not, and more so for a model that is less
    similar to the leader. The drift is therefore measured, and applied to other models, in units of
    the standard deviation that is due to one test set.
    """

    def __init__(self, variance: SplitVariance, finishers: Iterable[str]) -> None:
        self._variance = variance
        self._standardized_deficits = [
            variance.compute_deficits(model) / sd
            for model in finishers
            if (sd := self._get_sample_sd(model))
        ]
        self._shifts: dict[int, float] = {}

    def estimate_recovery(self, model: str, n_first: int) -> float:
        """Return by how much the mean deficit of `model` may decrease after `n_first` splits.

        It corresponds to the largest significant decrease of any finisher, and is usually 0.
        """
        if n_first not in self._shifts:
            shifts = (
                _compute_shift(deficits, n_first, split_variance=1.0)
                for deficits in self._standardized_deficits
            )
            self._shifts[n_first] = -min([0.0, *shifts])
        return self._shifts[n_first] * self._get_sample_sd(model)

    def _get_sample_sd(self, model: str) -> float:
        """Return the standard deviation of a deficit of `model` due to samples; 0 if unknown."""
        return (self._variance.get_sample_variance(self._variance.leader, model) or 0.0) ** 0.5


def _compute_shift(scores: FloatArray, n_first: int, split_variance: float) -> float:
    """Return the mean of all `scores` minus the mean of the first `n_first`.

    It is 0 unless it exceeds `_MIN_SHIFT` standard errors. `split_variance` is the variance of one
    score.
    """
    shift = float(scores.mean() - scores[:n_first].mean())
    standard_error = (split_variance * (1 / n_first - 1 / len(scores))) ** 0.5
    return shift if abs(shift) > _MIN_SHIFT * standard_error else 0.0

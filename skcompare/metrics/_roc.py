"""The partial AUC, and points on the ROC and precision-recall curves.

A point on a curve is a step function of the threshold, and the delete-one jackknife is inconsistent
for such statistics. The jackknife scores are therefore linearized with the slope of the curve.

References
----------
.. [1] Pepe (2003), "The Statistical Evaluation of Medical Tests for Classification and
   Prediction", section 5.2.
"""

from dataclasses import dataclass

import numpy as np

from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import compute_sums, mask_near_zero
from skcompare.metrics._ranking import (
    SCORE_METHODS,
    BinaryStatistic,
    ClosedFormRanking,
    compute_prefix_sums,
    compute_suffix_sums,
)

# For comparing rates: in floating point, 10 / 100 is greater than 1 - 0.9.
_RATE_TOLERANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class _BinaryRanking(ClosedFormRanking):
    """A rank-based metric that requires a binary target."""

    response_methods: tuple[str, ...] = SCORE_METHODS
    is_binary: bool = True
    positive_code: int | None = 1

    requires_all_classes = True


@dataclass(frozen=True, kw_only=True)
class PartialAuc(_BinaryRanking):
    """The standardized area under the ROC curve up to the false positive rate `max_fpr`.

    The area is the mean of max(max_fpr - U, 0) over the positive samples, where U is the false
    positive rate with the sample's score as threshold. For tied scores, U is uniformly distributed.
    """

    max_fpr: float

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the standardized partial AUC, or its linearized jackknife scores."""
        fpr_low, fpr_high = _compute_fpr_bounds(ranks, negative_weights)
        probability, rank_areas = self._integrate_uniform(fpr_low, fpr_high)
        area = _compute_mean(rank_areas[ranks], positive_weights, clusters)

        if clusters is not None:
            # A negative sample lowers the area of each lower-ranked positive with U < `max_fpr`.
            positives = np.bincount(ranks, positive_weights) / positive_weights.sum() * probability
            cost = (np.cumsum(positives) - positives + positives * probability / 2)[ranks]
            area = area - _compute_mean(cost, negative_weights, clusters)
            area = area + _compute_mean(cost, negative_weights, None)
        return self._standardize_area(area)

    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Return a function that computes the standardized partial AUC of resamples."""
        cutoffs = [negative_ranks.searchsorted(positive_ranks, side) for side in ("right", "left")]
        has_ties = not np.array_equal(cutoffs[0], cutoffs[1])

        def compute_partial_auc(positive_weights: Array, negative_weights: Array) -> FloatArray:
            sums = compute_prefix_sums(negative_weights)
            fpr_bounds = (1 - sums.take(cutoff, axis=1) / sums[:, -1:] for cutoff in cutoffs)
            if has_ties:
                _, areas = self._integrate_uniform(*fpr_bounds)
            else:
                areas = np.maximum(self.max_fpr - next(fpr_bounds), 0)
            area = np.einsum("ij,ij->i", positive_weights, areas) / positive_weights.sum(axis=1)
            return self._standardize_area(area)

        return compute_partial_auc

    def _integrate_uniform(
        self, low: FloatArray, high: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return P(U < max_fpr) and E[max(max_fpr - U, 0)] for U uniform on [`low`, `high`]."""
        distance = np.maximum(self.max_fpr - low, 0)
        width = high - low
        probability = np.where(distance < width, distance / width, distance > 0)
        return probability, probability * (distance - probability * width / 2)

    def _standardize_area(self, area: FloatArray) -> FloatArray:
        """Rescale `area` so that a random classifier scores 0.5 and a perfect one scores 1."""
        random_area = self.max_fpr**2 / 2
        return (1 + (area - random_area) / (self.max_fpr - random_area)) / 2


@dataclass(frozen=True, kw_only=True)
class SensitivityAt(_BinaryRanking):
    """The maximum sensitivity over the thresholds whose specificity is at least `specificity`."""

    specificity: float

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the sensitivity, or its linearized jackknife scores."""
        max_fpr = 1 - self.specificity
        return _compute_sensitivity(ranks, positive_weights, negative_weights, max_fpr, clusters)

    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Return a function that computes the sensitivity of resamples, each with its threshold."""
        n_lower = negative_ranks.searchsorted(positive_ranks)

        def compute_sensitivity(positive_weights: Array, negative_weights: Array) -> FloatArray:
            negative_sums = compute_prefix_sums(negative_weights)
            n_negative = negative_sums[:, -1:]
            min_true_negatives = (self.specificity - _RATE_TOLERANCE) * n_negative
            is_detected = negative_sums.take(n_lower, axis=1) >= min_true_negatives
            true_positives = np.einsum("ij,ij->i", positive_weights, is_detected, dtype=float)
            sensitivity = true_positives / positive_weights.sum(axis=1)
            return np.where(n_negative[:, 0] > 0, sensitivity, np.nan)

        return compute_sensitivity


@dataclass(frozen=True, kw_only=True)
class _CurvePoint(_BinaryRanking):
    """A point of a plotted curve. Its confidence band needs only the jackknife."""

    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Raise TypeError, because curve points are never resampled."""
        raise TypeError(f"{type(self).__name__} supports only the jackknife, not resampling.")


@dataclass(frozen=True, kw_only=True)
class RocAt(_CurvePoint):
    """The ROC curve at `fpr`, interpolated linearly across ties so that its area is the AUC."""

    fpr: float

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the interpolated sensitivity, or its linearized jackknife scores."""
        return _compute_sensitivity(
            ranks, positive_weights, negative_weights, self.fpr, clusters, interpolate_ties=True
        )


@dataclass(frozen=True, kw_only=True)
class PrecisionAt(_CurvePoint):
    """The precision at the highest threshold whose recall is at least `recall`."""

    recall: float

    def get_class_weights(self, n_classes: int) -> FloatArray:
        """Return 1 / `recall` for the positive class, since only true positives count, else 0."""
        return np.full(2, 1 / self.recall) * (np.arange(2) == self.positive_code)

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the precision, or its linearized jackknife scores."""
        # With the classes exchanged, the specificity at a recall is a sensitivity at a specificity.
        specificity = _compute_sensitivity(
            ranks.max() - ranks, negative_weights, positive_weights, 1 - self.recall, clusters
        )
        recalls = compute_suffix_sums(np.bincount(ranks, positive_weights)) / positive_weights.sum()
        recall = recalls[recalls >= self.recall - _RATE_TOLERANCE].min(initial=1)
        weights = np.array([positive_weights, negative_weights])
        n_positive, n_negative = compute_sums(weights, clusters)
        return recall * n_positive / (recall * n_positive + (1 - specificity) * n_negative)


def _compute_sensitivity(
    ranks: IntArray,
    positive_weights: FloatArray,
    negative_weights: FloatArray,
    max_fpr: float,
    clusters: IntArray | None,
    interpolate_ties: bool = False,
) -> FloatArray:
    """Return the maximum sensitivity at a false positive rate of at most `max_fpr`.

    If `clusters` is given, return the linearized jackknife scores. With `interpolate_ties`, samples
    that are tied at the threshold count fractionally.
    """
    fpr_low, fpr_high = _compute_fpr_bounds(ranks, negative_weights)

    def compute_fractions(fpr: float) -> FloatArray:
        """Return the fraction of each sample's interval of false positive rates below `fpr`."""
        return np.nan_to_num((fpr - fpr_low) / (fpr_high - fpr_low)).clip(0, 1)[ranks]

    def predict_positive(fpr: float) -> FloatArray:
        """Return the degree, from 0 to 1, to which each sample is predicted positive at `fpr`."""
        is_above_threshold = (fpr_high <= fpr + _RATE_TOLERANCE)[ranks]
        return np.maximum(is_above_threshold, compute_fractions(fpr) if interpolate_ties else 0.0)

    sensitivity = _compute_mean(predict_positive(max_fpr), positive_weights, clusters)
    if clusters is None:
        return sensitivity

    # Estimate the slope over the 95% confidence interval of the threshold's false positive rate
    # (Woodruff, 1952).
    n_effective = negative_weights.sum() ** 2 / (negative_weights @ negative_weights)
    half_width = max(1.96 * np.sqrt(max_fpr * (1 - max_fpr) / n_effective), 1 / n_effective)
    start, end = max(max_fpr - half_width, 0), min(max_fpr + half_width, 1)
    increase = predict_positive(end) - predict_positive(start)
    slope = _compute_mean(increase, positive_weights, None) / (end - start)

    # Negatives tied at the threshold count fractionally, so the full-sample rate is `max_fpr`.
    jackknife_fpr = _compute_mean(compute_fractions(max_fpr), negative_weights, clusters)
    return sensitivity - slope * (jackknife_fpr - max_fpr)


def _compute_fpr_bounds(
    ranks: IntArray, negative_weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the fractions of negatives above each rank, and at or above each rank."""
    high = compute_suffix_sums(np.bincount(ranks, negative_weights)) / negative_weights.sum()
    return np.append(high[1:], 0), high


def _compute_mean(values: Array, weights: FloatArray, clusters: IntArray | None) -> FloatArray:
    """Return the weighted mean of `values`, or if `clusters` is given, the mean without each.

    With `clusters`, the shape is (n_clusters,). A mean whose total weight is 0 is NaN.
    """
    weighted_sum, total_weight = compute_sums(np.array([values * weights, weights]), clusters)
    return weighted_sum / mask_near_zero(total_weight, 1e-12 * weights.sum())

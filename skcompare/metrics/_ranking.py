"""Metrics that depend only on the ranks of the predicted scores.

The samples are sorted once, after which a resample needs only cumulative sums. `ranks` are
non-negative integers that increase with the predicted score and are equal for tied scores.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, final

import numpy as np

from skcompare._core.target import Target
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples, Statistic, compute_sums, mask_near_zero
from skcompare.metrics._prediction import Prediction
from skcompare.stats._ranking import compute_dense_ranks, count_concordant_pairs, sum_weights_below

#: The response methods that return continuous scores, in scikit-learn's order of preference.
SCORE_METHODS = ("decision_function", "predict_proba")

#: Maps the weights of the positive and of the negative samples, each sorted by rank and of shape
#: (n_resamples, n), to the score of each resample.
BinaryStatistic = Callable[[Array, Array], FloatArray]


@dataclass(frozen=True)
class Ranking(Metric):
    """A rank-based binary metric, averaged one-vs-rest for a multiclass or multilabel target."""

    #: "weighted" weights each class by its support.
    average: Literal["macro", "weighted"] = "macro"
    #: Whether `y_true` is an indicator matrix, in which each label is treated as a class.
    is_multilabel: bool = False

    score_range = (0.0, 1.0)
    is_rank_based = True
    has_one_vs_rest_variant = True

    @abstractmethod
    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Return a function that scores resamples of one class, given the sorted ranks."""

    def supports_target(self, target: Target) -> bool:
        """Return whether the metric is defined for `target`."""
        return self.is_multilabel or super().supports_target(target)

    def to_multilabel(self) -> Metric:
        """Return the variant that averages over labels."""
        return replace(self, is_multilabel=True)

    def to_one_vs_rest(self) -> Metric:
        """Return the binary variant that scores one class or label against the rest."""
        return Metric.to_one_vs_rest(replace(self, is_multilabel=False))

    def get_class_weights(self, n_classes: int) -> FloatArray:
        """Return 1 for each class of a binary target, else 1 / `n_classes`."""
        return np.full(n_classes, 1 if n_classes == 2 else 1 / n_classes)

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the positive mask and the ranks if binary, else the classes and a score matrix.

        If multilabel, return the boolean indicator matrix and the scores, or raise ValueError if
        their shapes differ.
        """
        method = prediction.select_method(self.response_methods)
        if self.is_multilabel:
            scores = prediction.get_multilabel_response(method)
            if scores.shape[1:] != target.values.shape[1:]:
                raise ValueError(
                    "The metric needs scores in the shape of the multilabel y, "
                    f"{target.values.shape}; got shape {scores.shape}."
                )
            return target.values == 1, scores
        assert target.codes is not None
        positive_code = int(self.positive_code != 0)
        scores = prediction.get_class_scores(method, target, positive_code)
        if target.n_classes > 2:
            return target.codes, scores
        return target.codes == positive_code, compute_dense_ranks(scores[:, positive_code])

    def _iterate_classes(self, samples: Samples) -> Iterator[tuple[IntArray, Array]]:
        """Yield the ranks and the positive mask of each one-vs-rest problem in `samples`."""
        if samples.response.ndim == 1:
            yield samples.response, samples.y_true
            return
        for code, scores in enumerate(samples.response.T):
            is_positive = samples.y_true[:, code] if self.is_multilabel else samples.y_true == code
            yield compute_dense_ranks(scores), is_positive

    def make_bootstrap_statistic(self, samples: Samples, clusters: IntArray) -> Statistic:
        """Sort `samples` for each class, and return a function that scores resamples in batches."""
        # Unit weights are skipped, because NumPy's cumulative sum is ten times faster on integers.
        has_weights = np.any(samples.weights != 1)
        problems = []
        for ranks, is_positive in self._iterate_classes(samples):
            order = np.argsort(ranks)
            positives, negatives = order[is_positive[order]], order[~is_positive[order]]
            statistic = self._make_binary_statistic(ranks[positives], ranks[negatives])
            weights = samples.weights[positives], samples.weights[negatives]
            problems.append((statistic, clusters[positives], clusters[negatives], weights))

        def score_batch(counts: Array) -> FloatArray:
            weighted_sum = total_weight = np.zeros(len(counts))
            for statistic, positive_clusters, negative_clusters, weights in problems:
                positive_weights = counts.take(positive_clusters, axis=1)
                negative_weights = counts.take(negative_clusters, axis=1)
                if has_weights:
                    positive_weights = positive_weights * weights[0]
                    negative_weights = negative_weights * weights[1]
                class_weight = positive_weights.sum(axis=1) if self.average == "weighted" else 1.0
                scores = statistic(positive_weights, negative_weights)
                weighted_sum = weighted_sum + class_weight * scores
                total_weight = total_weight + class_weight
            return weighted_sum / total_weight

        return lambda counts: np.concatenate(
            [score_batch(counts[batch]) for batch in generate_batches(len(counts), len(clusters))]
        )

    def to_common_scale(self, samples: Samples) -> Samples:
        """Return `samples` with each column of the response replaced by its doubled midranks."""
        columns = [compute_doubled_midranks(ranks) for ranks, _ in self._iterate_classes(samples)]
        return samples._replace(response=np.transpose(columns).reshape(samples.response.shape))


@dataclass(frozen=True)
class ClosedFormRanking(Ranking):
    """A rank-based metric whose jackknife has the same time complexity as its score."""

    @abstractmethod
    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the score of one class if `clusters` is None, else its jackknife scores.

        All arrays have shape (n_samples,). `positive_weights` is 0 for the negative samples, and
        `negative_weights` is 0 for the positive samples.
        """

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Average the score or the jackknife scores over the one-vs-rest problems."""
        weighted_sum = total_weight = np.zeros(())
        for ranks, is_positive in self._iterate_classes(samples):
            positive_weights = samples.weights * is_positive
            negative_weights = samples.weights * ~is_positive
            class_weight = 1.0
            if self.average == "weighted":
                (class_weight,) = compute_sums(positive_weights[None], clusters)
            scores = self._evaluate_binary(ranks, positive_weights, negative_weights, clusters)
            weighted_sum = weighted_sum + class_weight * scores
            total_weight = total_weight + class_weight
        return weighted_sum / total_weight


@final
@dataclass(frozen=True)
class Auc(ClosedFormRanking):
    """The fraction of (positive, negative) pairs that are concordant, with ties counting half.

    References
    ----------
    .. [1] Hanley and McNeil (1982), "The meaning and use of the area under a receiver operating
       characteristic (ROC) curve", Radiology 143, 29-36.
    """

    requires_all_classes = True

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the AUC, or the exact AUC without each cluster."""
        n_pairs = positive_weights.sum() * negative_weights.sum()
        if clusters is None:
            return np.divide(positive_weights @ sum_weights_below(ranks, negative_weights), n_pairs)
        as_positive, as_negative = count_concordant_pairs(ranks, positive_weights, negative_weights)
        terms = np.array([as_positive, positive_weights, negative_weights])
        n_concordant, n_positive, n_negative = compute_sums(terms, clusters)
        # Deleting a cluster also deletes the pairs of its negative samples. Pairs within the
        # cluster are then subtracted twice, so they are added back once.
        n_concordant = n_concordant - np.bincount(clusters, as_negative)
        if len(n_concordant) < len(clusters):
            n_concordant += _count_concordant_within_clusters(
                ranks, positive_weights, negative_weights, clusters
            )
        return n_concordant / mask_near_zero(n_positive * n_negative, 1e-12 * n_pairs)

    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Return a function that computes the AUC of resamples."""
        n_lower = negative_ranks.searchsorted(positive_ranks, "left")
        n_lower_or_tied = negative_ranks.searchsorted(positive_ranks, "right")
        # Averaging over both cutoffs counts ties half.
        has_ties = not np.array_equal(n_lower, n_lower_or_tied)
        cutoffs = [n_lower, n_lower_or_tied] if has_ties else [n_lower]

        def compute_auc(positive_weights: Array, negative_weights: Array) -> FloatArray:
            negative_sums = compute_prefix_sums(negative_weights)
            n_concordant = sum(
                np.einsum("ij,ij->i", positive_weights, negative_sums.take(cutoff, axis=1))
                for cutoff in cutoffs
            )
            n_positive = positive_weights.sum(axis=1)
            return n_concordant / (len(cutoffs) * n_positive * negative_sums[:, -1])

        return compute_auc

    def compute_sample_differences(self, a: Samples, b: Samples) -> FloatArray | None:
        """Return each sample's contribution to the AUC of `a` minus that of `b`.

        Return None for a multiclass or multilabel target.
        """
        if a.response.ndim > 1:
            return None
        # A prediction's rank among the pooled predictions of both models is permutation-invariant.
        pooled = a.interleave(b)
        positive_weights = pooled.weights * pooled.y_true
        negative_weights = pooled.weights * ~pooled.y_true
        n_concordant = np.add(
            *count_concordant_pairs(pooled.response, positive_weights, negative_weights)
        )
        n_pairs = positive_weights.sum() * negative_weights.sum()
        return 2 * (n_concordant[::2] - n_concordant[1::2]) / n_pairs


@dataclass(frozen=True)
class AveragePrecision(ClosedFormRanking):
    """The mean, over positive samples, of the precision with that sample's score as threshold."""

    def _evaluate_binary(
        self,
        ranks: IntArray,
        positive_weights: FloatArray,
        negative_weights: FloatArray,
        clusters: IntArray | None,
    ) -> FloatArray:
        """Return the average precision, or its jackknife scores.

        The jackknife is exact for single samples of equal weight, and a first-order approximation
        for other weights and for larger clusters.
        """
        # These arrays are indexed by rank.
        positives = np.bincount(ranks, positive_weights)
        true_positives = compute_suffix_sums(positives)
        false_positives = compute_suffix_sums(np.bincount(ranks, negative_weights))
        predicted = true_positives + false_positives
        precision = np.nan_to_num(true_positives / predicted)
        precision_sum = positives @ precision

        if clusters is not None:
            # Deleting a sample changes the precision at its rank and at all lower ranks.
            has_weight = positive_weights + negative_weights > 0
            n_samples = compute_suffix_sums(np.bincount(ranks, has_weight))
            scale = np.where(n_samples > 1, n_samples / (n_samples - 1) / predicted**2, 0)
            increase = np.cumsum(positives * scale * true_positives)[ranks]
            decrease = np.cumsum(positives * scale * false_positives)[ranks]
            # Deleting a positive sample also removes its term, less the part in `decrease`.
            deleted_term = precision[ranks] - positive_weights * (false_positives * scale)[ranks]
            changes = negative_weights * increase - positive_weights * (decrease + deleted_term)
            precision_sum = precision_sum + np.bincount(clusters, changes)
        (n_positive,) = compute_sums(positive_weights[None], clusters)
        return precision_sum / mask_near_zero(n_positive, 1e-12 * positive_weights.sum())

    def _make_binary_statistic(
        self, positive_ranks: IntArray, negative_ranks: IntArray
    ) -> BinaryStatistic:
        """Return a function that computes the average precision of resamples."""
        # For each positive sample, the number of samples of each class with a lower rank.
        n_lower_positives = positive_ranks.searchsorted(positive_ranks)
        n_lower_negatives = negative_ranks.searchsorted(positive_ranks)

        def sum_columns_from(weights: Array, start_indices: IntArray) -> Array:
            sums = compute_prefix_sums(weights)
            return sums[:, -1:] - sums.take(start_indices, axis=1)

        def compute_average_precision(
            positive_weights: Array, negative_weights: Array
        ) -> FloatArray:
            true_positives = sum_columns_from(positive_weights, n_lower_positives)
            predicted = true_positives + sum_columns_from(negative_weights, n_lower_negatives)
            precision = true_positives / np.maximum(predicted, np.finfo(float).tiny)
            return np.einsum("ij,ij->i", positive_weights, precision) / positive_weights.sum(axis=1)

        return compute_average_precision


def compute_doubled_midranks(ranks: IntArray) -> IntArray:
    """Return twice the midranks of `ranks`, which are integers and thus valid as `ranks` again."""
    return (2 * sum_weights_below(ranks, np.ones(len(ranks)))).astype(np.intp)


def compute_suffix_sums(values: Array) -> Array:
    """Return `values[i:].sum()` for each index `i` of the 1D `values`."""
    return np.cumsum(values[::-1])[::-1]


def compute_prefix_sums(weights: Array) -> Array:
    """Return `weights[:, :j].sum(axis=1)` as column `j`, for `j` from 0 to n_columns inclusive."""
    sums = np.empty((len(weights), weights.shape[1] + 1), np.result_type(weights, np.intp))
    sums[:, 0] = 0
    np.cumsum(weights, axis=1, out=sums[:, 1:])
    return sums


def _count_concordant_within_clusters(
    ranks: IntArray, positive_weights: FloatArray, negative_weights: FloatArray, clusters: IntArray
) -> Array:
    """Return the weight of the concordant pairs that have both samples in each cluster."""
    lexicographic_ranks = compute_dense_ranks(clusters * (ranks.max() + 1) + ranks)
    cluster_negatives = np.bincount(clusters, negative_weights)
    earlier_cluster_negatives = (np.cumsum(cluster_negatives) - cluster_negatives)[clusters]
    lower_negatives = (
        sum_weights_below(lexicographic_ranks, negative_weights) - earlier_cluster_negatives
    )
    return np.bincount(clusters, positive_weights * lower_negatives)

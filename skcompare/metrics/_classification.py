"""Metrics of predicted labels, most of which are functions of three counts for each class."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from skcompare._core.target import Target
from skcompare._utils.arrays import validate_array
from skcompare._utils.checks import check_choice
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import (
    Metric,
    Samples,
    SumMetric,
    compute_sums,
    divide_or_zero,
    mask_near_zero,
)
from skcompare.metrics._prediction import Prediction


@dataclass(frozen=True, kw_only=True)
class LabelMetric(SumMetric):
    """The base class of metrics that compare predicted labels with true labels."""

    #: The codes of the classes in the `labels` parameter, in the order of that parameter.
    label_codes: tuple[int, ...] | None = None
    #: Whether the corresponding scikit-learn function has a `labels` parameter.
    accepts_labels: bool = True

    score_range = (0.0, 1.0)
    is_discrete = True
    has_one_vs_rest_variant = True

    def bind_labels(self, target: Target) -> Metric:
        """Return the metric restricted to the `labels` of `target`, if it accepts them."""
        if target.label_codes and self.accepts_labels:
            return replace(self, label_codes=target.label_codes)
        return self

    def to_one_vs_rest(self) -> Metric:
        """Return the one-vs-rest variant, without any restriction to `labels`."""
        return Metric.to_one_vs_rest(replace(self, label_codes=None))

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the true and the predicted class codes, or indicator matrices if multilabel.

        Raise ValueError if the predictions are not class labels, or not 0 or 1 in the shape of a
        multilabel target.
        """
        method = prediction.select_method(self.response_methods)
        if target.codes is not None:
            return target.codes, target.encode_labels(prediction.responses[method])
        y_pred = validate_array(prediction.get_multilabel_response(method), method)
        if y_pred.shape[1:] != target.values.shape[1:] or not np.isin(y_pred, (0, 1)).all():
            raise ValueError(
                "The metric needs predictions of 0 or 1 in the shape of the multilabel y, "
                f"{target.values.shape}; got other values or another shape, {y_pred.shape}."
            )
        return target.values == 1, y_pred == 1

    def _restrict_to_labels(self, samples: Samples) -> Samples:
        """Set a sample's weight to 0 unless its true and predicted class are in `label_codes`.

        `sklearn.metrics.cohen_kappa_score` ignores the same samples. If `label_codes` is None,
        return `samples` unchanged.
        """
        if self.label_codes is None:
            return samples
        is_included = np.isin([samples.y_true, samples.response], self.label_codes).all(axis=0)
        return samples._replace(weights=samples.weights * is_included)


@dataclass(frozen=True)
class ProportionCorrect(LabelMetric):
    """Accuracy, or with a positive class, recall or specificity."""

    #: Whether the denominator is the negative samples instead of the positive samples.
    is_specificity: bool = False

    is_proportion = True

    @property
    def is_mean(self) -> bool:
        """Whether the metric is accuracy."""
        return self.positive_code is None

    def supports_target(self, target: Target) -> bool:
        """Return whether the metric is defined for `target`. If multilabel, only accuracy is."""
        if target.is_multilabel:
            return self.is_mean
        return super().supports_target(target)

    def get_class_weights(self, n_classes: int) -> FloatArray | None:
        """Return 1 for the classes in the denominator and 0 for the others; None for accuracy."""
        if self.positive_code is None:
            return None
        return 1.0 * ((np.arange(n_classes) == self.positive_code) != self.is_specificity)

    def compute_outcomes(self, samples: Samples) -> tuple[Array, Array]:
        """Return the mask of the samples in the denominator, and of the correct ones among them."""
        if self.positive_code is None:
            # A multilabel sample is correct only if all its labels are.
            is_equal = samples.y_true == samples.response
            is_correct = is_equal.reshape(len(is_equal), -1).all(axis=1)
            return np.ones_like(is_correct), is_correct
        is_counted = (samples.y_true == self.positive_code) != self.is_specificity
        is_predicted = (samples.response == self.positive_code) != self.is_specificity
        return is_counted, is_counted & is_predicted

    def _compute_terms(self, samples: Samples) -> FloatArray:
        """Return the weight of each sample in the denominator and in the numerator."""
        return np.array(self.compute_outcomes(samples)) * samples.weights

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Divide the numerator by the denominator, with 0 where the denominator is 0."""
        return divide_or_zero(sums[1], sums[0])


@dataclass(frozen=True)
class QuadraticKappa(LabelMetric):
    """Cohen's kappa with quadratic weights.

    It is one minus the mean squared difference between the ranks of the true and the predicted
    class, divided by the expectation of that mean under independence.
    """

    #: The labels from lowest to highest, if `y` is an ordered categorical.
    class_order: tuple[Any, ...] | None = None

    score_range = (-1.0, 1.0)
    is_ordinal = True

    def bind_labels(self, target: Target) -> Metric:
        """Return the metric with the class order of `labels`, or else of a categorical target."""
        if target.ordered_labels and not target.label_codes:
            return replace(self, class_order=target.ordered_labels)
        return super().bind_labels(target)

    def to_one_vs_rest(self) -> Metric:
        """Return the metric without a class order, which two classes do not need."""
        return QuadraticKappa()

    def prepare_samples(
        self, target: Target, prediction: Prediction, weights: FloatArray | None = None
    ) -> Samples:
        """Return the samples with each class encoded as its rank.

        The order is that of `label_codes`, else `class_order`, else the sorted labels. Samples
        outside `label_codes` get weight 0. Raise ValueError for a label outside `class_order`.
        """
        samples = self._restrict_to_labels(super().prepare_samples(target, prediction, weights))
        if self.label_codes is None:
            labels = [target.values, validate_array(prediction.responses["predict"], "predict")]
            unique_labels, codes = np.unique(np.concatenate(labels), return_inverse=True)
            ranks = self._rank_labels(unique_labels.tolist())[codes].reshape(2, -1)
        else:
            n_codes = max(samples.response.max() + 1, target.n_classes)
            rank_by_code = np.zeros(n_codes, dtype=np.intp)
            rank_by_code[list(self.label_codes)] = range(len(self.label_codes))
            ranks = rank_by_code[np.array([samples.y_true, samples.response])]
        return Samples(ranks[0], ranks[1], samples.weights)

    def _rank_labels(self, labels: list[Any]) -> Array:
        """Return the rank of each of the sorted, unique `labels`."""
        if self.class_order is None:  # As in scikit-learn, only labels that occur have a rank.
            return np.arange(len(labels))
        for label in labels:
            check_choice("category", label, self.class_order)
        return np.array([self.class_order.index(label) for label in labels])

    def _compute_terms(self, samples: Samples) -> FloatArray:
        """Return the weights, and the weighted ranks, sums of squares and squared differences."""
        y_true, y_pred, weights = samples
        squares = y_true**2 + y_pred**2
        terms = [np.ones_like(y_true), y_true, y_pred, squares, (y_true - y_pred) ** 2]
        return np.array(terms) * weights

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return 1 - observed / expected disagreement, or NaN if the expected one is 0."""
        mean_true, mean_predicted, mean_squares, observed = sums[1:] / sums[0]
        expected = mean_squares - 2 * mean_true * mean_predicted
        return 1 - observed / mask_near_zero(expected, 1e-12 * mean_squares)


class ClassCounts(NamedTuple):
    """Weighted counts of samples for each class. The arrays broadcast against each other."""

    true_positives: FloatArray
    #: The samples that belong to the class.
    support: FloatArray
    #: The samples that are predicted to belong to the class.
    predicted: FloatArray
    #: The samples of all classes.
    total: FloatArray

    @classmethod
    def from_array(cls, counts: FloatArray, total: FloatArray) -> ClassCounts:
        """Unpack `counts` of shape (3, ...), and set values within rounding error of 0 to 0."""
        # Subtracting weights from their sum leaves rounding error instead of 0.
        true_positives, support, predicted = np.where(counts > 1e-13 * total.max(), counts, 0.0)
        return cls(true_positives, support, predicted, total)

    def compute_complement(self) -> ClassCounts:
        """Return the counts for the complement of each class."""
        true_negatives = self.total - self.support - self.predicted + self.true_positives
        counts = true_negatives, self.total - self.support, self.total - self.predicted
        return ClassCounts.from_array(np.array(counts), self.total)


#: Maps the counts of each class to a rate for each class.
Rate = Callable[[ClassCounts], FloatArray]


def compute_precision(counts: ClassCounts) -> FloatArray:
    """Return TP / (TP + FP) for each class in `counts`, with 0 for 0 / 0."""
    return divide_or_zero(counts.true_positives, counts.predicted)


def compute_recall(counts: ClassCounts) -> FloatArray:
    """Return TP / (TP + FN) for each class in `counts`, with 0 for 0 / 0."""
    return divide_or_zero(counts.true_positives, counts.support)


def compute_f1(counts: ClassCounts) -> FloatArray:
    """Return 2 TP / (2 TP + FP + FN) for each class in `counts`, with 0 for 0 / 0."""
    return divide_or_zero(2 * counts.true_positives, counts.support + counts.predicted)


def compute_jaccard(counts: ClassCounts) -> FloatArray:
    """Return TP / (TP + FP + FN) for each class in `counts`, with 0 for 0 / 0."""
    union = counts.support + counts.predicted - counts.true_positives
    return divide_or_zero(counts.true_positives, union)


def compute_specificity(counts: ClassCounts) -> FloatArray:
    """Return TN / (TN + FP) for each class in `counts`, with 0 for 0 / 0."""
    return compute_recall(counts.compute_complement())


def compute_npv(counts: ClassCounts) -> FloatArray:
    """Return the negative predictive value TN / (TN + FN) of each class, with 0 for 0 / 0."""
    return compute_precision(counts.compute_complement())


@dataclass(frozen=True)
class ClassSum(LabelMetric):
    """A function of sums over classes of terms that depend on `ClassCounts`.

    Neither time nor memory grows with n_samples * n_classes.
    """

    has_class_rates = True

    @abstractmethod
    def _compute_class_terms(self, counts: ClassCounts, class_codes: IntArray) -> FloatArray:
        """Return the terms of the classes `class_codes`, with one sum on each index of axis 0."""

    @abstractmethod
    def _score_class_sums(self, sums: FloatArray) -> FloatArray:
        """Return the scores for `sums` over classes, with one sum on each index of axis 0."""

    @property
    def _uses_true_negatives(self) -> bool:
        """Whether the term of a class depends on `ClassCounts.total`."""
        return False

    def _is_in_labels(self, class_codes: IntArray) -> Array:
        """Return whether each of `class_codes` is in `label_codes`; all are if that is None."""
        if self.label_codes is None:
            return np.ones_like(class_codes, bool)
        return np.isin(class_codes, self.label_codes)

    def _count_classes(self, samples: Samples) -> int:
        """Return one more than the maximum class code in `samples` or in the metric's fields."""
        parameter_codes = self.positive_code or 0, *(self.label_codes or ())
        return 1 + max(samples.y_true.max(), samples.response.max(), *parameter_codes)

    def _compute_terms(self, samples: Samples) -> Any:
        """Return each sample's contribution to the counts, as COO of shape (3 * n_classes, n)."""
        n_classes = self._count_classes(samples)
        n_samples = len(samples.y_true)
        count_indices, increments = _compute_count_increments(samples, n_classes)
        sample_indices = np.tile(np.arange(n_samples), 3)
        shape = 3 * n_classes, n_samples
        return coo_array((increments, (count_indices, sample_indices)), shape=shape)

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return the scores for flattened counts of shape (3 * n_classes, ...)."""
        counts = sums.reshape(3, len(sums) // 3, -1)
        class_counts = ClassCounts.from_array(counts, counts[1].sum(axis=0))
        return self._score_class_sums(self._sum_over_classes(class_counts))

    def _sum_over_classes(self, counts: ClassCounts) -> FloatArray:
        """Reduce `counts` of shape (n_classes, n_resamples) to sums, (n_sums, n_resamples)."""
        class_codes = np.arange(len(counts.true_positives))[:, None]
        return self._compute_class_terms(counts, class_codes).sum(axis=1)

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Compute the score or the jackknife scores from the class counts of all samples."""
        n_classes = self._count_classes(samples)
        counts = _count_by_class(samples, n_classes)
        if clusters is None:
            return self._score_sums(counts.ravel())[0]
        has_singleton_clusters = len(clusters) == clusters.max() + 1
        if n_classes**3 < len(clusters) and has_singleton_clusters and not np.ptp(samples.weights):
            return self._compute_jackknife_by_cell(samples, counts, clusters)
        return self._compute_jackknife_by_update(samples, counts, clusters)

    def _compute_jackknife_by_update(
        self, samples: Samples, counts: FloatArray, clusters: IntArray
    ) -> FloatArray:
        """Return the jackknife scores by updating only the terms that each cluster affects.

        `counts` is for all samples, with shape (3, n_classes).
        """
        n_classes = counts.shape[1]
        # Deleting a cluster lowers the total, which affects only rates that use true negatives.
        totals = np.full(clusters.max() + 1, samples.weights.sum())
        if self._uses_true_negatives:
            totals -= np.bincount(clusters, samples.weights)
        unique_totals, total_indices = np.unique(totals, return_inverse=True)
        batch_counts = (
            ClassCounts.from_array(counts[..., None], unique_totals[batch])
            for batch in generate_batches(len(unique_totals), n_classes)
        )
        sums = np.hstack([self._sum_over_classes(batch) for batch in batch_counts])

        # Otherwise only the terms of the cluster's true and predicted classes change. A key
        # identifies a (cluster, class) pair.
        keys = clusters * n_classes + np.array([samples.y_true, samples.response])
        unique_keys, key_indices = np.unique(keys.ravel(), return_inverse=True)
        key_clusters, key_classes = np.divmod(unique_keys, n_classes)
        true_keys, predicted_keys = key_indices.reshape(2, -1)
        keyed_samples = Samples(true_keys, predicted_keys, samples.weights)
        full_counts = counts[:, key_classes]
        remaining_counts = full_counts - _count_by_class(keyed_samples, len(unique_keys))
        key_totals = totals[key_clusters]
        new_terms, old_terms = (
            self._compute_class_terms(ClassCounts.from_array(key_counts, key_totals), key_classes)
            for key_counts in (remaining_counts, full_counts)
        )
        changes = [np.bincount(key_clusters, row) for row in new_terms - old_terms]
        return self._score_class_sums(sums[:, total_indices] + changes)

    def _compute_jackknife_by_cell(
        self, samples: Samples, counts: FloatArray, clusters: IntArray
    ) -> FloatArray:
        """Return the jackknife scores for equal weights and one sample in each cluster.

        All samples in one cell of the confusion matrix then have the same jackknife score.
        `counts` is for all samples, with shape (3, n_classes).
        """
        n_classes = counts.shape[1]
        cell_classes = np.divmod(np.arange(n_classes**2), n_classes)
        is_true, is_predicted = (np.arange(n_classes)[:, None] == codes for codes in cell_classes)
        decrements = samples.weights[0] * np.array([is_true & is_predicted, is_true, is_predicted])
        cell_scores = self._score_sums((counts[..., None] - decrements).reshape(3 * n_classes, -1))
        scores = np.empty(len(clusters))
        scores[clusters] = cell_scores[samples.y_true * n_classes + samples.response]
        return scores


@dataclass(frozen=True)
class ClassAverage(ClassSum):
    """The average of a per-class rate.

    `average` is as in scikit-learn, and "balanced" is "macro" over the classes in `y_true` only.
    """

    rate: Rate
    average: Literal["binary", "macro", "balanced", "weighted"]

    def to_one_vs_rest(self) -> Metric:
        """Return the metric that is the rate of the positive class."""
        return make_binary_metric(self.rate)

    def to_multilabel(self) -> Metric:
        """Return the average over labels for "macro" and "weighted", else `self`."""
        if self.average in ("macro", "weighted"):
            return MultilabelAverage(self.rate, self.average)
        return self

    @property
    def _uses_true_negatives(self) -> bool:
        """Whether the rate is the specificity or the negative predictive value."""
        return self.rate in (compute_specificity, compute_npv)

    def get_class_weights(self, n_classes: int) -> FloatArray | None:
        """Return the weight of each true class in the average, or None if samples count equally.

        For "binary", it is 1 for the positive class, or for the negative class if the rate is the
        specificity or NPV, and 0 for the other. It is None for "weighted", and for a multiclass
        specificity or NPV. Otherwise the included classes have equal weights that sum to 1.
        """
        class_codes = np.arange(n_classes)
        if self.average == "binary":
            return 1.0 * ((class_codes == self.positive_code) != self._uses_true_negatives)
        if self.average == "weighted" or (self._uses_true_negatives and n_classes > 2):
            return None
        is_included = self._is_in_labels(class_codes)
        return is_included / is_included.sum()

    def estimate_score_span(self, samples: Samples, target: Target) -> float:
        """Return 1 / (n_classes - 1) for a macro specificity or NPV over all classes, else 1."""
        # A wrong label is a false positive of one class, whose negatives are all other classes.
        if self._uses_true_negatives and self.average == "macro" and not self.label_codes:
            return 1 / max(target.n_classes - 1, 1)
        return 1.0

    def _compute_class_terms(self, counts: ClassCounts, class_codes: IntArray) -> FloatArray:
        """Return the weighted rate and the weight of each class."""
        weight: Array
        if self.average == "binary":
            weight = class_codes == self.positive_code
        elif self.average == "balanced":
            weight = counts.support > 0
        elif self.average == "weighted":
            weight = counts.support * self._is_in_labels(class_codes)
        elif self.label_codes:
            weight = self._is_in_labels(class_codes)
        else:
            weight = counts.support + counts.predicted > 0
        return np.array(np.broadcast_arrays(weight * self.rate(counts), weight))

    def _score_class_sums(self, sums: FloatArray) -> FloatArray:
        """Divide the sum of the weighted rates by the sum of the weights, with 0 for 0 / 0."""
        return divide_or_zero(*sums)


@dataclass(frozen=True)
class MicroAverage(ClassSum):
    """A rate computed from the counts pooled over classes."""

    rate: Rate

    def to_one_vs_rest(self) -> Metric:
        """Return the metric that is the rate of the positive class."""
        return make_binary_metric(self.rate)

    def to_multilabel(self) -> Metric:
        """Return the micro average over labels."""
        return MultilabelAverage(self.rate, "micro")

    def _compute_class_terms(self, counts: ClassCounts, class_codes: IntArray) -> FloatArray:
        """Return the three counts of each class, with 0 for a class outside `label_codes`."""
        return np.array(counts[:3]) * self._is_in_labels(class_codes)

    def _score_class_sums(self, sums: FloatArray) -> FloatArray:
        """Return the rate of the pooled counts."""
        return _compute_pooled_rate(self.rate, sums)


@dataclass(frozen=True)
class MultilabelAverage(LabelMetric):
    """The average of a per-label rate for a multilabel target. `average` is as in scikit-learn."""

    rate: Rate
    average: Literal["macro", "weighted", "micro"]

    def supports_target(self, target: Target) -> bool:
        """Return whether `target` is multilabel."""
        return target.is_multilabel

    def to_one_vs_rest(self) -> Metric:
        """Return the metric that is the rate of a single label."""
        return make_binary_metric(self.rate)

    def _compute_terms(self, samples: Samples) -> Any:
        """Return each sample's contribution to the three counts of each label, and to the total."""
        y_true, y_pred, weights = samples
        indicators = np.column_stack([y_true & y_pred, y_true, y_pred, np.ones(len(y_true), bool)])
        sample_indices, count_indices = np.nonzero(indicators)
        coordinates = count_indices, sample_indices
        return coo_array((weights[sample_indices], coordinates), shape=indicators.shape[::-1])

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return the scores for counts of shape (3 * n_labels + 1, n_resamples)."""
        counts = ClassCounts.from_array(sums[:-1].reshape(3, -1, sums.shape[1]), sums[-1])
        return self._score_label_sums(self._compute_label_terms(counts).sum(axis=1))

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Compute the score or the jackknife scores one label at a time, to limit memory."""
        (total,) = compute_sums(samples.weights[None], clusters)
        sums = np.zeros(())
        for y_true, y_pred in zip(samples.y_true.T, samples.response.T, strict=True):
            terms = np.array([y_true & y_pred, y_true, y_pred]) * samples.weights
            counts = ClassCounts.from_array(compute_sums(terms, clusters), total)
            sums = sums + self._compute_label_terms(counts)
        return self._score_label_sums(sums)

    def _compute_label_terms(self, counts: ClassCounts) -> FloatArray:
        """Return each label's three counts for "micro", else its weighted rate and its weight."""
        if self.average == "micro":
            return np.array(counts[:3])
        weight = counts.support if self.average == "weighted" else np.ones_like(counts.support)
        return np.array([weight * self.rate(counts), weight])

    def _score_label_sums(self, sums: FloatArray) -> FloatArray:
        """Return the scores for the `sums` of the terms over labels."""
        if self.average == "micro":
            return _compute_pooled_rate(self.rate, sums)
        return divide_or_zero(*sums)


@dataclass(frozen=True)
class Matthews(ClassSum):
    """The Matthews correlation coefficient of the true and the predicted labels.

    With c of n samples correct, and t_k true and p_k predicted samples of class k, it is::

        (n c - Σ t_k p_k) / sqrt((n² - Σ t_k²) (n² - Σ p_k²))

    References
    ----------
    .. [1] Gorodkin (2004), "Comparing two K-category assignments by a K-category correlation
       coefficient", Computational Biology and Chemistry 28, 367-374.
    """

    score_range = (-1.0, 1.0)

    def get_class_weights(self, n_classes: int) -> FloatArray | None:
        """Return a weight of 1 for each class of a binary target, else None."""
        return np.ones(2) if n_classes == 2 else None

    def _compute_class_terms(self, counts: ClassCounts, class_codes: IntArray) -> FloatArray:
        """Return each class's terms of n, c, Σ t_k p_k, Σ t_k² and Σ p_k²."""
        true_positives, support, predicted, _ = counts
        return np.array([support, true_positives, support * predicted, support**2, predicted**2])

    def _score_class_sums(self, sums: FloatArray) -> FloatArray:
        """Return the correlation, or 0 if the true or the predicted labels are constant."""
        n, n_correct, cross_product = sums[:3]
        variances = n**2 - sums[3:]
        variances[variances < 1e-12 * n**2] = 0
        return divide_or_zero(n * n_correct - cross_product, np.sqrt(variances.prod(axis=0)))


@dataclass(frozen=True)
class Kappa(Matthews):
    """Cohen's kappa.

    In the notation of `Matthews`, it is::

        (n c - Σ t_k p_k) / (n² - Σ t_k p_k)

    References
    ----------
    .. [1] Cohen (1960), "A coefficient of agreement for nominal scales", Educational and
       Psychological Measurement 20, 37-46.
    """

    def prepare_samples(
        self, target: Target, prediction: Prediction, weights: FloatArray | None = None
    ) -> Samples:
        """Return the samples, with weight 0 for those outside `label_codes`."""
        return self._restrict_to_labels(super().prepare_samples(target, prediction, weights))

    def _score_class_sums(self, sums: FloatArray) -> FloatArray:
        """Return kappa, or NaN if the expected disagreement is 0."""
        n, n_correct, cross_product = sums[:3]
        return (n * n_correct - cross_product) / mask_near_zero(n**2 - cross_product, 1e-12 * n**2)


def make_binary_metric(rate: Rate) -> Metric:
    """Return the metric that is the `rate` of the positive class of a binary target."""
    if rate in (compute_recall, compute_specificity):
        is_specificity = rate is compute_specificity
        return ProportionCorrect(is_specificity=is_specificity, is_binary=True, positive_code=1)
    return ClassAverage(rate, "binary", is_binary=True, positive_code=1)


def _compute_pooled_rate(rate: Rate, counts: FloatArray) -> FloatArray:
    """Return the `rate` of `counts` of shape (3, ...) that are summed over classes or labels."""
    return rate(ClassCounts.from_array(counts, counts[1:].sum(axis=0)))


def _compute_count_increments(samples: Samples, n_classes: int) -> tuple[IntArray, FloatArray]:
    """Return the indices of the three counts that each sample adds to, and the amounts it adds.

    Both have shape (3 * n_samples,). The indices are into the flattened (3, n_classes) counts.
    """
    y_true, y_pred, weights = samples
    indices = np.concatenate([y_true, n_classes + y_true, 2 * n_classes + y_pred])
    return indices, np.concatenate([weights * (y_true == y_pred), weights, weights])


def _count_by_class(samples: Samples, n_classes: int) -> FloatArray:
    """Return the true positives, the support and the predicted count, with shape (3, n_classes)."""
    y_true, y_pred, weights = samples
    if n_classes**2 < len(y_true):  # A confusion matrix takes one pass instead of three.
        cell_indices = y_true * n_classes + y_pred
        confusion = np.bincount(cell_indices, weights, n_classes**2).reshape(n_classes, n_classes)
        return np.array([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)])
    indices, increments = _compute_count_increments(samples, n_classes)
    return np.bincount(indices, increments, 3 * n_classes).reshape(3, n_classes).astype(float)

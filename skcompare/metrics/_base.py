"""The base classes of metrics, and the samples that they score.

Throughout this package, `clusters` is an array with the cluster index of each sample, counted from
0. A cluster is the unit of resampling: a group, a date, or else a single sample.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, issparse

from skcompare._core.target import Target
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._prediction import Prediction

# Up to this many sums, BLAS is several times faster with one vector at a time than with a matrix.
_MAX_SUMS_FOR_VECTOR_PRODUCTS = 4

#: Maps integer counts of shape (n_resamples, n_clusters) to values of shape (n_resamples,).
Statistic = Callable[[Array], FloatArray]


class Samples(NamedTuple):
    """The test samples of one fit, encoded for one metric. Axis 0 of each array is the sample."""

    y_true: Array
    response: Array
    weights: FloatArray

    def take(self, indices: Array) -> Samples:
        """Return the samples at `indices`."""
        return Samples(*(array[indices] for array in self))

    def interleave(self, other: Samples) -> Samples:
        """Return these samples at the even indices, and those of `other` at the odd indices."""
        pairs = (np.stack(arrays, axis=1) for arrays in zip(self, other, strict=True))
        return Samples(*(pair.reshape(-1, *pair.shape[2:]) for pair in pairs))


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A function from weighted samples to a score, which is NaN where it is undefined.

    A subclass must define `_encode_samples` and `make_bootstrap_statistic`. It declares optional
    capabilities in the attributes below. Hypothesis tests check those, never the class.
    """

    #: The response methods that the metric accepts, in order of preference.
    response_methods: tuple[str, ...] = ("predict",)
    #: Whether the metric requires a binary target.
    is_binary: bool = False
    #: The index of the positive class in `Target.classes`, if the metric has a positive class.
    positive_code: int | None = None
    #: Whether the metric is the full AUC, for which DeLong's variance holds. It is a field so that
    #: no subclass inherits True.
    is_auc: bool = False
    #: False only for precomputed scores. Losses are negated instead.
    greater_is_better: bool = True
    #: The name in results, if the metric is passed to `scoring` as an object.
    name: str = ""
    #: The per-sample keyword arguments of `by_row`, in their original containers.
    columns: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    #: The condition of `supports_target`, for error messages.
    target_requirement = "a y with one class label for each sample"
    #: The minimum and the maximum possible score.
    score_range = (-np.inf, np.inf)
    #: Whether the score depends only on the ranks of the predicted scores.
    is_rank_based = False
    #: Whether the score is a function of a mean of per-sample losses.
    is_loss = False
    #: Whether the score is a proportion of correct samples, so that `compute_outcomes` is defined.
    is_proportion = False
    #: Whether the score combines per-class rates, each of which can be undefined.
    has_class_rates = False
    #: Whether `to_one_vs_rest` is defined.
    has_one_vs_rest_variant = False
    #: Whether the metric requires ordered classes.
    is_ordinal = False
    #: Whether the score is undefined if a class is absent from the test samples.
    requires_all_classes = False
    #: If positive, the jackknife deletes this many blocks of clusters instead of each cluster.
    n_jackknife_blocks = 0

    @property
    def is_mean(self) -> bool:
        """Whether the score is a mean over samples. A loss then has `compute_sample_losses`."""
        return False

    @property
    def is_negated(self) -> bool:
        """Whether the score is a negated loss."""
        return self.score_range[1] == 0

    @property
    def is_discrete(self) -> bool:
        """Whether the score changes in steps, as samples change their predicted label or grade."""
        return False

    @abstractmethod
    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the `y_true` and `response` arrays of `Samples`, in this metric's encoding."""

    @abstractmethod
    def make_bootstrap_statistic(self, samples: Samples, clusters: IntArray) -> Statistic:
        """Return a function from the count of each cluster in each resample to the scores."""

    def supports_target(self, target: Target) -> bool:
        """Return whether the metric is defined for `target`."""
        if self.is_binary:
            return target.n_classes == 2
        return target.n_classes > 0

    def bind_labels(self, target: Target) -> Metric:
        """Return the metric with the `labels` and the class order of `target`, if it uses them."""
        return self

    def to_multilabel(self) -> Metric:
        """Return the variant of the metric for a multilabel target, or `self` if there is none."""
        return self

    def to_one_vs_rest(self) -> Metric:
        """Return the variant of the metric for one class, coded 1, against all others, coded 0.

        It is defined only if `has_one_vs_rest_variant`. Without a positive class, it is `self`.
        """
        if self.positive_code is None:
            return self
        return replace(self, positive_code=1)

    def get_class_weights(self, n_classes: int) -> FloatArray | None:
        """Return the weight of each true class in the score, or None if samples count equally.

        The result has shape (n_classes,) and need not sum to 1. A class's weight, multiplied by
        `estimate_score_span`, approximates the decrease in score if all its samples are
        mispredicted.
        """
        return None

    def estimate_score_span(self, samples: Samples, target: Target) -> float:
        """Return the approximate difference in score between all correct and all wrong labels.

        The default is 1, for any `samples` and `target`.
        """
        return 1.0

    def prepare_samples(
        self, target: Target, prediction: Prediction, weights: FloatArray | None = None
    ) -> Samples:
        """Encode `target` and `prediction` as `Samples`. The default `weights` are all 1.

        Raise ValueError if the metric cannot use the response, or its length differs from `target`.
        """
        y_true, response = self._encode_samples(target, prediction)
        if len(response) != len(y_true):
            raise ValueError(f"Got {len(response)} predictions for {len(y_true)} samples.")
        if weights is None:
            weights = np.ones(len(y_true))
        return Samples(y_true, response, weights)

    def prepare_samples_at(
        self, indices: IntArray, target: Target, prediction: Prediction, weights: FloatArray | None
    ) -> Samples:
        """Encode the samples as `prepare_samples` does, given their `indices` in the full data.

        `target`, `prediction` and `weights` must already be restricted to `indices`. This default
        ignores `indices`; `ScorerMetric` uses them to index its `y`.
        """
        return self.prepare_samples(target, prediction, weights)

    def score(self, samples: Samples) -> float:
        """Return the score of `samples`, or NaN if it is undefined."""
        with np.errstate(all="ignore"):
            return float(self._evaluate(samples, None))

    def compute_jackknife_scores(self, samples: Samples, clusters: IntArray) -> FloatArray:
        """Return the score without each cluster, or without each block if the metric has blocks.

        Cluster `c` is in block `c % n_jackknife_blocks`. An undefined score is NaN.
        """
        if self.n_jackknife_blocks:
            clusters = clusters % self.n_jackknife_blocks
        with np.errstate(all="ignore"):
            return self._evaluate(samples, clusters)

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Return the score of all samples if `clusters` is None, else the jackknife scores.

        This default takes O(n_samples * n_clusters) time. A metric with a closed form overrides it.
        """
        if clusters is None:
            single_cluster = np.zeros(len(samples.y_true), dtype=np.intp)
            statistic = self.make_bootstrap_statistic(samples, single_cluster)
            return statistic(np.ones((1, 1), dtype=np.intp))[0]
        statistic = self.make_bootstrap_statistic(samples, clusters)
        cluster_indices = np.arange(clusters.max() + 1)
        scores = []
        for batch in generate_batches(len(cluster_indices), len(clusters)):
            is_included = cluster_indices[batch, None] != cluster_indices
            scores.append(statistic(is_included.astype(np.intp)))
        return np.concatenate(scores)

    def make_permutation_statistic(
        self, a: Samples, b: Samples, clusters: IntArray, multiplicities: IntArray
    ) -> Statistic:
        """Return a function from paired permutations to the score of `a` minus the score of `b`.

        Cluster `c` represents `multiplicities[c]` identical clusters. The function takes the number
        of them that exchange their predictions, with shape (n_resamples, n_clusters).
        """
        statistic = self.make_bootstrap_statistic(a.interleave(b), _interleave_clusters(clusters))

        def compute_difference(n_exchanged: Array) -> FloatArray:
            counts = np.stack([multiplicities - n_exchanged, n_exchanged], axis=-1)
            counts_a = counts.reshape(len(n_exchanged), -1)
            counts_b = counts[..., ::-1].reshape(len(n_exchanged), -1)
            return statistic(counts_a) - statistic(counts_b)

        return compute_difference

    def compute_sample_differences(self, a: Samples, b: Samples) -> FloatArray | None:
        """Return each sample's contribution to the score of `a` minus the score of `b`.

        Return None unless exchanging the two predictions of a sample only negates its contribution.
        """
        return None

    def to_common_scale(self, samples: Samples) -> Samples:
        """Return `samples` with responses on a scale on which models can exchange them.

        A rank-based metric replaces them with ranks. This default returns `samples` unchanged.
        """
        return samples

    def compute_outcomes(self, samples: Samples) -> tuple[Array, Array]:
        """Return the masks of the samples in the denominator and the numerator of a proportion.

        Raise NotImplementedError unless the metric `is_proportion`.
        """
        raise NotImplementedError

    def compute_sample_losses(self, samples: Samples) -> FloatArray:
        """Return the loss of each sample, averaged over outputs.

        Raise NotImplementedError unless the metric `is_loss`.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class SumMetric(Metric):
    """A function of a few sums over samples, so that resampling is one matrix product."""

    @abstractmethod
    def _compute_terms(self, samples: Samples) -> Any:
        """Return the weighted terms of the sums: a dense or COO array, (n_sums, n_samples)."""

    @abstractmethod
    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return the scores for `sums` of shape (n_sums,) or (n_sums, n_resamples)."""

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Compute the score or the jackknife scores in time linear in the number of samples."""
        return self._score_sums(compute_sums(self._compute_terms(samples), clusters))

    def make_bootstrap_statistic(self, samples: Samples, clusters: IntArray) -> Statistic:
        """Return a function that scores the product of the cluster sums and the cluster counts."""
        terms = _sum_by_cluster(self._compute_terms(samples), clusters)
        if issparse(terms) or len(terms) > _MAX_SUMS_FOR_VECTOR_PRODUCTS:
            return lambda counts: self._score_sums(terms @ counts.astype(float).T)
        return lambda counts: self._score_sums((counts.astype(float) @ terms[..., None])[..., 0])

    def make_permutation_statistic(
        self, a: Samples, b: Samples, clusters: IntArray, multiplicities: IntArray
    ) -> Statistic:
        """Return a function that updates the sums from the clusters where `a` and `b` differ."""
        terms = self._compute_terms(a.interleave(b))
        terms = _sum_by_cluster(terms, _interleave_clusters(clusters))
        terms_a, terms_b = terms[:, ::2], terms[:, 1::2]
        sums_a = (terms_a @ multiplicities)[:, None]
        sums_b = (terms_b @ multiplicities)[:, None]
        term_differences = terms_b - terms_a
        discordant = np.flatnonzero(abs(term_differences).sum(axis=0))
        term_differences = term_differences[:, discordant]

        def compute_difference(n_exchanged: Array) -> FloatArray:
            change = term_differences @ n_exchanged[:, discordant].T
            return self._score_sums(sums_a + change) - self._score_sums(sums_b - change)

        return compute_difference


def compute_sums(terms: FloatArray, clusters: IntArray | None) -> FloatArray:
    """Sum `terms` of shape (n_sums, n_samples) over the samples.

    If `clusters` is given, return the sums without each cluster, with shape (n_sums, n_clusters).
    """
    sums = terms.sum(axis=-1)
    if clusters is None:
        return sums
    return sums[:, None] - _sum_by_cluster(terms, clusters)


def _sum_by_cluster(terms: Any, clusters: IntArray) -> Any:
    """Reduce dense or COO `terms` of shape (n_sums, n_samples) to shape (n_sums, n_clusters)."""
    if not issparse(terms):
        return np.array([np.bincount(clusters, row) for row in terms])
    coordinates = terms.row, clusters[terms.col]
    shape = terms.shape[0], clusters.max() + 1
    return csc_array((terms.data, coordinates), shape)


def _interleave_clusters(clusters: IntArray) -> IntArray:
    """Return the clusters of interleaved samples: c becomes 2c in one model, 2c + 1 in the next."""
    return np.column_stack([2 * clusters, 2 * clusters + 1]).ravel()


def divide_or_zero(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    """Divide elementwise, with 0 where `denominator` is not positive, as scikit-learn does."""
    return np.where(denominator > 0, numerator / denominator, 0.0)


def mask_near_zero(denominator: FloatArray, tolerance: FloatArray | float) -> FloatArray:
    """Return `denominator` with NaN where it is at most `tolerance`, the rounding error."""
    return np.where(denominator > tolerance, denominator, np.nan)

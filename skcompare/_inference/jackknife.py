"""The influence of each test sample, cluster or block on a score, by the jackknife."""

from functools import cached_property

import numpy as np

from skcompare._inference.samples import HeldOutSamples
from skcompare._inference.scores import PairedScores
from skcompare._utils.encoding import factorize_array
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.stats._cv_variance import ConcatenatedTestSets
from skcompare.stats._numeric import round_to_zero

#: For each split, the distinct ids that it tests, and each test sample's index among those.
_IdsBySplit = list[tuple[IntArray, IntArray]]


class Jackknife:
    """The delete-one jackknife within each test set. A *unit* is what it deletes in turn.

    Parameters
    ----------
    samples : HeldOutSamples
    scores : PairedScores
    blocks : array of shape (n_clusters,) or None
        The block of each cluster, if the units are blocks. With None they are the clusters.

    References
    ----------
    .. [1] Efron and Tibshirani (1993), "An Introduction to the Bootstrap", chapter 11.
    """

    def __init__(
        self, samples: HeldOutSamples, scores: PairedScores, blocks: IntArray | None
    ) -> None:
        self._samples = samples
        self._scores = scores
        self._design = samples.design
        self._blocks = blocks
        self._influences: dict[str, FloatArray | None] = {}

    @property
    def has_blocks(self) -> bool:
        """Whether the units are blocks of clusters."""
        return self._blocks is not None

    @cached_property
    def clusters_by_split(self) -> _IdsBySplit:
        """For each split, its test clusters and the index of each test sample among them."""
        test_sets = [self._design.clusters[split.test] for split in self._design.splits]
        if self._design.is_grouped:
            return [factorize_array(clusters) for clusters in test_sets]
        return [(clusters, np.arange(len(clusters))) for clusters in test_sets]

    @cached_property
    def _units_by_split(self) -> _IdsBySplit:
        # A sample is in the same block on all splits, so blocks reveal covariance between splits.
        if self._blocks is None:
            return self.clusters_by_split
        blocks = self._blocks[self._design.clusters]
        return [factorize_array(blocks[split.test]) for split in self._design.splits]

    @cached_property
    def units(self) -> ConcatenatedTestSets:
        """The tested units of all splits, in the order of the values of `get_influence`."""
        return self._concatenate_splits(self._units_by_split)

    @property
    def clusters(self) -> ConcatenatedTestSets:
        """The tested clusters of all splits. Without blocks, this is `units` itself."""
        return self._concatenate_splits(self.clusters_by_split) if self.has_blocks else self.units

    def _concatenate_splits(self, by_split: _IdsBySplit) -> ConcatenatedTestSets:
        """Return the distinct ids of each split in `by_split`, concatenated."""
        ids = [ids for ids, _ in by_split]
        return ConcatenatedTestSets(
            np.concatenate(ids), np.array(list(map(len, ids))), self._design.test_set_multiplicities
        )

    def get_influence(self, a: str, b: str | None = None) -> FloatArray | None:
        """Return each unit's influence on the score of model `a`, or on `a` minus `b`.

        With s units in a split, and θ_i the score of that split without unit i:

            influence_i = (mean(θ) - θ_i) sqrt(s (s - 1))

        That is the centred jackknife pseudo-value, times sqrt(s / (s - 1)) to compensate for the
        centring. The splits are concatenated. The result is None if there is no metric, or if the
        metric is undefined without some unit.
        """
        first = self._get_model_influence(a)
        second = 0.0 if b is None else self._get_model_influence(b)
        if first is None or second is None:
            return None
        # A pseudo-value magnifies the rounding error of the score by the number of samples.
        tolerance = 1e-14 * self._design.n_test * np.abs(self._scores.by_model[a]).max()
        return round_to_zero(first - second, tolerance)

    def get_contributions(self, model: str) -> FloatArray | None:
        """Return each unit's centred contribution to the score of its split, or None if unknown.

        That is its influence divided by the number of units in the split. A model that a race
        stopped has the entries of its first splits only.
        """
        influence = self._get_model_influence(model)
        return None if influence is None else influence / self._entry_sizes[: len(influence)]

    @cached_property
    def _entry_sizes(self) -> FloatArray:
        return self.units.expand_to_entries(self.units.sizes.astype(float))

    def compute_split_variance(self, a: str, b: str | None = None) -> float | None:
        """Return the variance of `a`, or of `a` minus `b`, due to one test set; None if unknown.

        It is the mean over the splits that both models have.
        """
        contributions = self.get_contributions(a)
        n_splits = len(self._scores.by_model[a])
        if contributions is None:
            return None
        if b is not None:
            if (other := self.get_contributions(b)) is None:
                return None
            contributions = contributions[: len(other)] - other[: len(contributions)]
            n_splits = min(n_splits, len(self._scores.by_model[b]))
        return float(contributions @ contributions) / n_splits

    def compute_influence_by_id(self, model: str, ids: IntArray) -> FloatArray:
        """Return the influence of the samples with each id on `model`, up to a common factor.

        `ids` has shape (n_samples,), and the result has shape (max(ids) + 1,).
        """
        total = np.zeros(ids.max() + 1)
        for split_index, split in enumerate(self._design.splits):
            tested_ids, indices = factorize_array(ids[split.test])
            total[tested_ids] += self._compute_deviations(model, split_index, indices)
        return total

    def _get_model_influence(self, model: str) -> FloatArray | None:
        """Return the cached influences on the score of `model`, or None if any is undefined."""
        if self._samples.metric is None:
            return None
        if model not in self._influences:
            splits = range(len(self._scores.by_model[model]))
            influence = np.concatenate([self._compute_split_influence(model, s) for s in splits])
            self._influences[model] = influence if np.isfinite(influence).all() else None
        return self._influences[model]

    def _compute_split_influence(self, model: str, split: int) -> FloatArray:
        """Return the influence of each unit of split number `split` on the score of `model`.

        A single unit gets 0, or NaN if the design has only one split.
        """
        units, indices = self._units_by_split[split]
        if len(units) == 1:
            # The variance of a single unit appears only in the variance between splits.
            return np.array([0.0 if self._design.n_splits > 1 else np.nan])
        # A later round can reveal that a model is random, and add runs to the earlier splits.
        key = "jackknife", model, split, len(self._samples.metric_scores.scores[model])
        deviations = self._samples.get_or_compute(
            key, lambda: self._compute_deviations(model, split, indices)
        )
        size = len(deviations)
        return deviations * np.sqrt(size * (size - 1))

    def _compute_deviations(self, model: str, split: int, unit_indices: IntArray) -> FloatArray:
        """Return mean(θ) - θ_i for each unit of `split`, averaged over the runs of `model`.

        `unit_indices` is the unit of each test sample, and θ_i is the score without unit i.
        """
        metric = self._samples.metric
        assert metric is not None
        runs = self._samples.get_runs(model, split)
        leave_one_out = np.mean(
            [metric.compute_jackknife_scores(run, unit_indices) for run in runs], axis=0
        )
        return leave_one_out.mean() - leave_one_out

"""Deduplication of identical test samples, so that a resample need only count them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from skcompare._utils.encoding import encode_by_appearance
from skcompare._utils.typing import Array, IntArray
from skcompare.metrics._base import Samples
from skcompare.stats._ranking import compute_dense_ranks

# Drawing the count of one unique sample costs about as much as drawing this many samples.
_COST_PER_UNIQUE_SAMPLE = 10


@dataclass(frozen=True)
class UniqueClusters:
    """The test clusters, with those that agree in the target and all predictions merged.

    Predicted labels have few combinations, so the cost of a resample stops growing with n.
    """

    #: The indices of the representative test samples, and the unique cluster of each.
    sample_indices: IntArray
    clusters: IntArray
    #: The multiplicity of each unique cluster.
    counts: IntArray

    @classmethod
    def from_clusters(cls, clusters: IntArray) -> Self:
        """Return `clusters`, the cluster index of each test sample, without merging any."""
        counts = np.ones(clusters.max() + 1, dtype=np.intp)
        return cls(np.arange(len(clusters)), clusters, counts)

    @classmethod
    def find(
        cls, fits: Sequence[Samples], clusters: IntArray, is_excluded: Array | None = None
    ) -> Self:
        """Merge the test samples that are identical in all `fits`, if that saves time.

        Samples in the mask `is_excluded` are never merged, nor are `clusters` of several samples.
        If nothing is merged, the result is `from_clusters(clusters)`.
        """
        n_samples = len(clusters)
        columns = [*(fit.response for fit in fits), fits[0].y_true, fits[0].weights]
        if is_excluded is not None:
            columns.append(np.where(is_excluded, np.arange(n_samples), -1))
        are_sortable = all(column.ndim == 1 and column.dtype.kind not in "OV" for column in columns)
        if clusters.max() + 1 < n_samples or not are_sortable:
            return cls.from_clusters(clusters)
        codes = np.zeros(n_samples, dtype=np.intp)
        for column in columns:
            codes = compute_dense_ranks(codes * n_samples + compute_dense_ranks(column))
            if (codes.max() + 1) * _COST_PER_UNIQUE_SAMPLE > n_samples:
                return cls.from_clusters(clusters)
        # In order of appearance, so that renaming the labels changes no draw.
        _, indices, counts = np.unique(
            encode_by_appearance(codes), return_index=True, return_counts=True
        )
        return cls(indices, np.arange(len(indices)), counts)

    def __len__(self) -> int:
        return len(self.counts)

    def select_samples(self, samples: Samples) -> Samples:
        """Return the representative subset of the test `samples` of one fit."""
        if len(self.sample_indices) == len(samples.y_true):
            return samples
        return samples.take(self.sample_indices)

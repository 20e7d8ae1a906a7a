"""Paired permutations, each of which swaps two models' predictions on a subset of the clusters."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skcompare._inference.resampling.options import ResamplingOptions, draw_random_bytes
from skcompare._inference.resampling.unique_clusters import UniqueClusters
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples

#: The eight bits of each byte, of shape (256, 8).
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(float)
_MAX_BATCH_BYTES = 2**26


@dataclass(frozen=True)
class Permutations(ABC):
    """A set of paired permutations of the clusters in `unique`."""

    unique: UniqueClusters
    options: ResamplingOptions

    @abstractmethod
    def _draw_counts(self, rng: np.random.Generator, indices: range) -> Iterator[Array]:
        """Yield how many copies of each unique cluster are swapped, as (batch_size, n_unique)."""

    def compute_decreases(self, metric: Metric, a: Samples, b: Samples) -> FloatArray:
        """Return the observed `metric` of `a` minus `b`, less that after each permutation."""
        if (sample_differences := metric.compute_sample_differences(a, b)) is not None:
            return 2 * self.sum_swapped(sample_differences)[0]
        unique = self.unique
        statistic = metric.make_permutation_statistic(
            unique.select_samples(a), unique.select_samples(b), unique.clusters, unique.counts
        )
        with np.errstate(all="ignore"):
            observed = statistic(np.zeros((1, len(unique)), dtype=np.intp))
        permuted = self.options.evaluate_statistics([statistic], self._draw_counts, "permutation")
        return observed - permuted[0]

    def sum_swapped(self, *columns: FloatArray) -> FloatArray:
        """Return the sum of each column over the swapped samples, as (n_columns, n_resamples)."""
        unique = self.unique
        totals = [np.bincount(unique.clusters, column[unique.sample_indices]) for column in columns]
        return self._sum_swapped_clusters(np.array(totals))

    def _sum_swapped_clusters(self, totals: FloatArray) -> FloatArray:
        """Return `sum_swapped` for `totals` of shape (n_columns, n_unique)."""
        statistics = [partial(np.inner, column) for column in totals]
        return self.options.evaluate_statistics(statistics, self._draw_counts, "permutation")


@dataclass(frozen=True)
class ExhaustivePermutations(Permutations):
    """Every permutation but the identity. One extra cluster holds all concordant samples."""

    n_discordant: int

    def _draw_counts(self, rng: np.random.Generator, indices: range) -> Iterator[Array]:
        """Yield the binary digits of each of `indices` plus one."""
        for batch in generate_batches(len(indices), len(self.unique)):
            subsets = np.array(indices[batch])[:, None] + 1
            yield subsets >> np.arange(len(self.unique)) & 1


class BinomialPermutations(Permutations):
    """Random permutations, where unique clusters have many copies."""

    def _draw_counts(self, rng: np.random.Generator, indices: range) -> Iterator[Array]:
        """Yield a binomial count of swapped copies for each unique cluster."""
        counts = self.unique.counts
        for batch in generate_batches(len(indices), len(counts)):
            yield rng.binomial(counts, 0.5, (batch.stop - batch.start, len(counts)))


class BitwisePermutations(Permutations):
    """Random permutations, with one random bit for each cluster."""

    def _draw_bytes(self, rng: np.random.Generator, n_resamples: int) -> Iterator[Array]:
        """Yield random bytes in batches, of shape (ceil(n_clusters / 8), batch_size)."""
        n_bytes = -(-len(self.unique) // 8)
        for batch in generate_batches(n_resamples, n_bytes, _MAX_BATCH_BYTES):
            yield draw_random_bytes(rng, n_bytes * (batch.stop - batch.start)).reshape(n_bytes, -1)

    def _draw_counts(self, rng: np.random.Generator, indices: range) -> Iterator[Array]:
        """Yield 0 or 1 for each cluster, unpacked from random bytes."""
        for packed in self._draw_bytes(rng, len(indices)):
            for batch in generate_batches(packed.shape[1], len(self.unique)):
                yield np.unpackbits(packed.T[batch].copy(), axis=1, count=len(self.unique))

    def _sum_swapped_clusters(self, totals: FloatArray) -> FloatArray:
        """Return the swapped sums of `totals`, by a lookup table of 256 sums per eight clusters."""
        padded = np.pad(totals, [(0, 0), (0, -totals.shape[1] % 8)])
        octets = padded.reshape(len(totals), -1, 8)
        sums = []
        # The tables pay off only over many resamples, so these are not divided into chunks.
        for packed in self._draw_bytes(self.options.make_generator(), self.options.n_resamples):
            batch_sums = np.zeros((len(totals), packed.shape[1]))
            for batch in generate_batches(len(packed), packed.shape[1]):
                tables = (octets[:, batch] @ _BITS.T).reshape(len(totals), -1)
                entries = packed[batch] + np.arange(0, tables.shape[1], 256)[:, None]
                batch_sums += [table.take(entries).sum(axis=0) for table in tables]
            sums.append(batch_sums)
        return np.hstack(sums)


def choose_permutations(
    a: Samples, b: Samples, clusters: IntArray, unique: UniqueClusters, options: ResamplingOptions
) -> Permutations:
    """Return all permutations if `a` and `b` differ on few `clusters`, or else random ones.

    All are used if they number at most `options.n_resamples`, without the identity. `clusters` is
    the cluster of each test sample, and `unique` has the identical ones merged.
    """
    if a.response.dtype == object:  # Each entry may be a list or an array.
        differs = ~np.array(list(map(np.array_equal, a.response, b.response, strict=True)))
    else:
        differs = (a.response != b.response).reshape(len(clusters), -1).any(axis=1)
    is_discordant = np.bincount(clusters, differs) > 0
    n_discordant = int(is_discordant.sum())
    if n_discordant <= np.log2(options.n_resamples + 1):
        merged = np.where(is_discordant, np.cumsum(is_discordant) - 1, n_discordant)
        options = replace(options, n_resamples=2**n_discordant - 1)
        unique = UniqueClusters.from_clusters(merged[clusters])
        return ExhaustivePermutations(unique, options, n_discordant)
    if unique.counts.max() > 1:
        return BinomialPermutations(unique, options)
    return BitwisePermutations(unique, options)

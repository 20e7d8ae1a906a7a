"""The paired, stratified cluster bootstrap of the scores of all models."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.special import pdtrc

from skcompare._inference.resampling.options import ResamplingOptions, Sampler, draw_random_bytes
from skcompare._inference.resampling.unique_clusters import UniqueClusters
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples

# A resample misses a class with this many clusters with probability 2e-9.
_MIN_UNSTRATIFIED_SIZE = 20
# A smaller class would have too little variance left in a separate stratum.
_MIN_STRATUM_SIZE = 5
# Threads gain little on smaller batches, and larger ones exceed the processor's cache.
_MAX_BATCH_ELEMENTS = 2**18


def assign_strata(rarest_classes: IntArray) -> IntArray:
    """Return the stratum of each cluster, given the index of its rarest class.

    Each class that a resample could miss has a stratum. The smallest classes share stratum 1, and
    all common classes share stratum 0.
    """
    sizes = np.bincount(rarest_classes)[rarest_classes]
    conditions = [sizes < _MIN_STRATUM_SIZE, sizes < _MIN_UNSTRATIFIED_SIZE]
    return np.select(conditions, [1, 2 + rarest_classes], 0)


def bootstrap_scores(
    metric: Metric,
    runs_by_model: Mapping[str, Sequence[Samples]],
    clusters: IntArray,
    strata: IntArray,
    options: ResamplingOptions,
) -> dict[str, FloatArray]:
    """Return each model's `metric` on each resample, averaged over its runs, as (n_resamples,).

    `clusters` is the cluster of each test sample, and `strata` is the stratum of each cluster.
    """
    fits = [run for runs in runs_by_model.values() for run in runs]
    unique = UniqueClusters.find(fits, clusters, is_excluded=strata[clusters] > 0)
    unique_strata = np.zeros(len(unique), dtype=np.intp)
    unique_strata[unique.clusters] = strata[clusters[unique.sample_indices]]

    statistics = [
        metric.make_bootstrap_statistic(unique.select_samples(fit), unique.clusters) for fit in fits
    ]
    sampler = _make_sampler(unique.counts, unique_strata)
    draws = options.evaluate_statistics(statistics, sampler, "bootstrap")
    ends = np.cumsum([len(runs) for runs in runs_by_model.values()])
    by_model = zip(runs_by_model, np.split(draws, ends[:-1]), strict=True)
    return {model: runs.mean(axis=0) for model, runs in by_model}


def _make_sampler(multiplicities: IntArray, strata: IntArray) -> Sampler:
    """Return a sampler of bootstrap counts, of shape (n_resamples, n_unique_clusters).

    `multiplicities` and `strata` have one entry for each unique cluster.
    """
    order = np.argsort(strata, kind="stable")
    inverse_order = np.argsort(order)
    common = multiplicities[strata == 0]
    rare = strata[order[len(common) :]]
    starts, stops = (rare.searchsorted(rare, side) for side in ("left", "right"))
    n_common = int(common.sum())

    def draw_counts(rng: np.random.Generator, indices: range) -> Iterator[Array]:
        for batch in generate_batches(len(indices), len(multiplicities), _MAX_BATCH_ELEMENTS):
            size = batch.stop - batch.start
            if n_common > len(common):
                counts = rng.multinomial(n_common, common / n_common, size)
            else:
                counts = _draw_uniform_counts(rng, size, n_common)
            if len(rare):
                rare_counts = np.zeros((size, len(rare)), counts.dtype)
                drawn = rng.integers(starts, stops, rare_counts.shape)
                np.add.at(rare_counts, (np.arange(size)[:, None], drawn), 1)
                counts = np.hstack([counts, rare_counts]).take(inverse_order, axis=1)
            yield counts

    return draw_counts


def _draw_uniform_counts(rng: np.random.Generator, n_resamples: int, n: int) -> Array:
    """Return the counts of `n` clusters in `n` uniform draws, of shape (n_resamples, n).

    Given their sum, Poisson counts are multinomial. So this takes Poisson counts whose sum is
    slightly below `n`, each from 16 random bits, and adds only the missing draws. That costs a
    third as much as all draws.
    """
    counts = np.zeros((n_resamples, n), dtype=np.uint8)
    bits = draw_random_bytes(rng, 2 * counts.size).view("<u2").reshape(n_resamples, n)
    tail_probabilities = pdtrc(np.arange(8), max(1 - 2.5 / max(n, 1) ** 0.5, 0))
    for threshold in np.rint(tail_probabilities * 2**16).astype(np.uint16):
        counts += (bits < threshold).view(np.uint8)
    n_missing = n - counts.sum(axis=1, dtype=np.int32)
    # One resample in 150 exceeds `n`, and is redrawn in full.
    is_excessive = n_missing < 0
    counts[is_excessive] = 0
    n_missing[is_excessive] = n
    offsets = np.repeat(n * np.arange(n_resamples), n_missing)
    draws = offsets + rng.integers(n, size=n_missing.sum())
    np.add.at(counts.reshape(-1), draws, np.uint8(1))
    return counts

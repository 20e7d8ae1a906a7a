"""Harrell's C-index, in O(n log n) time for the score, its jackknife and each resample.

The *stage* of a sample is the number of distinct event times that it is known to have survived. A
pair is comparable if and only if the stages differ and the sample with the lower stage is an event.
The pairs are partitioned by the highest bit in which their stages differ, and each partition is
counted with cumulative sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skcompare._core.target import Target
from skcompare._utils.arrays import validate_array
from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples, Statistic, compute_sums, mask_near_zero
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._ranking import compute_doubled_midranks, compute_prefix_sums
from skcompare.stats._ranking import compute_dense_ranks


@dataclass(frozen=True)
class Concordance(Metric):
    """The fraction of comparable pairs in which the sample that fails first has the higher risk.

    As in scikit-survival, tied risks count half, and a sample that is censored at the time of an
    event has survived that event.

    References
    ----------
    .. [1] Harrell, Lee and Mark (1996), "Multivariable prognostic models", Statistics in Medicine
       15, 361-387.
    """

    score_range = (0.0, 1.0)
    is_rank_based = True
    target_requirement = "a y of (event, time) records, as sksurv.util.Surv creates"

    def supports_target(self, target: Target) -> bool:
        """Return whether `target` holds survival records."""
        return target.events is not None

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the (event, time) columns, and the dense ranks of the predicted risks.

        Predicted survival times are negated to give risks. Raise ValueError unless the response is
        one number for each sample.
        """
        risks = validate_array(
            prediction.responses[prediction.select_method(self.response_methods)], "predict"
        )
        if risks.ndim != 1 or risks.dtype.kind not in "biuf":
            raise ValueError(
                f"The C-index needs one risk for each sample, as a number; got shape {risks.shape} "
                f"and dtype {risks.dtype}."
            )
        risks = risks * (-1.0 if prediction.predicts_time else 1.0)
        unique_risks, indices = np.unique(risks, return_inverse=True)
        # The risks of identical samples can differ by rounding error.
        is_new_rank = np.diff(unique_risks) > 1e-13 * np.abs(unique_risks[1:])
        y_true = np.column_stack([target.values[field] for field in target.values.dtype.names])
        return y_true.astype(float), np.append(0, np.cumsum(is_new_rank))[indices]

    def to_common_scale(self, samples: Samples) -> Samples:
        """Return `samples` with the response replaced by its doubled midranks."""
        return samples._replace(response=compute_doubled_midranks(samples.response))

    def make_bootstrap_statistic(self, samples: Samples, clusters: IntArray) -> Statistic:
        """Partition the pairs once, and return a function that scores resamples in batches."""
        is_event, stages = _compute_stages(samples)
        partitions = list(
            _partition_pairs(stages, samples.response, is_event, np.ones_like(is_event))
        )
        sorted_events = np.flatnonzero(is_event)[np.argsort(stages[is_event])]
        n_earlier_events = stages[sorted_events].searchsorted(stages)
        # Unit weights are skipped, because NumPy's cumulative sum is ten times faster on integers.
        has_weights = np.any(samples.weights != 1)

        def score_batch(counts: Array) -> FloatArray:
            weights = counts.take(clusters, axis=1)
            weights = weights * samples.weights if has_weights else weights.astype(np.intp)
            doubled_concordant = np.zeros(len(counts))
            for partition in partitions:
                later_weights = weights.take(partition.later, axis=1)
                partner_weights = partition.count_doubled_concordant(weights)
                doubled_concordant += np.einsum("ij,ij->i", later_weights, partner_weights)
            event_sums = compute_prefix_sums(weights.take(sorted_events, axis=1))
            n_comparable = np.einsum("ij,ij->i", weights, event_sums.take(n_earlier_events, axis=1))
            return doubled_concordant / (2 * n_comparable)

        return lambda counts: np.concatenate(
            [score_batch(counts[batch]) for batch in generate_batches(len(counts), len(clusters))]
        )

    def _evaluate(self, samples: Samples, clusters: IntArray | None) -> FloatArray:
        """Return the C-index, or the exact C-index without each cluster."""
        is_event, stages = _compute_stages(samples)
        all_samples = np.ones_like(is_event)
        _, risks, weights = samples

        # The concordant and the comparable pairs in which each sample is the later one.
        concordant = _count_concordant(stages, risks, is_event, all_samples, weights)
        stage_events = np.bincount(stages, weights * is_event)
        as_later = weights * np.array([concordant, (stage_events.cumsum() - stage_events)[stages]])
        sums = compute_sums(as_later, clusters)

        if clusters is not None:
            # Deleting a cluster also deletes the pairs in which its events are the earlier sample.
            reversed_stages = stages.max() - stages
            concordant = _count_concordant(reversed_stages, -risks, all_samples, is_event, weights)
            survivors = weights.sum() - np.bincount(stages, weights).cumsum()
            as_earlier = weights * np.array([concordant, is_event * survivors[stages]])
            if clusters.max() + 1 < len(clusters):
                # Pairs within a cluster must not be subtracted twice. With all risks tied, the
                # concordant count is half the comparable count.
                concordant, half_comparable = (
                    _count_concordant(stages, ranks, is_event, all_samples, weights, clusters)
                    for ranks in (risks, np.zeros_like(risks))
                )
                as_earlier -= weights * np.array([concordant, 2 * half_comparable])
            sums -= [np.bincount(clusters, row) for row in as_earlier]
        return sums[0] / mask_near_zero(sums[1], 1e-12 * as_later[1].sum())


def _compute_stages(samples: Samples) -> tuple[Array, IntArray]:
    """Return whether each sample is an event, and the number of event times that it survived."""
    is_event = samples.y_true[:, 0] == 1
    times = samples.y_true[:, 1]
    event_times = np.unique(times[is_event])
    n_before, n_up_to = (event_times.searchsorted(times, side) for side in ("left", "right"))
    return is_event, np.where(is_event, n_before, n_up_to)


class _PairPartition(NamedTuple):
    """The pairs of samples whose stages have the same highest differing bit.

    A block is a set of samples whose stages agree in all higher bits. Each pair is within a block.
    """

    #: The indices of the samples with the bit clear and with the bit set, by block and then risk.
    earlier: IntArray
    later: IntArray
    #: For each of `later`, offsets into `earlier`: the range of its risk, and its block's end.
    tie_start: IntArray
    tie_end: IntArray
    block_end: IntArray

    def count_doubled_concordant(self, weights: Array) -> Array:
        """Return twice the weight of the concordant partners of each of `later`; ties count half.

        `weights` has shape (n_resamples, n_samples), and the result (n_resamples, len(later)).
        """
        sums = compute_prefix_sums(weights.take(self.earlier, axis=1))
        doubled = 2 * sums.take(self.block_end, axis=1)
        return doubled - sums.take(self.tie_start, axis=1) - sums.take(self.tie_end, axis=1)


def _partition_pairs(
    stages: IntArray,
    risks: IntArray,
    can_be_earlier: Array,
    can_be_later: Array,
    blocks: IntArray | None = None,
) -> Iterator[_PairPartition]:
    """Yield a partition of the pairs for each bit of `stages`, from the highest to the lowest.

    The masks `can_be_earlier` and `can_be_later` select the samples that can have the lower and the
    higher stage in a pair. If `blocks` is given, both samples of a pair have the same value in it.
    The samples are sorted by risk once, and each bit then splits the blocks stably.
    """
    blocks = np.zeros_like(stages) if blocks is None else blocks
    order = np.argsort(blocks * (np.ptp(risks) + 1) + compute_dense_ranks(risks))
    blocks = blocks[order]
    for bit in reversed(range(int(stages.max()).bit_length())):
        has_bit = (stages[order] >> bit & 1).astype(bool)
        is_earlier = ~has_bit & can_be_earlier[order]
        later = np.flatnonzero(has_bit & can_be_later[order])
        n_earlier = np.append(0, np.cumsum(is_earlier))

        is_new_block = np.diff(blocks) != 0
        _, block_end = _find_run_bounds(is_new_block, later)
        tie_start, tie_end = _find_run_bounds(is_new_block | (np.diff(risks[order]) != 0), later)
        offsets = n_earlier[tie_start], n_earlier[tie_end], n_earlier[block_end]
        yield _PairPartition(order[is_earlier], order[later], *offsets)

        order_by_bit = np.append(np.flatnonzero(~has_bit), np.flatnonzero(has_bit))
        order = order[order_by_bit]
        blocks = (2 * blocks + has_bit)[order_by_bit]


def _find_run_bounds(is_boundary: Array, indices: IntArray) -> tuple[IntArray, IntArray]:
    """Return the start and the exclusive end of the segment that contains each of `indices`.

    `is_boundary[i]` is whether a new segment starts between the elements `i` and `i + 1`.
    """
    edges = np.concatenate([[0], np.flatnonzero(is_boundary) + 1, [len(is_boundary) + 1]])
    runs = np.append(0, np.cumsum(is_boundary))[indices]
    return edges[runs], edges[runs + 1]


def _count_concordant(
    stages: IntArray,
    risks: IntArray,
    can_be_earlier: Array,
    can_be_later: Array,
    weights: FloatArray,
    blocks: IntArray | None = None,
) -> FloatArray:
    """Return, for each sample, the weight of the samples with a lower stage and a higher risk.

    Tied risks count half. The masks and `blocks` restrict the pairs as in `_partition_pairs`.
    """
    counts = np.zeros(len(stages))
    for partition in _partition_pairs(stages, risks, can_be_earlier, can_be_later, blocks):
        counts[partition.later] += partition.count_doubled_concordant(weights[None])[0] / 2
    return counts

"""Ranks of scores, and weighted counts of concordant pairs."""

import numpy as np

from skcompare._utils.encoding import factorize_array
from skcompare._utils.typing import Array, FloatArray, IntArray


def compute_midranks(values: Array, tolerance: FloatArray) -> FloatArray:
    """Rank `values` from 1 along the last axis, and assign tied values their average rank.

    Adjacent sorted values are tied if they differ by at most the larger of their tolerances.
    `tolerance` has the shape of `values`.
    """
    order = np.argsort(values)
    values = np.take_along_axis(values, order, -1)
    tolerance = np.take_along_axis(tolerance, order, -1)
    step_tolerance: FloatArray = np.maximum(tolerance[..., 1:], tolerance[..., :-1])
    is_boundary = np.diff(values) > step_tolerance

    # The tie group of a value extends from the preceding boundary to the following boundary.
    ordinal_ranks = np.arange(1, values.shape[-1] + 1)
    group_starts = np.ones(values.shape)
    group_starts[..., 1:] = np.where(is_boundary, ordinal_ranks[1:], 1)
    group_ends = np.full(values.shape, float(len(ordinal_ranks)))
    group_ends[..., :-1] = np.where(is_boundary, ordinal_ranks[:-1], np.inf)
    min_ranks = np.maximum.accumulate(group_starts, -1)
    max_ranks = np.minimum.accumulate(group_ends[..., ::-1], -1)[..., ::-1]

    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (min_ranks + max_ranks) / 2, -1)
    return ranks


def compute_dense_ranks(values: Array) -> IntArray:
    """Return the index of each element of `values` among the sorted unique values."""
    return factorize_array(values)[1]


def sum_weights_below(ranks: IntArray, weights: Array) -> FloatArray:
    """Return, for each sample, the total weight at lower `ranks` plus half that at its rank."""
    rank_weights = np.bincount(ranks, weights)
    return (np.cumsum(rank_weights) - rank_weights / 2)[ranks]


def count_concordant_pairs(
    ranks: IntArray, positive_weights: Array, negative_weights: Array
) -> tuple[FloatArray, FloatArray]:
    """Return each sample's weighted count of concordant pairs, as a positive and as a negative.

    A pair is concordant if its positive sample ranks above its negative sample. A tie counts as
    half a pair. All arrays have shape (n_samples,).
    """
    as_positive = positive_weights * sum_weights_below(ranks, negative_weights)
    positives_above = positive_weights.sum() - sum_weights_below(ranks, positive_weights)
    return as_positive, negative_weights * positives_above

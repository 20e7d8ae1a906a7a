"""Ranking of samples by their values, for any type of table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skcompare._utils.arrays import convert_to_array
from skcompare._utils.frames import get_columns, is_frame
from skcompare._utils.typing import Array, IntArray
from skcompare.stats._ranking import compute_dense_ranks


def argsort_by_date(dates: IntArray, tables: Iterable[Any]) -> IntArray:
    """Return the indices that sort `dates`, with ties in a pseudo-random order.

    That order depends only on the values of the samples in `tables`. Estimators such as random
    forests are sensitive to the order of the samples, and the result must not depend on the order
    in which they were passed.
    """
    n_samples = len(dates)
    ranks = _count_smaller(dates)
    tied = np.arange(n_samples)
    for column in (column for table in tables for column in iterate_columns(table)):
        tied = tied[np.bincount(ranks[tied])[ranks[tied]] > 1]
        if not tied.size:
            break
        refined_ranks = compute_dense_ranks(ranks[tied] * n_samples + rank_values(column[tied]))
        ranks[tied] += _count_smaller(refined_ranks) - _count_smaller(ranks[tied])
    shuffled = np.random.default_rng(0).permutation(np.argsort(ranks))
    return shuffled[np.argsort(dates[shuffled], kind="stable")]


def iterate_columns(table: Any) -> Iterable[Array]:
    """Return the columns of `table`, or one random projection of them if `table` is sparse."""
    if issparse(table):
        return [table @ np.random.default_rng(0).random(table.shape[1])]
    if is_frame(table):
        return (convert_to_array(column) for _, column in get_columns(table))
    values = convert_to_array(table)
    return values.reshape(len(values), -1).T


def rank_values(values: Array) -> IntArray:
    """Return the dense ranks of `values`, comparing objects as floats or else as strings."""
    if values.dtype == object:
        try:
            values = values.astype(float)
        except TypeError, ValueError:
            values = np.array(list(map(str, values)), np.dtypes.StringDType())
    return compute_dense_ranks(values)


def _count_smaller(codes: IntArray) -> IntArray:
    """Return, for each entry of `codes`, the number of entries that are smaller."""
    counts = np.bincount(codes)
    return (counts.cumsum() - counts)[codes]

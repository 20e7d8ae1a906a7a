"""Predictions of repeated cross-validation in one table, with the sample ids passed as `rows`.

A *row* of that table is one prediction of one sample, so a sample has one row per repeat.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from skcompare._inputs.predictions import PredictionArray
from skcompare._inputs.sample_columns import deduplicate_rows
from skcompare._utils.arrays import convert_to_array, is_string_array
from skcompare._utils.encoding import factorize_column
from skcompare._utils.frames import get_columns, is_frame
from skcompare._utils.typing import Array, IntArray
from skcompare.stats._ranking import compute_dense_ranks

#: The fold id of a sample that was not tested, as in `PredefinedSplit`.
UNTESTED = -1


@dataclass(frozen=True)
class StackedRepeats:
    """The mapping between the rows of a stacked table and its samples, splits and repeats.

    Samples are numbered in the order of their ids, so results do not depend on the row order.
    """

    #: The `rows` argument: the sample id of each row.
    ids: Any
    #: The sample index of each row.
    samples: IntArray
    #: The split index of each row, or `UNTESTED`.
    splits: IntArray
    #: The row that holds each prediction, or -1. Shape (n_repeats, n_samples).
    row_indices: IntArray

    @classmethod
    def from_ids(cls, ids: Any, fold_columns: Sequence[Any], has_complete_repeats: bool) -> Self:
        """Group the rows into repeats, by their sample `ids` and the fold ids in `fold_columns`.

        `has_complete_repeats` requires every repeat to test the same samples. It is False for
        backtests, whose test periods may overlap arbitrarily. Raise ValueError if the repeats
        cannot be inferred or are incomplete. Without `fold_columns`, the ids must be unique.
        """
        samples, _ = _encode_keys([ids], "rows")
        if not fold_columns:
            splits = np.zeros_like(samples)
            if len(samples) > samples.max() + 1:
                raise ValueError(
                    "Some ids in rows occur several times. For repeats of cross-validation, pass "
                    "the fold of each row as cv=. For dependent samples, pass the ids as groups=."
                )
        else:
            folds, is_untested = _encode_keys(fold_columns, "cv")
            splits = _identify_splits(ids, samples, np.where(is_untested, UNTESTED, folds))
        stack = cls(ids, samples, splits, _assign_repeats(samples, splits))
        if has_complete_repeats:
            stack._check_repeats_are_complete()
        return stack

    @property
    def fold_ids(self) -> IntArray:
        """The split that tests each sample, or `UNTESTED`. Shape (n_repeats, n_samples)."""
        return np.where(self.row_indices < 0, UNTESTED, self.splits[self.row_indices])

    def reduce_to_samples(self, column: Any, name: str) -> Any:
        """Return one row of `column` per sample, or raise ValueError if a sample's rows differ.

        Return None if `column` is None. The error refers to `column` by `name`.
        """
        if column is None:
            return None
        return deduplicate_rows(column, name, self.samples, partial(_format_id, self.ids))

    def split_by_repeat(self, array: PredictionArray) -> list[PredictionArray]:
        """Validate `array`, and return one array per repeat with one entry per sample.

        The entry of a sample that a repeat does not test is a placeholder, copied from another.
        """
        array = array.validate(np.flatnonzero(self.splits != UNTESTED))
        return [
            replace(array, repeat=repeat, values=array.values[np.where(rows < 0, rows.max(), rows)])
            for repeat, rows in enumerate(self.row_indices)
        ]

    def _check_repeats_are_complete(self) -> None:
        """Raise ValueError if the splits are k-fold, and some repeat is missing a tested sample.

        Random splits, each of which forms a repeat, may test different samples.
        """
        is_tested = self.row_indices >= 0
        is_ever_tested = is_tested.any(axis=0)
        largest_repeat = self.row_indices[is_tested.sum(axis=1).argmax()]
        rows = largest_repeat[largest_repeat >= 0]
        is_k_fold = np.ptp(self.splits[rows]) > 0 and 2 * len(rows) > is_ever_tested.sum()
        counts = is_tested.sum(axis=0)
        if is_k_fold and np.any(counts[is_ever_tested] < len(self.row_indices)):
            modal_count = np.bincount(counts[is_ever_tested]).argmax()
            outliers = np.flatnonzero(is_ever_tested & (counts != modal_count))
            sample = outliers[0] if len(outliers) else is_ever_tested.argmax()
            row = int(np.argmax(self.samples == sample))
            raise ValueError(
                f"The repeats contain different ids: {_format_id(self.ids, row)} is in "
                f"{counts[sample]} of the folds, and most ids in {modal_count}. Each repeat must "
                "have each id once."
            )


def _encode_keys(tables: Sequence[Any], parameter: str) -> tuple[IntArray, Array]:
    """Return each row's rank among the distinct rows of the joined `tables`.

    Also return a mask of the rows that have `UNTESTED` in some column.
    """
    columns = [column for table in tables for column in _list_columns(table)]
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    is_untested = np.zeros(len(codes), dtype=bool)
    for column in columns:
        keys, indices = factorize_column(column, parameter)
        is_untested |= (keys == (str(UNTESTED) if is_string_array(keys) else UNTESTED))[indices]
        codes = compute_dense_ranks(codes * len(keys) + indices) if codes.any() else indices
    return codes, is_untested


def _list_columns(table: Any) -> list[Any]:
    """Return the columns of a frame, a pandas MultiIndex or a 2-D array, or else `[table]`."""
    if is_frame(table):
        return [column for _, column in get_columns(table)]
    if getattr(table, "nlevels", 1) > 1:
        return [table.get_level_values(level) for level in range(table.nlevels)]
    return list(table.T) if getattr(table, "ndim", 1) == 2 else [table]


def _format_id(ids: Any, row: int) -> str:
    """Format `ids[row]` for an error message."""
    return f"id {convert_to_array(ids)[row : row + 1].tolist()[0]!r}"


def _identify_splits(ids: Any, samples: IntArray, folds: IntArray) -> IntArray:
    """Return the split index of each row, even if every repeat reuses the same codes in `folds`.

    `samples` holds the sample index of each row, and `ids` serves for errors. `UNTESTED` is
    preserved. Raise ValueError if no row is tested, or if codes are reused and the repeats are not
    consecutive, complete blocks of rows.
    """
    n_folds = folds.max() + 1
    pair_codes = np.sort((samples * n_folds + folds)[folds != UNTESTED])
    if not len(pair_codes):
        raise ValueError(f"cv is {UNTESTED} in every row, so no sample was tested.")
    if np.all(np.diff(pair_codes)):
        return folds

    # A sample is in one fold twice, so the repeats must be consecutive blocks of rows.
    counts = np.bincount(samples)
    if np.ptp(counts):
        max_id, min_id = (
            _format_id(ids, int(np.argmax(samples == sample)))
            for sample in (counts.argmax(), counts.argmin())
        )
        raise ValueError(
            f"The repeats contain different ids: {max_id} has {counts.max()} rows, and {min_id} "
            f"has {counts.min()}. Each repeat must have each id once."
        )
    repeats = np.arange(len(samples)) // len(counts)
    if np.bincount(repeats * len(counts) + samples).max() > 1:
        raise ValueError(
            "Cannot infer which rows are from the same split: an id occurs several times in one "
            "fold of cv, and the repeats are not consecutive blocks of rows. Pass the repeat as "
            "well, as in cv=df[['repeat', 'fold']]."
        )
    return np.where(folds == UNTESTED, UNTESTED, repeats * n_folds + folds)


def _assign_repeats(samples: IntArray, splits: IntArray) -> IntArray:
    """Return `StackedRepeats.row_indices`, given the sample and the split of each row.

    Each split joins the first repeat that has none of its samples, so split ids need no pattern.
    """
    tested_rows = np.flatnonzero(splits != UNTESTED)
    order = tested_rows[np.argsort(splits[tested_rows], kind="stable")]
    repeats: list[IntArray] = []
    for rows in np.split(order, np.flatnonzero(np.diff(splits[order])) + 1):
        test = samples[rows]
        # Checking the first 100 samples excludes most repeats cheaply.
        disjoint_repeats = (r for r in repeats if r[test[:100]].max() < 0 and r[test].max() < 0)
        if (repeat := next(disjoint_repeats, None)) is None:
            repeat = np.full(samples.max() + 1, -1)
            repeats.append(repeat)
        repeat[test] = rows
    return np.array(repeats)

"""Detection of cross-validation repeats that were concatenated and passed without `rows`.

Treating such rows as distinct samples would understate the variance.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skcompare._inputs.data import Data
from skcompare._utils.arrays import has_no_fractional_part, is_string_array
from skcompare._utils.frames import get_index_levels
from skcompare._utils.typing import Array, IntArray

_STACKED_REPEATS_ADVICE = (
    "Repeats of cross-validation are not independent samples. Pass the fold as cv=, and as rows= "
    "an id that a sample has in every repeat."
)
# A single repeat rarely has more folds than this.
_MAX_TYPICAL_FOLDS = 10
# Fewer distinct values, or a shorter pattern, can recur by coincidence or by construction.
_MIN_PATTERN_SIZE = 20


def check_distinct_samples(columns: Sequence[Any], y: Array) -> None:
    """Raise ValueError if a pandas index of `columns` repeats its keys, each with one `y` value.

    This heuristic needs at least 20 keys that occur twice on average, and skips a 2-D or object
    `y`.
    """
    if y.ndim > 1 or y.dtype == object:
        return
    for level in (level for column in columns for level in get_index_levels(column)):
        if level.is_unique:
            continue
        keys = level.factorize(use_na_sentinel=False)[0]
        first_rows = np.unique(keys, return_index=True)[1]
        if not _MIN_PATTERN_SIZE <= len(first_rows) <= len(keys) / 2:
            continue
        # Concatenated frames that each have a default index match too, if y is sorted or periodic.
        is_default_index = np.all((np.diff(keys) == 1) | (keys[1:] == 0))
        y_by_key = y[first_rows]
        if np.array_equal(y_by_key[keys], y) and (is_irregular(y_by_key) or not is_default_index):
            raise ValueError(
                f"The {len(keys):,} rows have only {len(first_rows):,} different keys in their "
                f"index, each with one value of y_true. {_STACKED_REPEATS_ADVICE} If rows with "
                "one key are dependent, pass groups=. If they are unrelated, drop the index."
            )


def check_single_repeat(folds: IntArray, fold_names: Array, data: Data) -> None:
    """Raise ValueError if `folds`, the indices into `fold_names`, are those of stacked repeats."""
    if reason := _detect_repeats(folds, fold_names, data):
        is_integer = fold_names.dtype.kind in "iuf" and has_no_fractional_part(fold_names)
        # PredefinedSplit converts its argument to integers.
        argument = "folds" if is_integer else "np.unique(folds, return_inverse=True)[1]"
        raise ValueError(
            f"These may be several repeats in one table: {reason}. {_STACKED_REPEATS_ADVICE} If "
            f"each sample occurs only once, pass cv=PredefinedSplit({argument})."
        )


def is_irregular(values: Array) -> bool:
    """Return whether `values` are neither sorted nor periodic, so a copy is no coincidence.

    Fewer than 20 runs of equal consecutive values give False.
    """
    is_change: Array = values[1:] != values[:-1]
    is_run_start: Array = np.append(True, is_change)
    run_values = values[is_run_start]
    if len(run_values) < _MIN_PATTERN_SIZE or np.array_equal(run_values, np.sort(run_values)):
        return False
    prefix = values[:10_000]
    periods = range(1, min(len(prefix) // 2, 1000) + 1)
    return not any(np.array_equal(prefix[period:], prefix[:-period]) for period in periods)


def _detect_repeats(folds: IntArray, fold_names: Array, data: Data) -> str | None:
    """Return the reason why the rows appear to be stacked repeats, or None.

    In R repeats, the count of every value of y is a multiple of R. That also happens in a single
    repeat, so a second indication is required.
    """
    y = data.target.values
    if y.dtype == object and not is_string_array(y):
        return None
    y_codes = np.unique(y, axis=0 if y.ndim > 1 else None, return_inverse=True)[1].ravel()
    count_gcd = int(np.gcd.reduce(np.bincount(y_codes)))
    n_folds = folds.max() + 1
    n_values = y_codes.max() + 1
    if count_gcd == 1 or n_folds == len(y):
        return None

    # The samples of a group can share a value too, but then they also share a fold.
    if n_values > 1 and len(np.unique(y_codes * n_folds + folds)) <= 1.5 * n_values:
        return None
    if n_values >= _MIN_PATTERN_SIZE and not _are_balanced_classes(y, y_codes):
        return f"each value of y_true occurs a multiple of {count_gcd} times"
    if any(_has_order_of_repeats(folds, y_codes, n) for n in _iterate_repeat_counts(count_gcd)):
        return "the sequence of y_true or of the folds recurs"
    if data.is_grouped:  # Folds of whole groups can have any size.
        return None
    for n_repeats in _iterate_repeat_counts(count_gcd):
        has_many_folds = n_folds > _MAX_TYPICAL_FOLDS
        if has_many_folds and _can_partition_folds(folds, y_codes, n_repeats, fold_names):
            return f"the {n_folds} folds may be {n_repeats} repeats with the same values of y_true"
        if _has_fold_sizes_of_repeats(folds, y_codes, n_repeats):
            return "the sizes of the folds are those of repeats"
    return None


def _are_balanced_classes(y: Array, y_codes: IntArray) -> bool:
    """Return whether `y` holds equally frequent labels: consecutive integers or non-numbers."""
    are_labels = y.dtype.kind not in "iuf" or (
        has_no_fractional_part(y) and np.ptp(y) == y_codes.max()
    )
    return bool(are_labels and np.ptp(np.bincount(y_codes)) == 0)


def _iterate_repeat_counts(count_gcd: int) -> Iterator[int]:
    """Yield the possible numbers of repeats: the divisors of `count_gcd` from 2 to 100."""
    return (n for n in range(2, min(count_gcd, 100) + 1) if count_gcd % n == 0)


def _has_order_of_repeats(folds: IntArray, y_codes: IntArray, n_repeats: int) -> bool:
    """Return whether the rows are `n_repeats` repeats in one of three common sort orders.

    `folds` and `y_codes` hold each row's fold index and the index of its distinct target value.
    """
    # Sorted by repeat, then by sample.
    y_blocks = y_codes.reshape(n_repeats, -1)
    fold_blocks = folds.reshape(n_repeats, -1)
    blocks_have_several_folds = np.ptp(fold_blocks, axis=1).all()
    if _are_rows_equal(y_blocks) and is_irregular(y_blocks[0]) and blocks_have_several_folds:
        return True
    # Sorted by sample, then by repeat.
    y_interleaved = y_codes.reshape(-1, n_repeats).T
    sample_changes_fold = np.ptp(folds.reshape(-1, n_repeats), axis=1).any()
    if _are_rows_equal(y_interleaved) and is_irregular(y_interleaved[0]) and sample_changes_fold:
        return True
    # Sorted by repeat, then by fold.
    return _are_rows_equal(np.sort(y_blocks)) and _are_complete_repeats(fold_blocks)


def _are_complete_repeats(fold_blocks: IntArray) -> bool:
    """Return whether each row of `fold_blocks` holds several whole folds.

    Either no two rows share a fold id, or all rows have the same contiguous folds.
    """
    fold_counts = [len(np.unique(block)) for block in fold_blocks]
    if min(fold_counts) < 2:
        return False
    if sum(fold_counts) == fold_blocks.max() + 1:
        return True
    n_changes = np.count_nonzero(np.diff(fold_blocks[0]))
    are_contiguous = n_changes == fold_counts[0] - 1 and n_changes < fold_blocks.shape[1] / 5
    return bool(are_contiguous) and _are_rows_equal(fold_blocks)


def _can_partition_folds(
    folds: IntArray, y_codes: IntArray, n_repeats: int, fold_names: Array
) -> bool:
    """Return whether the folds form `n_repeats` sets that each have the same target values.

    The sets tried are consecutive folds and, for text `fold_names`, two other common orders.
    """
    n_folds, remainder = divmod(folds.max() + 1, n_repeats)
    if remainder or n_folds < 2:
        return False
    assignments = [folds // n_folds]
    if is_string_array(
        fold_names
    ):  # As in "Fold1.Rep2", and in "split10", which sorts before "split2".
        ranks = np.argsort(np.argsort([len(name) for name in fold_names], kind="stable"))
        assignments += [folds % n_repeats, ranks[folds] // n_folds]
    return any(
        np.ptp(np.bincount(repeats)) == 0
        and _are_rows_equal(y_codes[np.lexsort([y_codes, repeats])].reshape(n_repeats, -1))
        for repeats in assignments
    )


def _has_fold_sizes_of_repeats(folds: IntArray, y_codes: IntArray, n_repeats: int) -> bool:
    """Return whether the sizes of the folds are those of `n_repeats` repeats of k folds.

    Within one repeat the sizes differ by at most 1, and with stratification so do the class counts.
    """
    sizes = np.bincount(folds)
    first_class_counts = np.bincount(folds[y_codes == 0], minlength=len(sizes))
    for counts in (sizes[None], np.array([sizes, first_class_counts])):
        max_range = np.ptp(counts, axis=1).max()
        if max_range == n_repeats and not np.any(counts % n_repeats):  # Repeats reuse the fold ids.
            return True
        can_recur = max_range == 1 and len(sizes) % n_repeats == 0
        if can_recur and _are_rows_equal(counts.T.reshape(n_repeats, -1)):
            return True
    return False


def _are_rows_equal(matrix: IntArray) -> bool:
    """Return whether all rows of `matrix` are equal."""
    return bool(np.all(matrix == matrix[0]))

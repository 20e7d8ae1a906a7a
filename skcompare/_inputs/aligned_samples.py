"""Alignment of the arguments of `compare_predictions`, so that each has one entry per sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scipy.sparse import issparse
from sklearn.model_selection import PredefinedSplit

from skcompare._inputs.dates import encode_dates
from skcompare._inputs.out_of_fold import get_fold_columns, is_fold_ids
from skcompare._inputs.predictions import PredictionArray
from skcompare._inputs.repeat_detection import check_distinct_samples
from skcompare._inputs.sample_columns import (
    check_columns,
    check_time_order,
    find_last_indices,
    get_length,
)
from skcompare._inputs.scoring import Scoring, get_metric_columns, list_scoring_entries
from skcompare._inputs.stacked_repeats import StackedRepeats
from skcompare._inputs.survival import convert_survival_target
from skcompare._utils.arrays import convert_to_array, validate_array
from skcompare._utils.typing import Array, IntArray


class SampleColumns(NamedTuple):
    """The arguments that describe the samples, and so are equal in all repeats."""

    y_true: Any
    groups: Any
    time: Any
    sample_weight: Any
    by: Any


@dataclass(frozen=True)
class AlignedSamples:
    """The arguments of `compare_predictions`, with one entry per sample in a common order."""

    #: One array for each model, run, response method and repeat.
    arrays: Sequence[PredictionArray]
    #: `y_true` is dense here, and a survival target has been converted to records.
    columns: SampleColumns
    #: `columns.y_true` as an array.
    y: Array
    cv: Any
    #: For stacked repeats, the id of each sample and the index of one of its rows in the table.
    sample_ids: list[Any] | None = None
    row_indices: IntArray | None = None


def align_samples(
    arrays: Sequence[PredictionArray],
    columns: SampleColumns,
    *,
    cv: Any,
    rows: Any,
    scoring: Scoring | None,
    is_forecast: bool,
) -> AlignedSamples:
    """Check that all arguments describe the same samples, and separate the repeats in `arrays`.

    `cv`, `rows` and `scoring` are the arguments of `compare_predictions`. `is_forecast` states that
    the requested test depends on the time order of the samples. Raise ValueError for unequal
    lengths, misaligned indexes or an unknown time order.
    """
    check_columns({"y_true": columns.y_true} | get_metric_columns(scoring))
    uses_row_order = is_forecast and columns.time is None
    if rows is None:
        return _align_by_position(arrays, columns, cv, scoring, uses_row_order)
    if uses_row_order:
        raise ValueError("With rows=, the order of the rows is ignored. Pass time= as well.")
    return _align_by_id(arrays, columns, cv, rows, scoring)


def _align_by_position(
    arrays: Sequence[PredictionArray],
    columns: SampleColumns,
    cv: Any,
    scoring: Scoring | None,
    uses_row_order: bool,
) -> AlignedSamples:
    """Align arguments that have one row per sample, after any first axis for the repeats.

    If `uses_row_order`, a pandas index of dates must be increasing. Without `groups` and `time`,
    raise ValueError if an index suggests stacked repeats.
    """
    n_samples = get_length(columns.y_true) or 0
    arrays = [repeat for array in arrays for repeat in array.split_by_repeat(n_samples)]
    arguments = {"y_true": columns.y_true, **{array.path: array.values for array in arrays}}
    arguments |= get_fold_columns(cv, n_samples)
    check_columns(arguments | columns._asdict())

    y_true = convert_survival_target(
        _convert_to_dense(columns.y_true), list_scoring_entries(scoring)
    )
    y = validate_array(y_true, "y_true")
    if columns.groups is None and columns.time is None:
        check_distinct_samples(list(arguments.values()), y)
    if uses_row_order:
        check_time_order(arguments)
    return AlignedSamples(arrays, columns._replace(y_true=y_true), y, cv)


def _align_by_id(
    arrays: Sequence[PredictionArray],
    columns: SampleColumns,
    cv: Any,
    ids: Any,
    scoring: Scoring | None,
) -> AlignedSamples:
    """Align arguments that have one row per prediction, by the sample `ids` of the rows.

    `cv` must be None, fold ids or a `PredefinedSplit`; fold ids are regrouped by repeat. In the
    result, the arrays are validated and `time` holds date codes. Raise ValueError if the rows of
    one sample differ in `columns`.
    """
    is_predefined = isinstance(cv, PredefinedSplit)
    if is_predefined:
        cv = cv.test_fold
    if not (cv is None or is_fold_ids(cv)):
        raise ValueError("With rows=, cv must be the fold of each row, as in cv=df.fold.")
    predictions = {array.path: array.values for array in arrays}
    fold_columns = get_fold_columns(cv, get_length(columns.y_true) or 0)
    check_columns(columns._asdict() | predictions | fold_columns | {"rows": ids})
    columns = columns._replace(
        y_true=_convert_to_dense(columns.y_true),
        time=None if columns.time is None else encode_dates(columns.time),
    )

    stack = StackedRepeats.from_ids(
        ids, list(fold_columns.values()), has_complete_repeats=columns.time is None
    )
    for name, column in get_metric_columns(scoring).items():
        stack.reduce_to_samples(column, name)  # Raises an error if the rows of a sample differ.
    if is_predefined and len(stack.row_indices) == 1:
        # PredefinedSplit declares a single repeat, and so bypasses `check_single_repeat`.
        cv = PredefinedSplit(stack.fold_ids[0])
    elif cv is not None:
        cv = list(stack.fold_ids)
    arrays = [repeat for array in arrays for repeat in stack.split_by_repeat(array)]
    columns = SampleColumns(*map(stack.reduce_to_samples, columns, columns._fields, strict=True))
    y_true = convert_survival_target(columns.y_true, list_scoring_entries(scoring))
    row_indices = find_last_indices(stack.samples)
    return AlignedSamples(
        arrays,
        columns._replace(y_true=y_true),
        validate_array(y_true, "y_true"),
        cv,
        sample_ids=convert_to_array(ids)[row_indices].tolist(),
        row_indices=row_indices,
    )


def _convert_to_dense(y_true: Any) -> Any:
    """Return a sparse `y_true` as a dense array, and any other unchanged."""
    return y_true.toarray() if issparse(y_true) else y_true

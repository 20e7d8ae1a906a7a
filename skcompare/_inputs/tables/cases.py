"""Aligning `groups`, `time`, `by` and `sample_weight` with the cases of a score table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_series

from skcompare._inputs.sample_columns import check_columns, deduplicate_rows, get_length
from skcompare._inputs.tables.columns import factorize
from skcompare._inputs.tables.frame import PLAIN_INDEX
from skcompare._inputs.tables.long_table import LongTable
from skcompare._utils.frames import is_frame, is_pandas, is_pandas_frame
from skcompare._utils.indexing import take_rows
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import IntArray


def align_with_cases(table: LongTable, scores: Any, name: str, values: Any) -> Any:
    """Return `values`, the argument `name`, with one entry for each case of `table`.

    `scores` is the input that `table` was read from. `values` is a column name, a dict or a series
    by case id, or has an entry for each row or each case. None is returned unchanged. Raise
    ValueError if a case has no entry or conflicting entries, or if the alignment is ambiguous.
    """
    if values is None:
        return None
    ids = table.units
    if isinstance(values, str):
        # A frame's column keeps the order of its categories.
        is_native = is_frame(scores) and values not in table.frame.index
        column = scores[values] if is_native else table.frame.columns[values].cells
        return _reduce_rows(table, name, column, table.rows, table.unit_codes)
    if isinstance(values, Mapping):
        _check_has_ids(name, values, ids)
        return [values[case] for case in ids]
    if is_pandas_like_series(values) and _is_indexed_by_id(table, scores, name, values):
        _check_has_ids(name, values.index, ids)
        return values.loc[list(ids)]

    rows, cases = table.rows, table.unit_codes
    if get_length(values) == len(ids) != len(table.frame):
        if (order := _get_case_order(table)) is None:
            raise ValueError(
                f"The models list the cases in different orders, so {name} cannot be aligned by "
                "position. Pass a dict by case, or the name of a column."
            )
        rows, cases = np.arange(len(order)), order
    else:
        reference = scores if is_pandas_frame(scores) else np.empty(len(table.frame))
        check_columns({"scores": reference, name: values})
    return _reduce_rows(table, name, values, rows, cases)


def _check_has_ids(name: str, keys: Any, ids: Sequence[Any]) -> None:
    """Raise ValueError unless `keys`, from the argument `name`, contains all case `ids`."""
    if missing := [case for case in ids if case not in keys]:
        raise ValueError(f"{name} has no entry for case {format_quoted(missing)}.")


def _reduce_rows(table: LongTable, name: str, values: Any, rows: IntArray, cases: IntArray) -> Any:
    """Return one of `values` for each case, where the row `rows[i]` belongs to `cases[i]`.

    Raise ValueError, naming the argument `name`, if the rows of one case have different values.
    """
    # If models list their cases in different orders, the rows are those of the first model.
    rows, first_entries = np.unique(rows, return_index=True)
    cases = cases[first_entries]
    values = values if len(rows) == get_length(values) else take_rows(values, rows)
    return deduplicate_rows(
        values, name, cases, lambda row: f"case {format_quoted([table.units[cases[row]]])}"
    )


def _is_indexed_by_id(table: LongTable, scores: Any, name: str, series: Any) -> bool:
    """Return whether the index of `series` has case ids. Raise ValueError if that is ambiguous."""
    ids, index = list(table.units), series.index
    if not index.is_unique:
        return False
    positions = index.get_indexer(ids)
    # Such ids may be mere positions, or the index of a frame after a reset.
    are_positions = set(table.roles.key) <= {PLAIN_INDEX} and ids == list(range(len(ids)))
    is_named = index.name in table.roles.key
    if len(index) != len(ids) and not is_named and (are_positions or _is_default_index(index)):
        return False
    if np.any(positions < 0):  # Beside a frame, such an index may be left over from a larger one.
        is_by_id = not (are_positions or is_frame(scores) or _is_default_index(index))
        return is_by_id and bool(np.any(positions >= 0))
    if is_named:
        return True

    by_row = _get_row_positions(table, scores, index)
    if by_row is None or np.array_equal(positions[table.unit_codes], by_row):
        return True
    column = table.frame.columns.get(str(series.name))
    if column is not None and column.cells.tolist() == series.tolist():
        return False
    raise ValueError(
        f"The index of {name} may have case ids or row labels, and the two differ. Pass "
        f"{name}.to_dict() to align it by case id, or {name}.to_numpy() to align it by row."
    )


def _is_default_index(index: Any) -> bool:
    """Return whether the pandas `index` counts from 0 in steps of 1."""
    return bool(index.tolist() == list(range(len(index))))


def _get_row_positions(table: LongTable, scores: Any, index: Any) -> IntArray | None:
    """Return the position in `index` of each entry of `table`, or None if it cannot be by row."""
    if is_pandas_frame(scores) and np.all((positions := index.get_indexer(scores.index)) >= 0):
        return positions[table.rows]
    has_id_column = not set(table.roles.key) <= {PLAIN_INDEX, *table.frame.index}
    if not (_is_default_index(index) if has_id_column else _is_unlabelled(scores)):
        return None
    if len(index) == len(table.frame):
        return table.rows
    order = _get_case_order(table) if len(index) == len(table.units) else None
    return None if order is None else np.argsort(order)[table.unit_codes]


def _is_unlabelled(scores: Any) -> bool:
    """Return whether `scores`, which has no column of ids, has no index or keys either."""
    if is_frame(scores) or isinstance(scores, np.ndarray):
        return not is_pandas(scores)
    is_dict = isinstance(scores, Mapping)
    entries = (
        scores.values() if is_dict else (pair[-1] for pair in scores if isinstance(pair, tuple))
    )
    return not any(is_pandas(entry) or isinstance(entry, Mapping) for entry in entries)


def _get_case_order(table: LongTable) -> IntArray | None:
    """Return the case codes in the order in which every model lists them, or None if it varies."""
    by_row = np.argsort(table.rows, kind="stable")
    models = table.series_codes[by_row] % len(table.models)
    cases = table.unit_codes[by_row]
    first, *others = (factorize(cases[models == code]).labels for code in np.unique(models))
    return np.array(first) if all(order == first for order in others) else None

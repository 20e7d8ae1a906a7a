"""Converting frames, records, arrays and dicts of scores to one `Frame`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_series

from skcompare._inputs import names
from skcompare._inputs.model_names import index_by_model
from skcompare._inputs.tables.columns import Column, read_cells, read_column
from skcompare._inputs.tables.frame import DATA_SET, Frame, Roles
from skcompare._inputs.tables.model_tables import (
    concatenate_models,
    has_several_columns,
    tabulate_lists,
)
from skcompare._inputs.tables.records import are_records, is_scalar, transpose_records
from skcompare._utils.checks import find_duplicates
from skcompare._utils.frames import get_columns, is_frame, is_pandas_frame
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_quoted


def read_frame(table: Any, roles: Roles) -> Frame:
    """Return the columns of `table`. Tables by model are concatenated to a long frame.

    `roles` has the roles that arguments name. Raise ValueError if the layout is not supported.
    """
    if is_pandas_like_series(table):
        table = table.to_frame(DEFAULT_METRIC_NAME if table.name is None else table.name)
    if is_frame(table):
        return _read_dataframe(table)
    if are_records(table):
        return Frame({n: read_column(n, cells) for n, cells in transpose_records(table).items()})
    if _are_rows(table) and (roles.unit is DATA_SET or _contains_text(table)):
        return _read_rows(table)

    scores = {str(name): entry for name, entry in index_by_model(table, "scores").items()}
    scores = {name: tabulate_lists(entry, roles.unit) for name, entry in scores.items()}
    if any(has_several_columns(entry, roles.unit) for entry in scores.values()):
        return concatenate_models(scores, roles)
    series = {name: entry for name, entry in scores.items() if is_pandas_like_series(entry)}
    hints = (str(entry.name) for name, entry in series.items() if entry.name != name)
    columns = {name: read_column(name, entry) for name, entry in scores.items()}
    return Frame(columns, metric_hints=tuple(hints), is_dict=True)


def _read_dataframe(table: Any) -> Frame:
    """Return the columns of a data frame. Raise ValueError if they have several levels.

    A pandas frame is transposed if `columns.name` is a name for data sets or splits.
    """
    if not is_pandas_frame(table):
        return Frame({name: read_column(name, series) for name, series in get_columns(table)})
    if table.columns.nlevels > 1:
        raise ValueError(
            "The columns have several levels. Stack the level of the models into the rows, or "
            "select the columns of one metric."
        )
    if names.get_role(str(table.columns.name)) in ("dataset", "split"):
        table = table.T
    return _read_pandas(table)


def _read_pandas(table: Any) -> Frame:
    """Return the index levels and the columns of a pandas frame.

    A level with the name of a column is skipped. Raise ValueError for duplicate column names.
    """
    if repeated := find_duplicates(map(str, table.columns)):
        raise ValueError(f"The column name {format_quoted(repeated)} is repeated. Rename one.")
    # The index is read once, not with each column.
    columns = {str(name): Column(read_cells(name, series)) for name, series in table.items()}
    index = {}
    for level, name in enumerate(table.index.names):
        name = f"index level {level}" if name is None else str(name)
        if name not in columns:
            index[name] = read_column(name, table.index.get_level_values(level))
    return Frame(index | columns, tuple(index), metric_hints=(str(table.columns.name),))


def _read_rows(rows: Any) -> Frame:
    """Return the columns of a 2-D array or a list of rows, under generated names.

    Three columns with text in the second are a long table: "0", "1" and the scores. Otherwise they
    are "model-1" and so on, after "model-0" if the first has text. Raise ValueError unless 2-D.
    """
    cells = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if cells.ndim != 2:
        raise ValueError(f"The table must be data sets by models; got shape {cells.shape}.")
    columns = [read_column(number, column) for number, column in enumerate(cells.T)]
    if len(columns) == 3 and columns[1].is_text:
        return Frame(dict(zip(["0", "1", DEFAULT_METRIC_NAME], columns, strict=True)))
    first = 0 if columns and columns[0].is_text else 1
    return Frame({f"model-{number}": column for number, column in enumerate(columns, first)})


def _are_rows(table: Any) -> bool:
    """Return whether `table` is an array or has rows of scalars, unlike (name, scores) pairs."""
    if not isinstance(table, list | tuple):
        return isinstance(table, np.ndarray)
    is_flat = (np.iterable(r) and not isinstance(r, Mapping) and not is_frame(r) for r in table)
    return all(is_flat) and all(is_scalar(cell) for row in table for cell in row)


def _contains_text(rows: Any) -> bool:
    """Return whether any cell of `rows` is a string."""
    return any(isinstance(cell, str) for row in rows for cell in np.atleast_1d(row).tolist())

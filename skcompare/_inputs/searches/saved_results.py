"""Restoring `cv_results_` from a dict or a frame, which may have been read from a file."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from skcompare._inputs.model_names import get_named_columns
from skcompare._utils.arrays import convert_to_array, is_missing
from skcompare._utils.frames import is_arrow, is_pandas
from skcompare._utils.indexing import take_rows
from skcompare._utils.typing import Array, IntArray

#: The key under which `restore_cv_results` stores the index of a frame.
INDEX_KEY = "frame_index"
_NUMERIC_COLUMN = re.compile(
    r"split\d+_test_.+|mean_(fit|score)_time|iter|n_resources|n_splits_evaluated"
)


def restore_cv_results(table: Any) -> dict[str, Any]:
    """Return the scores, the times and the `params` of `table` in the form of `cv_results_`.

    If `table` has a unique integer index, the rows are sorted by it, and it is stored under
    `INDEX_KEY`. Raise ValueError for missing parameters or non-numeric scores.
    """
    columns = {str(name): column for name, column in get_named_columns(table)}
    cv_results: dict[str, Any] = {
        name: _convert_to_numbers(name, column)
        for name, column in columns.items()
        if _NUMERIC_COLUMN.fullmatch(name)
    }
    cv_results["params"] = _read_params(columns)
    if (index := _read_index(next(iter(columns.values())))) is None:
        return cv_results
    # In the order of the search, a tie goes to the same candidate as in `best_params_`.
    order = np.argsort(index)
    cv_results[INDEX_KEY] = index
    return {name: take_rows(column, order) for name, column in cv_results.items()}


def _read_params(columns: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Return each row's parameters, from the column "params" or else from the "param_" columns.

    Raise ValueError if there is neither, or if a cell of "params" is not a dict or text.
    """
    if "params" in columns:
        cells = _to_list(columns["params"])
        rows = [_parse_params(cell) if isinstance(cell, str) else cell for cell in cells]
        for row, params in enumerate(rows):
            if not isinstance(params, Mapping):
                raise ValueError(
                    f"'params' is {params!r:.40} in row {row} of cv_results_, counting from 0, "
                    "and must be a dict. Drop that row."
                )
        return rows
    by_name = {
        name.removeprefix("param_"): _to_list(column)
        for name, column in columns.items()
        if name.startswith("param_")
    }
    if not by_name:
        raise ValueError(
            "The table has no column 'params'. Pass a fitted search, or its cv_results_, as search."
        )
    return [
        {name: cell for name, cell in zip(by_name, cells, strict=True) if not is_missing(cell)}
        for cells in zip(*by_name.values(), strict=True)
    ]


def _read_index(column: Any) -> IntArray | None:
    """Return the labels of a series or a dict if they are unique integers, and otherwise None."""
    labels = np.array(
        list(column.keys()) if isinstance(column, Mapping) or is_pandas(column) else []
    )
    is_index = labels.ndim == 1 and labels.dtype.kind in "iu"
    return labels if is_index and len(set(labels)) == len(labels) else None


def _to_list(column: Any) -> list[Any]:
    """Return the cells of a dict, an array or a series. A masked cell becomes None."""
    if isinstance(column, Mapping):
        return list(column.values())
    if isinstance(column, np.ndarray):
        return column.tolist()
    return column.to_pylist() if is_arrow(column) else list(column)


def _convert_to_numbers(name: str, column: Any) -> Array:
    """Return `column` as numbers, with NaN for a missing value. Raise ValueError for other text."""
    values = convert_to_array(_to_list(column) if isinstance(column, Mapping) else column)
    try:
        if values.dtype.kind not in "biuf":
            values = np.array([np.nan if is_missing(v) else float(v) for v in values.tolist()])
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column '{name}' of cv_results_ must be numeric: {error}.") from None
    return values.astype(int if name in ("iter", "n_resources") else float)


def _parse_params(text: str) -> dict[str, Any]:
    """Return the dict whose repr is `text`, well enough to name a candidate. No code is run.

    An expression that is not a literal remains text. If `text` is not a dict, return {"params":
    text}.
    """
    source = re.sub(r"np\.(?:float|int)\d+\(([^()]*)\)", r"\1", text)
    try:
        node = ast.parse(source, mode="eval").body
    except SyntaxError:  # Such as "<function f at 0x7f00>".
        node = None
    if not isinstance(node, ast.Dict):
        return {"params": text}
    pairs = zip(node.keys, node.values, strict=True)
    return {str(_parse_literal(key)): _parse_literal(value) for key, value in pairs if key}


def _parse_literal(node: ast.expr) -> Any:
    """Return the value of a literal, or the source text of any other expression."""
    try:
        return ast.literal_eval(node)
    except ValueError:  # Such as an estimator.
        return ast.unparse(node)

"""Recognition of pandas, polars and Arrow objects, without importing those libraries."""

from typing import Any

import narwhals as nw
from narwhals import dependencies


def is_frame(value: Any) -> bool:
    """Return whether `value` is an eager data frame."""
    return dependencies.is_into_dataframe(value) or _is_arrow_instance(value, "RecordBatch")


def is_pandas_frame(value: Any) -> bool:
    """Return whether `value` is a data frame with the pandas API."""
    return dependencies.is_pandas_like_dataframe(value)


def is_pandas(value: Any) -> bool:
    """Return whether `value` is a frame or a series with a pandas index."""
    return dependencies.is_pandas_like_series(value) or is_pandas_frame(value)


def is_arrow(value: Any) -> bool:
    """Return whether `value` is an Arrow array or table."""
    return _is_arrow_instance(value, "Array", "ChunkedArray", "RecordBatch", "Table")


def _is_arrow_instance(value: Any, *class_names: str) -> bool:
    """Check the class of `value` directly, since narwhals wraps no Array or RecordBatch."""
    pyarrow = dependencies.get_pyarrow()
    return pyarrow is not None and isinstance(
        value, tuple(getattr(pyarrow, name) for name in class_names)
    )


def get_index(value: Any) -> Any:
    """Return the pandas index of `value`, or None if it has none."""
    return value.index if is_pandas(value) else None


def get_index_levels(value: Any) -> list[Any]:
    """Return each level of the pandas index of `value`, or an empty list if it has none."""
    index = get_index(value)
    return [] if index is None else [index.get_level_values(i) for i in range(index.nlevels)]


def get_column_names(value: Any) -> list[Any]:
    """Return the column names of a frame, or an empty list for any other `value`."""
    if is_pandas_frame(value):  # narwhals rejects duplicate names, which callers report by name.
        return list(value.columns)
    if _is_arrow_instance(value, "RecordBatch", "Table"):
        return value.column_names
    return nw.from_native(value, eager_only=True).columns if is_frame(value) else []


def get_columns(frame: Any) -> list[tuple[Any, Any]]:
    """Return the name and the native series of each column of `frame`."""
    if is_pandas_frame(frame):
        return list(frame.items())
    return [(name, frame[name]) for name in get_column_names(frame)]


def get_struct_fields(value: Any) -> list[str]:
    """Return the field names of a polars struct series, or an empty list for any other `value`."""
    if not dependencies.is_polars_series(value):
        return []
    dtype = nw.from_native(value, series_only=True).dtype
    return [field.name for field in dtype.fields] if isinstance(dtype, nw.Struct) else []

"""Lists of dicts as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def is_scalar(cell: Any) -> bool:
    """Return whether `cell` is a string or is not iterable."""
    return isinstance(cell, str) or not np.iterable(cell)


def is_record(row: Any) -> bool:
    """Return whether `row` is a dict of scalars."""
    return isinstance(row, Mapping) and all(map(is_scalar, row.values()))


def are_records(table: Any) -> bool:
    """Return whether `table` is a list of dicts of scalars, whose keys are column names."""
    is_list = isinstance(table, list | tuple) and bool(table) and all(map(is_record, table))
    return is_list and all(isinstance(key, str) for record in table for key in record)


def transpose_records(records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    """Return the values of `records` by key, with None where a record has no such key."""
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}

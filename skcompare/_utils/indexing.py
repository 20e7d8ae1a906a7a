"""Selecting, batching and copying the rows of arrays, frames and lists."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from skcompare._utils.frames import is_pandas
from skcompare._utils.sklearn_compat import select_by_index
from skcompare._utils.typing import IntArray


def generate_batches(n_rows: int, row_size: int, max_elements: int = 2**16) -> Iterator[slice]:
    """Yield slices of `n_rows` rows of `row_size` elements, with at most `max_elements` in each.

    A batch has at least one row. The default `max_elements` fits in the CPU cache.
    """
    # The minimum row size caps the batch size, so that a slow scorer still reports progress.
    batch_size = max(1, max_elements // max(row_size, 256))
    return (slice(start, min(start + batch_size, n_rows)) for start in range(0, n_rows, batch_size))


def take_rows(values: Any, indices: IntArray) -> Any:
    """Return the rows of an array, sparse matrix, frame or list at the positions `indices`."""
    # For an array, the checks of `select_by_index` take longer than the copy.
    if isinstance(values, np.ndarray):
        # `take` is faster, but copies the entire array unless it is C-contiguous.
        return values.take(indices, axis=0) if values.flags.c_contiguous else values[indices]
    return select_by_index(values, indices)


def has_mutable_elements(values: Any) -> bool:
    """Return whether `values` has mutable elements, such as lists, which `take_rows` shares.

    This recognizes lists, dicts, sets, arrays, namespaces and dataclasses in a pandas object, an
    object array, a list or a tuple. Of the elements that are tuples, only the first is inspected.
    """
    if is_pandas(values):
        frame = values.to_frame() if values.ndim == 1 else values
        indices = [index for index, dtype in enumerate(frame.dtypes) if dtype == np.dtype(object)]
        values = frame.iloc[:, indices].to_numpy() if indices else ()
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.ravel().tolist()
    types = set(map(type, values)) if isinstance(values, list | tuple) else set()
    if tuple in types and has_mutable_elements(next(row for row in values if type(row) is tuple)):
        return True
    containers = (list, dict, set, np.ndarray, SimpleNamespace)
    return any(issubclass(cls, containers) or is_dataclass(cls) for cls in types)


def copy_with_elements[T](values: T) -> T:
    """Return a deep copy of `values` that shares no mutable element with the original."""
    # `deepcopy` of a pandas object does not copy the elements of object columns.
    return cloudpickle.loads(cloudpickle.dumps(values))

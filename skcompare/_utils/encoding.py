"""Integer encoding of labels, groups and other categorical values."""

from typing import Any

import numpy as np

from skcompare._utils.arrays import validate_array
from skcompare._utils.frames import is_pandas_frame
from skcompare._utils.typing import Array, IntArray


def factorize_column(column: Any, name: str) -> tuple[Array, IntArray]:
    """Validate `column`, and return its sorted unique values and each sample's index into them.

    Raise ValueError, naming the argument `name`, unless it is one column without missing values.
    """
    if getattr(column, "nlevels", 1) > 1:
        raise ValueError(f"{name} must be one column. Select a level with get_level_values.")
    codes = None
    # Factorize in pandas: NumPy would create an object for each string, period or zoned time.
    if hasattr(column, "factorize") and not np.any(column.isna()):
        codes, column = column.factorize()
    values = validate_array(column, name)
    if values.ndim != 1:
        raise ValueError(f"{name} must contain one value per sample; got shape {values.shape}.")
    uniques, inverse = factorize_array(values)
    return uniques, inverse if codes is None else inverse[codes]


def factorize_array(values: Array) -> tuple[Array, IntArray]:
    """Return `np.unique(values, return_inverse=True)`, without sorting small-range integers."""
    if values.ndim == 1 and values.size and np.can_cast(values.dtype, np.intp):
        low, high = int(values.min()), int(values.max())
        if high - low < 2 * values.size:
            offsets = values.astype(np.intp) - low
            is_present = np.bincount(offsets) > 0
            uniques = (low + np.flatnonzero(is_present)).astype(values.dtype)
            return uniques, (np.cumsum(is_present) - 1)[offsets]
    return np.unique(values, return_inverse=True)


def encode_by_appearance(values: Array) -> IntArray:
    """Encode `values` in order of first appearance, so that relabeling does not change codes."""
    _, first_indices, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_indices))[codes]


def get_ordered_categories(column: Any) -> list[Any] | None:
    """Return the ascending categories of an ordered pandas, polars or Arrow `column`, or None."""
    if is_pandas_frame(column) and column.shape[1] == 1:
        column = column.iloc[:, 0]
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":
        return dtype.categories.to_list()  # type: ignore[union-attr]
    if getattr(getattr(column, "type", None), "ordered", False):
        return column.unique().dictionary.to_pylist()
    return None


def count_clusters(class_codes: IntArray, clusters: IntArray, n_classes: int) -> IntArray:
    """Count the clusters that contain each class, given each sample's class code and cluster.

    The result has shape (n_classes,). A cluster with several classes counts for each.
    """
    if n_classes == 1:
        return np.array([np.count_nonzero(np.bincount(clusters))])
    pair_codes = np.unique(clusters * n_classes + class_codes)
    return np.bincount(pair_codes % n_classes, minlength=n_classes)

"""Validation of the arguments that have one entry per sample, such as `groups` and `by`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from skcompare._inputs.dates import encode_dates
from skcompare._results import Subgroups
from skcompare._utils.arrays import is_string_array, validate_array
from skcompare._utils.encoding import encode_by_appearance, factorize_column, get_ordered_categories
from skcompare._utils.frames import get_index_levels, is_pandas
from skcompare._utils.indexing import take_rows
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array, FloatArray, IntArray

_MAX_SUBGROUPS = 1000


def get_length(value: Any) -> int | None:
    """Return the size of the first axis of an array-like `value`, and None for other objects."""
    if shape := getattr(value, "shape", None):
        return int(shape[0])
    is_sized = hasattr(value, "__len__") and not isinstance(value, str | Mapping | set | np.ndarray)
    if is_sized and not hasattr(value, "fit"):
        return len(value)
    return None


def check_columns(columns: Mapping[str, Any]) -> None:
    """Raise an error unless the array-likes in `columns` have equal lengths and aligned indexes.

    The keys name the arguments in errors. Any entry except the first may be None. The error is
    TypeError for a value that is not array-like, and otherwise ValueError, also for no rows.
    """
    first, n_rows = next((name, get_length(value)) for name, value in columns.items())
    present = {name: value for name, value in columns.items() if value is not None or name == first}
    for name, value in present.items():
        if get_length(value) is None:
            raise TypeError(f"{name} must contain one value for each row; got {value!r:.40}.")
        if n_rows == 0:
            raise ValueError(f"{first} has no rows.")
        if get_length(value) != n_rows:
            raise ValueError(f"{first} has {n_rows} rows, but {name} has {get_length(value)}.")
    check_alignment({name: value.index for name, value in present.items() if is_pandas(value)})


def check_alignment(indexes: Mapping[str, Any]) -> None:
    """Raise ValueError if two pandas `indexes` have the same keys in different orders.

    Rows are paired by position, which would contradict such indexes.
    """
    checked: dict[str, Any] = {}
    for name, index in indexes.items():
        if any(index.equals(other) for other in checked.values()):
            continue
        for other_name, other in checked.items():
            if set(index) == set(other):
                raise ValueError(
                    f"The indexes of {other_name} and {name} disagree: they contain the same keys "
                    f"in another order. Align them with {name}.loc[{other_name}.index], or drop "
                    f"the index with {name}.to_numpy() to pair rows by position."
                )
        checked[name] = index


def check_time_order(columns: Mapping[str, Any]) -> None:
    """Raise ValueError if a pandas index of dates in `columns` is not strictly increasing."""
    for name, column in columns.items():
        for level in get_index_levels(column):
            has_dates = level.inferred_type in ("datetime64", "datetime", "date", "period")
            if has_dates and not (level.is_monotonic_increasing and level.is_unique):
                raise ValueError(
                    "Forecasts must be one series in time order, but the dates in the index of "
                    f"{name} are not strictly increasing. Pass them as time=."
                )


def encode_clusters(groups: Any, time: Any, n_samples: int) -> IntArray:
    """Return each sample's cluster code, as in `Design.clusters`: its date, group or index.

    Raise ValueError if both `groups` and `time` are passed, or if either is invalid or constant.
    """
    if time is not None and groups is not None:
        raise ValueError(
            "Pass only one of time and groups. With time=, the samples of all series on one date "
            "form one cluster, and the result is conditional on these series."
        )
    if time is not None:
        return encode_dates(time)
    if groups is None:
        return np.arange(n_samples)
    values = _validate_vector(groups, "groups")
    _check_label_variants(values, "groups")
    codes = encode_by_appearance(values)
    if codes.max() == 0:
        raise ValueError("groups contains one group only; there must be at least 2.")
    return codes


def validate_subgroups(by: Any) -> Subgroups | None:
    """Return the subgroups that `by` defines, sorted by name or by ordered category.

    Return None if `by` is None. Raise ValueError unless there are 2 to 1,000 subgroups, with at
    least 2 samples on average.
    """
    if by is None:
        return None
    names, codes = factorize_column(by, "by")
    _check_label_variants(names, "by")
    if not 2 <= len(names) <= min(_MAX_SUBGROUPS, len(codes) // 2):
        raise ValueError(
            f"by must divide the samples into 2 to {_MAX_SUBGROUPS:,} subgroups of several "
            f"samples; got {len(names):,} in {len(codes):,} samples. Bin a continuous variable "
            "first."
        )
    if categories := get_ordered_categories(by):
        order = np.argsort([categories.index(name) for name in names.tolist()])
        names = names[order]
        codes = np.argsort(order)[codes]
    return Subgroups(names, codes)


def validate_sample_weight(sample_weight: Any) -> FloatArray | None:
    """Return `sample_weight` as floats, or None if it is None or constant.

    With constant weights, every test for unweighted samples is valid. Raise ValueError unless the
    weights are finite, non-negative and not all 0.
    """
    if sample_weight is None:
        return None
    weights = _validate_vector(sample_weight, "sample_weight")
    if weights.dtype.kind not in "biuf" or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must contain numbers, none negative and not all 0.")
    if weights.min() == weights.max():
        return None
    return weights.astype(float)


def find_label_variants(labels: Iterable[str]) -> tuple[str, str] | None:
    """Return two of `labels` that differ only in letter case or white space, if there are any."""
    first_by_key: dict[str, str] = {}
    for label in labels:
        if (first := first_by_key.setdefault(" ".join(label.casefold().split()), label)) != label:
            return first, label
    return None


def deduplicate_rows(
    column: Any, name: str, codes: IntArray, describe_row: Callable[[int], str]
) -> Any:
    """Return one row of `column` per distinct code, or raise ValueError if a code's rows differ.

    `codes` holds the code of each row, and the result is in code order. In the error, `name` refers
    to `column`, and `describe_row(row)` to the code of that row.
    """
    last_rows = find_last_indices(codes)
    values = validate_array(column, name)
    reference_rows = last_rows[codes]
    is_different = (values != values[reference_rows]).reshape(len(values), -1).any(axis=1)
    if is_different.any():
        row = int(is_different.argmax())
        raise ValueError(
            f"The rows disagree about {describe_row(row)}: {name} differs between rows {row} and "
            f"{reference_rows[row]}, counting from 0."
        )
    return take_rows(column, last_rows)


def find_last_indices(codes: IntArray) -> IntArray:
    """Return the index of the last occurrence of each code, from 0 to `codes.max()`."""
    indices = np.zeros(codes.max() + 1, dtype=np.intp)
    np.maximum.at(indices, codes, np.arange(len(codes)))
    return indices


def _check_label_variants(labels: Array, parameter: str) -> None:
    """Raise ValueError if two text `labels` differ only in letter case or white space."""
    if is_string_array(labels) and (
        pair := find_label_variants(map(str, dict.fromkeys(labels.tolist())))
    ):
        raise ValueError(
            f"The labels {format_quoted(pair)} in {parameter} differ only in letter case or white "
            "space. If they are the same, spell them identically. If they are distinct, pass "
            f"{parameter}=np.unique({parameter}, return_inverse=True)[1]."
        )


def _validate_vector(column: Any, parameter: str) -> Array:
    """Return `column` as an array of shape (n_samples,), or raise ValueError."""
    values = validate_array(column, parameter)
    if values.ndim != 1:
        raise ValueError(
            f"{parameter} must contain one value for each row; got shape {values.shape}."
        )
    return values

"""Conversion of user input to NumPy arrays, and checks of the element type."""

from decimal import Decimal
from numbers import Real

import numpy as np

from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array

# Fixed-width string arrays are fast, but pad every element to the length of the longest.
_MAX_FIXED_STRING_LENGTH = 64


def convert_to_array(values: object) -> Array:
    """Convert `values` to an array without validating it or coercing the elements of a list."""
    if isinstance(values, np.ndarray):
        return np.asarray(values)
    # NumPy would coerce a list that mixes strings with NaN or numbers to strings, and polars
    # would pad each string to the length of the longest.
    if isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "String":
        return np.array(values, dtype=object)
    return np.asarray(values)


def validate_array(values: object, name: str) -> Array:
    """Convert a list, series or frame to an array, with a native dtype where possible.

    A single column becomes a 1D array. Raise ValueError, naming the argument `name`, if `values`
    has missing or infinite elements, or mixes strings with other types.
    """
    array = convert_to_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.dtype == object:
        array = _convert_object_array(array, name)
    if array.dtype.kind in "fmM" and not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise _make_missing_value_error(name, array[index], int(index[0]))
    return array


def _convert_object_array(array: Array, name: str) -> Array:
    """Convert an object `array` of numbers or short strings to a native dtype; validate others.

    Return any other `array` unchanged, or raise ValueError if it has a missing value or mixes
    strings with other types.
    """
    types = set(map(type, array.flat))
    is_string_type = [issubclass(cls, str) for cls in types]
    if all(is_string_type):
        max_length = max(map(len, array.flat), default=0)
        return array.astype(str) if max_length <= _MAX_FIXED_STRING_LENGTH else array
    if all(issubclass(cls, Real | np.bool_) for cls in types):
        return np.array(array.tolist())
    if all(issubclass(cls, Real | Decimal) for cls in types):
        return array.astype(float)
    for index, value in np.ndenumerate(array):
        if is_missing(value):
            raise _make_missing_value_error(name, value, index[0])
    if any(is_string_type):
        type_names = format_quoted(sorted(cls.__name__ for cls in types))
        raise ValueError(f"{name} mixes the types {type_names}. Convert it to a single type.")
    return array


def _make_missing_value_error(name: str, value: object, row: int) -> ValueError:
    """Create the error for a missing or infinite `value` at `row` of the argument `name`."""
    return ValueError(f"{name} is {value} at row {row}, counting from 0. Fill or drop such rows.")


def is_missing(value: object) -> bool:
    """Return whether `value` is None, NaN, NaT or `pandas.NA`."""
    # Compare strings, since pandas is optional and a comparison with NA has no truth value.
    return not np.iterable(value) and str(value) in ("None", "nan", "<NA>", "NaT")


def is_string_array(values: Array) -> bool:
    """Return whether `values`, a result of `validate_array`, contains strings."""
    if values.dtype == object:
        # `validate_array` rejects a mix of strings and other types, so one element suffices.
        return values.size > 0 and isinstance(values.flat[0], str)
    return values.dtype.kind in "SUT"


def has_no_fractional_part(values: Array) -> bool:
    """Return whether `values` contains no float with a fractional part.

    Thus any dtype other than float, including strings, gives True.
    """
    if values.dtype.kind != "f":
        return True
    # Checking a prefix first rejects most continuous arrays without a full pass.
    return all(np.array_equal(chunk, np.rint(chunk)) for chunk in (values[:64], values))

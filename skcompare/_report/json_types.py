"""Conversion of records and NumPy scalars to the types that JSON supports."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def get_public_fields(record: Any) -> dict[str, Any]:
    """Return the fields of the dataclass instance `record` that appear in its repr."""
    return {field.name: getattr(record, field.name) for field in fields(record) if field.repr}


def convert_to_json_types(value: Any) -> Any:
    """Convert `value` recursively: non-finite floats to None, and unknown types to strings."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if is_dataclass(value):
        return convert_to_json_types(get_public_fields(value))
    if hasattr(value, "_asdict"):
        return convert_to_json_types(value._asdict())
    if isinstance(value, Mapping):
        return {key: convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_json_types, value))
    return str(value)

"""Conversion of a survival target to scikit-survival's (event, time) records."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skcompare._core.target import Target
from skcompare._inputs.column_names import CENSORING_NAMES, normalize_name
from skcompare._utils.arrays import validate_array
from skcompare._utils.frames import get_columns, is_frame
from skcompare._utils.text import format_quoted
from skcompare.metrics._catalog import METRICS


def convert_survival_target(y: Any, metrics: Sequence[Any]) -> Any:
    """Return a frame or records `y` as (event, time) records if `metrics` has the C-index.

    Any other `y` is returned unchanged, since two columns may also be two regression outputs. Raise
    ValueError if the event column is ambiguous, or is named like a censoring indicator.
    """
    if "c_index" not in metrics and METRICS["c_index"] not in metrics:
        return y
    fields = (y.dtype.names or ()) if isinstance(y, np.ndarray) else ()
    pairs = get_columns(y) if is_frame(y) else [(field, y[field]) for field in fields]
    if len(pairs) != 2 or (fields and Target(y).events is not None):
        return y
    names = [str(name) for name, _ in pairs]
    columns = [validate_array(column, f"Column {name!r} of y") for name, column in pairs]
    is_event = [column.dtype == bool for column in columns]
    if not any(is_event):
        is_event = [c.dtype.kind in "iuf" and bool(np.isin(c, (0, 1)).all()) for c in columns]
    event, time = (0, 1) if is_event[0] else (1, 0)
    if sum(is_event) != 1 or columns[time].dtype.kind not in "iuf":
        raise ValueError(
            f"Cannot identify the event and the time among the columns {format_quoted(names)} of "
            "y. Pass a boolean column that is True for an observed event, and a numeric column of "
            "times."
        )
    if normalize_name(names[event]) in CENSORING_NAMES:
        raise ValueError(
            f"Column '{names[event]}' of y may mark censored samples. Replace it with a column "
            "'event' that is True for an observed event."
        )
    records = np.empty(len(columns[0]), [(names[event], bool), (names[time], float)])
    records[names[event]], records[names[time]] = columns[event], columns[time]
    return records

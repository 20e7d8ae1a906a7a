"""Finding a unit whose scores summarise those of the other units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.tables.frame import DATA_SET, Unit
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array, FloatArray

# Among fewer units, one equals a statistic of the others by chance too often.
_MIN_UNITS = 5
# Scores with more decimals than this were not rounded.
_MAX_DECIMALS = 8
# In standard deviations: the rounding error that a summary row may have.
_MAX_ROUNDING = 0.02
# With this many models and metrics, no data set is that close to every mean by chance.
_MIN_SERIES = 6
# The rows that `_compute_errors` returns. The standard deviations have ddof=0 and ddof=1.
_STATISTICS = ("mean", "sum", "standard deviation", "standard deviation")


def check_no_summary_unit(scores: FloatArray, labels: Sequence[Any], last: int, unit: Unit) -> None:
    """Raise ValueError if a unit is the mean, sum or standard deviation of the others.

    `scores` has shape (n_series, n_units), with a series for each metric and model. `last` is the
    index of the input's last unit. With too few units or varying series, nothing is checked.
    """
    is_varying = scores.std(axis=1) > 1e-9 * np.abs(scores).max(axis=1)
    scores = scores if is_varying.all() else scores[is_varying]
    if len(scores) < 2 or len(labels) < _MIN_UNITS:
        return
    is_listed = np.zeros(len(labels), dtype=bool)
    if isinstance(labels[last], str):
        listed = set(names.SUMMARIES["labels"])
        is_listed[:] = [str(label).strip().casefold() in listed for label in labels]
    if np.count_nonzero(~is_listed) < _MIN_UNITS - 1:
        return

    # A summary matches in every series, so the first few series usually rule out every unit.
    is_match = np.ones((len(_STATISTICS), len(labels)), dtype=bool)
    errors = []
    for series in scores:
        errors.append(_compute_errors(series, is_listed))
        is_match &= errors[-1] <= _MAX_ROUNDING
        if not is_match.any():
            return

    for row, index in np.argwhere(is_match).tolist():
        statistic = _STATISTICS[row]
        unit_errors = np.array([series_errors[row, index] for series_errors in errors])
        is_named = unit is DATA_SET and isinstance(labels[index], str)
        may_be_rounded = is_named and (index == last or len(scores) >= _MIN_SERIES)
        if is_listed[index] or _is_improbable(
            scores, index, unit_errors, may_be_rounded, statistic
        ):
            raise ValueError(
                f"The row {format_quoted([labels[index]])} has the {statistic} of the other rows. "
                f"Drop it: a summary is not a {unit.name}."
            )


def _compute_errors(series: FloatArray, is_listed: Array) -> FloatArray:
    """Return the distance of each score from each statistic of the other unlisted units.

    The result has shape (n_statistics, n_units), and is in standard deviations of those units.
    `is_listed` marks the units with the label of a summary, such as "mean".
    """
    center = series[~is_listed].mean()
    deviations = np.where(is_listed, 0, series - center)
    n_others = np.count_nonzero(~is_listed) - ~is_listed
    shift = -deviations / n_others
    squares = (deviations**2).sum() - deviations**2 - n_others * shift**2
    mean, std = center + shift, np.sqrt(np.maximum(squares, 0) / n_others)
    statistics = np.array([mean, n_others * mean, std, std * np.sqrt(n_others / (n_others - 1))])
    return np.abs(series - statistics) / np.maximum(std, np.finfo(float).tiny ** 0.5)


def _is_improbable(
    scores: FloatArray, index: int, errors: FloatArray, may_be_rounded: bool, statistic: str
) -> bool:
    """Return whether the unit `index` is too close to a statistic of the others for chance.

    `errors` has its distance from `statistic` in each series, in standard deviations. If
    `may_be_rounded`, a mean need only match to the precision of the scores.
    """
    if errors.max() > 1e-6 and not (may_be_rounded and statistic == "mean"):
        return False
    others = np.delete(scores, index, axis=1)
    decimals = _count_decimals(others)
    if may_be_rounded and statistic == "mean":
        return bool(np.all(errors <= np.maximum(10.0**-decimals / others.std(axis=1), 1e-3)))
    if statistic == "sum":
        return bool(np.all(np.abs(scores[:, index]) > 2 * np.abs(others).max(axis=1)))
    # Rounded scores and fractions of hits often equal their mean, but they lie on a common grid.
    steps = np.diff(np.sort(scores)).round(12)
    has_no_grid = decimals > _MAX_DECIMALS and all(
        2 * len(set(row)) > len(row) + 2 and row.all() for row in steps
    )
    return has_no_grid or _count_decimals(scores[:, index]) > decimals


def _count_decimals(scores: FloatArray) -> int:
    """Return the number of decimals that `scores` were rounded to, or `_MAX_DECIMALS + 1`."""
    for decimals in range(_MAX_DECIMALS + 1):
        if np.allclose(scores, scores.round(decimals), rtol=1e-12, atol=0):
            return decimals
    return _MAX_DECIMALS + 1

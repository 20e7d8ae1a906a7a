"""Finding counters, summaries and other non-model columns among the models, by their values."""

from collections.abc import Mapping, Sequence

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.tables.advice import describe_non_models
from skcompare._inputs.tables.frame import Direction, Frame, Roles
from skcompare._utils.typing import Array, FloatArray

# A column is on another scale if each of its values is below this fraction of the next column's.
_SCALE_RATIO = 0.1


def check_model_columns(
    scores: Mapping[str, FloatArray],
    metrics: Sequence[str],
    direction: Direction,
    frame: Frame,
    roles: Roles,
    non_models: Mapping[str, str] | None = None,
) -> None:
    """Raise ValueError if a column in `scores` is not a model, or if there are `non_models`.

    Such a column is a counter, a summary, a constant or on another scale. `scores` has one value
    per unit for each model, in one of `metrics`. `direction` is the argument `greater_is_better`.
    `non_models` has the reason for each column that its name or type rules out. The error lists
    both sets, because the call that it advises names the models, which turns this check off.
    """
    directions = map(direction.get, metrics) if isinstance(direction, Mapping) else [direction]
    is_gain = False not in directions and not any(map(names.is_loss, metrics))
    detected = _find_non_model_columns(
        np.array([*scores.values()]), list(scores), frame, roles, is_gain
    )
    if reasons := {**(non_models or {}), **detected}:
        raise ValueError(describe_non_models(frame, roles, reasons))


def _find_non_model_columns(
    scores: FloatArray, models: Sequence[str], frame: Frame, roles: Roles, is_gain: bool
) -> dict[str, str]:
    """Return a reason for each non-model row of `scores`, of shape (n_models, n_units).

    A rule applies only if it leaves at least 2 models. `is_gain` is whether higher is better.
    """
    if len(models) < 3:
        return {}
    is_integer = (scores == np.rint(scores)).all(axis=1)
    flags = {
        "is a counter": _find_counters(scores, is_integer),
        "summarises the other models": _find_summaries(scores, models),
    }
    # A dict of scores by model often has a dummy model, and seldom a non-model column.
    is_table = not frame.is_dict or bool(roles.key)
    if is_table:
        flags["is a constant integer"] = _find_constants(scores, is_integer)
    if roles.model is None:
        is_small = _find_small(scores) & [is_table or _has_derived_name(name) for name in models]
        flags["is on another scale"] = is_small | _find_large(scores, is_integer, is_gain)
    reasons: dict[str, str] = {}
    for reason, is_flagged in flags.items():
        if np.count_nonzero(~is_flagged) >= 2:
            reasons = {
                models[index]: reason for index in np.flatnonzero(is_flagged).tolist()
            } | reasons
    return reasons


def _find_counters(scores: FloatArray, is_integer: Array) -> Array:
    """Return a mask of the rows that are a permutation of consecutive integers from 0 or 1."""
    n_units = scores.shape[1]
    is_counter = is_integer & np.isin(scores.min(axis=1), (0, 1)) & (n_units > 3)
    is_counter &= np.ptp(scores, axis=1) == n_units - 1
    is_counter[is_counter] = (np.diff(np.sort(scores[is_counter])) == 1).all(axis=1)
    return is_counter


def _find_constants(scores: FloatArray, is_integer: Array) -> Array:
    """Return a mask of the constant integers, unless they may be the lowest or highest score."""
    is_constant = is_integer & (np.ptp(scores, axis=1) == 0) & (scores.shape[1] > 3)
    if is_constant.any():
        is_constant &= ~np.isin(scores[:, 0], [0, 1, 100, scores[~is_constant].max(initial=0)])
    return is_constant


def _has_derived_name(name: str) -> bool:
    """Return whether `name` suggests a difference or a spread, as "a - b" and "a_sd" do."""
    return " - " in name or "".join(names.split_words(name)[-1:]) in names.SMALL_SUFFIXES


def _find_summaries(scores: FloatArray, models: Sequence[str]) -> Array:
    """Return a mask of the models with both the name and the values of a summary.

    The name does not suffice, since a baseline may be called "mean".
    """
    is_summary = np.array([names.is_summary(name) or name.casefold() == "best" for name in models])
    others = scores[~is_summary]
    if len(others) < 2 or not is_summary.any():
        return np.zeros_like(is_summary)
    statistics = [
        function(others, axis=0) for function in (np.mean, np.median, np.max, np.min, np.sum)
    ]
    for index in np.flatnonzero(is_summary):
        is_summary[index] = any(
            np.allclose(scores[index], s, rtol=0.01, atol=0) for s in statistics
        )
    return is_summary


def _find_large(scores: FloatArray, is_integer: Array, is_gain: bool) -> Array:
    """Return a mask of the rows on another scale: counts beside real numbers, or large gains.

    If `is_gain` (higher is better), these are rows above 1 or 100 where two others are within it.
    """
    high = np.abs(scores).max(axis=1)
    # Each rule needs one of these conditions, which cost much less than the medians.
    if high.max() <= 1 or not (is_integer.any() or high.min() <= 1 or high.max() > 100):
        return np.zeros_like(is_integer)
    median = np.median(scores, axis=1)
    is_large = np.zeros_like(is_integer)
    if len(real := scores[~is_integer]) >= 2:
        is_outside = (median < 0.8 * real.min()) | (median > 1.25 * real.max())
        is_large |= is_integer & (scores.max(axis=1) > 1) & (median != 0) & is_outside
    if is_gain:
        is_large |= (median > 1) & (np.count_nonzero(~is_integer & (high <= 1)) >= 2)
        is_large |= (median > 100) & (np.count_nonzero((median > 30) & (high <= 100)) >= 2)
    return is_large


def _find_small(scores: FloatArray) -> Array:
    """Return a mask of the rows far below two or more others, as standard deviations are."""
    order = np.argsort(np.abs(scores).mean(axis=1))
    ordered: FloatArray = scores.take(order, axis=0)
    is_separated = (abs(ordered[:-2]) < _SCALE_RATIO * ordered[1:-1]).all(axis=1)
    is_small = np.zeros(len(scores), dtype=bool)
    is_small[order[: np.flatnonzero(is_separated).max(initial=-1) + 1]] = True
    # A constant baseline has an F1 of 0, and an R² just below 0.
    return is_small & (scores > 0).any(axis=1)

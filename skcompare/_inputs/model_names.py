"""Validation of the names and the number of models, for estimators, predictions and scores."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from skcompare._utils.checks import find_duplicates
from skcompare._utils.frames import get_columns, is_frame
from skcompare._utils.text import format_quoted


def is_table(value: Any) -> bool:
    """Return whether `value` is a data frame or a mapping."""
    return is_frame(value) or isinstance(value, Mapping)


def get_named_columns(table: Any) -> list[tuple[Any, Any]]:
    """Return the (name, value) pairs of a dict, or the named columns of a data frame."""
    return get_columns(table) if is_frame(table) else list(table.items())


def index_by_model(values: Any, parameter: str) -> dict[Any, Any]:
    """Return `values`, the argument named `parameter`, as a dict by model name.

    `values` is a dict, a frame with one column per model, or a list with or without names. Unnamed
    items become "model-1", "model-2" and so on. Raise TypeError for another type, and ValueError
    for a repeated name or fewer than 2 models.
    """
    if is_table(values):
        pairs = get_named_columns(values)
    elif isinstance(values, Iterable) and not hasattr(values, "shape"):
        pairs = [_name_item(item, number) for number, item in enumerate(values, 1)]
    else:
        raise TypeError(
            f"Pass the {parameter} by name, as in {{'old': old_{parameter}, 'new': "
            f"new_{parameter}}}, or as a frame with a column for each model."
        )
    check_model_names([str(name) for name, _ in pairs])
    return dict(pairs)


def check_model_names(names: Collection[str]) -> None:
    """Raise ValueError unless there are at least 2 model `names` and all are distinct."""
    if repeated := find_duplicates(names):
        raise ValueError(
            f"The name {format_quoted(repeated)} is repeated. Give each model a unique name."
        )
    if len(names) < 2:
        raise ValueError(
            f"A comparison needs at least 2 models; got {format_quoted(names) or 'none'}."
        )


def check_remaining_models(
    n_models: int, failed_models: Mapping[str, str], allow_one: bool
) -> None:
    """Raise ValueError if fewer than 2 of `n_models` remain, or with `allow_one` if none does.

    `failed_models` maps each excluded model to the reason. A numeric `error_score` requests a
    result in spite of failures, so one model then suffices.
    """
    if n_models - len(failed_models) < (1 if allow_one else 2):
        reasons = list(failed_models.values())[:5]
        raise ValueError("\n".join(["Fewer than 2 models are left to compare.", *reasons]))


def _name_item(item: Any, number: int) -> tuple[Any, Any]:
    """Return `item` if it is a (name, values) pair, and otherwise ("model-<number>", item)."""
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    if is_pair and np.isscalar(item[0]) and not np.isscalar(item[1]):
        return item[0], item[1]
    return f"model-{number}", item

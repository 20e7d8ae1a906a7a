"""Pairing the scores of several models that come without a column of units."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.tables.columns import Column, Factor, concatenate_cells, factorize
from skcompare._inputs.tables.frame import CASE, DATA_SET, RUN, SPLIT, Roles, Unit
from skcompare._utils.text import format_list
from skcompare._utils.typing import Array

# The fraction of its values that a column of ids shares with that of another model.
_MIN_ID_OVERLAP = 0.9


def pair_columns(
    models: Sequence[str], columns: Sequence[Column], unit: Unit
) -> tuple[Factor, bool]:
    """Return the units of the concatenated `columns`, and whether all have them in one order.

    `columns` has the scores of each of `models`. They are paired by label if all have unit ids, and
    otherwise by position. Raise ValueError if their lengths or label orders prevent that.
    """
    labels = _get_unit_labels(models, columns, unit)
    if all(np.array_equal(labels[0], other) for other in labels[1:]):
        return factorize(labels[0]).tile(len(labels)), True
    return factorize(concatenate_cells(labels)), False


def _get_unit_labels(models: Sequence[str], columns: Sequence[Column], unit: Unit) -> list[Array]:
    """Return the unit of each score: its label if all `columns` have unit ids, else its position.

    For positions, raise ValueError if the labels are permuted or, except for runs, lengths differ.
    """
    labels = [column.labels for column in columns if column.labels is not None]
    if len(labels) == len(columns) and _are_unit_ids(columns, labels, unit):
        return labels
    for first, second in pairwise(labels):
        if not np.array_equal(first, second) and set(first.tolist()) == set(second.tolist()):
            raise ValueError(
                "The scores pair up by position, but their labels disagree: they are the same "
                f"in another order. Pass a dict by {unit.name} for every model, or arrays."
            )
    lengths = {len(column): model for model, column in zip(models, columns, strict=True)}
    if len(lengths) > 1 and unit is not RUN:
        counts = format_list(f"'{model}' has {length} scores" for length, model in lengths.items())
        raise ValueError(f"Each model needs one score for each {unit.name}, but {counts}.")
    positions = np.arange(max(lengths)) + get_positions(1, unit).start
    return [positions[: len(column)] for column in columns]


def get_positions(n_units: int, unit: Unit) -> range:
    """Return labels for unlabelled units. Cases count from 0, as samples do, and others from 1."""
    return range(n_units) if unit is CASE else range(1, n_units + 1)


def _are_unit_ids(columns: Sequence[Column], labels: Sequence[Array], unit: Unit) -> bool:
    """Return whether the `labels` of `columns` identify units, and do not merely count rows."""
    if unit in (DATA_SET, CASE):
        return True
    cells = [array.tolist() for array in labels]
    if not are_counters(cells[0]):  # The checks must see such labels as "Mean".
        return True
    # Repeats number their folds anew, and a numeric index may be left over from a larger frame.
    if any(len(set(values)) < len(values) for values in cells):
        return False
    if unit is SPLIT and any(column.has_index for column in columns):
        are_text = all(isinstance(label, str) for label in cells[0])
        return are_text and all(set(values) == set(cells[0]) for values in cells)
    return True


def are_counters(labels: Sequence[object]) -> bool:
    """Return whether all `labels` are numbers, or text with a number such as "Fold1"."""
    return all(not isinstance(label, str) or any(map(str.isdigit, label)) for label in labels)


def check_no_unused_ids(blocks: Sequence[Mapping[str, Column]], roles: Roles) -> None:
    """Raise ValueError if an unassigned column has nearly the same ids in another row order.

    Each of `blocks` has the columns of one run of one model.
    """
    for name, first in blocks[0].items():
        if name in (*roles.columns, *roles.metrics, *roles.reserved) or names.get_metric_type(name):
            continue
        columns = [block[name] for block in blocks]
        if not all(column.can_identify and not column.has_duplicates for column in columns):
            continue
        ids = first.factor.labels
        others = (column.factor.labels for column in columns if column.factor.labels != ids)
        if any(len(set(other) & set(ids)) >= _MIN_ID_OVERLAP * len(ids) for other in others):
            raise ValueError(
                f"'{name}' has the same values for each model, in different rows. To pair the "
                f"{roles.unit.name}s by it, call {roles.format_call(key=(name,))}."
            )

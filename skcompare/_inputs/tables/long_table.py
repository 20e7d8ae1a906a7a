"""The long table of unit, model, run, metric and value that every input form becomes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from math import prod
from typing import Any

import numpy as np

from skcompare._inputs.tables.columns import (
    Column,
    Factor,
    combine_factors,
    concatenate_cells,
    factorize,
)
from skcompare._inputs.tables.frame import (
    CASE,
    DATA_SET,
    PLAIN_INDEX,
    RUN,
    SPLIT,
    Frame,
    Roles,
    Unit,
)
from skcompare._inputs.tables.pairing import are_counters, get_positions, pair_columns
from skcompare._utils.arrays import is_missing
from skcompare._utils.checks import check_choice
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_quoted
from skcompare._utils.typing import Array, IntArray

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T][\d:]+)?)?")


@dataclass(frozen=True)
class LongTable:
    """One entry for each score, sorted by metric, model, run and unit."""

    #: The distinct labels on each axis.
    metrics: Sequence[str]
    models: Sequence[str]
    runs: Sequence[Any]
    units: Sequence[Any]
    #: The flat index of each entry in an array of `shape`.
    indices: IntArray
    value: Column
    #: The row of each entry in `frame`.
    rows: IntArray
    frame: Frame
    #: The roles of all columns, and those that arguments named.
    roles: Roles
    named: Roles
    #: Whether the units are in an order that the input defines.
    has_unit_order: bool

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return len(self.metrics), len(self.models), len(self.runs), len(self.units)

    @cached_property
    def unit_codes(self) -> IntArray:
        """The index in `units` of each entry."""
        return self.indices % len(self.units)

    @cached_property
    def run_codes(self) -> IntArray:
        """The index in `runs` of each entry."""
        return self.indices // len(self.units) % len(self.runs)

    @property
    def series_codes(self) -> IntArray:
        """The flat index of each entry in an array of shape (n_metrics, n_models)."""
        return self.indices // (len(self.runs) * len(self.units))

    @property
    def has_all_runs(self) -> bool:
        """Whether every combination of labels has an entry. Entries must be distinct."""
        return len(self.indices) == prod(self.shape)

    @cached_property
    def is_complete(self) -> bool:
        """Whether every model has a run on every unit, in every metric."""
        return self.has_all_runs or all(
            np.bincount(self.unit_codes[entries], minlength=len(self.units)).all()
            for by_model in self.entry_ranges.values()
            for entries in by_model.values()
        )

    @cached_property
    def entry_ranges(self) -> dict[str, dict[str, slice]]:
        """The entries of each model, by metric."""
        starts = range(0, prod(self.shape) + 1, len(self.runs) * len(self.units))
        slices = starmap(slice, pairwise(np.searchsorted(self.indices, starts).tolist()))
        return {metric: {model: next(slices) for model in self.models} for metric in self.metrics}

    def get_entries(self, metric: str) -> slice:
        """Return the entries of all models in `metric`."""
        by_model = self.entry_ranges[metric]
        return slice(by_model[self.models[0]].start, by_model[self.models[-1]].stop)

    def get_values(self, metric: str) -> Array:
        """Return the scores of all models in `metric`."""
        return self.value.numbers[self.get_entries(metric)]

    def get_labels(self, entry: int) -> tuple[str, str, Any, Any]:
        """Return the metric, the model, the run and the unit of `entry`."""
        metric, model, run, unit = map(int, np.unravel_index(self.indices[entry], self.shape))
        return self.metrics[metric], self.models[model], self.runs[run], self.units[unit]

    def format_location(self, entry: int) -> str:
        """Return the labels of `entry` as text, such as "'forest' on data set 'iris', run 3,"."""
        _, model, run, unit = self.get_labels(entry)
        text = f"'{model}' on {self.roles.unit.name} {format_quoted([unit])}"
        return f"{text}, run {format_quoted([run])}," if self.roles.run else text


def melt_frame(frame: Frame, roles: Roles, named: Roles) -> LongTable:
    """Return the long table of `frame`, with one entry for each score.

    `roles` is complete, and `named` has only the roles from arguments. Rows of unselected metrics
    are dropped. Raise ValueError for an empty label, or for columns that cannot be aligned.
    """
    names = roles.models or (roles.metrics if roles.value_column is None else [roles.value_column])
    columns = [frame.columns[name] for name in names]
    selected = _select_metric_rows(frame, roles)
    if roles.model is None and not roles.key:  # The columns of a dict need not be aligned.
        positions = np.arange(max(map(len, columns), default=0))
        rows = [positions[: len(column)] for column in columns]
        unit, has_order = pair_columns(names, columns, roles.unit)
    else:
        if len({len(frame.columns[name]) for name in [*roles.columns, *names]}) > 1:
            raise ValueError(
                f"The columns {format_quoted([*roles.columns, *names])} differ in length."
            )
        rows = [selected] * len(columns)
        unit, has_order = _read_units(frame, roles, selected, is_key_named=bool(named.key))
        unit = unit.tile(len(columns))
    by_column = Factor(names, np.repeat(np.arange(len(names)), list(map(len, rows))))
    constant = np.broadcast_to(np.intp(0), by_column.codes.shape)

    def read_labels(*label_columns: str) -> Factor:
        return _read_labels(frame, label_columns, selected).tile(len(columns))

    if roles.metric_column is not None:
        metric = _to_text(read_labels(roles.metric_column))
        metric = metric.sort(roles.metrics.index if roles.metrics else str)
    elif roles.model is not None and roles.value_column is None:
        metric = by_column
    else:
        metric = Factor(roles.metrics or [roles.value_column or DEFAULT_METRIC_NAME], constant)

    model = by_column
    if roles.model is not None:
        model = read_labels(roles.model)
        model = _to_text(model if frame.implied else model.sort(_get_alphabetical_key))

    run = read_labels(*roles.run).sort(_get_natural_key) if roles.run else Factor([0], constant)
    indices = _ravel_codes([metric, model, run, unit])
    cells = concatenate_cells([_take_cells(c, r) for c, r in zip(columns, rows, strict=True)])
    entry_rows = np.concatenate(rows)
    if np.any(indices[:-1] > indices[1:]):
        order = np.argsort(indices, kind="stable")
        indices, cells, entry_rows = indices[order], cells[order], entry_rows[order]
    return LongTable(
        metrics=metric.labels,
        models=model.labels,
        runs=run.labels,
        units=unit.labels,
        indices=indices,
        value=Column(cells),
        rows=entry_rows,
        frame=frame,
        roles=roles,
        named=named,
        has_unit_order=has_order,
    )


def _ravel_codes(factors: Sequence[Factor]) -> IntArray:
    """Return `np.ravel_multi_index` of the codes of `factors`, without its slow bounds checks."""
    indices = np.zeros(len(factors[0].codes), dtype=np.intp)
    for factor in factors:
        if len(factor.labels) > 1:
            indices *= len(factor.labels)
            indices += factor.codes
    return indices


def _take_cells(column: Column, rows: IntArray) -> Array:
    """Return the cells of `column` in the ascending `rows`, without a copy if those are all."""
    return column.cells if len(rows) == len(column) else column.cells[rows]


def _select_metric_rows(frame: Frame, roles: Roles) -> IntArray:
    """Return the rows of the metrics that `metric=` selects from `metric_column`, or all rows."""
    if roles.metric_column is None or not roles.metrics:
        return np.arange(len(frame))
    metric = _to_text(frame.columns[roles.metric_column].factor)
    for name in roles.metrics:
        check_choice("metric", name, metric.labels)
    return np.flatnonzero(np.isin(metric.labels, roles.metrics)[metric.codes])


def _read_labels(frame: Frame, names: tuple[str, ...], rows: IntArray) -> Factor:
    """Return the factor of the columns `names` on `rows`. Raise ValueError for a missing label."""
    factors = []
    for name in names:
        column = frame.columns[name]
        factor = column.factor if len(rows) == len(column) else factorize(column.cells[rows])
        can_be_missing = column.dtype.kind not in "biu"
        for code, label in enumerate(factor.labels if can_be_missing else ()):
            if not isinstance(label, str) and is_missing(label):
                row = rows[np.argmax(factor.codes == code)]
                raise ValueError(
                    f"'{name}' is empty in row {row}, counting from 0. Fill or drop it."
                )
        factors.append(factor)
    return combine_factors(factors)


def _read_units(
    frame: Frame, roles: Roles, rows: IntArray, is_key_named: bool
) -> tuple[Factor, bool]:
    """Return the unit of each of `rows`, and whether the input defines the order of the units.

    Units are numbered by row if there is no key, or if an inferred key of a wide table has repeated
    fold or run numbers. `is_key_named` is whether an argument named the key.
    """
    if not roles.key:
        return _number_rows(len(rows), roles.unit), True

    unit = _read_labels(frame, roles.key, rows)
    is_wide = roles.model is None
    # Repeats of k-fold number their folds anew, and so does the index of concatenated frames.
    may_repeat = roles.unit is SPLIT or (roles.unit is RUN and roles.key == (PLAIN_INDEX,))
    is_plain = is_wide and not (is_key_named or roles.run or roles.metric_column)
    if may_repeat and is_plain and len(unit.labels) < len(rows) and are_counters(unit.labels):
        return _number_rows(len(rows), roles.unit), True

    has_text_index = set(roles.key) <= set(frame.index) and frame.columns[roles.key[0]].is_text
    if is_wide and not roles.run and (roles.unit in (DATA_SET, CASE) or has_text_index):
        return unit, True
    unit = unit.sort(_get_alphabetical_key if roles.unit is DATA_SET else _get_natural_key)
    return unit, _are_time_steps(unit.labels)


def _number_rows(n_rows: int, unit: Unit) -> Factor:
    """Return the factor in which each of `n_rows` rows is a separate unit."""
    return Factor(get_positions(n_rows, unit), np.arange(n_rows))


def _are_time_steps(labels: Sequence[Any]) -> bool:
    """Return whether the sorted `labels` are consecutive integers, dates, periods or ISO dates."""
    first, last = labels[0], labels[-1]
    if isinstance(first, int) and isinstance(last, int):
        return last - first == len(labels) - 1
    if isinstance(first, str):
        return all(_ISO_DATE.fullmatch(str(label)) for label in labels)
    return hasattr(first, "year")


def _to_text(factor: Factor) -> Factor:
    """Return `factor` with its labels as strings."""
    return Factor(list(map(str, factor.labels)), factor.codes)


def _get_alphabetical_key(label: Any) -> Any:
    """Return a sort key that puts numbers before text, also within tuples."""
    if isinstance(label, tuple):
        return tuple(map(_get_alphabetical_key, label))
    return isinstance(label, str), label


def _get_natural_key(label: Any) -> Any:
    """Return a sort key that puts "fold 2" before "fold 10"."""
    if isinstance(label, tuple):
        return tuple(map(_get_natural_key, label))
    if isinstance(label, str):
        return True, re.sub(r"\d+", lambda digits: digits[0].zfill(20), label)
    return False, label

"""Reading a score table: convert it, check it, and pivot it to each model's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skcompare._core.design import Design
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.provenance import Provenance
from skcompare._inputs.tables.diagnostics import diagnose_table
from skcompare._inputs.tables.directions import get_score_range, resolve_directions
from skcompare._inputs.tables.forms import read_frame
from skcompare._inputs.tables.frame import CASE, Direction, Roles
from skcompare._inputs.tables.label_checks import check_labels
from skcompare._inputs.tables.long_table import LongTable, melt_frame
from skcompare._inputs.tables.roles import assign_roles
from skcompare._inputs.tables.runs import average_runs, tabulate_runs
from skcompare._inputs.tables.stored_metric import load_metric
from skcompare._inputs.tables.value_checks import check_values
from skcompare._results import EvaluationResults, MetricScores, RunSpread
from skcompare._utils.random import RandomState, validate_random_state


@dataclass(frozen=True)
class ScoreTable:
    """The checked scores of a table, with the long table that they were pivoted from."""

    #: Each model has an array of runs by units. Only cases have more than one run.
    metrics: dict[str, MetricScores]
    diagnostics: tuple[Diagnostic, ...]
    entries: LongTable

    @property
    def units(self) -> Sequence[Any]:
        return self.entries.units

    def to_results(self, design: Design, random_state: RandomState) -> EvaluationResults:
        """Return the results with the units as splits, or as runs if `design` has one split."""
        metrics = dict(self.metrics)
        if design.n_splits == 1 and self.entries.roles.unit is not CASE:
            for name, metric_scores in metrics.items():
                transposed = {model: scores.T for model, scores in metric_scores.scores.items()}
                metrics[name] = replace(metric_scores, scores=transposed)
        frame = self.entries.frame
        has_model_order = self.entries.roles.model is None or frame.implied is not None
        return EvaluationResults(
            design=design,
            random_state=validate_random_state(random_state),
            metrics=metrics,
            diagnostics=self.diagnostics,
            provenance=Provenance(fit_times=frame.fit_times, has_model_order=has_model_order),
        )


def read_table(table: Any, named: Roles, direction: Direction) -> ScoreTable:
    """Return the checked scores of `table`, in any form. `named` has the roles from arguments.

    `direction` is the argument `greater_is_better`. Raise ValueError if the table is ambiguous,
    incomplete or invalid.
    """
    frame = read_frame(table, named)
    roles = assign_roles(frame, named, direction)
    if not (roles.metrics or roles.metric_column) and (stored := load_metric(table, direction)):
        roles = replace(roles, metrics=(stored,))
        frame = replace(frame, is_from_scorers=True)
    entries = melt_frame(frame, roles, named)

    check_labels(entries)
    metrics = {
        name: _pivot_metric(entries, models) for name, models in entries.entry_ranges.items()
    }
    check_values(entries, metrics, direction)

    for metric, greater_is_better in resolve_directions(entries, direction).items():
        limits = get_score_range(metric, entries.get_values(metric))
        metrics[metric] = replace(
            metrics[metric], greater_is_better=greater_is_better, score_range=limits
        )
    return ScoreTable(metrics, tuple(diagnose_table(entries, direction)), entries)


def _pivot_metric(table: LongTable, slices: Mapping[str, slice]) -> MetricScores:
    """Return one metric's scores, of shape (n_runs, n_units), from each model's `slices`.

    Only cases keep their runs. For other units, the runs are averaged into one row.
    """
    has_single_precision = any(c.dtype == np.float32 for c in table.frame.columns.values())
    scores = {}
    spreads: dict[str, RunSpread] = {}
    for model, entries in slices.items():
        values = table.value.numbers[entries]
        # Melting widens single precision beside double, and the precision decides ties.
        if has_single_precision and np.array_equal(values, values.astype(np.float32)):
            values = values.astype(np.float32)
        if table.roles.unit is CASE and table.has_all_runs:
            values = values.reshape(len(table.runs), -1)
        elif table.roles.unit is CASE:
            values = tabulate_runs(values, table.unit_codes[entries], table.run_codes[entries])
        elif table.roles.run and len(values) > len(table.units):
            values, spreads[model] = average_runs(values, table.unit_codes[entries])
        scores[model] = np.atleast_2d(values)
    return MetricScores(scores, run_spreads=spreads)

"""Diagnostics on what is missing from a score table, and on what was assumed about it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._inputs import names
from skcompare._inputs.tables.directions import expand_direction
from skcompare._inputs.tables.frame import CASE, Direction
from skcompare._inputs.tables.long_table import LongTable
from skcompare._utils.text import DEFAULT_METRIC_NAME

# More data sets, splits or runs than this may be cases. The limit is lower for binary scores.
_MAX_USUAL_UNITS = 300
_MAX_BINARY_UNITS = 19


def diagnose_table(table: LongTable, direction: Direction) -> Iterator[Diagnostic]:
    """Yield the diagnostics of `table`. `direction` is the argument `greater_is_better`."""
    roles = table.roles
    if roles.run and (missing := list(_find_missing_runs(table))):
        yield Diagnostic("missing_runs", {"unit_type": roles.unit.name, "missing": missing})

    if roles.unit is not CASE and _may_have_cases(table):
        yield Diagnostic("scores_may_be_cases", {"unit_type": roles.unit.name})

    ignored = [name for name in table.frame.get_data_columns(roles) if name not in roles.metrics]
    if (
        ignored
        and roles.model is not None
        and not (table.named.metrics or table.named.value_column)
    ):
        yield Diagnostic("ignored_columns", {"columns": ignored})

    # The report has the direction of "score" in a column header.
    stated = [DEFAULT_METRIC_NAME, *expand_direction(direction, table.metrics)]
    if assumed := [m for m in table.metrics if m not in stated and not names.is_metric(m)]:
        yield Diagnostic("assumed_direction", {"metrics": assumed})


def _may_have_cases(table: LongTable) -> bool:
    """Return whether each model has more units than is usual for data sets, splits or runs."""
    n_scores = len(table.value) / len(table.metrics) / len(table.models)
    is_binary = np.isin(table.value.numbers, (0, 1)).all()
    max_units = _MAX_BINARY_UNITS if is_binary else _MAX_USUAL_UNITS
    return min(n_scores, len(table.units)) > max_units


def _find_missing_runs(table: LongTable) -> Iterator[dict[str, Any]]:
    """Yield the first missing score and the number of missing scores, for each model with any.

    A score is missing if the model has its run on some unit, and another model has it on this unit.
    """
    if table.has_all_runs:
        return
    n_runs = len(table.runs)
    pairs = table.unit_codes * n_runs + table.run_codes
    all_pairs = np.unique(pairs)
    for model, entries in table.entry_ranges[table.metrics[0]].items():
        expected = all_pairs[np.isin(all_pairs % n_runs, table.run_codes[entries])]
        missing = np.setdiff1d(expected, pairs[entries], assume_unique=True)
        if missing.size:
            unit, run = divmod(int(missing[0]), n_runs)
            yield {
                "model": model,
                "run": table.runs[run],
                "unit": table.units[unit],
                "n_missing": missing.size,
            }

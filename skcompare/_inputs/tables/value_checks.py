"""Checks that the units and the models of a table are what they seem, by their values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.tables.frame import CASE, Direction
from skcompare._inputs.tables.long_table import LongTable
from skcompare._inputs.tables.non_model_columns import check_model_columns
from skcompare._inputs.tables.summary_units import check_no_summary_unit
from skcompare._results import MetricScores
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import FloatArray

# Where a smaller mean may be on the scale of the others, percentages have a mean above this.
_MIN_PERCENTAGE = 30


def check_values(
    table: LongTable, metrics: Mapping[str, MetricScores], direction: Direction
) -> None:
    """Raise ValueError for a summary as a unit, a non-model column as a model, or mixed scales.

    `metrics` has the pivoted scores of `table`. `direction` is the argument `greater_is_better`.
    """
    roles, models, units = table.roles, table.models, table.units
    means = {
        metric: [_average_rows(runs) for runs in metric_scores.scores.values()]
        for metric, metric_scores in metrics.items()
    }
    if table.is_complete:
        last = int(table.indices[table.rows.argmax()] % len(units))
        check_no_summary_unit(np.vstack(list(means.values())), units, last, roles.unit)

    is_generated = table.frame.implied or table.frame.is_from_scorers
    may_have_non_models = not (table.named.model or table.named.models or is_generated)
    for metric, scores in means.items():
        if may_have_non_models and table.is_complete:
            by_model = dict(zip(models, scores, strict=True))
            check_model_columns(by_model, [metric], direction, table.frame, roles)

        metric_type = names.get_metric_type(metric)
        if metric_type == "unnamed" and direction is None and not table.frame.is_from_scorers:
            _check_one_scale(metric, scores, models, _MIN_PERCENTAGE)
        elif metric_type == "fraction":
            _check_one_scale(metric, scores, models, 1)
            if table.is_complete and roles.unit is not CASE and direction is None:
                _check_one_scale(metric, list(np.transpose(scores)), units, _MIN_PERCENTAGE)


def _average_rows(runs: FloatArray) -> FloatArray:
    """Return the mean of `runs`, of shape (n_runs, n_units), in double precision."""
    return runs[0].astype(float, copy=False) if len(runs) == 1 else runs.mean(axis=0, dtype=float)


def _check_one_scale(
    metric: str, rows: Sequence[FloatArray], labels: Sequence[Any], minimum: float
) -> None:
    """Raise ValueError if one of `rows` has fractions, and another a mean of `minimum` to 100."""
    if max(row.max() for row in rows) <= 1:
        return
    is_fraction = [bool(row.mean() > 0 and row.min() >= 0 and row.max() <= 1) for row in rows]
    is_percentage = [bool(row.mean() > minimum and row.max() <= 100) for row in rows]
    if any(is_fraction) and any(is_percentage):
        fraction, percentage = (labels[flags.index(True)] for flags in (is_fraction, is_percentage))
        override = "" if minimum == 1 else " If they share a scale, pass greater_is_better."
        raise ValueError(
            f"In '{metric}', {format_quoted([percentage])} has percentages and "
            f"{format_quoted([fraction])} has fractions. Divide all percentages by 100.{override}"
        )

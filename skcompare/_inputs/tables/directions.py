"""Whether higher or lower values of a table's metrics are better."""

from collections.abc import Mapping, Sequence
from math import inf

from skcompare._inputs import names
from skcompare._inputs.tables.frame import Direction
from skcompare._inputs.tables.long_table import LongTable
from skcompare._utils.checks import check_choice
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array


def expand_direction(stated: Direction, metrics: Sequence[str]) -> Mapping[str, bool]:
    """Return `stated`, the argument `greater_is_better`, by metric.

    None gives an empty dict, and a bool applies to all `metrics`. A dict may omit metrics. Raise
    ValueError for an unknown metric or a value that is not a bool.
    """
    if stated is None:
        return {}
    by_metric = stated if isinstance(stated, Mapping) else dict.fromkeys(metrics, stated)
    for metric, direction in by_metric.items():
        check_choice("metric in greater_is_better", metric, metrics)
        check_choice("greater_is_better", direction, [True, False])
    return by_metric


def resolve_directions(table: LongTable, stated: Direction) -> dict[str, bool]:
    """Return whether higher is better for each metric of `table`.

    `stated` is the argument `greater_is_better`. A metric that it omits takes the direction that
    its name implies, or True if a scorer produced it. Raise ValueError if a direction remains
    unknown, or if `stated` reverses one in a way that must be a mistake.
    """
    scores = {metric: table.get_values(metric) for metric in table.metrics}
    by_metric = expand_direction(stated, list(scores))
    if stated is None and set(map(names.get_metric_type, scores)) == {"unnamed"}:
        _check_no_loss_hint(table)

    directions = {}
    for metric, values in scores.items():
        listed = None
        if names.get_metric_type(metric) and not has_wrong_sign(metric, values):
            listed = not names.is_loss(metric)
        elif table.frame.is_from_scorers and (names.is_loss(metric) or not names.is_metric(metric)):
            listed = True  # A scorer negates a loss.
        requested = by_metric.get(metric)
        if requested is not None and listed not in (None, requested):
            _check_override(
                metric, bool(listed), is_shared=len(scores) > 1 and by_metric is not stated
            )
        directions[metric] = listed if requested is None else requested

    if unknown := [metric for metric, direction in directions.items() if direction is None]:
        example = ", ".join(f"{metric!r}: ..." for metric in unknown)
        negated = [metric for metric in unknown if has_wrong_sign(metric, scores[metric])]
        cause = f" The sign of {format_quoted(negated)} contradicts its name." if negated else ""
        raise ValueError(
            f"It is not known whether higher or lower values of {format_quoted(unknown)} are "
            f"better.{cause} Pass greater_is_better={{{example}}}: True if higher is better, as "
            "for a negated loss, and False if lower is."
        )
    return {metric: bool(direction) for metric, direction in directions.items()}


def _check_override(metric: str, listed: bool, is_shared: bool) -> None:
    """Raise ValueError if reversing the `listed` direction of `metric` is surely a mistake.

    That is so for a `neg_` metric, and if `is_shared`: one bool was passed for several metrics.
    """
    if names.get_metric_type(metric) == "negated":
        raise ValueError(f"'{metric}' is negated already, so leave greater_is_better out.")
    if is_shared:  # One flag for several metrics is easily meant for some of them only.
        raise ValueError(
            f"greater_is_better={not listed} cannot hold for '{metric}'. Leave it out, or give one "
            f"for each metric, as in greater_is_better={{{metric!r}: {listed}}}."
        )


def has_wrong_sign(metric: str, scores: Array) -> bool:
    """Return whether no score has the sign that the name implies, as after a negation."""
    metric_type = names.get_metric_type(metric)
    if metric_type == "negated":
        return bool(scores.min() >= 0 and scores.max() > 0)
    is_positive = metric_type in ("fraction", "loss", "time")
    return is_positive and bool(scores.max() <= 0 and scores.min() < 0)


def get_score_range(metric: str, scores: Array) -> tuple[float, float] | None:
    """Return the bounds of a known loss or fraction if all `scores` are within them, else None."""
    high = {"loss": inf, "fraction": 1.0}.get(names.get_metric_type(metric) or "")
    return (0.0, high) if high and scores.min() >= 0 and scores.max() <= high else None


def _check_no_loss_hint(table: LongTable) -> None:
    """Raise ValueError if the scores have no metric name, and the input names a loss elsewhere."""
    hints = set(table.frame.metric_hints)
    suffixes = {names.split_metric_suffix(model)[1] for model in table.models}
    hints |= suffixes if len(suffixes) == 1 else set()
    losses = set(filter(names.is_loss, hints))
    for name, column in table.frame.get_unassigned(table.roles).items():
        if names.get_role(name) == "metric" and column.is_text:
            labels = map(str, column.factor.labels)
            losses |= {
                label for label in labels if names.is_loss(label) or not names.is_metric(label)
            }
        elif column.is_text and column.n_distinct == 1:
            losses |= set(filter(names.is_loss, map(str, column.factor.labels)))
    if losses:
        raise ValueError(
            f"The table mentions {format_quoted(sorted(losses))}, so these scores may be losses. "
            "Pass greater_is_better=False if lower scores are better, and otherwise True."
        )

"""Assigning the roles of a long table, which has a column of model names."""

from collections.abc import Mapping
from dataclasses import replace

from skcompare._inputs import names
from skcompare._inputs.tables.frame import RUN, Direction, Frame, Roles
from skcompare._utils.checks import check_choice
from skcompare._utils.text import format_quoted


def assign_unit_column(frame: Frame, roles: Roles) -> Roles:
    """Return `roles` with its `key`, the columns that identify a unit, inferred if it is empty.

    The key is the only unassigned text column, if there is also only one score column. Otherwise
    training runs may remain without a key, and other units raise ValueError.
    """
    if roles.key:
        return roles
    texts, candidates = frame.get_text_columns(roles), frame.get_data_columns(roles)
    n_scores = len(candidates.keys() - texts) + (roles.value_column is not None)
    if len(texts) == n_scores == 1:
        return replace(roles, key=(texts[0],))
    unit = roles.unit
    if unit is RUN and roles.metric_column is None:  # Runs without labels are unpaired.
        return roles
    advice = (
        f"If each other column is a {unit.name}, pass the transpose, with the models as columns"
    )
    if names.are_metrics(list(candidates)):
        listed = format_quoted(candidates)
        advice = f"The columns {listed} are metrics, and each needs several {unit.name}s"
    raise ValueError(
        f"The column '{roles.model}' names models, and none names {unit.name}s. Name that column "
        f"with {unit.parameter}=. {advice}."
    )


def assign_score_columns(frame: Frame, roles: Roles, direction: Direction) -> Roles:
    """Return `roles` with the score columns inferred, or unchanged if it already names them.

    With a `metric_column`, the one score column becomes `value_column`. Otherwise all become
    `metrics`. `direction` is the argument `greater_is_better`, whose keys count as metric names.
    Raise ValueError if the score columns are missing or ambiguous.
    """
    if roles.value_column is not None:
        if len(roles.metrics) > 1 and roles.metric_column is None:
            raise ValueError(
                f"Selecting the metrics {format_quoted(roles.metrics)} needs metric_column=."
            )
        return roles
    if roles.metrics and roles.metric_column is None:
        for metric in roles.metrics:
            check_choice("column", metric, frame.get_unassigned(replace(roles, reserved=())))
        return roles

    scores = _find_score_columns(frame, roles)
    if roles.metric_column is not None:
        if len(scores) > 1:
            raise ValueError(
                f"{format_quoted(scores, 'or')} could contain the scores. Pass value_column=."
            )
        return replace(roles, value_column=scores[0])

    directed = direction if isinstance(direction, Mapping) else ()
    unknown = [name for name in scores if not names.get_metric_type(name) and name not in directed]
    if unknown and len(scores) > 1 and not frame.is_from_scorers:
        known = tuple(name for name in scores if name not in unknown)
        example = f", as in {roles.format_call(metrics=known)}" if known else ""
        raise ValueError(
            f"No role is known for {format_quoted(unknown)}. Name the score columns with "
            f"metric={example}."
        )
    # `melt` gives that name, and puts the name of the metric in a column of text.
    if scores == ["value"] and direction is None and (texts := frame.get_text_columns(roles)):
        call = roles.format_call(metric_column=texts[0], value_column="value")
        raise ValueError(
            f"No role is known for '{texts[0]}'. If it has the name of the metric, call {call}. "
            "Otherwise pass metric='value'."
        )
    return replace(roles, metrics=tuple(scores))


def _find_score_columns(frame: Frame, roles: Roles) -> list[str]:
    """Return the unassigned columns that have a metric's name, or are neither text nor counters.

    Durations are omitted, unless there is nothing else or scorers produced the frame. Raise
    ValueError if no column qualifies.
    """
    scores = [
        name
        for name, column in frame.get_data_columns(roles).items()
        if names.get_metric_type(name) or not (column.is_text or column.is_counter(name))
    ]
    if not scores:
        raise ValueError(
            f"No column of {format_quoted(frame.columns)} has scores. Name it with metric=."
        )
    untimed = [name for name in scores if names.get_metric_type(name) != "time"]
    return untimed if untimed and not frame.is_from_scorers else scores

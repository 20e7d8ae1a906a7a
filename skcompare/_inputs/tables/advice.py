"""The calls that error messages advise. Each must give the right result when it is executed."""

from collections.abc import Mapping
from dataclasses import replace

from skcompare._inputs import names
from skcompare._inputs.tables.frame import DATA_SET, RUN, SPLIT, Frame, Roles
from skcompare._utils.text import format_list, format_quoted


def describe_non_models(frame: Frame, roles: Roles, reasons: Mapping[str, str]) -> str:
    """Return the error message for columns or rows that may not be models.

    `reasons` maps the name of each to a predicate, such as "is a counter".
    """
    problems = format_list(f"'{name}' {reason}" for name, reason in reasons.items())
    message = f"Cannot infer the models: {problems}."
    if roles.model is not None:
        return f"{message} Drop those rows, or if they are models, pass model={roles.model!r}."
    roles = replace(roles, models=tuple(name for name in roles.models if name not in reasons))
    if len(roles.models) < 2:
        return f"{message} List the model columns with model=[...]."
    if advice := advise_on_duplicates(frame, roles):
        return f"{message} {advice}"
    return (
        f"{message} If they are not models, call {roles.format_call()}. Otherwise add them to "
        "model=, on the scale of the others."
    )


def advise_on_duplicates(frame: Frame, roles: Roles) -> str | None:
    """Return the remedy for rows with the same labels, or None if there are none or no key."""
    keys = [name for name in roles.columns if name not in (*roles.models, roles.value_column)]
    n_distinct = frame.count_distinct(keys)
    if not roles.key or n_distinct == len(frame):
        return None
    varying = [
        name
        for name, column in frame.get_unassigned(roles).items()
        if name not in roles.metrics
        and column.can_identify
        and column.has_duplicates
        and frame.count_distinct([*keys, name]) > n_distinct
    ]
    counters = tuple(name for name in varying if names.get_role(name) in ("run", "split", "sample"))
    if frame.count_distinct([*keys, *counters]) < len(frame):
        others = [name for name in varying if name not in counters]
        if not others:
            return "Drop the duplicate rows, or name the column of folds or seeds with run=."
        remedy = "name it with run="
        is_resolved = frame.count_distinct([*keys, *varying]) == len(frame)
        if is_resolved and len(others) == 1 and roles.unit is not RUN:
            remedy = f"call {roles.format_call(run=(*roles.run, *varying))}"
        return (
            f"The rows differ in {format_quoted(others)}. If that marks repeated runs, {remedy}. "
            "If it names metrics, pass it as metric_column=. Otherwise keep the rows of one value."
        )

    if roles.unit is RUN:
        return "Scores by split need the cv that made them, with split= and run=."
    as_runs = roles.format_call(run=(*roles.run, *counters))
    if roles.unit is SPLIT:
        as_splits = roles.format_call(key=(*counters, *roles.key))
        return (
            f"If {format_quoted(counters)} marks repeats with new splits, call {as_splits}. For "
            f"runs on the same splits, call {as_runs}."
        )
    runs = "Folds and seeds" if roles.unit is DATA_SET else "Runs and samples"
    return f"{runs} are not new {roles.unit.name}s: call {as_runs}."

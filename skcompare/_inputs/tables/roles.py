"""Assigning a role to each column of a frame.

A column gets its role from an argument or from a listed name. Where that leaves two readings,
the error shows the call that names the columns.
"""

from dataclasses import replace

from skcompare._inputs import names
from skcompare._inputs.tables.columns import Column
from skcompare._inputs.tables.frame import (
    CASE,
    DATA_SET,
    MODEL_COLUMN,
    RUN,
    RUN_COLUMN,
    SPLIT,
    Direction,
    Frame,
    Roles,
)
from skcompare._inputs.tables.long_roles import assign_score_columns, assign_unit_column
from skcompare._inputs.tables.wide_roles import (
    assign_model_columns,
    assign_row_labels,
    check_orientation,
)
from skcompare._utils.checks import check_choice, find_duplicates
from skcompare._utils.text import COMPARE_CASES_HINT, DEFAULT_METRIC_NAME, format_quoted

# With fewer distinct values, a column such as "item" may name data sets or splits.
_MIN_CASES = 10


def assign_roles(frame: Frame, named: Roles, direction: Direction) -> Roles:
    """Return `named`, the roles from arguments, with the other roles inferred from `frame`.

    `direction` is the argument `greater_is_better`. Raise ValueError if a role is ambiguous, or if
    the rows are not independent units of the type `named.unit`.
    """
    _check_named(frame, named)
    roles = _add_implied(frame, named)
    roles = replace(roles, key=roles.key or _find_listed_key(frame, roles))
    if not named.key and roles.unit is not CASE:
        _check_not_cases(frame, roles)
    if not (named.models or named.value_column or frame.columns.keys() & named.metrics):
        check_orientation(frame, roles)
    metric_column = named.metric_column or _find_metric_column(frame, roles)
    roles = replace(roles, metric_column=metric_column)
    if roles.model is None and not roles.models:
        roles = _find_model_column(frame, roles)

    is_wide = roles.model is None
    roles = assign_row_labels(frame, roles) if is_wide else assign_unit_column(frame, roles)
    if not named.key or roles.unit is RUN:
        _check_independent_rows(frame, roles)
    if not is_wide:
        roles = assign_score_columns(frame, roles, direction)
    elif not roles.models:
        roles = assign_model_columns(frame, roles, direction)

    if metric_column and not named.metric_column and names.get_role(metric_column) != "metric":
        raise ValueError(
            f"'{metric_column}' has the names of metrics, such as "
            f"{frame.columns[metric_column].cells[0]!r}. Call {roles.format_call()}."
        )
    return roles


def _check_named(frame: Frame, roles: Roles) -> None:
    """Raise ValueError if the frame is empty, or if `roles` names columns that it cannot use."""
    if not any(map(len, frame.columns.values())):
        raise ValueError("The table has no rows.")
    columns = [name for name in frame.columns if name not in frame.index]
    for separator in ";\t":
        if len(columns) == 1 and separator in columns[0]:
            raise ValueError(
                f"The table has one column, {columns[0]!r}. Read the file with sep={separator!r}, "
                "and with decimal=',' if it has decimal commas."
            )
    for name in [*roles.columns, *roles.reserved]:
        check_choice(
            "column", name, [n for n in frame.columns if n not in (MODEL_COLUMN, RUN_COLUMN)]
        )
    if find_duplicates(roles.columns):
        raise ValueError(f"Each column can have one role only; got {roles.format_call()}.")
    for name in roles.models:
        if frame.columns[name].is_text:
            raise ValueError(
                f"'{name}' contains text, such as {frame.columns[name].cells[0]!r}. A list as "
                "model= names the score columns of a wide table. A long table takes one column of "
                "names."
            )


def _add_implied(frame: Frame, roles: Roles) -> Roles:
    """Return `roles` merged with `frame.implied`, or unchanged if that is None.

    Metric names lose the "test_" prefix. One metric that is not a column names the unnamed scores.
    """
    if frame.implied is None:
        return roles
    key, run = roles.key or frame.implied.key, (*roles.run, *frame.implied.run)
    # The columns of `cross_validate` have lost their prefix.
    unprefixed = {f"test_{name}": name for name in frame.columns}
    metrics = tuple(unprefixed.get(metric, metric) for metric in roles.metrics)
    roles = replace(roles, key=key, model=frame.implied.model, run=run, metrics=metrics)
    if (
        len(metrics) == 1
        and metrics[0] not in frame.columns
        and DEFAULT_METRIC_NAME in frame.columns
    ):
        return replace(roles, value_column=roles.value_column or DEFAULT_METRIC_NAME)
    return roles


def _select_one(candidates: list[str], role: str, parameter: str) -> tuple[str, ...]:
    """Return `candidates`, the columns that may have `role`. Raise ValueError for several."""
    if len(candidates) > 1:
        raise ValueError(
            f"{format_quoted(candidates, 'or')} could name the {role}s. Pass {parameter}=."
        )
    return tuple(candidates)


def _find_listed_key(frame: Frame, roles: Roles) -> tuple[str, ...]:
    """Return the column that has a listed name for `roles.unit`, or an empty tuple.

    Raise ValueError if several columns do.
    """

    def is_key(name: str, column: Column) -> bool:
        if not roles.unit.is_key_name(name):
            return False
        may_be_model = name.casefold().removesuffix("s") in names.TEXT_ONLY
        return column.is_text or name in frame.index or (column.can_identify and not may_be_model)

    assigned = {*roles.columns, *roles.metrics}
    keys = [name for name, c in frame.columns.items() if name not in assigned and is_key(name, c)]
    return _select_one(keys, roles.unit.name, roles.unit.parameter)


def _find_metric_column(frame: Frame, roles: Roles) -> str | None:
    """Return the column that has the metric of each row, or None.

    The result is also None if score columns name the metrics, or if each unit has its own metric.
    """
    unassigned = frame.get_unassigned(roles)
    types = {names.get_metric_type(name) for name in unassigned}
    if unassigned.keys() & roles.metrics or types - {None, "unnamed", "time"}:
        return None
    for name in frame.get_text_columns(roles):
        labels = list(map(str, unassigned[name].factor.labels))
        role = names.get_role(name)
        if role == "model" or len(labels) == len(frame):
            continue
        if role != "metric" and not names.are_metrics(labels):
            continue
        if len(labels) == 1:
            return name if set(roles.metrics) <= set(labels) else None
        # A benchmark may score each data set with one metric, and compare across them.
        if frame.count_distinct([*roles.key, name]) > frame.count_distinct(roles.key):
            return name
    return None


def _find_model_column(frame: Frame, roles: Roles) -> Roles:
    """Return `roles` with `model` inferred if the table is long, and otherwise unchanged.

    For three columns without known names, `key` is inferred too. Raise ValueError if it is
    ambiguous which column names the models.
    """
    columns = frame.get_unassigned(roles)
    has_repeated_key = any(frame.columns[name].has_duplicates for name in roles.key)
    # A column of scores may be named "model" too.
    listed = [
        name
        for name, column in columns.items()
        if names.get_role(name) == "model"
        and (column.is_text or (has_repeated_key and column.can_identify and column.has_duplicates))
    ]
    if listed:
        return replace(roles, model=_select_one(listed, "model", "model")[0])

    texts = [name for name in frame.get_text_columns(roles) if names.get_role(name) != "dataset"]
    candidates = frame.get_data_columns(roles)
    numeric = [name for name, column in candidates.items() if not column.is_text]
    if len(texts) == 1 and has_repeated_key and columns[texts[0]].has_duplicates:
        if len(numeric) == 1 or roles.value_column or set(roles.metrics) & set(numeric):
            return replace(roles, model=texts[0])
        if names.are_metrics(numeric):
            call = roles.format_call(model=texts[0])
            raise ValueError(f"If '{texts[0]}' has the names of the models, call {call}.")

    # Three columns without listed names are in the order of unit, model and score.
    ordered = [*(name for name in frame.index if name in texts), *candidates]
    if not roles.key and len(ordered) == 3 and ordered[1] in texts and ordered[2] in numeric:
        key, model = ordered[:2]
        if key == "0" or columns[key].n_distinct > columns[model].n_distinct:
            return replace(roles, key=(key,), model=model)
        if columns[model].has_duplicates:
            call = roles.format_call(key=(key,), model=model)
            raise ValueError(
                f"'{key}' or '{model}' could name the models. For '{model}', call {call}."
            )
    return roles


def _find_labelling_columns(frame: Frame, role: str, min_labels: int = 2) -> list[str]:
    """Return the columns that have a listed name of `role`, and at least `min_labels` labels."""
    listed = {name: c for name, c in frame.columns.items() if names.get_role(name) == role}
    return [name for name, c in listed.items() if c.can_identify and c.n_distinct >= min_labels]


def _check_not_cases(frame: Frame, roles: Roles) -> None:
    """Raise ValueError if `frame` has a score per test sample, and so is for `compare_cases`.

    That is if a column has a name such as "question_id", and `_MIN_CASES` or more distinct labels.
    """
    for name in _find_labelling_columns(frame, "case", _MIN_CASES):
        raise ValueError(
            f"The rows are labelled by '{name}'. {COMPARE_CASES_HINT} If that column names "
            f"{roles.unit.name}s, pass {roles.unit.parameter}='{name}'."
        )


def _check_independent_rows(frame: Frame, roles: Roles) -> None:
    """Raise ValueError if a column shows that the rows are not the units of `roles`."""
    unit, assigned = roles.unit, {*roles.run, *roles.models}
    for name in _find_labelling_columns(frame, "dataset") if unit in (SPLIT, RUN) else ():
        if name not in assigned and frame.columns[name].is_text:
            raise ValueError(
                f"'{name}' names several data sets. Keep the rows of one, or call compare_datasets."
            )
    key_roles = {names.get_role(name) or frame.columns[name].is_text for name in roles.key}
    if unit in (SPLIT, CASE) or (unit is DATA_SET and key_roles & {"dataset", True}):
        return

    advice = "see compare_scores, with the cv that made the splits, or cv='seeds' for runs"
    advice_by_role = {"split": advice, "run": advice} if unit is DATA_SET else {"split": advice}
    # Labelled runs may each have stopped at a different epoch.
    if unit is DATA_SET or set(roles.key) <= set(frame.index):
        advice_by_role["epoch"] = "keep the last row of each training run"
    for role, advice in advice_by_role.items():
        if counters := [n for n in _find_labelling_columns(frame, role) if n not in assigned]:
            raise ValueError(
                f"The rows are numbered by {format_quoted(counters)}, not by {unit.name}: {advice}."
            )

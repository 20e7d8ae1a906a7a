"""Assigning the roles of a wide table, which has a column for each model."""

from dataclasses import replace

from skcompare._inputs import names
from skcompare._inputs.tables.columns import Column
from skcompare._inputs.tables.frame import CASE, DATA_SET, PLAIN_INDEX, RUN, Direction, Frame, Roles
from skcompare._inputs.tables.non_model_columns import check_model_columns
from skcompare._utils.text import format_quoted


def assign_row_labels(frame: Frame, roles: Roles) -> Roles:
    """Return `roles` with its `key`, the columns that label the rows, inferred if it is empty.

    The key may remain empty. Raise ValueError if `roles` needs a long table or a named key.
    """
    if roles.value_column or (len(roles.metrics) > 1 and roles.metric_column is None):
        raise ValueError(
            "value_column=, and several columns as metric=, need a long table. Name its column of "
            "model names with model=."
        )
    key = roles.key or _find_row_labels(frame, roles)
    if (roles.run and not key) or (roles.metric_column and set(key) <= {PLAIN_INDEX}):
        unit = roles.unit
        raise ValueError(f"Name the column of the {unit.name}s too, with {unit.parameter}=.")
    return replace(roles, key=key)


def assign_model_columns(frame: Frame, roles: Roles, direction: Direction) -> Roles:
    """Return `roles` with each unassigned column as a model. Raise ValueError if one may not be."""
    columns = frame.get_data_columns(roles)
    roles = replace(roles, models=tuple(columns))
    numeric = [name for name, column in columns.items() if not column.is_text]
    may_be_long = len(numeric) < len(columns) or all(map(names.is_metric, numeric))
    if (may_be_long and names.are_metrics(numeric)) or set(roles.metrics) & set(columns):
        raise ValueError(
            f"The columns {format_quoted(numeric)} include metrics. In a long table, name the "
            "column of model names with model=. If they are models, call "
            f"{roles.format_call(models=tuple(numeric))}."
        )
    reasons = {name: _find_other_role(name, column, roles) for name, column in columns.items()}
    if non_models := {name: reason for name, reason in reasons.items() if reason}:
        # Such a table cannot be melted, so the remaining columns are checked as they are.
        rest = {n: c.numbers for n, c in columns.items() if not reasons[n] and len(c) == len(frame)}
        check_model_columns(rest, roles.metrics, direction, frame, roles, non_models)
    _check_not_metric_grid(roles)
    return roles


def _find_other_role(name: str, column: Column, roles: Roles) -> str | None:
    """Return why the column `name` may not be a model, or None."""
    if column.is_text:
        return f"contains text, such as '{column.cells[0]}'"
    if column.is_counter(name):
        return "is a counter"
    if names.get_metric_type(name) == "time":
        return "is a time"
    if names.is_statistic(name):
        return "is a statistic"
    return "is the target" if roles.unit is CASE and names.get_role(name) == "target" else None


def _find_row_labels(frame: Frame, roles: Roles) -> tuple[str, ...]:
    """Return the only unassigned column of text, or else the unassigned index levels, if any.

    For data sets, raise ValueError if several levels or text columns with duplicates label the
    rows.
    """
    index = tuple(name for name in frame.index if name in frame.get_unassigned(roles))
    texts = frame.get_text_columns(roles)
    has_levels = len(index) > 1 and roles.unit is DATA_SET
    if len(texts) == 1 and not has_levels:
        return (texts[0],)
    are_repeated = bool(texts) and all(frame.columns[name].has_duplicates for name in texts)
    if has_levels or (are_repeated and roles.unit is DATA_SET):
        raise ValueError(
            f"The rows are labelled by {format_quoted(index if has_levels else texts)}. Name the "
            "data sets with dataset=, any folds or seeds with run=, and any metrics with "
            "metric_column=."
        )
    return index


def check_orientation(frame: Frame, roles: Roles) -> None:
    """Raise ValueError if the columns are splits or runs."""
    # Two seeds of one model can be compared, but not on rows that have the names of models.
    has_model_rows = roles.unit is RUN and frame.get_text_columns(roles)
    wrong_roles = ("split", "run") if has_model_rows else ("split",)
    columns = frame.get_data_columns(roles)
    numbered = [name for name in columns if names.get_numbered_role(name) in wrong_roles]
    if len(numbered) > 1:
        raise ValueError(
            f"The columns {format_quoted(numbered)} are splits or runs, not models. If each row is "
            "a model, put their names in the index and pass the transpose, table.T. For the "
            "results of a search, call compare_search."
        )


def _check_not_metric_grid(roles: Roles) -> None:
    """Raise ValueError if the columns are all combinations of several names and metrics."""
    parts = {names.split_metric_suffix(name): name for name in roles.models}
    stems = dict.fromkeys(stem for stem, _ in parts)
    metrics = list(dict.fromkeys(metric for _, metric in parts))
    is_grid = min(len(stems), len(metrics)) > 1 and len(parts) == len(stems) * len(metrics)
    if is_grid and all(metrics):
        models = tuple(parts[stem, metrics[0]] for stem in stems)
        raise ValueError(
            f"The column names end in the metrics {format_quoted(metrics)}. Compare one at a time, "
            f"as in {roles.format_call(models=models, metrics=(metrics[0],))}. If all columns are "
            "models, list them in model=."
        )

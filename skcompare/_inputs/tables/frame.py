"""A table as named columns, and the role of each column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from skcompare._inputs import names
from skcompare._inputs.tables.columns import Column, combine_factors

Direction = bool | Mapping[str, bool] | None

#: The column name of an index that has no name.
PLAIN_INDEX = "index level 0"
#: The columns that the concatenation of one table per model adds.
MODEL_COLUMN, RUN_COLUMN = "<model>", "<run>"


class Unit(NamedTuple):
    """The type of thing that one score is measured on: a data set, a split, a run or a case."""

    name: str
    #: The function that takes such scores, and its parameter that names their column.
    function: str
    parameter: str

    def is_key_name(self, name: str) -> bool:
        """Return whether `name` is a listed name for the column of these units."""
        is_id = self.parameter == "case" and name.casefold() == "id"
        return is_id or names.get_role(name) == self.parameter


DATA_SET = Unit("data set", "compare_datasets", "dataset")
SPLIT = Unit("split", "compare_scores", "split")
RUN = Unit("run", "compare_scores", "run")
CASE = Unit("case", "compare_cases", "case")


@dataclass(frozen=True)
class Roles:
    """Column names by role. A role that is not assigned is empty."""

    unit: Unit
    #: The columns that together identify a unit.
    key: tuple[str, ...] = ()
    #: The column of model names in a long table, or the model columns of a wide one.
    model: str | None = None
    models: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    #: The score columns of a long table. Otherwise the names of the metrics.
    metrics: tuple[str, ...] = ()
    metric_column: str | None = None
    value_column: str | None = None
    #: The columns that other parameters name, such as `groups`.
    reserved: tuple[str, ...] = ()

    @classmethod
    def from_arguments(cls, unit: Unit, *, model: Any, **arguments: Any) -> Roles:
        """Return the roles that a public function's arguments name.

        A list as `model` names the `models` of a wide table. `arguments` are the other fields.
        """
        is_wide = _is_list(model)
        arguments["model"], arguments["models"] = (None, model) if is_wide else (model, None)
        for name in ("key", "run", "metrics", "models"):
            arguments[name] = _to_names(arguments[name])
        for name in ("model", "metric_column", "value_column"):
            arguments[name] = None if arguments[name] is None else str(arguments[name])
        return cls(unit, **arguments)

    @property
    def columns(self) -> list[str]:
        """The columns with a role, except for `metrics` and `reserved`."""
        single = [self.model, self.metric_column, self.value_column]
        return [*self.key, *self.models, *self.run, *(name for name in single if name is not None)]

    def format_call(self, **changes: Any) -> str:
        """Return the call that names these roles, after `changes`."""
        roles = replace(self, **changes)
        run = tuple(name for name in roles.run if name != RUN_COLUMN)
        arguments = {
            roles.unit.parameter: _to_argument(() if roles.key == (PLAIN_INDEX,) else roles.key),
            "model": list(roles.models) or (None if roles.model == MODEL_COLUMN else roles.model),
            **({"run": _to_argument(run)} if run else {}),
            "metric": _to_argument(roles.metrics),
            "metric_column": roles.metric_column,
            "value_column": roles.value_column,
        }
        text = ", ".join(f"{name}={value!r}" for name, value in arguments.items() if value)
        return f"{roles.unit.function}(..., {text})"


@dataclass(frozen=True)
class Frame:
    """Columns by name. Columns from a dict may differ in their length and their labels."""

    columns: Mapping[str, Column]
    #: The columns that came from an index, and so hold no scores.
    index: tuple[str, ...] = ()
    #: Whether the columns came from a dict or from pairs, whose keys usually are all models.
    is_dict: bool = False
    #: The roles that the form implies, if this is the concatenation of one table per model.
    implied: Roles | None = None
    #: Names in the input that may be those of the metric, such as the name of a series.
    metric_hints: tuple[str, ...] = ()
    #: Whether scikit-learn's scorers made the scores, and the mean fit time of each model.
    is_from_scorers: bool = False
    fit_times: Mapping[str, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def get_unassigned(self, roles: Roles) -> dict[str, Column]:
        """Return the columns that have no role in `roles`, other than that of a metric."""
        assigned = {*roles.columns, *roles.reserved}
        return {name: column for name, column in self.columns.items() if name not in assigned}

    def get_text_columns(self, roles: Roles) -> list[str]:
        """Return the names of the unassigned columns that contain text."""
        return [name for name, column in self.get_unassigned(roles).items() if column.is_text]

    def get_data_columns(self, roles: Roles) -> dict[str, Column]:
        """Return the unassigned columns except for an index, also one that was saved to a file.

        These are the columns that may contain scores.
        """
        columns = self.get_unassigned(roles)
        saved = (name for name in columns if names.get_role(name) == "index")
        index = {n for n in saved if columns[n].is_counter(n) and not columns[n].has_duplicates}
        return {n: column for n, column in columns.items() if n not in (*index, *self.index)}

    def count_distinct(self, column_names: Iterable[str]) -> int:
        """Return the number of distinct rows in these columns, or 1 if there are no columns."""
        factors = [self.columns[name].factor for name in column_names]
        return len(combine_factors(factors).labels) if factors else 1


def _is_list(argument: Any) -> bool:
    """Return whether `argument` is an iterable other than a string."""
    return isinstance(argument, Iterable) and not isinstance(argument, str)


def _to_names(argument: Any) -> tuple[str, ...]:
    """Return the column names in `argument`, which is None, one name or a list."""
    if argument is None:
        return ()
    return tuple(map(str, argument if _is_list(argument) else [argument]))


def _to_argument(columns: tuple[str, ...]) -> str | list[str]:
    """Return `columns` as a user would pass them: one name, or a list."""
    return columns[0] if len(columns) == 1 else list(columns)

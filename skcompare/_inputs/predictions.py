"""Validation of the `predictions` argument: its models, runs, repeats and response methods."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from skcompare._core.target import Target
from skcompare._inputs.column_names import are_informative_names, sort_by_output
from skcompare._inputs.model_names import check_model_names, index_by_model
from skcompare._inputs.names import get_role, is_counter
from skcompare._inputs.sample_columns import get_length
from skcompare._utils.arrays import convert_to_array, has_no_fractional_part, validate_array
from skcompare._utils.encoding import get_ordered_categories
from skcompare._utils.frames import get_column_names, get_struct_fields, is_frame
from skcompare._utils.text import COMPARE_CASES_HINT, format_list, format_quoted
from skcompare._utils.typing import Array, IntArray
from skcompare.metrics._prediction import RESPONSE_METHODS


@dataclass(frozen=True)
class PredictionArray:
    """One array of the `predictions` argument, for one model, run, response method and repeat."""

    model: str
    #: The seed of the training run, or None if the model has a single run.
    run: Any
    #: The response method, if `predictions` names it.
    method: str | None
    #: The expression for this array in error messages, such as "predictions['a'][42]".
    path: str
    #: Any array-like before `validate`, and a NumPy array after it.
    values: Any
    #: The column names of a frame, or the name of a series.
    columns: Sequence[str] = ()
    #: The categories in ascending order, if `values` was an ordered categorical.
    categories: Sequence[Any] | None = None
    #: Whether `values` had shape (n_samples, 1).
    is_column: bool = False
    #: The index of the cross-validation repeat.
    repeat: int = 0

    def split_by_repeat(self, n_samples: int) -> list[Self]:
        """Return one array per repeat for shape (n_repeats, n_samples, ...), and else `[self]`."""
        values = self.values
        if get_length(values) in (None, 0, n_samples) or issparse(values) or is_frame(values):
            return [self]
        if not all(get_length(item) == n_samples for item in values):
            return [self]
        return [
            replace(self, values=item, repeat=repeat, path=f"{self.path}[{repeat}]")
            for repeat, item in enumerate(values)
        ]

    def validate(self, tested: IntArray) -> Self:
        """Return a copy with `values` as a finite array of 1 or 2 dimensions, or raise ValueError.

        Entries outside the indices `tested` may be missing, and are replaced by a placeholder. A
        single column becomes 1-D. `columns`, `categories` and `is_column` record the original form.
        """
        values = convert_to_array(self.values.toarray() if issparse(self.values) else self.values)
        if len(tested) < len(values):
            indices = np.full(len(values), tested[0])
            indices[tested] = tested
            values = values[indices]
        try:
            array = validate_array(values, self.path)
        except ValueError as error:
            error.add_note(
                "A prediction may be missing only for a sample that cv does not test. Omit a "
                "model that failed or was eliminated from a race."
            )
            raise
        if array.ndim > 2:
            raise ValueError(
                f"{self.path} must have one or two dimensions, after any first one for the "
                f"repeats; got {array.shape}."
            )
        return replace(
            self,
            values=deepcopy(array),  # The result outlives the call.
            columns=get_field_names(self.values) or self._get_series_name(),
            is_column=array.ndim < values.ndim,
            categories=get_ordered_categories(self.values),
        )

    def _get_series_name(self) -> list[str]:
        """Return `[name]` for a series, whose name may be a class, unless it names the model.

        Otherwise return an empty list.
        """
        name = getattr(self.values, "name", None)
        if isinstance(name, str) and name not in ("", self.model):
            return [name]
        return []


def get_field_names(values: Any) -> list[str]:
    """Return the column names of a frame or a polars struct, and otherwise an empty list."""
    return [str(name) for name in get_column_names(values) or get_struct_fields(values)]


def validate_predictions(predictions: Any, y_true: Any) -> list[PredictionArray]:
    """Return one record for each model, run and response method in `predictions`.

    A saved index column is dropped. Raise ValueError for an entry that may not be a model, such as
    a copy of `y_true` or a column of ids. `PredictionArray.validate` checks the values later.
    """
    if y_true is None:
        raise TypeError(f"y_true is None. {COMPARE_CASES_HINT}")
    models = index_by_model(predictions, "predictions")
    if is_frame(predictions):
        models = {name: c for name, c in models.items() if not _is_saved_index(name, c)}
        check_model_names([str(name) for name in models])
    reasons = _find_non_models(models, y_true, is_frame(predictions))
    if reasons:
        problems = format_list(f"'{name}' {reason}" for name, reason in reasons.items())
        others = [name for name in models if name not in reasons]
        advice = "Pass the predictions of at least 2 models"
        if len(others) > 1:
            advice = (
                f"To compare {format_quoted(others)}, pass "
                f"{{name: predictions[name] for name in {others!r}}}"
            )
        raise ValueError(
            f"Cannot infer the models: {problems}. {advice}. To keep such a column as a model, "
            "pass a dict in which it has another name."
        )
    return [array for name, value in models.items() for array in _unpack_model(name, value)]


def _is_saved_index(name: Any, column: Any) -> bool:
    """Return whether `column` has the `name` of an index written to a file, and unique integers."""
    if get_role(str(name)) != "index":
        return False
    values = convert_to_array(column)
    return values.dtype.kind in "iu" and len(np.unique(values)) == len(values)


def _find_non_models(models: Mapping[Any, Any], y_true: Any, from_frame: bool) -> dict[Any, str]:
    """Return the reason for each entry of `models` that may be the target, an id or metadata.

    `from_frame` states that `models` are the columns of a frame. Otherwise only an entry that is
    named like the target and equals `y_true` is reported.
    """
    has_extra_column = from_frame and len(models) > 2
    y = convert_to_array(y_true).squeeze()
    has_numeric_target = y.size > 0 and isinstance(y.flat[0], Real)
    reasons = {}
    for name, column in models.items():
        role = get_role(str(name))
        has_target_name = role == "target" or name == getattr(y_true, "name", None)
        if not (from_frame or has_target_name):
            continue
        values = convert_to_array(column)
        is_integer = values.dtype.kind in "iuf" and has_no_fractional_part(values)
        if (has_target_name or has_extra_column) and np.array_equal(values, y):
            reasons[name] = "is equal to y_true"
        elif not from_frame:
            continue
        elif role == "metadata":
            reasons[name] = "has the name of a weight, group or date column"
        elif is_counter(str(name)) and (is_integer or _is_unique_text(values)):
            reasons[name] = "has the name of an id or a counter"
        elif has_extra_column and is_integer and len(values) > 9 and np.all(np.diff(values) == 1):
            reasons[name] = "holds consecutive integers"
        elif has_extra_column and has_numeric_target and _is_text_or_date(column, values):
            reasons[name] = "is not numeric, unlike y_true"
    return reasons


def _is_unique_text(values: Array) -> bool:
    """Return whether `values` are distinct strings."""
    return all(isinstance(v, str) for v in values.flat) and len(set(values.flat)) == len(values)


def _is_text_or_date(column: Any, values: Array) -> bool:
    """Return whether `values` are text or dates, unless `column` is an ordered categorical."""
    # Ordered categories can be scores.
    is_match = values.size > 0 and isinstance(values.flat[0], str | date | np.datetime64)
    return is_match and not get_ordered_categories(column)


def _unpack_model(name: Any, value: Any) -> Iterator[PredictionArray]:
    """Yield the arrays in `value`: an array, a dict by method, or a dict of either by seed.

    Raise TypeError for an estimator, and ValueError for invalid keys or no predictions.
    """
    path = f"predictions[{name!r}]"
    if hasattr(value, "fit"):
        raise TypeError(f"{path} is an estimator. Pass its predictions, or call compare.")
    if isinstance(value, Mapping) and not value.keys() & RESPONSE_METHODS.keys():
        if invalid := [k for k in value if isinstance(k, str) and not any(map(str.isdigit, k))]:
            raise ValueError(
                f"The keys of {path} must be seeds, or among {format_quoted(RESPONSE_METHODS)}; "
                f"got {format_quoted(invalid)}. Pass the scores of classes as the columns of one "
                "frame."
            )
        runs = {seed: (f"{path}[{seed!r}]", run) for seed, run in value.items()}
    else:
        runs = {None: (path, value)}
    if not runs or any(run is None for _, run in runs.values()):
        raise ValueError(f"{path} contains no predictions.")
    for seed, (path, run) in runs.items():
        if not isinstance(run, Mapping):
            yield PredictionArray(str(name), seed, None, path, run)
        elif run and run.keys() <= RESPONSE_METHODS.keys():
            for method, values in run.items():
                yield PredictionArray(str(name), seed, method, f"{path}[{method!r}]", values)
        else:
            raise ValueError(f"The keys of {path} must be among {format_quoted(RESPONSE_METHODS)}.")


def align_output_columns(
    arrays: Sequence[PredictionArray], y_true: Any, y: Array
) -> list[PredictionArray]:
    """Return `arrays` with named columns in a common order, if `y_true` has several outputs.

    `y` is `y_true` as an array. The order is that of the names of `y_true`, or else of the first
    array with informative names. Only `values` is reordered, and nothing is if some array is 1-D.
    Raise ValueError if informative names do not match.
    """
    if y.ndim == 1 or any(array.values.ndim == 1 for array in arrays):
        return list(arrays)
    name_lists = [get_field_names(y_true), *(array.columns for array in arrays)]
    names = next(filter(are_informative_names, name_lists), name_lists[0])
    return [
        replace(a, values=sort_by_output(a.values, a.columns, names, a.path)) if a.columns else a
        for a in arrays
    ]


def restore_column_shape(y_true: Any, target: Target, arrays: Sequence[PredictionArray]) -> Target:
    """Return `target` such that custom scorers receive shape (n, 1) if `y_true` had that shape.

    Raise ValueError if one of `arrays` is then 1-D, since a scorer would broadcast the two. For any
    other shape of `y_true`, return `target` unchanged.
    """
    if target.values.ndim > 1 or convert_to_array(y_true).ndim == 1:
        return target
    if flat_paths := [a.path for a in arrays if a.values.ndim == 1 and not a.is_column]:
        raise ValueError(
            f"y_true has shape (n, 1), but {flat_paths[0]} has shape (n,). Give both the shape "
            "that your scorer expects."
        )
    return target.attach_original(target.values[:, None])

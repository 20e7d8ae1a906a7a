"""Validation of `X` and `y`, and selection of the samples of a split."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import indexable

from skcompare._core.design import Design, Split
from skcompare._core.target import Target
from skcompare._inputs.estimators import are_feature_sets
from skcompare._inputs.sample_columns import check_columns, encode_clusters, get_length
from skcompare._inputs.survival import convert_survival_target
from skcompare._utils.arrays import has_no_fractional_part, validate_array
from skcompare._utils.encoding import get_ordered_categories
from skcompare._utils.frames import get_column_names, get_index, is_arrow
from skcompare._utils.indexing import copy_with_elements, has_mutable_elements, take_rows
from skcompare._utils.sklearn_compat import select_by_index
from skcompare._utils.typing import IntArray

#: `cross_validate` does not index these parameters, even if their length is that of X.
_VALIDATION_PARAMS = "X_val", "y_val", "sample_weight_val"


@dataclass(frozen=True)
class Data:
    """The validated data, with `X` and `y` in the form that estimators receive."""

    X: Any
    y: Any
    target: Target
    #: The cluster code of each sample, as in `Design.clusters`.
    clusters: IntArray
    #: Whether the clusters are dates.
    is_time_indexed: bool = False
    #: Whether `X` contains objects such as lists, which a copy of its rows would share.
    has_mutable_cells: bool = False
    #: The features by model name, if they differ between models. `X` is then the first value.
    feature_sets: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n_samples(self) -> int:
        """The number of samples."""
        return len(self.clusters)

    @property
    def is_grouped(self) -> bool:
        """Whether some cluster has several samples."""
        return bool(self.clusters.max() + 1 < self.n_samples)

    def build_design(self, splits: Sequence[Split]) -> Design:
        """Return the design of `splits` on these samples."""
        return Design.from_splits(splits, self.clusters, self.is_time_indexed)

    def take_features(self, indices: IntArray, columns: IntArray | None = None) -> Any:
        """Return a copy of `X[indices]`, which an estimator may overwrite.

        For a precomputed kernel or distance, `columns` holds the indices of the training samples.
        Raise ValueError if such an `X` is not square.
        """
        if columns is None:
            features = take_rows(self.X, indices)
            return copy_with_elements(features) if self.has_mutable_cells else features
        if getattr(self.X, "shape", None) != (self.n_samples, self.n_samples):
            raise ValueError("A precomputed kernel or distance must be a square matrix.")
        if isinstance(self.X, np.ndarray):
            return self.X[np.ix_(indices, columns)]
        return select_by_index(select_by_index(self.X, indices), columns, axis=1)

    def take_y(self, indices: IntArray) -> Any:
        """Return `y[indices]`, or None if `y` is None."""
        return None if self.y is None else take_rows(self.y, indices)

    def list_sample_tables(self, fit_params: Iterable[Any]) -> list[Any]:
        """Return y, each feature set, and those `fit_params` that have one entry per sample."""
        y = self.target.values if self.target.codes is None else self.target.codes
        features = [X for _, X in sorted(self.feature_sets.items())] or [self.X]
        tables = y, *features, *fit_params
        return [table for table in tables if get_length(table) == self.n_samples]

    def take_params(self, params: Mapping[str, Any], indices: IntArray) -> dict[str, Any]:
        """Return `params` with each per-sample value taken at `indices`, like `cross_validate`.

        A value is per-sample if its length is `n_samples`, unless it is a validation set such as
        `X_val`.
        """
        return {
            name: take_rows(indexable(value)[0], indices)
            if get_length(value) == self.n_samples and name not in _VALIDATION_PARAMS
            else value
            for name, value in params.items()
        }


def validate_data(
    X: Any,
    y: Any,
    estimator_type: str | None,
    *,
    groups: Any = None,
    time: Any = None,
    metrics: Sequence[Any] = (),
) -> Data:
    """Return the data arguments of `compare` as one record, or raise TypeError or ValueError.

    Parameters
    ----------
    X : array-like, or dict of array-likes by model name
    y : array-like or None
    estimator_type : {"classifier", "regressor"} or None
    groups, time : array-like of shape (n_samples,), optional
    metrics : sequence
        The entries of `scoring`, which determine whether `y` is a survival target.
    """
    model_names = list(X) if are_feature_sets(X) else []
    tables = {name: _convert_array_like(table) for name, table in get_named_features(X).items()}
    for name, table in tables.items():
        if get_length(table) is None:
            type_name = type(table).__name__
            raise TypeError(f"{name} must be an array, a frame or a list of rows; got {type_name}.")
    y = _convert_array_like(y)
    if y is None and estimator_type is not None:
        raise ValueError(f"A {estimator_type} requires y to be passed, but the target y is None.")
    check_columns({**tables, "y": y, "groups": groups, "time": time})

    *features, y = indexable(*tables.values(), convert_survival_target(y, metrics))
    if y is None or issparse(y):
        target = Target(deepcopy(y))
    else:
        target = validate_target(y, "y", estimator_type == "classifier")
        y = _convert_for_estimators(y, target)
        is_plain = isinstance(y, list | tuple) or (isinstance(y, np.ndarray) and y.ndim == 1)
        if not is_plain:
            target = target.attach_original(y)
    return Data(
        features[0],
        y,
        target,
        encode_clusters(groups, time, get_length(features[0]) or 0),
        is_time_indexed=time is not None,
        has_mutable_cells=any(map(has_mutable_elements, features)),
        feature_sets=dict(zip(model_names, features, strict=False)),
    )


def validate_target(y: Any, parameter: str, is_classification: bool) -> Target:
    """Return a copy of `y` as a `Target`. Errors refer to `y` by the name `parameter`.

    Classes are encoded only for a 1-D `y` if `is_classification`. Raise ValueError for missing
    values, or for class labels with a fractional part.
    """
    # The result outlives the call, and the caller may then modify y.
    values = deepcopy(validate_array(y, parameter))
    index = get_index(y)
    if not is_classification or values.ndim > 1:
        for field_name in values.dtype.names or ():
            validate_array(
                values[field_name], f"{parameter}['{field_name}']"
            )  # Rejects missing values.
        return Target(values, index=index, label_names=tuple(get_column_names(y)))
    if not has_no_fractional_part(values):
        raise ValueError(
            f"This is a comparison of classifiers, but {parameter} contains continuous numbers "
            f"such as {values[values % 1 > 0][0]}. Pass class labels, or regressors and their "
            "metrics."
        )
    order = get_ordered_categories(y)
    return replace(
        Target.from_labels(values), index=index, ordered_labels=tuple(order) if order else None
    )


def get_named_features(X: Any) -> dict[str, Any]:
    """Return each feature set in `X` by the expression for it in errors: "X" or "X['name']"."""
    if are_feature_sets(X):
        return {f"X['{name}']": table for name, table in X.items()}
    return {"X": X}


def _convert_array_like(value: Any) -> Any:
    """Convert an object that only implements `__array__`, which scikit-learn accepts too."""
    if get_length(value) is None and hasattr(value, "__array__"):
        return np.asarray(value)
    return value


def _convert_for_estimators(y: Any, target: Target) -> Any:
    """Convert an Arrow `y`, or a numeric one of object dtype, since scikit-learn rejects both.

    Return any other `y` unchanged.
    """
    if is_arrow(y):
        return target.values
    if not target.is_numeric or isinstance(y, list | tuple) or np.asarray(y).dtype != object:
        return y
    if hasattr(y, "astype"):
        return y.astype(target.values.dtype)
    return target.values

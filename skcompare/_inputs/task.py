"""Inference of the task, classification or regression, and validation of predicted labels."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.target import Target
from skcompare._inputs.predictions import PredictionArray
from skcompare._inputs.scoring import Scoring, list_scoring_entries
from skcompare._utils.arrays import has_no_fractional_part, is_string_array
from skcompare._utils.sklearn_compat import is_made_scorer
from skcompare._utils.typing import Array
from skcompare.metrics._base import Metric
from skcompare.metrics._by_row import ByRow
from skcompare.metrics._catalog import METRICS, find_metric_name

#: scikit-learn's regression metrics that are not in `METRICS`.
_OTHER_REGRESSION_METRICS = {
    "explained_variance",
    "neg_max_error",
    "neg_median_absolute_error",
    "d2_absolute_error_score",
}
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
#: With more integer classes than this, a diagnostic states that the task was inferred.
_MAX_CLASSES_WITHOUT_DIAGNOSTIC = 10


def is_classification(y: Array, arrays: Sequence[PredictionArray], scoring: Scoring | None) -> bool:
    """Return whether the task is classification, from `scoring` or else from `y` and `arrays`.

    A continuous `y` always gives False. Raise ValueError if `scoring` is None and the task is
    ambiguous, or if a text `y` appears to be a regression target.
    """
    entries = [
        find_metric_name(e) if is_made_scorer(e) else e for e in list_scoring_entries(scoring)
    ]
    resolved = [METRICS.get(entry, entry) if isinstance(entry, str) else entry for entry in entries]
    # A custom function, in a scorer or in by_row, may be for either task.
    metrics = [m for m in resolved if isinstance(m, str | Metric) and not isinstance(m, ByRow)]
    is_regression = bool(metrics) and all(map(_is_regression_metric, metrics))
    if is_string_array(y) and (scoring is None or is_regression):
        _reject_numeric_text(y, is_regression)
    if scoring is None:
        _check_task_is_unambiguous(y, arrays)

    if is_regression or not (
        is_string_array(y) or (y.dtype.kind in "biuf" and has_no_fractional_part(y))
    ):
        return False
    n_values = len(np.unique(y))
    if metrics or n_values <= 2 or any(array.values.ndim > y.ndim for array in arrays):
        return True
    # A custom scorer gets y unchanged in either task, and nearly unique values cannot stratify.
    if scoring is not None and n_values > max(20, len(y) / 4):
        return False
    return all(has_no_fractional_part(array.values) for array in arrays)


def _is_regression_metric(metric: str | Metric) -> bool:
    """Return whether `metric`, a record or a scikit-learn name, applies to continuous targets."""
    if isinstance(metric, str):
        return metric in _OTHER_REGRESSION_METRICS
    return metric.is_loss and "predict" in metric.response_methods


def _reject_numeric_text(y: Array, is_regression: bool) -> None:
    """Raise ValueError if the text `y` is a regression target, or mostly holds decimal numbers."""
    values = np.unique(y).astype(str).tolist() if y.dtype != object else list(set(y.flat))
    numbers = [value for value in values if _NUMBER.fullmatch(value)]
    fractions = [value for value in numbers if set(value) & set(".,%")]
    if is_regression or (fractions and 2 * len(numbers) > len(values) > 2):
        raise ValueError(
            f"y_true contains text, such as {(fractions or numbers or values)[0]!r}. For "
            "regression, convert it to numbers; a file with decimal commas needs decimal=','. For "
            "classification, pass a metric such as scoring='accuracy'."
        )


def _check_task_is_unambiguous(y: Array, arrays: Sequence[PredictionArray]) -> None:
    """Raise ValueError if the types of `y` and `arrays` imply neither accuracy nor R²."""
    has_two_columns = y.shape[1:] == (2,) or len(y.dtype.names or ()) == 2
    if has_two_columns and all(array.values.ndim == 1 for array in arrays):
        raise ValueError(
            "y_true has two columns, but each prediction has one. If they are the event and the "
            "time of survival data, pass scoring='c_index'."
        )
    if is_string_array(y) or y.dtype == bool:
        return
    numeric = [
        a.values for a in arrays if a.values.shape == y.shape and not is_string_array(a.values)
    ]
    fractional = [values for values in numeric if not has_no_fractional_part(values)]
    if y.dtype.kind not in "iuf":
        reason = f"it holds neither numbers nor text, but {y.flat[0]!r:.40}"
    elif _has_rounding_error(y) or (
        has_no_fractional_part(y) and any(map(_has_rounding_error, fractional))
    ):
        reason = "it or the predictions differ from integers by rounding error only"
    elif not has_no_fractional_part(y) or not numeric or len(np.unique(y)) <= 2:
        return
    elif fractional and y.max() > 1 and all(a.min() >= 0 and a.max() <= 1 for a in fractional):
        reason = "it holds integers, and the predictions may be probabilities"
    elif y.ndim > 1 and not fractional:
        reason = "it has several columns of integers"
    else:
        return
    raise ValueError(
        f"Cannot infer the task from y_true: {reason}. Pass a metric, such as scoring='accuracy' "
        "for classification or scoring='r2' for regression."
    )


def _has_rounding_error(values: Array) -> bool:
    """Return whether `values` are close to integers, other than all zeros, but not equal."""
    if has_no_fractional_part(values):
        return False
    rounded = np.round(values)
    return bool(rounded.any() and np.abs(values - rounded).max() < 1e-5)


def diagnose_inferred_task(
    target: Target, arrays: Sequence[PredictionArray]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if an integer target without `scoring` may be meant for the other task."""
    has_integer_predictions = any(has_no_fractional_part(array.values) for array in arrays)
    if target.classes is not None:
        is_numeric = all(_NUMBER.fullmatch(str(label)) for label in target.classes)
        if is_numeric and target.n_classes > _MAX_CLASSES_WITHOUT_DIAGNOSTIC:
            yield Diagnostic("many_numeric_classes", {"n_classes": target.n_classes})
    elif (
        has_no_fractional_part(target.values)
        and has_integer_predictions
        and not target.is_multilabel
    ):
        yield Diagnostic("regression_inferred")


def find_predicted_labels(
    arrays: Sequence[PredictionArray],
) -> Iterator[tuple[PredictionArray, Array]]:
    """Yield each of `arrays` that may hold class labels, with its unique values."""
    for array in arrays:
        values = array.values
        if (
            values.ndim == 1
            and array.method in (None, "predict")
            and has_no_fractional_part(values)
        ):
            yield array, np.unique(values)


def check_predicted_labels(
    arrays: Sequence[PredictionArray], target: Target
) -> Iterator[Diagnostic]:
    """Raise ValueError for labels encoded unlike y, and yield a diagnostic for extra labels.

    This is a generator, so the checks run only when it is iterated.
    """
    assert target.classes is not None
    for array, labels in find_predicted_labels(arrays):
        prefix = f"The labels in {array.path} are"
        is_unknown = target.encode_labels(labels, prefix) >= target.n_classes
        if not is_unknown.any():
            continue
        unknown = labels[is_unknown]
        has_same_count = len(labels) == target.n_classes
        is_mismatch = is_unknown.all() or (has_same_count and len(labels) == 2)
        if target.is_numeric:
            is_shifted = has_same_count and np.ptp(1.0 * labels - target.classes) == 0
            is_mismatch |= is_shifted or np.isin(array.values, unknown).mean() > 0.5
        if is_mismatch:
            error = target.make_mismatch_error(labels, prefix)
            if target.is_numeric and target.n_classes > 2:
                raise ValueError(f"{error} If y_true is a regression target, pass scoring='r2'.")
            raise error
        values = {"model": array.model, "labels": unknown.tolist()}
        yield Diagnostic("unknown_predicted_labels", values)

"""Conversion of prediction arrays to response methods: labels, scores and probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from skcompare._core.target import Target
from skcompare._inputs.column_names import are_informative_names, find_named_class, sort_by_class
from skcompare._inputs.predictions import PredictionArray
from skcompare._utils.arrays import has_no_fractional_part
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array
from skcompare.metrics._prediction import Prediction


def build_predictions(
    arrays: Iterable[PredictionArray], target: Target, needs_scores: bool
) -> dict[str, list[Prediction]]:
    """Return the runs of each model, with every response method that its `arrays` can represent.

    `needs_scores` states that some metric may use scores instead of labels. A single column of
    scores is for the positive class of `target`. `arrays` are those of one repeat, and a run is one
    training seed. An array with a `method` represents only that method, except that probabilities
    serve as scores too. Raise ValueError if the class of a column is ambiguous.
    """
    responses: dict[str, dict[Any, dict[str, Array]]] = {}
    for array in arrays:
        run = responses.setdefault(array.model, {}).setdefault(array.run, {})
        if array.method == "predict_log_proba":
            array = replace(array, values=np.exp(array.values), method="predict_proba")
        inferred = _infer_responses(array, target, needs_scores)
        if array.method == "predict_proba" and "predict_proba" in inferred:
            # Probabilities serve as scores too, unless `decision_function` is passed.
            run.setdefault("decision_function", inferred["decision_function"])
        if array.method:
            inferred = {m: values for m, values in inferred.items() if m == array.method}
        if target.original is not None and array.is_column and "predict" in inferred:
            inferred["predict"] = array.values[:, None]
        run |= inferred
    for model, runs in responses.items():
        _check_runs_are_not_classes(model, runs, target)

    estimator_type, classes = "regressor", target.classes
    if target.n_classes or target.is_multilabel:
        estimator_type = "classifier"
        # Scorers recognize a multilabel classifier by its 2-D `classes_`.
        if not target.n_classes:
            classes = np.tile([0, 1], (target.values.shape[1], 1))
    return {
        model: [Prediction(run, estimator_type, classes) for run in runs.values()]
        for model, runs in responses.items()
    }


def _check_runs_are_not_classes(
    model: str, runs: Mapping[Any, Mapping[str, Array]], target: Target
) -> None:
    """Raise ValueError if `runs` is a dict by class instead of a dict by seed."""
    columns = [run.get("predict", np.array([])) for run in runs.values()]
    if len(runs) < 2 or any(c.dtype.kind != "f" or c.shape != target.values.shape for c in columns):
        return
    matrix = np.column_stack(columns)
    with np.errstate(over="ignore"):
        are_probabilities = any(map(_sum_to_one, [matrix, matrix / 100, np.exp(matrix)]))
    if len(runs) == target.n_classes and are_probabilities:
        raise ValueError(
            f"The entries {format_quoted(runs)} of '{model}' sum to 1 for each sample, so they are "
            "classes and not training runs. Pass them as the columns of one frame."
        )


def _infer_responses(
    array: PredictionArray, target: Target, needs_scores: bool
) -> dict[str, Array]:
    """Return the values of `array` under each response method that they can represent.

    "predict" is always present. Scores for a classification `target` add "decision_function", and
    probabilities also "predict_proba", with their columns in class order. Raise ValueError if the
    classes of the columns are ambiguous.
    """
    values = array.values
    inferred = {"predict": array.values}
    if (
        array.categories
        and target.n_classes == 2
        and needs_scores
        and not _are_labels(array, target)
    ):
        scores, _ = _convert_single_column(replace(array, values=_rank_categories(array)), target)
        return inferred | {"decision_function": scores}
    if values.dtype.kind not in "biuf" or not (target.n_classes or target.is_multilabel):
        return inferred
    are_probabilities = values.min() >= 0 and values.max() <= 1
    if target.is_multilabel:
        scores = probabilities = values
    elif values.ndim == 2:
        if values.shape[1] == 2 and needs_scores:
            _check_two_columns(array, target)
        scores = probabilities = sort_by_class(values, array.columns, target, array.path)
        _check_column_order(array, probabilities, target)
        are_probabilities &= _sum_to_one(values)
        if values.shape[1] == 2:
            scores = probabilities[:, 1] - (0.0 if are_probabilities else probabilities[:, 0])
    elif target.n_classes == 2 and (needs_scores or target.is_numeric):
        scores, probabilities = _convert_single_column(array, target)
    else:
        return inferred
    inferred["decision_function"] = scores
    if are_probabilities:
        return inferred | {"predict_proba": probabilities}
    return inferred


def _are_labels(array: PredictionArray, target: Target) -> bool:
    """Return whether the categories of `array` are class labels, or ascending numbers."""
    assert array.categories is not None
    assert target.classes is not None
    if array.values.dtype.kind in "biuf":
        return list(array.categories) == sorted(array.categories)
    return set(array.categories) <= set(target.classes.tolist())


def _rank_categories(array: PredictionArray) -> Array:
    """Return the index of each value's category, plus 0.5 so that none equals a label."""
    assert array.categories is not None
    distinct, codes = np.unique(array.values, return_inverse=True)
    return np.array([array.categories.index(value) for value in distinct.tolist()])[codes] + 0.5


def _sum_to_one(values: Array) -> bool:
    """Return whether every row of `values` sums to approximately 1."""
    # The tolerance allows for probabilities that were rounded in a file.
    return bool(np.abs(values.sum(axis=1) - 1).max() < 0.02)


def _check_two_columns(array: PredictionArray, target: Target) -> None:
    """Raise ValueError if the two columns may be runs, or ids and scores, instead of classes."""
    values = array.values
    integer_columns = filter(has_no_fractional_part, values.T)
    if any(len(np.unique(column)) == len(column) > 9 for column in integer_columns):
        problem = "One column of {} may hold ids"
    elif are_informative_names(array.columns) or array.method == "decision_function":
        return
    elif values.min() >= 0 and values.max() <= 1 and not _sum_to_one(values):
        problem = "The two columns of {} do not sum to 1, so they may not be the two classes"
    elif _are_both_columns_increasing(values, target):
        problem = "Both columns of {} increase with one class, so they may not be the two classes"
    else:
        return
    raise ValueError(
        f"{problem.format(array.path)}. Pass the scores of the positive class alone, or a dict by "
        "seed for several runs."
    )


def _are_both_columns_increasing(values: Array, target: Target) -> bool:
    """Return whether both columns increase with one class, by over half a standard deviation.

    Return False unless `target` has two classes with at least 10 samples each.
    """
    is_second = target.codes == 1
    if target.n_classes != 2 or min(np.sum(is_second), np.sum(~is_second)) < 10:
        return False
    mean_differences = values[is_second].mean(axis=0) - values[~is_second].mean(axis=0)
    are_large = np.all(np.abs(mean_differences) > values.std(axis=0) / 2)
    return bool(are_large and mean_differences.prod() > 0)


def _check_column_order(array: PredictionArray, matrix: Array, target: Target) -> None:
    """Raise ValueError if `matrix` is more accurate with its columns in category order.

    scikit-learn sorts the classes, whereas other libraries follow the order of the categories. The
    check is skipped if `labels` or the column names give the order.
    """
    assert target.classes is not None
    labels = target.classes.tolist()
    order = [labels.index(label) for label in target.ordered_labels or () if label in labels]
    if target.label_codes or are_informative_names(array.columns) or len(order) != matrix.shape[1]:
        return
    predicted = matrix.argmax(axis=1)
    if np.sum(np.take(order, predicted) == target.codes) > np.sum(predicted == target.codes):
        raise ValueError(
            f"The columns of {array.path} may follow the sorted classes, or the order of y's "
            "categories. Name them in a frame, or give the class of each with labels=."
        )


def _convert_single_column(array: PredictionArray, target: Target) -> tuple[Array, Array]:
    """Return the scores of the second class and the probabilities of both, from one column.

    The column is for the class in its name, or else for the positive class, or else for the second
    of two numeric classes. Raise ValueError if none applies. The probabilities are `1 - values` and
    `values`, even outside [0, 1].
    """
    assert target.classes is not None
    labels = target.classes.tolist()
    code = find_named_class(array.columns[0], labels, array.path) if array.columns else None
    if code is None:
        code = target.pos_label_code
    if code is None and not target.is_numeric:
        raise ValueError(
            f"{array.path} has one score for each sample, and it is unclear which of "
            f"{format_quoted(labels)} it is for. Name that class with pos_label=."
        )
    values = array.values if array.values.dtype.kind == "f" else array.values.astype(float)
    probabilities = np.column_stack([1 - values, values])
    # Predicted labels are not scores, so they do not depend on the positive class.
    if code == 0 and not (target.is_numeric and np.isin(values, labels).all()):
        return -values, probabilities[:, ::-1]
    return values, probabilities

"""A model's held-out predictions as arrays indexed by repeat and sample."""

from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import issparse

from skcompare._core.design import Design
from skcompare._core.target import Target
from skcompare._results import EvaluationResults, ModelPredictions
from skcompare._utils.arrays import convert_to_array
from skcompare._utils.checks import check_choice
from skcompare._utils.sklearn_compat import get_pos_label, get_response_methods
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array
from skcompare.metrics._prediction import RESPONSE_METHODS, Prediction

#: Probabilities come first, because they have the same scale in all models and can be blended.
_METHOD_PREFERENCE = "predict_proba", "decision_function", "predict_log_proba", "predict"


def collect_responses(results: EvaluationResults, model: str, method: str | None) -> list[Array]:
    """Return the responses of `model` to `method`, as one array for each training run.

    Each array has shape (n_repeats, n_samples, ...). If `method` is None, the first metric
    determines it. Raise ValueError if some fit has no stored response to `method`. Predicted
    survival times are negated. A one-column `decision_function` becomes two columns if the positive
    class can be the first.
    """
    runs = results.predictions[model].by_run
    fits = list(chain(*runs))
    stored = [name for name in _METHOD_PREFERENCE if all(name in fit.responses for fit in fits)]
    if method is not None:
        check_choice("method", method, RESPONSE_METHODS)
    elif stored:
        method = _select_default_method(results, model, stored)
    if method is None or method not in stored:
        contents = f"only {format_quoted(stored)}, not {method!r}," if stored else "no predictions"
        raise ValueError(
            f"The result stores {contents} for '{model}'. Add a metric that uses the response "
            "method to scoring, such as 'accuracy' for labels or 'neg_log_loss' for probabilities."
        )

    has_same_classes = len({str(fit.classes) for fit in fits}) == 1
    target = None if has_same_classes or method == "predict" else results.target
    tables = [
        _stack_by_repeat(results.design, [_extract_response(fit, method, target) for fit in run])
        for run in runs
    ]
    if results.target.n_classes and method == "predict":
        # CatBoost predicts labels of shape (n_samples, 1).
        return [table.reshape(table.shape[:2]) for table in tables]
    is_single_score = method == "decision_function" and tables[0].ndim == 2
    if is_single_score and _is_single_score_ambiguous(results):
        return [np.stack([-table, table], axis=-1) / 2 for table in tables]
    return tables


def _select_default_method(results: EvaluationResults, model: str, stored: list[str]) -> str:
    """Return the first of the `stored` methods that gives the first metric's scores of `model`.

    If the metric is not known to accept any of them, return the last of `stored`.
    """
    name, metric_scores = next(iter(results.metrics.items()))
    accepted: tuple[str, ...] = ()
    if metric_scores.metric:
        accepted = metric_scores.metric.response_methods
    elif metric_scores.function:
        accepted = get_response_methods(metric_scores.function)
    candidates = [method for method in stored if method in accepted]
    if not candidates:  # The scorer takes the fitted estimator, so its response method is unknown.
        return stored[-1]

    # A metric uses the first method that it accepts and the model has. AUC thus uses
    # `decision_function` even if there are probabilities. Whether those give the same scores
    # depends on their values, because they can saturate or be calibrated separately. Only
    # rescoring can tell, so it is limited to the methods that are preferred to the one used.
    used = min(candidates, key=accepted.index)
    for method in candidates[: candidates.index(used)]:
        if _has_same_scores(results, name, model, method):
            return method
    return used


def _has_same_scores(results: EvaluationResults, metric_name: str, model: str, method: str) -> bool:
    """Return whether the responses to `method` alone reproduce the stored scores of `model`.

    Return False if the metric is undefined for them. Raise ValueError if its scorer has changed.
    """
    results.check_scorer(metric_name)
    metric_scores = results.metrics[metric_name]
    predictions = [
        [replace(fit, responses={method: fit.responses[method]}) for fit in run]
        for run in results.predictions[model].by_run
    ]
    restricted = replace(results, predictions={model: ModelPredictions(predictions)})
    try:
        rescored = restricted.compute_scores(
            metric_name, metric_scores.scorer, metric_scores.weights
        )
    except ValueError:  # The metric is undefined for these responses.
        return False
    return rescored.has_same_scores(metric_scores)


def _is_single_score_ambiguous(results: EvaluationResults) -> bool:
    """Return whether the positive class of a binary target can be the first class.

    A one-column `decision_function` is for the second class, but `compare_predictions` interprets a
    single column as the score of the positive class. This is assumed for non-numeric labels. It is
    False for a target that is not binary.
    """
    target = results.target
    if target.classes is None or target.n_classes != 2:
        return False
    scorers = (
        metric_scores.function
        for metric_scores in results.metrics.values()
        if metric_scores.function
    )
    pos_labels = [get_pos_label(scorer) for scorer in scorers]
    return not target.is_numeric or target.pos_label_code == 0 or target.classes[0] in pos_labels


def _extract_response(prediction: Prediction, method: str, target: Target | None) -> Array:
    """Return the response of one fit to `method` as a dense array.

    If `target` is given, the array has one column for each of its classes. A class that was absent
    from the training set has probability 0. Predicted survival times are negated, so that they are
    risks.
    """
    response = prediction.responses[method]
    is_multilabel = issparse(response) or (isinstance(response, list) and method != "predict")
    values = (
        prediction.get_multilabel_response(method) if is_multilabel else convert_to_array(response)
    )
    if prediction.predicts_time:  # `compare_predictions` interprets the values as risks.
        return -values
    if target is None or target.classes is None:
        return values
    if method != "predict_proba":
        return prediction.get_class_scores(method, target)
    probabilities = np.zeros((len(values), target.n_classes), values.dtype)
    probabilities[:, target.encode_labels(prediction.classes)] = values
    return probabilities


def _stack_by_repeat(design: Design, responses: list[Array]) -> Array:
    """Combine `responses`, one for each split, into an array of shape (n_repeats, n_samples, ...).

    A sample without a prediction in a repeat is NaN in a numeric array, and None in any other.
    """
    stacked = np.concatenate(responses)
    shape = design.repeat_indices[-1] + 1, design.n_samples, *stacked.shape[1:]
    if len(stacked) == shape[0] * shape[1]:
        table = np.empty(shape, stacked.dtype)
    elif stacked.dtype.kind in "biuf":
        table = np.full(shape, np.nan, stacked.dtype if stacked.dtype.kind == "f" else float)
    else:
        table = np.full(shape, None)
    # A model that a race eliminated has responses for the first splits only.
    for repeat, split, values in zip(design.repeat_indices, design.splits, responses, strict=False):
        table[repeat, split.test] = values
    return table

"""The stored predictions of one fit, and an estimator that replays them to a scorer."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from skcompare._core.target import Target
from skcompare._utils.indexing import take_rows
from skcompare._utils.sklearn_compat import is_survival_time_predictor
from skcompare._utils.text import format_list
from skcompare._utils.typing import Array, IntArray

#: The response methods, each with a description of its output for error messages.
RESPONSE_METHODS = {
    "predict": "one label or value for each sample",
    "predict_proba": "one column of probabilities for each class, with rows that sum to 1",
    "decision_function": "one column of scores for each class, or a single column for two classes",
    "predict_log_proba": "logarithms of probabilities",
}


@dataclass(frozen=True)
class Prediction:
    """The output of one fitted model on its test samples.

    As in scikit-learn, a *response* is the output of a prediction method such as `predict_proba`.
    """

    #: The response of each method, by the name of the method.
    responses: Mapping[str, Any]
    #: The `estimator_type` tag and the `classes_` of the model.
    estimator_type: str | None
    classes: Any = None
    #: Whether the model predicts survival times instead of risks.
    predicts_time: bool = False

    @classmethod
    def from_estimator(cls, estimator: Any, compute_response: Callable[[str], Any]) -> Self:
        """Return a prediction that calls `compute_response(method)` on first use of a response."""
        return cls(
            LazyResponses(partial(hasattr, estimator), compute_response),
            get_tags(estimator).estimator_type,
            getattr(estimator, "classes_", None),
            predicts_time=is_survival_time_predictor(_unwrap_estimator(estimator)),
        )

    def select_method(self, methods: tuple[str, ...]) -> str:
        """Return the first of `methods` that has a response, or raise ValueError."""
        for method in methods:
            if method in self.responses:
                return method
        raise ValueError(
            f"The metric needs {format_list(methods, 'or')}, which the model does not provide: "
            f"{RESPONSE_METHODS[methods[0]]}."
        )

    def has_labels(self, target: Target) -> bool:
        """Return whether the model is a classifier whose `predict` returned only class labels.

        A label can be a class of `target` or of the model. Return False if there is no `predict`
        response, or if `target` has neither classes nor multilabel indicators.
        """
        if self.estimator_type != "classifier" or "predict" not in self.responses:
            return False
        if not (target.n_classes or target.is_multilabel):
            return False
        labels = self.responses["predict"]
        labels = labels.toarray() if issparse(labels) else np.asarray(labels)
        classes = [0, 1] if target.classes is None else target.classes.tolist()
        return set(np.unique(labels).tolist()) <= {*classes, *np.ravel(self.classes).tolist()}

    def take(self, indices: IntArray) -> Prediction:
        """Return the prediction for the samples at `indices`."""
        responses = {
            method: _take_response(response, indices) for method, response in self.responses.items()
        }
        return replace(self, responses=responses)

    def get_multilabel_response(self, method: str) -> Array:
        """Return a multilabel response to `method` as an array of shape (n_samples, n_labels).

        From a list with one array of scores for each label, take the last column of each array.
        """
        response = self.responses[method]
        if isinstance(response, list) and method != "predict":  # One 2D array for each label.
            return np.transpose([np.asarray(probabilities)[:, -1] for probabilities in response])
        return np.asarray(response.toarray() if issparse(response) else response)

    def get_class_scores(self, method: str, target: Target, positive_code: int = 1) -> Array:
        """Return the response to `method` with shape (n_samples, n_classes).

        The columns are in the order of `target.classes`. `positive_code` is the index of the
        positive class of a binary target. Raise ValueError if a class has no column. For a binary
        model, the first column is derived from the last (1 - p for probabilities, else the
        negation) if the response has one column or `positive_code` is 1. Columns of classes that
        are absent from `target` are dropped.
        """
        scores = np.asarray(self.responses[method])
        scores = scores.reshape(len(scores), -1)
        assert target.classes is not None
        has_same_classes = np.asarray(self.classes).tolist() == target.classes.tolist()
        codes = (
            np.arange(target.n_classes) if has_same_classes else target.encode_labels(self.classes)
        )
        if len(codes) == 2 and scores.shape[1] <= 1 + positive_code:
            # Like scikit-learn, use only the positive column: the two can round differently.
            last = scores[:, -1]
            scores = np.column_stack([1 - last if method == "predict_proba" else -last, last])
        if scores.shape[1] != len(codes):
            raise ValueError(
                f"The metric needs one column of scores for each of {len(codes)} classes, "
                f"but {method} returned {scores.shape[1]}."
            )
        if has_same_classes:
            return scores
        # Classes of the model that are absent from `target` have codes from `n_classes` upward.
        column_by_code = np.full(target.n_classes + len(codes), -1)
        column_by_code[codes] = np.arange(len(codes))
        columns = column_by_code[: target.n_classes]
        if columns.min() < 0:
            raise ValueError(
                f"The metric needs scores for class {target.format_classes(columns < 0)}, which "
                "the model was not trained on. Drop or merge that class, or use a metric of "
                "predicted labels."
            )
        return scores[:, columns]


class LazyResponses(dict[str, Any]):
    """A dict that calls `compute_response(method)` on the first lookup of each response.

    `method in responses` is `has_method(method)`, whether or not the response has been computed.
    """

    def __init__(
        self, has_method: Callable[[str], bool], compute_response: Callable[[str], Any]
    ) -> None:
        self._has_method = has_method
        self._compute_response = compute_response

    def __contains__(self, method: object) -> bool:
        return self._has_method(str(method))

    def __missing__(self, method: str) -> Any:
        return self.setdefault(method, self._compute_response(method))


class ReplayEstimator(BaseEstimator):
    """An estimator whose response methods ignore `X` and return the responses in `prediction`.

    It can replace the fitted model in a call of any scorer from `make_scorer`.
    """

    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.classes_ = prediction.classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.prediction.estimator_type
        return tags

    def __getattr__(self, name: str) -> Callable[[object], Any]:
        if name not in RESPONSE_METHODS or name not in self.prediction.responses:
            raise AttributeError(name)

        def get_response(X: object) -> Any:
            # Copy, because a custom metric may clip or round its input in place.
            return deepcopy(self.prediction.responses[name])

        # Scorers use the name of the method to select the positive column.
        get_response.__name__ = name
        return get_response


def _unwrap_estimator(estimator: Any) -> Any:
    """Return the final estimator inside any nesting of fitted searches and pipelines."""
    if isinstance(estimator, Pipeline):
        return _unwrap_estimator(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return _unwrap_estimator(estimator.best_estimator_)
    return estimator


def _take_response(response: Any, indices: IntArray) -> Any:
    """Return the entries of `response` for the samples at `indices`."""
    # Multilabel probabilities are a list with one 2D array for each label.
    if isinstance(response, list) and getattr(response[0], "ndim", 0) == 2:
        return [probabilities[indices] for probabilities in response]
    return take_rows(response, indices)

"""Accessors for the private API of scikit-learn 1.9 and 1.10, and of scikit-survival.

No other module names a private attribute or function of these libraries. The tests of this module
fail if a release renames one.
"""

import inspect
from collections.abc import Callable
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring, get_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

#: The private class that `make_scorer` and `get_scorer` instantiate.
_SCORER_CLASS = type(get_scorer("accuracy"))
_MULTIMETRIC_SCORER_CLASS = type(check_scoring(scoring=["accuracy"]))

_METRIC_NAME_BY_SCORE_METHOD = {
    ClassifierMixin.score: "accuracy",
    KNeighborsClassifier.score: "accuracy",
    DummyClassifier.score: "accuracy",
    DummyRegressor.score: "r2",
    RegressorMixin.score: "r2",
}
#: By qualified name, so that CatBoost need not be imported.
_METRIC_NAME_BY_CATBOOST_METHOD = {
    "CatBoostClassifier.score": "accuracy",
    "CatBoostRegressor.score": "r2",
}


def is_made_scorer(scorer: object) -> bool:
    """Return whether `scorer` is from `make_scorer` or `get_scorer`.

    Such a scorer uses only the predictions of an estimator. The other accessors require one.
    """
    return type(scorer) is _SCORER_CLASS


def get_score_function(scorer: Any) -> Callable[..., Any]:
    """Return the `score_func` that was passed to `make_scorer`."""
    return scorer._score_func


def is_loss_scorer(scorer: Any) -> bool:
    """Return whether `scorer` was made with `greater_is_better=False`."""
    return scorer._sign < 0


def get_scorer_kwargs(scorer: Any) -> dict[str, Any]:
    """Return the keyword arguments that `scorer` passes to its `score_func`.

    The dict is not a copy, so assigning to it changes `scorer`.
    """
    return scorer._kwargs


def get_response_methods(scorer: Any) -> tuple[str, ...]:
    """Return the `response_method` of `scorer` as a tuple, in order of preference."""
    methods = scorer._response_method
    return (methods,) if isinstance(methods, str) else tuple(methods)


def get_pos_label(scorer: Any) -> Any:
    """Return the `pos_label` of `scorer`, or else the default of its `score_func`, or None."""
    kwargs = get_scorer_kwargs(scorer)
    if "pos_label" in kwargs:
        return kwargs["pos_label"]
    parameter = inspect.signature(get_score_function(scorer)).parameters.get("pos_label")
    if parameter is None or parameter.default is parameter.empty:
        return None
    return parameter.default


def has_sample_weight_parameter(scorer: Any) -> bool:
    """Return whether a search passes `sample_weight` to `scorer` if metadata routing is disabled.

    `scorer` can be any callable. A `**kwargs` parameter does not count.
    """
    if hasattr(scorer, "_accept_sample_weight"):
        return scorer._accept_sample_weight()
    return "sample_weight" in inspect.signature(scorer).parameters


def unwrap_multimetric_scorer(scorer: Any) -> Any:
    """Return the scorers by name if `check_scoring` combined them to `scorer`, or else `scorer`."""
    return scorer._scorers if isinstance(scorer, _MULTIMETRIC_SCORER_CLASS) else scorer


def get_default_metric_name(estimator: object) -> str | None:
    """Return "accuracy" or "r2" if `estimator.score` is known to compute it, and otherwise None.

    A pipeline has the metric of its last step, unless a subclass overrides `score`.
    """
    function = getattr(getattr(estimator, "score", None), "__func__", None)
    if isinstance(estimator, Pipeline) and _get_qualified_name(function) == "Pipeline.score":
        return get_default_metric_name(estimator.steps[-1][1])
    catboost_name = _METRIC_NAME_BY_CATBOOST_METHOD.get(_get_qualified_name(function))
    return _METRIC_NAME_BY_SCORE_METHOD.get(function, catboost_name)


def _get_qualified_name(function: object) -> str:
    """Return the `__qualname__` of `function`, or an empty string if it has none."""
    return getattr(function, "__qualname__", "")


def validate_constructor_params(estimator: Any) -> None:
    """Raise scikit-learn's error if a parameter of `estimator` violates its class's constraints."""
    estimator._validate_params()


def get_callbacks(estimator: object) -> list[Any]:
    """Return the callbacks that were passed to `estimator.set_callbacks`."""
    return list(getattr(estimator, "_skl_callbacks", ()))


def create_callback_context(estimator: Any, max_subtasks: int) -> Any:
    """Set up the callbacks of `estimator`, and return the root `CallbackContext` of its fit."""
    return estimator._init_callback_context(max_subtasks=max_subtasks)


def is_survival_time_predictor(estimator: object) -> bool:
    """Return whether `estimator` is a scikit-survival model that predicts times instead of risks.

    scikit-survival's `score` reads the same attribute.
    """
    return not getattr(estimator, "_predict_risk_score", True)


def uses_brute_force(estimator: Any) -> bool:
    """Return whether a fitted nearest-neighbors `estimator` searches without a tree."""
    return estimator._fit_method == "brute"


def select_by_index(data: Any, indices: Any, axis: int = 0) -> Any:
    """Return the rows (`axis=0`) or columns at `indices` of an array, sparse matrix or data frame.

    The result has the container type of `data`. A list supports `axis=0` only.
    """
    return _safe_indexing(data, indices, axis=axis)

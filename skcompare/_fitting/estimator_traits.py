"""Properties of a single estimator that are inferred from its library and its parameter names.

Each function takes the estimator and `params`, its `get_params(deep=False)`.
"""

from collections.abc import Mapping
from typing import Any

_BOOSTING_LIBRARIES = ("catboost", "lightgbm", "xgboost")
_KNOWN_LIBRARIES = ("sklearn", *_BOOSTING_LIBRARIES)
# These indicate neighbors and kernel methods, for which prediction can cost more than fitting.
_SLOW_PREDICTION_PARAMS = {"n_neighbors", "radius", "kernel"}


def is_from_library(estimator: Any, library: str) -> bool:
    """Return whether the class of `estimator` or a base class is from the package `library`."""
    return any(cls.__module__.partition(".")[0] == library for cls in type(estimator).__mro__)


def has_fast_prediction(estimator: Any, params: Mapping[str, Any]) -> bool:
    """Return whether `predict_proba` is known to be cheap relative to `fit`.

    The cost of a custom `predict_proba` is unknown.
    """
    method = getattr(estimator, "predict_proba", None)
    library = str(getattr(method, "__module__", "")).partition(".")[0]
    is_known = method is None or library in _KNOWN_LIBRARIES
    return is_known and _SLOW_PREDICTION_PARAMS.isdisjoint(params)


def find_unlimited_thread_param(estimator: Any, params: Mapping[str, Any]) -> str | None:
    """Return the name of the parameter that makes `estimator` use all cores, if there is one."""
    name = "thread_count" if is_from_library(estimator, "catboost") else "n_jobs"
    n_threads = params.get(name)
    if n_threads is None:  # None means all cores to a booster, and one core to scikit-learn.
        is_booster = any(is_from_library(estimator, library) for library in _BOOSTING_LIBRARIES)
        return name if is_booster else None
    return name if isinstance(n_threads, int) and n_threads < 0 else None

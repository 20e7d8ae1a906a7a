"""The estimator classes that have submodels, and the settings under which those are exact."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from skcompare._fitting.submodels.neighbors import derive_neighbor_models
from skcompare._fitting.submodels.ridge import derive_ridge_models
from skcompare.metrics._prediction import RESPONSE_METHODS

# LightGBM accepts aliases of its number of iterations, of its boosting type and of early stopping.
_LIGHTGBM_ALIAS = re.compile(r"iter|round|^(num|n)_trees?$|^boost(ing)?$|stop")
_CATBOOST_SIZE_PARAMS = "iterations", "n_estimators", "num_boost_round", "num_trees"
# These shrink earlier trees in later iterations, or select the number of trees.
_CATBOOST_INEXACT_PARAM = re.compile(
    r"^(model_shrink_|od_|snapshot_)|^(posterior_sampling|langevin|diffusion_temperature|"
    r"monotone_constraints|early_stopping_rounds|use_best_model|eval_fraction|save_snapshot|task_type)$"
)
# From this number of iterations, CatBoost has other defaults for leaf values and categories.
_CATBOOST_LARGE_SIZE = 200
# Any other fit parameter, such as `eval_set` or `callbacks`, may change the number of iterations.
_NEUTRAL_FIT_PARAMS = frozenset({"sample_weight", "categorical_feature", "cat_features", "verbose"})
# A larger `alpha` could overflow float32.
_MAX_ALPHA = 1e38


def _convert_count(value: Any) -> int | None:
    """Return the size for a number of trees, iterations or neighbors, or None if it is invalid."""
    is_valid = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    return int(value) if is_valid else None


def _convert_alpha(value: Any) -> float | None:
    """Return the size `-value` for a positive scalar penalty, and otherwise None.

    With alpha=0, collinear features would make the solver fail for the whole group.
    """
    is_number = isinstance(value, int | float | np.integer | np.float32)
    return -float(value) if is_number and 0 < value < _MAX_ALPHA else None


class SubmodelFamily(NamedTuple):
    """Estimators whose fit with the largest size, which one parameter sets, serves smaller ones."""

    #: The parameter, followed by its aliases.
    size_params: tuple[str, ...]
    #: Yields, for a fitted estimator and each size, a copy that predicts as a fit of that size.
    derive: Callable[..., Iterator[Any]]
    #: Whether that copy is exact, given the other parameters, the size and `n_train`.
    is_exact: Callable[[Mapping[str, Any], Any, int], bool] = lambda params, size, n_train: True
    #: Whether a fitted estimator contains its submodels, where only the fit reveals that.
    is_derivable: Callable[[Any], bool] = lambda fitted: True
    #: The parameters that `fit` does not read, with the values that submodels may differ in.
    prediction_params: Mapping[str, Collection[str]] = {}
    #: The size if no parameter sets it.
    default_size: int | None = None
    #: Sizes on different sides of this value are never served by one fit.
    threshold: int = 0
    #: Whether the fit time is proportional to the size.
    is_iterative: bool = True
    #: Returns the size for a value of the parameter, or None if that value needs a separate fit.
    convert_size: Callable[[Any], float | None] = _convert_count
    #: The fit parameters with which the copies are exact.
    allowed_fit_params: frozenset[str] = _NEUTRAL_FIT_PARAMS
    #: Whether `derive` takes the training X and y after the estimator and the sizes.
    needs_training_data: bool = False


def get_family(estimator: Any) -> SubmodelFamily | None:
    """Return the family of `estimator`, or None. A subclass may override anything, so has none."""
    cls = type(estimator)
    return _FAMILIES.get((cls.__module__.partition(".")[0], cls.__name__))


def _truncate_ensemble(fitted: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """Yield for each of `sizes` a copy of a scikit-learn ensemble with its first members only."""
    for size in sizes:
        submodel = copy(fitted)
        submodel.n_estimators = size
        for name in ("estimators_", "estimator_weights_", "estimators_features_"):
            if hasattr(fitted, name):
                setattr(submodel, name, getattr(fitted, name)[:size])
        yield submodel


def _select_stages(fitted: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """Yield for each of `sizes` a copy of `fitted` that predicts with its `staged_*` methods."""
    for size in sizes:
        submodel = copy(fitted)
        # Early stopping may have ended the fit, as it would have ended a separate one.
        for method in RESPONSE_METHODS if size < fitted.n_iter_ else ():
            if staged_method := getattr(fitted, f"staged_{method}", None):
                setattr(submodel, method, partial(_predict_stage, staged_method, size))
        yield submodel


def _predict_stage(staged_method: Callable[[Any], Iterator[Any]], size: int, X: Any) -> Any:
    """Return the response of `staged_method` on `X` after `size` iterations."""
    return next(islice(staged_method(X), size - 1, None))


def _bind_size(
    get_arguments: Callable[[int], dict[str, Any]], fitted: Any, sizes: Sequence[int]
) -> Iterator[Any]:
    """Yield for each of `sizes` a copy of a booster that predicts with `get_arguments(size)`."""
    for size in sizes:
        submodel = copy(fitted)
        for method in RESPONSE_METHODS:
            if hasattr(fitted, method):
                setattr(submodel, method, partial(getattr(fitted, method), **get_arguments(size)))
        yield submodel


def _has_no_oob_score(params: Mapping[str, Any], size: int, n_train: int) -> bool:
    """Return whether `oob_score` is off. Its warnings and errors depend on the size."""
    return not params.get("oob_score")


def _is_lightgbm_exact(params: Mapping[str, Any], size: int, n_train: int) -> bool:
    """Return whether LightGBM's `params` select plain boosting, and have no alias of the size."""
    return params["boosting_type"] == "gbdt" and not any(map(_LIGHTGBM_ALIAS.search, params))


def _has_all_iterations(fitted: Any) -> bool:
    """Return whether each iteration of a `fitted` LightGBM model added its trees.

    An iteration that finds no split adds none. The first n trees then come from later iterations.
    """
    return fitted.n_iter_ == fitted.n_estimators


def _is_xgboost_exact(params: Mapping[str, Any], size: int, n_train: int) -> bool:
    """Return whether XGBoost's `params` select plain tree boosting without early stopping."""
    names = "early_stopping_rounds", "rate_drop", "one_drop", "process_type"
    return params["booster"] in (None, "gbtree") and not any(map(params.get, names))


def _is_catboost_exact(params: Mapping[str, Any], size: int, n_train: int) -> bool:
    """Return whether CatBoost's `params` select plain boosting with a fixed learning rate."""
    # The default learning rate depends on the number of iterations.
    has_learning_rate = params.get("learning_rate") or params.get("eta")
    return bool(has_learning_rate) and not any(map(_CATBOOST_INEXACT_PARAM.search, params))


def _has_few_neighbors(params: Mapping[str, Any], size: int, n_train: int) -> bool:
    """Return whether `size` is too small to make algorithm="auto" switch to brute force."""
    return size < n_train // 2


def _is_ridge_exact(params: Mapping[str, Any], size: float, n_train: int) -> bool:
    """Return whether the `params` of a ridge model allow the Cholesky solver."""
    return params["solver"] in ("auto", "cholesky") and not params["positive"]


def _has_cholesky_solution(fitted: Any) -> bool:
    """Return whether a `fitted` ridge model used the Cholesky solver on NumPy arrays.

    It uses another solver for sparse input with solver="auto", and for a singular Gram matrix.
    """
    return fitted.solver_ == "cholesky" and isinstance(fitted.coef_, np.ndarray)


_ENSEMBLE = SubmodelFamily(("n_estimators",), _truncate_ensemble, _has_no_oob_score)
_HIST_GRADIENT_BOOSTING = SubmodelFamily(("max_iter",), _select_stages)
_NEIGHBORS = SubmodelFamily(
    ("n_neighbors",),
    derive_neighbor_models,
    _has_few_neighbors,
    is_iterative=False,
    prediction_params={"weights": ("uniform", "distance")},
)
_RIDGE = SubmodelFamily(
    ("alpha",),
    derive_ridge_models,
    _is_ridge_exact,
    _has_cholesky_solution,
    is_iterative=False,
    convert_size=_convert_alpha,
    allowed_fit_params=frozenset(),
    needs_training_data=True,
)
_LIGHTGBM = SubmodelFamily(
    ("n_estimators",),
    partial(_bind_size, lambda n: {"num_iteration": n}),
    _is_lightgbm_exact,
    _has_all_iterations,
)
_XGBOOST = SubmodelFamily(
    ("n_estimators",),
    partial(_bind_size, lambda n: {"iteration_range": (0, n)}),
    _is_xgboost_exact,
    default_size=100,
)
_CATBOOST = SubmodelFamily(
    _CATBOOST_SIZE_PARAMS,
    partial(_bind_size, lambda n: {"ntree_end": n}),
    _is_catboost_exact,
    default_size=1000,
    threshold=_CATBOOST_LARGE_SIZE,
)

#: By library and class name, so that no optional library has to be imported.
_FAMILIES = {
    (library, f"{prefix}{task}"): family
    for library, prefix, family in [
        ("sklearn", "AdaBoost", _ENSEMBLE),
        ("sklearn", "Bagging", _ENSEMBLE),
        ("sklearn", "ExtraTrees", _ENSEMBLE),
        ("sklearn", "GradientBoosting", _ENSEMBLE),
        ("sklearn", "RandomForest", _ENSEMBLE),
        ("sklearn", "HistGradientBoosting", _HIST_GRADIENT_BOOSTING),
        ("sklearn", "KNeighbors", _NEIGHBORS),
        ("lightgbm", "LGBM", _LIGHTGBM),
        ("xgboost", "XGB", _XGBOOST),
        ("catboost", "CatBoost", _CATBOOST),
    ]
    for task in ("Classifier", "Regressor")
} | {("sklearn", "Ridge"): _RIDGE, ("sklearn", "RidgeClassifier"): _RIDGE}

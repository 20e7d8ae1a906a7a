"""Benchmarks of grids that vary a number of trees, iterations or neighbors, or a ridge penalty."""

from functools import partial

from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from xgboost import XGBClassifier

import skcompare as skc
from benchmarks.speed.sequential import split_population
from benchmarks.speed.timing import Benchmark

_FOLDS = KFold(5, shuffle=True, random_state=0)
_SIZES = [25, 50, 100]
_NEIGHBORS = make_pipeline(StandardScaler(), KNeighborsClassifier())
_NEIGHBOR_GRID = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 7, 11, 15, 21]}
_RIDGE = make_pipeline(PolynomialFeatures(), StandardScaler(), RidgeClassifier())
_RIDGE_GRID = {"ridgeclassifier__alpha": [0.001, 0.01, 0.1, 1, 10, 100, 1000]}
_SEARCHES = {
    "random forest": (
        RandomForestClassifier(random_state=0),
        {"n_estimators": _SIZES, "max_depth": [4, 8]},
    ),
    "gradient boosting": (GradientBoostingClassifier(random_state=0), {"n_estimators": _SIZES}),
    "histogram boosting": (
        HistGradientBoostingClassifier(random_state=0),
        {"max_iter": _SIZES, "max_depth": [3, 6]},
    ),
    "LightGBM": (
        LGBMClassifier(n_jobs=1, verbose=-1, random_state=0),
        {"n_estimators": _SIZES, "num_leaves": [8, 31]},
    ),
    "XGBoost": (
        XGBClassifier(n_jobs=1, random_state=0),
        {"n_estimators": _SIZES, "max_depth": [3, 6]},
    ),
    "CatBoost": (
        CatBoostClassifier(
            learning_rate=0.1, thread_count=1, verbose=0, allow_writing_files=False, random_state=0
        ),
        {"iterations": _SIZES, "depth": [3, 6]},
    ),
}


def generate_benchmarks():
    """Yield a comparison of all candidates of each grid, against `GridSearchCV` on equal folds."""
    for name, (estimator, grid) in _SEARCHES.items():
        yield _create_benchmark(name, estimator, grid, "degrees", 4000)
    for population in ("degrees", "insurance"):
        yield _create_benchmark("neighbors", _NEIGHBORS, _NEIGHBOR_GRID, population, 5000)
    yield _create_benchmark("ridge", _RIDGE, _RIDGE_GRID, "degrees", 10_000)


def _create_benchmark(name, estimator, grid, population, n_samples):
    """Return the benchmark of `grid` for `estimator`, on `n_samples` samples of `population`."""
    (X, y), _ = split_population(population, n_samples)
    models = [clone(estimator).set_params(**params) for params in ParameterGrid(grid)]
    search = GridSearchCV(estimator, grid, cv=_FOLDS, refit=False)
    return Benchmark(
        f"{name}, {len(models)} candidates, {n_samples:,} rows of {population}",
        "`GridSearchCV`",
        partial(skc.compare, models, X, y, cv=_FOLDS, progress=False),
        partial(search.fit, X, y),
        trace_memory=False,
    )

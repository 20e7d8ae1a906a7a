"""One fit serves all candidates that differ only in size, with the predictions of separate fits."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    assert_same_scores,
    get_values,
    make_classification_data,
    make_regression_data,
)

pytestmark = pytest.mark.min_sklearn

X, y = make_classification_data(150)
SIZES = 7, 2, 12
N_SPLITS = FOLDS.get_n_splits()
DEFAULTS = {
    "lightgbm": {"min_child_samples": 5, "n_jobs": 1, "verbose": -1},
    "xgboost": {"max_depth": 2, "n_jobs": 1},
    "catboost": {"depth": 2, "thread_count": 1, "verbose": 0, "allow_writing_files": False},
}


def make_models(path, size_param="n_estimators", sizes=SIZES, **params):
    """Return one seeded estimator of the class at `path` for each of `sizes`."""
    module, _, name = path.rpartition(".")
    library = pytest.importorskip(module) if module == "catboost" else import_module(module)
    params = DEFAULTS.get(module, {}) | {"random_state": 0} | params
    return {str(size): getattr(library, name)(**params, **{size_param: size}) for size in sizes}


def make_forests(**params):
    return make_models("sklearn.ensemble.RandomForestClassifier", **params)


def assert_matches_separate_fits(models, X, y, params=None):
    """Compare `models`, and check each score and response against `cross_validate`'s fits."""
    has_classes = is_classifier(next(iter(models.values())))
    scoring = ["accuracy", "neg_log_loss"] if has_classes else ["r2"]
    if has_classes and len(set(y)) == 2:
        scoring.append("roc_auc")
    result = skc.compare(models, X, y, cv=FOLDS, scoring=scoring, params=params)
    for name, model in models.items():
        expected = cross_validate(
            model, X, y, cv=FOLDS, scoring=scoring, params=params, return_estimator=True
        )
        for metric in scoring:
            np.testing.assert_allclose(result.scores(metric)[name], expected[f"test_{metric}"])
        method = "predict_proba" if has_classes else "predict"
        for (_, test), fitted in zip(FOLDS.split(X), expected["estimator"], strict=True):
            actual = result.predictions(name, method)[0][test]
            np.testing.assert_allclose(actual, getattr(fitted, method)(X[test]), rtol=1e-12)
    return result


EXACT = [
    ("sklearn.ensemble.AdaBoost", {}),
    ("sklearn.ensemble.Bagging", {"max_features": 0.6}),
    ("sklearn.ensemble.ExtraTrees", {}),
    ("sklearn.ensemble.RandomForest", {"max_samples": 0.7}),
    ("sklearn.ensemble.GradientBoosting", {"subsample": 0.7}),
    ("sklearn.ensemble.GradientBoosting", {"n_iter_no_change": 1, "learning_rate": 0.9}),
    ("sklearn.ensemble.HistGradientBoosting", {"size_param": "max_iter", "max_features": 0.5}),
    (
        "sklearn.ensemble.HistGradientBoosting",
        {"size_param": "max_iter", "early_stopping": True, "n_iter_no_change": 2, "tol": 0.03},
    ),
    ("lightgbm.LGBM", {"subsample": 0.7, "subsample_freq": 1, "colsample_bytree": 0.6}),
    ("xgboost.XGB", {"subsample": 0.7, "num_parallel_tree": 2}),
    ("catboost.CatBoost", {"size_param": "iterations", "learning_rate": 0.2}),
]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize(("prefix", "params"), EXACT, ids=[prefix for prefix, _ in EXACT])
def test_one_fit_matches_separate_fits(prefix, params, task, fits):
    if task == "regression":
        models, data = make_models(f"{prefix}Regressor", **params), make_regression_data()
    else:
        models = make_models(f"{prefix}Classifier", **params)
        data = make_classification_data(150, n_classes=2 if task == "binary" else 3)
    assert_matches_separate_fits(models, *data)
    assert len(fits) == N_SPLITS


class CustomForest(ensemble.RandomForestClassifier):
    pass


INEXACT = [
    (f"{__name__}.CustomForest", {}),
    ("sklearn.ensemble.RandomForestClassifier", {"oob_score": True}),
    ("lightgbm.LGBMClassifier", {"boosting_type": "dart"}),
    ("lightgbm.LGBMClassifier", {"boosting": "dart"}),
    ("lightgbm.LGBMClassifier", {"num_iterations": 9}),
    ("catboost.CatBoostClassifier", {"learning_rate": 0.2, "diffusion_temperature": 100}),
    ("xgboost.XGBClassifier", {"booster": "gblinear", "updater": "coord_descent"}),
    ("xgboost.XGBClassifier", {"booster": "dart", "rate_drop": 0.5}),
    ("xgboost.XGBRFClassifier", {}),
    ("catboost.CatBoostClassifier", {}),
    ("catboost.CatBoostClassifier", {"learning_rate": 0.2, "model_shrink_rate": 0.1}),
    ("catboost.CatBoostClassifier", {"learning_rate": 0.2, "sizes": (199, 200)}),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("path", "params"), INEXACT)
def test_inexact_settings_are_fitted_separately(path, params, fits):
    models = make_models(path, **params)
    assert_matches_separate_fits(models, X, y)
    assert len(fits) == len(models) * N_SPLITS


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("algorithm", ["brute", "kd_tree", "ball_tree"])
@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("cls", [KNeighborsClassifier, KNeighborsRegressor])
def test_neighbors_match_separate_fits(cls, has_ties, algorithm, weights, fits):
    models = {str(k): cls(k, algorithm=algorithm, weights=weights) for k in SIZES}
    assert_matches_separate_fits(models, X[:, :3].round() / 3 if has_ties else X, y)
    assert len(fits) == N_SPLITS


@pytest.mark.parametrize("cls", [KNeighborsClassifier, KNeighborsRegressor])
@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("has_ties", [False, True])
def test_neighbors_share_a_fit_between_weights(cls, algorithm, has_ties, fits):
    models = {
        f"{k} {index}": cls(k, algorithm=algorithm, weights=weights)
        for k in SIZES
        for index, weights in enumerate(["distance", "uniform", np.exp])
    }
    assert_matches_separate_fits(models, X[:, :3].round() / 3 if has_ties else X, y)
    assert len(fits) == 2 * N_SPLITS


def test_lightgbm_with_skipped_iterations_is_refitted():
    params = {"subsample": 0.4, "subsample_freq": 1, "min_child_samples": 20}
    models = make_models("lightgbm.LGBMClassifier", sizes=(10, 30), **params)
    train, _ = next(FOLDS.split(X))
    assert 1 < clone(models["30"]).fit(X[train], y[train]).n_iter_ < 30
    assert_matches_separate_fits(models, X, y)


def test_neighbors_with_undefined_distances_match():
    features = np.where(np.random.default_rng(0).random(X.shape) < 0.7, np.nan, X)
    models = {str(k): KNeighborsRegressor(k, metric="nan_euclidean") for k in (3, 25, 45)}
    assert_matches_separate_fits(models, features, X[:, 0])


def test_neighbors_are_queried_once(monkeypatch):
    queries = []
    kneighbors = KNeighborsClassifier.kneighbors

    def record_query(self, *arguments, **params):
        queries.append(self)
        return kneighbors(self, *arguments, **params)

    monkeypatch.setattr(KNeighborsClassifier, "kneighbors", record_query)
    models = [KNeighborsClassifier(k) for k in SIZES]
    skc.compare(models, X, y, cv=FOLDS, scoring=["accuracy", "roc_auc"])
    assert len(queries) == N_SPLITS


@pytest.mark.parametrize("convert", [csr_array, pd.DataFrame, np.ndarray.tolist])
def test_tied_neighbors_accept_any_container(convert):
    features = convert(X[:, :3].round())
    models = {str(k): KNeighborsClassifier(k) for k in SIZES}
    result = skc.compare(models, features, y, cv=FOLDS)
    for name, model in models.items():
        expected = cross_validate(model, features, y, cv=FOLDS)["test_score"]
        np.testing.assert_array_equal(result.scores()[name], expected)


def test_pipelines_share_a_fit_per_prefix(fits):
    models = {
        f"{scaler} {name}": make_pipeline(clone(scaler), clone(forest))
        for scaler in (StandardScaler(), MinMaxScaler())
        for name, forest in make_forests().items()
    }
    params = {"randomforestclassifier__sample_weight": 1.0 + y}
    assert_matches_separate_fits(models, X, y, params)
    assert len(fits) == 2 * N_SPLITS


def test_unshared_step_prevents_submodels(fits):
    add_noise = FunctionTransformer(lambda X: X + np.random.normal(size=X.shape))
    skc.compare([make_pipeline(add_noise, m) for m in make_forests().values()], X, y, cv=FOLDS)
    assert len(fits) == len(SIZES) * N_SPLITS


def test_other_differences_separate_groups(fits):
    def make_bagging(n_estimators, max_depth):
        tree = DecisionTreeClassifier(max_depth=max_depth)
        return ensemble.BaggingClassifier(tree, n_estimators, random_state=0)

    models = {f"{n} {depth}": make_bagging(n, depth) for n in (2, 5) for depth in (1, 3)}
    assert_matches_separate_fits(models, X, y)
    assert len(fits) == 2 * N_SPLITS


@pytest.mark.parametrize(
    "arguments",
    [
        {"X": {"7": X, "2": X[:, :3], "12": X[:, 3:]}},
        {"X": X, "params": {str(n): {"sample_weight": 1.0 + n * y} for n in SIZES}},
        {"X": X, "scoring": lambda forest, X, y: len(forest.estimators_samples_)},
    ],
    ids=["features", "fit parameters", "scorer of estimators"],
)
def test_other_inputs_prevent_submodels(arguments, fits):
    skc.compare(make_forests(), y=y, cv=FOLDS, **arguments)
    assert len(fits) == len(SIZES) * N_SPLITS


def test_validation_set_prevents_submodels(fits):
    models = make_models("xgboost.XGBClassifier", early_stopping_rounds=1, learning_rate=1)
    params = {"eval_set": [make_classification_data(50, random_state=1)], "verbose": False}
    assert_matches_separate_fits(models, X, y, params)
    assert len(fits) == len(SIZES) * N_SPLITS


@pytest.mark.parametrize("options", [{}, {"seeds": 2}, {"race": True}])
def test_unset_seeds_match_separate_fits(options, monkeypatch, fits):
    models = make_forests(random_state=None)
    result = skc.compare(models, X, y, scoring="neg_brier_score", **options)
    n_shared_fits = len(fits)
    monkeypatch.setattr("skcompare._fitting.scheduler.find_submodels", lambda *arguments: {})
    expected = skc.compare(models, X, y, scoring="neg_brier_score", **options)
    assert_same_scores(result, expected)
    assert n_shared_fits == max(result.n_fits.values()) < len(fits) - n_shared_fits


@pytest.mark.parametrize("size", [0, 2.0])
def test_invalid_size_fails_alone(size):
    models = make_forests() | {"invalid": ensemble.RandomForestClassifier(size, random_state=0)}
    result = skc.compare(models, X, y, cv=FOLDS, error_score=np.nan)
    assert result.models == ("7", "2", "12")


def test_failure_of_one_size_excludes_only_that_size():
    def weigh_neighbors(distances):
        if distances.shape[1] == 12:
            raise ValueError("Too many neighbors.")
        return np.ones_like(distances)

    models = {str(k): KNeighborsClassifier(k, weights=weigh_neighbors) for k in SIZES}
    result = skc.compare(models, X, y, cv=FOLDS, error_score=np.nan)
    assert result.models == ("7", "2")
    assert get_values(result, "model_failed")["model"] == "12"


def test_cache_stores_each_submodel(tmp_path, fits):
    first = skc.compare(make_forests(), X, y, cv=FOLDS, memory=tmp_path)
    second = skc.compare(make_forests(sizes=(7, 2)), X, y, cv=FOLDS, memory=tmp_path)
    assert len(fits) == N_SPLITS
    np.testing.assert_array_equal(second.scores()["2"], first.scores()["2"])


def test_fit_time_is_prorated_by_size():
    summaries = skc.compare(make_forests(), X, y, cv=FOLDS).summary()
    assert summaries["2"].fit_time == pytest.approx(summaries["12"].fit_time * 2 / 12)


def test_other_entry_points_share_fits(fits):
    table = skc.score_datasets(make_forests(), {"one": (X, y)}, cv=FOLDS)
    comparator = skc.ComparatorCV(make_forests(), cv=FOLDS).fit(X, y)
    assert len(fits) == 2 * N_SPLITS
    assert len(comparator.best_estimator_.estimators_) == int(comparator.best_name_)
    np.testing.assert_allclose(table["2"], comparator.comparison_.summary()["2"].mean)


@pytest.mark.slow
def test_workers_match_serial_run():
    results = [skc.compare(make_forests(), X, y, n_jobs=n_jobs) for n_jobs in (None, 2)]
    assert_same_scores(*results)

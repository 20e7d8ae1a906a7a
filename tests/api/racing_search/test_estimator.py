"""The racing searches as estimators: their state, their nesting, their workers and their output."""

import pickle
import warnings
from contextlib import ExitStack

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import skcompare as skc
from tests.api.racing_search.helpers import (
    CV,
    GRID,
    X,
    assert_searches_match,
    count_stopped,
    fit_searches,
    y,
)
from tests.helpers import LoggingClassifier, get_codes, get_report_text

pytestmark = [
    pytest.mark.min_sklearn,
    pytest.mark.filterwarnings("error:The candidates cannot be raced"),
]

STATISTICAL_ATTRIBUTES = "comparison_", "corrected_score_", "corrected_score_interval_"


def make_search(search_class=skc.RacingGridSearchCV, **options):
    return search_class(GaussianNB(), GRID, **{"cv": CV} | options)


def assert_same_results(search, expected):
    for key, column in expected.cv_results_.items():
        if not key.endswith("_time"):
            assert_array_equal(search.cv_results_[key], column, key)
    assert get_report_text(search.comparison_) == get_report_text(expected.comparison_)
    assert search.corrected_score_interval_ == expected.corrected_score_interval_


@pytest.mark.parametrize("name", STATISTICAL_ATTRIBUTES)
def test_statistical_attribute_requires_fit(name):
    assert not hasattr(make_search(), name)
    assert not hasattr(clone(make_search().fit(X, y)), name)
    with pytest.raises(NotFittedError):
        getattr(make_search(), name)


def test_methods_match_grid_search():
    options = {"scoring": ["accuracy", "neg_log_loss"], "refit": "neg_log_loss"}
    search, expected = make_search(**options), make_search(GridSearchCV, **options)
    assert search.fit(X, y).score(X, y) == expected.fit(X, y).score(X, y)
    assert_array_equal(search.predict_proba(X), expected.predict_proba(X))
    assert_array_equal(search.classes_, expected.classes_)
    assert not hasattr(search, "transform")


@pytest.mark.parametrize("has_cached_comparison", [False, True])
def test_pickle_preserves_results(has_cached_comparison):
    search = make_search().fit(X, y)
    if has_cached_comparison:
        _ = search.comparison_
    assert_same_results(pickle.loads(pickle.dumps(search)), search)


def test_second_fit_removes_stale_attributes():
    search = make_search().fit(pd.DataFrame(X).add_prefix("x"), y)
    assert search.comparison_.metrics == ("accuracy",)
    options = {"scoring": ["f1", "recall"], "refit": False}
    search.set_params(**options).fit(X, y)
    assert_searches_match(search, make_search(GridSearchCV, **options).fit(X, y))
    assert search.comparison_.metrics == ("f1", "recall")


def test_html_repr_does_not_run_inference(monkeypatch):
    calls = []
    for name in ("build_comparison", "build_analysis"):
        monkeypatch.setattr(f"skcompare._api.racing_search.inference.{name}", calls.append)
    assert "best_estimator_: GaussianNB" in make_search().fit(X, y)._repr_html_()
    assert not calls


def test_comparison_has_parameters_and_out_of_fold_predictions():
    search = make_search().fit(X, y)
    comparison = search.comparison_
    assert set(comparison.leaderboard()["param_var_smoothing"]) == set(GRID["var_smoothing"])
    expected = cross_val_predict(search.best_estimator_, X, y, cv=CV)
    assert_array_equal(np.ravel(comparison.predictions(comparison.best, "predict")), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrap",
    [
        lambda search: make_pipeline(StandardScaler(), search),
        lambda search: CalibratedClassifierCV(search, cv=2),
        lambda search: skc.RacingGridSearchCV(search, {"scoring": ["f1", "neg_log_loss"]}, cv=2),
    ],
    ids=["pipeline", "calibration", "search"],
)
def test_nested_search_matches_grid_search(wrap):
    actual, expected = (
        cross_val_score(wrap(make_search(cls, cv=2)), X, y, cv=2, scoring="neg_log_loss")
        for cls in (skc.RacingGridSearchCV, GridSearchCV)
    )
    assert_allclose(actual, expected)


def test_search_in_compare_matches_grid_search(tmp_path):
    grid, tree = {"max_depth": [1, 4]}, DecisionTreeClassifier(max_features=2)
    models = {
        "racing": skc.RacingGridSearchCV(tree, grid, cv=2),
        "grid": GridSearchCV(tree, grid, cv=2),
    }
    result = skc.compare(models, X, y, cv=2, seeds=2, memory=tmp_path)
    assert_allclose(result.scores()["racing"], result.scores()["grid"])
    assert "not_cached" not in get_codes(result)


def test_memory_serves_second_search(tmp_path):
    log = tmp_path / "log"
    estimator = LoggingClassifier(str(log), "x")
    options = {"memory": tmp_path, "refit": False, "cv": CV}
    first = skc.RacingGridSearchCV(estimator, GRID, **options).fit(X, y)
    assert_same_results(clone(first).fit(X, y), first)
    assert len(log.read_text()) == first.cv_results_["n_splits_evaluated"].sum()
    fit_searches(estimator, scoring="neg_log_loss", **options)
    fit_searches(estimator, return_train_score=True, **options)


def test_compare_search_retests_comparison():
    search = make_search(scoring=["neg_log_loss", "accuracy"], refit="accuracy").fit(X, y)
    result = skc.compare_search(search, scoring="neg_log_loss", alpha=0.2)
    expected = search.comparison_.retest(scoring="neg_log_loss", alpha=0.2)
    assert count_stopped(search)
    assert len(result.models) == len(GRID["var_smoothing"])
    assert get_report_text(result) == get_report_text(expected)
    with pytest.raises(ValueError, match="cv, n_train and n_test must be None"):
        skc.compare_search(search, cv=4)


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_compare_search_rejects_table_with_unevaluated_splits(container):
    table = container(make_search().fit(X, y).cv_results_)
    with pytest.raises(ValueError, match="Pass the fitted search"):
        skc.compare_search(table, cv=CV)


def test_compare_search_accepts_complete_table():
    actual, expected = (
        skc.compare_search(make_search(cls, refit=lambda _: 0).fit(X, y).cv_results_, cv=CV)
        for cls in (skc.RacingGridSearchCV, GridSearchCV)
    )
    assert get_report_text(actual) == get_report_text(expected)


@pytest.mark.parametrize("verbose", [0, 1, 2])
def test_verbose_prints_evaluated_fits(verbose, capsys):
    n_fits = make_search(verbose=verbose).fit(X, y).cv_results_["n_splits_evaluated"].sum()
    output = capsys.readouterr().out
    assert ("Fitting 4 folds for each of 6 candidates" in output) == (verbose > 0)
    assert output.count("] END ") == (n_fits if verbose > 1 else 0)


@pytest.mark.parametrize("progress", [True, False, "auto"])
def test_progress_bar_is_displayed_on_request(progress, capsys):
    make_search(progress=progress).fit(X, y)
    assert ("0/24" in capsys.readouterr().err) == (progress is True)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "threading", "dask"])
def test_results_do_not_depend_on_backend(backend):
    options = {"scoring": ["accuracy", "f1"], "refit": "f1", "return_train_score": True}
    with ExitStack() as stack:
        if backend == "dask":
            distributed = pytest.importorskip("distributed")
            cluster = distributed.LocalCluster(
                host="127.0.0.1", n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0"
            )
            stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        stack.enter_context(joblib.parallel_config(backend=backend))
        search = make_search(n_jobs=2, pre_dispatch=2, **options).fit(X, y)
    assert_same_results(search, make_search(**options).fit(X, y))


def list_failed_checks(search):
    """Return the error of each of scikit-learn's estimator checks that `search` fails, by name."""
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(search, on_fail=None, on_skip=None)
    return {item["check_name"]: item["exception"] for item in results if item["status"] == "failed"}


@pytest.mark.slow
@pytest.mark.parametrize("error_score", [np.nan, "raise"])
@pytest.mark.parametrize("search_class", [skc.RacingGridSearchCV, skc.RacingRandomSearchCV])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (GaussianNB(), {"var_smoothing": [1e-9, 0.1]}),
        (Ridge(), {"alpha": [0.1, 1.0]}),
        (make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 1.0]}),
    ],
    ids=["classifier", "regressor", "pipeline"],
)
def test_passes_estimator_checks_that_sklearn_passes(estimator, grid, search_class, error_score):
    options = {"cv": 2, "error_score": error_score}
    failed = list_failed_checks(search_class(estimator, grid, **options))
    sklearn_class = search_class.__bases__[-1]
    expected = list_failed_checks(sklearn_class(estimator, grid, **options)) if failed else {}
    assert not {name: error for name, error in failed.items() if name not in expected}

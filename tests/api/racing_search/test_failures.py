"""Failed fits, failed scores and invalid input, against `GridSearchCV`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import skcompare as skc
from tests.api.racing_search.helpers import (
    CV,
    GRID,
    FailingClassifier,
    X,
    assert_inference_matches,
    count_stopped,
    fit_searches,
    mark_slow,
    y,
)

pytestmark = [
    pytest.mark.min_sklearn,
    pytest.mark.filterwarnings("error:The candidates cannot be raced"),
]


def make_failing_grid(method, splits):
    """Return a grid whose first candidate is the best, except that `method` fails on `splits`."""
    return [{"failure": [(method, splits)]}, {"var_smoothing": [3.0, 1e3, 1e4, 1e5, 1e6]}]


@pytest.mark.parametrize("error_score", [np.nan, 0, 5])
@pytest.mark.parametrize("splits", [mark_slow((0,)), (3,), mark_slow((0, 1, 2, 3))])
def test_failed_fits_get_error_score(splits, error_score):
    grid = make_failing_grid("fit", splits)
    with pytest.warns(FitFailedWarning, match=f"{len(splits)} fits failed(.|\n)*Requested"):
        search = fit_searches(
            FailingClassifier(), grid, error_score=error_score, return_train_score=True
        )
    assert count_stopped(search)
    assert 0 not in search.comparison_.candidates.values()
    assert hasattr(search, "corrected_score_") == (search.best_index_ != 0)


@pytest.mark.parametrize("error_score", [mark_slow(np.nan), -9])
@pytest.mark.parametrize("refit", ["accuracy", mark_slow("neg_log_loss")])
def test_failed_metric_does_not_affect_other_metrics(refit, error_score):
    with pytest.warns(UserWarning, match="Scoring failed(.|\n)*Requested"):
        fit_searches(
            FailingClassifier(),
            make_failing_grid("predict_proba", (2,)),
            scoring=["accuracy", "neg_log_loss"],
            refit=refit,
            error_score=error_score,
            return_train_score=True,
        )


@pytest.mark.filterwarnings("ignore:.* fits failed")
def test_failure_with_dict_scorer_matches_grid_search():
    def score_as_dict(estimator, X, y):
        return {"size": len(y), "accuracy": estimator.score(X, y)}

    grid = make_failing_grid("fit", (0,))
    fit_searches(FailingClassifier(), grid, scoring=score_as_dict, refit="accuracy", error_score=0)


@pytest.mark.parametrize("error_score", [mark_slow("raise"), 0])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_score_is_kept(value, error_score):
    def score_estimator(estimator, X, y):
        return value if estimator.var_smoothing == 1e4 else estimator.score(X, y)

    with pytest.warns(UserWarning, match="non-finite"):
        fit_searches(scoring=score_estimator, error_score=error_score)


def test_custom_scorer_receives_missing_predictions():
    class AbstainingRegressor(DummyRegressor):
        def predict(self, X):
            return np.where(X[:, 0] > 0, super().predict(X), np.nan)

    scoring = make_scorer(lambda y_true, y_pred: -np.nanmean(abs(y_true - y_pred)))
    fit_searches(AbstainingRegressor(), {"strategy": ["mean", "median"]}, scoring=scoring)


def test_failure_on_training_set_warns():
    def score_test_set(estimator, X, y):
        return estimator.score(X, y) if len(y) < 100 else 1 / 0

    with pytest.warns(UserWarning, match="Scoring failed(.|\n)*ZeroDivisionError"):
        search = fit_searches(scoring=score_test_set, return_train_score=True)
    assert_inference_matches(search)


def test_invalid_submodel_does_not_affect_others():
    with pytest.warns(FitFailedWarning), pytest.warns(UserWarning, match="Scoring failed"):
        fit_searches(KNeighborsClassifier(), {"n_neighbors": [0, 1, 5, 999]})


def test_search_without_any_score_has_no_comparison():
    estimator = FailingClassifier(failure=("predict", (0, 1, 2, 3)))
    with pytest.warns(UserWarning, match="Scoring failed"):
        search = fit_searches(estimator)
    with pytest.raises(AttributeError, match="Requested failure"):
        _ = search.comparison_


def test_single_custom_score_has_no_statistical_attributes():
    search = fit_searches(cv=[next(CV.split(X))], scoring=lambda model, X, y: model.score(X, y))
    assert not hasattr(search, "comparison_")
    assert not hasattr(search, "corrected_score_")


def test_failure_of_all_fits_raises():
    search = skc.RacingGridSearchCV(FailingClassifier(failure=("fit", (0, 1, 2, 3))), GRID, cv=CV)
    with pytest.raises(ValueError, match=r"All the 24 fits failed.*\n- 24 of them: Zero"):
        search.fit(X, y)


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_raised_error_keeps_its_type(method):
    grid = make_failing_grid(method, (2,))
    search = skc.RacingGridSearchCV(FailingClassifier(), grid, cv=CV, error_score="raise")
    with pytest.raises(ZeroDivisionError, match="split 3 of 4"):
        search.fit(X, y)


@pytest.mark.parametrize(
    "options",
    [
        {"param_grid": {"unknown": [1]}},
        {"param_grid": {"var_smoothing": 1}},
        {"param_grid": []},
        {"scoring": "unknown"},
        {"scoring": ["accuracy", "f1"]},
        {"scoring": lambda estimator, X, y: {"a": 1, "b": 2}},
        {"scoring": lambda estimator, X, y: "text"},
        {"refit": lambda cv_results: 0.5},
        {"refit": lambda cv_results: -1},
        {"cv": []},
        {"error_score": "ignore"},
    ],
)
def test_invalid_argument_raises_same_error_type(options):
    options = {"param_grid": GRID, "cv": 2} | options
    with pytest.raises((ValueError, TypeError, IndexError)) as expected:
        GridSearchCV(GaussianNB(), **options).fit(X, y)
    with pytest.raises(expected.type):
        skc.RacingGridSearchCV(GaussianNB(), **options).fit(X, y)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cv": [(np.arange(len(y)), np.arange(len(y)))]}, "must not overlap"),
        ({"data": (pd.DataFrame(X), pd.Series(y, np.arange(len(y))[::-1]))}, "indexes"),
    ],
)
def test_input_without_valid_test_warns_and_evaluates_every_split(options, reason):
    with pytest.warns(UserWarning, match=f"The candidates cannot be raced.*{reason}"):
        search = fit_searches(**options)
    assert not count_stopped(search)
    with pytest.raises(AttributeError, match=reason):
        _ = search.comparison_

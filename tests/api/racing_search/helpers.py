"""The comparison of a racing search with scikit-learn's, and estimators that fail on request."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB

import skcompare as skc
from tests.helpers import make_classification_data

X, y = make_classification_data(240, class_sep=2, weights=[0.55])
WEIGHTS = np.random.default_rng(0).uniform(0.2, 2, len(y))
GROUPS = np.arange(len(y)) // 4
CV = KFold(4, shuffle=True, random_state=0)
#: With a large `var_smoothing`, `GaussianNB` predicts the majority class, and is stopped.
GRID = {"var_smoothing": [1e3, 1e-9, 1e4, 1.0, 1e5, 1e6]}

_SPLIT_KEY = re.compile(r"split(\d+)_")


class FailingClassifier(GaussianNB):
    """Raises in the method `failure[0]` on the splits `failure[1]` of `CV`."""

    def __init__(self, var_smoothing=1e-9, failure=(None, ())):
        super().__init__(var_smoothing=var_smoothing)
        self.failure = failure

    def fit(self, X_train, y):
        test_samples = [X[test[0]] for _, test in CV.split(X)]
        is_trained = [(sample == X_train).all(axis=1).any() for sample in test_samples]
        self.is_failing_ = not all(is_trained[index] for index in self.failure[1])
        self._raise_if_requested("fit")
        return super().fit(X_train, y)

    def predict(self, X):
        self._raise_if_requested("predict")
        return super().predict(X)

    def predict_proba(self, X):
        self._raise_if_requested("predict_proba")
        return super().predict_proba(X)

    def _raise_if_requested(self, method):
        if self.is_failing_ and method == self.failure[0]:
            raise ZeroDivisionError(f"Requested failure in {method}.")


def mark_slow(*values):
    """Return `values` as a set of test parameters with the marker `slow`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def fit_searches(estimator=None, grid=GRID, data=(X, y), params=None, **options):
    """Return a fitted `RacingGridSearchCV`, after asserting that it matches `GridSearchCV`."""
    estimator = GaussianNB() if estimator is None else estimator
    options = {"cv": CV} | options
    search = skc.RacingGridSearchCV(estimator, grid, **options).fit(*data, **params or {})
    options.pop("memory", None)
    with warnings.catch_warnings(action="ignore"):
        expected = GridSearchCV(estimator, grid, **options).fit(*data, **params or {})
    assert_searches_match(search, expected)
    return search


def assert_searches_match(search, expected):
    """Assert that `search` has the attributes, evaluated scores and selection of `expected`."""
    assert _list_fitted_attributes(search) == _list_fitted_attributes(expected)
    assert (search.multimetric_, search.n_splits_) == (expected.multimetric_, expected.n_splits_)
    assert repr(search.scorer_) == repr(expected.scorer_)
    _assert_cv_results_match(search.cv_results_, expected.cv_results_, search.n_splits_)
    if hasattr(expected, "best_index_"):
        assert search.best_index_ == expected.best_index_
        assert repr(search.best_params_) == repr(expected.best_params_)
        assert search.cv_results_["n_splits_evaluated"][search.best_index_] == search.n_splits_
    if hasattr(expected, "best_score_"):
        assert_allclose(search.best_score_, expected.best_score_, rtol=1e-9)
    if hasattr(expected, "best_estimator_"):
        assert repr(clone(search.best_estimator_)) == repr(clone(expected.best_estimator_))


def _list_fitted_attributes(search):
    return {name for name in vars(search) if name.endswith("_")}


def _assert_cv_results_match(actual, expected, n_splits):
    assert list(actual) == [*expected, "n_splits_evaluated"]
    counts = actual["n_splits_evaluated"]
    is_complete = counts == n_splits
    assert repr(actual["params"]) == repr(expected["params"])
    for key in expected.keys() - {"params"}:
        column, expected_column = actual[key], expected[key]
        assert (column.dtype, column.shape) == (expected_column.dtype, expected_column.shape), key
        if key.startswith("param_"):
            assert repr(column.tolist()) == repr(expected_column.tolist())
        elif match := _SPLIT_KEY.match(key):
            masked = np.where(int(match[1]) < counts, expected_column, np.nan)
            assert_allclose(column, masked, rtol=1e-9, atol=1e-12, err_msg=key)
        elif key.startswith("rank_"):
            assert_array_equal(column[is_complete] == 1, expected_column[is_complete] == 1, key)
        elif not key.endswith("_time"):
            assert_allclose(
                column[is_complete], expected_column[is_complete], 1e-9, 1e-12, err_msg=key
            )


def count_stopped(search):
    """Return the number of candidates of `search` that lack a split."""
    return np.count_nonzero(search.cv_results_["n_splits_evaluated"] < search.n_splits_)


def assert_inference_matches(search):
    """Assert that the statistical attributes of `search` agree with its `cv_results_`."""
    comparison = search.comparison_
    counts = search.cv_results_["n_splits_evaluated"]
    assert comparison.n_fits == {name: counts[i] for name, i in comparison.candidates.items()}
    assert str(comparison)
    assert len(comparison.leaderboard()) == len(comparison.candidates)
    assert set(comparison.retest(alpha=0.2).contenders) <= set(comparison.contenders)
    if hasattr(search, "best_score_"):
        scores = comparison.scores(comparison.metrics[0])
        assert_allclose(scores[comparison.best].mean(), search.best_score_, 1e-9)
        low, high = search.corrected_score_interval_
        assert low <= search.corrected_score_ <= min(high, search.best_score_ + 1e-12)

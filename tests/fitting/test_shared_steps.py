"""Common leading pipeline steps are fitted once, and sharing them changes no score."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    assert_scores_match_sklearn,
    get_codes,
    get_values,
    make_classification_data,
    make_regression_data,
)

pytestmark = pytest.mark.min_sklearn

X, y = make_classification_data()
FIT_COUNTS = Counter()


class Counted(TransformerMixin, BaseEstimator):
    def __init__(self, name="first"):
        self.name = name

    def fit(self, X, y=None, sample_weight=None):
        FIT_COUNTS[self.name] += 1
        return self

    def transform(self, X):
        return X


class Noisy(Counted):
    def transform(self, X):
        return X + np.random.normal(size=X.shape)


@pytest.fixture(autouse=True)
def _reset_counts():
    FIT_COUNTS.clear()


def create_pipelines(*steps, last=(GaussianNB, LogisticRegression)):
    return {
        estimator_class.__name__: make_pipeline(*steps, estimator_class())
        for estimator_class in last
    }


def assert_sharing_preserves_scores(models, X, y, **options):
    shared_scores = skc.compare(models, X, y, cv=FOLDS, **options).scores()
    for name, model in models.items():
        # A subclass of Pipeline shares no steps.
        unshared_models = {name: type("Alone", (Pipeline,), {})(model.steps), "other": GaussianNB()}
        actual = skc.compare(unshared_models, X, y, cv=FOLDS, **options).scores()[name]
        np.testing.assert_array_equal(shared_scores[name], actual)


def test_common_prefix_is_fitted_once_per_split():
    models = {
        "a": make_pipeline(Counted(), Counted("second"), GaussianNB()),
        "b": Pipeline([("x", Counted()), ("y", Counted("second")), ("z", LogisticRegression())]),
        "c": make_pipeline(Counted(), Counted("other"), GaussianNB()),
        "d": make_pipeline(Counted("other"), GaussianNB()),
    }
    skc.compare(models, X, y, cv=FOLDS)
    assert FIT_COUNTS == {"first": 3, "second": 3, "other": 6}


def test_unseeded_steps_are_shared_across_seeds():
    steps = Counted(), GaussianRandomProjection(3), Counted("after")
    models = create_pipelines(*steps, last=(DecisionTreeClassifier, GaussianNB))
    skc.compare(models, X, y, cv=FOLDS, seeds=4)
    assert FIT_COUNTS == {"first": 3, "after": 12}
    assert_sharing_preserves_scores(models, X, y, seeds=4)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("scoring", ["roc_auc", lambda model, X, y: model.score(X, y)])
def test_shared_step_scores_match_sklearn(n_jobs, scoring):
    models = create_pipelines(StandardScaler(), "passthrough", PCA(3))
    assert_scores_match_sklearn(models, X, y, scoring=scoring, n_jobs=n_jobs)


def test_sparse_output_is_shared():
    texts = [" ".join(f"w{int(3 * value)}x{i}" for i, value in enumerate(row)) for row in X]
    models = create_pipelines(TfidfVectorizer(), last=(MultinomialNB, RidgeClassifier))
    assert_scores_match_sklearn(models, texts, y)


def test_shared_step_uses_fit_transform():
    assert_sharing_preserves_scores(
        create_pipelines(TargetEncoder()), X.round(), y, scoring="roc_auc"
    )


def test_in_place_model_leaves_shared_output_intact():
    overwrite = FunctionTransformer(lambda X: np.multiply(X, 0.1, out=X))
    models = {
        "in place": make_pipeline(PCA(), overwrite, Ridge(copy_X=False)),
        "plain": make_pipeline(PCA(), Ridge()),
    }
    assert_scores_match_sklearn(models, *make_regression_data())


class ClipsY(Counted):
    def fit(self, X, y):
        np.clip(y, *np.percentile(y, [20, 80]), out=y)
        return self


def test_shared_step_can_modify_y():
    assert_scores_match_sklearn(
        create_pipelines(ClipsY(), last=(Ridge, KNeighborsRegressor)), *make_regression_data()
    )


@pytest.mark.parametrize("is_shared", [True, False])
def test_mutable_cells_are_copied_per_model(is_shared):
    def to_list_frame(X):
        return pd.DataFrame({"cells": X.tolist()})

    def create_popping_step(n):
        return FunctionTransformer(lambda t: [[row.pop() for _ in range(n)] for row in t.cells])

    X, y = make_regression_data()
    leading_steps, features = (
        ([FunctionTransformer(to_list_frame)], X) if is_shared else ([], to_list_frame(X))
    )
    models = {n: make_pipeline(*leading_steps, create_popping_step(n), Ridge()) for n in (1, 2)}
    actual = skc.compare(models, features, y, cv=FOLDS).scores()["2"]
    np.testing.assert_allclose(actual, cross_val_score(Ridge(), X[:, 2:], y, cv=FOLDS))
    assert is_shared or features.equals(to_list_frame(X))


def test_pipelines_can_end_in_passthrough():
    models = {str(k): make_pipeline(StandardScaler(), PCA(k), "passthrough") for k in (1, 2)}
    assert_scores_match_sklearn(models, X, scoring=lambda model, X: model.transform(X).var())


def test_step_using_global_rng_is_not_shared():
    models = create_pipelines(Noisy(), last=(DecisionTreeClassifier, GaussianNB))
    assert_sharing_preserves_scores(models, X, y, seeds=2)


class Jitter(Counted):
    def fit(self, X, y):
        self.rng_ = np.random.default_rng(0)
        return self

    def transform(self, X):
        return X + self.rng_.normal(size=X.shape)


@pytest.mark.parametrize("scoring", ["accuracy", lambda model, X, y: model.score(X, y)])
def test_stateful_transform_is_reset_per_model(scoring):
    assert_scores_match_sklearn(create_pipelines(Jitter()), X, y, scoring=scoring)


def test_step_returning_generator_is_not_shared():
    lazy = FunctionTransformer(lambda rows: (f"w{int(row[0])}x" for row in rows))
    models = create_pipelines(lazy, TfidfVectorizer(), last=(MultinomialNB, RidgeClassifier))
    assert_scores_match_sklearn(models, X, y)


def test_steps_with_equal_params_can_differ():
    def select_columns(indices):
        return FunctionTransformer(lambda X: X[:, indices])

    models = {str(i): make_pipeline(select_columns([i, i + 1]), GaussianNB()) for i in (0, 3)}
    assert_scores_match_sklearn(models, X, y)
    select_by_name = FunctionTransformer(lambda X: X[["x0", "x3"]])
    models = {
        "array": make_pipeline(StandardScaler(), GaussianNB()),
        "frame": make_pipeline(
            StandardScaler().set_output(transform="pandas"), select_by_name, GaussianNB()
        ),
    }
    assert_scores_match_sklearn(models, X, y)


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.9."), reason="Pipeline transforms X_val since 1.10."
)
def test_validation_set_passes_through_leading_steps():
    boosters = (HistGradientBoostingClassifier(max_iter=n, early_stopping=True) for n in (30, 40))
    models = {
        n: Pipeline([("pca", PCA(2)), ("last", last)])
        for n, last in zip("ab", boosters, strict=True)
    }
    params = {"last__X_val": X[:30], "last__y_val": y[:30]}
    assert_scores_match_sklearn(models, X[30:], y[30:], params=params)


def test_resampling_pipeline_shares_no_steps():
    sampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    make_sampling_pipeline = pytest.importorskip("imblearn.pipeline").make_pipeline
    models = {
        k.__name__: make_sampling_pipeline(sampler, k()) for k in (GaussianNB, RidgeClassifier)
    }
    assert_scores_match_sklearn(models, *make_classification_data(weights=[0.8]))


@pytest.mark.parametrize("step", ["scale", "last"])
def test_fit_params_limit_sharing_to_earlier_steps(step):
    models = {
        estimator_class.__name__: Pipeline(
            [("head", Counted()), ("scale", StandardScaler()), ("last", estimator_class())]
        )
        for estimator_class in (GaussianNB, LogisticRegression)
    }
    options = {
        "params": {f"{step}__sample_weight": np.arange(120.0) ** 3},
        "scoring": "neg_log_loss",
    }
    skc.compare(models, X, y, cv=FOLDS, **options)
    assert FIT_COUNTS["first"] == 3
    assert_scores_match_sklearn(models, X, y, **options)


def test_shared_errors_and_warnings_reach_each_model():
    models = create_pipelines(PCA(99)) | {"a": GaussianNB(), "b": LogisticRegression()}
    result = skc.compare(models, X, y, cv=FOLDS, error_score=np.nan)
    assert (result.models, get_codes(result).count("model_failed")) == (("a", "b"), 2)
    warning_step = FunctionTransformer(lambda X: np.nan_to_num(np.log(X)))
    with pytest.warns(RuntimeWarning):
        result = skc.compare(create_pipelines(warning_step), X, y, cv=FOLDS)
    values = get_values(result, "fit_warning")
    assert (values["models"], values["n_fits"]) == (["GaussianNB", "LogisticRegression"], 6)

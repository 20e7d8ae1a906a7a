"""`compare` accepts the inputs of `cross_validate`, and returns the same scores."""

from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from lightgbm import LGBMClassifier
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    assert_same_scores,
    assert_scores_match_sklearn,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
)


@pytest.mark.parametrize(
    "container", [scipy.sparse.csr_matrix, scipy.sparse.coo_array, scipy.sparse.csc_array]
)
def test_sparse_features(container):
    X, y = make_classification_data()
    models = {"linear": LogisticRegression(), "tree": DecisionTreeClassifier(random_state=0)}
    assert_scores_match_sklearn(models, container(X * (X > 0)), y)


def test_text_features():
    X, y = make_classification_data()
    texts = [" ".join(f"w{j}{'up' if v > 0 else 'down'}" for j, v in enumerate(row)) for row in X]
    models = {
        "bayes": make_pipeline(TfidfVectorizer(), MultinomialNB()),
        "linear": make_pipeline(TfidfVectorizer(), LogisticRegression()),
    }
    assert_scores_match_sklearn(models, texts, y)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_precomputed_kernels(container):
    X, y = make_classification_data()
    models = {"soft": SVC(C=0.01, kernel="precomputed"), "hard": SVC(kernel="precomputed")}
    result = skc.compare(models, container(X @ X.T), y, cv=FOLDS)
    assert_same_scores(result, assert_scores_match_sklearn(models, X @ X.T, y))


def test_precomputed_and_plain_models_together():
    X, y = make_classification_data()
    models = {"near": KNeighborsClassifier(metric="precomputed"), "bayes": GaussianNB()}
    assert_scores_match_sklearn(models, pairwise_distances(X), y)


def test_missing_feature_values():
    X, y = make_classification_data()
    X[::7, 0] = np.nan
    models = {
        "boosting": HistGradientBoostingClassifier(max_iter=5),
        "tree": DecisionTreeClassifier(random_state=0),
    }
    assert_scores_match_sklearn(models, X, y)


def test_frame_column_names_are_preserved():
    X, y = make_classification_data()
    frame = pd.DataFrame({"size": X[:, 0], "colour": np.where(X[:, 1] > 0, "red", "blue")})
    columns = make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), ["size"]))
    models = {name: make_pipeline(columns, model) for name, model in make_classifiers().items()}
    assert_scores_match_sklearn(models, frame, y)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_multioutput_target(container):
    X, y = make_regression_data(n_targets=3)
    assert_scores_match_sklearn(make_regressors(), X, container(y))


def test_column_target_keeps_its_shape():
    X, y = make_regression_data()
    assert_scores_match_sklearn(
        {"each": MultiOutputRegressor(Ridge(9)), "ridge": Ridge()}, X, y[:, None]
    )


def test_multilabel_target():
    X, _ = make_classification_data()
    models = {"near": KNeighborsClassifier(3), "far": KNeighborsClassifier(9)}
    dense = assert_scores_match_sklearn(models, X, (X[:, :3] > 0).astype(int))
    assert dense.metrics == ("accuracy",)


def test_unsupervised_models():
    X, _ = make_classification_data()
    assert_scores_match_sklearn({"pca": PCA(2), "factors": FactorAnalysis(2)}, X)
    clusters = {k: KMeans(int(k), n_init=1, random_state=0) for k in "23"}
    assert_scores_match_sklearn(clusters, X)
    assert_scores_match_sklearn(clusters, X, scoring=lambda m, X: silhouette_score(X, m.predict(X)))


def test_clustering_with_supervised_metric():
    clusters = {k: KMeans(int(k), n_init=1, random_state=0) for k in "23"}
    assert_scores_match_sklearn(
        clusters, *make_classification_data(), scoring="adjusted_rand_score"
    )


def test_transformed_target():
    log_model = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    assert_scores_match_sklearn({"logged": log_model, "plain": Ridge()}, *make_regression_data())


def test_searches_with_different_scoring_use_accuracy():
    grid = {"alpha": [100, 1]}
    models = {
        metric: GridSearchCV(LogisticRegression(), grid, scoring=metric, cv=2)
        for metric in ("neg_log_loss", "roc_auc")
    }
    expected = assert_scores_match_sklearn(models, *make_classification_data(), scoring="accuracy")
    assert_same_scores(skc.compare(models, *make_classification_data(), cv=FOLDS), expected)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss"])
def test_lightgbm_and_xgboost(scoring):
    options = {"n_estimators": 5, "subsample": 0.7, "random_state": 0, "n_jobs": 1}
    models = {
        "lightgbm": LGBMClassifier(verbose=-1, **options),
        "xgboost": XGBClassifier(**options),
    }
    X, y = make_classification_data()
    assert_scores_match_sklearn(models, pd.DataFrame(X).add_prefix("x"), y, scoring=scoring)


def test_each_response_method_is_called_once():
    calls = Counter()

    class Counted(GaussianNB):
        def predict(self, X):
            calls["predict"] += 1
            return super().predict(X)

        def predict_proba(self, X):
            calls["predict_proba"] += 1
            return super().predict_proba(X)

    scoring = ["accuracy", "f1", "adjusted_rand_score", "roc_auc", "average_precision"]
    skc.compare(
        [Counted(), LogisticRegression()], *make_classification_data(), cv=FOLDS, scoring=scoring
    )
    assert calls == {"predict": 3, "predict_proba": 3}


def test_inputs_are_not_modified():
    X, y = make_regression_data()
    models = {
        "overwrites": make_pipeline(StandardScaler(copy=False), LinearRegression(copy_X=False)),
        "unseeded": Ridge(solver="sag", max_iter=10_000),
    }
    before = joblib.hash([models, X, y])
    skc.compare(models, X, y, cv=FOLDS)
    assert joblib.hash([models, X, y]) == before


def test_result_is_independent_of_later_input_changes():
    X, y = make_classification_data()
    result = skc.compare(make_classifiers(), X, y, cv=FOLDS)
    y[:] = 0
    assert result.retest().pair() == result.pair()

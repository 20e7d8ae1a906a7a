"""Validation and naming of estimators, and their default scoring."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    UnfittableClassifier,
    assert_scores_match_sklearn,
    make_classification_data,
)

X, y = make_classification_data()
FITTED = GaussianNB().fit(X, y)


@pytest.mark.parametrize(
    ("models", "names"),
    [
        ({"a": SVC(), 2: SVC()}, ("a", "2")),
        ([("a", SVC()), ("b", SVC())], ("a", "b")),
        ([make_pipeline(StandardScaler(), SVC()), GaussianNB()], ("SVC", "GaussianNB")),
        ((SVC(C=c) for c in (1, 2)), ("SVC-1", "SVC-2")),
        ([SVC(), ("SVC-1", SVC()), SVC()], ("SVC-2", "SVC-1", "SVC-3")),
    ],
)
def test_models_are_named(models, names):
    assert skc.compare(models, X, y, cv=2).models == names


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([UnfittableClassifier()], "at least 2 models; got 'UnfittableClassifier'"),
        ([], "at least 2 models; got none"),
        (make_pipeline(StandardScaler(), SVC()), "Pass the models together"),
        ([("a", UnfittableClassifier()), ("a", SVC())], "The name 'a' is repeated"),
        ([UnfittableClassifier(), SVC], r"Pass an instance: SVC\(\)"),
        ({"a": UnfittableClassifier(), "b": y}, "'b' is a ndarray, not a scikit-learn estimator"),
        (
            [UnfittableClassifier(), Ridge()],
            "'UnfittableClassifier' is a classifier and 'Ridge' is a regressor",
        ),
        ({"a": UnfittableClassifier(), "b": FrozenEstimator(FITTED)}, "'b' is frozen.*cv='prefit'"),
        ([KMeans(), GaussianMixture()], "'GaussianMixture' scores by mean log-likelihood"),
        ([UnfittableClassifier()] * 2001, "at most 2,000 models; got 2,001"),
    ],
)
def test_invalid_models_raise_before_fitting(models, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare(models, X, y)


def test_prefit_rejects_unfitted_model():
    with pytest.raises(ValueError, match=r"'SVC' is not fitted.*drop cv='prefit'"):
        skc.compare([FITTED, SVC()], X, y, cv="prefit")


def test_prefit_accepts_frozen_models():
    assert skc.compare([FITTED, FrozenEstimator(FITTED)], X, y, cv="prefit").pvalue == 1


@pytest.mark.parametrize("option", [{"seeds": 3}, {"params": {"sample_weight": np.ones(120)}}])
def test_prefit_rejects_fit_options(option):
    with pytest.raises(ValueError, match="cv='prefit' fits nothing"):
        skc.compare([FITTED, FITTED], X, y, cv="prefit", **option)


@pytest.mark.parametrize(
    ("fitted_labels", "y_labels", "message"),
    [
        (["0", "1"], [0, 1], "'0' and '1', but y contains 0 and 1"),
        (["Cat", "dog"], ["cat", "dog"], "'Cat' and 'dog', but y contains 'cat' and 'dog'"),
        ([" cat", "dog"], ["cat", "dog"], "' cat' and 'dog', but y contains 'cat' and 'dog'"),
        ([5, 6], [0, 1], "5 and 6, but y contains 0 and 1"),
    ],
)
def test_mismatched_fitted_labels_raise(fitted_labels, y_labels, message):
    models = {
        name: GaussianNB().fit(X, np.array(labels)[y])
        for name, labels in [("matching", y_labels), ("mismatched", fitted_labels)]
    }
    with pytest.raises(ValueError, match=f"'mismatched' does not match y.*{message}"):
        skc.compare(models, X, np.array(y_labels)[y], cv="prefit")


def test_label_metric_rejects_probabilities():
    with pytest.raises(ValueError, match=r"'ColumnClassifier' failed.*needs class labels"):
        skc.compare([GaussianNB(), ColumnClassifier()], 1 / (1 + np.exp(X)), y)


def test_multiclass_auc_rejects_single_column():
    class OneColumn(ColumnClassifier):
        predict_proba = ColumnClassifier.predict

    with pytest.raises(ValueError, match="one column of scores for each of 3 classes"):
        skc.compare(
            [GaussianNB(), OneColumn()],
            *make_classification_data(n_classes=3),
            scoring="roc_auc_ovr",
        )


def make_search(estimator, **options):
    return GridSearchCV(estimator, {}, cv=2, **options)


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"scoring": "roc_auc"},
        lambda: {"scoring": make_scorer(fbeta_score, beta=2)},
        lambda: {"scoring": ["accuracy", "f1"], "refit": "f1"},
        lambda: {"scoring": {"accuracy": "accuracy", "auc": "roc_auc"}, "refit": "auc"},
    ],
)
def test_searches_default_to_common_scoring(options):
    models = {
        "svc": make_pipeline(StandardScaler(), make_search(SVC(), **options())),
        "bayes": make_search(GaussianNB(), **options()),
    }
    assert_scores_match_sklearn(models, X, y)


@pytest.mark.parametrize("other", [GaussianNB(), make_search(GaussianNB(), scoring="f1")])
def test_mixed_search_scorings_default_to_accuracy(other):
    result = skc.compare([make_search(SVC(), scoring="roc_auc"), other], X, y, cv=2)
    assert (result.metrics, result.models) == (("accuracy",), ("SVC", "GaussianNB"))


def test_search_name_differs_from_untuned_estimator():
    assert skc.compare([SVC(), make_search(SVC())], X, y, cv=2).models == ("SVC", "GridSearchCV")


@pytest.mark.parametrize(
    ("abbreviation", "name"),
    [
        ("rmse", "neg_root_mean_squared_error"),
        ("MAE", "neg_mean_absolute_error"),
        ("neg_mse", "neg_mean_squared_error"),
        ("logloss", "neg_log_loss"),
        ("mcc", "matthews_corrcoef"),
    ],
)
def test_abbreviated_metric_error_suggests_name(abbreviation, name):
    with pytest.raises(ValueError, match=f"Did you mean '{name}'\\?"):
        skc.compare([SVC(), GaussianNB()], X, y, scoring=abbreviation)


def score_depth_and_accuracy(estimator, X, y):
    tree = getattr(estimator, "best_estimator_", estimator)
    return {"shallowness": -tree.get_depth(), "hits": (estimator.predict(X) == y).mean()}


def test_searches_with_dict_scorer_are_ranked_on_refit():
    searches = {
        f"depth {depth}": GridSearchCV(
            DecisionTreeClassifier(random_state=0),
            {"max_depth": [depth]},
            scoring=score_depth_and_accuracy,
            refit="hits",
            cv=2,
        )
        for depth in (1, 4)
    }
    result = skc.compare(searches, *make_classification_data(300), cv=FOLDS)
    assert result.metrics == ("hits", "shallowness")
    assert result.best == "depth 4"

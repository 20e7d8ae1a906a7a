"""Routing of `params` and `groups` to estimators, scorers and splitters."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import skcompare as skc
from tests.helpers import (
    FOLDS,
    assert_same_scores,
    assert_scores_match_sklearn,
    get_codes,
    make_classification_data,
)

X, y = make_classification_data()
WEIGHTS = np.random.default_rng(0).exponential(size=len(y)) ** 2
GROUPS = np.arange(len(y)) // 4


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def create_weighted_models(score=True):
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    for model in models.values():
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=score)
    return models


@pytest.mark.parametrize("container", [np.asarray, list])
def test_unrouted_weights_reach_only_fit(container):
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    assert_scores_match_sklearn(models, X, y, params={"sample_weight": container(WEIGHTS)})


def test_params_reach_pipeline_steps():
    models = {c: Pipeline([("last", LogisticRegression(alpha=float(c)))]) for c in ("0.1", "10")}
    assert_scores_match_sklearn(models, X, y, params={"last__sample_weight": WEIGHTS})


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("score", [True, False])
def test_default_metric_follows_score_requests(score):
    assert_scores_match_sklearn(
        create_weighted_models(score), X, y, params={"sample_weight": WEIGHTS}
    )


@pytest.mark.usefixtures("routing")
def test_routed_scorer_weights_keep_sample_level_test():
    scorer = make_scorer(accuracy_score).set_score_request(sample_weight=True)
    result = assert_scores_match_sklearn(
        create_weighted_models(), X, y, scoring=scorer, params={"sample_weight": WEIGHTS}
    )
    assert "jackknife_unavailable" not in get_codes(result)


@pytest.mark.usefixtures("routing")
def test_routed_groups_reach_inner_searches():
    search = GridSearchCV(LogisticRegression(), {"alpha": [100, 1]}, cv=GroupKFold(2))
    models = {"search": search, "bayes": GaussianNB()}
    cv = GroupKFold(3)
    expected = assert_scores_match_sklearn(models, X, y, cv=cv, params={"groups": GROUPS})
    assert_same_scores(skc.compare(models, X, y, cv=cv, groups=GROUPS), expected)
    assert "30 groups" in str(expected)


@pytest.mark.usefixtures("routing")
def test_routing_reaches_worker_processes():
    options = {"cv": FOLDS, "params": {"sample_weight": WEIGHTS}}
    models = {name: Pipeline([("last", model)]) for name, model in create_weighted_models().items()}
    serial, parallel = (skc.compare(models, X, y, n_jobs=n, **options) for n in (1, 2))
    assert_same_scores(serial, parallel)


@pytest.mark.usefixtures("routing")
def test_conflicting_score_requests_raise():
    models = {
        "a": create_weighted_models(True)["bayes"],
        "b": create_weighted_models(False)["bayes"],
    }
    with pytest.raises(ValueError, match="request different weights"):
        skc.compare(models, X, y, params={"sample_weight": WEIGHTS})


@pytest.mark.usefixtures("routing")
def test_cache_key_includes_routed_score_weights(tmp_path):
    models = {
        str(k): KMeans(k, random_state=0).set_fit_request(sample_weight=False) for k in (2, 3)
    }
    for weights in (WEIGHTS, WEIGHTS[::-1]):
        options = {"cv": FOLDS, "params": {"sample_weight": weights}}
        result = skc.compare(models, X, memory=tmp_path, **options)
        assert result.scores()["2"] == pytest.approx(cross_val_score(models["2"], X, **options))


def test_inner_group_splitter_gets_working_remedy():
    search = GridSearchCV(LogisticRegression(), {"alpha": [100, 1]}, cv=GroupKFold(2))
    models = {"search": search, "bayes": GaussianNB()}
    options = {"cv": GroupKFold(3), "groups": GROUPS}
    with pytest.raises(ValueError, match=r"enable_metadata_routing.*\{'search': \{'groups'"):
        skc.compare(models, X, y, **options)
    with config_context(enable_metadata_routing=True):
        expected = skc.compare(models, X, y, **options)
    params = {"search": {"groups": GROUPS}}
    assert_same_scores(skc.compare(models, X, y, params=params, **options), expected)


def test_shared_first_step_keeps_transform_input():
    booster = HistGradientBoostingClassifier(
        early_stopping=True, n_iter_no_change=2, random_state=0
    )
    models = {
        name: Pipeline(
            [("first", StandardScaler()), ("second", step), ("last", booster)], transform_input=None
        )
        for name, step in {"minmax": MinMaxScaler(), "robust": RobustScaler()}.items()
    }
    params = {"last__X_val": MinMaxScaler().fit_transform(X[:30]), "last__y_val": y[:30]}
    assert_scores_match_sklearn(models, X[30:], y[30:], params=params, scoring="neg_log_loss")

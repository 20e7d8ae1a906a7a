"""Scores and seeding of skorch, CatBoost and LightGBM estimators."""

import os
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB

import skcompare as skc
from tests.helpers import (
    FOLDS,
    assert_same_scores,
    assert_scores_match_sklearn,
    make_classification_data,
)

X, y = make_classification_data()

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:X does not have valid", "ignore::DeprecationWarning"),
]


def create_catboost(**params):
    """Return a small classifier, or skip the test on Python 3.15, where CatBoost has no build."""
    return pytest.importorskip("catboost").CatBoostClassifier(
        iterations=3, depth=2, verbose=0, allow_writing_files=False, **params
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_catboost_scores_match_sklearn(n_classes):
    models = {"cat": create_catboost(), "seeded": create_catboost(random_state=3)}
    assert_scores_match_sklearn(
        models, *make_classification_data(n_classes=n_classes), scoring="f1_macro"
    )


def test_catboost_labels_are_flattened():
    result = skc.compare(
        {"cat": create_catboost(), "bayes": GaussianNB()}, *make_classification_data(90, 3), cv=3
    )
    assert result.predictions("cat").shape == (1, 90)


def test_prefit_requires_fitted_catboost():
    models = [create_catboost().fit(X, y), GaussianNB().fit(X, y)]
    assert skc.compare(models, X, y, cv="prefit").pair().score_a == models[0].score(X, y)
    with pytest.raises(ValueError, match="is not fitted"):
        skc.compare([create_catboost(), models[1]], X, y, cv="prefit")


@pytest.mark.parametrize(
    ("make_model", "names"),
    [
        (create_catboost, ["random_seed"]),
        (
            lambda: LGBMClassifier(
                n_estimators=3,
                subsample=0.6,
                subsample_freq=1,
                bagging_seed=1,
                verbose=-1,
                min_child_samples=5,
                n_jobs=1,
            ),
            ["random_state", "bagging_seed"],
        ),
    ],
    ids=["catboost", "lightgbm"],
)
def test_seeds_reach_the_boosters(make_model, names):
    model = make_model()
    options = {"cv": FOLDS, "scoring": "neg_log_loss"}
    result = skc.compare({"booster": model, "bayes": GaussianNB()}, X, y, seeds=[4, 9], **options)
    seeded = (clone(model).set_params(**dict.fromkeys(names, seed)) for seed in (4, 9))
    runs = [cross_val_score(estimator, X, y, **options) for estimator in seeded]
    np.testing.assert_allclose(result.scores()["booster"], np.mean(runs, axis=0))
    assert result.summary()["booster"].sd_seeds > 0


def test_searched_catboost_seed_is_preserved():
    search = GridSearchCV(create_catboost(), {"random_state": [1, 2]}, cv=2)
    result = skc.compare({"search": search, "bayes": GaussianNB()}, X, y, cv=2, seeds=2)
    np.testing.assert_allclose(result.scores()["search"], cross_val_score(search, X, y, cv=2))


@pytest.mark.usefixtures("default_thread_limits")
def test_catboost_threads_are_limited():
    def get_thread_count(model, X, y):
        return model.get_params()["thread_count"]

    result = skc.compare(
        {"a": create_catboost(), "b": create_catboost()},
        X,
        y,
        cv=2,
        scoring=get_thread_count,
        n_jobs=2,
    )
    assert set(result.scores()["a"]) == {max(joblib.cpu_count() // 2, 1)}


@pytest.mark.torch
class TestTorch:
    X = X.astype(np.float32)
    y = X.sum(axis=1, keepdims=True)

    @pytest.fixture
    def torch(self):
        import torch

        return torch

    @pytest.fixture
    def create_network(self, torch):
        from skorch import NeuralNetRegressor

        def create_network(module=torch.nn.Linear, **params):
            return NeuralNetRegressor(
                module, max_epochs=8, lr=0.1, train_split=None, verbose=0, **params
            )

        return create_network

    def test_skorch_regressor_receives_column_target(self, torch, create_network):
        models = {"net": create_network(torch.nn.Linear(6, 1)), "ridge": Ridge()}
        result = assert_scores_match_sklearn(models, self.X, self.y)
        assert result.summary()["net"].mean > 0.9

    def test_network_seeding_is_reproducible_and_isolated(self, torch, create_network):
        models = {
            "net": create_network(module__in_features=6, module__out_features=1),
            "linear": LinearRegression(),
        }
        state = torch.get_rng_state()
        first, second = (
            skc.compare(models, self.X, self.y, cv=2, seeds=2, n_jobs=n) for n in (1, 2)
        )
        assert_same_scores(first, second)
        assert torch.equal(torch.get_rng_state(), state)
        assert first.summary()["net"].sd_seeds > 0
        assert first.summary()["linear"].n_seeds == 1

    @pytest.mark.usefixtures("torch")
    def test_array_api_scores_match_sklearn(self):
        # SciPy reads the variable when it is imported.
        subprocess.run(
            [sys.executable, "-c", _TENSOR_SCRIPT],
            env=os.environ | {"SCIPY_ARRAY_API": "1"},
            check=True,
        )


_TENSOR_SCRIPT = """
import skcompare, sklearn, torch
from sklearn.model_selection import cross_val_score
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import Ridge
from tests.helpers import assert_scores_match_sklearn
from tests.helpers import make_classification_data, make_regression_data
sklearn.set_config(array_api_dispatch=True)
ridges = {str(alpha): Ridge(alpha, solver="svd") for alpha in (1, 50)}
assert_scores_match_sklearn(ridges, *map(torch.asarray, make_regression_data()))
X, y = map(torch.asarray, make_classification_data())
actual = skcompare.compare({"a": LDA(), "b": LDA(tol=0.9)}, X, y, cv=3).scores()["a"]
assert abs(actual - cross_val_score(LDA(), X, y, cv=3)).max() < 1e-7  # Its accuracy is a float32.
"""


def test_boosters_receive_separate_features_and_params():
    with_text = pd.DataFrame(X).add_prefix("x").assign(city=np.resize(["a", "b", "c"], len(y)))
    models = {"cat": create_catboost(), "lgbm": LGBMClassifier(n_estimators=3, verbose=-1)}
    fit_params = {"cat_features": ["city"]}
    result = skc.compare(models, {"cat": with_text, "lgbm": X}, y, cv=3, params={"cat": fit_params})
    expected = cross_val_score(models["cat"], with_text, y, cv=3, params=fit_params)
    np.testing.assert_allclose(result.scores()["cat"], expected)
    assert result.retest(scoring="neg_log_loss").metrics == ("neg_log_loss",)


def test_cat_features_error_has_working_remedy():
    frame = pd.DataFrame(X).rename(columns=str).assign(city=np.where(X[:, 0] > 0, "Oslo", "Rome"))
    with pytest.raises(ValueError, match=r"'a' cannot be cloned.*params=\{'a': \{'cat_features'"):
        skc.compare(
            {"a": create_catboost(cat_features=["city"]), "b": create_catboost()},
            frame,
            y,
            cv=FOLDS,
        )
    params = {name: {"cat_features": ["city"]} for name in "ab"}
    assert (
        skc.compare(
            dict.fromkeys("ab", create_catboost()), frame, y, cv=FOLDS, params=params
        ).pvalue
        == 1
    )


def test_catboost_pool_with_test_samples_raises():
    params = {"a": {"eval_set": pytest.importorskip("catboost").Pool(X[:20], y[:20])}}
    with pytest.raises(ValueError, match="eval_set of 'a' contains samples of X"):
        skc.compare({"a": create_catboost(), "b": GaussianNB()}, X, y, params=params)

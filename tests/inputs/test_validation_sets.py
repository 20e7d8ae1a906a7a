"""A validation set for early stopping must not contain test samples."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skcompare as skc
from tests.helpers import UnfittableClassifier, make_classification_data, make_unfittable_models

X_ALL, Y_ALL = make_classification_data(200)
X, X_NEW, y, Y_NEW = train_test_split(X_ALL, Y_ALL, random_state=0)
FRAME = pd.DataFrame(X).assign(city=pd.Categorical(np.where(X[:, 0] > 0, "Oslo", None)))
TEXTS = [f"text number {index}" for index in range(len(y))]
LEAK = "contains samples of X.*inside the training fold"


def check_params(X, y, params, **options):
    """Raise the error of `compare` for `params`, or else return when the first fit starts."""
    with pytest.raises(SystemExit):
        skc.compare(make_unfittable_models(), X, y, params={"a": params}, **options)


@pytest.mark.parametrize(
    ("X", "params"),
    [
        pytest.param(X, {"eval_set": [(X, y)]}, id="all samples"),
        pytest.param(X, {"eval_set": (X[:20], y[:20])}, id="bare pair"),
        pytest.param(X, {"eval_set": [(X_NEW, Y_NEW), (X[::9], y[::9])]}, id="second set"),
        pytest.param(
            X, {"X_val": np.r_[X_NEW, X[:1]], "y_val": np.r_[Y_NEW, y[:1]]}, id="one sample"
        ),
        pytest.param(X, {"last__X_val": X[:20], "last__y_val": y[:20]}, id="pipeline step"),
        pytest.param(X, {"eval_X": (X_NEW, X[:9]), "eval_y": (Y_NEW, y[:9])}, id="LightGBM"),
        pytest.param(X, {"eval_set": [(X[:20].astype(np.float32), y[:20])]}, id="float32"),
        pytest.param(X, {"eval_set": [(pd.DataFrame(X[:20]), pd.Series(y[:20]))]}, id="as a frame"),
        pytest.param(X, {"eval_set": [(StandardScaler().fit_transform(X), y)]}, id="scaled"),
        pytest.param(FRAME, {"eval_set": [(FRAME[:20], y[:20])]}, id="categories"),
        pytest.param(csr_array(X), {"eval_set": [(X[:20], y[:20])]}, id="sparse"),
        pytest.param(TEXTS, {"eval_set": [(TEXTS[:20], y[:20])]}, id="texts"),
        pytest.param(X.round(), {"eval_set": [(X[:60].round(), y[:60])]}, id="discrete"),
    ],
)
def test_leaked_samples_raise_before_fitting(X, params):
    with pytest.raises(ValueError, match=LEAK):
        check_params(X, y, params)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("data", [(X_ALL, Y_ALL), (X_ALL > 0, Y_ALL), load_iris(return_X_y=True)])
def test_coincidental_duplicates_are_accepted(data, seed):
    X, X_val, y, y_val = train_test_split(*data, random_state=seed)
    check_params(X, y, {"eval_set": [(X_val, y_val)]})


def test_untested_samples_are_accepted():
    check_params(X, y, {"eval_set": [(X[:50], y[:50])]}, cv=[(np.arange(100), np.arange(100, 150))])


def test_each_feature_set_is_checked():
    sets = {"wide": X, "narrow": X[:, :2]}
    with pytest.raises(ValueError, match="of 'narrow' contains"):
        skc.compare(
            UnfittableClassifier(), sets, y, params={"narrow": {"eval_set": [(X[:9, :2], y[:9])]}}
        )


def test_comparator_checks_routed_validation_set():
    with config_context(enable_metadata_routing=True):
        booster = HistGradientBoostingClassifier().set_fit_request(X_val=True, y_val=True)
        comparator = skc.ComparatorCV([make_pipeline(StandardScaler(), booster), GaussianNB()])
        with pytest.raises(ValueError, match=LEAK):
            comparator.fit(X, y, X_val=X[:30], y_val=y[:30])


def test_target_index_identifies_transformed_subset():
    series = pd.Series(y)
    _, X_val, _, y_val = train_test_split(X, series, test_size=0.5, random_state=0)
    with pytest.raises(ValueError, match=LEAK):
        check_params(X, series, {"eval_set": [(2 * X_val, y_val)]})


def test_separate_set_may_reuse_index_labels():
    check_params(X, pd.Series(y), {"eval_set": [(X_NEW, pd.Series(Y_NEW))]})


@pytest.mark.parametrize(
    ("rounds", "eval_set", "is_leak"),
    [
        (None, [(X, y)], False),
        (2, [(X, y), (X_NEW, Y_NEW)], False),
        (2, [(X_NEW, Y_NEW), (X, y)], True),
    ],
)
def test_xgboost_monitors_last_set_only(rounds, eval_set, is_leak):
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBClassifier(n_estimators=3, early_stopping_rounds=rounds)
    params = {"a": {"eval_set": eval_set, "verbose": False}}
    with pytest.raises(ValueError, match=LEAK) if is_leak else nullcontext():
        assert skc.compare({"a": model, "b": GaussianNB()}, X, y, cv=2, params=params).best

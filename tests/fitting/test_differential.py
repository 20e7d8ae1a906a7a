"""Scores equal `cross_validate`'s, over random pipelines, routing, weights, groups and params."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skcompare as skc

N_SAMPLES = 72
METRICS = {
    "classifier": ["accuracy", "neg_log_loss", "roc_auc", "f1"],
    "regressor": ["r2", "neg_mean_absolute_error", "neg_median_absolute_error"],
    "clusterer": [],
}


class SiteShift(TransformerMixin, BaseEstimator):
    """Shifts each sample by its `site`, so that the predictions show whether that was routed."""

    def fit(self, X, y=None, site=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X, site=None):
        return np.asarray(X) + (0 if site is None else np.asarray(site)[:, None])

    def fit_transform(self, X, y=None, site=None):
        return self.fit(X).transform(X, site)


class Case:
    """One random call, as the arguments that `compare` and `cross_validate` both take."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.task = self.choose(["classifier", "classifier", "regressor", "regressor", "clusterer"])
        self.is_routed = rng.random() < 0.65
        self.has_weights, self.has_site, self.has_groups = rng.random(3) < [0.7, 0.4, 0.4]
        self.has_validation_set = self.task != "clusterer" and rng.random() < 0.25
        self.has_site &= not self.has_validation_set  # X_val has no sites.
        self.is_tuned = not self.has_validation_set and rng.random() < 0.25
        #: With routing: None leaves the requests of `sample_weight` at scikit-learn's defaults.
        self.fit_request, self.score_request = (
            self.choose([None, None, True, False, "w2"]) if self.is_routed else None for _ in "ab"
        )
        self.X, self.y = self.make_data(N_SAMPLES)
        self.params = {}

    def choose(self, options):
        return options[self.rng.integers(len(options))]

    def make_data(self, n_samples):
        X = self.rng.normal(size=(n_samples, 4))
        X[:, 3] = self.rng.integers(3, size=n_samples)
        y = X[:, 0] + X[:, 3] + self.rng.normal(size=n_samples)
        return X, {"classifier": (y > 1).astype(int), "regressor": y, "clusterer": None}[self.task]

    def request_weights(self, estimator):
        if self.fit_request is not None:
            estimator.set_fit_request(sample_weight=self.fit_request)
        if self.score_request is not None and hasattr(estimator, "set_score_request"):
            estimator.set_score_request(sample_weight=self.score_request)
        return estimator

    def make_step(self):
        options = [
            self.request_weights(StandardScaler()),
            MinMaxScaler(),
            PCA(svd_solver="full"),
            "passthrough",
            Pipeline([("inner", MinMaxScaler(clip=True))]),
        ]
        return self.choose(options)

    def make_first_steps(self):
        steps = [(f"step{index}", self.make_step()) for index in range(self.rng.integers(3))]
        if self.has_site:
            shift = SiteShift()
            if self.is_routed:
                shift.set_fit_request(site=True).set_transform_request(site=True)
            steps.insert(self.rng.integers(len(steps) + 1), ("shift", shift))
            self.params["site" if self.is_routed else "shift__site"] = self.rng.random(N_SAMPLES)
        if self.task != "clusterer" and self.rng.random() < 0.25:
            encoder = TargetEncoder(cv=KFold(3, shuffle=True, random_state=0))
            steps.insert(
                0, ("encode", ColumnTransformer([("te", encoder, [3])], remainder="passthrough"))
            )
        return steps

    def make_learner(self, index):
        is_classifier = self.task == "classifier"
        if self.task == "clusterer":
            learner = KMeans(2 + index, n_init=1, random_state=0)
        elif self.has_validation_set:
            cls = HistGradientBoostingClassifier if is_classifier else HistGradientBoostingRegressor
            options = {"n_iter_no_change": 1, "min_samples_leaf": 4, "random_state": 0}
            learner = cls(max_iter=6 + index, early_stopping=True, **options)
            if self.is_routed:
                learner.set_fit_request(X_val=True, y_val=True)
        elif index:
            cls = DecisionTreeClassifier if is_classifier else DecisionTreeRegressor
            learner = cls(max_depth=1 + index, random_state=0)
        else:
            learner = LogisticRegression() if is_classifier else Ridge()
        return self.request_weights(learner)

    def make_models(self):
        shared = self.make_first_steps()
        transform_input = self.choose([{}, {"transform_input": None}])
        inner_cv = GroupKFold(2) if self.has_groups and self.is_routed else KFold(2)
        models = {}
        for index in range(3):
            steps = [*shared, ("extra", self.make_step()), ("last", self.make_learner(index))]
            model = Pipeline(steps, **transform_input)
            if self.is_tuned:
                model = GridSearchCV(model, {"verbose": [False]}, cv=inner_cv, error_score="raise")
            models[f"model {index}"] = model
        return models

    def make_scoring(self):
        metrics = METRICS[self.task]
        if not metrics or self.rng.random() < 0.5:
            return None
        if self.score_request is None:
            return self.choose([metrics, self.choose(metrics)])
        return get_scorer(self.choose(metrics)).set_score_request(sample_weight=self.score_request)

    def make_call(self):
        """Return the models and the other arguments. It needs scikit-learn's routing config."""
        models, scoring = self.make_models(), self.make_scoring()
        prefix = "" if self.is_routed else "last__"
        requests = self.fit_request, self.score_request
        container = self.choose([np.asarray, list, pd.Series])
        if self.has_weights and (None in requests or True in requests):
            self.params[f"{prefix}sample_weight"] = container(self.rng.exponential(size=N_SAMPLES))
        if self.has_weights and "w2" in requests:
            self.params["w2"] = container(self.rng.exponential(size=N_SAMPLES))
        if self.has_validation_set:
            # Under routing, a validation set as long as X must not be split with X.
            X_val, y_val = self.make_data(self.choose([30, N_SAMPLES if self.is_routed else 40]))
            self.params |= {f"{prefix}X_val": X_val, f"{prefix}y_val": y_val}
        options = {"scoring": scoring, "params": self.params}
        options["cv"] = self.choose([3, ShuffleSplit(2, test_size=0.4, random_state=0)])
        if self.has_groups:
            options["cv"] = GroupKFold(3)
            (self.params if self.is_routed else options)["groups"] = np.arange(N_SAMPLES) // 4
        return models, options


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(80))
def test_scores_equal_cross_validate(seed):
    case = Case(seed)
    with config_context(enable_metadata_routing=case.is_routed):
        models, options = case.make_call()
        result = skc.compare(models, case.X, case.y, **options)
        for name, model in models.items():
            expected = cross_validate(model, case.X, case.y, error_score="raise", **options)
            for metric in result.metrics:
                key = f"test_{metric}" if len(result.metrics) > 1 else "test_score"
                actual = result.scores(metric)[name]
                np.testing.assert_allclose(actual, expected[key], rtol=1e-10, atol=1e-12)

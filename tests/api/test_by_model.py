"""Per-model feature sets and fit parameters, and sample weights for the scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skcompare as skc
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    LoggingClassifier,
    UnfittableClassifier,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
    make_unfittable_models,
)

X, y = make_classification_data()
FEATURE_SETS = {"base": X[:, :2], "more": pd.DataFrame(X)}
WEIGHTS = 1 + 9 * y


def assert_scores(result, name, model, X, y, **options):
    expected = cross_val_score(model, X, y, cv=result.splits, **options)
    np.testing.assert_allclose(result.scores()[name], expected)


class TestFeatureSets:
    @pytest.mark.parametrize("form", [lambda m: m, lambda m: [m], lambda m: {"bayes": m}])
    def test_single_model_is_fitted_on_each_set(self, form):
        model = make_pipeline(StandardScaler(), GaussianNB())
        result = skc.compare(form(model), FEATURE_SETS, y)
        assert result.models == ("base", "more")
        for name, features in FEATURE_SETS.items():
            assert_scores(result, name, model, features, y)

    @pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
    def test_sets_are_matched_by_name(self, n_jobs):
        sets = {"bayes": FEATURE_SETS["base"], "lda": FEATURE_SETS["more"]}
        result = skc.compare(make_classifiers(), sets, y, cv=FOLDS, n_jobs=n_jobs)
        for name, model in make_classifiers().items():
            assert_scores(result, name, model, sets[name], y)

    def test_prefit_models_accept_feature_sets(self):
        models = {
            name: GaussianNB().fit(features[:60], y[:60]) for name, features in FEATURE_SETS.items()
        }
        result = skc.compare(
            models,
            {name: features[60:] for name, features in FEATURE_SETS.items()},
            y[60:],
            cv="prefit",
        )
        for name, model in models.items():
            assert result.summary()[name].mean == pytest.approx(
                model.score(FEATURE_SETS[name][60:], y[60:])
            )

    def test_only_new_set_misses_the_cache(self, tmp_path):
        log = tmp_path / "log"
        options = {"cv": FOLDS, "memory": tmp_path / "fits"}
        skc.compare(LoggingClassifier(str(log), "x"), FEATURE_SETS, y, **options)
        result = skc.compare(
            LoggingClassifier(str(log), "x"), {"last": X[:, 3:], **FEATURE_SETS}, y, **options
        )
        assert len(log.read_text()) == 3 * 3
        assert_scores(result, "last", GaussianNB(), X[:, 3:], y)

    def test_tied_models_with_different_features_differ(self):
        labels = np.c_[y, y]
        assert (
            np.ptp(skc.compare(ColumnClassifier(), {"a": labels[:, :1], "b": labels}, y).interval)
            > 0
        )
        assert np.ptp(skc.compare(ColumnClassifier(), {"a": labels, "b": labels}, y).interval) == 0

    @pytest.mark.parametrize(
        ("models", "sets", "message"),
        [
            (
                make_unfittable_models(),
                {"a": X, "c": X},
                "key 'c' of X matches no model.*keys 'a' and 'b'",
            ),
            (
                {**make_unfittable_models(), "c": UnfittableClassifier()},
                {"a": X, "b": X},
                "X has no key for 'c'",
            ),
            (UnfittableClassifier(), {"a": X}, "at least 2"),
            (
                UnfittableClassifier(),
                {"a": X, "b": X[1:]},
                r"X\['a'\] has 120 rows, but X\['b'\] has 119",
            ),
            (
                UnfittableClassifier(),
                {"a": FEATURE_SETS["more"], "b": FEATURE_SETS["more"][::-1]},
                "indexes of X",
            ),
            (UnfittableClassifier(), {"a": X, "b": None}, r"X\['b'\] must be an array"),
            (UnfittableClassifier(), {"a": ["age"], "b": ["age", "sex"]}, r"X\['a'\] has 1 rows"),
            (UnfittableClassifier(), X, "or one model and several feature sets"),
        ],
    )
    def test_invalid_feature_sets_raise(self, models, sets, message):
        with pytest.raises((ValueError, TypeError), match=message):
            skc.compare(models, sets, y)

    def test_comparator_rejects_feature_sets(self):
        with pytest.raises(TypeError, match="For feature sets, call compare"):
            skc.ComparatorCV(make_unfittable_models()).fit({"a": X, "b": X}, y)


class TestParams:
    @pytest.mark.parametrize("is_routing", [False, True])
    def test_named_params_reach_only_that_model(self, is_routing):
        fit_params = {"sample_weight": WEIGHTS}
        with config_context(enable_metadata_routing=is_routing):
            result = skc.compare(make_classifiers(), X, y, cv=FOLDS, params={"bayes": fit_params})
        assert_scores(result, "bayes", GaussianNB(), X, y, params=fit_params)
        assert_scores(result, "lda", make_classifiers()["lda"], X, y)

    def test_named_params_override_shared_params(self):
        params = {"sample_weight": WEIGHTS, "b": {"sample_weight": None}}
        result = skc.compare({"a": GaussianNB(), "b": GaussianNB()}, X, y, params=params)
        assert_scores(result, "a", GaussianNB(), X, y, params={"sample_weight": WEIGHTS})
        assert_scores(result, "b", GaussianNB(), X, y)

    def test_comparator_refits_with_named_params(self):
        features, targets = make_regression_data()
        fit_params = {"sample_weight": targets}
        comparator = skc.ComparatorCV(make_regressors()).fit(features, targets, ridge=fit_params)
        expected = Ridge().fit(features, targets, **fit_params).coef_
        np.testing.assert_allclose(comparator.best_estimator_.coef_, expected)

    def test_dict_valued_fit_parameter_is_shared(self):
        class Swapping(ColumnClassifier):
            def fit(self, X, y, swaps):
                self.column = swaps[self.column]
                return super().fit(X, y)

        models = {"a": Swapping(0), "b": Swapping(1)}
        result = skc.compare(models, np.c_[y, 1 - y], y, params={"swaps": {0: 1, 1: 0}})
        assert result.best == "b"

    @pytest.mark.parametrize(
        ("params", "message"),
        [
            ({"forst": {"verbose": 0}}, "Unknown model in params, 'forst'. Did you mean 'forest'"),
            ({"forest": [1]}, "must be a dict of arguments for its fit"),
            ({"forest": {"w": pd.Series(y)[::-1]}}, r"y and params\['forest'\]\['w'\] disagree"),
        ],
    )
    def test_invalid_model_params_raise(self, params, message):
        models = {"forest": UnfittableClassifier(), "linear": UnfittableClassifier()}
        with pytest.raises((ValueError, TypeError), match=message):
            skc.compare(models, X, pd.Series(y), params=params)


@pytest.mark.parametrize("cv", [FOLDS, "prefit"])
def test_weighting_is_reported_in_every_format(cv):
    models = {name: clone(model).fit(X, y) for name, model in make_classifiers().items()}
    weighted = skc.compare(models, X, y, cv=cv, sample_weight=WEIGHTS)
    plain = skc.compare(models, X, y, cv=cv)
    for form in ("__str__", "to_markdown", "to_html", "to_latex", "describe"):
        assert "sample-weighted accuracy" in " ".join(getattr(weighted, form)().split())
        assert "weighted" not in getattr(plain, form)()
    assert "sample-weighted" in weighted.plot().get_xlabel()
    assert weighted.to_frame().is_weighted.all()

    _, test = weighted.splits[0]
    labels = weighted.predictions("lda")[0, test]
    expected = accuracy_score(y[test], labels, sample_weight=WEIGHTS[test])
    assert weighted.scores()["lda"][0] == pytest.approx(expected)

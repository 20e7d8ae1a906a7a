"""`ComparatorCV`."""

import inspect

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import accuracy_score, f1_score, get_scorer, make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_fit2d_1sample, parametrize_with_checks

import skcompare as skc
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    get_report_text,
    make_classification_data,
    make_classifiers,
)

X, y = make_classification_data(200)


@parametrize_with_checks(
    [
        skc.ComparatorCV([LogisticRegression(), LogisticRegression(fit_intercept=False)], cv=2),
        skc.ComparatorCV({"ridge": Ridge(), "linear": LinearRegression()}, cv=2),
    ]
)
@pytest.mark.slow
def test_passes_sklearn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("rates", "options", "selected_index"),
    [
        ([0.1, 0.099], {}, 0),
        ([0.1, 0.08], {}, 1),
        ([0.1, 0.08], {"margin": 0.05}, 0),
        ([0.1, 0.2, 0.08, 0.05], {}, 3),
    ],
)
def test_keeps_first_model_unless_significantly_worse(rates, options, selected_index):
    y, quantiles = np.arange(2000) % 2, np.random.default_rng(0).permutation(2000) / 2000
    X = y[:, None] ^ (quantiles[:, None] < rates)
    comparator = skc.ComparatorCV([ColumnClassifier(i) for i in range(len(rates))], **options).fit(
        X, y
    )
    np.testing.assert_array_equal(comparator.predict(X), X[:, selected_index])
    assert comparator.best_score_ == pytest.approx(1 - rates[selected_index])
    assert comparator.comparison_.pair(f"ColumnClassifier-{len(rates)}").b == "ColumnClassifier-1"


def test_failed_first_model_is_replaced():
    comparator = skc.ComparatorCV(
        [MultinomialNB(), GaussianNB(), DummyClassifier()], error_score=np.nan
    )
    assert comparator.fit(X, y).best_name_ == "GaussianNB"


def test_works_in_pipeline_and_cross_validation():
    comparator = skc.ComparatorCV([DummyClassifier(), GaussianNB()], cv=5)
    nested, plain = (make_pipeline(StandardScaler(), last) for last in (comparator, GaussianNB()))
    assert is_classifier(nested)
    X, y = make_classification_data(300, class_sep=3)
    actual, expected = (cross_val_score(m, X, y, scoring="roc_auc") for m in (nested, plain))
    np.testing.assert_array_equal(actual, expected)


def test_refit_is_seeded_and_clones():
    models = [RandomForestClassifier(3), DummyClassifier()]
    first, second = (skc.ComparatorCV(models, cv=2).fit(X, y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert not hasattr(models[0], "classes_")


def test_methods_follow_the_selected_model():
    comparator = skc.ComparatorCV([RidgeClassifier(), DummyClassifier()], cv=2)
    with pytest.raises(NotFittedError):
        comparator.predict(X)
    assert not hasattr(comparator.fit(X, y), "predict_proba")
    assert hasattr(comparator, "decision_function")
    comparator.set_params(refit=False).fit(X, y)
    assert not any(hasattr(comparator, name) for name in ("predict", "score", "best_estimator_"))


@pytest.mark.parametrize(
    ("scoring", "scorer"),
    [
        (None, get_scorer("accuracy")),
        (["roc_auc", "f1"], get_scorer("roc_auc")),
        ("specificity", make_scorer(recall_score, pos_label=0)),
    ],
)
def test_score_uses_the_selection_metric(scoring, scorer):
    comparator = skc.ComparatorCV(make_classifiers(), scoring=scoring, cv=2).fit(X, y)
    assert comparator.score(X, y) == pytest.approx(scorer(comparator.best_estimator_, X, y))


def test_unrouted_weights_reach_the_refit():
    weights = np.arange(200.0) ** 2
    comparator = skc.ComparatorCV([GaussianNB(), DummyClassifier()], cv=2)
    expected = GaussianNB().fit(X, y, sample_weight=weights).theta_
    np.testing.assert_allclose(
        comparator.fit(X, y, sample_weight=weights).best_estimator_.theta_, expected
    )


def test_unrouted_weights_reach_the_scores():
    weights, scores = np.arange(200.0) ** 2, []
    for train, test in FOLDS.split(X):
        model = GaussianNB().fit(X[train], y[train], sample_weight=weights[train])
        scores.append(model.score(X[test], y[test], sample_weight=weights[test]))
    comparator = skc.ComparatorCV([GaussianNB(), DummyClassifier()], cv=FOLDS)
    assert comparator.fit(X, y, sample_weight=weights).best_score_ == pytest.approx(np.mean(scores))

    comparator.set_params(scoring=lambda model, X, y: model.score(X, y))
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        comparator.fit(X, y, sample_weight=weights)
    with pytest.raises(ValueError, match="takes no sample_weight"):
        skc.compare(comparator.estimators, X, y, scoring=comparator.scoring, sample_weight=weights)


def test_nested_parameters_use_model_names():
    models = [("linear", LogisticRegression()), ("other", DummyClassifier())]
    comparator = skc.ComparatorCV(models, cv=2, scoring="neg_log_loss")
    search = GridSearchCV(
        comparator, {"linear__alpha": [1e9, 1], "other": [GaussianNB(var_smoothing=99)]}, cv=2
    )
    assert search.fit(X, y).best_estimator_.get_params()["linear__alpha"] == 1
    assert search.best_estimator_.comparison_.models == ("linear", "other")
    assert isinstance(search.best_estimator_.get_params()["other"], GaussianNB)
    assert isinstance(comparator.get_params()["other"], DummyClassifier)


@pytest.mark.parametrize("weights_score", [True, False])
def test_routed_metadata_passes_through_cross_validate(weights_score):
    weights, groups = np.arange(200.0) ** 2, np.arange(200) // 4
    with config_context(enable_metadata_routing=True):
        models = [m.set_fit_request(sample_weight=True) for m in (GaussianNB(), DummyClassifier())]
        scorer = make_scorer(accuracy_score).set_score_request(sample_weight=weights_score)
        outer = cross_validate(
            skc.ComparatorCV(models, scoring=scorer),
            X,
            y,
            cv=GroupKFold(2),
            params={"sample_weight": weights, "groups": groups},
            return_estimator=True,
            return_indices=True,
            error_score="raise",
        )
        comparator, train, test = outer["estimator"][0], *(r[0] for r in outer["indices"].values())
        params = {"sample_weight": weights[test]} if weights_score else {}
        score = comparator.score(X[test], y[test], **params)
    expected = GaussianNB().fit(X[train], y[train], sample_weight=weights[train])
    np.testing.assert_allclose(comparator.best_estimator_.theta_, expected.theta_)
    assert score == pytest.approx(expected.score(X[test], y[test], **params))
    assert "25 groups" in get_report_text(comparator.comparison_)


@pytest.mark.parametrize("scoring", ["neg_brier_score", "d2_brier_score"])
@pytest.mark.parametrize("pos_label", ["sick", "healthy", None])
@pytest.mark.parametrize("dtype", [float, np.float32])
def test_brier_scores_accept_text_labels(scoring, pos_label, dtype):
    features, labels = X.astype(dtype), np.array(["healthy", "sick"])[y]
    comparator = skc.ComparatorCV(
        make_classifiers(), scoring=scoring, pos_label=pos_label, cv=FOLDS
    )
    comparator.fit(features, labels)
    expected = get_scorer(scoring)(clone(comparator.best_estimator_).fit(features, y), features, y)
    assert comparator.score(features, labels) == pytest.approx(expected)


def test_default_splits_pass_the_single_sample_check():
    comparator = skc.ComparatorCV([Ridge(), LinearRegression()])
    check_fit2d_1sample("ComparatorCV", comparator)
    with pytest.raises(ValueError, match="n_samples=1"):
        comparator.fit(X[:1], X[:1, 0])


def test_score_uses_pos_label_with_search_metric():
    searches = [
        GridSearchCV(GaussianNB(), {"var_smoothing": [value]}, scoring="f1", cv=2)
        for value in (1e-9, 10)
    ]
    comparator = skc.ComparatorCV(searches, cv=3, pos_label=0).fit(X, y)
    assert comparator.score(X, y) == pytest.approx(f1_score(y, comparator.predict(X), pos_label=0))


def test_every_compare_option_is_available():
    expected = dict(inspect.signature(skc.compare).parameters)
    # The first model is the baseline, and `sample_weight` is one of the `**params` of `fit`.
    del expected["baseline"], expected["sample_weight"], expected["params"]
    actual = {
        **inspect.signature(skc.ComparatorCV).parameters,
        **inspect.signature(skc.ComparatorCV.fit).parameters,
    }
    assert expected.keys() <= actual.keys()
    for name, parameter in expected.items():
        assert actual[name].default == parameter.default, name


DATES = np.random.default_rng(0).permutation(200) // 4
SITES = np.arange(200) % 2


def assert_matches_compare(comparator, X, y, **arguments):
    """Assert that the fitted `comparator` has the result of `compare` with `arguments`."""
    expected = skc.compare(make_classifiers(), X, y, baseline="lda", **arguments)
    assert get_report_text(comparator.comparison_) == get_report_text(expected)
    assert comparator.comparison_.pair() == expected.pair()


@pytest.mark.parametrize(
    ("common", "options", "metadata"),
    [
        ({"test": "mcnemar"}, {"method": "chi2"}, {}),
        ({"test": "bootstrap"}, {"n_resamples": 199}, {}),
        ({"scoring": "f1_macro", "cv": 3}, {"per_class": True}, {}),
        ({}, {}, {"time": DATES}),
        ({"cv": 3}, {"horizon": 3}, {"time": DATES}),
        ({"cv": 3}, {}, {"by": SITES}),
    ],
    ids=["method", "n_resamples", "per_class", "time", "horizon", "by"],
)
def test_option_matches_compare(common, options, metadata):
    comparator = skc.ComparatorCV(make_classifiers(), **common, **options).fit(X, y, **metadata)
    assert_matches_compare(comparator, X, y, **common, **options, **metadata)
    # The option under test must have an effect, or the comparison above proves nothing.
    default = skc.ComparatorCV(make_classifiers(), **common).fit(
        X, y, **(metadata if options else {})
    )
    assert get_report_text(default.comparison_) != get_report_text(comparator.comparison_)


@pytest.mark.parametrize("is_routed", [False, True])
@pytest.mark.parametrize("is_in_pipeline", [False, True])
def test_time_and_by_pass_through_cross_validate(is_routed, is_in_pipeline):
    estimator = skc.ComparatorCV(make_classifiers(), cv=3)
    if is_in_pipeline:
        estimator = make_pipeline(FunctionTransformer(), estimator)
    prefix = "comparatorcv__" if is_in_pipeline and not is_routed else ""
    params = {f"{prefix}time": DATES, f"{prefix}by": SITES}
    train, test = np.flatnonzero(DATES < 40), np.flatnonzero(DATES >= 40)
    options = {"cv": [(train, test)], "return_estimator": True, "error_score": "raise"}
    with config_context(enable_metadata_routing=is_routed):
        (fitted,) = cross_validate(estimator, X, y, params=params, **options)["estimator"]
    comparator = fitted[-1] if is_in_pipeline else fitted
    assert_matches_compare(comparator, X[train], y[train], cv=3, time=DATES[train], by=SITES[train])


class TimeAware(GaussianNB):
    """Stores the fit parameter `time`."""

    def fit(self, X, y, time=None):
        self.time_ = time
        return super().fit(X, y)


@pytest.mark.parametrize("is_routed", [False, True])
def test_time_raises_if_models_take_it(is_routed):
    with config_context(enable_metadata_routing=is_routed):
        model = TimeAware().set_fit_request(time=True) if is_routed else TimeAware()
        comparator = skc.ComparatorCV({"a": model, "b": model}, cv=FOLDS)
        with pytest.raises(ValueError, match="also takes a parameter named time"):
            comparator.fit(X, y, time=DATES)


def test_time_of_models_alone_keeps_splits():
    comparator = skc.ComparatorCV({"a": TimeAware(), "b": TimeAware()}, cv=FOLDS)
    comparator.fit(X, y, a={"time": DATES}, b={"time": DATES})
    np.testing.assert_array_equal(comparator.best_estimator_.time_, DATES)
    np.testing.assert_array_equal(comparator.comparison_.splits[0][1], next(FOLDS.split(X))[1])


def test_refit_gets_samples_in_date_order():
    dates = np.random.default_rng(0).permutation(len(y))
    comparator = skc.ComparatorCV({"a": TimeAware(), "b": TimeAware()})
    comparator.fit(X, y, time=dates, a={"time": dates}, b={"time": dates})
    np.testing.assert_array_equal(comparator.best_estimator_.time_, np.arange(len(y)))
    np.testing.assert_allclose(comparator.best_estimator_.theta_, GaussianNB().fit(X, y).theta_)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("is_routed", [False, True])
def test_model_and_comparison_can_both_use_time(is_routed):
    with config_context(enable_metadata_routing=is_routed):
        model = TimeAware().set_fit_request(time="model_time") if is_routed else TimeAware()
        params = {"model_time": -DATES} if is_routed else {"a": {"time": -DATES}}
        comparator = skc.ComparatorCV({"a": model, "b": GaussianNB()})
        comparator.fit(X, y, time=DATES, **params)
    np.testing.assert_array_equal(comparator.best_estimator_.time_, -np.sort(DATES))
    for train, test in comparator.comparison_.splits:
        assert DATES[train].max() < DATES[test].min()


@pytest.mark.parametrize(
    "model", [GridSearchCV(TimeAware(), {}, cv=2), skc.ComparatorCV([GaussianNB(), GaussianNB()])]
)
def test_time_raises_for_nested_consumer(model):
    comparator = skc.ComparatorCV({"a": model, "b": GaussianNB()}, cv=2)
    with pytest.raises(ValueError, match=r"fit\(X, y, \*\*\{'a': \{'time'"):
        comparator.fit(X, y, time=DATES)


def test_model_named_time_receives_its_params():
    comparator = skc.ComparatorCV({"time": GaussianNB(), "other": GaussianNB()}, cv=FOLDS)
    comparator.fit(X, y, time={"sample_weight": 1 + y / 100})
    expected = GaussianNB().fit(X, y, sample_weight=1 + y / 100)
    np.testing.assert_allclose(comparator.best_estimator_.class_prior_, expected.class_prior_)

"""Pairs, contenders, verdicts, `retest` and immutability of a `Comparison`."""

import dataclasses
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import fbeta_score, make_scorer

import skcompare as skc
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    assert_same_scores,
    compare_error_rates,
    get_codes,
    get_values,
    make_classification_data,
    make_classifiers,
    make_example_results,
)

X, y = make_classification_data()


@pytest.fixture(scope="module")
def four_models():
    """Compare four models whose error rates are known."""
    return compare_error_rates({"poor": 0.3, "close": 0.101, "best": 0.1, "fair": 0.107})


@pytest.fixture(scope="module")
def two_metrics():
    """Compare two classifiers by accuracy and ROC AUC."""
    return skc.compare(make_classifiers(), X, y, scoring=["accuracy", "roc_auc"], repeats=5)


def test_difference_is_first_minus_second(four_models):
    forward, backward = four_models.pair("best", "poor"), four_models.pair("poor", "best")
    assert (forward.difference, forward.verdict) == (pytest.approx(0.2), "better")
    assert (backward.difference, backward.verdict) == (pytest.approx(-0.2), "worse")


def test_contenders_include_best_and_close_models(four_models):
    assert (four_models.best, four_models.contenders) == ("best", ("best", "close"))
    assert list(four_models.summary()) == ["best", "close", "fair", "poor"]


def test_contenders_ignore_baseline_and_alternative(four_models):
    assert (
        four_models.retest(baseline="poor", alternative="less").contenders == four_models.contenders
    )


def test_baseline_reduces_family_of_pairs(four_models):
    result = four_models.retest(baseline="best", correction="bonferroni")
    assert result.to_frame()[["a", "b"]].values.tolist() == [
        [model, "best"] for model in ("poor", "close", "fair")
    ]
    assert result.pair("fair").adjusted_pvalue == 3 * four_models.pair("fair", "best").pvalue
    with pytest.raises(ValueError, match="only compared with the baseline 'best'"):
        result.pair("poor", "fair")


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "hochberg", "bh", "by", None])
def test_verdicts_follow_adjusted_pvalues(four_models, correction):
    frame = four_models.retest(correction=correction, alpha=0.01).to_frame()
    np.testing.assert_array_equal(
        frame.adjusted_pvalue, skc.stats.adjust_pvalues(frame.pvalue, correction)
    )
    assert ((frame.verdict == "inconclusive") == (frame.adjusted_pvalue > 0.01)).all()


def test_pvalues_are_adjusted_per_metric(two_metrics):
    pair = two_metrics.pair(metric="accuracy")
    assert pair.adjusted_pvalue == pair.pvalue


@pytest.mark.parametrize(
    ("margin", "verdict", "not_worse"),
    [(None, "worse", None), (0.008, "worse", False), (0.02, "equivalent", True)],
)
def test_significant_difference_within_margin_is_equivalent(
    four_models, margin, verdict, not_worse
):
    pair = four_models.retest(margin=margin).pair("fair", "best")
    assert (pair.verdict, pair.not_worse) == (verdict, not_worse)
    assert pair.adjusted_pvalue < 0.05


def test_equivalence_matches_90_percent_interval():
    result = skc.compare(make_classifiers(), X, y)
    max_abs_bound = np.abs(result.retest(alpha=0.1).interval).max()
    assert result.retest(margin=max_abs_bound * 1.01).verdict == "equivalent"
    assert result.retest(margin=max_abs_bound * 0.99).verdict != "equivalent"


def test_margin_dict_applies_per_metric(two_metrics):
    result = two_metrics.retest(margin={"roc_auc": 0.5})
    assert result.pair(metric="roc_auc").verdict == "equivalent"
    assert result.pair(metric="accuracy").not_worse is None
    assert result.retest(scoring="accuracy").pair().margin is None


def test_one_sided_test_ignores_opposite_direction():
    result = compare_error_rates({"good": 0.1, "bad": 0.11})
    greater, less = (result.retest(alternative=alternative) for alternative in ("greater", "less"))
    assert (greater.verdict, less.verdict) == ("better", "inconclusive")
    assert greater.pvalue == pytest.approx(result.pvalue / 2)
    assert (greater.interval.high, less.interval.low) == (np.inf, -np.inf)


@pytest.mark.parametrize("scoring", ["f1", "accuracy", make_scorer(fbeta_score, beta=2)])
def test_retest_with_scoring_matches_new_comparison(two_metrics, scoring):
    expected = skc.compare(make_classifiers(), X, y, scoring=scoring, repeats=5)
    assert two_metrics.retest(scoring=scoring).pair() == expected.pair()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": lambda model, X, y: 0}, "needs fitted models"),
        ({"cv": 3}, "but not 'cv'"),
        ({"test": "5x2cv_f"}, "needs 5 repeats of 2 folds"),
    ],
)
def test_retest_rejects_options_that_require_fits(two_metrics, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        two_metrics.retest(**options)


def test_ambiguous_or_unknown_pair_raises(four_models, two_metrics):
    with pytest.raises(ValueError, match=r"There are 6 pairs.*pair\('poor', 'close'\)"):
        _ = four_models.pvalue
    with pytest.raises(ValueError, match=r"several metrics.*pair\(metric='accuracy'\)"):
        _ = two_metrics.verdict
    with pytest.raises(ValueError, match=r"Unknown model 'bset'\. Did you mean 'best'"):
        four_models.pair("bset", "poor")


def test_result_is_immutable(four_models):
    with pytest.raises(dataclasses.FrozenInstanceError):
        four_models.random_state = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        four_models.pair("best", "poor").pvalue = 0
    original_report = str(four_models)
    four_models.scores()["best"][:] = 0
    four_models.splits[0][1][:] = 0
    four_models.summary().clear()
    assert str(four_models.retest()) == str(four_models) == original_report


def test_pickle_excludes_models_scorers_and_features():
    class LocalClassifier(ColumnClassifier):
        pass

    X_wide = np.random.default_rng(0).integers(2, size=(120, 5000))
    scoring = {"accuracy": "accuracy", "custom": lambda model, X, y: model.score(X, y)}
    result = skc.compare([LocalClassifier(0), LocalClassifier(1)], X_wide, y, scoring=scoring)
    pickled = pickle.dumps(result)
    assert len(pickled) < X_wide.nbytes / 20
    assert str(pickle.loads(pickled).retest(alpha=0.1)) == str(result.retest(alpha=0.1))


@pytest.mark.filterwarnings("error")
def test_unpredicted_class_is_diagnosed_without_warnings():
    X, y = make_classification_data(weights=[0.7])
    models = {"lda": make_classifiers()["lda"], "constant": DummyClassifier()}
    result = skc.compare(models, X, y, scoring=["precision", "f1_macro", "matthews_corrcoef"])
    assert not result.scores("precision")["constant"].any()
    assert get_codes(result).count("unpredicted_classes") == 1
    assert get_values(result, "unpredicted_classes")["models"]["constant"]["classes"] == [1]


def test_reported_interval_agrees_with_verdict(four_models):
    bonferroni = four_models.retest(baseline="fair", correction="bonferroni")
    result = bonferroni.retest(alpha=1.5 * bonferroni.pair("close", "fair").pvalue)
    pair = result.pair("close", "fair")
    assert (pair.verdict, pair.interval.low > 0) == ("inconclusive", True)
    assert re.search(r"(?m)^close .* \[(-[\d.]+|0\.0+), \+[\d.]+\] .* inconclusive", str(result))


def test_export_lists_contenders_for_every_design():
    for result in make_example_results().values():
        exported = result.to_dict()["metrics"][result.metrics[0]]["contenders"]
        assert exported == list(result.contenders)


def score_without_weights(y_true, y_pred):
    return np.mean(y_true == y_pred)


def test_retest_keeps_weights_after_unweighted_scorer():
    X, y = make_classification_data()
    options = {"cv": FOLDS, "sample_weight": 1.0 + 4 * y}
    scoring = {"plain": make_scorer(score_without_weights), "f1": "f1"}
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        result = skc.compare(make_classifiers(), X, y, scoring=scoring, **options)
    expected = skc.compare(make_classifiers(), X, y, scoring="accuracy", **options)
    assert_same_scores(result.retest(scoring="accuracy"), expected)


def test_scorer_that_returns_dict_is_reported_as_weighted():
    def score_estimator(estimator, X, y, sample_weight=None):
        return {"hits": estimator.score(X, y, sample_weight)}

    X, y = make_classification_data()
    result = skc.compare(
        make_classifiers(), X, y, cv=FOLDS, scoring=score_estimator, sample_weight=1.0 + y
    )
    assert result.pair().is_weighted


def test_diagnostic_values_are_json_data():
    y = pd.Series(np.linspace(0, 1, 60), index=pd.date_range("2020-01-01", periods=60))
    with_outlier = y + 0.01
    with_outlier.iloc[3] = 50
    result = skc.compare_predictions(y, {"a": with_outlier, "b": y + 0.02})
    values = get_values(result, "dominant_samples")
    assert values["labels"] == ["2020-01-04 00:00:00"]
    assert json.loads(json.dumps(values)) == values

"""The factories in `skcompare.metrics`, in each entry point that has predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import skcompare as skc
from skcompare import metrics
from tests.helpers import (
    FOLDS,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
    make_unfittable_models,
)

X, y = make_classification_data()
AMOUNT = np.random.default_rng(0).lognormal(3, size=120)


def compute_profit(y_true, y_pred, amount, fee=1):
    return y_pred * (y_true * amount - fee)


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_columns_are_indexed_by_split_and_subgroup(method, n_jobs):
    scoring = metrics.by_row(
        compute_profit, amount=pd.Series(AMOUNT), fee=5, response_method=method
    )
    is_large = AMOUNT > 20
    result = skc.compare(
        make_classifiers(), X, y, scoring=scoring, cv=FOLDS, by=is_large, n_jobs=n_jobs
    )
    predicted = cross_val_predict(make_classifiers()["lda"], X, y, cv=FOLDS, method=method)
    profits = compute_profit(
        y, predicted if predicted.ndim == 1 else predicted[:, 1], AMOUNT, fee=5
    )
    test_indices = [test for _, test in result.splits]
    assert result.scores("compute_profit")["lda"] == pytest.approx(
        [profits[test].mean() for test in test_indices]
    )
    expected = np.mean([profits[test][is_large[test]].mean() for test in test_indices])
    assert result.summary(subgroup=True)["lda"].mean == pytest.approx(expected)


@pytest.mark.parametrize("test", ["auto", "bootstrap", "permutation", "wilcoxon"])
def test_custom_loss_matches_builtin_with_two_calls(test):
    y_true, forecasts = make_regression_predictions()
    call_sizes = []

    def compute_error(y_true, y_pred):
        call_sizes.append(len(y_true))
        return np.abs(y_true - y_pred)

    scoring = metrics.by_row(compute_error, greater_is_better=False)
    actual = skc.compare_predictions(y_true, forecasts, scoring=scoring, test=test)
    expected = skc.compare_predictions(
        y_true, forecasts, scoring="neg_mean_absolute_error", test=test
    )
    assert (actual.pvalue, *actual.interval) == pytest.approx((expected.pvalue, *expected.interval))
    assert (actual.metrics, call_sizes) == (("neg_compute_error",), [200] * 4)


def test_columns_align_with_stacked_table_rows():
    scoring = metrics.by_row(compute_profit, amount=AMOUNT)
    result = skc.compare(make_classifiers(), X, y, scoring=scoring, repeats=2)
    indices = np.concatenate([test for _, test in result.splits])
    oof = {m: result.predictions(m)[np.arange(2).repeat(120), indices] for m in result.models}
    options = {"cv": np.arange(10).repeat(24), "rows": indices}
    scoring = metrics.by_row(compute_profit, amount=AMOUNT[indices])
    actual = skc.compare_predictions(y[indices], oof, scoring=scoring, **options)
    assert actual.interval == pytest.approx(result.interval)
    assert actual.retest(scoring={"again": scoring}).interval == actual.interval
    scoring = metrics.by_row(compute_profit, amount=np.arange(240))
    with pytest.raises(ValueError, match="amount of 'compute_profit' differs between rows"):
        skc.compare_predictions(y[indices], oof, scoring=scoring, **options)


def test_result_copies_columns_and_pickles():
    amount = AMOUNT.copy()
    scoring = metrics.by_row(lambda y, labels, amount: labels * amount, amount=amount)
    result = skc.compare(make_classifiers(), X, y, scoring=scoring, cv=FOLDS)
    amount[:] = 0
    assert pickle.loads(pickle.dumps(result)).retest().pair() == result.pair()


def test_one_discordant_pair_is_inconclusive():
    labels = {"a": y, "b": np.where(np.arange(120) == y.argmin(), 1, y)}
    scoring = metrics.by_row(compute_profit, amount=AMOUNT)
    assert skc.compare_predictions(y, labels, scoring=scoring, margin=0.1).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda y, labels: np.mean(y == labels),
            "a number for each of the 200 samples.*make_scorer",
        ),
        (lambda y, labels: np.where(np.arange(200) == 7, np.nan, y), "is nan at row 7"),
    ],
)
def test_invalid_function_output_raises(function, message):
    with pytest.raises(ValueError, match=message):
        skc.compare_predictions(*make_label_predictions(), scoring=metrics.by_row(function))


@pytest.mark.parametrize(
    ("scoring", "options", "message"),
    [
        (
            metrics.by_row(compute_profit, amount=AMOUNT[1:]),
            {},
            "amount of 'compute_profit' has 119",
        ),
        (
            metrics.by_row(compute_profit, amount=pd.Series(AMOUNT)[::-1]),
            {},
            "indexes of y and amount",
        ),
        (
            metrics.by_row(compute_profit, amount=AMOUNT),
            {"per_class": True},
            "no form for one class",
        ),
        (metrics.net_benefit, {}, "call it with its arguments"),
        (compute_profit, {}, r"use metrics.by_row\(compute_profit\)"),
        ("c_index", {}, r"needs a y of \(event, time\) records"),
    ],
)
def test_incompatible_metric_raises_before_fitting(scoring, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare(make_unfittable_models(), X, pd.Series(y), scoring=scoring, **options)


FACTORIES = metrics.net_benefit, metrics.sensitivity_at, metrics.partial_auc, metrics.pinball


@pytest.mark.parametrize("factory", FACTORIES)
@pytest.mark.parametrize("value", [0, 1, 90, "0.9"])
def test_parameter_outside_unit_interval_raises(factory, value):
    with pytest.raises(ValueError, match="above 0 and below 1"):
        factory(value)


@pytest.mark.parametrize("factory", FACTORIES[:3])
def test_clinical_metric_uses_pos_label(factory):
    y_true, probabilities = make_probability_predictions()
    risks = {model: table[:, 1] for model, table in probabilities.items()}
    expected = skc.compare_predictions(y_true, risks, scoring=factory(0.3))
    text_labels, options = np.array(["well", "ill"])[y_true], {"scoring": factory(0.3)}
    assert (
        skc.compare_predictions(text_labels, risks, pos_label="ill", **options).pair()
        == expected.pair()
    )
    with pytest.raises(ValueError, match="pos_label="):
        skc.compare_predictions(text_labels, probabilities, **options)
    with pytest.raises(ValueError, match="needs a y of two classes"):
        skc.compare_predictions(*make_probability_predictions(n_classes=3), **options)


def test_metric_object_works_in_other_entry_points():
    scoring = metrics.partial_auc(0.2)
    comparator = clone(skc.ComparatorCV(make_classifiers(), scoring=scoring, race=True)).fit(X, y)
    expected = roc_auc_score(y, comparator.predict_proba(X)[:, 1], max_fpr=0.2)
    assert comparator.score(X, y) == pytest.approx(expected)
    retested = skc.compare(make_classifiers(), X, y, cv=FOLDS).retest(scoring=[scoring, "accuracy"])
    table = skc.score_datasets(make_classifiers(), [(X, y)], scoring=scoring, cv=FOLDS)
    assert table.lda[1] == pytest.approx(retested.summary("partial_auc_0.2")["lda"].mean)


def test_misaligned_columns_and_ambiguous_classes_raise():
    X, labels = make_classification_data()
    y = pd.Series(labels)
    scoring = metrics.by_row(lambda y, labels, amount: labels * amount, amount=y + 1.0)
    with pytest.raises(ValueError, match="indexes of y and amount"):
        skc.compare(make_classifiers(), X[::-1], y[::-1], cv=3).retest(scoring=scoring)
    with pytest.raises(ValueError, match="belongs to the rows of fit"):
        skc.ComparatorCV(make_classifiers(), scoring=scoring, cv=3).fit(X, y).score(X, y)
    risk_metric = metrics.by_row(lambda y, risk: risk, response_method="predict_proba")
    with pytest.raises(ValueError, match="pos_label"):
        skc.compare(make_classifiers(), X, y.map({0: "good", 1: "bad"}), scoring=risk_metric)


def test_series_column_aligns_with_single_repeat():
    y_true, labels = make_label_predictions(120)
    ids = np.random.default_rng(0).permutation(120)
    frame = pd.DataFrame({"y": y_true, "id": ids, "fold": ids % 5, "amount": AMOUNT} | labels)
    scoring = metrics.by_row(compute_profit, amount=frame.amount)
    result = skc.compare_predictions(
        frame.y, frame[["a", "b"]], cv=frame.fold, rows=frame.id, scoring=scoring
    )
    expected = compute_profit(y_true, labels["a"], AMOUNT).mean()
    assert result.summary()["a"].mean == pytest.approx(expected)
    assert result.retest(scoring=scoring).difference == result.difference


@pytest.mark.parametrize("threshold_type", [float, np.float64, np.float32])
@pytest.mark.parametrize("risk_type", [np.float64, np.float32])
def test_risk_equal_to_threshold_is_treated(threshold_type, risk_type):
    risks = {"a": np.array([0.7, 0.7, 0.7, 0.7, 0.1] * 8, risk_type), "b": np.full(40, 0.1)}
    scoring = metrics.net_benefit(threshold_type(0.7))
    result = skc.compare_predictions([1, 1, 1, 0, 0] * 8, risks, scoring=scoring)
    assert result.summary()["a"].mean == pytest.approx(3 / 5 - 1 / 5 * 0.7 / 0.3, rel=1e-12)

"""Inference of the task, and a y_true of one class."""

from decimal import Decimal

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, r2_score

import skcompare as skc
from tests.helpers import (
    ColumnClassifier,
    get_codes,
    get_values,
    make_label_predictions,
    make_regression_predictions,
)

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(3, 300)
ROUNDED = {model: np.maximum(COUNTS + RNG.integers(-1, 2, 300), 0) for model in "ab"}
AGES = RNG.integers(20, 60, 300)
y, ESTIMATES = make_regression_predictions()
LABELS, PREDICTED_LABELS = make_label_predictions(n_classes=3)


def transform_all(transform, y, predictions):
    return transform(y), {model: transform(values) for model, values in predictions.items()}


AMBIGUOUS = {
    "rounding error in predictions": (LABELS, {m: p + 1e-9 for m, p in PREDICTED_LABELS.items()}),
    "rounding error in both": transform_all(lambda values: values + 1e-9, LABELS, PREDICTED_LABELS),
    "several outputs": transform_all(
        lambda values: values.reshape(-1, 2), LABELS, PREDICTED_LABELS
    ),
}


@pytest.mark.parametrize(("y", "predictions"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_ambiguous_task_requires_scoring(y, predictions):
    with pytest.raises(ValueError, match=r"Cannot infer the task .* scoring='r2'"):
        skc.compare_predictions(y, predictions)
    actual = skc.compare_predictions(y, predictions, scoring="r2").pair().score_a
    assert actual == pytest.approx(r2_score(y, predictions["a"]))


SKEWED = RNG.choice(6, 600, p=[0.4, 0.25, 0.15, 0.14, 0.04, 0.02])
INTEGERS = {
    "counts": (COUNTS, ROUNDED),
    "ages": (AGES, {model: AGES + RNG.integers(-2, 3, 300) for model in "ab"}),
    "years of school": (AGES // 4, {m: AGES // 4 + RNG.integers(-1, 2, 300) for m in "ab"}),
    "classes coded by frequency": (SKEWED, {"a": np.minimum(SKEWED, 3), "b": SKEWED[::-1]}),
}


@pytest.mark.parametrize(("y", "predictions"), INTEGERS.values(), ids=INTEGERS)
def test_integer_targets_default_to_classification(y, predictions):
    result = skc.compare_predictions(y, predictions)
    assert result.pair().score_a == accuracy_score(y, predictions["a"])
    assert ("many_numeric_classes" in get_codes(result)) == (len(set(y)) > 10)
    result = skc.compare_predictions(y, predictions, scoring="r2")
    assert result.pair().score_a == pytest.approx(r2_score(y, predictions["a"]))
    assert not any("classes" in code for code in get_codes(result))


def test_many_numeric_text_classes_are_reported():
    result = skc.compare_predictions(
        *transform_all(lambda values: values.astype(str), *INTEGERS["ages"])
    )
    assert get_values(result, "many_numeric_classes") == {"n_classes": 40}


def test_fractional_predictions_imply_regression():
    result = skc.compare_predictions(LABELS, PREDICTED_LABELS | {"b": PREDICTED_LABELS["b"] + 0.25})
    assert result.pair().score_a == pytest.approx(r2_score(LABELS, PREDICTED_LABELS["a"]))
    assert "regression_inferred" in get_codes(result)


def test_possible_probabilities_require_scoring():
    with pytest.raises(ValueError, match="the predictions may be probabilities"):
        skc.compare_predictions(LABELS, PREDICTED_LABELS | {"b": RNG.random(200)})


@pytest.mark.parametrize("n_classes", [3, 10, 30])
def test_class_labels_default_to_accuracy(n_classes):
    y, labels = make_label_predictions(400, n_classes)
    assert skc.compare_predictions(y, labels).pair().score_a == accuracy_score(y, labels["a"])


@pytest.mark.parametrize("scoring", [None, "r2"])
@pytest.mark.parametrize("decimal_mark", [",", "."])
def test_continuous_target_as_text_raises(decimal_mark, scoring):
    arguments = transform_all(
        lambda values: [f"{v:.1f}".replace(".", decimal_mark) for v in values], y, ESTIMATES
    )
    with pytest.raises(ValueError, match=r"contains text, such as '\d[.,]\d'.* decimal=','"):
        skc.compare_predictions(*arguments, scoring=scoring)


def test_decimals_match_floats():
    arguments = transform_all(lambda values: list(map(Decimal, values)), y, ESTIMATES)
    assert (
        skc.compare_predictions(*arguments).pair() == skc.compare_predictions(y, ESTIMATES).pair()
    )


class TestOneClass:
    is_correct = {"a": RNG.random(60) < 0.9, "b": RNG.random(60) < 0.6}  # noqa: RUF012
    expected = binomtest(
        np.sum(is_correct["a"] > is_correct["b"]), np.sum(is_correct["a"] != is_correct["b"])
    ).pvalue

    @pytest.mark.parametrize(
        ("label", "other_label", "options"),
        [
            (1, 0, {}),
            (1, 0, {"scoring": "sensitivity"}),
            (0, 1, {"scoring": "specificity"}),
            (True, False, {"scoring": "recall"}),
            ("ill", "well", {"scoring": "sensitivity", "pos_label": "ill"}),
        ],
    )
    def test_accuracy_and_recall_use_mcnemar(self, label, other_label, options):
        y = np.full(60, label)
        labels = {
            model: np.where(is_correct, label, other_label)
            for model, is_correct in self.is_correct.items()
        }
        X = np.column_stack(list(labels.values()))
        fitted = [ColumnClassifier(i).fit(X, [label, other_label]) for i in range(2)]
        for result in (
            skc.compare_predictions(y, labels, **options),
            skc.compare(fitted, X, y, cv="prefit", **options),
        ):
            assert result.pvalue == pytest.approx(self.expected)
            assert result.pair().score_a == self.is_correct["a"].mean()

    @pytest.mark.parametrize("scoring", ["specificity", "roc_auc", "f1", "balanced_accuracy"])
    def test_two_class_metric_raises(self, scoring):
        with pytest.raises(ValueError, match=f"one class only, True, and '{scoring}' needs"):
            skc.compare_predictions(np.ones(60, bool), self.is_correct, scoring=scoring)

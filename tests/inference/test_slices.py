"""Results by class and by subgroup."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import make_multilabel_classification
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    get_values,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
)


@pytest.mark.parametrize(
    ("scoring", "binary_scoring"),
    [("f1_macro", "f1"), ("specificity_macro", "specificity"), ("accuracy", "accuracy")],
)
def test_per_class_matches_adjusted_one_vs_rest(scoring, binary_scoring):
    y, labels = make_label_predictions(300, 3)
    result = skc.compare_predictions(y, labels, scoring=scoring, per_class=True)
    expected = [
        skc.compare_predictions(
            y == c, {m: p == c for m, p in labels.items()}, scoring=binary_scoring
        )
        for c in range(3)
    ]
    adjusted = skc.stats.adjust_pvalues([binary_result.pvalue for binary_result in expected])
    for label, binary_result in enumerate(expected):
        pair = result.pair(label=label)
        assert (pair.interval, pair.adjusted_pvalue) == (binary_result.interval, adjusted[label])


def test_per_class_auc_uses_class_column():
    y, probabilities = make_probability_predictions(n_classes=3)
    result = skc.compare_predictions(y, probabilities, scoring="roc_auc_ovr", per_class=True)
    expected = metrics.roc_auc_score(y == 2, probabilities["b"][:, 2])
    assert result.pair("b", "a", label=2).score_a == pytest.approx(expected)


def test_per_class_supports_cross_validation():
    X, y = make_classification_data(150, 3)
    result = skc.compare(make_classifiers(), X, y, cv=FOLDS, scoring="recall_macro", per_class=True)
    by_class = [result.pair(label=label).difference for label in range(3)]
    assert np.mean(by_class) == pytest.approx(result.difference)


def test_subgroup_matches_comparison_of_its_samples():
    (y, labels), site = make_label_predictions(300), np.array(["north", "south", "west"] * 100)
    result = skc.compare_predictions(y, labels, by=site)
    south = skc.compare_predictions(y[1::3], {m: p[1::3] for m, p in labels.items()})
    assert result.pair(subgroup="south").interval == south.interval
    assert result.pair() == skc.compare_predictions(y, labels).pair()
    assert result.to_frame().subgroup.tolist() == [None, "north", "south", "west"]


def test_large_subgroup_interaction_matches_welch_t():
    (y, predictions), subgroup = make_regression_predictions(4000), np.arange(4000) % 2 == 0
    differences = abs(y - predictions["b"]) - abs(y - predictions["a"])
    expected = scipy.stats.ttest_ind(
        differences[subgroup], differences[~subgroup], equal_var=False
    ).pvalue
    result = skc.compare_predictions(y, predictions, scoring="neg_mean_absolute_error", by=subgroup)
    assert result.interaction().pvalue == pytest.approx(expected, rel=0.01)


def test_difference_in_one_subgroup_is_detected():
    (y, labels), subgroup = make_label_predictions(2000, copy_rates=(0.7, 0.7)), np.arange(2000) % 2
    result = skc.compare_predictions(
        y, labels | {"a": np.where(subgroup, y, labels["a"])}, by=subgroup
    )
    assert [result.pair(subgroup=s).verdict for s in (0, 1)] == ["inconclusive", "better"]
    assert "The gap differs from subgroup to subgroup" in str(result)


def test_unscorable_subgroup_is_reported_and_skipped():
    y, probabilities = make_probability_predictions()
    site = np.where((y == 0) & (np.arange(200) < 40), "healthy", np.arange(200) % 2)
    result = skc.compare_predictions(y, probabilities, scoring="roc_auc", by=site)
    values = get_values(result, "untested_slices")
    assert (values["slice_type"], values["slices"]) == ("subgroup", ["healthy"])
    assert (values["metric"], values["display_name"]) == ("roc_auc", "AUC")
    assert result.interaction().df == 1


def test_missing_slices_raise_with_required_option():
    result = skc.compare_predictions(*make_label_predictions())
    with pytest.raises(ValueError, match="need per_class=True"):
        result.pair(label=1)
    with pytest.raises(ValueError, match=r"at least 2 subgroups\. Pass by="):
        result.interaction()
    with pytest.raises(ValueError, match="one class in each row"):
        skc.compare_predictions(*make_regression_predictions(), per_class=True)


def test_slice_summary_matches_wilson_interval():
    y, labels = make_label_predictions(300, 3)
    site = np.arange(300) % 2
    by_class = skc.compare_predictions(y, labels, scoring="sensitivity_macro", per_class=True)
    by_site = skc.compare_predictions(y, labels, by=site)
    for summary, mask in [
        (by_class.summary(label=2), y == 2),
        (by_site.summary(subgroup=1), site == 1),
    ]:
        expected = binomtest(np.sum(labels["b"][mask] == y[mask]), mask.sum())
        assert summary["b"].mean == pytest.approx(expected.statistic)
        assert summary["b"].interval == pytest.approx(expected.proportion_ci(method="wilson"))
        assert summary["b"].interval_method == "Wilson interval"
    with pytest.raises(ValueError, match="no results by label"):
        by_site.summary(label=2)


@pytest.mark.parametrize("scoring", ["f1_macro", "roc_auc"])
def test_multilabel_result_matches_single_column(scoring):
    X, table = make_multilabel_classification(150, n_classes=3, random_state=0)
    y = pd.DataFrame(table, columns=["sport", "money", "art"])
    models = {depth: DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 3)}
    result = skc.compare(models, X, y, scoring=scoring, cv=FOLDS, per_class=True)
    for name, model in models.items():
        expected = cross_val_score(model, X, y, scoring=scoring, cv=FOLDS)
        np.testing.assert_allclose(result.scores()[str(name)], expected)

    column = {model: result.predictions(model)[0, :, 1] for model in result.models}
    binary = skc.compare_predictions(
        y.money, column, scoring=scoring.removesuffix("_macro"), cv=FOLDS
    )
    assert result.pair(label="money").interval == pytest.approx(binary.interval)
    assert result.summary(label="money")["3"].interval == pytest.approx(
        binary.summary()["3"].interval
    )


def test_subgroup_auc_skips_single_class_folds():
    y, probabilities = make_probability_predictions(300)
    scores = {model: values[:, 1] for model, values in probabilities.items()}
    folds = np.arange(300) % 5
    in_subgroup = (np.arange(300) < 150) & ((y == 0) | (folds < 3))
    result = skc.compare_predictions(y, scores, scoring="roc_auc", cv=folds, by=in_subgroup)
    by_fold = [in_subgroup & (folds == fold) for fold in range(3)]
    expected = np.mean([metrics.roc_auc_score(y[mask], scores["a"][mask]) for mask in by_fold])
    assert result.pair(subgroup=True).score_a == pytest.approx(expected)
    assert result.pair(subgroup=True).n_rows == np.sum(by_fold)

    in_subgroup[np.flatnonzero(in_subgroup & (y == 1))[4:]] = False
    too_few = skc.compare_predictions(y, scores, scoring="roc_auc", cv=folds, by=in_subgroup)
    assert (
        "fewer than 5 test rows or groups of some class"
        in get_values(too_few, "untested_slices")["error"]
    )

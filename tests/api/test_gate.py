"""`assert_not_worse`, and the margins and scorers that `retest` preserves."""

import pickle

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, make_scorer, max_error, median_absolute_error

import skcompare as skc
from tests.helpers import (
    ColumnClassifier,
    compare_with_errors,
    get_codes,
    get_report_text,
    get_values,
    make_label_predictions,
    make_regression_data,
    make_regression_predictions,
    make_unrecognized_scorer,
    passes_gate,
)

MAE = "neg_mean_absolute_error"


@pytest.mark.parametrize("test", ["auto", "bootstrap", "permutation", "paired_t"])
@pytest.mark.parametrize("margin", [0.005, 0.02])
def test_pass_rate_at_margin_is_within_alpha(test, margin):
    passed = [
        passes_gate(compare_with_errors(n_errors, 200, test=test, n_resamples=199), margin)
        for n_errors in range(12)
    ]
    assert binom.pmf(range(12), 200, margin) @ passed <= 0.05


def test_identical_predictions_need_enough_samples():
    for options, margin in [
        ({}, 0.01),
        ({"scoring": make_unrecognized_scorer(accuracy_score)}, 0.02),
    ]:
        assert not passes_gate(compare_with_errors(0, 200, n_resamples=39, **options), margin)
        assert passes_gate(compare_with_errors(0, 1000, n_resamples=39, **options), margin)


def test_failure_includes_reason_and_report():
    with pytest.raises(AssertionError, match=r"(?s)new is not shown .* too few rows.*McNemar"):
        skc.assert_not_worse(compare_with_errors(1, 200), margin=0.01)
    with pytest.raises(AssertionError, match="looks worse by more than the margin"):
        skc.assert_not_worse(compare_with_errors(20, 200, margin=0.01))


def test_model_order_and_margin_dict_apply():
    result = compare_with_errors(30, 1000, scoring=["accuracy", "f1"])
    skc.assert_not_worse(result, "old", "new", margin=0.001)
    assert passes_gate(result, {"accuracy": 0.05})
    assert not passes_gate(result, {"accuracy": 0.05, "f1": 0.01})


def test_missing_margin_raises():
    with pytest.raises(ValueError, match="Pass margin="):
        skc.assert_not_worse(compare_with_errors(0, 200))


def make_subgroup_regression():
    """Return labels where "new" is better overall, and about 0.15 worse in a subgroup."""
    rng = np.random.default_rng(3)
    is_minority = np.arange(4000) < 300
    y = rng.integers(2, size=4000)
    is_old_correct = rng.random(4000) < 0.8
    is_new_correct = np.where(
        is_minority, rng.random(4000) < 0.62, is_old_correct | (rng.random(4000) < 0.2)
    )
    return (
        y,
        {"new": np.where(is_new_correct, y, 1 - y), "old": np.where(is_old_correct, y, 1 - y)},
        is_minority,
    )


def run_entry_point(entry_point, y, labels, **options):
    """Compare the predicted `labels` with the function that `entry_point` names."""
    if entry_point == "compare_predictions":
        return skc.compare_predictions(y, labels, **options)
    if entry_point == "compare_cases":
        return skc.compare_cases(
            {name: 1 * (values == y) for name, values in labels.items()}, **options
        )
    models = {name: ColumnClassifier(index) for index, name in enumerate(labels)}
    return skc.compare(models, np.column_stack(list(labels.values())), y, **options)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("entry_point", ["compare", "compare_predictions", "compare_cases"])
def test_significantly_worse_subgroup_fails(entry_point, alternative):
    y, labels, is_minority = make_subgroup_regression()
    result = run_entry_point(entry_point, y, labels, by=is_minority, alternative=alternative)
    pair = result.retest(margin=0.13).pair(subgroup=True)
    assert (pair.not_worse, pair.beyond_margin) == (False, False)
    with pytest.raises(AssertionError) as error:
        skc.assert_not_worse(result, "new", "old", margin=0.13)
    message = str(error.value)
    assert message.startswith("new is significantly worse than old, and not shown to be within")
    assert "in subgroup True" in message
    assert "Pick" not in message


def test_worse_but_non_inferior_subgroup_passes():
    y, labels, is_minority = make_subgroup_regression()
    result = skc.compare_predictions(y, labels, by=is_minority)
    assert result.pair(subgroup=True).verdict == "worse"
    assert skc.assert_not_worse(result, margin=0.3) is None


def test_inconclusive_subgroup_passes():
    y, labels = make_label_predictions(4000, copy_rates=(0.85, 0.8))
    result = skc.compare_predictions(y, labels, by=np.arange(4000) < 20, margin=0.01)
    pair = result.pair(subgroup=True)
    assert (pair.verdict, pair.not_worse) == ("inconclusive", False)
    assert skc.assert_not_worse(result) is None


def test_significantly_worse_class_fails():
    y, labels, is_minority = make_subgroup_regression()
    labels = {
        name: np.where(is_minority & (values == y), 2, values) for name, values in labels.items()
    }
    y = np.where(is_minority, 2, y)
    result = skc.compare_predictions(y, labels, scoring="recall_weighted", per_class=True)
    with pytest.raises(AssertionError, match=r"significantly worse than old.* on class 2"):
        skc.assert_not_worse(result, margin=0.13)


def test_report_names_failing_subgroup():
    y, labels, is_minority = make_subgroup_regression()
    text = get_report_text(skc.compare_predictions(y, labels, by=is_minority, margin=0.13))
    assert "But new is worse than old by what may be more than the margin in subgroup True" in text


@pytest.fixture(scope="module")
def ridge_result():
    """Compare two ridge regressions by mean absolute error, with `margin=2`."""
    models = {"new": Ridge(100), "old": Ridge()}
    return skc.compare(models, *make_regression_data(300), scoring=MAE, margin=2, repeats=2)


def test_new_metric_has_no_margin(ridge_result):
    retested = ridge_result.retest(scoring="r2")
    assert (retested.pair().margin, retested.verdict) == (None, "worse")
    with pytest.raises(ValueError, match="Pass margin="):
        skc.assert_not_worse(retested)


def test_retest_preserves_margin_per_metric(ridge_result):
    retested = ridge_result.retest(scoring=["r2", MAE])
    assert [retested.pair(metric=metric).margin for metric in retested.metrics] == [None, 2]
    assert ridge_result.retest(scoring={"mae": MAE}).pair().margin == 2
    assert ridge_result.retest(scoring="r2", margin=0.1).pair().margin == 0.1


@pytest.mark.parametrize("margin", [0.5, {"score": 0.5}])
def test_margin_ignores_other_scorer_with_same_name(margin):
    first, second = (
        make_scorer(metric, greater_is_better=False)
        for metric in (median_absolute_error, max_error)
    )
    result = skc.compare_predictions(
        *make_regression_predictions(60), scoring=first, margin=margin, n_resamples=19
    )
    assert result.retest(scoring=second).pair().margin is None
    assert result.retest(scoring=first).pair().margin == 0.5


def test_shared_margin_is_diagnosed(ridge_result):
    retested = ridge_result.retest(scoring=[MAE, "r2"], margin=2)
    assert get_values(retested, "shared_margin") == {"margin": 2}
    assert "shared_margin" not in get_codes(ridge_result.retest(scoring=[MAE, "r2"]))


class MutableCost:
    """A loss with mutable state, like a function that reads a global variable."""

    def __init__(self, false_negative_cost):
        self.false_negative_cost = false_negative_cost

    def compute_by_sample(self, y_true, y_pred):
        return self.false_negative_cost * (y_true > y_pred) + (y_true < y_pred)

    def compute_mean(self, y_true, y_pred):
        return self.compute_by_sample(y_true, y_pred).mean()


ENTRY_POINTS = [
    ("compare", {"repeats": 2}),
    ("compare", {"race": True}),
    ("compare", {"cv": 3, "by": np.arange(200) % 2}),
    ("compare_predictions", {"n_resamples": 99}),
    ("compare_predictions", {"time": np.arange(200) // 2}),
]


@pytest.mark.parametrize(
    ("entry_point", "options"), ENTRY_POINTS, ids=lambda value: f"{value}"[:20]
)
def test_by_row_reuses_stored_values(entry_point, options):
    y, labels = make_label_predictions(copy_rates=(0.8, 0.75, 0.7))
    changed, unchanged = MutableCost(20), MutableCost(20)
    result, expected = (
        run_entry_point(
            entry_point,
            y,
            labels,
            scoring=skc.metrics.by_row(cost.compute_by_sample, greater_is_better=False),
            baseline="a",
            **options,
        )
        for cost in (changed, unchanged)
    )
    changed.false_negative_cost = 1
    assert result.leaderboard().gap_low.tolist() == expected.leaderboard().gap_low.tolist()
    for copy in (result, pickle.loads(pickle.dumps(result))):
        assert copy.retest(margin=0.5).to_frame().equals(expected.retest(margin=0.5).to_frame())
    np.testing.assert_array_equal(result.predictions("a"), expected.predictions("a"))


@pytest.mark.parametrize(
    ("entry_point", "options"), ENTRY_POINTS, ids=lambda value: f"{value}"[:20]
)
def test_changed_scorer_raises(entry_point, options):
    y, labels = make_label_predictions(copy_rates=(0.8, 0.75, 0.7))
    cost = MutableCost(20)
    scorer = make_scorer(cost.compute_mean, greater_is_better=False)
    result = run_entry_point(entry_point, y, labels, scoring=scorer, baseline="a", **options)
    text = get_report_text(result)
    cost.false_negative_cost = 1
    for call in (
        result.retest,
        result.to_dict,
        lambda: skc.assert_not_worse(result, "b", margin=1),
    ):
        with pytest.raises(ValueError, match="no longer gives the scores"):
            call()
    assert get_report_text(result) == text
    recomputed = result.retest(scoring=scorer).summary()["a"].mean
    assert recomputed == pytest.approx(-np.mean(labels["a"] != y), abs=0.05)


def test_nondeterministic_scorer_can_be_retested():
    rng = np.random.default_rng(0)
    scorer = make_scorer(lambda y_true, y_pred: np.mean(y_true == y_pred) + rng.normal(0, 0.01))
    result = run_entry_point("compare", *make_label_predictions(), scoring=scorer, cv=5)
    assert result.retest(alpha=0.1).pvalue == result.pvalue


def test_binary_accuracy_cannot_gate_by_class():
    y = 1 * (np.arange(4000) < 80)
    old = np.where((np.arange(4000) < 8) | (np.arange(4000) >= 3940), 1 - y, y)
    result = skc.compare_predictions(y, {"new": 0 * y, "old": old}, per_class=True)
    with pytest.raises(ValueError, match="recall_macro"):
        skc.assert_not_worse(result, margin=0.02)
    with pytest.raises(AssertionError, match="class 1"):
        skc.assert_not_worse(result.retest(scoring="recall_macro"), margin=0.02)

"""Non-inferiority and equivalence tests: their estimands and their reports."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp, wilcoxon

import skcompare as skc
from tests.helpers import (
    get_report_text,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
)


def is_gate_passed(result, **options):
    try:
        skc.assert_not_worse(result, "new", "old", **options)
    except AssertionError:
        return False
    return True


@pytest.mark.filterwarnings("ignore:.*overstates significance")
@pytest.mark.parametrize(
    "compare",
    [
        skc.compare_datasets,
        lambda table, **options: skc.compare_datasets(table, test="nemenyi", **options),
        lambda table, **options: skc.compare_scores(table, cv=200, test="wilcoxon", **options),
    ],
    ids=["data sets", "mean ranks", "folds"],
)
def test_ties_do_not_mask_accuracy_drop(compare):
    old = 1.0 * (np.arange(200) >= 40)
    result = compare({"new": old * (np.arange(200) >= 70), "old": old}, margin=0.01)
    assert (result.verdict, is_gate_passed(result)) == ("worse", False)
    expected = skc.stats.mcnemar([[130, 0], [30, 40]]).interval
    assert result.interval == pytest.approx(expected, abs=0.01)
    assert "old, which is better than new in score by 0.150" in get_report_text(result)
    assert "Bayesian" not in get_report_text(result)


def test_few_large_losses_fail_gate():
    differences = np.random.default_rng(0).normal(0, 0.001, 100) - 0.3 * (np.arange(100) < 12)
    assert wilcoxon(differences + 0.01, alternative="greater").pvalue < 0.001
    assert not is_gate_passed(
        skc.compare_datasets({"new": 0.8 + differences, "old": [0.8] * 100}), margin=0.01
    )


@pytest.mark.parametrize("n_small", [40, 92])
def test_conflicting_median_and_mean_are_reported(n_small):
    differences = np.repeat([0.001, -0.5, 0], [n_small, 8, 92 - n_small])
    result = skc.compare_datasets({"new": 0.8 + differences, "old": [0.8] * 100}, margin=0.01)
    assert result.interval.low <= result.pair().estimate <= result.interval.high
    assert "but old has the better mean, by more than the margin" in get_report_text(result)
    assert "Bayesian" not in get_report_text(result)
    assert not is_gate_passed(result)


def test_gate_checks_sparse_and_untested_subgroups():
    y, labels = make_label_predictions(3000, copy_rates=(0.95, 0.8))
    folds = np.arange(3000) % 5
    is_vip = (np.arange(3000) < 300) & (folds > 0)
    predictions = {"new": np.where(is_vip, 0, labels["a"]), "old": labels["b"]}
    assert is_gate_passed(skc.compare_predictions(y, predictions, cv=folds), margin=0.05)
    assert not is_gate_passed(
        skc.compare_predictions(y, predictions, cv=folds, by=is_vip), margin=0.05
    )
    with pytest.raises(AssertionError, match="Subgroup True has no result"):
        skc.assert_not_worse(
            skc.compare_predictions(y, labels, scoring="roc_auc", by=is_vip & (y == 1)), margin=0.05
        )


def test_symmetric_margin_test_matches_student_t():
    differences = np.linspace(-0.02, 0.02, 12)
    pair = skc.compare_datasets({"a": 0.8 + differences, "b": [0.8] * 12}, margin=0.01).pair()
    expected = ttest_1samp(differences, -0.01, alternative="greater")
    assert pair.not_worse_pvalue == pytest.approx(expected.pvalue)
    assert pair.margin_interval.low == pytest.approx(expected.confidence_interval().low)


@pytest.mark.parametrize("options", [{}, {"test": "guarded_t"}, {"cv": np.arange(600) % 5}])
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_gate_passes_identical_continuous_scores_only(scoring, options):
    y, probabilities = make_probability_predictions(600)
    scores, other = probabilities["a"][:, 1], probabilities["b"][:, 1]
    for new, old, expected in [
        (scores, scores, True),
        (100 * scores, scores, True),
        (y + scores / 2, y + other / 2, False),
        (scores.round(), scores.round(), False),
    ]:
        result = skc.compare_predictions(y, {"new": new, "old": old}, scoring=scoring, **options)
        assert is_gate_passed(result, margin=0.002) == expected


@pytest.mark.parametrize("location", ["in subgroup vip", "on class 2"])
def test_slice_loss_beyond_margin_fails_gate(location):
    y, labels = make_label_predictions(6000, 8, copy_rates=(0.97, 0.85))
    in_slice = y == 2
    new = np.where(in_slice & (np.arange(6000) % 3 == 0), 0, labels["a"])
    slice_options = (
        {"per_class": True} if "class" in location else {"by": np.where(in_slice, "vip", "rest")}
    )
    result = skc.compare_predictions(
        y, {"new": new, "old": labels["b"]}, scoring="recall_weighted", margin=0.01, **slice_options
    )
    assert result.verdict == "better"
    assert f"But new is worse than old by more than the margin {location}" in get_report_text(
        result
    )
    with pytest.raises(
        AssertionError, match=f"new is worse than old by more than 0.01 .* {location}"
    ):
        skc.assert_not_worse(result)
    assert is_gate_passed(result, margin=0.3)


class TestReport:
    y = np.ones(224, int)
    new, old = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [147, 15, 14, 48], axis=0).T

    def compare_with_margin(self, **options):
        return skc.compare_predictions(
            self.y, {"new": self.new, "old": self.old}, margin=0.05, **options
        )

    def test_equivalence_reports_margin_interval(self):
        result = self.compare_with_margin()
        expected = skc.stats.mcnemar([[147, 15], [14, 48]], alpha=0.1).interval
        assert (result.verdict, result.pair().margin_interval) == ("equivalent", expected)
        assert expected.high < 0.05 < result.interval.high
        assert "margin of 0.05 (90% interval [-0.049, +0.040])" in get_report_text(result)
        assert result.to_frame().margin_high[0] == expected.high
        margin_segment = result.plot().collections[-1].get_segments()[0][:, 0]
        assert sorted(-margin_segment) == pytest.approx(list(expected))

    def test_non_inferiority_is_reported(self):
        result = self.compare_with_margin(alternative="greater", alpha=0.025)
        assert "new is shown to be non-inferior to old" in get_report_text(result)
        assert "inconclusive" not in get_report_text(result)
        assert "Non-inferiority in accuracy within 0.05" in result.describe()
        assert result.retest(alpha=result.pair().not_worse_pvalue * 0.99).pair().not_worse is False

    def test_baseline_equivalence_is_reported(self):
        y, predictions = make_regression_predictions(2000)
        result = skc.compare_predictions(
            y, predictions | {"c": predictions["a"] + 0.01}, margin=0.01, baseline="a"
        )
        assert "The baseline is equivalent to c" in get_report_text(result)

    def test_multiple_pair_conclusion_mentions_margin(self):
        # Against "old", the mean difference is 0.02, with a standard error of 0.011.
        old = np.linspace(0.7, 0.8, 10)
        scores = {"new": old + 0.02 + np.tile([0.033, -0.033], 5), "old": old, "poor": old - 0.3}
        result = skc.compare_datasets(scores, margin=0.02)
        assert "That is within the margin of 0.02." in get_report_text(result)
        assert "within the margin" not in get_report_text(result.retest(margin=0.001))
        assert "not worse" in get_report_text(result.retest(baseline="old"))

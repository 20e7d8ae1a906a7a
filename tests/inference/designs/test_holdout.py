"""One test set: the small-sample correction applies only if there are few discordant pairs."""

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp, ttest_ind, ttest_rel
from sklearn.metrics import make_scorer

import skcompare as skc
from tests.helpers import get_values, make_label_predictions


def make_grouped_predictions(n_groups, group_size, advantage=0.02):
    """Return `y`, two models' labels, the groups, and the per-sample differences in accuracy."""
    rng, groups = np.random.default_rng(0), np.arange(n_groups).repeat(group_size)
    y = rng.integers(4, size=len(groups))
    base_accuracy = rng.uniform(0.5, 0.85, n_groups)[groups]
    is_correct = {
        "a": rng.random(len(y)) < base_accuracy + advantage,
        "b": rng.random(len(y)) < base_accuracy,
    }
    labels = {model: np.where(values, y, (y + 1) % 4) for model, values in is_correct.items()}
    return y, labels, groups, 1.0 * is_correct["a"] - is_correct["b"]


@pytest.mark.parametrize("test", ["auto", "paired_t", "permutation", "bootstrap"])
@pytest.mark.parametrize(("n_groups", "group_size"), [(57, 200), (15, 60)])
def test_large_groups_match_group_mean_interval(n_groups, group_size, test):
    y, labels, groups, differences = make_grouped_predictions(n_groups, group_size)
    expected = ttest_1samp(differences.reshape(n_groups, -1).mean(axis=1), 0)
    result = skc.compare_predictions(y, labels, groups=groups, test=test, margin=0.1)
    assert np.ptp(result.interval) == pytest.approx(np.ptp(expected.confidence_interval()), rel=0.2)
    assert result.verdict == "equivalent"


def test_grouped_test_size_follows_group_means():
    y, labels, groups, differences = make_grouped_predictions(57, 200)
    means = differences.reshape(57, -1).mean(axis=1)
    expected = 200 * (2.8 * means.std(ddof=1) / means.mean()) ** 2
    actual = skc.required_test_size(skc.compare_predictions(y, labels, groups=groups))
    assert actual == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("scoring", ["specificity_macro", "npv_macro", "f1_macro"])
def test_macro_average_interval_approximates_bootstrap(scoring):
    y, labels = make_label_predictions(1540, 14, copy_rates=(0.945, 0.96))
    result = skc.compare_predictions(y, labels, scoring=scoring)
    expected = result.retest(test="bootstrap").interval
    assert result.interval == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_only_default_uses_exact_discordance_bound():
    y, groups = np.arange(400) % 2, np.arange(400) // 4
    result = skc.compare_predictions(y, {"a": y ^ (groups < 2), "b": y}, groups=groups)
    assert result.interval.low <= -binomtest(2, 100).proportion_ci().high
    tied = skc.compare_predictions(y, {"a": y, "b": y}, groups=groups)
    assert tied.interval.high == pytest.approx(binomtest(0, 100).proportion_ci().high)
    expected = ttest_1samp(-1.0 * (np.arange(100) < 2), 0)
    named = result.retest(test="paired_t").pair()
    assert named.statistic == pytest.approx(expected.statistic)
    assert sum(named.interval) / 2 == pytest.approx(-0.02)


@pytest.mark.parametrize("scoring", ["accuracy", "recall_micro"])
def test_required_size_ignores_small_sample_correction(scoring):
    y, indices = np.arange(300) % 2, np.arange(300)
    pilot = skc.compare_predictions(
        y, {"a": y ^ (indices < 3), "b": y ^ (indices > 297)}, scoring=scoring
    )
    actual = skc.required_test_size(pilot, difference=0, margin=0.005)
    assert actual == pytest.approx((1.645 + 0.842) ** 2 * 5 / 300 / 0.005**2, rel=0.01)


def test_rare_class_agreement_keeps_exact_bound():
    y, labels = make_label_predictions(2000, copy_rates=(0.8, 0.8))
    is_included = (y == 0) | (np.cumsum(y) <= 10)
    labels = {model: np.where(y == 1, 1, values)[is_included] for model, values in labels.items()}
    result = skc.compare_predictions(y[is_included], labels, scoring="balanced_accuracy")
    zero_count_bound = binomtest(0, 10).proportion_ci().high / 2
    assert result.interval.low <= min(result.difference, 0) - zero_count_bound + 1e-9


def test_grouped_interaction_approximates_welch_t():
    y, labels, groups, differences = make_grouped_predictions(
        60, 200, advantage=np.repeat([0.02, -0.01], 6000)
    )
    means = differences.reshape(60, -1).mean(axis=1)
    expected = ttest_ind(means[:30], means[30:], equal_var=False).statistic
    actual = skc.compare_predictions(y, labels, groups=groups, by=groups < 30).interaction()
    assert actual.statistic**0.5 == pytest.approx(abs(expected), rel=0.15)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"scoring": "neg_mean_absolute_error", "test": "paired_t"}, 1e-6),
        ({"scoring": "neg_mean_absolute_error"}, 0.15),
        ({"scoring": make_scorer(lambda y, p: -np.mean(abs(y - p))), "n_resamples": 499}, 0.25),
    ],
)
def test_crossed_groups_interaction_matches_paired_t(options, tolerance, sign):
    rng, groups, subgroup = np.random.default_rng(1), np.arange(40).repeat(6), np.arange(240) % 2
    y = rng.normal(size=240)
    group_effect = rng.uniform(-0.5, 0.5, 40)[groups] * sign**subgroup
    errors = rng.normal(1, 0.1, 240) + group_effect + 0.05 * subgroup
    result = skc.compare_predictions(
        y, {"a": y + errors, "b": y + 1}, groups=groups, by=subgroup, **options
    )
    expected = ttest_rel(*errors.reshape(40, 3, 2).mean(axis=1).T)
    assert result.interaction().statistic ** 0.5 == pytest.approx(
        abs(expected.statistic), rel=tolerance
    )
    if tolerance < 0.01:
        assert result.interaction().pvalue == pytest.approx(expected.pvalue)


def test_undefined_jackknife_reports_bootstrap_interval():
    y = np.arange(30) == 0
    scores = dict(zip("ab", np.random.default_rng(0).random((2, 30)), strict=True))
    result = skc.compare_predictions(y, scores, scoring="roc_auc", test="permutation")
    assert get_values(result, "interval_from_other_test")["test"] == "bootstrap"

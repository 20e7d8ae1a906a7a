"""Tests of the content and the size of the plain-text report."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from skcompare._report.number_format import format_pvalue
from tests.helpers import (
    compare_error_rates,
    get_report_text,
    make_classification_data,
    make_dataset_scores,
    make_example_results,
    make_label_predictions,
    make_regression_predictions,
)


def get_conclusion(result):
    """Return the first block of the text report of `result`, on one line."""
    return " ".join(str(result).split("\n\n")[0].split())


@pytest.mark.parametrize(
    ("error_rate_b", "options", "sentence"),
    [
        (0.2, {}, "Pick a, which is better than b in accuracy by 0.100 (p < 0.001)."),
        (0.0, {}, "Pick b, which is better than a in accuracy by 0.100 (p < 0.001)."),
        (0.101, {}, "Pick a if you must: it leads b in accuracy by 0.0010, but that may be noise"),
        (0.1, {}, "tie in accuracy, which is no proof that they are equal."),
        (0.2, {"alternative": "less"}, "The data do not show that b is better than a"),
        (0.101, {"margin": 0.02}, "Pick either: a and b are equivalent in accuracy"),
        (0.11, {"margin": 0.02}, "is significant (p < 0.001), but too small to matter."),
        (0.2, {"margin": 0.02}, "exceed the margin of 0.02, so it matters."),
        (0.2, {"margin": 0.1}, "more than the margin of 0.1 is still open."),
        (0.101, {"margin": 0.002}, "a is shown not to be worse than b by 0.002 or more (90%"),
    ],
)
def test_report_starts_with_conclusion(error_rate_b, options, sentence):
    assert sentence in get_conclusion(
        compare_error_rates({"a": 0.1, "b": error_rate_b}, repeats=5, **options)
    )


def test_conclusion_refers_to_best_or_baseline():
    result = compare_error_rates({"a": 0.3, "b": 0.1, "c": 0.101})
    assert get_conclusion(result).startswith(
        "Pick b if you must: it comes first of 3 models in accuracy, but c may be as good or "
        "better. At worst it is 0.0010 behind."
    )
    assert get_conclusion(result.retest(baseline="a")) == (
        "Pick b, which is better than the baseline a in accuracy by 0.200. The baseline also loses "
        "to c."
    )
    assert get_conclusion(result.retest(baseline="c")).startswith("Keep the baseline c")


def test_baseline_recommendation_respects_alternative_and_margin():
    table = make_dataset_scores(12, 3, step=0.03)
    one_sided = skc.compare_cases(table, baseline="m2", alternative="less")
    assert "Keep" not in get_conclusion(one_sided)
    assert get_conclusion(one_sided).endswith("If you must pick, m0 has the best score.")
    equivalent = skc.compare_cases(table, baseline="m1", margin=0.2)
    assert "m0 leads it by" in get_conclusion(equivalent)
    assert "which is significant" in get_conclusion(equivalent)
    assert "<sup>" not in equivalent.retest(baseline=None).to_markdown(paper=True)
    assert "Not shown: 1 more." in equivalent.retest(baseline=None).to_latex(max_models=2)


def compare_with_mean_difference(mean):
    """Compare 400 cases whose differences have this `mean` and standard error 0.05."""
    residuals = np.tile([1.0, -1.0], 200)
    return skc.compare_cases({"a": mean + residuals, "b": np.zeros(400)}, test="paired_t")


def test_inconclusive_result_reports_odds_and_sample_size():
    # The one-sided p-value is 0.1, and 80% power takes (2.8 / 1.28)² times the cases.
    assert "about 9 to 1. About 1,900 test cases would show" in get_conclusion(
        compare_with_mean_difference(0.064)
    )
    assert "would show" not in get_report_text(compare_with_mean_difference(0.002))
    assert "about even" in get_conclusion(compare_with_mean_difference(0.002))


class TestFasterModel:
    @pytest.fixture
    def fit_time_advice_disabled(self):
        """Override the autouse fixture, since these fit times are constants."""

    def compare_with_fit_times(self, fit_times, step=0.001, **options):
        """Compare "slow" and "quick" with these fit times, where "slow" is better by `step`."""
        table = make_dataset_scores(10, step=step, names=["slow", "quick"])
        table["slow"] += table["quick"].mean() - table["slow"].mean() + step
        outputs = {
            model: {"test_score": table[model], "fit_time": [time] * 10, "score_time": [0] * 10}
            for model, time in zip(table, fit_times, strict=True)
        }
        return skc.compare_scores(outputs, cv=10, **options)

    def test_faster_contender_is_reported_with_bound(self):
        result = self.compare_with_fit_times([3, 0.5])
        sentence = f"quick fits 6 times as fast, and is at worst {result.interval.high:.3f} behind."
        assert sentence in get_conclusion(result)
        assert "as fast, and is as good" in get_conclusion(result.retest(margin=0.05))

    @pytest.mark.parametrize("margin", [None, 0.05])
    def test_faster_baseline_is_reported(self, margin):
        result = self.compare_with_fit_times([3, 0.5], margin=margin, baseline="quick")
        max_loss = result.pair("slow", "quick").interval.high
        expected = "as good, within the margin" if margin else f"at worst {max_loss:.3f} behind"
        assert f"quick fits 6 times as fast, and is {expected}." in get_conclusion(result)

    @pytest.mark.parametrize(
        ("fit_times", "step"),
        [([3, 2], 0.001), ([0.09, 0.001], 0.001), ([3, 0.5], 0.1)],
        ids=["speedup below 2", "negligible fit times", "significantly worse"],
    )
    def test_irrelevant_speedup_is_not_reported(self, fit_times, step):
        assert "as fast" not in get_conclusion(self.compare_with_fit_times(fit_times, step))


def test_reports_stay_within_line_limits():
    X, y = make_classification_data(300)
    trees = {f"depth {depth}": DecisionTreeClassifier(max_depth=depth) for depth in range(1, 6)}
    grid = {"max_depth": range(1, 11), "min_samples_leaf": range(1, 11)}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=3).fit(X, y)
    two_trees = dict(list(trees.items())[:2])
    for result, max_lines in [
        (skc.compare(two_trees, X, y), 12),
        (skc.compare(two_trees, X, y, test="5x2cv_t"), 12),
        (skc.compare(trees, X, y, scoring=["neg_log_loss", "accuracy"]), 30),
        (skc.compare_search(search), 30),
    ]:
        assert len(str(result).splitlines()) <= max_lines


def test_search_table_lists_varying_parameters():
    grid = {"gaussiannb__var_smoothing": [100, 1e-9, 1], "gaussiannb__priors": [None]}
    search = GridSearchCV(make_pipeline(GaussianNB()), grid).fit(*make_classification_data())
    header, first_row, *_ = str(skc.compare_search(search)).split("\n\n")[1].splitlines()
    assert header.split()[:3] == ["#", "var_smoothing", "accuracy"]
    smoothing = search.best_params_["gaussiannb__var_smoothing"]
    assert first_row.split()[:2] == [f"#{search.best_index_}", str(smoothing)]


@pytest.mark.parametrize("name", ["cost_$5 & 10% <b>#1", "=A1", "{0} %s \\n", "模型"])
def test_model_names_are_printed_literally(name):
    text = str(compare_error_rates({name: 0.1, "other": 0.2}, n=200))
    quote = "'" * (" " in name)
    assert text.startswith(f"Pick {quote}{name}{quote}, which is better than other")
    assert f"\n{name}  " in text


@pytest.mark.parametrize(
    ("pvalue", "alpha", "expected"),
    [
        (0.2, 0.05, "0.200"),
        (0.0004, 0.05, "<0.001"),
        (0.04996, 0.05, "0.04996"),
        (0.0504, 0.05, "0.0504"),
        (0.05, 0.05, "0.050"),
        (0.0004, 0.0001, "0.0004"),
    ],
)
def test_pvalue_rounding_never_crosses_alpha(pvalue, alpha, expected):
    assert format_pvalue(pvalue, alpha) == expected


@pytest.mark.parametrize("n_models", [2, 8, 500])
def test_leaderboard_is_truncated_and_sorted(n_models):
    table = dict(reversed(make_dataset_scores(10, n_models, step=0.1).items()))
    text = str(skc.compare_scores(table, cv=10))
    assert len(text.splitlines()) < 35
    assert text.split("\n\n")[1].splitlines()[1].startswith("m0 ")


@pytest.mark.parametrize("names", [("a", "b", "c"), [f"{'long name ' * 12}{i}" for i in range(3)]])
def test_lines_fit_100_columns(names):
    for result in make_example_results(names).values():
        assert max(map(len, str(result).splitlines())) <= 100


def test_negated_loss_is_displayed_as_loss():
    y, predictions = make_regression_predictions()
    result = skc.compare_predictions(y, predictions, scoring="neg_mean_absolute_error")
    error = np.abs(y - predictions["a"]).mean()
    assert "neg_" not in str(result)
    assert "MAE" in get_conclusion(result)
    assert f"a {error:.3f}" in get_report_text(result)
    assert result.leaderboard().neg_mean_absolute_error["a"] == pytest.approx(-error)


def test_loss_interval_is_clipped_at_zero():
    X, y = load_wine(return_X_y=True)
    result = skc.compare(
        {"a": GaussianNB(), "b": DecisionTreeClassifier()}, X, y, scoring="neg_brier_score"
    )
    assert result.summary()["a"].interval.high == 0


def test_custom_scorer_uses_function_name():
    def score_matches(y_true, y_pred):
        return np.mean(y_true == y_pred)

    result = skc.compare_predictions(
        *make_label_predictions(), scoring=make_scorer(score_matches), n_resamples=99
    )
    assert " in score_matches " in get_conclusion(result)
    assert result.metrics == ("score",)


@pytest.mark.parametrize(("n_samples", "decimals"), [(50, 2), (500_000, 4)])
def test_precision_follows_standard_error(n_samples, decimals):
    result = skc.compare_predictions(*make_regression_predictions(n_samples))
    assert f" {-abs(result.difference):.{decimals}f} " in str(result)


def test_each_metric_reports_its_margin():
    y, labels = make_label_predictions(copy_rates=(0.8, 0.8, 0.8))
    result = skc.compare_predictions(y, labels, scoring=["accuracy", "f1"])
    conclusion = get_conclusion(result.retest(margin={"accuracy": 0.3, "f1": 0.4}, baseline="a"))
    assert conclusion.index("within the margin of 0.3") < conclusion.index(
        "within the margin of 0.4"
    )


def test_further_metric_conclusion_agrees_with_estimate():
    # Model "a" wins 19 of 20 data sets in "f1", and loses the last one by far more in total.
    rng = np.random.default_rng(0)
    base = rng.uniform(0.8, 0.9, 20)
    wins = np.append(rng.uniform(0.001, 0.002, 19), -0.5)
    scores = {"a": {"auc": base + 0.05 * rng.random(20), "f1": base + wins}}
    scores["b"] = {"auc": base, "f1": base}
    text = get_report_text(skc.compare_datasets({m: pd.DataFrame(s) for m, s in scores.items()}))
    assert "the test finds a better (p < 0.001), but b has the better mean" in text

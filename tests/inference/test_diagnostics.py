"""Each diagnostic on tests and their results has JSON-serializable values that match the input."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer

import skcompare as skc
from tests.helpers import (
    FOLDS,
    get_codes,
    get_values,
    make_dataset_scores,
    make_fitted_search,
    make_label_predictions,
    make_probability_predictions,
    make_regression_data,
    make_regression_predictions,
)

MAE = "neg_mean_absolute_error"
ACCURACY = {"metric": "accuracy", "display_name": "accuracy"}
# The difference is not significant under any design.
CLOSE_SCORES = {"a": [0.80, 0.84, 0.79, 0.83, 0.82], "b": [0.81, 0.80, 0.82, 0.79, 0.80]}


def assert_diagnostic(result, code, **expected):
    """Assert that `result` has one diagnostic `code`, with exactly the `expected` JSON values."""
    values = get_values(result, code)
    assert values == expected
    assert json.loads(json.dumps(values)) == expected


def compare_mean_difference(mean, n_samples=100, **options):
    """Compare two models whose absolute errors differ by `mean`, with a standard deviation of 1."""
    differences = mean + np.resize([1.0, -1.0], n_samples)
    predictions = {"a": 5 - differences, "b": np.full(n_samples, 5.0)}
    return skc.compare_predictions(np.zeros(n_samples), predictions, **{"scoring": MAE} | options)


@pytest.mark.filterwarnings("ignore:.*overstates significance")
@pytest.mark.parametrize("test", ["corrected_t", "paired_t", "wilcoxon"])
def test_anti_conservative_fold_test_is_named(test):
    result = skc.compare_scores(CLOSE_SCORES, cv=5, test=test)
    assert_diagnostic(result, "anti_conservative_test", test=test)


@pytest.mark.parametrize("test", ["bootstrap", "delong"])
def test_anti_conservative_holdout_test_is_named(test):
    y = np.arange(100) < 10
    scores = dict(zip("ab", np.random.default_rng(0).random((2, 100)), strict=True))
    result = skc.compare_predictions(y, scores, scoring="roc_auc", test=test)
    assert_diagnostic(result, "anti_conservative_test", test=test)
    assert "anti_conservative_test" not in get_codes(result.retest(test="auto"))


def test_fold_scores_report_scores_only():
    assert_diagnostic(skc.compare_scores(CLOSE_SCORES, cv=5), "scores_only")


def test_run_scores_report_ignored_test_variance():
    assert_diagnostic(skc.compare_scores(CLOSE_SCORES, cv="seeds"), "test_set_variance_ignored")


def test_nemenyi_reports_dependence_on_other_models():
    result = skc.compare_datasets(make_dataset_scores(), test="nemenyi")
    assert_diagnostic(result, "mean_ranks_depend_on_other_models")


def test_equal_mean_ranks_report_insignificant_omnibus():
    table = {model: np.roll([0.7, 0.8, 0.9] * 4, shift) for shift, model in enumerate("abc")}
    assert_diagnostic(skc.compare_datasets(table), "omnibus_not_significant")


def test_untied_datasets_report_pseudo_median():
    assert_diagnostic(skc.compare_datasets(make_dataset_scores()), "pseudo_median_reported")


def test_tied_datasets_report_mean():
    result = skc.compare_datasets({"a": [0.8] * 15 + [0.9] * 5, "b": [0.8] * 20})
    assert_diagnostic(result, "mean_reported_for_ties", pairs=[["a", "b"]])
    assert "pseudo_median_reported" not in get_codes(result)


def test_undefined_resamples_are_counted():
    undefined_calls = []

    def score_if_mostly_unique(y_true, y_pred):
        # A resample of 100 samples has about 63 distinct ones.
        if len(set(y_true)) < 60:
            undefined_calls.append(y_true)
            return np.nan
        return -np.abs(y_true - y_pred).mean()

    result = skc.compare_predictions(
        *make_regression_predictions(100),
        scoring={"custom": make_scorer(score_if_mostly_unique)},
        test="bootstrap",
        n_resamples=99,
    )
    count = len(undefined_calls) // len(result.models)
    assert 0 < count < 99
    assert_diagnostic(
        result, "undefined_resamples", metric="custom", display_name="custom", n_resamples=count
    )


def test_too_few_resamples_reports_minimum():
    # The smallest two-sided p-value is 2 / (n_resamples + 1).
    result = compare_mean_difference(1, test="permutation", n_resamples=38)
    assert_diagnostic(result, "too_few_resamples", n_required=39)
    assert "too_few_resamples" not in get_codes(result.retest(n_resamples=39))


def test_too_few_datasets_reports_minimum():
    # The smallest two-sided p-value is 2 / 2**n_datasets.
    result = skc.compare_datasets(make_dataset_scores(5, 2))
    assert_diagnostic(result, "too_few_datasets", n_datasets=5, n_required=6)
    assert "too_few_datasets" not in get_codes(skc.compare_datasets(make_dataset_scores(6, 2)))


def test_scalar_margin_is_reported_as_shared():
    result = skc.compare_predictions(
        *make_regression_predictions(), scoring=[MAE, "r2"], margin=0.25
    )
    assert_diagnostic(result, "shared_margin", margin=0.25)
    assert "shared_margin" not in get_codes(result.retest(margin={MAE: 0.25, "r2": 0.1}))


def test_race_reports_elimination_bias():
    models = {"a": Ridge(1), "b": Ridge(1.5), "constant": Ridge(1e9)}
    result = skc.compare(models, *make_regression_data(300), scoring=MAE, race=True)
    assert_diagnostic(result, "elimination_bias", metric=MAE, display_name="MAE")


def test_tied_scores_name_the_pair():
    scores = {"a": CLOSE_SCORES["a"], "b": CLOSE_SCORES["a"]}
    result = skc.compare_scores(scores, cv=5, metric="accuracy")
    assert_diagnostic(result, "tied_scores", **ACCURACY, pairs=[["a", "b"]])


def test_unpredicted_classes_are_listed_by_model():
    y = np.arange(60) % 3
    result = skc.compare_predictions(y, {"a": y, "b": y % 2}, scoring="f1_macro")
    models = {"b": {"classes": [2], "n_affected_fits": 1, "n_fits": 1}}
    assert_diagnostic(result, "unpredicted_classes", models=models, has_class_rates=True)


def test_run_variance_fraction_matches_seed_share():
    y, labels = make_label_predictions(copy_rates=(0.9, 0.7, 0.8))
    result = skc.compare_predictions(y, {"a": {0: labels["a"], 1: labels["b"]}, "b": labels["c"]})
    fraction = result.pair().seed_share
    assert 0 < fraction < 1
    assert_diagnostic(result, "run_variance_fraction", **ACCURACY, low=fraction, high=fraction)


def test_two_valued_scores_name_the_model():
    y, probabilities = make_probability_predictions()
    scores = {"a": probabilities["a"][:, 1], "b": probabilities["b"][:, 1].round()}
    result = skc.compare_predictions(y, scores, scoring="roc_auc")
    assert_diagnostic(
        result, "two_valued_scores", metric="roc_auc", display_name="AUC", models=["b"]
    )


def test_single_run_names_the_model():
    y, labels = make_label_predictions(copy_rates=(0.9, 0.7, 0.8))
    result = skc.compare_predictions(y, {"a": {0: labels["a"], 1: labels["b"]}, "b": labels["c"]})
    assert_diagnostic(result, "single_run", models=["b"])


def test_unequal_scales_report_the_threshold():
    scales = np.array([1, 1, 1, 1, 1000])
    result = skc.compare_datasets({m: scales * scores for m, scores in CLOSE_SCORES.items()})
    assert_diagnostic(result, "unequal_scales", min_ratio=100)


def test_inconclusive_holdout_suggests_sample_size():
    result = compare_mean_difference(0.1)
    size = get_values(result, "increase_sample_size")["size"]
    assert size == pytest.approx(((1.96 + 0.842) / 0.1) ** 2, rel=0.05)
    assert_diagnostic(result, "increase_sample_size", size=size, unit="row", is_test_set=True)


def test_per_fit_noise_suggests_more_repeats():
    # Each of 2 repeats has independent errors, so the variance of the mean difference is about
    # 2 / (500 * repeats). A difference of 0.05 is then significant at 10 repeats, but not at 5.
    differences = np.random.default_rng(0).normal(size=(2, 500))
    differences += 0.05 - differences.mean()
    result = skc.compare_predictions(
        np.zeros(1000),
        {"a": 9 - differences.ravel(), "b": np.full(1000, 9.0)},
        scoring=MAE,
        rows=np.tile(np.arange(500), 2),
        cv=np.r_[np.arange(500) % 5, 5 + np.arange(500) // 100],
    )
    assert_diagnostic(result, "increase_repeats", repeats=10, has_default_splits=False)


def test_inconclusive_scores_suggest_more_scores():
    assert_diagnostic(skc.compare_datasets(CLOSE_SCORES), "add_scores", unit="data set")
    assert_diagnostic(skc.compare_scores(CLOSE_SCORES, cv="seeds"), "add_scores", unit="run")


def test_high_run_variance_suggests_more_runs():
    y, predictions = make_regression_predictions()
    runs = {"a": {0: y + 0.1, 1: y + 0.9}, "b": predictions["b"]}
    assert_diagnostic(skc.compare_predictions(y, runs, scoring=MAE), "add_training_runs")


def test_inconclusive_fold_scores_suggest_estimators():
    assert_diagnostic(skc.compare_scores(CLOSE_SCORES, cv=5), "compare_estimators")


def test_inconclusive_search_suggests_comparing_contenders():
    scores = np.array([[0.80, 0.84, 0.79], [0.81, 0.80, 0.81], [0.82, 0.79, 0.80]])
    result = skc.compare_search(make_fitted_search(scores, cv=FOLDS))
    assert_diagnostic(result, "compare_contenders")


@pytest.mark.parametrize("scoring", [[MAE], [MAE, "neg_mean_squared_error"]], ids=len)
def test_negligible_difference_suggests_margin(scoring):
    result = compare_mean_difference(1e-4, scoring=scoring)
    assert_diagnostic(result, "set_margin", metric=MAE, needs_dict=len(scoring) > 1)

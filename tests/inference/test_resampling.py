"""Bootstrap and permutation tests on one test set."""

import tracemalloc
from functools import partial
from itertools import product

import numpy as np
import pytest
import scipy.stats
from scipy.stats import binomtest, rankdata
from sklearn import metrics

import skcompare as skc
from tests.helpers import (
    get_codes,
    get_values,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
    make_unrecognized_scorer,
)


def run_bootstrap(y, predictions, scoring, **options):
    return skc.compare_predictions(y, predictions, scoring=scoring, test="bootstrap", **options)


def assert_interval_close(result, expected):
    low, high = expected.confidence_interval
    assert result.interval == pytest.approx((low, high), abs=0.02 * (high - low))


def compute_f1_difference(y, a, b, axis):
    first, second = (2 * (y * p).sum(axis) / (y + p).sum(axis) for p in (a, b))
    return first - second


def compute_auc_difference(y, a, b, axis):
    wins = (scipy.stats.rankdata(a, axis=axis) - scipy.stats.rankdata(b, axis=axis)) * y
    return wins.sum(axis) / y.sum(axis) / (1 - y).sum(axis)


def compute_mse_difference(y, a, b, axis):
    return np.mean((y - b) ** 2 - (y - a) ** 2, axis)


def make_skewed_predictions():
    y, predictions = make_regression_predictions(60)
    return y, predictions | {"b": y + np.random.default_rng(1).lognormal(size=60)}


def make_positive_class_scores():
    y, predictions = make_probability_predictions(100)
    return y, {name: p[:, 1].round(2) for name, p in predictions.items()}


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize(
    ("scoring", "data", "statistic"),
    [
        ("f1", make_label_predictions(400), compute_f1_difference),
        ("roc_auc", make_positive_class_scores(), compute_auc_difference),
        ("neg_mean_squared_error", make_skewed_predictions(), compute_mse_difference),
    ],
)
@pytest.mark.slow
def test_bootstrap_intervals_match_scipy(method, scoring, data, statistic):
    y, predictions = data
    expected = scipy.stats.bootstrap(
        (y, *predictions.values()),
        statistic,
        paired=True,
        method=method,
        n_resamples=30_000,
        random_state=1,
    )
    assert_interval_close(
        run_bootstrap(y, predictions, scoring, method=method, n_resamples=99_999), expected
    )


def test_bootstrap_resamples_weighted_groups():
    y, predictions = make_regression_predictions(120)
    groups, weights = np.arange(120) ** 2 // 480, np.linspace(1, 5, 120)
    differences = weights * (abs(y - predictions["b"]) - abs(y - predictions["a"]))
    expected = scipy.stats.bootstrap(
        (np.bincount(groups, differences), np.bincount(groups, weights)),
        lambda difference, weight, axis: difference.sum(axis) / weight.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=30_000,
        random_state=1,
    )
    options = {"groups": groups, "sample_weight": weights, "n_resamples": 99_999}
    assert_interval_close(
        run_bootstrap(y, predictions, "neg_mean_absolute_error", **options), expected
    )


def test_resamples_keep_rare_class():
    y, scores = np.arange(100) < 2, np.random.default_rng(0).random((2, 100))
    result = run_bootstrap(y, {"a": scores[0], "b": scores[1]}, "roc_auc")
    assert "undefined_resamples" not in get_codes(result)
    assert -1 < result.interval.low < result.interval.high < 1


def test_models_share_resamples():
    y, predictions = make_regression_predictions()
    result = run_bootstrap(y, predictions | {"copy": predictions["b"]}, "r2")
    assert result.pair("a", "b").interval == result.pair("a", "copy").interval
    assert (result.pair("b", "copy").interval, result.pair("b", "copy").pvalue) == ((0, 0), 1)


def test_random_state_determines_resamples():
    first, repeated, other = (
        run_bootstrap(*make_regression_predictions(), "r2", random_state=s).interval
        for s in (0, 0, 1)
    )
    assert first == repeated != other


@pytest.mark.parametrize("test", ["bootstrap", "permutation"])
@pytest.mark.parametrize(
    "scoring",
    ["r2", pytest.param(make_unrecognized_scorer(metrics.r2_score), marks=pytest.mark.slow)],
)
def test_result_is_independent_of_n_jobs(scoring, test):
    options = {"scoring": scoring, "test": test, "n_resamples": 600}
    serial, parallel = (
        skc.compare_predictions(*make_regression_predictions(), n_jobs=n, **options) for n in (1, 2)
    )
    assert serial.to_dict() == parallel.to_dict()


def test_resamples_are_distinct():
    result = run_bootstrap(*make_regression_predictions(), "r2", n_resamples=1001)
    draws = (
        result._build_analysis(result._get_metric_comparison(None))
        .compute_distribution(result.pair())
        .draws
    )
    assert len(set(draws)) == 1001


@pytest.mark.parametrize(("alpha", "n"), [(0.05, "1,999"), (0.005, "4,000"), (0.001, "9,999")])
def test_custom_scorer_resample_count_depends_on_alpha(alpha, n):
    scorer = metrics.make_scorer(lambda y, response: -np.abs(y - response).max())
    assert (
        f"up to {n} resamples"
        in run_bootstrap(*make_regression_predictions(30), scorer, alpha=alpha).describe()
    )


def test_custom_scorer_shares_builtin_resamples():
    builtin, custom = (
        run_bootstrap(*make_regression_predictions(), s, n_resamples=99)
        for s in ("r2", make_unrecognized_scorer(metrics.r2_score))
    )
    assert custom.interval == pytest.approx(2 * np.array(builtin.interval))


@pytest.mark.parametrize("test", ["bootstrap", "permutation"])
@pytest.mark.parametrize(
    ("scoring", "data"),
    [
        ("r2", make_regression_predictions(20_000)),
        ("f1_macro", make_label_predictions(20_000, 1000)),
    ],
)
@pytest.mark.slow
def test_peak_memory_is_bounded(test, scoring, data):
    tracemalloc.start()
    skc.compare_predictions(*data, scoring=scoring, test=test, n_resamples=999)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # An array of n_samples by n_resamples, or by n_classes, would take 160 MB.
    assert peak < 30e6


def run_permutation_test(y, predictions, scoring, **options):
    return skc.compare_predictions(y, predictions, scoring=scoring, test="permutation", **options)


def compute_exact_pvalue(metric, y, a, b, groups, weights=None):
    """Return the fraction of paired permutations with at least the observed difference."""
    differences = []
    for choice in product([False, True], repeat=groups.max() + 1):
        swapped = np.array(choice)[groups].reshape(-1, *[1] * (a.ndim - 1))
        sides = np.where(swapped, b, a), np.where(swapped, a, b)
        first, second = (metric(y, side, sample_weight=weights) for side in sides)
        differences.append(first - second)
    # The first permutation is the identity.
    return np.mean(np.array(differences) >= differences[0] - 1e-12)


def negate_loss(loss):
    return lambda *arguments, **options: -loss(*arguments, **options)


def make_rank_predictions(n):
    y, predictions = make_probability_predictions(n)
    return y, {name: rankdata(p[:, 1].round(1)) for name, p in predictions.items()}


CASES = {
    "accuracy": (partial(make_label_predictions, copy_rates=(0.6, 0.2)), metrics.accuracy_score),
    "f1_macro": (
        partial(make_label_predictions, n_classes=3, copy_rates=(0.6, 0.2)),
        partial(metrics.f1_score, average="macro"),
    ),
    "matthews_corrcoef": (
        partial(make_label_predictions, copy_rates=(0.6, 0.2)),
        metrics.matthews_corrcoef,
    ),
    "roc_auc": (make_rank_predictions, metrics.roc_auc_score),
    "average_precision": (make_rank_predictions, metrics.average_precision_score),
    "neg_log_loss": (
        partial(make_probability_predictions, n_classes=3),
        negate_loss(metrics.log_loss),
    ),
    "neg_mean_squared_error": (
        make_regression_predictions,
        negate_loss(metrics.mean_squared_error),
    ),
    "neg_root_mean_squared_error": (
        make_regression_predictions,
        negate_loss(metrics.root_mean_squared_error),
    ),
    "r2": (make_regression_predictions, metrics.r2_score),
}


@pytest.mark.parametrize("scoring", CASES)
@pytest.mark.parametrize("group_size", [1, 3], ids=["samples", "weighted groups"])
@pytest.mark.slow
def test_small_permutation_test_is_exact(scoring, group_size):
    make_predictions, metric = CASES[scoring]
    groups = np.arange(7).repeat(group_size)
    weights = None if group_size == 1 else np.linspace(1, 3, len(groups))
    y, predictions = make_predictions(len(groups))
    result = run_permutation_test(
        y, predictions, scoring, groups=groups, sample_weight=weights, alternative="greater"
    )
    expected = compute_exact_pvalue(metric, y, *predictions.values(), groups, weights)
    assert result.pvalue == pytest.approx(expected)


@pytest.mark.parametrize("scoring", CASES)
def test_random_permutations_approximate_exact_pvalue(scoring):
    y, predictions = CASES[scoring][0](48)
    options = {"groups": np.arange(48) // 3, "alternative": "greater"}
    sampled, exact = (
        run_permutation_test(y, predictions, scoring, n_resamples=n, **options)
        for n in (9999, 2**16)
    )
    assert sampled.pvalue != exact.pvalue
    assert sampled.pvalue == pytest.approx(
        exact.pvalue, abs=4 * (exact.pvalue / 9999) ** 0.5 + 1e-4
    )


def test_three_samples_cannot_be_significant():
    predictions = {"a": [2.0, 2, 2], "b": [1.0, 1, 1]}
    result = run_permutation_test([0.5, 0.25, 0.0], predictions, "neg_mean_absolute_error")
    assert result.pvalue == 0.25
    assert get_values(result, "too_few_samples") == {"size": 3, "unit": "row"}


def test_accuracy_permutation_approximates_mcnemar():
    y, predictions = make_label_predictions(20_000, copy_rates=(0.8, 0.793))
    table = (result := run_permutation_test(y, predictions, "accuracy")).pair().table
    exact = binomtest(table.only_a, table.only_a + table.only_b).pvalue
    assert result.pvalue == pytest.approx(exact, abs=0.02)
    assert 0.02 < exact < 0.9


def test_permutation_pvalue_is_never_zero():
    result = run_permutation_test(
        *make_label_predictions(copy_rates=(1, 0)), "f1", n_resamples=99, alternative="greater"
    )
    assert result.pvalue == 1 / 100


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_permutation_is_invariant_to_score_scale(scoring):
    y, predictions = make_rank_predictions(100)
    rescaled = predictions | {"b": 100 * predictions["b"] - 3}
    assert (
        run_permutation_test(y, rescaled, scoring).pair()
        == run_permutation_test(y, predictions, scoring).pair()
    )


@pytest.mark.parametrize(
    ("scoring", "method"), [("roc_auc", "decision_function"), ("r2", "predict")]
)
def test_custom_scorer_shares_builtin_permutations(scoring, method):
    make_predictions, metric = CASES[scoring]
    y, predictions = make_predictions(40)
    scorer = make_unrecognized_scorer(metric, response_method=method)
    builtin, custom = (
        run_permutation_test(y, predictions, s, n_resamples=99) for s in (scoring, scorer)
    )
    assert (custom.pvalue, custom.difference) == pytest.approx(
        (builtin.pvalue, 2 * builtin.difference)
    )


def test_mean_loss_interval_inverts_permutation_test():
    y, predictions = make_regression_predictions(30)
    overestimates = {name: y + 2 + abs(p - y) for name, p in predictions.items()}
    low = run_permutation_test(y, overestimates, "neg_mean_absolute_error").interval.low
    inside, outside = (
        run_permutation_test(
            y, overestimates | {"a": overestimates["a"] + low + step}, "neg_mean_absolute_error"
        ).pvalue
        for step in (1e-6, -1e-6)
    )
    assert outside <= 0.05 < inside

"""Tests of the paired t-test, the corrected t-test and the Diebold-Mariano test."""

import numpy as np
import pytest
import scipy.stats

import skcompare as skc
from skcompare import stats
from tests.stats.reference import approx_strict, parametrize_r_cases

DIFFERENCES = np.array([0.02, 0.01, 0.03, 0, 0.02, 0.01, 0.04, -0.01, 0.02, 0.01])


@parametrize_r_cases("corrected_ttest")
def test_corrected_t_matches_r(given, expected):
    scores = given["scores_a"], given["scores_b"]
    sizes = {"n_train": given["n_train"], "n_test": given["n_test"]}
    result = stats.corrected_t(*scores, **sizes)
    assert result.difference == approx_strict(expected["difference"])
    assert result.statistic == approx_strict(float(expected["t"]))
    assert result.df == expected["df"]
    assert result.pvalue == approx_strict(expected["p"])
    greater = stats.corrected_t(*scores, **sizes, alternative="greater")
    assert greater.pvalue == approx_strict(expected["p_a_greater"])


@pytest.mark.parametrize(
    ("alternative", "pvalue"), [("two-sided", 0.0488), ("greater", 0.0244), ("less", 0.9756)]
)
def test_corrected_t_matches_reference_values(alternative, pvalue):
    result = stats.corrected_t(
        0.8 + DIFFERENCES, [0.8] * 10, n_train=90, n_test=10, alternative=alternative
    )
    assert (round(result.statistic, 3), round(result.pvalue, 4)) == (2.277, pvalue)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_paired_t_matches_scipy(alternative):
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    expected = scipy.stats.ttest_rel(a, b, alternative=alternative)
    result = stats.paired_t(a, b, alternative=alternative, alpha=0.1)
    assert (result.statistic, result.pvalue) == approx_strict((expected.statistic, expected.pvalue))
    assert result.interval == approx_strict(tuple(expected.confidence_interval(0.9)))
    assert result.effect_size == approx_strict(expected.statistic / np.sqrt(12))


@pytest.mark.parametrize("n_train", [0, -1, np.nan])
def test_non_positive_n_train_raises(n_train):
    with pytest.raises(ValueError, match="n_train and n_test must be positive"):
        stats.corrected_t(DIFFERENCES, -DIFFERENCES, n_train=n_train, n_test=10)


@parametrize_r_cases("diebold_mariano")
def test_diebold_mariano_matches_r(given, expected):
    errors = {"a": np.array(given["errors_a"]), "b": np.array(given["errors_b"])}
    options = {"horizon": given["h"], "method": given["variance"]}
    result = stats.diebold_mariano(*(abs(e) ** given["power"] for e in errors.values()), **options)
    assert (result.statistic, result.df, result.pvalue) == approx_strict(
        (expected["statistic"], expected["df"], expected["p"])
    )

    scoring = {1: "neg_mean_absolute_error", 2: "neg_mean_squared_error"}[given["power"]]
    y = np.linspace(0, 1, len(errors["a"]))
    forecasts = {name: y + error for name, error in errors.items()}
    pair = skc.compare_predictions(y, forecasts, scoring=scoring, **options).pair()
    assert (-pair.statistic, pair.pvalue) == approx_strict((expected["statistic"], expected["p"]))


def test_equal_losses_give_pvalue_one():
    assert stats.diebold_mariano([1, 2, 3], [1, 2, 3], 2).pvalue == 1


def test_loss_error_names_parameter():
    with pytest.raises(ValueError, match="loss_b is nan at index 1"):
        stats.diebold_mariano([1, 2, 3], [2, np.nan, 1])


@pytest.mark.parametrize("horizon", [0, 3, 1.5])
def test_invalid_horizon_raises(horizon):
    with pytest.raises(ValueError, match="from 1 to 2 for 3 samples"):
        stats.diebold_mariano([1, 2, 3], [2, 2, 1], horizon)

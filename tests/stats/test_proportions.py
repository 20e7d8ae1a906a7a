"""Tests of proportion intervals, the two-proportion test and McNemar's test."""

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from skcompare import stats
from tests.stats.reference import approx_strict, parametrize_r_cases


@parametrize_r_cases("proportion_interval")
def test_proportion_intervals_match_r(given, expected):
    counts, alpha = (given["successes"], given["n"]), 1 - given["confidence"]
    for method, interval in expected.items():
        assert stats.proportion_interval(*counts, method, alpha=alpha) == approx_strict(interval)


def test_intervals_overlap_despite_significant_mcnemar():
    first, second = (stats.proportion_interval(k, 1540, "wald") for k in (1460, 1484))
    assert (*first, *second) == pytest.approx((0.93697, 0.95914, 0.95429, 0.97299), abs=5e-6)
    assert stats.mcnemar([[1440, 20], [44, 36]]).pvalue < 0.004


@pytest.mark.parametrize("counts", [(84, 100, 92, 100), (3, 10, 150, 200), (0, 20, 5, 25)])
def test_two_proportions_matches_pearson_chi_square(counts):
    k_a, n_a, k_b, n_b = counts
    expected = chi2_contingency([[k_a, n_a - k_a], [k_b, n_b - k_b]], correction=False)
    result = stats.two_proportions(*counts)
    assert (result.statistic**2, result.pvalue) == approx_strict(
        (expected.statistic, expected.pvalue)
    )


@pytest.mark.parametrize(
    ("counts", "interval"),
    [((56, 70, 48, 80), (0.0533, 0.3377)), ((9, 10, 3, 10), (0.1821, 0.8370))],
)
def test_mee_interval_matches_newcombe(counts, interval):
    """Newcombe (1998), Statistics in Medicine 17, table II."""
    assert stats.two_proportions(*counts).interval == pytest.approx(interval, abs=5e-5)


@pytest.mark.parametrize("counts", [(10, 10, 30, 30), (0, 10, 0, 30), (5, 10, 15, 30)])
def test_equal_proportions_give_pvalue_one(counts):
    result = stats.two_proportions(*counts)
    assert result.pvalue == 1
    assert result.interval.low < 0 < result.interval.high


def test_count_error_names_parameters():
    with pytest.raises(ValueError, match="got k_b=11 and n_b=10"):
        stats.two_proportions(5, 10, 11, 10)


@pytest.mark.parametrize(("k", "n"), [(0.9, 100), (101, 100), (-1, 5), (0, 0), (np.nan, 5)])
def test_invalid_counts_raise(k, n):
    with pytest.raises(ValueError, match="k and n must be integer counts"):
        stats.proportion_interval(k, n)


METHODS = ["exact", "midp", "chi2", "yates"]


@parametrize_r_cases("mcnemar")
def test_mcnemar_matches_r(given, expected):
    exact, midp, chi2, yates = (
        stats.mcnemar(given["table"], method, alpha=1 - given["confidence"]) for method in METHODS
    )
    assert exact.difference == approx_strict(expected["difference"])
    assert exact.pvalue == approx_strict(expected["p_exact"])
    assert exact.interval == pytest.approx(expected["melded_ci"], abs=1e-4)
    assert midp.pvalue == approx_strict(expected["p_midp_exact2x2"])
    assert chi2.interval == approx_strict(expected["tango_ci"])
    if expected["chi2"] is not None:  # R gives NaN if there are no discordant pairs.
        assert (chi2.statistic, chi2.pvalue) == approx_strict(
            (expected["chi2"], expected["p_chi2"])
        )
        assert yates.statistic == approx_strict(expected["chi2_cc"])
        assert yates.pvalue == approx_strict(expected["p_chi2_cc"])
        assert exact.odds_ratio == approx_strict(float(expected["odds_ratio"]))
        assert exact.odds_ratio_interval == approx_strict(
            [float(bound) for bound in expected["odds_ratio_ci"]]
        )


@pytest.mark.parametrize(
    ("table", "method", "statistic", "pvalue"),
    [
        ([[1440, 20], [44, 36]], "yates", 8.265625, 0.004040),
        ([[1440, 20], [44, 36]], "exact", 20, 0.003690),
        ([[800, 50], [30, 120]], "chi2", 5.0, 0.025347),
        ([[0, 40], [35, 0]], "chi2", 0.333333, 0.563703),
        ([[4521, 187], [168, 312]], "chi2", 1.016901, 0.313255),
    ],
)
def test_mcnemar_matches_reference_values(table, method, statistic, pvalue):
    result = stats.mcnemar(table, method=method)
    assert (result.statistic, result.pvalue) == pytest.approx((statistic, pvalue), abs=5e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("discordant_count", [0, 2])
def test_equal_discordant_counts_give_pvalue_one(method, discordant_count):
    result = stats.mcnemar([[20, discordant_count], [discordant_count, 5]], method)
    assert (result.pvalue, result.effect_size, result.odds_ratio) == (approx_strict(1), 0, 1)


@pytest.mark.parametrize(("b", "c", "n"), [(5000, 1, 10**6), (3, 2, 10**7), (400, 599, 1000)])
def test_extreme_melded_interval_matches_simulation(b, c, n):
    rng, n_discordant, n_draws = np.random.default_rng(0), b + c, 400_000
    net_win_fraction = 2 * rng.beta(b, c + 1, n_draws) - 1
    discordance_rate = np.where(
        net_win_fraction > 0,
        rng.beta(n_discordant, n - n_discordant + 1, n_draws),
        rng.beta(n_discordant + 1, n - n_discordant, n_draws),
    )
    low = stats.mcnemar([[n - n_discordant, b], [c, 0]]).interval.low
    assert np.mean(discordance_rate * net_win_fraction < low) == pytest.approx(0.025, abs=0.001)


@for_all(st.lists(st.integers(0, 12), min_size=4, max_size=4).filter(any), st.sampled_from(METHODS))
def test_mcnemar_interval_is_consistent_and_antisymmetric(counts, method):
    table = np.reshape(counts, (2, 2))
    result, swapped = stats.mcnemar(table, method), stats.mcnemar(table.T, method)
    low, high = result.interval
    assert -1 <= low <= result.difference <= high <= 1
    assert (result.pvalue <= 0.05) == (low > 0 or high < 0)
    assert (swapped.pvalue, *swapped.interval) == approx_strict((result.pvalue, -high, -low))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.eye(3), r"2x2 table .* got shape \(3, 3\)"),
        ([[0.5, 0.2], [0.1, 0.2]], "non-negative integer counts"),
        ([[5, -1], [1, 2]], "non-negative integer counts"),
        ([[5, np.nan], [1, 2]], "non-negative integer counts"),
        ([[0, 0], [0, 0]], "not all 0"),
    ],
)
def test_mcnemar_rejects_invalid_table(table, message):
    with pytest.raises(ValueError, match=message):
        stats.mcnemar(table)

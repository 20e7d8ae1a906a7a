"""Tests of the Wilcoxon signed-rank test and the Friedman test."""

import numpy as np
import pytest
import scipy.stats

from skcompare import stats
from tests.stats.reference import approx_strict, parametrize_r_cases


@parametrize_r_cases("wilcoxon")
def test_wilcoxon_matches_r(given, expected):
    result = stats.wilcoxon(given["scores_a"], given["scores_b"])
    w_plus, w_minus = expected["drop"]["w_plus"], expected["drop"]["w_minus"]
    assert result.pvalue == approx_strict(expected["drop"]["p_exact"])
    assert result.statistic == min(w_plus, w_minus)
    assert result.effect_size == approx_strict((w_plus - w_minus) / (w_plus + w_minus))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [1, 1 / 100, 1e-9])
def test_ties_are_scale_invariant(scale, dtype):
    b = np.array([70.1, 69.3, 71.7, 70.9, 68.2, 70.4, 69.9, 72.6])
    a = b + np.array([1, 1, -1, 1, 2, 2, 1, 3])
    assert stats.wilcoxon((a * scale).astype(dtype), (b * scale).astype(dtype)).pvalue == 0.046875


def test_many_pairs_use_normal_approximation():
    a, b = np.random.default_rng(0).integers(0, 20, size=(2, 500))
    assert stats.wilcoxon(a, b).pvalue == approx_strict(
        scipy.stats.wilcoxon(a, b, method="approx").pvalue
    )


def test_confidence_bounds_are_walsh_averages():
    differences = np.random.default_rng(1).normal(size=10)
    walsh_averages = np.sort(np.add.outer(differences, differences)[np.triu_indices(10)]) / 2
    # The tabulated two-sided 5% critical value for ten pairs is 8.
    assert stats.wilcoxon(differences, np.zeros(10)).interval == approx_strict(
        (walsh_averages[8], walsh_averages[-9])
    )


def test_five_pairs_give_unbounded_interval():
    assert stats.wilcoxon([1, 2, 3, 4, 5], [0] * 5).interval == (-np.inf, np.inf)


@parametrize_r_cases("friedman")
def test_friedman_matches_r(given, expected):
    result = stats.friedman(given["scores"])
    assert result.mean_ranks == approx_strict(expected["mean_ranks"])
    assert result.critical_difference == pytest.approx(expected["nemenyi_cd"], rel=1e-7)
    assert result.baseline_critical_difference == approx_strict(expected["bonferroni_dunn_cd"])
    assert (result.df, list(result.f_df)) == (expected["df"], expected["f_df"])
    actual = result.statistic, result.pvalue, result.f_statistic, result.f_pvalue
    if expected["chi2_tie_corrected"] is None:  # R gives NaN where all ranks tie.
        assert actual == (0, 1, 0, 1)
    else:
        names = ("chi2", "p_chi2", "f", "p_f")
        assert actual == approx_strict([float(expected[f"{name}_tie_corrected"]) for name in names])


def test_mean_ranks_respect_ties_and_direction():
    table = [[0.2, 0.3 - 0.1, 0.1]] * 3
    assert stats.friedman(table).mean_ranks == (1.5, 1.5, 3)
    assert stats.friedman(table, greater_is_better=False).mean_ranks == (2.5, 2.5, 1)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[1, 2, 3]], {}, "at least 2 data sets"),
        ([[1, 2], [3, np.nan]], {}, "nan for model 1 on data set 1"),
        ([[1, 2], [3, 4]], {"alternative": "less"}, "non-directional"),
    ],
)
def test_friedman_rejects_invalid_input(table, options, message):
    with pytest.raises(ValueError, match=message):
        stats.friedman(table, **options)

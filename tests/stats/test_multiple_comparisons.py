"""Tests of p-value adjustment and Cochran's Q test."""

import numpy as np
import pytest

from skcompare import stats
from tests.stats.reference import approx_strict, parametrize_r_cases


@parametrize_r_cases("adjust_pvalues")
@pytest.mark.parametrize("method", ["bonferroni", "holm", "hochberg", "bh", "by"])
def test_adjusted_pvalues_match_r(given, expected, method):
    assert stats.adjust_pvalues(given["pvalues"], method).tolist() == approx_strict(
        expected[method]
    )


def test_holm_preserves_order_and_input():
    pvalues = np.array([0.6, 0.01, 0.9, 0.02, 0.021])
    assert stats.adjust_pvalues(pvalues).tolist() == approx_strict([1, 0.05, 1, 0.08, 0.08])
    assert pvalues.tolist() == [0.6, 0.01, 0.9, 0.02, 0.021]


@pytest.mark.parametrize(
    ("p", "message"),
    [([0.1, np.nan], "nan at index 1"), ([1.5], r"must be in \[0, 1\]"), (np.eye(2), "1-D array")],
)
def test_invalid_pvalues_raise(p, message):
    with pytest.raises(ValueError, match=message):
        stats.adjust_pvalues(p)


@parametrize_r_cases("cochran_q")
def test_cochran_q_matches_r(given, expected):
    result = stats.cochran_q(given["correct"])
    assert (result.statistic, result.df, result.pvalue) == approx_strict(tuple(expected.values()))


def test_identical_outcomes_give_pvalue_one():
    assert stats.cochran_q([[1, 1, 1], [0, 0, 0]]).pvalue == 1


@pytest.mark.parametrize("correct", [[1, 0, 1], [[0.9, 0.2], [1, 0]], [[np.nan, 1], [1, 0]]])
def test_cochran_q_requires_binary_matrix(correct):
    with pytest.raises(ValueError, match="correct must"):
        stats.cochran_q(correct)

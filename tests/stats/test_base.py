"""Invariants that hold for every test on paired scores."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skcompare import stats
from tests.stats.reference import approx_strict

TESTS = {
    "paired_t": stats.paired_t,
    "corrected_t": partial(stats.corrected_t, n_train=90, n_test=10),
    "wilcoxon": stats.wilcoxon,
    "5x2cv_t": stats.five_by_two_t,
    "5x2cv_f": stats.five_by_two_f,
}
pytestmark = pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)

alternatives = st.sampled_from(["two-sided", "greater", "less"])
# Few distinct values, so that ties and zeros are common.
difference_arrays = st.lists(st.integers(-2, 5), min_size=10, max_size=10).map(
    lambda d: np.array(d) / 100
)
BASE_SCORES = np.linspace(0.6, 0.87, 10)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_rounding_error_counts_as_tie(test, alternative):
    result = test([0.2] * 10, [0.3 - 0.1] * 10, alternative=alternative)
    assert (result.pvalue, result.difference, result.statistic, result.effect_size) == (1, 0, 0, 0)


@given(difference_arrays)
def test_swapping_models_negates_result(test, differences):
    result = test(BASE_SCORES + differences, BASE_SCORES, alternative="greater")
    swapped = test(BASE_SCORES, BASE_SCORES + differences, alternative="less")
    assert swapped.pvalue == approx_strict(result.pvalue)
    assert (swapped.difference, swapped.effect_size) == (-result.difference, -result.effect_size)
    assert swapped.interval.high == approx_strict(-result.interval.low)


@given(difference_arrays, st.sampled_from([1e-9, 100, 1e12]))
def test_pvalue_is_scale_invariant(test, differences, scale):
    assert test((BASE_SCORES + differences) * scale, BASE_SCORES * scale).pvalue == approx_strict(
        test(BASE_SCORES + differences, BASE_SCORES).pvalue
    )


@given(difference_arrays, alternatives, st.sampled_from([0.01, 0.05, 0.2]))
def test_interval_is_consistent_with_pvalue(test, differences, alternative, alpha):
    result = test(BASE_SCORES + differences, BASE_SCORES, alternative=alternative, alpha=alpha)
    low, high = result.interval
    assert low <= high
    assert (result.pvalue <= alpha) == (low > 0 or high < 0)


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (np.r_[BASE_SCORES[:3], np.nan, BASE_SCORES[4:]], {}, "a is nan at index 3"),
        (BASE_SCORES[:9], {}, r"same length; got 9 and 10|got \(9,\)"),
        (BASE_SCORES.reshape(2, 5), {}, r"\(2, 5\)"),
        (BASE_SCORES, {"alpha": 0.95}, "pass alpha=0.05"),
        (BASE_SCORES, {"alternative": "two_sided"}, "Did you mean 'two-sided'"),
    ],
)
def test_invalid_input_raises(test, a, options, message):
    with pytest.raises(ValueError, match=message):
        test(a, BASE_SCORES, **options)

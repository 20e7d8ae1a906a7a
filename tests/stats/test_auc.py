"""Tests of DeLong's test."""

import numpy as np
import pytest

import skcompare as skc
from skcompare import stats
from tests.stats.reference import approx_strict, parametrize_r_cases

Y_TRUE = [0, 0, 0, 0, 1, 1, 1, 1]
SCORES_A = np.array([0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9])
SCORES_B = np.array([0.4, 0.7, 0.2, 0.8, 0.3, 0.6, 0.5, 0.9])


def assert_delong_matches_r(given, expected):
    """Check `stats.delong` and `compare_predictions` against R; return the `DeLongResult`."""
    y, a, b, groups = given["y"], given["score_a"], given["score_b"], given.get("cluster")
    alpha = 1 - given["confidence"]
    result = stats.delong(y, a, b, groups, alpha=alpha)
    assert (result.auc_a, result.auc_b) == approx_strict((expected["auc_a"], expected["auc_b"]))
    pair = skc.compare_predictions(
        y, {"a": a, "b": b}, scoring="roc_auc", test="delong", groups=groups, alpha=alpha
    ).pair()
    for actual in (result, pair):
        assert (actual.statistic, actual.pvalue) == approx_strict((expected["z"], expected["p"]))
        assert actual.interval == approx_strict(expected["ci"])
    return result


@parametrize_r_cases("delong")
def test_delong_matches_r(given, expected):
    result = assert_delong_matches_r(given, expected)
    assert result.interval_a == approx_strict(expected["auc_a_ci"])
    assert result.interval_b == approx_strict(expected["auc_b_ci"])


@parametrize_r_cases("delong_clustered")
def test_clustered_delong_matches_r(given, expected):
    assert_delong_matches_r(given, expected)


@pytest.mark.parametrize("scale", [1, 100])
def test_delong_is_scale_invariant(scale):
    result = stats.delong(Y_TRUE, scale * SCORES_A, SCORES_B)
    assert (result.auc_a, result.auc_b) == (0.9375, 0.5625)
    assert (result.statistic, result.pvalue) == pytest.approx((1.837, 0.0662), abs=2e-4)
    assert result.interval_a.high == 1


def test_score_direction_is_not_inferred():
    result = stats.delong(Y_TRUE, 1 - SCORES_A, SCORES_B)
    assert (result.auc_a, result.interval_a.low) == (0.0625, 0)


def test_perfect_aucs_give_pvalue_one():
    assert stats.delong(Y_TRUE, range(8), [3, 2, 1, 0, 9, 8, 7, 6]).pvalue == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["no", "yes"] * 4, SCORES_A, SCORES_B), "y == positive_class"),
        (([1] * 8, SCORES_A, SCORES_B), "two classes"),
        (([0] * 7 + [1], SCORES_A, SCORES_B), "each class in at least 2 samples"),
        ((Y_TRUE, SCORES_A[:7], SCORES_B), "y has 8 samples, but a has 7"),
        ((Y_TRUE, SCORES_A, [np.nan, *SCORES_B[1:]]), "b is nan at index 0"),
    ],
)
def test_delong_rejects_invalid_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        stats.delong(*arguments)

"""Tests of posterior probabilities."""

import pytest
import scipy.stats
from sklearn.model_selection import RepeatedKFold

import skcompare as skc
from tests.helpers import (
    compare_error_rates,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
)
from tests.stats.reference import approx_strict, parametrize_r_cases

PROBABILITY_KEYS = ("p_a_better", "p_rope", "p_b_better")


@parametrize_r_cases("bayesian_correlated_t")
def test_correlated_t_matches_baycomp(given, expected):
    cv = RepeatedKFold(n_splits=given["n_folds"], n_repeats=given["runs"], random_state=0)
    scores = {"a": given["scores_a"], "b": given["scores_b"]}
    result = skc.compare_scores(scores, cv=cv, test="corrected_t", margin=given["rope"])
    assert result.probabilities == approx_strict([expected[name] for name in PROBABILITY_KEYS])
    assert result.pair("b", "a").probabilities == result.probabilities[::-1]


@parametrize_r_cases("bayesian_signed_rank")
@pytest.mark.parametrize("sign", [1, -1], ids=["scores", "losses"])
def test_signed_rank_posterior_matches_baycomp(given, expected, sign):
    table = {"a": given["scores_a"], "b": given["scores_b"]}
    result = skc.compare_datasets(table, margin=given["rope"], greater_is_better=sign > 0)
    expected_probabilities = [expected[name] for name in PROBABILITY_KEYS][::sign]
    assert result.probabilities == pytest.approx(expected_probabilities, abs=expected["tolerance"])


def test_default_posterior_matches_pvalue():
    result = skc.compare(make_classifiers(), *make_classification_data(), alternative="greater")
    assert result.probabilities == pytest.approx((1 - result.pvalue, 0, result.pvalue))
    assert sum(result.retest(margin=0.02).probabilities) == pytest.approx(1)


def test_posterior_without_discordant_pairs_is_binomial():
    result = compare_error_rates({"a": 0.1, "b": 0.1}, n=100, margin=0.01)
    assert result.probabilities.better == pytest.approx(scipy.stats.binom.pmf(0, 100, 0.01))


def test_single_test_set_has_no_posterior():
    assert skc.compare_predictions(*make_label_predictions()).probabilities is None

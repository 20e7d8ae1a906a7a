"""Rank intervals and reports of searches with too many pairs to test."""

import pickle
from itertools import permutations
from math import comb

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import ttest_rel
from sklearn.model_selection import KFold

import skcompare as skc
from skcompare._comparison import build_comparison
from skcompare._inference.analysis import Analysis
from tests.helpers import compare_losses_as_search, make_fitted_search


@pytest.fixture(autouse=True)
def _lower_size_threshold(monkeypatch):
    monkeypatch.setattr("skcompare._inference.large_searches._MAX_MODELS_WITH_PREDICTIONS", 50)


def compare_test_set_losses(offsets, seed=0, **options):
    """Return normal losses of shape (n_models, 100) around `offsets`, and their search result."""
    losses = np.random.default_rng(seed).normal(10 + np.c_[offsets], 1, (len(offsets), 100))
    indices = {f"m{index}": index for index in range(len(offsets))}
    result = skc.compare_predictions(
        np.zeros(100),
        dict(zip(indices, losses, strict=True)),
        scoring="neg_mean_absolute_error",
        test="paired_t",
        baseline="m0",
    )
    results = result._results.update_provenance(candidate_indices=indices)
    return losses, build_comparison(results, result._options).retest(baseline=None, **options)


def find_wins(losses, alpha):
    """Return whether the row's model beats the column's, in a two-sided t-test at `alpha`."""
    with np.errstate(invalid="ignore"):
        tests = ttest_rel(losses[:, None], losses[None], axis=-1)
    return (tests.pvalue <= alpha) & (tests.statistic < 0)


def test_pivot_ranks_match_brute_force():
    losses, result = compare_test_set_losses(np.linspace(0, 5, 60))
    wins = find_wins(losses, 0.01 / comb(60, 2))
    order = np.argsort(losses.mean(axis=1))
    pivots = set(order[::6])
    implied = np.zeros_like(wins)
    for a, b in permutations(range(60), 2):
        is_direct = wins[a, b] and bool({a, b} & pivots)
        implied[a, b] = is_direct or any(wins[a, pivot] and wins[pivot, b] for pivot in pivots)
    summaries = result.summary()
    for index in range(60):
        min_rank = 1 if f"m{index}" in result.contenders else 2
        expected = max(1 + implied[:, index].sum(), min_rank), 60 - implied[index].sum()
        assert summaries[f"m{index}"].rank_interval == expected


@pytest.mark.slow
@pytest.mark.simulation
def test_pivot_ranks_have_simultaneous_coverage():
    offsets = np.repeat([0, 0.7, 1.4], 17) + 1e-6 * np.arange(51)
    n_covered = 0
    for seed in range(60):
        summaries = compare_test_set_losses(offsets, seed)[1].summary()
        low, high = np.transpose([summaries[f"m{index}"].rank_interval for index in range(51)])
        n_covered += np.all((low <= np.arange(1, 52)) & (np.arange(1, 52) <= high))
    assert n_covered >= 54


@pytest.mark.parametrize(("correction", "level"), [("holm", 0.05 / comb(60, 2)), (None, 0.05)])
def test_paper_table_uses_bonferroni_level(correction, level):
    losses, result = compare_test_set_losses(np.linspace(0, 3, 60), correction=correction)
    wins = find_wins(losses, level)
    (comparison,) = result._comparisons
    for a, b in permutations(range(0, 60, 3), 2):
        expected = wins[a, b] and f"m{b}" not in result.contenders
        assert comparison.is_significantly_better(f"m{a}", f"m{b}") == expected
    assert ("Bonferroni" in result.to_latex()) == bool(correction)


@pytest.mark.parametrize("race", [True, False])
def test_reports_test_linear_number_of_pairs(race, monkeypatch):
    losses = np.random.default_rng(0).normal(10 + np.linspace(0, 3, 80), 1, (100, 80))
    result = compare_losses_as_search(losses, race=race, cv=KFold(4), baseline="column=0")
    pairs, test_pair = [], Analysis.test_pair
    monkeypatch.setattr(
        Analysis, "test_pair", lambda self, *pair: pairs.append(pair) or test_pair(self, *pair)
    )
    result = result.retest(baseline=None)
    str(result), result.to_latex(max_models=8), result.describe(), result.leaderboard()
    assert 80 < len(pairs) < 13 * 80
    assert pickle.loads(pickle.dumps(result)).to_latex() == result.to_latex()


def test_search_above_pair_limit_reports_normally():
    scores = np.random.default_rng(0).normal(np.c_[np.linspace(0.9, 0.5, 2001)], 0.01, (2001, 5))
    search = make_fitted_search(scores)
    result = skc.compare_search(search)
    assert result.best == f"n={scores.mean(axis=1).argmax()}"
    assert len(result.leaderboard()) == 2001
    assert "2,001 candidates" in str(result)
    assert "Bonferroni" in result.to_latex()
    assert "2,001,000 pairs" not in result.describe()
    result.plot(), result.plot("parameters")
    pyplot.close("all")
    for get_output in (result.to_frame, result.to_dict, lambda: result.pair("n=0", "n=1")):
        with pytest.raises(ValueError, match=r"at most 2,000 models.*retest\(baseline="):
            get_output()
    assert result.retest(baseline="n=1").pair("n=2000", "n=1").verdict != "better"
    with pytest.raises(ValueError, match="at most 2,000 models"):
        skc.compare_search(search, margin=0.01)


@pytest.mark.slow
def test_race_above_pair_limit_has_rank_intervals():
    losses = np.random.default_rng(0).normal(10 + np.linspace(0, 30, 2001), 1, (60, 2001))
    leaderboard = compare_losses_as_search(losses, race=True, cv=KFold(3)).leaderboard()
    true_ranks = leaderboard.number + 1
    assert true_ranks.between(leaderboard.best_rank, leaderboard.worst_rank).all()
    assert leaderboard.best_rank.max() > 1000

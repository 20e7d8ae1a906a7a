"""Tests of mean ranks over several data sets."""

import numpy as np
import pytest
import scipy.stats

import skcompare as skc
from tests.helpers import make_dataset_scores


def get_rank_intervals(result):
    return {model: summary.rank_interval for model, summary in result.summary().items()}


@pytest.mark.parametrize("names", ["abc", "abcde", "cbade"])
def test_bonferroni_dunn_supports_summary_and_exports(names):
    table = make_dataset_scores(30, step=0.02, names=list(names))
    result = skc.compare_datasets(table, test="bonferroni_dunn", baseline="a")
    intervals, leaderboard = get_rank_intervals(result), result.leaderboard()
    assert list(intervals) == list(leaderboard.index) == list(names)
    assert list(intervals.values()) == list(
        zip(leaderboard.best_rank, leaderboard.worst_rank, strict=True)
    )
    (exported,) = result.to_dict()["metrics"].values()
    assert exported["regret_bound"] == result.regret_bound


@pytest.mark.parametrize("names", ["abc", "abcde", "cbade"])
@pytest.mark.parametrize("step", [0, 0.01, 0.02, 0.1])
def test_bonferroni_dunn_rank_intervals_match_nemenyi(names, step):
    table = make_dataset_scores(30, step=step, names=list(names))
    dunn = skc.compare_datasets(table, test="bonferroni_dunn", baseline="a")
    nemenyi = skc.compare_datasets(table, test="nemenyi")
    actual, expected = get_rank_intervals(dunn), get_rank_intervals(nemenyi)
    # The two tests select contenders differently. A contender has a best rank of 1, and a sole
    # contender also has a worst rank of 1. All other limits depend only on the win counts.
    for model in names:
        if (model in dunn.contenders) == (model in nemenyi.contenders):
            assert actual[model][0] == expected[model][0]
        if (dunn.contenders == (model,)) == (nemenyi.contenders == (model,)):
            assert actual[model][1] == expected[model][1]


def test_bonferroni_dunn_ranks_count_all_pairs():
    table = make_dataset_scores(30, step=0.02, names=list("abcde"))
    mean_ranks = scipy.stats.rankdata(-np.array(list(table.values())), axis=0).mean(axis=1)
    assert np.all(np.diff(mean_ranks) > 0)
    better, worse = np.triu_indices(5, 1)
    z = (mean_ranks[worse] - mean_ranks[better]) / np.sqrt(5 * 6 / (6 * 30))
    is_significant = skc.stats.adjust_pvalues(2 * scipy.stats.norm.sf(z), "holm") <= 0.01
    intervals = get_rank_intervals(
        skc.compare_datasets(table, test="bonferroni_dunn", baseline="a")
    )
    for index, model in enumerate("cde", 2):
        n_losses, n_wins = (np.sum(side[is_significant] == index) for side in (worse, better))
        assert intervals[model] == (1 + n_losses, 5 - n_wins)

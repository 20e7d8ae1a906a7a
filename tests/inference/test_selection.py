"""Contenders, the regret bound and rank intervals, which all entry points compute alike."""

import numpy as np
import pytest
import scipy.stats
from sklearn.linear_model import Ridge

import skcompare as skc
from tests.helpers import (
    FOLDS,
    get_report_text,
    make_dataset_scores,
    make_fitted_search,
    make_regression_data,
)

MAE = "neg_mean_absolute_error"


def compare_normal_errors(offsets, seed, n=300):
    """Return normal losses, shifted by `offsets` standard errors, and their comparison."""
    losses = np.random.default_rng(seed).normal(10 + np.c_[offsets] / n**0.5, 1, (len(offsets), n))
    predictions = {f"m{i}": row for i, row in enumerate(losses)}
    return losses, skc.compare_predictions(np.zeros(n), predictions, scoring=MAE, test="paired_t")


@pytest.mark.parametrize("seed", range(8))
def test_contenders_match_step_down_procedure(seed):
    losses, result = compare_normal_errors(np.linspace(0, 7, 9), seed)
    best = losses.mean(axis=1).argmin()
    tests = {
        f"m{i}": scipy.stats.ttest_rel(losses[best], row, alternative="less")
        for i, row in enumerate(losses)
        if i != best
    }
    while tests:
        level = 0.05 / max(len(tests), 2)
        worst = min(tests, key=lambda model: tests[model].pvalue)
        if tests[worst].pvalue > level:
            break
        del tests[worst]

    assert result.contenders[0] == f"m{best}"
    assert set(result.contenders[1:]) == set(tests)
    bounds = [test.confidence_interval(1 - level).high for test in tests.values()]
    assert result.regret_bound == pytest.approx(max(bounds, default=0))


@pytest.mark.parametrize("seed", range(20))
def test_two_contenders_match_inconclusive_verdict(seed):
    _, result = compare_normal_errors([0, 2.5], seed)
    assert (len(result.contenders) == 2) == (result.verdict == "inconclusive")
    scores = dict(enumerate(np.random.default_rng(seed).normal([[0], [2]], 1, (2, 5))))
    from_scores = skc.compare_scores(scores, cv=5)
    assert (len(from_scores.contenders) == 2) == (from_scores.verdict == "inconclusive")


@pytest.mark.parametrize("seed", range(10))
def test_significantly_worse_model_is_no_contender(seed):
    _, result = compare_normal_errors([0, 3, 20, 40, 60, 80], seed)
    assert all(result.pair(m, result.best).verdict != "worse" for m in result.contenders[1:])


@pytest.mark.parametrize("test", ["auto", "corrected_t"])
def test_contenders_agree_across_entry_points(test):
    models = {f"n={n}": Ridge(alpha) for n, alpha in enumerate([0.1, 1, 3, 10, 30, 100, 300, 1e3])}
    fitted = skc.compare(
        models, *make_regression_data(), cv=FOLDS, test=test, scoring=lambda m, X, y: m.score(X, y)
    )
    scores = fitted.scores()
    losses = {name: -values for name, values in scores.items()}
    assert 1 < len(fitted.contenders) < len(models)
    for result in [
        skc.compare_scores(scores, cv=FOLDS, test=test),
        skc.compare_scores(losses, cv=FOLDS, test=test, greater_is_better=False),
        skc.compare_search(
            make_fitted_search(np.array(list(scores.values())), cv=FOLDS), test=test
        ),
    ]:
        assert result.contenders == fitted.contenders
        assert result.regret_bound == pytest.approx(fitted.regret_bound)


@pytest.mark.parametrize(
    "options",
    [{"baseline": "m3"}, {"alternative": "less"}, {"margin": 1}, {"correction": None}],
    ids=str,
)
def test_contenders_ignore_pairwise_options(options):
    for result in [
        compare_normal_errors(np.linspace(0, 7, 6), 0)[1],
        skc.compare_datasets(make_dataset_scores(12, 6, 0.005)),
    ]:
        other = result.retest(**options)
        assert 1 < len(result.contenders) < 6
        assert other.contenders == result.contenders
        assert other.regret_bound == pytest.approx(result.regret_bound)


@pytest.mark.slow
@pytest.mark.parametrize("offsets", [[0] * 3, [0] * 5, [0, 0, 3, 4, 30], [0] + [1.5] * 5], ids=str)
@pytest.mark.simulation
def test_contenders_and_regret_bound_have_nominal_coverage(offsets):
    results = [compare_normal_errors(offsets, seed, n=100)[1] for seed in range(500)]
    regrets = [offsets[int(result.best[1:])] / 10 for result in results]
    min_coverage = 0.95 - 2 * (0.05 * 0.95 / 500) ** 0.5
    assert np.mean(["m0" in result.contenders for result in results]) >= min_coverage
    assert (
        np.mean(np.less_equal(regrets, [result.regret_bound for result in results])) >= min_coverage
    )


def test_report_and_export_include_regret_bound():
    _, result = compare_normal_errors([0, 0.5, 30], 0)
    assert f"At worst it is {result.regret_bound:.2f} behind." in get_report_text(result)
    assert result.to_dict()["metrics"][MAE]["regret_bound"] == result.regret_bound
    assert "Gupta" in result.describe()


def test_dataset_regret_bound_covers_best_mean():
    a = np.linspace(0.7, 0.8, 20)
    b = a + np.r_[0.15, 0.15, np.linspace(-0.002, -0.004, 18)]
    result = skc.compare_datasets({"a": a, "b": b, "c": a - 0.05})
    assert result.contenders == ("a",)
    assert result.regret_bound > b.mean() - a.mean() > 0


@pytest.mark.parametrize("seed", range(12))
def test_leaderboard_columns_are_consistent(seed):
    leaderboard = compare_normal_errors([0, 3.5, 3.5, 3.5, 3.5, 3.5], seed)[1].leaderboard()
    assert (
        list(leaderboard.gap_high >= 0)
        == list(leaderboard.best_rank == 1)
        == list(leaderboard.contender)
    )
    assert (leaderboard.best_rank <= np.arange(1, 7)).all()
    assert (leaderboard.worst_rank >= np.arange(1, 7)).all()


@pytest.mark.parametrize("seed", range(5))
def test_rank_intervals_count_significant_pairs(seed):
    losses, result = compare_normal_errors([0, 30, 33, 36, 40, 44], seed)
    first, second = np.triu_indices(6, 1)
    tests = scipy.stats.ttest_rel(losses[first], losses[second], axis=1)
    is_significant = skc.stats.adjust_pvalues(tests.pvalue, "holm") <= 0.01
    winners = np.where(tests.statistic < 0, first, second)[is_significant]
    losers = (first + second)[is_significant] - winners
    for index in range(6):
        expected = 1 + np.sum(losers == index), 6 - np.sum(winners == index)
        assert result.summary()[f"m{index}"].rank_interval == expected

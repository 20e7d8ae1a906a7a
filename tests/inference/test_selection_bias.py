"""The corrected score of a search agrees with the bootstrap, and removes the bias of selection."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit

import skcompare as skc
from tests.helpers import ColumnClassifier, get_report_text

MAE = "neg_mean_absolute_error"
FOLDS = KFold(5, shuffle=True, random_state=0)
TRUE_LOSS = 10.0


class ColumnRegressor(RegressorMixin, BaseEstimator):
    """Predicts one column of X. With a target of 0, that column holds its absolute errors."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column]


def fit_search(losses, cv=FOLDS, scoring=MAE, refit=False, **params):
    """Return a search among candidates whose losses are the columns of `losses`."""
    grid = {"column": list(range(losses.shape[1]))}
    search = skc.RacingGridSearchCV(ColumnRegressor(), grid, cv=cv, scoring=scoring, refit=refit)
    return search.fit(losses, np.zeros(len(losses)), **params)


def draw_losses(seed, n_samples=400, n_candidates=30):
    """Draw correlated losses of candidates that all have the expected loss `TRUE_LOSS`."""
    rng = np.random.default_rng(seed)
    return (
        TRUE_LOSS
        + 0.5 * rng.normal(size=(n_samples, 1))
        + rng.normal(size=(n_samples, n_candidates))
    )


def bootstrap_corrected_score(losses, n_resamples=4000):
    """Select on each resample and score on the omitted samples, as Tsamardinos et al. do."""
    n_samples = len(losses)
    counts = np.random.default_rng(0).multinomial(
        n_samples, [1 / n_samples] * n_samples, n_resamples
    )
    selected = losses.T[(counts @ losses).argmin(axis=1)]
    return -np.mean(np.mean(selected, axis=1, where=counts == 0))


@pytest.mark.parametrize("seed", range(3))
def test_full_search_matches_bootstrap(seed):
    losses = draw_losses(seed)
    search = fit_search(losses, refit=lambda cv_results: cv_results["rank_test_score"].argmin())
    naive = search.cv_results_["mean_test_score"].max()
    expected = naive - bootstrap_corrected_score(losses)
    assert naive - search.corrected_score_ == pytest.approx(expected, rel=0.15)


def test_race_matches_bootstrap_on_average():
    """The race lacks many of the predictions that the bootstrap reads."""
    data_sets = [draw_losses(seed) for seed in range(6)]
    searches = [fit_search(losses) for losses in data_sets]
    assert np.mean([search.cv_results_["n_splits_evaluated"] for search in searches]) < 4
    naive = np.mean([search.best_score_ for search in searches])
    expected = naive - np.mean([bootstrap_corrected_score(losses) for losses in data_sets])
    actual = naive - np.mean([search.corrected_score_ for search in searches])
    assert actual == pytest.approx(expected, rel=0.15)


def test_clear_winner_is_not_corrected():
    losses = draw_losses(0) + np.arange(30)
    search = fit_search(losses)
    assert search.corrected_score_ == pytest.approx(search.best_score_, abs=1e-12)
    standard_error = losses[:, 0].std() / len(losses) ** 0.5
    assert 1.96 < np.ptp(search.corrected_score_interval_) / 2 / standard_error < 3


def test_copies_of_a_candidate_are_not_corrected():
    search = fit_search(np.repeat(draw_losses(0, n_candidates=1), 20, axis=1))
    assert search.corrected_score_ == pytest.approx(search.best_score_, abs=1e-12)


@pytest.mark.parametrize("cv", [FOLDS, TimeSeriesSplit()], ids=["folds", "time order"])
def test_diverged_candidate_changes_nothing(cv):
    losses = draw_losses(0, n_candidates=3) + np.arange(3)
    expected = fit_search(losses, cv)
    losses[-1, 1] = 1e12
    actual = fit_search(losses, cv)
    assert actual.corrected_score_ == pytest.approx(expected.corrected_score_)
    assert actual.corrected_score_interval_ == pytest.approx(
        expected.corrected_score_interval_, abs=0.02
    )
    assert f"MAE of #0 is {-actual.corrected_score_:.2f}" in get_report_text(actual.comparison_)


@pytest.mark.parametrize("cv", [5, LeaveOneOut()], ids=str)
@pytest.mark.parametrize("n_errors", [0, 6])
def test_interval_of_a_proportion_is_near_wilsons(cv, n_errors):
    y = np.arange(100) % 2
    rng = np.random.default_rng(0)
    X = np.column_stack([y ^ (rng.permutation(100) < n_errors + extra) for extra in (0, 3, 30)])
    search = skc.RacingGridSearchCV(ColumnClassifier(), {"column": [0, 1, 2]}, cv=cv).fit(X, y)
    expected = binomtest(100 - n_errors, 100).proportion_ci(method="wilson")
    low, high = search.corrected_score_interval_
    assert expected.low - 0.08 < low <= expected.low
    assert high == pytest.approx(expected.high, abs=0.015)


def test_single_candidate_has_a_score_but_no_pair():
    search = fit_search(draw_losses(0, n_candidates=1))
    assert search.corrected_score_ == search.best_score_
    assert "the only model with a result" in get_report_text(search.comparison_)
    with pytest.raises(ValueError, match="only 'column=0' was evaluated"):
        search.comparison_.to_frame()


def test_unstable_fits_are_corrected_for():
    """Each candidate has one loss for each split, so its samples show no variance."""
    rng = np.random.default_rng(0)
    searches = [
        fit_search(
            TRUE_LOSS
            + rng.normal(size=(5, 15)).repeat(20, axis=0)
            + 0.01 * rng.normal(size=(100, 15)),
            cv=5,
        )
        for _ in range(10)
    ]
    naive_bias = np.mean([search.best_score_ + TRUE_LOSS for search in searches])
    bias = np.mean([search.corrected_score_ + TRUE_LOSS for search in searches])
    assert abs(bias) < naive_bias / 2


def test_tie_up_to_rounding_has_one_best_candidate():
    """The last candidate wins by a rounding error, and the stopped ones beat it on their splits."""
    first = TRUE_LOSS + np.random.default_rng(0).normal(size=(5, 80))
    first += 0.02 * np.arange(5)[:, None] - first.mean(axis=1, keepdims=True) + TRUE_LOSS
    copies = [first.ravel() + 0.001 * index for index in range(8)]
    search = fit_search(np.column_stack([*copies, first[::-1].ravel() - 4e-15]), cv=5)
    assert search.best_index_ == search.comparison_.candidates[search.comparison_.best] == 8
    assert search.corrected_score_ < search.best_score_


def test_correction_scales_with_the_units():
    losses = draw_losses(0)
    search, scaled = fit_search(losses), fit_search(1000 * losses)
    assert scaled.corrected_score_ == pytest.approx(1000 * search.corrected_score_)
    expected = 1000 * np.array(search.corrected_score_interval_)
    assert scaled.corrected_score_interval_ == pytest.approx(expected)


def test_groups_count_as_one_observation():
    losses = draw_losses(0, n_samples=100)
    cv = GroupKFold(5, shuffle=True, random_state=0)
    single = fit_search(losses, cv, groups=np.arange(100))
    repeated = fit_search(losses.repeat(9, axis=0), cv, groups=np.arange(100).repeat(9))
    assert repeated.corrected_score_ == pytest.approx(single.corrected_score_)
    assert repeated.corrected_score_interval_ == pytest.approx(single.corrected_score_interval_)


def test_callable_refit_of_a_poor_candidate_keeps_its_score():
    losses = draw_losses(0) + (np.arange(30) == 7)
    search = fit_search(losses, refit=lambda cv_results: 7)
    assert search.corrected_score_ == pytest.approx(-losses[:, 7].mean())


def test_report_shows_the_corrected_loss():
    search = fit_search(draw_losses(0))
    low, high = search.corrected_score_interval_
    expected = (
        f"the MAE of #{search.best_index_} is {-search.corrected_score_:.2f} "
        f"(95% CI [{-high:.2f}, {-low:.2f}])"
    )
    assert expected in get_report_text(search.comparison_)
    exported = search.comparison_.to_dict()["metrics"][MAE]["corrected_score"]
    assert exported["estimate"] == search.corrected_score_


@pytest.mark.parametrize("race", [True, False])
def test_compare_reports_it_for_a_race_only(race):
    losses = draw_losses(0, n_candidates=4)
    models = [ColumnRegressor(column) for column in range(4)]
    result = skc.compare(models, losses, np.zeros(len(losses)), scoring=MAE, race=race)
    assert ("Corrected for selection" in get_report_text(result)) == race


def score_estimator(estimator, X, y):
    return -estimator.predict(X).mean()


@pytest.mark.slow
@pytest.mark.simulation
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cv": 5},
        {"scoring": score_estimator},
        {"cv": TimeSeriesSplit()},
        {"cv": ShuffleSplit(1, test_size=0.5, random_state=0)},
    ],
    ids=["shuffled", "unshuffled", "scores only", "time order", "one split"],
)
def test_bias_and_coverage_among_equal_candidates(options):
    searches = [fit_search(draw_losses(seed, n_candidates=15), **options) for seed in range(40)]
    naive_bias = np.mean([search.best_score_ + TRUE_LOSS for search in searches])
    bias = np.mean([search.corrected_score_ + TRUE_LOSS for search in searches])
    assert abs(bias) < naive_bias / 3
    intervals = [search.corrected_score_interval_ for search in searches]
    assert np.mean([low <= -TRUE_LOSS <= high for low, high in intervals]) >= 0.9

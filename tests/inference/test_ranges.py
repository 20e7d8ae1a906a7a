"""Intervals and bounds stay within the metric's range, and diagnostics explain extreme scores."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import explained_variance_score, make_scorer
from sklearn.tree import DecisionTreeRegressor

import skcompare as skc
from skcompare import stats
from tests.helpers import (
    get_codes,
    get_values,
    make_fitted_search,
    make_regression_predictions,
)

MSE = "neg_mean_squared_error"
N_SAMPLES = 2000
RNG = np.random.default_rng(0)
Y = RNG.normal(size=N_SAMPLES)
PREDICTIONS = dict(zip(["robust", "fragile"], Y + RNG.normal(0, 0.33, (2, N_SAMPLES)), strict=True))
PREDICTIONS["fragile"][[7, 1500]] += [22, 12]
FOLDS = np.arange(N_SAMPLES) % 5


def assert_within_range(result, max_score):
    """Check that no interval or bound lets a model exceed `max_score`."""
    max_improvement = max_score - result.summary()[result.best].mean
    leaderboard = result.leaderboard()
    assert result.regret_bound == pytest.approx(max_improvement)
    assert leaderboard.gap_high.max() == pytest.approx(max_improvement)
    assert result.pair(leaderboard.index[-1], result.best).interval.high == pytest.approx(
        max_improvement
    )


@pytest.mark.parametrize(("scoring", "max_score"), [("r2", 1), (MSE, 0)])
@pytest.mark.parametrize(
    "options",
    [{}, {"cv": FOLDS}, {"cv": FOLDS, "test": "corrected_t"}, {"time": np.arange(N_SAMPLES) // 20}],
    ids=lambda options: str(list(options)),
)
def test_predictions_with_outliers_stay_in_range(scoring, max_score, options):
    result = skc.compare_predictions(Y, PREDICTIONS, scoring=scoring, **options)
    assert_within_range(result, max_score)


@pytest.mark.parametrize("race", [False, True])
@pytest.mark.parametrize("scoring", ["r2", make_scorer(explained_variance_score)], ids=str)
def test_fits_with_an_outlier_stay_in_range(scoring, race):
    X = np.column_stack([PREDICTIONS["robust"], RNG.normal(size=N_SAMPLES)])
    X[0, 0] = 300
    models = {"tree": DecisionTreeRegressor(max_depth=5), "linear": LinearRegression()}
    assert_within_range(skc.compare(models, X, Y, scoring=scoring, race=race, repeats=1), 1)


FOLD_SCORES = {"robust": [0.9, 0.91, 0.89, 0.9, 0.9], "fragile": [0.92, 0.9, -3.0, 0.91, 0.9]}


def test_fold_scores_stay_in_range():
    assert_within_range(skc.compare_scores(FOLD_SCORES, cv=5, metric="r2"), 1)
    search = make_fitted_search(np.array(list(FOLD_SCORES.values())))
    assert_within_range(skc.compare_search(search.set_params(scoring="r2")), 1)


def test_plain_losses_stay_above_zero():
    losses = {model: (values - Y) ** 2 for model, values in PREDICTIONS.items()}
    result = skc.compare_cases(losses, metric="mse")
    assert result.regret_bound == pytest.approx(losses["robust"].mean())
    assert result.pair("fragile", "robust").interval.low == pytest.approx(-result.regret_bound)


def test_unnamed_scores_have_no_range():
    expected = stats.corrected_t(*FOLD_SCORES.values(), n_train=4, n_test=1).interval
    assert skc.compare_scores(FOLD_SCORES, cv=5).interval == pytest.approx(expected)


def test_fraction_intervals_stay_in_range():
    runs = {"a": [0.99, 0.7], "b": [0.2, 0.9]}
    result = skc.compare_scores(runs, cv="seeds", metric="accuracy")
    assert result.interval == pytest.approx((-0.155, 1))
    assert result.summary()["a"].interval == (0, 1)


def test_perfect_score_keeps_positive_regret_bound():
    y = np.arange(50) % 2
    result = skc.compare_predictions(y, {"a": y, "b": y}, cv=np.arange(50) // 10)
    assert result.regret_bound == pytest.approx(binomtest(0, 50).proportion_ci().high)


def test_margin_interval_can_exceed_range():
    result = skc.compare_predictions(Y, PREDICTIONS, cv=FOLDS, scoring="r2", margin=0.2)
    assert not result.pair().not_worse
    assert result.pair().margin_interval.low <= -0.2


def test_wide_interval_keeps_score_precision():
    result = skc.compare_predictions(Y, PREDICTIONS, cv=FOLDS, scoring="r2")
    score = f"{result.summary()['robust'].mean:.3f}"
    assert all(score in text for text in (str(result), result.to_latex(), result.to_html()))


@pytest.mark.parametrize("scoring", ["r2", MSE, "neg_root_mean_squared_error"])
@pytest.mark.parametrize("cv", [None, FOLDS], ids=["test set", "folds"])
def test_dominant_samples_are_reported(scoring, cv):
    errors = (PREDICTIONS["fragile"] - Y) ** 2
    fraction = errors[[7, 1500]].sum() / errors.sum()
    result = skc.compare_predictions(Y, PREDICTIONS, scoring=scoring, cv=cv)
    values = get_values(result, "dominant_samples")
    assert (values["positions"], values["labels"]) == ([7, 1500], None)
    assert (values["n_samples"], values["unit"]) == (N_SAMPLES, "row")
    assert values["fractions"] == {"fragile": pytest.approx(fraction)}


def test_dominant_samples_are_identified_by_label():
    ids = [f"s{index}" for index in range(N_SAMPLES)]
    frame = pd.DataFrame({"y": Y, "fold": FOLDS, "id": ids} | PREDICTIONS, index=ids)
    models = frame[list(PREDICTIONS)]
    values = get_values(skc.compare_predictions(frame.y, models), "dominant_samples")
    assert (values["positions"], values["labels"]) == ([7, 1500], ["s7", "s1500"])
    stacked = skc.compare_predictions(frame.y, models, cv=frame.fold, rows=frame.id)
    values = get_values(stacked, "dominant_samples")
    assert (values["positions"], values["labels"]) == (None, ["s1500", "s7"])
    cases = skc.compare_cases(models.sub(frame.y, axis=0) ** 2, metric="mse")
    values = get_values(cases, "dominant_samples")
    assert (values["positions"], sorted(values["labels"])) == (None, ["s1500", "s7"])


def test_zero_weight_sample_does_not_dominate():
    weights = np.where(np.isin(np.arange(N_SAMPLES), [7, 1500]), 0, 1)
    result = skc.compare_predictions(Y, PREDICTIONS, sample_weight=weights)
    assert "dominant_samples" not in get_codes(result)


@pytest.mark.parametrize("n_samples", [10, 50, 1000])
def test_regular_errors_have_no_dominant_samples(n_samples):
    assert "dominant_samples" not in get_codes(
        skc.compare_predictions(*make_regression_predictions(n_samples))
    )


@pytest.mark.parametrize("scoring", ["roc_auc", "c_index"])
def test_reversed_scores_are_reported(scoring):
    survival = np.rec.fromarrays([FOLDS > 0, np.exp(Y)], names=["event", "time"])
    y_true = survival if scoring == "c_index" else Y < 0
    times = PREDICTIONS["robust"]
    risks = {"a": -times, "b": -times.round()}
    result = skc.compare_predictions(y_true, risks, scoring=scoring)
    assert "reversed_scores" not in get_codes(result)
    result = skc.compare_predictions(
        y_true, {m: -risk for m, risk in risks.items()}, scoring=scoring
    )
    assert get_values(result, "reversed_scores")["models"] == ["b", "a"]
    result = skc.compare_predictions(y_true, risks | {"b": times}, scoring=scoring)
    assert get_values(result, "reversed_scores")["models"] == ["b"]
    assert get_values(result, "reversed_scores")["is_auc"] == (scoring == "roc_auc")


def test_reversed_fold_scores_are_reported():
    scores = {"a": [0.1, 0.12, 0.11], "b": [0.3, 0.25, 0.28]}
    result = skc.compare_scores(scores, cv=3, metric="roc_auc")
    assert get_values(result, "reversed_scores")["models"] == ["b", "a"]
    assert "reversed_scores" not in get_codes(skc.compare_scores(scores, cv=3, metric="accuracy"))


@pytest.mark.parametrize("time", [None, np.arange(40)], ids=["one series", "dates"])
def test_diebold_mariano_reports_its_fallback(time):
    """Alternating loss differences have a lag-1 autocorrelation of nearly -1."""
    errors = {"a": 1 + np.arange(40) % 2, "b": np.full(40, 1.4)}
    options = {"scoring": "neg_mean_absolute_error", "test": "diebold_mariano", "time": time}
    forecasts = {model: Y[:40] + error for model, error in errors.items()}
    result = skc.compare_predictions(Y[:40], forecasts, horizon=2, **options)
    assert get_values(result, "negative_long_run_variance") == {"horizon": 2, "pairs": [["a", "b"]]}
    assert "negative_long_run_variance" not in get_codes(result.retest(method="bartlett"))
    with pytest.warns(UserWarning, match="horizon=1 was used"):
        assert stats.diebold_mariano(*errors.values(), horizon=2).pvalue == pytest.approx(
            result.pvalue
        )

"""Time-indexed samples: splits by date, and tests on the series of per-date differences."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.integrate import trapezoid
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

import skcompare as skc
from skcompare import stats
from skcompare.stats._autocorrelation import estimate_autocorrelated_variance
from tests.helpers import (
    get_codes,
    get_report_text,
    get_values,
    make_regression_data,
    make_regression_predictions,
    make_regressors,
    make_unfittable_models,
    make_unrecognized_scorer,
)

MAE = "neg_mean_absolute_error"
# Eight concatenated series of 30 dates each.
MONTH = np.tile(np.arange(30), 8)
X, y = make_regression_data(240)
Y_TRUE, FORECASTS = make_regression_predictions(240)
PERMUTATION = np.random.default_rng(0).permutation(240)


def compare_forecasts(indices=slice(None), **options):
    forecasts = {model: values[indices] for model, values in FORECASTS.items()}
    options = {"time": MONTH[indices], "scoring": MAE} | options
    return skc.compare_predictions(Y_TRUE[indices], forecasts, **options)


def assert_same_test(actual, expected):
    assert (actual.pvalue, *actual.interval) == pytest.approx((expected.pvalue, *expected.interval))


@pytest.mark.parametrize(
    ("n_dates", "horizon", "n_frequencies"), [(10, 1, 9), (40, 4, 10), (200, 1, 24)]
)
def test_variance_matches_posterior_moments_by_quadrature(n_dates, horizon, n_frequencies):
    values = lfilter([1], [1, -0.5], np.random.default_rng(n_dates).normal(size=n_dates))
    j = np.arange(1, n_frequencies + 1)
    coefficients = (
        np.sqrt(2 / n_dates)
        * np.cos(np.pi * np.outer(j, np.arange(n_dates) + 0.5) / n_dates)
        @ values
    )
    correlation_lengths = [0, *np.geomspace(0.5 / n_frequencies, 4, 20)]
    log_precisions = np.linspace(-16, 12, 4001)
    density = 0
    for correlation_length, prior in zip(correlation_lengths, [1 / 2, *[1 / 40] * 20], strict=True):
        damping = (
            1 + (correlation_length * 2 * n_dates / np.pi * np.sin(np.pi * j / (2 * n_dates))) ** 2
        )
        for white_noise_fraction in (0, 0.02, 0.1):
            precisions = np.outer(
                np.exp(log_precisions),
                1 / (white_noise_fraction + (1 - white_noise_fraction) / damping),
            )
            density += prior * np.exp(
                (np.log(precisions) - precisions * coefficients**2).sum(axis=1) / 2
            )
    mean, second_moment = (
        trapezoid(density * np.exp(k * log_precisions)) / trapezoid(density) for k in (1, 2)
    )
    expected = 1 / (n_dates * mean), 2 * mean**2 / (second_moment - mean**2)
    assert estimate_autocorrelated_variance(values, horizon) == pytest.approx(expected, rel=1e-6)


class TestForecasts:
    @pytest.mark.parametrize("horizon", [1, 3])
    @pytest.mark.parametrize("method", ["acf", "bartlett"])
    def test_diebold_mariano_uses_mean_loss_per_date(self, horizon, method):
        a, b = (
            np.abs(Y_TRUE - values).reshape(8, 30).mean(axis=0) for values in FORECASTS.values()
        )
        actual = compare_forecasts(test="diebold_mariano", horizon=horizon, method=method)
        assert_same_test(actual, stats.diebold_mariano(b, a, horizon, method=method))

    def test_duplicated_series_do_not_change_result(self):
        first_series = np.arange(30)
        assert_same_test(
            compare_forecasts(np.tile(first_series, 50)), compare_forecasts(first_series)
        )

    @pytest.mark.parametrize("scoring", [MAE, "r2", make_unrecognized_scorer(mean_absolute_error)])
    def test_result_is_invariant_to_sample_order(self, scoring):
        options = {"scoring": scoring, "horizon": 2, "by": np.arange(240) < 100}
        expected = compare_forecasts(**options)
        actual = compare_forecasts(PERMUTATION, **options | {"by": options["by"][PERMUTATION]})
        assert_same_test(actual, expected)
        assert_same_test(actual.pair(subgroup=True), expected.pair(subgroup=True))

    def test_result_depends_on_date_order(self):
        drift = np.linspace(0, 1, 30) + np.resize([0, 0.05], 30)
        forecasts = {"a": drift, "b": np.full(30, 0.3)}
        in_order, shuffled = (
            skc.compare_predictions(np.zeros(30), forecasts, scoring=MAE, time=time)
            for time in (np.arange(30), PERMUTATION[:30])
        )
        assert (in_order.verdict, shuffled.verdict) == ("inconclusive", "worse")

    def test_subgroup_matches_comparison_of_its_samples(self):
        is_late = (np.arange(240) < 120) & (MONTH >= 10)
        actual = compare_forecasts(PERMUTATION, by=is_late[PERMUTATION]).pair(subgroup=True)
        assert_same_test(actual, compare_forecasts(is_late))

    def test_custom_scorer_uses_blocks_of_consecutive_dates(self):
        time = PERMUTATION // 2
        custom = compare_forecasts(time=time, scoring=make_unrecognized_scorer(mean_absolute_error))
        assert custom.pvalue == pytest.approx(compare_forecasts(time=time // 4).pvalue)

    def test_auc_is_pooled_over_all_dates(self):
        is_high = Y_TRUE > 7
        result = skc.compare_predictions(is_high, FORECASTS, scoring="roc_auc", time=MONTH)
        assert result.summary()["a"].mean == pytest.approx(roc_auc_score(is_high, FORECASTS["a"]))
        assert "one test period of 30 dates with 240 rows" in get_report_text(result)

    def test_training_runs_add_variance(self):
        runs = {"a": {0: Y_TRUE + 0.1, 1: Y_TRUE + 0.5}, "b": FORECASTS["b"]}
        result = skc.compare_predictions(Y_TRUE, runs, scoring=MAE, time=MONTH)
        assert result.pair().seed_share > 0.9
        assert result.verdict == "inconclusive"

    def test_horizon_with_sample_ids_requires_time(self):
        with pytest.raises(ValueError, match="Pass time= as well"):
            compare_forecasts(time=None, rows=PERMUTATION, horizon=2)

    def test_suggested_sample_size_is_in_dates(self):
        differences = np.random.default_rng(0).normal(size=100)
        scores = {"a": differences - differences.mean() + 0.15, "b": np.zeros(100)}
        result = skc.compare_cases(scores, time=np.arange(100))
        advice = get_values(result, "increase_sample_size")
        assert (advice["unit"], advice["is_test_set"]) == ("date", True)
        assert advice["size"] > 100

    def test_cv_accepts_chronological_fold_ids(self):
        folds = np.where(MONTH < 5, -1, 30 - MONTH // 5)
        assert_same_test(compare_forecasts(cv=folds), compare_forecasts(cv=5))
        assert_same_test(compare_forecasts(cv=folds), compare_forecasts(MONTH >= 5))
        for shuffled in (np.arange(240) // 60, MONTH % 5):
            with pytest.raises(ValueError, match="these folds mix the dates"):
                compare_forecasts(cv=shuffled)

    def test_overlapping_periods_can_be_stacked(self):
        periods = [(start <= MONTH) & (start + 10 > MONTH) for start in (5, 10, 15, 20)]
        indices = np.concatenate([np.flatnonzero(period) for period in periods])
        actual = compare_forecasts(indices, rows=indices, cv=np.arange(4).repeat(80))
        assert "4 splits in time order, which test 25 dates" in " ".join(str(actual).split())
        assert actual.difference == pytest.approx(compare_forecasts(indices).difference)


MONTHS = pd.period_range("2019-11", periods=30, freq="M")[MONTH]
MONTH_NAMES = MONTHS.strftime("%b %Y")
DATES = {
    "periods": pd.Series(MONTHS),
    "timestamps": MONTHS.to_timestamp(),
    "timezone-aware timestamps": pd.Series(MONTHS.to_timestamp().tz_localize("Europe/Paris")),
    "dates": [datetime.date(month.year, month.month, 1) for month in MONTHS],
    "text": MONTHS.astype(str).tolist(),
    "categories": pd.Series(MONTHS.astype(str), dtype="category"),
    "ordered names": pd.Series(pd.Categorical(MONTH_NAMES, MONTH_NAMES[:30], ordered=True)),
    "years": 2000 + MONTH / 12,
    "one-column frame": pd.DataFrame({"month": MONTH}),
    "polars": pl.Series(MONTHS.to_timestamp()).dt.date(),
    "arrow": pa.array(MONTHS.to_timestamp()),
}


@pytest.mark.parametrize("time", DATES.values(), ids=DATES)
def test_date_types_match_integer_dates(time):
    assert compare_forecasts(time=time).pair() == compare_forecasts().pair()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": MONTH_NAMES}, "text such as 'Apr 2020' .* order in time is unclear"),
        ({"time": MONTHS.strftime("%Y %b")}, "order in time is unclear"),
        ({"time": MONTHS.strftime("%m/%d/%Y")}, "order in time is unclear"),
        ({"time": [f"2020-{month}" for month in MONTH]}, "order in time is unclear"),
        ({"time": pd.Series(MONTHS.to_timestamp()).where(MONTH != 3)}, "time is NaT at row 3"),
        ({"time": np.c_[MONTH, MONTH]}, "one value per sample"),
        ({"time": 0 * MONTH}, "one date only"),
        ({"time": MONTH[1:]}, "but time has 239"),
        ({"time": MONTH % 4, "horizon": 3}, "need 5 dates at a horizon of 3; time contains 4"),
        ({"horizon": 0}, "horizon must be a positive integer number of steps"),
        ({"horizon": 9, "cv": [(MONTH < 25, MONTH >= 25)]}, "at least 10 test dates"),
        ({"groups": MONTH}, "only one of time and groups"),
        ({"repeats": 2}, "leave repeats out"),
        ({"race": True, "horizon": 2}, "This cv is for rows with dates"),
        ({"cv": KFold(5)}, "Split 1 does not run forward in time"),
        ({"cv": [(MONTH <= 9, MONTH >= 9)]}, "tests on samples that it trains on"),
        ({"test": "5x2cv_t"}, "valid tests here are 'guarded_t', .*'corrected_t'"),
        ({"test": "diebold_mariano", "scoring": "f1"}, "needs accuracy or a mean loss"),
    ],
)
def test_invalid_time_options_raise_before_fitting(options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare(make_unfittable_models(), X, y > np.median(y), **{"time": MONTH} | options)


class TestFits:
    @pytest.mark.parametrize(
        ("options", "splitter"),
        [
            ({}, TimeSeriesSplit(5)),
            ({"cv": 9}, TimeSeriesSplit(9)),
            ({"horizon": 3}, TimeSeriesSplit(5, test_size=4, gap=2)),
            ({"cv": TimeSeriesSplit(4, max_train_size=6)}, TimeSeriesSplit(4, max_train_size=6)),
        ],
    )
    def test_splits_match_time_series_split(self, options, splitter):
        result = skc.compare(make_regressors(), X, y, time=MONTH, **options)
        cv = [
            [np.flatnonzero(np.isin(MONTH, dates)) for dates in pair]
            for pair in splitter.split(np.arange(30))
        ]
        for actual, expected in zip(result.splits, cv, strict=True):
            assert list(map(sorted, actual)) == list(map(sorted, expected))
            assert np.all(np.diff(MONTH[actual[0]]) >= 0)
        np.testing.assert_allclose(result.scores()["ridge"], cross_val_score(Ridge(), X, y, cv=cv))

    def test_few_dates_reduce_split_count(self):
        assert len(skc.compare(make_regressors(), X, y, time=MONTH // 8).splits) == 3

    @pytest.mark.parametrize(
        "container", [np.array, pd.DataFrame, np.ndarray.tolist, sparse.csr_array]
    )
    def test_forest_is_invariant_to_sample_order(self, container):
        forest = RandomForestRegressor(3)
        # Only the "fine" features distinguish all samples of a date.
        feature_sets = {"coarse": np.sign(X[:, :1]), "fine": X}
        first, second = (
            skc.compare(
                forest,
                {name: container(values[indices]) for name, values in feature_sets.items()},
                y[indices] // 200,
                time=MONTH[indices],
            )
            for indices in (np.arange(240), PERMUTATION)
        )
        assert first.pair() == second.pair()

    def test_weights_break_ties_in_sample_order(self):
        first, second = (
            skc.compare(
                [RandomForestRegressor(3), Ridge()],
                np.sign(X[indices, :1]),
                y[indices] // 200,
                time=MONTH[indices],
                params={"sample_weight": y[indices]},
            )
            for indices in (np.arange(240), PERMUTATION)
        )
        assert first.pair() == second.pair()

    def test_missing_gap_reports_horizon_leakage(self):
        for cv in (None, TimeSeriesSplit(4)):
            result = skc.compare(make_regressors(), X, y, time=MONTH, horizon=3, cv=cv)
            if cv is None:
                assert "horizon_leakage" not in get_codes(result)
            else:
                assert get_values(result, "horizon_leakage") == {"horizon": 3}

    def test_fitted_backtest_matches_its_predictions(self):
        result = skc.compare(make_regressors(), X, y, time=MONTH, scoring=MAE)
        is_tested = MONTH >= 5
        forecasts = {model: result.predictions(model)[0, is_tested] for model in result.models}
        options = {"time": MONTH[is_tested], "scoring": MAE}
        assert_same_test(skc.compare_predictions(y[is_tested], forecasts, **options), result)

    def test_prefit_models_use_all_dates(self):
        models = {name: model.fit(X[:50], y[:50]) for name, model in make_regressors().items()}
        actual = skc.compare(models, X[60:], y[60:], cv="prefit", time=MONTH[60:])
        forecasts = {name: model.predict(X[60:]) for name, model in models.items()}
        assert_same_test(actual, skc.compare_predictions(y[60:], forecasts, time=MONTH[60:]))

    def test_estimator_scorer_falls_back_to_split_scores(self):
        options = {"time": MONTH, "scoring": lambda model, X, y: model.score(X, y)}
        result = skc.compare(make_regressors(), X, y, **options)
        assert_same_test(result, skc.compare_scores(result.scores(), cv=TimeSeriesSplit(5)))


INSTANTS = pd.date_range("2024-03-30 12:00", periods=30, freq="h", tz="UTC")[MONTH]
LOCAL_TIMES = [
    instant.tz_convert(["Asia/Tokyo", "Europe/London", "America/Lima"][index % 7 % 3])
    for index, instant in enumerate(INSTANTS)
]


@pytest.mark.parametrize(
    "format_time",
    [
        pd.Timestamp.isoformat,
        str,
        lambda instant: instant.strftime("%Y%m%dT%H%M%S%z"),
        lambda instant: instant.isoformat().replace("+00:00", "Z"),
    ],
)
def test_text_with_utc_offsets_is_ordered_by_instant(format_time):
    texts = list(map(format_time, LOCAL_TIMES))
    assert_same_test(compare_forecasts(time=texts), compare_forecasts())
    splits = skc.compare(make_regressors(), X, y, time=texts).splits
    assert all(MONTH[train].max() < MONTH[test].min() for train, test in splits)


@pytest.mark.parametrize(
    "pattern", ["%Y/%m/%d %H:%M %z", "%Y-%m-%d %H:%M UTC%z", "%Y-%m-%d %I:%M AM"]
)
def test_unsortable_date_text_raises(pattern):
    eastern = [
        instant.tz_convert(f"Etc/GMT-{1 + index % 7}") for index, instant in enumerate(LOCAL_TIMES)
    ]
    with pytest.raises(ValueError, match="order in time is unclear"):
        compare_forecasts(time=[instant.strftime(pattern) for instant in eastern])

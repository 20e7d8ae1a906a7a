"""`compare_predictions`: the default test, several training runs, and out-of-fold predictions."""

import pickle

import numpy as np
import pytest
import scipy.stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import (
    KFold,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)

import skcompare as skc
from tests.helpers import (
    FOLDS,
    get_values,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
    make_unrecognized_scorer,
)


def make_rare_positives():
    y, predictions = make_probability_predictions(200)
    mask = (y == 0) | (np.cumsum(y) <= 10)
    return y[mask], {name: p[mask] for name, p in predictions.items()}


@pytest.mark.parametrize(
    ("data", "options", "test"),
    [
        (make_label_predictions(), {}, "mcnemar"),
        (make_label_predictions(), {"scoring": "specificity"}, "mcnemar"),
        (make_label_predictions(), {"scoring": "ppv"}, "guarded_t"),
        (make_label_predictions(), {"groups": np.arange(200) // 4}, "guarded_t"),
        (make_label_predictions(), {"groups": np.arange(200) // 25}, "permutation"),
        (make_label_predictions(), {"sample_weight": np.arange(200)}, "guarded_t"),
        (make_probability_predictions(), {"scoring": "roc_auc"}, "delong"),
        (make_rare_positives(), {"scoring": "roc_auc"}, "guarded_t"),
        (
            make_label_predictions(),
            {"scoring": make_unrecognized_scorer(metrics.f1_score), "n_resamples": 9},
            "guarded_permutation",
        ),
        (
            make_regression_predictions(),
            {"scoring": "neg_mean_squared_error", "horizon": 2},
            "diebold_mariano",
        ),
        (
            make_probability_predictions(),
            {"scoring": "roc_auc", "cv": np.arange(200) % 5},
            "guarded_t",
        ),
    ],
)
def test_default_test_and_tie_with_copy(data, options, test):
    y, predictions = data
    result = skc.compare_predictions(y, predictions | {"copy": predictions["a"]}, **options)
    tie = result.pair("a", "copy")
    assert (tie.test, tie.difference, tie.pvalue) == (test, 0, 1)
    assert result.retest(test=test).pair("a", "b") == result.pair("a", "b")


def test_sensitivity_and_specificity_use_wilson_interval():
    y, labels = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [80, 20, 10, 90], axis=0).T
    result = skc.compare_predictions(
        y, {"a": labels, "b": y}, scoring=["sensitivity", "specificity"]
    )
    for metric, n_correct in [("sensitivity", 80), ("specificity", 90)]:
        summary = result.summary(metric)["a"]
        expected = scipy.stats.binomtest(n_correct, 100).proportion_ci(method="wilson")
        assert (summary.mean, *summary.interval) == pytest.approx((n_correct / 100, *expected))
        assert result.pair(metric=metric).table == (n_correct, 0, 100 - n_correct, 0)


@pytest.mark.parametrize("method", ["exact", "midp", "chi2", "yates"])
def test_method_selects_mcnemar_variant(method):
    pair = (
        skc.compare_predictions(*make_label_predictions(), method=method)
        .retest(test="mcnemar")
        .pair()
    )
    expected = skc.stats.mcnemar(np.reshape(pair.table, (2, 2)), method)
    assert (pair.pvalue, pair.interval) == (expected.pvalue, expected.interval)


def test_default_interval_corrects_for_skewness():
    y, differences = np.linspace(1, 2, 40), np.random.default_rng(0).lognormal(size=40)
    result = skc.compare_predictions(
        y, {"a": y, "b": y + differences}, scoring="neg_mean_absolute_error"
    )
    low, high = result.interval
    assert low == pytest.approx(scipy.stats.ttest_1samp(differences, 0).confidence_interval().low)
    # Hall (1992), with the skewness scaled by the standard deviation of the t-test.
    skew = scipy.stats.moment(differences, 3) * (40 / 39) ** 1.5 / differences.std(ddof=1) ** 3
    t = (differences.mean() - high) / differences.std(ddof=1)
    transformed = t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / (6 * 40)
    assert transformed * 40**0.5 == pytest.approx(scipy.stats.t.ppf(0.025, 39))


def test_three_models_use_cochran_q():
    y, labels = make_label_predictions(copy_rates=(0.8, 0.7, 0.6))
    expected = skc.stats.cochran_q(np.transpose([y == p for p in labels.values()]))
    assert skc.compare_predictions(y, labels).omnibus == expected
    assert skc.compare_predictions(*make_label_predictions()).omnibus is None


def test_duplicates_within_group_preserve_pvalue():
    y, predictions = make_regression_predictions(40)
    copies = {name: p.repeat(6) for name, p in predictions.items()}
    grouped = skc.compare_predictions(y.repeat(6), copies, groups=np.arange(40).repeat(6))
    assert grouped.pvalue == pytest.approx(skc.compare_predictions(y, predictions).pvalue)


@pytest.mark.parametrize("scoring", ["accuracy", "f1", "roc_auc"])
def test_predictions_match_prefit_models(scoring):
    X, y = make_classification_data(300)
    models = {name: model.fit(X[:100], y[:100]) for name, model in make_classifiers().items()}
    method = "predict_proba" if scoring == "roc_auc" else "predict"
    predictions = {name: getattr(model, method)(X[100:]) for name, model in models.items()}
    expected = skc.compare(models, X[100:], y[100:], cv="prefit", scoring=scoring).pair()
    assert skc.compare_predictions(y[100:], predictions, scoring=scoring).pair() == expected


def test_custom_scorer_shows_progress_and_caches_resamples(capsys):
    calls = []

    def score_and_count(y, labels):
        calls.append(1)
        return np.mean(y == labels) ** 3

    scoring = metrics.make_scorer(score_and_count)
    result = skc.compare_predictions(
        *make_label_predictions(), scoring=scoring, n_resamples=999, progress=True
    )
    assert "resample" in capsys.readouterr().err
    first = len(calls)
    assert result.retest(alpha=0.2).interval.low > result.interval.low
    assert len(calls) - first < first / 5
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


class TestSeveralRuns:
    y, predictions = make_regression_predictions(60)
    noise = np.random.default_rng(1).normal(size=(8, 60)) * np.linspace(0.1, 0.6, 8)[:, None]

    @property
    def runs(self):
        return {
            "a": dict(enumerate(self.predictions["a"] + self.noise[:3])),
            "b": dict(enumerate(self.predictions["b"] + self.noise[3:], 40)),
        }

    def compare_runs(self, runs):
        return skc.compare_predictions(
            self.y, runs, scoring="neg_mean_absolute_error", test="paired_t"
        )

    def test_variance_sums_sample_and_seed_components(self):
        a, b = (-abs(np.array(list(runs.values())) - self.y) for runs in self.runs.values())
        samples = [a.mean(axis=0) - b.mean(axis=0), a.mean(axis=1), b.mean(axis=1)]
        components = np.array([scipy.stats.sem(sample) ** 2 for sample in samples])
        df = components.sum() ** 2 / np.sum(components**2 / [59, 2, 4])
        expected = scipy.stats.t.interval(0.95, df, a.mean() - b.mean(), components.sum() ** 0.5)

        result = self.compare_runs(self.runs)
        assert result.interval == pytest.approx(expected)
        assert result.pair().seed_share == pytest.approx(components[1:].sum() / components.sum())
        summary = result.summary()["b"]
        assert (summary.mean, summary.sd_seeds, summary.n_seeds) == pytest.approx(
            (b.mean(), b.mean(axis=1).std(ddof=1), 5)
        )

    def test_single_run_among_several_is_reported(self):
        result = self.compare_runs(self.runs | {"a": self.predictions["a"]})
        assert get_values(result, "single_run") == {"models": ["a"]}

    def test_single_run_test_raises(self):
        with pytest.raises(ValueError, match="needs one run of each model"):
            self.compare_runs(self.runs).retest(test="permutation")


class TestOutOfFold:
    X, y = make_classification_data(150)

    def predict_out_of_fold(self, cv):
        return {
            name: cross_val_predict(m, self.X, self.y, cv=cv)
            for name, m in make_classifiers().items()
        }

    @pytest.mark.parametrize("cv", [5, FOLDS, list(FOLDS.split(X))], ids=["5", "splitter", "list"])
    def test_result_matches_compare_on_same_folds(self, cv):
        expected = skc.compare(make_classifiers(), self.X, self.y, cv=cv, scoring="f1").pair()
        actual = skc.compare_predictions(
            self.y, self.predict_out_of_fold(cv), cv=cv, scoring="f1"
        ).pair()
        assert actual == expected

    def test_fold_ids_match_splitter(self):
        ids = np.empty(150, dtype="U1")
        for name, (_, test) in zip("xyz", FOLDS.split(self.X), strict=True):
            ids[test] = name
        first, second = (
            skc.compare_predictions(self.y, self.predict_out_of_fold(FOLDS), cv=cv)
            for cv in (ids, FOLDS)
        )
        assert first.pair() == second.pair()

    def test_untested_samples_may_be_missing(self):
        cv, predictions = TimeSeriesSplit(4), {}
        for name, model in make_classifiers().items():
            predictions[name] = np.full(150, np.nan)
            for train, test in cv.split(self.X):
                fitted = clone(model).fit(self.X[train], self.y[train])
                predictions[name][test] = fitted.predict(self.X[test])
        expected = skc.compare(make_classifiers(), self.X, self.y, cv=cv).pair()
        assert skc.compare_predictions(self.y, predictions, cv=cv).pair() == expected

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"cv": KFold(shuffle=True)}, "a seeded cv, or call compare"),
            ({"cv": RepeatedKFold(random_state=0)}, "more than once"),
            ({"cv": [(range(100), range(90, 150))]}, "Split 1 tests on samples that it trains on"),
            ({"cv": np.arange(150) % 5, "groups": np.arange(150) // 2}, "divides a group"),
            ({"cv": np.arange(149) % 5}, "150 rows, but cv has 149"),
        ],
    )
    def test_invalid_folds_raise(self, options, message):
        with pytest.raises(ValueError, match=message):
            skc.compare_predictions(self.y, self.predict_out_of_fold(FOLDS), **options)

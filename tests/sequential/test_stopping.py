"""The default stops repeating once more repeats would not change a verdict."""

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

import skcompare as skc
from skcompare._inference.designs.cross_validation import CrossValidationAnalysis
from tests.helpers import (
    LoggingClassifier,
    compare_error_rates,
    get_codes,
    get_report_text,
    get_values,
    make_classification_data,
    make_classifiers,
    make_unfittable_models,
    make_unrecognized_scorer,
)

pytestmark = pytest.mark.min_sklearn

X, y = make_classification_data(400)
CLEAR = {"bayes": GaussianNB(), "dummy": DummyClassifier()}
MAE = "neg_mean_absolute_error"
Y_TRUE = np.random.default_rng(0).normal(size=400)


class Noisy(RegressorMixin, BaseEstimator):
    """Has normal errors that are independent between fits, so that repeats average them out."""

    def __init__(self, sd=1.0, random_state=None):
        self.sd, self.random_state = sd, random_state

    def fit(self, X, y):
        self.rng_ = np.random.default_rng([self.random_state, int(1000 * self.sd)])
        return self

    def predict(self, X):
        return X[:, 0] + self.rng_.normal(0, self.sd, len(X))


def compare_noisy_models(sd, **options):
    models = {"a": Noisy(), "b": Noisy(sd)}
    return skc.compare(models, Y_TRUE[:, None], Y_TRUE, **{"scoring": MAE} | options)


def test_clear_winner_stops_after_one_repeat():
    result = skc.compare(CLEAR, X, y)
    assert result.n_fits == result.to_dict()["n_fits"] == {"bayes": 5, "dummy": 5}
    assert "by 5-fold cross-validation" in get_report_text(result)
    assert "at most 5 times" in result.describe()


def test_no_fit_runs_after_stopping(tmp_path):
    log = tmp_path / "log"
    skc.compare({"a": LoggingClassifier(str(log), "a"), "dummy": DummyClassifier()}, X, y)
    assert log.read_text() == "aaaaa"


def test_early_stopping_matches_fixed_repeats():
    result = skc.compare(make_classifiers(), X, y)
    n_splits = len(result.splits)
    assert result.pair() == skc.compare(make_classifiers(), X, y, repeats=n_splits // 5).pair()
    full = skc.compare(make_classifiers(), X, y, repeats=5)
    assert n_splits < 25
    assert np.array_equal(result.scores()["lda"], full.scores()["lda"][:n_splits])


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"margin": 0.08}, {"alternative": "greater"}, {"alpha": 0.01}], ids=str
)
@pytest.mark.simulation
def test_verdicts_match_five_repeats(options):
    sds = np.linspace(1.001, 1.25, 60)
    early = [compare_noisy_models(sd, random_state=seed, **options) for seed, sd in enumerate(sds)]
    full = [
        compare_noisy_models(sd, random_state=seed, repeats=5, **options)
        for seed, sd in enumerate(sds)
    ]
    assert len({result.verdict for result in full}) > 1
    assert sum(a.verdict != b.verdict for a, b in zip(early, full, strict=True)) <= 2
    assert np.mean([result.n_fits["a"] for result in early]) < 20


@pytest.mark.slow
@pytest.mark.simulation
def test_projection_predicts_width_and_drift():
    widths, standardized_shifts = [], []
    for seed in range(100):
        two, five = (compare_noisy_models(1.05, repeats=n, random_state=seed) for n in (2, 5))
        analysis = CrossValidationAnalysis(two._results, two.metrics[0], two._options)
        ((test, drift),) = analysis.test.project(analysis, "a", "b", 5 / 2)
        widths.append(np.ptp(test.compute_interval("two-sided", 0.05)) / np.ptp(five.interval))
        standardized_shifts.append((five.difference - two.difference) / drift)
    assert np.median(widths) == pytest.approx(1, abs=0.1)
    assert np.std(standardized_shifts) == pytest.approx(1, abs=0.2)


def test_borderline_verdict_runs_five_repeats():
    result = next(
        comparison
        for comparison in map(compare_noisy_models, np.arange(1.03, 1.1, 0.005))
        if comparison.n_fits["a"] > 20
    )
    assert result.n_fits == {"a": 25, "b": 25}
    assert "5 repeats of 5-fold" in get_report_text(result)


def test_stopping_considers_every_metric():
    bias = make_scorer(lambda y, response: np.mean(response - y))
    assert compare_noisy_models(2.0, scoring=[MAE, "r2"]).n_fits["a"] == 5
    assert compare_noisy_models(2.0, scoring={"error": MAE, "bias": bias}).n_fits["a"] > 5


def test_stopping_considers_the_margin():
    clear = compare_noisy_models(2.0)
    assert clear.n_fits["a"] == 5
    assert compare_noisy_models(2.0, margin=clear.difference - 0.05).n_fits["a"] > 5


def test_clear_equivalence_stops_after_one_repeat():
    result = compare_noisy_models(1.001, margin=0.5)
    assert (result.verdict, result.n_fits["a"]) == ("equivalent", 5)


def test_stopping_considers_every_subgroup():
    assert compare_noisy_models(1.6, by=np.arange(400) < 200).n_fits["a"] == 5
    assert compare_noisy_models(1.6, by=np.arange(400) < 12).n_fits["a"] > 5


def test_stopping_considers_only_baseline_pairs():
    rates = {"poor": 0.4, "a": 0.1, "b": 0.101}
    assert compare_error_rates(rates, baseline="poor").n_fits["a"] == 5
    assert compare_error_rates(rates).n_fits["a"] > 5


def test_comparator_stops_on_first_model_pairs():
    models = {"dummy": DummyClassifier(), **make_classifiers()}
    assert skc.ComparatorCV(models).fit(X, y).comparison_.n_fits["lda"] == 5
    assert skc.ComparatorCV(models, repeats=2).fit(X, y).comparison_.n_fits["lda"] == 10


@pytest.mark.parametrize(
    ("options", "n_fits"),
    [
        ({"repeats": 1}, 5),
        ({"repeats": np.int64(7)}, 35),
        ({"cv": 3}, 3),
        ({"test": "guarded_t"}, 25),
        ({"test": "corrected_t"}, 25),
        ({"test": "corrected_t", "repeats": 2}, 10),
        ({"test": "5x2cv_t"}, 10),
        ({"test": "sharp", "repeats": 4}, 40),
        ({"test": "mcnemar"}, 1),
    ],
    ids=str,
)
def test_explicit_design_runs_in_full(options, n_fits):
    result = skc.compare(CLEAR, X, y, **options)
    assert result.n_fits["bayes"] == n_fits
    assert "stopped" not in str(result)


def test_n_fits_counts_all_seeds():
    models = {"tree": ExtraTreeClassifier(), "bayes": GaussianNB()}
    assert skc.compare(models, X, y, seeds=3, repeats=1).n_fits == {"tree": 15, "bayes": 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"repeats": value}, "must be an integer from 1 to 1,000")
            for value in (0, 2.5, True, "5", 1001)
        ),
        ({"repeats": 3, "cv": 10}, "only one of cv and repeats"),
        ({"repeats": 3, "test": "mcnemar"}, "takes no repeats"),
        ({"repeats": 3, "test": "5x2cv_t"}, "needs 5 repeats of 2 folds"),
    ],
    ids=str,
)
def test_invalid_repeats_raise_before_fitting(options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare(make_unfittable_models(), X, y, **options)


def test_retest_reports_unmet_stopping_criterion():
    result = compare_noisy_models(2.0)
    assert "pass repeats" not in get_report_text(result.retest(alpha=0.01))
    for other in ({"margin": result.difference}, {"test": "corrected_t"}):
        assert "For this one, pass repeats=5" in get_report_text(result.retest(**other))
        assert "of an earlier analysis" in result.retest(**other).describe()
    with pytest.raises(AssertionError, match="stopped before this was settled: pass repeats=5"):
        skc.assert_not_worse(result, "b", "a", margin=result.difference + 0.05)


def test_more_repeats_are_advised_only_if_useful():
    results = (compare_noisy_models(sd) for sd in np.arange(1.02, 1.06, 0.002))
    borderline = next(
        comparison
        for comparison in results
        if comparison.verdict == "inconclusive" and comparison.pvalue < 0.15
    )
    assert get_values(borderline, "increase_repeats")["has_default_splits"]
    # These predictions are the same in every fit.
    deterministic = compare_error_rates({"a": 0.1, "b": 0.102})
    assert deterministic.verdict == "inconclusive"
    assert {"increase_repeats", "jackknife_unavailable"}.isdisjoint(get_codes(deterministic))


def test_custom_scorer_resamples_are_reused():
    calls = []

    def count_calls(y, labels, sample_weight):
        calls.append(len(y))
        return np.mean(y == labels)

    n_repeats = (
        len(
            skc.compare(
                make_classifiers(), X, y, scoring=make_unrecognized_scorer(count_calls)
            ).splits
        )
        // 5
    )
    n_stopping = len(calls)
    skc.compare(
        make_classifiers(), X, y, scoring=make_unrecognized_scorer(count_calls), repeats=n_repeats
    )
    assert n_repeats > 1
    assert n_stopping < 1.1 * (len(calls) - n_stopping)


class FailsLater(GaussianNB):
    """Fails on any training set whose sum is not in `known`."""

    def __init__(self, known=(), log=None):
        super().__init__()
        self.known, self.log = known, log

    def fit(self, X, y):
        if X.sum() not in self.known:
            self.log.touch()
            raise ZeroDivisionError
        return super().fit(X, y)


class TestSpeculativeFits:
    @pytest.fixture(autouse=True)
    def use_threads(self):
        with joblib.parallel_config("threading"):
            yield

    def test_speculative_fits_do_not_affect_results(self, tmp_path):
        log = tmp_path / "log"
        models = {"a": LoggingClassifier(str(log), "a"), "dummy": DummyClassifier()}
        result = skc.compare(models, X, y, n_jobs=16)
        assert log.read_text() == "a" * 8
        assert get_report_text(result) == get_report_text(skc.compare(models, X, y))

    def test_speculative_fits_are_not_repeated(self, tmp_path):
        log = tmp_path / "log"
        models = {"a": LoggingClassifier(str(log), "a"), "lda": make_classifiers()["lda"]}
        result = skc.compare(models, X, y, n_jobs=64)
        assert (log.read_text(), result.n_fits["a"] > 5) == ("a" * 25, True)

    @pytest.mark.parametrize("error_score", ["raise", np.nan, 0])
    def test_speculative_failure_is_ignored(self, error_score, tmp_path):
        expected = skc.compare(CLEAR, X, y)
        known = tuple(X[train].sum() for train, _ in expected.splits)
        models = CLEAR | {"bayes": FailsLater(known, tmp_path / "failed")}
        assert get_report_text(
            skc.compare(models, X, y, n_jobs=16, error_score=error_score)
        ) == get_report_text(expected)
        assert (tmp_path / "failed").exists()

    def test_speculative_failure_raises_once_requested(self, tmp_path):
        first_repeat = skc.compare(CLEAR, X, y).splits
        known = tuple(X[train].sum() for train, _ in first_repeat)
        models = make_classifiers() | {"bayes": FailsLater(known, tmp_path / "failed")}
        with pytest.raises(ValueError, match="'bayes' failed on split"):
            skc.compare(models, X, y, n_jobs=64)


def test_cached_fits_do_not_affect_stopping(tmp_path):
    skc.compare(CLEAR, X, y, repeats=5, memory=tmp_path)
    assert get_report_text(skc.compare(CLEAR, X, y, memory=tmp_path)) == get_report_text(
        skc.compare(CLEAR, X, y)
    )


def test_failed_model_is_not_fitted_again(tmp_path):
    models = make_classifiers() | {"broken": FailsLater(log=tmp_path / "failed")}
    result = skc.compare(models, X, y, error_score=np.nan)
    assert result.n_fits["lda"] > 5
    failure = get_values(result, "model_failed")
    assert (failure["n_failed"], failure["n_fits"]) == (5, 5)

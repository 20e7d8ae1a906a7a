"""`compare_scores`."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.stats
from sklearn import model_selection as splitters

import skcompare as skc
from tests.helpers import FOLDS, get_codes, get_values, make_classification_data, make_classifiers

X, y = make_classification_data()
BASE = np.linspace(0.7, 0.88, 10)
DIFFERENCES = np.array([0.02, 0.01, 0.03, 0, 0.02, 0.01, 0.04, -0.01, 0.02, 0.01])
SCORES = {"a": BASE + DIFFERENCES, "b": BASE}


@pytest.mark.parametrize("design", [{"cv": 10}, {"n_train": 90, "n_test": 10}])
@pytest.mark.parametrize(
    ("alternative", "p"), [("two-sided", 0.0488), ("greater", 0.0244), ("less", 0.9756)]
)
def test_ten_folds_match_worked_example(design, alternative, p):
    pair = skc.compare_scores(SCORES, alternative=alternative, **design).pair()
    assert (pair.statistic, pair.pvalue) == pytest.approx((2.277, p), abs=2e-4)


@pytest.mark.parametrize(
    "cv",
    [
        4,
        FOLDS,
        splitters.RepeatedStratifiedKFold(n_splits=2, n_repeats=5, random_state=0),
        splitters.RepeatedKFold(n_splits=10, n_repeats=2, random_state=0),
        splitters.LeaveOneOut(),
        splitters.TimeSeriesSplit(5),
        splitters.PredefinedSplit(np.arange(120) % 4 - 1),
        splitters.ShuffleSplit(20, test_size=0.25, random_state=0),
        list(splitters.ShuffleSplit(6, test_size=20, train_size=50, random_state=0).split(X)),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_splitter_matches_actual_splits(cv):
    scores = {
        m: splitters.cross_val_score(model, X, y, cv=cv) for m, model in make_classifiers().items()
    }
    expected = skc.compare(
        make_classifiers(), X, y, cv=cv, scoring=lambda model, X, y: model.score(X, y)
    )
    actual = skc.compare_scores(scores, cv=cv)
    # For ShuffleSplit, only the expected overlap is known.
    tolerance = 0.01 if isinstance(cv, splitters.ShuffleSplit) else 1e-9
    assert (actual.pair().test, actual.pair().df) == (expected.pair().test, expected.pair().df)
    assert actual.interval == pytest.approx(expected.interval, rel=tolerance)


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda scores: pd.DataFrame({"fold": range(10), **scores}).reset_index(),
        lambda scores: pd.DataFrame(scores).convert_dtypes(dtype_backend="pyarrow"),
        lambda scores: list(scores.items()),
        lambda scores: {m: tuple(s) for m, s in scores.items()},
        lambda scores: {m: s[:, None] for m, s in scores.items()},
        lambda scores: {m: pd.Series(s, dtype="Float64") for m, s in scores.items()},
        lambda scores: {m: {"test_score": s, "train_score": 0 * s} for m, s in scores.items()},
        lambda scores: {m: pd.DataFrame({"test_score": s}) for m, s in scores.items()},
        lambda scores: {"a": dict(enumerate(scores["a"])), "b": dict([*enumerate(BASE)][::-1])},
    ],
)
def test_all_forms_match_arrays(form):
    assert (
        skc.compare_scores(form(SCORES), cv=10).pair() == skc.compare_scores(SCORES, cv=10).pair()
    )


def test_cross_validate_gives_metrics_and_times():
    options = {"cv": FOLDS, "scoring": ["f1", "roc_auc"], "return_estimator": True}
    outputs = {
        m: splitters.cross_validate(e, X, y, **options) for m, e in make_classifiers().items()
    }
    result = skc.compare_scores(outputs, cv=FOLDS)
    assert result.metrics == ("f1", "roc_auc")
    np.testing.assert_array_equal(result.scores("roc_auc")["lda"], outputs["lda"]["test_roc_auc"])
    assert result.summary("f1")["lda"].fit_time == outputs["lda"]["fit_time"].mean()
    assert result.retest(scoring="f1").pair() == result.pair(metric="f1")


def test_loss_reverses_verdict_not_difference():
    scores, losses = (
        skc.compare_scores(SCORES, cv=10, margin=0.002, greater_is_better=g) for g in (True, False)
    )
    assert (losses.difference, losses.interval) == (scores.difference, scores.interval)
    assert (losses.verdict, losses.best, losses.contenders) == ("worse", "b", ("b",))
    assert (losses.pair().not_worse, losses.pair().not_better) == (False, True)
    assert losses.probabilities == scores.probabilities[::-1]
    assert "lower is better" in str(losses)
    assert "Pick b, which is better than a" in str(losses)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_error_is_a_tie(dtype):
    scores = {"a": np.full(10, 0.2, dtype), "b": np.full(10, 0.3, dtype) - dtype(0.1)}
    result = skc.compare_scores(scores, cv=10)
    assert (result.pvalue, result.difference, result.best) == (1, 0, "a")


def test_constant_difference_is_diagnosed():
    result = skc.compare_scores({"a": BASE + 0.1, "b": BASE}, cv=10)
    assert get_values(result, "zero_variance")["pairs"] == [["a", "b"]]


@pytest.mark.parametrize("baseline", [None, "3"])
def test_all_pairs_match_single_pairs(baseline):
    rows = np.random.default_rng(0).normal(np.arange(6)[:, None], size=(6, 10))
    scores = {str(i): row for i, row in enumerate([*rows, rows[0]])}
    options = {"cv": 10, "margin": 2, "correction": None}
    result = skc.compare_scores(scores, baseline=baseline, **options)
    for a, b in (pair for pair in combinations(scores, 2) if baseline in (None, *pair)):
        expected = skc.stats.corrected_t(scores[a], scores[b], n_train=9, n_test=1)
        assert result.pair(a, b).pvalue == pytest.approx(expected.pvalue)
        verdict = skc.compare_scores({a: scores[a], b: scores[b]}, **options).verdict
        assert result.pair(a, b).verdict == verdict


def test_result_pickles_and_copies_scores():
    scores = {model: values.copy() for model, values in SCORES.items()}
    result = skc.compare_scores(scores, cv=10)
    scores["a"][:] = 0
    assert pickle.loads(pickle.dumps(result)).retest().pair() == result.pair()
    assert result.verdict == "better"


class TestRuns:
    A, B = (0.91, 0.93, 0.92, 0.95, 0.9), (0.88, 0.92, 0.89)

    def test_runs_match_scipy_welch(self):
        result = skc.compare_scores({"a": self.A, "b": self.B}, cv="seeds", test="welch_t")
        expected = scipy.stats.ttest_ind(self.A, self.B, equal_var=False)
        assert (result.pvalue, *result.interval) == pytest.approx(
            (expected.pvalue, *expected.confidence_interval())
        )
        interval = scipy.stats.ttest_1samp(self.B, 0).confidence_interval()
        assert result.summary()["b"].interval == pytest.approx(tuple(interval))
        assert result.scores()["b"].tolist() == list(self.B)
        assert "test_set_variance_ignored" in get_codes(result)

    def test_default_is_conservative_for_unequal_runs(self):
        for a, is_same in [(self.A[:3], True), (self.A, False)]:
            default = skc.compare_scores({"a": a, "b": self.B}, cv="seeds").pvalue
            welch = scipy.stats.ttest_ind(a, self.B, equal_var=False).pvalue
            assert default == pytest.approx(welch) if is_same else default > 1.01 * welch

    def test_paired_t_aligns_by_seed(self):
        scores = {"a": {1: 0.91, 2: 0.93, 3: 0.92}, "b": {3: 0.89, 1: 0.88, 2: 0.92}}
        expected = scipy.stats.ttest_rel(self.A[:3], self.B).pvalue
        result = skc.compare_scores(scores, cv="seeds", test="paired_t")
        assert result.pvalue == pytest.approx(expected)
        with pytest.raises(ValueError, match="the same seeds"):
            skc.compare_scores(scores | {"b": {1: 0, 2: 1, 4: 1}}, cv="seeds", test="paired_t")

    def test_runs_accept_several_metrics(self):
        runs = {"a": self.A, "b": self.B}
        nested = {
            m: {i: {"f1": s, "loss": 1 - s} for i, s in enumerate(values)}
            for m, values in runs.items()
        }
        result = skc.compare_scores(nested, cv="seeds")
        assert result.pair(metric="f1").interval == skc.compare_scores(runs, cv="seeds").interval

    def test_single_run_is_fixed_score(self):
        result = skc.compare_scores({"a": self.A, "b": [0.9]}, cv="seeds")
        assert result.pvalue == pytest.approx(scipy.stats.ttest_1samp(self.A, 0.9).pvalue)
        assert get_values(result, "single_run") == {"models": ["b"]}


EXHAUSTED_SPLITS = iter(())
INVALID_INPUTS = [
    (SCORES, {}, "Pass the seeded cv .* or call compare"),
    (SCORES, {"n_train": 90}, "both n_train and n_test"),
    (SCORES, {"cv": splitters.KFold(10, shuffle=True)}, "with a seeded cv.* or call compare"),
    (SCORES, {"cv": splitters.RepeatedKFold(n_repeats=2)}, "new splits on each call"),
    (SCORES, {"cv": splitters.ShuffleSplit(random_state=np.random.RandomState())}, "new splits"),
    (SCORES, {"cv": splitters.ShuffleSplit(test_size=30, random_state=0)}, "n_train and n_test"),
    (SCORES, {"cv": EXHAUSTED_SPLITS}, "the generator is exhausted"),
    (SCORES, {"cv": 5}, "makes 5 splits, but there are 10 scores"),
    (SCORES, {"cv": [([0, 1], [1, 2])] * 10}, "Split 1 tests on samples that it trains on"),
    (SCORES, {"cv": 10, "test": "5x2cv_t"}, "valid tests here are 'guarded_t' and 'corrected_t'"),
    (SCORES, {"cv": 10, "test": "mcnemar"}, "it needs one test set"),
    (SCORES, {"cv": 10, "baseline": "aa"}, "Did you mean 'a'"),
    (SCORES | {"b": [*BASE[:9], np.nan]}, {"cv": 10}, "'b' on split 10 is nan"),
    (SCORES | {"b": [None, *BASE[1:]]}, {"cv": 10}, "'b' on split 1 is None"),
    (SCORES | {"b": BASE[:9]}, {"cv": 10}, "'a' has 10 scores and 'b' has 9"),
    (SCORES | {"b": {"test_f1": BASE}}, {"cv": 10}, "the same metrics"),
    ({"a": pd.Series(BASE), "b": pd.Series(BASE)[::-1]}, {"cv": 10}, "disagree"),
    ({m: {1: s, 2: s} for m, s in SCORES.items()}, {"cv": 10}, "average the scores"),
    (
        {m: {"test_score": BASE, "indices": {"test": [[i]] * 10}} for i, m in enumerate("ab")},
        {"cv": 10},
        "scored on different splits",
    ),
    (
        {"a": pd.Series(BASE), "b": pd.Series(BASE, range(10, 20))},
        {"cv": "seeds", "test": "paired_t"},
        "the same seeds",
    ),
    ({"a": 0.9, "b": 0.8}, {"cv": 10}, "variance from one score"),
    ({"a": [0.9], "b": [0.8]}, {"cv": "seeds"}, "all models but one need at least 2 scores"),
    ({"a": BASE}, {"cv": 10}, "at least 2 models"),
    (pd.DataFrame([[1, 2]] * 5, columns=["a", "a"]), {"cv": 5}, "'a' is repeated"),
    (make_classifiers(), {"cv": 5}, "Call compare"),
    (dict.fromkeys(range(2001), BASE), {"cv": 10}, "at most 2,000 models"),
]


@pytest.mark.parametrize(
    ("scores", "options", "message"), INVALID_INPUTS, ids=[r[2] for r in INVALID_INPUTS]
)
def test_invalid_input_raises(scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare_scores(scores, **options)

"""`compare_search` and `simplest_within`."""

import io
import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.trial import TrialState
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, zero_one_loss
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skcompare as skc
from tests.helpers import get_report_text, get_values, make_classification_data, make_fitted_search

X, y = make_classification_data(300, class_sep=2)
TREE = DecisionTreeClassifier(random_state=0)


def fit_search(grid, estimator=TREE, search_class=GridSearchCV, **options):
    return search_class(estimator, grid, **options).fit(X, y)


@pytest.mark.parametrize(
    ("estimator", "scoring", "display_name"),
    [
        (TREE, None, "accuracy"),
        (DecisionTreeRegressor(), None, "R²"),
        (TREE, make_scorer(zero_one_loss, greater_is_better=False), "zero_one_loss"),
        (TREE, lambda model, X, y: model.score(X, y), "score (higher is better)"),
    ],
)
def test_unnamed_metric_displays_function_name(estimator, scoring, display_name):
    fitted = fit_search(
        {"tree__max_depth": [1, 3]}, Pipeline([("tree", estimator)]), scoring=scoring
    )
    result = skc.compare_search(fitted)
    assert f" max_depth {display_name} gap" in get_report_text(result)
    assert f" {abs(fitted.best_score_):.2f}"[:4] in get_report_text(result)
    assert result.metrics == ("score",)


def test_pair_accepts_candidate_indices():
    result = skc.compare_search(fit_search({"max_depth": [1, 2, 4]}))
    assert result.pair("#2", "#0") == result.pair("max_depth=4", "max_depth=1")


def test_search_matches_compare_scores():
    cv = RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
    fitted = fit_search({"max_depth": [1, 2, 4], "criterion": ["gini"]}, cv=cv, scoring="f1")
    result = skc.compare_search(fitted)
    assert (result.models, result.metrics) == (
        ("max_depth=1", "max_depth=2", "max_depth=4"),
        ("f1",),
    )
    assert result.candidates[result.best] == fitted.best_index_
    means = [scores.mean() for scores in result.scores().values()]
    np.testing.assert_allclose(means, fitted.cv_results_["mean_test_score"])
    assert (
        result.to_frame()
        .drop(columns="metric")
        .equals(skc.compare_scores(result.scores(), cv=cv).to_frame().drop(columns="metric"))
    )


def test_unseeded_splitter_is_accepted():
    fitted = fit_search({"max_depth": [50, 60]}, cv=KFold(shuffle=True))
    result = skc.compare_search(fitted)
    assert (result.pvalue, result.contenders) == (1, ("max_depth=50", "max_depth=60"))


def test_refit_metric_is_first():
    fitted = fit_search({"max_depth": [1, 3]}, scoring=["f1", "roc_auc"], refit="roc_auc")
    assert skc.compare_search(fitted).metrics == ("roc_auc", "f1")
    assert skc.compare_search(fitted, scoring="f1").metrics == ("f1",)
    with pytest.raises(ValueError, match="Did you mean 'roc_auc'"):
        skc.compare_search(fitted, scoring="auc")


@pytest.mark.filterwarnings("ignore")
def test_failed_candidates_are_excluded():
    result = skc.compare_search(fit_search({"max_depth": [-1, 1, 3]}))
    assert result.candidates == {"max_depth=1": 1, "max_depth=3": 2}
    assert get_values(result, "failed_candidates") == {"models": ["max_depth=-1"]}
    with pytest.raises(ValueError, match=r"(?s)Fewer than 2 .*'max_depth=-1' has no finite"):
        skc.compare_search(fit_search({"max_depth": [-1, 1]}))


@pytest.mark.filterwarnings("ignore")
def test_high_error_score_is_excluded():
    fitted = fit_search(
        {"max_depth": [-1, 1, 3]}, scoring="neg_log_loss", error_score=0, refit=False
    )
    assert fitted.best_index_ == 0
    result = skc.compare_search(fitted)
    assert result.models == ("max_depth=1", "max_depth=3")
    assert get_values(result, "error_score_as_failure") == {"error_score": 0}


@pytest.mark.filterwarnings("ignore")
def test_saved_results_exclude_error_score():
    fitted = fit_search(
        {"max_depth": [-1, 1, 3]}, scoring="neg_log_loss", error_score=0, refit=False
    )
    assert skc.compare_search(fitted.cv_results_, cv=5).models == ("max_depth=1", "max_depth=3")
    fitted.cv_results_["split1_test_score"][1] = 0
    with pytest.raises(ValueError, match="may be failed fits with error_score=0"):
        skc.compare_search(fitted.cv_results_, cv=5)


def test_margin_adds_no_contenders():
    rows = np.random.default_rng(0).normal([[0.9], [0.9], [0.6]], 0.01, (3, 5))
    result = skc.compare_search(make_fitted_search(rows), margin=0.5)
    assert (set(result.contenders), result.pair("n=0", "n=2").verdict) == (
        {"n=0", "n=1"},
        "equivalent",
    )


@pytest.mark.parametrize(
    ("grid", "names"),
    [
        ({"C": [0.123456, 1e-5]}, ["C=0.1235", "C=1e-05"]),
        ({"C": [0.123451, 0.123459]}, ["C=0.12345", "C=0.12346"]),
        ({"C": [1, 1]}, ["C=1", "C=1 (2)"]),
        ([{}, {"C": [2]}], ["defaults", "C=2"]),
    ],
)
def test_candidates_get_short_distinct_names(grid, names):
    assert list(skc.compare_search(fit_search(grid, SVC())).models) == names


def test_result_pickles_without_estimators():
    grid = {"last": [GaussianNB(), LogisticRegression(alpha=2)]}
    fitted = fit_search(grid, Pipeline([("last", TREE)]), RandomizedSearchCV, n_iter=2)
    result = skc.compare_search(fitted)
    assert set(result.models) == {"last=GaussianNB()", "last=LogisticRegression(alpha=2)"}
    assert b"naive_bayes" not in pickle.dumps(result)


def test_halving_uses_last_comparable_iteration():
    fitted = fit_search(
        {"max_depth": range(1, 10)}, search_class=HalvingGridSearchCV, random_state=0
    )
    assert fitted.n_candidates_ == [9, 3, 1]
    result = skc.compare_search(fitted)
    assert list(result.candidates.values()) == [9, 10, 11]
    expected = {"iteration": 1, "n_candidates": 3, "n_resources": fitted.n_resources_[1]}
    assert get_values(result, "halving_iteration") == expected
    with pytest.raises(ValueError, match="at least 2"):
        skc.compare_search(fitted.cv_results_, cv=5)


def test_halving_indices_match_cv_results():
    fitted = fit_search(
        {"max_depth": range(1, 7)}, search_class=HalvingGridSearchCV, random_state=0
    )
    for name, index in skc.compare_search(fitted).candidates.items():
        assert name == f"max_depth={fitted.cv_results_['params'][index]['max_depth']}"


def test_split_generator_requires_sizes():
    fitted = fit_search({"max_depth": [1, 3]}, cv=KFold(3).split(X))
    with pytest.raises(ValueError, match="Pass n_train and n_test"):
        skc.compare_search(fitted)
    expected = skc.compare_search(fit_search({"max_depth": [1, 3]}, cv=KFold(3)))
    assert skc.compare_search(fitted, n_train=200, n_test=100).pvalue == expected.pvalue


@pytest.mark.parametrize(
    "form",
    [
        dict,
        lambda results: pd.DataFrame(results).to_dict(),
        lambda results: pd.read_csv(io.StringIO(pd.DataFrame(results).to_csv())),
    ],
    ids=["dict", "dict of dicts", "file"],
)
def test_saved_results_match_search(form):
    fitted = fit_search({"max_depth": [1, None], "ccp_alpha": np.array([0, 0.01])})
    actual, expected = (
        skc.compare_search(form(fitted.cv_results_), cv=5),
        skc.compare_search(fitted),
    )
    assert (actual.models, actual.contenders) == (expected.models, expected.contenders)
    np.testing.assert_allclose(actual.to_frame().pvalue, expected.to_frame().pvalue)
    with pytest.raises(ValueError, match="Pass the seeded cv"):
        skc.compare_search(form(fitted.cv_results_))


def test_unfitted_search_raises():
    with pytest.raises(TypeError, match="must be a fitted search"):
        skc.compare_search(GridSearchCV(TREE, {}))


@pytest.mark.parametrize("spread", [0, 1, 6], ids=["all equal", "some close", "some far"])
@pytest.mark.slow
@pytest.mark.simulation
def test_contenders_cover_best_after_selection(spread):
    rng, means = np.random.default_rng(0), np.minimum(np.linspace(spread, -spread, 30), 0)
    is_covered, is_covered_naively = [], []
    for _ in range(400):
        # Five folds whose correlation is exactly what the corrected t-test assumes.
        rows = rng.normal(means, 0.5)[:, None] + rng.normal(size=(30, 5))
        result = skc.compare_search(make_fitted_search(rows))
        is_covered.append("n=0" in result.contenders)
        is_covered_naively.append(
            result.best == "n=0" or result.pair("n=0", result.best).pvalue > 0.05
        )
    assert np.mean(is_covered_naively) < 0.95 <= np.mean(is_covered)


def test_five_folds_exclude_poor_candidates():
    good = 0.75 + np.random.default_rng(0).normal([0, 0.06, -0.06, 0.03, -0.03], 0.01, (8, 5))
    result = skc.compare_search(make_fitted_search(np.vstack([good, np.full((40, 5), 0.5)])))
    assert set(result.contenders) == {f"n={n}" for n in range(8)}


def test_large_search_has_short_report():
    rows = np.random.default_rng(0).normal(np.arange(1000)[:, None] / 30, size=(1000, 5))
    result = skc.compare_search(make_fitted_search(rows, cv=5))
    assert len(str(result).splitlines()) < 65
    assert result.pair("n=7", "n=3").difference == pytest.approx(np.mean(rows[7] - rows[3]))


class TestSimplestWithin:
    noise = np.array([1, -1, 0, 1, -1])
    #: Much worse; close with a high variance; non-inferior; the best; more complex than the best.
    rows = 0.9 - np.array(
        [
            0.2 + 0.001 * noise,
            0.005 + 0.1 * noise,
            0.01 + 0.001 * noise,
            0 * noise,
            0.001 + 0 * noise,
        ]
    )

    def select_index(self, *arguments, rows=rows, **options):
        return skc.simplest_within(*arguments, **options)(make_fitted_search(rows).cv_results_)

    def test_selection_requires_non_inferiority(self):
        assert [self.select_index(margin) for margin in (0.005, 0.02, 0.25)] == [3, 2, 0]

    def test_complexity_accepts_name_or_callable(self):
        assert self.select_index(0.02, "n") == 2
        assert self.select_index(0.02, lambda params: -params["n"]) == 4

    def test_invalid_complexity_selects_best(self):
        with pytest.warns(UserWarning, match="complexity='depth' cannot order"):
            assert self.select_index(0.02, "depth") == 3

    def test_failed_candidate_is_never_selected(self):
        assert self.select_index(0.25, rows=np.vstack([[np.nan, 1, 1, 1, 1], self.rows])) == 1

    def test_unknown_cv_is_conservative(self):
        rows = np.tile(self.rows, 2)
        assert self.select_index(0.012, rows=rows, cv=10) == 2
        assert self.select_index(0.012, rows=rows) == 3

    def test_search_clones_pickles_and_refits(self):
        refit = skc.simplest_within(0.6, "max_depth", scoring="f1")
        grid = {"max_depth": [None, 3, 2]}
        fitted = clone(GridSearchCV(TREE, grid, scoring=["recall", "f1"], refit=refit)).fit(X, y)
        assert pickle.loads(pickle.dumps(fitted)).best_estimator_.max_depth == 2

    def test_negative_margin_raises(self):
        with pytest.raises(ValueError, match="cannot be negative"):
            skc.simplest_within(-0.01)


def test_saved_results_accept_param_columns(tmp_path):
    grid = [{"max_depth": [1, 3]}, {"criterion": ["entropy"]}]
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid).fit(
        *make_classification_data()
    )
    pd.DataFrame(search.cv_results_).drop(columns="params").to_csv(tmp_path / "search.csv")
    actual = skc.compare_search(pd.read_csv(tmp_path / "search.csv"), cv=5)
    expected = skc.compare_search(search)
    assert actual.models[2] == expected.models[2] == "criterion=entropy"
    assert actual.regret_bound == pytest.approx(expected.regret_bound)


class TestOptuna:
    ROWS = np.random.default_rng(0).normal([[0.7], [0.8], [0.79], [0.6]], 0.01, (4, 5))

    def make_study(self, report=enumerate, value=np.mean, direction="maximize", rows=ROWS):
        def evaluate_trial(trial):
            scores = rows[trial.suggest_int("n", 0, 3)]
            for fold, score in report(scores):
                trial.report(score, fold)
            return value(scores)

        study = optuna.create_study(direction=direction)
        for n in range(4):
            study.enqueue_trial({"n": n})
        study.optimize(evaluate_trial, n_trials=4)
        return study

    @pytest.mark.parametrize("value", [np.mean, lambda scores: scores.mean() - scores.std() / 2])
    def test_study_matches_search(self, value):
        study = self.make_study(lambda scores: reversed(list(enumerate(scores))), value)
        actual = skc.compare_search(study, cv=5)
        assert str(actual) == str(skc.compare_search(make_fitted_search(self.ROWS)))
        assert actual.candidates[actual.best] == study.best_trial.number

    def test_minimized_study_selects_lowest(self):
        study = self.make_study(direction="minimize", rows=1 - self.ROWS)
        actual = skc.compare_search(study, cv=5, scoring="error")
        expected = skc.compare_search(make_fitted_search(self.ROWS))
        assert (actual.metrics, actual.contenders) == (("error",), expected.contenders)
        assert actual.regret_bound == pytest.approx(expected.regret_bound)

    def test_incomplete_trials_are_excluded(self):
        study = self.make_study()
        for outcome in ({"state": TrialState.PRUNED}, {"state": TrialState.FAIL}, {"values": 0.99}):
            trial = study.ask()
            trial.report(0.99, 0)
            study.tell(trial, **outcome)
        result = skc.compare_search(study, cv=5)
        assert (result.best, len(result.models)) == ("n=1", 4)
        counts = {"COMPLETE": 1, "PRUNED": 1, "FAIL": 1}
        assert get_values(result, "incomplete_trials") == {"n_trials": 7, "counts": counts}

    @pytest.mark.parametrize(
        ("options", "cv", "message"),
        [
            ({"report": lambda scores: []}, 5, r"call trial.report\(score, fold\)"),
            ({"report": lambda s: enumerate(s.cumsum() / np.arange(1, 6))}, 5, "running means"),
            (
                {
                    "report": lambda s: enumerate(s.cumsum() / np.arange(1, 6)),
                    "value": lambda scores: scores.mean().round(4),
                },
                5,
                "running means",
            ),
            ({"value": np.max}, 5, "may be epochs"),
            ({"value": lambda scores: -scores.mean()}, 5, "with the sign of the value"),
            ({}, None, "Pass the seeded cv"),
            ({}, KFold(shuffle=True), "new splits on each call"),
            ({}, 3, "cv makes 3 splits, but there are 5"),
        ],
    )
    def test_invalid_fold_reports_raise(self, options, cv, message):
        with pytest.raises(ValueError, match=message):
            skc.compare_search(self.make_study(**options), cv=cv)


def test_many_ties_give_one_diagnostic():
    scores = np.random.default_rng(0).normal([[0.8], [0.7]], 0.02, (2, 10)).repeat(20, axis=0)
    results = {f"split{split}_test_score": scores[:, split] for split in range(10)}
    result = skc.compare_search(results | {"params": [{"k": k} for k in range(40)]}, cv=10)
    values = get_values(result, "tied_scores")
    assert (values["display_name"], len(values["pairs"])) == ("score", 19)
    assert all("k=0" in pair for pair in values["pairs"])


def test_non_numeric_score_in_saved_results_raises():
    results = {"split0_test_score": ["0.8", "OOM"], "params": [{"k": 1}, {"k": 2}]}
    with pytest.raises(ValueError, match=r"'split0_test_score' .* must be numeric: .*'OOM'"):
        skc.compare_search(results, cv=2)


def test_empty_scoring_raises():
    search = make_fitted_search(np.random.default_rng(0).random((3, 5)), cv=5)
    with pytest.raises(ValueError, match="scoring is empty"):
        skc.compare_search(search, scoring=[])

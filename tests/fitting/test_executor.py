"""Rounds of fits, and the handling of their errors and warnings."""

import warnings

import joblib
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning, InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

import skcompare as skc
from skcompare._comparison import build_comparison
from skcompare._core.candidate import Candidate
from skcompare._fitting.config import FitOptions, create_fit_config
from skcompare._fitting.executor import FitExecutor
from skcompare._inputs.data import validate_data
from tests.helpers import (
    FOLDS,
    LoggingClassifier,
    assert_same_scores,
    get_report_text,
    get_values,
    make_classification_data,
    make_classifiers,
    make_regression_data,
)

pytestmark = pytest.mark.min_sklearn

X, y = make_classification_data()
SECOND_FOLD_SAMPLE = list(FOLDS.split(X))[1][1][0]


class Failing(LogisticRegression):
    """Fails on the second split."""

    def fit(self, features, y):
        if X[SECOND_FOLD_SAMPLE, 0] not in features[:, 0]:
            raise ZeroDivisionError("injected error")
        return super().fit(features, y)


def test_fit_error_names_model_split_and_seed():
    with pytest.raises(ValueError, match="'Failing' failed on split 2 of 3, seed 7") as caught:
        skc.compare([GaussianNB(), Failing()], X, y, cv=FOLDS, seeds=[7, 8])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_worker_error_names_model_and_split():
    with pytest.raises(ValueError, match=r"'Failing' failed on split 2 .* injected error"):
        skc.compare([GaussianNB(), Failing()], X, y, cv=FOLDS, n_jobs=2)


def test_nan_error_score_excludes_failed_model():
    result = skc.compare(
        {"failing": Failing(), **make_classifiers()}, X, y, cv=FOLDS, error_score=np.nan
    )
    assert result.pair() == skc.compare(make_classifiers(), X, y, cv=FOLDS).pair()
    failure = get_values(result, "model_failed")
    assert (failure["model"], failure["n_failed"], failure["n_fits"]) == ("failing", 1, 3)
    assert failure["error"].endswith("ZeroDivisionError: injected error")


def test_failed_baseline_raises():
    models = {"failing": Failing(), **make_classifiers()}
    with pytest.raises(
        ValueError, match=r"baseline 'failing' failed and was excluded.*injected error"
    ):
        skc.compare(models, X, y, cv=FOLDS, error_score=np.nan, baseline="failing")


def test_single_remaining_model_raises():
    with pytest.raises(ValueError, match=r"(?s)Fewer than 2 models are left.*injected error"):
        skc.compare([GaussianNB(), Failing()], X, y, cv=FOLDS, error_score=np.nan)


def test_numeric_error_score_matches_sklearn():
    result = skc.compare([GaussianNB(), Failing()], X, y, cv=FOLDS, error_score=0)
    with warnings.catch_warnings(action="ignore"):
        expected = cross_val_score(Failing(), X, y, cv=FOLDS, error_score=0)
    np.testing.assert_array_equal(result.scores()["Failing"], expected)
    failure = get_values(result, "model_failed")
    assert (failure["model"], failure["n_failed"], failure["n_fits"]) == ("Failing", 1, 3)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_prediction_names_the_sample(value):
    class NonFinite(Ridge):
        def predict(self, features):
            return np.where(features[:, 0] == X[17, 0], value, super().predict(features))

    X, y = make_regression_data()
    with pytest.raises(
        ValueError, match=f"'NonFinite' failed on split .* predict returned {value} for sample 17"
    ):
        skc.compare([Ridge(), NonFinite()], X, y)


@pytest.mark.parametrize(
    ("score", "message"), [(np.nan, "is nan"), (-np.inf, "is -inf"), ([1, 2], "one number")]
)
def test_invalid_score_names_model_and_split(score, message):
    with pytest.raises((ValueError, TypeError), match=f"'lda' failed on split 1 of 25.*{message}"):
        skc.compare(make_classifiers(), X, y, scoring=lambda model, X, y: score)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.slow
def test_repeated_warning_is_emitted_once(n_jobs):
    models = {"unconverged": LogisticRegression(max_iter=1), "bayes": GaussianNB()}
    with pytest.warns(ConvergenceWarning, match="in 3 fits of 'unconverged'") as caught:
        result = skc.compare(models, X, y, cv=FOLDS, n_jobs=n_jobs)
    assert [warning.category for warning in caught].count(ConvergenceWarning) == 1
    values = get_values(result, "fit_warning")
    assert values["category"] == "ConvergenceWarning"
    assert (values["models"], values["n_fits"]) == (["unconverged"], 3)


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_scores_are_independent_of_backend(backend):
    with joblib.parallel_config(backend=backend):
        parallel = skc.compare(make_classifiers(), X, y, cv=FOLDS, n_jobs=2)
    assert_same_scores(parallel, skc.compare(make_classifiers(), X, y, cv=FOLDS))


@pytest.mark.parametrize(
    ("progress", "is_visible"), [(True, True), (False, False), ("auto", False)]
)
def test_progress_bar_is_hidden_without_terminal(capsys, progress, is_visible):
    skc.compare(make_classifiers(), X, y, cv=FOLDS, progress=progress)
    assert ("/6" in capsys.readouterr().err) == is_visible


def test_warning_with_custom_constructor_is_emitted():
    class VersionWarner(GaussianNB):
        def fit(self, X, y):
            versions = {"current_sklearn_version": "1.9", "original_sklearn_version": "1.8"}
            warnings.warn(
                InconsistentVersionWarning(estimator_name="PCA", **versions), stacklevel=1
            )
            return super().fit(X, y)

    with pytest.warns(
        InconsistentVersionWarning, match=r"(?s)PCA from version 1.8.* 3 fits of 'VersionWarner'"
    ):
        skc.compare([VersionWarner(), GaussianNB()], *make_classification_data(), cv=3)


@pytest.mark.parametrize("progress", ["auto", True])
def test_progress_works_without_stderr(monkeypatch, progress):
    monkeypatch.setattr("sys.stderr", None)
    assert (
        skc.compare(
            [GaussianNB(), GaussianNB()], *make_classification_data(), cv=3, progress=progress
        ).pvalue
        == 1
    )


SPLITS = list(RepeatedKFold(n_splits=3, n_repeats=3, random_state=0).split(X))


class TestRounds:
    def create_executor(self, models, **options):
        data = validate_data(X, y, "classifier")
        candidates = [Candidate(name, estimator, data.X) for name, estimator in models.items()]
        config = create_fit_config(candidates, data, scoring=None, cv=SPLITS, groups=None, seed=0)
        defaults = dict.fromkeys(["seeds", "n_jobs", "memory"]) | {"progress": False}
        options = FitOptions.from_arguments(
            random_state=0, error_score="raise", **defaults | options
        )
        return FitExecutor([config], options)

    @pytest.mark.parametrize("options", [{}, {"n_jobs": 2}, {"seeds": 2}], ids=str)
    def test_interim_results_match_compare(self, options):
        models = {"bayes": GaussianNB(), "tree": ExtraTreeClassifier()}
        with self.create_executor(models, **options) as executor:
            for n_splits in (1, 3, 6, 9):
                executor.run_round(n_splits)
                expected = skc.compare(models, X, y, cv=SPLITS[:n_splits], **options)
                assert get_report_text(
                    build_comparison(executor.collect_results(), expected._options)
                ) == get_report_text(expected)

    def test_round_runs_only_missing_fits(self, tmp_path):
        log = tmp_path / "log"
        with self.create_executor(
            {name: LoggingClassifier(str(log), name) for name in "abc"}
        ) as executor:
            executor.run_round(2)
            executor.run_round(3, names=["a", "b"])
            executor.run_round(1)
        assert log.read_text() == "abcabcab"
        all_results, subset_results = (
            executor.collect_results(),
            executor.collect_results(["a", "b"]),
        )
        assert all_results.n_splits == {"a": 3, "b": 3, "c": 2}
        assert (subset_results.models, subset_results.design.n_splits) == (("a", "b"), 3)

    def test_unrequested_candidate_is_omitted(self):
        with self.create_executor(make_classifiers() | {"tree": ExtraTreeClassifier()}) as executor:
            executor.run_round(3, names=["lda", "bayes"])
        assert executor.collect_results().models == ("lda", "bayes")

    def test_rounds_share_one_progress_bar(self, capsys):
        with self.create_executor(make_classifiers(), progress=True) as executor:
            executor.run_round(3)
            executor.run_round(9)
        output = capsys.readouterr().err
        assert output.count("| 0/") == 1
        assert "| 6/18" in output

    def test_collecting_results_does_not_repeat_warnings(self):
        models = {"unconverged": LogisticRegression(max_iter=1), "bayes": GaussianNB()}
        recorder = warnings.catch_warnings(record=True, action="always")
        with recorder as caught, self.create_executor(models) as executor:
            for n_splits in (3, 6):
                executor.run_round(n_splits)
                executor.collect_results()
        (warning,) = [record for record in caught if record.category is ConvergenceWarning]
        assert "in 6 fits of 'unconverged'" in str(warning.message)


def test_equal_factory_models_are_identical():
    def create_model():
        class Local(GaussianNB):
            pass

        return Local()

    assert skc.compare({"a": create_model(), "b": create_model()}, X, y, cv=FOLDS).interval == (
        0,
        0,
    )

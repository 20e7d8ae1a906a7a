"""Racing stops fitting a model once it is unlikely to finish first."""

import pickle
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skcompare as skc
from skcompare._core.provenance import Racing
from skcompare._inference.designs.race import RaceAnalysis
from skcompare._sequential.elimination import InterimAnalysis
from tests.helpers import (
    ColumnClassifier,
    LoggingClassifier,
    get_report_text,
    get_values,
    make_classification_data,
    make_unfittable_models,
)

pytestmark = pytest.mark.min_sklearn

N_SAMPLES = 1000
Y_TRUE = np.random.default_rng(0).normal(size=N_SAMPLES)
FEATURES = np.column_stack([np.arange(N_SAMPLES), Y_TRUE])
MAE = "neg_mean_absolute_error"


class Scripted(RegressorMixin, BaseEstimator):
    """Has normal errors with `sd`, or with the sd in `on_fold` for that fold. None raises."""

    def __init__(self, sd=1.0, on_fold=(), name=0, random_state=None):
        self.sd, self.on_fold, self.name, self.random_state = sd, on_fold, name, random_state

    def fit(self, X, y):
        fold = np.setdiff1d(np.arange(N_SAMPLES), X[:, 0]).min(initial=N_SAMPLES) * 5 // N_SAMPLES
        self.sd_ = dict(self.on_fold).get(fold, self.sd) + 0
        return self

    def predict(self, X):
        rng = np.random.default_rng([self.random_state, self.name])
        return X[:, 1] + rng.normal(0, self.sd_, len(X))


class RandomFolds(KFold):
    """Consecutive folds, which `Scripted` can identify, that declare themselves to be random."""

    def __init__(self):
        super().__init__(5, shuffle=True, random_state=0)

    def split(self, X, y=None, groups=None):
        return KFold(5).split(X)


FOLDS = RandomFolds()


class Other(Scripted):
    pass


def create_candidates(**overrides):
    """Return two similar models and eight much worse ones, updated with `overrides`."""
    sds = {"best": 1.0, "close": 1.02} | {f"poor {i}": 2 + i / 10 for i in range(8)}
    return {name: Scripted(sd, name=i) for i, (name, sd) in enumerate(sds.items())} | overrides


def run_race(models, **options):
    return skc.compare(
        models, FEATURES, Y_TRUE, **{"race": True, "scoring": MAE, "cv": FOLDS} | options
    )


@pytest.fixture(scope="module")
def result():
    return run_race(create_candidates())


def test_poor_models_are_eliminated_early(result):
    assert set(result.contenders) == {"best", "close"}
    assert result.n_fits["best"] == 5
    assert sorted(result.n_fits.values())[:5] == [1] * 5
    assert sum(result.n_fits.values()) < 25


def test_report_shows_fit_counts(result):
    lines = str(result).splitlines()
    for model, n_fits in result.n_fits.items():
        line = next(line for line in lines if line.startswith(model))
        assert line.split()[-3] == str(n_fits)
    assert f"It took {sum(result.n_fits.values())} of 50 fits." in get_report_text(result)
    assert "Not shown: 7 more, all ruled out." in result.to_markdown(max_models=3)
    assert "A model was stopped once" in result.describe()


def test_report_sorts_eliminated_models_by_difference(result):
    eliminated = [model for model in result.summary() if result.n_fits[model] < 5]
    differences = [result.pair(result.best, model).difference for model in eliminated]
    assert len({result.n_fits[model] for model in eliminated}) > 1
    assert differences == sorted(differences)
    for model in eliminated:
        assert f"{model} +" in get_report_text(result)


def test_n_fits_counts_every_fit(tmp_path):
    log = tmp_path / "log"
    smoothing = dict(zip("abcdef", [0, 1e3, 1e4, 1e5, 1e6, 1e7], strict=True))
    models = {
        m: LoggingClassifier(str(log), m, var_smoothing=value) for m, value in smoothing.items()
    }
    result = skc.compare(models, *make_classification_data(2000), race=True, scoring="neg_log_loss")
    assert result.n_fits == {model: log.read_text().count(model) for model in models}
    assert len(log.read_text()) < 5 * len(models)


def test_scores_match_first_sklearn_splits():
    X, y = make_classification_data(600)
    models = {"bayes": GaussianNB(), "dummy": DummyClassifier()}
    result = skc.compare(models, X, y, race=True)
    assert result.n_fits["bayes"] == 5 > result.n_fits["dummy"]
    for name, scores in result.scores().items():
        expected = cross_val_score(models[name], X, y, cv=result.splits)
        assert scores == pytest.approx(expected[: len(scores)])


def test_pairs_use_their_common_splits(result):
    by_fits = {n_fits: model for model, n_fits in result.n_fits.items()}
    one, two = result.pair("best", by_fits[1]), result.pair("best", by_fits[2])
    assert (one.n_rows, two.n_rows) == (200, 400)
    assert result.pair("best", "close").n_rows == 200 * result.n_fits["close"]
    assert one.score_a == result.scores()["best"][0]
    assert (one.verdict, two.verdict) == ("better", "better")

    pair = {model: create_candidates()[model] for model in ("best", by_fits[2])}
    unraced = run_race(pair, race=False, cv=result.splits[:2])
    assert two.difference == unraced.difference
    assert two.interval.low <= unraced.interval.low < unraced.interval.high <= two.interval.high


def test_comparator_keeps_unbeaten_first_model():
    models = {"close": None} | create_candidates()
    comparator = skc.ComparatorCV(models, race=True, scoring=MAE, cv=FOLDS).fit(FEATURES, Y_TRUE)
    assert comparator.best_name_ == "close"
    assert min(comparator.comparison_.n_fits.values()) == 1


def test_sole_class_member_survives_outlier_fit():
    result = run_race(create_candidates(outlier=Other(0.3, [(0, 2.35)], name=20)))
    assert result.best == "outlier"


def test_lowest_score_gets_a_second_split():
    result = run_race(create_candidates(unlucky=Scripted(0.1, [(0, 3.5)], name=20)))
    assert result.best == "unlucky"


def test_measured_training_variance_resumes_stopped_models():
    """The first fit of "unlucky" is neither the best nor among the worst of the stopped ones."""
    unlucky = Scripted(0.3, [(0, 2.35)], name=20)
    assert run_race(create_candidates(unlucky=unlucky)).n_fits["unlucky"] == 1
    unstable = Scripted(1.02, [(1, 4.0), (3, 4.0)], name=1)
    assert run_race(create_candidates(unlucky=unlucky, close=unstable)).best == "unlucky"


def test_stopped_model_stays_a_contender_unless_rejected():
    models = {name: Scripted(1 + name / 100, name=name) for name in range(40)}
    result = run_race(models)
    stopped = {model for model, n_fits in result.n_fits.items() if n_fits < 5}
    assert stopped & set(result.contenders)
    assert stopped - set(result.contenders)
    for model, row in result.leaderboard().iterrows():
        assert (row.gap_high >= 0) == (model in result.contenders)


@pytest.mark.parametrize("cv", [5, list(KFold(5).split(FEATURES))], ids=["integer", "list"])
def test_unshuffled_folds_finish_one_control(cv):
    n_fits = run_race(create_candidates(), cv=cv).n_fits
    assert sum(count == 5 for model, count in n_fits.items() if model.startswith("poor")) == 1
    assert sum(n_fits.values()) < 28


def test_baseline_has_every_split():
    result = run_race(create_candidates(), baseline="poor 3")
    assert result.n_fits["poor 3"] == 5 > result.n_fits["poor 4"]


def test_win_probability_matches_simulation():
    """Draw the remaining splits of two models whose per-sample differences are normal."""
    rng = np.random.default_rng(0)
    n_test, n_observed, n_splits = 2000, 2, 5
    deficits = rng.normal(size=(n_observed, n_test))
    deficits += 0.012 - deficits.mean(axis=1, keepdims=True)
    errors = {"leader": np.full(deficits.size, 10.0), "other": 10 + deficits.ravel()}
    # Further models give the pooled variance so many degrees of freedom that t is about normal.
    errors |= {f"copy {index}": errors["other"] for index in range(40)}
    folds = PredefinedSplit(np.repeat(np.arange(n_observed), n_test))
    result = skc.compare_predictions(np.zeros(deficits.size), errors, cv=folds, scoring=MAE)
    racing = Racing(MAE, dict.fromkeys(errors, "Model"), checks_drift=False)
    race = RaceAnalysis(replace(result._results, racing=racing), MAE, result._options)

    split_sd = deficits.std() / n_test**0.5
    true_deficits = rng.normal(0.012, split_sd / n_observed**0.5, 200_000)
    later = rng.normal(true_deficits, split_sd, (n_splits - n_observed, len(true_deficits)))
    expected = np.mean(n_observed * 0.012 + later.sum(axis=0) < 0)
    actual = InterimAnalysis(race, n_splits).compute_win_probability("other")
    assert actual == pytest.approx(expected, abs=0.005)


def test_leader_with_numeric_error_score_voids_eliminations():
    result = run_race(
        create_candidates(failing=Scripted(0.1, [(4, None)], name=20)), error_score=-9
    )
    assert result.best in ("best", "close")


class NoisyFit(RegressorMixin, BaseEstimator):
    """Has an error that varies far more between fits than between samples."""

    def __init__(self, name=0, random_state=None):
        self.name, self.random_state = name, random_state

    def fit(self, X, y):
        self.error_ = np.random.default_rng([self.random_state, self.name]).normal(10)
        return self

    def predict(self, X):
        return X[:, 1] + self.error_ + 0.01 * np.sin(X[:, 0] * self.name)


@pytest.mark.slow
@pytest.mark.simulation
def test_error_rate_with_many_equal_models():
    """Each model is truly best, so at most a fraction alpha may be ruled out."""
    models = {name: NoisyFit(name) for name in range(24)}
    options = {"race": True, "scoring": MAE}
    results = [
        skc.compare(models, FEATURES[:100], Y_TRUE[:100], random_state=seed, **options)
        for seed in range(20)
    ]
    assert np.mean([1 - len(result.contenders) / 24 for result in results]) <= 0.05


@pytest.mark.slow
@pytest.mark.simulation
def test_error_rate_over_many_interim_analyses():
    models = {name: NoisyFit(name) for name in range(2)}
    options = {"race": True, "scoring": MAE, "cv": KFold(25, shuffle=True, random_state=0)}
    results = [
        skc.compare(models, FEATURES[:100], Y_TRUE[:100], random_state=seed, **options)
        for seed in range(60)
    ]
    assert np.mean([1 - len(result.contenders) / 2 for result in results]) <= 0.05


def test_two_samples_eliminate_no_model():
    y = np.arange(50) % 2
    is_wrong = np.column_stack([np.arange(50) >= 40, np.arange(50) < 2])
    models = {"early": ColumnClassifier(0), "best": ColumnClassifier(1)}
    assert skc.compare(models, y[:, None] ^ is_wrong, y, cv=LeaveOneOut(), race=True).best == "best"


def test_report_names_the_raced_metric(result):
    text = " ".join(str(result.retest(scoring=[MAE, "r2"])).split())
    assert "It was stopped for its MAE" in text


def test_failed_leader_voids_eliminations():
    result = run_race(
        create_candidates(failing=Scripted(0.1, [(3, None)], name=20)), error_score=np.nan
    )
    failure = get_values(result, "model_failed")
    assert (failure["model"], failure["n_failed"], failure["n_fits"]) == ("failing", 1, 4)
    assert set(result.contenders) == {"best", "close"}
    assert result.n_fits[result.best] == 5


@pytest.mark.parametrize("fold", [0, 1, 4])
@pytest.mark.parametrize("error_score", [np.nan, -9.0])
def test_race_continues_after_a_failure(fold, error_score):
    result = run_race(
        create_candidates(failing=Scripted(1.0, [(fold, None)], name=20)), error_score=error_score
    )
    assert result.best in ("best", "close")
    assert "failing" not in result.models


def test_too_few_remaining_models_raise():
    with pytest.raises(ValueError, match="Fewer than 2 models are left"):
        run_race({"a": Scripted(None), "b": Scripted(None)}, error_score=np.nan)


@pytest.mark.parametrize(
    ("options", "n_fits"),
    [
        ({"cv": None}, 5),
        ({"cv": None, "repeats": 3}, 15),
        ({"cv": None, "groups": np.arange(N_SAMPLES) // 10}, 5),
        ({"seeds": 2}, 10),
        ({"sample_weight": 1 + np.arange(N_SAMPLES) % 3}, 5),
        ({"cv": 2}, 2),
        ({"cv": ShuffleSplit(60, test_size=0.05)}, 60),
        ({"baseline": "poor 3"}, 5),
        ({"margin": 0.2}, 5),
        ({"alternative": "less"}, 5),
        ({"scoring": make_scorer(median_absolute_error, greater_is_better=False)}, 5),
        ({"scoring": lambda model, X, y: {"custom": -np.abs(model.predict(X) - y).mean()}}, 5),
    ],
    ids=lambda value: str(list(value)) if isinstance(value, dict) else None,
)
def test_race_supports_other_options(options, n_fits):
    result = run_race(create_candidates(), **options)
    assert set(result.contenders) <= {"best", "close"}
    assert result.n_fits[result.best] == n_fits > min(result.n_fits.values())
    assert not result.to_frame()[["pvalue", "low", "high", "effect_size"]].isna().any(axis=None)
    assert get_report_text(pickle.loads(pickle.dumps(result))) == get_report_text(result)


def test_leave_one_out_is_analyzed_in_batches():
    X, y = make_classification_data(100)
    models = {"bayes": GaussianNB(), "control": DummyClassifier(), "dummy": DummyClassifier()}
    n_fits = skc.compare(models, X, y, cv=LeaveOneOut(), race=True).n_fits
    assert n_fits["bayes"] == 100 > n_fits["dummy"]
    assert n_fits["dummy"] % 4 == 0


def test_shared_steps_are_fitted_once_per_split():
    sizes = []
    step = FunctionTransformer(lambda X: sizes.append(len(X)) or X)
    result = run_race(
        {name: make_pipeline(step, model) for name, model in create_candidates().items()}
    )
    assert min(result.n_fits.values()) == 1
    assert sizes.count(800) == 5


def test_result_is_independent_of_workers_and_cache(result, tmp_path):
    run_race(create_candidates(), race=False, memory=tmp_path)
    assert get_report_text(run_race(create_candidates(), memory=tmp_path)) == get_report_text(
        result
    )
    with joblib.parallel_config("threading"):
        assert get_report_text(run_race(create_candidates(), n_jobs=32)) == get_report_text(result)


def test_progress_total_excludes_eliminated_models(capsys):
    result = run_race(create_candidates(), progress=True)
    output = capsys.readouterr().err
    assert "| 0/50" in output
    assert f"/{sum(result.n_fits.values())} " in output


def test_retest_accepts_metrics_but_not_tests(result):
    retested = result.retest(scoring="r2")
    assert retested.n_fits == result.n_fits
    assert retested.pair("best", "poor 7").verdict == "better"
    with pytest.raises(ValueError, match="needs every model on all splits"):
        result.retest(test="corrected_t")


def test_stricter_alpha_retests_eliminated_models(result):
    assert len(result.retest(alpha=1e-30).contenders) > len(result.contenders)


@pytest.mark.parametrize("plot_type", ["differences", "scores", "matrix", "distribution"])
def test_race_can_be_plotted(result, plot_type):
    assert result.plot(plot_type).has_data()
    assert run_race(create_candidates(close=Scripted(3.0, name=1))).plot(plot_type).has_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "5x2cv_t"}, "race=True supports only the default test"),
        ({"cv": TimeSeriesSplit()}, "This cv is for time order"),
        ({"cv": ShuffleSplit(1)}, "This cv is for one test set"),
        ({"per_class": True}, "leave race out"),
        ({"by": np.arange(120) % 2}, "leave race out"),
        ({"race": "yes"}, "Unknown race"),
    ],
)
def test_invalid_race_raises_before_fitting(options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare(
            make_unfittable_models(), *make_classification_data(), **{"race": True} | options
        )

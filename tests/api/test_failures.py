"""A candidate that failed or is infeasible never wins, on any entry point."""

import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, zero_one_loss
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    LeaveOneOut,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import get_values, make_regression_data

pytestmark = pytest.mark.filterwarnings("ignore")

X, y = make_regression_data(100)
FOLDS = KFold(10)
MAE = "neg_mean_absolute_error"
IRIS = load_iris(return_X_y=True)


class Failing(Ridge):
    """The best model, but for an error in `method` on the split that tests the last sample."""

    def __init__(self, method="fit"):
        super().__init__(alpha=1e-3)
        self.method = method

    def fit(self, X_train, y_train):
        if self.method == "fit" and X[-1, 0] not in X_train[:, 0]:
            raise ValueError("The fit failed.")
        return super().fit(X_train, y_train)

    def predict(self, X_test):
        if self.method == "predict" and X[-1, 0] in X_test[:, 0]:
            raise ValueError("The prediction failed.")
        return super().predict(X_test)


def make_models(method):
    return {"failing": Failing(method), "ridge": Ridge(100), "mean": DummyRegressor()}


def fit_search(models, **options):
    grid = {"model": list(models.values())}
    return GridSearchCV(Pipeline([("model", Ridge())]), grid, cv=FOLDS, **options).fit(X, y)


@pytest.fixture(params=["fit", "predict"])
def models(request):
    return make_models(request.param)


#: An `error_score` that is optimal, too mild, of the wrong sign, a real penalty, or NaN.
@pytest.fixture(params=[(MAE, 0), ("r2", 0), (MAE, 1000), (MAE, -100), ("r2", np.nan)], ids=str)
def options(request):
    return dict(zip(["scoring", "error_score"], request.param, strict=True))


@pytest.mark.parametrize("race", [False, True])
def test_compare_excludes_a_failed_model(models, options, race):
    result = skc.compare(models, X, y, cv=FOLDS, race=race, **options)
    assert (result.best, result.models) == ("ridge", ("ridge", "mean"))
    assert "failing" not in result.contenders
    assert get_values(result, "model_failed")["model"] == "failing"


def test_failure_does_not_affect_other_pairs(models, options):
    result = skc.compare(models, X, y, cv=FOLDS, **options)
    del models["failing"]
    assert result.pair() == skc.compare(models, X, y, cv=FOLDS, **options).pair()


def test_scores_contain_numeric_error_score(models):
    options = {"cv": FOLDS, "scoring": MAE, "error_score": 0}
    expected = cross_val_score(models["failing"], X, y, **options)
    assert skc.compare(models, X, y, **options).scores()["failing"] == pytest.approx(expected)


def test_comparator_does_not_keep_a_failed_incumbent(models, options):
    assert skc.ComparatorCV(models, cv=FOLDS, **options).fit(X, y).best_name_ == "ridge"


def test_compare_search_excludes_a_failed_candidate(models, options):
    search = fit_search(models, refit=False, **options)
    if not np.isnan(options["error_score"]):
        assert search.best_index_ == 0
    result = skc.compare_search(search)
    assert result.candidates[result.best] == 1
    assert sorted(result.candidates.values()) == [1, 2]


def test_simplest_within_excludes_a_failed_candidate(models, options):
    refit = skc.simplest_within(1e4, cv=FOLDS, error_score=options["error_score"])
    assert fit_search(models, refit=refit, **options).best_index_ == 1


@pytest.mark.parametrize(("scoring", "error_score"), [(MAE, 0), (MAE, 1000), ("r2", np.nan)])
def test_simplest_within_infers_the_error_score(models, scoring, error_score):
    refit = skc.simplest_within(1e4, cv=FOLDS)
    assert (
        fit_search(models, refit=refit, scoring=scoring, error_score=error_score).best_index_ == 1
    )


def test_simplest_within_skips_zero_error_score():
    models = {"failing": Failing("predict"), "ridge": Ridge()}
    refit = skc.simplest_within(1e4, cv=FOLDS)
    assert fit_search(models, refit=refit, scoring="r2", error_score=0).best_index_ == 1


def test_score_datasets_has_nan_for_a_failure(models, options):
    table = skc.score_datasets(models, {"numbers": (X, y)}, cv=FOLDS, **options)
    assert table.isna().to_numpy().tolist() == [[True, False, False]]


@pytest.mark.parametrize("names", [(), ("failing", "ridge")])
def test_gate_fails_a_failed_challenger(models, options, names):
    result = skc.compare(models, X, y, cv=FOLDS, **options)
    with pytest.raises(AssertionError, match="'failing' failed on split 10"):
        skc.assert_not_worse(result, *names, margin=1e4)
    skc.assert_not_worse(result, "ridge", "mean", margin=1e4)


@pytest.mark.parametrize(
    "extra_options",
    [{}, {"race": True}, {"baseline": "ridge", "margin": 1}, {"by": np.arange(100) % 2}],
    ids=lambda extra_options: str(list(extra_options)),
)
def test_only_remaining_model_is_reported(extra_options):
    models = {"failing": Failing(), "ridge": Ridge(100)}
    result = skc.compare(models, X, y, scoring=[MAE, "r2"], error_score=0, **extra_options)
    assert (result.best, result.contenders, result.regret_bound) == ("ridge", ("ridge",), 0)
    assert result.leaderboard().index.tolist() == ["ridge"]
    assert result.to_dict()["metrics"]["r2"]["best"] == "ridge"
    copy = pickle.loads(pickle.dumps(result.retest(alpha=0.1)))
    for text in (str(copy), result.to_html(), result.to_markdown(), result.to_latex()):
        assert "Pick ridge, the only model with a result." in text
    with pytest.raises(ValueError, match="no pair to compare"):
        result.pair(metric="r2")


def test_perfect_loss_is_not_a_failure():
    scoring = make_scorer(zero_one_loss, greater_is_better=False)
    grid = {"max_depth": [1, 3]}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, scoring=scoring, cv=10)
    search.set_params(error_score=0).fit(*IRIS)
    assert search.cv_results_["split0_test_score"][1] == 0
    assert skc.compare_search(search).best == "max_depth=3"
    assert skc.compare_search(search.cv_results_, cv=10).best == "max_depth=3"


def test_leave_one_out_zeros_are_not_failures():
    grid = {"max_depth": [1, 2, 3]}
    search = GridSearchCV(DecisionTreeClassifier(), grid, cv=LeaveOneOut(), error_score=0)
    assert len(skc.compare_search(search.fit(IRIS[0][::4], IRIS[1][::4])).models) == 3


def run_study(objective):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.BruteForceSampler(0))
    study.optimize(objective)
    return study


def score_trial(trial):
    alpha = trial.suggest_categorical("alpha", [1, 30, 100, 300])
    return alpha, cross_val_score(Ridge(alpha), X, y, cv=FOLDS)


def test_infeasible_trial_is_excluded():
    def evaluate(trial):
        alpha, scores = score_trial(trial)
        trial.set_constraint("min_alpha", 100 - alpha)
        for fold, score in enumerate(scores):
            trial.report(score, fold)
        return scores.mean()

    study = run_study(evaluate)
    result = skc.compare_search(study, cv=FOLDS)
    assert result.candidates[result.best] == study.best_trial.number
    assert set(result.models) == {"alpha=100", "alpha=300"}
    infeasible = [trial.number for trial in study.trials if trial.params["alpha"] < 100]
    assert get_values(result, "infeasible_trials") == {"trials": infeasible}


def test_user_attrs_error_has_working_remedy():
    def evaluate(trial):
        _, scores = score_trial(trial)
        trial.set_user_attr("folds", scores.tolist())
        return scores.mean()

    study = run_study(evaluate)
    with pytest.raises(ValueError, match="user_attrs") as caught:
        skc.compare_search(study, cv=FOLDS)
    call = str(caught.value).partition("user_attrs, call ")[2].partition(" with their key")[0]
    result = eval(f"skc.{call}", {"skc": skc, "study": study, "key": "folds", "cv": FOLDS})
    assert result.best == str(study.best_trial.number)


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda frame: frame.sort_values("mean_test_score"),
        lambda frame: frame[frame.param_max_depth > 1],
        lambda frame: frame[::-1].to_dict(),
    ],
    ids=["sorted", "filtered", "dict"],
)
def test_candidates_follow_the_frame_index(rearrange):
    grid = {"max_depth": [1, 2, 50, 60]}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid).fit(*IRIS)
    frame = pd.DataFrame(search.cv_results_)
    result = skc.compare_search(rearrange(frame), cv=5)
    assert result.candidates[result.best] == search.best_index_
    for name, index in result.candidates.items():
        assert name == f"max_depth={frame['params'][index]['max_depth']}"
        assert result.summary()[name].fit_time == frame["mean_fit_time"][index]


def test_last_halving_round_suggests_all_cv_results():
    grid = {"max_depth": range(1, 10)}
    search = HalvingGridSearchCV(DecisionTreeClassifier(), grid, cv=2, random_state=0).fit(*IRIS)
    with pytest.raises(ValueError, match="all_cv_results_"):
        skc.compare_search(search.cv_results_, cv=2)
    assert len(skc.compare_search(search.all_cv_results_, cv=2).models) == 3


def test_negated_zero_count_is_not_a_failure():
    scorer = make_scorer(lambda y, y_pred: int(np.sum(y != y_pred)), greater_is_better=False)
    tree = DecisionTreeClassifier(random_state=0)
    refit = skc.simplest_within(0.01, "max_depth")
    search = GridSearchCV(tree, {"max_depth": [1, 4]}, scoring=scorer, refit=refit).fit(*IRIS)
    assert search.best_params_ == {"max_depth": 4}
    assert skc.compare_search(search.cv_results_, cv=5).best == "max_depth=4"

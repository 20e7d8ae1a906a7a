"""A stopped model resumes once the later splits of a race no longer support its stop."""

import re

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skcompare as skc
from tests.helpers import (
    ColumnClassifier,
    LoggingClassifier,
    get_report_text,
    make_classification_data,
)

MSE = "neg_mean_squared_error"
N_SAMPLES = 1000
TIME = np.arange(N_SAMPLES) / N_SAMPLES


def make_linear_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N_SAMPLES, 4))
    return X, X @ [1, 1, 1, 0] + 0.5 * rng.normal(size=N_SAMPLES)


def make_trees_and_linear():
    trees = {f"depth {depth}": DecisionTreeRegressor(max_depth=depth) for depth in (7, 5, 3)}
    return trees | {"linear": LinearRegression()}


def make_feature_outlier(seed):
    X, y = make_linear_data(seed)
    X[seed, 3] = 99999
    return make_trees_and_linear(), X, y, {"repeats": 1}


def make_outlier_with_model_scorer(seed):
    models, X, y, _ = make_feature_outlier(seed)
    return models, X, y, {"repeats": 2, "scoring": lambda model, X, y: model.score(X, y)}


def make_target_outlier(seed):
    X, y = make_linear_data(seed)
    y[seed] = 3000
    return make_trees_and_linear(), X, y, {"repeats": 1, "scoring": "neg_mean_absolute_error"}


def make_late_signal(seed):
    X, y = make_linear_data(seed)
    y = X[:, 0] * np.where(TIME < 0.6, 0, 2) + 0.3 * X[:, 3] ** 2
    models = {"mean": DummyRegressor(), "linear": LinearRegression()}
    return models, X, y, {"cv": 5, "scoring": MSE}


def make_sign_flip(seed):
    """Return a scenario whose leader ignores the drifting feature, so its scores are constant."""
    X, _ = make_linear_data(seed)
    y = X[:, 0] * np.where(TIME < 0.2, -1, 1) + X[:, 1] + 0.3 * X[:, 2]
    stable = make_pipeline(FunctionTransformer(lambda X: X[:, 1:2]), Ridge())
    models = {"stable": stable} | {f"alpha {alpha}": Ridge(alpha) for alpha in (1, 100, 300, 1000)}
    return models, X[:, :2], y, {"cv": 10, "scoring": MSE}


def make_sign_flip_by_site(seed):
    """Return `make_sign_flip` with shuffled samples, and folds that keep the time order."""
    models, X, y, options = make_sign_flip(seed)
    order = np.random.default_rng(seed).permutation(N_SAMPLES)
    return models, X[order], y[order], options | {"cv": PredefinedSplit(order // 100)}


SCENARIOS = [
    make_feature_outlier,
    make_outlier_with_model_scorer,
    make_target_outlier,
    make_late_signal,
    make_sign_flip,
    make_sign_flip_by_site,
]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("make_scenario", SCENARIOS)
def test_race_matches_best_of_full_run(make_scenario, seed):
    models, X, y, options = make_scenario(seed)
    full = skc.compare(models, X, y, **options)
    race = skc.compare(models, X, y, race=True, **options)
    assert race.best == full.best
    np.testing.assert_array_equal(race.scores()[race.best], full.scores()[full.best])


@pytest.fixture(scope="module")
def collapse():
    """Return models and data where the linear model is best, until a sentinel in the last fold."""
    X, y = make_linear_data(0)
    X[-1, 3] = 99999
    return make_trees_and_linear(), X, y


def test_comparator_does_not_refit_a_collapsed_leader(collapse):
    models, X, y = collapse
    expected = skc.ComparatorCV(models, cv=5).fit(X, y).best_name_
    assert skc.ComparatorCV(models, cv=5, race=True).fit(X, y).best_name_ == expected == "depth 7"


@pytest.mark.parametrize("incumbent", ["depth 7", "depth 5", "depth 3"])
def test_gate_rejects_collapsed_leader(collapse, incumbent):
    result = skc.compare(*collapse, cv=5, race=True)
    assert result.pair("linear", incumbent).verdict == "inconclusive"
    with pytest.raises(AssertionError):
        skc.assert_not_worse(result, "linear", incumbent, margin=0.01)


class Stored(ColumnClassifier):
    """A regressor that predicts one column of X."""

    def __sklearn_tags__(self):
        return DummyRegressor().__sklearn_tags__()

    def fit(self, X, y):
        return self


def compare_errors(errors, **options):
    """Race models whose prediction errors are the arrays in `errors`, on listed random folds."""
    y = np.random.default_rng(1).normal(size=N_SAMPLES)
    X = np.column_stack([y + error for error in errors.values()])
    models = {name: Stored(index) for index, name in enumerate(errors)}
    return skc.compare(models, X, y, **{"scoring": MSE, "cv": FOLDS} | options)


FOLDS = KFold(5, shuffle=True, random_state=0)
LAST_FOLD = list(FOLDS.split(TIME))[-1][1]


def test_one_outlier_decides_between_close_models():
    """The outlier's effect exceeds the difference, but is under 3 standard errors."""
    noise = np.random.default_rng(0).normal(size=N_SAMPLES)
    errors = {"fragile": noise.copy(), "robust": 1.01 * noise}
    assert compare_errors(errors, race=True).n_fits["robust"] < 5
    errors["fragile"][LAST_FOLD[0]] = 9
    assert compare_errors(errors, race=True).best == compare_errors(errors).best == "robust"


def test_second_metric_accounts_for_hidden_collapse():
    noise = np.random.default_rng(0).normal(size=N_SAMPLES)
    errors = {"fragile": noise.copy(), "robust": 2 * noise}
    errors["fragile"][LAST_FOLD[0]] = 100
    scoring = ["neg_median_absolute_error", MSE]
    result = compare_errors(errors, race=True, scoring=scoring)
    assert result.n_fits["robust"] < 5
    pair = result.pair("fragile", "robust", MSE)
    full_difference = compare_errors(errors).difference
    assert pair.verdict == "inconclusive"
    assert pair.interval.low < full_difference < 0


def test_improving_leader_does_not_widen_the_contenders():
    """All models share a hard first fold, so only the lower end of each interval must move."""
    noise = np.random.default_rng(0).normal(size=N_SAMPLES)
    errors = {
        str(bias): 20.0 * (TIME < 0.2) + 10 + bias + np.roll(noise, bias) for bias in range(8)
    }
    result = compare_errors(errors, race=True, cv=5, scoring="neg_mean_absolute_error")
    assert min(result.n_fits.values()) == 1
    assert result.contenders == ("0",)


def test_eliminated_model_can_win_another_metric():
    X, y = make_classification(3000, 8, n_informative=4, flip_y=0.1, random_state=0)
    models = {f"d{depth}": DecisionTreeClassifier(max_depth=depth) for depth in (3, 12)}
    result = skc.compare(models, X, y, race=True, scoring="accuracy")
    assert (result.best, result.n_fits["d3"] < 5) == ("d12", True)

    retested = result.retest(scoring="neg_log_loss")
    assert (retested.best, retested.contenders) == ("d3", ("d3",))
    assert str(retested).startswith("Pick d3,")
    result = result.retest(scoring=["accuracy", "neg_log_loss"])
    cells = dict(re.findall(r"\(.\) (d\d+) & (.*)", result.to_latex()))
    is_boldface = {m: ["mathbf" in cell for cell in row.split("&")[:2]] for m, row in cells.items()}
    assert is_boldface == {"d12": [True, False], "d3": [False, True]}


@pytest.mark.parametrize("cv", [5, FOLDS, None], ids=str)
def test_report_counts_every_fit(tmp_path, cv):
    log = tmp_path / "log"
    smoothing = dict(zip("abcdef", [0, 1e3, 1e4, 1e5, 1e6, 1e7], strict=True))
    models = {
        m: LoggingClassifier(str(log), m, var_smoothing=value) for m, value in smoothing.items()
    }
    result = skc.compare(
        models, *make_classification_data(2000), race=True, scoring="neg_log_loss", cv=cv
    )
    n_fits = re.search(r"It took (\d+) of 30 fits", get_report_text(result)).group(1)
    assert int(n_fits) == len(log.read_text()) < 30


def test_second_metric_leader_is_resumed():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(3000, 3))
    y = 0.3 * X[:, 0] + rng.exponential(size=3000) ** 2
    X[rng.integers(3000), 2] = 99999
    median = DummyRegressor(strategy="median")
    models = {"median": median, "linear": LinearRegression()}
    cv = KFold(10, shuffle=True, random_state=3)
    options = {"scoring": ["neg_mean_absolute_error", "r2"], "cv": cv}
    raced, full = (skc.compare(models, X, y, race=race, **options) for race in (True, False))
    assert raced.retest(scoring="r2").best == full.retest(scoring="r2").best == "median"


@pytest.mark.parametrize("folds", [[4, 5, 7, 8, 9], [7, 8, 9]])
def test_controls_detect_late_informative_feature(folds):
    rng = np.random.default_rng(0)
    y = rng.normal(size=5000)
    X = np.c_[y + 2 * rng.normal(size=5000), y * np.isin(np.arange(5000) // 500, folds)]
    models = {
        name: make_pipeline(FunctionTransformer(np.take, kw_args=columns), LinearRegression())
        for name, columns in [
            ("old", {"indices": [0], "axis": 1}),
            ("new", {"indices": [1], "axis": 1}),
        ]
    }
    assert skc.compare(models, X, y, cv=10, race=True).best == "new"

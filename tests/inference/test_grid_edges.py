"""The diagnostic on a best candidate at the edge of the searched range."""

import json
from dataclasses import replace

import numpy as np
import optuna
import pytest
from scipy.stats import loguniform, uniform
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    ParameterGrid,
    ParameterSampler,
)

import skcompare as skc
from skcompare._comparison import build_comparison
from tests.helpers import (
    compare_candidates,
    compare_losses_as_search,
    get_codes,
    get_values,
    make_regression_data,
)


def get_edges(result):
    """Return the (parameter, value, side) of each edge that `result` reports."""
    if "best_at_grid_edge" not in get_codes(result):
        return []
    return [tuple(edge.values()) for edge in get_values(result, "best_at_grid_edge")["edges"]]


@pytest.mark.parametrize(
    ("name", "values", "best", "side"),
    [
        ("C", [1, 10, 100], 1, "lower"),
        ("svc__C", [1, 10, 100], 100, "upper"),
        ("C", [10, 100, 1], 100, "upper"),
        ("C", [0.01, 0.1, 1.0], 1.0, "upper"),
        ("C", [1, 10, 100], 10, None),
        ("C", [1, 10], 10, None),
        ("C", [1, 10, 100, np.inf], 100, None),
        ("C", np.logspace(0, 3, 40), np.logspace(0, 3, 40)[-2], None),
        ("gamma", ["scale", 0.1, 1, 10], 10, "upper"),
        ("gamma", ["scale", "auto", 1], 1, None),
        ("max_depth", np.arange(3, 6), 5, "upper"),
        ("max_depth", [3, 5, None], 5, None),
        ("max_depth", [3, 5, None], None, None),
        ("max_depth", [3, 5, None], 3, "lower"),
        ("max_depth", [-1, 3, 5], 5, None),
        ("max_depth", [-1, 3, 5], -1, None),
        ("max_depth", [-1, 3, 5], 3, "lower"),
        ("max_depth", [0, 3, 5], 5, None),
        ("coef0", [-1, 0, 1], -1, "lower"),
        ("k", [2, 4, 8, "all"], 8, None),
        ("alpha", [0, 0.1, 1], 0, None),
        ("knn__n_neighbors", [1, 3, 5], 1, None),
        ("n_neighbors", [3, 5, 7], 3, "lower"),
        ("min_samples_leaf", [1, 3, 5], 1, None),
        ("min_samples_split", [2, 5, 10], 2, None),
        ("min_child_weight", [1, 3, 5], 1, "lower"),
        ("subsample", [0.6, 0.8, 1.0], 1.0, None),
        ("subsample", [0.5, 0.7, 0.9], 0.9, "upper"),
        ("l1_ratio", [0.5, 0.7, 1 - 1e-16], 1 - 1e-16, None),
        ("max_features", [0.5, 2, 4], 4, None),
        ("random_state", [1, 2, 3], 3, None),
        ("n_jobs", [1, 2, 4], 4, None),
        ("flag", [False, True, 2], 2, None),
    ],
)
def test_single_parameter_edge(name, values, best, side):
    result = compare_candidates(ParameterGrid({name: values}), lambda **p: float(p[name] == best))
    assert get_edges(result) == ([(name, best, side)] if side else [])
    json.dumps([diagnostic.values for diagnostic in result.diagnostics])


def test_inactive_parameter_has_no_edge():
    grid = ParameterGrid({"C": [1, 10, 100], "gamma": [0.1, 1, 10], "max_depth": [3, 5, None]})
    assert get_edges(compare_candidates(grid, lambda C, **_: C)) == [("C", 100, "upper")]


@pytest.mark.parametrize(("kernel", "expected"), [("linear", [("C", 100, "upper")]), ("rbf", [])])
def test_list_of_grids_uses_range_of_best_grid(kernel, expected):
    grids = [
        {"kernel": ["linear"], "C": [1, 10, 100]},
        {"kernel": ["rbf"], "C": [10, 100, 1000], "gamma": [1, 2]},
    ]
    best = kernel, 100
    result = compare_candidates(ParameterGrid(grids), lambda kernel, C, **_: (kernel, C) == best)
    assert get_edges(result) == expected


def test_second_grid_extends_range():
    grids = ParameterGrid([{"C": [1, 10, 100]}, {"C": [1000]}])
    assert get_edges(compare_candidates(grids, lambda C: C == 100)) == []


@pytest.mark.parametrize(("failed", "expected"), [(1000, []), (10, [("C", 1000, "upper")])])
def test_failed_candidate_counts_as_tried(failed, expected):
    grid = ParameterGrid({"C": [1, 10, 100, 1000]})
    result = compare_candidates(grid, lambda C: np.nan if failed == C else C)
    assert get_edges(result) == expected
    unknown = replace(result._results, excluded_params=())
    assert get_edges(build_comparison(unknown, result._options)) == []


def test_random_search_reports_trend_only():
    distributions = {
        "C": loguniform(0.01, 100),
        "tol": uniform(5, 1),
        "subsample": uniform(0.5, 0.5),
    }
    names = []
    for seed in range(30):
        sample = list(ParameterSampler(distributions, 20, random_state=seed))
        by_c = compare_candidates(sample, lambda C, **_: np.log(C))
        assert ("C", max(item["C"] for item in sample), "upper") in get_edges(by_c)
        interior = compare_candidates(sample, lambda C, **_: -abs(np.log(C)))
        limit = compare_candidates(sample, lambda subsample, **_: subsample)
        names += [name for name, *_ in get_edges(interior) + get_edges(limit)]
    assert len(names) <= 6  # Of 180 parameters, none of which has an edge.


def test_continuous_value_near_edge_is_reported():
    values = np.random.default_rng(0).permutation(np.logspace(0, 3, 40))
    best = np.sort(values)[-2]
    result = compare_candidates([{"C": C} for C in values], lambda C: -abs(np.log(C / best)))
    assert get_edges(result) == [("C", best, "upper")]


@pytest.mark.parametrize(("pruned", "expected"), [(None, [("x", 5, "upper")]), (5, [])])
@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_pruned_trial_counts_as_tried(pruned, expected):
    def compute_loss(trial):
        x = trial.suggest_int("x", 1, 5)
        if x == pruned:
            raise optuna.TrialPruned
        for fold in range(3):
            trial.report(10 - x + fold, fold)
        return 11 - x

    study = optuna.create_study(sampler=optuna.samplers.BruteForceSampler(0))
    study.optimize(compute_loss)
    assert get_edges(skc.compare_search(study, cv=3)) == expected


@pytest.mark.parametrize("is_edge", [False, True])
def test_earlier_halving_iterations_count_as_tried(is_edge):
    def score_alpha(model, X, y):
        return model.alpha if is_edge or model.alpha < 9 else 0

    grid = {"alpha": list(range(1, 10))}
    search = HalvingGridSearchCV(Ridge(), grid, scoring=score_alpha, cv=3, min_resources=30)
    search.fit(*make_regression_data())
    expected = [("alpha", 9, "upper")] if is_edge else []
    assert get_edges(skc.compare_search(search)) == expected
    assert get_edges(skc.compare_search(search.all_cv_results_, cv=3)) == expected
    assert get_edges(skc.compare_search(search.cv_results_, cv=3)) == []


def test_first_metric_decides():
    scoring = {"up": lambda model, X, y: model.alpha, "down": lambda model, X, y: -model.alpha}
    search = GridSearchCV(Ridge(), {"alpha": [1, 2, 3]}, scoring=scoring, refit="down")
    result = skc.compare_search(search.fit(*make_regression_data()))
    assert get_edges(result) == [("alpha", 1, "lower")]
    assert get_edges(result.retest(scoring="up")) == [("alpha", 3, "upper")]


def test_race_reports_edge():
    losses = np.random.default_rng(0).normal(10 - np.arange(5), 1, (200, 5))
    result = compare_losses_as_search(losses, race=True, cv=KFold(5))
    assert min(result.n_fits.values()) < 5
    assert get_edges(result) == [("column", 4, "upper")]

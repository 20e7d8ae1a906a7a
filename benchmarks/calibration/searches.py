"""The selection, the contenders and the corrected score of racing searches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, KFold, check_cv

import skcompare as skc
from benchmarks.calibration import candidate_families as families
from benchmarks.calibration.populations import POPULATIONS, Dataset
from benchmarks.calibration.report import format_table
from benchmarks.calibration.scenarios import Scenario
from benchmarks.calibration.search_replay import (
    SCORE_FUNCTIONS,
    compute_mean_scores,
    evaluate_selection,
    replay_search,
)
from benchmarks.workloads import N_SPLITS, WORKLOADS

_MAX_DATASETS = 200
_SPARSE_COEFFICIENTS = np.array([3, 1, -5, 3, 0, 0, 0, 0, 0, 0])
# A full search of a workload takes up to a minute, so it has few data sets and is replayed often.
_WORKLOAD_DATASETS, _WORKLOAD_SAMPLES, _HELD_OUT_SAMPLES, _N_ORDERS = 3, 2000, 5000, 10
_SELECTION_COLUMNS = (
    "same selection",
    "true loss",
    "best is a contender",
    "contenders",
    "evaluated splits",
)


# Cheap candidates on many data sets


@dataclass(frozen=True)
class SearchProblem:
    """A family of candidates on data sets of `n_samples` that `draw_dataset` generates."""

    draw_dataset: Callable
    n_samples: int
    family: Callable
    scoring: str
    #: The number of new samples that score the refit. The fits of the splits share as many.
    n_new_samples: int

    def predict(self, data, train, X_test, seed):
        """Return each candidate's responses for `X_test`, after a fit on `data` at `train`."""
        predictions = self.family(data.X[train], data.y[train], X_test, np.random.default_rng(seed))
        return (predictions > 0.5).astype(int) if self.scoring == "accuracy" else predictions

    def predict_out_of_fold(self, data, splits, seed):
        """Return the responses on `splits`, (n_candidates, n_samples), with seeds from `seed`."""
        responses = [
            self.predict(data, train, data.X[test], seed + index)
            for index, (train, test) in enumerate(splits)
        ]
        return np.hstack(responses)[:, np.concatenate([test for _, test in splits]).argsort()]

    def score_on_new_samples(self, data, train, n_new_samples, seed, rng):
        """Return each candidate's score on new samples, after a fit on `train` with `seed`."""
        new = self.draw_dataset(rng, n_new_samples)
        responses = self.predict(data, train, new.X, seed)
        return SCORE_FUNCTIONS[self.scoring](new.y, responses)

    def compute_nested_score(self, data, cv, responses, rng):
        """Return the nested score of a full search by `cv`, whose outer fits gave `responses`."""
        scores = []
        for train, test in cv.split(data.X, groups=data.groups):
            inner = Dataset(*(None if array is None else array[train] for array in data))
            splits = list(cv.split(inner.X, groups=inner.groups))
            inner_responses = self.predict_out_of_fold(inner, splits, rng.integers(2**31))
            best = compute_mean_scores(inner_responses, inner.y, splits, self.scoring).argmax()
            scores.append(SCORE_FUNCTIONS[self.scoring](data.y[test], responses[:, test])[best])
        return np.mean(scores)


def simulate_search(problem, rng):
    """Run one racing search, and return its outcomes and the errors of three estimated scores."""
    data = problem.draw_dataset(rng, problem.n_samples)
    splitter_class = KFold if data.groups is None else GroupKFold
    cv = splitter_class(N_SPLITS, shuffle=True, random_state=int(rng.integers(2**31)))
    splits = list(cv.split(data.X, groups=data.groups))
    seed = rng.integers(2**31)
    responses = problem.predict_out_of_fold(data, splits, seed)
    search = replay_search(responses, data.y, splits, problem.scoring, groups=data.groups)

    score_fit = partial(problem.score_on_new_samples, data, rng=rng)
    true_scores = [
        score_fit(train, problem.n_new_samples // N_SPLITS, seed + index)
        for index, (train, _) in enumerate(splits)
    ]
    outcomes = evaluate_selection(search, data.y, splits, np.mean(true_scores, axis=0))
    refit_scores = score_fit(slice(None), problem.n_new_samples, seed + N_SPLITS)
    refit_score = refit_scores[search.best_index_]
    estimates = {
        "naive": search.best_score_,
        "corrected": search.corrected_score_,
        "nested": problem.compute_nested_score(data, cv, responses, rng),
    }
    for name, estimate in estimates.items():
        outcomes |= {name: estimate - refit_score, f"{name} squared": (estimate - refit_score) ** 2}
    low, high = search.corrected_score_interval_
    return outcomes | {"covers": low <= refit_score <= high, "length": high - low}


def _draw_sparse_linear(rng, n_samples):
    """Draw a linear model with 10 normal features, of which 6 are irrelevant."""
    X = rng.normal(size=(n_samples, len(_SPARSE_COEFFICIENTS)))
    return Dataset(X, X @ _SPARSE_COEFFICIENTS + 10 * rng.normal(size=n_samples))


def _make_scenario(family_name, population, n_samples, scoring):
    """Create the scenario of the family `family_name` on `n_samples` samples of `population`."""
    family, n_new_samples = {
        "k-NN and ridge": (families.predict_neighbors_and_ridges, 5000),
        "ridge": (families.predict_ridges, 50_000),
        "random networks": (families.predict_random_networks, 20_000),
        "close lassos": (families.predict_close_lassos, 100_000),
    }[family_name]
    is_real = population in POPULATIONS
    draw_dataset = POPULATIONS[population].draw_dataset if is_real else _draw_sparse_linear
    problem = SearchProblem(draw_dataset, n_samples, family, scoring, n_new_samples)
    metric = {"accuracy": "accuracy", _MAE: "MAE", _MSE: "MSE"}[scoring]
    name = f"{family_name}, {population}, {metric}, {n_samples:,} rows"
    return Scenario(name, partial(simulate_search, problem))


_MAE, _MSE = "neg_mean_absolute_error", "neg_mean_squared_error"
SCENARIOS = [
    _make_scenario(*arguments)
    for arguments in [
        ("k-NN and ridge", "insurance", 300, "accuracy"),
        ("k-NN and ridge", "degrees", 300, "accuracy"),
        ("k-NN and ridge", "households", 300, _MAE),
        ("ridge", "injuries", 2000, "accuracy"),
        ("ridge", "degrees", 5000, "accuracy"),
        ("ridge", "patients", 2000, "accuracy"),
        ("ridge", "hotels", 2000, _MSE),
        ("random networks", "degrees", 2000, "accuracy"),
        ("random networks", "households", 2000, _MSE),
        ("close lassos", "sparse linear model", 2000, _MSE),
        ("close lassos", "households", 2000, _MSE),
    ]
]


def format_search_tables(runner, only=""):
    """Tabulate the selection and the corrected score of each scenario whose name has `only`."""
    runner = replace(runner, seeds=runner.seeds[:_MAX_DATASETS])
    rates = {s.name: runner.compute_rates("searches", s) for s in SCENARIOS if only in s.name}
    rows = [[name, *_format_selection(values)] for name, values in rates.items()]
    selection = format_table("Racing searches: selection", ["cell", *_SELECTION_COLUMNS], rows)

    methods = "naive", "corrected", "nested"
    rows = []
    for name, values in rates.items():
        rmses = [values[f"{method} squared"] ** 0.5 for method in methods]
        unit = rmses[1]
        biases = ", ".join(f"{values[method] / unit:+.2f}" for method in methods)
        relative_rmses = ", ".join(f"{rmse / unit:.2f}" for rmse in rmses[::2])
        width = values["length"] / (2 * 1.96 * unit)
        coverage = f"{100 * values['covers']:.1f}"
        rows.append([name, f"{unit:.2g}", biases, relative_rmses, coverage, f"{width:.2f}"])
    header = ["cell", "RMSE", "bias over RMSE: naive, corrected, nested"]
    header += ["relative RMSE: naive, nested", "coverage", "width"]
    return f"{selection}\n\n{format_table('Racing searches: corrected score', header, rows)}"


def _format_selection(rates):
    """Format `rates` for `_SELECTION_COLUMNS`: the loss in standard errors, the others in %."""
    return [
        f"{rates[column]:+z.3f}" if column == "true loss" else f"{100 * rates[column]:.1f}"
        for column in _SELECTION_COLUMNS
    ]


# The searches of the speed benchmark on a few data sets


def simulate_workload(workload, is_shuffled, rng):
    """Evaluate every candidate of `workload` once, and return the mean outcomes of its replays.

    Shuffled folds are replayed in random orders, and the others in their order and in reverse.
    """
    seed = int(rng.integers(2**31))
    (X, y), held_out = workload.load_data(seed, _WORKLOAD_SAMPLES)
    # The held-out samples are in the order of the table, and each fit needs a random subset.
    subset = rng.permutation(len(held_out[1]))[:_HELD_OUT_SAMPLES]
    X_new, y_new = (array[subset] for array in held_out)
    has_classes = is_classifier(workload.estimator)
    cv = workload.create_shuffled_splitter(seed) if is_shuffled else N_SPLITS
    splits = list(check_cv(cv, y, classifier=has_classes).split(X, y))
    scoring = workload.scoring or ("accuracy" if has_classes else "r2")
    models = [clone(workload.estimator).set_params(**p) for p in workload.list_candidates()]
    responses, true_scores = _evaluate_models(models, X, y, X_new, y_new, splits, scoring)

    orders = [rng.permutation(N_SPLITS) for _ in range(_N_ORDERS)]
    outcomes = []
    for order in orders if is_shuffled else [range(N_SPLITS), range(N_SPLITS)[::-1]]:
        ordered = [splits[index] for index in order]
        search = replay_search(responses, y, ordered, scoring, is_shuffled=is_shuffled)
        outcomes.append(evaluate_selection(search, y, ordered, true_scores))
    refit_score = get_scorer(scoring)(models[search.best_index_].fit(X, y), *held_out)
    low, high = search.corrected_score_interval_
    means = {column: np.mean([row[column] for row in outcomes]) for column in _SELECTION_COLUMNS}
    return means | {"covers": low <= refit_score <= high}


def _evaluate_models(models, X, y, X_new, y_new, splits, scoring):
    """Return the out-of-fold responses of `models`, and their mean scores on the new samples."""
    new_sets = np.array_split(len(y) + np.arange(len(y_new)), len(splits))
    extended = [
        (train, np.append(test, new)) for (train, test), new in zip(splits, new_sets, strict=True)
    ]
    X, y = np.concatenate([X, X_new]), np.concatenate([y, y_new])
    result = skc.compare(
        dict(enumerate(models)), X, y, cv=extended, scoring=scoring, baseline="0", progress=False
    )
    responses = np.array([result.predictions(name)[0] for name in result.models])
    if responses.ndim == 3:  # The probabilities of both classes.
        responses = responses[..., 1]
    true_scores = compute_mean_scores(responses, y, [(None, new) for new in new_sets], scoring)
    return responses[:, : -len(y_new)], true_scores


def format_workload_table(runner, only=""):
    """Tabulate the selection of each workload whose name has `only`, on both types of folds."""
    runner = replace(runner, seeds=runner.seeds[:_WORKLOAD_DATASETS])
    scenarios = [
        Scenario(f"{workload.name}, {folds}", partial(simulate_workload, workload, is_shuffled))
        for workload in WORKLOADS
        for folds, is_shuffled in [("`cv=5`", False), ("shuffled", True)]
    ]
    rates = {s.name: runner.compute_rates("workloads", s) for s in scenarios if only in s.name}
    columns = [*_SELECTION_COLUMNS, "covers"]
    rates["mean"] = {column: np.mean([row[column] for row in rates.values()]) for column in columns}
    rows = [
        [name, *_format_selection(values), f"{100 * values['covers']:.1f}"]
        for name, values in rates.items()
    ]
    header = ["cell", *_SELECTION_COLUMNS, "coverage of the corrected score"]
    return format_table("Racing searches: tutorial grids", header, rows)


TABLES = {"racing-searches": format_search_tables, "tutorial-grids": format_workload_table}

"""Benchmarks of the racing searches against exhaustive, halving, pruned and nested searches.

Each timed call includes the refit. That of skcompare also reads the lazily computed results. For a
randomized workload, "`GridSearchCV`" stands for `RandomizedSearchCV` with the same candidates.
"""

import tracemalloc
from collections import defaultdict
from dataclasses import replace
from functools import partial
from statistics import fmean, geometric_mean
from time import process_time
from typing import NamedTuple

import numpy as np
import optuna
from scipy.stats import randint, sem, uniform
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import check_scoring
from sklearn.model_selection import HalvingGridSearchCV, check_cv, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.speed.timing import format_header, format_row, time_call
from benchmarks.workloads import N_SPLITS, WORKLOADS, Workload

_EXHAUSTIVE, _RACING = "`GridSearchCV`", "racing search"
# skcompare and scikit-learn sum the terms of a metric in different orders.
_SCORE_TOLERANCE = 1e-12
_N_HELD_OUT_BATCHES = 50
_N_WARM_UP_SAMPLES = 300

_NESTED_WORKLOADS = "histogram boosting", "SVC", "neighbors"
_N_NESTED_SAMPLES = 2000
_PARALLEL_WORKLOADS = "XGBoost", "SVC"

_CANDIDATE_COUNTS = 250, 500, 1000, 2000
# Each of these candidates needs a separate fit, of a few milliseconds.
_SCALING_WORKLOAD = Workload(
    "decision tree",
    "insurance",
    2000,
    DecisionTreeClassifier(random_state=0),
    {
        "max_depth": randint(1, 12),
        "max_features": uniform(0.1, 0.9),
        "min_samples_leaf": randint(1, 200),
    },
)


class SearchOutcome(NamedTuple):
    """The selection of a search, and the number of its fits without the refit."""

    best_params: dict
    best_estimator: BaseEstimator
    n_fits: int
    #: None for a method whose folds cannot be matched with those of `GridSearchCV`.
    cv_results: dict | None = None
    #: The method's estimate of the true score of `best_estimator`, if a table reports it.
    estimated_score: float | None = None


# Search methods


def _run_exhaustive_search(workload, X, y, **options):
    """Fit scikit-learn's search with `options`, and return its `SearchOutcome`."""
    search = workload.create_exhaustive_search(**options).fit(X, y)
    n_fits = N_SPLITS * len(search.cv_results_["params"])
    return SearchOutcome(
        search.best_params_, search.best_estimator_, n_fits, search.cv_results_, search.best_score_
    )


def _run_nested_search(workload, X, y, cv):
    """Cross-validate scikit-learn's search on `cv`, fit it, and return its `SearchOutcome`."""
    search = workload.create_exhaustive_search(cv=cv)
    scores = cross_val_score(search, X, y, cv=cv, scoring=workload.scoring)
    outcome = _run_exhaustive_search(workload, X, y, cv=cv)
    n_fits = outcome.n_fits + N_SPLITS * (outcome.n_fits + 1)
    return outcome._replace(n_fits=n_fits, estimated_score=scores.mean())


def _fit_racing_search(workload, X, y, **options):
    """Return the fitted racing search, after reading its corrected score and its contenders."""
    search = workload.create_racing_search(**options).fit(X, y)
    _ = search.corrected_score_, search.comparison_.contenders
    return search


def _run_racing_search(workload, X, y, **options):
    """Fit the racing search with `options`, and return its `SearchOutcome`.

    `n_fits` counts each evaluation of a candidate on a split, even if a submodel served it.
    """
    search = _fit_racing_search(workload, X, y, **options)
    results = search.cv_results_
    n_fits = int(results["n_splits_evaluated"].sum())
    return SearchOutcome(
        search.best_params_, search.best_estimator_, n_fits, results, search.corrected_score_
    )


def _run_halving_search(workload, X, y, cv):
    """Fit `HalvingGridSearchCV` with its default schedule, and return its `SearchOutcome`."""
    grid = [
        {name: [value] for name, value in params.items()} for params in workload.list_candidates()
    ]
    search = HalvingGridSearchCV(
        workload.estimator, grid, scoring=workload.scoring, cv=cv, random_state=0
    ).fit(X, y)
    n_fits = N_SPLITS * sum(search.n_candidates_)
    return SearchOutcome(search.best_params_, search.best_estimator_, n_fits)


def _run_optuna_search(workload, X, y, cv):
    """Run Optuna's default `MedianPruner` with one fold per step, and return its `SearchOutcome`.

    `WilcoxonPruner` is slower: its default threshold of 0.1 needs four of the five folds.
    """
    candidates = workload.list_candidates()
    scorer = check_scoring(workload.estimator, workload.scoring)
    splits = list(check_cv(cv, y, classifier=is_classifier(workload.estimator)).split(X, y))

    def evaluate_trial(trial):
        params = candidates[trial.suggest_int("candidate", 0, len(candidates) - 1)]
        scores = []
        for step, (train, test) in enumerate(splits):
            model = clone(workload.estimator).set_params(**params).fit(X[train], y[train])
            scores.append(scorer(model, X[test], y[test]))
            trial.report(fmean(scores), step)
            # Pruning after the last fold would discard a result and save no fit.
            if len(scores) < len(splits) and trial.should_prune():
                raise optuna.TrialPruned
        return fmean(scores)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.GridSampler({"candidate": list(range(len(candidates)))}, seed=0)
    pruner = optuna.pruners.MedianPruner()
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.optimize(evaluate_trial, len(candidates))
    best_params = candidates[study.best_params["candidate"]]
    best_estimator = clone(workload.estimator).set_params(**best_params).fit(X, y)
    n_fits = sum(len(trial.intermediate_values) for trial in study.trials)
    return SearchOutcome(best_params, best_estimator, n_fits)


#: The exhaustive search is first, since it is the reference for the others.
_METHODS = {
    _EXHAUSTIVE: _run_exhaustive_search,
    _RACING: _run_racing_search,
    "`HalvingGridSearchCV`": _run_halving_search,
    "Optuna's median pruner": _run_optuna_search,
}


def _run_small_search(run_search, workload, **options):
    """Run a small search, so that lazy imports and the start of a worker pool are not timed."""
    first, *_, last = workload.list_candidates()
    grid = [{name: [value] for name, value in params.items()} for params in (first, last)]
    train_data, _ = workload.load_data(n_samples=_N_WARM_UP_SAMPLES)
    run_search(replace(workload, search_space=grid, n_iter=None), *train_data, **options)


def _assert_equal_scores(racing, exhaustive):
    """Raise AssertionError unless each split score of `racing` equals that of `exhaustive`."""
    actual, expected = racing.cv_results, exhaustive.cv_results
    np.testing.assert_equal(actual["params"], expected["params"])
    for split_index in range(N_SPLITS):
        key = f"split{split_index}_test_score"
        is_evaluated = actual["n_splits_evaluated"] > split_index
        np.testing.assert_allclose(
            actual[key][is_evaluated],
            expected[key][is_evaluated],
            rtol=_SCORE_TOLERANCE,
            atol=_SCORE_TOLERANCE,
            err_msg=key,
        )


def _compute_true_score(workload, outcome, X, y):
    """Return the score of the refitted selection of `outcome` on the held-out `X, y`."""
    return check_scoring(workload.estimator, workload.scoring)(outcome.best_estimator, X, y)


def _compute_standardized_difference(workload, outcome, reference, X, y):
    """Return the true score of `outcome` minus that of `reference`, in standard errors.

    The standard error is that of the paired difference on the held-out `X, y`. It is estimated from
    disjoint random batches, which works for any metric.
    """
    if outcome.best_params == reference.best_params:
        return 0.0

    def compute_difference(indices):
        score = partial(_compute_true_score, workload, X=X[indices], y=y[indices])
        return score(outcome) - score(reference)

    indices = np.random.default_rng(0).permutation(len(y))
    batch_differences = list(map(compute_difference, np.array_split(indices, _N_HELD_OUT_BATCHES)))
    difference = compute_difference(indices)
    return difference / sem(batch_differences) if difference else 0.0


def _format_workload(workload):
    """Format the name, the number of candidates and the data of `workload`."""
    return (
        f"{workload.name}, {len(workload.list_candidates())} candidates, "
        f"{workload.n_samples:,} rows of {workload.dataset_name}"
    )


# Search methods on all workloads


class Measurement(NamedTuple):
    """The result of one method on one workload, relative to that of `GridSearchCV`."""

    n_fits: int
    duration: float
    speedup: float
    has_same_selection: bool
    true_score: float
    standardized_difference: float


def run_search_benchmark(name_filter=""):
    """Yield a row for each method and splitter of the workloads whose name has `name_filter`.

    A summary table follows, by method and splitter.
    """
    yield format_header(
        "workload",
        "method",
        "fits",
        "time",
        f"speed over {_EXHAUSTIVE}",
        "same selection",
        "true score",
        "difference in standard errors",
    )
    measurements = defaultdict(list)
    for workload in WORKLOADS:
        if name_filter not in workload.name:
            continue
        for run_search in _METHODS.values():
            _run_small_search(run_search, workload, cv=N_SPLITS)
        splitters = {"`cv=5`": N_SPLITS, "shuffled": workload.create_shuffled_splitter()}
        for splitter_name, cv in splitters.items():
            label = f"{_format_workload(workload)}, {splitter_name}"
            for method, measurement in _measure_methods(workload, cv):
                if method != _EXHAUSTIVE:
                    measurements[method, splitter_name].append(measurement)
                yield format_row(label, method, *_format_measurement(measurement))
                label = ""
    yield ""
    yield from _generate_summary_rows(measurements)


def _measure_methods(workload, cv):
    """Yield the name and the `Measurement` of each method on `workload` with the splitter `cv`."""
    train_data, held_out_data = workload.load_data()
    for method, run_search in _METHODS.items():
        outcome, duration = time_call(partial(run_search, workload, *train_data, cv=cv))
        if method == _EXHAUSTIVE:
            reference, reference_duration = outcome, duration
        elif method == _RACING:
            _assert_equal_scores(outcome, reference)
        measurement = Measurement(
            outcome.n_fits,
            duration,
            reference_duration / duration,
            outcome.best_params == reference.best_params,
            _compute_true_score(workload, outcome, *held_out_data),
            _compute_standardized_difference(workload, outcome, reference, *held_out_data),
        )
        yield method, measurement


def _format_measurement(measurement):
    """Return the formatted values of `measurement`, in the order of its fields."""
    return (
        measurement.n_fits,
        f"{measurement.duration:.1f} s",
        f"{measurement.speedup:.2f}x",
        "yes" if measurement.has_same_selection else "no",
        f"{measurement.true_score:.4f}",
        "" if measurement.has_same_selection else f"{measurement.standardized_difference:+.1f}",
    )


def _generate_summary_rows(measurements):
    """Yield a table that summarizes `measurements`, which maps (method, splitter) to a list."""
    yield format_header(
        "method",
        "folds",
        "speed, geometric mean",
        "speed, minimum",
        "same selection",
        "difference in standard errors, mean",
        "difference in standard errors, minimum",
    )
    for method in _METHODS:
        groups = {key[1]: group for key, group in measurements.items() if key[0] == method}
        if not groups:
            continue
        groups["both"] = [measurement for group in groups.values() for measurement in group]
        for splitter_name, group in groups.items():
            speedups = [measurement.speedup for measurement in group]
            differences = [measurement.standardized_difference for measurement in group]
            yield format_row(
                method,
                splitter_name,
                f"{geometric_mean(speedups):.2f}x",
                f"{min(speedups):.2f}x",
                f"{sum(measurement.has_same_selection for measurement in group)} of {len(group)}",
                f"{fmean(differences):+.1f}",
                f"{min(differences):+.1f}",
            )


# Nested and parallel searches


def run_nested_benchmark(name_filter=""):
    """Yield rows against a nested search, and then against `GridSearchCV` with two workers each.

    The folds are shuffled. Our estimate is `corrected_score_`. That of the peer is the mean outer
    score of the nested search, or else `best_score_`. The true score is that of our selection.
    """
    yield format_header(
        "workload",
        "against",
        "our time",
        "its time",
        "our speed",
        "same selection",
        "our estimate",
        "its estimate",
        "true score",
    )
    workloads = [workload for workload in WORKLOADS if name_filter in workload.name]
    for workload in workloads:
        if workload.name in _NESTED_WORKLOADS:
            small_workload = replace(workload, n_samples=_N_NESTED_SAMPLES)
            yield _compare_with_peer(small_workload, f"nested {_EXHAUSTIVE}", _run_nested_search)
    for workload in workloads:
        if workload.name in _PARALLEL_WORKLOADS:
            peer = f"{_EXHAUSTIVE}, both with `n_jobs=2`"
            yield _compare_with_peer(workload, peer, _run_exhaustive_search, n_jobs=2)


def _compare_with_peer(workload, peer, run_peer_search, **options):
    """Return the row of the racing search against `run_peer_search`, both with `options`."""
    train_data, held_out_data = workload.load_data()
    options["cv"] = workload.create_shuffled_splitter()

    def time_search(run_search):
        _run_small_search(run_search, workload, **options)
        return time_call(partial(run_search, workload, *train_data, **options))

    outcome, duration = time_search(_run_racing_search)
    peer_outcome, peer_duration = time_search(run_peer_search)
    _assert_equal_scores(outcome, peer_outcome)
    return format_row(
        _format_workload(workload),
        peer,
        f"{duration:.1f} s",
        f"{peer_duration:.1f} s",
        f"{peer_duration / duration:.2f}x",
        "yes" if outcome.best_params == peer_outcome.best_params else "no",
        f"{outcome.estimated_score:.4f}",
        f"{peer_outcome.estimated_score:.4f}",
        f"{_compute_true_score(workload, outcome, *held_out_data):.4f}",
    )


# Growth with the number of candidates


def run_scaling_benchmark(name_filter=""):
    """Yield the CPU time and the peak memory for each size whose row label has `name_filter`.

    The columns of `fit` include the corrected score and the contenders. `GridSearchCV` runs at the
    smallest size only.
    """
    yield format_header(
        "workload",
        "fits",
        "`fit`, CPU time",
        "`fit`, memory",
        "`leaderboard()`, CPU time",
        "`leaderboard()`, memory",
        f"{_EXHAUSTIVE}, CPU time",
    )
    (X, y), _ = _SCALING_WORKLOAD.load_data()
    cv = _SCALING_WORKLOAD.create_shuffled_splitter()
    _fit_racing_search(replace(_SCALING_WORKLOAD, n_iter=5), X, y, cv=cv).comparison_.leaderboard()
    for n_candidates in _CANDIDATE_COUNTS:
        workload = replace(_SCALING_WORKLOAD, n_iter=n_candidates)
        if name_filter not in (label := _format_workload(workload)):
            continue
        fit_search = partial(_fit_racing_search, workload, X, y, cv=cv)
        search, fit_seconds = _measure_cpu_time(fit_search)
        _, leaderboard_seconds = _measure_cpu_time(search.comparison_.leaderboard)
        # Tracing slows the calls, and a comparison caches its results, so this is a second search.
        search, fit_bytes = _measure_peak_memory(fit_search)
        _, leaderboard_bytes = _measure_peak_memory(search.comparison_.leaderboard)
        peer_time = ""
        if n_candidates == min(_CANDIDATE_COUNTS):
            peer_search = workload.create_exhaustive_search(cv=cv)
            _, peer_seconds = _measure_cpu_time(partial(peer_search.fit, X, y))
            peer_time = f"{peer_seconds:.1f} s"
        yield format_row(
            label,
            f"{search.cv_results_['n_splits_evaluated'].sum():,}",
            f"{fit_seconds:.1f} s",
            f"{fit_bytes / 1e6:.1f} MB",
            f"{leaderboard_seconds:.2f} s",
            f"{leaderboard_bytes / 1e6:.1f} MB",
            peer_time,
        )


def _measure_cpu_time(call):
    """Return the result of `call()` and its CPU time in seconds."""
    start = process_time()
    return call(), process_time() - start


def _measure_peak_memory(call):
    """Return the result of `call()` and the peak of its allocations in bytes."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

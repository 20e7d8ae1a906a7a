"""The fits of a search: their configuration from its parameters, their schedule and their log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from skcompare._api.racing_search.arguments import (
    assign_score_weights,
    resolve_scoring,
    select_model_params,
)
from skcompare._api.racing_search.cv_results import FitTable
from skcompare._core.candidate import Candidate
from skcompare._core.options import Options
from skcompare._fitting.config import FitConfig, FitOptions, create_fit_config
from skcompare._fitting.executor import FitExecutor
from skcompare._fitting.routing import Params, is_routing_enabled
from skcompare._fitting.tasks import TaskResults
from skcompare._inputs.data import validate_data
from skcompare._inputs.estimators import are_feature_sets, get_estimator_type
from skcompare._inputs.sample_columns import encode_clusters, get_length
from skcompare._results import EvaluationResults
from skcompare._sequential.racing import RacingSchedule, supports_racing
from skcompare._sequential.schedule import FullSchedule, Schedule
from skcompare._utils.random import is_random_splitter
from skcompare._utils.typing import IntArray

# A grid search has no random_state, and that of a randomized search is for its candidates alone.
_SEED = 0

#: The defaults of `compare`. `Comparison.retest` changes them.
DEFAULT_OPTIONS = Options(
    test="auto", baseline=None, alternative="two-sided", alpha=0.05, margin=None, correction="holm"
)


def create_search_config(
    search: Any,
    candidate_params: Mapping[str, Params],
    X: Any,
    y: Any,
    splits: Sequence[tuple[Any, Any]],
    params: Params,
) -> FitConfig:
    """Return what `search` fits: a clone of its estimator with each of `candidate_params`, by name.

    `params` are the keyword arguments of `search.fit`. Raise ValueError or TypeError for any input
    that `compare` rejects.
    """
    if are_feature_sets(X):
        raise TypeError("X is a dict.")
    estimators = {
        name: clone(search.estimator).set_params(**clone(values, safe=False))
        for name, values in candidate_params.items()
    }
    splits = _expand_slices(splits, get_length(X) or 0)
    groups, weights = params.get("groups"), params.get("sample_weight")
    # A splitter such as KFold ignores the groups, and they are then not the units of the test.
    clusters = groups if groups is not None and _are_groups_intact(groups, splits) else None
    data = validate_data(X, y, get_estimator_type(estimators), groups=clusters)
    config = create_fit_config(
        [Candidate(name, estimator, data.X) for name, estimator in estimators.items()],
        data,
        scoring=resolve_scoring(search),
        cv=splits,
        groups=groups,
        seed=_SEED,
        shared_params=select_model_params(search, params),
        follows_sklearn=True,
    )
    if weights is not None and not is_routing_enabled():
        scorer_params = assign_score_weights(search, config.scorers, weights)
        config = replace(config, scorer_params=scorer_params)
    return replace(
        config,
        is_shuffled=is_random_splitter(search.cv),
        # With submodels, a second prediction can cost a quarter of a booster's fit.
        stores_probabilities=False,
        scores_training_set=bool(search.return_train_score),
    )


def _expand_slices(splits: Sequence[tuple[Any, Any]], n_samples: int) -> list[tuple[Any, Any]]:
    """Return `splits` with each slice replaced by its indices among `n_samples`."""

    def expand_slice(subset: Any) -> Any:
        return np.arange(n_samples)[subset] if isinstance(subset, slice) else subset

    return [(expand_slice(train), expand_slice(test)) for train, test in splits]


def _are_groups_intact(groups: Any, splits: Sequence[tuple[IntArray, IntArray]]) -> bool:
    """Return whether none of `splits` has one of `groups` in both its training and its test set."""
    codes = encode_clusters(groups, None, len(groups))
    return not any(np.isin(codes[test], codes[train]).any() for train, test in splits)


def create_search_options(search: Any) -> FitOptions:
    """Return the validated parameters of `search` that control how its fits run."""
    options = FitOptions.from_arguments(
        random_state=_SEED,
        seeds=None,
        n_jobs=search.n_jobs,
        error_score=search.error_score,
        memory=search.memory,
        progress=search.progress,
    )
    return replace(options, pre_dispatch=search.pre_dispatch)


def run_search_fits(
    search: Any, config: FitConfig, options: FitOptions
) -> tuple[EvaluationResults, FitTable]:
    """Run the fits of `search`, and return the results for inference and those of each fit.

    A candidate that fails is not in the former, and has every split in the latter.
    """
    n_candidates, n_splits = len(config.candidates), config.design.n_splits
    schedule = _select_schedule(search.refit, config)
    if search.verbose:
        limit = "at most " if isinstance(schedule, RacingSchedule) else ""
        print(
            f"Fitting {n_splits} folds for each of {n_candidates} candidates, totalling "
            f"{limit}{n_candidates * n_splits} fits"
        )
    on_results = partial(_print_results, n_splits) if search.verbose > 1 else None
    with FitExecutor([config], options, on_results) as executor:
        results = schedule.run_fits(executor)
        # Only the results reveal that a callable scorer has several metrics.
        if results.racing and not _has_selection_metric(search.refit, len(results.metrics)):
            results = FullSchedule().run_fits(executor)
        # With a numeric error_score, a candidate that failed on one split can still be selected.
        executor.run_round(names=results.failed_models)
    return results, [runs[0] for runs in executor.collect_fit_results().values()]


def _select_schedule(refit: Any, config: FitConfig) -> Schedule:
    """Return a race if the splits allow one and one metric selects, and otherwise all fits."""
    if supports_racing(config.design) and _has_selection_metric(refit, len(config.scorers)):
        return RacingSchedule(config, DEFAULT_OPTIONS, refit if isinstance(refit, str) else None)
    return FullSchedule()


def _has_selection_metric(refit: Any, n_metrics: int) -> bool:
    """Return whether `refit` selects the candidate with the best mean on one of `n_metrics`."""
    return not callable(refit) and (n_metrics == 1 or isinstance(refit, str))


def _print_results(n_splits: int, results: TaskResults) -> None:
    """Print one line for each of `results`, with its split number out of `n_splits`."""
    for request, result in results:
        scores = ", ".join(f"{metric}={score:.3f}" for metric, score in result.scores.items())
        print(
            f"[CV {request.split_index + 1}/{n_splits}] END {request.candidate_name}; "
            f"{scores or 'failed'}; total time={result.fit_time + result.score_time:.1f}s"
        )

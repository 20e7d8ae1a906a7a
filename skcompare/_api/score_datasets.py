"""`score_datasets`: cross-validation of several models on several data sets."""

# Otherwise inspect.signature would look up types from the optional libraries.
from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from sklearn.exceptions import FitFailedWarning

from skcompare._core.candidate import Candidate
from skcompare._core.design import SplitPlan
from skcompare._fitting.config import FitConfig, FitOptions, Memory, create_fit_config
from skcompare._fitting.executor import FitExecutor
from skcompare._inputs.data import validate_data
from skcompare._inputs.estimators import (
    Models,
    are_feature_sets,
    get_estimator_type,
    validate_estimators,
)
from skcompare._inputs.scoring import Scoring, list_scoring_entries
from skcompare._inputs.tables.stored_metric import store_metric
from skcompare._results import EvaluationResults
from skcompare._utils.checks import import_optional
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_quoted

if TYPE_CHECKING:
    import pandas


def score_datasets(
    estimators: Mapping[Any, Any] | Iterable[Any],
    datasets: Mapping[Any, Any] | Iterable[Any],
    *,
    scoring: Scoring | None = None,
    cv: Any = None,
    seeds: int | Iterable[int] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    error_score: Literal["raise"] | float = "raise",
    memory: Memory = None,
    progress: Progress = "auto",
) -> pandas.DataFrame:
    """Cross-validate every model on every data set, with one worker pool. Requires pandas.

    Parameters
    ----------
    estimators : dict, list of (name, estimator) pairs, or list of estimators
        As in `compare`.
    datasets : dict or list
        Each is `(X, y)`, `(X, y, groups)`, or a `Bunch` from one of scikit-learn's loaders.
    scoring : str or scorer, optional
        One metric. By default accuracy, or R².
    cv : int or splitter, optional
        As in `cross_validate`, where an integer does not shuffle. By default 5 shuffled folds.
    seeds, random_state, n_jobs, error_score, memory, progress
        As in `compare`. With any `error_score` but "raise", a model that fails on a data set has
        NaN there.

    Returns
    -------
    pandas.DataFrame
        The mean scores, with a row per data set and a column per model, for `compare_datasets`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> models = {"bayes": GaussianNB(), "knn": KNeighborsClassifier()}
    >>> score_datasets(models, {"iris": load_iris(), "wine": load_wine()}).round(2)
             bayes   knn
    dataset
    iris      0.96  0.95
    wine      0.97  0.66
    """
    pandas = import_optional("pandas", "pandas", "score_datasets")
    options = FitOptions.from_arguments(
        random_state=random_state,
        seeds=seeds,
        error_score=error_score,
        n_jobs=n_jobs,
        memory=memory,
        progress=progress,
    )
    models = validate_estimators(estimators, prefit=False)
    datasets_by_name = _index_datasets(datasets)
    if isinstance(cv, str):
        raise ValueError(f"cv must be a number of folds or a splitter; got {cv!r}.")
    configs = [
        _create_dataset_config(models, name, dataset, scoring, cv, options.random_state)
        for name, dataset in datasets_by_name.items()
    ]

    with FitExecutor(configs, options) as executor:
        executor.run_round()
    all_results = [executor.collect_results(dataset_index=index) for index in range(len(configs))]
    for results in all_results:
        for error_message in results.failed_models.values():
            warnings.warn(error_message, FitFailedWarning, stacklevel=2)

    metric = _get_single_metric(name for results in all_results for name in results.metrics)
    rows = [_compute_mean_scores(results, metric) for results in all_results]
    index = pandas.Index(list(datasets_by_name), name="dataset", tupleize_cols=False)
    table = pandas.DataFrame(rows, index, list(models), dtype=float)
    store_metric(table, metric)
    return table


def _index_datasets(datasets: Mapping[Any, Any] | Iterable[Any]) -> dict[Any, Any]:
    """Return `datasets` by name. An unnamed data set is named by its position, from 1.

    Raise ValueError if there are none, or if the names are not distinct.
    """
    if isinstance(datasets, Mapping):
        pairs = list(datasets.items())
    else:
        pairs = [
            item if isinstance(item, tuple) and isinstance(item[0], str) else (number, item)
            for number, item in enumerate(datasets, 1)
        ]
    are_pairs = all(len(pair) == 2 for pair in pairs)
    if not (pairs and are_pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError("Pass datasets with distinct names, as in {'iris': (X, y), ...}.")
    return dict(pairs)


def _create_dataset_config(
    models: Models, name: Any, dataset: Any, scoring: Scoring | None, cv: Any, seed: int
) -> FitConfig:
    """Validate `dataset`, naming it `name` in errors, and return the configuration of its fits.

    A `cv` of None means 5 shuffled folds. Raise TypeError unless `dataset` is a `Bunch`, `(X, y)`
    or `(X, y, groups)` with one X, and ValueError for invalid data or several metrics.
    """
    arrays = (dataset["data"], dataset["target"]) if isinstance(dataset, Mapping) else dataset
    if not (isinstance(arrays, tuple | list) and len(arrays) in (2, 3)):
        raise TypeError(f"Data set '{name}' must be (X, y) or (X, y, groups); got {dataset!r:.40}.")
    X, y, groups = (*arrays, None)[:3]
    if are_feature_sets(X):
        raise TypeError(f"Data set '{name}' must have one X for all models, not a dict.")
    if cv is None:
        cv = SplitPlan(5)
    try:
        data = validate_data(
            X, y, get_estimator_type(models), groups=groups, metrics=list_scoring_entries(scoring)
        )
        candidates = [Candidate(key, estimator, data.X) for key, estimator in models.items()]
        config = create_fit_config(
            candidates, data, scoring=scoring, cv=cv, groups=groups, seed=seed
        )
    except ValueError as error:
        raise ValueError(f"Data set '{name}': {error}") from error
    _get_single_metric(config.scorers)
    return replace(config, dataset_name=str(name), stores_probabilities=False)


def _get_single_metric(metrics: Iterable[str]) -> str:
    """Return the only distinct name in `metrics`, or `DEFAULT_METRIC_NAME` if it is empty.

    Raise ValueError if there are several.
    """
    first, *others = dict.fromkeys(metrics) or [DEFAULT_METRIC_NAME]
    if others:
        raise ValueError(
            f"scoring must be one metric; got {format_quoted([first, *others])}. Call "
            "score_datasets once for each."
        )
    return first


def _compute_mean_scores(results: EvaluationResults, metric: str) -> dict[str, float]:
    """Return the mean score in `metric` of each model of `results` that did not fail."""
    if not results.metrics:  # Every model failed.
        return {}
    return {name: scores.mean() for name, scores in results.metrics[metric].scores.items()}

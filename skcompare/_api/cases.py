"""`compare_cases`: comparing models by their scores on the same cases."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from skcompare._comparison import Comparison, build_comparison
from skcompare._core.design import Design
from skcompare._core.options import Margin, Options
from skcompare._inference.registry import check_test_name
from skcompare._inputs.sample_columns import (
    encode_clusters,
    validate_sample_weight,
    validate_subgroups,
)
from skcompare._inputs.tables.cases import align_with_cases
from skcompare._inputs.tables.frame import CASE, Direction, Roles
from skcompare._inputs.tables.scores import read_table
from skcompare._results import EvaluationResults, MetricScores, ModelPredictions
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState
from skcompare._utils.typing import FloatArray
from skcompare.metrics._by_row import MeanBinaryScore, MeanScore
from skcompare.metrics._prediction import Prediction
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def compare_cases(
    scores: Any,
    *,
    case: str | list[str] | None = None,
    model: str | list[str] | None = None,
    run: str | list[str] | None = None,
    metric: str | list[str] | None = None,
    metric_column: str | None = None,
    value_column: str | None = None,
    greater_is_better: Direction = None,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    by: Any = None,
    test: str = "auto",
    method: str | None = None,
    horizon: int | None = None,
    baseline: str | None = None,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
    margin: Margin = None,
    correction: Correction = "holm",
    n_resamples: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> Comparison:
    """Compare models by their mean scores on the same cases, such as questions or images.

    Parameters
    ----------
    scores : dict, list of (name, scores) pairs, or frame
        For each model, a score for each case: in a list, or in a dict by case. For several runs
        or samples, an array of cases by runs, or a dict of lists by seed. A frame is wide or long,
        as in `compare_datasets`.
    case : str or list, optional
        The column that names the cases, or the columns that do so together.
    model, metric, metric_column, value_column, greater_is_better : optional
        As in `compare_datasets`.
    run : str or list, optional
        The column of seeds or samples. Each case gets the mean of its runs, and the variance
        between runs counts even if some are incomplete.
    sample_weight, groups, time, by : array-like or str, optional
        As in `compare_predictions`: an entry for each row of the table, the name of a column,
        or a dict or a series by case id.
    test : str
        "auto" is "mcnemar" for binary scores on independent cases, and otherwise "guarded_t". The
        others are "paired_t", "wilcoxon", "permutation", "bootstrap" and "diebold_mariano".
    method, horizon, baseline, alternative, alpha, margin, correction
        As in `compare`.
    n_resamples, random_state, n_jobs, progress
        As in `compare`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> solved = {"new": [1] * 42 + [0] * 8, "old": [0] + [1] * 31 + [0] * 18}
    >>> result = compare_cases(solved)
    >>> result.verdict, result.pair().test
    ('better', 'mcnemar')
    """
    options = Options(
        test=test,
        method=method,
        horizon=horizon,
        baseline=baseline,
        alternative=alternative,
        alpha=alpha,
        margin=margin,
        correction=correction,
        n_resamples=n_resamples,
        n_jobs=n_jobs,
        progress=progress,
    )
    check_test_name(options)
    metadata = {"sample_weight": sample_weight, "groups": groups, "time": time, "by": by}
    reserved = tuple(value for value in metadata.values() if isinstance(value, str))
    roles = Roles.from_arguments(
        CASE,
        key=case,
        model=model,
        run=run,
        metrics=metric,
        metric_column=metric_column,
        value_column=value_column,
        reserved=reserved,
    )
    return build_comparison(
        _read_cases(scores, roles, greater_is_better, metadata, random_state), options
    )


def _read_cases(
    scores: Any,
    roles: Roles,
    direction: Direction,
    metadata: Mapping[str, Any],
    random_state: RandomState,
) -> EvaluationResults:
    """Return the results of `scores`, with the cases as the samples of one test set.

    `metadata` has the arguments `sample_weight`, `groups`, `time` and `by`, and `direction` is
    `greater_is_better`. Raise ValueError for an invalid table, or fewer than 2 cases.
    """
    table = read_table(scores, roles, direction)
    n_cases = len(table.units)
    if n_cases < 2:
        raise ValueError(f"A test needs at least 2 cases; got {n_cases}.")
    aligned = {
        name: align_with_cases(table.entries, scores, name, values)
        for name, values in metadata.items()
    }
    clusters = encode_clusters(aligned["groups"], aligned["time"], n_cases)
    design = Design.from_test_set(clusters, is_time_indexed=aligned["time"] is not None)
    weights = validate_sample_weight(aligned["sample_weight"])
    results = table.to_results(design, random_state).update_provenance(
        sample_unit="case", sample_ids=table.units, has_sample_order=table.entries.has_unit_order
    )
    return replace(
        results,
        metrics={
            name: _average_cases(name, metric_scores, weights)
            for name, metric_scores in table.metrics.items()
        },
        predictions=_to_predictions(table.metrics),
        subgroups=validate_subgroups(aligned["by"]),
    )


def _average_cases(name: str, by_case: MetricScores, weights: FloatArray | None) -> MetricScores:
    """Return each run's weighted mean in the metric `name`, with shape (n_runs, 1) by model.

    `by_case` has shape (n_runs, n_cases) by model. Raise ValueError if a mean overflows.
    """
    means = {}
    for model, runs in by_case.scores.items():
        with np.errstate(over="ignore", invalid="ignore"):
            means[model] = np.average(np.asarray(runs, float), axis=1, weights=weights)[:, None]
        if not np.isfinite(means[model]).all():
            raise ValueError(f"The mean '{name}' of '{model}' overflows. Rescale the scores.")
    is_binary = all(np.all((runs == 0) | (runs == 1)) for runs in by_case.scores.values())
    metric_class = MeanBinaryScore if is_binary else MeanScore
    return MetricScores(
        means,
        greater_is_better=by_case.greater_is_better,
        weights=weights,
        metric=metric_class(response_methods=(name,), greater_is_better=by_case.greater_is_better),
        score_range=by_case.score_range,
    )


def _to_predictions(metrics: Mapping[str, MetricScores]) -> dict[str, ModelPredictions]:
    """Return each run's case scores as responses by metric name, which the inference reads.

    Raise ValueError if the number of runs of a model differs between metrics.
    """
    runs = {}
    for model in next(iter(metrics.values())).scores:
        tables = [metric_scores.scores[model] for metric_scores in metrics.values()]
        if len(set(map(len, tables))) > 1:
            raise ValueError(
                f"The number of runs of '{model}' differs between metrics. Select one metric with "
                "metric=."
            )
        by_run = (dict(zip(metrics, run, strict=True)) for run in zip(*tables, strict=True))
        runs[model] = ModelPredictions([[Prediction(responses, None)] for responses in by_run])
    return runs

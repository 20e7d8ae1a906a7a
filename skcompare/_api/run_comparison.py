"""The pipeline from candidates to a `Comparison`, behind `compare` and `ComparatorCV`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from skcompare._api.compare_arguments import ComparisonConfig, ComparisonData
from skcompare._comparison import Comparison, build_comparison, check_results
from skcompare._core.candidate import Candidate
from skcompare._core.options import Options
from skcompare._fitting.config import FitConfig, create_fit_config
from skcompare._fitting.executor import FitExecutor
from skcompare._fitting.results import create_empty_results
from skcompare._inference.registry import build_analysis, get_default_split_plan
from skcompare._inference.slices import check_slices
from skcompare._inference.stopping import is_stopping_criterion_met
from skcompare._inputs.data import Data
from skcompare._inputs.dates import resolve_time_series_cv
from skcompare._inputs.definitions import format_definition, get_library_versions
from skcompare._inputs.model_names import check_remaining_models
from skcompare._results import EvaluationResults
from skcompare._sequential.racing import RacingSchedule
from skcompare._sequential.schedule import FullSchedule, Schedule
from skcompare._sequential.stopping import EarlyStoppingSchedule
from skcompare._utils.text import DEFAULT_METRIC_NAME

_MAX_REPEATS = 1000


def run_comparison(
    candidates: Sequence[Candidate], inputs: ComparisonData, config: ComparisonConfig
) -> Comparison:
    """Evaluate `candidates` on `inputs`, and test the differences between their scores."""
    fit_config = create_fit_config(
        candidates,
        inputs.data,
        scoring=config.scoring,
        cv=_resolve_cv(inputs.data, config),
        groups=inputs.groups,
        seed=config.fit_options.random_state,
        shared_params=inputs.shared_params,
        pos_label=config.pos_label,
        score_weights=inputs.score_weights,
    )
    schedule = _select_schedule(fit_config, inputs, config)
    _check_analysis(fit_config, schedule, inputs, config)

    with FitExecutor([fit_config], config.fit_options) as executor:
        results = schedule.run_fits(executor)

    results = _attach_provenance(results, candidates)
    return build_comparison(*_prepare_analysis(results, len(candidates), inputs, config))


def _resolve_cv(data: Data, config: ComparisonConfig) -> Any:
    """Return `config.cv`, or else the default splitter or `SplitPlan` for `data` and the test.

    Time-indexed data get forward splits, also for an integer `cv`. A plan has `config.repeats`
    repeats, or by default one in a race. Raise ValueError if `repeats` is invalid or inapplicable.
    """
    cv, repeats, options = config.cv, config.repeats, config.inference_options
    if data.is_time_indexed and repeats is not None:
        raise ValueError("With time=, the splits are not random, so leave repeats out.")
    if data.is_time_indexed:
        return resolve_time_series_cv(cv, data.clusters, options.horizon)
    if cv is not None and repeats is not None:
        raise ValueError(
            "repeats is for the default splits, so pass only one of cv and repeats. For other "
            "folds, pass a splitter such as cv=RepeatedStratifiedKFold(n_splits=10, n_repeats=3)."
        )
    if cv is not None:
        return cv
    split_plan = get_default_split_plan(options)
    if repeats is None:
        return split_plan._replace(n_repeats=1) if config.race else split_plan
    is_integer = isinstance(repeats, Integral) and not isinstance(repeats, bool)
    if not (is_integer and 1 <= repeats <= _MAX_REPEATS):
        raise ValueError(f"repeats must be an integer from 1 to {_MAX_REPEATS:,}; got {repeats!r}.")
    if split_plan.is_holdout:
        raise ValueError(f"test='{options.test}' is for one test set, so it takes no repeats.")
    return split_plan._replace(n_repeats=int(repeats))


def _select_schedule(
    fit_config: FitConfig, inputs: ComparisonData, config: ComparisonConfig
) -> Schedule:
    """Return a race if requested, early stopping for the default splits and test, or all fits."""
    if config.race:
        # Each verdict is on a pair with the baseline, which therefore needs every split.
        get_baseline = partial(_get_baseline, config)
        return RacingSchedule(fit_config, config.inference_options, get_baseline=get_baseline)
    has_default_splits = (
        config.cv is None and config.repeats is None and not inputs.data.is_time_indexed
    )
    if not (has_default_splits and config.inference_options.requested_test == "auto"):
        return FullSchedule()

    def should_stop(results: EvaluationResults) -> bool:
        return is_stopping_criterion_met(
            *_prepare_analysis(results, len(fit_config.candidates), inputs, config)
        )

    return EarlyStoppingSchedule(fit_config.design, should_stop)


def _check_analysis(
    fit_config: FitConfig, schedule: Schedule, inputs: ComparisonData, config: ComparisonConfig
) -> None:
    """Raise ValueError before fitting if `test`, `margin`, `per_class` or `by` is invalid."""
    options = config.inference_options
    results = schedule.attach_settings(create_empty_results(fit_config, config.fit_options))
    results = replace(results, subgroups=inputs.subgroups)
    # The metric names of a single callable scorer are unknown until it returns a dict.
    if DEFAULT_METRIC_NAME not in results.metrics:
        options.check_metrics(results.metrics)
    for metric in results.metrics:
        check_slices(build_analysis(results, metric, options))


def _prepare_analysis(
    results: EvaluationResults, n_candidates: int, inputs: ComparisonData, config: ComparisonConfig
) -> tuple[EvaluationResults, Options]:
    """Return the results and the options for `build_comparison`, during or after the fits.

    `inputs.subgroups` is added to `results`. If `config.uses_first_as_baseline`, the baseline is
    set to the first model that has not failed. Raise ValueError if the baseline or too many of the
    `n_candidates` have failed, or if the options name an unknown model or metric.
    """
    check_remaining_models(
        n_candidates, results.failed_models, config.fit_options.has_numeric_error_score
    )
    options = replace(config.inference_options, baseline=_get_baseline(config, results))
    check_results(results, options)
    return replace(results, subgroups=inputs.subgroups), options


def _get_baseline(config: ComparisonConfig, results: EvaluationResults) -> str | None:
    """Return the first model of `results` if `config` requests that, or else the named baseline."""
    return results.models[0] if config.uses_first_as_baseline else config.inference_options.baseline


def _attach_provenance(
    results: EvaluationResults, candidates: Sequence[Candidate]
) -> EvaluationResults:
    """Return `results` with the definition of each candidate and the versions of its libraries."""
    estimators = {candidate.name: candidate.estimator for candidate in candidates}
    definitions = {name: format_definition(estimator) for name, estimator in estimators.items()}
    return results.update_provenance(
        definitions=definitions, versions=get_library_versions(estimators)
    )

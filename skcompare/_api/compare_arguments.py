"""Validation of the arguments that `compare` and `ComparatorCV` have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from skcompare._core.candidate import Candidate
from skcompare._core.options import Options
from skcompare._fitting.config import FitOptions, Memory, is_prefit
from skcompare._fitting.routing import (
    Params,
    get_params_by_path,
    is_routing_enabled,
    partition_params,
)
from skcompare._inference.registry import check_test_name, is_forecast_test_requested
from skcompare._inputs.data import Data, get_named_features, validate_data
from skcompare._inputs.estimators import get_estimator_type, pair_with_features, validate_estimators
from skcompare._inputs.sample_columns import (
    check_columns,
    check_time_order,
    get_length,
    validate_sample_weight,
    validate_subgroups,
)
from skcompare._inputs.scoring import Scoring, get_metric_columns, list_scoring_entries
from skcompare._results import Subgroups
from skcompare._utils.checks import check_choice
from skcompare._utils.frames import is_pandas
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState
from skcompare._utils.typing import FloatArray


@dataclass(frozen=True, kw_only=True)
class ComparisonConfig:
    """The arguments of `compare` that are independent of the estimators and the samples."""

    scoring: Scoring | None
    pos_label: Any
    cv: Any
    repeats: int | None
    race: bool
    fit_options: FitOptions
    inference_options: Options
    #: Whether the baseline is the first candidate that does not fail, which only the fits reveal.
    uses_first_as_baseline: bool

    @classmethod
    def from_arguments(
        cls,
        *,
        scoring: Scoring | None,
        pos_label: Any,
        cv: Any,
        repeats: int | None,
        race: bool,
        seeds: Any,
        random_state: RandomState,
        n_jobs: int | None,
        error_score: object,
        memory: Memory,
        progress: Progress,
        uses_first_as_baseline: bool = False,
        **inference_arguments: Any,
    ) -> Self:
        """Return the validated config. `inference_arguments` are the arguments of `retest`."""
        inference_options = Options(n_jobs=n_jobs, progress=progress, **inference_arguments)
        fit_options = FitOptions.from_arguments(
            random_state=random_state,
            seeds=seeds,
            n_jobs=n_jobs,
            error_score=error_score,
            memory=memory,
            progress=progress,
        )
        check_test_name(inference_options)
        check_choice("race", race, [True, False])
        return cls(
            scoring=scoring,
            pos_label=pos_label,
            cv=cv,
            repeats=repeats,
            race=race,
            fit_options=fit_options,
            inference_options=inference_options,
            uses_first_as_baseline=uses_first_as_baseline,
        )


@dataclass(frozen=True, kw_only=True)
class ComparisonData:
    """The validated samples and metadata that all candidates have in common."""

    data: Data
    #: As the user passed them, for the splitter and for metadata routing.
    groups: Any
    subgroups: Subgroups | None
    score_weights: FloatArray | None
    #: The entries of `params` that are not specific to one candidate.
    shared_params: Params


def validate_comparison_inputs(
    estimators: Any,
    X: Any,
    y: Any,
    config: ComparisonConfig,
    *,
    groups: Any,
    time: Any,
    by: Any,
    sample_weight: Any,
    params: Mapping[str, Any] | None,
) -> tuple[list[Candidate], ComparisonData]:
    """Validate the estimators and the per-sample arguments of `compare` under `config`.

    Return one candidate for each estimator or feature set, and the data that they have in common.
    """
    estimators, X = pair_with_features(estimators, X)
    estimators = validate_estimators(estimators, is_prefit(config.cv))
    config.inference_options.check_models(estimators, is_search=config.race)
    shared_params, params_by_model = partition_params(params, estimators)
    if groups is None and is_routing_enabled():
        groups = shared_params.get("groups")
    # With metadata routing, shared parameters may be meant for the scorers.
    has_fit_params = params_by_model or (shared_params and not is_routing_enabled())
    if is_prefit(config.cv) and (config.fit_options.runs or has_fit_params):
        raise ValueError("cv='prefit' fits nothing, so it takes no seeds and no fit params.")

    metrics = list_scoring_entries(config.scoring)
    data = validate_data(
        X, y, get_estimator_type(estimators), groups=groups, time=time, metrics=metrics
    )
    candidates = [
        Candidate(
            name,
            estimator,
            features=data.feature_sets.get(name, data.X),
            fit_params=params_by_model.get(name, {}),
        )
        for name, estimator in estimators.items()
    ]

    metadata = {"groups": groups, "time": time, "by": by, "sample_weight": sample_weight}
    for path, value in get_params_by_path(shared_params, candidates).items():
        if get_length(value) == data.n_samples:
            metadata[path] = value
    _check_sample_alignment(data, y, metadata, config)
    return candidates, ComparisonData(
        data=data,
        groups=groups,
        subgroups=validate_subgroups(by),
        score_weights=validate_sample_weight(sample_weight),
        shared_params=shared_params,
    )


def _check_sample_alignment(
    data: Data, y: Any, metadata: dict[str, Any], config: ComparisonConfig
) -> None:
    """Raise ValueError if X, `y` and the arrays in `metadata` differ in length or sample order.

    For a test of forecasts without `time`, that order must also be chronological.
    """
    arrays = get_named_features(data.feature_sets or data.X) | {"y": y if is_pandas(y) else data.y}
    check_columns(arrays | metadata | get_metric_columns(config.scoring))
    if not data.is_time_indexed and is_forecast_test_requested(config.inference_options):
        check_time_order(arrays)

"""The three steps that evaluate a candidate on one split.

    fit_estimator -> FittedEstimator -> predict_test_set -> PredictionSource
                  -> score_predictions -> FitResult

Prediction does not consume a `FittedEstimator`, so one fit can serve several candidates.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from math import isfinite
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from skcompare._fitting.capture import CapturedWarnings, capture_warnings
from skcompare._fitting.config import FitConfig, PreparedCandidate
from skcompare._fitting.split_data import SplitData
from skcompare._utils.typing import IntArray
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._scorers import validate_scorer_output


class FittedEstimator(NamedTuple):
    """An estimator that is fitted on one split. A pipeline includes its shared steps."""

    estimator: Any
    split_data: SplitData
    #: In seconds, including the shared steps.
    fit_time: float


class PredictionSource(NamedTuple):
    """The predictions of one candidate on one test set, from an estimator or from the cache."""

    #: Each response is computed on first access, since only a scorer knows which it needs.
    prediction: Prediction
    test_indices: IntArray
    fit_time: float
    #: The estimator's warnings. Computing a response can add entries.
    warnings: CapturedWarnings
    #: Returns the estimator, X and y for a scorer that takes them. Empty for cached predictions.
    get_scorer_args: Callable[[], Sequence[Any]] = tuple


@dataclass(frozen=True)
class FitResult:
    """What is stored of one candidate on one split in one run. The estimator is discarded."""

    #: By metric name.
    scores: Mapping[str, float] = field(default_factory=dict)
    prediction: Prediction | None = None
    #: Whether a scorer returned a dict, whose keys are then the names in `scores`.
    has_dict_scores: bool = False
    #: In seconds. `score_time` includes prediction, and is 0 if and only if `fit` failed.
    fit_time: float = 0.0
    score_time: float = 0.0
    #: Empty unless `FitConfig.scores_training_set`.
    train_scores: Mapping[str, float] = field(default_factory=dict)
    #: Like `error`, for `train_scores`. It does not exclude the candidate.
    train_error: str | None = None
    estimator_warnings: CapturedWarnings = field(default_factory=dict)
    scorer_warnings: CapturedWarnings = field(default_factory=dict)
    #: The error message of a failed fit or score. Only with `FitConfig.follows_sklearn` can such a
    #: result have scores: those of the metrics that did not raise.
    error: str | None = None
    #: For a failed fit, `error` without the candidate and the split.
    error_cause: str | None = None
    #: Whether the estimator used the global random generators. False unless that was monitored.
    used_global_rng: bool = False
    #: The response methods of the estimator. Set only for results in the cache.
    response_methods: tuple[str, ...] = ()


def fit_estimator(
    estimator: Any, split_data: SplitData, candidate: PreparedCandidate, config: FitConfig
) -> FittedEstimator:
    """Fit `estimator`, a clone for `candidate`, in place on the training samples of `split_data`.

    Shared steps are not refitted. Without training samples, as for cv="prefit", nothing is fitted.
    A pipeline receives the fitted shared steps instead of its leading ones.
    """
    shared = split_data.shared
    remaining = _drop_shared_steps(estimator, split_data)
    fit_time = shared.fit_time
    if len(split_data.train_indices):
        train_args = split_data.copy_train_args()
        params = candidate.data.take_params(candidate.params.fit, split_data.train_indices)
        start_time = perf_counter()
        remaining.fit(*train_args, **params)
        fit_time += perf_counter() - start_time
    if shared.steps:
        names = [name for name, _ in estimator.steps]
        # Scoring the whole pipeline runs the shared steps, which may change their state.
        steps = shared.steps if config.can_rescore_predictions else deepcopy(shared.steps)
        estimator.steps = [*zip(names, steps, strict=False), *remaining.steps]
    return FittedEstimator(estimator, split_data, fit_time)


def predict_test_set(
    fitted: FittedEstimator,
    candidate: PreparedCandidate,
    config: FitConfig,
    reseed: Callable[[], None],
) -> PredictionSource:
    """Return the lazy predictions of `fitted` on its test samples, with `candidate.params.predict`.

    `reseed` is called before each response method, so that no response depends on earlier ones.
    If `config.requires_finite_responses`, accessing any other response raises ValueError.
    """
    estimator, split_data, fit_time = fitted
    test_indices = split_data.test_indices
    predictor = _drop_shared_steps(estimator, split_data)
    if candidate.params.predict:
        # A search forwards metadata from its `score`, but not from its `predict`.
        predictor = getattr(predictor, "best_estimator_", predictor)
    prediction_warnings: CapturedWarnings = {}

    def compute_response(method: str) -> Any:
        reseed()
        with capture_warnings(candidate.data) as captured:
            params = candidate.data.take_params(candidate.params.predict, test_indices)
            response = getattr(predictor, method)(split_data.copy_test_features(), **params)
        prediction_warnings.update(captured)
        if config.requires_finite_responses:
            _check_finite_response(method, response, test_indices)
        return response

    return PredictionSource(
        prediction=Prediction.from_estimator(estimator, compute_response),
        test_indices=test_indices,
        fit_time=fit_time,
        warnings=prediction_warnings,
        get_scorer_args=lambda: [estimator, *split_data.copy_scorer_args()],
    )


def score_predictions(
    source: PredictionSource,
    candidate: PreparedCandidate,
    config: FitConfig,
    catches_errors: bool = False,
) -> FitResult:
    """Apply the scorers of `config` to `source`, the predictions of `candidate`.

    The result stores the responses that the scorers read, and the probabilities if they are cheap.
    With `catches_errors`, the exception of a scorer becomes the `error` of the result. So does a
    score that is not finite if `config.follows_sklearn`; otherwise that raises ValueError.
    """
    start_time = perf_counter()
    data, prediction, test_indices = config.data, source.prediction, source.test_indices
    target = data.target.take(test_indices)
    get_y_true = partial(data.take_y, test_indices)
    scores: dict[str, float] = {}
    errors = []
    has_dict_scores = False
    with capture_warnings(data) as scorer_warnings:
        for metric, scorer in config.scorers.items():
            params = data.take_params(config.get_score_params(metric, candidate), test_indices)
            try:
                score = scorer.score(target, prediction, params, get_y_true, source.get_scorer_args)
            except Exception as error:
                if not catches_errors:
                    raise
                errors.append(f"The scorer '{metric}' raised {type(error).__name__}: {error}")
                continue
            has_dict_scores |= isinstance(score, Mapping)
            scores |= validate_scorer_output(
                metric,
                score,
                allow_dict=len(config.scorers) == 1,
                allow_non_finite=config.follows_sklearn,
            )
    errors += [
        f"The score '{metric}' is {score}."
        for metric, score in scores.items()
        if not isfinite(score)
    ]
    score_time = perf_counter() - start_time

    # No metric needs the remaining probabilities, so their errors and warnings are discarded.
    estimator_warnings = dict(source.warnings)
    if config.should_store_probabilities(candidate) and "predict_proba" in prediction.responses:
        with suppress(Exception):
            prediction.responses["predict_proba"]
    return FitResult(
        scores=scores,
        prediction=replace(prediction, responses=dict(prediction.responses)),
        has_dict_scores=has_dict_scores,
        fit_time=source.fit_time,
        score_time=score_time,
        estimator_warnings=estimator_warnings,
        scorer_warnings=scorer_warnings,
        error=next(iter(errors), None),
    )


def score_test_set(
    fitted: FittedEstimator,
    candidate: PreparedCandidate,
    config: FitConfig,
    reseed: Callable[[], None],
    catches_errors: bool,
) -> FitResult:
    """Predict and score the test set of `fitted`.

    See `predict_test_set` for `reseed`, and `score_predictions` for `catches_errors`.
    """
    source = predict_test_set(fitted, candidate, config, reseed)
    return score_predictions(source, candidate, config, catches_errors)


def score_training_set(
    fitted: FittedEstimator,
    candidate: PreparedCandidate,
    config: FitConfig,
    reseed: Callable[[], None],
    catches_errors: bool,
) -> FitResult:
    """Return the result of `score_test_set` on the training samples of `fitted`."""
    # The output of `fit_transform` can differ from that of `transform`, so shared steps run again.
    fitted = fitted._replace(split_data=fitted.split_data.to_training_set(fitted.estimator))
    config = replace(config, stores_probabilities=False)
    return score_test_set(fitted, candidate, config, reseed, catches_errors)


def _drop_shared_steps(estimator: Any, split_data: SplitData) -> Any:
    """Return `estimator`, or a shallow copy without the steps that `split_data` has applied."""
    n_shared_steps = len(split_data.shared.steps)
    if not n_shared_steps:
        return estimator
    remaining = copy(estimator)  # Slicing a pipeline would reset its `transform_input`.
    remaining.steps = estimator.steps[n_shared_steps:]
    return remaining


def _check_finite_response(method: str, response: Any, test_indices: IntArray) -> None:
    """Raise ValueError, naming the sample, if the `response` of `method` is NaN or infinite.

    A list (multi-output) and the response of `predict_log_proba` are not checked.
    """
    if isinstance(response, list) or method == "predict_log_proba":
        return
    values = np.asarray(response)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        index = tuple(np.argwhere(~np.isfinite(values))[0])
        raise ValueError(f"{method} returned {values[index]} for sample {test_indices[index[0]]}.")

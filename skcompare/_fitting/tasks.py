"""The code that runs in a worker. A task is a group of fits on one split that share steps."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from skcompare._fitting.cache import FitCache
from skcompare._fitting.capture import capture_warnings, propagate_interrupts
from skcompare._fitting.config import FitConfig
from skcompare._fitting.evaluation import (
    FitResult,
    FittedEstimator,
    fit_estimator,
    score_test_set,
    score_training_set,
)
from skcompare._fitting.seeding import derive_fit_seed
from skcompare._fitting.shared_steps import StepKeys, fit_next_step
from skcompare._fitting.split_data import SharedSteps, SplitData
from skcompare._fitting.submodels.groups import Submodel, derive_submodels, has_submodels
from skcompare._utils.random import Reseeder, TrainingRun, get_loaded_torch
from skcompare.metrics._prediction import RESPONSE_METHODS


class FitRequest(NamedTuple):
    """A request for the result of one candidate on one split in one run."""

    candidate_name: str
    run: TrainingRun | None
    split_index: int
    #: The keys of the leading pipeline steps that the fit can share.
    step_keys: StepKeys
    #: None if the result is not to be cached.
    cache_key: str | None = None
    #: Whether no round has requested the fit yet, so that a failure must not raise.
    is_speculative: bool = False
    #: None unless a fit of another size could serve the candidate.
    submodel: Submodel | None = None

    @property
    def fit_key(self) -> Hashable:
        """Equal for the requests that one fit serves, if they share their split and steps."""
        return (self.submodel.group_key, self.run) if self.submodel else self


type Task = Sequence[FitRequest]
type TaskResults = list[tuple[FitRequest, FitResult]]


@dataclass(frozen=True, kw_only=True)
class TaskRunner:
    """The state that all tasks on one data set share. It is pickled and sent to the workers."""

    config: FitConfig
    random_state: int
    raises_errors: bool
    cache: FitCache | None
    #: The thread limit of each fit. None if fits run one at a time.
    n_threads: int | None

    def run_task(self, task: Task, shared: SharedSteps | None = None) -> TaskResults:
        """Return the result of each request of `task`, whose `shared` steps are already fitted.

        The `step_keys` of the requests form a prefix tree, and each inner node is fitted once.
        So is each group of submodels at a leaf.
        """
        shared = shared or SharedSteps()
        depth = len(shared.steps)
        requests_by_next_key = defaultdict(list)
        for request in task:
            requests_by_next_key[request.step_keys[depth : depth + 1]].append(request)

        results = []
        for next_key, requests in requests_by_next_key.items():
            extended = None
            if next_key and len(requests) > 1:
                pipeline, split_data = self._create_inputs(requests[0], shared)
                extended = fit_next_step(pipeline, split_data, self.config.scorers_need_estimator)
            if extended:
                results += self.run_task(requests, extended)
            elif next_key:  # Each request must fit the next step itself.
                results += self._run_separate_fits(requests, shared)
            else:
                for group in group_by_fit(requests):
                    results += self._run_group(group, shared)
        return results

    def _derive_seed(self, request: FitRequest) -> int:
        """Return the seed of the fit that `request` describes."""
        return derive_fit_seed(self.random_state, request.split_index, request.run)

    def _create_inputs(self, request: FitRequest, shared: SharedSteps) -> tuple[Any, SplitData]:
        """Return a seeded estimator for `request`, and its samples after the `shared` steps."""
        candidate = self.config.candidates[request.candidate_name]
        seed = self._derive_seed(request)
        estimator = candidate.template.create_estimator(seed, request.run, self.n_threads)
        split = self.config.design.splits[request.split_index]
        return estimator, SplitData(estimator, candidate.data, split, shared)

    def _run_group(self, requests: Task, shared: SharedSteps) -> TaskResults:
        """Serve `requests`, the submodels of one group by increasing size, by the fewest fits."""
        results: TaskResults = []
        while n_unserved := len(requests) - len(results):
            results = self._run_fit(requests[:n_unserved], shared) + results
        return results

    def _run_separate_fits(self, requests: Task, shared: SharedSteps) -> TaskResults:
        """Serve each of `requests` by a separate fit."""
        return [self._run_fit([request], shared)[0] for request in requests]

    def _run_fit(self, requests: Task, shared: SharedSteps) -> TaskResults:
        """Fit the last of `requests`; return the results that it serves, and cache the successful.

        Several requests must be submodels of one group, the largest last. If their fit fails, each
        is fitted separately. A single failure is returned or raised; see `_handle_error`.
        """
        largest = requests[-1]
        template = self.config.candidates[largest.candidate_name].template
        # Without a seed parameter, an estimator needs more runs only if it uses global generators.
        monitors_rng = bool(largest.run) and not template.seed_parameters
        torch = get_loaded_torch()
        reseed = Reseeder(self._derive_seed(largest), monitors_rng)
        with propagate_interrupts(), capture_warnings(self.config.data) as fit_warnings:
            try:
                results = self._evaluate_requests(requests, shared, reseed)
            except Exception as error:
                results = [] if len(requests) > 1 else [self._handle_error(largest, error)]
        # After a fit that imported torch, which was therefore unseeded, the fit is repeated too.
        if not results or get_loaded_torch() is not torch:
            return self._run_separate_fits(requests, shared)
        if monitors_rng:
            reseed()  # Checks for draws since the last response method started.
        completed = []
        for request, result in zip(requests[-len(results) :], results, strict=True):
            estimator_warnings = shared.warnings | fit_warnings | result.estimator_warnings
            result = replace(
                result, estimator_warnings=estimator_warnings, used_global_rng=reseed.has_drawn
            )
            if self.cache and request.cache_key and not (result.error or result.train_error):
                self.cache.store(request.cache_key, result)
            completed.append((request, result))
        return completed

    def _evaluate_requests(
        self, requests: Task, shared: SharedSteps, reseed: Reseeder
    ) -> list[FitResult]:
        """Fit the last of `requests`, and return the result of each from that fit.

        If the fit turns out to have no submodels, return the result of the last request only.
        """
        largest = requests[-1]
        candidate = self.config.candidates[largest.candidate_name]
        estimator, split_data = self._create_inputs(largest, shared)
        with self._call_hooks(largest, estimator, split_data):
            fitted = fit_estimator(estimator, split_data, candidate, self.config)
        served = requests if len(requests) > 1 and has_submodels(fitted) else [largest]
        # After an error in a group, each request is fitted separately.
        catches_errors = self.config.follows_sklearn and not self.raises_errors
        arguments = fitted, served, reseed, catches_errors and len(requests) == 1

        results = self._score_requests(score_test_set, *arguments)
        if self.config.scores_training_set:
            train_results = self._score_requests(score_training_set, *arguments)
            results = [
                replace(result, train_scores=train_result.scores, train_error=train_result.error)
                for result, train_result in zip(results, train_results, strict=True)
            ]
        for request in served[:-1]:
            with self._call_hooks(request, estimator, split_data):
                pass  # A submodel is an evaluation without a fit.
        if not self.cache:
            return results
        methods = tuple(method for method in RESPONSE_METHODS if hasattr(estimator, method))
        return [replace(result, response_methods=methods) for result in results]

    def _score_requests(
        self,
        score: Callable[..., FitResult],
        fitted: FittedEstimator,
        requests: Task,
        reseed: Reseeder,
        catches_errors: bool,
    ) -> list[FitResult]:
        """Apply `score` to the submodel of `fitted` for each of `requests`, or to `fitted` for one.

        Each call derives new submodels, since they share their work on one set of samples.
        """
        config = self.config
        submodels = [request.submodel for request in requests if request.submodel]
        models = derive_submodels(fitted, submodels) if len(requests) > 1 else [fitted]
        return [
            score(model, config.candidates[request.candidate_name], config, reseed, catches_errors)
            for model, request in zip(models, requests, strict=True)
        ]

    def _call_hooks(
        self, request: FitRequest, estimator: Any, split_data: SplitData
    ) -> AbstractContextManager[None]:
        """Return a context that reports the fit of `estimator` for `request` to any callbacks."""
        if not (callbacks := self.config.callbacks):
            return nullcontext()
        training_set = split_data.to_training_set(estimator)
        return callbacks.call_fit_hooks(
            estimator, request.candidate_name, request.split_index, training_set
        )

    def _handle_error(self, request: FitRequest, error: Exception) -> FitResult:
        """Return a failed result for `request`, or raise an exception that is chained to `error`.

        It raises if `raises_errors` and the request is not speculative: TypeError if `error` is a
        TypeError and not a ValueError, and otherwise ValueError. If the config `follows_sklearn`,
        it raises `error` itself, with a note.
        """
        name = request.candidate_name
        location = self._format_fit_location(request)
        cause = f"{type(error).__name__}: {error}"
        message = f"'{name}' failed on {location}: {cause}"
        if self.raises_errors and not request.is_speculative:
            if self.config.follows_sklearn:
                error.add_note(f"The candidate '{name}' failed on {location}.")
                raise error
            is_type_error = isinstance(error, TypeError) and not isinstance(error, ValueError)
            error_type = TypeError if is_type_error else ValueError
            raise error_type(f"{message}\n{_format_remedy(name, error)}") from error
        return FitResult(error=message, error_cause=cause)

    def _format_fit_location(self, request: FitRequest) -> str:
        """Return the data set, the split and the seed of `request`, for an error message.

        For cv="prefit", it is "the test set". A search has no seed that users could pass.
        """
        design, dataset_name, run = self.config.design, self.config.dataset_name, request.run
        if design.is_prefit:
            return "the test set"
        split = f"split {request.split_index + 1} of {design.n_splits}"
        if self.config.follows_sklearn:
            return split
        if run is None:
            seed = f"seeds from random_state={self.random_state}"
        else:
            seed = f"seed number {run.run_index + 1}" if run.seed is None else f"seed {run.seed}"
        dataset = "" if dataset_name is None else f"data set '{dataset_name}', "
        return f"{dataset}{split}, {seed}"


def group_by_fit(requests: Iterable[FitRequest]) -> list[Task]:
    """Return `requests` in groups that one fit serves, each in order of increasing size."""
    groups = defaultdict(list)
    for request in requests:
        groups[request.step_keys, request.fit_key].append(request)
    return [
        sorted(group, key=lambda request: request.submodel.size if request.submodel else 0)
        for group in groups.values()
    ]


def _format_remedy(name: str, error: Exception) -> str:
    """Return the advice for a fit of the candidate `name` that raised `error`."""
    if "'groups' parameter should not be None" in str(error):
        return (
            "A splitter inside the model needs the groups, and groups= alone does not reach it. "
            "Call sklearn.set_config(enable_metadata_routing=True) and pass groups=; or, for a "
            f"search that is not in a pipeline, pass params={{'{name}': {{'groups': groups}}}}."
        )
    return "To exclude models that fail, pass error_score=np.nan."

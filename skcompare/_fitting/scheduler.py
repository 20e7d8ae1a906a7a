"""The state of the fits on one data set: which are requested, and which are complete."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from skcompare._fitting.cache import FitCache
from skcompare._fitting.cache_lookup import CacheLookup
from skcompare._fitting.config import FitConfig, FitOptions
from skcompare._fitting.evaluation import FitResult
from skcompare._fitting.parallel import get_threads_per_worker
from skcompare._fitting.shared_steps import StepKeys, compute_step_keys
from skcompare._fitting.submodels.groups import find_submodels
from skcompare._fitting.tasks import FitRequest, Task, TaskResults, TaskRunner
from skcompare._utils.random import TrainingRun

#: A number of leading splits: for all candidates of a round, or by name. None means all splits.
type RoundSize = int | Mapping[str, int] | None


class TaskScheduler:
    """Creates tasks for the requested fits of `config` that are neither complete nor cached."""

    def __init__(self, config: FitConfig, options: FitOptions) -> None:
        self._config = config
        self._options = options
        uses_cache = options.memory is not None and not config.design.is_prefit
        cache = FitCache(options.memory) if uses_cache else None
        self._lookup = CacheLookup(cache, config, options.random_state) if cache else None
        self.runner = TaskRunner(
            config=config,
            random_state=options.random_state,
            raises_errors=options.error_score is None,
            cache=cache,
            n_threads=get_threads_per_worker(options.n_jobs),
        )
        #: By candidate name, run and split index.
        self._results: dict[tuple[str, TrainingRun | None, int], FitResult] = {}
        #: The number of leading splits that were requested for each candidate.
        self._n_splits = dict.fromkeys(config.candidates, 0)
        #: The candidates of the current round.
        self._active_names: list[str] = []
        #: The runs of each candidate, with the keys of the steps that it can share in each.
        self._runs: dict[str, dict[TrainingRun | None, StepKeys]] = {}
        for name, candidate in config.candidates.items():
            runs = options.runs if candidate.template.seed_parameters else options.runs[:1]
            self._set_runs(name, runs or [None])
        # The number of step keys is the same in every run.
        n_shared_steps = {name: len(next(iter(runs.values()))) for name, runs in self._runs.items()}
        self._submodels = find_submodels(config, n_shared_steps)

    @property
    def requested_names(self) -> list[str]:
        """The candidates for which any round has requested a split."""
        return [name for name, n_splits in self._n_splits.items() if n_splits]

    @property
    def uncacheable_names(self) -> Collection[str]:
        """The candidates whose results the cache cannot store. Empty without a cache."""
        return self._lookup.uncacheable_names if self._lookup else ()

    @property
    def n_speculative_fits(self) -> int:
        """The number of fits that later rounds can still request for the active candidates."""
        return sum(
            (name, run, index) not in self._results
            for name in self._active_names
            for run in self._runs[name]
            for index in range(self._n_splits[name], self._config.design.n_splits)
        )

    def start_round(self, n_splits: RoundSize, names: Collection[str] | None) -> None:
        """Request the first `n_splits` splits for the candidates `names`. None means all.

        A candidate that already has a failed fit is skipped, unless the config `follows_sklearn`.
        """
        config = self._config
        max_splits = config.design.n_splits
        if not isinstance(n_splits, Mapping):
            count = max_splits if n_splits is None else n_splits
            n_splits = dict.fromkeys(config.candidates if names is None else names, count)
        self._active_names = [
            name for name in n_splits if config.follows_sklearn or not self._has_failed(name)
        ]
        for name in self._active_names:
            self._n_splits[name] = max(self._n_splits[name], min(n_splits[name], max_splits))

    def request_remaining_runs(self) -> None:
        """Request all runs for each active candidate whose first run used global generators."""
        for name in self._active_names:
            first_run = self._get_results(name)[0]
            if any(result.used_global_rng for result in first_run):
                self._set_runs(name, self._options.runs)

    def generate_tasks(self, is_speculative: bool) -> Iterator[Task]:
        """Yield the tasks of the current round, or with `is_speculative` those of later splits.

        The order is by split, so that a candidate that cannot be fitted fails early. Complete fits
        are skipped, and cached ones are recorded instead of yielded.
        """
        for split_index in range(self._config.design.n_splits):
            names = [
                name
                for name in self._active_names
                if (split_index < self._n_splits[name]) != is_speculative
            ]
            requests_by_first_step = defaultdict(list)
            for request in self._generate_requests(names, split_index, is_speculative):
                requests_by_first_step[request.step_keys[:1] or request.fit_key].append(request)
            yield from requests_by_first_step.values()

    def record_results(self, results: TaskResults) -> None:
        """Store the `results` of a task, except for speculative fits that would raise."""
        for request, result in results:
            # If errors raise, a failed speculative fit is repeated once requested, and raises then.
            if not (result.error and self.runner.raises_errors and request.is_speculative):
                self._results[request.candidate_name, request.run, request.split_index] = result

    def get_distinct_results(self, name: str) -> list[list[FitResult]]:
        """Return the results of `name` by run and split, with one run if it is deterministic.

        A candidate is deterministic if it has no seed parameter and equal scores in all runs.
        """
        runs = self._get_results(name)
        if self._config.candidates[name].template.seed_parameters:
            return runs
        # With threads, the draws that a fit observed may have come from a concurrent fit.
        scores = [[result.scores for result in run] for run in runs]
        return runs[:1] if all(run_scores == scores[0] for run_scores in scores) else runs

    def _get_results(self, name: str) -> list[list[FitResult]]:
        """Return the results of `name` by run and split, for the splits that rounds requested."""
        indices = range(self._n_splits[name])
        return [[self._results[name, run, index] for index in indices] for run in self._runs[name]]

    def _set_runs(self, name: str, runs: Iterable[TrainingRun | None]) -> None:
        """Set the `runs` in which the candidate `name` is fitted."""
        candidate, callbacks = self._config.candidates[name], self._config.callbacks
        shares_steps = not (callbacks and callbacks.reaches_pipeline_steps)
        self._runs[name] = {
            run: compute_step_keys(candidate, run) if shares_steps else () for run in runs
        }

    def _has_failed(self, name: str) -> bool:
        """Return whether a fit of `name` failed, which excludes it regardless of later fits."""
        return any(result.error for result in chain(*self._get_results(name)))

    def _generate_requests(
        self, names: Sequence[str], split_index: int, is_speculative: bool
    ) -> Iterator[FitRequest]:
        """Yield the incomplete fits of `names` on `split_index`, and record the cached ones."""
        for name in names:
            for run, step_keys in self._runs[name].items():
                if (name, run, split_index) in self._results:
                    continue
                submodel = self._submodels.get(name)
                request = FitRequest(
                    name, run, split_index, step_keys, None, is_speculative, submodel
                )
                if self._lookup:
                    request = request._replace(cache_key=self._lookup.compute_key(request))
                    if cached := self._lookup.load_result(request):
                        self.record_results([(request, cached)])
                        continue
                yield request

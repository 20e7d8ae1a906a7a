"""Execution of fits in rounds, on one worker pool and without repeating a fit."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Self

from skcompare._fitting.config import FitConfig, FitOptions
from skcompare._fitting.diagnostics import ResultsByCandidate, emit_warnings
from skcompare._fitting.load_balancing import BoundTask
from skcompare._fitting.parallel import WorkerPool
from skcompare._fitting.results import ResultAssembler
from skcompare._fitting.scheduler import RoundSize, TaskScheduler
from skcompare._fitting.tasks import TaskResults
from skcompare._results import EvaluationResults
from skcompare._utils.random import use_global_seed


class FitExecutor:
    """A context manager that runs the fits of `configs`, one per data set, in rounds.

    Each round requests more splits for some of the candidates. The result of a fit does not depend
    on the round that runs it::

        with FitExecutor([config], options) as executor:
            executor.run_round(n_splits=5)
            interim_results = executor.collect_results()
            executor.run_round(names=["forest", "boosting"])
        final_results = executor.collect_results(["forest", "boosting"])

    Idle workers fit later splits of the round's candidates speculatively. Those fits are in no
    result until a round requests them, so results do not depend on `n_jobs`.

    `on_results` is called in this process with the results of each task that ends.
    """

    def __init__(
        self,
        configs: Sequence[FitConfig],
        options: FitOptions,
        on_results: Callable[[TaskResults], None] | None = None,
    ) -> None:
        self._on_results = on_results
        self._schedulers = [TaskScheduler(config, options) for config in configs]
        self._assemblers = [ResultAssembler(config, options) for config in configs]
        self._pool = WorkerPool(options.n_jobs, options.progress, options.pre_dispatch)

    def __enter__(self) -> Self:
        self._pool.__enter__()
        return self

    def __exit__(self, *exception_info: Any) -> None:
        self._pool.__exit__(*exception_info)
        if exception_info[0] is None:
            for scheduler in self._schedulers:
                emit_warnings(_get_distinct_results(scheduler, scheduler.requested_names))

    def run_round(self, n_splits: RoundSize = None, names: Collection[str] | None = None) -> None:
        """Complete the fits of the candidates `names` on the first `n_splits`. None means all.

        A dict of numbers by name replaces `names`. See `TaskScheduler.start_round` for candidates
        that have failed, and `TaskRunner` for the errors that error_score="raise" propagates.
        """
        for scheduler in self._schedulers:
            scheduler.start_round(n_splits, names)
        # Fits in this process reseed the global generators and replace the warning filters.
        with use_global_seed(0), warnings.catch_warnings():
            self._run_pending_tasks()
            for scheduler in self._schedulers:
                scheduler.request_remaining_runs()
            self._run_pending_tasks()

    def collect_fit_results(self) -> ResultsByCandidate:
        """Return the result of each requested fit on the first data set, failed ones included."""
        scheduler = self._schedulers[0]
        return _get_distinct_results(scheduler, scheduler.requested_names)

    def collect_results(
        self, names: Collection[str] | None = None, dataset_index: int = 0
    ) -> EvaluationResults:
        """Return the results on one data set of `names`, each on the splits requested for it.

        By default, `names` are all candidates with any fit. A single split counts as a test set. A
        candidate with a failed fit has no scores, and is listed in `failed_models`.
        """
        scheduler = self._schedulers[dataset_index]
        results = _get_distinct_results(
            scheduler, scheduler.requested_names if names is None else names
        )
        assembler = self._assemblers[dataset_index]
        return assembler.assemble_results(results, scheduler.uncacheable_names)

    def _run_pending_tasks(self) -> None:
        """Run the requested fits that are incomplete, and record their results."""
        schedulers = {id(scheduler.runner): scheduler for scheduler in self._schedulers}
        tasks = list(self._generate_tasks(is_speculative=False))
        speculative_tasks = self._generate_tasks(is_speculative=True)
        n_speculative_fits = sum(scheduler.n_speculative_fits for scheduler in self._schedulers)
        for runner, results in self._pool.run_tasks(tasks, speculative_tasks, n_speculative_fits):
            schedulers[id(runner)].record_results(results)
            if self._on_results:
                self._on_results(results)

    def _generate_tasks(self, is_speculative: bool) -> Iterator[BoundTask]:
        """Yield the requested or the speculative tasks of every data set."""
        for scheduler in self._schedulers:
            for task in scheduler.generate_tasks(is_speculative):
                yield scheduler.runner, task


def _get_distinct_results(scheduler: TaskScheduler, names: Iterable[str]) -> ResultsByCandidate:
    """Return `scheduler.get_distinct_results` for each of the candidates `names`."""
    return {name: scheduler.get_distinct_results(name) for name in names}

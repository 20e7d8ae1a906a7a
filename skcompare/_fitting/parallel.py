"""Execution of rounds of tasks on one joblib pool.

joblib avoids resending only numeric arrays: loky memory-maps them, and Dask scatters them. A large
`TaskRunner` is therefore serialized into such arrays, and each worker caches the last one that it
deserialized.
"""

import os
import pickle
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, nullcontext
from functools import cache, cached_property
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
from joblib import cpu_count, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from skcompare._fitting.load_balancing import BoundTask, divide_tasks
from skcompare._fitting.tasks import Task, TaskResults, TaskRunner
from skcompare._utils.progress import Progress, make_progress_bar
from skcompare._utils.text import format_list, format_quoted
from skcompare._utils.typing import Array

_MAX_ATTEMPTS = 3
# joblib memory-maps arrays above this size.
_MEMMAP_THRESHOLD_BYTES = 2**20
# joblib waits 0.1 s before it deletes a memory map. Sending this many bytes takes less time.
_MAX_RESENT_BYTES = 2**26

#: In a worker: the runner that was deserialized last, by payload id.
_runner_cache: dict[str, TaskRunner] = {}


def get_threads_per_worker(n_jobs: int | None) -> int | None:
    """Return the thread limit of each of `n_jobs` workers, or None for a single worker."""
    n_workers = effective_n_jobs(n_jobs)
    if n_workers == 1:
        return None
    backend, _ = get_active_backend()
    if backend.inner_max_num_threads:
        return backend.inner_max_num_threads
    n_threads = max(cpu_count() // n_workers, 1)
    # joblib passes this limit to its workers. It can be a list, with one entry per nesting level.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(n_threads, int(limit) or n_threads) if limit.isdecimal() else n_threads


class WorkerPool(ExitStack):
    """A context with one set of workers and one progress bar, which start with the first task."""

    def __init__(self, n_jobs: int | None, progress: Progress, pre_dispatch: int | str) -> None:
        super().__init__()
        self._pre_dispatch = pre_dispatch
        self._n_jobs = n_jobs
        self._n_threads = get_threads_per_worker(n_jobs)
        self._progress = progress
        self._backend, _ = get_active_backend()
        self._bar: tqdm | None = None
        #: An upper bound on the number of tasks in this and all later rounds.
        self._max_tasks = 0
        self._cached_payload: tuple[TaskRunner | None, tuple[Any, ...]] = None, ()
        #: The process ids of the workers that cache a large payload.
        self._pids_with_payload: set[int] = set()
        # The only backend without generators, multiprocessing, terminates its workers on exit.
        if self._backend.supports_return_generator:
            self.push(self._release_worker_memory)
        self.callback(self._clear_payload)
        self._parallel_stack = self.enter_context(ExitStack())

    def run_tasks(
        self,
        tasks: Sequence[BoundTask],
        speculative_tasks: Iterable[BoundTask],
        n_speculative_fits: int,
    ) -> Iterator[tuple[TaskRunner, TaskResults]]:
        """Run `tasks`, and yield the runner and the results of each in order of completion.

        Workers that would be idle during the last tasks run the first `speculative_tasks`. The
        progress bar includes all `n_speculative_fits`, so it shows an upper bound on the duration.
        With one worker, `tasks` run in this process, and no speculative task runs.
        """
        if not tasks:
            return
        bar = self._update_bar_total(sum(len(task) for _, task in tasks) + n_speculative_fits)
        self._max_tasks = len(tasks) + n_speculative_fits

        if self._n_threads:
            tasks = divide_tasks(tasks, speculative_tasks, effective_n_jobs(self._n_jobs))
            completed = self._run_with_retries(tasks, self._n_threads)
        else:  # The overhead of a pool with one worker exceeds the cost of a small fit.
            completed = ((runner, runner.run_task(task)) for runner, task in tasks)
        for runner, results in completed:
            bar.update(len(results))
            yield runner, results

    def _update_bar_total(self, n_remaining_fits: int) -> tqdm:
        """Return the progress bar, created on the first call, with `n_remaining_fits` to go."""
        if self._bar is None:
            self._bar = self.enter_context(
                make_progress_bar(self._progress, n_remaining_fits, "fit")
            )
        else:
            self._bar.total = self._bar.n + n_remaining_fits
            if self._progress is True:  # With "auto", a refresh would show it before its delay.
                self._bar.refresh()
        return self._bar

    @cached_property
    def _parallel(self) -> Parallel:
        can_stream = self._backend.supports_return_generator
        return_as = "generator_unordered" if can_stream else "list"
        parallel = Parallel(self._n_jobs, return_as=return_as, pre_dispatch=self._pre_dispatch)
        return self._parallel_stack.enter_context(parallel)

    @property
    def _uses_threads(self) -> bool:
        return getattr(self._backend, "uses_threads", False)

    def _run_with_retries(
        self, tasks: Sequence[BoundTask], n_threads: int
    ) -> Iterator[tuple[TaskRunner, TaskResults]]:
        """Run `tasks` in parallel, and yield the runner and the results of each as it ends.

        `n_threads` is the thread limit of each worker. After a CancelledError the incomplete tasks
        are resubmitted, and the error propagates on attempt `_MAX_ATTEMPTS`. Dask reruns the tasks
        of a dead worker, but cancels them if it had the data's only copy.
        """
        pending = dict(enumerate(tasks))
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                for task_index, results in self._dispatch_tasks(dict(pending), n_threads):
                    runner, _ = pending.pop(task_index)
                    yield runner, results
                return
            except CancelledError:
                if attempt == _MAX_ATTEMPTS:
                    raise
                # A reused `Parallel` could still receive results of the cancelled call.
                self._parallel_stack.close()
                del self._parallel

    def _dispatch_tasks(
        self, tasks: Mapping[int, BoundTask], n_threads: int
    ) -> Iterator[tuple[int, TaskResults]]:
        """Send `tasks` to the workers, and yield the key and the results of each as it ends.

        Raise RuntimeError if a worker dies. A thread backend limits BLAS and OpenMP to `n_threads`.
        """
        running: dict[int, Task] = {}

        def generate_calls() -> Iterator[Any]:
            for task_index, (runner, task) in tasks.items():
                running[task_index] = task
                yield delayed(_run_in_worker)(task_index, task, *self._get_payload(runner))

        # Threads share one BLAS, and would otherwise restore each other's limits on it.
        with _limit_native_threads(n_threads) if self._uses_threads else nullcontext():
            try:
                for task_index, results, pid in self._parallel(generate_calls()):
                    del running[task_index]
                    if pid:
                        self._pids_with_payload.add(pid)
                    yield task_index, results
            except BrokenExecutor as error:
                raise RuntimeError(_format_crash_message(running.values())) from error

    def _get_payload(self, runner: TaskRunner) -> tuple[Any, ...]:
        """Return the arguments that give a worker `runner`, which is serialized for processes."""
        if self._uses_threads:
            return (runner,)
        if self._cached_payload[0] is not runner:
            self._cached_payload = runner, _serialize_runner(runner, self._max_tasks)
        return self._cached_payload[1]

    def _clear_payload(self) -> None:
        """Release the serialized runner in this process."""
        self._cached_payload = None, ()

    def _release_worker_memory(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Clear the payloads that workers cache, since the workers outlive this pool.

        joblib cannot address a call to one worker, so this sends more calls than there are workers.
        Nothing is sent if the context exits with an exception of `error_type`.
        """
        n_calls = 2 * effective_n_jobs(self._n_jobs)
        for _attempt in range(_MAX_ATTEMPTS):
            if self._pids_with_payload and error_type is None:
                calls = (delayed(_clear_runner_cache)() for _call in range(n_calls))
                self._pids_with_payload -= set(Parallel(self._n_jobs, batch_size=1)(calls))


def _serialize_runner(runner: TaskRunner, n_tasks: int) -> tuple[Any, ...]:
    """Return the arguments of `_deserialize_runner`.

    They are bytes if it is cheap to send them with each of `n_tasks`, and otherwise arrays that
    share their memory with the data.
    """
    large_buffers: list[Array] = []

    def should_embed(buffer: pickle.PickleBuffer) -> bool:
        is_large = buffer.raw().nbytes > _MEMMAP_THRESHOLD_BYTES
        if is_large:
            large_buffers.append(np.frombuffer(buffer.raw(), np.uint8))
        return not is_large

    pickled = cloudpickle.dumps(runner, protocol=5, buffer_callback=should_embed)
    arrays = np.frombuffer(pickled, np.uint8), *large_buffers
    if n_tasks * sum(array.nbytes for array in arrays) <= _MAX_RESENT_BYTES:
        return uuid4().hex, *(array.tobytes() for array in arrays)
    return uuid4().hex, *arrays


def _deserialize_runner(payload_id: str, pickled: Any, *large_buffers: Any) -> TaskRunner:
    """Return the runner in `pickled` and `large_buffers`, or the cached one of `payload_id`."""
    runner = _runner_cache.get(payload_id)
    if runner is None:
        _runner_cache.clear()
        runner = _runner_cache[payload_id] = pickle.loads(pickled, buffers=large_buffers)
    return runner


def _clear_runner_cache() -> int:
    """Release the cached runner, which frees its shared memory, and return the process id."""
    _runner_cache.clear()
    time.sleep(0.005)  # Leaves the remaining calls to other workers.
    return os.getpid()


def _run_in_worker(
    task_index: int, task: Task, *payload: Any
) -> tuple[int, TaskResults, int | None]:
    """Run `task`; return `task_index`, the results, and the pid (None unless `payload` is large).

    `payload` is either the runner or the arguments of `_deserialize_runner`.
    """
    runner = payload[0] if isinstance(payload[0], TaskRunner) else _deserialize_runner(*payload)
    # Of joblib's backends, only loky limits the threads of its workers.
    with _limit_native_threads(runner.n_threads) if runner.n_threads else nullcontext():
        results = runner.run_task(task)
    is_large = any(
        isinstance(item, np.ndarray) and item.nbytes > _MEMMAP_THRESHOLD_BYTES for item in payload
    )
    return task_index, results, os.getpid() if is_large else None


def _limit_native_threads(n_threads: int) -> Any:
    """Return a context that limits BLAS and OpenMP to `n_threads`, unless their limit is lower."""
    controller = _get_threadpool_controller()
    limits = {pool["prefix"]: min(pool["num_threads"], n_threads) for pool in controller.info()}
    return controller.limit(limits=limits)


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    """Return this process's controller. Creating one scans all loaded libraries."""
    return ThreadpoolController()


def _format_crash_message(running_tasks: Iterable[Task]) -> str:
    """Return the error message for a worker that died during one of `running_tasks`."""
    requests = [request for task in list(running_tasks) for request in task]
    names = format_quoted(dict.fromkeys(request.candidate_name for request in requests), "or")
    splits = format_list(sorted({request.split_index + 1 for request in requests}), "or")
    return (
        f"A worker died while it fitted {names} on split {splits}. It may have run out of "
        "memory, or crashed in compiled code. Try fewer n_jobs; memory= keeps the finished fits."
    )

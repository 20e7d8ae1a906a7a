"""Division of the tasks of one round, so that no worker idles while another has several fits."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice
from random import Random

from skcompare._fitting.tasks import Task, TaskRunner, group_by_fit

#: A task with the runner of its data set.
type BoundTask = tuple[TaskRunner, Task]

# Smaller subtasks even out fits of unequal cost, but each fits the shared steps again.
_MAX_SUBTASKS_PER_WORKER, _MIN_FITS_PER_SUBTASK = 3, 4


def divide_tasks(
    tasks: Sequence[BoundTask], speculative_tasks: Iterable[BoundTask], n_workers: int
) -> list[BoundTask]:
    """Return `tasks` divided for `n_workers`, and speculative ones for workers that would idle.

    A speculative task has at most as many fits as a requested one, since the round waits for it.
    """
    subtasks = list(_divide_trailing_tasks(tasks, n_workers))
    max_fits = max(len(group_by_fit(task)) for _, task in subtasks)
    speculative_subtasks = (
        (runner, list(chain(*fits)))
        for runner, task in speculative_tasks
        for fits in batched(group_by_fit(task), max_fits, strict=False)
    )
    return [*subtasks, *islice(speculative_subtasks, -len(subtasks) % n_workers)]


def _divide_trailing_tasks(tasks: Sequence[BoundTask], n_workers: int) -> Iterator[BoundTask]:
    """Yield `tasks` in order, divided where the last ones are too few for `n_workers`."""
    fits_by_task = [group_by_fit(task) for _, task in tasks]
    divisible = [index for index, fits in enumerate(fits_by_task) if len(fits) > 1]
    trailing = set(divisible[len(divisible) - len(divisible) % n_workers :])
    for index, ((runner, task), fits) in enumerate(zip(tasks, fits_by_task, strict=True)):
        if index not in trailing:
            yield runner, task
            continue
        n_shares = n_workers // len(trailing)
        n_per_share = min(len(fits) // n_shares // _MIN_FITS_PER_SUBTASK, _MAX_SUBTASKS_PER_WORKER)
        n_subtasks = min(n_shares * max(n_per_share, 1), len(fits))
        # In a grid, every nth candidate has the same value of a parameter, and so a similar cost.
        Random(0).shuffle(fits)
        for start in range(n_subtasks):
            yield runner, list(chain(*fits[start::n_subtasks]))

"""Tasks are divided so that workers neither idle nor repeat a fit."""

import pytest

from skcompare._fitting.load_balancing import divide_tasks
from skcompare._fitting.submodels.groups import Submodel
from skcompare._fitting.tasks import FitRequest


def create_tasks(split_indices, n_fits=4, n_sizes=1):
    """Return a task for each split, of pipelines that share their first step."""
    return [
        (
            None,
            [
                FitRequest(
                    f"{fit} {size}", None, index, ("scaler",), submodel=Submodel(fit, size, {})
                )
                for fit in range(n_fits)
                for size in range(n_sizes)
            ],
        )
        for index in split_indices
    ]


def list_requests(tasks):
    return sorted((item.split_index, item.candidate_name) for _, task in tasks for item in task)


@pytest.mark.parametrize(
    ("n_splits", "n_workers", "sizes"),
    [(1, 1, [4]), (1, 2, [2, 2]), (1, 8, [1] * 4), (3, 2, [4, 4, 2, 2]), (4, 2, [4] * 4)],
)
def test_tasks_are_divided_only_for_idle_workers(n_splits, n_workers, sizes):
    tasks = create_tasks(range(n_splits))
    subtasks = divide_tasks(tasks, [], n_workers)
    assert [len(task) for _, task in subtasks] == sizes
    assert list_requests(subtasks) == list_requests(tasks)


def test_submodels_stay_in_one_task():
    subtasks = divide_tasks(create_tasks([0], n_fits=2, n_sizes=2), [], n_workers=4)
    assert [len({item.submodel.group_key for item in task}) for _, task in subtasks] == [1, 1]


def test_large_task_gives_each_worker_several_subtasks():
    subtasks = divide_tasks(create_tasks([0], n_fits=60), [], n_workers=2)
    assert [len(task) for _, task in subtasks] == [10] * 6


def test_speculative_tasks_do_not_prolong_the_round():
    subtasks = divide_tasks(create_tasks([0]), create_tasks([1, 2]), n_workers=10)
    assert [[item.split_index for item in task] for _, task in subtasks] == [[0]] * 4 + [
        [1]
    ] * 4 + [[2]] * 2

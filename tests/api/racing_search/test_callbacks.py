"""The hooks that a racing search calls, against those of `GridSearchCV`."""

import json
from collections import Counter

import numpy as np
import pytest
from sklearn import callback, config_context
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skcompare as skc
from tests.api.racing_search.helpers import (
    CV,
    GRID,
    WEIGHTS,
    X,
    assert_searches_match,
    count_stopped,
    mark_slow,
    y,
)

SEARCH_CLASSES = skc.RacingGridSearchCV, GridSearchCV
EVALUATION = "candidate-split-evaluation"


class RecordingCallback(callback.FitCallback):
    """Appends each call of a hook to the file `log`, which workers can write to."""

    def __init__(self, log):
        self.log = str(log)

    def setup(self, estimator, context):
        self._record_call("setup", context)

    def teardown(self, estimator, context):
        self._record_call("teardown", context)

    def on_fit_task_begin(self, estimator, context, *, X=None):
        self._record_call("begin", context, X)

    def on_fit_task_end(self, estimator, context, *, y=None):
        self._record_call("end", context, y)

    def _record_call(self, hook, context, *arrays):
        task_ids, ancestor = [], context
        while ancestor:
            task_ids, ancestor = [*task_ids, ancestor.task_id], ancestor.parent
        sums = [None if array is None else round(float(np.sum(array)), 6) for array in arrays]
        call = [hook, context.task_name, context.max_subtasks, *task_ids, *sums]
        with open(self.log, "a") as file:
            file.write(json.dumps(call) + "\n")

    def count_calls(self):
        with open(self.log) as file:
            return Counter(tuple(json.loads(line)) for line in file)


class PropagatedCallback(
    RecordingCallback, getattr(callback, "AutoPropagatedCallbackMixin", object)
):
    max_propagation_depth = None


class WeightRecordingCallback(RecordingCallback):
    def on_fit_task_begin(self, estimator, context, *, sample_weight=None):
        self._record_call("begin", context, sample_weight)


def record_calls(search, log, callback_class=RecordingCallback):
    recorder = callback_class(log)
    search.set_callbacks(recorder).fit(X, y)
    return recorder.count_calls()


@pytest.mark.min_sklearn
def test_hooks_are_called_for_evaluated_splits(tmp_path):
    search, reference = (cls(GaussianNB(), GRID, cv=CV) for cls in SEARCH_CLASSES)
    actual = record_calls(search, tmp_path / "actual")
    is_evaluated = np.ravel(np.arange(4) < search.cv_results_["n_splits_evaluated"][:, None])
    expected = record_calls(reference, tmp_path / "expected")
    assert count_stopped(search)
    assert actual == {
        call: count
        for call, count in expected.items()
        if call[1] != EVALUATION or is_evaluated[call[3]]
    }


@pytest.mark.min_sklearn
@pytest.mark.filterwarnings("ignore:(.|\n)*fits failed", "ignore:One or more of the test scores")
@pytest.mark.parametrize("n_jobs", [None, mark_slow(2)])
@pytest.mark.parametrize(
    ("estimator", "grid", "callback_class"),
    [
        (KNeighborsClassifier(), {"n_neighbors": [0, 1, 5]}, RecordingCallback),
        (RidgeClassifier(), {"alpha": [1, 2, 3]}, RecordingCallback),
        (LogisticRegression(), {"tol": [0.01, 0.1]}, PropagatedCallback),
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            {"logisticregression__tol": [0.01, 0.1]},
            PropagatedCallback,
        ),
    ],
    ids=["failed fit", "submodels", "propagated", "propagated to pipeline"],
)
def test_hooks_match_grid_search(estimator, grid, callback_class, n_jobs, tmp_path):
    options = {"cv": 2, "refit": lambda cv_results: 1, "n_jobs": n_jobs}
    actual, expected = (
        record_calls(cls(estimator, grid, **options), tmp_path / cls.__name__, callback_class)
        for cls in SEARCH_CLASSES
    )
    assert actual == expected


def test_metadata_is_routed_to_hooks(tmp_path):
    calls = []
    with config_context(enable_metadata_routing=True):
        for cls in SEARCH_CLASSES:
            recorder = WeightRecordingCallback(tmp_path / cls.__name__)
            recorder.set_on_fit_task_begin_request(sample_weight="hook_weights")
            search = cls(GaussianNB(), GRID, cv=CV, refit=lambda cv_results: 1)
            search.set_callbacks(recorder).fit(X, y, hook_weights=WEIGHTS)
            calls.append(recorder.count_calls())
    assert calls[0] == calls[1]


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_builtin_callbacks_work_with_memory(n_jobs, tmp_path):
    pytest.importorskip("rich")
    arguments = LogisticRegression(), {"tol": [0.01, 0.1]}
    expected = GridSearchCV(*arguments, cv=CV).fit(X, y)
    for _ in range(2):
        monitor = callback.ScoringMonitor(scoring_train="accuracy")
        search = skc.RacingGridSearchCV(*arguments, cv=CV, n_jobs=n_jobs, memory=tmp_path)
        search.set_callbacks(callback.ProgressBar(), monitor).fit(X, y)
        assert_searches_match(search, expected)

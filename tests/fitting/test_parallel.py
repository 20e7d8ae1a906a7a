"""Parallel fits: data transfer, thread limits and worker crashes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_info

import skcompare as skc
from tests.helpers import (
    FOLDS,
    LoggingClassifier,
    assert_same_scores,
    get_report_text,
    make_classification_data,
)

pytestmark = pytest.mark.slow

X, y = make_classification_data()


class PickleLogger:
    """A cell of a frame that logs each time it is pickled or unpickled."""

    def __init__(self, log):
        self.log = log

    def __reduce__(self):
        return _restore_logger, (_log_event(self.log, "p"),)


def _log_event(log, event):
    with open(log, "a") as file:
        file.write(event)
    return log


def _restore_logger(log):
    return PickleLogger(_log_event(log, "u"))


def compare_on_frame(log, **options):
    frame = pd.DataFrame(X).add_prefix("x").assign(text=[PickleLogger(log), *["text"] * 119])
    select_numeric = FunctionTransformer(lambda frame: frame.iloc[:, :6])
    models = [make_pipeline(select_numeric, m) for m in (GaussianNB(), RandomForestClassifier(3))]
    return skc.compare(models, frame, y, **options)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
def test_data_is_deserialized_once_per_worker(backend, tmp_path):
    (log := tmp_path / "log").touch()
    with joblib.parallel_config(backend=backend):
        result = compare_on_frame(log, n_jobs=2)
    assert log.read_text() in ({""} if backend == "threading" else {"pu", "puu"})
    assert get_report_text(result) == get_report_text(compare_on_frame(log))


@pytest.mark.parametrize("max_resent_bytes", [0, 2**30], ids=["mapped", "sent"])
def test_large_arrays_reach_workers_intact(monkeypatch, max_resent_bytes):
    monkeypatch.setattr("skcompare._fitting.parallel._MAX_RESENT_BYTES", max_resent_bytes)
    X, y = make_classification_data(30_000)
    models = {
        "bayes": GaussianNB(),
        "scaled": make_pipeline(StandardScaler(copy=False), GaussianNB()),
    }
    assert_same_scores(
        *(skc.compare(models, np.asfortranarray(X), y, cv=2, n_jobs=n) for n in (1, 2))
    )


@pytest.mark.parametrize("backend", ["loky", "threading"])
@pytest.mark.usefixtures("default_thread_limits")
def test_workers_divide_the_cores(backend):
    def get_thread_counts(model, X, y):
        native = max(pool["num_threads"] for pool in threadpool_info())
        return {"native": native, "estimator": model.n_jobs}

    models = [RandomForestClassifier(2, n_jobs=-1), LGBMClassifier(n_estimators=2, verbose=-1)]
    with joblib.parallel_config(backend=backend):
        result = skc.compare(models, X, y, cv=2, scoring=get_thread_counts, n_jobs=2)
    actual = {
        count for m in result.metrics for counts in result.scores(m).values() for count in counts
    }
    assert actual == {max(joblib.cpu_count() // 2, 1)}


@pytest.mark.usefixtures("default_thread_limits")
def test_user_thread_limit_is_respected(monkeypatch):
    def get_thread_counts(model, X, y):
        return max(model.n_jobs, *(pool["num_threads"] for pool in threadpool_info()))

    monkeypatch.setattr("skcompare._fitting.parallel.cpu_count", lambda: 16)
    models = [RandomForestClassifier(2, n_jobs=-1), RandomForestClassifier(3, n_jobs=-1)]
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert (
            skc.compare(models, X, y, cv=2, scoring=get_thread_counts, n_jobs=2).pair().score_a == 1
        )


@pytest.mark.skipif(sys.platform != "linux", reason="It reads memory maps.")
def test_workers_release_shared_memory(monkeypatch):
    monkeypatch.setattr("skcompare._fitting.parallel._MAX_RESENT_BYTES", 0)
    skc.compare([GaussianNB(), GaussianNB()], *make_classification_data(30_000), cv=4, n_jobs=2)
    maps = (
        memory_map.path
        for child in psutil.Process().children()
        for memory_map in child.memory_maps()
    )
    assert not [path for path in maps if "joblib_memmapping" in path]


def test_worker_crash_error_names_running_fits(tmp_path):
    (tmp_path / "log.die").write_text("1")
    models = {name: LoggingClassifier(str(tmp_path / "log"), name) for name in "ab"}
    with pytest.raises(RuntimeError, match=r"A worker died while it fitted .*'[ab]'.* on split 1"):
        skc.compare(models, X, y, n_jobs=2)
    assert skc.compare(models, X, y, cv=FOLDS, n_jobs=2).pvalue == 1


_INTERRUPTED_SCRIPT = """
import signal, sys
import skcompare as skc
from tests.helpers import LoggingClassifier, make_classification_data
signal.signal(signal.SIGINT, signal.default_int_handler)
models = [LoggingClassifier(sys.argv[1], name, pause=3600) for name in "ab"]
try:
    skc.compare(models, *make_classification_data(), n_jobs=2)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal.")
def test_interrupt_terminates_workers(tmp_path):
    (log := tmp_path / "log").touch()
    command = [sys.executable, "-c", _INTERRUPTED_SCRIPT, log]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as caller:
        while len(log.read_text()) < 2 and caller.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(caller.pid).children()
        workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        caller.send_signal(signal.SIGINT)
        assert (caller.stdout.readline(), len(workers)) == ("interrupted\n", 2)
        assert not psutil.wait_procs(workers, timeout=30)[1]
        caller.communicate("\n")


@contextmanager
def use_dask_cluster(n_workers):
    options = {"threads_per_worker": 2 // n_workers, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(host="127.0.0.1", n_workers=n_workers, **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        yield


def test_dask_deserializes_data_once_per_worker(tmp_path):
    with use_dask_cluster(2):
        result = compare_on_frame(tmp_path / "log")
    assert (tmp_path / "log").read_text() in ("pu", "puu")
    assert get_report_text(result) == get_report_text(compare_on_frame(tmp_path / "log"))


def test_race_on_dask_matches_serial_run():
    models = {smoothing: GaussianNB(var_smoothing=smoothing) for smoothing in np.logspace(-2, 4, 7)}
    options = {"race": True, "scoring": "neg_log_loss"}
    expected = skc.compare(models, *make_classification_data(600), **options)
    with use_dask_cluster(2):
        assert (
            skc.compare(models, *make_classification_data(600), **options).n_fits == expected.n_fits
        )
    assert len(set(expected.n_fits.values())) > 1


@pytest.mark.parametrize("n_workers", [2, 1], ids=["one of two", "only worker"])
def test_dask_recovers_from_killed_worker(tmp_path, n_workers):
    log = str(tmp_path / "log")
    models = {
        "a": LoggingClassifier(log, "a", pause=0.02),
        "b": LoggingClassifier(log, "b", var_smoothing=1),
    }
    expected = skc.compare(models, X, y, repeats=5)
    (kill_file := tmp_path / "log.die").write_text("62")
    with use_dask_cluster(n_workers):
        assert get_report_text(skc.compare(models, X, y, repeats=5)) == get_report_text(expected)
    assert not kill_file.exists()


@pytest.mark.parametrize(("variable", "expected"), [("1", 1), ("3,2", 3), ("", 8), ("64", 8)])
def test_booster_threads_respect_omp_num_threads(monkeypatch, variable, expected):
    monkeypatch.setattr("skcompare._fitting.parallel.cpu_count", lambda: 16)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    models = {name: LGBMClassifier(n_estimators=1, verbose=-1) for name in "ab"}
    with joblib.parallel_config("threading"):
        result = skc.compare(models, X, y, cv=2, n_jobs=2, scoring=lambda m, X, y: m.n_jobs)
    assert set(result.scores()["a"]) == {expected}

import os
from math import inf

import joblib
import matplotlib
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
matplotlib.use("agg")

# --doctest-modules would import this script, whose dependencies are optional.
collect_ignore = ["metrics/make_clinical_reference.py"]

THREAD_VARIABLES = ["MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]


def pytest_configure(config):
    """Limit each pytest-xdist worker to one native thread, since there is one worker per CPU."""
    if config.getoption("numprocesses", None):
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


@pytest.fixture
def default_thread_limits(monkeypatch):
    """Undo `pytest_configure`, so that a test observes only the limits that skcompare sets."""
    for variable in THREAD_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    with threadpool_limits(joblib.cpu_count()):
        yield


@pytest.fixture(autouse=True)
def fit_time_advice_disabled(monkeypatch):
    """Keep reports from naming a faster model, which would depend on the machine's load."""
    monkeypatch.setattr("skcompare._report.conclusions.MIN_RELEVANT_FIT_TIME", inf)

"""Fixtures for the tests of fitting."""

import pytest

from skcompare._fitting import tasks


@pytest.fixture
def fits(monkeypatch):
    """Collect the estimator of each fit that this process runs."""
    fitted = []
    fit_estimator = tasks.fit_estimator

    def record_fit(estimator, *arguments):
        fitted.append(estimator)
        return fit_estimator(estimator, *arguments)

    monkeypatch.setattr(tasks, "fit_estimator", record_fit)
    return fitted

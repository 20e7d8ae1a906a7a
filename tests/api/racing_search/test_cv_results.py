"""The mean scores and the ranks of candidates that have the first splits only."""

import numpy as np
import pytest

from skcompare._api.racing_search.cv_results import CvResultsBuilder
from skcompare._fitting.evaluation import FitResult


def build_cv_results(*scores):
    """Return the `cv_results_` of candidates with these R² `scores` on up to three splits."""
    fits = [[FitResult({"r2": score}) for score in by_split] for by_split in scores]
    builder = CvResultsBuilder(fits, 3, np.nan, {"r2": (-np.inf, 1)})
    return builder.build_results([{}] * len(fits), {"score": "r2"}, has_train=False)


def test_easy_first_split_does_not_raise_a_stopped_mean():
    cv_results = build_cv_results([0.8], [0.9, 0.3, 0.3], [0.9, 0.3, 0.15])
    assert cv_results["mean_test_score"] == pytest.approx([0.4, 0.5, 0.45])
    assert cv_results["rank_test_score"].tolist() == [3, 1, 2]


def test_rounding_does_not_select_a_stopped_candidate():
    cv_results = build_cv_results([np.nextafter(0.001, 0)], [0.001, 0.9, 0.9])
    assert cv_results["rank_test_score"].tolist() == [2, 1]

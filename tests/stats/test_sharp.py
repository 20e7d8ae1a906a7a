"""Tests of the SHARP test, with the sharp-cv package as the reference."""

import numpy as np
import pytest
from sharp_cv import sharp_confint, sharp_test
from sklearn.model_selection import RepeatedKFold

import skcompare as skc
from tests.helpers import (
    get_values,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
    make_unfittable_models,
)


def make_split_half_cv(n_repeats, n_folds=2, n_samples=40):
    """Return `n_repeats` repeats of k-fold splits within random disjoint halves of the samples."""
    rng = np.random.default_rng(0)
    halves = (half for _ in range(n_repeats) for half in rng.permutation(n_samples).reshape(2, -1))
    return [(np.setdiff1d(half, test), test) for half in halves for test in np.split(half, n_folds)]


@pytest.mark.parametrize("n_repeats", [2, 4, 10, 30])
@pytest.mark.parametrize("correlation", [0, 0.2, 0.49])
@pytest.mark.parametrize("difference", [0, -0.5, 3])
def test_sharp_matches_reference_package(n_repeats, correlation, difference):
    same_repeat = np.kron(np.eye(n_repeats), np.ones((2, 2)))
    covariance = np.eye(2 * n_repeats) + correlation * (1 - same_repeat)
    rng = np.random.default_rng(n_repeats)
    halves = rng.multivariate_normal(np.full(2 * n_repeats, difference), covariance).reshape(-1, 2)
    scores = {"a": 5 + np.repeat(halves, 2), "b": np.full(4 * n_repeats, 5.0)}

    pair = skc.compare_scores(scores, cv=make_split_half_cv(n_repeats), test="sharp").pair()
    assert (pair.statistic, pair.pvalue) == pytest.approx(sharp_test(halves), rel=1e-6)
    assert pair.interval == pytest.approx(sharp_confint(halves), rel=1e-5)


@pytest.fixture(scope="module")
def result():
    """Compare two classifiers with the default SHARP design."""
    return skc.compare(make_classifiers(), *make_classification_data(121), test="sharp")


def test_default_splits_use_stratified_disjoint_halves(result):
    _, y = make_classification_data(121)
    assert len(result.splits) == 300
    for start in range(0, 300, 10):
        halves = []
        for folds in (result.splits[start : start + 5], result.splits[start + 5 : start + 10]):
            halves.append(np.sort(np.concatenate([test for _, test in folds])))
            assert all(np.array_equal(np.sort(np.r_[*fold]), halves[-1]) for fold in folds)
        assert np.array_equal(np.sort(np.concatenate(halves)), np.arange(121))
        assert np.abs(np.bincount(y[halves[0]]) - np.bincount(y[halves[1]])).max() <= 1

    halves = np.subtract(*result.scores().values()).reshape(30, 2, 5).mean(axis=2)
    assert result.pvalue == pytest.approx(sharp_test(halves)[1])


def test_report_states_design_and_error_rate(result):
    report = " ".join(str(result).split())
    assert "on average over training sets of about 48 rows?" in report
    assert "30 repeats of split-half 5-fold cross-validation on 121 rows" in report
    assert get_values(result, "anti_conservative_test") == {"test": "sharp"}


def test_identical_scores_give_zero_regret():
    scores = np.random.default_rng(0).random(40)
    result = skc.compare_scores({"a": scores, "b": scores}, cv=make_split_half_cv(10), test="sharp")
    assert (result.interval, result.regret_bound) == ((0, 0), 0)


def test_groups_do_not_span_halves():
    groups = np.arange(90) // 3
    result = skc.compare(make_regressors(), *make_regression_data(), groups=groups, test="sharp")
    first, second = (np.r_[*result.splits[split]] for split in (0, 5))
    assert not np.intersect1d(groups[first], groups[second]).size


@pytest.mark.parametrize(
    "cv",
    [RepeatedKFold(n_splits=4, n_repeats=5), make_split_half_cv(1) * 5],
    ids=["ordinary_k_fold", "identical_halves"],
)
def test_invalid_splits_raise_before_fitting(cv):
    with pytest.raises(ValueError, match="folds within halves of the rows, which it makes itself"):
        skc.compare(make_unfittable_models(), *make_classification_data(40), cv=cv, test="sharp")

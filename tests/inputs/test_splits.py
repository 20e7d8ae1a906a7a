"""Generation and validation of splits."""

import numpy as np
import pytest
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

import skcompare as skc
from tests.helpers import (
    assert_scores_match_sklearn,
    get_values,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
    make_unfittable_models,
)

X, y = make_classification_data(weights=[0.75], flip_y=0)
GROUPS = np.arange(120) // 4


@pytest.mark.parametrize(
    ("cv", "design"),
    [
        (4, "4-fold cross-validation"),
        (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1), "2 repeats of 3-fold"),
        (ShuffleSplit(4, train_size=50, test_size=30, random_state=1), "4 resampled splits"),
        (ShuffleSplit(1, random_state=1), "one hold-out split"),
        (TimeSeriesSplit(3, gap=2), "3 splits in time order"),
        (list(TimeSeriesSplit(3).split(X)), "3 splits in time order"),
        (PredefinedSplit(np.arange(120) % 4 - 1), "3 resampled splits"),
        (LeaveOneOut(), "120-fold cross-validation"),
        ([(side == GROUPS % 2, side != GROUPS % 2) for side in (0, 1)], "2-fold"),
    ],
)
def test_custom_splits_are_used_and_described(cv, design):
    assert design in str(assert_scores_match_sklearn(make_classifiers(), X, y, cv=cv))


@pytest.mark.parametrize(
    "cv", [GroupKFold(3), LeaveOneGroupOut(), GroupShuffleSplit(3, random_state=0)]
)
def test_group_splitters_receive_groups(cv):
    assert_scores_match_sklearn(make_classifiers(), X, y, cv=cv, groups=GROUPS.astype(str))


def test_default_is_repeated_stratified_five_fold():
    result = skc.compare(make_classifiers(), X, y, repeats=5)
    test_sets = [test for _, test in result.splits]
    assert len({tuple(test) for test in test_sets}) == 25
    assert {(len(test), y[test].sum()) for test in test_sets} == {(24, 6)}
    for start in range(0, 25, 5):
        assert sorted(np.concatenate(test_sets[start : start + 5])) == list(range(120))
    assert_scores_match_sklearn(make_classifiers(), X, y, cv=result.splits)


def test_default_splits_shuffle_sorted_samples():
    X, y = make_regression_data()
    order = np.argsort(y)
    assert skc.compare(make_regressors(), X[order], y[order]).summary()["ridge"].mean > 0.8


@pytest.mark.parametrize("cv", [None, 3])
def test_splits_do_not_divide_groups(cv):
    groups = np.random.default_rng(0).integers(25, size=120)
    for train, test in skc.compare(make_classifiers(), X, y, groups=groups, cv=cv).splits:
        assert not set(groups[train]) & set(groups[test])


def test_few_groups_reduce_folds():
    result = skc.compare(make_classifiers(), X, y, groups=np.arange(120) % 6, repeats=5)
    assert len(result.splits) == 15
    assert get_values(result, "folds_reduced") == {
        "n_folds": 3,
        "n_planned_folds": 5,
        "limited_by": "size",
        "count": 6,
        "unit": "groups",
        "classes": [],
        "is_split_half": False,
    }


def test_mcnemar_uses_one_stratified_split():
    ((train, test),) = skc.compare(make_classifiers(), X, y, test="mcnemar").splits
    assert (len(train), len(test)) == (90, 30)
    assert y[test].sum() in (7, 8)


def test_rare_class_reduces_folds_for_auc():
    result = skc.compare(make_classifiers(), X, np.arange(120) < 4, scoring="roc_auc", repeats=5)
    assert len(result.splits) == 10
    assert get_values(result, "folds_reduced") == {
        "n_folds": 2,
        "n_planned_folds": 5,
        "limited_by": "class",
        "count": 4,
        "unit": "samples",
        "classes": [True],
        "is_split_half": False,
    }


def test_missing_test_class_raises_for_auc():
    with pytest.raises(ValueError, match=r"test set of split \d has no sample of class 1, so 'roc"):
        skc.compare(make_unfittable_models(), X, (np.arange(120) < 4) * 1, scoring="roc_auc", cv=5)


@pytest.mark.filterwarnings("error")
def test_missing_training_class_reports_without_warning():
    rare = np.where(np.arange(120) == 0, 2, y)
    result = skc.compare(make_classifiers(), X, rare, scoring="f1_macro")
    n_splits = len(result.splits)
    assert get_values(result, "classes_missing_from_splits") == {
        "test_classes": [2],
        "n_test_sets": n_splits - n_splits // 5,
        "train_classes": [2],
        "n_train_sets": n_splits // 5,
        "n_splits": n_splits,
    }
    assert_scores_match_sklearn(make_classifiers(), X, rare, cv=result.splits, scoring="f1_macro")


def test_splitter_is_not_modified():
    cv = KFold(3, shuffle=True)
    first, second = (skc.compare(make_classifiers(), X, y, cv=cv) for _ in range(2))
    assert cv.random_state is None
    assert first.pair() == second.pair()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": [([0, 1], [2, 3]), ([0, 1, 2], [2, 3])]}, "Split 2 tests on samples .* sample 2"),
        ({"cv": KFold(4), "groups": GROUPS}, "Split 1 divides a group: the group of sample 28"),
        ({"cv": [([0, 1], [120])]}, "Split 1 of cv is not a .* into 120 samples"),
        ({"cv": [([0, 1], np.array([], int))]}, "Split 1 of cv needs"),
        ({"cv": iter([])}, "cv gave no splits"),
        ({"cv": "loo"}, "Unknown cv 'loo'"),
    ],
)
def test_invalid_splits_raise_before_fitting(options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare(make_unfittable_models(), X, y, **options)

"""Validation of `X`, `y` and `groups`."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_validate, train_test_split

import skcompare as skc
from tests.helpers import (
    FOLDS,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
    make_unfittable_models,
)

X, y = make_classification_data(weights=[0.6])
GROUPS = np.arange(120) // 3
SCORING = ["accuracy", "f1_macro", "roc_auc", "neg_log_loss"]

CONTAINERS = {
    "list": lambda v: v.tolist(),
    "tuple": lambda v: tuple(v.tolist()),
    "column": lambda v: v[:, None],
    "objects": lambda v: v.astype(object),
    "series": pd.Series,
    "frame": pd.DataFrame,
    "nullable": lambda v: pd.Series(v).convert_dtypes(),
    "categorical": lambda v: pd.Series(v, dtype="category"),
    "arrow-backed": lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    "arrow": pa.array,
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"y": v}),
}


def compute_statistics(X, y, models=make_classifiers, **options):
    result = skc.compare(models(), X, y, **options)
    pairs = [result.pair(metric=metric) for metric in result.metrics]
    return [number for p in pairs for number in (p.difference, p.pvalue, *p.interval)]


@pytest.fixture(scope="module")
def expected_statistics():
    return pytest.approx(compute_statistics(X, y, scoring=SCORING))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("labels", [y, np.array(["no", "yes"])[y]], ids=["numbers", "strings"])
@pytest.mark.slow
def test_result_is_independent_of_label_container(container, labels, expected_statistics):
    assert (
        compute_statistics(X, CONTAINERS[container](labels), scoring=SCORING) == expected_statistics
    )


@pytest.mark.parametrize("container", CONTAINERS)
def test_result_is_independent_of_target_container(container):
    X, y = make_regression_data()
    expected = pytest.approx(compute_statistics(X, y, make_regressors, cv=3))
    assert compute_statistics(X, CONTAINERS[container](y), make_regressors, cv=3) == expected


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.slow
def test_result_is_independent_of_group_encoding(container):
    ids = CONTAINERS[container](np.char.add("patient ", GROUPS.astype(str)))
    assert compute_statistics(X, y, groups=ids) == compute_statistics(X, y, groups=GROUPS)


@pytest.mark.parametrize(
    "features",
    [
        X.tolist(),
        tuple(map(tuple, X)),
        np.asfortranarray(X),
        pd.DataFrame(X),
        pd.DataFrame(X).convert_dtypes(),
        pd.DataFrame(X).convert_dtypes(dtype_backend="pyarrow"),
        pl.DataFrame(X),
    ],
    ids=["lists", "tuples", "fortran", "pandas", "nullable", "arrow-backed", "polars"],
)
@pytest.mark.slow
def test_result_is_independent_of_feature_container(features, expected_statistics):
    assert compute_statistics(features, y, scoring=SCORING) == expected_statistics


@pytest.mark.parametrize(
    "container", ["list", "column", "series", "frame", "categorical", "polars"]
)
def test_estimators_receive_y_as_in_cross_validate(container):
    received = []

    class RecordingClassifier(DummyClassifier):
        def fit(self, X, y):
            received.append((type(y), np.shape(y), str(getattr(y, "dtype", None))))
            return super().fit(X, y)

    cross_validate(RecordingClassifier(), X, CONTAINERS[container](y), cv=FOLDS)
    skc.compare([RecordingClassifier(), DummyClassifier()], X, CONTAINERS[container](y), cv=FOLDS)
    assert received[3:] == received[:3]


def test_float32_matches_float64(expected_statistics):
    actual = compute_statistics(X.astype(np.float32), y.astype(np.float32), scoring=SCORING)
    assert actual == pytest.approx(expected_statistics.expected, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize(
    "labels",
    [
        y == 1,
        y + 1,
        2 * y - 1,
        np.array(["zebra", "ant"])[y],
        [float(label) if row % 2 else int(label) for row, label in enumerate(y)],
    ],
    ids=["booleans", "1 and 2", "-1 and 1", "reversed order", "mixed float and int"],
)
def test_result_is_independent_of_label_encoding(labels, expected_statistics):
    assert compute_statistics(X, labels, scoring=SCORING) == expected_statistics


@pytest.mark.parametrize("labels", [y == 1, 2 * y - 1, y * 1.0])
def test_positive_class_defaults_to_one(labels):
    assert compute_statistics(X, labels, scoring="f1") == compute_statistics(X, y, scoring="f1")


@pytest.mark.parametrize("names", [(1, 2), ("no", "yes"), ("well", "ill")])
def test_ambiguous_positive_class_requires_pos_label(names):
    labels = np.array(names)[y]
    with pytest.raises(ValueError, match="pos_label"):
        skc.compare(make_unfittable_models(), X, labels, scoring="f1")
    scorer = make_scorer(f1_score, pos_label=names[1])
    assert compute_statistics(X, labels, scoring=scorer) == pytest.approx(
        compute_statistics(X, y, scoring="f1")
    )


def test_shuffled_index_pairs_by_position():
    frame, _, labels, _ = train_test_split(pd.DataFrame(X), pd.Series(y), random_state=0)
    expected = compute_statistics(frame.to_numpy(), labels.to_numpy())
    assert (
        compute_statistics(frame.to_numpy(), labels)
        == compute_statistics(frame, labels)
        == expected
    )


def test_misaligned_indexes_raise():
    with pytest.raises(ValueError, match=r"indexes of X and y disagree.*y\.loc\[X\.index\]"):
        skc.compare(make_unfittable_models(), pd.DataFrame(X), pd.Series(y)[::-1])
    with pytest.raises(ValueError, match="indexes of y and groups disagree"):
        skc.compare(make_unfittable_models(), X, pd.Series(y), groups=pd.Series(GROUPS)[::-1])


@pytest.mark.parametrize(
    "labels",
    [
        np.where(np.arange(120) == 7, np.nan, y),
        np.where(np.arange(120) == 7, np.inf, y),
        [None if row == 7 else "ab"[label] for row, label in enumerate(y)],
        [np.nan if row == 7 else "ab"[label] for row, label in enumerate(y)],
        pd.Series(y, dtype="Int64").mask(np.arange(120) == 7),
        pd.Series(y, dtype="string").mask(np.arange(120) == 7),
        pd.Series(y, dtype="category").mask(np.arange(120) == 7),
        pl.Series(y).scatter(7, None),
    ],
)
def test_missing_value_error_reports_row(labels):
    with pytest.raises(ValueError, match=r"y is \S+ at row 7"):
        skc.compare(make_unfittable_models(), X, labels)
    with pytest.raises(ValueError, match=r"groups is \S+ at row 7"):
        skc.compare(make_unfittable_models(), X, y, groups=labels)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X, y[:-1]), {}, "X has 120 rows, but y has 119"),
        ((X, y), {"groups": GROUPS[:5]}, "X has 120 rows, but groups has 5"),
        ((X, y), {"groups": "patient"}, "groups must contain one value for each row"),
        ((X, y), {"groups": np.zeros(120)}, "one group only"),
        ((X[:0], y[:0]), {}, "X has no rows"),
        (("data.csv", y), {}, "X must be an array"),
        ((X,), {}, "A classifier requires y"),
        ((X, np.full(120, "cat")), {}, "y contains one class only, 'cat'"),
        ((X, X[:, 0]), {}, "classifiers, but y contains continuous"),
        ((X, ["1", 1] * 60), {}, "y mixes the types 'int' and 'str'"),
    ],
)
def test_invalid_data_raises_before_fitting(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare(make_unfittable_models(), *arguments, **options)

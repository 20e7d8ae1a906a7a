"""The accepted formats of `predictions`, and the errors for invalid ones."""

import pickle
import random
from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn import metrics

import skcompare as skc
from tests.helpers import (
    get_values,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
)

y, LABELS = make_label_predictions()
Y_SCORED, PROBABILITIES = make_probability_predictions()
SCORES = {name: p[:, 1] for name, p in PROBABILITIES.items()}


def compare_pair(y, predictions, transform=lambda values: values, **options):
    transformed = {name: transform(values) for name, values in predictions.items()}
    return skc.compare_predictions(transform(y), transformed, **options).pair()


def compute_score_a(*arguments, **options):
    return compare_pair(*arguments, **options).score_a


CONTAINERS = {
    "list": lambda values: values.tolist(),
    "tuple": lambda values: tuple(values.tolist()),
    "column": lambda values: values[:, None],
    "series": pd.Series,
    "frame": pd.DataFrame,
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "arrow": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series,
    "objects": lambda values: values.astype(object),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize(
    ("data", "scoring"),
    [((y, LABELS), "f1"), ((Y_SCORED, SCORES), "roc_auc"), (make_regression_predictions(), None)],
)
def test_result_is_independent_of_container(container, data, scoring):
    assert compare_pair(*data, container, scoring=scoring) == compare_pair(*data, scoring=scoring)


def test_float32_matches_float64():
    single, double = (
        compare_pair(*make_regression_predictions(), np.float32),
        compare_pair(*make_regression_predictions()),
    )
    assert (single.pvalue, *single.interval) == pytest.approx(
        (double.pvalue, *double.interval), 1e-4
    )


@pytest.mark.parametrize(
    "table",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda d: list(d.items())],
    ids=["pandas", "polars", "arrow", "pairs"],
)
def test_frames_and_pairs_match_dict(table):
    assert skc.compare_predictions(y, table(LABELS)).pair() == compare_pair(y, LABELS)


@pytest.mark.parametrize("test", ["auto", "bootstrap", "permutation"])
@pytest.mark.parametrize(
    ("names", "needs_pos_label"),
    [
        (["no", "yes"], True),
        (["well", "ill"], True),
        ([False, True], False),
        ([1, 2], True),
        ([-1, 1], False),
        ([0.0, 1.0], False),
    ],
)
def test_result_is_independent_of_label_encoding(names, needs_pos_label, test):
    encode, options = np.array(names).take, {"scoring": "f1", "test": test, "n_resamples": 99}
    assert compare_pair(y, LABELS, encode) == compare_pair(y, LABELS)
    actual = compare_pair(y, LABELS, encode, pos_label=names[1], **options)
    expected = compare_pair(y, LABELS, **options)
    assert (actual.pvalue, *actual.interval) == pytest.approx((expected.pvalue, *expected.interval))
    if needs_pos_label:
        with pytest.raises(ValueError, match=r"unclear which .* pos_label="):
            compare_pair(y, LABELS, encode, **options)


def test_float_labels_match_integer_labels():
    assert compare_pair(y, {name: 1.0 * p for name, p in LABELS.items()}) == compare_pair(y, LABELS)


def test_shuffled_index_pairs_by_position():
    assert compare_pair(pd.Series(y, index=np.arange(200)[::-1]), LABELS) == compare_pair(y, LABELS)


@pytest.mark.parametrize(
    "scoring", ["roc_auc", "average_precision", "neg_log_loss", "neg_brier_score"]
)
def test_two_probability_columns_match_positive_column(scoring):
    both, one = (
        compare_pair(Y_SCORED, PROBABILITIES, scoring=scoring),
        compare_pair(Y_SCORED, SCORES, scoring=scoring),
    )
    assert (both.score_a, both.pvalue) == pytest.approx((one.score_a, one.pvalue))


def test_single_score_column_follows_pos_label():
    names = np.array(["well", "ill"])[Y_SCORED]
    with pytest.raises(ValueError, match=r"unclear which of 'ill' and 'well'"):
        compare_pair(names, SCORES, scoring="roc_auc")
    for scoring, metric in [
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ]:
        actual = compute_score_a(names, SCORES, scoring=scoring, pos_label="ill")
        assert actual == pytest.approx(metric(Y_SCORED, SCORES["a"]))


def test_score_columns_follow_names_or_labels():
    y, tables = make_probability_predictions(n_classes=3)
    names, order = np.array(["ant", "bee", "cat"]), [2, 0, 1]
    expected = pytest.approx(metrics.roc_auc_score(y, tables["a"], multi_class="ovr"))
    shuffled = {model: table[:, order] for model, table in tables.items()}
    frames = {model: pd.DataFrame(table, columns=names[order]) for model, table in shuffled.items()}
    assert compute_score_a(names[y], frames, scoring="roc_auc_ovr") == expected
    assert (
        compute_score_a(names[y], shuffled, scoring="roc_auc_ovr", labels=names[order]) == expected
    )


def test_labels_and_weights_match_sklearn():
    y, labels = make_label_predictions(n_classes=4)
    options = {"labels": [3, 1, 7], "sample_weight": np.linspace(0, 2, 200)}
    expected = metrics.f1_score(y, labels["a"], average="macro", zero_division=0, **options)
    assert compute_score_a(y, labels, scoring="f1_macro", **options) == pytest.approx(expected)


def test_constant_weights_match_unweighted():
    assert compare_pair(y, LABELS, sample_weight=np.full(200, 0.3)) == compare_pair(y, LABELS)


def test_dict_by_method_supports_mixed_metrics():
    both = {m: {"predict": p.argmax(axis=1), "predict_proba": p} for m, p in PROBABILITIES.items()}
    result = skc.compare_predictions(Y_SCORED, both, scoring=["accuracy", "roc_auc"])
    assert (
        result.pair(metric="roc_auc").pvalue
        == compare_pair(Y_SCORED, SCORES, scoring="roc_auc").pvalue
    )
    assert result.scores("accuracy")["a"] == np.mean((SCORES["a"] > 0.5) == Y_SCORED)


@pytest.mark.parametrize("container", [np.asarray, csr_array])
@pytest.mark.parametrize("scoring", ["accuracy", "f1_samples"])
def test_multilabel_scores_match_sklearn(container, scoring):
    y, labels = make_label_predictions(240)
    y, labels = y.reshape(-1, 4), {name: p.reshape(-1, 4) for name, p in labels.items()}
    expected = {
        "accuracy": metrics.accuracy_score(y, labels["a"]),
        "f1_samples": metrics.f1_score(y, labels["a"], average="samples", zero_division=0),
    }
    actual = compute_score_a(y, labels, container, scoring=scoring, n_resamples=9)
    assert actual == pytest.approx(expected[scoring])


def test_fractional_predictions_of_counts_imply_regression():
    y, predictions = make_regression_predictions()
    assert compare_pair(y.round().astype(int), predictions).metric == "r2"


def test_unpredicted_class_reports_without_warning(recwarn):
    y, labels = make_label_predictions(n_classes=3)
    result = skc.compare_predictions(y, labels | {"b": labels["b"] % 2}, scoring="precision_macro")
    assert get_values(result, "unpredicted_classes")["models"]["b"]["classes"] == [2]
    assert not recwarn.list


def test_unknown_predicted_labels_are_reported():
    y, labels = make_label_predictions(n_classes=3)
    result = skc.compare_predictions(y, labels | {"b": np.append(labels["b"][:-1], 7)})
    assert get_values(result, "unknown_predicted_labels") == {"model": "b", "labels": [7]}


def test_inputs_are_copied_and_not_modified():
    arguments = deepcopy((Y_SCORED, PROBABILITIES))
    state = pickle.dumps((np.random.get_state(), random.getstate(), arguments))
    result = skc.compare_predictions(
        *arguments, scoring="roc_auc", test="bootstrap", n_resamples=99
    )
    assert pickle.dumps((np.random.get_state(), random.getstate(), arguments)) == state
    arguments[0][:], arguments[1]["a"][:] = 0, 0
    assert result.retest().pair() == result.pair()


def test_large_array_is_copied():
    y, table = np.arange(9000) % 1000, np.random.default_rng(0).dirichlet(np.ones(1000), 9000)
    result = skc.compare_predictions(y, {"a": table, "b": table[::-1]}, scoring="neg_log_loss")
    table[:] = 0.001
    assert result.retest().pair() == result.pair()


def make_arguments(values, **options):
    """Return arguments for `compare_predictions` in which model "b" predicts `values`."""
    return {"y_true": y, "predictions": LABELS | {"b": values}, **options}


def replace_row_5(values, replacement):
    return [*values[:5], replacement, *values[6:]]


TEXT_LABELS = np.array(["cat", "dog"])
INVALID_ARGUMENTS = [
    (make_arguments(replace_row_5(y, np.nan)), r"predictions\['b'\] is nan at row 5"),
    (make_arguments(replace_row_5(y, None)), r"predictions\['b'\] is None at row 5"),
    (
        make_arguments(pd.array(replace_row_5(y, None), "Int64")),
        r"predictions\['b'\] is .* at row 5",
    ),
    (
        make_arguments(replace_row_5(y, np.inf), scoring="roc_auc"),
        r"predictions\['b'\] is inf at row 5",
    ),
    (make_arguments(y, y_true=replace_row_5(y, np.nan)), "y_true is nan at row 5"),
    (make_arguments(y, groups=replace_row_5(y, None)), "groups is None at row 5"),
    (
        make_arguments(pd.Series(y)[::-1], y_true=pd.Series(y)),
        "disagree: .* Align them .* drop the index",
    ),
    (make_arguments(y.astype(str)), "'0' and '1', but y contains 0 and 1"),
    (make_arguments(y + 1), "1 and 2, but y contains 0 and 1"),
    (
        {
            "y_true": TEXT_LABELS[y],
            "predictions": {"a": TEXT_LABELS[y], "b": np.char.title(TEXT_LABELS)[y]},
        },
        "'Cat'.*'cat'",
    ),
    (
        {
            "y_true": TEXT_LABELS[y],
            "predictions": {"a": TEXT_LABELS[y], "b": np.where(y, "dog", " cat")},
        },
        "' cat'",
    ),
    (make_arguments(SCORES["b"]), "for 'b'. The metric needs class labels"),
    (make_arguments(PROBABILITIES["b"]), "for 'b'. The metric needs one class label .* 'roc_auc'"),
    (
        make_arguments(3 * SCORES["b"], scoring="neg_log_loss"),
        "for 'b'. The metric needs predict_proba",
    ),
    (make_arguments(y, y_true=np.arange(200) % 3, scoring="roc_auc"), "Use 'roc_auc_ovr'"),
    (
        make_arguments(y, y_true=np.arange(200) % 3, scoring="roc_auc_ovr"),
        "one column of probabilities",
    ),
    (make_arguments(y[1:]), r"y_true has 200 rows, but predictions\['b'\] has 199"),
    ({"y_true": [], "predictions": {"a": [], "b": []}}, "y_true has no rows"),
    ({"y_true": y, "predictions": {"a": y}}, "at least 2 models; got 'a'"),
    ({"y_true": y, "predictions": [("a", y), ("a", y)]}, "'a' is repeated"),
    ({"y_true": y, "predictions": y}, "Pass the predictions by name"),
    (make_arguments(y, y_true=0 * y, scoring="f1"), "one class only"),
    (make_arguments(y, scoring=metrics.f1_score), r"make_scorer\(f1_score"),
    (make_arguments(y, scoring=lambda model, X, y: 1.0), "needs fitted models"),
    (
        make_arguments(y, scoring="f1_macro", test="mcnemar"),
        "valid tests here are 'paired_t', 'guarded_t', 'perm",
    ),
    (make_arguments(y, groups=np.arange(200) // 2, test="mcnemar"), "without groups"),
    (make_arguments(y, cv=5, test="mcnemar"), "valid tests here are 'guarded_t'"),
    (make_arguments(y, cv=5, test="5x2cv_t"), "5 repeats of 2 folds"),
    (make_arguments(y, test="mcnemer"), "Did you mean 'mcnemar'"),
    (make_arguments(y, scoring="sensitivty"), "Did you mean 'sensitivity'"),
    (make_arguments(y, baseline="bb"), "Did you mean 'b'"),
    (make_arguments(y, pos_label=2), "Unknown pos_label 2"),
    (make_arguments(y, sample_weight=y - 0.5), "none negative"),
    (make_arguments(y, by=np.arange(200)), "Bin a continuous variable"),
    (make_arguments(y, n_resamples=10_000_001), "from 1 to 10,000,000"),
    ({"y_true": y, "predictions": dict.fromkeys(range(2001), y)}, "at most 2,000 models"),
    (make_arguments(np.arange(200) + 0.5, y_true=y + 1e-9), "Cannot infer the task"),
]


@pytest.mark.parametrize(
    ("arguments", "message"), INVALID_ARGUMENTS, ids=[text for _, text in INVALID_ARGUMENTS]
)
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare_predictions(**arguments)


@pytest.mark.parametrize("labels", [[], np.nan])
def test_empty_or_scalar_labels_raise(labels):
    with pytest.raises(ValueError, match="labels must be a non-empty list"):
        skc.compare_predictions(*make_label_predictions(), scoring="f1_macro", labels=labels)

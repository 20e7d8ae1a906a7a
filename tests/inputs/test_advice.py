"""Following the advice in an error of `compare_predictions` gives the expected result."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score, make_scorer, mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, RepeatedKFold

import skcompare as skc
from skcompare._inputs import column_names
from tests.helpers import (
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
)


def map_values(function, predictions):
    return {model: function(values) for model, values in predictions.items()}


def make_arguments(y_true, predictions, **options):
    return {"y_true": y_true, "predictions": predictions, **options}


def capture_message(arguments):
    with pytest.raises((ValueError, TypeError)) as error:
        skc.compare_predictions(**arguments)
    return str(error.value)


def assert_same_result(arguments, expected_arguments):
    actual, expected = (
        skc.compare_predictions(**keywords).pair() for keywords in (arguments, expected_arguments)
    )
    assert (actual.score_a, actual.score_b, actual.pvalue) == pytest.approx(
        (expected.score_a, expected.score_b, expected.pvalue)
    )


Y, LABELS = make_label_predictions()
Y_SCORED, PROBABILITIES = make_probability_predictions()
SCORES = map_values(lambda table: table[:, 1], PROBABILITIES)
Y_REAL, ESTIMATES = make_regression_predictions()
Y_MULTI, PROBABILITIES_MULTI = make_probability_predictions(n_classes=3)
TEXT_LABELS = np.array(["cat", "dog"])
GROUPS = np.arange(200) // 4
FOLDS = np.arange(200) // 40
DATES = pd.date_range("2024", periods=100).repeat(2)

ACCURACY = make_arguments(Y, LABELS)
AUC = make_arguments(Y_SCORED, SCORES, scoring="roc_auc")
R2 = make_arguments(Y_REAL, ESTIMATES)
F1 = ACCURACY | {"scoring": "f1"}
INTEGERS = make_arguments(
    (Y_REAL * 1000).astype(int), map_values(lambda v: (v * 1000).astype(int), ESTIMATES)
)
OUTPUTS = pd.DataFrame({"u": Y_REAL, "v": Y_REAL**2})
MULTI_OUTPUT = make_arguments(OUTPUTS, {"a": OUTPUTS + 0.1, "b": OUTPUTS * 1.01})
REPEATS = map_values(lambda values: [values, values + 0.1], ESTIMATES)
REPEATED = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
STACKED = pd.concat(
    pd.DataFrame({"y": Y_REAL, **map_values(lambda v, s=split: v[s // 5], REPEATS)})
    .iloc[test]
    .assign(row=test, split=split, repeat=split // 5, fold=split % 5)
    for split, (_, test) in enumerate(REPEATED.split(Y_REAL))
).sample(frac=1, random_state=0)
BY_REPEAT = make_arguments(Y_REAL, REPEATS, cv=REPEATED)
TABLE = make_arguments(STACKED.y, STACKED[["a", "b"]])


def replace_scores(function, **options):
    return AUC | {"predictions": map_values(function, SCORES)} | options


#: The advice, the invalid arguments, the advised change, and arguments with the expected result.
CASES = [
    (
        "scoring='accuracy'",
        make_arguments(
            np.take(["1.5", "2.5", "3.5"], Y_MULTI), {"a": ["1.5"] * 200, "b": ["2.5"] * 200}
        ),
        {"scoring": "accuracy"},
        make_arguments(Y_MULTI, {"a": [0] * 200, "b": [1] * 200}),
    ),
    ("convert it to numbers", R2 | {"y_true": Y_REAL.astype(str)}, {"y_true": Y_REAL}, R2),
    (
        "scoring='r2'",
        INTEGERS,
        {"scoring": "r2"},
        INTEGERS | {"y_true": 1.0 * INTEGERS["y_true"], "scoring": "r2"},
    ),
    (
        "Did you mean 'neg_mean_absolute_error'",
        R2 | {"scoring": "mae"},
        {"scoring": "neg_mean_absolute_error"},
        R2 | {"scoring": make_scorer(mean_absolute_error, greater_is_better=False)},
    ),
    ("with 'roc_auc'", make_arguments(Y_SCORED, SCORES), {"scoring": "roc_auc"}, AUC),
    (
        "Use 'roc_auc_ovr'",
        make_arguments(Y_MULTI, PROBABILITIES_MULTI, scoring="roc_auc"),
        {"scoring": "roc_auc_ovr"},
        make_arguments(Y_MULTI + 1, PROBABILITIES_MULTI, scoring="roc_auc_ovr"),
    ),
    ("with pos_label=", AUC | {"y_true": TEXT_LABELS[Y_SCORED]}, {"pos_label": "dog"}, AUC),
    (
        "pos_label='dog'",
        make_arguments(TEXT_LABELS[Y], map_values(TEXT_LABELS.take, LABELS), scoring="f1"),
        {"pos_label": "dog"},
        F1,
    ),
    (
        "make_scorer(f1_score, greater_is_better=True)",
        ACCURACY | {"scoring": f1_score},
        {"scoring": make_scorer(f1_score, greater_is_better=True)},
        F1,
    ),
    (
        "pos_label=0 to make_scorer",
        ACCURACY | {"scoring": make_scorer(f1_score), "pos_label": 0},
        {"scoring": make_scorer(f1_score, pos_label=0)},
        F1 | {"pos_label": 0},
    ),
    (
        "y == pos_label instead of y, and likewise for any predicted labels",
        ACCURACY | {"scoring": "positive_likelihood_ratio", "pos_label": 0, "n_resamples": 9},
        make_arguments(Y == 0, map_values(lambda v: v == 0, LABELS), pos_label=None),
        make_arguments(
            1 - Y,
            map_values(lambda v: 1 - v, LABELS),
            scoring="positive_likelihood_ratio",
            n_resamples=9,
        ),
    ),
    (
        "Rename it to one of 'cat' and 'dog'",
        replace_scores(lambda p: pd.Series(p, name="not_cat"), y_true=TEXT_LABELS[Y_SCORED]),
        {"predictions": map_values(lambda p: pd.Series(p, name="dog"), SCORES)},
        AUC,
    ),
    (
        "name it after that class",
        replace_scores(lambda p: pd.DataFrame({"yes": p, "no": 1 - p})),
        replace_scores(lambda p: pd.DataFrame({1: p, 0: 1 - p})),
        AUC,
    ),
    (
        "order of labels, pass an array",
        replace_scores(lambda p: pd.DataFrame(np.c_[p, 1 - p]), labels=[1, 0]),
        replace_scores(lambda p: np.c_[p, 1 - p]),
        AUC,
    ),
    (
        "To use the names, omit labels",
        replace_scores(lambda p: pd.DataFrame(np.c_[1 - p, p]), labels=[1, 0]),
        {"labels": None},
        AUC,
    ),
    (
        "the columns of one frame",
        replace_scores(lambda p: {1: p, 0: 1 - p}),
        replace_scores(lambda p: pd.DataFrame({1: p, 0: 1 - p})),
        AUC,
    ),
    ("positive class alone", replace_scores(lambda p: np.c_[np.arange(200), p]), AUC, AUC),
    (
        "class of each with labels=",
        replace_scores(
            lambda p: np.c_[1 - p, p],
            y_true=pd.Categorical.from_codes(Y_SCORED, ["low", "high"], ordered=True),
        ),
        {"labels": ["low", "high"]},
        AUC,
    ),
    (
        "pass an array to pair them by position",
        MULTI_OUTPUT | {"y_true": OUTPUTS.set_axis(["w", "z"], axis=1)},
        {"predictions": map_values(np.asarray, MULTI_OUTPUT["predictions"])},
        MULTI_OUTPUT,
    ),
    (
        "predictions['b'].loc[y_true.index]",
        make_arguments(pd.Series(Y), LABELS | {"b": pd.Series(LABELS["b"])[::-1]}),
        {"predictions": LABELS | {"b": pd.Series(LABELS["b"])[::-1].loc[pd.Series(Y).index]}},
        ACCURACY,
    ),
    (
        "Pass them as time=",
        R2
        | {"y_true": pd.Series(Y_REAL, DATES), "horizon": 1, "scoring": "neg_mean_squared_error"},
        {"time": DATES},
        R2 | {"time": np.arange(200) // 2, "horizon": 1, "scoring": "neg_mean_squared_error"},
    ),
    (
        "pass the ids as groups=",
        R2 | {"rows": GROUPS},
        {"rows": None, "groups": GROUPS},
        R2 | {"groups": -GROUPS},
    ),
    (
        "Pass the fold of each sample",
        R2 | {"cv": KFold(shuffle=True)},
        {"cv": FOLDS},
        R2 | {"cv": 5},
    ),
    (
        "GroupKFold(5)",
        R2 | {"cv": 5, "groups": GROUPS},
        {"cv": GroupKFold(5)},
        R2 | {"cv": list(GroupKFold(5).split(Y, groups=GROUPS)), "groups": GROUPS},
    ),
    (
        "pass their splits as cv=",
        make_arguments(Y_REAL, REPEATS),
        {"cv": list(REPEATED.split(Y))},
        BY_REPEAT,
    ),
    (
        "Pass the fold as cv=, and as rows=",
        TABLE,
        {"cv": STACKED.split, "rows": STACKED.row},
        BY_REPEAT,
    ),
    (
        "cv=df[['repeat', 'fold']]",
        TABLE | {"cv": STACKED.fold, "rows": STACKED.row},
        {"cv": STACKED[["repeat", "fold"]]},
        BY_REPEAT,
    ),
]


@pytest.mark.parametrize(
    ("advice", "invalid", "change", "expected"), CASES, ids=[c[0] for c in CASES]
)
def test_advice_gives_expected_result(advice, invalid, change, expected):
    assert advice in capture_message(invalid)
    assert_same_result(invalid | change, expected)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table, pa.record_batch])
def test_advice_lists_only_model_columns(convert):
    metadata = {"unique_id": "a", "ds": DATES, "cutoff": "2023-12-31", "y": Y_REAL}
    frame = convert(pd.DataFrame(metadata | ESTIMATES))
    code = re.search(r"pass (\{.*\})", capture_message(make_arguments(Y_REAL, frame)))[1]
    predictions = eval(code, {"predictions": frame})
    assert list(predictions) == ["a", "b"]
    assert_same_result(make_arguments(Y_REAL, predictions), R2)


@pytest.mark.parametrize("names", [np.arange(10), np.array(list("abcdefghij"))], ids=["int", "str"])
def test_single_repeat_advice_accepts_any_fold_names(names):
    y, codes = np.arange(200) % 2, np.arange(200) // 20
    arguments = make_arguments(y, LABELS, cv=names[codes])
    code = re.search(r"pass cv=(PredefinedSplit.*)\.$", capture_message(arguments))[1]
    cv = eval(code, {"np": np, "PredefinedSplit": PredefinedSplit, "folds": names[codes]})
    assert_same_result(arguments | {"cv": cv}, arguments | {"cv": KFold(10)})


@pytest.mark.parametrize("parameter", ["groups", "by"])
@pytest.mark.parametrize("variant", ["North side", "north side ", "north  side"])
def test_label_variants_raise_with_valid_advice(parameter, variant):
    codes = np.arange(200) % 5
    labels = pd.Series(np.take(["north side", variant, "east", "south", "west"], codes))
    message = capture_message(R2 | {parameter: labels})
    assert repr(variant) in message
    advised = eval(
        re.search(rf"pass {parameter}=(.*)\.$", message)[1], {"np": np, parameter: labels}
    )
    assert_same_result(R2 | {parameter: advised}, R2 | {parameter: codes})


def test_manual_lists_every_column_name():
    manual = (Path(__file__).parents[2] / "docs" / "predictions.md").read_text("utf-8")
    for constant, names in vars(column_names).items():
        if constant.isupper():
            assert ", ".join(f"`{name}`" for name in names if name) in manual
            assert tuple(map(column_names.normalize_name, names)) == names

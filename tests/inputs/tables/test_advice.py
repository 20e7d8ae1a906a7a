"""The call that an error advises gives the result of the clean table."""

import ast
import io
import re

import numpy as np
import pandas as pd
import pytest

from skcompare import compare_cases, compare_datasets, compare_scores

RNG = np.random.default_rng(0)
UNITS = list("abcdefghij")
WIDE = pd.DataFrame({"dataset": UNITS, "poor": RNG.uniform(0.6, 0.8, 10)})
WIDE.insert(1, "good", WIDE.poor + RNG.uniform(-0.01, 0.05, 10))
SCORES = WIDE[["good", "poor"]]
LONG = WIDE.melt("dataset", var_name="model", value_name="accuracy")
LOSSES = LONG.assign(mae=1 - LONG.accuracy).drop(columns="accuracy")
CASES = LONG.rename(columns={"dataset": "case"})
FOLDS = SCORES.assign(fold=np.arange(10) % 5, rep=np.arange(10) // 5)
SIZES = {"n_train": 400, "n_test": 100}


def repeat_rows(table, **columns):
    return table.merge(pd.DataFrame(columns), how="cross")


def split_by_model(table):
    return {model: part.drop(columns="model") for model, part in table.groupby("model")}


def parse_calls(message):
    calls = re.findall(r"compare_\w+\(\.\.\., .*?\)", message)
    keywords = (ast.parse(call, mode="eval").body.keywords for call in calls)
    return [{word.arg: ast.literal_eval(word.value) for word in words} for words in keywords]


def capture_message(function, table, **options):
    with pytest.raises(ValueError, match=r"\w") as error:
        function(table, **options)
    return str(error.value)


def assert_clean_result(result, function):
    expected = function(SCORES, **SIZES if function is compare_scores else {})
    assert [model[:4] for model in result.models] == ["good", "poor"]
    pair = result.pair(metric=result.metrics[0])
    assert (pair.verdict, pair.pvalue) == (expected.verdict, pytest.approx(expected.pvalue))


#: The function, the table, and a part of the error that shows a call.
CALLS = [
    (compare_datasets, LOSSES.melt(["dataset", "model"]), "has the names of metrics"),
    (
        compare_datasets,
        LONG.assign(value=LONG.accuracy, kind="acc2x").drop(columns="accuracy"),
        "If it has the name of the metric",
    ),
    (compare_datasets, (1 - SCORES).assign(dataset=UNITS, kind="rmse"), "has the names of metrics"),
    (compare_datasets, LONG.assign(size=np.arange(20) ** 2.5), "No role is known for 'size'"),
    (compare_datasets, WIDE.assign(sigma=RNG.uniform(0.01, 0.02, 10)), "is on another scale"),
    (compare_datasets, WIDE.assign(sigma=0.01, seed=3), "'seed' is a counter and 'sigma'"),
    (compare_datasets, WIDE.assign(good_std=0.2), "is a statistic"),
    (compare_datasets, WIDE.assign(fit_time=0.7), "is a time"),
    (compare_datasets, WIDE.assign(k=5), "is a constant integer"),
    (compare_datasets, WIDE.assign(position=range(10)), "is a counter"),
    (compare_datasets, WIDE.assign(Best=SCORES.max(axis=1) + 1e-3), "summarises the other models"),
    (compare_datasets, repeat_rows(LONG, fold=[0, 1]), "Folds and seeds are not new data sets"),
    (compare_datasets, split_by_model(repeat_rows(LONG, fold=[0, 1])), "not new data sets"),
    (
        compare_datasets,
        repeat_rows(WIDE, cutoff=["May", "June"]).assign(metric="acc"),
        "If that marks repeated runs",
    ),
    (
        compare_datasets,
        LONG.rename(columns={"model": "net"}).assign(auc=LONG.accuracy),
        "has the names of the models",
    ),
    (compare_scores, FOLDS, "marks repeats with new splits"),
    (
        compare_scores,
        pd.concat([SCORES.add_suffix("~Accuracy"), (2 * SCORES - 1).add_suffix("~Kappa")], axis=1),
        "end in the metrics 'Accuracy' and 'Kappa'",
    ),
    (compare_cases, SCORES.assign(label=0.5), "is the target"),
    (
        compare_cases,
        split_by_model(CASES.rename(columns={"case": "uid"}).sample(frac=1, random_state=0)),
        "in different rows",
    ),
]


@pytest.mark.parametrize(("function", "table", "cause"), CALLS, ids=[case[2] for case in CALLS])
def test_advised_call_gives_clean_result(function, table, cause):
    options = SIZES if function is compare_scores else {}
    message = capture_message(function, table, **options)
    assert cause in message
    advised = options | parse_calls(message)[0]
    if "acc2x" in str(table):  # An unlisted metric needs its direction as well.
        assert "greater_is_better={'acc2x'" in capture_message(function, table, **advised)
        advised["greater_is_better"] = {"acc2x": True}
    assert_clean_result(function(table, **advised), function)


def test_advised_runs_on_the_same_splits():
    table = repeat_rows(SCORES.assign(fold=range(10)), seed=[1, 2])
    _, as_runs = parse_calls(capture_message(compare_scores, table, **SIZES))
    assert_clean_result(compare_scores(table, **SIZES, **as_runs), compare_scores)


def test_advised_runs_of_cases():
    table = repeat_rows(CASES, sample=[1, 2])
    (advised,) = parse_calls(capture_message(compare_cases, table))
    result = compare_cases(table, **advised)
    assert result.difference == pytest.approx((SCORES.good - SCORES.poor).mean())
    assert result.summary()["good"].n_seeds == 2


def test_advised_models_with_metric_names():
    table = SCORES.set_axis(["huber_loss", "log_loss"], axis=1)
    (advised,) = parse_calls(capture_message(compare_datasets, table))
    result = compare_datasets(table, **advised, metric="accuracy")
    assert (result.best, result.pvalue) == ("huber_loss", compare_datasets(SCORES).pvalue)


def test_advised_order_of_unlisted_columns():
    table = LONG[LONG.dataset < "c"].set_axis(["x", "y", "score"], axis=1)
    (advised,) = parse_calls(capture_message(compare_datasets, table))
    assert compare_datasets(table, **advised).models == ("good", "poor")


def read_csv(**options):
    return pd.read_csv(io.StringIO(WIDE.to_csv(index=False, sep=";", decimal=",")), **options)


TRANSPOSED = SCORES.T.add_prefix("fold_")
#: The function, the table, the advice in words, and the table and the arguments that follow it.
REMEDIES = [
    (
        compare_datasets,
        read_csv(),
        "sep=';', and with decimal=','",
        read_csv(sep=";", decimal=","),
        {},
    ),
    (compare_datasets, read_csv(sep=";"), "decimal=','", read_csv(sep=";", decimal=","), {}),
    (compare_scores, TRANSPOSED, "pass the transpose, table.T", TRANSPOSED.T, {}),
    (compare_datasets, LONG.assign(method="x"), "Pass model=", None, {"model": "model"}),
    (
        compare_datasets,
        WIDE.assign(task=UNITS),
        "Pass dataset=",
        None,
        {"dataset": "task", "model": ["good", "poor"]},
    ),
    (compare_datasets, CASES, "pass dataset='case'", None, {"dataset": "case"}),
    (
        compare_datasets,
        LONG.melt(["dataset", "model"], var_name="metric").assign(n=0.5),
        "Pass value_column=",
        None,
        {"value_column": "value"},
    ),
    (
        compare_datasets,
        (1 - SCORES).add_suffix("_mae"),
        "greater_is_better=False",
        None,
        {"greater_is_better": False},
    ),
    (compare_datasets, SCORES * [1, 100], "Divide all percentages by 100", SCORES, {}),
    (compare_datasets, pd.concat([LONG, LONG[:1]]), "Drop the duplicate rows", LONG, {}),
]


@pytest.mark.parametrize(
    ("function", "table", "advice", "changed", "arguments"), REMEDIES, ids=[r[2] for r in REMEDIES]
)
def test_advised_remedy_gives_clean_result(function, table, advice, changed, arguments):
    options = SIZES if function is compare_scores else {}
    assert advice in capture_message(function, table, **options)
    table = table if changed is None else changed
    assert_clean_result(function(table, **options, **arguments), function)


def test_advice_keeps_large_loss():
    table = (1 - SCORES).assign(dummy=2 - SCORES.poor, seed=3)
    (advised,) = parse_calls(capture_message(compare_datasets, table, greater_is_better=False))
    assert advised["model"] == ["good", "poor", "dummy"]

"""One table gives one result or one error, in every form, library and row order."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t, ttest_rel, wilcoxon

import skcompare as skc

N_UNITS = 12
MODELS = ["alpha", "beta", "gamma"]
LIBRARIES = {
    "pandas": lambda frame: frame.reset_index(drop=True),
    "polars": pl.from_pandas,
    "pyarrow": partial(pa.Table.from_pandas, preserve_index=False),
    "records": lambda frame: frame.to_dict("records"),
}


def compute_corrected_t_pvalue(a, b):
    """Return the p-value of Nadeau and Bengio (2003) for `N_UNITS` folds."""
    variance = np.var(a - b, ddof=1) * (1 / N_UNITS + 1 / (N_UNITS - 1))
    return 2 * t.sf(abs(np.mean(a - b)) / variance**0.5, N_UNITS - 1)


class EntryPoint(NamedTuple):
    unit: str
    compare: object
    compute_pvalue: object


ENTRY_POINTS = [
    EntryPoint("dataset", skc.compare_datasets, lambda a, b: wilcoxon(a, b).pvalue),
    EntryPoint(
        "split",
        partial(skc.compare_scores, cv=N_UNITS, test="corrected_t"),
        compute_corrected_t_pvalue,
    ),
    EntryPoint(
        "case", partial(skc.compare_cases, test="paired_t"), lambda a, b: ttest_rel(a, b).pvalue
    ),
]


def make_wide(seed):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.6, 0.8, (N_UNITS, 1)) + rng.uniform(0, 0.1, (N_UNITS, len(MODELS)))
    return pd.DataFrame(scores, [f"unit {number}" for number in range(N_UNITS)], MODELS)


def append_row(label, function):
    return lambda wide: pd.concat([wide, function(wide).to_frame(label).T])


#: Each fault, with the error that it must give.
FAULTS = {
    None: lambda wide: wide,
    "'beta' on .* 'unit 3'.* is (nan|None)": lambda w: w.mask(w == w.beta["unit 3"]),
    "'beta' on .* 'unit 3'.* is 'OOM'": lambda w: w.map(repr).mask(
        w == w.beta["unit 3"], "OOM"
    ),  # A CSV reader then returns text.
    "'Average' looks like a summary": append_row("Average", pd.DataFrame.mean),
    "'unit 99' has the mean": append_row("unit 99", pd.DataFrame.mean),
    "'unit 99' has the sum": append_row("unit 99", pd.DataFrame.sum),
    "'unit 99' has the standard deviation": append_row("unit 99", pd.DataFrame.std),
    "'UNIT 0'.* may be one": lambda wide: wide.rename({"unit 5": "UNIT 0"}),
    "'Alpha '.* may be one model": lambda wide: wide.rename(columns={"gamma": "Alpha "}),
    "'gamma' (has percentages|is on another scale)": lambda w: w.assign(gamma=100 * w.gamma),
}


def convert_table(wide, unit, form, library, rng):
    """Return the table and the arguments of `wide` in `form`, with shuffled rows."""

    def shuffle(frame):
        return frame.sample(frac=1, random_state=rng)

    convert = LIBRARIES[library]
    labelled = wide.reset_index(names=unit)
    long = labelled.melt(unit, var_name="model", value_name="accuracy")
    melted = long.melt([unit, "model"], var_name="name")
    frames = {model: shuffle(part.drop(columns="model")) for model, part in long.groupby("model")}
    return {
        "wide": lambda: (convert(shuffle(labelled)), {"metric": "accuracy"}),
        "wide with an index": lambda: (shuffle(wide.rename_axis(unit)), {"metric": "accuracy"}),
        "wide with a metric column": lambda: (convert(shuffle(labelled.assign(metric="acc"))), {}),
        "long": lambda: (convert(shuffle(long)), {}),
        "long with runs": lambda: (
            convert(shuffle(long.merge(pd.DataFrame({"seed": [7]}), how="cross"))),
            {"run": "seed"},
        ),
        "melted": lambda: (
            convert(shuffle(melted)),
            {"metric_column": "name", "value_column": "value"},
        ),
        "dict of dicts": lambda: (
            {model: shuffle(wide[model]).to_dict() for model in wide},
            {"metric": "accuracy"},
        ),
        "dict of series": lambda: (
            {model: shuffle(wide[model]) for model in wide},
            {"metric": "accuracy"},
        ),
        "dict of frames": lambda: ({m: convert(frame) for m, frame in frames.items()}, {}),
    }[form]()


FORMS = [
    *("wide", "wide with an index", "wide with a metric column", "long", "long with runs"),
    *("melted", "dict of dicts", "dict of series", "dict of frames"),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("entry_point", ENTRY_POINTS, ids=lambda entry_point: entry_point.unit)
@settings(max_examples=25)
@given(
    library=st.sampled_from(list(LIBRARIES)),
    message=st.sampled_from([None, None, *FAULTS]),
    seed=st.integers(0, 1000),
)
def test_all_forms_give_same_outcome(entry_point, form, library, message, seed):
    wide = FAULTS[message](make_wide(seed))
    rng = np.random.default_rng(seed)
    table, options = convert_table(wide, entry_point.unit, form, library, rng)
    if message is not None:
        with pytest.raises(ValueError, match=message):
            entry_point.compare(table, **options)
        return
    pair = entry_point.compare(table, **options).pair("alpha", "gamma")
    expected = wide.alpha.mean(), entry_point.compute_pvalue(wide.alpha, wide.gamma)
    assert (pair.score_a, pair.pvalue) == pytest.approx(expected)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("names", [["0", "1", "2"], ["fold_0", "fold_1", "fold_2"]])
def test_run_columns_are_averaged(library, names):
    runs = {"high": make_wide(0), "low": make_wide(1) - 0.05}
    frames = {
        model: LIBRARIES[library](frame.set_axis(names, axis=1).reset_index(names="dataset"))
        for model, frame in runs.items()
    }
    result = skc.compare_datasets(frames, metric="accuracy")
    assert result.pvalue == pytest.approx(wilcoxon(*(f.mean(axis=1) for f in runs.values())).pvalue)
    assert (result.metrics, result.summary()["high"].n_seeds) == (("accuracy",), 3)


def test_run_frames_align_by_index():
    high, low = (make_wide(seed).set_axis(range(3), axis=1) for seed in (0, 1))
    expected = wilcoxon(high.mean(axis=1), low.mean(axis=1)).pvalue
    assert skc.compare_datasets({"high": high, "low": low[::-1]}).pvalue == pytest.approx(expected)


def test_metric_column_sets_direction_per_metric():
    long = make_wide(0).reset_index(names="qid").melt("qid", var_name="name", value_name="map")
    long = long.assign(map=long["map"] + 0.1 * (long.name == "beta"))
    melted = long.assign(wer=1 - long["map"]).melt(["qid", "name"], var_name="measure")
    result = skc.compare_cases(melted, model="name")
    assert [result.retest(scoring=metric).best for metric in ("map", "wer")] == ["beta", "beta"]
    assert skc.compare_cases(melted, model="name", metric="wer").metrics == ("wer",)
    assert skc.compare_cases(melted, model="name", metric=["wer", "map"]).metrics == ("wer", "map")
    with pytest.raises(ValueError, match="Did you mean 'wer'"):
        skc.compare_cases(melted, model="name", metric="WER")
    with pytest.raises(ValueError, match="'alpha' on case 'unit 0' is missing in 'map'"):
        skc.compare_cases(melted[1:], model="name")


def test_metric_per_dataset_is_one_comparison():
    long = make_wide(0).reset_index(names="task").melt("task", var_name="model", value_name="score")
    table = long.assign(metric=np.where(long.task < "unit 5", "auc", "neg_logloss"))
    assert skc.compare_datasets(table).to_frame().equals(skc.compare_datasets(long).to_frame())


def test_prefixed_name_selects_cross_validate_metric():
    wide = make_wide(0)
    frames = {m: pd.DataFrame({"score_time": 0.1, "test_score": wide[m]}) for m in MODELS[:2]}
    result = skc.compare_scores(frames, cv=N_UNITS, metric="test_score", test="corrected_t")
    assert result.pvalue == pytest.approx(compute_corrected_t_pvalue(wide.alpha, wide.beta))


@pytest.mark.parametrize(("key", "options"), [("id", {}), ("test_id", {"case": "test_id"})])
def test_prefixed_metric_keeps_other_columns(key, options):
    wide = make_wide(0).reset_index(names=key)
    frames = {
        model: wide[[key, model]]
        .set_axis([key, "test_dice"], axis=1)
        .sample(frac=1, random_state=seed)
        for seed, model in enumerate(MODELS[:2])
    }
    result = skc.compare_cases(frames, test="paired_t", **options)
    assert result.pvalue == pytest.approx(ttest_rel(wide.alpha, wide.beta).pvalue)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["seed0_acc", "seed0_loss", "seed1_acc"], "No role"), ([31, 37, 44], "ids of data sets")],
)
def test_ambiguous_run_columns_raise(names, message):
    frame = make_wide(0).reset_index(drop=True).set_axis(names, axis=1)
    with pytest.raises(ValueError, match=message):
        skc.compare_datasets({"a": frame, "b": frame + 0.01})

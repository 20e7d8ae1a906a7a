"""A score table is read correctly, or raises an error with the call that names its columns."""

import ast
import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_ind, wilcoxon
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import RepeatedKFold, cross_validate

import skcompare as skc
from tests.helpers import FOLDS, get_values, make_regression_data

TASKS = ["adult", "bank", "credit", "dna", "eeg", "fars", "glass", "heart", "iris", "jasmine"]
MODELS = ["good", "poor"]


def make_benchmark_log():
    rng, rows = np.random.default_rng(0), []
    for task in TASKS:
        level = rng.uniform(0.7, 0.9)
        for model, effect in zip(MODELS, (0.02, 0), strict=True):
            for fold in range(5):
                auc, rmse = rng.normal([level + effect, 2 - level - effect], 0.02)
                rows.append((task, model, fold, auc, rmse, rng.uniform(9, 99), "v2", 7))
    column_names = ["task", "framework", "fold", "auc", "rmse", "seconds", "version", "seed"]
    return pd.DataFrame(rows, columns=column_names)


LOG = make_benchmark_log()
MEANS = LOG.groupby(["task", "framework"], as_index=False)[["auc", "rmse"]].mean()
WIDE = MEANS.pivot(index="task", columns="framework", values="auc").rename_axis(columns=None)
BY_FOLD = LOG.pivot(index=["task", "fold"], columns="framework", values="auc").reset_index()
EXPECTED_PVALUE = wilcoxon(WIDE.good, WIDE.poor).pvalue
NAMED = {"dataset": "task", "model": "framework", "run": "fold"}

#: Two repeats of five folds.
SPLITS = BY_FOLD[:10].drop(columns="task").assign(Rep=np.repeat([1, 2], 5))
CV = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)


def round_trip_csv(frame, **options):
    return pd.read_csv(io.StringIO(frame.to_csv(**options)))


def run_advised_call(function, table, **options):
    """Return the result of the first call that the error message advises."""
    with pytest.raises(ValueError, match=rf"{function.__name__}\(\.\.\., ") as error:
        function(table, **options)
    call = ast.parse(re.search(r"compare_\w+\(\.\.\., .*?\)", str(error.value))[0], mode="eval")
    named = {word.arg: ast.literal_eval(word.value) for word in call.body.keywords}
    return function(table, **options | named)


def assert_clean_result(result):
    assert result.models == ("good", "poor")
    pair = result.pair(metric=result.metrics[0])
    assert (pair.pvalue, pair.verdict) == (pytest.approx(EXPECTED_PVALUE), "better")
    assert pair.score_a == pytest.approx(WIDE.good.mean())


class TestNamedColumns:
    @pytest.mark.parametrize(
        "form",
        [pd.DataFrame, pl.from_pandas, pa.table, round_trip_csv, lambda t: t.to_dict("records")],
    )
    def test_raw_log_matches_clean_table(self, form):
        log = form(LOG.sample(frac=1, random_state=0))
        directions = {"auc": True, "rmse": False}
        result = skc.compare_datasets(
            log, **NAMED, metric=["auc", "rmse"], greater_is_better=directions
        )
        assert_clean_result(result)
        losses = MEANS.pivot(index="task", columns="framework", values="rmse")
        loss = result.pair(metric="rmse")
        assert (loss.verdict, loss.pvalue) == ("better", wilcoxon(losses.good, losses.poor).pvalue)

    def test_run_spread_is_reported(self):
        result = skc.compare_datasets(LOG, **NAMED, metric="auc")
        variances = LOG[LOG.framework == "good"].groupby("task").auc.var()
        summary = result.summary()["good"]
        assert (summary.n_seeds, summary.sd_seeds) == (5, pytest.approx(variances.mean() ** 0.5))
        assert "standard deviation over runs" in result.to_markdown(paper=True)
        assert "averaged within each data set" in result.describe()

    def test_missing_run_is_diagnosed(self):
        log = LOG.drop(13)
        result = skc.compare_datasets(log, **NAMED, metric="auc")
        expected = log[log.framework == "good"].groupby("task").auc.mean()
        np.testing.assert_allclose(result.scores()["good"], expected)
        missing = [{"model": "good", "run": 3, "unit": "bank", "n_missing": 1}]
        assert get_values(result, "missing_runs") == {"unit_type": "data set", "missing": missing}

    def test_missing_run_labels_are_json_data(self):
        log = LOG.drop(13).assign(day=pd.Timestamp("2020-01-01"))
        result = skc.compare_datasets(log, **NAMED | {"run": ["day", "fold"]}, metric="auc")
        (missing,) = get_values(result, "missing_runs")["missing"]
        assert missing["run"] == ["2020-01-01 00:00:00", 3]

    def test_wide_table_accepts_model_list(self):
        table = BY_FOLD.assign(size=1000)
        result = skc.compare_datasets(table, dataset="task", run="fold", model=MODELS, metric="AUC")
        assert_clean_result(result)
        assert result.metrics == ("AUC",)

    def test_seeds_are_averaged_within_folds(self):
        log = LOG[LOG.task < "c"].rename(columns={"task": "start"})
        result = skc.compare_scores(
            log, cv=5, split="fold", model="framework", run="start", metric="auc"
        )
        means = log.pivot_table("auc", "fold", "framework")
        expected = skc.stats.corrected_t(means.good, means.poor, n_train=4, n_test=1)
        assert result.pvalue == pytest.approx(expected.pvalue)
        assert result.summary()["good"].n_seeds == 2

    def test_long_table_of_runs_matches_welch(self):
        log = LOG[:9].rename(columns={"fold": "trial"}).drop(columns="seed")
        result = skc.compare_scores(log, cv="seeds", metric="auc", test="welch_t")
        expected = ttest_ind(log.auc[:5], log.auc[5:], equal_var=False)
        assert result.pvalue == pytest.approx(expected.pvalue)

    @pytest.mark.parametrize("split", [["rep", "half"], ["half", "rep"]])
    def test_5x2cv_accepts_either_column_order(self, split):
        table = SPLITS[MODELS].assign(rep=np.arange(10) // 2, half=np.arange(10) % 2)
        cv = RepeatedKFold(n_splits=2, n_repeats=5, random_state=0)
        shuffled = table.sample(frac=1, random_state=0)
        result = skc.compare_scores(shuffled, cv=cv, split=split, test="5x2cv_t")
        assert result.pvalue == skc.stats.five_by_two_t(table.good, table.poor).pvalue
        with pytest.raises(ValueError, match=r"10-fold .* make \d by \d splits"):
            skc.compare_scores(shuffled, cv=10, split=split)


class TestInferredColumns:
    @pytest.mark.parametrize(
        "table",
        [
            round_trip_csv(round_trip_csv(WIDE.reset_index())),
            round_trip_csv(WIDE.rename_axis(None)),
            WIDE.T,
            WIDE.map(repr),
            MEANS,
            MEANS.assign(iteration=1.0, archive="v2", fit_time=3.5),
            MEANS.rename(columns=str.upper),
            MEANS.assign(params=[{"depth": 3}] * 20),
            MEANS.replace("iris", "ALL"),
            MEANS[["framework", "task", "auc"]].rename(columns={"framework": "net"}),
            {model: MEANS[MEANS.framework == model].drop(columns="framework") for model in MODELS},
        ],
    )
    def test_unambiguous_table_is_read(self, table):
        assert_clean_result(skc.compare_datasets(table))

    def test_ignored_columns_are_diagnosed(self):
        result = skc.compare_datasets(MEANS.assign(iteration=1.0, archive="v2"))
        assert get_values(result, "ignored_columns") == {"columns": ["iteration", "archive"]}

    @pytest.mark.parametrize(
        "name", ["benchmark", "Gini index", "model", "seed", "mean", "InceptionTime"]
    )
    def test_model_with_listed_name_is_kept(self, name):
        table = {"dataset": TASKS, name: WIDE.good.to_numpy() + 0.05, **WIDE.to_dict("list")}
        assert skc.compare_datasets(table).best == name
        percent = {column_name: np.round(100 * table[column_name]) for column_name in [name]} | {
            model: (100 * WIDE[model]).round().tolist() for model in MODELS
        }
        assert skc.compare_datasets(percent, model=list(percent)).best == name

    @pytest.mark.parametrize(
        "table",
        [
            BY_FOLD,
            BY_FOLD.groupby("task").mean(),
            BY_FOLD.set_index(["task", "fold"]),
            WIDE.assign(**{"No.": range(1, 11)}),
            WIDE.assign(Zeilen=np.geomspace(100, 9000, 10).round()),
            WIDE.assign(imbalance=np.linspace(1.5, 9.5, 10)),
            WIDE.assign(good_std=0.01),
            WIDE.assign(goodVar=0.01, RandomSeed=1),
            WIDE.assign(Average=WIDE.mean(axis=1).round(3)),
            WIDE.assign(**{"good - poor": WIDE.good - WIDE.poor}),
            WIDE.assign(domain="finance"),
            LOG[["task", "framework", "fold", "auc"]],
            MEANS.assign(size=np.arange(20) ** 2.5),
            MEANS.rename(columns={"framework": "net"}),
        ],
    )
    def test_ambiguous_table_advises_valid_call(self, table):
        assert_clean_result(run_advised_call(skc.compare_datasets, table))

    def test_model_with_unusual_values_is_kept(self):
        table = {"perfect": [100] * 5, "resnet": [96.7, 93.3, 100, 96.7, 90]}
        table |= {"resnet_se": [90, 93.3, 96.7, 90, 86.7], "linear": [81, 82, 83, 84, 85]}
        assert skc.compare_scores(table, cv=5).models == tuple(table)
        with pytest.raises(ValueError, match="'size' is on another scale"):
            skc.compare_scores(table | {"size": [150.5] * 5}, cv=5)

    def test_repeated_folds_advise_valid_call(self):
        result = run_advised_call(skc.compare_scores, SPLITS.sample(frac=1, random_state=0), cv=CV)
        assert result.pair() == skc.compare_scores(SPLITS[MODELS].to_dict("list"), cv=CV).pair()


def replace_cell(cell):
    table = WIDE.astype(object)
    table.loc["dna", "good"] = cell
    return round_trip_csv(table)


def append_mean_row(table, label):
    return pd.concat([table, table.mean().to_frame(label).T])


LONG_WITH_MEANS = (
    append_mean_row(WIDE, "Mean").reset_index(names="task").melt("task", var_name="model")
)
SEEDS = SPLITS[MODELS]
INVALID_INPUTS = [
    (replace_cell("OOM"), {}, "'good' on data set 'dna' is 'OOM'"),
    (replace_cell("0.95 (1)"), {}, r"'good' on data set 'dna' is '0.95 \(1\)'"),
    (WIDE.map("{:.2f} ± 0.01".format), {}, "'good' on data set 'adult' is '0.* ± 0.01'"),
    (round_trip_csv(WIDE, decimal=","), {}, "read the file with decimal=','"),
    (
        LOG.assign(auc=LOG.auc.mask(LOG.index == 13)),
        NAMED,
        "'good' on data set 'bank', run 3, is nan",
    ),
    (append_mean_row(WIDE, "Average"), {}, "'Average' looks like a summary"),
    (append_mean_row(WIDE, "Avg. rank"), {}, "'Avg. rank' looks like a summary"),
    (append_mean_row(WIDE, "Average (10 sets)"), {}, "looks like a summary"),
    (append_mean_row(WIDE, "Keskiarvo").round(3), {}, "row 'Keskiarvo' has the mean"),
    (append_mean_row(SEEDS, 10), {"cv": "seeds"}, "row 10 has the mean"),
    (SEEDS.assign(epoch=range(10)), {"cv": "seeds"}, "numbered by 'epoch', not by run"),
    (SEEDS.assign(split=["train", "test"] * 5), {"cv": 10}, "the sides of a split"),
    (SEEDS.rename_axis("seed"), {}, "numbered by 'seed', not by data set"),
    (SEEDS.T.add_prefix("seed_"), {"cv": "seeds"}, "are splits or runs, not models"),
    (WIDE.add_suffix("_fold0", axis=0), {}, "a separate column"),
    (WIDE.rename({"bank": "Adult "}), {}, "'adult' and 'Adult ' may be one data set"),
    (SEEDS[:0], {"cv": 5}, "has no rows"),
    (BY_FOLD.set_index("task"), {"cv": 5}, "names several data sets"),
    (MEANS, {"model": ["framework", "auc"]}, "'framework' contains text"),
    (LONG_WITH_MEANS, {}, "'Mean' looks like a summary"),
    (append_mean_row(SEEDS, "mean"), {"cv": "seeds"}, "'mean' looks like a summary"),
    (append_mean_row(SEEDS, "medel"), {"n_train": 9, "n_test": 1}, "'medel' looks like a summary"),
    (SEEDS.describe(), {"cv": "seeds"}, "'count', 'max', 'mean'"),
    (dict.fromkeys(MODELS, np.ones((3, 400))), {"cv": "seeds"}, r"shape \(3, 400\)"),
    (dict.fromkeys(MODELS, np.ones((10, 5))), {}, r"shape \(10, 5\)"),
    (SPLITS, {"cv": "seeds"}, "numbered by 'fold', not by run"),
    (SPLITS[["fold", *MODELS]][:5], {}, "numbered by 'fold', not by data set"),
    (SEEDS.set_axis([f"Fold {i}" for i in range(10)]), {}, "splits or runs, not data sets"),
    (SEEDS.T.add_prefix("fold_"), {"cv": 10}, "pass the transpose"),
    (SEEDS.T.add_prefix("fold_"), {"metric": "auc"}, "pass the transpose"),
    ({m: {"accuracy": 0.9, "f1": 0.8} for m in MODELS}, {"cv": "seeds"}, "are metrics, not runs"),
    (MEANS.melt(["task", "framework"], var_name="key"), {}, "'key' has the names of metrics"),
    (MEANS.assign(method="x"), {}, "'framework' or 'method' could name the models"),
    (LOG, NAMED | {"metric": "AUC"}, "Did you mean 'auc'"),
    (LOG, {"dataset": "task", "model": "task"}, "one role only"),
]


@pytest.mark.parametrize(
    ("table", "options", "message"), INVALID_INPUTS, ids=[r[2] for r in INVALID_INPUTS]
)
def test_error_names_invalid_cell_or_label(table, options, message):
    function = skc.compare_scores if {"cv", "n_train"} & set(options) else skc.compare_datasets
    if options == NAMED:
        options = options | {"metric": "auc"}
    with pytest.raises(ValueError, match=message):
        function(table, **options)


class TestDirection:
    losses = MEANS[["task", "framework", "rmse"]]

    @pytest.mark.parametrize(
        "name", ["MASE", "WQL", "classif.ce", "sMAPE", "Brier score", "hd95", "val_loss", "WER"]
    )
    def test_listed_loss_is_minimized(self, name):
        assert skc.compare_datasets(self.losses.rename(columns={"rmse": name})).best == "good"
        assert skc.compare_datasets(2 - WIDE, metric=name).best == "good"
        assert skc.compare_scores(2 - SEEDS, cv=CV, metric=name).best == "good"

    @pytest.mark.parametrize("name", ["regression", "1 - auc", "error reduction", "gini"])
    def test_unlisted_metric_requires_direction(self, name):
        table = self.losses.rename(columns={"rmse": name})
        with pytest.raises(ValueError, match=f"higher or lower values of '{name}'"):
            skc.compare_datasets(table)
        assert skc.compare_datasets(table, greater_is_better=False).best == "good"
        assert skc.compare_datasets(table, greater_is_better={name: True}).best == "poor"

    def test_wrong_sign_requires_direction(self):
        with pytest.raises(ValueError, match="higher or lower values of 'rmse'"):
            skc.compare_datasets(self.losses.assign(rmse=-self.losses.rmse))

    @pytest.mark.parametrize(
        "table",
        [
            losses.rename(columns={"rmse": "value"}).assign(metric="bpc"),
            (2 - WIDE).add_suffix("_rmse"),
            (2 - WIDE).rename_axis(columns="MAE"),
            {model: (2 - WIDE[model]).rename("loss") for model in MODELS},
            {model: {"test_bpc": 2 - WIDE[model]} for model in MODELS},
            losses.rename(columns={"rmse": "-log likelihood"}),
        ],
    )
    def test_loss_hint_requires_direction(self, table):
        with pytest.raises(ValueError, match="Pass greater_is_better="):
            skc.compare_datasets(table)
        assert skc.compare_datasets(table, greater_is_better=False).best.startswith("good")

    def test_mixed_directions_reject_single_flag(self):
        folds = {m: LOG[LOG.framework == m][["auc", "rmse"]] for m in MODELS}
        assert set(skc.compare_scores(folds, cv=50).to_frame().verdict) == {"better"}
        with pytest.raises(ValueError, match="cannot hold for 'rmse'"):
            skc.compare_scores(folds, cv=50, greater_is_better=True)

    def test_cross_validate_directions_are_inferred(self):
        scoring = {"rmse": "neg_root_mean_squared_error", "custom": "r2"}
        scoring["mse"] = make_scorer(mean_squared_error)
        models = {"dummy": DummyRegressor(), "ridge": Ridge()}
        outputs = {
            m: cross_validate(e, *make_regression_data(), cv=FOLDS, scoring=scoring)
            for m, e in models.items()
        }
        result = skc.compare_scores(outputs, cv=FOLDS)
        assert {next(iter(result.summary(metric))) for metric in scoring} == {"ridge"}

    @pytest.mark.parametrize(
        ("scoring", "reverse"), [("neg_mean_absolute_error", np.negative), ("r2", lambda t: 1 - t)]
    )
    def test_reversed_table_loses_stored_metric(self, scoring, reverse):
        models = {"dummy": DummyRegressor(), "ridge": Ridge()}
        table = skc.score_datasets(
            models, [make_regression_data(n) for n in range(50, 57)], scoring=scoring
        )
        assert skc.compare_datasets(table[1:].round(3)).metrics == (scoring,)
        with pytest.raises(ValueError, match="reversed"):
            skc.compare_datasets(reverse(table))
        result = skc.compare_datasets(reverse(table), greater_is_better=False)
        assert (result.best, result.metrics) == ("ridge", ("score",))


EXTRA_COLUMNS = {
    "No.": lambda n: np.arange(1, n + 1),
    "Rep": lambda n: np.full(n, 3),
    "n_features": lambda n: np.arange(n) * 7 % 40 + 2,
    "Laufzeit": lambda n: np.linspace(3.5, 80.5, n),
    "fit time": lambda n: np.linspace(0.91, 0.99, n),
    "std": lambda n: np.full(n, 0.95),
    "notes": lambda n: ["rerun"] * n,
    "openml id": lambda n: np.arange(n) * 13 + 31,
}


@st.composite
def draw_perturbed_table(draw):
    """Return the clean scores in another layout, and the labels that an error may name."""
    table, causes = WIDE.reset_index(), []
    if draw(st.booleans()):
        causes.append(draw(st.sampled_from(["Average", "MEAN", "Total", "Avg. accuracy"])))
        table = append_mean_row(WIDE, causes[0]).reset_index(names="task")
    if draw(st.booleans()):
        table = table.melt("task", var_name="model", value_name="accuracy")
    column_names = {
        "task": draw(st.sampled_from(["task", "Dataset", "DATA_SET", "dataset name", "Corpus"])),
        "model": draw(st.sampled_from(["model", "Classifier", "FRAMEWORK", "method_name"])),
        "accuracy": draw(st.sampled_from(["accuracy", "ACC", "Test AUC", "score"])),
    }
    table = table.rename(columns=column_names)
    for column_name in draw(
        st.lists(st.sampled_from(list(EXTRA_COLUMNS)), max_size=3, unique=True)
    ):
        causes.append(
            draw(st.sampled_from([column_name, column_name.upper(), column_name.lower()]))
        )
        table[causes[-1]] = EXTRA_COLUMNS[column_name](len(table))
    table = table.loc[draw(st.permutations(list(table.index))), draw(st.permutations(list(table)))]
    forms = [pd.DataFrame, round_trip_csv, pl.from_pandas, lambda t: t.to_dict("records")]
    return draw(st.sampled_from(forms))(table), causes


@settings(max_examples=300)
@given(draw_perturbed_table())
@pytest.mark.slow
def test_perturbed_table_matches_or_names_cause(case):
    table, causes = case
    try:
        result = skc.compare_datasets(table)
    except ValueError as error:
        result = str(error)
    if isinstance(result, str):
        assert any(f"'{cause}'" in result for cause in causes), result
    else:
        assert (sorted(result.models), len(result.metrics)) == (MODELS, 1)
        pair = result.pair("good", "poor")
        assert (pair.pvalue, pair.score_a) == pytest.approx((EXPECTED_PVALUE, WIDE.good.mean()))

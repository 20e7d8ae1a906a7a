"""Names are looked up in the lists that the manual prints, and values decide the rest."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer_names

import skcompare as skc
from skcompare._inputs import names
from tests.helpers import get_codes, get_values

RNG = np.random.default_rng(0)
LOW = RNG.uniform(0.5, 0.8, 12)
SCORES = {"high": LOW + RNG.uniform(0.01, 0.1, 12), "low": LOW}


def test_manual_prints_every_list():
    manual = (Path(__file__).parents[3] / "docs" / "tables.md").read_text("utf-8")
    lists = [names.ROLE_SUFFIXES, names.TEXT_ONLY, names.STATISTIC_SUFFIXES, names.SMALL_SUFFIXES]
    for by_key in names.ROLES, names.SUMMARIES, names.METRICS, names.METRIC_AFFIXES:
        lists += by_key.values()
    for entries in lists:
        assert ", ".join(f"`{entry}`" for entry in entries) in " ".join(manual.split())


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        (["P@10", "P_10", "RR@10", "hits@10", "acc_norm", "best_test_acc"], "high"),
        (["metrics.1.Dice", "top5_acc", "ndcg_cut_10", "rougeL", "Test AUC", "R²"], "high"),
        (["eval_metrics/MASE[0.5]", "metrics.val_loss", "mn_log_loss", "sMAPE"], "low"),
        (["neg_log_likelihood", "root_mean_squared_error", "error_rate", "fit time (s)"], "low"),
    ],
)
def test_listed_metric_has_its_direction(metrics, expected):
    assert {skc.compare_cases(SCORES, metric=metric).best for metric in metrics} == {expected}


@pytest.mark.parametrize(
    "metric", ["p_value", "val_1-auc", "auc_drop", "acc_loss_ratio", "P", "ERR@20"]
)
def test_partial_name_gives_no_direction(metric):
    with pytest.raises(ValueError, match="greater_is_better"):
        skc.compare_cases(SCORES, metric=metric)


def test_sklearn_scorer_names_are_not_losses():
    assert not list(filter(names.is_loss, get_scorer_names()))


@pytest.mark.parametrize("name", ["score", "value", "mean"])
def test_report_states_an_assumed_direction(name):
    long = pd.DataFrame(SCORES).reset_index(names="dataset")
    table = long.melt("dataset", var_name="model", value_name=name)
    assert "higher is better" in str(skc.compare_datasets(table))
    assert "assumed_direction" not in get_codes(skc.compare_datasets(table, greater_is_better=True))


def test_assumed_direction_names_metric():
    table = pd.DataFrame(SCORES)
    result = skc.compare_datasets(table, metric="value")
    assert get_values(result, "assumed_direction") == {"metrics": ["value"]}


@pytest.mark.parametrize(
    "models", [("GAIN", "MICE"), ("DELTA", "L2-SP"), ("resnet_ce", "resnet_mse"), ("se", "median")]
)
def test_model_name_implies_nothing(models):
    table = pd.DataFrame(SCORES).set_axis(models, axis=1)
    assert skc.compare_datasets(table).best == models[0]


@pytest.mark.parametrize("label", ["best", "ALL", "mean field"])
def test_data_set_name_is_not_a_summary(label):
    table = pd.DataFrame(SCORES, [label, *"abcdefghijk"])
    assert skc.compare_datasets(table).pair().tally.wins == 12


def test_case_may_have_summary_label():
    table = pd.DataFrame(SCORES, ["mean", *"abcdefghijk"])
    assert skc.compare_cases(table).pair().n_rows == 12


@pytest.mark.parametrize("statistics", [["mean"], ["mean", "std"], ["sum"]])
def test_rounded_summaries_among_text_cases_raise(statistics):
    table = pd.DataFrame(SCORES, list("abcdefghijkl"))
    with pytest.raises(ValueError, match=f"'{statistics[0]}' has the {statistics[0]}"):
        skc.compare_cases(pd.concat([table.agg(statistics), table]).round(4))


def test_accuracies_are_not_flagged_as_summaries():
    rng = np.random.default_rng(0)
    for n_units, n_test in rng.choice([5, 10, 30], (200, 2)):
        hits = rng.binomial(n_test, rng.uniform(0.7, 0.9, (n_units, 1)), (n_units, 2))
        table = pd.DataFrame(hits / n_test, columns=["a", "b"])
        assert skc.compare_scores(table, n_train=9, n_test=1).scores()["a"].size == n_units


def test_summary_label_raises_among_numbered_runs():
    long = pd.DataFrame(SCORES).reset_index(names="dataset").melt("dataset", var_name="model")
    pooled, summarised = (
        long.merge(pd.DataFrame({"run": runs}), how="cross")
        for runs in (["max", "mean"], ["fold0", "fold1", "mean"])
    )
    assert skc.compare_datasets(pooled, run="run").best == "high"
    with pytest.raises(ValueError, match="'mean' looks like a summary"):
        skc.compare_datasets(summarised, run="run")


def test_one_data_set_in_percent_raises():
    table = pd.DataFrame(SCORES, list("abcdefghijkl"))
    table.loc["c"] *= 100
    with pytest.raises(ValueError, match="'c' has percentages"):
        skc.compare_datasets(table, metric="accuracy")


def test_melted_counter_is_not_a_model():
    wide = pd.DataFrame(SCORES).assign(dataset=list("abcdefghijkl"), position=range(12))
    with pytest.raises(ValueError, match="'position' is a counter"):
        skc.compare_datasets(wide.melt("dataset", var_name="model"))


def test_metric_leaderboard_raises_in_both_orientations():
    metrics = ["Accuracy", "AUC", "Prec.", "F1", "Kappa", "TT (Sec)"]
    table = pd.DataFrame(RNG.random((2, 6)), pd.Index(["a", "b"], name="Model"), metrics)
    for form in table.reset_index(), table.T:
        with pytest.raises(ValueError, match="are metrics"):
            skc.compare_datasets(form)


def test_cases_without_any_score_are_counted():
    table = pd.DataFrame(SCORES)
    table.iloc[:3] = np.nan
    with pytest.raises(ValueError, match="3 cases have no score for any model"):
        skc.compare_cases(table)


def test_dummy_and_maximal_scores_are_models():
    assert len(skc.compare_scores(SCORES | {"dummy": LOW / 40}, cv=12).models) == 3
    returns = pd.DataFrame({"ppo": 500, "a2c": np.minimum(700 * LOW, 500), "dqn": 400 * LOW})
    assert skc.compare_scores(returns, cv="seeds", metric="reward").best == "ppo"
    with pytest.raises(ValueError, match="'low_sd' is on another scale"):
        skc.compare_scores(SCORES | {"low_sd": LOW / 40}, cv=12)


def test_direction_overrides_mixed_scale_check():
    table = 60 * pd.DataFrame(SCORES)
    table.iloc[0] = 0.8, 0.6
    with pytest.raises(ValueError, match="pass greater_is_better"):
        skc.compare_datasets(table, metric="bleu")
    assert skc.compare_datasets(table, metric="bleu", greater_is_better=True).best == "high"

"""`compare_datasets` and `score_datasets`."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import norm, studentized_range, wilcoxon
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB

import skcompare as skc
from skcompare.stats._friedman import adjust_nemenyi
from tests.helpers import (
    get_codes,
    get_values,
    make_classification_data,
    make_classifiers,
    make_dataset_scores,
    make_unfittable_models,
)
from tests.stats.reference import parametrize_r_cases

WIDE = pd.DataFrame(make_dataset_scores(), index=[f"set {i}" for i in range(20)])
LONG = WIDE.reset_index(names="dataset").melt("dataset", var_name="model", value_name="score")
SHUFFLED = LONG.sample(frac=1, random_state=0)


@parametrize_r_cases("friedman")
@pytest.mark.parametrize(
    ("test", "key"), [("auto", "wilcoxon_holm_exact"), ("nemenyi", "nemenyi_p")]
)
def test_pairs_match_r(given, expected, test, key):
    models = given["models"]
    result = skc.compare_datasets(pd.DataFrame(given["scores"], columns=models), test=test)
    assert [result.summary()[m].mean_rank for m in models] == pytest.approx(expected["mean_ranks"])
    for i, j in combinations(range(len(models)), 2):
        actual, reference = result.pair(models[i], models[j]).adjusted_pvalue, expected[key][i][j]
        assert actual == pytest.approx(1 if reference is None else reference, abs=1e-9)


def test_bonferroni_dunn_matches_critical_difference():
    result = skc.compare_datasets(WIDE, test="bonferroni_dunn", baseline="m0")
    ranks = {model: summary.mean_rank for model, summary in result.summary().items()}
    rank_differences = np.array([ranks[model] - ranks["m0"] for model in ("m1", "m2", "m3")])
    frame = result.to_frame()
    is_significant = rank_differences > result.omnibus.baseline_critical_difference
    assert (frame.verdict == "worse").tolist() == is_significant.tolist() != [True] * 3
    np.testing.assert_allclose(
        frame.pvalue, 2 * norm.sf(rank_differences / (4 * 5 / 6 / 20) ** 0.5)
    )
    assert result.contenders == skc.compare_datasets(WIDE).contenders


@pytest.mark.parametrize(
    "table",
    [
        make_dataset_scores(),
        WIDE.to_dict(),
        WIDE.convert_dtypes(),
        WIDE.reset_index(),
        WIDE.reset_index(drop=True).reset_index(names="task_id"),
        WIDE.reset_index().to_dict("records"),
        pl.from_pandas(WIDE.reset_index()),
        {model: WIDE[model].sample(frac=1, random_state=i) for i, model in enumerate(WIDE)},
        LONG,
        SHUFFLED,
        SHUFFLED[["score", "model", "dataset"]],
        SHUFFLED.astype({"model": "category"}),
        SHUFFLED.assign(dataset=SHUFFLED.dataset.str[4:].astype(int)),
        SHUFFLED.set_index("dataset"),
        SHUFFLED.set_axis(["x", "y", "score"], axis=1),
        SHUFFLED.groupby(["model", "dataset"]).score.mean(),
        pl.from_pandas(SHUFFLED),
        list(SHUFFLED.itertuples(index=False, name=None)),
        SHUFFLED.to_dict("records"),
        SHUFFLED.reset_index(),
        SHUFFLED.assign(fit_time=1.5, **{"Unnamed: 0": range(80)}),
        SHUFFLED.pivot(index="model", columns="dataset", values="score"),
        [(int(name[4:]), model, score) for name, model, score in SHUFFLED.to_numpy()],
    ],
)
def test_all_forms_give_same_result(table):
    pd.testing.assert_frame_equal(
        skc.compare_datasets(table).to_frame(), skc.compare_datasets(WIDE).to_frame()
    )


@pytest.mark.parametrize("table", [WIDE.to_numpy(), WIDE.to_numpy().tolist()], ids=type)
def test_array_is_datasets_by_models(table):
    expected = skc.compare_datasets(WIDE).pair("m0", "m3").pvalue
    assert skc.compare_datasets(table).pair("model-1", "model-4").pvalue == expected


def test_extra_long_columns_are_metrics():
    table = LONG.assign(rmse=LONG.score**2)
    for form in (table, table.groupby(["dataset", "model"]).mean()):
        result = skc.compare_datasets(form)
        assert result.metrics == ("score", "rmse")
        assert [result.pair("m0", "m3", m).verdict for m in result.metrics] == ["better", "worse"]


@pytest.mark.parametrize("scale", [1, 1 / 100, 1e-9])
def test_two_models_match_worked_example(scale):
    b = np.array([70.1, 69.3, 71.7, 70.9, 68.2, 70.4, 69.9, 72.6, 70])
    a = b + np.array([1, 1, -1, 1, 2, 2, 1, 3, 0])
    result = skc.compare_datasets({"a": a * scale, "b": b * scale})
    assert (result.pvalue, result.omnibus, result.verdict) == (0.046875, None, "better")
    assert (result.pair().tally, result.pair("b", "a").tally) == ((7, 1, 1), (1, 1, 7))


@pytest.mark.parametrize("test", ["wilcoxon", "nemenyi"])
def test_losses_match_negated_scores(test):
    scores = skc.compare_datasets(WIDE, test=test, margin=0.02).to_frame()
    losses = skc.compare_datasets(-WIDE, test=test, margin=0.02, greater_is_better=False).to_frame()
    same = ["verdict", "adjusted_pvalue", "wins", "not_worse"]
    pd.testing.assert_frame_equal(losses[same], scores[same])
    np.testing.assert_array_equal(losses.low, -scores.high)


@pytest.mark.parametrize(("n", "method"), [(128, "exact"), (201, "approx")])
def test_exactness_ignores_model_count(n, method):
    table = pd.DataFrame(make_dataset_scores(n, 12, step=0.001))
    result = skc.compare_datasets(table, alternative="greater")
    expected = wilcoxon(table.m2, table.m7, alternative="greater", method=method)
    assert result.pair("m2", "m7").pvalue == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("n", [5, 200, 201, 1000])
def test_exactness_ignores_tie_count(n):
    a, b = np.ones(n), np.ones(n) - np.pad([0.1, 0.2, 0.3, 0.4, 0.5], (0, n - 5))
    assert (
        skc.compare_datasets({"a": a, "b": b}).pvalue == skc.stats.wilcoxon(a, b).pvalue == 0.0625
    )


def test_pseudo_median_matches_walsh_averages():
    a, b = make_dataset_scores(301, 2).values()
    walsh_averages = np.add.outer(a - b, a - b)[np.triu_indices(301)] / 2
    pair = skc.compare_datasets({"a": a, "b": b}).pair()
    assert pair.pseudo_median == pytest.approx(np.median(walsh_averages))
    inside, outside = (wilcoxon(a - b - pair.interval.low - step).pvalue for step in (1e-9, -1e-9))
    assert outside <= 0.05 < inside


@pytest.mark.parametrize("k", [2, 40, 200])
def test_nemenyi_matches_scipy(k):
    z = np.array([0.0, 0.5, 2, 3.5, 5])
    expected = studentized_range.sf(z * 2**0.5, k, np.inf)
    assert adjust_nemenyi(2 * norm.sf(z), k) == pytest.approx(expected, abs=1e-9)


def test_best_model_has_best_rank():
    assert (
        skc.compare_datasets({"outlier": [99, 1, 1, 1], "consistent": [3, 2, 2, 2]}).best
        == "consistent"
    )


def test_pairs_require_significant_friedman_test():
    zeros = np.zeros(12)
    alternating = np.outer([1, -1, 2, -2], np.resize([1, -1], 12))
    result = skc.compare_datasets(dict(enumerate([zeros + 0.1, zeros, *alternating])))
    pair = result.pair(0, 1)
    assert pair.adjusted_pvalue < 0.05 < result.omnibus.pvalue
    assert pair.verdict == "inconclusive"
    assert "omnibus_not_significant" in get_codes(result)


def test_too_few_datasets_are_diagnosed():
    result = skc.compare_datasets(WIDE[:5])
    assert get_values(result, "too_few_datasets") == {"n_datasets": 5, "n_required": 8}


INVALID_INPUTS = [
    (WIDE.mask(WIDE.iloc[3, 1] == WIDE), {}, "'m1' on data set 'set 3' is nan"),
    (LONG.drop(23), {}, "'m1' on data set 'set 3' is missing"),
    (WIDE.assign(m1=["n/a", *WIDE.m1[1:]]), {}, "'m1' on data set 'set 0' is 'n/a'"),
    (WIDE.assign(m1=WIDE.m1.map("{:.1%}".format)), {}, "'m1' on data set 'set 0' is '.*%'"),
    (pd.concat([LONG, LONG[:1]]), {}, "'m0' on data set 'set 0' has several rows"),
    (pd.concat([WIDE, WIDE[:1]]), {}, "'set 0' has several rows"),
    (
        pd.concat({0: WIDE, 1: WIDE}, names=["fold", "dataset"]),
        {},
        "'set 0' has several rows.* run='fold'",
    ),
    (pd.concat({0: WIDE, 1: WIDE}), {}, "labelled by 'index level 0' and 'index level 1'"),
    (WIDE.reset_index(drop=True).assign(fold=range(20)), {}, "see compare_scores"),
    (-WIDE, {"metric": "neg_x", "greater_is_better": False}, "negated already"),
    (LONG[["model", "score"]], {}, "none names data sets"),
    (LONG[LONG.model == "m0"], {}, "at least 2 models"),
    (WIDE[:1], {}, "at least 2 data sets"),
    ({"a": [1, 2, 3], "b": [1, 2]}, {}, "'a' has 3 scores and 'b' has 2"),
    (WIDE, {"test": "bonferroni_dunn"}, "needs baseline="),
    (WIDE, {"test": "nemenyi", "baseline": "m0"}, "'bonferroni_dunn'"),
    (WIDE, {"test": "corrected_t"}, "valid tests here are 'wilcoxon', 'nemenyi'"),
]


@pytest.mark.parametrize(
    ("table", "options", "message"), INVALID_INPUTS, ids=[r[2] for r in INVALID_INPUTS]
)
def test_invalid_table_raises(table, options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare_datasets(table, **options)


DATA = {"iris": load_iris(return_X_y=True), "made": make_classification_data()}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_score_datasets_matches_cross_val_score(n_jobs):
    options = {"cv": 4, "scoring": "f1_macro"}
    table = skc.score_datasets(make_classifiers(), DATA, n_jobs=n_jobs, **options)
    for (name, data), (model, estimator) in (
        (d, m) for d in DATA.items() for m in make_classifiers().items()
    ):
        expected = cross_val_score(estimator, *data, **options).mean()
        assert table.loc[name, model] == pytest.approx(expected)
    assert skc.compare_datasets(table).metrics == ("f1_macro",)


def test_dataset_accepts_bunch_and_groups():
    (X, y), groups = make_classification_data(), np.arange(120) // 5
    assert skc.score_datasets(make_classifiers(), [load_iris()]).loc[1, "lda"] > 0.9
    table = skc.score_datasets(make_classifiers(), [(X, y, groups)], cv=GroupKFold(3))
    expected = cross_val_score(make_classifiers()["lda"], X, y, groups=groups, cv=GroupKFold(3))
    assert table.loc[1, "lda"] == pytest.approx(expected.mean())


def test_failure_raises_or_gives_nan():
    models = {"lda": make_classifiers()["lda"], "counts": MultinomialNB()}
    with pytest.raises(ValueError, match="'counts' failed on data set 'made', split 1"):
        skc.score_datasets(models, DATA)
    with pytest.warns(FitFailedWarning, match="'counts' failed on data set 'made'"):
        table = skc.score_datasets(models, DATA, error_score=np.nan)
    assert table.isna().to_numpy().tolist() == [[False, False], [False, True]]


def test_datasets_are_validated_before_fitting():
    with pytest.raises(ValueError, match="Data set 'short': X has 120 rows, but y has 2"):
        skc.score_datasets(
            make_unfittable_models(), DATA | {"short": (make_classification_data()[0], [0, 1])}
        )
    with pytest.raises(ValueError, match="one metric"):
        skc.score_datasets(make_unfittable_models(), DATA, scoring=["accuracy", "f1_macro"])


@pytest.mark.parametrize("n_data_sets", range(5, 30, 3))
def test_nemenyi_contenders_match_critical_difference(n_data_sets):
    result = skc.compare_datasets(make_dataset_scores(n_data_sets, 6), test="nemenyi")
    ranks = result.leaderboard().mean_rank
    is_within = ranks - ranks.min() < result.omnibus.critical_difference
    assert result.contenders == tuple(ranks.index[is_within | (result.omnibus.pvalue > 0.05)])


def test_score_datasets_validates_n_jobs():
    with pytest.raises(ValueError, match="n_jobs must be a number of workers"):
        skc.score_datasets(make_classifiers(), {"one": make_classification_data()}, n_jobs=1.5)


def test_direction_dict_keeps_scale_check():
    table = {name: np.asarray(scores) for name, scores in make_dataset_scores().items()}
    table["seconds"] = np.random.default_rng(0).uniform(1.5, 4, 20)
    frame = pd.DataFrame(table).rename_axis("dataset").reset_index()
    long = frame.melt("dataset", var_name="model", value_name="auc")
    for direction in (True, {"auc": True}):
        with pytest.raises(ValueError, match="seconds"):
            skc.compare_datasets(long, greater_is_better=direction)

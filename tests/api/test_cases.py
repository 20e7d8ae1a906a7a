"""`compare_cases`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.stats
from errorbars.compare import paired_compare

import skcompare as skc
from tests.helpers import get_codes, get_report_text, get_values, make_label_predictions

RNG = np.random.default_rng(0)
PATIENT = np.arange(120) // 4
SITE = np.array(["north", "south"])[PATIENT % 2]
DICE = {
    m: RNG.beta(8 + effect, 2, 120) * RNG.uniform(0.8, 1, 30)[PATIENT]
    for m, effect in [("a", 3), ("b", 0)]
}
IDS = [f"scan {number}" for number in range(120)]
WIDE = pd.DataFrame({"image": IDS, **DICE, "patient": PATIENT, "site": SITE})
LONG = WIDE.melt(["image", "patient", "site"], var_name="model", value_name="dice")
RUNS = {model: dice[:, None] + RNG.normal(0, 0.05, (120, 3)) for model, dice in DICE.items()}


def assert_same_result(actual, expected):
    assert (actual.pvalue, *actual.interval) == pytest.approx((expected.pvalue, *expected.interval))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"test": "bootstrap"},
        {"method": "midp", "margin": 0.1},
        {"groups": np.arange(200) // 5},
        {"sample_weight": np.arange(200)},
        {"time": np.arange(200) % 40, "horizon": 2},
    ],
    ids=str,
)
def test_binary_scores_match_compare_predictions(options):
    y, labels = make_label_predictions()
    actual = skc.compare_cases({model: values == y for model, values in labels.items()}, **options)
    expected = skc.compare_predictions(y, labels, **options)
    assert actual.pair().test == expected.pair().test
    assert actual.pvalue == pytest.approx(expected.pvalue, abs=0.01 * ("test" in options) + 1e-12)
    assert actual.summary()["a"].interval == pytest.approx(expected.summary()["a"].interval)


def test_mcnemar_and_t_match_errorbars():
    solved = {model: dice > 0.7 for model, dice in DICE.items()}
    expected = paired_compare(*solved.values()).mcnemar
    assert skc.compare_cases(solved).pvalue == pytest.approx(expected.p_value)
    expected = paired_compare(*DICE.values())
    actual = skc.compare_cases(DICE, test="paired_t")
    assert actual.interval == pytest.approx((expected.ci_low, expected.ci_high))
    assert skc.compare_cases(DICE).pair().test == "guarded_t"


def test_clustered_standard_error_matches_errorbars():
    expected = paired_compare(*DICE.values(), clusters=PATIENT)
    pair = skc.compare_cases(DICE, groups=PATIENT, test="paired_t").pair()
    assert pair.difference / pair.statistic == pytest.approx(expected.se_clustered)


def test_wilcoxon_matches_scipy():
    expected = scipy.stats.wilcoxon(*DICE.values(), method="exact").pvalue
    assert skc.compare_cases(DICE, test="wilcoxon").pvalue == pytest.approx(expected)


BY_ID = {model: dict(zip(IDS, dice, strict=True)) for model, dice in DICE.items()}
NAMED = {"groups": "patient", "by": "site"}
FORMS = {
    "lists": ({model: dice.tolist() for model, dice in DICE.items()}, {}),
    "pairs": (list(DICE.items()), {}),
    "a frame": (pd.DataFrame(DICE), {}),
    "series": (dict(pd.DataFrame(DICE, IDS).items()), {}),
    "dicts by case": (
        {"a": BY_ID["a"], "b": dict(reversed(BY_ID["b"].items()))},
        {"groups": dict(zip(IDS, PATIENT, strict=True))},
    ),
    "records by case": (
        {model: {key: {"dice": v} for key, v in values.items()} for model, values in BY_ID.items()},
        {},
    ),
    "a frame for each model": (
        {
            m: values.drop(columns="model").sample(frac=1, random_state=0)
            for m, values in LONG.groupby("model")
        },
        NAMED,
    ),
    "wide, with its columns": (WIDE.sample(frac=1, random_state=0), NAMED),
    "long": (LONG.sample(frac=1, random_state=0), NAMED),
    "long, with arrays": (LONG, {"metric": "dice", "groups": LONG.patient, "by": LONG.site}),
    "polars, with names": (
        pl.from_pandas(LONG.rename(columns={"image": "scan", "model": "net"})),
        {"case": "scan", "model": "net", "metric": "dice", **NAMED},
    ),
}


@pytest.mark.parametrize(("scores", "options"), FORMS.values(), ids=FORMS)
def test_all_forms_match_arrays(scores, options):
    columns = {"groups": PATIENT, "by": SITE}
    expected = skc.compare_cases(DICE, **columns)
    actual = skc.compare_cases(scores, **columns | options)
    assert_same_result(actual, expected)
    assert_same_result(actual.pair(subgroup="south"), expected.pair(subgroup="south"))


def make_long_runs():
    frames = {
        model: pd.DataFrame(runs).rename_axis(index="question") for model, runs in RUNS.items()
    }
    return (
        pd.concat(frames, names=["model"]).melt(var_name="seed", ignore_index=False).reset_index()
    )


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (RUNS, {}),
        ({model: dict(enumerate(runs.T)) for model, runs in RUNS.items()}, {}),
        ({model: pd.DataFrame(runs).add_prefix("seed_") for model, runs in RUNS.items()}, {}),
        (make_long_runs().sample(frac=1, random_state=0), {"run": "seed"}),
    ],
)
def test_runs_match_compare_predictions(scores, options):
    errors = {model: dict(enumerate(2 - runs.T)) for model, runs in RUNS.items()}
    expected = skc.compare_predictions(np.zeros(120), errors, scoring="neg_mean_absolute_error")
    actual = skc.compare_cases(scores, **options)
    assert_same_result(actual, expected)
    assert actual.summary()["a"].n_seeds == 3


def test_distinct_samples_are_averaged_per_case():
    table = make_long_runs().query("seed < 2 or question % 2 == 0")
    table = table.assign(seed=np.arange(len(table)))
    means = table.pivot_table("value", "question", "model")
    assert_same_result(skc.compare_cases(table, run="seed"), skc.compare_cases(means))


def test_loss_direction_applies_to_subgroups_and_gates():
    scores = DICE | {"b": 0.9 * DICE["b"]}
    errors = {model: 1 - dice for model, dice in scores.items()}
    gains, losses = (
        skc.compare_cases(scores, by=SITE),
        skc.compare_cases(errors, metric="WER", by=SITE),
    )
    assert (losses.best, losses.verdict) == (gains.best, "better")
    assert losses.pair(subgroup="north").verdict == gains.pair(subgroup="north").verdict
    assert next(iter(losses.summary(subgroup="north"))) == "a"
    assert skc.required_test_size(losses, margin=0.001) == skc.required_test_size(
        gains, margin=0.001
    )
    skc.assert_not_worse(losses, margin=0.001)
    with pytest.raises(AssertionError):
        skc.assert_not_worse(losses, "b", "a", margin=0.001)


def test_default_test_is_selected_per_metric():
    table = LONG.assign(correct=LONG.dice > 0.7, hd95=1 / LONG.dice)
    result = skc.compare_cases(table, metric=["dice", "correct", "hd95"])
    assert [result.pair(metric=m).test for m in result.metrics] == [
        "guarded_t",
        "mcnemar",
        "guarded_t",
    ]
    assert result.retest(scoring="hd95").best == "a"
    assert "120 cases" in get_report_text(result)
    with pytest.raises(ValueError, match="There are only scores"):
        result.retest(scoring="accuracy")


def test_few_tied_grades_are_inconclusive():
    grades = np.resize([1, 3, 5], 30)
    assert skc.compare_cases({"a": grades, "b": grades}, margin=0.1).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (LONG.drop(7), NAMED, "score of 'a' on case 'scan 7' is missing"),
        ({"a": [1, np.nan, 0], "b": [1, 1, 0]}, {}, "'a' on case 1 is nan"),
        ({"a": [1, 0, 0], "b": [1, 1]}, {}, "one score for each case"),
        ({model: runs.T for model, runs in RUNS.items()}, {}, "120 runs on 3 cases"),
        ({m: dict(enumerate(runs)) for m, runs in RUNS.items()}, {}, "120 runs on 3 cases"),
        (make_long_runs(), {}, "Runs and samples are not new cases: .*run='seed'"),
        (WIDE, {}, "'site' contains text"),
        (WIDE, {"groups": "patients", "by": "site"}, "Did you mean 'patient'"),
        (LONG.assign(patient=LONG.index), NAMED, "disagree about case 'scan 0': groups differs"),
        (DICE, {"groups": PATIENT[1:]}, "120 rows, but groups has 119"),
        (WIDE, {"model": ["a", "b"], "by": WIDE.site[::-1]}, "indexes of scores and by disagree"),
        (DICE, {"metric": "toxicity"}, "greater_is_better"),
        (DICE, {"test": "mcnemar"}, "scores of 1 and 0"),
    ],
)
def test_invalid_scores_raise(scores, options, message):
    with pytest.raises(ValueError, match=message):
        skc.compare_cases(scores, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: skc.compare_scores(DICE),
        lambda: skc.compare_scores(DICE, cv=5),
        lambda: skc.compare_scores(RUNS, cv="seeds"),
        lambda: skc.compare_datasets(LONG[["image", "model", "dice"]]),
        lambda: skc.compare_predictions(None, DICE),
        lambda: skc.compare_predictions(np.ones(120), DICE),
    ],
)
def test_other_functions_advise_compare_cases(call):
    with pytest.raises((ValueError, TypeError), match="call compare_cases"):
        call()


def test_possible_cases_are_diagnosed():
    result = skc.compare_datasets({m: dice > 0.7 for m, dice in DICE.items()})
    assert get_values(result, "scores_may_be_cases") == {"unit_type": "data set"}
    assert "scores_may_be_cases" not in get_codes(skc.compare_datasets(DICE))


def test_weighted_scores_match_numpy():
    weights = np.arange(120)
    actual = skc.compare_cases(RUNS, sample_weight=weights).pair().score_a
    assert actual == pytest.approx(np.average(RUNS["a"].mean(axis=1), weights=weights))


@pytest.mark.filterwarnings("ignore:overflow")
def test_overflowing_mean_raises():
    with pytest.raises(ValueError, match="mean 'score' of 'a' overflows"):
        skc.compare_cases({"a": [1e308, 1e308, 1], "b": [1, 2, 3]})


class TestIds:
    IDS = tuple(f"task/{number}" for number in range(40))
    A, B, WEIGHTS = np.random.default_rng(0).random((3, 40))

    def make_scores_by_id(self):
        return {
            m: dict(zip(self.IDS, values, strict=True))
            for m, values in [("a", self.A), ("b", self.B)]
        }

    def test_shuffled_unlisted_ids_require_case(self):
        a, b = (pd.DataFrame({"uid": self.IDS, "dice": values}) for values in (self.A, self.B))
        frames = {"a": a, "b": b[::-1].reset_index(drop=True)}
        with pytest.raises(ValueError, match="case='uid'"):
            skc.compare_cases(frames, metric="dice")
        records = {model: frame.to_dict("records") for model, frame in frames.items()}
        for scores in (frames, records):
            actual = skc.compare_cases(scores, case="uid", test="paired_t")
            assert actual.pvalue == pytest.approx(scipy.stats.ttest_rel(self.A, self.B).pvalue)

    def test_series_aligns_by_index(self):
        weights = pd.Series(self.WEIGHTS, self.IDS)[::-1]
        result = skc.compare_cases(self.make_scores_by_id(), sample_weight=weights)
        assert result.difference == pytest.approx(np.average(self.A - self.B, weights=self.WEIGHTS))

    def test_interleaved_log_accepts_weights_per_case(self):
        log = pd.DataFrame(self.make_scores_by_id()).rename_axis("qid").stack().reset_index()
        log.columns = "qid", "model", "dice"
        result = skc.compare_cases(log, sample_weight=self.WEIGHTS)
        assert result.difference == pytest.approx(np.average(self.A - self.B, weights=self.WEIGHTS))
        with pytest.raises(ValueError, match="different orders"):
            skc.compare_cases(log.sample(frac=1, random_state=0), sample_weight=self.WEIGHTS)

    @pytest.mark.parametrize("ids", [IDS, range(40)])
    def test_transposed_samples_raise(self, ids):
        samples = dict.fromkeys(ids, [0, 1] * 50)
        with pytest.raises(ValueError, match="or the transpose"):
            skc.compare_cases({"a": samples, "b": samples})

    def test_target_column_raises(self):
        with pytest.raises(ValueError, match="'label' is the target"):
            skc.compare_cases(pd.DataFrame({"label": self.A, "a": self.A, "b": self.B}))


def test_loss_interval_is_clipped_at_zero():
    scores = {"high": [0.99] * 11 + [0.2], "low": [0.01] * 11 + [0.8]}
    named, unnamed = (skc.compare_cases(scores, metric=name) for name in ("mae", "score"))
    low, high = unnamed.summary()["low"].interval
    assert low < 0
    assert named.summary()["low"].interval == (0, high)


def test_fraction_interval_covers_unobserved_failures():
    scores = {"a": np.linspace(0.88, 0.92, 30), "b": np.linspace(0.9, 0.7, 30)}
    named, unnamed = (skc.compare_cases(scores, metric=name) for name in ("dice", "score"))
    assert (named.pvalue, named.interval) == (unnamed.pvalue, unnamed.interval)
    max_unobserved_rate = scipy.stats.binomtest(0, 30).proportion_ci().high
    expected = 0.9 - 0.9 * max_unobserved_rate, 0.9 + 0.1 * max_unobserved_rate
    assert named.summary()["a"].interval == pytest.approx(expected)

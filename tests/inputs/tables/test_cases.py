"""Incomplete runs, alignment by case id, and results that no sorted order may decide."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import skcompare as skc
from skcompare._inputs.tables.runs import tabulate_runs


def make_log(seed, n_cases=200):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame(product("ab", range(3), range(n_cases)), columns=["model", "seed", "case"])
    run_effects = rng.normal(0, 0.02, 6).repeat(n_cases)
    case_effects = np.tile(rng.normal(0.7, 0.05, n_cases), 6)
    return log.assign(dice=case_effects + run_effects + rng.normal(0, 0.03, len(log)))


class TestIncompleteRuns:
    def test_missing_rows_barely_change_interval(self):
        log = make_log(0)
        complete, incomplete = (skc.compare_cases(t, run="seed") for t in (log, log[1:-1]))
        assert incomplete.interval == pytest.approx(complete.interval, abs=5e-4)
        assert incomplete.summary()["a"].n_seeds == 3

    def test_difference_matches_case_means(self):
        log = make_log(0).sample(frac=0.8, random_state=0).sort_index()
        log = pd.concat([log, make_log(0).query("seed == 0")]).drop_duplicates()
        means = log.pivot_table("dice", "case", "model").mean()
        assert skc.compare_cases(log, run="seed").difference == pytest.approx(means.a - means.b)

    def test_false_positive_rate(self):
        logs = (make_log(seed)[1:-1] for seed in range(100))
        assert sum(skc.compare_cases(log, run="seed").pvalue < 0.05 for log in logs) <= 10

    @pytest.mark.parametrize("fractions", [[1, 0.9, 0.8], [1, 1, 0.5], [1, 0.4]])
    def test_variance_between_runs_is_unbiased(self, fractions):
        """The mean is linear in the run effects, so unit effects give both sides exactly."""
        is_present = np.random.default_rng(0).random((50, len(fractions))) < fractions
        cases, runs = np.nonzero(is_present)
        tables = [tabulate_runs(1.0 * (runs == run), cases, runs) for run in range(len(fractions))]
        actual = sum(table.mean() ** 2 for table in tables)
        estimated = sum(table.mean(axis=1).var(ddof=1) / len(table) for table in tables)
        assert estimated == pytest.approx(actual)

    def test_sparse_runs_add_no_df(self):
        log = make_log(0)
        retries = log.query("case < 3").assign(seed=lambda table: table.seed + 3)
        result = skc.compare_cases(pd.concat([log, retries]), run="seed")
        assert result.summary()["a"].n_seeds == 3

    def test_dicts_by_seed_allow_missing_cases(self):
        log = make_log(0)[1:-1]
        scores = {
            model: {seed: run.set_index("case").dice for seed, run in runs.groupby("seed")}
            for model, runs in log.groupby("model")
        }
        expected = skc.compare_cases(log, run="seed")
        assert skc.compare_cases(scores, metric="dice").pvalue == pytest.approx(expected.pvalue)


class TestAlignment:
    RNG = np.random.default_rng(0)
    TABLE = pd.DataFrame(RNG.random((40, 3)), columns=["a", "b", "weight"])
    SHUFFLED = TABLE.sample(frac=1, random_state=0)
    EXPECTED = pytest.approx(np.average(TABLE.a - TABLE.b, weights=TABLE.weight))

    @pytest.mark.parametrize(
        "scores",
        [
            SHUFFLED[["a", "b"]].to_dict(),
            {"a": SHUFFLED.a, "b": TABLE.b},
            SHUFFLED[["a", "b"]],
            {"a": SHUFFLED.a.to_frame("dice"), "b": TABLE.b.to_frame("dice")},
        ],
    )
    def test_series_with_ids_from_zero(self, scores):
        for weights in self.TABLE.weight, self.TABLE.weight[::-1]:
            assert skc.compare_cases(scores, sample_weight=weights).difference == self.EXPECTED

    def test_frame_column_aligns_by_row(self):
        table = self.SHUFFLED.reset_index(names="case")
        result = skc.compare_cases(table, model=["a", "b"], sample_weight=table.weight)
        assert result.difference == self.EXPECTED

    def test_ambiguous_index_raises_with_both_remedies(self):
        table = self.SHUFFLED.reset_index(names="case")
        by_row, by_id = table.pop("weight"), self.TABLE.weight
        with pytest.raises(ValueError, match=r"to_dict\(\) to align it by case id.*to_numpy\(\)"):
            skc.compare_cases(table, sample_weight=by_id)
        for weights in by_id.to_dict(), by_row.to_numpy(), by_id.rename_axis("case"):
            assert skc.compare_cases(table, sample_weight=weights).difference == self.EXPECTED

    def test_leftover_index_aligns_by_position(self):
        weights = self.TABLE.weight.set_axis(range(10, 90, 2))
        for scores in self.TABLE[["a", "b"]], self.TABLE[["a", "b"]].to_dict("list"):
            assert skc.compare_cases(scores, sample_weight=weights).difference == self.EXPECTED

    def test_unfiltered_frame_column_raises(self):
        log = make_log(0).sample(frac=1, random_state=0, ignore_index=True)
        with pytest.raises(ValueError, match="400 rows, but by has 1200"):
            skc.compare_cases(log[log.seed == 0], metric="dice", by=log.case % 2)

    def test_default_index_beside_a_long_table(self):
        cases = self.SHUFFLED.reset_index(names="case")
        long = cases.melt("case", ["a", "b"], var_name="model")
        with pytest.raises(ValueError, match="case ids or row labels"):
            skc.compare_cases(long, sample_weight=cases.weight)
        # The models have no common order here, so only the ids can align the series.
        result = skc.compare_cases(
            long.sample(frac=1, random_state=0), sample_weight=self.TABLE.weight
        )
        assert result.difference == self.EXPECTED

    def test_longer_series_beside_positions_raises(self):
        with pytest.raises(ValueError, match="30 rows, but sample_weight has 40"):
            skc.compare_cases(
                self.TABLE[:30][["a", "b"]].to_dict("list"), sample_weight=self.TABLE.weight
            )

    def test_series_with_missing_id_raises(self):
        weights = self.TABLE.weight.rename({7: 99})
        with pytest.raises(ValueError, match="no entry for case 7"):
            skc.compare_cases(self.SHUFFLED[["a", "b"]].to_dict(), sample_weight=weights)


class TestOrder:
    RNG = np.random.default_rng(0)
    DATES = pd.date_range("2000", periods=60, freq="MS")
    WIDE = pd.DataFrame({"candidate": RNG.uniform(2, 3, 60), "baseline": RNG.uniform(1, 3, 60)})

    def make_long(self, labels):
        wide = self.WIDE.assign(case=labels, date=self.DATES)
        return wide.melt(["case", "date"], var_name="model", value_name="mae")

    def test_long_table_gate_requires_model_names(self):
        result = skc.compare_cases(self.make_long(range(60)))
        with pytest.raises(ValueError, match="Name both"):
            skc.assert_not_worse(result, margin=0.1)
        skc.assert_not_worse(result, "baseline", "candidate", margin=0.1)
        with pytest.raises(AssertionError):
            skc.assert_not_worse(result, "candidate", "baseline", margin=0.1)
        with pytest.raises(AssertionError):
            skc.assert_not_worse(result.retest(baseline="baseline"), margin=0.1)

    @pytest.mark.parametrize("options", [{"horizon": 3}, {"test": "diebold_mariano"}])
    def test_text_labels_need_time(self, options):
        long = self.make_long(self.DATES.strftime("%b %Y"))
        with pytest.raises(ValueError, match="Pass time="):
            skc.compare_cases(long, **options)
        with pytest.raises(ValueError, match="Pass time="):
            skc.compare_cases(long).retest(**options)
        expected = skc.compare_cases(self.WIDE, metric="mae", time=self.DATES, **options)
        assert skc.compare_cases(long, time="date", **options).pvalue == pytest.approx(
            expected.pvalue
        )

    @pytest.mark.parametrize(
        "labels", [DATES, DATES.to_period(), DATES.strftime("%Y-%m-%d"), range(60)]
    )
    def test_dates_and_steps_define_the_order(self, labels):
        long = self.make_long(labels).sample(frac=1, random_state=0)
        expected = skc.compare_cases(self.WIDE, metric="mae", horizon=3)
        assert skc.compare_cases(long, horizon=3).pvalue == pytest.approx(expected.pvalue)


def test_records_allow_more_fields_than_cases():
    fields = {f"field {letter}": "text" for letter in "abcdefgh"}
    scores = {
        model: [{"doc_id": case, "acc": case >= first_solved, **fields} for case in range(6)]
        for model, first_solved in [("a", 0), ("b", 3)]
    }
    assert skc.compare_cases(scores).difference == 0.5

"""Time-indexed samples of one or many series. Each date is one autocorrelated observation."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._inference.analysis import N_BLOCKS, Analysis, ModelInterval
from skcompare._inference.corrected_t import define_time_ordered_corrected_t, run_corrected_t_test
from skcompare._inference.diebold_mariano import define_diebold_mariano
from skcompare._inference.hypothesis_test import HypothesisTest
from skcompare._inference.power import suggest_sample_size
from skcompare._inference.requirements import (
    FROM_PREDICTIONS,
    MEAN_METRIC,
    ONE_RUN,
    SEVERAL_SPLITS,
)
from skcompare._inference.run_variance import Variance, combine_run_variances, compute_run_variances
from skcompare._inference.score_diagnostics import (
    diagnose_missing_influence,
    diagnose_split_scores,
    diagnose_two_valued_scores,
)
from skcompare._inference.summaries import invert_model_tests
from skcompare._utils.typing import IntArray
from skcompare.stats._autocorrelation import estimate_autocorrelated_variance
from skcompare.stats._base import PValueFunction
from skcompare.stats._composite import IntersectionUnionTest
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._numeric import safe_divide
from skcompare.stats._small_sample import make_skew_corrected_tests
from skcompare.stats._student_t import combine_variances, make_mean_t_test


class BacktestAnalysis(Analysis):
    """One test period, or several that are each forecast from the dates before them."""

    design_type = "rows with dates"

    @property
    def design_name(self) -> str:
        """The number of test periods."""
        if self.design.n_splits == 1:
            return "one test period"
        return f"{self.design.n_splits} splits in time order"

    @property
    def requested_test(self) -> str:
        """The name of the requested test. With dates, a horizon also suits the default test."""
        return self.options.test

    def check_test(self) -> HypothesisTest:
        """Return the test, or raise ValueError if it is invalid or the dates are too few."""
        n_dates, horizon = self.samples.n_tested_clusters, self.options.forecast_horizon
        if n_dates <= horizon:
            raise ValueError(
                f"A date is one observation, so the test needs at least {horizon + 1} test dates "
                f"at a horizon of {horizon}; got {n_dates}."
            )
        return super().check_test()

    def assign_blocks(self) -> IntArray:
        """Return the jackknife block of each date: one of `N_BLOCKS` consecutive ranges."""
        design = self.design
        is_tested = (
            np.bincount(design.clusters[design.tested_indices], minlength=design.n_clusters) > 0
        )
        tested_indices = np.cumsum(is_tested) - 1
        return tested_indices.clip(0) * N_BLOCKS // self.samples.n_tested_clusters

    def _compute_series(self, a: str, b: str | None = None) -> PairedDifferences | None:
        """Return `a` minus `b`, or the score of `a`, by test date; None without influences.

        Each value is the overall mean plus the influence of the date on it. For a mean over equally
        many samples per date, that is the mean on the date itself. If the jackknife deletes blocks
        of dates, there is one value per block.
        """
        influence = self.jackknife.get_influence(a, b)
        if influence is None:
            return None
        differences = self.scores.subtract(a, b)
        units = self.jackknife.units
        totals = units.sum_by_sample(units.compute_deviations(differences, influence))
        values = differences.mean + len(totals) * totals
        return PairedDifferences(values, np.full(len(values), differences.tolerance.max()))

    def _estimate_variance(self, series: PairedDifferences) -> Variance:
        """Return the variance of the mean of `series`, allowing for autocorrelation."""
        centred = (series.values - series.mean) * bool(series.variance)
        # A block contains several dates, which shortens the horizon.
        horizon = ceil(self.options.forecast_horizon * len(series) / self.samples.n_tested_clusters)
        return estimate_autocorrelated_variance(centred, horizon)

    def compute_score_differences(self, a: str, b: str) -> PairedDifferences:
        """Return the score of `a` minus that of `b` on each test date.

        Raise ValueError if the metric is undefined without some date.
        """
        series = self._compute_series(a, b)
        if series is None:
            raise ValueError(
                f"'{self.metric_name}' is undefined if some date is left out. Use another metric."
            )
        return series

    def compute_model_interval(self, model: str) -> ModelInterval | None:
        """Return the interval of the score of `model`, or None without per-date influences."""
        series = self._compute_series(model)
        if series is None:
            return None
        run_variances = compute_run_variances(self.metric_scores, model)
        test = make_mean_t_test(
            series, *combine_variances([self._estimate_variance(series), *run_variances])
        )
        tests = [test, *make_skew_corrected_tests(test, series.values - series.mean)]
        return invert_model_tests(self, model, tests, "with the variance of the test on dates")

    def _run_guarded_t_test(self, a: str, b: str) -> PValueFunction:
        """Return the t-test of `a` minus `b` over dates, corrected for autocorrelation and skew.

        Without per-date influences, return `_run_fallback_test`, which may raise ValueError.
        """
        series = self._compute_series(a, b)
        if series is None:
            return self._run_fallback_test(a, b)
        date_variance = self._estimate_variance(series)
        run_variance = combine_run_variances(self.metric_scores, a, b)
        variance, df = combine_variances([date_variance, *run_variance])
        test = make_mean_t_test(series, variance, df)
        test.estimate = test.difference = self.scores.subtract(a, b).mean
        test.max_difference = self.max_difference
        if self.scores.has_runs:
            test.seed_share = safe_divide(variance - date_variance[0], variance)
        skew_tests = make_skew_corrected_tests(test, series.values - series.mean)
        return IntersectionUnionTest(test, *skew_tests, *self.build_small_sample_tests(a, b))

    def _run_fallback_test(self, a: str, b: str) -> PValueFunction:
        """Return the corrected t-test on the splits, or raise ValueError if there is only one."""
        if self.design.n_splits == 1:
            raise ValueError(
                f"The variance of '{self.metric_name}' cannot be estimated date by date: the "
                "scorer depends on the order of the samples, or is undefined without some date. "
                "Use another metric, or more dates."
            )
        return run_corrected_t_test(self, a, b)

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on the scores of `pairs`, and on leakage within the horizon."""
        if self.design.n_splits > 1:
            yield from diagnose_split_scores(self, pairs)
        else:
            yield from diagnose_two_valued_scores(self)
        # For predictions that were fitted elsewhere, the training dates are unknown.
        if not self.results.provenance.fit_times:
            return
        dates = self.design.clusters
        splits = [split for split in self.design.splits if split.n_train]
        lead_times = [dates[split.test].min() - dates[split.train].max() for split in splits]
        if min(lead_times, default=self.options.forecast_horizon) < self.options.forecast_horizon:
            yield Diagnostic("horizon_leakage", {"horizon": int(self.options.forecast_horizon)})

    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return the advice of `suggest_sample_size` on the number of test dates, or None."""
        return suggest_sample_size(
            self, pair, self.samples.n_tested_clusters, "date", is_test_set=True
        )

    tests = (
        HypothesisTest(
            name="guarded_t",
            display_name="t-test on dates, guarded against persistence",
            is_guarded=True,
            run=_run_guarded_t_test,
            requirements=(FROM_PREDICTIONS,),
            auto_requirements=(),
            has_posterior=True,
            get_details=lambda analysis: MethodDetails("guarded_t_on_dates"),
            diagnose=partial(diagnose_missing_influence, unit="date"),
        ),
        define_diebold_mariano(requirements=(MEAN_METRIC, ONE_RUN), has_posterior=True),
        define_time_ordered_corrected_t(requirements=(SEVERAL_SPLITS,)),
    )

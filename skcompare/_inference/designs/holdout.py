"""Predictions on one test set, whose samples can be counted, jackknifed and resampled."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from math import ceil
from typing import Any, cast

import numpy as np

from skcompare._core.design import SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.plot_data import Distribution
from skcompare._inference.analysis import Analysis, ModelInterval
from skcompare._inference.diebold_mariano import define_diebold_mariano
from skcompare._inference.hypothesis_test import HypothesisTest, Requirement
from skcompare._inference.power import suggest_sample_size
from skcompare._inference.requirements import (
    BINARY_SCORE,
    BUILT_IN_METRIC,
    FROM_PREDICTIONS,
    MEAN_LOSS,
    NO_GROUPS,
    NO_WEIGHTS,
    ONE_RUN,
    SEVERAL_RUNS,
    TEN_CLUSTERS_OR_SEVERAL_RUNS,
)
from skcompare._inference.resampling.options import ResamplingOptions
from skcompare._inference.resampling.permutation import ExhaustivePermutations
from skcompare._inference.resampling.resampler import Resampler
from skcompare._inference.run_variance import (
    Variance,
    combine_run_variances,
    compute_run_variances,
    diagnose_single_runs,
)
from skcompare._inference.score_diagnostics import (
    diagnose_two_valued_scores,
    diagnose_zero_variance,
)
from skcompare._inference.signed_rank import build_signed_rank_test, diagnose_pseudo_medians
from skcompare._inference.summaries import invert_model_tests
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric
from skcompare.stats._auc import compute_auc_influence, make_delong_test
from skcompare.stats._base import PValueFunction, get_one_sided_alpha
from skcompare.stats._bayesian import FlatPriorPosterior
from skcompare.stats._composite import ExternalIntervalTest, IntersectionUnionTest
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._mcnemar import McNemarMethod, McNemarTest, Table
from skcompare.stats._numeric import safe_divide
from skcompare.stats._omnibus import Omnibus, cochran_q
from skcompare.stats._proportion_interval import proportion_interval
from skcompare.stats._resampling import BCaBootstrapTest, ResamplingTest
from skcompare.stats._small_sample import compute_effective_df, make_skew_corrected_tests
from skcompare.stats._student_t import StudentTTest, combine_variances

_QUARTER_HOLDOUT = SplitPlan(4, is_holdout=True)

_N_RESAMPLES = 9999
# A custom scorer is a thousand times slower than a built-in metric. With this many resamples, a
# two-sided p-value of 0.05 has a standard error of 0.007.
_N_RESAMPLES_FOR_SCORER = 1999
# With fewer samples or groups of a class, DeLong's test is anti-conservative.
_MIN_DELONG_CLASS_SIZE = 50


class HoldoutAnalysis(Analysis):
    """One split. Every test needs per-sample data, so a custom scorer must act as a `Metric`."""

    design_type = "one test set"
    score_unit = "run"
    requires_metric = True

    @property
    def design_name(self) -> str:
        """The name of the design, which depends on whether the models were fitted here."""
        return "one test set" if self.design.is_prefit else "one hold-out split"

    # The requirements of tests

    def _is_in_time_order(self) -> bool:
        """Return whether the test samples are in order, and all follow the training samples."""
        (split,) = self.design.splits
        return split.is_train_before_test and bool(np.all(np.diff(split.test) > 0))

    def _is_binary_auc(self) -> bool:
        """Return whether the metric is the ROC AUC of two classes."""
        metric = self.metric_scores.metric
        return metric is not None and metric.is_auc and self.results.target.n_classes == 2

    def _has_large_or_balanced_classes(self) -> bool:
        """Return whether both classes have enough samples or groups for DeLong's z-test.

        Without groups, a class ratio of at most 2:1 also suffices, whatever the sizes.
        """
        design = self.design
        target = self.results.target.take(design.tested_indices)
        if design.is_grouped:
            n_groups = target.count_clusters_per_class(design.clusters[design.tested_indices])
            return bool(n_groups.min() >= _MIN_DELONG_CLASS_SIZE)
        assert target.codes is not None
        n_minority, n_majority = sorted(np.bincount(target.codes, minlength=2).tolist())
        return n_minority >= _MIN_DELONG_CLASS_SIZE or 2 * n_minority >= n_majority

    # The samples

    @property
    def _metric(self) -> Metric:
        assert self.samples.metric is not None
        return self.samples.metric

    @property
    def _clusters(self) -> IntArray:
        """The cluster index of each test sample."""
        _, indices = self.jackknife.clusters_by_split[0]
        return indices

    def assign_blocks(self) -> None:
        """Return None: on one test set, the metric of a custom scorer forms its own blocks."""

    @cached_property
    def _is_correct(self) -> dict[str, Array] | None:
        """By model, whether each sample in the denominator of a proportion is correct.

        It is None for another metric, and with weights, groups or several runs. ValueError is
        raised if the denominator is empty.
        """
        is_binary = BINARY_SCORE.is_met(self) and self.samples.are_unweighted_and_independent
        if not is_binary or self.scores.has_runs:
            return None
        outcomes = {
            model: self._metric.compute_outcomes(self.samples.get_runs(model)[0])
            for model in self.scores.models
        }
        if not any(is_counted.any() for is_counted, _ in outcomes.values()):
            raise ValueError(
                f"The test set has no sample of the class that '{self.metric_name}' scores."
            )
        return {
            model: is_correct[is_counted] for model, (is_counted, is_correct) in outcomes.items()
        }

    def _build_table(self, a: str, b: str) -> Table | None:
        """Return the 2x2 table of the outcomes of `a` and `b`, or None if `_is_correct` is None."""
        if not self._is_correct:
            return None
        return Table.of(self._is_correct[a], self._is_correct[b])

    def build_small_sample_tests(self, a: str, b: str) -> list[PValueFunction]:
        """Return the exact tests that a claim on `a` minus `b` must also pass.

        That is McNemar's test if there is a 2x2 table, and otherwise `Discordance.build_tests`,
        which may return none.
        """
        if table := self._build_table(a, b):
            return [McNemarTest(table)]
        return self.discordance.build_tests(a, b)

    def compute_score_differences(self, a: str, b: str) -> PairedDifferences:
        """Return the score of `a` minus that of `b` on each test sample.

        The score of a sample is its negated loss, in the first training run.
        """
        first, second = (
            -self._metric.compute_sample_losses(self.samples.get_runs(m)[0]) for m in (a, b)
        )
        return PairedDifferences.from_scores(first, second)

    @property
    def n_resamples(self) -> int:
        """The requested number of resamples, or the default for this metric and correction."""
        if self.options.n_resamples is not None:
            return self.options.n_resamples
        if not self.samples.has_custom_scorer:
            return _N_RESAMPLES
        # Ten resamples should lie beyond the smallest adjusted level.
        n_required = ceil(
            10 / get_one_sided_alpha(self.options.alternative, self.min_adjusted_alpha)
        )
        return min(max(n_required, _N_RESAMPLES_FOR_SCORER), _N_RESAMPLES)

    @cached_property
    def _resampler(self) -> Resampler:
        options = ResamplingOptions(
            self.n_resamples,
            self.results.random_state,
            self.options.progress,
            self.options.n_jobs,
            needs_processes=self.samples.has_custom_scorer,
        )
        return Resampler(self.samples, self._metric, self._clusters, options)

    # The variance that is due to the test samples

    def _compute_jackknife_variance(self, a: str, b: str | None = None) -> Variance:
        """Return the jackknife variance and df of `a` minus `b`, or of `a` alone if `b` is None.

        Raise ValueError if the score is undefined without some sample or group.
        """
        influence = self.jackknife.get_influence(a, b)
        if influence is None:
            raise ValueError(
                f"The test set is too small to estimate the variance of '{self.metric_name}': "
                "without one of its rows or groups, the score is undefined. Test on more rows, "
                "or cross-validate."
            )
        n_units = len(influence)
        variance = np.mean(influence**2) / n_units
        if self.samples.are_unweighted_and_independent and self._metric.is_mean:
            return variance, n_units - 1.0
        # A few samples can carry most of the variance, as the positives do in an AUC.
        return variance, compute_effective_df(influence**2, n_units - 1)

    def _compute_bootstrap_variance(self, draws: FloatArray) -> Variance:
        """Return the variance of the bootstrap `draws`, with Bessel's correction for clusters."""
        df = max(self.samples.n_tested_clusters - 1, 1)
        variance = np.nan if np.isnan(draws).all() else float(np.nanvar(draws))
        return variance * (df + 1) / df, df

    def _compute_cluster_sd(self, a: str, b: str) -> float:
        """Return the standard deviation of `a` minus `b` on one cluster, for the effect size.

        It is infinite if the jackknife is undefined.
        """
        influence = self.jackknife.get_influence(a, b)
        if influence is None:
            return np.inf
        # A custom scorer deletes blocks of clusters, whose influence is proportionally smaller.
        return (np.mean(influence**2) * self.samples.n_tested_clusters / len(influence)) ** 0.5

    def _build_t_test(
        self, a: str, b: str, sample_variance: Variance, run_variances: list[Variance]
    ) -> StudentTTest:
        """Return the t-test of `a` minus `b`, whose variance is the sum of the given components.

        `sample_variance` is due to the test samples, and `run_variances` to the training runs.
        """
        variance, df = combine_variances([sample_variance, *run_variances])
        difference = self.scores.subtract(a, b).mean
        test = StudentTTest(
            estimate=difference,
            standard_error=variance**0.5,
            df=df,
            difference=difference,
            standard_deviation=self._compute_cluster_sd(a, b),
            max_difference=self.max_difference,
        )
        if self.scores.has_runs:
            test.seed_share = safe_divide(variance - sample_variance[0], variance)
        return test

    # The tests

    def _run_mcnemar_test(self, a: str, b: str) -> PValueFunction:
        """Return the variant of McNemar's test of `a` and `b` that `method` selects."""
        table = self._build_table(a, b)
        assert table is not None
        return McNemarTest(table, cast(McNemarMethod, self.options.method or "exact"))

    @cached_property
    def _auc_influences(self) -> dict[str, tuple[float, FloatArray]]:
        """By model, the AUC and DeLong's influence of each cluster on it."""
        fits = {model: self.samples.get_runs(model)[0] for model in self.scores.models}
        return {
            m: compute_auc_influence(fit.response, fit.y_true, self._clusters)
            for m, fit in fits.items()
        }

    def _run_delong_test(self, a: str, b: str) -> PValueFunction:
        """Return DeLong's z-test of the AUC of `a` minus that of `b`."""
        auc_a, influence_a = self._auc_influences[a]
        auc_b, influence_b = self._auc_influences[b]
        is_positive = self.samples.get_runs(a)[0].y_true
        return make_delong_test(
            auc_a - auc_b, influence_a - influence_b, is_positive, self._clusters
        )

    def _run_wilcoxon_test(self, a: str, b: str) -> PValueFunction:
        """Return the signed-rank test of the per-sample scores of `a` minus `b`."""
        return build_signed_rank_test(self.compute_score_differences(a, b))

    def _run_paired_t_test(self, a: str, b: str) -> PValueFunction:
        """Return the t-test of `a` minus `b` with the jackknife variance plus that of any runs."""
        sample_variance = self._compute_jackknife_variance(a, b)
        run_variances = compute_run_variances(self.metric_scores, a, b)
        return self._build_t_test(a, b, sample_variance, run_variances)

    def _run_guarded_t_test(self, a: str, b: str) -> PValueFunction:
        """Return the t-test of `a` minus `b`, with its skewness and small-sample corrections."""
        sample_variance = self._compute_jackknife_variance(a, b)
        run_variances = combine_run_variances(self.metric_scores, a, b)
        test = self._build_t_test(a, b, sample_variance, run_variances)
        influence = self.jackknife.get_influence(a, b)
        assert influence is not None
        small_sample_tests = self.build_small_sample_tests(a, b)
        return IntersectionUnionTest(
            test, *small_sample_tests, *make_skew_corrected_tests(test, influence)
        )

    def _run_bootstrap_t_test(self, a: str, b: str) -> PValueFunction:
        """Return the t-test of `a` minus `b` with the bootstrap variance plus that of the runs.

        It is combined with any `build_small_sample_tests` in an intersection-union test.
        """
        draws = self._resampler.get_bootstrap_differences(a, b)
        run_variances = combine_run_variances(self.metric_scores, a, b)
        test = self._build_t_test(a, b, self._compute_bootstrap_variance(draws), run_variances)
        return IntersectionUnionTest(test, *self.build_small_sample_tests(a, b))

    def _run_bootstrap_test(self, a: str, b: str) -> PValueFunction:
        """Return the percentile bootstrap test of `a` minus `b`, or with method="bca" the BCa one.

        The BCa acceleration is 0 if the jackknife is undefined.
        """
        differences = self.scores.subtract(a, b)
        tolerance = differences.tolerance[0]
        draws = self._resampler.get_bootstrap_differences(a, b)
        test = ResamplingTest(differences.mean, draws, tolerance)
        if self.options.method == "bca":
            influence = self.jackknife.get_influence(a, b)
            if influence is None:
                influence = np.zeros(1)
            test = BCaBootstrapTest(differences.mean, draws, tolerance, influence)
        test.effect_size = safe_divide(differences.mean, self._compute_cluster_sd(a, b))
        test.max_difference = self.max_difference
        return test

    def _run_permutation_test(self, a: str, b: str) -> PValueFunction:
        """Return the test that swaps the predictions of `a` and `b` on random clusters.

        For a mean loss, a permutation decreases the difference if and only if the mean difference
        of the swapped samples exceeds the null. So those means are the draws for every null.
        If the test cannot be inverted in this way, `_build_interval_test` supplies the interval.

        References
        ----------
        .. [1] Hartigan (1969), "Using subsample values as typical values", Journal of the
           American Statistical Association 64, 1303-1317.
        """
        differences = self.scores.subtract(a, b)
        tolerance = differences.tolerance[0]
        if not self._can_invert_permutation_test(a, b):
            decreases = self._resampler.get_permutation_decreases(a, b)
            test = ResamplingTest(differences.mean, decreases, tolerance)
            return ExternalIntervalTest(test, self._build_interval_test(a, b))

        (first,) = self.samples.get_runs(a)
        (second,) = self.samples.get_runs(b)
        sample_differences = self._metric.compute_sample_differences(first, second)
        assert sample_differences is not None
        permutations = self._resampler.build_permutations(a, b)
        weights = first.weights / first.weights.sum()
        sums, fractions = permutations.sum_swapped(sample_differences, weights)
        means = sums / np.where(fractions > 0, fractions, np.nan)
        test = ResamplingTest(differences.mean, means, tolerance)
        test.effect_size = safe_divide(differences.mean, self._compute_cluster_sd(a, b))
        return test

    def _run_guarded_permutation_test(self, a: str, b: str) -> PValueFunction:
        """Return the intersection-union test of the permutation and the bootstrap tests.

        Permutations mix the models, which understates the variance if their error types differ.
        """
        return IntersectionUnionTest(
            self._run_permutation_test(a, b), self._run_bootstrap_test(a, b)
        )

    def _can_invert_permutation_test(self, a: str, b: str) -> bool:
        """Return whether the permutations of `a` and `b` also give a confidence interval."""
        if not MEAN_LOSS.is_met(self):
            return False
        permutations = self._resampler.build_permutations(a, b)
        if not isinstance(permutations, ExhaustivePermutations):
            return True
        # At a nonzero null, the concordant samples would have to be swapped too.
        return permutations.n_discordant == self.samples.n_tested_clusters

    def _has_t_test(self, a: str, b: str) -> bool:
        """Return whether the metric is built in and `a` minus `b` has a jackknife variance."""
        return not self.samples.has_custom_scorer and self.jackknife.get_influence(a, b) is not None

    def _build_interval_test(self, a: str, b: str) -> PValueFunction:
        """Return the test that supplies the interval if the permutation test cannot be inverted.

        That is McNemar's test of `a` and `b` if there is a 2x2 table. Otherwise it is the paired
        t-test, or failing that the bootstrap test, with the small-sample corrections.
        """
        if table := self._build_table(a, b):
            return McNemarTest(table)
        run_test = self._run_paired_t_test if self._has_t_test(a, b) else self._run_bootstrap_test
        return IntersectionUnionTest(run_test(a, b), *self.build_small_sample_tests(a, b))

    # The results

    def build_margin_test(self, test: PValueFunction, a: str, b: str) -> PValueFunction:
        """Return the margin test of `a` minus `b`, always with the small-sample corrections."""
        margin_test = super().build_margin_test(test, a, b)
        return IntersectionUnionTest(margin_test, *self.build_small_sample_tests(a, b))

    def get_extra_fields(self, test: PValueFunction, a: str, b: str) -> dict[str, Any]:
        """Return the 2x2 table of `a` and `b`, and the uncorrected standard error of `test`.

        `table` is None if there is no such table. `_uncorrected_error` is present only if `test` is
        a t-test with corrections.
        """
        fields: dict[str, Any] = {"table": self._build_table(a, b)}
        if isinstance(test, IntersectionUnionTest) and isinstance(test.tests[0], StudentTTest):
            fields["_uncorrected_error"] = test.tests[0].standard_error
        return fields

    def run_omnibus_test(self) -> Omnibus | None:
        """Return Cochran's Q test for a binary score without weights, groups or runs, else None."""
        if not self._is_correct:
            return None
        return cochran_q(np.transpose(list(self._is_correct.values())))

    def compute_model_interval(self, model: str) -> ModelInterval | None:
        """Return the interval of the score of `model`, or None if its variance is unknown.

        It is also None with a test for forecasts, whose samples are not independent.
        """
        if self.test.is_for_forecasts:
            return None
        if self._is_correct:
            is_correct = self._is_correct[model]
            n_correct = int(np.count_nonzero(is_correct))
            interval = proportion_interval(n_correct, len(is_correct), alpha=self.options.alpha)
            return ModelInterval(interval, "Wilson interval")

        influence = self.jackknife.get_influence(model)
        if self.samples.has_custom_scorer:
            method = "with the bootstrap's variance"
            draws = self._resampler.bootstrap_scores[model]
            sample_variance = self._compute_bootstrap_variance(draws)
        elif influence is not None:
            method = "with the jackknife's variance"
            sample_variance = self._compute_jackknife_variance(model)
        else:
            return None
        if self.scores.has_runs:
            method += " and that of the runs"
        run_variances = compute_run_variances(self.metric_scores, model)
        variance, df = combine_variances([sample_variance, *run_variances])
        mean = self.scores.means[model]
        test = StudentTTest(mean, variance**0.5, df, mean)
        skew_tests = [] if influence is None else make_skew_corrected_tests(test, influence)
        return invert_model_tests(self, model, [test, *skew_tests], method)

    def compute_default_distribution(self, pair: Difference) -> Distribution:
        """Return bootstrap draws of the difference of `pair`, or else posterior draws.

        The posterior is used with a test for forecasts, or with several training runs.
        """
        # A bootstrap of the samples would ignore autocorrelation and the variance between runs.
        if self.test.is_for_forecasts or self.scores.has_runs:
            posterior = FlatPriorPosterior(self.test.run(self, pair.a, pair.b))
            return Distribution("Posterior of the difference", posterior.compute_plot_values())
        draws = self._resampler.get_bootstrap_differences(pair.a, pair.b)
        return Distribution("Differences on bootstrap resamples", draws)

    def _compute_permutation_distribution(self, pair: Difference) -> Distribution:
        """Return the difference of `pair` after each permutation."""
        draws = pair.difference - self._resampler.get_permutation_decreases(pair.a, pair.b)
        return Distribution("Differences after random swaps", draws)

    # The diagnostics

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on the resolution of the test and on the variance of `pairs`."""
        yield from self._diagnose_resolution()
        constant = [pair for pair in pairs if not pair.standard_error]
        yield from diagnose_zero_variance(self, constant, "row")
        yield from diagnose_two_valued_scores(self)
        if fractions := [pair.seed_share for pair in pairs if pair.seed_share is not None]:
            yield self.make_diagnostic(
                "run_variance_fraction", low=min(fractions), high=max(fractions)
            )
        yield from diagnose_single_runs(self.metric_scores)

    def _diagnose_resolution(self) -> Iterator[Diagnostic]:
        """Yield a diagnostic if the smallest possible p-value is not significant.

        Nothing is checked if there are several training runs.
        """
        if self.scores.has_runs:
            return
        level = get_one_sided_alpha(self.options.alternative, self.min_adjusted_alpha)
        n_clusters = self.samples.n_tested_clusters
        if self.test.flips_signs and 0.5**n_clusters > level:
            unit = "group" if self.design.is_grouped else "row"
            yield Diagnostic("too_few_samples", {"size": n_clusters, "unit": unit})
        elif self.test.is_resampled and 1 / (self.n_resamples + 1) > level:
            yield Diagnostic("too_few_resamples", {"n_required": ceil(1 / level) - 1})

    def _diagnose_delong_test(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield a diagnostic if a class is too small for DeLong's test."""
        if not self._has_large_or_balanced_classes():
            yield Diagnostic("anti_conservative_test", {"test": "delong"})

    def _diagnose_bootstrap_test(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield a diagnostic if the metric is undefined on some bootstrap resamples."""
        by_model = self._resampler.bootstrap_scores.values()
        if n_undefined := int(max(np.isnan(draws).sum() for draws in by_model)):
            yield self.make_diagnostic("undefined_resamples", n_resamples=n_undefined)

    def _diagnose_permutation_test(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield a diagnostic if another test supplied the interval of any of `pairs`."""
        if all(self._can_invert_permutation_test(pair.a, pair.b) for pair in pairs):
            return
        if self._is_correct:
            test = "mcnemar"
        elif all(self._has_t_test(pair.a, pair.b) for pair in pairs):
            test = "paired_t"
        else:
            test = "bootstrap"
        yield self.make_diagnostic("interval_from_other_test", test=test)

    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return the advice of `suggest_sample_size` on the number of test samples, or None."""
        unit = self.results.provenance.sample_unit
        return suggest_sample_size(
            self, pair, len(self.design.tested_indices), unit, is_test_set=True
        )

    def _get_delong_details(self) -> MethodDetails | None:
        """Return the passage on the clustered variance if there are groups, or else None."""
        return MethodDetails("clustered_delong") if self.design.is_grouped else None

    _define_permutation_test = partial(
        HypothesisTest,
        requirements=(FROM_PREDICTIONS, ONE_RUN),
        split_plan=_QUARTER_HOLDOUT,
        compute_distribution=_compute_permutation_distribution,
        flips_signs=True,
        is_resampled=True,
        diagnose=_diagnose_permutation_test,
    )
    _IN_TIME_ORDER = Requirement(
        "test rows in time order, after all training rows", _is_in_time_order
    )
    tests = (
        HypothesisTest(
            name="mcnemar",
            display_name="{} McNemar test (McNemar, 1947)",
            run=_run_mcnemar_test,
            requirements=(BINARY_SCORE, NO_GROUPS, NO_WEIGHTS, ONE_RUN),
            auto_requirements=(),
            split_plan=_QUARTER_HOLDOUT,
            variants={
                "exact": "exact",
                "midp": "mid-p",
                "chi2": "chi-square",
                "yates": "Yates-corrected",
            },
            is_signed=False,
            get_details=lambda analysis: MethodDetails("inverted_test"),
        ),
        HypothesisTest(
            name="delong",
            display_name="DeLong test (DeLong et al., 1988)",
            run=_run_delong_test,
            requirements=(
                Requirement("the AUC of two classes", _is_binary_auc),
                NO_WEIGHTS,
                ONE_RUN,
            ),
            auto_requirements=(
                Requirement("enough of each class", _has_large_or_balanced_classes),
            ),
            split_plan=_QUARTER_HOLDOUT,
            get_details=_get_delong_details,
            diagnose=_diagnose_delong_test,
        ),
        HypothesisTest(
            name="paired_t",
            display_name="paired t-test on the test set",
            run=_run_paired_t_test,
            requirements=(BUILT_IN_METRIC,),
            get_details=lambda analysis: MethodDetails("jackknife"),
        ),
        HypothesisTest(
            name="guarded_t",
            display_name="paired t-test, guarded against skew",
            is_guarded=True,
            run=_run_guarded_t_test,
            requirements=(BUILT_IN_METRIC,),
            auto_requirements=(TEN_CLUSTERS_OR_SEVERAL_RUNS,),
            get_details=lambda analysis: MethodDetails("jackknife_with_skew_correction"),
        ),
        _define_permutation_test(
            name="permutation",
            display_name="paired permutation test",
            run=_run_permutation_test,
            auto_requirements=(BUILT_IN_METRIC,),
        ),
        _define_permutation_test(
            name="guarded_permutation",
            display_name="paired permutation test, held against the bootstrap",
            is_guarded=True,
            run=_run_guarded_permutation_test,
            auto_requirements=(),
        ),
        HypothesisTest(
            name="bootstrap",
            display_name="paired {} bootstrap (Efron and Tibshirani, 1993)",
            run=_run_bootstrap_test,
            requirements=(FROM_PREDICTIONS, ONE_RUN),
            split_plan=_QUARTER_HOLDOUT,
            variants={"percentile": "percentile", "bca": "BCa"},
            is_resampled=True,
            caveat=Diagnostic("anti_conservative_test", {"test": "bootstrap"}),
            diagnose=_diagnose_bootstrap_test,
        ),
        HypothesisTest(
            name="bootstrap",
            display_name="t-test on the spread of the runs and of a paired bootstrap",
            run=_run_bootstrap_t_test,
            requirements=(FROM_PREDICTIONS, SEVERAL_RUNS),
            auto_requirements=(),
            is_resampled=True,
        ),
        HypothesisTest(
            name="wilcoxon",
            display_name="signed-rank test (Wilcoxon, 1945)",
            run=_run_wilcoxon_test,
            requirements=(MEAN_LOSS, NO_GROUPS, NO_WEIGHTS, ONE_RUN),
            run_margin_test=_run_guarded_t_test,
            is_signed=False,
            flips_signs=True,
            diagnose=diagnose_pseudo_medians,
        ),
        define_diebold_mariano(
            requirements=(MEAN_LOSS, _IN_TIME_ORDER, NO_GROUPS, NO_WEIGHTS, ONE_RUN),
        ),
    )

"""Models that are refitted on several random splits, with predictions or with scores only."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from skcompare._core.design import SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference, Pair
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.options import Options
from skcompare._core.plot_data import Distribution
from skcompare._inference.analysis import N_BLOCKS, Analysis, ModelInterval, list_pair_names
from skcompare._inference.corrected_t import run_corrected_t_test
from skcompare._inference.designs.published_cv_tests import PUBLISHED_CV_TESTS
from skcompare._inference.hypothesis_test import HypothesisTest, TailFunction
from skcompare._inference.power import suggest_sample_size
from skcompare._inference.score_diagnostics import diagnose_missing_influence, diagnose_split_scores
from skcompare._inference.summaries import invert_model_tests
from skcompare._results import EvaluationResults
from skcompare.stats._base import PValueFunction
from skcompare.stats._bayesian import FlatPriorPosterior
from skcompare.stats._composite import IntersectionUnionTest
from skcompare.stats._cv_variance import CrossValidatedVariance, ProjectedTest, SplitStructure
from skcompare.stats._differences import BatchedDifferences
from skcompare.stats._small_sample import compute_single_repeat_factor
from skcompare.stats._student_t import VarianceFactor

_SUGGESTED_REPEATS = 5, 10, 20
# Repeats that leave a larger fraction of the interval's width would mostly redraw the estimate.
_MAX_WIDTH_RATIO = 0.85


class CrossValidationAnalysis(Analysis):
    """Folds or shuffled splits. This class implements the default, the guarded t-test."""

    design_type = "cross-validation"

    def __init__(self, results: EvaluationResults, metric_name: str, options: Options) -> None:
        super().__init__(results, metric_name, options)
        self._variances: dict[Pair, CrossValidatedVariance] = {}

    @property
    def design_name(self) -> str:
        """The name of the k-fold scheme, or else the number of splits."""
        if self.design.n_repeats:
            return self.design.k_fold_name
        return f"{self.design.n_splits} resampled splits"

    def compute_model_interval(self, model: str) -> ModelInterval | None:
        """Return the interval of the score of `model`, or None without per-sample influences."""
        influence = self.jackknife.get_influence(model)
        if influence is None:
            return None
        assert self.samples.metric is not None
        is_binary = (
            self.samples.metric.is_proportion and self.samples.are_unweighted_and_independent
        )
        scores = self.scores.subtract(model)
        tests = CrossValidatedVariance(
            scores, influence, self._split_structure, is_binary
        ).make_t_tests()
        return invert_model_tests(self, model, tests, "with the variance of the guarded t-test")

    def compute_default_distribution(self, pair: Difference) -> Distribution:
        """Return posterior draws of the difference of `pair`.

        If the test has no posterior, that of the corrected resampled t-test is used.
        """
        if self.test.has_posterior:
            return super().compute_default_distribution(pair)
        posterior = FlatPriorPosterior(run_corrected_t_test(self, pair.a, pair.b))
        return Distribution(
            "Posterior of the difference, by the correlated t", posterior.compute_plot_values()
        )

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on the split scores of `pairs`."""
        return diagnose_split_scores(self, pairs)

    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return advice on the repeats, or else the samples, that would make `pair` significant.

        The fallback is `suggest_sample_size`, which may give other advice or None.
        """
        n_samples = self.design.n_samples
        return self._suggest_repeats(pair) or suggest_sample_size(
            self, pair, n_samples, "row", is_test_set=False
        )

    def _suggest_repeats(self, pair: Difference) -> Diagnostic | None:
        """Return advice on how many repeats would clearly narrow the interval and decide `pair`.

        The result is None if none of `_SUGGESTED_REPEATS` would. It is also None without several
        repeats, per-sample influences and a test that can be projected.
        """
        n_repeats = self.design.n_repeats
        if not (self.test.project and n_repeats > 1 and self.get_variance(pair.a, pair.b)):
            return None
        alpha = self.options.alpha
        width = np.ptp(self.run_guarded_t_test(pair.a, pair.b).compute_interval("two-sided", alpha))
        for count in (count for count in _SUGGESTED_REPEATS if count > n_repeats):
            test = self._project_guarded_t_test(pair.a, pair.b, count / n_repeats)[0].test
            is_narrower = (
                np.ptp(test.compute_interval("two-sided", alpha)) / width < _MAX_WIDTH_RATIO
            )
            if is_narrower and test.compute_pvalue(pair.alternative) <= self.min_adjusted_alpha:
                values = {"repeats": count, "has_default_splits": bool(self.results.stopping)}
                return Diagnostic("increase_repeats", values)
        return None

    # The guarded t-test

    @cached_property
    def _split_structure(self) -> SplitStructure:
        design, jackknife = self.design, self.jackknife
        return SplitStructure(
            jackknife.units, jackknife.clusters, design.n_clusters, design.shared_training_fraction
        )

    @property
    def score_variance_factor(self) -> VarianceFactor:
        """The variance factor that applies if only the scores of the splits are known."""
        return compute_single_repeat_factor(
            self.design.n_folds, self.design.test_train_ratio, self.design.n_distinct_test_sets
        )

    def get_variance(self, a: str, b: str) -> CrossValidatedVariance | None:
        """Return the variance components of `a` minus `b`, or None without their influences."""
        if (a, b) not in self._variances:
            influence = self.jackknife.get_influence(a, b)
            if influence is None:
                return None
            self._variances[a, b] = CrossValidatedVariance(
                self.scores.subtract(a, b), influence, self._split_structure
            )
        return self._variances[a, b]

    def run_guarded_t_test(self, a: str, b: str) -> PValueFunction:
        """Return the t-test of `a` minus `b`, with its skewness and small-sample corrections.

        Without per-sample influences, the variance comes from the scores of the splits, and there
        is no skewness correction.
        """
        if variance := self.get_variance(a, b):
            tests = variance.make_t_tests()
        else:
            tests = [self.score_variance_factor.make_t_test(self.scores.subtract(a, b))]
        return IntersectionUnionTest(*tests, *self.build_small_sample_tests(a, b))

    def _run_guarded_t_batch(self, differences: BatchedDifferences) -> TailFunction:
        """Return the one-sided p-values for all pairs in `differences`, from scores only."""
        return self.score_variance_factor.make_t_test(differences).compute_tail_pvalues

    def _get_guarded_t_factor(self) -> VarianceFactor | None:
        """Return the variance factor if no model has per-sample influences, or else None."""
        if any(self.jackknife.get_influence(model) is not None for model in self.scores.models):
            return None
        return self.score_variance_factor

    def _project_guarded_t_test(self, a: str, b: str, growth: float) -> list[ProjectedTest]:
        """Return the possible tests of `a` minus `b` after `growth` times as many repeats."""
        if variance := self.get_variance(a, b):
            projections = variance.project_tests(growth)
        else:
            projections = self._project_from_scores(a, b, growth)
        corrections = self.build_small_sample_tests(a, b)
        return [
            ProjectedTest(IntersectionUnionTest(test, *corrections), sd) for test, sd in projections
        ]

    def _project_from_scores(self, a: str, b: str, growth: float) -> list[ProjectedTest]:
        """Return the widest and the narrowest projected test, from the scores of the splits only.

        Repeats may average out all variance between splits. They also estimate that variance
        better, and add degrees of freedom.
        """
        design = self.design
        differences = self.scores.subtract(a, b)
        sd_of_change = (differences.variance * (1 - 1 / growth) / design.n_splits) ** 0.5
        factor, df = compute_single_repeat_factor(
            design.n_folds, design.test_train_ratio, round(growth * design.n_distinct_test_sets)
        )
        # One standard error of the logarithm of a variance, in either direction.
        error = np.exp(np.sqrt(2 / (design.n_splits - 1)))
        factors = (VarianceFactor(factor * change, df) for change in (error, 1 / error))
        return [ProjectedTest(factor.make_t_test(differences), sd_of_change) for factor in factors]

    def diagnose_guarded_t_test(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield diagnostics on `pairs` without influences, or with a high training variance.

        Without predictions, only "scores_only" is yielded.
        """
        if not self.results.has_predictions:
            yield Diagnostic("scores_only")
            return
        yield from diagnose_missing_influence(self, pairs, "row")
        if unstable := [pair for pair in pairs if self._has_high_training_variance(pair.a, pair.b)]:
            yield self.make_diagnostic("high_training_variance", pairs=list_pair_names(unstable))

    def _has_high_training_variance(self, a: str, b: str) -> bool:
        """Return whether another training sample could change the verdict on `a` minus `b`.

        It is False without per-sample influences.
        """
        variance = self.get_variance(a, b)
        influence = self.jackknife.get_influence(a, b)
        if variance is None or influence is None:
            return False
        return variance.has_high_training_variance(influence)

    def get_guarded_t_details(self) -> MethodDetails:
        """Return the settings that a reader needs to reproduce the guarded t-test.

        If no model has per-sample influences, the passage is "guarded_t_on_scores", with the
        variance factor and df. Otherwise it is "guarded_t_on_samples", whose `fallback` holds those
        two if some model lacks influences.
        """
        factor, df = self.score_variance_factor
        if self._get_guarded_t_factor():
            return MethodDetails("guarded_t_on_scores", {"factor": factor, "df": df})
        metric = self.samples.metric
        influences = map(self.jackknife.get_influence, self.scores.models)
        is_retested = self._split_structure.has_retested_samples
        values = {
            "is_grouped": self.design.is_grouped,
            "n_blocks": N_BLOCKS if self.jackknife.has_blocks else None,
            "shared_fraction": self.design.shared_training_fraction if is_retested else None,
            "counts_labels": bool(metric and metric.is_discrete),
            "fallback": (factor, df) if any(values is None for values in influences) else None,
        }
        return MethodDetails("guarded_t_on_samples", values)

    tests = (
        HypothesisTest(
            name="guarded_t",
            display_name="guarded t-test",
            is_guarded=True,
            run=run_guarded_t_test,
            auto_requirements=(),
            split_plan=SplitPlan(5, 5),
            run_batch=_run_guarded_t_batch,
            get_variance_factor=_get_guarded_t_factor,
            project=_project_guarded_t_test,
            has_posterior=True,
            is_conditional=True,
            get_details=get_guarded_t_details,
            diagnose=diagnose_guarded_t_test,
        ),
        *PUBLISHED_CV_TESTS,
    )

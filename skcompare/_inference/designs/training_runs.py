"""Scores of several training runs of each model, on one test set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._inference.analysis import Analysis, ModelInterval
from skcompare._inference.hypothesis_test import HypothesisTest, Requirement
from skcompare._inference.run_variance import (
    combine_run_variances,
    compute_run_variances,
    diagnose_single_runs,
)
from skcompare._inference.score_diagnostics import diagnose_zero_variance
from skcompare._utils.typing import FloatArray
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._student_t import StudentTTest, combine_variances, make_resampled_t_test

_CAVEAT = Diagnostic("test_set_variance_ignored")
_SAME_SEEDS = Requirement(
    "the same seeds for every model", lambda analysis: analysis.design.is_paired
)


class TrainingRunsAnalysis(Analysis):
    """One score per training run. The variance due to the test samples is unknown."""

    design_type = "training runs"
    score_unit = "run"
    design_name = "the scores of training runs"

    @property
    def is_paired(self) -> bool:
        """Whether the test pairs the runs of different models by seed."""
        return _SAME_SEEDS in self.test.requirements

    def get_reported_scores(self) -> dict[str, FloatArray]:
        """Return the scores of each model, of shape (n_runs,)."""
        return {model: runs.mean(axis=1) for model, runs in self.metric_scores.scores.items()}

    def compute_model_interval(self, model: str) -> ModelInterval | None:
        """Return the t interval over the runs of `model`, or None if it has one run."""
        if len(self.metric_scores.scores[model]) == 1:
            return None
        ((variance, df),) = compute_run_variances(self.metric_scores, model)
        mean = self.scores.means[model]
        interval = StudentTTest(mean, variance**0.5, df, mean).compute_interval(
            "two-sided", self.options.alpha
        )
        return ModelInterval(interval.within(*self.score_range), "t interval, over training runs")

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on `pairs` without variance, and on models with one run."""
        constant = [pair for pair in pairs if not pair.standard_error]
        yield from diagnose_zero_variance(self, constant, "run")
        yield from diagnose_single_runs(self.metric_scores)

    def suggest_more_data(self, pair: Difference) -> Diagnostic:
        """Return the suggestion to add training runs, whatever `pair` is."""
        return Diagnostic("add_scores", {"unit": self.score_unit})

    def _run_welch_t_test(self, a: str, b: str) -> StudentTTest:
        """Return Welch's test of `a` minus `b`, whose variance is the sum of s² / n of both.

        References
        ----------
        .. [1] Welch (1947), "The generalization of Student's problem when several different
           population variances are involved", Biometrika 34, 28-35.
        """
        variances = compute_run_variances(self.metric_scores, a, b)
        variance, df = combine_variances(variances)
        difference = self.scores.subtract(a, b).mean
        # Cohen's d uses the mean of the two models' variances between runs.
        pooled = sum(mean_variance * (model_df + 1) for mean_variance, model_df in variances) / 2
        return StudentTTest(difference, variance**0.5, df, difference, pooled**0.5)

    def _run_guarded_welch_t_test(self, a: str, b: str) -> StudentTTest:
        """Return Welch's test of `a` minus `b`, with its degrees of freedom capped."""
        ((_, df),) = combine_run_variances(self.metric_scores, a, b)
        return replace(self._run_welch_t_test(a, b), df=df)

    def _run_paired_t_test(self, a: str, b: str) -> StudentTTest:
        """Return the t-test of `a` minus `b` that pairs the runs by seed."""
        runs = self.metric_scores.scores
        return make_resampled_t_test(PairedDifferences.from_scores(runs[a][:, 0], runs[b][:, 0]))

    tests = (
        HypothesisTest(
            name="welch_t",
            display_name="Welch t-test (Welch, 1947)",
            run=_run_welch_t_test,
            has_posterior=True,
            caveat=_CAVEAT,
        ),
        HypothesisTest(
            name="guarded_welch_t",
            display_name="Welch t-test (Welch, 1947), guarded for unequal runs",
            is_guarded=True,
            run=_run_guarded_welch_t_test,
            auto_requirements=(),
            has_posterior=True,
            get_details=lambda analysis: MethodDetails("capped_df"),
            caveat=_CAVEAT,
        ),
        HypothesisTest(
            name="paired_t",
            display_name="t-test paired by seed",
            run=_run_paired_t_test,
            requirements=(_SAME_SEEDS,),
            has_posterior=True,
            caveat=_CAVEAT,
        ),
    )

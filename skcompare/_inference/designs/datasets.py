"""One score for each model on each of several independent data sets."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference, Tally
from skcompare._core.metric_comparison import MethodDetails
from skcompare._inference.analysis import Analysis
from skcompare._inference.hypothesis_test import BuiltInCorrection, HypothesisTest, TailFunction
from skcompare._inference.signed_rank import (
    diagnose_pseudo_medians,
    run_mean_test,
    run_wilcoxon_test,
)
from skcompare.stats._base import FloatOrArray, PValueFunction, get_one_sided_alpha
from skcompare.stats._bayesian import Posterior, SignedRankPosterior
from skcompare.stats._composite import ExternalIntervalTest
from skcompare.stats._differences import BatchedDifferences
from skcompare.stats._friedman import (
    FriedmanResult,
    adjust_bonferroni_dunn,
    adjust_nemenyi,
    friedman,
    make_mean_rank_test,
)
from skcompare.stats._omnibus import Omnibus
from skcompare.stats._student_t import StudentTTest
from skcompare.stats._wilcoxon import compute_signed_rank_pvalues

_MAX_SCALE_RATIO = 100


class DatasetsAnalysis(Analysis):
    """Rank-based tests, with the data set as the unit of observation."""

    design_type = "data sets"
    score_unit = "data set"

    @property
    def design_name(self) -> str:
        """The number of data sets."""
        return f"{self.design.n_splits:,} data sets"

    @cached_property
    def _friedman(self) -> FriedmanResult:
        table = np.transpose(list(self.scores.by_model.values()))
        return friedman(table, greater_is_better=self.sign > 0, alpha=self.options.alpha)

    @cached_property
    def _mean_ranks(self) -> dict[str, float]:
        return dict(zip(self.scores.models, self._friedman.mean_ranks, strict=True))

    def get_mean_rank(self, model: str) -> float:
        """Return the mean rank of `model` over the data sets. The best possible is 1."""
        return self._mean_ranks[model]

    def rank_models(self) -> list[str]:
        """Return the models from best to worst, by mean rank and then by mean score."""
        return sorted(super().rank_models(), key=self.get_mean_rank)

    def run_omnibus_test(self) -> Omnibus:
        """Return Friedman's test that all models have the same mean rank."""
        return self._friedman

    @property
    def is_omnibus_passed(self) -> bool:
        """Whether there are only two models, or Friedman's test is significant."""
        return len(self.scores.by_model) < 3 or self._friedman.pvalue <= self.options.alpha

    def build_posterior(self, test: PValueFunction, a: str, b: str) -> Posterior:
        """Return the Bayesian signed-rank posterior of `a` minus `b`, whatever the `test`."""
        return SignedRankPosterior(self.scores.subtract(a, b), self.results.random_state)

    def get_extra_fields(self, test: PValueFunction, a: str, b: str) -> dict[str, Any]:
        """Return the `tally` of the data sets on which `a` wins, ties and loses against `b`."""
        advantages = self.sign * self.scores.subtract(a, b).values
        wins = int(np.count_nonzero(advantages > 0))
        losses = int(np.count_nonzero(advantages < 0))
        return {"tally": Tally(wins, len(advantages) - wins - losses, losses)}

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on unequal scales, and on why no pair can be significant."""
        scales = np.abs(list(self.scores.by_model.values())).mean(axis=0)
        # Fractions and correlations share one scale, however small some of them are.
        if scales.max() > 1 and scales.max() > _MAX_SCALE_RATIO * scales.min() > 0:
            yield Diagnostic("unequal_scales", {"min_ratio": _MAX_SCALE_RATIO})
        n_datasets = self.design.n_splits
        level = get_one_sided_alpha(self.options.alternative, self.min_adjusted_alpha)
        if self.test.flips_signs and 0.5**n_datasets > level:
            values = {"n_datasets": n_datasets, "n_required": int(np.ceil(-np.log2(level)))}
            yield Diagnostic("too_few_datasets", values)
        elif not self.is_omnibus_passed:
            yield Diagnostic("omnibus_not_significant")

    def suggest_more_data(self, pair: Difference) -> Diagnostic:
        """Return the suggestion to add data sets, whatever `pair` is."""
        return Diagnostic("add_scores", {"unit": self.score_unit})

    def _run_wilcoxon_batch(self, differences: BatchedDifferences) -> TailFunction:
        """Return the one-sided signed-rank p-values for all pairs in `differences`.

        They are valid at a null of zero only, which suffices since a margin has its own test.
        """
        greater, less = compute_signed_rank_pvalues(differences).T
        return lambda null, side: greater if side > 0 else less

    def _run_mean_rank_test(self, a: str, b: str) -> PValueFunction:
        """Return the z-test of the mean ranks of `a` and `b`.

        Ranks are not in the metric's units, so the interval is that of `run_wilcoxon_test`.
        """
        test = self._build_mean_rank_test(self.get_mean_rank(a), self.get_mean_rank(b))
        return ExternalIntervalTest(test, run_wilcoxon_test(self, a, b))

    def _run_mean_rank_batch(self, differences: BatchedDifferences) -> TailFunction:
        """Return the one-sided p-values of the mean ranks for all pairs in `differences`."""
        ranks = np.array(self._friedman.mean_ranks)
        return self._build_mean_rank_test(
            ranks[differences.first_indices], ranks[differences.second_indices]
        ).compute_tail_pvalues

    def _build_mean_rank_test(self, first: FloatOrArray, second: FloatOrArray) -> StudentTTest:
        """Return the z-test of the mean ranks `first` and `second`, as scalars or arrays."""
        n_models = len(self.scores.by_model)
        return make_mean_rank_test(self.sign * (second - first), self.design.n_splits, n_models)

    _define_mean_rank_test = partial(
        HypothesisTest,
        display_name="test of mean ranks (Demšar, 2006)",
        run=_run_mean_rank_test,
        run_batch=_run_mean_rank_batch,
        run_margin_test=run_mean_test,
        caveat=Diagnostic("mean_ranks_depend_on_other_models"),
        diagnose=diagnose_pseudo_medians,
    )
    tests = (
        HypothesisTest(
            name="wilcoxon",
            display_name="signed-rank test (Wilcoxon, 1945)",
            run=run_wilcoxon_test,
            auto_requirements=(),
            run_batch=_run_wilcoxon_batch,
            run_margin_test=run_mean_test,
            is_signed=False,
            flips_signs=True,
            get_details=lambda analysis: MethodDetails("wilcoxon_on_datasets"),
            diagnose=diagnose_pseudo_medians,
        ),
        _define_mean_rank_test(
            name="nemenyi",
            correction=BuiltInCorrection(
                "Nemenyi",
                adjust_nemenyi,
                needs_baseline=False,
                remedy="Use 'wilcoxon', or with a baseline 'bonferroni_dunn'.",
            ),
        ),
        _define_mean_rank_test(
            name="bonferroni_dunn",
            correction=BuiltInCorrection(
                "Bonferroni-Dunn",
                adjust_bonferroni_dunn,
                needs_baseline=True,
                remedy="For all pairs, use 'nemenyi'.",
            ),
        ),
    )

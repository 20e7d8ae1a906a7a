"""Cross-validation in which some models were evaluated on the first splits only."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.options import Options
from skcompare._inference.analysis import Analysis
from skcompare._inference.designs.cross_validation import CrossValidationAnalysis
from skcompare._inference.drift import DifferenceDrift, Drift, compute_drift
from skcompare._inference.hypothesis_test import HypothesisTest
from skcompare._inference.training_variance import SplitVariance
from skcompare._results import EvaluationResults
from skcompare.metrics._display_names import get_display_name
from skcompare.stats._base import Interval, PValueFunction
from skcompare.stats._composite import BoundedBiasTest, IntersectionUnionTest
from skcompare.stats._student_t import make_mean_t_test


class RaceAnalysis(Analysis):
    """Each pair is tested by a `CrossValidationAnalysis` of the splits that both models have.

    There is no per-model confidence interval, since none allows for the selection by the race. No
    test depends on why a model was stopped.
    """

    design_type = "cross-validation"

    def __init__(self, results: EvaluationResults, metric_name: str, options: Options) -> None:
        super().__init__(results, metric_name, options)
        assert results.racing is not None
        self._racing = results.racing
        self._n_splits = results.n_splits
        self._prefix_analyses: dict[int, CrossValidationAnalysis] = {}
        self._drifts: dict[tuple[str, int], Drift] = {}

    @property
    def design_name(self) -> str:
        """The name of the cross-validation scheme, marked as a race."""
        return f"a race over {self._finishers.design_name}"

    @cached_property
    def test(self) -> HypothesisTest:
        """The guarded t-test. ValueError is raised if another test is requested."""
        (default,) = self.tests
        if not default.matches_name(self.options.requested_test):
            raise self.build_invalid_test_error(["every model on all splits"])
        return default.apply_options(self.options)

    @cached_property
    def leader(self) -> str:
        """The best of the models that have every split."""
        return self._finishers.rank_models()[0]

    @cached_property
    def split_variance(self) -> SplitVariance:
        """The variance of each difference on one split."""
        return SplitVariance(self, self.leader, self._racing.estimator_classes)

    @cached_property
    def eliminated_after(self) -> dict[str, int]:
        """The number of splits of each model that lacks some."""
        return {model: n for model, n in self._n_splits.items() if n < self.design.n_splits}

    @property
    def _finishers(self) -> CrossValidationAnalysis:
        """The analysis of the models that have every split."""
        return self._get_prefix_analysis(self.design.n_splits)

    def _get_prefix_analysis(self, n_splits: int) -> CrossValidationAnalysis:
        """Return the cached analysis of the first `n_splits`, of the models that have them all."""
        if n_splits not in self._prefix_analyses:
            results = self.results.take_first_splits(n_splits)
            analysis = CrossValidationAnalysis(results, self.metric_name, self.options)
            self._prefix_analyses[n_splits] = analysis
        return self._prefix_analyses[n_splits]

    def get_pair_analysis(self, a: str, b: str) -> CrossValidationAnalysis:
        """Return the analysis of the splits on which both `a` and `b` were evaluated."""
        return self._get_prefix_analysis(min(self._n_splits[a], self._n_splits[b]))

    def test_pair(self, a: str, b: str) -> PValueFunction:
        """Return the test of `a` minus `b` on their common splits, widened by any drift."""
        test = self._test_common_splits(a, b)
        max_bias = self._compute_max_bias(a, b)
        return BoundedBiasTest(test, max_bias) if any(max_bias.values()) else test

    def _test_common_splits(self, a: str, b: str) -> PValueFunction:
        """Return the guarded t-test of `a` minus `b`, with the pooled training variance.

        The variance is not pooled if there are only two models, and both finished.
        """
        if len(self._n_splits) == 2 and not self.eliminated_after:
            return super().test_pair(a, b)
        analysis = self.get_pair_analysis(a, b)
        differences = analysis.scores.subtract(a, b)
        variance, df = self.split_variance.estimate_variance(a, b)
        df = max(df, 1)
        # If some fits fail badly, the mean variance understates the probability of one bad score.
        for model in (model for model in (a, b) if self._n_splits[model] == 1):
            variance = max(variance, self.split_variance.get_max_training_variance(model))
        if self.samples.metric is None and len(differences) < self.design.n_splits:
            # On two or three scores alone, the pair's own degrees of freedom could reject nothing.
            return make_mean_t_test(
                differences, analysis.score_variance_factor.factor * variance, df
            )
        pooled_test = make_mean_t_test(differences, variance / len(differences), df)
        return IntersectionUnionTest(super().test_pair(a, b), pooled_test)

    def compute_difference_range(self, a: str, b: str) -> Interval:
        """Return the possible values of the mean score of `a` minus that of `b` on all splits."""
        # With drift, the scores on the common splits limit nothing.
        if any(self._compute_max_bias(a, b).values()):
            return Interval(-self.max_difference, self.max_difference)
        return self.get_pair_analysis(a, b).compute_difference_range(a, b)

    def compute_max_regret(self, model: str) -> float:
        """Return by how much the metric's range lets another model beat `model` on its splits."""
        return self._get_prefix_analysis(self._n_splits[model]).compute_max_regret(model)

    def _compute_max_bias(self, a: str, b: str) -> dict[int, float]:
        """Return by how much drift can make `a` minus `b` too high (+1), and too low (-1).

        It is the drift, after the common splits, of whichever model has more. On folds that may be
        ordered, both bounds are at least the possible recovery of the other model.
        """
        other, model = sorted([a, b], key=self._n_splits.__getitem__)
        n_common = self._n_splits[other]
        decline, improvement = self.get_drift(model, n_common)
        recovery = 0.0
        if self._racing.checks_drift and n_common < self._n_splits[model]:
            recovery = self._difference_drift.estimate_recovery(other, n_common)
        side = self.sign if model == a else -self.sign
        return {side: max(decline, recovery), -side: max(improvement, recovery)}

    @cached_property
    def _difference_drift(self) -> DifferenceDrift:
        return DifferenceDrift(self.split_variance, self._finishers.scores.models)

    def get_drift(self, model: str, n_first: int) -> Drift:
        """Return `compute_drift` of `model`, which is 0 if it has only `n_first` splits."""
        if n_first == self._n_splits[model]:
            return Drift()
        if (model, n_first) not in self._drifts:
            analysis = self._get_prefix_analysis(self._n_splits[model])
            self._drifts[model, n_first] = compute_drift(analysis, model, n_first)
        return self._drifts[model, n_first]

    def _compute_advantage(self, a: str, b: str) -> float:
        """Return by how much `a` is better than `b` on their common splits."""
        return self.sign * self.get_pair_analysis(a, b).scores.subtract(a, b).mean

    def rank_models(self) -> list[str]:
        """Return the best model, and then the others by their difference to it.

        An eliminated model can be best only in a metric that was not raced.
        """
        best = self.leader
        eliminated = self.eliminated_after
        for model in sorted(eliminated, key=eliminated.__getitem__, reverse=True):
            if self._compute_advantage(model, best) > 0:
                best = model
        get_deficit = cache(partial(self._compute_advantage, best))
        # Merging keeps the order of finishers that tie up to rounding.
        stopped = sorted(eliminated, key=get_deficit)
        ranked = heapq.merge(self._finishers.rank_models(), stopped, key=get_deficit)
        return list(dict.fromkeys([best, *ranked]))

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on `pairs` of finishers, and on the bias of the other pairs."""
        finishers = self._finishers.scores.by_model.keys()
        complete = [pair for pair in pairs if {pair.a, pair.b} <= finishers]
        yield from self._finishers.diagnose_guarded_t_test(complete)
        yield from self._finishers.diagnose_design(complete)
        if len(complete) < len(pairs):
            metric = self._racing.metric
            values = {"metric": metric, "display_name": get_display_name(metric)}
            yield Diagnostic("elimination_bias", values)

    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return advice on the data that would decide `pair`, or None if it is infeasible.

        Both models of `pair` must have all splits.
        """
        return self._finishers.suggest_more_data(pair)

    def _get_details(self) -> MethodDetails:
        """Return the settings of the guarded t-test on the finishers."""
        return self._finishers.get_guarded_t_details()

    tests = (
        replace(
            CrossValidationAnalysis.tests[0],
            get_variance_factor=lambda analysis: None,
            project=None,
            get_details=_get_details,
            diagnose=None,
        ),
    )

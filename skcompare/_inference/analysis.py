"""The base class of the analysis of one metric. Each design has one direct subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import comb
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skcompare._core.design import DesignType
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricInfo
from skcompare._core.options import Options
from skcompare._core.plot_data import Distribution
from skcompare._inference.discordance import Discordance
from skcompare._inference.hypothesis_test import HypothesisTest
from skcompare._inference.jackknife import Jackknife
from skcompare._inference.samples import HeldOutSamples
from skcompare._inference.scores import PairedScores
from skcompare._results import EvaluationResults
from skcompare._utils.random import derive_seed
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_list, format_quoted
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.metrics._display_names import get_display_name
from skcompare.metrics._ranges import get_score_range
from skcompare.stats._base import UNBOUNDED, Interval, PValueFunction
from skcompare.stats._bayesian import FlatPriorPosterior, Posterior
from skcompare.stats._numeric import compute_rounding_tolerance
from skcompare.stats._omnibus import Omnibus
from skcompare.stats._ranking import compute_midranks

#: Each jackknife block costs one call of a custom scorer per fit, and adds a degree of freedom.
N_BLOCKS = 30


class ModelInterval(NamedTuple):
    """The confidence interval of one model's score, and the name of its method."""

    interval: Interval
    method: str


class Analysis(ABC):
    """The analysis of one metric on one design.

    A subclass lists the tests of its design, and overrides the methods that differ there. All is
    computed on demand, so the test can be selected and validated before any fit.

    Parameters
    ----------
    results : EvaluationResults
    metric_name : str
        A key of `results.metrics`.
    options : Options
    """

    design_type: ClassVar[DesignType]
    #: In order of preference for test="auto".
    tests: ClassVar[tuple[HypothesisTest, ...]]
    #: What one score summarizes: "split", "run" or "data set".
    score_unit: ClassVar[str] = "split"
    #: Whether there is no valid test unless the metric can be evaluated on subsets of samples.
    requires_metric: ClassVar[bool] = False

    def __init__(self, results: EvaluationResults, metric_name: str, options: Options) -> None:
        self.results = results
        self.metric_name = metric_name
        self.options = options
        self.design = results.design
        self.metric_scores = results.metrics[metric_name]
        self.scores = PairedScores(self.metric_scores)
        self.samples = HeldOutSamples(results, metric_name, self.requires_metric)
        self.margin = options.get_margin(metric_name)
        #: Multiplying a difference by this makes it positive if the first model is better.
        self.sign = 1 if self.metric_scores.greater_is_better else -1

    def __reduce__(self) -> tuple[Any, ...]:
        # The other attributes are recomputed on demand, and hold functions that cannot be pickled.
        return type(self), (self.results, self.metric_name, self.options)

    @property
    @abstractmethod
    def design_name(self) -> str:
        """The name of the design, such as "5-fold cross-validation"."""

    @property
    def is_paired(self) -> bool:
        """Whether the scores with one index are paired across models."""
        # One seed need not mean anything in common to two different models.
        return self.design.n_splits > 1

    @property
    def n_test_samples(self) -> int | None:
        """The number of samples that some split tests, or None without predictions."""
        return len(self.design.tested_indices) if self.results.has_predictions else None

    # The metric

    @property
    def metric_label(self) -> str:
        """The name of the metric, or of its function if the scorer is unnamed."""
        if self.metric_name == DEFAULT_METRIC_NAME and self.metric_scores.function_name:
            return self.metric_scores.function_name
        return self.metric_name

    @cached_property
    def metric_info(self) -> MetricInfo:
        """The names and the direction of the metric."""
        label = self.metric_label
        greater_is_better = self.sign > 0
        display_name = (
            get_display_name(label) if greater_is_better or "neg_" not in label else label
        )
        if self.metric_scores.weights is not None:
            display_name = f"sample-weighted {display_name}"
        is_negated = self.metric_scores.is_negated or label.startswith("neg_")
        return MetricInfo(
            self.metric_name, display_name, greater_is_better, greater_is_better and is_negated
        )

    @cached_property
    def score_range(self) -> Interval:
        """The lowest and the highest possible score. An unknown end is infinite."""
        stored_range = self.metric_scores.score_range
        if metric := self.metric_scores.metric:
            return Interval(*metric.score_range).within(*(stored_range or UNBOUNDED))
        named = Interval(*(stored_range or get_score_range(self.metric_label)))
        # The name may belong to a custom metric, or the scores may be percentages.
        scores = np.concatenate(list(self.scores.by_model.values()))
        return named if named.low <= scores.min() and scores.max() <= named.high else UNBOUNDED

    @property
    def max_difference(self) -> float:
        """The width of the metric's range."""
        return self.score_range.high - self.score_range.low

    def compute_max_regret(self, model: str) -> float:
        """Return by how much the metric's range lets another model be better than `model`.

        It is at least `margin`, so that an interval agrees with each claim about the margin. With
        predictions and a bounded metric, it is also at least the bound on unobserved errors. A
        result of 0 is replaced by the width of the range.
        """
        low, high = self.score_range
        mean = self.scores.means[model]
        max_regret = high - mean if self.sign > 0 else mean - low
        # A sample can lack rare errors, so a perfect score does not bound the true difference.
        has_bound = self.results.has_predictions and self.max_difference < np.inf
        unseen_loss = self.max_difference * self.samples.unseen_loss if has_bound else 0.0
        return max(max(max_regret, unseen_loss) or self.max_difference, self.margin or 0.0)

    def compute_difference_range(self, a: str, b: str) -> Interval:
        """Return the possible values of the mean score of `a` minus that of `b`.

        Only the better model's score limits them. To use the other's too would put an end at the
        estimate whenever the better model is perfect. A test that is not guarded gets plus or minus
        the width of a bounded metric's range, or `margin` if that is larger.
        """
        width = max(self.max_difference, self.margin or 0.0)
        if width < np.inf and not self.test.is_guarded:
            return Interval(-width, width)  # A published test keeps its published interval.
        advantage = self.sign * self.scores.subtract(a, b).mean
        ends = Interval(
            -self.compute_max_regret(a) if advantage >= 0 else -width,
            self.compute_max_regret(b) if advantage <= 0 else width,
        )
        return ends if self.sign > 0 else ends.mirror()

    # Per-sample variance, for designs with predictions

    @cached_property
    def jackknife(self) -> Jackknife:
        """The jackknife over clusters, or over blocks of clusters for a custom scorer."""
        needs_blocks = self.samples.has_custom_scorer and self.design.n_clusters > N_BLOCKS
        return Jackknife(self.samples, self.scores, self.assign_blocks() if needs_blocks else None)

    def assign_blocks(self) -> IntArray | None:
        """Return the jackknife block of each cluster, at random since the samples may be sorted.

        A block is one of `N_BLOCKS` sets of clusters that the jackknife deletes together.
        """
        rng = np.random.default_rng(derive_seed(self.results.random_state, "blocks"))
        return rng.permutation(self.design.n_clusters) % N_BLOCKS

    @cached_property
    def discordance(self) -> Discordance:
        """The counter of the samples on which two models differ."""
        return Discordance(self.samples, self.scores, self.jackknife)

    def build_small_sample_tests(self, a: str, b: str) -> list[PValueFunction]:
        """Return the tests that a claim must also pass if `a` and `b` rarely disagree.

        The list is otherwise empty, as it is for copies of one model or without a discrete metric.
        """
        if self.samples.metric is None:
            return []
        # A model and its copy have no unobserved disagreements.
        fingerprint = self.results.predictions[a].fingerprint
        if fingerprint is not None and fingerprint == self.results.predictions[b].fingerprint:
            return []
        return self.discordance.build_tests(a, b)

    # The selection of the test

    @property
    def requested_test(self) -> str:
        """The name of the test that the options request, or "auto"."""
        return self.options.requested_test

    @cached_property
    def test(self) -> HypothesisTest:
        """The requested test, or the default one. ValueError is raised if it is invalid here."""
        name = self.requested_test
        matching = [test for test in self.tests if test.matches_name(name)]
        for test in matching:
            is_valid = not test.find_unmet_requirements(self)
            if is_valid and (name != "auto" or test.is_default_for(self)):
                return test.apply_options(self.options)
        unmet = min((test.find_unmet_requirements(self) for test in reversed(matching)), key=len)
        raise self.build_invalid_test_error(unmet)

    def check_test(self) -> HypothesisTest:
        """Return the test, or raise ValueError if it is invalid for this design."""
        return self.test

    def build_invalid_test_error(self, unmet_requirements: Sequence[str]) -> ValueError:
        """Return the error for a test with `unmet_requirements`. It lists the valid tests."""
        valid = [t.name for t in self.tests if not (t.find_unmet_requirements(self) or t.warns)]
        if valid:
            remedy = f"The valid tests here are {format_quoted(dict.fromkeys(valid))}."
        else:
            remedy = "No test is valid here."
        if self.options.horizon and not self.design.is_time_indexed:
            remedy += " Without time=, a horizon calls for that test."
        return ValueError(
            f"test='{self.requested_test}' cannot compare '{self.metric_name}' on "
            f"{self.design_name}: it needs {format_list(unmet_requirements)}. {remedy}"
        )

    @property
    def n_resamples(self) -> int | None:
        """The number of resamples that a resampling test draws, if the design has such tests."""
        return None

    @property
    def min_adjusted_alpha(self) -> float:
        """The level that the smallest p-value must reach under the multiplicity correction."""
        if not (self.options.correction or self.test.correction):
            return self.options.alpha
        n_models = len(self.scores.by_model)
        n_pairs = comb(n_models, 2) if self.options.baseline is None else n_models - 1
        return self.options.alpha / max(n_pairs, 1)

    # Pairs of models

    def get_pair_analysis(self, a: str, b: str) -> Analysis:
        """Return the analysis of the splits on which both `a` and `b` were evaluated."""
        return self

    def test_pair(self, a: str, b: str) -> PValueFunction:
        """Return the test of `a` minus `b`, on the splits that both models have."""
        analysis = self.get_pair_analysis(a, b)
        return analysis.test.run(analysis, a, b)

    def build_margin_test(self, test: PValueFunction, a: str, b: str) -> PValueFunction:
        """Return the test of claims about the margin, given the `test` of `a` minus `b`.

        That is `test` itself, unless the `HypothesisTest` has a `run_margin_test`.
        """
        if self.test.run_margin_test:
            return self.test.run_margin_test(self, a, b)
        return test

    def build_posterior(self, test: PValueFunction, a: str, b: str) -> Posterior | None:
        """Return the posterior of `a` minus `b` that corresponds to their `test`, if any."""
        return FlatPriorPosterior(test) if self.test.has_posterior else None

    def get_extra_fields(self, test: PValueFunction, a: str, b: str) -> dict[str, Any]:
        """Return the fields of the `Difference` of `a` and `b` that only this design has."""
        return {}

    def run_omnibus_test(self) -> Omnibus | None:
        """Return the test that three or more models are all equal, if the design has one."""
        return None

    @property
    def is_omnibus_passed(self) -> bool:
        """False if pairs may differ only after a significant omnibus test, and it is not."""
        return True

    def compute_distribution(self, pair: Difference) -> Distribution:
        """Draw the resamples or the posterior behind the result `pair` again."""
        analysis = self.get_pair_analysis(pair.a, pair.b)
        if analysis.test.compute_distribution:
            return analysis.test.compute_distribution(analysis, pair)
        return analysis.compute_default_distribution(pair)

    def compute_default_distribution(self, pair: Difference) -> Distribution:
        """Return draws of the difference of `pair`, for a test that defines none."""
        test = self.test.run(self, pair.a, pair.b)
        posterior = self.build_posterior(test, pair.a, pair.b) or FlatPriorPosterior(test)
        return Distribution("Posterior of the mean difference", posterior.compute_plot_values())

    # Single models

    def rank_models(self) -> list[str]:
        """Return the models from best to worst. Tied models keep the order of the input."""
        means = self.scores.means
        if self.results.provenance.candidate_indices:
            # A search selects `best_params_` without a tolerance.
            return sorted(means, key=lambda model: -self.sign * means[model])
        tolerance = np.array(
            [compute_rounding_tolerance(s).mean() for s in self.scores.by_model.values()]
        )
        ranks = compute_midranks(-self.sign * np.array(list(means.values())), tolerance)
        return sorted(means, key=dict(zip(means, ranks, strict=True)).__getitem__)

    def get_reported_scores(self) -> dict[str, FloatArray]:
        """Return the scores by model for `Comparison.scores`, with the failed models last."""
        failed = self.metric_scores.failed_scores
        return self.scores.by_model | {model: runs.mean(axis=0) for model, runs in failed.items()}

    def compute_model_interval(self, model: str) -> ModelInterval | None:
        """Return the confidence interval of the score of `model`, if the design allows one."""
        return None

    def get_mean_rank(self, model: str) -> float | None:
        """Return the mean rank of `model` over data sets, or None on other designs."""
        return None

    # Diagnostics

    def make_diagnostic(self, code: str, **values: Any) -> Diagnostic:
        """Return a diagnostic with this `code` whose `values` also identify the metric."""
        names = {"metric": self.metric_name, "display_name": self.metric_info.display_name}
        return Diagnostic(code, names | values)

    @abstractmethod
    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on `pairs` that are specific to this design."""

    @abstractmethod
    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return which additional data could make `pair` significant, or None if infeasible."""


def list_pair_names(pairs: Sequence[Difference]) -> list[list[str]]:
    """Return the names `[a, b]` of each of `pairs`, as the value of a diagnostic."""
    return [[pair.a, pair.b] for pair in pairs]

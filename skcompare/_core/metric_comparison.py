"""Records of the inference on one metric. Reports read them, and they compute no statistic."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice
from math import comb
from typing import Any, NamedTuple

from skcompare._core.design import Design
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference, Pair, Verdict, get_difference
from skcompare._core.provenance import EarlyStopping, Provenance, Racing
from skcompare._core.summary import CorrectedScore, Summary
from skcompare._utils.typing import FloatArray
from skcompare.stats._base import Interval
from skcompare.stats._friedman import FriedmanResult
from skcompare.stats._omnibus import Omnibus

#: Maps a difference to its multiplicity-adjusted interval. That takes a root search, and reports
#: show few of them, so records hold this function instead of the intervals.
type IntervalFunction = Callable[[Difference], Interval]


class MetricInfo(NamedTuple):
    """The name and the direction of a metric."""

    name: str
    display_name: str
    greater_is_better: bool
    #: Whether the scores are the negative of a loss. Reports then show the loss.
    is_negated: bool

    @property
    def display_sign(self) -> int:
        """The factor that converts a score or a difference to its displayed value."""
        return -1 if self.is_negated else 1

    @property
    def class_display_name(self) -> str:
        """The display name without the type of average, which a single class does not have."""
        return re.sub(r"\b(macro|micro|(?<!-)weighted) ", "", self.display_name)


class MethodDetails(NamedTuple):
    """The key and the arguments of a passage on a test, for the methods paragraph."""

    code: str
    values: Mapping[str, Any] = {}


@dataclass(frozen=True, kw_only=True)
class TestInfo:
    """The test and the multiplicity correction that were applied."""

    name: str
    display_name: str
    details: MethodDetails | None
    alpha: float
    #: None unless the test draws resamples.
    n_resamples: int | None
    #: Whether claims about a margin used a t-test of the mean instead of this test.
    has_margin_test: bool
    correction_name: str | None
    #: Whether the verdicts follow from the critical difference in mean rank.
    uses_mean_ranks: bool
    #: Whether the estimand is the conditional generalization error, and not the expected one.
    is_conditional: bool
    #: A diagnostic that is also emitted as a warning, for users who read only the p-value.
    warning: Diagnostic | None


@dataclass(frozen=True, kw_only=True)
class DesignInfo:
    """The design and the schedule, as far as a report describes them."""

    design: Design
    #: Such as "5-fold cross-validation".
    name: str
    #: What one score summarizes: "split", "run" or "data set".
    score_unit: str
    #: Whether the scores with one index are paired across models.
    is_paired: bool
    #: Whether the models come from a search or a race, whose report lists contenders only.
    is_search: bool
    horizon: int
    stopping: EarlyStopping | None
    #: Its `metric` is the display name.
    racing: Racing | None


class Contenders(NamedTuple):
    """The models that may be truly best, and a bound on the regret of selecting the first."""

    models: tuple[str, ...]
    regret_bound: float
    #: Whether models were also excluded for being significantly below the average.
    uses_average_test: bool
    #: Includes the pair of each model with the best-scoring one.
    pairs: Mapping[Pair, Difference]
    #: For a model minus the best-scoring one. The interval includes zero for contenders only.
    get_interval: IntervalFunction


@dataclass(frozen=True)
class SliceResults:
    """The results on all classes, or on all subgroups. They share one multiplicity correction."""

    pairs: tuple[Difference, ...] = ()
    #: By class or subgroup, and then by model.
    summaries: Mapping[Any, Mapping[str, Summary]] = field(default_factory=dict)
    #: The classes or subgroups that could not be scored.
    untested: tuple[Any, ...] = ()
    #: For subgroups, the adjusted test that a pair's difference is the same in all of them.
    interactions: Mapping[Pair, Omnibus] = field(default_factory=dict)
    #: None unless these results were requested.
    get_interval: IntervalFunction | None = None


@dataclass(frozen=True, kw_only=True)
class MetricComparison:
    """The inference on one metric. Its pairs share one multiplicity correction."""

    metric: MetricInfo
    test: TestInfo
    design: DesignInfo
    provenance: Provenance
    #: The best model first.
    summaries: Mapping[str, Summary]
    #: By model, an array of shape (n_runs, n_splits).
    scores: Mapping[str, FloatArray]
    #: For a model whose scores are means over runs, the standard deviation behind each score.
    run_sds: Mapping[str, FloatArray]
    pairs: Mapping[Pair, Difference]
    #: Equal to `pairs`, except that a report without verdicts has only the pairs with `best`.
    reported_pairs: Mapping[Pair, Difference]
    #: For a large search, tests whether one model is better than another without testing all pairs.
    #: Its correction, unless that is None, is Bonferroni's.
    single_pair_test: Callable[[str, str], bool] | None = None
    #: For a model minus `reference_model`. The interval excludes zero if that is significant.
    get_interval: IntervalFunction
    #: The baseline, or else the best model; and the verdict on each other model against it.
    reference_model: str
    verdicts: Mapping[str, Verdict]
    omnibus: Omnibus | None
    #: None with a baseline and several other models, where they are computed on request.
    contenders: Contenders | None
    classes: SliceResults = field(default_factory=SliceResults)
    subgroups: SliceResults = field(default_factory=SliceResults)
    diagnostics: tuple[Diagnostic, ...] = ()
    #: The most useful action, if the selected model is not significantly the best.
    next_step: Diagnostic | None = None
    #: Of `best`. Only for the first metric of a search or a race that has predictions.
    corrected_score: CorrectedScore | None = None

    @property
    def best(self) -> str:
        """The model with the best mean score, or the best mean rank on several data sets."""
        return next(iter(self.summaries))

    @property
    def selected_model(self) -> str:
        """With a baseline: the best model that is significantly better, or else the baseline.

        A model that a race eliminated is selected over the baseline only if it is `best`. Without a
        baseline, `reference_model` takes the role of the baseline.
        """
        eliminated = self.eliminated_after.keys() - {self.best}
        better = (model for model, verdict in self.verdicts.items() if verdict == "better")
        return next((model for model in better if model not in eliminated), self.reference_model)

    @property
    def eliminated_after(self) -> dict[str, int]:
        """The number of evaluated splits of each model that a race eliminated."""
        n_splits = {model: runs.shape[1] for model, runs in self.scores.items()}
        max_splits = max(n_splits.values())
        return {model: count for model, count in n_splits.items() if count < max_splits}

    @property
    def has_all_pairs(self) -> bool:
        """Whether every pair of models is compared, and not only the pairs with a baseline."""
        return len(self.pairs) == comb(len(self.summaries), 2)

    @property
    def critical_difference(self) -> float | None:
        """The critical difference in mean rank: Nemenyi's, or with a baseline Bonferroni-Dunn's.

        None unless `omnibus` is Friedman's test.
        """
        if not isinstance(test := self.omnibus, FriedmanResult):
            return None
        if self.has_all_pairs:
            return test.critical_difference
        return test.baseline_critical_difference

    @property
    def slices(self) -> dict[str, SliceResults]:
        """The requested slice results, by the field of `Difference` that names a slice."""
        by_field = {"label": self.classes, "subgroup": self.subgroups}
        return {name: results for name, results in by_field.items() if results.get_interval}

    @property
    def all_pairs(self) -> list[Difference]:
        """The pairs on all samples, followed by those on each class and each subgroup."""
        return [*self.pairs.values(), *self.classes.pairs, *self.subgroups.pairs]

    @property
    def regressed_slices(self) -> list[Difference]:
        """The pairs on slices, ordered so that `a` is significantly worse and not non-inferior.

        Empty without a margin.
        """
        regressed = []
        for pair in (*self.classes.pairs, *self.subgroups.pairs):
            is_worse = pair.is_behind if pair.beyond_margin else pair.verdict == "worse"
            if pair.margin is not None and (pair.beyond_margin or pair.verdict != "inconclusive"):
                regressed.append(pair if is_worse else pair.mirror())
        return [pair for pair in regressed if not pair.not_worse]

    @property
    def closest_pair(self) -> Difference:
        """The only pair, or else the pair of `reference_model` with the best other model.

        Of several pairs, `a` is `reference_model` if `reports_contenders`, and otherwise `b` is.
        """
        if len(self.pairs) == 1:
            return next(iter(self.pairs.values()))
        pair = self.get_reference_pairs(2)[0]
        return pair.mirror() if self.reports_contenders else pair

    @property
    def reports_contenders(self) -> bool:
        """Whether a report marks the contenders instead of giving verdicts."""
        return self.contenders is not None and len(self.summaries) > 2

    @property
    def has_sole_contender(self) -> bool:
        """Whether exactly one of three or more models is a contender."""
        return self.reports_contenders and bool(self.contenders and not self.contenders.models[1:])

    def is_contender(self, model: str) -> bool:
        """Return whether `model` is known to be among the contenders."""
        return self.contenders is not None and model in self.contenders.models

    def get_label(self, model: str) -> str:
        """Return the name of `model` in a sentence, such as "#3" for a candidate of a search."""
        indices = self.provenance.candidate_indices
        return f"#{indices[model]}" if indices else model

    def get_pair(self, a: str, b: str) -> Difference:
        """Return the comparison of `a` with `b`, in this order; KeyError if it is untested."""
        return get_difference(self.pairs, a, b)

    def get_reported_pair(self, a: str, b: str) -> Difference:
        """Return the comparison of `a` with `b`, one of which is `reference_model`.

        Unlike `get_pair`, this never triggers the tests of all pairs.
        """
        return get_difference(self.reported_pairs, a, b)

    def get_reference_pairs(self, max_models: int) -> list[Difference]:
        """Return each of the `max_models` best models minus `reference_model`, except itself."""
        reference = self.reference_model
        others = (model for model in islice(self.summaries, max_models) if model != reference)
        return [self.get_reported_pair(model, reference) for model in others]

    def get_adjusted_difference(self, model: str) -> tuple[Difference, Interval]:
        """Return `model` minus `reference_model`, with its multiplicity-adjusted interval.

        If `reports_contenders`, it is the interval that includes zero for the contenders only.
        """
        if self.reports_contenders:
            assert self.contenders is not None
            return self.get_difference_to_best(model, self.contenders)
        pair = self.get_reported_pair(model, self.reference_model)
        return pair, self.get_interval(pair)

    def get_difference_to_best(
        self, model: str, contenders: Contenders
    ) -> tuple[Difference, Interval]:
        """Return `model` minus `best`, with the interval that matches `contenders`."""
        pair = get_difference(contenders.pairs, model, self.best)
        return pair, contenders.get_interval(pair)

    def get_slice_pairs(self, slices: SliceResults, models: Collection[str]) -> list[Difference]:
        """Return each of `models` minus `reference_model`, on each slice in `slices`."""
        reference = self.reference_model
        ordered = (pair.mirror() if pair.a == reference else pair for pair in slices.pairs)
        return [pair for pair in ordered if pair.b == reference and pair.a in models]

    def is_significantly_better(self, a: str, b: str) -> bool:
        """Return whether `a` is significantly better than `b`, simultaneously for all pairs.

        A model that is not a contender is worse than some model, which is identified only if there
        is a sole contender. The result is False for a pair that is untested or equivalent.
        """
        if self.reports_contenders and self.is_contender(b):
            return False
        if a == self.best and self.has_sole_contender:
            return self.get_reported_pair(a, b).verdict != "equivalent"
        if self.single_pair_test:
            return self.single_pair_test(a, b)
        is_tested = self.has_all_pairs or self.reference_model in (a, b)
        return is_tested and self.get_pair(a, b).verdict == "better"

"""The opening sentences of a report: the recommended model, its significance, and the next step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.options import Options
from skcompare._report.messages import format_message
from skcompare._report.number_format import (
    MIN_RELEVANT_FIT_TIME,
    NumberFormat,
    format_confidence_level,
    format_pvalue_clause,
    format_ratio,
)
from skcompare._utils.text import format_list

_MAX_LISTED_MODELS = 4
_MAX_LISTED_REGRESSIONS = 4
# Odds between this value and its reciprocal are reported as even.
_MAX_EVEN_ODDS = 1.5


def build_conclusions(comparisons: Sequence[MetricComparison], options: Options) -> list[str]:
    """Return one paragraph per metric: a full conclusion for the first, and brief ones after."""
    primary, *secondary = (ConclusionWriter(comparison, options) for comparison in comparisons)
    paragraphs = [primary.write_full(), *(writer.write_brief() for writer in secondary)]
    return [" ".join(sentences) for sentences in paragraphs]


class ConclusionWriter:
    """Writer of the sentences that state the result of the comparison on one metric."""

    def __init__(self, comparison: MetricComparison, options: Options) -> None:
        self._comparison = comparison
        self._options = options
        self._number_format = NumberFormat.from_comparison(comparison)
        self._metric_name = comparison.metric.display_name
        self._best_name = self._format_name(comparison.best)

    def write_full(self) -> list[str]:
        """Return the sentences that recommend a model. The first one is self-contained."""
        comparison = self._comparison
        if len(comparison.summaries) == 1:
            return [
                f"Pick {self._best_name}, the only model with a result.",
                *self._describe_corrected_score(),
            ]
        if len(comparison.summaries) == 2:
            sentences = self._describe_two_models()
        elif self._options.baseline is not None:
            sentences = self._describe_baseline_comparison()
        else:
            sentences = self._describe_many_models()
        advice = [format_message(comparison.next_step)] if comparison.next_step else []
        regressions = self._describe_slice_regressions()
        return [*sentences, *self._describe_corrected_score(), *regressions, *advice]

    def _describe_corrected_score(self) -> Iterator[str]:
        """Yield the sentence on the score of the best candidate of a search, if there is one."""
        if corrected := self._comparison.corrected_score:
            estimate, interval = corrected
            number_format = self._number_format.adapt_to_magnitude(estimate)
            level = format_confidence_level(self._options.alpha)
            yield (
                f"Corrected for selection, the {self._metric_name} of {self._best_name} is "
                f"{number_format.format_score(estimate)} ({level} CI "
                f"{number_format.format_score_interval(interval)})."
            )

    def write_brief(self) -> list[str]:
        """Return one sentence without a recommendation, followed by any slice regressions."""
        comparison = self._comparison
        if len(comparison.summaries) == 1:
            clause = f"only {self._best_name} has a result"
        elif len(comparison.summaries) == 2:
            clause = self._summarize_two_models()
        elif self._options.baseline is not None:
            clause = self._summarize_baseline_verdicts()
        else:
            clause = self._summarize_many_models()
        return [f"In {self._metric_name}, {clause}.", *self._describe_slice_regressions()]

    # Two models

    def _describe_two_models(self) -> Iterator[str]:
        """Yield the full conclusion for a comparison of exactly two models."""
        (tested_pair,) = self._comparison.pairs.values()
        best_model, other_model = self._comparison.summaries
        pair = self._comparison.get_pair(best_model, other_model)

        if pair.verdict == "equivalent":
            yield from self._describe_equivalence(pair)
        elif pair.verdict == "better" and _is_estimate_better(pair):
            yield self._describe_significant_pair(pair)
            yield from self._describe_practical_significance(pair)
        elif pair.verdict != "inconclusive":
            # The test can favor the model with the worse score.
            yield self._describe_significant_pair(
                pair if pair.verdict == "better" else pair.mirror()
            )
        elif one_sided_pair := _orient_to_alternative(tested_pair):
            yield from self._describe_one_sided_test(one_sided_pair)
        else:
            yield from self._describe_inconclusive_pair(pair)

    def _describe_equivalence(self, pair: Difference) -> Iterator[str]:
        """Yield the sentences for an equivalent `pair`, whose `a` is the best model."""
        yield (
            f"Pick either: {self._best_name} and {self._format_name(pair.b)} are equivalent in "
            f"{self._metric_name}, within the margin of {pair.margin:g} "
            f"({self._format_margin_interval(pair)})."
        )
        if pair.adjusted_pvalue <= self._options.alpha:
            is_negligible = abs(pair.estimate) < (pair.margin or 0)
            remark = ", but too small to matter" if is_negligible else ""
            yield (
                f"The lead of {self._best_name}, {self._format_magnitude(pair)}, is significant "
                f"({self._format_pvalue(pair)}){remark}."
            )
        yield from self._describe_faster_model([pair.b])

    def _describe_significant_pair(self, pair: Difference) -> str:
        """Return the sentence for a `pair` whose test finds `a` significantly better.

        A rank test, or a test of the first fold, can disagree with the sign of the estimate.
        """
        name_a, name_b = self._format_names(pair)
        pvalue = self._format_pvalue(pair)
        if _is_estimate_better(pair):
            return (
                f"Pick {name_a}, which is better than {name_b} in {self._metric_name} by "
                f"{self._format_magnitude(pair)} ({pvalue})."
            )
        remark = ", by more than the margin" if pair.is_behind and pair.beyond_margin else ""
        statistic = "mean" if pair.is_behind else "pseudo-median"
        return (
            f"The test finds {name_a} better than {name_b} in {self._metric_name} ({pvalue}), but "
            f"{name_b} has the better {statistic}{remark}, so look at the scores before you pick."
        )

    def _describe_practical_significance(self, pair: Difference) -> Iterator[str]:
        """Yield whether the difference significantly exceeds the margin, if `pair` has one."""
        noun = "lead" if pair.pseudo_median is None else "mean lead"
        if pair.margin and pair.beyond_margin:
            yield f"The {noun} is shown to exceed the margin of {pair.margin:g}, so it matters."
        elif pair.margin:
            yield f"Whether the {noun} is more than the margin of {pair.margin:g} is still open."

    def _describe_one_sided_test(self, pair: Difference) -> Iterator[str]:
        """Yield the sentences for a non-significant test of whether `pair.a` is better."""
        name_a, name_b = self._format_names(pair)
        if pair.not_worse_pvalue is not None:
            yield (
                f"{name_a} is {'' if pair.not_worse else 'not '}shown to be non-inferior to "
                f"{name_b} in {self._metric_name}, with a margin of {pair.margin:g} "
                f"({format_pvalue_clause(pair.not_worse_pvalue, self._options.alpha)})."
            )
        yield (
            f"The data do not show that {name_a} is better than {name_b} in {self._metric_name} "
            f"({self._format_pvalue(pair)})."
        )
        yield f"If you must pick, {self._best_name} has the better score."

    def _describe_inconclusive_pair(self, pair: Difference) -> Iterator[str]:
        """Yield the sentences for an inconclusive two-sided `pair`, whose `a` is the best model."""
        other_name = self._format_name(pair.b)
        if pair.estimate:
            yield (
                f"Pick {self._best_name} if you must: it leads {other_name} in {self._metric_name} "
                f"by {self._format_magnitude(pair)}, but that may be noise "
                f"({self._format_pvalue(pair)})."
            )
        else:
            yield (
                f"Pick either: {self._best_name} and {other_name} tie in {self._metric_name}, "
                "which is no proof that they are equal."
            )
        yield from self._describe_regret_bound()
        yield from self._describe_odds(pair)
        yield from self._describe_margin_tests(pair)
        yield from self._describe_faster_model([pair.b])

    def _describe_margin_tests(self, pair: Difference) -> Iterator[str]:
        """Yield the significant result, if any, of the margin tests of an inconclusive `pair`."""
        if pair.beyond_margin:
            worse_name = self._format_name(pair.a if pair.is_behind else pair.b)
            yield (
                f"But on average {worse_name} is behind by more than the margin of {pair.margin:g}."
            )
        elif pair.not_worse or pair.not_better:
            name_a, name_b = self._format_names(pair if pair.not_worse else pair.mirror())
            yield (
                f"{name_a} is shown not to be worse than {name_b} by {pair.margin:g} or more "
                f"({self._format_margin_interval(pair)})."
            )

    def _summarize_two_models(self) -> str:
        """Return the clause of the brief conclusion for exactly two models."""
        (pair,) = self._comparison.pairs.values()
        one_sided_pair = _orient_to_alternative(pair)
        if pair.verdict == "worse" or (pair.verdict != "better" and pair.lead < 0):
            pair = pair.mirror()
        name_a, name_b = self._format_names(pair)
        pvalue = self._format_pvalue(pair)
        if pair.verdict == "equivalent":
            return f"the two are equivalent, within the margin of {pair.margin:g}"
        if pair.verdict == "better" and _is_estimate_better(pair):
            return f"{name_a} is better than {name_b} by {self._format_magnitude(pair)} ({pvalue})"
        if pair.verdict == "better":
            statistic = "mean" if pair.is_behind else "pseudo-median"
            return (
                f"the test finds {name_a} better ({pvalue}), but {name_b} has the better "
                f"{statistic}"
            )
        if one_sided_pair:
            name_a, name_b = self._format_names(one_sided_pair)
            qualifier = "non-inferior, but is " if one_sided_pair.not_worse else ""
            return f"{name_a} is {qualifier}not shown to be better than {name_b} ({pvalue})"
        if not pair.estimate:
            return "the two tie"
        return f"{name_a} leads by {self._format_magnitude(pair)}, but that may be noise ({pvalue})"

    # Three or more models, without a baseline

    def _describe_many_models(self) -> Iterator[str]:
        """Yield the full conclusion for three or more models without a baseline."""
        comparison = self._comparison
        assert comparison.contenders is not None
        _, *other_contenders = comparison.contenders.models
        runner_up = list(comparison.summaries)[1]
        noun = "candidates" if comparison.design.is_search else "models"
        scope = f"{len(comparison.summaries):,} {noun} in {self._metric_name}"
        if not other_contenders:
            pair = comparison.get_reported_pair(comparison.best, runner_up)
            yield f"Pick {self._best_name}, which is shown to be the best of {scope}."
            if pair.lead > 0:
                yield (
                    f"It leads the runner-up, {self._format_name(runner_up)}, by "
                    f"{self._format_magnitude(pair)}."
                )
        else:
            pair = comparison.get_reported_pair(comparison.best, other_contenders[0])
            best_score = comparison.summaries[comparison.best].mean
            verb = "ties for" if comparison.summaries[runner_up].mean == best_score else "comes"
            yield (
                f"Pick {self._best_name} if you must: it {verb} first of {scope}, but "
                f"{self._format_model_list(other_contenders)} may be as good or better."
            )
            yield from self._describe_regret_bound()
            if pair.margin and comparison.contenders.regret_bound < pair.margin:
                yield f"That is within the margin of {pair.margin:g}."
            yield from self._describe_odds(pair, self._format_name(other_contenders[0]))
        equivalent_models = self._get_models_with_verdict("equivalent")
        if equivalent_models:
            names = self._format_model_list(equivalent_models)
            yield f"It is equivalent to {names}, {self._format_margin_clause()}."
        yield from self._describe_faster_model([*equivalent_models, *other_contenders])

    def _summarize_many_models(self) -> str:
        """Return the clause of the brief conclusion for three or more models without a baseline."""
        assert self._comparison.contenders is not None
        _, *other_contenders = self._comparison.contenders.models
        if not other_contenders:
            return f"{self._best_name} is shown to be the best"
        names = self._format_model_list(other_contenders)
        return f"{self._best_name} leads, but {names} may be as good or better"

    # Three or more models, with a baseline

    def _describe_baseline_comparison(self) -> Iterator[str]:
        """Yield the full conclusion for three or more models with a baseline."""
        comparison = self._comparison
        baseline_name = self._format_name(comparison.reference_model)
        selected_model = comparison.selected_model
        if comparison.verdicts.get(selected_model) == "better":
            pair = comparison.get_reported_pair(selected_model, comparison.reference_model)
            yield (
                f"Pick {self._format_name(selected_model)}, which is better than the baseline "
                f"{baseline_name} in {self._metric_name} by {self._format_magnitude(pair)}."
            )
            better_models = self._get_models_with_verdict("better")
            if other_models := [model for model in better_models if model != selected_model]:
                yield f"The baseline also loses to {self._format_model_list(other_models)}."
        elif comparison.closest_pair._tested_side < 0:
            yield (
                f"The test asks only which are worse in {self._metric_name}: "
                f"{self._summarize_baseline_verdicts()}."
            )
            yield f"If you must pick, {self._best_name} has the best score."
            return
        else:
            yield from self._describe_retained_baseline()
        if equivalent_models := self._get_models_with_verdict("equivalent"):
            names = self._format_model_list(equivalent_models)
            yield f"The baseline is equivalent to {names}, {self._format_margin_clause()}."

    def _describe_retained_baseline(self) -> Iterator[str]:
        """Yield the recommendation to keep the baseline, when no model is selected over it."""
        comparison = self._comparison
        baseline_name = self._format_name(comparison.reference_model)
        pair = comparison.closest_pair
        difference_clause = f"{self._best_name} leads it by {self._format_magnitude(pair)}"
        is_baseline_best = comparison.best == comparison.reference_model
        is_significant = pair.adjusted_pvalue <= self._options.alpha
        if not is_baseline_best and is_significant and pair.verdict == "equivalent":
            yield f"Keep the baseline {baseline_name}, unless a gap under the margin matters."
            yield f"In {self._metric_name}, {difference_clause}, which is significant."
            return
        yield (
            f"Keep the baseline {baseline_name}: no model is shown to be better in "
            f"{self._metric_name}."
        )
        if not is_baseline_best and pair.estimate:
            yield f"{difference_clause}."
            yield from self._describe_odds(pair)

    def _summarize_baseline_verdicts(self) -> str:
        """Return a clause that lists the models by their verdict against the baseline."""
        verbs = {"better": "loses to", "worse": "beats", "equivalent": "is equivalent to"}
        clauses = [
            f"{verb} {self._format_model_list(models)}"
            for verdict, verb in verbs.items()
            if (models := self._get_models_with_verdict(verdict))
        ]
        predicate = "; it ".join(clauses) or "is not shown to differ from any model"
        if self._get_models_with_verdict("equivalent"):
            predicate += f", {self._format_margin_clause()}"
        return f"the baseline {self._format_name(self._comparison.reference_model)} {predicate}"

    # Supplementary sentences

    def _describe_regret_bound(self) -> Iterator[str]:
        """Yield the confidence bound on how much worse the best-scoring model can be.

        Yield nothing if the bound is zero, and a sentence without a number if it is infinite.
        """
        comparison = self._comparison
        assert comparison.contenders is not None
        regret_bound = comparison.contenders.regret_bound
        if regret_bound == inf:
            yield "There is too little to say how far behind it could be."
        elif regret_bound:
            # After a tie of two models, the preceding sentence gives "it" no antecedent.
            is_tied_pair = len(comparison.summaries) == 2 and not comparison.closest_pair.estimate
            name = self._best_name if is_tied_pair else "it"
            bound = self._number_format.format_number(regret_bound)
            qualifier = " on average" if comparison.test.has_margin_test else ""
            yield f"At worst {name} is {bound} behind{qualifier}."

    def _describe_odds(self, pair: Difference, other_name: str = "") -> Iterator[str]:
        """Yield the odds that `pair.a` is better, naming `pair.b` as `other_name` if given.

        Yield nothing if the odds favor `pair.b`, or if they are about even and the estimate is
        zero.
        """
        odds = pair._odds
        qualifier = other_name and f" over {other_name}"
        if odds >= 100:
            yield f"The odds lean strongly its way{qualifier}."
        elif odds >= _MAX_EVEN_ODDS:
            yield f"The odds lean its way{qualifier}, about {format_ratio(odds)} to 1."
        elif pair.estimate and odds > 1 / _MAX_EVEN_ODDS:
            yield f"The odds{other_name and f' of it and {other_name}'} are about even."

    def _describe_faster_model(self, models: Sequence[str]) -> Iterator[str]:
        """Yield a sentence on the fastest of `models`, if it halves the best model's fit time.

        Yield nothing if that time is under `MIN_RELEVANT_FIT_TIME`, or if the faster model is not
        non-inferior and its loss has no finite bound.
        """
        comparison = self._comparison
        fit_times = {model: comparison.summaries[model].fit_time or inf for model in models}
        best_fit_time = comparison.summaries[comparison.best].fit_time or 0.0
        fastest_model = min(fit_times, key=fit_times.__getitem__, default=None)
        if fastest_model is None or best_fit_time < MIN_RELEVANT_FIT_TIME:
            return
        if 2 * fit_times[fastest_model] > best_fit_time:
            return
        speedup = format_ratio(best_fit_time / fit_times[fastest_model])
        clause = f"{self._format_name(fastest_model)} fits {speedup} times as fast"
        if fastest_model == comparison.reference_model:
            # Differences are relative to the reference model, which here is the faster baseline.
            pair, interval = comparison.get_adjusted_difference(comparison.best)
            pair, interval = pair.mirror(), interval.mirror()
        else:
            pair, interval = comparison.get_adjusted_difference(fastest_model)
        max_loss = -interval.low if comparison.metric.greater_is_better else interval.high
        if pair.not_worse:
            yield f"{clause}, and is as good, within the margin."
        elif max_loss < inf:
            yield f"{clause}, and is at worst {self._number_format.format_number(max_loss)} behind."

    def _describe_slice_regressions(self) -> Iterator[str]:
        """Yield the slices in which a model is significantly worse and not non-inferior.

        The overall result must not hide these regressions. A model that is also significantly worse
        overall is omitted. At most `_MAX_LISTED_REGRESSIONS` sentences are yielded, and none
        without a margin.
        """
        comparison = self._comparison
        regressions: dict[tuple[str, str, bool | None], list[Difference]] = defaultdict(list)
        for pair in comparison.regressed_slices:
            if comparison.get_pair(pair.a, pair.b).verdict != "worse":
                regressions[pair.a, pair.b, pair.beyond_margin].append(pair)
        for slice_pairs in list(regressions.values())[:_MAX_LISTED_REGRESSIONS]:
            number_format = NumberFormat.from_comparison(comparison, slice_pairs)
            slices = format_list(
                f"{pair.where} (by {number_format.format_number(abs(pair.difference))})"
                for pair in slice_pairs
            )
            qualifier = "by" if slice_pairs[0].beyond_margin else "by what may be"
            name_a, name_b = self._format_names(slice_pairs[0])
            yield f"But {name_a} is worse than {name_b} {qualifier} more than the margin {slices}."

    # Sentence fragments

    def _get_models_with_verdict(self, verdict: str) -> list[str]:
        """Return the models that have this `verdict` against the reference model."""
        return [model for model, actual in self._comparison.verdicts.items() if actual == verdict]

    def _format_name(self, model: str) -> str:
        """Return the label of `model`, quoted if it contains a space or a comma."""
        label = self._comparison.get_label(model)
        return f"'{label}'" if " " in label or "," in label else label

    def _format_names(self, pair: Difference) -> tuple[str, str]:
        """Return the formatted names of `pair.a` and `pair.b`."""
        return self._format_name(pair.a), self._format_name(pair.b)

    def _format_model_list(self, models: Sequence[str]) -> str:
        """Return the names of `models`, or their count if it exceeds `_MAX_LISTED_MODELS`."""
        if len(models) > _MAX_LISTED_MODELS:
            return f"{len(models):,} others"
        return format_list(map(self._format_name, models))

    def _format_magnitude(self, pair: Difference) -> str:
        """Format the absolute estimate of `pair`, prefixed by "typically" for a pseudo-median."""
        magnitude = self._number_format.format_number(abs(pair.estimate))
        return magnitude if pair.pseudo_median is None else f"typically {magnitude}"

    def _format_pvalue(self, pair: Difference) -> str:
        """Format the adjusted p-value of `pair` as a clause."""
        return format_pvalue_clause(pair.adjusted_pvalue, self._options.alpha)

    def _format_margin_clause(self) -> str:
        """Return the phrase "within the margin of ..." for the metric."""
        return f"within the margin of {self._options.get_margin(self._comparison.metric.name):g}"

    def _format_margin_interval(self, pair: Difference) -> str:
        """Format the margin interval of `pair`, with the sign used in the leaderboard."""
        if pair.a == self._comparison.reference_model:
            pair = pair.mirror()
        assert pair.margin_interval is not None
        interval = self._number_format.format_difference_interval(pair.margin_interval)
        return f"{format_confidence_level(2 * self._options.alpha)} interval {interval}"


def _is_estimate_better(pair: Difference) -> bool:
    """Return whether the estimate favors `pair.a`, and the mean does not favor `pair.b`."""
    return pair.lead > 0 and not pair.is_behind


def _orient_to_alternative(pair: Difference) -> Difference | None:
    """Order `pair` so that the alternative hypothesis is "`a` is better"; None if two-sided."""
    if not pair._tested_side:
        return None
    return pair if pair._tested_side > 0 else pair.mirror()

"""The most useful action for a user whose comparison is inconclusive."""

from collections.abc import Sequence

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._inference.analysis import Analysis


def suggest_next_step(
    analysis: Analysis, comparison: MetricComparison, pairs: Sequence[Difference]
) -> Diagnostic | None:
    """Return the advice for the first undecided one of `pairs`, or None if there is none.

    `pairs` compares the best models with the reference model of `comparison`, the best first. Pairs
    with a difference of zero are skipped. If more data would not help, the advice is to set a
    margin, or None if one is set. A search that reports contenders gets "compare_contenders"
    instead of other advice. A race gets None, unless it neither reports contenders nor eliminated a
    model.
    """
    # After a race, the regret bound already states how much is at stake.
    if analysis.results.racing and (comparison.reports_contenders or comparison.eliminated_after):
        return None
    undecided = [pair for pair in _select_undecided(comparison, pairs) if pair.difference]
    if not undecided:
        return None
    advice = analysis.suggest_more_data(undecided[0])
    if not (advice or analysis.margin):
        # A single number would be the margin of every metric, whatever its units.
        needs_dict = len(analysis.results.metrics) > 1
        advice = Diagnostic(
            "set_margin", {"metric": analysis.metric_name, "needs_dict": needs_dict}
        )
    if advice and analysis.results.is_search and comparison.reports_contenders:
        return Diagnostic("compare_contenders")
    return advice


def _select_undecided(
    comparison: MetricComparison, pairs: Sequence[Difference]
) -> list[Difference]:
    """Return those `pairs` whose outcome could still change the selected model."""
    if comparison.reports_contenders:
        return [p for p in pairs if comparison.is_contender(p.a) and p.verdict != "equivalent"]
    if "better" in comparison.verdicts.values():  # A model beats the baseline, and is selected.
        return []
    inconclusive = [p for p in pairs if p.verdict == "inconclusive" and not p.is_non_inferior]
    undecided = [pair for pair in inconclusive if pair._favours_alternative]
    if len(comparison.summaries) > 2:  # The conclusion names only the best model and the baseline.
        return [pair for pair in undecided if pair.a == comparison.best]
    return undecided

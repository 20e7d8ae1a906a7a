"""The entry point of inference: from the analysis of one metric to its `MetricComparison`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference, Pair
from skcompare._core.metric_comparison import (
    DesignInfo,
    IntervalFunction,
    MetricComparison,
    TestInfo,
)
from skcompare._inference.adjusted_intervals import HolmIntervals, get_unadjusted_interval
from skcompare._inference.analysis import Analysis
from skcompare._inference.large_searches import BonferroniTests, is_large_search
from skcompare._inference.next_step import suggest_next_step
from skcompare._inference.pairwise import LazyPairwiseResults, PairwiseResults
from skcompare._inference.score_diagnostics import diagnose_scores
from skcompare._inference.selection import find_contenders
from skcompare._inference.selection_bias import correct_selected_score
from skcompare._inference.slices import add_slices, check_slices
from skcompare._inference.summaries import summarize_models
from skcompare.metrics._display_names import get_display_name
from skcompare.stats._multiple_comparisons import CORRECTIONS

# Diagnostics cover the pairs of this many of the best models.
_MAX_DIAGNOSED_MODELS = 20


def compare_models(analysis: Analysis) -> MetricComparison:
    """Summarize the models of `analysis`, test their pairs and slices, and add diagnostics.

    `contenders` is None with a baseline and over two models. Raise ValueError if `per_class` or
    `by` cannot be computed.
    """
    check_slices(analysis)
    comparison = _test_pairs(analysis)
    if analysis.options.baseline is None or len(comparison.summaries) == 2:
        comparison = replace(comparison, contenders=find_contenders(analysis, comparison))
    if _has_selection_bias(analysis, comparison):
        corrected_score = correct_selected_score(analysis, comparison.best)
        comparison = replace(comparison, corrected_score=corrected_score)

    reference_pairs = comparison.get_reference_pairs(_MAX_DIAGNOSED_MODELS)
    pairs = list(comparison.pairs.values()) if len(comparison.pairs) == 1 else reference_pairs
    diagnostics = *diagnose_scores(analysis, comparison.summaries), *_diagnose_test(analysis, pairs)
    next_step = suggest_next_step(analysis, comparison, reference_pairs)
    return add_slices(replace(comparison, diagnostics=diagnostics, next_step=next_step), analysis)


def _has_selection_bias(analysis: Analysis, comparison: MetricComparison) -> bool:
    """Return whether a search with predictions selected `comparison.best` on this metric."""
    results = analysis.results
    is_first_metric = analysis.metric_name == next(iter(results.metrics))
    is_finisher = comparison.best not in comparison.eliminated_after
    return results.is_search and results.has_predictions and is_first_metric and is_finisher


def _test_pairs(analysis: Analysis) -> MetricComparison:
    """Return the summaries and the pairs of `analysis`, without contenders, slices or notes.

    In a search of over two models without a baseline or a margin, only the pairs with the best
    model are tested now, and `pairs` is lazy.
    """
    options = analysis.options
    test_info = _build_test_info(analysis)
    summaries = summarize_models(analysis)
    best = next(iter(summaries))
    reference_model = best if options.baseline is None else options.baseline

    pairs: Mapping[Pair, Difference]
    is_plain_search = (
        analysis.results.is_search and options.baseline is None and analysis.margin is None
    )
    if is_plain_search and len(summaries) > 2:
        # The report shows no verdicts, and only verdicts need the correction for all pairs.
        pairs = LazyPairwiseResults(analysis)
        reported = PairwiseResults(analysis, baseline=best)
    else:
        pairs = reported = PairwiseResults(analysis)
    single_pair_test = None
    if is_plain_search and is_large_search(analysis):
        is_corrected = options.correction is not None
        tests = BonferroniTests(analysis, options.alpha, options.alternative, is_corrected)
        single_pair_test = tests.is_better
    verdicts = reported.get_verdicts(reference_model)
    get_interval: IntervalFunction = get_unadjusted_interval
    if len(reported) > 1:
        is_corrected = test_info.correction_name is not None
        get_interval = HolmIntervals(reported.values(), options.alpha, is_corrected)

    run_spreads = analysis.metric_scores.run_spreads
    return MetricComparison(
        metric=analysis.metric_info,
        test=test_info,
        design=_build_design_info(analysis),
        provenance=analysis.results.provenance,
        summaries=summaries,
        scores=analysis.metric_scores.scores,
        run_sds={model: spread.sd_by_unit for model, spread in run_spreads.items()},
        pairs=pairs,
        reported_pairs=reported,
        single_pair_test=single_pair_test,
        get_interval=get_interval,
        reference_model=reference_model,
        verdicts={model: verdicts[model] for model in summaries if model != reference_model},
        omnibus=analysis.run_omnibus_test() if len(summaries) > 2 else None,
        contenders=None,
    )


def _build_test_info(analysis: Analysis) -> TestInfo:
    """Return the facts that a report states on the test and the correction of `analysis`."""
    test, correction = analysis.test, analysis.options.correction
    correction_name = correction and CORRECTIONS[correction]
    return TestInfo(
        name=test.name,
        display_name=test.display_name,
        details=test.get_details(analysis),
        alpha=analysis.options.alpha,
        n_resamples=analysis.n_resamples if test.is_resampled else None,
        has_margin_test=test.run_margin_test is not None,
        correction_name=test.correction.name if test.correction else correction_name,
        uses_mean_ranks=test.correction is not None,
        is_conditional=test.is_conditional,
        warning=test.caveat if test.warns else None,
    )


def _build_design_info(analysis: Analysis) -> DesignInfo:
    """Return the facts that a report states on the design and the schedule of `analysis`."""
    racing = analysis.results.racing
    return DesignInfo(
        design=analysis.design,
        name=analysis.design_name,
        score_unit=analysis.score_unit,
        is_paired=analysis.is_paired,
        is_search=analysis.results.is_search,
        horizon=analysis.options.forecast_horizon,
        stopping=analysis.results.stopping,
        racing=racing and racing._replace(metric=get_display_name(racing.metric)),
    )


def _diagnose_test(analysis: Analysis, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
    """Yield the diagnostics of the test and of the design on `pairs`, and that on the margin."""
    test = analysis.test
    if test.caveat:
        yield test.caveat
    if test.diagnose:
        yield from test.diagnose(analysis, pairs)
    yield from analysis.diagnose_design(pairs)
    has_several_metrics = len(analysis.results.metrics) > 1
    is_shared = has_several_metrics and not isinstance(analysis.options.margin, Mapping)
    if is_shared and analysis.margin and analysis.max_difference == inf:
        yield Diagnostic("shared_margin", {"margin": float(analysis.margin)})

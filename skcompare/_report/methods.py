"""The methods paragraph for a paper: the design, tests and corrections, with citations."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from skcompare._core.metric_comparison import Contenders, MetricComparison
from skcompare._core.options import MAX_MODELS_FOR_ALL_PAIRS, Options
from skcompare._report.design import describe_design, format_design_phrase
from skcompare._report.method_details import format_method_details
from skcompare._report.number_format import format_confidence_level
from skcompare._utils.text import format_list

_MAX_LISTED_MODELS = 5

_CORRECTION_PHRASES = {
    "Holm": "Holm's method (Holm, 1979)",
    "Bonferroni": "Bonferroni's method (Dunn, 1961)",
    "Hochberg": "Hochberg's method (Hochberg, 1988)",
    "Benjamini-Hochberg": "control of the false discovery rate (Benjamini and Hochberg, 1995)",
    "Benjamini-Yekutieli": "control of the false discovery rate (Benjamini and Yekutieli, 2001)",
    "Nemenyi": "Nemenyi's method (Nemenyi, 1963)",
    "Bonferroni-Dunn": "the Bonferroni-Dunn method (Dunn, 1961)",
}
_OMNIBUS_SENTENCES = {
    "cochran_q": "Cochran's Q (Cochran, 1950) tested whether all models are equally accurate.",
    "friedman": "No pair was said to differ unless Friedman's test (Friedman, 1937), corrected for "
    "ties, was significant; its F form (Iman and Davenport, 1980) is also given.",
}


def build_methods_paragraph(
    comparisons: Sequence[MetricComparison], options: Options, seed: int
) -> str:
    """Return the methods paragraph for `comparisons`, which has one element per metric."""
    sentences = [*_describe_design(comparisons)]
    comparisons_by_test: dict[str, list[MetricComparison]] = {}
    for comparison in comparisons:
        comparisons_by_test.setdefault(comparison.test.display_name, []).append(comparison)
    for test_comparisons in comparisons_by_test.values():
        sentences += _describe_test(test_comparisons, options)
    sentences += _describe_multiple_testing(comparisons, options)
    # With scores alone, no step that the paragraph describes depends on the seed.
    seed_clause = f", with the random seed {seed}" if comparisons[0].design.design.splits else ""
    sentences.append(f"The analysis used skcompare {version('skcompare')}{seed_clause}.")
    return " ".join(sentences)


def _describe_design(comparisons: Sequence[MetricComparison]) -> Iterator[str]:
    """Yield the sentences on the models, the metrics and the evaluation design."""
    metric_names = format_list(comparison.metric.display_name for comparison in comparisons)
    models = list(comparisons[0].scores)
    names = format_list(models) if len(models) <= _MAX_LISTED_MODELS else f"{len(models):,} models"
    yield f"We compared {names} in {metric_names}, {format_design_phrase(comparisons[0])}."
    yield from describe_design(comparisons[0])


def _describe_test(comparisons: Sequence[MetricComparison], options: Options) -> Iterator[str]:
    """Yield the sentences on the test that all `comparisons` share, and on their margin tests."""
    first = comparisons[0]
    metric_names = format_list(comparison.metric.display_name for comparison in comparisons)
    settings = "two-sided" if options.alternative == "two-sided" else "one-sided"
    if first.test.n_resamples:
        max_resamples = max(comparison.test.n_resamples or 0 for comparison in comparisons)
        settings += f", on up to {max_resamples:,} resamples"
    test_name = first.test.display_name
    yield f"Differences in {metric_names} were tested with the {test_name}, {settings}."
    if first.test.details:
        yield format_method_details(first.test.details)
    if first.omnibus:
        yield _OMNIBUS_SENTENCES[first.omnibus.test]
    for comparison in comparisons:
        if (margin := options.get_margin(comparison.metric.name)) is None:
            continue
        scope = f"in {comparison.metric.display_name} within {margin:g}"
        if options.alternative == "two-sided":
            clause = f"Equivalence {scope} was tested by two one-sided tests (Schuirmann, 1987)"
        else:
            clause = f"Non-inferiority {scope} was tested by a one-sided test"
        yield f"{clause}, which goes with a {format_confidence_level(2 * options.alpha)} interval."
        if first.test.has_margin_test:
            yield "That was a t-test of the mean difference, guarded against skew (Hall, 1992)."


def _describe_multiple_testing(
    comparisons: Sequence[MetricComparison], options: Options
) -> Iterator[str]:
    """Yield the sentences on the p-value adjustment, the contenders and the significance level."""
    primary = comparisons[0]
    scope = " within each metric" if len(comparisons) > 1 else ""
    adjustment = (
        f"adjusted{scope} by {_CORRECTION_PHRASES[primary.test.correction_name]}"
        if primary.test.correction_name
        else "not adjusted"
    )
    n_pairs = len(primary.pairs)
    if n_pairs > 1 and (options.baseline or len(primary.summaries) <= MAX_MODELS_FOR_ALL_PAIRS):
        tested_pairs = (
            f"all {n_pairs:,} pairs"
            if options.baseline is None
            else f"the {n_pairs:,} pairs with {options.baseline}"
        )
        yield f"P-values for {tested_pairs} were {adjustment}."
    if primary.classes.pairs:
        yield (
            f"Each class was also tested against the rest, with p-values {adjustment} across "
            "classes."
        )
    if primary.subgroups.pairs:
        yield (
            f"Each subgroup was also tested, with p-values {adjustment} across subgroups, and "
            "Wald's test asked whether the difference varies between them."
        )
    if primary.reports_contenders and primary.test.uses_mean_ranks:
        yield "A model was ruled out as the best if it was shown to be behind the best-ranked one."
    elif primary.contenders and primary.reports_contenders:
        yield from _describe_contender_selection(primary.contenders, options.alpha)
    qualifier = ", before any correction" if n_pairs > 1 else ""
    yield (
        f"The significance level was {options.alpha:g}, and intervals are at "
        f"{format_confidence_level(options.alpha)} confidence{qualifier}."
    )


def _describe_contender_selection(contenders: Contenders, alpha: float) -> Iterator[str]:
    """Yield the sentences on the procedure that selected `contenders` at level `alpha`."""
    level = f"{alpha:g} in all and at most {alpha / 2:g} each"
    if contenders.uses_average_test:
        level = f"{alpha / 2:g} in all"
        yield (
            "To find the contenders, models that were below the average of those left were "
            f"dropped in turn, by one-sided tests at {alpha / 2:g}."
        )
    yield (
        "A model was ruled out as the best where a one-sided test showed it to be behind the "
        "best-scoring one (Gupta, 1965), with Holm's correction for those comparisons only, at "
        f"{level}. Their confidence bounds gave how far that model can trail (Hsu, 1984), "
        "and intervals for the gaps to it are at the level of the last step."
    )

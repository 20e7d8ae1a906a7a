"""The format-independent report and its tables: the leaderboard, slices and appendix."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import pairwise
from platform import python_version
from typing import Literal, NamedTuple

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.options import Options
from skcompare._core.summary import RankIntervals
from skcompare._report.conclusions import build_conclusions
from skcompare._report.design import format_design_phrase, format_fit_count, format_question
from skcompare._report.display import (
    check_max_models,
    format_parameters,
    format_slice_name,
    select_models,
    select_slices,
)
from skcompare._report.number_format import (
    NumberFormat,
    describe_direction,
    format_confidence_level,
    format_fit_time,
    format_pvalue,
    format_pvalue_clause,
)
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_list
from skcompare.stats._friedman import FriedmanResult
from skcompare.stats._multiple_comparisons import CORRECTIONS

# In characters. A longer model name is not used as a column header.
_MAX_HEADER_LENGTH = 30


class ReportColumn(NamedTuple):
    """One column of a report table, with its cells formatted as strings."""

    header: str
    cells: list[str]
    is_numeric: bool = True


class ReportTable(NamedTuple):
    """One table of a report."""

    #: Empty for the leaderboard.
    caption: str
    #: The first column holds the row names.
    columns: list[ReportColumn]
    #: Sentences displayed below the table.
    footnotes: tuple[str, ...] = ()
    #: The row index of the best model, if the rows are models.
    best_row_index: int | None = None

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells in row-major order, without the headers."""
        return list(zip(*(column.cells for column in self.columns), strict=True))


class Report(NamedTuple):
    """The content of a report, ready to be rendered as text, Markdown or HTML."""

    #: One paragraph per metric.
    conclusions: list[str]
    tables: list[ReportTable]
    #: The question that the design answers.
    question: str
    #: The names of the tests, and the design that they were applied to.
    test_description: str
    notes: tuple[str, ...]


def build_report(
    comparisons: Sequence[MetricComparison],
    options: Options,
    ranks: RankIntervals | None,
    diagnostics: Sequence[Diagnostic],
    max_models: int,
) -> Report:
    """Build the report for `comparisons`, which has one element per metric.

    `ranks` has the rank intervals on the first metric, or is None to omit the rank column.
    """
    check_max_models(max_models)
    primary = comparisons[0]
    tables = [_build_leaderboard(comparisons, options, ranks, max_models)]
    for comparison in comparisons:
        tables += _build_slice_tables(comparison, options, max_models)
    return Report(
        conclusions=build_conclusions(comparisons, options),
        tables=tables,
        question=format_question(primary),
        test_description=_describe_tests(comparisons, options),
        # The conclusions already state the next step.
        notes=tuple(item.message for item in diagnostics if item != primary.next_step),
    )


def _describe_tests(comparisons: Sequence[MetricComparison], options: Options) -> str:
    """Return the sentences that name the tests, the design and any early stopping."""
    primary = comparisons[0]
    tests = format_list(dict.fromkeys(comparison.test.display_name for comparison in comparisons))
    if options.alternative != "two-sided" and not primary.reports_contenders:
        tests += ", one-sided"
    sentence = f"{tests[0].upper()}{tests[1:]}, {format_design_phrase(primary)}."
    return f"{sentence} {format_fit_count(primary)}".rstrip()


def build_appendix(
    definitions: Mapping[str, str], versions: Mapping[str, str]
) -> list[ReportTable]:
    """Build the tables of model `definitions` and library `versions`, for reproducibility.

    The first is omitted if `definitions` is empty. Python and the core libraries are always listed.
    """
    libraries = {name: version(name) for name in ("skcompare", "scikit-learn", "numpy", "scipy")}
    libraries |= {name: number for name, number in versions.items() if name != "sklearn"}
    contents = [
        ("Models", "model", "parameters", definitions),
        ("Versions", "library", "version", {"Python": python_version(), **libraries}),
    ]
    return [
        ReportTable(
            caption,
            [
                ReportColumn(key_header, list(rows), is_numeric=False),
                ReportColumn(value_header, list(rows.values()), is_numeric=False),
            ],
        )
        for caption, key_header, value_header, rows in contents
        if rows
    ]


def partition_columns(widths: Sequence[int], max_width: int) -> list[range]:
    """Partition columns of these `widths` into consecutive index ranges that fit `max_width`.

    Each column takes 2 more characters of padding. A range has at least one column.
    """
    starts = [0]
    for index in range(1, len(widths)):
        if sum(width + 2 for width in widths[starts[-1] : index + 1]) > max_width:
            starts.append(index)
    return [range(start, stop) for start, stop in pairwise([*starts, len(widths)])]


# The leaderboard


def _build_leaderboard(
    comparisons: Sequence[MetricComparison],
    options: Options,
    ranks: RankIntervals | None,
    max_models: int,
) -> ReportTable:
    """Build the table with one row per displayed model, sorted by the first metric."""
    primary, *secondary = comparisons
    models = select_models(primary, max_models)
    summaries = [primary.summaries[model] for model in models]

    labels = [primary.get_label(model) for model in models]
    columns = [
        ReportColumn(
            "#" if primary.provenance.candidate_indices else "model", labels, is_numeric=False
        )
    ]
    for name, values in format_parameters(primary, models).items():
        columns.append(ReportColumn(name, values, is_numeric=False))
    if summaries[0].mean_rank:
        mean_ranks = [f"{summary.mean_rank:.2f}" for summary in summaries]
        columns.append(ReportColumn("mean rank", mean_ranks))
    columns.append(_build_score_column(primary, models))
    if len(models) > 1:
        columns.append(_build_difference_column(primary, models, options))
    if ranks:
        rank_intervals = [_format_rank_interval(*ranks[model]) for model in models]
        columns.append(ReportColumn("rank", rank_intervals))
    columns += _build_verdict_columns(primary, models, options)
    columns += [_build_score_column(comparison, models) for comparison in secondary]
    if primary.eliminated_after:
        split_counts = [str(primary.scores[model].shape[1]) for model in models]
        columns.append(ReportColumn("splits", split_counts))
    if any(summary.fit_time for summary in summaries):
        fit_times = [format_fit_time(summary.fit_time or 0.0) for summary in summaries]
        columns.append(ReportColumn("fit time", fit_times))

    footnotes = *_describe_omitted_models(primary, models), *_describe_rank_tests(primary, options)
    return ReportTable("", columns, footnotes, best_row_index=0)


def _format_rank_interval(best_rank: int, worst_rank: int) -> str:
    """Format a rank interval as "1-3", or as one number if its bounds are equal."""
    return str(best_rank) if best_rank == worst_rank else f"{best_rank}-{worst_rank}"


def _build_score_column(comparison: MetricComparison, models: Sequence[str]) -> ReportColumn:
    """Build the column of the mean scores of `models`, with empty cells for eliminated models."""
    number_format = NumberFormat.from_comparison(comparison)
    header = comparison.metric.display_name
    if header == DEFAULT_METRIC_NAME:
        header += f" ({describe_direction(comparison)})"
    # Splits vary in difficulty, so a mean over only the first splits is not comparable.
    eliminated_after = comparison.eliminated_after
    cells = [
        ""
        if model in eliminated_after
        else number_format.format_score(comparison.summaries[model].mean)
        for model in models
    ]
    return ReportColumn(header, cells)


def _build_difference_column(
    comparison: MetricComparison, models: Sequence[str], options: Options
) -> ReportColumn:
    """Build the column of the differences of `models` to the reference model, with intervals."""
    number_format = NumberFormat.from_comparison(comparison)
    differences = {
        model: comparison.get_adjusted_difference(model)
        for model in models
        if model != comparison.reference_model
    }
    cells = [
        number_format.format_estimate(*differences[model]) if model in differences else ""
        for model in models
    ]
    has_pseudo_median = any(pair.pseudo_median is not None for pair, _ in differences.values())
    quantity = "typical gap" if has_pseudo_median else "gap"
    reference = "best" if options.baseline is None else "baseline"
    level = format_confidence_level(options.alpha)
    return ReportColumn(f"{quantity} to {reference} [{level}]", cells)


def _build_verdict_columns(
    comparison: MetricComparison, models: Sequence[str], options: Options
) -> Iterator[ReportColumn]:
    """Yield the contender column, or the p-value and verdict columns.

    Two models get no such column, since the conclusion states their verdict.
    """
    if len(comparison.summaries) <= 2:
        return
    if comparison.reports_contenders:
        cells = ["yes" if comparison.is_contender(model) else "no" for model in models]
        yield ReportColumn("contender", cells, is_numeric=False)
        return
    reference_model = comparison.reference_model
    pairs = [
        None if model == reference_model else comparison.get_reported_pair(model, reference_model)
        for model in models
    ]
    pvalues = [format_pvalue(pair.adjusted_pvalue, options.alpha) if pair else "" for pair in pairs]
    verdicts = [_format_verdict(pair) if pair else "" for pair in pairs]
    yield ReportColumn("p", pvalues)
    yield ReportColumn("verdict", verdicts, is_numeric=False)


def _format_verdict(pair: Difference) -> str:
    """Return the verdict of `pair`, or a significant margin test if it is inconclusive."""
    if pair.verdict == "inconclusive" and (pair.not_worse or pair.not_better):
        return "not worse" if pair.not_worse else "not better"
    return pair.verdict


def _describe_omitted_models(
    comparison: MetricComparison, displayed_models: Sequence[str]
) -> Iterator[str]:
    """Yield a footnote that counts the models not in `displayed_models`, if there are any."""
    omitted = comparison.summaries.keys() - set(displayed_models)
    contenders = comparison.contenders if comparison.reports_contenders else None
    n_contenders = len(omitted.intersection(contenders.models)) if contenders else 0
    if n_contenders:
        yield f"Not shown: {len(omitted):,} more, of which {n_contenders:,} are contenders."
    elif omitted:
        reason = "ruled out" if comparison.reports_contenders else "ranked below these"
        yield f"Not shown: {len(omitted):,} more, all {reason}."


def _describe_rank_tests(comparison: MetricComparison, options: Options) -> Iterator[str]:
    """Yield footnotes on Friedman's test, or on the wins, ties and losses of two models.

    Yield nothing unless the scores are on several data sets.
    """
    test = comparison.omnibus
    if isinstance(test, FriedmanResult):
        pvalue = format_pvalue_clause(test.pvalue, options.alpha)
        yield f"Friedman's test that all rank alike: chi-square = {test.statistic:.2f}, {pvalue}."
        if comparison.test.uses_mean_ranks:
            yield f"The critical difference in mean rank is {comparison.critical_difference:.2f}."
    elif len(comparison.summaries) == 2 and (
        tally := comparison.get_pair(*comparison.summaries).tally
    ):
        yield (
            f"{comparison.best} wins on {tally.wins}, ties on {tally.ties} and loses on "
            f"{tally.losses}."
        )


# Slices: classes and subgroups


def _build_slice_tables(
    comparison: MetricComparison, options: Options, max_models: int
) -> Iterator[ReportTable]:
    """Yield the per-class table and the per-subgroup table, if `comparison` has such results."""
    if comparison.classes.pairs:
        yield _build_slice_table(comparison, "class", options, max_models)
    if comparison.subgroups.pairs:
        table = _build_slice_table(comparison, "subgroup", options, max_models)
        yield table._replace(footnotes=tuple(_describe_interactions(comparison, options)))


def _build_slice_table(
    comparison: MetricComparison,
    slice_type: Literal["class", "subgroup"],
    options: Options,
    max_models: int,
) -> ReportTable:
    """Build the table of the differences to the reference model in each class or subgroup."""
    if slice_type == "class":
        slices = comparison.classes
        scope = f"{comparison.metric.class_display_name} on each class against the rest"
    else:
        slices = comparison.subgroups
        scope = f"{comparison.metric.display_name} in each subgroup"
    differences = comparison.get_slice_pairs(slices, select_models(comparison, max_models))
    displayed = select_slices(differences, slices)
    pairs = [pair for pair, _ in displayed]
    number_format = NumberFormat.from_comparison(comparison, pairs)

    clauses = [f"The gap to {comparison.reference_model} in {scope}"]
    if options.correction and len(slices.pairs) > 1:
        correction = CORRECTIONS[options.correction]
        clauses.append(f"adjusted for {len(slices.pairs):,} tests ({correction})")
    if len(displayed) < len(differences):
        clauses.append(f"showing the {len(displayed)} clearest")

    columns = [
        ReportColumn(slice_type, list(map(format_slice_name, pairs)), is_numeric=False),
        ReportColumn(
            f"{comparison.provenance.sample_unit}s", [f"{pair.n_rows:,}" for pair in pairs]
        ),
    ]
    if len(comparison.summaries) == 2:
        reference_name, other_name = pairs[0].b, pairs[0].a
        if max(len(reference_name), len(other_name)) > _MAX_HEADER_LENGTH:
            reference_name = "best" if options.baseline is None else "baseline"
            other_name = "the other"
        reference_scores = [number_format.format_score(pair.score_b) for pair in pairs]
        other_scores = [number_format.format_score(pair.score_a) for pair in pairs]
        columns.append(ReportColumn(reference_name, reference_scores))
        columns.append(ReportColumn(other_name, other_scores))
        verdict_header = f"{other_name} is"
    else:
        columns.append(ReportColumn("model", [pair.a for pair in pairs], is_numeric=False))
        verdict_header = "verdict"
    estimates = [number_format.format_estimate(pair, interval) for pair, interval in displayed]
    columns += [
        ReportColumn(f"gap [{format_confidence_level(options.alpha)}]", estimates),
        ReportColumn("p", [format_pvalue(pair.adjusted_pvalue, options.alpha) for pair in pairs]),
        ReportColumn(verdict_header, list(map(_format_verdict, pairs)), is_numeric=False),
    ]
    return ReportTable(", ".join(clauses), columns)


def _describe_interactions(comparison: MetricComparison, options: Options) -> Iterator[str]:
    """Yield a footnote on the tests of whether a pair's difference varies between subgroups."""
    tests = sorted(comparison.subgroups.interactions.items(), key=lambda item: item[1].pvalue)
    significant_pairs = [
        f"{a} and {b} ({format_pvalue_clause(test.pvalue, options.alpha)})"
        for (a, b), test in tests
        if test.pvalue <= options.alpha
    ]
    if significant_pairs:
        names = format_list(significant_pairs, "and between")
        yield f"The gap differs from subgroup to subgroup between {names}."
    elif tests:
        quantity, qualifier = ("the gap", "") if len(tests) == 1 else ("any gap", "smallest ")
        min_pvalue = format_pvalue_clause(tests[0][1].pvalue, options.alpha)
        yield (
            f"The data do not show that {quantity} differs from subgroup to subgroup "
            f"({qualifier}{min_pvalue})."
        )

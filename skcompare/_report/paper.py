"""Format-independent tables for a paper: models by metrics, and data sets or slices by models."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.options import Options
from skcompare._core.summary import Summary
from skcompare._report.conclusions import ConclusionWriter
from skcompare._report.design import format_design_phrase
from skcompare._report.display import check_max_models, format_model_name, select_models
from skcompare._report.number_format import (
    NumberFormat,
    describe_direction,
    format_confidence_level,
    is_higher_better,
)
from skcompare._utils.checks import check_choice
from skcompare._utils.text import format_list

Spread = Literal["auto", "interval", "sd"]


class PaperCell(NamedTuple):
    """One formatted value in a paper table, with its annotations."""

    value: str
    #: At most one of `sd` and `interval` is non-empty.
    sd: str = ""
    interval: str = ""
    is_best: bool = False
    #: The symbols of the models that are significantly worse than the model of this cell.
    superscript: str = ""


class PaperTable(NamedTuple):
    """One table for a paper."""

    caption: str
    #: The first header belongs to the column of row names.
    headers: list[str]
    #: The name and the cells of each row.
    rows: list[tuple[str, list[PaperCell]]]
    #: The number of trailing rows that aggregate the other rows.
    n_summary_rows: int = 0


class PaperTableBuilder:
    """Builder of the paper tables for `comparisons`, which has one element per metric."""

    def __init__(
        self,
        comparisons: Sequence[MetricComparison],
        options: Options,
        spread: Spread,
        max_models: int,
    ) -> None:
        check_choice("spread", spread, get_args(Spread))
        check_max_models(max_models)
        self._comparisons = comparisons
        self._options = options
        self._spread = spread
        self._models = select_models(comparisons[0], max_models)
        n_models = len(self._models)
        # Superscripts refer to the models by these symbols.
        self._symbols = (
            list(ascii_lowercase[:n_models])
            if n_models <= len(ascii_lowercase)
            else [str(number) for number in range(1, n_models + 1)]
        )
        self._display_names = [
            f"({symbol}) {format_model_name(comparisons[0], model)}"
            for symbol, model in zip(self._symbols, self._models, strict=True)
        ]

    def build_tables(self, caption: str | None) -> list[PaperTable]:
        """Build the tables of overall scores, followed by the tables of slices.

        The first table's caption starts with `caption`, or if that is None with the first sentence
        of the conclusion. An explanation of the notation follows in both cases. Raise ValueError if
        the requested spread is not available.
        """
        primary = self._comparisons[0]
        if caption is None:
            caption = ConclusionWriter(primary, self._options).write_full()[0]
        elif caption[-1:].isalnum():
            caption += "."
        if primary.provenance.datasets:
            tables = [self._build_dataset_table(comparison) for comparison in self._comparisons]
        else:
            tables = [self._build_metric_table()]
        tables[0] = tables[0]._replace(caption=f"{caption} {tables[0].caption}")
        for comparison in self._comparisons:
            tables += self._build_slice_tables(comparison)
        return tables

    def _build_metric_table(self) -> PaperTable:
        """Build the table with one row per model and one column per metric.

        If a race eliminated a model, a last column has each model's number of splits.
        """
        comparisons = self._comparisons
        primary = comparisons[0]
        spread = self._resolve_spread([comparison.summaries for comparison in comparisons])
        columns = [
            self._build_cells(
                comparison,
                comparison.summaries,
                spread,
                comparison.is_significantly_better,
                NumberFormat.from_comparison(comparison),
            )
            for comparison in comparisons
        ]
        headers = ["Model", *map(_format_metric_header, comparisons)]
        caption = f"Scores {format_design_phrase(primary)}{self._describe_spread(spread, primary)}."
        if primary.eliminated_after:
            caption += " A model that the race stopped is scored on its first splits only."
            headers.append("Splits")
            columns.append(
                [PaperCell(str(primary.scores[model].shape[1])) for model in self._models]
            )
        rows = list(zip(self._display_names, map(list, zip(*columns, strict=True)), strict=True))
        return PaperTable(f"{caption} {self._describe_notation(comparisons)}", headers, rows)

    def _build_dataset_table(self, comparison: MetricComparison) -> PaperTable:
        """Build the table with one row per data set and one column per model.

        Rows of mean scores and mean ranks follow. Raise ValueError for spread="interval".
        """
        if self._spread == "interval":
            raise ValueError(
                "spread='interval' is not available for scores on several data sets. "
                "Pass spread='auto'."
            )
        number_format = NumberFormat.from_comparison(comparison)
        # The shape is (n_datasets, n_models).
        scores = np.array([comparison.scores[model][0] for model in self._models]).T
        best_scores = (
            scores.max(axis=1) if comparison.metric.greater_is_better else scores.min(axis=1)
        )
        rows = []
        for index, dataset_name in enumerate(comparison.provenance.datasets):
            sds = (
                comparison.run_sds[model][index] if model in comparison.run_sds else np.nan
                for model in self._models
            )
            row_format = number_format.adapt_to_magnitude(np.abs(scores[index]).max())
            cells = [
                PaperCell(
                    row_format.format_score(score),
                    sd=_format_sd(row_format, sd),
                    is_best=score == best_scores[index],
                )
                for score, sd in zip(scores[index], sds, strict=True)
            ]
            rows.append((dataset_name, cells))

        mean_cells, rank_cells = [], []
        for model in self._models:
            summary = comparison.summaries[model]
            mean_cells.append(PaperCell(number_format.format_score(summary.mean)))
            rank_cells.append(
                PaperCell(
                    f"{summary.mean_rank:.2f}",
                    is_best=model == comparison.best,
                    superscript=self._format_superscript(model, comparison.is_significantly_better),
                )
            )
        rows += [("Mean", mean_cells), ("Mean rank", rank_cells)]
        spread_clause = ", ± the standard deviation over runs" if comparison.run_sds else ""
        caption = (
            f"Scores in {comparison.metric.display_name} "
            f"({describe_direction(comparison)}){spread_clause}. "
            f"{self._describe_notation([comparison])}"
        )
        return PaperTable(caption, ["Data set", *self._display_names], rows, n_summary_rows=2)

    def _build_slice_tables(self, comparison: MetricComparison) -> Iterator[PaperTable]:
        """Yield the per-class and the per-subgroup table, if `comparison` has such results."""
        for slice_field, header, metric_name, pairs in [
            ("label", "Class", comparison.metric.class_display_name, comparison.classes.pairs),
            ("subgroup", "Subgroup", comparison.metric.display_name, comparison.subgroups.pairs),
        ]:
            if not pairs:
                continue
            summaries_by_slice = comparison.slices[slice_field].summaries
            spread = self._resolve_spread(list(summaries_by_slice.values()))
            wins = _collect_wins(pairs, slice_field)
            number_format = NumberFormat.from_comparison(comparison, pairs)
            rows = []
            for slice_value, summaries in summaries_by_slice.items():
                is_better = partial(_is_better_in_slice, wins, slice_value)
                cells = self._build_cells(comparison, summaries, spread, is_better, number_format)
                rows.append((str(slice_value), cells))
            caption = (
                f"Scores in {metric_name} ({describe_direction(comparison)}) by {header.lower()}"
                f"{self._describe_spread(spread, comparison)}. "
                f"{self._describe_notation([comparison], is_slice_table=True)}"
            )
            if slice_field == "subgroup" and comparison.subgroups.untested:
                caption += f" No result: {format_list(comparison.subgroups.untested)}."
            table = PaperTable(caption, [header, *self._display_names], rows)
            # A page is taller than it is wide, so the longer dimension goes in the rows.
            yield _transpose_table(table) if len(self._models) > len(rows) else table

    def _build_cells(
        self,
        comparison: MetricComparison,
        summaries: Mapping[str, Summary],
        spread: Spread | None,
        is_better: Callable[[str, str], bool],
        number_format: NumberFormat,
    ) -> list[PaperCell]:
        """Build one cell per displayed model from `summaries`, which is sorted best first.

        `is_better(a, b)` returns whether model `a` is significantly better than model `b`.
        """
        best_model = next(iter(summaries))
        eliminated_after = comparison.eliminated_after
        cells = []
        for model in self._models:
            summary = summaries[model]
            sd = interval = ""
            if spread == "sd":
                value = summary.sd_seeds if summary.sd_splits is None else summary.sd_splits
                sd = _format_sd(number_format, value)
            elif spread == "interval" and summary.interval:
                interval = number_format.format_score_interval(summary.interval)
            has_same_splits = eliminated_after.get(model) == eliminated_after.get(best_model)
            cells.append(
                PaperCell(
                    number_format.format_score(summary.mean),
                    sd=sd,
                    interval=interval,
                    is_best=has_same_splits and summary.mean == summaries[best_model].mean,
                    superscript=self._format_superscript(model, is_better),
                )
            )
        return cells

    def _resolve_spread(self, summary_groups: Sequence[Mapping[str, Summary]]) -> Spread | None:
        """Return the spread to display for `summary_groups`, or None if "auto" finds none.

        Raise ValueError if a spread was requested that no summary provides.
        """
        summaries = [summary for group in summary_groups for summary in group.values()]
        available: list[Spread] = []
        if any(summary.interval for summary in summaries):
            available.append("interval")
        if any(
            summary.sd_splits is not None or summary.sd_seeds is not None for summary in summaries
        ):
            available.append("sd")
        if self._spread == "auto":
            return next(iter(available), None)
        if self._spread not in available:
            requirement = (
                "scores from several splits or runs"
                if self._spread == "sd"
                else "per-model confidence intervals, which need predictions and no racing"
            )
            raise ValueError(f"spread='{self._spread}' requires {requirement}. Pass spread='auto'.")
        return self._spread

    def _describe_spread(self, spread: Spread | None, comparison: MetricComparison) -> str:
        """Return the caption clause that explains `spread`, or "" if `spread` is None."""
        if spread == "sd":
            summaries = comparison.summaries.values()
            has_splits = any(summary.sd_splits is not None for summary in summaries)
            return f", ± the standard deviation over {'splits' if has_splits else 'runs'}"
        return f", with {format_confidence_level(self._options.alpha)} intervals" if spread else ""

    def _describe_notation(
        self, comparisons: Sequence[MetricComparison], is_slice_table: bool = False
    ) -> str:
        """Return the caption sentences that explain the bold type and the superscripts."""
        primary, options = comparisons[0], self._options
        tests = format_list(
            dict.fromkeys(comparison.test.display_name for comparison in comparisons)
        )
        level = f"at the {options.alpha:g} level"
        if options.alternative != "two-sided":
            level = f"one-sided {level}"
        if primary.test.correction_name and (len(primary.pairs) > 1 or primary.slices):
            names = (
                "Bonferroni"
                if item.single_pair_test and not is_slice_table
                else item.test.correction_name
                for item in comparisons
            )
            level += (
                f", with the {format_list(dict.fromkeys(filter(None, names)), 'or')} correction"
            )
        sentences = [
            "The best is in bold.",
            f"Superscripts name the models that each is shown to beat, by the {tests}, {level}.",
        ]
        has_sole_contender = any(comparison.has_sole_contender for comparison in comparisons)
        if has_sole_contender and not (is_slice_table or primary.test.uses_mean_ranks):
            sentences.append(
                "A model that beats all others does so by comparisons with it alone (Gupta, 1965)."
            )
        if options.baseline is not None:
            sentences.append(f"Only pairs with {options.baseline} were tested.")
        if options.margin is not None:
            sentences.append("Equivalent models get no mark.")
        if n_omitted := len(primary.summaries) - len(self._models):
            sentences.append(f"Not shown: {n_omitted:,} more.")
        return " ".join(sentences)

    def _format_superscript(self, model: str, is_better: Callable[[str, str], bool]) -> str:
        """Join the symbols of each other model for which `is_better(model, other_model)` holds.

        Three or more consecutive symbols are abbreviated as a range.
        """
        worse_indices = [
            index
            for index, other_model in enumerate(self._models)
            if other_model != model and is_better(model, other_model)
        ]
        items = []
        # Consecutive indices have the same offset from their position in the list.
        for _, group in groupby(enumerate(worse_indices), lambda item: item[1] - item[0]):
            symbols = [self._symbols[index] for _, index in group]
            items += [f"{symbols[0]}\N{EN DASH}{symbols[-1]}"] if len(symbols) > 2 else symbols
        return ",".join(items)


def _transpose_table(table: PaperTable) -> PaperTable:
    """Convert a `table` with one column per model to a table with one row per model."""
    row_names, cells = zip(*table.rows, strict=True)
    rows = zip(table.headers[1:], map(list, zip(*cells, strict=True)), strict=True)
    return PaperTable(table.caption, ["Model", *row_names], list(rows))


def _format_metric_header(comparison: MetricComparison) -> str:
    """Return the metric's display name, with an arrow in the direction of better scores."""
    return f"{comparison.metric.display_name} {'↑' if is_higher_better(comparison) else '↓'}"


def _format_sd(number_format: NumberFormat, sd: float | None) -> str:
    """Format the standard deviation `sd`, or return "" if it is None or NaN."""
    if sd is None or np.isnan(sd):
        return ""
    return number_format.format_number(round(sd, number_format.decimals))


def _collect_wins(pairs: Sequence[Difference], slice_field: str) -> set[tuple[Any, str, str]]:
    """Return (slice value, better model, worse model) for each "better" or "worse" verdict.

    `slice_field` is the attribute of a pair that has the slice value: "label" or "subgroup".
    """
    wins = set()
    for pair in pairs:
        if pair.verdict == "better":
            wins.add((getattr(pair, slice_field), pair.a, pair.b))
        elif pair.verdict == "worse":
            wins.add((getattr(pair, slice_field), pair.b, pair.a))
    return wins


def _is_better_in_slice(wins: set[tuple[Any, str, str]], slice_value: Any, a: str, b: str) -> bool:
    """Return whether `wins` records model `a` as better than model `b` in the slice."""
    return (slice_value, a, b) in wins

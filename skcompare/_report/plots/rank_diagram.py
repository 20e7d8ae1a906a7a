"""The critical-difference diagram, and a row-based variant that can connect any set of models.

Two models are *tied* if neither is significantly better than the other.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skcompare._core.metric_comparison import MetricComparison
from skcompare._report.display import select_models
from skcompare._report.plots.canvas import (
    BLUE,
    GRAY,
    ORANGE,
    add_legend_below,
    compute_row_height,
    format_label,
    prepare_axes,
    set_row_labels,
    set_title,
)

_TIE_LABEL = "not shown to differ"


def plot_ranks(comparison: MetricComparison, max_models: int, ax: Axes | None) -> Axes:
    """Plot the mean ranks over data sets, with bars that connect tied models.

    Use Demšar's diagram if all pairs were tested and its bars can show the ties, and otherwise one
    row per model. Raise ValueError unless the scores are on several data sets.
    """
    if comparison.summaries[comparison.best].mean_rank is None:
        raise ValueError(
            "kind='ranks' requires scores on several data sets. Use a result of compare_datasets."
        )
    models = select_models(comparison, max_models)
    ranks = [comparison.summaries[model].mean_rank or 0.0 for model in models]

    def is_tied(index_a: int, index_b: int) -> bool:
        a, b = models[index_a], models[index_b]
        if comparison.get_pair(a, b).verdict in ("better", "worse"):
            return False
        return not comparison.is_significantly_better(a, b)

    if not comparison.has_all_pairs:
        # Only the pairs with the baseline were tested, so each bar connects two models.
        baseline_index = models.index(comparison.reference_model)
        cliques = [
            sorted([baseline_index, index])
            for index in range(len(models))
            if index != baseline_index and is_tied(baseline_index, index)
        ]
        return _plot_row_diagram(comparison, models, ranks, cliques, ax)
    if (spans := find_tied_spans(ranks, is_tied)) is not None:
        return _plot_demsar_diagram(comparison, models, ranks, spans, ax)
    cliques = list(find_tied_cliques(len(models), is_tied))
    return _plot_row_diagram(comparison, models, ranks, cliques, ax)


def find_tied_spans(
    ranks: Sequence[float], is_tied: Callable[[int, int], bool]
) -> list[tuple[int, int]] | None:
    """Return the first and last index of each maximal span of tied models in ascending `ranks`.

    A bar covers every rank between its ends, so return None if a span contains an untied pair.
    """
    spans: list[tuple[int, int]] = []
    for first in range(len(ranks)):
        last = max(
            (index for index in range(first + 1, len(ranks)) if is_tied(first, index)), default=0
        )
        if last > max([first, *(end for _, end in spans)]):
            spans.append((first, last))
    for first, last in spans:
        covered = [index for index, rank in enumerate(ranks) if ranks[first] <= rank <= ranks[last]]
        if not all(is_tied(*pair) for pair in combinations(covered, 2)):
            return None
    return spans


def find_tied_cliques(n_models: int, is_tied: Callable[[int, int], bool]) -> Iterator[list[int]]:
    """Yield sorted lists of mutually tied model indices that together cover every tied pair."""
    tied_pairs = {pair for pair in combinations(range(n_models), 2) if is_tied(*pair)}
    uncovered_pairs = set(tied_pairs)
    while uncovered_pairs:
        clique = list(min(uncovered_pairs))
        for index in range(n_models):
            if all((min(index, member), max(index, member)) in tied_pairs for member in clique):
                clique.append(index)
        clique.sort()
        uncovered_pairs -= set(combinations(clique, 2))
        yield clique


def _plot_demsar_diagram(
    comparison: MetricComparison,
    models: Sequence[str],
    ranks: Sequence[float],
    spans: Sequence[tuple[int, int]],
    ax: Axes | None,
) -> Axes:
    """Plot the diagram of Demšar (2006): one rank axis, and a horizontal bar for each of `spans`.

    The better half of `models` is labeled on the left. The y coordinates are in inches.
    """
    labels = [
        format_label(f"{model} ({rank:.2f})", 26) for model, rank in zip(models, ranks, strict=True)
    ]
    n_left = (len(models) + 1) // 2
    critical_difference = (
        comparison.critical_difference if comparison.test.uses_mean_ranks else None
    )
    first_bar_y = 0.2 + 0.3 * bool(critical_difference)
    first_label_y = first_bar_y + 0.11 * len(spans) + 0.1
    label_ys = [first_label_y + compute_row_height(labels) * row for row in range(n_left)]
    ax = prepare_axes(ax, 8.5, 1.5 + label_ys[-1])

    min_rank, max_rank = 1, max(min(len(comparison.summaries), int(ranks[-1]) + 1), 2)
    padding = 0.04 * (max_rank - min_rank)
    x_min, x_max = min_rank - padding, max_rank + padding
    for index, rank in enumerate(ranks):
        is_left = index < n_left
        y = label_ys[index if is_left else len(models) - 1 - index]
        ax.plot([rank, rank, x_min if is_left else x_max], [0, y, y], color=GRAY, linewidth=0.9)
    bar_style: dict[str, Any] = {"linewidth": 3.5, "solid_capstyle": "round", "color": ORANGE}
    for index, (first, last) in enumerate(spans):
        y = first_bar_y + 0.11 * index
        label = None if index else _TIE_LABEL
        ax.plot([ranks[first], ranks[last]], [y, y], label=label, gid="tie", **bar_style)
    if critical_difference:
        label = f"critical difference {critical_difference:.2f}"
        x_values = [min_rank, min_rank + critical_difference]
        ax.plot(x_values, [0.2, 0.2], "|-", color=BLUE, markersize=8, label=label)

    ax.set(xlim=(x_min, x_max), ylim=(label_ys[-1] + 0.2, 0))
    ax.set_yticks(label_ys, labels[:n_left])
    right_axis = ax.secondary_yaxis("right")
    right_axis.set_yticks(label_ys[: len(models) - n_left], labels[n_left:][::-1])
    for axes in (ax, right_axis):
        axes.tick_params(axis="y", length=0)
        axes.spines[:].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(min_rank, max_rank))
    ax.xaxis.tick_top()
    ax.set_xticks(range(min_rank, max_rank + 1, 1 + max_rank // 13))
    set_title(ax, f"Mean rank in {comparison.metric.display_name} (1 is best)")
    if spans or critical_difference:
        ax.legend(
            loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, fontsize="small"
        )
    return ax


def _plot_row_diagram(
    comparison: MetricComparison,
    models: Sequence[str],
    ranks: Sequence[float],
    cliques: Sequence[list[int]],
    ax: Axes | None,
) -> Axes:
    """Plot one row per model, and a vertical bar for each of `cliques`.

    A bar has a marker on each member's row, so it can skip the rows between its members.
    """
    labels = [format_label(model, 30) for model in models]
    ax = prepare_axes(ax, 7.5, 1.8 + len(models) * compute_row_height(labels))
    max_rank = max(*ranks, 1.5)
    rank_range = max_rank - 1
    ax.hlines(range(len(models)), 1, ranks, color=GRAY, linewidth=0.6, alpha=0.6)
    ax.plot(ranks, range(len(models)), "o", color=BLUE)
    for row, rank in enumerate(ranks):
        ax.annotate(f"{rank:.2f}", (rank, row), (7, 0), textcoords="offset points", va="center")

    bar_spacing = rank_range * min(0.06, 0.7 / max(len(cliques), 1))
    first_bar_x = max_rank + 0.22 * rank_range
    for index, rows in enumerate(cliques):
        label = None if index else _TIE_LABEL
        x_values = [first_bar_x + index * bar_spacing] * len(rows)
        ax.plot(x_values, rows, "-o", color=ORANGE, ms=5, lw=0.8, label=label, gid="tie")
    if comparison.test.uses_mean_ranks and (critical_difference := comparison.critical_difference):
        reference_rank = ranks[models.index(comparison.reference_model)]
        left = reference_rank
        if not comparison.has_all_pairs:
            left = max(reference_rank - critical_difference, 1)
        right = min(reference_rank + critical_difference, first_bar_x - bar_spacing)
        label = f"critical difference {critical_difference:.2f}"
        ax.axvspan(left, right, color=BLUE, alpha=0.1, lw=0, label=label)

    ax.set_xlim(1 - 0.03 * rank_range, first_bar_x + len(cliques) * bar_spacing)
    axis_end = max_rank + 0.1 * rank_range
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(1, max_rank)
    ax.set_xticks([1, *(tick for tick in ticks if 1 + 0.08 * rank_range < tick <= axis_end)])
    ax.spines["bottom"].set_bounds(1, axis_end)
    ax.spines["left"].set_visible(False)
    set_row_labels(ax, labels)
    set_title(ax, f"Mean rank in {comparison.metric.display_name}")
    ax.set_xlabel("mean rank (1 is best)")
    add_legend_below(ax)
    return ax

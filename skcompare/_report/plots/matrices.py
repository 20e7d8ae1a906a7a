"""Plots of matrices: the verdicts of all pairs, and McNemar's contingency table."""

from itertools import permutations

from matplotlib.axes import Axes

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._report.display import format_model_name
from skcompare._report.number_format import NumberFormat
from skcompare._report.plots.canvas import (
    GRAY,
    VERDICT_COLORS,
    VERDICT_MARKERS,
    add_legend_below,
    compute_row_height,
    describe_model_count,
    draw_grid_cell,
    format_label,
    prepare_axes,
    set_grid_labels,
    set_title,
)

# With more models, a cell fits the verdict's marker but not the estimated difference.
_MAX_MODELS_WITH_ESTIMATES = 8


def plot_verdict_matrix(comparison: MetricComparison, max_models: int, ax: Axes | None) -> Axes:
    """Plot the verdict of each row's model against each column's model.

    Raise ValueError if only the pairs with a baseline were tested.
    """
    if not comparison.has_all_pairs:
        raise ValueError(
            "kind='matrix' requires a test of every pair. Call retest(baseline=None) first."
        )
    models = list(comparison.summaries)[:max_models]
    n_models = len(models)
    number_format = NumberFormat.from_comparison(comparison)
    row_labels = [
        format_label(f"{format_model_name(comparison, model)} ({number})", 32)
        for number, model in enumerate(models, 1)
    ]
    has_estimates = n_models <= _MAX_MODELS_WITH_ESTIMATES
    cell_width = 0.85 if has_estimates else 0.3
    cell_height = max(compute_row_height(row_labels), 0.55 * has_estimates)
    ax = prepare_axes(ax, 3.2 + max(n_models * cell_width, 3.6), 1.7 + n_models * cell_height)

    pairs = {
        (x, y): comparison.get_pair(models[y], models[x])
        for x, y in permutations(range(n_models), 2)
    }
    for verdict, color in VERDICT_COLORS.items():
        cells = [cell for cell, pair in pairs.items() if pair.verdict == verdict]
        for x, y in cells:
            draw_grid_cell(ax, x, y, color, 0.1 if verdict == "inconclusive" else 0.25)
            if has_estimates:
                estimate = number_format.format_difference(pairs[x, y].estimate)
                ax.text(x, y + 0.2, estimate, ha="center", va="center", fontsize="small")
        if cells:
            marker_x = [x for x, _ in cells]
            marker_y = [y - 0.18 * has_estimates for _, y in cells]
            marker = VERDICT_MARKERS[verdict]
            ax.plot(marker_x, marker_y, marker, color=color, markersize=6, label=verdict)

    column_labels = [
        f"({number})" if has_estimates else str(number) for number in range(1, n_models + 1)
    ]
    set_grid_labels(ax, column_labels, row_labels)
    model_count = describe_model_count(comparison, models)
    set_title(
        ax, f"{comparison.metric.display_name}: the row's model against the column's{model_count}"
    )
    add_legend_below(ax)
    return ax


def plot_mcnemar(pair: Difference, ax: Axes | None) -> Axes:
    """Plot the 2 x 2 contingency table of `pair`, with the outcomes of `pair.a` in the rows.

    Raise ValueError if `pair` has no such table.
    """
    if pair.table is None:
        raise ValueError(
            "kind='mcnemar' requires accuracy, sensitivity or specificity on one test set of "
            "independent samples. Use kind='differences'."
        )
    ax = prepare_axes(ax, 5.5, 4)
    colors = [GRAY, VERDICT_COLORS["better"], VERDICT_COLORS["worse"], GRAY]
    for index, (count, color) in enumerate(zip(pair.table, colors, strict=True)):
        y, x = divmod(index, 2)
        is_discordant = x != y
        draw_grid_cell(ax, x, y, color, 0.3 if is_discordant else 0.1)
        weight = "bold" if is_discordant else "normal"
        ax.text(x, y, f"{count:,}", ha="center", va="center", fontsize="x-large", weight=weight)
    outcomes = ["right", "wrong"] if pair.greater_is_better else ["wrong", "right"]
    set_grid_labels(ax, outcomes, outcomes)
    ax.set(xlabel=format_label(pair.b, 44), ylabel=format_label(pair.a, 32))
    set_title(ax, "Rows by outcome: only disagreements count")
    return ax

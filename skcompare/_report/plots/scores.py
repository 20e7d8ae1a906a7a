"""Plots of each model's scores: by split, run or data set, and by class or subgroup."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import rankdata

from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.summary import Summary
from skcompare._report.display import MAX_SLICES, format_model_name, select_models
from skcompare._report.number_format import (
    NumberFormat,
    describe_direction,
    format_confidence_level,
)
from skcompare._report.plots.canvas import (
    BLUE,
    GRAY,
    MODEL_COLORS,
    ORANGE,
    add_legend_below,
    add_legend_right,
    compute_row_height,
    describe_metric,
    describe_model_count,
    draw_grid_cell,
    format_label,
    prepare_axes,
    set_grid_labels,
    set_row_labels,
    set_title,
)

_MODEL_MARKERS = "osD^vP"

#: Keyed by class label or subgroup value, and then by model.
_SummariesBySlice = Mapping[Any, Mapping[str, Summary]]


def plot_scores(comparison: MetricComparison, max_models: int, ax: Axes | None) -> Axes:
    """Plot each model's scores by split, run or data set, and their mean.

    A line connects paired scores, since the test depends only on their differences. Raise
    ValueError if each model has only one score.
    """
    models = list(comparison.summaries)[:max_models]
    unit = comparison.design.score_unit
    # Each model's scores have the shape (n_runs, n_splits).
    averaged_axis = 1 if unit == "run" else 0
    sign = comparison.metric.display_sign
    scores = [sign * comparison.scores[model].mean(axis=averaged_axis) for model in models]
    score_counts = [len(model_scores) for model_scores in scores]
    if max(score_counts) == 1:
        raise ValueError(
            "kind='scores' requires several splits, runs or data sets, but there is one score for "
            "each model. Use kind='differences'."
        )
    labels = [format_label(format_model_name(comparison, model), 30) for model in models]
    row_height = max(compute_row_height(labels), 1.8 / len(models))
    ax = prepare_axes(ax, 7.5, 1.7 + len(models) * row_height)

    if comparison.design.is_paired:
        # A model that a race eliminated has no scores for the later splits.
        padded_scores = np.transpose(list(zip_longest(*scores, fillvalue=np.nan)))
        ax.plot(padded_scores, range(len(models)), color=GRAY, alpha=0.35, linewidth=0.7)
    rows = np.repeat(range(len(models)), score_counts)
    ax.plot(np.concatenate(scores), rows, "o", color=BLUE, alpha=0.5, ms=4, label=f"one {unit}")
    means = [sign * comparison.summaries[model].mean for model in models]
    ax.plot(means, range(len(models)), "D", color=ORANGE, ms=6, label="mean")

    set_row_labels(ax, labels)
    ax.locator_params(axis="x", nbins=6)
    set_title(ax, f"Scores by {unit}{describe_model_count(comparison, models)}")
    ax.set_xlabel(format_label(describe_metric(comparison), 56))
    add_legend_below(ax)
    return ax


def plot_slice_scores(
    slice_field: Literal["label", "subgroup"],
    comparison: MetricComparison,
    max_models: int,
    ax: Axes | None,
) -> Axes:
    """Plot each model's score in each class (`slice_field="label"`) or in each subgroup.

    At most `max_models` models are shown, the best first, with their confidence intervals.
    More models than `MODEL_COLORS` give a heatmap. Of more than `MAX_SLICES` slices, those where
    the models differ most are shown. Raise ValueError if there are no such results.
    """
    if slice_field == "label":
        slice_type, option, metric_name = (
            "class",
            "per_class=True",
            comparison.metric.class_display_name,
        )
    else:
        slice_type, option, metric_name = "subgroup", "by=", comparison.metric.display_name
    slices = comparison.classes if slice_field == "label" else comparison.subgroups
    summaries_by_slice = slices.summaries
    if not summaries_by_slice:
        raise ValueError(
            f"There are no results by {slice_type} to plot. Run the comparison with {option}."
        )
    models = select_models(comparison, max_models)
    title = f"{metric_name} by {slice_type}"
    if len(summaries_by_slice) > MAX_SLICES:
        score_ranges = {
            slice_value: np.ptp([summaries[model].mean for model in models])
            for slice_value, summaries in summaries_by_slice.items()
        }
        selected = nlargest(MAX_SLICES, score_ranges, score_ranges.__getitem__)
        summaries_by_slice = {value: summaries_by_slice[value] for value in selected}
        title += f", the {MAX_SLICES} where the models differ most"
    if len(models) > len(MODEL_COLORS):
        ax = _plot_slice_heatmap(comparison, models, summaries_by_slice, ax)
    else:
        ax = _plot_slice_intervals(comparison, models, summaries_by_slice, ax)
    set_title(ax, title)
    return ax


def _plot_slice_intervals(
    comparison: MetricComparison,
    models: Sequence[str],
    summaries_by_slice: _SummariesBySlice,
    ax: Axes | None,
) -> Axes:
    """Plot one row per slice, with the score and per-model confidence interval of `models`."""
    labels = [format_label(str(slice_value), 30) for slice_value in summaries_by_slice]
    row_height = max(compute_row_height(labels), 0.1 + 0.12 * len(models))
    ax = prepare_axes(ax, 8, 1.6 + len(labels) * row_height)
    sign = comparison.metric.display_sign
    offsets = np.linspace(-0.4, 0.4, len(models) + 2)[1:-1]
    lines = []
    for index, model in enumerate(models):
        color, marker = MODEL_COLORS[index], _MODEL_MARKERS[index]
        summaries = [by_model[model] for by_model in summaries_by_slice.values()]
        y = np.arange(len(labels)) + offsets[index]
        bounds = sign * np.array([summary.interval or (np.nan, np.nan) for summary in summaries])
        ax.hlines(y, *bounds.T, color=color)
        means = [sign * summary.mean for summary in summaries]
        lines += ax.plot(means, y, marker, color=color, markersize=5)
    set_row_labels(ax, labels)
    level, direction = (
        format_confidence_level(comparison.test.alpha),
        describe_direction(comparison),
    )
    ax.set_xlabel(format_label(f"score, with {level} intervals ({direction})", 44))
    add_legend_right(ax, lines, [format_model_name(comparison, model) for model in models])
    return ax


def _plot_slice_heatmap(
    comparison: MetricComparison,
    models: Sequence[str],
    summaries_by_slice: _SummariesBySlice,
    ax: Axes | None,
) -> Axes:
    """Plot scores with one row per model and one column per slice, shaded by rank in a column."""
    labels = [format_label(format_model_name(comparison, model), 30) for model in models]
    width = 4 + max(0.62 * len(summaries_by_slice), 2.5)
    ax = prepare_axes(ax, width, 2.2 + len(models) * compute_row_height(labels))
    slice_pairs = [*comparison.classes.pairs, *comparison.subgroups.pairs]
    number_format = NumberFormat.from_comparison(comparison, slice_pairs)
    number_format = replace(number_format, decimals=max(number_format.decimals - 1, 0))
    for x, summaries in enumerate(summaries_by_slice.values()):
        means = np.array([summaries[model].mean for model in models])
        # Shading by rank keeps one outlier from giving all other models the same shade.
        ranks = rankdata(means if comparison.metric.greater_is_better else -means)
        for y, relative_rank in enumerate(ranks / len(ranks)):
            draw_grid_cell(ax, x, y, BLUE, 0.05 + 0.45 * relative_rank)
            score = number_format.format_score(means[y])
            ax.text(x, y, score, ha="center", va="center", fontsize="small")
    set_grid_labels(ax, [format_label(str(value), 20) for value in summaries_by_slice], labels)
    ax.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")
    return ax

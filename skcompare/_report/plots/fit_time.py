"""The plot of score against fit time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from skcompare._core.metric_comparison import MetricComparison
from skcompare._report.display import format_model_name, select_models
from skcompare._report.plots.canvas import (
    BLUE,
    GRAY,
    add_legend_right,
    describe_metric,
    describe_model_count,
    format_label,
    prepare_axes,
    set_title,
)
from skcompare._utils.typing import FloatArray

# The width and height of a point's annotation, as fractions of the axes.
_ANNOTATION_SIZE = 0.05, 0.035


def plot_fit_time(comparison: MetricComparison, max_models: int, ax: Axes | None) -> Axes:
    """Plot the score of each non-eliminated model against its fit time, with the Pareto front.

    Raise ValueError if a displayed model has no fit time.
    """
    eliminated_after = comparison.eliminated_after
    models = [
        model for model in select_models(comparison, max_models) if model not in eliminated_after
    ]
    fit_times = [comparison.summaries[model].fit_time or 0.0 for model in models]
    if not all(fit_times):
        raise ValueError(
            "kind='time' requires a fit time for each model. Use a result of compare, of a search "
            "or of cross_validate, which record fit times."
        )
    names = [format_model_name(comparison, model) for model in models]
    if comparison.provenance.candidate_indices:
        point_labels = [comparison.get_label(model) for model in models]
    else:
        point_labels = [str(number) for number in range(1, len(models) + 1)]
        names = [f"{label}  {name}" for label, name in zip(point_labels, names, strict=True)]
    n_legend_lines = sum(format_label(name, 30).count("\n") + 1 for name in names)
    ax = prepare_axes(ax, 8.5, max(4.5, 1 + 0.2 * n_legend_lines))

    sign = comparison.metric.display_sign
    scores = [sign * comparison.summaries[model].mean for model in models]
    markers = []
    for model, fit_time, score in zip(models, fit_times, scores, strict=True):
        is_ruled_out = comparison.contenders is not None and not comparison.is_contender(model)
        color = GRAY if is_ruled_out else BLUE
        if interval := comparison.summaries[model].interval:
            ax.vlines(fit_time, *sign * np.array(interval), color=color, alpha=0.4)
        face_color = "none" if is_ruled_out else color
        markers += ax.plot(fit_time, score, "o", color=color, markerfacecolor=face_color)
    # `models` is sorted best first, so a model is on the front if no earlier model is faster.
    front_indices = [
        index for index, fit_time in enumerate(fit_times) if fit_time <= min(fit_times[: index + 1])
    ]
    (front_line,) = ax.plot(
        np.take(fit_times, front_indices),
        np.take(scores, front_indices),
        color=GRAY,
        lw=0.8,
        drawstyle="steps-pre",
        gid="front",
    )

    _configure_time_axis(ax, min(fit_times), max(fit_times))
    _annotate_points(ax, np.column_stack([fit_times, scores]), point_labels)
    ax.set(xlabel="seconds for one fit", ylabel=format_label(describe_metric(comparison), 44))
    qualifier = ", with the contenders filled" if comparison.contenders else ""
    set_title(ax, f"Score against fit time{qualifier}{describe_model_count(comparison, models)}")
    add_legend_right(ax, [*markers, front_line], [*names, "the best for the time"])
    return ax


def _configure_time_axis(ax: Axes, min_time: float, max_time: float) -> None:
    """Make the x-axis logarithmic with decimal labels, covering `min_time` to `max_time`."""
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max_time < 100 * min_time else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_xlim(min_time / 1.7, max_time * 1.7)


def _annotate_points(ax: Axes, points: FloatArray, labels: Sequence[str]) -> None:
    """Annotate `points` of shape (n_points, 2) with `labels`, merging labels that would overlap."""
    ax.autoscale_view()
    positions = (ax.transData + ax.transAxes.inverted()).transform(points)
    # Keyed by the index of the first point of each group.
    label_groups: dict[int, list[str]] = {}
    for index, label in enumerate(labels):
        overlapping_anchors = (
            anchor
            for anchor in label_groups
            if all(abs(positions[anchor] - positions[index]) < _ANNOTATION_SIZE)
        )
        label_groups.setdefault(next(overlapping_anchors, index), []).append(label)
    for anchor, group in label_groups.items():
        text = ", ".join(group) if len(group) <= 4 else f"{group[0]} and {len(group) - 1} more"
        ax.annotate(text, tuple(points[anchor]), (5, 3), textcoords="offset points", size="small")

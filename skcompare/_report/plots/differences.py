"""Plots of score differences: confidence intervals, and the distribution for one pair."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.plot_data import Distribution
from skcompare._report.display import (
    format_model_name,
    format_slice_name,
    select_models,
    select_slices,
)
from skcompare._report.number_format import NumberFormat, format_confidence_level
from skcompare._report.plots.canvas import (
    BLUE,
    GRAY,
    ORANGE,
    VERDICT_COLORS,
    VERDICT_MARKERS,
    add_legend_below,
    compute_row_height,
    describe_metric,
    describe_model_count,
    format_label,
    prepare_axes,
    set_row_labels,
    set_title,
)
from skcompare._utils.typing import FloatArray
from skcompare.stats._base import Interval

# A difference that exceeds this multiple of the range of the competitive rows does not extend the
# x-axis.
_OUTLIER_FACTOR = 3


def plot_differences(comparison: MetricComparison, max_models: int, ax: Axes | None) -> Axes:
    """Plot each model's difference to the reference model, with its confidence interval.

    With two models, each class and subgroup also gets a row.
    """
    models = select_models(comparison, max_models)
    row_names, differences = _collect_rows(comparison, models)
    labels = [format_label(name, 30) for name in row_names]
    ax = prepare_axes(ax, 8, 1.8 + len(labels) * compute_row_height(labels))
    set_row_labels(ax, labels)

    sign = comparison.metric.display_sign
    pairs = {row: pair for row, (pair, _) in differences.items()}
    categories = {row: _classify_pair(comparison, pair) for row, pair in pairs.items()}
    estimates = {row: sign * pair.estimate for row, pair in pairs.items()}
    bounds = {row: np.sort(sign * np.array(interval)) for row, (_, interval) in differences.items()}
    first_row = min(pairs)
    first_pair = pairs[first_row]
    competitive_rows = [row for row, (verdict, _) in categories.items() if verdict != "worse"]
    x_min, x_max = _compute_x_limits(
        estimates, bounds, competitive_rows or [first_row], first_pair.margin or 0.0
    )
    _draw_zero_and_margin(ax, first_pair)

    for verdict, label in dict.fromkeys(categories.values()):
        rows = [row for row in pairs if categories[row] == (verdict, label)]
        color, marker = VERDICT_COLORS[verdict], VERDICT_MARKERS[verdict]
        ax.hlines(rows, *np.clip([bounds[row] for row in rows], x_min, x_max).T, color=color, lw=2)
        ax.plot([estimates[row] for row in rows], rows, marker, color=color, label=label)
        for row in rows:
            if not x_min <= estimates[row] <= x_max:
                x, arrow = (x_min, "<") if estimates[row] < x_min else (x_max, ">")
                ax.plot(x, row, arrow, color=color, markersize=8, clip_on=False, gid="beyond")
    if len(comparison.pairs) == 1 and first_pair.margin_interval:
        # The margin tests correspond to this narrower interval; the wider one may cross the margin.
        margin_bounds = np.clip(sign * np.array(first_pair.margin_interval), x_min, x_max)
        label = f"{format_confidence_level(2 * comparison.test.alpha)} interval"
        color = VERDICT_COLORS[first_pair.verdict]
        ax.hlines(first_row, *margin_bounds, color=color, lw=5, alpha=0.5, label=label)
    ax.plot(0, models.index(comparison.reference_model), "D", color=BLUE)
    ax.set_xlim(x_min, x_max)

    _draw_estimate_labels(ax, differences, NumberFormat.from_comparison(comparison))
    reference = "the best" if comparison.reference_model == comparison.best else "the baseline"
    level = format_confidence_level(comparison.test.alpha)
    model_count = describe_model_count(comparison, models)
    set_title(ax, f"Gap to {reference}, with {level} intervals{model_count}")
    ax.set_xlabel(format_label(f"gap in {describe_metric(comparison)}", 44))
    add_legend_below(ax)
    return ax


def _collect_rows(
    comparison: MetricComparison, models: Sequence[str]
) -> tuple[list[str], dict[int, tuple[Difference, Interval]]]:
    """Return the row names, and by row index the differences of all but the reference model.

    With two `models`, rows for the classes and subgroups follow those of the models.
    """
    row_names = [format_model_name(comparison, model) for model in models]
    differences = {
        row: comparison.get_adjusted_difference(model)
        for row, model in enumerate(models)
        if model != comparison.reference_model
    }
    if len(models) == 2:
        for slice_field, slices in comparison.slices.items():
            slice_type = "class" if slice_field == "label" else "subgroup"
            for pair, interval in select_slices(comparison.get_slice_pairs(slices, models), slices):
                differences[len(row_names)] = pair, interval
                row_names.append(f"{pair.a}, {slice_type} {format_slice_name(pair)}")
    return row_names, differences


def _classify_pair(comparison: MetricComparison, pair: Difference) -> tuple[str, str]:
    """Return the verdict that selects the color and marker of `pair`, and its legend label."""
    if not comparison.reports_contenders:
        return pair.verdict, pair.verdict
    if comparison.is_contender(pair.a):
        return "inconclusive", "contender"
    return "worse", "ruled out"


def _compute_x_limits(
    estimates: Mapping[int, float],
    bounds: Mapping[int, FloatArray],
    competitive_rows: Sequence[int],
    margin: float,
) -> tuple[float, float]:
    """Return x-axis limits that cover the `margin` and all rows except outliers.

    `estimates` and their interval `bounds` are keyed by row index. Outliers are defined relative
    to the range of `competitive_rows`, whose intervals they would otherwise make unreadable.
    """

    def collect_x_values(rows: Iterable[int]) -> FloatArray:
        values = np.array([x for row in rows for x in (estimates[row], *bounds[row])])
        return np.append(values[np.isfinite(values)], [-margin, margin])

    threshold = _OUTLIER_FACTOR * np.ptp(collect_x_values(competitive_rows)) or np.inf
    x_values = collect_x_values(row for row in estimates if abs(estimates[row]) <= threshold)
    padding = 0.08 * np.ptp(x_values) or 1.0
    return x_values.min() - padding, x_values.max() + padding


def _draw_estimate_labels(
    ax: Axes, differences: Mapping[int, tuple[Difference, Interval]], number_format: NumberFormat
) -> None:
    """Write the estimate and interval of each row of `differences` to the right of `ax`."""
    labels = [number_format.format_estimate(*difference) for difference in differences.values()]
    right_axis = ax.secondary_yaxis("right")
    right_axis.set_yticks(list(differences), labels, size="small")
    right_axis.tick_params(length=0, pad=10)
    right_axis.spines[:].set_visible(False)


def plot_distribution(
    comparison: MetricComparison, pair: Difference, distribution: Distribution, ax: Axes | None
) -> Axes:
    """Plot a histogram of the resampling or posterior `distribution` of the difference `pair`."""
    ax = prepare_axes(ax, 6.5, 4)
    draws = comparison.metric.display_sign * distribution.draws[np.isfinite(distribution.draws)]
    bin_edges = _compute_bin_edges(draws, default_step=abs(pair.difference) / 10 or 1)
    ax.hist(draws, bin_edges.tolist(), color=BLUE, alpha=0.55)
    _draw_zero_and_margin(ax, pair)
    observed = comparison.metric.display_sign * pair.difference
    ax.axvline(observed, color=ORANGE, linestyle="--", label="observed")

    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    name_a, name_b = comparison.get_label(pair.a), comparison.get_label(pair.b)
    set_title(ax, f"{distribution.title}: {name_a} minus {name_b}")
    ax.set_xlabel(format_label(f"difference in {describe_metric(comparison)}", 62))
    add_legend_below(ax)
    return ax


def _compute_bin_edges(draws: FloatArray, default_step: float) -> FloatArray:
    """Return the edges of up to about 50 bins for `draws`, of width `default_step` if constant."""
    # The tails of a t distribution with few degrees of freedom would compress the rest into a bin.
    low, high = np.quantile(draws, [0.001, 0.999]) if draws.size else (0, 0)
    scaled = (draws - low) / ((high - low) or 1)
    steps = np.diff(np.unique(np.round(scaled, 9))) * (high - low)
    # For a discrete metric, a width that is a multiple of its step avoids spurious empty bins.
    step = steps.min() if steps.size else default_step
    bin_width = step * max(np.ceil((high - low) / step / 50), 1)
    return np.arange(low - step / 2, high + bin_width, bin_width)


def _draw_zero_and_margin(ax: Axes, pair: Difference) -> None:
    """Draw a vertical line at zero and the band of `pair.margin`, and limit the x tick count."""
    ax.axvline(0, color=GRAY, linewidth=1, zorder=1)
    if pair.margin:
        label = f"margin ±{pair.margin:g}"
        color = VERDICT_COLORS["equivalent"]
        ax.axvspan(-pair.margin, pair.margin, color=color, alpha=0.13, lw=0, label=label)
    ax.locator_params(axis="x", nbins=6)

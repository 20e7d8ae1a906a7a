"""Plots of ROC, precision-recall, calibration and decision curves, with confidence bands."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from skcompare._core.plot_data import Band, Curves
from skcompare._report.number_format import format_confidence_level
from skcompare._report.plots.canvas import GRAY, MODEL_COLORS, format_label, prepare_axes, set_title
from skcompare._utils.typing import FloatArray

_LINE_STYLES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))
# With more models, the overlapping confidence bands are unreadable.
_MAX_BANDS = 4


class _Layout(NamedTuple):
    """The labels and the legend location for one kind of curve."""

    title: str
    x_label: str
    y_label: str
    #: A matplotlib `loc` that such curves usually leave empty.
    legend_location: Any


_LAYOUTS = {
    "roc": _Layout("ROC curves", "1 - specificity", "sensitivity", "lower right"),
    "precision_recall": _Layout("Precision-recall curves", "recall", "precision", "best"),
    "calibration": _Layout("Calibration", "predicted risk", "observed risk", "upper left"),
    "decision": _Layout("Decision curves", "threshold of risk", "net benefit", "upper right"),
}


def plot_curves(kind: str, curves: Curves, alpha: float, ax: Axes | None) -> Axes:
    """Plot `curves` of this `kind`, with their pointwise confidence bands of level `1 - alpha`.

    If `curves` has the difference of a pair, a second panel below shows that difference. The bands
    are omitted for more than `_MAX_BANDS` models. The upper axes are returned.
    """
    layout = _LAYOUTS[kind]
    ax = prepare_axes(ax, 6, 6.8 if curves.difference else 5.2)
    has_bands = len(curves.by_model) <= _MAX_BANDS
    lines = []
    styles = zip(cycle(MODEL_COLORS), cycle(_LINE_STYLES))
    for (model, band), (color, line_style) in zip(curves.by_model.items(), styles, strict=False):
        label = _format_legend_label(model, curves)
        lines.append(
            _draw_curve(ax, curves.x, band, color, has_bands, linestyle=line_style, label=label)
        )
    lines += _draw_reference_lines(ax, kind, curves)

    level = format_confidence_level(alpha)
    set_title(ax, layout.title + (f", with {level} bands for each point" if has_bands else ""))
    ax.set_ylabel(layout.y_label)
    # The labels are explicit, since matplotlib omits a label that starts with an underscore.
    labels = [str(line.get_label()) for line in lines]
    ax.legend(lines, labels, loc=layout.legend_location, frameon=False, fontsize="small")

    bottom_ax = ax
    if curves.pair and curves.difference:
        bottom_ax = _add_panel_below(ax)
        bottom_ax.axhline(0, color=GRAY, linewidth=1)
        _draw_curve(bottom_ax, curves.x, curves.difference, GRAY, has_band=True)
        bottom_ax.set_ylabel("difference")
        set_title(bottom_ax, "{} minus {}".format(*curves.pair))
    bottom_ax.set_xlabel(layout.x_label)
    return ax


def _draw_curve(
    ax: Axes, x: FloatArray, band: Band, color: str, has_band: bool, **style: Any
) -> Line2D:
    """Draw and return the line of `band.values` over `x`, and shade its bounds if `has_band`."""
    if has_band:
        ax.fill_between(x, band.low, band.high, color=color, alpha=0.18, linewidth=0)
    (line,) = ax.plot(x, band.values, color=color, **style)
    return line


def _format_legend_label(model: str, curves: Curves) -> str:
    """Return the name of `model`, and one line for each finite summary statistic of its curve."""
    statistics = (
        "{} {:z.2f} [{:z.2f}, {:z.2f}]".format(name, *estimates[model])
        for name, estimates in curves.statistics.items()
        if np.isfinite(estimates[model]).all()
    )
    return "\n".join([format_label(model, 40), *statistics])


def _draw_reference_lines(ax: Axes, kind: str, curves: Curves) -> list[Line2D]:
    """Set the axis limits, and draw and return the curves of trivial or perfect predictions."""
    style: dict[str, Any] = {"color": GRAY, "linewidth": 0.8, "zorder": 1}
    prevalence = curves.prevalence
    if kind == "decision":
        thresholds = np.append(0, curves.x)
        net_benefit = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
        ax.set(xlim=(0, thresholds[-1]), ylim=(-0.15 * prevalence, 1.1 * prevalence))
        treat_all = ax.plot(thresholds, net_benefit, label="treat all", linestyle="--", **style)
        return [*treat_all, ax.axhline(0, label="treat none", **style)]

    x_max = min(1.15 * curves.x[-1], 1) if kind == "calibration" else 1
    upper_bounds = np.nan_to_num([band.high for band in curves.by_model.values()])
    ax.set(xlim=(0, x_max), ylim=(0, 1.01 * max(x_max, upper_bounds.max())))
    if kind == "precision_recall":
        return [ax.axhline(prevalence, label="chance", **style)]
    return ax.plot([0, x_max], [0, x_max], label="chance" if kind == "roc" else "perfect", **style)


def _add_panel_below(ax: Axes) -> Axes:
    """Return new axes below `ax` that share its x-axis.

    If `ax` is a subplot, they take a quarter of its height. Otherwise they are an inset below it.
    """
    subplot_spec = ax.get_subplotspec()
    if subplot_spec is None:
        panel = ax.inset_axes((0, -0.5, 1, 0.33), sharex=ax)
    else:
        grid = subplot_spec.subgridspec(2, 1, height_ratios=[3, 1])
        ax.set_subplotspec(grid[0])
        panel = ax.figure.add_subplot(grid[1], sharex=ax)
    ax.tick_params(labelbottom=False)
    panel.spines[["top", "right"]].set_visible(False)
    return panel

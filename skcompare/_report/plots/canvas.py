"""Figure setup, colors, labels and legends shared by all plots."""

from collections.abc import Callable, Sequence
from io import BytesIO
from textwrap import wrap

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation

from skcompare._core.metric_comparison import MetricComparison
from skcompare._report.number_format import describe_direction

#: From Okabe and Ito's palette. Each verdict also has a marker, so no plot relies on color alone.
VERDICT_COLORS = {
    "better": "#0072b2",
    "worse": "#d55e00",
    "equivalent": "#009e73",
    "inconclusive": "#808080",
}
VERDICT_MARKERS = {"better": "^", "worse": "v", "equivalent": "s", "inconclusive": "o"}
#: Plots that use these colors also distinguish the models by line style or marker.
MODEL_COLORS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
BLUE = VERDICT_COLORS["better"]
ORANGE = VERDICT_COLORS["worse"]
GRAY = VERDICT_COLORS["inconclusive"]

# Marks a figure created by `render_png`. Unlike a user's figure, `prepare_axes` may resize it.
_RESIZABLE_FIGURE_LABEL = "skcompare"


def prepare_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax`, or new axes of `width` by `height` inches, without top and right spines.

    An `ax` from `render_png` has its figure resized to `width` by `height`.
    """
    if ax is None:
        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    elif isinstance(ax.figure, Figure) and ax.figure.get_label() == _RESIZABLE_FIGURE_LABEL:
        ax.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def render_png(plot: Callable[..., Axes]) -> bytes:
    """Call `plot(ax=...)` on a figure that pyplot does not display, and return it as PNG data."""
    figure = Figure(layout="constrained", facecolor="white")
    figure.set_label(_RESIZABLE_FIGURE_LABEL)
    plot(ax=figure.add_subplot())
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=150)
    return buffer.getvalue()


def format_label(text: str, width: int) -> str:
    """Wrap `text` at `width` characters, and escape the dollar signs that start mathtext."""
    return "\n".join(wrap(text, width, break_on_hyphens=False)).replace("$", r"\$")


def describe_metric(comparison: MetricComparison) -> str:
    """Return the metric's display name and direction, such as "accuracy (higher is better)"."""
    return f"{comparison.metric.display_name} ({describe_direction(comparison)})"


def describe_model_count(comparison: MetricComparison, displayed_models: Sequence[str]) -> str:
    """Return a title suffix such as " (3 of 4 models)", or "" if all models are displayed."""
    n_displayed, n_models = len(displayed_models), len(comparison.summaries)
    return f" ({n_displayed} of {n_models:,} models)" if n_displayed < n_models else ""


def compute_row_height(labels: Sequence[str]) -> float:
    """Return the row height in inches that fits each of the multi-line `labels`."""
    return 0.14 + 0.17 * max(label.count("\n") + 1 for label in labels)


def set_title(ax: Axes, title: str) -> None:
    """Set the wrapped and escaped `title` on `ax`."""
    ax.set_title(format_label(title, 56), fontsize="medium")


def set_row_labels(ax: Axes, labels: Sequence[str]) -> None:
    """Label the rows y = 0, 1, ... of `ax` with `labels`, from top to bottom."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def set_grid_labels(ax: Axes, column_labels: Sequence[str], row_labels: Sequence[str]) -> None:
    """Label the columns and rows of a grid of cells, and hide the ticks and spines of `ax`."""
    set_row_labels(ax, row_labels)
    ax.set_xticks(range(len(column_labels)), column_labels)
    ax.set_xlim(-0.5, len(column_labels) - 0.5)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def draw_grid_cell(ax: Axes, x: int, y: int, color: str, opacity: float) -> None:
    """Fill the grid cell in column `x` and row `y` with `color`."""
    ax.add_patch(Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, color=color, alpha=opacity, lw=0))


def add_legend_below(ax: Axes) -> None:
    """Add a legend of the labeled artists, if any, below the x label, where it covers no data."""
    if ax.get_legend_handles_labels()[0]:
        offset_points = 38 + 12 * ax.get_xlabel().count("\n")
        offset = ScaledTranslation(0, -offset_points / 72, ax.figure.dpi_scale_trans)
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=ax.transAxes + offset,
            ncols=3,
            frameon=False,
            fontsize="small",
            columnspacing=1,
            handletextpad=0.4,
        )


def add_legend_right(ax: Axes, artists: Sequence[Artist], names: Sequence[str]) -> None:
    """Add a legend of `artists` with these `names` to the right of `ax`."""
    labels = [format_label(name, 30) for name in names]
    ax.legend(
        artists, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )

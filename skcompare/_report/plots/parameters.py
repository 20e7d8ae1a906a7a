"""The plot of score against each parameter of a search."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator

from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.search_parameters import (
    estimate_comparable_means,
    find_unlimited_values,
    get_short_name,
    is_finite_number,
    is_log_spaced,
)
from skcompare._report.plots.canvas import (
    BLUE,
    GRAY,
    ORANGE,
    add_legend_below,
    describe_metric,
    format_label,
    prepare_axes,
    set_title,
)
from skcompare._utils.text import format_param_value, format_quoted
from skcompare._utils.typing import Array, FloatArray

_MAX_COLUMNS = 3
_MAX_NUMERIC_TICKS = 7
_MAX_TEXT_TICKS = 20
_MAX_TICK_LENGTH = 40
_CHARACTERS_PER_INCH = 11
# With more distinct numbers, the profile has one point for each of `_N_PROFILE_BINS` bins.
_MAX_PROFILE_POINTS = 30
_N_PROFILE_BINS = 12
_MISSING_LABEL = "(not set)"
_MISSING = object()
#: By legend label, in drawing order: the color, the marker and its size.
_STYLES = {"ruled out": (GRAY, "s", 4), "contender": (BLUE, "o", 5), "best": (ORANGE, "*", 13)}


class _Points(NamedTuple):
    """The candidates, as arrays of shape (n_candidates,) with the best candidate first."""

    #: The displayed score, clipped to the range of the plot.
    y: FloatArray
    #: A key of `_STYLES`.
    categories: Array
    is_estimate: Array
    is_clipped: Array
    #: The score times a sign that makes higher better.
    utilities: FloatArray


def plot_parameters(
    comparison: MetricComparison, contenders: Collection[str], param: str | None, ax: Axes | None
) -> Axes:
    """Plot each candidate's score against `param`, or against each parameter that varies.

    With several panels, return the first. Raise ValueError if no parameter varies, if `param` is
    unknown or ambiguous, or if `ax` is given for several parameters.
    """
    values_by_path = _select_parameters(comparison, param)
    if ax is not None and len(values_by_path) > 1:
        raise ValueError(
            f"ax holds one parameter, but {format_quoted(values_by_path)} vary. Pass one of them "
            "as param, or omit ax."
        )
    points = _collect_points(comparison, set(contenders))
    n_panels = len(values_by_path)
    panels = [prepare_axes(ax, 7, 4.6)] if n_panels == 1 else _create_panels(n_panels)
    for panel, (param_path, values) in zip(panels, values_by_path.items(), strict=True):
        x, is_ordered = _configure_x_axis(panel, param_path, values)
        _draw_profile(panel, x, is_ordered, points)
        _draw_candidates(panel, x, points)
        panel.set_xlabel(format_label(param_path, 36))
        if n_panels == 1 or ((spec := panel.get_subplotspec()) and spec.is_first_col()):
            panel.set_ylabel(format_label(describe_metric(comparison), 32))

    first = panels[0]
    if n_panels == 1:
        set_title(first, f"Scores of {len(points.y):,} candidates")
        _add_legend(first)
    else:
        first.figure.suptitle(f"Scores of {len(points.y):,} candidates", fontsize="medium")
        first.figure.legend(
            *first.get_legend_handles_labels(),
            loc="outside lower center",
            ncols=4,
            frameon=False,
            fontsize="small",
        )
    return first


def _select_parameters(comparison: MetricComparison, param: str | None) -> dict[str, list[Any]]:
    """Return the candidates' values, best first, of `param` or of each parameter that varies.

    `param` may omit its pipeline prefix. A candidate without the parameter has `_MISSING`.
    """
    params = comparison.provenance.candidate_params
    candidates = [params.get(model, {}) for model in comparison.summaries]
    paths = dict.fromkeys(path for candidate in params.values() for path in candidate)
    columns = {path: [item.get(path, _MISSING) for item in candidates] for path in paths}
    varying = {path: values for path, values in columns.items() if _has_distinct_values(values)}
    if not varying:
        raise ValueError(
            "kind='parameters' requires the result of a search whose candidates differ in a "
            "parameter, as from compare_search. Use kind='differences'."
        )
    if param is None:
        return varying
    matches = [path for path in varying if path == param] or [
        path for path in varying if get_short_name(path) == param
    ]
    if len(matches) != 1:
        raise ValueError(f"param must be {format_quoted(matches or varying, 'or')}; got {param!r}.")
    return {matches[0]: varying[matches[0]]}


def _has_distinct_values(values: Sequence[Any]) -> bool:
    """Return whether `values` differ. The integer 1 differs from the float 1.0."""
    return len({_format_value(value, 17) for value in values}) > 1


def _format_value(value: Any, digits: int) -> str:
    """Format a parameter's `value`, with `digits` significant digits if it is a float."""
    return _MISSING_LABEL if value is _MISSING else format_param_value(value, digits)


def _collect_points(comparison: MetricComparison, contenders: Collection[str]) -> _Points:
    """Return the score and the category of each candidate of `comparison`."""
    means = estimate_comparable_means(comparison)
    sign = 1 if comparison.metric.greater_is_better else -1
    utilities = sign * np.array(list(means.values()))
    min_utility = _find_min_displayed_utility(utilities)
    categories = ["contender" if model in contenders else "ruled out" for model in means]
    eliminated_after = comparison.eliminated_after
    return _Points(
        y=comparison.metric.display_sign * sign * np.maximum(utilities, min_utility),
        categories=np.array(["best", *categories[1:]]),
        is_estimate=np.array([model in eliminated_after for model in means]),
        is_clipped=utilities < min_utility,
        utilities=utilities,
    )


def _find_min_displayed_utility(utilities: FloatArray) -> float:
    """Return the value to which outliers in `utilities` are clipped, just below all other values.

    An outlier's distance to the best exceeds a quarter of the best score, and also 10 times the
    upper quartile or 100 times the median of the positive distances.
    """
    best = utilities.max()
    distances = best - utilities
    if not distances.any():
        return float(best)
    median, upper_quartile = np.quantile(distances[distances > 0], [0.5, 0.75], method="lower")
    threshold = max(min(10 * upper_quartile, 100 * median), abs(best) / 4)
    max_distance = distances[distances <= threshold].max()
    return float(best - min(1.12 * max_distance, threshold))


def _create_panels(n_panels: int) -> list[Axes]:
    """Return `n_panels` axes with a shared y-axis, in a new figure."""
    n_rows = ceil(n_panels / _MAX_COLUMNS)
    n_columns = ceil(n_panels / n_rows)
    size = 1 + 3.5 * n_columns, 1 + 3 * n_rows
    _, grid = pyplot.subplots(n_rows, n_columns, sharey=True, figsize=size, layout="constrained")
    for unused in grid.flat[n_panels:]:
        unused.remove()
    return [prepare_axes(panel, *size) for panel in grid.flat[:n_panels]]


def _configure_x_axis(ax: Axes, param_path: str, values: Sequence[Any]) -> tuple[FloatArray, Array]:
    """Set the scale and the ticks of the x-axis for the `values` of `param_path`.

    Return the coordinate of each value, and whether it is ordered relative to the other values.
    """
    unlimited = find_unlimited_values(param_path, values)
    numbers = sorted({v for v in values if is_finite_number(v) and v not in unlimited})
    is_numeric = all(is_finite_number(value) and value not in unlimited for value in values)
    # A logarithmic axis has no 0, and a linear one would merge the values close to it.
    is_log_with_zero = numbers[:1] == [0] and is_log_spaced(numbers[1:])
    if not is_numeric or len(numbers) < 2 or is_log_with_zero:
        return _configure_categorical_axis(ax, values, unlimited)

    if is_log_spaced(numbers):
        ax.set_xscale("log")
        is_narrow = numbers[-1] < 100 * numbers[0]
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=6))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        are_integers = all(number % 1 == 0 for number in numbers)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=are_integers, steps=[1, 2, 5, 10]))
    x = np.array(values, dtype=float)
    ticks = np.unique(x)
    if len(ticks) <= _MAX_NUMERIC_TICKS:
        scaled = np.log(ticks) if ax.get_xscale() == "log" else ticks
        if np.diff(scaled).min() >= np.ptp(scaled) / (_MAX_NUMERIC_TICKS + 1):
            ax.set_xticks(ticks, [f"{tick:.4g}" if tick % 1 else f"{tick:g}" for tick in ticks])
            ax.xaxis.set_minor_locator(NullLocator())
    return x, np.ones(len(x), dtype=bool)


def _configure_categorical_axis(
    ax: Axes, values: Sequence[Any], unlimited: Collection[Any]
) -> tuple[FloatArray, Array]:
    """Give each distinct one of `values` a position, and return as `_configure_x_axis` does.

    The order is: numbers ascending, the `unlimited` values, text, and `_MISSING`.
    """
    keys = [_format_value(value, 17) for value in values]
    distinct = dict(zip(keys, values, strict=True))
    numeric = [k for k, v in distinct.items() if is_finite_number(v) and v not in unlimited]
    numeric.sort(key=lambda key: (distinct[key], key))
    others = sorted(
        distinct.keys() - set(numeric),
        key=lambda key: (distinct[key] is _MISSING, distinct[key] not in unlimited, key),
    )
    # Many numbers share the width of a few categories, so that the other labels stay readable.
    width = min(len(numeric), _MAX_NUMERIC_TICKS - 2 * (len(numeric) > _MAX_NUMERIC_TICKS))
    positions = dict(zip(numeric, np.linspace(0, width - 1, len(numeric)).tolist(), strict=True))
    positions |= {key: width + index for index, key in enumerate(others)}

    tick_keys = [
        *_select_evenly_spaced(numeric, width),
        *_select_evenly_spaced(others, _MAX_TEXT_TICKS),
    ]
    labels = [_format_tick_label(distinct[key]) for key in tick_keys]
    ax.set_xticks([positions[key] for key in tick_keys], labels)
    ax.set_xlim(-0.5, width + len(others) - 0.5)
    max_line_length = max(len(line) for label in labels for line in label.split("\n"))
    if max_line_length * len(labels) > _CHARACTERS_PER_INCH * ax.bbox.width / ax.figure.dpi:
        ax.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick", labelsize="small")
    ordered = {*numeric, *(key for key in others if numeric and distinct[key] in unlimited)}
    return np.array([positions[key] for key in keys]), np.array([key in ordered for key in keys])


def _select_evenly_spaced(keys: Sequence[str], max_count: int) -> list[str]:
    """Return up to `max_count` evenly spaced `keys`, including the first and the last."""
    indices = np.linspace(0, len(keys) - 1, min(len(keys), max_count))
    return [keys[round(index)] for index in indices]


def _format_tick_label(value: Any) -> str:
    """Return the wrapped and escaped text of `value`, without the middle of a long text."""
    text = _format_value(value, 3)
    if len(text) > _MAX_TICK_LENGTH:
        text = f"{text[: _MAX_TICK_LENGTH // 2 - 1]}…{text[-_MAX_TICK_LENGTH // 2 :]}"
    return format_label(text, _MAX_TICK_LENGTH // 2)


def _draw_profile(ax: Axes, x: FloatArray, is_ordered: Array, points: _Points) -> None:
    """Draw the best score at each `x`: a line through the ordered values, and dashes elsewhere."""
    groups = np.unique(x, return_inverse=True)[1]
    n_ordered = len(np.unique(x[is_ordered]))
    if n_ordered > _MAX_PROFILE_POINTS:  # The ordered values have the lowest coordinates.
        groups = np.where(is_ordered, groups * _N_PROFILE_BINS // n_ordered, groups)
    best_first = np.argsort(-points.utilities, kind="stable")
    best_indices = best_first[np.unique(groups[best_first], return_index=True)[1]]
    vertices: list[tuple[float, float]] = []
    for index in best_indices:
        y = points.y[index]
        dash = [(np.nan, np.nan), (x[index] - 0.25, y), (x[index] + 0.25, y)]
        vertices += [(x[index], y)] if is_ordered[index] else dash
    ax.plot(*np.transpose(vertices), color="black", lw=1, zorder=1, label="profile", gid="profile")


def _draw_candidates(ax: Axes, x: FloatArray, points: _Points) -> None:
    """Draw one artist for each category: hollow for estimates, and triangles if clipped."""
    is_dense = len(x) > 200
    for category, (color, marker, size) in _STYLES.items():
        is_faded = is_dense and category != "best"
        style: Mapping[str, Any] = {
            "color": color,
            "linestyle": "none",
            "markersize": size * (0.8 if is_faded else 1),
            "alpha": 0.6 if is_faded else 0.85,
        }
        is_drawn = (points.categories == category) & ~points.is_clipped
        for is_selected, label, fill_style in [
            (is_drawn & points.is_estimate, f"{category} (estimate)", "none"),
            (is_drawn & ~points.is_estimate, category, "full"),
        ]:
            if is_selected.any():
                xy = x[is_selected], points.y[is_selected]
                ax.plot(*xy, marker=marker, fillstyle=fill_style, label=label, **style)
    if points.is_clipped.any():
        xy = x[points.is_clipped], points.y[points.is_clipped]
        marker = "v" if xy[1][0] < points.y[0] else "^"
        ax.plot(*xy, marker, color="black", markersize=5, label="off the scale")


def _add_legend(ax: Axes) -> None:
    """Add a legend below `ax`, or to its right if rotated tick labels occupy that space."""
    if any(label.get_rotation() for label in ax.get_xticklabels()):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    else:
        add_legend_below(ax)

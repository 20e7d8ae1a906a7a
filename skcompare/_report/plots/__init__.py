"""Plots of inference results.

matplotlib is an optional dependency, so import this package only when a plot is drawn. Each
`plot_*` function draws on `ax`, or on a new figure if `ax` is None, and returns the axes.
"""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes

from skcompare._core.metric_comparison import MetricComparison
from skcompare._report.plots.differences import plot_differences, plot_distribution
from skcompare._report.plots.fit_time import plot_fit_time
from skcompare._report.plots.matrices import plot_mcnemar, plot_verdict_matrix
from skcompare._report.plots.parameters import plot_parameters
from skcompare._report.plots.rank_diagram import plot_ranks
from skcompare._report.plots.scores import plot_scores, plot_slice_scores

__all__ = ["MULTI_MODEL_PLOTS", "plot_distribution", "plot_mcnemar", "plot_parameters"]

#: The plots with the arguments `(comparison, max_models, ax)`, by the `kind` of `Comparison.plot`.
MULTI_MODEL_PLOTS: dict[str, Callable[[MetricComparison, int, Axes | None], Axes]] = {
    "differences": plot_differences,
    "ranks": plot_ranks,
    "scores": plot_scores,
    "matrix": plot_verdict_matrix,
    "classes": partial(plot_slice_scores, "label"),
    "subgroups": partial(plot_slice_scores, "subgroup"),
    "time": plot_fit_time,
}

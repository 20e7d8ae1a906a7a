"""The requirements that tests on predictions impose on the metric, the samples and the runs."""

from collections.abc import Callable

from skcompare._inference.analysis import Analysis
from skcompare._inference.hypothesis_test import Requirement
from skcompare.metrics._base import Metric


def _require(description: str, is_met: Callable[[Analysis], bool]) -> Requirement:
    """Return a requirement whose predicate `is_met` is type-checked against `Analysis`."""
    return Requirement(description, is_met)


def _require_metric(description: str, is_met: Callable[[Metric], bool]) -> Requirement:
    """Return the requirement that the metric is built in and satisfies `is_met`."""

    def check_metric(analysis: Analysis) -> bool:
        metric = analysis.metric_scores.metric
        return metric is not None and is_met(metric)

    return Requirement(description, check_metric)


ONE_RUN = _require("one run of each model", lambda analysis: not analysis.scores.has_runs)
SEVERAL_RUNS = _require("several runs", lambda analysis: analysis.scores.has_runs)
SEVERAL_SPLITS = _require("several splits", lambda analysis: analysis.design.n_splits > 1)
NO_GROUPS = _require(
    "independent rows, without groups", lambda analysis: not analysis.design.is_grouped
)
NO_WEIGHTS = _require(
    "rows without weights", lambda analysis: analysis.metric_scores.weights is None
)
TEN_CLUSTERS_OR_SEVERAL_RUNS = _require(
    "10 rows or groups",
    lambda analysis: analysis.samples.n_tested_clusters >= 10 or analysis.scores.has_runs,
)
FROM_PREDICTIONS = _require(
    "a metric's name, or a scorer from make_scorer",
    lambda analysis: analysis.metric_scores.is_from_predictions,
)

BUILT_IN_METRIC = _require_metric("a metric with a per-row form", lambda metric: True)
BINARY_SCORE = _require_metric(
    "accuracy, or the sensitivity or specificity of one class; or scores of 1 and 0",
    lambda metric: metric.is_proportion,
)
MEAN_LOSS = _require_metric(
    "a mean loss, such as 'neg_mean_squared_error'",
    lambda metric: metric.is_loss and metric.is_mean,
)
MEAN_METRIC = _require_metric("accuracy or a mean loss", lambda metric: metric.is_mean)

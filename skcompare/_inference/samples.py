"""The test samples of each fit as a metric reads them, and their clusters and classes."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skcompare._results import EvaluationResults
from skcompare._utils.encoding import factorize_array
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples
from skcompare.metrics._scorers import ScorerMetric

# The one-sided level of the bound on an error rate after observing no error.
_UNSEEN_ERROR_LEVEL = 0.025


class ClassSizes(NamedTuple):
    """The classes that a metric weights separately. A metric that pools them has one class."""

    #: The class index of each sample, of shape (n_samples,).
    codes: IntArray
    #: The weight of each class in the score.
    weights: FloatArray
    #: Kish's effective number of clusters of each class: (Σ w)² / Σ w², for cluster weights w.
    effective_sizes: FloatArray
    #: The number of clusters that contain each class.
    n_clusters: IntArray

    @property
    def unseen_loss(self) -> FloatArray:
        """By class, the exact 97.5% upper bound on its loss after observing no error in it."""
        return self.weights * (1 - _UNSEEN_ERROR_LEVEL ** (1 / self.effective_sizes))


class HeldOutSamples:
    """The per-sample data behind the scores on one metric.

    Parameters
    ----------
    results : EvaluationResults
    metric_name : str
    requires_metric : bool
        Whether to raise ValueError if a custom scorer cannot be evaluated on subsets of the test
        samples. Otherwise `metric` is None, and tests use the scores of the splits only.
    """

    def __init__(self, results: EvaluationResults, metric_name: str, requires_metric: bool) -> None:
        self.results = results
        self.design = results.design
        self.metric_scores = results.metrics[metric_name]
        self._metric_name = metric_name
        self._requires_metric = requires_metric
        self._single_split_runs: dict[str, list[Samples]] = {}

    @property
    def has_custom_scorer(self) -> bool:
        """Whether each evaluation of the metric calls a user's scorer."""
        return self.metric_scores.metric is None and self.metric_scores.function is not None

    @cached_property
    def metric(self) -> Metric | None:
        """The metric as a function of weighted samples, or None if there is no such function.

        A custom scorer that cannot be wrapped raises ValueError if `requires_metric`. One that no
        longer reproduces its stored scores raises it in either case.
        """
        if not self.has_custom_scorer:
            return self.metric_scores.metric
        if not self._requires_metric and self._has_varying_classes():
            return None
        self.results.check_scorer(self._metric_name)
        try:
            return self._wrap_scorer()
        except ValueError:
            if self._requires_metric:
                raise
            return None

    def _has_varying_classes(self) -> bool:
        """Return whether the fits differ in `classes_`, so that their responses do not align."""
        runs = (run for model in self.results.predictions.values() for run in model.by_run)
        return len({str(prediction.classes) for run in runs for prediction in run}) > 1

    def _wrap_scorer(self) -> Metric:
        """Return the custom scorer as a `Metric`, or raise ValueError with the reason."""
        predictions = self.results.predictions.values()
        return ScorerMetric.from_scorer(
            self.metric_scores.function,
            self.results.target,
            [run[0] for model in predictions for run in model.by_run],
            [scores[0] for runs in self.metric_scores.scores.values() for scores in runs],
            self.metric_scores.weights,
            self.design.splits[0].test,
        )

    def get_runs(self, model: str, split: int = 0) -> list[Samples]:
        """Return the metric's inputs for each training run of `model` on split number `split`."""
        # With several splits, a cache would hold a copy of every prediction.
        if self.design.n_splits > 1:
            return self._read_runs(model, split)
        if model not in self._single_split_runs:
            self._single_split_runs[model] = self._read_runs(model, split)
        return self._single_split_runs[model]

    def _read_runs(self, model: str, split: int) -> list[Samples]:
        """Convert the stored predictions of `model` on `split` to the metric's inputs."""
        assert self.metric is not None
        test = self.design.splits[split].test
        target = self.results.target.take(test)
        weights = self.metric_scores.weights
        weights = None if weights is None else weights[test]
        runs = self.results.predictions[model].by_run
        return [self.metric.prepare_samples_at(test, target, run[split], weights) for run in runs]

    def get_or_compute[T](self, key: object, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` for later rounds of fits and for `retest`.

        Nothing is cached if `metric_scores.cache` is None.
        """
        cache = self.metric_scores.cache
        if cache is None:
            return compute()
        if key not in cache:
            cache[key] = compute()
        return cache[key]

    @property
    def are_unweighted_and_independent(self) -> bool:
        """Whether each sample is one observation, with the same weight as any other."""
        return self.metric_scores.weights is None and not self.design.is_grouped

    @cached_property
    def n_tested_clusters(self) -> int:
        """The number of clusters that some split tests."""
        return int(np.count_nonzero(np.bincount(self.design.clusters[self.design.tested_indices])))

    @cached_property
    def class_sizes(self) -> ClassSizes:
        """The sizes of the classes among the tested samples."""
        assert self.metric is not None
        target = self.results.target
        tested = self.design.tested_indices
        class_weights = (
            self.metric.get_class_weights(target.n_classes) if target.n_classes else None
        )
        if class_weights is None or target.codes is None:
            class_weights = np.ones(1)
            codes = np.zeros(self.design.n_samples, dtype=np.intp)
        else:
            codes = target.codes
        n_classes = len(class_weights)

        classes = codes[tested]
        weights: Array | None = self.metric_scores.weights
        weights = None if weights is None else weights[tested]
        if self.design.is_grouped:  # The samples of one class in one group count as one.
            keys, indices = factorize_array(self.design.clusters[tested] * n_classes + classes)
            classes, weights = keys % n_classes, np.bincount(indices, weights)
        sums = np.bincount(classes, weights, n_classes)
        squares = sums if weights is None else np.bincount(classes, weights**2, n_classes)
        sizes = np.divide(sums**2, squares, out=np.ones(n_classes), where=sums > 0)
        n_clusters = np.bincount(classes, minlength=n_classes)
        return ClassSizes(codes, class_weights * (sums > 0), sizes, n_clusters)

    @property
    def unseen_loss(self) -> float:
        """The 97.5% upper bound on the loss after no error, as a fraction of the metric's range."""
        if self.metric is None:
            return 1 - _UNSEEN_ERROR_LEVEL ** (1 / self.n_tested_clusters)
        return float(self.class_sizes.unseen_loss.max())

    @property
    def effective_size(self) -> float:
        """The number of independent, unweighted samples that would give the same `unseen_loss`.

        It is the minimum over the metric's classes, since all errors may fall in one class.
        """
        if unseen_loss := self.class_sizes.unseen_loss.max():
            return float(np.log(_UNSEEN_ERROR_LEVEL) / np.log1p(-min(unseen_loss, 1 - 1e-9)))
        return 1.0

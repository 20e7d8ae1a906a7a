"""The cached bootstrap and permutation draws of the models on one test set."""

from functools import cached_property

import numpy as np

from skcompare._inference.resampling.bootstrap import assign_strata, bootstrap_scores
from skcompare._inference.resampling.options import ResamplingOptions
from skcompare._inference.resampling.permutation import Permutations, choose_permutations
from skcompare._inference.resampling.unique_clusters import UniqueClusters
from skcompare._inference.samples import HeldOutSamples
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples


class Resampler:
    """Resamples of one test set, which all pairs of models share.

    Parameters
    ----------
    samples : HeldOutSamples
    metric : Metric
    clusters : array of shape (n_test_samples,)
        The cluster index of each test sample.
    options : ResamplingOptions
    """

    def __init__(
        self,
        samples: HeldOutSamples,
        metric: Metric,
        clusters: IntArray,
        options: ResamplingOptions,
    ) -> None:
        self._samples = samples
        self._metric = metric
        self._clusters = clusters
        self._options = options
        self._runs = {model: samples.get_runs(model) for model in samples.metric_scores.scores}

    @cached_property
    def bootstrap_scores(self) -> dict[str, FloatArray]:
        """Each model's score on each bootstrap resample, of shape (n_resamples,)."""
        key = "bootstrap", self._options.n_resamples
        return self._samples.get_or_compute(key, self._draw_bootstrap_scores)

    def get_bootstrap_differences(self, a: str, b: str) -> FloatArray:
        """Return the score of `a` minus that of `b` on each bootstrap resample.

        The scores are averaged over training runs. An undefined score gives NaN.
        """
        return self.bootstrap_scores[a] - self.bootstrap_scores[b]

    def _draw_bootstrap_scores(self) -> dict[str, FloatArray]:
        """Return the bootstrap scores by model, stratified if a metric needs every class."""
        results = self._samples.results
        strata = np.zeros(self._samples.n_tested_clusters, dtype=np.intp)
        # A mean is defined without a class, and strata would hide part of its variance.
        metrics = (metric_scores.metric for metric_scores in results.metrics.values())
        are_means = all(metric and metric.is_mean for metric in metrics)
        if results.target.n_classes and not are_means:
            target = results.target.take(results.design.splits[0].test)
            strata = assign_strata(target.compute_cluster_strata(self._clusters))
        return bootstrap_scores(self._metric, self._runs, self._clusters, strata, self._options)

    @cached_property
    def _exchangeable(self) -> dict[str, Samples]:
        """The first run of each model, on a scale on which two models' values can be swapped."""
        return {model: self._metric.to_common_scale(runs[0]) for model, runs in self._runs.items()}

    @cached_property
    def _unique_clusters(self) -> UniqueClusters:
        return UniqueClusters.find(list(self._exchangeable.values()), self._clusters)

    def build_permutations(self, a: str, b: str) -> Permutations:
        """Return the paired permutations of the predictions of `a` and `b`."""
        first, second = self._exchangeable[a], self._exchangeable[b]
        return choose_permutations(
            first, second, self._clusters, self._unique_clusters, self._options
        )

    def get_permutation_decreases(self, a: str, b: str) -> FloatArray:
        """Return by how much each permutation decreases the score of `a` minus that of `b`."""

        def compute_decreases() -> FloatArray:
            first, second = self._exchangeable[a], self._exchangeable[b]
            return self.build_permutations(a, b).compute_decreases(self._metric, first, second)

        return self._samples.get_or_compute((a, b, self._options.n_resamples), compute_decreases)

"""The small-sample correction for two models that disagree on few samples."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from skcompare._inference.jackknife import Jackknife
from skcompare._inference.samples import HeldOutSamples
from skcompare._inference.scores import PairedScores
from skcompare._utils.encoding import count_clusters
from skcompare._utils.typing import Array
from skcompare.metrics._base import Metric, Samples
from skcompare.stats._base import PValueFunction
from skcompare.stats._small_sample import (
    MIN_DISCORDANT_PAIRS,
    DiscordantPairsTest,
    has_few_discordant_pairs,
)


class Discordance:
    """The samples on which two models differ, for metrics that change in discrete steps."""

    def __init__(self, samples: HeldOutSamples, scores: PairedScores, jackknife: Jackknife) -> None:
        self._samples = samples
        self._scores = scores
        self._jackknife = jackknife
        self._design = samples.design
        self._responses: dict[tuple[str, int], list[Array]] = {}

    def build_tests(self, a: str, b: str) -> list[PValueFunction]:
        """Return the exact test that a claim on `a` minus `b` must also pass, in a list.

        The list is empty if the models disagree often enough to estimate a variance. That is
        checked in each class that the metric weights, since all losses may fall in one class. It is
        also empty if there is no metric, or if it does not change in discrete steps.
        """
        metric = self._samples.metric
        if metric is None or (is_discordant := self._find_discordant(metric, a, b)) is None:
            return []

        classes = self._samples.class_sizes
        n_classes = len(classes.weights)
        codes = classes.codes[is_discordant]
        n_discordant = np.bincount(codes, minlength=n_classes)
        has_few = n_discordant < MIN_DISCORDANT_PAIRS
        if self._design.is_grouped:
            n_discordant = count_clusters(codes, self._design.clusters[is_discordant], n_classes)
            has_few |= has_few_discordant_pairs(n_discordant, classes.n_clusters)
        unseen_loss = classes.unseen_loss * has_few
        if not unseen_loss.any():
            return []

        worst = unseen_loss.argmax()
        metric_span = metric.estimate_score_span(
            self._samples.get_runs(a)[0], self._samples.results.target
        )
        span = classes.weights[worst] * metric_span
        if not span > 0:
            return []
        difference = self._scores.subtract(a, b).mean
        size = classes.effective_sizes[worst]
        return [DiscordantPairsTest(difference, size, span, int(n_discordant[worst]))]

    def has_two_valued_scores(self, *models: str) -> bool:
        """Return whether the metric ranks scores, and no fit of `models` has over two values.

        Only the first training run on each split is checked.
        """
        metric = self._samples.metric
        if metric is None or not metric.is_rank_based:
            return False
        fits = chain.from_iterable(map(self._iter_first_runs, models))
        return all(len(np.unique(fit.response)) <= 2 for fit in fits)

    def _find_discordant(self, metric: Metric, a: str, b: str) -> Array | None:
        """Return a mask of the samples on which `a` and `b` ever differ, of shape (n_samples,).

        The result is None unless `metric` is discrete or ranks two-valued scores, except that the
        mask is all False if `_is_discrete_tie`. If the first split has enough discordant samples,
        the other splits are skipped.
        """
        is_discordant = np.zeros(self._design.n_samples, dtype=bool)
        if not metric.is_discrete:
            if self._is_discrete_tie(metric, a, b):
                return is_discordant
            if not self.has_two_valued_scores(a, b):
                return None
        for index, split in enumerate(self._design.splits):
            first, *others = *self._get_responses(a, index), *self._get_responses(b, index)
            for other in others:
                differs = (other != first).reshape(len(first), -1).any(axis=1)
                is_discordant[split.test[differs]] = True
            if index == 0 and self._has_enough_in_each_class(is_discordant):
                break
        return is_discordant

    def _is_discrete_tie(self, metric: Metric, a: str, b: str) -> bool:
        """Return whether a ranking `metric` ties `a` and `b` everywhere, possibly by chance."""
        if not metric.is_rank_based or self._scores.subtract(a, b).values.any():
            return False
        influence = self._jackknife.get_influence(a, b)
        if influence is not None and influence.any():
            return False
        if self.has_two_valued_scores(a, b):
            return True
        # Continuous scores tie by chance only if both are perfect. Otherwise they are identical.
        influence = self._jackknife.get_influence(a)
        is_perfect = influence is None or not influence.any()
        return is_perfect and not self._has_equal_ranks(metric, a, b)

    def _has_enough_in_each_class(self, is_discordant: Array) -> bool:
        """Return whether the mask `is_discordant` already makes the correction unnecessary.

        It is always False with groups.
        """
        classes = self._samples.class_sizes
        counts = np.bincount(classes.codes[is_discordant], minlength=len(classes.weights))
        is_enough = (counts >= MIN_DISCORDANT_PAIRS) | (classes.weights == 0)
        return not self._design.is_grouped and bool(is_enough.all())

    def _has_equal_ranks(self, metric: Metric, a: str, b: str) -> bool:
        """Return whether models `a` and `b` order the test samples identically on every split."""
        fits = zip(self._iter_first_runs(a), self._iter_first_runs(b), strict=True)
        return all(
            np.array_equal(
                metric.to_common_scale(first).response, metric.to_common_scale(second).response
            )
            for first, second in fits
        )

    def _get_responses(self, model: str, split: int) -> list[Array]:
        """Return the cached response of each training run of `model` on `split`."""
        if (model, split) not in self._responses:
            runs = self._samples.get_runs(model, split)
            self._responses[model, split] = [run.response for run in runs]
        return self._responses[model, split]

    def _iter_first_runs(self, model: str) -> Iterator[Samples]:
        """Yield the metric's inputs for the first training run of `model` on each split."""
        return (self._samples.get_runs(model, split)[0] for split in range(self._design.n_splits))

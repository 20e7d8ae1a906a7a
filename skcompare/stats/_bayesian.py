"""Posterior probabilities that a difference is above, within or below an equivalence margin."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray
from skcompare.stats._base import PValueFunction
from skcompare.stats._differences import PairedDifferences

# Limits the Monte Carlo standard error of a probability to about 0.002.
_N_DRAWS = 50_000
# The Dirichlet weight of the prior pseudo-observation, which is a difference of zero.
_PRIOR_STRENGTH = 0.5


class Posterior(ABC):
    """The posterior distribution of the difference between two models."""

    @abstractmethod
    def compute_region_probabilities(self, margin: float) -> tuple[float, float, float]:
        """Return the probabilities of a difference above, within and below `[-margin, margin]`."""

    @abstractmethod
    def compute_plot_values(self) -> FloatArray:
        """Return values that follow the posterior distribution of the difference, for plotting."""


@dataclass(frozen=True)
class FlatPriorPosterior(Posterior):
    """The posterior of a mean under a flat prior, which is the t distribution of `test`.

    For the corrected t-test, this is the Bayesian correlated t-test [1]_. For an
    intersection-union test, each side has the heaviest tail among the component tests.

    References
    ----------
    .. [1] Corani and Benavoli (2015), "A Bayesian approach for comparing cross-validated algorithms
       on multiple data sets", Machine Learning 100, 285-304.
    """

    test: PValueFunction

    def compute_region_probabilities(self, margin: float) -> tuple[float, float, float]:
        """Return the probabilities above, within and below ±`margin`, from one-sided p-values."""
        p_above = self._compute_tail_probability(margin, +1)
        p_below = self._compute_tail_probability(-margin, -1)
        p_within = max(1 - p_above - p_below, 0.0) if margin else 0.0
        return p_above, p_within, p_below

    def _compute_tail_probability(self, threshold: float, side: int) -> float:
        """Return the posterior probability that `side * (difference - threshold) > 0`."""
        if side * (self.test.difference - threshold) > 0:
            return 1 - min(self.test.compute_tail_pvalue(threshold, side), 0.5)
        return min(self.test.compute_tail_pvalue(threshold, -side), 0.5)

    def compute_plot_values(self) -> FloatArray:
        """Return 4,000 posterior quantiles at evenly spaced probabilities, unsorted."""
        alphas = (np.arange(2000) + 0.5) / 4000
        return np.array(
            [
                self.test.compute_confidence_bound(alpha, side)
                for alpha in alphas
                for side in (1, -1)
            ]
        )


@dataclass(frozen=True)
class SignedRankPosterior(Posterior):
    """The Bayesian signed-rank test [1]_ for differences on several data sets.

    Each Monte Carlo draw assigns Dirichlet weights to the data sets. The probability of a region
    is the fraction of draws in which that region has the largest weight of Walsh averages (means
    of two differences).

    References
    ----------
    .. [1] Benavoli, Corani, Mangili, Zaffalon and Ruggeri (2014), "A Bayesian Wilcoxon signed-rank
       test based on the Dirichlet process", ICML, 1026-1034.
    """

    differences: PairedDifferences
    seed: int

    def compute_region_probabilities(self, margin: float) -> tuple[float, float, float]:
        """Estimate the probabilities above, within and below ±`margin` by Monte Carlo."""
        support = self._get_support()
        tolerance = self.differences.tolerance.max()
        # For each value, count the values whose Walsh average with it is below -margin, and below
        # +margin. Averaging the strict and the inclusive count gives a tie half the weight.
        counts_below = [
            (
                support.searchsorted(thresholds - tolerance),
                support.searchsorted(thresholds + tolerance, "right"),
            )
            for thresholds in (-2 * margin - support, 2 * margin - support)
        ]
        region_counts = np.zeros(3)
        for weights in self._iter_weight_batches(support):
            cumulative = np.zeros((len(support) + 1, weights.shape[1]), weights.dtype)
            np.cumsum(weights, axis=0, out=cumulative[1:])
            cdf_lower, cdf_upper = (
                np.einsum("ij,ij->j", weights, cumulative[strict] + cumulative[inclusive]) / 2
                for strict, inclusive in counts_below
            )
            region_weights = np.array([1 - cdf_upper, cdf_upper - cdf_lower, cdf_lower])
            is_largest = region_weights >= region_weights.max(axis=0) - 1e-5
            region_counts += (is_largest / is_largest.sum(axis=0)).sum(axis=1)
        p_above, p_within, p_below = (region_counts / _N_DRAWS).tolist()
        return p_above, p_within, p_below

    def compute_plot_values(self) -> FloatArray:
        """Return posterior draws of the mean difference."""
        support = self._get_support()
        return np.concatenate([support @ weights for weights in self._iter_weight_batches(support)])

    def _get_support(self) -> FloatArray:
        """Return the sorted differences, including the prior pseudo-observation at zero."""
        return np.sort(np.append(self.differences.values, 0.0))

    def _iter_weight_batches(self, support: FloatArray) -> Iterator[Array]:
        """Yield Dirichlet weights for `support`, in batches of shape (len(support), batch_size)."""
        rng = np.random.default_rng(self.seed)
        prior_index = support.searchsorted(0.0)
        for batch in generate_batches(_N_DRAWS, len(support), max_elements=2**18):
            batch_size = batch.stop - batch.start
            weights = rng.standard_exponential((len(support), batch_size), dtype=np.float32)
            weights[prior_index] = rng.standard_gamma(_PRIOR_STRENGTH, batch_size)
            yield weights / weights.sum(axis=0)

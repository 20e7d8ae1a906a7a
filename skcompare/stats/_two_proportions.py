"""The score test of two independent proportions."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from skcompare.stats._base import Alternative, PValueFunction, Result
from skcompare.stats._numeric import safe_divide
from skcompare.stats._proportion_interval import check_binomial_counts


@dataclass
class _TwoProportionsTest(PValueFunction):
    """The score test, with the variance at the maximum likelihood estimates under the null."""

    proportion_a: float
    n_a: int
    proportion_b: float
    n_b: int

    df = None
    search_bracket = (-1 + 1e-12, 1 - 1e-12)
    max_difference = 1.0

    def __post_init__(self) -> None:
        self.difference = self.proportion_a - self.proportion_b
        self.statistic = self._compute_statistic(0.0)
        self.effect_size = 2 * (
            np.arcsin(self.proportion_a**0.5) - np.arcsin(self.proportion_b**0.5)
        )

    def _estimate_null_proportion(self, null: float) -> float:
        """Return the maximum likelihood estimate of p_b, subject to p_a - p_b = `null`."""
        if null == 0:
            n_correct = self.n_a * self.proportion_a + self.n_b * self.proportion_b
            return n_correct / (self.n_a + self.n_b)

        def compute_gradient(p_b: float) -> float:
            groups = (self.n_a, self.proportion_a, p_b + null), (self.n_b, self.proportion_b, p_b)
            return sum(n * (observed - p) / (p * (1 - p)) for n, observed, p in groups)

        # The log-likelihood is concave, so its maximum is at a boundary or a root of the gradient.
        low = max(0, -null) + 1e-14
        high = min(1, 1 - null) - 1e-14
        if compute_gradient(low) <= 0:
            return low
        if compute_gradient(high) >= 0:
            return high
        return brentq(compute_gradient, low, high, xtol=1e-15)

    def _compute_statistic(self, null: float) -> float:
        """Return the score statistic z at `null`."""
        p_b = self._estimate_null_proportion(null)
        p_a = p_b + null
        variance = p_a * (1 - p_a) / self.n_a + p_b * (1 - p_b) / self.n_b
        return safe_divide(self.difference - null, variance**0.5)

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the normal p-value of the score test for `side * (difference - null) > 0`."""
        return float(ndtr(-side * self._compute_statistic(null)))


def two_proportions(
    k_a: int,
    n_a: int,
    k_b: int,
    n_b: int,
    *,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> Result:
    """Compare two accuracies that were measured on independent test sets from one population.

    For two models on the same test set, use `mcnemar`, which is valid for paired samples and has
    much higher power.

    Parameters
    ----------
    k_a, n_a, k_b, n_b : int
        The first model is correct on `k_a` of `n_a` samples, and the second on `k_b` of `n_b`.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    Result
        `statistic` is the pooled z statistic, `interval` is Mee's score interval, and
        `effect_size` is Cohen's h.

    References
    ----------
    .. [1] Mee (1984), "Confidence bounds for the difference between two probabilities", Biometrics
       40, 1175-1176.

    Examples
    --------
    >>> round(two_proportions(84, 100, 92, 100).pvalue, 4)
    0.0817
    """
    check_binomial_counts(k_a, n_a, names=("k_a", "n_a"))
    check_binomial_counts(k_b, n_b, names=("k_b", "n_b"))
    return _TwoProportionsTest(k_a / n_a, n_a, k_b / n_b, n_b).compute_result(alternative, alpha)

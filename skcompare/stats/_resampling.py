"""P-values and confidence intervals from bootstrap or permutation resamples."""

import numpy as np
from scipy.special import ndtr, ndtri

from skcompare._utils.typing import FloatArray
from skcompare.stats._base import PValueFunction
from skcompare.stats._numeric import round_to_zero, safe_divide


class ResamplingTest(PValueFunction):
    """A percentile test: the p-value is the fraction of replicates in the null hypothesis.

    The observed data count as one more such replicate, so the p-value is never 0 [1]_. Each NaN
    replicate also counts as being in the null hypothesis.

    Parameters
    ----------
    difference : float
        The observed difference.
    replicates : ndarray of shape (n_resamples,)
        The resampling distribution of the difference.
    tolerance : float
        Replicates of at most this absolute value are set to zero.

    References
    ----------
    .. [1] Phipson and Smyth (2010), "Permutation p-values should never be zero", Statistical
       Applications in Genetics and Molecular Biology 9, article 39.
    """

    df = None

    def __init__(self, difference: float, replicates: FloatArray, tolerance: float) -> None:
        self.difference = self.statistic = difference
        self._replicates = np.sort(round_to_zero(replicates[~np.isnan(replicates)], tolerance))
        self._pseudocount = 1 + len(replicates) - len(self._replicates)

    def _convert_counts_to_pvalues(self, null_counts: FloatArray, side: int) -> FloatArray:
        """Return the p-values for `null_counts` replicates that are not on `side` of the null."""
        return (null_counts + self._pseudocount) / (len(self._replicates) + self._pseudocount)

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the p-value from the number of replicates that are not on `side` of `null`.

        `side` is +1 for the alternative that the difference exceeds `null`, and -1 for less.
        """
        null_count = np.count_nonzero(side * self._replicates <= side * null)
        return float(self._convert_counts_to_pvalues(np.array(null_count, dtype=float), side))

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the replicate that is the lower (`side=+1`) or upper bound at level `alpha`.

        Return `-side * inf` if there are too few replicates to reject any value.
        """
        null_counts = np.arange(len(self._replicates), dtype=float)
        n_rejected = np.sum(self._convert_counts_to_pvalues(null_counts, side) <= alpha)
        if not n_rejected:
            return -side * np.inf
        return self._replicates[::side][n_rejected - 1]


class BCaBootstrapTest(ResamplingTest):
    """The bias-corrected and accelerated (BCa) bootstrap test.

    With u the `influence` of each cluster, the acceleration is

        a = Σ u³ / (6 (Σ u²)^1.5)

    References
    ----------
    .. [1] Efron (1987), "Better bootstrap confidence intervals", Journal of the American
       Statistical Association 82, 171-185.
    """

    def __init__(
        self, difference: float, replicates: FloatArray, tolerance: float, influence: FloatArray
    ) -> None:
        super().__init__(difference, replicates, tolerance)
        # Replicates that equal the estimate count as half below it. Otherwise, a discrete metric
        # would appear biased.
        signs = np.sign(round_to_zero(difference - self._replicates, tolerance))
        mean_sign = np.sum(signs) / (len(replicates) + 1)
        self._bias = ndtri((1 + mean_sign) / 2)
        influence = influence / (np.abs(influence).max(initial=0) or 1)
        self._acceleration = safe_divide(np.sum(influence**3), 6 * np.sum(influence**2) ** 1.5)

    def _convert_counts_to_pvalues(self, null_counts: FloatArray, side: int) -> FloatArray:
        """Return the levels at which the BCa bound is the quantile given by `null_counts`."""
        percentile_pvalues = super()._convert_counts_to_pvalues(null_counts, side)
        bias = side * self._bias
        z = ndtri(np.minimum(percentile_pvalues, 1 - 1e-16)) - bias
        pvalues = ndtr(z / np.maximum(1 + side * self._acceleration * z, 1e-9) - bias)
        min_pvalue = 1 / (len(self._replicates) + 1)
        return np.where(percentile_pvalues < 1, np.maximum(pvalues, min_pvalue), 1.0)

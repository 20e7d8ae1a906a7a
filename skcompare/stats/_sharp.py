"""The SHARP test, for repeated cross-validation within disjoint halves of the samples."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import ndtr

from skcompare.stats._base import PValueFunction
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._numeric import round_to_zero, safe_divide

# The covariance matrix is singular at a correlation of 0.5. The sharp-cv package uses this bound.
_MAX_CORRELATION = 0.499


class SharpTest(PValueFunction):
    """The score test of the mean of 2J differences, one for each half in each of J repeats.

    Each difference has the variance σ². The two halves of a repeat are disjoint, so their
    differences are independent. Differences from different repeats have the correlation r. With
    σ² and r at their maximum likelihood estimates under the null hypothesis,

        z = (mean - null) / sqrt(σ² (1 + 2 (J - 1) r) / 2J)

    Parameters
    ----------
    differences : PairedDifferences
        The difference on each split, ordered by repeat, then by half, then by fold.
    n_repeats : int
        The number of repeats, J.

    References
    ----------
    .. [1] Zeng et al. (2026), "Spurious model comparisons are widespread in biomedical artificial
       intelligence", bioRxiv, doi:10.64898/2026.05.17.724301.
    """

    df = None

    def __init__(self, differences: PairedDifferences, n_repeats: int) -> None:
        half_means = differences.values.reshape(n_repeats, 2, -1).mean(axis=2)
        self._tolerance = tolerance = differences.tolerance.max()
        self.difference = differences.mean
        self.effect_size = safe_divide(differences.mean, differences.variance**0.5)
        self._n_repeats = n_repeats

        repeat_deviations = round_to_zero(half_means.mean(axis=1) - differences.mean, tolerance)
        half_contrasts = round_to_zero(half_means[:, 0] - half_means[:, 1], tolerance)
        # The sums of squares between and within repeats.
        self._ss_between = 2 * np.sum(repeat_deviations**2)
        self._ss_within = np.sum(half_contrasts**2) / 2
        # Far from the mean, |z| tends to sqrt(2J), so with few repeats no null value is rejected.
        radius = 1000 * np.abs(half_means - differences.mean).max() + tolerance
        self.search_bracket = differences.mean - radius, differences.mean + radius
        self.statistic = self._compute_statistic(0.0)

    def _compute_statistic(self, null: float) -> float:
        """Return the score statistic z at `null`."""
        j = self._n_repeats
        deviation = self.difference - null
        if deviation == 0:
            return 0.0
        # The likelihood depends only on the sum of squares in each eigenspace of the correlation
        # matrix: the mean, the contrasts between repeats, and the contrasts within repeats.
        sums_of_squares = np.array([2 * j * deviation**2, self._ss_between, self._ss_within])
        ss_mean, ss_between, ss_within = sums_of_squares / sums_of_squares.sum()

        # The eigenvalues are polynomials in r. The eigenvalue within repeats is 1.
        eig_mean = Polynomial([1, 2 * (j - 1)])
        eig_between = Polynomial([1, -2])
        total = ss_mean * eig_between + ss_between * eig_mean + ss_within * eig_mean * eig_between
        # With σ² profiled out as total / (2J eig_mean eig_between), the derivative of the deviance
        # has the sign of this polynomial.
        derivative = 2 * j * total.deriv() * eig_mean * eig_between - total * (
            (2 * j - 1) * eig_mean.deriv() * eig_between + (j + 1) * eig_between.deriv() * eig_mean
        )
        candidates = np.clip([0, 1, *derivative.roots().real], 0, _MAX_CORRELATION)
        deviance = (
            2 * j * np.log(total(candidates))
            - (2 * j - 1) * np.log(eig_mean(candidates))
            - (j + 1) * np.log(eig_between(candidates))
        )
        r = candidates[deviance.argmin()]
        return float(np.sign(deviation) * np.sqrt(2 * j * ss_mean * eig_between(r) / total(r)))

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the normal p-value of `side * z`, or 1 if all half means equal `null`."""
        z = self._compute_statistic(null)
        if z == 0 and not (self._ss_between or self._ss_within):
            return 1.0
        return float(ndtr(-side * z))

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper (`side=-1`) confidence bound at level `alpha`.

        It is exactly the difference if the variance is zero, and infinite if there are too few
        repeats to reject any value.
        """
        offset = super().compute_confidence_bound(alpha, side) - self.difference
        return self.difference + float(round_to_zero(offset, self._tolerance))

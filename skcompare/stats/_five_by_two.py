"""The t-test and the F-test for 5 repeats of 2-fold cross-validation (5x2cv)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, fdtri

from skcompare.stats._base import Alternative, PValueFunction, Result
from skcompare.stats._differences import PairedDifferences, check_paired_scores
from skcompare.stats._numeric import round_to_zero, safe_divide
from skcompare.stats._student_t import StudentTTest


def make_dietterich_t_test(differences: PairedDifferences) -> StudentTTest:
    """Build the 5x2cv t-test from 10 `differences`, ordered by repeat and then by fold.

    With d_ij the difference on fold j of repeat i, and s_i² = (d_i1 - d_i2)² / 2,

        t = d_11 / sqrt(mean(s_i²)),    df = 5

    References
    ----------
    .. [1] Dietterich (1998), "Approximate statistical tests for comparing supervised classification
       learning algorithms", Neural Computation 10, 1895-1923.
    """
    return StudentTTest(
        estimate=differences.values[0],
        standard_error=_compute_within_repeat_variance(differences) ** 0.5,
        df=5.0,
        difference=differences.mean,
        standard_deviation=differences.variance**0.5,
    )


class AlpaydinFTest(PValueFunction):
    """The combined 5x2cv F-test.

    With d_ij and s_i² as in `make_dietterich_t_test`,

        F = mean((d_ij - null)²) / mean(s_i²),    df = (10, 5)

    References
    ----------
    .. [1] Alpaydin (1999), "Combined 5x2cv F test for comparing supervised classification learning
       algorithms", Neural Computation 11, 1885-1892.
    """

    df: tuple[float, float] = (10.0, 5.0)

    def __init__(self, differences: PairedDifferences) -> None:
        self.difference = differences.mean
        self.effect_size = safe_divide(differences.mean, differences.variance**0.5)
        self._mean_squared_deviation = differences.variance * 9 / 10
        self._within_repeat_variance = _compute_within_repeat_variance(differences)
        self.statistic = self._compute_statistic(0.0)

    def _compute_statistic(self, null: float) -> float:
        """Return the F statistic at `null`."""
        mean_square = self._mean_squared_deviation + (self.difference - null) ** 2
        return safe_divide(mean_square, self._within_repeat_variance)

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the p-value for the alternative `side * (difference - null) > 0`.

        It is half the F-test p-value if the mean is on `side` of `null`, else one minus that half.
        It is 1 if F is 0.
        """
        f_statistic = self._compute_statistic(null)
        if f_statistic == 0:
            return 1.0
        # F is non-directional. Under the null hypothesis, both signs are equally probable.
        half_pvalue = float(fdtrc(*self.df, f_statistic)) / 2
        if side * (self.difference - null) >= 0:
            return half_pvalue
        return 1 - half_pvalue

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper bound, or the mean if every null is rejected."""
        critical_mean_square = fdtri(*self.df, 1 - 2 * alpha) * self._within_repeat_variance
        squared_half_width = critical_mean_square - self._mean_squared_deviation
        return self.difference - side * max(squared_half_width, 0.0) ** 0.5


def _compute_within_repeat_variance(differences: PairedDifferences) -> float:
    """Return mean(s_i²), as defined in `make_dietterich_t_test`."""
    first_folds, second_folds = differences.values.reshape(5, 2).T
    contrasts = round_to_zero(first_folds - second_folds, differences.tolerance.max())
    return float(np.mean(contrasts**2) / 2)


def five_by_two_t(
    a: ArrayLike, b: ArrayLike, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> Result:
    """Compare two models with Dietterich's 5x2cv t-test.

    Parameters
    ----------
    a, b : array-like of shape (5, 2) or (10,)
        The scores of two models, ordered by repeat and then by fold.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    Result
        As in the original paper, the statistic and the interval use the difference on the first
        fold as the estimate. `difference` is the mean over all 10 folds. `effect_size` is defined
        as in `paired_t`.

    References
    ----------
    .. [1] Dietterich (1998), "Approximate statistical tests for comparing supervised classification
       learning algorithms", Neural Computation 10, 1895-1923.

    Examples
    --------
    >>> a = [[83, 81], [84, 80], [82, 83], [85, 82], [81, 84]]
    >>> round(five_by_two_t(a, [[80, 80]] * 5).statistic, 3)
    1.519
    """
    differences = check_paired_scores(a, b, shape=(5, 2))
    return make_dietterich_t_test(differences).compute_result(alternative, alpha)


def five_by_two_f(
    a: ArrayLike, b: ArrayLike, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> Result:
    """Compare two models with Alpaydin's combined 5x2cv F-test.

    Parameters
    ----------
    a, b : array-like of shape (5, 2) or (10,)
        The scores of two models, ordered by repeat and then by fold.
    alternative, alpha
        See `paired_t`. The original test is two-sided. A one-sided test halves the p-value in the
        direction of the mean difference.

    Returns
    -------
    Result
        If the variance between repeats is so large that the test rejects every difference, the
        interval is a single point. `effect_size` is defined as in `paired_t`.

    References
    ----------
    .. [1] Alpaydin (1999), "Combined 5x2cv F test for comparing supervised classification learning
       algorithms", Neural Computation 11, 1885-1892.

    Examples
    --------
    >>> a = [[83, 81], [84, 80], [82, 83], [85, 82], [81, 84]]
    >>> round(five_by_two_f(a, [[80, 80]] * 5).statistic, 3)
    2.179
    """
    differences = check_paired_scores(a, b, shape=(5, 2))
    return AlpaydinFTest(differences).compute_result(alternative, alpha)

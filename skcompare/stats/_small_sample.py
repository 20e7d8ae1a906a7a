"""Small-sample and skewness corrections of the guarded tests. See docs/methods.md.

The constants are empirical. The simulations in benchmarks/calibration validate them.
"""

from math import inf

import numpy as np
from scipy.special import betainc, betaincinv, stdtrit

from skcompare._utils.typing import Array, FloatArray
from skcompare.stats._base import PValueFunction
from skcompare.stats._composite import IntersectionUnionTest
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._numeric import safe_divide
from skcompare.stats._student_t import (
    StudentTTest,
    VarianceFactor,
    compute_t_pvalue,
    make_resampled_t_test,
)

# More splits improve the estimate of the variance between splits, but not of the variance between
# data sets, whose distribution has heavier tails than the normal distribution.
_MAX_FOLD_DF = 9

# With at least this many discordant pairs, the skewness-corrected t-test controls the type I error
# rate as well as the exact binomial test does.
MIN_DISCORDANT_PAIRS = 10


class DiscordantPairsTest(PValueFunction):
    """The exact binomial test of the net number of losses, for data with few discordant pairs.

    A loss is a sample on which only the other model is correct. A variance estimated from a few
    discordant pairs understates the uncertainty: with no losses in n samples, the loss rate can
    still be 3 / n. This test treats the net losses as a binomial count with no wins. It never
    increases the p-value of a model whose net number of wins is at least 1.

    Parameters
    ----------
    difference : float
        The observed difference in score.
    n_samples : float
        The number of binomial trials.
    score_range : float, default=1.0
        The decrease in score that a loss on every sample would cause.
    max_losses : float, default=inf
        If the samples are those of one class, the number of discordant pairs in that class. Net
        losses in excess of it belong to other classes, and are treated as a fixed offset.

    References
    ----------
    .. [1] Clopper and Pearson (1934), "The use of confidence or fiducial limits illustrated in the
       case of the binomial", Biometrika 26, 404-413.
    """

    statistic = effect_size = 0.0
    df = None

    def __init__(
        self, difference: float, n_samples: float, score_range: float = 1.0, max_losses: float = inf
    ) -> None:
        self.difference = difference
        self._n_samples = n_samples
        self._score_range = score_range
        self._max_losses = max_losses

    def _compute_beta_parameters(self, side: int) -> tuple[float, float, float]:
        """Return the beta parameters (a, b) of 1 - loss rate, and the other classes' offset.

        The losses are those of the first model if `side` is +1, else those of the second. b is not
        positive if that model has a net number of wins of at least 1.
        """
        net_losses = -side * self.difference / self._score_range * self._n_samples
        n_losses = min(net_losses, self._max_losses)
        offset = (net_losses - n_losses) * self._score_range / self._n_samples
        return max(self._n_samples - n_losses, 1e-9), round(n_losses + 1, 9), offset

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the binomial p-value of the loss rate that corresponds to `null`.

        Return 0 if the model that `side` favors (the first for +1) has at least 1 net win.
        """
        a, b, offset = self._compute_beta_parameters(side)
        non_loss_rate = np.clip(1 + (side * null + offset) / self._score_range, 0, 1)
        return float(betainc(a, b, non_loss_rate)) if b > 0 else 0.0

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the Clopper-Pearson bound on the loss rate, converted to a score difference.

        `side` is +1 for the lower bound and -1 for the upper. If the model that `side` favors has
        at least 1 net win, return `side * inf`, which never widens an intersection-union interval.
        """
        a, b, offset = self._compute_beta_parameters(side)
        if b <= 0:
            return side * inf
        return side * (self._score_range * (betaincinv(a, b, alpha) - 1) - offset)


def has_few_discordant_pairs(n_discordant: Array | int, n_pairs: Array | int) -> Array:
    """Return whether `n_discordant` of `n_pairs` are too few for a reliable variance estimate.

    The condition is `n_discordant < min(MIN_DISCORDANT_PAIRS, n_pairs / 2)`, elementwise.
    """
    return n_discordant < np.minimum(MIN_DISCORDANT_PAIRS, n_pairs / 2)


class SkewCorrectedTTest(PValueFunction):
    """A t-test with Hall's transformation, which removes the first-order effect of skewness.

    Data that lack the rare large values have both a low mean and a low variance, so the ordinary
    t interval undercovers on the side of the long tail. With a = skewness / 3, the statistic is

        g(t) = t + a t² + a² t³ / 3 + a / 2

    Parameters
    ----------
    test : StudentTTest
        The uncorrected test.
    skewness : float
        The skewness of the estimate, not of the individual samples.

    References
    ----------
    .. [1] Hall (1992), "On the removal of skewness by transformation", Journal of the Royal
       Statistical Society B 54, 221-228.
    """

    def __init__(self, test: StudentTTest, skewness: float) -> None:
        self._test = test
        self._a = skewness / 3
        self.difference = test.difference
        self.effect_size = test.effect_size
        self.df = test.df
        self.statistic = self._compute_statistic(0.0)

    def _compute_statistic(self, null: float) -> float:
        """Return the transformed statistic g(t) at `null`."""
        a = self._a
        t = (self._test.estimate - null) / self._test.standard_error
        return t + a * t**2 + a**2 * t**3 / 3 + a / 2

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the t-distribution p-value of g(t) for `side * (estimate - null) > 0`."""
        return float(compute_t_pvalue(side * self._compute_statistic(null), 1.0, self._test.df))

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper bound at `alpha`, by inverting g in closed form."""
        shifted = -side * stdtrit(self.df, alpha) - self._a / 2
        root = np.cbrt(1 + 3 * self._a * shifted)
        # The inverse is t = (root - 1) / a, rearranged so that it is defined at a = 0.
        return self._test.estimate - self._test.standard_error * 3 * shifted / (root**2 + root + 1)


def make_skew_corrected_tests(test: StudentTTest, influence: FloatArray) -> list[PValueFunction]:
    """Return a list with the skewness-corrected `test`, or an empty list if its variance is zero.

    The skewness is estimated from `influence`, whose mean has the sampling distribution of the
    estimation error of `test`.
    """
    if not test.standard_error:
        return []
    skewness = compute_skewness(influence, len(influence) * test.standard_error)
    return [SkewCorrectedTTest(test, skewness)]


def compute_skewness(terms: FloatArray, standard_error: float) -> float:
    """Estimate the skewness of a sum of independent, centered `terms` with `standard_error`."""
    standardized = terms / standard_error
    return float(standardized**2 @ standardized)


def make_guarded_mean_test(differences: PairedDifferences) -> PValueFunction:
    """Build the t-test of independent `differences`, corrected for skewness and for many ties.

    The result is the intersection-union test of the t-test, its skewness-corrected version unless
    the variance is 0, and a `DiscordantPairsTest` if few, but some, differences are nonzero.
    """
    test = make_resampled_t_test(differences)
    values = differences.values
    corrected_tests = make_skew_corrected_tests(test, values - differences.mean)
    if values.any() and has_few_discordant_pairs(int(np.count_nonzero(values)), len(values)):
        score_range = np.abs(values).max()
        corrected_tests.append(DiscordantPairsTest(differences.mean, len(values), score_range))
    return IntersectionUnionTest(test, *corrected_tests)


def compute_single_repeat_factor(
    n_folds: float, test_train_ratio: float, n_distinct_splits: int
) -> VarianceFactor:
    """Return the Nadeau-Bengio variance factor with `n_folds` instead of the number of splits.

    Repeats therefore do not reduce the variance. They only add degrees of freedom, up to a cap. The
    factor is `1 / n_folds + test_train_ratio`, where the ratio is n_test / n_train. The degrees of
    freedom are `n_distinct_splits - 1`, clipped to [1, `_MAX_FOLD_DF`].
    """
    df = min(max(n_distinct_splits - 1, 1), _MAX_FOLD_DF)
    return VarianceFactor(1 / n_folds + test_train_ratio, df)


def compute_effective_df(squares: FloatArray, max_df: float) -> float:
    """Return the effective degrees of freedom of the mean of `squares`, between 1 and `max_df`.

    The result, 2 n mean² / variance, matches the relative variance of a chi-square distribution.
    It is small if a few of the n squares dominate the mean.
    """
    mean = squares.mean()
    relative_variance = np.var(squares / mean) if mean else 0.0
    df = safe_divide(2 * len(squares), relative_variance)
    return max(1.0, min(df, max_df))

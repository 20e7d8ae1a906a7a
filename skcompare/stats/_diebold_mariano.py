"""The Diebold-Mariano test of equal forecast accuracy."""

import warnings
from numbers import Integral
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from skcompare._utils.checks import check_choice
from skcompare.stats._base import Alternative, Result
from skcompare.stats._differences import PairedDifferences, check_paired_scores
from skcompare.stats._student_t import StudentTTest, make_mean_t_test, make_resampled_t_test

LagWindow = Literal["acf", "bartlett"]


def make_diebold_mariano_test(
    differences: PairedDifferences, horizon: int, window: LagWindow = "acf"
) -> StudentTTest:
    """Build the Diebold-Mariano test of the time-ordered loss `differences`.

    The errors of forecasts h = `horizon` steps ahead overlap, so the variance includes h - 1 lags.
    With c_k the sum of products of the n centered differences at lag k, and w_k the weights of
    `window`,

        var(mean) = (c_0 + 2 Σ w_k c_k) / ((n - h) (n - h + 1)),    df = n - 1

    If that variance is not positive, or the differences are constant, return the paired t-test.
    Raise ValueError unless `horizon` is an integer from 1 to n - 1.

    References
    ----------
    .. [1] Diebold and Mariano (1995), "Comparing predictive accuracy", Journal of Business and
       Economic Statistics 13, 253-263.
    .. [2] Harvey, Leybourne and Newbold (1997), "Testing the equality of prediction mean squared
       errors", International Journal of Forecasting 13, 281-291.
    """
    n = len(differences)
    if not (isinstance(horizon, Integral) and 1 <= horizon < n):
        raise ValueError(
            f"horizon must be an integer from 1 to {n - 1} for {n} samples; got {horizon!r}."
        )
    total = _sum_autocovariances(differences, horizon, window)
    if total <= 0 or differences.variance == 0:
        # A negative sum implies negative autocorrelation, and ignoring that is conservative.
        return make_resampled_t_test(differences)
    # The denominator includes the small-sample correction of Harvey, Leybourne and Newbold.
    return make_mean_t_test(differences, total / ((n - horizon) * (n - horizon + 1)), n - 1)


def _sum_autocovariances(differences: PairedDifferences, horizon: int, window: LagWindow) -> float:
    """Return c_0 + 2 Σ w_k c_k, as defined in `make_diebold_mariano_test`."""
    centered = differences.values - differences.mean
    lags = np.arange(1, horizon)
    covariances = np.array([centered[lag:] @ centered[:-lag] for lag in lags])
    weights = 1 - lags / horizon if window == "bartlett" else 1
    return differences.variance * (len(differences) - 1) + 2 * np.sum(weights * covariances)


def has_nonpositive_variance(
    differences: PairedDifferences, horizon: int, window: LagWindow
) -> bool:
    """Return whether the variance at `horizon` is not positive, so that the test uses horizon 1.

    Return False if the `differences` are constant.
    """
    return bool(differences.variance) and _sum_autocovariances(differences, horizon, window) <= 0


def diebold_mariano(
    loss_a: ArrayLike,
    loss_b: ArrayLike,
    horizon: int = 1,
    *,
    method: LagWindow = "acf",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> Result:
    """Compare the losses of two forecasts with the Diebold-Mariano test.

    The test includes the small-sample correction of Harvey, Leybourne and Newbold.

    Parameters
    ----------
    loss_a, loss_b : array-like of shape (n_samples,)
        The losses of each forecast, such as squared errors, in time order.
    horizon : int, default=1
        The forecast horizon in time steps. The variance includes autocovariances up to lag
        ``horizon - 1``.
    method : {"acf", "bartlett"}, default="acf"
        The lag window: equal weights, or linearly decreasing weights. If equal weights give a
        negative variance, the test warns and uses a horizon of 1.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    Result
        `difference` is the mean of ``loss_a - loss_b``, so it is negative if the first forecast
        is better.

    References
    ----------
    .. [1] Diebold and Mariano (1995), "Comparing predictive accuracy", Journal of Business and
       Economic Statistics 13, 253-263.
    .. [2] Harvey, Leybourne and Newbold (1997), "Testing the equality of prediction mean squared
       errors", International Journal of Forecasting 13, 281-291.

    Examples
    --------
    >>> round(diebold_mariano([1, 2, 1, 3, 2, 1], [2, 4, 4, 5, 2, 2], horizon=2).pvalue, 3)
    0.064
    """
    check_choice("method", method, get_args(LagWindow))
    differences = check_paired_scores(loss_a, loss_b, names=("loss_a", "loss_b"))
    test = make_diebold_mariano_test(differences, horizon, method)
    test_result = test.compute_result(alternative, alpha)
    if has_nonpositive_variance(differences, horizon, method):
        message = f"The variance at horizon={horizon} is negative, so horizon=1 was used."
        warnings.warn(f"{message} Pass method='bartlett' to keep it.", UserWarning, stacklevel=2)
    return test_result

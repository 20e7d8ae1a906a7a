"""Omnibus tests that several accuracies or estimates are all equal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc

from skcompare._utils.typing import FloatArray
from skcompare.stats._base import Alternative, check_alternative_and_alpha
from skcompare.stats._numeric import safe_divide


@dataclass(frozen=True)
class Omnibus:
    """The result of an omnibus test, whose null hypothesis is that several quantities are equal.

    Attributes
    ----------
    test : str
        The name of the test.
    statistic, df, pvalue : float
        The chi-square or Wald statistic, its degrees of freedom, and the p-value.
    """

    test: str
    statistic: float
    df: float
    pvalue: float


def cochran_q(
    correct: ArrayLike, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> Omnibus:
    """Test whether several models are equally accurate on one test set with Cochran's Q test.

    Parameters
    ----------
    correct : array-like of shape (n_samples, n_models)
        1 or True if the model is correct on the sample. The samples must be independent.
    alternative, alpha
        Accepted for consistency with the other tests. The test is non-directional, so
        `alternative` must be "two-sided". It has no interval, so `alpha` has no effect.

    Returns
    -------
    Omnibus
        `statistic` is Q, with ``n_models - 1`` degrees of freedom.

    References
    ----------
    .. [1] Cochran (1950), "The comparison of percentages in matched samples", Biometrika 37,
       256-266.

    Examples
    --------
    >>> round(cochran_q([[1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 1, 1]]).statistic, 3)
    4.667
    """
    check_two_sided(alternative, alpha)
    is_correct = np.asarray(correct)
    if is_correct.ndim != 2 or is_correct.shape[1] < 2 or not len(is_correct):
        raise ValueError(
            "correct must have shape (n_samples, n_models), with at least 1 sample and 2 models; "
            f"got shape {is_correct.shape}."
        )
    if is_correct.dtype != bool and not np.isin(is_correct, (0, 1)).all():
        raise ValueError(
            "correct must contain only 0 and 1: whether each model is correct on each sample."
        )
    n_models = is_correct.shape[1]
    model_totals = is_correct.sum(axis=0)
    sample_totals = is_correct.sum(axis=1)
    between_models = n_models**2 * (n_models - 1) * model_totals.astype(float).var()
    within_samples = sample_totals @ (n_models - sample_totals)
    statistic = safe_divide(between_models, within_samples)
    return make_chi_square_result("cochran_q", statistic, n_models - 1)


def run_heterogeneity_test(estimates: FloatArray, standard_errors: FloatArray) -> Omnibus:
    """Run the Wald test that k independent `estimates` have the same expected value.

    For the estimates x and the weights w = 1 / `standard_errors`²,

        Q = Σ w (x - weighted mean)²,    df = k - 1

    References
    ----------
    .. [1] Cochran (1954), "The combination of estimates from different experiments", Biometrics 10,
       101-129.
    """
    df = len(estimates) - 1
    scale = np.abs(estimates).max()
    if scale == 0:
        return make_chi_square_result("heterogeneity", 0.0, df)
    # The floor gives an estimate with zero standard error a dominant but finite weight.
    weights = np.maximum(standard_errors / scale, 1e-9) ** -2
    deviations = (estimates - np.average(estimates, weights=weights)) / scale
    return make_chi_square_result("heterogeneity", weights @ deviations**2, df)


def run_correlated_heterogeneity_test(
    estimates: FloatArray, covariance: FloatArray, df: float
) -> Omnibus:
    """Run the Wald test that correlated `estimates` have the same expected value.

    `covariance` is estimated with `df` degrees of freedom, so the Wald statistic of the contrasts
    is Hotelling's T², and the p-value is from the F distribution. If `df` is less than the number
    of contrasts, `len(estimates) - 1`, the statistic is 0 and the p-value is 1.

    References
    ----------
    .. [1] Hotelling (1931), "The generalization of Student's ratio", Annals of Mathematical
       Statistics 2, 360-378.
    """
    n_contrasts = len(estimates) - 1
    scale = np.abs(estimates).max()
    contrast_matrix = np.diff(np.eye(len(estimates)), axis=0)
    denominator_df = df - n_contrasts + 1
    if scale == 0 or denominator_df < 1:
        return make_chi_square_result("heterogeneity", 0.0, n_contrasts)
    contrasts = contrast_matrix @ estimates / scale
    contrast_covariance = contrast_matrix @ (covariance / scale**2) @ contrast_matrix.T
    # The ridge gives a contrast with zero variance a dominant but finite weight.
    contrast_covariance += np.eye(n_contrasts) * (1e-18 + 1e-12 * np.trace(covariance) / scale**2)
    statistic = float(contrasts @ np.linalg.solve(contrast_covariance, contrasts))
    pvalue = fdtrc(n_contrasts, denominator_df, statistic * denominator_df / (df * n_contrasts))
    return Omnibus("heterogeneity", statistic, float(n_contrasts), float(pvalue))


def make_chi_square_result(test_name: str, statistic: float, df: int) -> Omnibus:
    """Return an `Omnibus` with the chi-square p-value of `statistic` on `df` degrees of freedom."""
    return Omnibus(test_name, float(statistic), float(df), float(chdtrc(df, statistic)))


def check_two_sided(alternative: Alternative, alpha: float) -> None:
    """Raise ValueError if `alpha` is invalid or `alternative` is not "two-sided"."""
    check_alternative_and_alpha(alternative, alpha)
    if alternative != "two-sided":
        raise ValueError(
            "An omnibus test is non-directional, so alternative must be 'two-sided'; "
            f"got {alternative!r}."
        )

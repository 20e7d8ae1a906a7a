"""The Friedman test, and post hoc tests of mean ranks."""

from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, ndtri
from scipy.stats import studentized_range

from skcompare._utils.typing import Array, FloatArray
from skcompare.stats._base import Alternative, FloatOrArray
from skcompare.stats._differences import as_float_array
from skcompare.stats._numeric import compute_rounding_tolerance, round_to_zero, safe_divide
from skcompare.stats._omnibus import Omnibus, check_two_sided, make_chi_square_result
from skcompare.stats._ranking import compute_midranks
from skcompare.stats._student_t import StudentTTest


@dataclass(frozen=True)
class FriedmanResult(Omnibus):
    """The result of `friedman`: an `Omnibus` with mean ranks and critical differences.

    `statistic` is Friedman's chi-square statistic, corrected for ties.

    Attributes
    ----------
    f_statistic, f_df, f_pvalue
        The statistic, degrees of freedom and p-value of the Iman-Davenport F-test.
    mean_ranks : tuple of float
        The mean rank of each model, in column order. Rank 1 is the best.
    critical_difference : float
        The difference in mean rank above which the Nemenyi test of all pairs is significant.
    baseline_critical_difference : float
        The critical difference of the Bonferroni-Dunn test, for comparisons with one baseline.
    """

    f_statistic: float
    f_df: tuple[float, float]
    f_pvalue: float
    mean_ranks: tuple[float, ...]
    critical_difference: float
    baseline_critical_difference: float


def friedman(
    table: ArrayLike,
    *,
    greater_is_better: bool = True,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> FriedmanResult:
    """Test whether all models have the same mean rank over data sets with the Friedman test.

    Parameters
    ----------
    table : array-like of shape (n_datasets, n_models)
        The score of each model on each data set. The data sets must be independent.
    greater_is_better : bool, default=True
        Whether the highest score gets rank 1.
    alternative : {"two-sided"}, default="two-sided"
        The test is non-directional, so no other value is valid.
    alpha : float, default=0.05
        The significance level of the critical differences.

    Returns
    -------
    FriedmanResult
        The chi-square test, the F-test, the mean ranks and the critical differences.

    References
    ----------
    .. [1] Friedman (1937), "The use of ranks to avoid the assumption of normality implicit in the
       analysis of variance", Journal of the American Statistical Association 32, 675-701.
    .. [2] Demšar (2006), "Statistical comparisons of classifiers over multiple data sets", Journal
       of Machine Learning Research 7, 1-30.
    .. [3] Iman and Davenport (1980), "Approximations of the critical region of the Friedman
       statistic", Communications in Statistics A 9, 571-595.

    Examples
    --------
    >>> result = friedman([[0.9, 0.8, 0.7], [0.7, 0.6, 0.5], [0.8, 0.9, 0.6], [0.6, 0.5, 0.4]])
    >>> result.mean_ranks, result.statistic, round(result.critical_difference, 3)
    ((1.25, 1.75, 3.0), 6.5, 1.657)
    """
    check_two_sided(alternative, alpha)
    scores = _check_score_table(table)
    n_datasets, n_models = scores.shape
    losses = -scores if greater_is_better else scores
    ranks = compute_midranks(losses, compute_rounding_tolerance(scores))

    df = n_models - 1
    centered_ranks = ranks - (n_models + 1) / 2
    between_models = np.sum(centered_ranks.sum(axis=0) ** 2)
    chi2 = safe_divide(df * between_models, np.sum(centered_ranks**2))
    # The residual is zero if all data sets rank the models identically.
    residual = float(round_to_zero(n_datasets * df - chi2, 1e-9))
    f_statistic = safe_divide((n_datasets - 1) * chi2, residual)
    f_df = df, df * (n_datasets - 1)
    standard_error = _compute_rank_standard_error(n_datasets, n_models)
    return FriedmanResult(
        **vars(make_chi_square_result("friedman", chi2, df)),
        f_statistic=f_statistic,
        f_df=f_df,
        f_pvalue=float(fdtrc(*f_df, f_statistic)),
        mean_ranks=tuple(ranks.mean(axis=0).tolist()),
        critical_difference=_compute_nemenyi_critical_value(n_models, alpha) * standard_error,
        baseline_critical_difference=float(-ndtri(alpha / 2 / df) * standard_error),
    )


def make_mean_rank_test(
    rank_difference: FloatOrArray, n_datasets: int, n_models: int
) -> StudentTTest:
    """Build the z-test of a difference in mean rank among k models on n data sets.

    The statistic is z = `rank_difference` / sqrt(k (k + 1) / (6 n)).

    References
    ----------
    .. [1] Demšar (2006), "Statistical comparisons of classifiers over multiple data sets", Journal
       of Machine Learning Research 7, 1-30.
    """
    standard_error = _compute_rank_standard_error(n_datasets, n_models)
    return StudentTTest(rank_difference, standard_error, df=None, difference=rank_difference)


def adjust_nemenyi(pvalues: FloatArray, n_models: int) -> FloatArray:
    """Adjust two-sided `pvalues` of mean rank tests for all pairs, by the studentized range."""
    unique_pvalues, inverse_indices = np.unique(pvalues, return_inverse=True)
    z = -ndtri(unique_pvalues / 2)
    adjusted = studentized_range.sf(z * 2**0.5, n_models, np.inf)
    # In the far tail, rounding error dominates SciPy's integral, and the Bonferroni bound is tight.
    bonferroni = np.minimum(unique_pvalues * comb(n_models, 2), 1)
    adjusted = np.where(
        bonferroni < 1e-9, bonferroni, np.clip(adjusted, unique_pvalues, bonferroni)
    )
    return adjusted[inverse_indices]


def adjust_bonferroni_dunn(pvalues: FloatArray, n_models: int) -> FloatArray:
    """Adjust `pvalues` of mean rank tests for the `n_models - 1` comparisons with a baseline."""
    return np.minimum((n_models - 1) * pvalues, 1)


def _compute_rank_standard_error(n_datasets: int, n_models: int) -> float:
    """Return the standard error of a difference of two mean ranks under the null hypothesis."""
    return (n_models * (n_models + 1) / (6 * n_datasets)) ** 0.5


@cache
def _compute_nemenyi_critical_value(n_models: int, alpha: float) -> float:
    """Return the critical value of z in the Nemenyi test of `n_models` at level `alpha`."""
    return float(studentized_range.isf(alpha, n_models, np.inf) / 2**0.5)


def _check_score_table(table: ArrayLike) -> Array:
    """Validate `table`, and return it as a finite float array of shape (n_datasets, n_models).

    Raise ValueError if a score is not finite, or there are fewer than 2 data sets or 2 models.
    """
    scores = as_float_array(table)
    if scores.ndim != 2 or min(scores.shape) < 2:
        raise ValueError(
            "table must have shape (n_datasets, n_models), with at least 2 data sets and 2 models; "
            f"got shape {scores.shape}."
        )
    if (invalid_indices := np.argwhere(~np.isfinite(scores))).size:
        row, column = invalid_indices[0]
        raise ValueError(
            f"table is {scores[row, column]} for model {column} on data set {row} (zero-based "
            "indices); scores must be finite."
        )
    return scores

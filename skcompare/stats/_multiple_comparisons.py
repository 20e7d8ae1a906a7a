"""Multiple comparisons: p-value adjustment, and selection of a subset that contains the best."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from skcompare._utils.checks import check_choice
from skcompare._utils.typing import Array, FloatArray
from skcompare.stats._numeric import compute_rounding_tolerance, round_to_zero
from skcompare.stats._student_t import VarianceFactor, compute_t_pvalue

Correction = Literal["holm", "bonferroni", "hochberg", "bh", "by"] | None
#: The display name of each correction.
CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "hochberg": "Hochberg",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
}


def adjust_pvalues(p: ArrayLike, method: Correction = "holm") -> FloatArray:
    """Adjust a family of p-values for multiple comparisons.

    Parameters
    ----------
    p : array-like of shape (n_tests,)
        The unadjusted p-values.
    method : {"holm", "bonferroni", "hochberg", "bh", "by"} or None, default="holm"
        "holm", "bonferroni" and "hochberg" control the family-wise error rate. "bh" and "by"
        control the false discovery rate. "hochberg" and "bh" assume independent or positively
        dependent tests. None applies no adjustment.

    Returns
    -------
    ndarray of shape (n_tests,)
        The adjusted p-values, in the order of `p`.

    References
    ----------
    .. [1] Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian
       Journal of Statistics 6, 65-70.
    .. [2] Hochberg (1988), "A sharper Bonferroni procedure for multiple tests of significance",
       Biometrika 75, 800-802.
    .. [3] Benjamini and Hochberg (1995), "Controlling the false discovery rate: a practical and
       powerful approach to multiple testing", Journal of the Royal Statistical Society B 57,
       289-300.
    .. [4] Benjamini and Yekutieli (2001), "The control of the false discovery rate in multiple
       testing under dependency", Annals of Statistics 29, 1165-1188.

    Examples
    --------
    >>> adjust_pvalues([0.6, 0.01, 0.9, 0.02, 0.021]).tolist()
    [1.0, 0.05, 1.0, 0.08, 0.08]
    """
    check_choice("method", method, [*CORRECTIONS, None])
    pvalues = np.array(p, dtype=float, ndmin=1)
    if pvalues.ndim != 1:
        raise ValueError(f"p must be a 1-D array of p-values; got shape {pvalues.shape}.")
    if (invalid_indices := np.flatnonzero(~((pvalues >= 0) & (pvalues <= 1)))).size:
        index = invalid_indices[0]
        raise ValueError(f"p is {pvalues[index]} at index {index}; p-values must be in [0, 1].")

    n_tests = len(pvalues)
    if method is None or n_tests < 2:
        return pvalues
    if method in ("bh", "by"):
        return false_discovery_control(pvalues, method=method)
    if method == "bonferroni":
        return np.minimum(n_tests * pvalues, 1)
    order = np.argsort(pvalues)
    scaled = np.minimum(np.arange(n_tests, 0, -1) * pvalues[order], 1)
    if method == "holm":
        pvalues[order] = np.maximum.accumulate(scaled)
    else:
        pvalues[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return pvalues


def select_best_subset(pvalues: FloatArray, alpha: float, max_alpha: float) -> tuple[Array, float]:
    """Select the models that are not significantly worse than the model with the best score.

    The truly best of k models can be excluded by only k - 1 comparisons, so the correction is for
    k - 1 tests instead of all pairs. As in Holm's step-down method, excluded models no longer
    count toward the correction.

    Parameters
    ----------
    pvalues : ndarray of shape (k - 1,)
        For each other model, the one-sided p-value for the alternative that the model with the
        best score is better.
    alpha : float
        The family-wise significance level.
    max_alpha : float
        The maximum significance level of a single comparison.

    Returns
    -------
    is_selected : ndarray of shape (k - 1,)
        Whether each other model may be the best.
    final_alpha : float
        The significance level of the last step.

    References
    ----------
    .. [1] Gupta (1965), "On some multiple decision (selection and ranking) rules", Technometrics 7,
       225-245.
    .. [2] Hsu (1984), "Constrained simultaneous confidence intervals for multiple comparisons with
       the best", Annals of Statistics 12, 1136-1144.
    """
    is_selected = (adjust_pvalues(pvalues, "holm") > alpha) | (pvalues > max_alpha)
    return is_selected, min(alpha / max(int(is_selected.sum()), 1), max_alpha)


def screen_against_average(
    scores: FloatArray, variance_factor: VarianceFactor, alpha: float
) -> Array:
    """Eliminate models until none is significantly worse than the average remaining model.

    `scores` has shape (n_models, n_splits), and higher is better. Return a boolean mask of the
    remaining models.

    The best model is not below any average, so one test at level `alpha` protects it for any
    number of models. With few splits, a multiplicity correction would have much lower power.
    """
    is_remaining = np.ones(len(scores), dtype=bool)
    tolerance = compute_rounding_tolerance(scores).max()
    while True:
        deficits = scores[is_remaining].mean(axis=0) - scores
        mean_deficits = round_to_zero(deficits.mean(axis=1), tolerance)
        standard_deviations = round_to_zero(deficits.std(axis=1, ddof=1), tolerance)
        standard_errors = standard_deviations * variance_factor.factor**0.5
        pvalues = compute_t_pvalue(mean_deficits, standard_errors, variance_factor.df)
        is_eliminated = is_remaining & (pvalues <= alpha)
        if not is_eliminated.any():
            return is_remaining
        is_remaining &= ~is_eliminated

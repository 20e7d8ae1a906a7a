"""Student's paired t-test, and the corrected resampled t-test of Nadeau and Bengio."""

import numpy as np
from numpy.typing import ArrayLike

from skcompare.stats._base import Alternative, Result
from skcompare.stats._differences import check_paired_scores
from skcompare.stats._student_t import (
    make_resampled_t_test,
)


def paired_t(
    a: ArrayLike, b: ArrayLike, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> Result:
    """Compare two models on independent pairs of scores with Student's paired t-test.

    Cross-validation folds are not independent, so on fold scores the type I error rate can exceed
    `alpha`.

    Parameters
    ----------
    a, b : array-like of shape (n_scores,)
        The scores of two models, paired by index.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis. "greater" means that `a` is greater than `b`.
    alpha : float, default=0.05
        The significance level. The confidence level of the interval is ``1 - alpha``.

    Returns
    -------
    Result
        `effect_size` is the mean of the differences divided by their standard deviation.

    Examples
    --------
    >>> round(paired_t([5, 7, 6, 9], [4, 5, 5, 6]).pvalue, 4)
    0.0354
    """
    return make_resampled_t_test(check_paired_scores(a, b)).compute_result(alternative, alpha)


def corrected_t(
    a: ArrayLike,
    b: ArrayLike,
    *,
    n_train: ArrayLike,
    n_test: ArrayLike,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> Result:
    """Compare two models on splits with overlapping training sets with the corrected t-test.

    Parameters
    ----------
    a, b : array-like of shape (n_splits,)
        The scores of two models on the same splits.
    n_train, n_test : int or array-like of shape (n_splits,)
        The number of samples in a training set and in a test set. Per-split sizes are averaged.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    Result
        `effect_size` is defined as in `paired_t`.

    References
    ----------
    .. [1] Nadeau and Bengio (2003), "Inference for the generalization error", Machine Learning 52,
       239-281.

    Examples
    --------
    >>> differences = [0.02, 0.01, 0.03, 0.0, 0.02, 0.01, 0.04, -0.01, 0.02, 0.01]
    >>> round(corrected_t(differences, [0] * 10, n_train=90, n_test=10).pvalue, 4)
    0.0488
    """
    train_size, test_size = (np.asarray(size, dtype=float).mean() for size in (n_train, n_test))
    if not (0 < train_size < np.inf and 0 < test_size < np.inf):
        raise ValueError(
            f"n_train and n_test must be positive; got {train_size:g} and {test_size:g}."
        )
    test = make_resampled_t_test(check_paired_scores(a, b), test_size / train_size)
    return test.compute_result(alternative, alpha)

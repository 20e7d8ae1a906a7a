"""The Wilcoxon signed-rank test, with the Hodges-Lehmann confidence interval."""

from collections.abc import Sequence
from functools import cache
from math import comb, floor
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import bisect
from scipy.special import ndtri

from skcompare._utils.typing import FloatArray
from skcompare.stats._base import Alternative, PValueFunction, Result, align_bound_with_test
from skcompare.stats._differences import BatchedDifferences, PairedDifferences, check_paired_scores
from skcompare.stats._numeric import round_to_zero, safe_divide
from skcompare.stats._ranking import compute_midranks
from skcompare.stats._student_t import compute_t_pvalue

# The maximum number of nonzero differences for the exact null distribution, which takes O(n³) time.
# SciPy's exact distribution does not support ties.
_MAX_EXACT_SIZE = 200
# The maximum number of differences for which all O(n²) Walsh averages are enumerated.
_MAX_ENUMERATION_SIZE = 200


class SignedRankTest(PValueFunction):
    """The Wilcoxon signed-rank test of `differences`.

    Zero differences are discarded, and ties get midranks. The confidence bounds are Walsh
    averages, that is, means of two differences.

    References
    ----------
    .. [1] Wilcoxon (1945), "Individual comparisons by ranking methods", Biometrics Bulletin 1,
       80-83.
    .. [2] Hodges and Lehmann (1963), "Estimates of location based on rank tests", Annals of
       Mathematical Statistics 34, 598-611.
    """

    df = None

    def __init__(self, differences: PairedDifferences) -> None:
        self._differences = differences
        ranks = _compute_signed_ranks(differences, 0.0)
        positive_sum = ranks[ranks > 0].sum()
        negative_sum = abs(ranks[ranks < 0].sum())
        self.statistic = min(positive_sum, negative_sum)
        self.difference = differences.mean
        self.effect_size = safe_divide(positive_sum - negative_sum, positive_sum + negative_sum)
        self._pvalues_at_zero = _compute_rank_sum_pvalues(ranks[None])[0]

    @property
    def pseudo_median(self) -> float:
        """The Hodges-Lehmann estimate: the median of the Walsh averages."""
        values = np.sort(self._differences.values)
        n_averages = comb(len(values) + 1, 2)
        middle_indices = {(n_averages - 1) // 2, n_averages // 2}
        median = fmean(_select_walsh_average(values, index) for index in middle_indices)
        return float(round_to_zero(median, self._differences.tolerance.max()))

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the signed-rank p-value for a shift above (`side=+1`) or below `null`."""
        if null == 0:
            pvalues = self._pvalues_at_zero
        else:
            ranks = _compute_signed_ranks(self._differences, null)
            pvalues = _compute_rank_sum_pvalues(ranks[None])[0]
        return float(pvalues[0 if side > 0 else 1])

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper bound: the Walsh average at the critical rank sum.

        It is infinite if there are too few pairs. If necessary, it is moved so that it excludes 0
        if and only if the test rejects 0.
        """
        values = np.sort(side * self._differences.values)
        index = _compute_critical_rank_sum(len(values), alpha)
        lower_bound = -np.inf
        if index >= 0:
            tolerance = self._differences.tolerance.max()
            lower_bound = float(round_to_zero(_select_walsh_average(values, index), tolerance))
        # The inversion is exact only without ties, which can change the decision at zero.
        rejects_zero = self.compute_tail_pvalue(0.0, side) <= alpha
        return side * align_bound_with_test(lower_bound, rejects_zero)


def compute_signed_rank_pvalues(differences: BatchedDifferences) -> FloatArray:
    """Return the "greater" and "less" p-values at zero of each pair, with shape (n_pairs, 2)."""
    batch_ranks = (_compute_signed_ranks(batch, 0.0) for batch in differences.iter_batches())
    return np.vstack([_compute_rank_sum_pvalues(ranks) for ranks in batch_ranks])


def _compute_signed_ranks(differences: PairedDifferences, null: float) -> FloatArray:
    """Return the signed midranks of `differences` minus `null`, along the last axis.

    A difference that equals `null` gets rank 0 and does not affect the other ranks.
    """
    values = round_to_zero(differences.values - null, differences.tolerance)
    n_zeros = np.sum(values == 0, axis=-1, keepdims=True)
    # Zeros get a negative magnitude, so that no nonzero value is within the tolerance of them.
    magnitudes = np.where(values == 0, -3 * differences.tolerance.max(), np.abs(values))
    return np.sign(values) * (compute_midranks(magnitudes, differences.tolerance) - n_zeros)


def _compute_rank_sum_pvalues(signed_ranks: FloatArray) -> FloatArray:
    """Return the "greater" and "less" p-values of each row of `signed_ranks`, shape (n_rows, 2).

    Rows with more than `_MAX_EXACT_SIZE` nonzero ranks use the normal approximation.
    """
    rank_sums = signed_ranks.sum(axis=1)
    standard_errors = np.linalg.norm(signed_ranks, axis=1)
    pvalues = np.column_stack(
        [compute_t_pvalue(side * rank_sums, standard_errors, None) for side in (1, -1)]
    )
    for row in np.flatnonzero(np.count_nonzero(signed_ranks, axis=1) <= _MAX_EXACT_SIZE):
        pvalues[row] = _compute_exact_pvalues(signed_ranks[row][signed_ranks[row] != 0])
    return pvalues


def _compute_exact_pvalues(signed_ranks: FloatArray) -> tuple[float, float]:
    """Return the exact "greater" and "less" p-values of the nonzero `signed_ranks`."""
    # Midranks are multiples of 1/2.
    doubled_ranks = (2 * signed_ranks).astype(int)
    integer_ranks = doubled_ranks // max(np.gcd.reduce(doubled_ranks), 1)
    negative_sum = -integer_ranks[integer_ranks < 0].sum()
    positive_sum = integer_ranks[integer_ranks > 0].sum()

    sorted_ranks = np.sort(np.abs(integer_ranks)).tolist()
    pmf = _compute_rank_sum_pmf(sorted_ranks, min(negative_sum, positive_sum))
    lower_tail = min(1.0, float(pmf.sum()))
    upper_tail = 1 - float(pmf[:-1].sum())
    if negative_sum <= positive_sum:
        return lower_tail, upper_tail
    return upper_tail, lower_tail


def _compute_rank_sum_pmf(sorted_ranks: Sequence[int], max_sum: int) -> FloatArray:
    """Return the probabilities that a random subset of `sorted_ranks` sums to 0, ..., `max_sum`."""
    pmf, support_size = np.zeros(max_sum + 1), 1
    pmf[0] = 0.5 ** len(sorted_ranks)
    for rank in sorted_ranks:
        if rank > max_sum:
            break
        support_size = min(support_size + rank, max_sum + 1)
        pmf[rank:support_size] += pmf[: support_size - rank]
    return pmf


@cache
def _compute_critical_rank_sum(n_pairs: int, alpha: float) -> int:
    """Return the largest rank sum of `n_pairs` untied pairs that is significant, or -1 if none.

    `alpha` is one-sided. Above `_MAX_EXACT_SIZE` pairs, the normal approximation is used.
    """
    mean = n_pairs * (n_pairs + 1) / 4
    if n_pairs > _MAX_EXACT_SIZE:
        return floor(mean + ndtri(alpha) * (mean * (2 * n_pairs + 1) / 6) ** 0.5)
    cdf = _compute_rank_sum_pmf(range(1, n_pairs + 1), floor(mean)).cumsum()
    return int(np.sum(cdf <= alpha)) - 1


def _select_walsh_average(sorted_values: FloatArray, index: int) -> float:
    """Return the element at `index` of the sorted n (n + 1) / 2 Walsh averages of the values."""
    n_values = len(sorted_values)
    if n_values <= _MAX_ENUMERATION_SIZE:
        sums = np.add.outer(sorted_values, sorted_values)[np.tri(n_values, dtype=bool)]
        return np.partition(sums, index)[index] / 2

    def count_excess_averages(threshold: float) -> float:
        """Return the number of Walsh averages up to `threshold`, minus `index + 0.5`."""
        stops = sorted_values.searchsorted(2 * threshold - sorted_values, side="right")
        return np.maximum(stops - np.arange(n_values), 0).sum() - index - 0.5

    low, high = sorted_values[0], sorted_values[-1]
    if count_excess_averages(low) > 0:
        return low
    return bisect(count_excess_averages, low, high, xtol=1e-15 * (high - low))


def wilcoxon(
    a: ArrayLike, b: ArrayLike, *, alternative: Alternative = "two-sided", alpha: float = 0.05
) -> Result:
    """Compare two models on independent pairs of scores with the Wilcoxon signed-rank test.

    Zero differences are discarded. For up to 200 nonzero differences the p-value is exact, even
    with tied ranks; for more, it uses the normal approximation. Cross-validation folds are not
    independent, so on fold scores the type I error rate can exceed `alpha`.

    Parameters
    ----------
    a, b : array-like of shape (n_scores,)
        The scores of two models, paired by index.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    Result
        `statistic` is the smaller rank sum, and `effect_size` is the rank-biserial correlation.
        `interval` is the Hodges-Lehmann interval for the pseudo-median of the differences. It is
        infinite if there are too few pairs to reject any value.

    References
    ----------
    .. [1] Wilcoxon (1945), "Individual comparisons by ranking methods", Biometrics Bulletin 1,
       80-83.

    Examples
    --------
    >>> wilcoxon([71, 71, 69, 71, 72, 72, 71, 73], [70] * 8).pvalue
    0.046875
    """
    return SignedRankTest(check_paired_scores(a, b)).compute_result(alternative, alpha)

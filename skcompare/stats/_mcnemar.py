"""McNemar's test of two paired proportions, with melded and score confidence intervals."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import fixed_quad
from scipy.special import betainc, betaincinv, betaln, ndtr, xlog1py, xlogy

from skcompare._utils.checks import check_choice
from skcompare._utils.typing import Array, FloatArray
from skcompare.stats._base import Alternative, Interval, PValueFunction, Result
from skcompare.stats._lazy import defer_call, make_field_lazy
from skcompare.stats._numeric import safe_divide
from skcompare.stats._proportion_interval import proportion_interval

McNemarMethod = Literal["exact", "midp", "chi2", "yates"]


class Table(NamedTuple):
    """The 2x2 contingency table of correct and incorrect predictions of two models.

    Attributes
    ----------
    both, only_a, only_b, neither : int
        The number of samples that are predicted correctly by both models, only by the first, only
        by the second, and by neither. `only_a` and `only_b` count the discordant pairs.
    """

    both: int
    only_a: int
    only_b: int
    neither: int

    @classmethod
    def of(cls, is_correct_a: Array, is_correct_b: Array) -> Table:
        """Cross-tabulate two boolean arrays of shape (n_samples,) that mark correct predictions."""
        return cls(*np.bincount(2 * ~is_correct_a + ~is_correct_b, minlength=4).tolist())

    @property
    def odds_ratio(self) -> float:
        """The conditional odds ratio ``only_a / only_b``, or 1 if both counts are zero.

        It is infinite if only `only_b` is zero.
        """
        if self.only_a == self.only_b:
            return 1.0
        return safe_divide(self.only_a, self.only_b)


@make_field_lazy("odds_ratio_interval")
@dataclass(frozen=True)
class McNemarResult(Result):
    """The result of `mcnemar`: a `Result` with the contingency table and its odds ratio.

    Attributes
    ----------
    table : Table
        The contingency table.
    odds_ratio : float
        The conditional odds ratio, ``table.only_a / table.only_b``.
    odds_ratio_interval : Interval
        The exact two-sided confidence interval of the odds ratio.
    """

    table: Table
    odds_ratio: float
    odds_ratio_interval: Interval


class McNemarTest(PValueFunction):
    """McNemar's test for the discordant counts b = `table.only_a` and c = `table.only_b`.

    For a null value of zero, b is binomial with b + c trials and probability 1/2, and the
    chi-square statistic is (b - c)² / (b + c). For other null values, the binomial test
    generalizes to the melded test [2]_, and the chi-square test to Tango's score test [3]_.

    References
    ----------
    .. [1] McNemar (1947), "Note on the sampling error of the difference between correlated
       proportions or percentages", Psychometrika 12, 153-157.
    .. [2] Fay and Lumbard (2021), "Confidence intervals for difference in proportions for matched
       pairs compatible with exact McNemar's or sign tests", Statistics in Medicine 40, 1147-1159.
    .. [3] Tango (1998), "Equivalence test and confidence interval for the difference in proportions
       for the paired-sample design", Statistics in Medicine 17, 891-908.
    """

    # The bracket excludes -1 and 1, where the variance of Tango's score is zero.
    search_bracket = (-1 + 1e-15, 1 - 1e-15)
    max_difference = 1.0

    def __init__(self, table: Table, method: McNemarMethod = "exact") -> None:
        b, c = self._discordant_counts = table.only_a, table.only_b
        self._n_samples = sum(table)
        self._method = method
        self.difference = (b - c) / self._n_samples
        self.effect_size = safe_divide(b - c, 2 * (b + c))
        self._continuity_correction = int(method == "yates")
        if method in ("exact", "midp"):
            self.statistic, self.df = min(b, c), None
        else:
            corrected_difference = max(abs(b - c) - self._continuity_correction, 0)
            self.statistic, self.df = safe_divide(corrected_difference**2, b + c), 1.0

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the p-value for the alternative `side * (difference - null) > 0`.

        The test is the melded test for "exact" and "midp", else Tango's score test. Without
        discordant pairs, the p-value at a `null` of 0 is 1.
        """
        n_wins, n_losses = self._discordant_counts[::side]
        null, n_samples = side * null, self._n_samples
        if abs(null) >= 1:
            return float(null > 0)
        if null == n_wins == n_losses == 0:
            return 1.0
        if self._method == "exact":
            return _compute_melded_pvalue(null, (n_wins, n_losses + 1), n_samples)
        if self._method == "midp":
            inclusive_pvalue = _compute_melded_pvalue(null, (n_wins, n_losses + 1), n_samples)
            exclusive_pvalue = _compute_melded_pvalue(null, (n_wins + 1, n_losses), n_samples)
            return (inclusive_pvalue + exclusive_pvalue) / 2
        deviation = n_wins - n_losses - n_samples * null - self._continuity_correction
        variance = _compute_tango_variance(null, n_wins, n_losses, n_samples)
        return float(ndtr(-safe_divide(deviation, variance**0.5)))


def _compute_tango_variance(null: float, n_wins: int, n_losses: int, n_samples: int) -> float:
    """Return the variance of `n_wins - n_losses` at the maximum likelihood rates under `null`.

    `n_wins` and `n_losses` count the samples on which only the first model is correct, and only the
    second. `null` is the difference in accuracy.
    """
    linear_coefficient = -n_wins - n_losses + (2 * n_samples - n_wins + n_losses) * null
    discriminant = max(linear_coefficient**2 + 8 * n_samples * n_losses * null * (1 - null), 0.0)
    loss_rate = (discriminant**0.5 - linear_coefficient) / (4 * n_samples)
    return max(n_samples * (2 * loss_rate + null * (1 - null)), 0.0)


def _compute_melded_pvalue(null: float, b_params: tuple[int, int], n_samples: int) -> float:
    """Return the melded p-value of Fay and Lumbard, P(T (2B - 1) <= `null`).

    T is the proportion of discordant pairs, and B is the fraction of them that the first model
    wins. Each follows the beta distribution of its Clopper-Pearson bound. `b_params` are the beta
    parameters of B.
    """
    if null == 0:
        return _compute_beta_cdf(*b_params, 0.5)
    n_discordant = sum(b_params) - 1
    n_concordant = n_samples - n_discordant
    if null > 0:
        return 1 - _compute_melded_sf(null, (n_discordant, n_concordant + 1), b_params)
    return _compute_melded_sf(-null, (n_discordant + 1, n_concordant), b_params[::-1])


def _compute_melded_sf(
    threshold: float, t_params: tuple[int, int], b_params: tuple[int, int]
) -> float:
    """Return P(T (2B - 1) > `threshold`), for a positive `threshold`.

    T and B are independent beta variables with the parameters `t_params` and `b_params`.
    """
    if t_params[0] == 0 or b_params[0] == 0:
        return 0.0
    if t_params[1] == 0:
        return _compute_beta_cdf(*b_params[::-1], (1 - threshold) / 2)
    if b_params[1] == 0:
        return _compute_beta_cdf(*t_params[::-1], 1 - threshold)

    # Either distribution can be highly concentrated, so integrate only over the range of T in
    # which both vary. Above that range, either B is almost surely large enough or T has no mass.
    extreme_probabilities = [1e-14, 1 - 1e-14]
    t_low, t_high = betaincinv(*t_params, extreme_probabilities)
    factor_low, factor_high = np.maximum(
        2 * betaincinv(*b_params, extreme_probabilities) - 1, threshold
    )
    start, stop = np.clip([threshold / factor_high, threshold / factor_low], t_low, t_high)

    def evaluate_integrand(t: FloatArray) -> FloatArray:
        log_density = xlogy(t_params[0] - 1, t) + xlog1py(t_params[1] - 1, -t) - betaln(*t_params)
        max_loss_fraction = np.maximum(1 - threshold / t, 0) / 2
        return np.exp(log_density) * betainc(*b_params[::-1], max_loss_fraction)

    mass_in_range, _ = fixed_quad(evaluate_integrand, start, stop, n=64)
    mass_above_range = _compute_beta_cdf(*t_params[::-1], 1 - stop)
    return min(1.0, mass_in_range + mass_above_range)


def _compute_beta_cdf(a: int, b: int, x: float) -> float:
    """Return the Beta(a, b) CDF at `x`, with a point mass at 0 if a = 0 and at 1 if b = 0."""
    return float(betainc(a, b, x) if a and b else a == 0)


def mcnemar(
    table: ArrayLike,
    method: McNemarMethod = "exact",
    *,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> McNemarResult:
    """Compare two accuracies on one test set of independent samples with McNemar's test.

    Parameters
    ----------
    table : array-like of shape (2, 2)
        Sample counts: ``[[both correct, only a correct], [only b correct, both incorrect]]``.
    method : {"exact", "midp", "chi2", "yates"}, default="exact"
        "exact" is the binomial test and "midp" its mid-p version; both use the melded interval of
        Fay and Lumbard. "chi2" is the chi-square test and "yates" adds a continuity correction;
        both use Tango's score interval.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    McNemarResult
        `statistic` is the chi-square statistic, or the smaller discordant count for the binomial
        tests. `difference` is the difference in accuracy, and `effect_size` is Cohen's g.

    References
    ----------
    .. [1] McNemar (1947), "Note on the sampling error of the difference between correlated
       proportions or percentages", Psychometrika 12, 153-157.
    .. [2] Fay and Lumbard (2021), "Confidence intervals for difference in proportions for matched
       pairs compatible with exact McNemar's or sign tests", Statistics in Medicine 40, 1147-1159.
    .. [3] Tango (1998), "Equivalence test and confidence interval for the difference in proportions
       for the paired-sample design", Statistics in Medicine 17, 891-908.

    Examples
    --------
    >>> result = mcnemar([[1440, 20], [44, 36]])
    >>> round(result.pvalue, 5), result.effect_size
    (0.00369, -0.1875)
    """
    check_choice("method", method, get_args(McNemarMethod))
    counts = _check_contingency_table(table)
    return McNemarResult(
        **vars(McNemarTest(counts, method).compute_result(alternative, alpha)),
        table=counts,
        odds_ratio=counts.odds_ratio,
        odds_ratio_interval=defer_call(_compute_odds_ratio_interval, counts, alpha),
    )


def _check_contingency_table(table: ArrayLike) -> Table:
    """Validate that `table` is a 2x2 array of counts, and convert it to a `Table`.

    Raise ValueError for another shape, a negative or non-integer count, or a total of 0.
    """
    counts = np.asarray(table, dtype=float)
    if counts.shape != (2, 2):
        raise ValueError(
            "table must be the 2x2 table [[both correct, only a], [only b, both incorrect]]; "
            f"got shape {counts.shape}. It is not a confusion matrix: count correct and incorrect "
            "predictions, or call compare_predictions, where 'mcnemar', 'paired_t', "
            "'permutation' and 'bootstrap' are valid for any number of classes."
        )
    values = counts.ravel().tolist()
    if not (all(value >= 0 and value.is_integer() for value in values) and any(values)):
        raise ValueError(
            f"table must contain non-negative integer counts, not all 0; got {counts.tolist()}."
        )
    return Table(*map(int, values))


def _compute_odds_ratio_interval(table: Table, alpha: float) -> Interval:
    """Return the exact two-sided `1 - alpha` confidence interval of `table.odds_ratio`.

    Without discordant pairs, the interval is (0, inf).
    """
    n_discordant = table.only_a + table.only_b
    if not n_discordant:
        return Interval(0.0, np.inf)
    bounds = proportion_interval(table.only_a, n_discordant, "clopper_pearson", alpha=alpha)
    return Interval(*(safe_divide(proportion, 1 - proportion) for proportion in bounds))

"""Power and sample size calculations for McNemar's test."""

from bisect import bisect_left
from math import ceil
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from skcompare._utils.checks import check_choice
from skcompare.stats._base import Alternative, check_alternative_and_alpha, get_one_sided_alpha
from skcompare.stats._numeric import safe_divide

PowerMethod = Literal["exact", "normal"]

# Above this expected number of discordant pairs, Connor's formula is within 1% of the exact search.
_MAX_EXACT_DISCORDANT_PAIRS = 1e4


def mcnemar_power(
    only_a: float,
    only_b: float,
    n: int,
    method: PowerMethod = "exact",
    *,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> float:
    """Compute the power of McNemar's test on `n` samples.

    Parameters
    ----------
    only_a, only_b : float
        The probabilities that only the first model is correct on a sample, and only the second.
    n : int
        The number of test samples.
    method : {"exact", "normal"}, default="exact"
        "exact" is the power of the exact binomial test. "normal" is Connor's approximation for the
        chi-square test, which counts only rejections in the direction of the true difference.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    float
        The probability that the test rejects the null hypothesis.

    References
    ----------
    .. [1] Connor (1987), "Sample size for testing differences in proportions for the paired-sample
       design", Biometrics 43, 207-211.

    Examples
    --------
    >>> round(mcnemar_power(0.10, 0.04, 200), 3)
    0.555
    """
    _check_power_arguments(only_a, only_b, method, alternative, alpha)
    if not (n >= 1 and float(n).is_integer()):
        raise ValueError(f"n must be a positive integer; got {n!r}.")
    discordance_rate = only_a + only_b
    tail_alpha = get_one_sided_alpha(alternative, alpha)
    # The true difference in the direction of each tested side.
    differences = {
        "greater": [only_a - only_b],
        "less": [only_b - only_a],
        "two-sided": [only_a - only_b, only_b - only_a],
    }[alternative]
    if method == "normal":
        difference = max(differences)
        shifted_mean = difference * n**0.5 + ndtri(tail_alpha) * discordance_rate**0.5
        return float(ndtr(safe_divide(shifted_mean, (discordance_rate - difference**2) ** 0.5)))

    n_discordant = np.arange(
        binom.ppf(1e-13, n, discordance_rate), binom.isf(1e-13, n, discordance_rate) + 1
    )
    # The critical value for each number of discordant pairs: the largest significant loss count.
    max_losses = binom.ppf(tail_alpha, n_discordant, 0.5)
    max_losses -= binom.cdf(max_losses, n_discordant, 0.5) > tail_alpha
    loss_probabilities = np.clip((1 - np.array(differences) / discordance_rate) / 2, 0, 1)
    conditional_power = sum(binom.cdf(max_losses, n_discordant, p) for p in loss_probabilities)
    return float(binom.pmf(n_discordant, n, discordance_rate) @ conditional_power)


def compute_connor_sample_size(
    discordance_rate: float, difference: float, tail_alpha: float, power: float, continuity: bool
) -> float:
    """Return Connor's approximate sample size for McNemar's test to reach `power`.

    For the `discordance_rate` r, the `difference` d and the one-sided level `tail_alpha`,

        n = (z_alpha sqrt(r) + z_power sqrt(r - d²))² / d²

    If `continuity` is true, a continuity correction approximates the size for the exact test.

    References
    ----------
    .. [1] Connor (1987), "Sample size for testing differences in proportions for the paired-sample
       design", Biometrics 43, 207-211.
    """
    power_term = ndtri(power) * (discordance_rate - difference**2) ** 0.5
    z_sum = power_term - ndtri(tail_alpha) * discordance_rate**0.5
    return ((z_sum + (z_sum**2 + 4 * difference * continuity) ** 0.5) / (2 * difference)) ** 2


def compute_mcnemar_sample_size(
    only_a: float,
    only_b: float,
    power: float,
    method: PowerMethod,
    alternative: Alternative,
    alpha: float,
) -> int:
    """Return the minimum sample size at which `mcnemar_power` reaches `power`.

    For a one-sided `alternative`, `only_a - only_b` must have the sign of that alternative. The
    result is Connor's approximation if `method` is "normal", or if the expected number of
    discordant pairs exceeds `_MAX_EXACT_DISCORDANT_PAIRS`. The arguments are as in `mcnemar_power`,
    and raise ValueError if invalid. `only_a` must differ from `only_b`.
    """
    _check_power_arguments(only_a, only_b, method, alternative, alpha)
    discordance_rate = only_a + only_b
    tail_alpha = get_one_sided_alpha(alternative, alpha)
    n_samples = ceil(
        compute_connor_sample_size(
            discordance_rate, abs(only_a - only_b), tail_alpha, power, continuity=method == "exact"
        )
    )
    if method == "normal" or n_samples * discordance_rate > _MAX_EXACT_DISCORDANT_PAIRS:
        return n_samples

    def has_required_power(n: int) -> bool:
        return mcnemar_power(only_a, only_b, n, alternative=alternative, alpha=alpha) >= power

    while not has_required_power(n_samples):
        n_samples *= 2
    return 1 + bisect_left(range(1, n_samples), True, key=has_required_power)


def _check_power_arguments(
    only_a: float, only_b: float, method: str, alternative: str, alpha: float
) -> None:
    """Raise ValueError if an argument of a power or sample size calculation is invalid."""
    check_choice("method", method, get_args(PowerMethod))
    check_alternative_and_alpha(alternative, alpha)
    if not (min(only_a, only_b) >= 0 and 0 < only_a + only_b <= 1):
        raise ValueError(
            "only_a and only_b must be non-negative fractions of all samples, with a sum in "
            f"(0, 1]; got {only_a} and {only_b}."
        )

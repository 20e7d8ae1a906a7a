"""Confidence intervals for a binomial proportion."""

from numbers import Real
from typing import Literal, get_args

from scipy.special import betaincinv, ndtri

from skcompare._utils.checks import check_choice
from skcompare.stats._base import Interval, check_alternative_and_alpha

IntervalMethod = Literal["wilson", "wald", "clopper_pearson"]


def compute_wilson_interval(proportion: float, n_samples: float, z: float) -> Interval:
    """Return the Wilson score interval of `proportion` for the critical value `z`.

    `n_samples` can be an effective sample size that is not an integer.

    References
    ----------
    .. [1] Wilson (1927), "Probable inference, the law of succession, and statistical inference",
       Journal of the American Statistical Association 22, 209-212.
    """
    center = n_samples * proportion + z**2 / 2
    half_width = z * (n_samples * proportion * (1 - proportion) + z**2 / 4) ** 0.5
    low = float((center - half_width) / (n_samples + z**2))
    high = float((center + half_width) / (n_samples + z**2))
    return Interval(0.0 if proportion == 0 else low, 1.0 if proportion == 1 else high)


def proportion_interval(
    k: int, n: int, method: IntervalMethod = "wilson", *, alpha: float = 0.05
) -> Interval:
    """Compute a confidence interval for a binomial proportion, such as the accuracy of a model.

    The intervals of two models can overlap even if their difference is statistically significant.
    To compare two models on one test set, use `mcnemar`.

    Parameters
    ----------
    k, n : int
        The number of correct predictions, and the number of independent samples.
    method : {"wilson", "wald", "clopper_pearson"}, default="wilson"
        The Wilson interval has the nominal coverage on average, and the Clopper-Pearson interval
        has at least the nominal coverage. The Wald interval undercovers near 0 and 1.
    alpha : float, default=0.05
        The confidence level is ``1 - alpha``.

    Returns
    -------
    Interval
        The two-sided confidence interval.

    References
    ----------
    .. [1] Wilson (1927), "Probable inference, the law of succession, and statistical inference",
       Journal of the American Statistical Association 22, 209-212.
    .. [2] Clopper and Pearson (1934), "The use of confidence or fiducial limits illustrated in the
       case of the binomial", Biometrika 26, 404-413.

    Examples
    --------
    >>> [round(bound, 4) for bound in proportion_interval(81, 100)]
    [0.7222, 0.8749]
    """
    check_choice("method", method, get_args(IntervalMethod))
    check_alternative_and_alpha("two-sided", alpha)
    check_binomial_counts(k, n)
    proportion, z = k / n, -ndtri(alpha / 2)
    if method == "wilson":
        return compute_wilson_interval(proportion, n, z)
    if method == "wald":
        half_width = z * (proportion * (1 - proportion) / n) ** 0.5
        return Interval(proportion - half_width, proportion + half_width).within(0, 1)
    return Interval(
        float(betaincinv(k, n - k + 1, alpha / 2)) if k else 0.0,
        float(betaincinv(k + 1, n - k, 1 - alpha / 2)) if k < n else 1.0,
    )


def check_binomial_counts(k: int, n: int, names: tuple[str, str] = ("k", "n")) -> None:
    """Raise ValueError unless `k` and `n` are integers with 0 <= k <= n and n > 0.

    `names` are the parameter names for the error message.
    """
    are_integers = all(isinstance(count, Real) and float(count).is_integer() for count in (k, n))
    if not (are_integers and 0 <= k <= n and n > 0):
        k_name, n_name = names
        raise ValueError(
            f"{k_name} and {n_name} must be integer counts with 0 <= {k_name} <= {n_name} and "
            f"{n_name} > 0; got {k_name}={k} and {n_name}={n}."
        )

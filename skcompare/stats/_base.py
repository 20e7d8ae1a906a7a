"""The interface of all tests of a difference: p-value function, confidence interval and result."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from scipy.optimize import brentq

from skcompare._utils.checks import check_choice
from skcompare.stats._lazy import defer_call, make_field_lazy

Alternative = Literal["two-sided", "greater", "less"]
_ALTERNATIVES = get_args(Alternative)
DegreesOfFreedom = float | tuple[float, float] | None
#: A float for one pair of models, or an array of shape (n_pairs,) for many pairs.
type FloatOrArray = Any


class Interval(NamedTuple):
    """A confidence interval.

    Attributes
    ----------
    low, high : float
        The lower and upper confidence bounds.
    """

    low: float
    high: float

    def mirror(self) -> Interval:
        """Return the interval of the negated quantity, ``(-high, -low)``."""
        # Unlike unary minus, subtraction from 0 never produces a negative zero.
        return Interval(0 - self.high, 0 - self.low)

    def within(self, low: float, high: float) -> Interval:
        """Return the interval with both bounds clipped to the range from `low` to `high`."""
        return Interval(*(float(min(max(endpoint, low), high)) for endpoint in self))


UNBOUNDED = Interval(-np.inf, np.inf)


def clip_interval(interval: Interval, limits: Interval, alternative: Alternative) -> Interval:
    """Clip `interval` to `limits`, except for the open end of a one-sided `alternative`."""
    low, high = interval.within(*limits)
    return Interval(
        interval.low if alternative == "less" else low,
        interval.high if alternative == "greater" else high,
    )


# Root finding for the interval can take 50 times as long as the p-value.
@make_field_lazy("interval")
@dataclass(frozen=True)
class Result:
    """The result of a test of the difference between two models, first minus second.

    Attributes
    ----------
    statistic : float
        The test statistic.
    pvalue : float
        The p-value for the null hypothesis that the difference is zero.
    difference : float
        The mean score of the first model minus the mean score of the second.
    interval : Interval
        The confidence interval: the differences that the test does not reject. For a one-sided
        test, one end is open.
    df : float, pair of floats or None
        The degrees of freedom of the null distribution, or None if it has no such parameter.
    effect_size : float
        A dimensionless effect size, positive if the first model has the higher scores. The
        documentation of each test defines it.
    """

    statistic: float
    pvalue: float
    difference: float
    interval: Interval
    df: DegreesOfFreedom
    effect_size: float

    def __getstate__(self) -> dict[str, Any]:
        """Evaluate the lazy fields, so that a pickle contains values instead of callables."""
        return {name: getattr(self, name) for name in vars(self)}


class PValueFunction(ABC):
    """A test on fixed data, as a function of the difference under the null hypothesis.

    A subclass defines the one-sided p-value, `compute_tail_pvalue`. The two-sided p-value, the
    confidence interval and the equivalence test are derived from it, so they are consistent.

    In all methods, `side` is +1 for the alternative hypothesis that the difference is greater
    than the null value, and -1 for the alternative that it is less.

    References
    ----------
    .. [1] Fraser (2019), "The p-value function and statistical inference", The American
       Statistician 73(sup1), 135-147.
    """

    difference: float
    statistic: float
    effect_size: float
    df: DegreesOfFreedom
    #: The bracket in which root finding searches for the confidence bounds.
    search_bracket: tuple[float, float] = (-np.inf, np.inf)
    #: The largest possible absolute difference. Confidence intervals are clipped to it.
    max_difference: float = np.inf
    #: The fraction of the variance that is due to training runs, if there are several runs.
    seed_share: float | None = None

    @property
    def pseudo_median(self) -> float | None:
        """The estimate that the interval refers to, or None if that is the mean difference."""
        return None

    @abstractmethod
    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the one-sided p-value for the alternative `side * (difference - null) > 0`."""

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper (`side=-1`) confidence bound at level `alpha`.

        The bound is the null value at which the one-sided p-value equals `alpha`. It is
        `-side * max_difference` if no value in `search_bracket` is rejected.
        """
        rejected, accepted = self.search_bracket[::side]
        if self.compute_tail_pvalue(rejected, side) > alpha:
            return -side * self.max_difference
        # Ties can make the p-value discontinuous at zero. Splitting the bracket there keeps the
        # interval consistent with the test of zero.
        rejects_zero = self.compute_tail_pvalue(0.0, side) <= alpha
        if side * rejected < 0 < side * accepted:
            if rejects_zero:
                rejected = 0.0
            else:
                accepted = 0.0
        root = brentq(
            lambda null: self.compute_tail_pvalue(null, side) - alpha,
            rejected,
            accepted,
            xtol=1e-14 * abs(accepted - rejected),
        )
        return side * align_bound_with_test(side * root, rejects_zero)

    def compute_pvalue(self, alternative: Alternative) -> float:
        """Return the p-value of a zero difference against `alternative`."""
        return float(combine_tail_pvalues(alternative, partial(self.compute_tail_pvalue, 0.0)))

    def compute_interval(self, alternative: Alternative, alpha: float) -> Interval:
        """Return the `1 - alpha` confidence interval for `alternative`, by test inversion.

        The bounds are clipped to ±`max_difference`, which is also the open end if one-sided.
        """
        tail_alpha = get_one_sided_alpha(alternative, alpha)
        low, high = limits = -self.max_difference, self.max_difference
        if alternative != "less":
            low = self.compute_confidence_bound(tail_alpha, +1)
        if alternative != "greater":
            high = self.compute_confidence_bound(tail_alpha, -1)
        return Interval(low, high).within(*limits)

    def compute_result(self, alternative: Alternative, alpha: float) -> Result:
        """Validate `alternative` and `alpha`, and return a `Result` with a lazy interval."""
        check_alternative_and_alpha(alternative, alpha)
        return Result(
            statistic=float(self.statistic),
            pvalue=float(self.compute_pvalue(alternative)),
            difference=float(self.difference),
            interval=defer_call(self.compute_interval, alternative, alpha),
            df=self.df,
            effect_size=float(self.effect_size),
        )


def combine_tail_pvalues(
    alternative: Alternative, get_tail_pvalue: Callable[[int], FloatOrArray]
) -> FloatOrArray:
    """Return the p-value for `alternative`, from a function of `side` that gives one-sided ones.

    The two-sided p-value is twice the smaller one-sided p-value, capped at 1.
    """
    if alternative == "greater":
        return get_tail_pvalue(+1)
    if alternative == "less":
        return get_tail_pvalue(-1)
    return np.minimum(2 * np.minimum(get_tail_pvalue(+1), get_tail_pvalue(-1)), 1.0)


def check_alternative_and_alpha(alternative: object, alpha: object) -> None:
    """Raise ValueError if `alternative` is unknown or `alpha` is not in (0, 0.5]."""
    check_choice("alternative", alternative, _ALTERNATIVES)
    if not (isinstance(alpha, Real) and 0 < float(alpha) <= 0.5):
        raise ValueError(
            f"alpha is the significance level and must be in (0, 0.5]; got {alpha!r}. "
            "For 95% confidence, pass alpha=0.05."
        )


def get_one_sided_alpha(alternative: Alternative, alpha: float) -> float:
    """Return the significance level of one tail: `alpha / 2` if two-sided, otherwise `alpha`."""
    return alpha / 2 if alternative == "two-sided" else alpha


def align_bound_with_test(lower_bound: float, rejects_zero: bool) -> float:
    """Return the value nearest to `lower_bound` that is positive if and only if `rejects_zero`."""
    if rejects_zero:
        return max(lower_bound, float(np.finfo(float).tiny))
    return min(lower_bound, 0.0)

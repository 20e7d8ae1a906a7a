"""Tests that combine or wrap other tests."""

from collections.abc import Mapping
from functools import cached_property

from skcompare.stats._base import DegreesOfFreedom, PValueFunction, align_bound_with_test


class IntersectionUnionTest(PValueFunction):
    """A test that rejects a null value if and only if all of `tests` reject it.

    The p-value is the maximum over `tests`, and the interval contains all of their intervals. The
    difference and the effect size are taken from the first test.

    References
    ----------
    .. [1] Berger (1982), "Multiparameter hypothesis testing and acceptance sampling", Technometrics
       24, 295-300.
    """

    def __init__(self, *tests: PValueFunction) -> None:
        self.tests = tests
        self.max_difference = min(test.max_difference for test in tests)
        self.difference = tests[0].difference
        self.effect_size = tests[0].effect_size
        self.seed_share = tests[0].seed_share

    @cached_property
    def _least_significant_test(self) -> PValueFunction:
        """The component test with the largest two-sided p-value."""
        return max(self.tests, key=lambda test: test.compute_pvalue("two-sided"))

    @cached_property
    def statistic(self) -> float:  # type: ignore[override]
        """The statistic of the least significant component test."""
        return self._least_significant_test.statistic

    @cached_property
    def df(self) -> DegreesOfFreedom:  # type: ignore[override]
        """The degrees of freedom of the least significant component test."""
        return self._least_significant_test.df

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the largest component p-value for `side * (difference - null) > 0`."""
        return max(test.compute_tail_pvalue(null, side) for test in self.tests)

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the components' lowest lower (`side=+1`) or highest upper (`side=-1`) bound."""
        return side * min(side * test.compute_confidence_bound(alpha, side) for test in self.tests)


class BoundedBiasTest(PValueFunction):
    """A version of `test` that is valid if its estimate has a bounded bias.

    `max_bias[+1]` bounds by how much the estimate is too high, and `max_bias[-1]` too low.
    """

    def __init__(self, test: PValueFunction, max_bias: Mapping[int, float]) -> None:
        self._test = test
        self._max_bias = max_bias
        self.difference = test.difference
        self.statistic = test.statistic
        self.effect_size = test.effect_size
        self.df = test.df

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the wrapped test's one-sided p-value at `null + side * max_bias[side]`."""
        return self._test.compute_tail_pvalue(null + side * self._max_bias[side], side)

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the wrapped test's lower (`side=+1`) or upper bound, widened by the bias."""
        return self._test.compute_confidence_bound(alpha, side) - side * self._max_bias[side]


class ExternalIntervalTest(PValueFunction):
    """A test of a zero difference, combined with the confidence interval of another test.

    If the two tests disagree about zero, the confidence bound is moved by the minimum amount that
    makes it consistent with `test`.

    Parameters
    ----------
    test : PValueFunction
        Provides the statistic, the degrees of freedom and the p-value at zero.
    interval_test : PValueFunction
        Provides the interval, the difference and the effect size.
    """

    def __init__(self, test: PValueFunction, interval_test: PValueFunction) -> None:
        self._test = test
        self._interval_test = interval_test
        self.statistic = test.statistic
        self.df = test.df
        self.max_difference = interval_test.max_difference
        self.difference = interval_test.difference
        self.effect_size = interval_test.effect_size

    @property
    def pseudo_median(self) -> float | None:
        """The pseudo-median of `interval_test`."""
        return self._interval_test.pseudo_median

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the p-value for the alternative `side * (difference - null) > 0`.

        If `null` is 0, it is that of `test`. Otherwise it combines that p-value with the one of
        `interval_test` at `null`: their maximum if `side * null > 0`, else their minimum.
        """
        pvalue_at_zero = self._test.compute_tail_pvalue(0.0, side)
        if null == 0:
            return pvalue_at_zero
        # The null hypotheses are nested, so the p-value at zero bounds the p-value at `null`.
        combine = max if side * null > 0 else min
        return combine(pvalue_at_zero, self._interval_test.compute_tail_pvalue(null, side))

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper (`side=-1`) bound of `interval_test`.

        If necessary, the bound is moved so that it excludes 0 if and only if `test` rejects 0.
        """
        lower_bound = side * self._interval_test.compute_confidence_bound(alpha, side)
        rejects_zero = self._test.compute_tail_pvalue(0.0, side) <= alpha
        return side * align_bound_with_test(lower_bound, rejects_zero)

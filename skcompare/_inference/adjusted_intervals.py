"""Confidence intervals that agree with the multiplicity-adjusted verdicts."""

from collections.abc import Collection
from functools import cached_property

from skcompare._core.difference import OPPOSITES, Difference
from skcompare.stats._base import Alternative, Interval, align_bound_with_test, clip_interval


class HolmIntervals:
    """Intervals at the level of the last step of Holm's method on one family of pairs.

    Parameters
    ----------
    pairs : collection of Difference
        The family. It is read only when the first interval is requested.
    alpha : float
    is_corrected : bool
        Whether the verdicts have a multiplicity correction.
    """

    def __init__(self, pairs: Collection[Difference], alpha: float, is_corrected: bool) -> None:
        self._pairs = pairs
        self._alpha = alpha
        self._is_corrected = is_corrected

    @cached_property
    def _level(self) -> float:
        """The alpha at which Holm's method stops, or the largest significant p-value if greater."""
        significant = [pair.pvalue for pair in self._pairs if pair.adjusted_pvalue <= self._alpha]
        n_remaining = max(len(self._pairs) - len(significant), 1) if self._is_corrected else 1
        return max([self._alpha / n_remaining, *significant])

    def __call__(self, pair: Difference) -> Interval:
        """Return the interval of `pair`, which excludes zero if and only if it is significant."""
        is_significant = pair.adjusted_pvalue <= self._alpha and pair.verdict != "inconclusive"
        is_positive = (pair._odds > 1) == pair.greater_is_better
        side = 1 if is_positive else -1
        return _compute_interval(pair, pair.alternative, self._level, side * is_significant)


def get_unadjusted_interval(pair: Difference) -> Interval:
    """Return the interval of `pair`, which needs no adjustment if it is the only pair."""
    return pair.interval


def compute_contender_interval(
    contenders: Collection[str], level: float, pair: Difference
) -> Interval:
    """Return the interval of `pair`, a model minus the best one, at the one-sided `level`.

    The interval includes zero if and only if the model is among the `contenders`.
    """
    if pair.a not in contenders:
        return _compute_interval(pair, "two-sided", 2 * level, -1 if pair.greater_is_better else 1)
    # A test of ranks can favour a model over the one with the best mean rank.
    return _compute_interval(pair, "two-sided", 2 * level, None if pair.lead > 0 else 0)


def _compute_interval(
    pair: Difference, alternative: Alternative, alpha: float, significant_side: int | None
) -> Interval:
    """Return the interval of `pair` at level 1 - `alpha`, aligned with a claim about zero.

    `significant_side` is +1 or -1 if the difference is significantly positive or negative, and 0
    if it is neither. With None, the interval is not aligned.
    """
    if pair._is_swapped:
        alternative = OPPOSITES.get(alternative, alternative)
    interval = clip_interval(
        pair._test.compute_interval(alternative, alpha), pair._range, alternative
    )
    low, high = interval.mirror() if pair._is_swapped else interval
    if significant_side is None:
        return Interval(low, high)
    low = align_bound_with_test(low, significant_side > 0)
    return Interval(low, 0 - align_bound_with_test(-high, significant_side < 0))

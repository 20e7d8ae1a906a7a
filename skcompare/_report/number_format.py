"""Formatting of scores, differences, p-values, confidence levels and durations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison
from skcompare.stats._base import Interval

#: In seconds. A shorter fit time is negligible, and mostly reflects the load of the machine.
MIN_RELEVANT_FIT_TIME = 0.1


@dataclass(frozen=True)
class NumberFormat:
    """The precision and sign shared by all numbers of one metric, so that columns align."""

    decimals: int
    #: The factor applied to scores and differences: -1 displays a negated loss as the loss.
    sign: int = 1
    #: The minimum number of decimals of a score, regardless of the width of the intervals.
    min_score_decimals: int = 0

    @classmethod
    def from_comparison(
        cls, comparison: MetricComparison, pairs: Sequence[Difference] = ()
    ) -> Self:
        """Choose the precision from the standard errors of `pairs`.

        The smallest interval half-width gets two significant digits, and the best score at least
        three. `pairs` defaults to the five best models against the reference model.
        """
        half_widths = [
            2 * pair.standard_error for pair in pairs or comparison.get_reference_pairs(5)
        ]
        # The best nonzero score sets the scale, since a model that diverged can have any score.
        means = (summary.mean for summary in comparison.summaries.values())
        magnitude = abs(next(filter(None, means), 1.0))
        min_half_width = min(
            (half_width for half_width in half_widths if 0 < half_width < math.inf),
            default=magnitude / 50,
        )
        # Without a lower bound, nearly identical models would require a dozen decimals.
        resolution = max(min_half_width, magnitude * 1e-5)
        decimals = max(0, 1 - math.floor(math.log10(resolution)))
        best_score = comparison.summaries[comparison.best].mean
        return cls(decimals, comparison.metric.display_sign, _get_required_decimals(best_score))

    def adapt_to_magnitude(self, magnitude: float) -> Self:
        """Return a copy that gives `magnitude` at least three significant digits."""
        decimals = max(self.decimals, _get_required_decimals(magnitude))
        return replace(self, decimals=decimals, min_score_decimals=0)

    def format_score(self, score: float) -> str:
        """Format `score` times `sign`, with at least `min_score_decimals` decimals."""
        decimals = max(self.decimals, self.min_score_decimals)
        return replace(self, decimals=decimals)._format_rounded_score(score)

    def format_score_interval(self, interval: Interval) -> str:
        """Format the `interval` of a score, times `sign`, as "[low, high]"."""
        return "[{}, {}]".format(*map(self._format_rounded_score, interval[:: self.sign]))

    def _format_rounded_score(self, score: float) -> str:
        """Format `score` times `sign`. Unlike a difference, a score may round to zero."""
        return self.format_number(round(self.sign * score, self.decimals))

    def format_difference(self, difference: float) -> str:
        """Format `difference` times `sign`, with a plus sign if the product is positive."""
        return self.format_number(self.sign * difference, "+")

    def format_difference_interval(self, interval: Interval) -> str:
        """Format the `interval` of a difference, times `sign`, as "[low, high]"."""
        return "[{}, {}]".format(*map(self.format_difference, interval[:: self.sign]))

    def format_estimate(self, pair: Difference, interval: Interval) -> str:
        """Format the estimated difference of `pair`, followed by `interval`."""
        estimate = self.format_difference(pair.estimate)
        return f"{estimate} {self.format_difference_interval(interval)}"

    def format_number(self, value: float, sign_option: str = "-") -> str:
        """Format `value` without applying `sign`. `sign_option` is "+" or "-", as in `format`.

        It has `decimals` decimals, except that significant digits are used for a value that would
        round to zero, from 1e10 upward, and for more than 8 decimals.
        """
        magnitude = abs(value)
        if 0 < magnitude < 1e-300:  # An interval bound that was offset to exclude zero.
            return f"{value:{sign_option}.{min(self.decimals, 8)}f}"
        if self.decimals > 8 or magnitude >= 1e10:
            return f"{value:{sign_option}.3g}"
        # Rounding a bound to zero would hide whether the interval contains zero.
        if 0 < magnitude < 0.5 * 10**-self.decimals:
            return f"{value:{sign_option}.1g}"
        if not value:
            sign_option = "-"
        return f"{value:{sign_option}z.{self.decimals}f}"


def _get_required_decimals(value: float) -> int:
    """Return the number of decimals that gives `value` three significant digits, or 0 for 0."""
    return max(2 - math.floor(math.log10(abs(value))), 0) if value else 0


def format_pvalue(pvalue: float, alpha: float) -> str:
    """Format `pvalue` with three decimals, or more if rounding would reach or cross `alpha`.

    Below 0.001, return "<0.001", or two significant digits if `alpha` is also below 0.001.
    """
    if pvalue < 0.001 <= alpha:
        return "<0.001"
    if pvalue < 0.001:
        return f"{pvalue:.2g}"
    decimals = 3
    while pvalue != alpha and (round(pvalue, decimals) - alpha) * (pvalue - alpha) <= 0:
        decimals += 1
    return f"{pvalue:.{decimals}f}"


def format_pvalue_clause(pvalue: float, alpha: float) -> str:
    """Format `pvalue` for use in a sentence, such as "p = 0.012" or "p < 0.001"."""
    text = format_pvalue(pvalue, alpha)
    if text.startswith("<"):
        return f"p < {text[1:]}"
    return f"p = {text}"


def format_confidence_level(alpha: float) -> str:
    """Format the confidence level `1 - alpha` as a percentage."""
    return f"{100 * (1 - alpha):.10g}%"


def format_fit_time(seconds: float) -> str:
    """Format `seconds` with its unit, or as an upper bound below `MIN_RELEVANT_FIT_TIME`."""
    if seconds < MIN_RELEVANT_FIT_TIME:
        return f"<{MIN_RELEVANT_FIT_TIME} s"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:,.0f} s"


def format_ratio(ratio: float) -> str:
    """Format `ratio` as an integer with one significant digit below 10, and otherwise two."""
    n_digits = 1 if ratio < 9.5 else 2
    rounded = float(f"{ratio:.{n_digits}g}")
    return f"{rounded:,.0f}"


def is_higher_better(comparison: MetricComparison) -> bool:
    """Return whether higher displayed scores are better. A negated loss displays as the loss."""
    return comparison.metric.greater_is_better and not comparison.metric.is_negated


def describe_direction(comparison: MetricComparison) -> str:
    """Return "higher is better" or "lower is better" for the displayed scores of `comparison`."""
    return "higher is better" if is_higher_better(comparison) else "lower is better"

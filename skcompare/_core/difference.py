"""The record of the comparison of two models on one metric."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from skcompare.stats._base import UNBOUNDED, Alternative, DegreesOfFreedom, Interval, PValueFunction
from skcompare.stats._bayesian import Posterior
from skcompare.stats._mcnemar import Table
from skcompare.stats._numeric import safe_divide

Pair = tuple[str, str]
Verdict = Literal["better", "worse", "equivalent", "inconclusive"]

#: The verdict or the alternative that results from swapping the two models.
OPPOSITES: dict[str, Any] = {
    "better": "worse",
    "worse": "better",
    "greater": "less",
    "less": "greater",
}


class Probabilities(NamedTuple):
    """The probabilities that the first model is better, equivalent and worse, given the margin."""

    better: float
    equivalent: float
    worse: float


class Tally(NamedTuple):
    """The numbers of data sets on which the first model is better, tied and worse."""

    wins: int
    ties: int
    losses: int


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The comparison of model `a` with model `b` on one metric.

    Attributes
    ----------
    a, b, metric, test : str
        The names of the two models, the metric and the test.
    label, subgroup : object
        The class of a `per_class` result, and the value of `by` of a subgroup's; otherwise None.
    n_rows : int or None
        The number of test samples, or for a class the number in that class. None for scores alone.
    score_a, score_b, difference : float
        The mean scores, and the first minus the second.
    pseudo_median : float or None
        With the signed-rank test, the median of the pairwise means of the differences. `interval`
        is then for this estimate, and reports show it instead of the mean. If more than a quarter
        of the scores tie, which would force it to zero, it is None; or, if the mean and the test
        disagree in sign, it is computed from the scores that differ.
    greater_is_better : bool
        Whether a positive difference favours `a`. With a scorer it always does.
    is_weighted : bool
        Whether the samples are weighted by `sample_weight`.
    interval : Interval
        `low` and `high`, at level 1 - alpha for this pair alone, within the metric's range.
    standard_error : float
        The standard error of a normal estimate whose interval has the same half-width.
    verdict : {"better", "worse", "equivalent", "inconclusive"}
        About `a`, from the adjusted p-value. "equivalent" means significantly within `margin`,
        and takes precedence. "inconclusive" does not mean equal.
    pvalue, adjusted_pvalue : float
        Before and after the multiplicity correction for all pairs on this metric.
    statistic, df, effect_size : float
        As in the test's function in `skcompare.stats`. For the guarded t-test, the statistic and
        the degrees of freedom are those of the component test with the larger p-value.
    alternative : {"two-sided", "greater", "less"}
        The alternative hypothesis of the p-value, for `a` minus `b`.
    margin : float or None
        The smallest difference that matters, in the metric's units.
    not_worse, not_better : bool or None
        Whether `a` is non-inferior to `b` within `margin`, and whether `b` is non-inferior to `a`.
        These and the next four are None without a margin. They always refer to the mean.
    not_worse_pvalue, not_better_pvalue : float or None
        The one-sided p-values of those two claims, adjusted like `adjusted_pvalue`.
    beyond_margin : bool or None
        Whether the better model is significantly better by more than `margin`.
    margin_interval : Interval or None
        The interval that corresponds to the claims about the margin. Each claim is one-sided, so
        its level is 1 - 2 alpha.
    table : Table or None
        Where McNemar's test applies: `both`, `only_a`, `only_b`, `neither` and `odds_ratio`.
    tally : Tally or None
        On several data sets: `wins`, `ties` and `losses`.
    seed_share : float or None
        With several runs on one test set, the fraction of the variance that is due to training.
        The rest is due to the choice of test samples.
    """

    a: str
    b: str
    metric: str
    test: str
    label: Any = None
    subgroup: Any = None
    n_rows: int | None
    score_a: float
    score_b: float
    difference: float
    pseudo_median: float | None
    greater_is_better: bool
    is_weighted: bool
    interval: Interval
    standard_error: float
    verdict: Verdict
    pvalue: float
    adjusted_pvalue: float
    statistic: float
    df: DegreesOfFreedom
    effect_size: float
    alternative: Alternative
    margin: float | None
    not_worse: bool | None
    not_better: bool | None
    not_worse_pvalue: float | None
    not_better_pvalue: float | None
    beyond_margin: bool | None
    margin_interval: Interval | None
    table: Table | None = None
    tally: Tally | None = None
    seed_share: float | None

    #: The standard error without skewness and small-sample corrections, if it is known.
    _uncorrected_error: float | None = field(default=None, repr=False, compare=False)
    #: Whether the statistic changes sign with the order of the models.
    _is_signed: bool = field(repr=False, compare=False)
    _test: PValueFunction = field(repr=False, compare=False)
    _posterior: Posterior | None = field(repr=False, compare=False)
    #: The differences that the metric's range allows.
    _range: Interval = field(default=UNBOUNDED, repr=False, compare=False)
    #: Whether `_test`, `_posterior` and `_range` are for `b` minus `a`.
    _is_swapped: bool = field(default=False, repr=False, compare=False)

    @property
    def estimate(self) -> float:
        """The value that `interval` is for: `pseudo_median` if there is one, else `difference`."""
        if self.pseudo_median is None:
            return self.difference
        return self.pseudo_median

    @property
    def lead(self) -> float:
        """The estimate, with its sign chosen so that a positive value favours `a`."""
        if self.greater_is_better:
            return self.estimate
        return 0 - self.estimate

    @property
    def where(self) -> str:
        """The class or the subgroup as a phrase, such as "on class 3".

        It is meaningful only if `label` or `subgroup` is set.
        """
        if self.label is None:
            return f"in subgroup {self.subgroup}"
        return f"on class {self.label}"

    @property
    def is_non_inferior(self) -> bool | None:
        """After a one-sided test with a margin, whether the tested model is non-inferior.

        The tested model is the one that the alternative hypothesis favours. None after any other
        test.
        """
        if not self._tested_side:
            return None
        return self.not_worse if self._tested_side > 0 else self.not_better

    @property
    def is_behind(self) -> bool:
        """Whether `a` has the worse mean score."""
        if self.greater_is_better:
            return self.difference < 0
        return self.difference > 0

    @cached_property
    def probabilities(self) -> Probabilities | None:
        """The posterior `better`, `equivalent` and `worse` of this pair; None if there is none.

        The margin is the region of practical equivalence. On several data sets, the probabilities
        are simulated on first access.
        """
        if self._posterior is None:
            return None
        probabilities = self._posterior.compute_region_probabilities(self.margin or 0.0)
        if self.greater_is_better == self._is_swapped:
            return Probabilities(*probabilities[::-1])
        return Probabilities(*probabilities)

    @property
    def _tested_side(self) -> int:
        """+1 if the alternative is that `a` is better, -1 if worse, and 0 if it is two-sided."""
        if self.alternative == "two-sided":
            return 0
        return 1 if (self.alternative == "greater") == self.greater_is_better else -1

    @property
    def _favours_alternative(self) -> bool:
        """Whether more data with this difference would make the test significant."""
        side = -1 if self.is_behind else 1
        return bool(self.difference) and self._tested_side != -side

    @property
    def _odds(self) -> float:
        """The posterior odds that `a` is the better model, under a flat prior."""
        side = 1 if self.greater_is_better != self._is_swapped else -1
        return safe_divide(
            self._test.compute_tail_pvalue(0.0, -side), self._test.compute_tail_pvalue(0.0, side)
        )

    def mirror(self) -> Difference:
        """Return the same comparison with `a` and `b` swapped."""
        table = self.table
        # Subtracting from zero gives no negative zeros.
        return replace(
            self,
            a=self.b,
            b=self.a,
            score_a=self.score_b,
            score_b=self.score_a,
            table=table and table._replace(only_a=table.only_b, only_b=table.only_a),
            tally=self.tally and Tally(*self.tally[::-1]),
            difference=0 - self.difference,
            pseudo_median=self.pseudo_median and -self.pseudo_median,
            interval=self.interval.mirror(),
            margin_interval=self.margin_interval and self.margin_interval.mirror(),
            verdict=OPPOSITES.get(self.verdict, self.verdict),
            statistic=0 - self.statistic if self._is_signed else self.statistic,
            effect_size=0 - self.effect_size,
            alternative=OPPOSITES.get(self.alternative, self.alternative),
            not_worse=self.not_better,
            not_better=self.not_worse,
            not_worse_pvalue=self.not_better_pvalue,
            not_better_pvalue=self.not_worse_pvalue,
            _is_swapped=not self._is_swapped,
        )


def get_difference(pairs: Mapping[Pair, Difference], a: str, b: str) -> Difference:
    """Return the comparison of `a` with `b`, whichever order `pairs` stores them in.

    Raise KeyError if `pairs` has neither order.
    """
    if (a, b) in pairs:
        return pairs[a, b]
    return pairs[b, a].mirror()

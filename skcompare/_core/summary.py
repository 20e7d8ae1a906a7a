"""The record of one model's scores on one metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from skcompare.stats._base import Interval
from skcompare.stats._lazy import make_field_lazy

#: By model, the best and the worst rank that it may have.
RankIntervals = Mapping[str, tuple[int, int]]


# Rank intervals need all pairs, which a search or a comparison with a baseline may not test.
@make_field_lazy("rank_interval")
@dataclass(frozen=True)
class Summary:
    """One model's scores on one metric.

    Attributes
    ----------
    mean : float
        The mean score over splits and training runs.
    interval : Interval or None
        The confidence interval of this model's score. It needs predictions or training runs, and
        is None after a race. The overlap of two such intervals is not a test of their difference.
    interval_method : str or None
        The name of the method that gave `interval`.
    rank_interval : (int, int) or None
        The best and the worst plausible rank, with simultaneous coverage 1 - alpha for all models.
        None for a class or a subgroup, and beyond 2,000 models except in a search with
        predictions.
    mean_rank : float or None
        The mean rank over several data sets. The best possible is 1.
    sd_splits : float or None
        The standard deviation over splits, after averaging seeds. None with one split.
    sd_seeds : float or None
        The pooled standard deviation over seeds within a split, or over runs within a data set.
        None with one seed or run.
    n_seeds : int
        The number of seeds or runs, or its maximum if it varies.
    fit_time : float or None
        The mean seconds per fit, if known.
    """

    mean: float
    interval: Interval | None
    interval_method: str | None
    rank_interval: tuple[int, int] | None
    mean_rank: float | None
    sd_splits: float | None
    sd_seeds: float | None
    n_seeds: int
    fit_time: float | None

    def __getstate__(self) -> dict[str, Any]:
        # Attribute access evaluates the lazy field, whose function cannot be pickled.
        return {name: getattr(self, name) for name in vars(self)}


class CorrectedScore(NamedTuple):
    """The score of a selected model on new samples, corrected for its selection."""

    estimate: float
    interval: Interval

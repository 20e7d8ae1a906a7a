"""The signed-rank test on paired scores, which several designs offer."""

from collections.abc import Iterator, Sequence

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._inference.analysis import Analysis, list_pair_names
from skcompare.stats._base import PValueFunction
from skcompare.stats._composite import ExternalIntervalTest
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._small_sample import make_guarded_mean_test
from skcompare.stats._wilcoxon import SignedRankTest


def run_wilcoxon_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return the signed-rank test of the scores of `a` minus `b`, by split or data set."""
    return build_signed_rank_test(analysis.scores.subtract(a, b))


def build_signed_rank_test(differences: PairedDifferences) -> PValueFunction:
    """Return the signed-rank test of `differences`, with an interval that ties do not collapse.

    If over a quarter and over two of them are zero, the interval is that of the mean. If the mean
    also has the opposite sign to the ranks, it is that of the nonzero differences' pseudo-median.
    """
    test = SignedRankTest(differences)
    is_nonzero = differences.values != 0
    if np.sum(~is_nonzero) <= max(len(differences) / 4, 2):
        return test

    # The test drops the ties, but they would force the pseudo-median and its interval to zero.
    if test.effect_size * differences.mean >= 0:
        with_mean_interval = ExternalIntervalTest(test, make_guarded_mean_test(differences))
        with_mean_interval.effect_size = test.effect_size
        return with_mean_interval

    # The mean has the opposite sign, so its interval would contradict the test.
    nonzero = PairedDifferences(differences.values[is_nonzero], differences.tolerance[is_nonzero])
    without_ties = SignedRankTest(nonzero)
    without_ties.difference = differences.mean
    return without_ties


def run_mean_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return the skewness-corrected t-test of `a` minus `b`, for claims about a margin.

    A margin refers to the mean, which a few large losses move while hardly changing the ranks.
    """
    return make_guarded_mean_test(analysis.scores.subtract(a, b))


def diagnose_pseudo_medians(
    analysis: Analysis, pairs: Sequence[Difference]
) -> Iterator[Diagnostic]:
    """Yield diagnostics that state which of `pairs` report a pseudo-median, and which a mean."""
    tied = [pair for pair in pairs if pair.pseudo_median is None]
    if len(tied) < len(pairs):
        yield Diagnostic("pseudo_median_reported")
    if tied:
        yield Diagnostic("mean_reported_for_ties", {"pairs": list_pair_names(tied)})

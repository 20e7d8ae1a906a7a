"""The stopping criterion: whether more repeats of the folds could change a verdict."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri

from skcompare._core.options import Options
from skcompare._inference.analysis import Analysis
from skcompare._inference.hypothesis_test import TailFunction
from skcompare._inference.pairwise import compute_claim_pvalues, get_pair_indices
from skcompare._inference.registry import build_analysis
from skcompare._inference.slices import check_slices, iter_slice_analyses
from skcompare._results import EvaluationResults
from skcompare._utils.typing import FloatArray
from skcompare.stats._multiple_comparisons import adjust_pvalues

# In standard deviations. The estimate moves further in a given direction with probability 0.05.
_MAX_CHANGE = float(ndtri(0.95))


def is_stopping_criterion_met(results: EvaluationResults, options: Options) -> bool:
    """Return whether the remaining repeats would keep each verdict, on all metrics and slices.

    It is True if no repeats remain, and otherwise False if the test cannot be projected. Raise
    ValueError if the test or the slices in `options` are invalid for `results`.
    """
    assert results.stopping is not None
    growth = results.stopping.max_repeats / results.design.n_repeats
    if growth == 1:
        return True
    for metric_name in results.metrics:
        analysis = build_analysis(results, metric_name, options)
        check_slices(analysis)
        for family in [[analysis], *iter_slice_analyses(analysis)]:
            if not _are_verdicts_stable(family, options, growth):
                return False
    return True


def _are_verdicts_stable(analyses: Iterable[Analysis], options: Options, growth: float) -> bool:
    """Return whether `growth` times as many repeats would keep the verdicts of one family.

    `analyses` share one multiplicity correction. Every correction is monotonic in the p-values, so
    the lowest and the highest projected p-values decide. The result is False if a test cannot be
    projected.
    """
    ranges = defaultdict(list)
    for analysis in analyses:
        if analysis.test.project is None:
            return False
        models = analysis.scores.models
        for first, second in zip(*get_pair_indices(models, options.baseline), strict=True):
            tails = _project_pvalue_range(analysis, models[first], models[second], growth)
            claims = compute_claim_pvalues(analysis, tails, tails)
            lowest, highest = claims["differ"]
            # One pair that is undecided under any correction makes the other pairs irrelevant.
            is_undecided = lowest <= analysis.min_adjusted_alpha and highest > options.alpha
            if is_undecided and analysis.margin is None:
                return False
            for claim, pvalues in claims.items():
                ranges[claim].append(pvalues)

    is_possible, is_certain = {}, {}
    for claim, by_pair in ranges.items():
        lowest, highest = np.transpose(by_pair)
        is_possible[claim] = adjust_pvalues(lowest, options.correction) <= options.alpha
        is_certain[claim] = adjust_pvalues(highest, options.correction) <= options.alpha
    if "equivalent" in ranges:  # That verdict holds whether or not the pair differs.
        is_certain["differ"] |= is_possible["differ"] & is_certain["equivalent"]
    return all(np.array_equal(is_possible[claim], is_certain[claim]) for claim in ranges)


def _project_pvalue_range(analysis: Analysis, a: str, b: str, growth: float) -> TailFunction:
    """Return a function that gives the lowest and the highest one-sided p-value of `a` minus `b`.

    The range covers the current test, and the tests after `growth` times as many repeats.
    """
    assert analysis.test.project is not None
    current = analysis.test.run(analysis, a, b)
    projections = analysis.test.project(analysis, a, b, growth)

    def compute_range(null: float, side: int) -> FloatArray:
        pvalues = [current.compute_tail_pvalue(null, side)]
        for test, sd in projections:
            pvalues += [
                test.compute_tail_pvalue(null + sign * _MAX_CHANGE * sd, side) for sign in (-1, +1)
            ]
        return np.array([min(pvalues), max(pvalues)])

    return compute_range

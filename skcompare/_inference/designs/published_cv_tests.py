"""The published tests for cross-validation. They need only the scores of the splits."""

from skcompare._core.design import SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.plot_data import Distribution
from skcompare._inference.analysis import Analysis
from skcompare._inference.corrected_t import define_corrected_t
from skcompare._inference.hypothesis_test import HypothesisTest, Requirement
from skcompare._inference.signed_rank import (
    diagnose_pseudo_medians,
    run_mean_test,
    run_wilcoxon_test,
)
from skcompare.stats._base import PValueFunction
from skcompare.stats._five_by_two import AlpaydinFTest, make_dietterich_t_test
from skcompare.stats._sharp import SharpTest
from skcompare.stats._student_t import make_resampled_t_test


def _is_five_by_two(analysis: Analysis) -> bool:
    """Return whether the design of `analysis` is 5 repeats of 2 folds."""
    return (analysis.design.n_repeats, analysis.design.n_splits) == (5, 10)


def _is_split_half(analysis: Analysis) -> bool:
    """Return whether the design of `analysis` has folds within random halves of the samples."""
    return analysis.design.n_split_half_repeats > 0


def _run_five_by_two_t_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return Dietterich's 5x2cv t-test of `a` minus `b`."""
    return make_dietterich_t_test(analysis.scores.subtract(a, b))


def _run_five_by_two_f_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return Alpaydin's 5x2cv F-test of `a` minus `b`."""
    return AlpaydinFTest(analysis.scores.subtract(a, b))


def _run_paired_t_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return the t-test of `a` minus `b` that treats the folds as independent."""
    return make_resampled_t_test(analysis.scores.subtract(a, b))


def _run_sharp_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return the SHARP test of `a` minus `b` on split-half cross-validation."""
    return SharpTest(analysis.scores.subtract(a, b), analysis.design.n_split_half_repeats)


def _compute_half_means(analysis: Analysis, pair: Difference) -> Distribution:
    """Return the mean difference of `pair` within each random half of the samples."""
    differences = analysis.scores.subtract(pair.a, pair.b).values
    by_half = differences.reshape(2 * analysis.design.n_split_half_repeats, -1)
    return Distribution("Differences within halves of the rows", by_half.mean(axis=1))


def _make_caveat(test: str) -> Diagnostic:
    """Return the diagnostic that the type I error rate of `test` can exceed alpha."""
    return Diagnostic("anti_conservative_test", {"test": test})


_FIVE_BY_TWO = Requirement("5 repeats of 2 folds", _is_five_by_two)
_SPLIT_HALF = Requirement(
    "folds within halves of the rows, which it makes itself if cv is left out", _is_split_half
)

PUBLISHED_CV_TESTS = (
    define_corrected_t(split_plan=SplitPlan(5, 5), caveat=_make_caveat("corrected_t")),
    HypothesisTest(
        name="5x2cv_t",
        display_name="5x2cv t-test (Dietterich, 1998)",
        run=_run_five_by_two_t_test,
        requirements=(_FIVE_BY_TWO,),
        split_plan=SplitPlan(2, 5),
        caveat=_make_caveat("5x2cv_t"),
    ),
    HypothesisTest(
        name="5x2cv_f",
        display_name="5x2cv F-test (Alpaydin, 1999)",
        run=_run_five_by_two_f_test,
        requirements=(_FIVE_BY_TWO,),
        split_plan=SplitPlan(2, 5),
        is_signed=False,
        caveat=_make_caveat("5x2cv_f"),
    ),
    HypothesisTest(
        name="sharp",
        display_name="SHARP test (Zeng et al., 2026)",
        run=_run_sharp_test,
        requirements=(_SPLIT_HALF,),
        split_plan=SplitPlan(5, 30, is_split_half=True),
        compute_distribution=_compute_half_means,
        get_details=lambda analysis: MethodDetails("sharp"),
        caveat=_make_caveat("sharp"),
    ),
    HypothesisTest(
        name="paired_t",
        display_name="paired t-test on folds",
        run=_run_paired_t_test,
        split_plan=SplitPlan(10),
        caveat=_make_caveat("paired_t"),
        warns=True,
    ),
    HypothesisTest(
        name="wilcoxon",
        display_name="signed-rank test on folds (Wilcoxon, 1945)",
        run=run_wilcoxon_test,
        split_plan=SplitPlan(10),
        run_margin_test=run_mean_test,
        is_signed=False,
        flips_signs=True,
        caveat=_make_caveat("wilcoxon"),
        warns=True,
        diagnose=diagnose_pseudo_medians,
    ),
)

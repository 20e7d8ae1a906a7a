"""The record of the corrected resampled t-test, which all designs with several splits share."""

from functools import partial

from skcompare._core.metric_comparison import MethodDetails
from skcompare._inference.analysis import Analysis
from skcompare._inference.hypothesis_test import HypothesisTest, TailFunction
from skcompare.stats._base import PValueFunction
from skcompare.stats._differences import BatchedDifferences
from skcompare.stats._student_t import VarianceFactor


def _get_variance_factor(analysis: Analysis) -> VarianceFactor:
    """Return Nadeau and Bengio's factor on the variance between the splits of `analysis`.

    For splits in time order, the factor is adapted to a growing training set.
    """
    design = analysis.design
    if analysis.design_type == "cross-validation":
        return VarianceFactor.from_splits(design.n_splits, design.test_train_ratio)
    # In time order the training set grows from one block to k. Of overlapping test sets, k are new.
    k = design.n_folds
    return VarianceFactor(1 / k + 2 / (k + 1), design.n_splits - 1)


def run_corrected_t_test(analysis: Analysis, a: str, b: str) -> PValueFunction:
    """Return the corrected resampled t-test of the split scores of `a` minus `b`."""
    return _get_variance_factor(analysis).make_t_test(analysis.scores.subtract(a, b))


def _run_batch(analysis: Analysis, differences: BatchedDifferences) -> TailFunction:
    """Return the one-sided p-values of the corrected t-test for all pairs in `differences`."""
    return _get_variance_factor(analysis).make_t_test(differences).compute_tail_pvalues


define_corrected_t = partial(
    HypothesisTest,
    name="corrected_t",
    display_name="corrected t-test (Nadeau and Bengio, 2003)",
    run=run_corrected_t_test,
    run_batch=_run_batch,
    get_variance_factor=_get_variance_factor,
    has_posterior=True,
)
define_time_ordered_corrected_t = partial(
    define_corrected_t,
    auto_requirements=(),
    get_details=lambda analysis: MethodDetails("growing_training_set"),
)

"""The t-test of an estimate with a given standard error, and variances for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from skcompare._utils.typing import FloatArray
from skcompare.stats._base import FloatOrArray, PValueFunction
from skcompare.stats._differences import BatchedDifferences, PairedDifferences
from skcompare.stats._numeric import safe_divide


@dataclass
class StudentTTest(PValueFunction):
    """The test of t = (estimate - null) / standard_error.

    The null distribution is Student's t with `df` degrees of freedom, or the standard normal if
    `df` is None. If the fields are arrays, `compute_tail_pvalues` tests many pairs of models.
    """

    estimate: FloatOrArray
    standard_error: FloatOrArray
    df: float | None
    difference: FloatOrArray
    #: The denominator of the effect size.
    standard_deviation: FloatOrArray = np.inf
    max_difference: float = np.inf

    @cached_property
    def statistic(self) -> float:  # type: ignore[override]
        """The t statistic for a null value of zero."""
        return safe_divide(self.estimate, self.standard_error)

    @cached_property
    def effect_size(self) -> float:  # type: ignore[override]
        """The standardized mean difference."""
        # Adding 0.0 converts a negative zero to a positive zero.
        return 0.0 + safe_divide(self.difference, self.standard_deviation)

    def compute_tail_pvalues(self, null: float, side: int) -> FloatArray:
        """Return the p-values for `side * (estimate - null) > 0`, with the shape of `estimate`."""
        return compute_t_pvalue(side * (self.estimate - null), self.standard_error, self.df)

    def compute_tail_pvalue(self, null: float, side: int) -> float:
        """Return the p-value for `side * (estimate - null) > 0`, for a scalar `estimate`."""
        return float(self.compute_tail_pvalues(null, side))

    def compute_confidence_bound(self, alpha: float, side: int) -> float:
        """Return the lower (`side=+1`) or upper (`side=-1`) bound at one-sided level `alpha`."""
        quantile = ndtri(alpha) if self.df is None else stdtrit(self.df, alpha)
        return self.estimate + side * quantile * self.standard_error


def compute_t_pvalue(
    deviation: FloatArray | float, standard_error: FloatArray | float, df: float | None
) -> FloatArray:
    """Return the upper-tail p-value of `deviation / standard_error`, or 1 if both are zero.

    The null distribution is Student's t with `df` degrees of freedom, or normal if `df` is None.
    """
    with np.errstate(all="ignore"):
        negated_t = -np.divide(deviation, standard_error)
    return np.fmin(ndtr(negated_t) if df is None else stdtr(df, negated_t), 1.0)


def combine_variances(components: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Return the sum of independent variance estimates, and its Satterthwaite degrees of freedom.

    For `components` (v_i, df_i),

        df = (Σ v_i)² / Σ (v_i² / df_i)

    If all variances are zero, df is taken from the last component.

    References
    ----------
    .. [1] Satterthwaite (1946), "An approximate distribution of estimates of variance components",
       Biometrics Bulletin 2, 110-114.
    """
    total = sum(variance for variance, _ in components)
    # Dividing by the total before squaring prevents overflow at any scale of the scores.
    inverse_df = sum(safe_divide(variance, total) ** 2 / df for variance, df in components)
    return total, 1 / inverse_df if inverse_df else components[-1][1]


def make_mean_t_test(
    differences: PairedDifferences | BatchedDifferences, variance: FloatOrArray, df: float
) -> StudentTTest:
    """Build the t-test of the mean of `differences`, given the `variance` of that mean."""
    return StudentTTest(
        estimate=differences.mean,
        standard_error=variance**0.5,
        df=float(df),
        difference=differences.mean,
        standard_deviation=differences.variance**0.5,
    )


class VarianceFactor(NamedTuple):
    """The ratio of the variance of a mean to the sample variance, with its degrees of freedom."""

    factor: float
    df: float

    @classmethod
    def from_splits(cls, n_splits: int, test_train_ratio: float = 0.0) -> Self:
        """Return the Nadeau-Bengio factor for `n_splits` and `test_train_ratio`, n_test / n_train.

        For J splits whose differences have the sample variance s²,

            var(mean) = (1 / J + test_train_ratio) s²,    df = J - 1

        A ratio of 0 gives Student's paired t-test.

        References
        ----------
        .. [1] Nadeau and Bengio (2003), "Inference for the generalization error", Machine Learning
           52, 239-281.
        """
        return cls(1 / n_splits + test_train_ratio, n_splits - 1)

    def make_t_test(self, differences: PairedDifferences | BatchedDifferences) -> StudentTTest:
        """Build the t-test of the mean of `differences` with this variance factor."""
        return make_mean_t_test(differences, self.factor * differences.variance, self.df)


def make_resampled_t_test(
    differences: PairedDifferences, test_train_ratio: float = 0.0
) -> StudentTTest:
    """Build the corrected resampled t-test, which is the paired t-test for a ratio of 0.

    `test_train_ratio` is n_test / n_train, the ratio of the test and training set sizes.
    """
    return VarianceFactor.from_splits(len(differences), test_train_ratio).make_t_test(differences)

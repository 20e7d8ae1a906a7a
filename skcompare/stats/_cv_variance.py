"""The variance of a cross-validated difference, from the influence of each test sample.

The estimand is the conditional generalization error: the score of the fitted models on new
samples, given their training samples. See docs/methods.md for the derivation. In this module, a
"sample" is any independent unit, such as a group.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from skcompare._utils.typing import FloatArray, IntArray
from skcompare.stats._base import PValueFunction
from skcompare.stats._composite import IntersectionUnionTest
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._numeric import round_to_zero, safe_divide
from skcompare.stats._small_sample import SkewCorrectedTTest, compute_effective_df, compute_skewness
from skcompare.stats._student_t import combine_variances, make_mean_t_test


@dataclass(frozen=True)
class ConcatenatedTestSets:
    """The test sets of all splits, concatenated in split order.

    An *entry* is one occurrence of a sample in a test set.

    Attributes
    ----------
    indices : ndarray of shape (n_entries,)
        The sample index of each entry.
    sizes : ndarray of shape (n_splits,)
        The size of each test set.
    multiplicities : ndarray of shape (n_splits,)
        For each split, the number of splits with an identical test set, including itself.
    """

    indices: IntArray
    sizes: IntArray
    multiplicities: IntArray

    @cached_property
    def weights(self) -> FloatArray:
        """The weight of one entry of each split in the mean over splits."""
        return 1 / (len(self.sizes) * self.sizes)

    @cached_property
    def sample_counts(self) -> IntArray:
        """The number of test sets that contain each sample."""
        return np.bincount(self.indices)

    @cached_property
    def n_distinct(self) -> float:
        """The number of distinct test sets."""
        return float(np.sum(1 / self.multiplicities))

    @cached_property
    def n_test_sets_per_sample(self) -> float:
        """The weighted mean number of distinct test sets of a tested sample: R for R repeats."""
        ones = np.ones(len(self.indices))
        return float(np.sum(self.sum_by_sample(ones) ** 2) / self.sum_weighted_squares(ones))

    def expand_to_entries(self, split_values: FloatArray) -> FloatArray:
        """Repeat `split_values`, of shape (n_splits,), to shape (n_entries,)."""
        return np.repeat(split_values, self.sizes)

    def sum_by_split(self, entry_values: FloatArray) -> FloatArray:
        """Sum `entry_values`, of shape (n_entries,), within each split."""
        return np.add.reduceat(entry_values, self.sizes.cumsum() - self.sizes)

    def sum_by_sample(self, entry_values: FloatArray) -> FloatArray:
        """Return each tested sample's contribution to the mean over splits of `entry_values`."""
        weighted_values = entry_values * self.expand_to_entries(self.weights)
        return np.bincount(self.indices, weighted_values)[self.sample_counts > 0].astype(float)

    def sum_weighted_squares(self, entry_values: FloatArray) -> float:
        """Return the sum of squares of `sum_by_sample(entry_values)`, without cross terms.

        Omitting them treats the values of a sample in distinct test sets as uncorrelated.
        """
        split_squares = self.sum_by_split(entry_values**2)
        return float(np.sum(self.multiplicities * self.weights**2 * split_squares))

    def compute_deviations(
        self, differences: PairedDifferences, influence: FloatArray
    ) -> FloatArray:
        """Return the deviation of each entry from the mean of the per-split `differences`.

        `influence` has shape (n_entries,) and is centered within each split. For a metric that is
        a mean over samples, the result is the per-sample difference minus the overall mean.
        """
        split_deviations = round_to_zero(
            differences.values - differences.mean, differences.tolerance.max()
        )
        scale = self.expand_to_entries(np.sqrt(1 - 1 / self.sizes))
        return self.expand_to_entries(split_deviations) + influence * scale


@dataclass(frozen=True)
class SplitStructure:
    """The test sets and the training set overlap of a cross-validation design.

    Attributes
    ----------
    jackknife_units : ConcatenatedTestSets
        The test sets in the units whose influence is known: samples, or blocks of samples.
    test_sets : ConcatenatedTestSets
        The test sets in samples.
    n_samples : int
        The number of samples, including those that are in no test set.
    training_overlap : float
        The fraction p of training samples that two fits with a common test sample share.
    """

    jackknife_units: ConcatenatedTestSets
    test_sets: ConcatenatedTestSets
    n_samples: int
    training_overlap: float

    @cached_property
    def n_effective_repeats(self) -> float:
        """The total size of the distinct test sets, divided by `n_samples`."""
        return float(np.sum(self.test_sets.sizes / self.test_sets.multiplicities) / self.n_samples)

    @property
    def has_retested_samples(self) -> bool:
        """Whether most samples are tested by several fits, so that fit effects are estimable."""
        return self.test_sets.n_test_sets_per_sample > 1.5 and 0 < self.training_overlap < 1


class ProjectedTest(NamedTuple):
    """The projection of a test to a larger number of repeats.

    Attributes
    ----------
    test : PValueFunction
        The test with the current estimate and the projected variance.
    estimate_change_std : float
        The standard deviation of the change in the estimate due to the additional repeats.
    """

    test: PValueFunction
    estimate_change_std: float


class CrossValidatedVariance:
    """The variance V of a mean difference over splits, as a sum of three components.

    For R repeats of K folds on n samples, whose J = RK differences have the variance S²:

        V = (C + I / R)  +  X  +  max(S² / K - W - X, 0) / R
        X = min(C / p, I / (1 - p))

    W is the variance of the per-sample difference, divided by n. It is the sum of C, which is
    common to all fits that test a sample, and I, the interaction between sample and fit. p is the
    training set overlap. The three terms of V are `test_sample_variance`,
    `training_covariance_bound` and `residual_fit_variance`.

    Parameters
    ----------
    differences : PairedDifferences
        The difference on each split.
    influence : ndarray of shape (n_entries,)
        The influence of each entry of `structure.jackknife_units` on the difference of its split,
        centered within the split.
    structure : SplitStructure
        The test sets and the training set overlap.
    is_binomial : bool, default=False
        Whether each per-sample value is 0 or 1. The mean then determines W, so the degrees of
        freedom are not reduced for kurtosis.

    References
    ----------
    .. [1] Bayle, Bayle, Janson and Mackey (2020), "Cross-validation confidence intervals for test
       error", Advances in Neural Information Processing Systems 33. They use W alone, which is
       asymptotically valid for stable learners.
    """

    def __init__(
        self,
        differences: PairedDifferences,
        influence: FloatArray,
        structure: SplitStructure,
        is_binomial: bool = False,
    ) -> None:
        self._differences = differences
        self._structure = structure
        units = structure.jackknife_units
        deviations = units.compute_deviations(differences, influence)
        contributions = units.sum_by_sample(deviations)

        n_units = len(contributions)
        bessel_factor = n_units / max(n_units - 1, 1)
        self._clustered_variance = bessel_factor * float(contributions @ contributions)
        self._uncorrelated_variance = bessel_factor * units.sum_weighted_squares(deviations)
        # W in the class docstring.
        self._single_repeat_variance = self._uncorrelated_variance * structure.n_effective_repeats
        max_df = n_units - 1
        self._sample_df = max_df if is_binomial else compute_effective_df(contributions**2, max_df)
        variance = self._sampling_variance + self.residual_fit_variance
        self._skewness = compute_skewness(contributions, variance**0.5) if variance else 0.0

    @property
    def test_sample_variance(self) -> float:
        """C + I / R: the variance if the contributions of samples are independent, with C >= 0."""
        return max(self._clustered_variance, self._uncorrelated_variance)

    @property
    def single_split_variance(self) -> float:
        """K W: the variance of the difference on one split that is due to its test samples."""
        return self._uncorrelated_variance * self._structure.test_sets.n_distinct

    @property
    def training_covariance_bound(self) -> float:
        """X: an upper bound on the covariance between the contributions of samples.

        They covary because each sample trains the fits that test the other samples. If training
        samples affect a fit additively, their component v of W adds p v to C and (1 - p) v to I,
        so v <= min(C / p, I / (1 - p)). By Cauchy-Schwarz, the covariance is at most v.

        If I cannot be estimated, as with a single repeat, the bound is W.
        """
        if self._interaction_variance is None:
            return self._single_repeat_variance
        return self._compute_covariance_bound(self._interaction_variance)

    @property
    def residual_fit_variance(self) -> float:
        """The variance between splits that samples do not explain, as when some fits fail.

        It is a term of the variance of the mean over splits, and is 0 for a single split.
        """
        if len(self._differences) == 1:
            return 0.0
        structure = self._structure
        covariance = self.training_covariance_bound / structure.n_effective_repeats
        explained = self._uncorrelated_variance + covariance
        return max(self._differences.variance / structure.test_sets.n_distinct - explained, 0.0)

    @property
    def _sampling_variance(self) -> float:
        """C + I / R + X: the variance that is due to test and training samples."""
        return self.test_sample_variance + self.training_covariance_bound

    @cached_property
    def _interaction_variance(self) -> float | None:
        """The interaction component I, or None if it cannot be estimated from the splits."""
        if not (self._structure.has_retested_samples and self._single_repeat_variance):
            return None
        # The design effect is 1 + (R - 1) times the intraclass correlation C / W.
        design_effect = self._clustered_variance / self._uncorrelated_variance
        n_repeats = self._structure.test_sets.n_test_sets_per_sample
        correlation = np.clip((design_effect - 1) / (n_repeats - 1), 0, 1)
        return float(self._single_repeat_variance * (1 - correlation))

    def _compute_covariance_bound(self, interaction_variance: float) -> float:
        """Return X = min(C / p, I / (1 - p)) for I = `interaction_variance`."""
        overlap = self._structure.training_overlap
        common_variance = self._single_repeat_variance - interaction_variance
        return min(
            safe_divide(common_variance, overlap), safe_divide(interaction_variance, 1 - overlap)
        )

    def make_t_tests(self) -> list[PValueFunction]:
        """Return the t-test and, unless the variance is zero, its skewness-corrected version."""
        n_splits = self._structure.test_sets.n_distinct
        return self._make_tests(self._sampling_variance, self.residual_fit_variance, n_splits)

    def _make_tests(
        self, sampling_variance: float, fit_variance: float, n_splits: float
    ) -> list[PValueFunction]:
        """Return the tests of `make_t_tests` for the given variance components and `n_splits`.

        `sampling_variance` is C + I / R + X. `fit_variance` is the residual variance between
        splits, whose degrees of freedom depend on `n_splits`.
        """
        variance, df = combine_variances(
            [(sampling_variance, self._sample_df), (fit_variance, max(n_splits - 1, 1))]
        )
        test = make_mean_t_test(self._differences, variance, df)
        if len(self._differences) == 1:
            # With one split, the standard error is the only estimate of the spread over splits.
            test.standard_deviation = test.standard_error
        if not variance:
            return [test]
        return [test, SkewCorrectedTTest(test, self._skewness)]

    def project_tests(self, repeat_factor: float) -> list[ProjectedTest]:
        """Project the test to `repeat_factor` times as many repeats.

        Repeats reduce only I / R and `residual_fit_variance`. The variance of the change in the
        estimate equals that reduction. If I cannot be estimated, as with a single repeat, return
        two projections: the widest interval, at I = (1 - p) W, and the narrowest, at I = W.
        """
        structure = self._structure
        if self._interaction_variance is None:
            total = self._single_repeat_variance
            interaction_variances = [(1 - structure.training_overlap) * total, total]
        else:
            interaction_variances = [self._interaction_variance]
        removed_fraction = 1 - 1 / repeat_factor
        fit_variance = self.residual_fit_variance
        projections = []
        for interaction_variance in interaction_variances:
            reduction = removed_fraction * interaction_variance / structure.n_effective_repeats
            covariance = self._compute_covariance_bound(interaction_variance)
            component_tests = self._make_tests(
                sampling_variance=self.test_sample_variance - reduction + covariance,
                fit_variance=fit_variance / repeat_factor,
                n_splits=structure.test_sets.n_distinct * repeat_factor,
            )
            change_std = (reduction + removed_fraction * fit_variance) ** 0.5
            projections.append(ProjectedTest(IntersectionUnionTest(*component_tests), change_std))
        return projections

    def has_high_training_variance(self, influence: FloatArray) -> bool:
        """Return whether the fits vary so much that other training data could change the result.

        If samples are retested, the mean of each sample over fits is subtracted first. A
        chi-square test then compares the variance of the split means of the residuals with its
        expectation under independence. `influence` is as in the constructor.
        """
        structure = self._structure
        units = structure.jackknife_units
        residuals = units.compute_deviations(self._differences, influence)
        df = structure.test_sets.n_distinct - 1
        if structure.has_retested_samples and units is structure.test_sets:
            sample_means = np.bincount(units.indices, residuals) / units.sample_counts.clip(1)
            residuals = residuals - sample_means[units.indices]
            df = structure.test_sets.n_distinct - structure.n_effective_repeats
        observed = float(np.mean((units.sum_by_split(residuals) / units.sizes) ** 2))
        expected = float(np.mean(units.sum_by_split(residuals**2) / units.sizes**2))

        is_overdispersed = (
            observed > 2 * expected and chdtrc(df, df * safe_divide(observed, expected)) < 0.01
        )
        # Two fits differ in a fraction 1 - p of their training samples, whereas two independent
        # data sets differ in all samples.
        overlap = structure.training_overlap
        between_dataset_variance = safe_divide((observed - expected) * overlap, 1 - overlap)
        return bool(is_overdispersed and between_dataset_variance > self._sampling_variance)

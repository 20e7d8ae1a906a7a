"""The score of the best candidate of a search, corrected for its selection.

Bootstrap bias correction [1]_ selects a candidate on a resample, and scores it on the samples that
the resample omits. To first order, a resample adds a normal error e to the mean scores, and its
omitted samples add -e. This module draws e directly from the jackknife. It thus needs no metric on
resamples, and a candidate that a race stopped can take part as if it had finished.

References
----------
.. [1] Tsamardinos, Greasidou and Borboudakis (2018), "Bootstrapping the out-of-sample predictions
   for efficient and accurate cross-validation", Machine Learning 107, 1895-1922.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from skcompare._core.summary import CorrectedScore
from skcompare._inference.analysis import Analysis
from skcompare._inference.summaries import invert_score_tests
from skcompare._inference.training_variance import SplitVariance
from skcompare._utils.random import derive_seed
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.stats._base import Interval
from skcompare.stats._small_sample import SkewCorrectedTTest, compute_effective_df, compute_skewness
from skcompare.stats._student_t import StudentTTest, combine_variances

_N_DRAWS = 1000
# Samples are summed in this many random blocks, so that the draws cost the same for any data size.
_N_BLOCKS = 500
# The refitted model differs from those of the splits, and the splits share training samples. This
# multiple of the variance due to test samples allows for both. It is empirical.
_VARIANCE_FACTOR = 1.5
# The level of a normal interval of plus or minus one standard deviation.
_ONE_SD_ALPHA = 0.32


def correct_selected_score(analysis: Analysis, model: str) -> CorrectedScore | None:
    """Return the expected score of `model` on new samples, given that the scores selected it.

    `model` must have every split. Unless it is the best, its estimate is the worse one of its own
    mean score and the corrected score of the best. The result is None for a single split without
    per-sample values.
    """
    best = analysis.rank_models()[0]
    errors = _ScoreErrors(analysis, best)
    if analysis.design.n_splits == 1 and not errors.has_samples:
        return None
    means, sign = analysis.scores.means, analysis.sign
    optimism = errors.estimate_optimism()
    bias = sign * max(optimism - sign * (means[best] - means[model]), 0.0)
    estimate = float(np.clip(means[model] - bias, *analysis.score_range))
    return CorrectedScore(
        estimate, errors.compute_interval(model, estimate, analysis.options.alpha)
    )


class _ScoreErrors:
    """The joint sampling errors of the mean scores of all models, of which `best` has the best."""

    def __init__(self, analysis: Analysis, best: str) -> None:
        self._analysis = analysis
        self._best = best
        self._rng = np.random.default_rng(derive_seed(analysis.results.random_state, "selection"))
        racing = analysis.results.racing
        classes = racing.estimator_classes if racing else defaultdict(str)
        self._variance = SplitVariance(analysis, best, classes)

    @cached_property
    def has_samples(self) -> bool:
        """Whether the errors come from test samples, and not from the scores of the splits."""
        analysis = self._analysis
        # Samples in time order are not independent.
        if analysis.design.design_type == "time order":
            return False
        is_known = analysis.jackknife.get_contributions(self._best) is not None
        return is_known and bool(analysis.jackknife.units.sizes.max() > 1)

    def estimate_optimism(self) -> float:
        """Return by how much the best mean score is expected to be better than its true value."""
        models = self._analysis.scores.models
        deficits = np.array([self._variance.compute_deficits(model).mean() for model in models])
        errors = self._draw_errors(models)
        selected = np.argmax(errors - deficits[:, None], axis=0)
        losses = deficits[selected] + errors[selected, np.arange(len(selected))]
        return max(float(losses.mean()), 0.0)

    def _draw_errors(self, models: Sequence[str]) -> FloatArray:
        """Draw the errors of `models` up to a common term, with shape (n_models, n_draws)."""
        loadings = np.array([self._compute_difference_loadings(model) for model in models])
        noise = self._rng.standard_normal((loadings.shape[1], _N_DRAWS))
        errors: FloatArray = loadings @ noise
        training_variances = np.array([self._estimate_training_variance(m) for m in models])
        training_sds = np.sqrt(training_variances / self._analysis.design.n_splits)
        errors += training_sds[:, None] * self._rng.standard_normal(errors.shape)

        # A model with a huge loss on one sample is as far behind as its error is large, and would
        # win many normal draws. Yet its noise did not make the best model's score optimistic. So no
        # model is noisier than an independent copy of the best one.
        mean = self._analysis.scores.means[self._best]
        interval = self.compute_interval(self._best, mean, _ONE_SD_ALPHA)
        max_sd = 2**0.5 * max(mean - interval.low, interval.high - mean)
        sds: FloatArray = errors.std(axis=1, keepdims=True)
        errors *= np.divide(max_sd, sds, out=np.ones_like(sds), where=sds > max_sd)
        # With each draw's negative too, a model that always wins gets no correction at all.
        return np.hstack([errors, -errors])

    def compute_interval(self, model: str, estimate: float, alpha: float) -> Interval:
        """Return the interval at level `alpha` around `estimate`, for a refit of `model`."""
        analysis = self._analysis
        design = analysis.design
        split_variance = self._compute_split_variance(model) / design.n_folds
        split_df = max(design.n_distinct_test_sets - 1, 1)
        variance, df, skewness = _VARIANCE_FACTOR * split_variance, float(split_df), 0.0
        influence = analysis.jackknife.get_influence(model) if self.has_samples else None
        if influence is not None:
            terms = analysis.jackknife.units.sum_by_sample(influence)
            sample_variance = _VARIANCE_FACTOR * float(terms @ terms)
            sample_df = compute_effective_df(terms**2, len(terms) - 1)
            # A refit has the training variance of one fit, not that of a mean over splits.
            fit_variance = max(
                split_variance - sample_variance, self._estimate_training_variance(model)
            )
            variance, df = combine_variances(
                [(sample_variance, sample_df), (fit_variance, split_df)]
            )
            skewness = compute_skewness(terms, variance**0.5) if variance else 0.0

        test = StudentTTest(estimate, variance**0.5, df, estimate)
        if analysis.samples.metric is None:
            return test.compute_interval("two-sided", alpha).within(*analysis.score_range)
        tests = [test, SkewCorrectedTTest(test, skewness)] if skewness else [test]
        return invert_score_tests(analysis, tests, estimate, alpha).interval

    def _compute_split_variance(self, model: str) -> float:
        """Return the variance of the scores of `model` between its splits, or 0 for one split."""
        scores = self._analysis.scores.by_model[model]
        return float(scores.var(ddof=1)) if len(scores) > 1 else 0.0

    def _estimate_training_variance(self, model: str) -> float:
        """Return the variance of one fit of `model` that test samples do not explain."""
        if not self.has_samples:  # The scores of the splits then include it.
            return 0.0
        # Each of two models contributes half of the variance of their difference.
        variance = self._variance.estimate_significant_variance(model) / 2
        sample_variance = self._analysis.jackknife.compute_split_variance(model)
        if len(self._analysis.scores.by_model[model]) == 1 or sample_variance is None:
            return variance
        # The other models may be far less stable than this one.
        return min(variance, max(self._compute_split_variance(model) - sample_variance, 0.0))

    def _compute_difference_loadings(self, model: str) -> FloatArray:
        """Return the weights of independent standard normals in the error of `model` minus `best`.

        The error is that of a mean over all splits, even if `model` was stopped.
        """
        analysis = self._analysis
        design, jackknife = analysis.design, analysis.jackknife
        deficits = self._variance.compute_deficits(model)
        n_splits = len(deficits)
        if not self.has_samples:
            deviations = (deficits - deficits.mean()) / (
                max(n_splits - 1, 1) * design.n_folds
            ) ** 0.5
            return np.pad(deviations, (0, design.n_splits - n_splits))

        first, second = (jackknife.get_contributions(name) for name in (model, self._best))
        if first is None or second is None:
            return np.zeros(_N_BLOCKS)
        sums = np.bincount(self._blocks[: len(first)], first - second[: len(first)], _N_BLOCKS)
        tested_fraction = min(n_splits / design.n_folds, 1)
        return sums / n_splits * tested_fraction**0.5

    @cached_property
    def _blocks(self) -> IntArray:
        """The block of each entry of the jackknife. A retested unit stays in its block."""
        indices = self._analysis.jackknife.units.indices
        return (self._rng.permutation(indices.max() + 1) % _N_BLOCKS)[indices]

"""Each model's mean score, standard deviations and confidence interval."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import stdtrit

from skcompare._core.summary import Summary
from skcompare._inference.analysis import Analysis, ModelInterval
from skcompare.stats._base import Interval, PValueFunction
from skcompare.stats._composite import IntersectionUnionTest
from skcompare.stats._proportion_interval import compute_wilson_interval
from skcompare.stats._student_t import StudentTTest


def summarize_models(analysis: Analysis) -> dict[str, Summary]:
    """Return the summary of each model of `analysis`, the best model first."""
    return {model: _summarize_model(analysis, model) for model in analysis.rank_models()}


def _summarize_model(analysis: Analysis, model: str) -> Summary:
    """Return the summary of `model`, without its rank interval."""
    runs = analysis.metric_scores.scores[model]
    n_seeds, sd_seeds = len(runs), None
    if model in analysis.metric_scores.run_spreads:
        n_seeds, sd_seeds, _ = analysis.metric_scores.run_spreads[model]
    elif n_seeds > 1:
        sd_seeds = float(np.sqrt(runs.var(axis=0, ddof=1).mean()))

    mean = analysis.scores.means[model]
    sd_splits = None
    if analysis.score_unit == "split" and runs.shape[1] > 1:
        deviations = analysis.scores.by_model[model] - mean
        sd_splits = float(deviations @ deviations / (len(deviations) - 1)) ** 0.5

    interval, method = analysis.compute_model_interval(model) or (None, None)
    return Summary(
        mean=mean,
        interval=interval,
        interval_method=method,
        rank_interval=None,
        mean_rank=analysis.get_mean_rank(model),
        sd_splits=sd_splits,
        sd_seeds=sd_seeds,
        n_seeds=n_seeds,
        fit_time=analysis.results.provenance.fit_times.get(model),
    )


def invert_model_tests(
    analysis: Analysis, model: str, tests: Sequence[PValueFunction], variance_method: str
) -> ModelInterval:
    """Return the confidence interval of the score of `model` on held-out samples.

    See `invert_score_tests` for `tests`. `variance_method` names the source of their variance, for
    `Summary.interval_method`.
    """
    mean = analysis.scores.means[model]
    interval, method = invert_score_tests(analysis, tests, mean, analysis.options.alpha)
    return ModelInterval(interval, f"{method}, {variance_method}")


def invert_score_tests(
    analysis: Analysis, tests: Sequence[PValueFunction], score: float, alpha: float
) -> ModelInterval:
    """Return the confidence interval around `score` at the level `alpha`, and its method.

    `tests` holds the t-test of `score`, followed by any skewness corrections. A metric with range
    (0, 1) gets Wilson's interval from the first test alone. Any other gets the interval that
    contains those of all `tests`, clipped to the range of the score.
    """
    metric = analysis.samples.metric
    assert metric is not None
    if metric.score_range != (0, 1):
        interval = IntersectionUnionTest(*tests).compute_interval("two-sided", alpha)
        corrections = "skew"
        if analysis.metric_scores.score_range == (0, 1):
            interval = _widen_for_unseen_extremes(
                interval, score, len(analysis.design.tested_indices), alpha
            )
            corrections = "skew and unseen failures"
        method = f"t interval, guarded against {corrections}"
        return ModelInterval(interval.within(*analysis.score_range), method)

    test = cast(StudentTTest, tests[0])
    variance = test.standard_error**2
    quantile = -stdtrit(test.df, alpha / 2)
    # Wilson's interval, at the sample size that has this variance, keeps its coverage near 0 and 1.
    sample_variance = score * (1 - score)
    is_estimable = min(sample_variance, variance) > 1e-15
    n_samples = sample_variance / variance if is_estimable else analysis.samples.effective_size
    interval = compute_wilson_interval(min(max(score, 0.0), 1.0), n_samples, quantile)
    return ModelInterval(interval, "Wilson interval")


def _widen_for_unseen_extremes(
    interval: Interval, mean: float, n_samples: int, alpha: float
) -> Interval:
    """Widen `interval` for cases that score 0 or 1, but are too rare to occur in `n_samples`."""
    unseen_fraction = 1 - (alpha / 2) ** (1 / n_samples)
    lowest = (1 - unseen_fraction) * mean
    return Interval(min(interval.low, lowest), max(interval.high, lowest + unseen_fraction))

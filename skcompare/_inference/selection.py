"""The models that may be the best, and the ranks that each model may have."""

from functools import partial
from itertools import compress
from typing import cast

import numpy as np

from skcompare._core.metric_comparison import Contenders, MetricComparison
from skcompare._core.summary import RankIntervals
from skcompare._inference.adjusted_intervals import compute_contender_interval
from skcompare._inference.analysis import Analysis
from skcompare._inference.large_searches import count_wins_through_pivots, is_large_search
from skcompare._inference.pairwise import PairwiseResults
from skcompare.stats._multiple_comparisons import screen_against_average, select_best_subset

# Where models tie, the contenders use nearly all of alpha, and leave little for the other ranks.
_ALPHA_FRACTION_FOR_RANKS = 0.2


def find_contenders(analysis: Analysis, comparison: MetricComparison) -> Contenders:
    """Return the models of `comparison` that are not significantly worse than its best model.

    They include the best model, and come with a bound on how much better another model may be. The
    baseline, the alternative and the margin in the options of `analysis` do not change the set.
    With Nemenyi's test, its adjusted p-values decide.
    """
    best, *others = comparison.summaries
    pairs = cast(PairwiseResults, comparison.reported_pairs)
    if not (comparison.has_all_pairs or comparison.reference_model == best):
        pairs = PairwiseResults(analysis, baseline=best)

    alpha = analysis.options.alpha
    # With this cap, two models are both contenders if and only if their test is inconclusive.
    half_alpha = alpha / 2
    factor = analysis.test.get_variance_factor(analysis) if len(others) > 1 else None
    if factor:
        scores = analysis.sign * np.vstack([analysis.scores.by_model[m] for m in (best, *others)])
        others = list(compress(others, screen_against_average(scores, factor, half_alpha)[1:]))
        alpha -= half_alpha

    pvalues = [pairs.get_superiority_pvalue(best, model) for model in others]
    is_contender, level = select_best_subset(np.array(pvalues), alpha, half_alpha)
    if comparison.test.uses_mean_ranks and analysis.options.baseline is None:
        # Users of Nemenyi's test read its critical difference, so that must decide.
        pvalues = [comparison.get_pair(best, model).adjusted_pvalue for model in others]
        is_contender = (np.array(pvalues) > alpha) | (not analysis.is_omnibus_passed)
        level = half_alpha / len(comparison.pairs)
    models = best, *compress(others, is_contender)

    if analysis.test.run_margin_test:
        # The bound refers to the mean, in which a model that a rank test excludes may be better.
        bound_level = min(alpha / len(others), half_alpha)
        regrets = -pairs.compute_advantage_bounds(analysis, best, others, bound_level)
    else:
        regrets = -pairs.compute_advantage_bounds(analysis, best, models[1:], level)
    regret_bound = min(max([0.0, *regrets.tolist()]), analysis.compute_max_regret(best))
    get_interval = partial(compute_contender_interval, frozenset(models), level)
    return Contenders(models, regret_bound, bool(factor), pairs, get_interval)


def find_rank_intervals(
    analysis: Analysis, comparison: MetricComparison, contenders: Contenders
) -> RankIntervals:
    """Return the best and the worst plausible rank of each model, with simultaneous coverage.

    A model ranks below each significantly better model, and above each significantly worse one.
    Its best rank is 1 if and only if it is among the `contenders`.

    References
    ----------
    .. [1] Mogstad, Romano, Shaikh and Wilhelm (2024), "Inference for ranks with applications to
       mobility across neighbourhoods and academic achievement across countries", Review of Economic
       Studies 91, 476-518.
    """
    alpha = _ALPHA_FRACTION_FOR_RANKS * analysis.options.alpha
    if is_large_search(analysis):
        n_wins, n_losses = count_wins_through_pivots(analysis, list(comparison.summaries), alpha)
    else:
        pairs = cast(PairwiseResults, comparison.reported_pairs)
        if not (pairs is comparison.pairs and comparison.has_all_pairs):
            pairs = PairwiseResults(analysis, all_pairs=True)
        n_wins, n_losses = pairs.count_wins_and_losses(alpha)

    intervals = {}
    contender_set = set(contenders.models)
    for rank, model in enumerate(comparison.summaries, 1):
        best = 1 if model in contender_set else int(np.clip(1 + n_losses[model], 2, rank))
        worst = max(len(n_wins) - n_wins[model], rank)
        intervals[model] = (1, 1) if contenders.models == (model,) else (best, worst)
    return intervals

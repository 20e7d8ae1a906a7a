"""Claims about all pairs of a large search, from tests of only a few of those pairs.

Bonferroni's level for all pairs does not depend on the other p-values. So it stays valid for pairs
that are selected from the data, and the other pairs need no test.
"""

from math import comb

import numpy as np

from skcompare._core.options import MAX_MODELS_FOR_ALL_PAIRS
from skcompare._inference.analysis import Analysis
from skcompare._utils.typing import Array
from skcompare.stats._base import Alternative, combine_tail_pvalues

# Pairs with predictions are tested one by one, and not as arrays.
_MAX_MODELS_WITH_PREDICTIONS = 100
_N_PIVOTS = 10


def is_large_search(analysis: Analysis) -> bool:
    """Return whether `analysis` is of a search with too many pairs to test them for a report."""
    has_predictions = analysis.results.has_predictions
    max_models = _MAX_MODELS_WITH_PREDICTIONS if has_predictions else MAX_MODELS_FOR_ALL_PAIRS
    return analysis.results.is_search and len(analysis.scores.by_model) > max_models


class BonferroniTests:
    """Tests of single pairs, on demand, with Bonferroni's correction for all pairs.

    Parameters
    ----------
    analysis : Analysis
    alpha : float
        The family-wise significance level.
    alternative : {"two-sided", "greater", "less"}
        For the model that is earlier in the input minus the later one, as in `PairwiseResults`.
    is_corrected : bool
        If False, each pair is tested at `alpha`.
    """

    def __init__(
        self, analysis: Analysis, alpha: float, alternative: Alternative, is_corrected: bool = True
    ) -> None:
        self._analysis = analysis
        self._alternative: Alternative = alternative
        self._indices = {model: index for index, model in enumerate(analysis.scores.models)}
        self._level = alpha / comb(len(self._indices), 2) if is_corrected else alpha
        self._directions: dict[tuple[str, str], int] = {}

    def get_direction(self, a: str, b: str) -> int:
        """Return +1 if `a` is significantly better than `b`, -1 if it is worse, and else 0."""
        if self._indices[a] > self._indices[b]:
            return -self.get_direction(b, a)
        if (a, b) not in self._directions:
            self._directions[a, b] = 0 if a == b else self._test_pair(a, b)
        return self._directions[a, b]

    def is_better(self, a: str, b: str) -> bool:
        """Return whether `a` is significantly better than `b`."""
        return self.get_direction(a, b) > 0

    def _test_pair(self, a: str, b: str) -> int:
        """Test `a` minus `b`, and return the result as `get_direction` does."""
        test = self._analysis.test_pair(a, b)
        tails = {side: test.compute_tail_pvalue(0.0, side) for side in (+1, -1)}
        if combine_tail_pvalues(self._alternative, tails.__getitem__) <= self._level:
            return self._analysis.sign * int(np.sign(tails[-1] - tails[+1]))
        return 0


def count_wins_through_pivots(
    analysis: Analysis, ranked_models: list[str], alpha: float
) -> tuple[dict[str, int], dict[str, int]]:
    """Return how many models each model significantly beats, and loses to, at level `alpha`.

    Each model is tested against `_N_PIVOTS` pivots, which are evenly spaced in `ranked_models`. A
    model that beats a pivot also beats every model that this pivot beats.
    """
    tests = BonferroniTests(analysis, alpha, "two-sided")
    pivots = np.linspace(0, len(ranked_models), _N_PIVOTS, endpoint=False).astype(int)
    # The shape is (n_models, n_pivots).
    directions = np.array(
        [[tests.get_direction(model, ranked_models[p]) for p in pivots] for model in ranked_models]
    )
    n_wins, n_losses = (_count_implied_wins(sign * directions, pivots) for sign in (+1, -1))
    return (
        dict(zip(ranked_models, n_wins, strict=True)),
        dict(zip(ranked_models, n_losses, strict=True)),
    )


def _count_implied_wins(directions: Array, pivots: Array) -> list[int]:
    """Return how many models each model beats, directly or through one pivot.

    `directions` has shape (n_models, n_pivots), and is positive where the model beats the pivot.
    `pivots` has the row of each pivot.
    """
    is_pivot = np.arange(len(directions))[:, None] == pivots
    is_below = directions < 0
    # Models that relate to the pivots in the same way have the same count, and there are few ways.
    relations = np.hstack([directions > 0, is_pivot])
    patterns, pattern_indices = np.unique(relations, axis=0, return_inverse=True)
    beaten_models = np.hstack([is_below | is_pivot, is_below])
    counts = np.array([beaten_models[:, pattern].any(axis=1).sum() for pattern in patterns])
    return counts[pattern_indices].tolist()

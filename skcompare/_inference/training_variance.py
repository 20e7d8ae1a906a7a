"""The variance of a difference on one split, with the training variance pooled over candidates."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from skcompare._inference.analysis import Analysis
from skcompare._utils.typing import FloatArray

# The level at which the training variance of one model is significant.
_INSTABILITY_LEVEL = 0.01


class Variance(NamedTuple):
    """An estimate of a variance. With `df` of 0, the training variance is unmeasured."""

    value: float
    df: int


class _Excess(NamedTuple):
    """The variation of one model's deficits between its splits, beyond that due to test samples."""

    #: The sum of squared deviations minus its expectation, so it can be negative.
    squares: float
    df: int
    #: `squares / df` if that is significantly positive, and otherwise 0.
    significant_variance: float


class _Pool(NamedTuple):
    """The models of one class that have several splits, sorted by their smallest deficit."""

    min_deficits: FloatArray
    #: At index i, a sum or a maximum over the `_Excess` of the first i models.
    squares: FloatArray
    dfs: FloatArray
    significant_squares: FloatArray
    max_variances: FloatArray


_EMPTY_POOL = _Pool(np.empty(0), *np.zeros((4, 1)))


class SplitVariance:
    """The variance of the difference between two models on one split.

    It is the sum of two terms. The jackknife gives the variance that is due to the test samples,
    from a single split. The training variance is the remaining variance between splits, from random
    seeds, unstable fits or drift. A few splits reveal little of it, so it is pooled over the models
    of one class. A *deficit* is how much worse a model scores than `leader`.

    Parameters
    ----------
    analysis : Analysis
        Its models may have different numbers of leading splits.
    leader : str
        A model that has every split.
    estimator_classes : dict
        The class name of each model.
    uses_samples : bool
        If False, all variance between splits counts as training variance.
    """

    def __init__(
        self,
        analysis: Analysis,
        leader: str,
        estimator_classes: Mapping[str, str],
        uses_samples: bool = True,
    ) -> None:
        self._analysis = analysis
        self.leader = leader
        self._estimator_classes = estimator_classes
        self._uses_samples = uses_samples
        self._sample_variances: dict[tuple[str, str], float | None] = {}

    def compute_deficits(self, model: str) -> FloatArray:
        """Return the deficit of `model` on each of its splits."""
        scores = self._analysis.scores.by_model
        return self._analysis.sign * (scores[self.leader][: len(scores[model])] - scores[model])

    def estimate_variance(self, a: str, b: str) -> Variance:
        """Return the variance of `a` minus `b` on one of their common splits.

        Its training variance is the larger one of the two models' differences to the leader.
        """
        training = [self.estimate_training_variance(m) for m in (a, b) if m != self.leader]
        value = (self.get_sample_variance(a, b) or 0.0) + max(item.value for item in training)
        return Variance(value, min(item.df for item in training))

    def get_sample_variance(self, a: str, b: str) -> float | None:
        """Return the variance of `a` minus `b` that is due to one test set, or None if unknown."""
        if self._uses_samples and (a, b) not in self._sample_variances:
            self._sample_variances[a, b] = self._analysis.jackknife.compute_split_variance(a, b)
        return self._sample_variances.get((a, b))

    def estimate_training_variance(self, model: str) -> Variance:
        """Return the training variance of the deficit of `model`, and at least that of its pool."""
        pool, size = self._find_pool(model)
        df = int(pool.dfs[size])
        excess = self._excesses.get(model)
        individual = excess.squares / excess.df if excess else 0.0
        return Variance(max(float(pool.squares[size]) / max(df, 1), individual, 0.0), df)

    def estimate_significant_variance(self, model: str) -> float:
        """Return the mean training variance in the pool of `model`, with 0 for insignificant ones.

        Unlike `estimate_training_variance`, it is nearly 0 if test samples explain all variation.
        """
        pool, size = self._find_pool(model)
        return float(pool.significant_squares[size] / max(pool.dfs[size], 1))

    def get_max_training_variance(self, model: str) -> float:
        """Return the largest significant training variance in the pool of `model`, or 0."""
        pool, size = self._find_pool(model)
        return float(pool.max_variances[size])

    def _find_pool(self, model: str) -> tuple[_Pool, int]:
        """Return the pool of the class of `model`, and how many of its models apply to `model`.

        They are those that were at least as close to the leader on some split. Much worse models
        are often far more variable, and say nothing about this one.
        """
        deficits = self.compute_deficits(model)
        pool = self._pools.get(self._estimator_classes[model], _EMPTY_POOL)
        # The mean of equal values can round to less than their minimum.
        deficit = max(deficits.mean(), deficits.min())
        return pool, int(pool.min_deficits.searchsorted(deficit, side="right"))

    @cached_property
    def _excesses(self) -> dict[str, _Excess]:
        """The excess variation of each model that has several splits, except the leader."""
        excesses = {}
        for model, scores in self._analysis.scores.by_model.items():
            if (df := len(scores) - 1) and model != self.leader:
                deficits = self.compute_deficits(model)
                deviations = deficits - deficits.mean()
                total = float(deviations @ deviations)
                sample_variance = self.get_sample_variance(self.leader, model) or 0.0
                squares = total - df * sample_variance
                is_significant = total > chdtri(df, _INSTABILITY_LEVEL) * sample_variance
                excesses[model] = _Excess(squares, df, squares / df if is_significant else 0.0)
        return excesses

    @cached_property
    def _pools(self) -> dict[str, _Pool]:
        """The pool of each class that has a model with several splits, other than the leader."""
        rows_by_class = defaultdict(list)
        for model, excess in self._excesses.items():
            row = self.compute_deficits(model).min(), *excess
            rows_by_class[self._estimator_classes[model]].append(row)
        pools = {}
        for name, rows in rows_by_class.items():
            # The row of zeros stands for the first 0 models.
            min_deficits, squares, dfs, variances = np.transpose([(0, 0, 0, 0), *sorted(rows)])
            pools[name] = _Pool(
                min_deficits=min_deficits[1:],
                squares=squares.cumsum(),
                dfs=dfs.cumsum(),
                significant_squares=np.cumsum(variances * dfs),
                max_variances=np.maximum.accumulate(variances),
            )
        return pools

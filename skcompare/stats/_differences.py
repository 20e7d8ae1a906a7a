"""Paired differences of scores, and the validation of score arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from skcompare._utils.indexing import generate_batches
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.stats._numeric import compute_rounding_tolerance, round_to_zero


@dataclass(frozen=True)
class PairedDifferences:
    """The differences between the paired scores of two models.

    Attributes
    ----------
    values : ndarray of shape (n_scores,)
        The first model's scores minus the second model's.
    tolerance : ndarray of shape (n_scores,)
        An upper bound on the rounding error of each difference.
    """

    values: FloatArray
    tolerance: FloatArray

    @classmethod
    def from_scores(cls, a: Array, b: Array) -> Self:
        """Compute `a - b`, and set the differences that are within rounding error to zero."""
        tolerance = np.maximum(compute_rounding_tolerance(a), compute_rounding_tolerance(b))
        return cls(round_to_zero(a.astype(float) - b, tolerance), tolerance)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float:
        """The mean difference, or 0 if it is within rounding error of 0."""
        total = self.values.sum()
        return 0.0 if abs(total) <= self.tolerance.sum() else float(total / len(self))

    @cached_property
    def variance(self) -> float:
        """The unbiased sample variance, or infinity for a single difference."""
        if len(self) == 1:
            return np.inf
        deviations = round_to_zero(self.values - self.mean, self.tolerance.max())
        return float(deviations @ deviations / (len(self) - 1))


class BatchedDifferences:
    """The paired differences of many pairs of models, without storing all of them in memory.

    Parameters
    ----------
    scores : sequence of ndarray of shape (n_scores,)
        The scores of each model.
    first_indices, second_indices : ndarray of shape (n_pairs,)
        The indices in `scores` of the two models of each pair. If all pairs are included, they
        must be in the order of `np.triu_indices`.
    """

    def __init__(
        self, scores: Sequence[Array], first_indices: IntArray, second_indices: IntArray
    ) -> None:
        self.first_indices = first_indices
        self.second_indices = second_indices
        self._scores = np.array(scores)
        self._means = self._scores.mean(axis=1, dtype=float)
        tolerances: FloatArray = np.mean(list(map(compute_rounding_tolerance, scores)), axis=1)
        self._tolerance = np.maximum(tolerances[first_indices], tolerances[second_indices])

    def __len__(self) -> int:
        return self._scores.shape[1]

    @cached_property
    def mean(self) -> FloatArray:
        """The mean difference of each pair."""
        means = self._means[self.first_indices] - self._means[self.second_indices]
        return round_to_zero(means, self._tolerance)

    @cached_property
    def variance(self) -> FloatArray:
        """The unbiased sample variance of the differences of each pair."""
        centered = self._scores - self._means[:, None]
        if len(self.first_indices) == comb(len(centered), 2):
            distances = pdist(centered)
        else:
            deviations = centered[self.first_indices] - centered[self.second_indices]
            distances = np.linalg.norm(deviations, axis=1)
        return round_to_zero(distances / (len(self) - 1) ** 0.5, self._tolerance) ** 2

    def iter_batches(self) -> Iterator[PairedDifferences]:
        """Yield the differences in batches of pairs, each of shape (batch_size, n_scores)."""
        for batch in generate_batches(len(self.first_indices), len(self)):
            yield PairedDifferences.from_scores(
                self._scores[self.first_indices[batch]], self._scores[self.second_indices[batch]]
            )


def as_float_array(values: ArrayLike) -> Array:
    """Convert `values` to float64, but keep float32, which needs a larger rounding tolerance."""
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(float)


def check_scores(name: str, values: ArrayLike, shape: tuple[int, int] | None = None) -> Array:
    """Validate the argument `name`, and return its `values` as a 1-D array of finite floats.

    If `shape` is given, `values` must have that shape, or be the equivalent flattened array. Raise
    ValueError for an invalid shape or a non-finite value.
    """
    scores = as_float_array(values)
    if shape and scores.shape not in (shape, (shape[0] * shape[1],)):
        raise ValueError(
            f"{name} must have shape (n_repeats, n_folds) = {shape}; got {scores.shape}. "
            "For other designs, use corrected_t."
        )
    if not shape and scores.squeeze().ndim > 1:
        raise ValueError(f"{name} must be a 1-D array of scores; got shape {scores.shape}.")
    scores = scores.ravel()
    if (invalid_indices := np.flatnonzero(~np.isfinite(scores))).size:
        index = invalid_indices[0]
        raise ValueError(f"{name} is {scores[index]} at index {index}; scores must be finite.")
    return scores


def check_paired_scores(
    a: ArrayLike,
    b: ArrayLike,
    *,
    shape: tuple[int, int] | None = None,
    names: tuple[str, str] = ("a", "b"),
) -> PairedDifferences:
    """Validate the paired scores `a` and `b`, and return their differences.

    `shape` is as in `check_scores`. `names` are the parameter names for error messages. Raise
    ValueError unless `a` and `b` are finite and have the same length, which is at least 2.
    """
    name_a, name_b = names
    scores_a = check_scores(name_a, a, shape)
    scores_b = check_scores(name_b, b, shape)
    if len(scores_a) != len(scores_b):
        raise ValueError(
            f"{name_a} and {name_b} must have the same length; "
            f"got {len(scores_a)} and {len(scores_b)}."
        )
    if len(scores_a) < 2:
        raise ValueError(
            f"{name_a} and {name_b} must contain at least 2 pairs of scores; got {len(scores_a)}."
        )
    return PairedDifferences.from_scores(scores_a, scores_b)

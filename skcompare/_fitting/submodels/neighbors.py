"""Nearest-neighbor models for several values of k, from one query of the test samples."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import indexable

from skcompare._utils.indexing import take_rows
from skcompare._utils.sklearn_compat import uses_brute_force
from skcompare._utils.typing import Array

#: Their distances and their indices, each of shape (n_test_samples, n_neighbors).
type _Neighbors = tuple[Array, Array]


def derive_neighbor_models(fitted: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """Yield for each of `sizes` a copy of `fitted` that predicts with that many neighbors.

    The copies share one query, so all must be called on the same test samples. Their `weights` can
    still be set.
    """
    query = _SharedQuery(fitted, max(sizes))
    for size in sizes:
        submodel = copy(fitted).set_params(n_neighbors=size)
        for method in ("predict", "predict_proba"):
            if hasattr(fitted, method):
                setattr(submodel, method, partial(query.compute_response, submodel, method))
        yield submodel


class _SharedQuery:
    """The `max_size` nearest training samples of `fitted` for one test set, found on first use."""

    def __init__(self, fitted: Any, max_size: int) -> None:
        self._fitted = fitted
        self._max_size = max_size
        self._all_neighbors: _Neighbors | None = None
        #: The last size that was requested, with its neighbors.
        self._last_neighbors: tuple[int, _Neighbors | None] = 0, None

    def compute_response(self, submodel: Any, method: str, X: Any) -> Any:
        """Return the response to `method` on `X`, with the k and the weights of `submodel`."""
        size = submodel.n_neighbors
        voter = copy(self._fitted).set_params(n_neighbors=size, weights=submodel.weights)
        if self._last_neighbors[0] != size:
            self._last_neighbors = size, self._find_neighbors(voter, X)
        if neighbors := self._last_neighbors[1]:
            distances, indices = (array.copy() for array in neighbors)
            voter.kneighbors = lambda X, return_distance=True: (
                (distances, indices) if return_distance else indices
            )
            if is_classifier(voter) and voter.weights == "uniform":
                # With "uniform", a classifier may search again without calling `kneighbors`.
                voter.weights = np.ones_like
        return getattr(voter, method)(X)

    def _find_neighbors(self, estimator: Any, X: Any) -> _Neighbors | None:
        """Return `estimator.kneighbors(X)`, or None if `estimator` must run its own search.

        If a sample's last neighbor is as distant as the next one, the search algorithm decides
        which of them counts. Such samples are therefore queried again with the k of `estimator`.
        """
        if self._all_neighbors is None:
            # One more neighbor reveals the ties of the largest size too.
            self._all_neighbors = self._fitted.kneighbors(X, self._max_size + 1)
        size = estimator.n_neighbors
        all_distances, all_indices = self._all_neighbors
        distances, indices = all_distances[:, :size].copy(), all_indices[:, :size].copy()
        # The negation also selects NaN, which some metrics give for missing or constant features.
        tied = np.flatnonzero(~(all_distances[:, size - 1] < all_distances[:, size]))
        if tied.size:
            # Brute force rounds distances by batch, so a subset could break the ties differently.
            if uses_brute_force(estimator):
                return None
            tied_samples = take_rows(indexable(X)[0], tied)
            distances[tied], indices[tied] = estimator.kneighbors(tied_samples)
        return distances, indices

"""Families of candidates whose predictions are cheap enough for thousands of nested searches.

A family is a function of `X, y, X_test` and a random generator. It returns a continuous prediction
of shape (n_candidates, n_test_samples). For class labels, a value above 0.5 predicts the class 1.
"""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.linear_model import lasso_path

_NEIGHBOR_COUNTS = np.array([1, 3, 7, 15, 31, 63])
_RELATIVE_PENALTIES = 0.001, 0.03, 1.0


def _list_feature_subsets(n_features, n_subsets):
    """Return `n_subsets` fixed masks, each of about three quarters of `n_features`."""
    return np.random.default_rng(0).random((n_subsets, n_features)) < 0.75


def _predict_ridge_path(X, y, X_test):
    """Return the predictions of a ridge regression for each of `_RELATIVE_PENALTIES`."""
    mean = X.mean(axis=0)
    X = X - mean
    gram, moments, identity = X.T @ X, X.T @ y, len(y) * np.eye(X.shape[1])
    coefs = [np.linalg.solve(gram + value * identity, moments) for value in _RELATIVE_PENALTIES]
    return coefs @ (X_test - mean).T + y.mean()


def predict_ridges(X, y, X_test, rng):
    """Predict with 36 ridge regressions: 3 penalties on each of 12 subsets of the features."""
    subsets = _list_feature_subsets(X.shape[1], 12)
    return np.vstack([_predict_ridge_path(X[:, mask], y, X_test[:, mask]) for mask in subsets])


def predict_neighbors_and_ridges(X, y, X_test, rng):
    """Predict with 36 models: 6 values of k and 3 ridge penalties, on 4 subsets of the features."""
    predictions = []
    for mask in _list_feature_subsets(X.shape[1], 4):
        distances = cdist(X_test[:, mask], X[:, mask], "sqeuclidean")
        sums = y[distances.argsort(axis=1)[:, : _NEIGHBOR_COUNTS[-1]]].cumsum(axis=1)
        predictions.append((sums[:, _NEIGHBOR_COUNTS - 1] / _NEIGHBOR_COUNTS).T)
        predictions.append(_predict_ridge_path(X[:, mask], y, X_test[:, mask]))
    return np.vstack(predictions)


def predict_random_networks(X, y, X_test, rng):
    """Predict with 24 networks whose one hidden layer is random, so that each fit differs much."""
    predictions = []
    for n_units in (6, 12, 18, 24):
        for scale in (0.1, 0.3):
            weights = rng.normal(0, scale, (X.shape[1], n_units))
            predictions.append(
                _predict_ridge_path(np.tanh(X @ weights), y, np.tanh(X_test @ weights))
            )
    return np.vstack(predictions)


def predict_close_lassos(X, y, X_test, rng):
    """Predict with 12 lassos, whose summed-loss penalties are sqrt(n_samples) + 0, 1, ..., 11.

    The difference between such lassos is not stable relative to its own variance, which is what
    intervals from per-sample losses assume [1]_.

    References
    ----------
    .. [1] Bayle, Janson and Mackey (2025), "The relative instability of model comparison with
       cross-validation", arXiv 2508.04409.
    """
    mean = X.mean(axis=0)
    alphas = (len(y) ** 0.5 + np.arange(12)) / len(y)
    _, coefs, _ = lasso_path(X - mean, y - y.mean(), alphas=alphas, tol=1e-8, max_iter=10_000)
    return coefs.T @ (X_test - mean).T + y.mean()

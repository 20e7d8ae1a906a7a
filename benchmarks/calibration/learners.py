"""NumPy learners that are fast enough for millions of fits. Each uses one block of `X`."""

from copy import copy

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class Learner(BaseEstimator):
    """Base class of estimators that use only `X[:, block]`. Subclasses define `_fit_block`."""

    def __init__(self, block=0):
        self.block = block

    def __sklearn_clone__(self):
        return copy(self)  # `sklearn.base.clone` takes longer than these fits.

    def fit(self, X, y):
        """Fit the model to the block `X[:, block]`, and return self."""
        self._fit_block(X[:, self.block], y)
        return self


class Classifier(ClassifierMixin, Learner):
    """Base class of classifiers. Subclasses define `_compute_logits`, up to a constant."""

    def fit(self, X, y):
        """Fit the model to labels `y` from 0 to n_classes - 1, and return self."""
        self.classes_ = np.arange(y.max() + 1)
        return super().fit(X, y)

    def predict(self, X):
        """Return the most probable class of each sample."""
        return self._compute_logits(X[:, self.block]).argmax(axis=1)

    def predict_proba(self, X):
        """Return the class probabilities, of shape (n_samples, n_classes)."""
        return softmax(self._compute_logits(X[:, self.block]), axis=1)

    def decision_function(self, X):
        """Return the log-odds of class 1 against class 0."""
        logits = self._compute_logits(X[:, self.block])
        return logits[:, 1] - logits[:, 0]


class Centroid(Classifier):
    """A nearest-centroid classifier."""

    def _fit_block(self, X, y):
        """Estimate the class means."""
        is_member = y == self.classes_[:, None]
        self.class_counts_ = is_member.sum(axis=1)
        self.means_ = is_member @ X / self.class_counts_[:, None]
        self.coef_, self.log_prior_ = self.means_.T, 0.0

    def _compute_logits(self, X):
        """Return the linear discriminants, of shape (n_samples, n_classes)."""
        return X @ self.coef_ - (self.means_.T * self.coef_).sum(axis=0) / 2 + self.log_prior_


class LDA(Centroid):
    """Linear discriminant analysis."""

    def _fit_block(self, X, y):
        """Estimate the class means, the pooled covariance and the priors."""
        super()._fit_block(X, y)
        residuals = X - self.means_[y]
        self.coef_ = np.linalg.solve(residuals.T @ residuals / (len(y) - 2), self.coef_)
        self.log_prior_ = np.log(self.class_counts_)


class FlakyLDA(LDA):
    """LDA that predicts a constant after 15% of its fits, like a network that fails to train."""

    def __init__(self, block=0, random_state=None):
        self.block, self.random_state = block, random_state

    def _fit_block(self, X, y):
        """Fit LDA, then zero the coefficients with probability 0.15."""
        super()._fit_block(X, y)
        # Both models get the same seed on a split, so `block` makes their failures independent.
        self.coef_ *= np.random.default_rng([self.random_state, self.block]).random() > 0.15


class NearestNeighbor(Classifier):
    """A 1-nearest-neighbor classifier."""

    def _fit_block(self, X, y):
        """Store the training samples by class."""
        self.samples_by_class_ = [X[y == label] for label in self.classes_]

    def _compute_logits(self, X):
        """Return the negative distance to the nearest training sample of each class."""
        return -np.transpose([cdist(X, samples).min(axis=1) for samples in self.samples_by_class_])


class Ridge(RegressorMixin, Learner):
    """Ridge regression with a penalty of 1."""

    def _fit_block(self, X, y):
        """Solve the normal equations for the centered features."""
        self.X_mean_, self.y_mean_ = X.mean(axis=0), y.mean()
        X = X - self.X_mean_
        self.coef_ = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)

    def predict(self, X):
        """Return the predicted target of each sample."""
        return (X[:, self.block] - self.X_mean_) @ self.coef_ + self.y_mean_


class ShrunkRidge(Ridge):
    """Ridge regression shrunk so much that a stronger training signal improves its score."""

    def _fit_block(self, X, y):
        """Fit ridge regression, then divide the coefficients by 4."""
        super()._fit_block(X, y)
        self.coef_ /= 4

"""A racing search on stored out-of-fold predictions, and its outcomes against the full search."""

from copy import copy

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import roc_auc_score

import skcompare as skc

_N_RESAMPLES = 200

#: By metric, a function from `y` and `responses`, (n_candidates, n_samples), to each one's score.
SCORE_FUNCTIONS = {
    "accuracy": lambda y, responses: np.mean(responses == y, axis=1),
    "roc_auc": lambda y, responses: np.array([roc_auc_score(y, row) for row in responses]),
    "neg_mean_absolute_error": lambda y, responses: -np.mean(np.abs(responses - y), axis=1),
    "neg_mean_squared_error": lambda y, responses: -np.mean((responses - y) ** 2, axis=1),
    "r2": lambda y, responses: 1 - np.mean((responses - y) ** 2, axis=1) / y.var(),
}


class StoredModel(BaseEstimator):
    """Predicts `responses[candidate]` at the sample indices that `X` holds."""

    def __init__(self, responses, candidate=0):
        self.responses, self.candidate = responses, candidate

    def __sklearn_clone__(self):
        return copy(self)  # `sklearn.base.clone` would copy all responses.

    def predict(self, X):
        """Return the stored response for each sample index in `X`."""
        return self.responses[self.candidate, X[:, 0]]


class StoredClassifier(ClassifierMixin, StoredModel):
    """A `StoredModel` of class labels or of scores for the positive class."""

    decision_function = StoredModel.predict

    def fit(self, X, y):
        """Record the classes of `y`, and return self."""
        self.classes_ = np.unique(y)
        return self


class StoredRegressor(RegressorMixin, StoredModel):
    """A `StoredModel` of continuous values."""

    def fit(self, X, y):
        """Return self."""
        return self


class RandomFolds:
    """A splitter of fixed `splits`, which declares that they are random."""

    shuffle, random_state = True, 0

    def __init__(self, splits):
        self.splits = splits

    def split(self, X=None, y=None, groups=None):
        """Return an iterator over the splits."""
        return iter(self.splits)

    def get_n_splits(self, X=None, y=None, groups=None):
        """Return the number of splits."""
        return len(self.splits)


def replay_search(responses, y, splits, scoring, *, is_shuffled=True, groups=None):
    """Return a search that is fitted on out-of-fold `responses`, (n_candidates, n_samples)."""
    estimator_class = StoredClassifier if scoring in ("accuracy", "roc_auc") else StoredRegressor
    search = skc.RacingGridSearchCV(
        estimator_class(responses),
        {"candidate": list(range(len(responses)))},
        cv=RandomFolds(splits) if is_shuffled else splits,
        scoring=scoring,
        refit=False,
        error_score="raise",
        progress=False,
    )
    return search.fit(np.arange(len(y))[:, None], y, groups=groups)


def compute_mean_scores(responses, y, splits, scoring):
    """Return the mean score of each candidate on the test sets of `splits`."""
    score = SCORE_FUNCTIONS[scoring]
    return np.mean([score(y[test], responses[:, test]) for _, test in splits], axis=0)


def estimate_standard_error(response, y, scoring):
    """Return the bootstrap standard error of the score of one candidate's `response`."""
    resamples = np.random.default_rng(0).integers(len(y), size=(_N_RESAMPLES, len(y)))
    score = SCORE_FUNCTIONS[scoring]
    return np.std([score(y[indices], response[None, indices]) for indices in resamples])


def evaluate_selection(search, y, splits, true_scores):
    """Return the outcomes of the selection and of the contenders of a replayed `search`.

    `true_scores` has each candidate's score on new samples, averaged over its fits on `splits`.
    """
    responses, scoring = search.estimator.responses, search.scoring
    means = compute_mean_scores(responses, y, splits, scoring)
    expected, actual = means.argmax(), search.best_index_
    # Among exact ties, the first candidate is selected only up to rounding.
    is_same = np.isclose(means[actual], means[expected], rtol=1e-12, atol=0)
    loss = 0.0 if is_same else true_scores[expected] - true_scores[actual]
    comparison = search.comparison_
    contenders = [comparison.candidates[name] for name in comparison.contenders]
    return {
        "same selection": is_same,
        "true loss": loss and loss / estimate_standard_error(responses[expected], y, scoring),
        "best is a contender": true_scores[contenders].max() == true_scores.max(),
        "contenders": len(contenders) / len(means),
        "evaluated splits": search.cv_results_["n_splits_evaluated"].mean() / len(splits),
    }

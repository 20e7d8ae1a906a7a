"""Simulated data sets, with a disk cache of all fits on them.

Fits dominate the cost of a calibration, and do not depend on the hypothesis test. So each fit is
computed once, scored on independent evaluation data, and cached. `CachedEstimator` replays the
cached predictions to any library that accepts a scikit-learn estimator.
"""

import pickle
import warnings
from contextlib import contextmanager
from copy import copy
from hashlib import md5
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from benchmarks.calibration.real_learners import is_classification


class Fit(NamedTuple):
    """The cached output of one fit. Cache files refer to this class by module and name."""

    #: The predictions for the samples outside the training set.
    response: np.ndarray
    #: By metric, the scores on two halves of the evaluation data. Their difference estimates the
    #: measurement error of the true score.
    true_scores: dict[str, np.ndarray]


class Replication:
    """One data set drawn for `setting` with `seed`, and all fits on that data set."""

    def __init__(self, setting, seed):
        self.setting = setting
        self.seed = crc32(f"{setting.source}, {setting.n_samples}, {seed}".encode())
        self.dataset = setting.draw_training_dataset(np.random.default_rng(self.seed))
        #: The `X` that is passed to the cached estimators: the index of each sample.
        self.indices = np.arange(len(self.dataset.y))[:, None]
        self.n_evaluation_samples = max(2000, setting.n_samples)
        self.fits = {}
        self.has_new_fits = False
        #: The fits requested since the last call of `make_models`, by learner.
        self.used_fits = {}
        self._true_scores = {}
        self._evaluation_data = None, None

    def make_models(self, names):
        """Return a cached estimator for each learner in `names`, and reset `used_fits`."""
        self.used_fits = {name: [] for name in names}
        self._true_scores = {}
        estimator_class = CachedClassifier if is_classification(self.dataset.y) else CachedRegressor
        return {name: estimator_class(name, lambda: self) for name in names}

    def get_true_scores(self, metric):
        """Return each learner's mean score over `used_fits`, for each evaluation half."""
        if metric not in self._true_scores:
            self._true_scores[metric] = {
                name: np.mean([fit.true_scores[metric] for fit in fits], axis=0)
                for name, fits in self.used_fits.items()
            }
        return self._true_scores[metric]

    def get_fit(self, name, train, run=0):
        """Return the fit of learner `name` on the indices `train`, computing it if not cached."""
        split_hash = md5(np.sort(train).tobytes()).digest()
        key = name, split_hash, run
        # Another setting may have cached this fit with other metrics.
        cached_scores = self.fits[key].true_scores if key in self.fits else {}
        if not cached_scores.keys() >= set(self.setting.metrics):
            fit = self._compute_fit(
                name, train, crc32(split_hash, run + self.seed & 0xFFFFFFFF) // 2
            )
            self.fits[key] = fit._replace(true_scores=cached_scores | fit.true_scores)
            self.has_new_fits = True
        self.used_fits.setdefault(name, []).append(self.fits[key])
        return self.fits[key]

    def _compute_fit(self, name, train, seed):
        """Fit learner `name` on the indices `train`, and score it on new evaluation data."""
        X, y = self.dataset.X, self.dataset.y
        train = np.sort(train)
        if self._evaluation_data[0] != seed:
            rng = np.random.default_rng(seed)
            self._evaluation_data = (
                seed,
                [self.setting.draw_dataset(rng, self.n_evaluation_samples // 2) for _ in range(2)],
            )
        halves = self._evaluation_data[1]
        inputs = [np.delete(X, train, axis=0), *(half.X for half in halves)]
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore"),
        ):
            predict = self.setting.get_learner(name, self.seed)(X[train], y[train], seed)
            response = predict(np.concatenate(inputs))
        if is_classification(y) and self.setting.min_probability:
            response = response.clip(self.setting.min_probability)
            response /= response.sum(axis=1, keepdims=True)
        test_response, *evaluation_responses = np.split(
            response, np.cumsum([len(X_part) for X_part in inputs[:-1]])
        )
        true_scores = {
            metric: np.array(
                [
                    TRUE_SCORES[metric](*arguments)
                    for arguments in zip(halves, evaluation_responses, strict=True)
                ]
            )
            for metric in self.setting.metrics
        }
        return Fit(test_response, true_scores)


@contextmanager
def open_replication(setting, seed, directory):
    """Yield a `Replication` with the fits cached in `directory`, and save new fits on exit."""
    replication = Replication(setting, seed)
    if directory is None:
        yield replication
        return
    path = directory / f"{setting.source}, {setting.n_samples}" / f"{seed}.pickle"
    if path.exists():
        replication.fits = pickle.loads(path.read_bytes())
    yield replication
    if replication.has_new_fits:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(".part")
        temporary_path.write_bytes(pickle.dumps(replication.fits))
        temporary_path.replace(path)


class CachedEstimator(BaseEstimator):
    """An estimator that replays the fits of learner `name`. Its `X` contains sample indices.

    `replication` is a function that returns the `Replication`.
    """

    def __init__(self, name, replication, random_state=0):
        self.name = name
        self.replication = replication
        self.random_state = random_state

    def __sklearn_clone__(self):
        return copy(self)

    def fit(self, X, y):
        """Look up or compute the fit on the sample indices `X`, and return self."""
        replication = self.replication()
        self.fit_ = replication.get_fit(self.name, X[:, 0], self.random_state)
        self.test_indices_ = np.delete(replication.indices[:, 0], X[:, 0])
        return self

    def get_response(self, X):
        """Return the cached predictions for the test sample indices `X`."""
        return self.fit_.response[self.test_indices_.searchsorted(X[:, 0])]


class CachedRegressor(RegressorMixin, CachedEstimator):
    """A cached estimator for regression."""

    predict = CachedEstimator.get_response


class CachedClassifier(ClassifierMixin, CachedEstimator):
    """A cached estimator for classification."""

    @property
    def classes_(self):
        """The class labels, from 0 to n_classes - 1."""
        return np.arange(self.fit_.response.shape[1])

    def predict_proba(self, X):
        """Return the cached class probabilities for the sample indices `X`."""
        return self.get_response(X)

    def predict(self, X):
        """Return the most probable class for the sample indices `X`."""
        return self.get_response(X).argmax(axis=1)


def _compute_mean(values, dataset):
    """Average the per-sample `values` with the sample weights of `dataset`."""
    return np.average(values, weights=dataset.weights)


def _compute_auc(dataset, y_prob):
    """Compute the ROC AUC from the Mann-Whitney statistic."""
    is_positive = dataset.y == 1
    n_positive = is_positive.sum()
    mean_rank = rankdata(y_prob[:, 1])[is_positive].mean()
    return (mean_rank - (n_positive + 1) / 2) / (len(dataset.y) - n_positive)


def _count_by_class(dataset, y_prob):
    """Return the numbers of true positives, true labels and predicted labels of each class."""
    y_pred = y_prob.argmax(axis=1)
    label_arrays = dataset.y[y_pred == dataset.y], dataset.y, y_pred
    return [np.bincount(labels, minlength=y_prob.shape[1]) for labels in label_arrays]


def _compute_f1(dataset, y_prob):
    """Compute the F1 score of each class."""
    n_correct, n_true, n_predicted = _count_by_class(dataset, y_prob)
    return 2 * n_correct / np.maximum(n_true + n_predicted, 1)


def _compute_balanced_accuracy(dataset, y_prob):
    """Compute the mean recall over the classes."""
    n_correct, n_true, _ = _count_by_class(dataset, y_prob)
    return np.mean(n_correct / n_true)


def _compute_log_likelihood(dataset, y_prob):
    """Compute the mean log probability of the true class."""
    true_class_probability = y_prob[np.arange(len(dataset.y)), dataset.y]
    return _compute_mean(np.log(true_class_probability.clip(np.finfo(float).eps)), dataset)


def get_subgroup_mask(dataset):
    """Return the mask of a subgroup that contains about a sixth of the samples."""
    return dataset.X[:, 0] > 1


def _make_subgroup_scorer(metric):
    """Return a function that computes `metric` on the subgroup only."""

    def score(dataset, response):
        mask = get_subgroup_mask(dataset)
        return TRUE_SCORES[metric](dataset._replace(y=dataset.y[mask]), response[mask])

    return score


#: Equivalents of scikit-learn's scorers, whose input checks would take longer than the fits.
TRUE_SCORES = {
    "accuracy": lambda dataset, y_prob: _compute_mean(y_prob.argmax(axis=1) == dataset.y, dataset),
    "balanced_accuracy": _compute_balanced_accuracy,
    "f1": lambda dataset, y_prob: _compute_f1(dataset, y_prob)[1],
    "f1_macro": lambda dataset, y_prob: _compute_f1(dataset, y_prob).mean(),
    "roc_auc": _compute_auc,
    "neg_log_loss": _compute_log_likelihood,
    "neg_mean_squared_error": lambda dataset, y_pred: (
        -_compute_mean((y_pred - dataset.y) ** 2, dataset)
    ),
    "neg_mean_absolute_error": lambda dataset, y_pred: (
        -_compute_mean(np.abs(y_pred - dataset.y), dataset)
    ),
    "r2": lambda dataset, y_pred: 1 - np.mean((y_pred - dataset.y) ** 2) / dataset.y.var(),
    "neg_median_absolute_error": lambda dataset, y_pred: -np.median(np.abs(y_pred - dataset.y)),
    "accuracy, subgroup": _make_subgroup_scorer("accuracy"),
    "neg_log_loss, subgroup": _make_subgroup_scorer("neg_log_loss"),
    "f1_macro, class 0": lambda dataset, y_prob: _compute_f1(dataset, y_prob)[0],
    "f1_macro, class 4": lambda dataset, y_prob: _compute_f1(dataset, y_prob)[4],
}

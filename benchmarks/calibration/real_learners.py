"""Learners from scikit-learn and LightGBM that are small enough for a million fits.

Each learner is a function of `X`, `y` and a seed. It returns a function that predicts class
probabilities or a continuous target.
"""

from functools import partial

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


def is_classification(y):
    """Return whether `y` contains class labels, which are always integers here."""
    return y.dtype.kind == "i"


def fit_predictor(model, X, y):
    """Fit `model`, and return its `predict_proba` for classification or else its `predict`."""
    model.fit(X, y)
    return model.predict_proba if is_classification(y) else model.predict


def fit_linear(X, y, seed, penalty_per_sample=0.0):
    """Fit a logistic or ridge regression with an L2 penalty of at least 1."""
    penalty = max(penalty_per_sample * len(y), 1.0)
    if is_classification(y):
        return fit_predictor(LogisticRegression(alpha=penalty, solver="newton-cholesky"), X, y)
    return fit_predictor(Ridge(penalty), X, y)


def fit_neighbors(X, y, seed):
    """Fit a 15-nearest-neighbors model."""
    estimator_class = KNeighborsClassifier if is_classification(y) else KNeighborsRegressor
    return fit_predictor(estimator_class(15, algorithm="brute"), X, y)


def fit_tree(X, y, seed):
    """Fit a decision tree with at most 24 leaves."""
    estimator_class = DecisionTreeClassifier if is_classification(y) else DecisionTreeRegressor
    return fit_predictor(
        estimator_class(max_leaf_nodes=24, min_samples_leaf=10, random_state=seed), X, y
    )


def fit_booster(X, y, seed, n_trees=30, **params):
    """Fit a LightGBM model with `n_trees` trees. `params` overrides the default parameters."""
    objective = {"objective": "l2"}
    if is_classification(y) and y.max() == 1:
        objective = {"objective": "binary"}
    elif is_classification(y):
        objective = {"objective": "multiclass", "num_class": y.max() + 1}
    defaults = {"num_leaves": 8, "learning_rate": 0.2, "max_bin": 31, "seed": seed}
    runtime_params = {"verbose": -1, "num_threads": 1, "force_row_wise": True}
    params = objective | defaults | runtime_params | params
    model = lightgbm.train(params, lightgbm.Dataset(X, y), n_trees, keep_training_booster=True)

    def predict(X_test):
        response = model.predict(X_test, num_threads=1)
        if is_classification(y) and response.ndim == 1:
            return np.column_stack([1 - response, response])
        return response

    return predict


def fit_booster_without_feature(X, y, seed):
    """Fit a LightGBM model that ignores the second feature."""
    return fit_booster(
        X, y, seed, feature_contri=(np.arange(X.shape[1]) != 1).astype(float).tolist()
    )


def fit_network(X, y, seed, width=8):
    """Fit a neural network with one hidden layer of `width` units."""
    model = MLPClassifier(width, learning_rate_init=0.02, max_iter=25, random_state=seed)
    return fit_predictor(model, X, y)


def fit_sgd(X, y, seed, rate, n_epochs):
    """Fit a logistic regression by SGD, whose constant step `rate` makes the fit noisy."""
    schedule = {"learning_rate": "constant", "eta0": rate, "max_iter": n_epochs, "tol": None}
    return fit_predictor(SGDClassifier("log_loss", random_state=seed, **schedule), X, y)


def fit_tuned_pipeline(X, y, seed):
    """Fit a logistic regression, selecting the number of features by grid search."""
    pipeline = make_pipeline(SelectKBest(), LogisticRegression(solver="newton-cholesky"))
    return fit_predictor(GridSearchCV(pipeline, {"selectkbest__k": [2, 5, "all"]}, cv=2), X, y)


def fit_tuned_tree(X, y, seed):
    """Fit a decision tree, selecting its depth by grid search."""
    model = DecisionTreeClassifier(min_samples_leaf=10, random_state=seed)
    return fit_predictor(GridSearchCV(model, {"max_depth": [1, 3, 6]}, cv=2), X, y)


def fit_seeded_forest(X, y, seed, fixed_seed):
    """Fit a random forest with `fixed_seed` on all splits, as if `random_state` were set."""
    return fit_predictor(
        RandomForestClassifier(10, min_samples_leaf=3, random_state=fixed_seed), X, y
    )


LEARNERS = {
    "linear": fit_linear,
    "penalised": partial(fit_linear, penalty_per_sample=0.25),
    "neighbours": fit_neighbors,
    "tree": fit_tree,
    "forest": partial(
        fit_booster,
        n_trees=20,
        objective="l2",
        boosting="rf",
        num_leaves=24,
        min_data_in_leaf=5,
        bagging_fraction=0.63,
        bagging_freq=1,
        feature_fraction_bynode=0.5,
    ),
    "booster": fit_booster,
    "deeper booster": partial(
        fit_booster,
        num_leaves=14,
        learning_rate=0.15,
        bagging_fraction=0.8,
        bagging_freq=1,
        feature_fraction=0.8,
    ),
    "booster less a feature": fit_booster_without_feature,
    "network": fit_network,
    "wider network": partial(fit_network, width=32),
    "tuned pipeline": fit_tuned_pipeline,
    "tuned tree": fit_tuned_tree,
}

BOOSTER_GRID = {
    f"booster {n_leaves}, {rate}, {min_leaf_size}": partial(
        fit_booster, num_leaves=n_leaves, learning_rate=rate, min_data_in_leaf=min_leaf_size
    )
    for n_leaves in (3, 6, 12)
    for rate in (0.05, 0.1, 0.2, 0.4)
    for min_leaf_size in (5, 100)
}
SGD_GRID = {
    f"SGD {rate}, {n_epochs}": partial(fit_sgd, rate=rate, n_epochs=n_epochs)
    for rate in (0.05, 0.1, 0.2, 0.5)
    for n_epochs in (1, 3, 10)
}

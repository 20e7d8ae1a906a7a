"""Small data sets, estimators and assertions that many tests share."""

import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import skcompare as skc
from skcompare._comparison import build_comparison

FOLDS = KFold(3, shuffle=True, random_state=0)


def make_classification_data(n_samples=120, n_classes=2, **options):
    """Return `X` with 6 features and class labels `y`. `options` go to `make_classification`."""
    options = {"n_features": 6, "n_informative": 4, "n_redundant": 0, "random_state": 0} | options
    return make_classification(n_samples, n_classes=n_classes, **options)


def make_regression_data(n_samples=90, **options):
    """Return `X` with 4 features and a positive continuous target `y`."""
    X, y = make_regression(n_samples, 4, noise=30, random_state=0, **options)
    return X, y - y.min() + 200


def make_classifiers():
    """Return two fast classifiers by name."""
    return {"lda": LinearDiscriminantAnalysis(), "bayes": GaussianNB()}


def make_regressors():
    """Return two fast regressors by name."""
    return {"ridge": Ridge(), "neighbours": KNeighborsRegressor()}


def assert_scores_match_sklearn(models, X, y=None, cv=FOLDS, **options):
    """Assert that the scores of `compare` equal those of `cross_val_score`; return the result."""
    result = skc.compare(models, X, y, cv=cv, **options)
    for name, model in models.items():
        expected = cross_val_score(model, X, y, cv=cv, error_score="raise", **options)
        np.testing.assert_allclose(result.scores()[name], expected, rtol=1e-12, atol=1e-14)
    return result


def assert_same_scores(first, second):
    """Assert that two results have the same models and identical scores."""
    assert first.models == second.models
    for name in first.models:
        np.testing.assert_array_equal(first.scores()[name], second.scores()[name])


def get_report_text(result):
    """Return the text report of `result` on one line, without the nondeterministic fit times."""
    return " ".join(re.sub(r"(?m)(fit time|<?[\d.]+ s)$", "", str(result)).split())


class ColumnClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that predicts `X[:, column]`, so that a test controls its predictions."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        """Record the classes of `y`, and return self."""
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        """Return `X[:, column]`."""
        return np.asarray(X)[:, self.column]

    decision_function = predict


class UnfittableClassifier(GaussianNB):
    """A classifier whose `fit` exits, to test that an error is raised before any fit."""

    def fit(self, X, y, **params):
        """Raise SystemExit, which the library does not handle as a failed fit."""
        raise SystemExit("A model was fitted.")


def make_unfittable_models():
    """Return two models that must not be fitted."""
    return {"a": UnfittableClassifier(), "b": UnfittableClassifier()}


def compare_error_rates(error_rates, n=2000, **options):
    """Compare models with the `error_rates` (by name), whose misclassified samples are nested."""
    y, quantiles = np.arange(n) % 2, np.random.default_rng(0).permutation(n) / n
    predictions = y[:, None] ^ (quantiles[:, None] < list(error_rates.values()))
    return skc.compare(
        {name: ColumnClassifier(index) for index, name in enumerate(error_rates)},
        predictions,
        y,
        **options,
    )


def compare_with_errors(n_errors, n_samples, **options):
    """Compare "new", which misclassifies `n_errors` of `n_samples`, with a perfect "old"."""
    y = np.arange(n_samples) % 2
    predictions = {"new": y ^ (np.arange(n_samples) < n_errors), "old": y}
    return skc.compare_predictions(y, predictions, **options)


def passes_gate(result, margin):
    """Return whether `assert_not_worse` passes `result` with this `margin`."""
    try:
        skc.assert_not_worse(result, margin=margin)
    except AssertionError:
        return False
    return True


def make_label_predictions(n_samples=200, n_classes=2, copy_rates=(0.85, 0.75), seed=0):
    """Return `y` and the labels of models "a", "b", ..., which copy `y` at `copy_rates`.

    All other labels are uniformly random.
    """
    rng = np.random.default_rng(seed)
    y, *random_labels = rng.integers(n_classes, size=(1 + len(copy_rates), n_samples))
    labels = np.where(
        rng.random((len(copy_rates), n_samples)) < np.c_[list(copy_rates)], y, random_labels
    )
    return y, dict(zip("abcdef", labels, strict=False))


def make_probability_predictions(n_samples=200, n_classes=2, seed=0):
    """Return `y` and the class probabilities of models "a" and "b"."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_samples) % n_classes
    logits = rng.normal(size=(2, n_samples, n_classes)) + np.multiply.outer(
        [1.5, 1], np.eye(n_classes)[y]
    )
    return y, dict(zip("ab", softmax(logits, axis=-1), strict=True))


def make_regression_predictions(n_samples=200, seed=0):
    """Return a positive continuous `y` and the predictions of models "a" and "b"."""
    rng = np.random.default_rng(seed)
    y = rng.uniform(5, 9, n_samples)
    return y, {"a": y + rng.uniform(-1, 1, n_samples), "b": y + rng.uniform(-1.2, 1.2, n_samples)}


def make_unrecognized_scorer(function, **options):
    """Return a custom scorer of twice `function`, which the library does not recognize."""

    def score_doubled(y, response, sample_weight=None):
        return 2 * function(y, response, sample_weight=sample_weight)

    return make_scorer(score_doubled, **options)


def make_fitted_search(scores, cv=None):
    """Return a search whose candidates "n=0", "n=1", ... have the rows of `scores`."""
    search = GridSearchCV(None, {}, cv=cv)
    search.cv_results_ = {f"split{i}_test_score": column for i, column in enumerate(scores.T)}
    search.cv_results_["params"] = [{"n": n} for n in range(len(scores))]
    return search


def make_dataset_scores(n_datasets=20, n_models=4, step=0.01, names=None):
    """Return scores on `n_datasets` by model, with each model `step` worse than the previous."""
    rng = np.random.default_rng(0)
    difficulty = rng.uniform(0.7, 0.9, n_datasets)
    names = names or [f"m{index}" for index in range(n_models)]
    return {name: rng.normal(difficulty - step * index, 0.015) for index, name in enumerate(names)}


class LoggingClassifier(GaussianNB):
    """A classifier that appends `name` to the file `log` at each fit.

    If the file "<log>.die" contains a number, the process is killed once the log has that length.
    """

    def __init__(self, log, name, pause=0, var_smoothing=1e-9):
        super().__init__(var_smoothing=var_smoothing)
        self.log, self.name, self.pause = log, name, pause

    def fit(self, X, y, sample_weight=None):
        """Log the fit, kill the process if requested, sleep, and fit the model."""
        with open(self.log, "a") as file:
            file.write(self.name)
        kill_file = Path(f"{self.log}.die")
        with suppress(FileNotFoundError):
            if len(Path(self.log).read_text()) >= int(kill_file.read_text()):
                kill_file.unlink()
                psutil.Process().kill()
        time.sleep(self.pause)
        return super().fit(X, y, sample_weight)


#: Model names with characters that are markup in some output format.
MARKUP_NAMES = [
    "cost_$5 & 10% <b>#1",
    "=A1",
    "$x^2$ {0} %s \\n",
    "a|b *c* _d_ `e` ~f~",
    "1. [g](h) <!-- &lt;",
]


def make_example_results(names=("first", "second", "third")):
    """Return one comparison for each type of design and report, by label."""
    table = make_dataset_scores(10, names=list(names))
    y, labels = make_label_predictions(300, 3)
    predictions = dict(zip(names, labels.values(), strict=False))
    site = np.resize(names[:2], 300)
    return {
        "folds": skc.compare_scores(table, cv=10, margin=0.01),
        "runs": skc.compare_scores(table, cv="seeds", greater_is_better=False),
        "data sets": skc.compare_datasets(table, test="nemenyi"),
        "search": skc.compare_search(make_fitted_search(np.array(list(table.values())), cv=10)),
        "test set": skc.compare_predictions(y, predictions, per_class=True, by=site, margin=0.05),
        "one-sided": skc.compare_predictions(
            y, predictions, scoring=["f1_macro", "accuracy"], test="permutation", alternative="less"
        ),
    }


def get_codes(result):
    """Return the code of each diagnostic of `result`, in order."""
    return [diagnostic.code for diagnostic in result.diagnostics]


def get_values(result, code):
    """Return the values of the only diagnostic of `result` that has this `code`."""
    (values,) = [diagnostic.values for diagnostic in result.diagnostics if diagnostic.code == code]
    return values


def compare_candidates(params, get_score, **options):
    """Compare a search whose candidate with the dict `params[i]` scores `get_score(**params[i])`.

    All candidates share the same variation between the 5 splits.
    """
    scores = np.add.outer([get_score(**item) for item in params], np.linspace(-0.01, 0.01, 5))
    search = make_fitted_search(scores)
    search.cv_results_["params"] = list(params)
    return skc.compare_search(search, **options)


class ColumnRegressor(RegressorMixin, BaseEstimator):
    """A regressor that predicts `X[:, column]`, so that a test controls its predictions."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        """Record the number of features, and return self."""
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X):
        """Return `X[:, column]`."""
        return X[:, self.column]


def compare_losses_as_search(losses, **options):
    """Compare candidates "column=0", ... whose absolute errors are the columns of `losses`."""
    params = {f"column={index}": {"column": index} for index in range(losses.shape[1])}
    models = {name: ColumnRegressor(**item) for name, item in params.items()}
    y = np.zeros(len(losses))
    result = skc.compare(models, losses, y, scoring="neg_mean_absolute_error", **options)
    results = result._results.update_provenance(
        candidate_params=params, candidate_indices={n: p["column"] for n, p in params.items()}
    )
    return build_comparison(results, result._options)

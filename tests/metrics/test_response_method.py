"""The response method that `Comparison.predictions` returns by default."""

import numpy as np
import pytest
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import skcompare as skc
from tests.helpers import FOLDS, make_classification_data, make_classifiers

SCORE_METHODS = "decision_function", "predict_proba"


class CountingAuc:
    """A score function that counts its calls."""

    def __init__(self):
        self.call_count = 0

    def __call__(self, y_true, y_score):
        self.call_count += 1
        return roc_auc_score(y_true, y_score)


class InconsistentClassifier(GaussianNB):
    """A classifier whose decision function and probabilities rank the samples differently."""

    def decision_function(self, X):
        return X[:, 0]


@pytest.mark.parametrize(
    ("model", "response_method", "expected_method"),
    [
        ("lda", "predict", "predict"),
        ("lda", "decision_function", "decision_function"),
        ("lda", "predict_proba", "predict_proba"),
        ("lda", SCORE_METHODS[::-1], "predict_proba"),
        ("bayes", SCORE_METHODS, "predict_proba"),
    ],
)
def test_known_method_is_not_rescored(model, response_method, expected_method):
    function = CountingAuc()
    scorer = make_scorer(function, response_method=response_method)
    models = {model: make_classifiers()[model], "reference": InconsistentClassifier()}
    result = skc.compare(models, *make_classification_data(), cv=FOLDS, scoring=scorer)
    function.call_count = 0
    actual = result.predictions(model)
    assert function.call_count == 0
    np.testing.assert_array_equal(actual, result.predictions(model, expected_method))


@pytest.mark.parametrize(
    ("model", "expected_method"), [("lda", "predict_proba"), ("inconsistent", "decision_function")]
)
def test_probabilities_are_returned_if_scores_match(model, expected_method):
    models = make_classifiers() | {"inconsistent": InconsistentClassifier()}
    scorer = make_scorer(CountingAuc(), response_method=SCORE_METHODS)
    result = skc.compare(models, *make_classification_data(), cv=FOLDS, scoring=scorer)
    expected = result.predictions(model, expected_method)
    np.testing.assert_array_equal(result.predictions(model), expected)

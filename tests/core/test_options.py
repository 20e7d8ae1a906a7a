"""Tests of the validation of options."""

import pytest
from sklearn.metrics import accuracy_score, make_scorer, mean_squared_error
from sklearn.svm import SVC

import skcompare as skc
from tests.helpers import make_classification_data, make_classifiers, make_unfittable_models

X, y = make_classification_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "mcnemer"}, "Unknown test 'mcnemer'. Did you mean 'mcnemar'"),
        ({"scoring": "acuracy"}, "Unknown metric 'acuracy'. Did you mean 'accuracy'"),
        ({"scoring": "auc"}, "Did you mean 'roc_auc'"),
        ({"baseline": "A"}, "Unknown baseline 'A'. Did you mean 'a'"),
        ({"correction": "holms"}, "Did you mean 'holm'"),
        ({"alternative": "two_sided"}, "Did you mean 'two-sided'"),
        ({"margin": {"acuracy": 0.01}}, "Unknown metric in margin 'acuracy'"),
        ({"margin": -0.01}, "cannot be negative"),
        ({"alpha": 0.95}, "For 95% confidence, pass alpha=0.05"),
        ({"error_score": "ignore"}, "error_score must be 'raise' or a number"),
        ({"progress": "yes"}, "Unknown progress"),
        ({"scoring": []}, "scoring must be a name"),
        ({"scoring": ["f1", "f1"]}, "scoring repeats a name"),
        ({"scoring": {"f1": 1}}, "A scorer must be a name or a callable"),
        ({"scoring": accuracy_score}, r"make_scorer\(accuracy_score, greater_is_better=True\)"),
        ({"scoring": {"mse": mean_squared_error}}, r"make_scorer\(mean_squared_error"),
        ({"scoring": lambda y_true, y_pred, weights=None: 0}, "looks like a metric"),
    ],
)
def test_invalid_options_raise_before_fitting(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        skc.compare(make_unfittable_models(), X, y, **options)


@pytest.mark.parametrize(("name", "suggestion"), [("roc_auc", "roc_auc_ovr"), ("f1", "f1_macro")])
def test_binary_metric_suggests_multiclass_variant(name, suggestion):
    with pytest.raises(ValueError, match=f"y has 3. Use '{suggestion}'"):
        skc.compare(make_unfittable_models(), *make_classification_data(n_classes=3), scoring=name)


def test_missing_response_method_fails_first_split():
    with pytest.raises(ValueError, match=r"'SVC' failed on split 1 .* needs predict_proba"):
        skc.compare([*make_classifiers().values(), SVC()], X, y, scoring="neg_log_loss")


@pytest.mark.parametrize(
    ("scoring", "names"),
    [
        (None, ("accuracy",)),
        (("roc_auc", "f1"), ("roc_auc", "f1")),
        ({"roc_auc", "f1"}, ("f1", "roc_auc")),
        ({"hits": "accuracy", "again": make_scorer(accuracy_score)}, ("hits", "again")),
    ],
)
def test_metric_names_follow_scoring(scoring, names):
    assert skc.compare(make_classifiers(), X, y, cv=2, scoring=scoring).metrics == names

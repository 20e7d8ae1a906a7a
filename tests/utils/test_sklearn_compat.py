"""Each accessor of private API against the public behavior of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.callback import CallbackContext, FitCallback, with_callbacks
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import (
    check_scoring,
    f1_score,
    get_scorer,
    get_scorer_names,
    make_scorer,
    mean_absolute_error,
)
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from skcompare._utils.sklearn_compat import (
    create_callback_context,
    get_callbacks,
    get_default_metric_name,
    get_pos_label,
    get_response_methods,
    get_score_function,
    get_scorer_kwargs,
    has_sample_weight_parameter,
    is_loss_scorer,
    is_made_scorer,
    is_survival_time_predictor,
    select_by_index,
    unwrap_multimetric_scorer,
    uses_brute_force,
    validate_constructor_params,
)

pytestmark = pytest.mark.min_sklearn

X = np.arange(12.0).reshape(6, 2)
y = np.array([0, 0, 1, 0, 1, 1])


@pytest.mark.parametrize("name", get_scorer_names())
def test_accessors_reconstruct_named_scorer(name):
    scorer = get_scorer(name)
    assert is_made_scorer(scorer)
    assert is_loss_scorer(scorer) == name.startswith("neg_")
    methods = get_response_methods(scorer)
    reconstructed = make_scorer(
        get_score_function(scorer),
        response_method=methods[0] if len(methods) == 1 else methods,
        greater_is_better=not is_loss_scorer(scorer),
        **get_scorer_kwargs(scorer),
    )
    # This also fails if a release adds state that no accessor exposes.
    assert vars(reconstructed) == vars(scorer)
    assert get_pos_label(scorer) == scorer._get_pos_label()


@pytest.mark.parametrize("greater_is_better", [True, False])
@pytest.mark.parametrize(
    ("response_method", "expected_methods"),
    [
        ("predict", ("predict",)),
        (["predict_proba"], ("predict_proba",)),
        (("predict_proba", "decision_function"), ("predict_proba", "decision_function")),
    ],
)
def test_accessors_return_make_scorer_arguments(
    greater_is_better, response_method, expected_methods
):
    scorer = make_scorer(
        f1_score, response_method=response_method, greater_is_better=greater_is_better, pos_label=-1
    )
    assert is_made_scorer(scorer)
    assert get_score_function(scorer) is f1_score
    assert is_loss_scorer(scorer) is not greater_is_better
    assert get_scorer_kwargs(scorer) == {"pos_label": -1}
    assert get_response_methods(scorer) == expected_methods


def test_assigning_kwargs_changes_only_that_scorer():
    model = GaussianNB().fit(X, y)
    scorer = get_scorer("f1")
    get_scorer_kwargs(scorer)["pos_label"] = 0
    assert scorer(model, X[:4], y[:4]) == f1_score(y[:4], model.predict(X[:4]), pos_label=0)
    assert scorer(model, X[:4], y[:4]) != get_scorer("f1")(model, X[:4], y[:4])


@pytest.mark.parametrize(
    ("scorer", "expected"),
    [
        (make_scorer(f1_score), 1),
        (make_scorer(f1_score, pos_label="spam"), "spam"),
        (make_scorer(f1_score, pos_label=None), None),
        (make_scorer(mean_absolute_error), None),
        (make_scorer(lambda y_true, y_pred, pos_label: 0), None),
    ],
)
def test_pos_label_falls_back_to_default(scorer, expected):
    assert get_pos_label(scorer) == expected


@pytest.mark.parametrize("scoring", [None, "accuracy", f1_score, check_scoring(GaussianNB())])
def test_other_objects_are_not_made_scorers(scoring):
    assert not is_made_scorer(scoring)


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [(GaussianNB(), "accuracy"), (KNeighborsClassifier(3), "accuracy"), (LinearRegression(), "r2")],
)
def test_default_metric_matches_score_method(estimator, expected):
    assert get_default_metric_name(estimator) == expected
    assert estimator.fit(X, y).score(X, y) == get_scorer(expected)(estimator, X, y)


@pytest.mark.parametrize("estimator", [KMeans(), BaseEstimator(), None])
def test_other_score_methods_have_no_name(estimator):
    assert get_default_metric_name(estimator) is None


def test_survival_time_predictor_is_detected():
    linear_model = pytest.importorskip("sksurv.linear_model")
    assert is_survival_time_predictor(linear_model.IPCRidge())
    assert not is_survival_time_predictor(linear_model.CoxPHSurvivalAnalysis())
    assert not is_survival_time_predictor(LinearRegression())


@pytest.mark.parametrize("container", [np.array, csr_array, pd.DataFrame])
@pytest.mark.parametrize("axis", [0, 1])
def test_select_by_index_preserves_container(container, axis):
    data = container(X)
    selected = select_by_index(data, np.array([1, 0]), axis)
    assert type(selected) is type(data)
    actual = selected.toarray() if container is csr_array else selected
    np.testing.assert_array_equal(actual, X.take([1, 0], axis=axis))


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
def test_brute_force_is_recognized(algorithm):
    neighbors = KNeighborsClassifier(1, algorithm=algorithm).fit([[0], [1]], [0, 1])
    assert uses_brute_force(neighbors) == (algorithm == "brute")


@pytest.mark.parametrize(
    ("scorer", "expected"),
    [
        (get_scorer("accuracy"), True),
        (make_scorer(lambda y_true, y_pred, **options: 0), False),
        (check_scoring(GaussianNB()), True),
        (check_scoring(PCA()), False),
        (check_scoring(scoring=["accuracy", "f1"]), True),
        (lambda estimator, X, y, sample_weight=None: 0, True),
        (lambda estimator, X, y, **options: 0, False),
    ],
)
def test_sample_weight_parameter_is_detected(scorer, expected):
    assert has_sample_weight_parameter(scorer) is expected


def test_only_multimetric_scorer_is_unwrapped():
    scorer = get_scorer("f1")
    assert unwrap_multimetric_scorer(check_scoring(scoring={"a": scorer})) == {"a": scorer}
    assert unwrap_multimetric_scorer(scorer) is scorer


def test_invalid_constructor_parameter_raises():
    validate_constructor_params(GaussianNB())
    with pytest.raises(ValueError, match="'var_smoothing' parameter of GaussianNB"):
        validate_constructor_params(GaussianNB(var_smoothing=-1))


class LifecycleCallback(FitCallback):
    def __init__(self):
        self.calls = []

    def setup(self, estimator, context):
        self.calls.append("setup")

    def teardown(self, estimator, context):
        self.calls.append("teardown")


def test_callbacks_are_listed_and_set_up():
    search, callback = GridSearchCV(GaussianNB(), {}), LifecycleCallback()
    assert get_callbacks(search) == []
    assert get_callbacks(search.set_callbacks(callback)) == [callback]
    context = with_callbacks(create_callback_context)(search, max_subtasks=3)
    assert isinstance(context, CallbackContext)
    assert context.max_subtasks == 3
    assert callback.calls == ["setup", "teardown"]

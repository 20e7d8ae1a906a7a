"""One fit serves the ridge models that differ only in `alpha`, with bit-identical predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import LinAlgWarning
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skcompare as skc
from skcompare._fitting.submodels import ridge
from tests.helpers import FOLDS, assert_same_scores, make_classification_data

pytestmark = pytest.mark.min_sklearn

X, LABELS = make_classification_data(150, n_classes=3)
RNG = np.random.default_rng(0)
TARGETS = X[:, :2] + RNG.normal(size=(len(X), 2))
y = TARGETS[:, 0]
ALPHAS = 1, 1e-3, 1e4, np.float32(0.3)
N_SPLITS = FOLDS.get_n_splits()
PROBLEMS = {
    "regression": (Ridge(), y),
    "no intercept": (Ridge(fit_intercept=False, solver="cholesky", copy_X=False), y),
    "multi-output": (Ridge(), TARGETS),
    "series": (Ridge(), pd.Series(y)),
    "target frame": (Ridge(), pd.DataFrame(TARGETS)),
    "binary": (RidgeClassifier(), np.where(LABELS == 0, "a", "b")),
    "multiclass": (RidgeClassifier(), LABELS),
    "class weights": (RidgeClassifier(class_weight={0: 0.3, 1: 2, 2: 1}), LABELS),
    "multilabel": (RidgeClassifier(), (TARGETS > 0).astype(int)),
}
FEATURES = {
    "float64": X,
    "float32": X.astype(np.float32),
    "integers": (10 * X).astype(int),
    "data frame": pd.DataFrame(X),
    "collinear": np.column_stack([X, 100 * X[:, 0]]),
    "wide": np.column_stack([X, RNG.normal(size=(len(X), 200))]),
}


def make_models(estimator, alphas=ALPHAS):
    return {str(alpha): clone(estimator).set_params(alpha=alpha) for alpha in alphas}


def assert_matches_separate_fits(models, X, y, params=None):
    """Compare `models`, and check that each response is bit-identical to `cross_validate`'s."""
    has_classes = is_classifier(next(iter(models.values())))
    scoring, method = "r2", "predict"
    if has_classes:
        is_multiclass = y.ndim == 1 and len(set(y)) > 2
        scoring, method = "average_precision" if is_multiclass else "roc_auc", "decision_function"
    result = skc.compare(models, X, y, cv=FOLDS, scoring=scoring, params=params)
    for name, model in models.items():
        expected = cross_validate(
            model, X, y, cv=FOLDS, scoring=scoring, params=params, return_estimator=True
        )
        np.testing.assert_allclose(result.scores()[name], expected["test_score"], rtol=1e-9)
        for (_, test), fitted in zip(FOLDS.split(X), expected["estimator"], strict=True):
            X_test = X.iloc[test] if isinstance(X, pd.DataFrame) else X[test]
            actual = result.predictions(name, method)[0][test]
            response = getattr(fitted, method)(X_test)
            if actual.ndim > response.ndim:  # A binary decision value is stored as two columns.
                actual = actual[:, 1] - actual[:, 0]
            np.testing.assert_array_equal(actual, response)


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_one_fit_matches_separate_fits(problem, features, fits):
    estimator, target = PROBLEMS[problem]
    assert_matches_separate_fits(make_models(estimator), FEATURES[features], target)
    assert len(fits) == N_SPLITS


def test_last_pipeline_step_is_fitted_once(fits):
    models = {str(alpha): make_pipeline(StandardScaler(), Ridge(alpha)) for alpha in ALPHAS}
    assert_matches_separate_fits(models, X, y)
    assert len(fits) == N_SPLITS


@pytest.mark.parametrize(
    ("estimator", "features", "params"),
    [
        (Ridge(solver="svd"), X, None),
        (Ridge(solver="lsqr"), X, None),
        (Ridge(positive=True), X, None),
        (Ridge(), csr_array(X), None),
        (Ridge(), X, {"sample_weight": 1.0 + LABELS}),
    ],
    ids=["svd", "lsqr", "positive", "sparse", "sample weights"],
)
def test_other_settings_are_fitted_separately(estimator, features, params, fits):
    assert_matches_separate_fits(make_models(estimator), features, y, params)
    assert len(fits) == len(ALPHAS) * N_SPLITS


def test_sparse_cholesky_matches_separate_fits():
    models = make_models(Ridge(solver="cholesky", fit_intercept=False))
    assert_matches_separate_fits(models, csr_array(X), y)


@pytest.mark.parametrize("alpha", [0, np.array([0.1, 5.0])], ids=["zero", "array"])
def test_zero_or_array_alpha_is_fitted_separately(alpha, fits):
    assert_matches_separate_fits(make_models(Ridge(), (*ALPHAS, alpha)), X, TARGETS)
    assert len(fits) == 2 * N_SPLITS


@pytest.mark.parametrize("alpha", [-1.0, np.nan, np.inf, "1", None])
def test_invalid_alpha_fails_alone(alpha, fits):
    models = make_models(Ridge(), (1, 10)) | {"invalid": Ridge(alpha)}
    result = skc.compare(models, X, y, cv=FOLDS, error_score=np.nan)
    assert result.models == ("1", "10")
    assert sum(estimator.alpha in (1, 10) for estimator in fits) == N_SPLITS


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
def test_singular_gram_matrix_matches_separate_fits():
    models = make_models(Ridge(), (1e-300, 1e-14, 1, 10))
    assert_matches_separate_fits(models, np.column_stack([X, X, X]), y)


def test_solver_warning_is_attributed_to_its_model():
    features = np.column_stack([X, np.zeros(len(X))])
    with pytest.warns(LinAlgWarning) as records:
        skc.compare(make_models(Ridge(), (1e-20, 1, 10)), features, y, cv=FOLDS)
    [record] = records
    assert str(record.message).endswith(f"(in {N_SPLITS} fits of '1e-20')")


def test_solution_that_differs_from_the_fit_is_discarded(monkeypatch, fits):
    solve = ridge._NormalEquations.solve
    monkeypatch.setattr(
        ridge._NormalEquations, "solve", lambda self, alpha: solve(self, alpha * 1.001)
    )
    assert_matches_separate_fits(make_models(Ridge()), X, y)
    assert len(fits) == (1 + len(ALPHAS)) * N_SPLITS


@pytest.mark.parametrize(
    "options", [{"race": True}, pytest.param({"n_jobs": 2}, marks=pytest.mark.slow)]
)
def test_scores_do_not_depend_on_task_grouping(options, monkeypatch):
    result = skc.compare(make_models(Ridge()), X, y, **options)
    monkeypatch.setattr("skcompare._fitting.scheduler.find_submodels", lambda *arguments: {})
    assert_same_scores(result, skc.compare(make_models(Ridge()), X, y, **options))

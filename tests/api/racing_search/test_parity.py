"""The scores and attributes of the racing searches against those of scikit-learn's."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import loguniform
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import (
    accuracy_score,
    check_scoring,
    fbeta_score,
    get_scorer,
    make_scorer,
    mean_absolute_error,
)
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RandomizedSearchCV,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.api.racing_search.helpers import (
    CV,
    GRID,
    GROUPS,
    WEIGHTS,
    X,
    assert_inference_matches,
    assert_searches_match,
    count_stopped,
    fit_searches,
    mark_slow,
    y,
)
from tests.helpers import make_regression_data

pytestmark = [
    pytest.mark.min_sklearn,
    pytest.mark.filterwarnings("error:The candidates cannot be raced"),
]

NAMES = ["neg_log_loss", "accuracy"]
TREE = DecisionTreeClassifier(random_state=0)
DEPTHS = {"max_depth": [1, 4]}


def score_estimator(estimator, X, y):
    return estimator.score(X, y)


def score_with_weights(estimator, X, y, sample_weight=None):
    return estimator.score(X, y, sample_weight=sample_weight)


def score_as_dict(estimator, X, y):
    return {"spread": float(estimator.var_.mean()), "accuracy": estimator.score(X, y)}


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [
        (None, True),
        ("neg_log_loss", False),
        mark_slow("accuracy", "ignored"),
        (NAMES, "accuracy"),
        mark_slow(("accuracy",), "accuracy"),
        ({"default": None, "custom": score_estimator, "auc": "roc_auc"}, "custom"),
        mark_slow(make_scorer(fbeta_score, beta=2), True),
        mark_slow(make_scorer(mean_absolute_error, greater_is_better=False), True),
        (score_estimator, True),
        (score_as_dict, "accuracy"),
        (lambda estimator, X, y: {"score": estimator.score(X, y)}, "score"),
        mark_slow(check_scoring(scoring=NAMES), "accuracy"),
    ],
)
def test_scoring_matches_grid_search(scoring, refit):
    search = fit_searches(scoring=scoring, refit=refit, return_train_score=True)
    assert count_stopped(search)
    assert_inference_matches(search)


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [
        (NAMES, False),
        (score_as_dict, False),
        (NAMES, lambda cv_results: 2),
        (None, skc.simplest_within(0.5, cv=CV)),
    ],
)
def test_every_split_is_evaluated_without_selection_metric(scoring, refit):
    search = fit_searches(scoring=scoring, refit=refit)
    assert not count_stopped(search)
    assert_inference_matches(search)
    assert hasattr(search, "corrected_score_") == callable(refit)


@pytest.mark.parametrize("labels", [[1, 2], mark_slow([0, 1]), mark_slow([False, True])])
@pytest.mark.parametrize("scoring", ["f1", "average_precision", "neg_brier_score"])
def test_positive_class_is_that_of_sklearn(labels, scoring):
    assert_inference_matches(fit_searches(data=(X, np.take(labels, y)), scoring=scoring))


def test_random_search_draws_same_candidates():
    arguments = GaussianNB(), {"var_smoothing": loguniform(1e-3, 1e6)}
    options = {"n_iter": 8, "random_state": 1, "cv": CV}
    search = skc.RacingRandomSearchCV(*arguments, **options).fit(X, y)
    assert_searches_match(search, RandomizedSearchCV(*arguments, **options).fit(X, y))
    assert count_stopped(search)


@pytest.mark.parametrize(
    ("cv", "is_raced"),
    [
        (None, True),
        (list(CV.split(X)), True),
        (PredefinedSplit(np.arange(len(y)) % 5 - 1), True),
        (RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), True),
        (ShuffleSplit(4, test_size=0.3, random_state=0), True),
        (ShuffleSplit(1, test_size=0.3, random_state=0), False),
        ([(np.arange(len(y)) < 150, np.arange(len(y)) >= 150)], False),
        (TimeSeriesSplit(3), False),
    ],
)
def test_cv_matches_grid_search(cv, is_raced):
    search = fit_searches(cv=cv)
    assert bool(count_stopped(search)) == is_raced
    assert_inference_matches(search)


def test_slices_match_grid_search_on_indices():
    search = skc.RacingGridSearchCV(GaussianNB(), GRID, cv=[(slice(150), slice(150, None))])
    expected = GridSearchCV(GaussianNB(), GRID, cv=[np.split(np.arange(len(y)), [150])])
    assert_searches_match(search.fit(X, y), expected.fit(X, y))


def test_leave_one_out_matches_grid_search():
    grid = {"var_smoothing": [1e-9, 1e3]}
    assert_inference_matches(fit_searches(grid=grid, data=(X[:20], y[:20]), cv=LeaveOneOut()))


def test_generator_of_splits_is_consumed_once():
    search = skc.RacingGridSearchCV(GaussianNB(), GRID, cv=CV.split(X)).fit(X, y)
    assert_searches_match(search, GridSearchCV(GaussianNB(), GRID, cv=CV).fit(X, y))


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("cv", "groups"),
    [(GroupKFold(4), GROUPS), (LeaveOneGroupOut(), [f"g{i % 3}" for i in GROUPS]), (CV, GROUPS)],
)
def test_groups_match_grid_search(cv, groups):
    search = fit_searches(cv=cv, params={"groups": groups, "sample_weight": WEIGHTS})
    assert_inference_matches(search)
    assert ("groups" in str(search.comparison_)) == (cv is not CV)


@pytest.mark.parametrize("weights", [list(WEIGHTS), mark_slow(np.full(len(y), 2)), mark_slow(None)])
@pytest.mark.parametrize(
    "scoring", [None, "neg_log_loss", make_scorer(accuracy_score), score_with_weights]
)
def test_sample_weight_matches_grid_search(scoring, weights):
    fit_searches(scoring=scoring, params={"sample_weight": weights}, return_train_score=True)


def test_constant_weights_reach_scorer():
    scoring = make_scorer(accuracy_score, normalize=False)
    fit_searches(scoring=scoring, params={"sample_weight": np.full(len(y), 2.0)})


@pytest.mark.parametrize(
    "scoring",
    [
        {"main": make_scorer(lambda y_true, y_pred: np.mean(y_true == y_pred))},
        {"main": "accuracy", "other": make_scorer(lambda a, b, **options: len(options))},
    ],
)
def test_scorer_without_sample_weight_warns(scoring):
    with pytest.warns(UserWarning, match="sample_weight"):
        fit_searches(scoring=scoring, refit="main", params={"sample_weight": WEIGHTS})


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("uses_score_method", [False, True])
def test_routing_matches_grid_search(is_nested, uses_score_method):
    with config_context(enable_metadata_routing=True):
        estimator = GaussianNB().set_fit_request(sample_weight="fit_weights")
        estimator.set_score_request(sample_weight=True)
        scorer = get_scorer("neg_log_loss").set_score_request(sample_weight=True)
        grid = GRID
        if is_nested:
            estimator = Pipeline([("scale", MinMaxScaler()), ("model", estimator)])
            grid = {"model__var_smoothing": GRID["var_smoothing"]}
        search = fit_searches(
            estimator,
            grid,
            params={"fit_weights": WEIGHTS, "sample_weight": WEIGHTS[::-1], "groups": GROUPS},
            scoring=None if uses_score_method else scorer,
            cv=GroupKFold(3),
            return_train_score=True,
        )
        assert_inference_matches(search)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (GaussianNB(), {}),
        (GaussianNB(), {"var_smoothing": [1.0]}),
        (GaussianNB(), [{"var_smoothing": [1.0, 1.0]}, {}]),
        (GaussianNB(), {"priors": [None, (0.5, 0.5), [0.1, 0.9], np.array([0.99, 0.01])]}),
        (TREE, {"class_weight": [None, "balanced", {0: 1, 1: 9}], "max_depth": np.arange(1, 3)}),
        (
            Pipeline([("reduce", "passthrough"), ("model", GaussianNB())]),
            [
                {"reduce": [PCA(2), None, "passthrough"]},
                {"reduce": [StandardScaler()], "model": [TREE], "model__max_depth": [1, None]},
            ],
        ),
    ],
)
def test_grid_matches_grid_search(estimator, grid):
    assert_inference_matches(fit_searches(estimator, grid))


@pytest.mark.parametrize("has_shared_step", [False, True])
@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (KNeighborsClassifier(), "n_neighbors"),
        (KNeighborsRegressor(weights="distance"), "n_neighbors"),
        (RidgeClassifier(), "alpha"),
        (RandomForestClassifier(random_state=0), "n_estimators"),
        (GradientBoostingClassifier(random_state=0), "n_estimators"),
        (HistGradientBoostingClassifier(max_bins=8), "max_iter"),
    ],
)
def test_training_scores_of_submodels_match_grid_search(model, parameter, has_shared_step):
    if has_shared_step:
        model = Pipeline([("scale", StandardScaler()), ("model", model)])
        parameter = f"model__{parameter}"
    # With two folds, the training set and the test set have the same shape.
    cv = KFold(2, shuffle=True, random_state=0)
    fit_searches(model, {parameter: [1, 3, 6]}, cv=cv, return_train_score=True)


def test_training_scores_use_transform_of_target_encoder():
    pipeline = make_pipeline(TargetEncoder(cv=KFold(3)), KNeighborsClassifier())
    grid = {"kneighborsclassifier__n_neighbors": [1, 5]}
    fit_searches(pipeline, grid, (X.round(1), y), return_train_score=True)


@pytest.mark.slow
def test_group_without_submodels_can_exceed_recursion_limit():
    grid = {"alpha": np.logspace(-1, 3, sys.getrecursionlimit() + 1)}
    fit_searches(Ridge(), grid, (csr_array(X), X[:, 0] + y), cv=[next(CV.split(X))])


TEXT = [" ".join(f"w{i}{'ab'[int(value > 0)]}" for i, value in enumerate(row)) for row in X]
MULTILABEL = np.column_stack([y, X[:, 0] > 0, X[:, 1] > 0])
RARE_CLASS = np.where(np.arange(len(y)) < 2, 2, y)
DATA_CASES = {
    "text labels": (TREE, DEPTHS, (X, np.take(["no", "yes"], y)), "roc_auc"),
    "pandas": (
        TREE,
        DEPTHS,
        (pd.DataFrame(X).add_prefix("x"), pd.Series(y, dtype="category")),
        None,
    ),
    "lists": (TREE, DEPTHS, (X.tolist(), y.tolist()), None),
    "sparse": (TREE, DEPTHS, (csr_array(X).tocoo(), y), None),
    "column y": (TREE, DEPTHS, (X, y[:, None]), "f1"),
    "rare class": (TREE, DEPTHS, (X, RARE_CLASS), "balanced_accuracy"),
    "multilabel": (TREE, DEPTHS, (X, MULTILABEL), "f1_samples"),
    "multi-output": (Ridge(), {"alpha": [1, 99]}, make_regression_data(n_targets=2), None),
    "kernel": (SVC(kernel="precomputed"), {"C": [1e-4, 0.1]}, (X @ X.T, y), None),
    "text": (
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": [1, 1e4]},
        (TEXT, y),
        None,
    ),
    "density": (KernelDensity(), {"bandwidth": [0.1, 1]}, (X,), None),
    "transformer": (PCA(), {"n_components": [1, 3]}, (X, y), None),
    "clusters": (KMeans(random_state=0), {"n_clusters": [2, 4]}, (X, y), "adjusted_rand_score"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", DATA_CASES)
def test_data_matches_grid_search(case):
    estimator, grid, data, scoring = DATA_CASES[case]
    search = fit_searches(estimator, grid, data, scoring=scoring, return_train_score=True)
    assert_inference_matches(search)


def test_polars_matches_grid_search():
    pl = pytest.importorskip("polars")
    assert_inference_matches(fit_searches(data=(pl.DataFrame(X), pl.Series(y))))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "class_name", "options"),
    [
        (
            "lightgbm",
            "LGBMClassifier",
            {"subsample_freq": 1, "colsample_bytree": 0.5, "verbose": -1, "n_jobs": 1},
        ),
        ("xgboost", "XGBClassifier", {"n_jobs": 1, "colsample_bytree": 0.5}),
        (
            "catboost",
            "CatBoostClassifier",
            {"verbose": 0, "thread_count": 1, "allow_writing_files": False},
        ),
    ],
)
def test_unseeded_booster_matches_grid_search(library, class_name, options):
    booster = getattr(pytest.importorskip(library), class_name)(subsample=0.6, **options)
    grid = {"n_estimators": [3, 10], "learning_rate": [0.01, 0.3]}
    fit_searches(booster, grid, scoring="neg_log_loss", return_train_score=True)


def test_mean_of_stopped_candidate_adds_paired_difference():
    search = fit_searches(scoring="neg_log_loss")
    results = search.cv_results_
    scores = np.column_stack([results[f"split{index}_test_score"] for index in range(4)])
    expected = search.best_score_ + np.nanmean(scores - scores[search.best_index_], axis=1)
    assert count_stopped(search)
    np.testing.assert_allclose(results["mean_test_score"], expected)


def test_mean_of_stopped_candidate_is_within_metric_range():
    # A stopped candidate has a recall of 0, and the best one is above its mean on the first splits.
    splits = list(CV.split(X))
    recalls = [get_scorer("recall")(GaussianNB().fit(X[a], y[a]), X[b], y[b]) for a, b in splits]
    search = fit_searches(scoring="recall", cv=[splits[i] for i in np.argsort(recalls)[::-1]])
    is_stopped = search.cv_results_["n_splits_evaluated"] < 4
    assert search.cv_results_["mean_test_score"][is_stopped].min() == 0

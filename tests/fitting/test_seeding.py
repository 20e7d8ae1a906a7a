"""A fit depends only on `random_state`, the split and the run."""

import random

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, check_cv, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import ExtraTreeClassifier

import skcompare as skc
from skcompare._fitting.seeding import EstimatorTemplate
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    assert_same_scores,
    get_values,
    make_classification_data,
)

pytestmark = pytest.mark.min_sklearn

X, y = make_classification_data()


def create_forests():
    return {"random": RandomForestClassifier(3), "extra": ExtraTreesClassifier(3)}


class RandomGuesser(ColumnClassifier):
    """Has no seed parameter, and draws from the global generators."""

    def predict(self, X):
        return np.random.random(len(X)) < random.random()


def test_random_state_determines_the_result():
    first, second, other = (skc.compare(create_forests(), X, y, random_state=s) for s in (0, 0, 1))
    assert first.pair() == second.pair() != other.pair()


@pytest.mark.parametrize("random_state", [None, np.random.default_rng(0), np.random.RandomState(0)])
def test_drawn_seed_is_recorded(random_state):
    drawn = skc.compare(create_forests(), X, y, cv=3, random_state=random_state)
    assert_same_scores(
        drawn, skc.compare(create_forests(), X, y, cv=3, random_state=drawn.random_state)
    )


def test_scores_are_independent_of_n_jobs():
    models = create_forests() | {"guesser": RandomGuesser()}
    assert_same_scores(*(skc.compare(models, X, y, cv=FOLDS, seeds=2, n_jobs=n) for n in (1, 2)))


def test_scores_are_independent_of_other_models():
    expected = skc.compare(create_forests(), X, y, cv=FOLDS).scores()
    more_models = {
        "guesser": RandomGuesser(),
        "b": create_forests()["extra"],
        "a": create_forests()["random"],
    }
    scores = skc.compare(more_models, X, y, cv=FOLDS).scores()
    np.testing.assert_array_equal([scores["a"], scores["b"]], list(expected.values()))


def create_unseeded_models():
    tree = ExtraTreeClassifier()
    return [
        RandomForestClassifier(3),
        RandomGuesser(),
        GridSearchCV(GaussianNB(), {"var_smoothing": [0.1, 0.5, 1]}, cv=ShuffleSplit(1)),
        GridSearchCV(Pipeline([("last", GaussianNB())]), {"last": [tree]}, cv=2),
        LGBMClassifier(n_estimators=3, colsample_bytree=0.3, verbose=-1, n_jobs=1),
    ]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("model", create_unseeded_models(), ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(
    "cv", [lambda: KFold(3, shuffle=True), lambda: ShuffleSplit(3).split(X)], ids=["cv", "splits"]
)
def test_duplicate_model_ties_with_itself(model, cv):
    result = skc.compare([model, model], X, y, cv=cv())
    assert (result.difference, result.pvalue, result.verdict) == (0, 1, "inconclusive")


def test_target_encoder_shuffling_is_seeded():
    model = make_pipeline(TargetEncoder(), GaussianNB())
    result = skc.compare([model, model], X.round(), y, cv=FOLDS, scoring="neg_log_loss")
    assert result.difference == 0


def test_encoder_without_random_state_is_seeded():
    class SeedlessEncoder(TargetEncoder):
        def __init__(self, cv=5):
            self.cv = cv

    seeded = EstimatorTemplate(make_pipeline(SeedlessEncoder(), GaussianNB()), y).create_estimator(
        0, None
    )
    assert isinstance(seeded[0].cv.random_state, int)


def test_ensemble_members_get_distinct_seeds():
    def count_seeds(vote, X, y):
        return len({forest.random_state for forest in vote.estimators_})

    vote = VotingClassifier([(name, RandomForestClassifier(1)) for name in "abc"])
    result = skc.compare({"a": vote, "b": vote}, X, y, cv=FOLDS, scoring=count_seeds)
    assert result.scores()["a"].tolist() == [3, 3, 3]


def test_global_generators_are_restored():
    draws = []
    for models in [None, [RandomGuesser(), RandomForestClassifier(3)]]:
        np.random.seed(7)
        random.seed(7)
        if models:
            skc.compare(models, X, y, cv=KFold(3, shuffle=True), random_state=None)
        draws.append((np.random.random(), random.random()))
    assert draws[0] == draws[1]


def test_listed_seeds_match_manual_loop():
    seeds, tree = [5, 11, 42], ExtraTreeClassifier(random_state=1)
    result = skc.compare({"tree": tree, "bayes": GaussianNB()}, X, y, cv=FOLDS, seeds=seeds)
    runs = np.array(
        [cross_val_score(clone(tree).set_params(random_state=s), X, y, cv=FOLDS) for s in seeds]
    )
    summary = result.summary()["tree"]
    np.testing.assert_allclose(result.scores()["tree"], runs.mean(axis=0))
    assert summary.mean == pytest.approx(runs.mean())
    assert summary.sd_splits == pytest.approx(runs.mean(axis=0).std(ddof=1))
    assert summary.sd_seeds == pytest.approx(np.sqrt(runs.var(axis=0, ddof=1).mean()))
    assert get_values(result, "seeds_overridden") == {"models": ["tree"]}


def test_deterministic_model_is_fitted_once():
    fits = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    result = skc.compare({"bayes": Counted(), **create_forests()}, X, y, cv=FOLDS, seeds=4)
    assert len(fits) == 3
    assert get_values(result, "no_seed_parameter") == {"models": ["bayes"]}
    assert result.summary()["bayes"].sd_seeds is None
    assert result.summary()["extra"].sd_seeds > 0


def test_global_rng_model_varies_with_seeds():
    summary = skc.compare(
        {"guesser": RandomGuesser(), "bayes": GaussianNB()}, X, y, cv=FOLDS, seeds=3
    ).summary()
    assert (summary["guesser"].n_seeds, summary["bayes"].n_seeds) == (3, 1)
    assert summary["guesser"].sd_seeds > 0


def test_seeds_add_no_degrees_of_freedom():
    result = skc.compare(create_forests(), X, y, cv=FOLDS, seeds=4, test="corrected_t")
    assert result.pair().df == 2


def test_frozen_estimator_is_unchanged_and_reported():
    frozen = FrozenEstimator(ExtraTreeClassifier().fit(X, y))
    vote = VotingClassifier([("frozen", frozen), ("bayes", GaussianNB())])
    result = skc.compare([vote, GaussianNB()], X, y, cv=FOLDS)
    assert frozen.estimator.random_state is None
    assert get_values(result, "frozen_estimator") == {"models": ["VotingClassifier"]}


@pytest.mark.parametrize(
    "option",
    [
        {"seeds": 0},
        {"seeds": [1, 1]},
        {"seeds": 2.5},
        {"seeds": []},
        {"seeds": 10**9},
        {"seeds": range(10**9)},
        {"random_state": -1},
    ],
)
def test_invalid_seeds_raise(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        skc.compare(create_forests(), X, y, **option)


class SplitterProbe(TargetEncoder):
    """Fails unless it splits as a plain encoder with `cv=5` would."""

    def fit_transform(self, X, y):
        encoded = super().fit_transform(X, y)
        expected = check_cv(5, y, classifier=self.target_type_ != "continuous")
        assert isinstance(self.cv, int) or type(self.cv) is type(expected)
        return encoded


@pytest.mark.parametrize(
    "make_model",
    [
        lambda: make_pipeline(SplitterProbe(), Ridge()),
        lambda: make_pipeline(SplitterProbe(target_type="continuous"), Ridge()),
        lambda: make_pipeline(SplitterProbe(target_type="continuous"), GaussianNB()),
        lambda: make_pipeline(make_column_transformer((SplitterProbe(), [0])), Ridge()),
        lambda: TransformedTargetRegressor(
            make_pipeline(SplitterProbe(), Ridge()), func=np.log, inverse_func=np.exp
        ),
    ],
)
def test_target_encoder_splits_by_its_target_type(make_model):
    ratings = 1 + np.arange(len(y)) % 4
    comparator = skc.ComparatorCV([make_model(), make_model()], cv=FOLDS).fit(X.round(), ratings)
    assert comparator.comparison_.difference == 0

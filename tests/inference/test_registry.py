"""The contract of every registered test, and named tests against reference implementations."""

from dataclasses import fields

import numpy as np
import pytest
import scipy.stats
from mlxtend.evaluate import combined_ftest_5x2cv, paired_ttest_5x2cv
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import make_scorer
from sklearn.model_selection import TimeSeriesSplit, train_test_split

import skcompare as skc
from skcompare._inference.registry import ANALYSES
from skcompare._inference.requirements import SEVERAL_RUNS
from tests.helpers import (
    ColumnClassifier,
    make_classification_data,
    make_classifiers,
    make_dataset_scores,
    make_probability_predictions,
    make_regression_data,
    make_regressors,
    make_unfittable_models,
)

X, y = make_classification_data(200)

pytestmark = pytest.mark.filterwarnings("ignore:.*overstates significance")


class ProbabilisticColumnClassifier(ColumnClassifier):
    """A `ColumnClassifier` with `predict_proba` and a `random_state` parameter."""

    def __init__(self, column=0, random_state=None):
        self.column, self.random_state = column, random_state

    def predict_proba(self, X):
        probability = 0.2 + 0.6 * self.predict(X)
        return np.column_stack([1 - probability, probability])


CUSTOM_SCORER = make_scorer(lambda y, y_pred: np.mean(y == y_pred) ** 2)
SPLITS = {
    "cross-validation": None,
    "time order": TimeSeriesSplit(5),
    "rows with dates": 5,
    "one test set": [(np.arange(50), np.arange(50, 200))],
}
# The keys are names of `HypothesisTest.run` functions. "_run_test" is the Diebold-Mariano test.
REQUIRED_OPTIONS = {
    "_run_delong_test": {"scoring": "roc_auc"},
    "_run_test": {"scoring": "neg_brier_score"},
    "_run_guarded_permutation_test": {"scoring": CUSTOM_SCORER},
    "_run_wilcoxon_test": {"scoring": "neg_brier_score"},
    "_run_bootstrap_t_test": {"seeds": 2},
    "run_guarded_t_test": {"scoring": "f1"},
    "_run_guarded_t_test": {"scoring": "f1"},
}


TESTS = [(analysis.design_type, test) for analysis in ANALYSES for test in analysis.tests]


@pytest.fixture(
    params=TESTS, ids=[f"{test.run.__name__} on {design_type}" for design_type, test in TESTS]
)
def run_comparison(request):
    """Return a function that compares models with `error_rates`, or a model with itself."""
    design_type, method = request.param
    required_options = {"test": method.name} | REQUIRED_OPTIONS.get(method.run.__name__, {})

    def compare_models(error_rates, order="ab", **options):
        errors = np.random.default_rng(0).random((200, len(error_rates))) < error_rates
        columns = {name: "ab".index(name) % len(error_rates) for name in order}
        scores = {
            name: 1 - errors[:, i].reshape(20, 10).mean(axis=1) for name, i in columns.items()
        }
        options |= required_options | (
            {"baseline": order[1]} if method.name == "bonferroni_dunn" else {}
        )
        if method.name == "nemenyi":  # Nemenyi's test is two-sided only.
            options.pop("alternative", None)
        if design_type == "data sets":
            result = skc.compare_datasets(scores, **options)
        elif design_type == "training runs":
            result = skc.compare_scores(scores, cv="seeds", **options)
        else:
            models = {name: ProbabilisticColumnClassifier(i) for name, i in columns.items()}
            cv = SPLITS[design_type]
            options["time"] = np.arange(200) // 2 if design_type == "rows with dates" else None
            result = skc.compare(models, y[:, None] ^ errors, y, cv=cv, n_resamples=499, **options)
        display_name = method.display_name.format(next(iter(method.variants.values()), ""))
        assert display_name.lower() in " ".join(str(result).lower().split())
        return result

    return compare_models


def test_required_options_name_registered_functions():
    assert REQUIRED_OPTIONS.keys() <= {test.run.__name__ for _, test in TESTS}


def test_names_are_unique_per_design():
    names = [
        (test.name, design_type, SEVERAL_RUNS in test.requirements) for design_type, test in TESTS
    ]
    assert len(set(names)) == len(names)


def test_reported_name_selects_same_test():
    result = skc.compare_scores({"a": [5, 7, 6], "b": [1, 3, 2, 4, 2, 3, 1, 2]}, cv="seeds")
    assert result.retest(test=result.pair().test).pair() == result.pair()
    assert result.retest(test="welch_t").pvalue < result.pvalue


def test_description_cites_only_methods_used():
    y, probabilities = make_probability_predictions()
    for groups in (None, np.arange(200) // 2):
        result = skc.compare_predictions(
            y, probabilities, scoring="roc_auc", test="delong", groups=groups
        )
        assert ("Obuchowski" in result.describe()) == (groups is not None)
    paragraph = skc.compare_datasets(make_dataset_scores()).describe()
    assert "Benavoli, Corani and Mangili" in paragraph
    assert "Demšar" not in paragraph


def test_model_ties_with_itself(run_comparison):
    pair = run_comparison([0.2]).pair()
    assert (pair.difference, pair.pvalue, pair.effect_size) == (0, 1, 0)
    assert not np.isnan([pair.statistic, *pair.interval]).any()


def test_accurate_model_beats_random_model(run_comparison):
    result = run_comparison([0.05, 0.5])
    assert result.verdict == "better"
    assert result.interval.low > 0


@pytest.mark.parametrize(("alternative", "opposite"), [("two-sided",) * 2, ("greater", "less")])
def test_swapping_models_negates_result(run_comparison, alternative, opposite):
    forward = run_comparison([0.2, 0.25], alternative=alternative, margin=0.1).pair("b", "a")
    backward = run_comparison([0.2, 0.25], "ba", alternative=opposite, margin=0.1).pair()
    for name in [*(field.name for field in fields(forward) if field.compare), "probabilities"]:
        tolerance = 0.01 if name == "probabilities" else None  # Monte Carlo error.
        assert getattr(forward, name) == pytest.approx(getattr(backward, name), abs=tolerance), name


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_interval_excludes_zero_when_significant(run_comparison, alternative):
    result = run_comparison([0.2, 0.32], alternative=alternative)
    assert result.retest(alpha=result.pvalue * 1.01).interval.low > 0
    assert result.retest(alpha=result.pvalue * 0.99).interval.low <= 0


@pytest.mark.parametrize(
    ("test", "reference_test"), [("5x2cv_t", paired_ttest_5x2cv), ("5x2cv_f", combined_ftest_5x2cv)]
)
@pytest.mark.parametrize(
    ("make_models", "load_dataset"),
    [(make_classifiers, load_breast_cancer), (make_regressors, load_diabetes)],
)
def test_5x2cv_matches_mlxtend(test, reference_test, make_models, load_dataset):
    X, y = load_dataset(return_X_y=True)
    rng, splits = np.random.RandomState(1), []
    for _ in range(5):
        seed = rng.randint(low=0, high=32767)
        halves = train_test_split(np.arange(len(y)), test_size=0.5, random_state=seed)
        splits += [halves, halves[::-1]]
    pair = skc.compare(make_models(), X, y, test=test, cv=splits).pair()
    expected = reference_test(*make_models().values(), X, y, random_seed=1)
    assert (pair.statistic, pair.pvalue) == pytest.approx(expected, rel=1e-10)


def test_corrected_t_uses_split_sizes():
    result = skc.compare(make_classifiers(), X, y, test="corrected_t", cv=4)
    expected = skc.stats.corrected_t(*result.scores().values(), n_train=150, n_test=50)
    assert (result.pvalue, result.interval) == (expected.pvalue, expected.interval)


@pytest.mark.parametrize(
    ("test", "reference_test"),
    [("paired_t", scipy.stats.ttest_rel), ("wilcoxon", scipy.stats.wilcoxon)],
)
def test_independent_fold_assumption_warns(test, reference_test):
    with pytest.warns(UserWarning, match="overstates significance") as caught:
        result = skc.compare(make_regressors(), *make_regression_data(), test=test)
    assert caught[0].filename == __file__
    assert result.pvalue == pytest.approx(reference_test(*result.scores().values()).pvalue)


def test_prefit_accuracy_matches_mcnemar_example():
    is_error = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [1440, 20, 44, 36], axis=0)
    y = np.arange(1540) % 2
    models = [ColumnClassifier(0).fit(is_error, y), ColumnClassifier(1).fit(is_error, y)]
    pair = skc.compare(models, y[:, None] ^ is_error, y, cv="prefit").pair()
    assert (pair.test, pair.verdict, pair.effect_size) == ("mcnemar", "worse", -0.1875)
    assert (pair.pvalue, pair.difference) == pytest.approx((0.003690, -24 / 1540), abs=1e-6)


@pytest.mark.parametrize("scoring", ["accuracy", "recall"])
def test_holdout_mcnemar_matches_binomial_test(scoring):
    result = skc.compare(make_classifiers(), X, y, test="mcnemar", scoring=scoring)
    ((train, test),) = result.splits
    indices = test if scoring == "accuracy" else test[y[test] == 1]
    a, b = (
        m.fit(X[train], y[train]).predict(X[indices]) == y[indices]
        for m in make_classifiers().values()
    )
    expected = scipy.stats.binomtest(np.sum(a & ~b), np.sum(a != b))
    assert (result.pvalue, result.difference) == pytest.approx(
        (expected.pvalue, np.mean(1 * a - b))
    )


def test_holdout_paired_t_matches_scipy():
    X, y = make_regression_data()
    models = [clone(model).fit(X[:50], y[:50]) for model in make_regressors().values()]
    scoring = "neg_mean_absolute_error"
    result = skc.compare(models, X[50:], y[50:], cv="prefit", scoring=scoring, test="paired_t")
    expected = scipy.stats.ttest_rel(*(-abs(model.predict(X[50:]) - y[50:]) for model in models))
    assert result.pvalue == pytest.approx(expected.pvalue)
    assert result.interval == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize(
    ("options", "requirement", "valid_test"),
    [
        ({"test": "5x2cv_t", "cv": 10}, "5 repeats of 2 folds", "guarded_t"),
        ({"test": "mcnemar", "cv": 5}, "one test set", "guarded_t"),
        ({"test": "mcnemar", "groups": np.arange(200) // 4}, "without groups", "paired_t"),
        ({"test": "mcnemar", "scoring": "f1_macro"}, "accuracy, or the sensitivity", "paired_t"),
        ({"test": "guarded_t", "cv": TimeSeriesSplit()}, "cross-validation", "corrected_t"),
    ],
)
def test_invalid_test_raises_before_fitting(options, requirement, valid_test):
    with pytest.raises(
        ValueError, match=f"it needs .*{requirement}.* The valid tests here .*'{valid_test}'"
    ):
        skc.compare(make_unfittable_models(), X, y, **options)

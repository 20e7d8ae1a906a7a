"""Out-of-fold predictions of a result, and their round trip as arrays, lists or a table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    LeaveOneOut,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc
from tests.helpers import (
    FOLDS,
    ColumnClassifier,
    get_report_text,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regression_predictions,
    make_regressors,
    make_unrecognized_scorer,
)

X, y = make_classification_data(150)
REPEATED = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)


def get_predictions(result, **options):
    return {model: result.predictions(model, **options) for model in result.models}


def assert_same_result(actual, expected):
    assert actual.to_dict()["evidence"] == expected.to_dict()["evidence"]
    for model, scores in expected.scores().items():
        np.testing.assert_allclose(actual.scores()[model], scores, rtol=1e-12)
    assert actual.pair().test == expected.pair().test
    assert (actual.pvalue, *actual.interval) == pytest.approx((expected.pvalue, *expected.interval))


def as_table(result, y):
    """Return a table with one row per prediction, with the probabilities of the second class."""
    frames = []
    for split, (_, test) in enumerate(result.splits):
        repeat, fold = divmod(split, 5)
        columns = {m: values[repeat, test] for m, values in get_predictions(result).items()}
        columns = {m: values if values.ndim == 1 else values[:, 1] for m, values in columns.items()}
        keys = {"id": test, "repeat": repeat, "fold": fold, "split": split}
        frames.append(pd.DataFrame({"y": y[test], **keys, **columns}))
    return pd.concat(frames, ignore_index=True)


class TestPredictions:
    @pytest.mark.parametrize(
        ("scoring", "method", "expected"),
        [
            ("accuracy", None, "predict"),
            ("roc_auc", None, "predict_proba"),
            ("accuracy", "predict_proba", "predict_proba"),
            ("roc_auc", "decision_function", "decision_function"),
            (make_unrecognized_scorer(f1_score), None, "predict"),
        ],
    )
    def test_each_repeat_matches_cross_val_predict(self, scoring, method, expected):
        result = skc.compare(make_classifiers(), X, y, scoring=scoring, cv=REPEATED)
        actual = result.predictions("lda", method=method)
        assert len(actual) == 3
        for repeat, values in enumerate(actual):
            cv = result.splits[5 * repeat : 5 * repeat + 5]
            reference = cross_val_predict(make_classifiers()["lda"], X, y, cv=cv, method=expected)
            np.testing.assert_array_equal(values, reference)

    @pytest.mark.filterwarnings("ignore:Number of classes in training fold")
    def test_unseen_class_has_zero_probability(self):
        labels = np.append(["a"], np.array(["b", "c"])[y[1:]])
        result = skc.compare(make_classifiers(), X, labels, cv=FOLDS)
        reference = cross_val_predict(GaussianNB(), X, labels, cv=FOLDS, method="predict_proba")
        np.testing.assert_array_equal(result.predictions("bayes", "predict_proba")[0], reference)

    @pytest.mark.parametrize("labels", [y, np.array(["no", "yes"])[y]], ids=["numbers", "text"])
    def test_untested_samples_are_missing(self, labels):
        result = skc.compare(make_classifiers(), X, labels, cv=TimeSeriesSplit(4))
        assert pd.isna(result.predictions("lda")).tolist() == [[True] * 30 + [False] * 120]

    def test_eliminated_model_has_first_folds(self):
        models = {
            "right": ColumnClassifier(0),
            "also": ColumnClassifier(0),
            "wrong": ColumnClassifier(1),
        }
        result = skc.compare(models, np.c_[y, 1 - y], y, race=True)
        assert np.isfinite(result.predictions("wrong")).sum() == 30 * result.n_fits["wrong"] < 150

    def test_default_method_reproduces_the_scores(self):
        class Rounded(GaussianNB):
            def decision_function(self, X):
                return X[:, 0]

        result = skc.compare({"a": Rounded(), "b": GaussianNB()}, X, y, scoring="roc_auc", cv=3)
        np.testing.assert_array_equal(result.predictions("a"), [X[:, 0]])
        assert result.predictions("a", "predict_proba").shape == (1, 150, 2)

    def test_predictions_are_copies(self):
        result = skc.compare(make_classifiers(), X, y, cv=FOLDS)
        result.predictions("lda")[:] = 0
        assert result.predictions("lda").any()

    def test_unavailable_predictions_raise(self):
        result = skc.compare(make_classifiers(), X, y, cv=FOLDS, scoring="neg_log_loss")
        with pytest.raises(
            ValueError, match=r"stores only 'predict_proba', not 'predict'.*'accuracy' for labels"
        ):
            result.predictions("lda", method="predict")
        with pytest.raises(ValueError, match="Did you mean 'predict_proba'"):
            result.predictions("lda", method="proba")
        with pytest.raises(ValueError, match="Did you mean 'bayes'"):
            result.predictions("baye")
        with pytest.raises(ValueError, match="made from scores"):
            skc.compare_scores(result.scores(), cv=FOLDS).predictions("lda")


class TestStoredProbabilities:
    @pytest.mark.parametrize("first", ["roc_auc", "accuracy"])
    def test_retest_supports_log_loss(self, first, tmp_path):
        for _from_the_cache in range(2):
            result = skc.compare(make_classifiers(), X, y, scoring=first, cv=FOLDS, memory=tmp_path)
            actual = result.retest(scoring="neg_log_loss").scores()
            for name, model in make_classifiers().items():
                expected = cross_val_score(model, X, y, scoring="neg_log_loss", cv=FOLDS)
                np.testing.assert_allclose(actual[name], expected)

    class CustomMethod(GaussianNB):
        def predict_proba(self, X):
            raise SystemExit("It was called.")

    @pytest.mark.parametrize("model", [KNeighborsClassifier(), SVC(), CustomMethod()])
    def test_slow_probabilities_are_not_computed(self, model):
        result = skc.compare({"slow": model, "bayes": GaussianNB()}, X, y, cv=FOLDS)
        with pytest.raises(ValueError, match=r"(?s)'neg_log_loss' for 'slow'.*list it in"):
            result.retest(scoring="neg_log_loss")

    def test_failing_probabilities_are_ignored(self):
        class Broken(GaussianNB):
            def predict_log_proba(self, X):
                return np.full((len(X), 2), np.nan)

        result = skc.compare({"broken": Broken(), "bayes": GaussianNB()}, X, y, cv=FOLDS)
        assert result.pvalue == 1


ROUND_TRIPS = {
    "by default": (make_classifiers(), X, y, {}),
    "AUC": (make_classifiers(), X, y, {"scoring": "roc_auc", "repeats": 3}),
    "three classes": (
        make_classifiers(),
        *make_classification_data(150, 3),
        {"scoring": "neg_log_loss", "repeats": 2},
    ),
    "text labels": (make_classifiers(), X, np.array(["no", "yes"])[y], {"repeats": 2}),
    "scores of the first class": (
        {"svm": SVC(), "bayes": GaussianNB()},
        X,
        y,
        {"scoring": "average_precision", "pos_label": 0},
    ),
    "scores of text labels": (
        {"svm": SVC(), "bayes": GaussianNB()},
        X,
        np.array(["no", "yes"])[y],
        {"scoring": "roc_auc"},
    ),
    "regression": (make_regressors(), *make_regression_data(), {"repeats": 2}),
    "two outputs": (make_regressors(), *make_regression_data(n_targets=2), {"repeats": 2}),
    "groups": (make_classifiers(), X, y, {"groups": np.arange(150) // 3, "repeats": 2}),
    "weights": (make_classifiers(), X, y, {"sample_weight": np.arange(150), "repeats": 2}),
    "custom scorer": (
        make_classifiers(),
        X,
        y,
        {"scoring": make_unrecognized_scorer(f1_score), "repeats": 2},
    ),
    "5x2cv": (make_classifiers(), X, y, {"test": "5x2cv_t"}),
    "random splits": (make_classifiers(), X, y, {"cv": ShuffleSplit(6, random_state=0)}),
    "leave one out": (make_classifiers(), X[:40], y[:40], {"cv": LeaveOneOut()}),
    "time order": (make_classifiers(), X, y, {"cv": TimeSeriesSplit(4)}),
    "dates": (make_classifiers(), X, y, {"time": np.arange(150) % 30, "horizon": 2}),
    "one split": (make_classifiers(), X, y, {"test": "mcnemar"}),
    "fitted": (
        {name: clone(model).fit(X[:50], y[:50]) for name, model in make_classifiers().items()},
        X[50:],
        y[50:],
        {"cv": "prefit"},
    ),
    "seeds": (
        {"tree": DecisionTreeClassifier(max_features=2), "bayes": GaussianNB()},
        X,
        y,
        {"seeds": 3, "repeats": 2},
    ),
}


@pytest.mark.parametrize(("models", "X", "y", "options"), ROUND_TRIPS.values(), ids=ROUND_TRIPS)
def test_predictions_and_splits_reproduce_the_result(models, X, y, options):
    result = skc.compare(models, X, y, **options)
    options = {
        key: value for key, value in options.items() if key not in ("cv", "repeats", "seeds")
    }
    actual = skc.compare_predictions(y, get_predictions(result), cv=result.splits, **options)
    assert_same_result(actual, result)


def test_mixed_metrics_need_both_responses():
    options = {"scoring": ["accuracy", "roc_auc"], "cv": FOLDS}
    result = skc.compare(make_classifiers(), X, y, **options)
    assert "take two values only" in str(
        skc.compare_predictions(y, get_predictions(result), **options)
    )
    both = {
        model: {
            method: result.predictions(model, method) for method in ("predict", "predict_proba")
        }
        for model in result.models
    }
    assert get_report_text(skc.compare_predictions(y, both, **options)) == get_report_text(result)


@pytest.fixture(scope="module", params=["accuracy", "roc_auc"])
def result(request):
    return skc.compare(make_classifiers(), X, y, scoring=request.param, cv=REPEATED)


class TestByRepeat:
    @pytest.mark.parametrize(
        "form", [list, np.ndarray.tolist, lambda a: list(map(pd.DataFrame, a))]
    )
    def test_list_matches_array(self, result, form):
        lists = {model: form(values) for model, values in get_predictions(result).items()}
        assert_same_result(
            skc.compare_predictions(y, lists, cv=REPEATED, scoring=result.metrics), result
        )

    @pytest.mark.parametrize("form", [np.asarray, list, np.ndarray.tolist])
    def test_fold_ids_by_repeat_are_accepted(self, result, form):
        folds = as_table(result, y).pivot(index="repeat", columns="id", values="fold").to_numpy()
        options = {"cv": form(folds), "scoring": result.metrics}
        assert_same_result(skc.compare_predictions(y, get_predictions(result), **options), result)

    @pytest.mark.parametrize(
        ("shape", "cv", "message"),
        [
            (
                (150, 3),
                REPEATED,
                r"in 3 repeats, but 'a' has predictions for 1.*\(3, 150, \.\.\.\)",
            ),
            ((2, 150), REPEATED, "in 3 repeats, but 'a' has predictions for 2"),
            ((3, 150), FOLDS, "tests samples once, but 'a' has predictions for 3"),
            ((3, 150), 5, "tests samples once, but 'a' has predictions for 3"),
            ((3, 150), None, "pass their splits as cv=. If they are training runs"),
            ((3, 149), REPEATED, r"150 rows, but predictions\['a'\] has 3"),
            ((150, 3, 2), FOLDS, "after any first one for the repeats"),
            ((150,), np.zeros((150, 2)), "for repeats stacked in one table, pass rows="),
        ],
    )
    def test_mismatched_shape_raises(self, shape, cv, message):
        predictions = {"a": np.zeros(shape, int), "b": np.ones(shape, int)}
        with pytest.raises(ValueError, match=message):
            skc.compare_predictions(y, predictions, cv=cv)

    def test_missing_value_error_names_the_repeat(self):
        predictions = {"a": np.zeros((3, 150)), "b": np.ones((3, 150))}
        predictions["b"][2, 7] = np.nan
        with pytest.raises(ValueError, match=r"predictions\['b'\]\[2\] is nan at row 7"):
            skc.compare_predictions(y, predictions, cv=REPEATED)


def compare_table(table, **options):
    options = {"cv": table["split"], "rows": table["id"]} | options
    return skc.compare_predictions(table["y"], table[["lda", "bayes"]], **options)


class TestStacked:
    FOLDS = {  # noqa: RUF012
        "numbered through": lambda table: table.split,
        "by fold, then repeat": lambda t: (
            "Fold" + t.fold.astype(str) + ".Rep" + t.repeat.astype(str)
        ),
        "two columns": lambda table: table[["repeat", "fold"]],
        "two columns, the other way": lambda table: table[["fold", "repeat"]],
        "a list of columns": lambda table: [table.repeat, table.fold],
        "predefined": lambda table: PredefinedSplit(table.split),
    }

    @pytest.mark.parametrize("folds", FOLDS.values(), ids=FOLDS)
    def test_result_is_independent_of_row_order(self, result, folds):
        table = as_table(result, y)
        shuffled = table.sample(frac=1, random_state=0)
        first, second = (
            compare_table(t, cv=folds(t), scoring=result.metrics) for t in (table, shuffled)
        )
        assert_same_result(first, result)
        assert second.pair() == first.pair()

    def test_restarting_fold_numbers_need_sorted_repeats(self, result):
        table = as_table(result, y)
        by_row = table.sort_values(["repeat", "id"])
        for sorted_table in (table, by_row):
            assert_same_result(
                compare_table(sorted_table, cv=sorted_table.fold, scoring=result.metrics), result
            )
        shuffled = table.sample(frac=1, random_state=0)
        with pytest.raises(ValueError, match=r"cv=df\[\['repeat', 'fold'\]\]"):
            compare_table(shuffled, cv=shuffled.fold)

    def test_csv_with_text_ids_and_metadata(self, tmp_path):
        columns = {"groups": np.arange(150) // 3, "by": X[:, 0] > 0, "sample_weight": 1 + y}
        result = skc.compare(make_classifiers(), X, y, repeats=2, **columns)
        table = as_table(result, y)
        table = table.assign(**{name: column[table.id] for name, column in columns.items()})
        table.assign(id="row " + table.id.astype(str)).to_csv(tmp_path / "oof.csv")
        loaded = pl.read_csv(tmp_path / "oof.csv").sample(fraction=1, shuffle=True, seed=0)
        actual = compare_table(loaded, **{name: loaded[name] for name in columns})
        assert_same_result(actual, result)
        assert actual.pair(subgroup=True).pvalue == pytest.approx(result.pair(subgroup=True).pvalue)

    def test_random_splits_allow_unequal_test_counts(self):
        result = skc.compare(
            make_classifiers(), X, y, cv=ShuffleSplit(40, test_size=0.3, random_state=0)
        )
        oof = get_predictions(result)
        frames = (
            pd.DataFrame({"y": y, **{m: oof[m][split] for m in oof}}).iloc[test].assign(split=split)
            for split, (_, test) in enumerate(result.splits)
        )
        assert_same_result(compare_table(pd.concat(frames).reset_index(names="id")), result)

    def test_single_test_set_accepts_ids(self):
        y_true, predictions = make_regression_predictions()
        ids = np.arange(200)[::-1]
        expected = skc.compare_predictions(y_true, predictions)
        assert_same_result(skc.compare_predictions(y_true, predictions, rows=ids), expected)

    @pytest.mark.parametrize("folds", ["split", "fold"])
    @pytest.mark.parametrize(
        ("corrupt", "message"),
        [
            (lambda t: t.assign(y=t.y.where(t.index != 0, 1 - t.y)), "disagree about id .*y_true"),
            (lambda t: t.drop(200), "repeats contain different ids"),
            (
                lambda t: t.assign(id=t.id.where(t.index != 200, 999)),
                "repeats contain different ids",
            ),
            (lambda t: t.assign(id=t.id + 20 * t.repeat), "repeats contain different ids"),
            (lambda t: pd.concat([t, t[:1]]), "repeats contain different ids"),
            (lambda t: t.assign(id=t.index), "as rows= an id that a sample has in every repeat"),
            (lambda t: t.assign(lda=t.lda.where(t.index != 300)), "is nan at row 300"),
        ],
    )
    def test_inconsistent_rows_raise(self, result, corrupt, message, folds):
        table = corrupt(as_table(result, y))
        with pytest.raises(ValueError, match=message):
            compare_table(table, cv=table[folds], scoring=result.metrics)

    @pytest.mark.parametrize(
        ("cv", "message"),
        [(None, "ids in rows occur several times"), (REPEATED, "fold of each row")],
    )
    def test_fold_column_is_required(self, result, cv, message):
        with pytest.raises(ValueError, match=message):
            compare_table(as_table(result, y), cv=cv)

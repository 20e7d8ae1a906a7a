"""Detection of stacked repeats in out-of-fold predictions, and backtests in any sample order."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import model_selection as splitters

import skcompare as skc
from tests.helpers import (
    get_values,
    make_label_predictions,
    make_regression_data,
    make_regression_predictions,
    make_regressors,
)


def stack_repeats(data, n_folds, n_repeats, reuse_fold_ids=False):
    """Return a table with one row per repeat and sample, sorted by fold."""
    y, predictions = data
    is_discrete = y.dtype.kind == "i"
    splitter_class = splitters.RepeatedStratifiedKFold if is_discrete else splitters.RepeatedKFold
    parts = []
    for split_index, (_, test) in enumerate(
        splitter_class(n_splits=n_folds, n_repeats=n_repeats, random_state=0).split(y, y)
    ):
        part = pd.DataFrame({"y": y, **predictions}).iloc[test]
        fold = split_index % n_folds if reuse_fold_ids else split_index
        parts.append(part.assign(row=test, repeat=split_index // n_folds, fold=fold))
    return pd.concat(parts)


def compare_table(table, **options):
    return skc.compare_predictions(table.y, table[["a", "b"]], **{"cv": table.fold} | options)


BALANCED = np.arange(150) // 50
STACKED = {
    "continuous": stack_repeats(make_regression_predictions(), 5, 5),
    "continuous, shuffled, reused fold ids": stack_repeats(
        make_regression_predictions(), 5, 2, True
    ).sample(frac=1, random_state=0),
    "classes, shuffled": stack_repeats(make_label_predictions(), 5, 5).sample(
        frac=1, random_state=0
    ),
    "classes, shuffled, reused fold ids": stack_repeats(
        make_label_predictions(203), 5, 3, True
    ).sample(frac=1, random_state=0),
    "balanced classes, two repeats": stack_repeats(
        (BALANCED, {"a": BALANCED, "b": 0 * BALANCED}), 5, 2
    ),
    "classes, two repeats, shuffled": stack_repeats(make_label_predictions(), 5, 2).sample(
        frac=1, random_state=0
    ),
    "classes, two repeats": stack_repeats(make_label_predictions(203), 5, 2),
    "classes, reused fold ids": stack_repeats(make_label_predictions(), 5, 3, True),
    "classes, sorted by repeat": stack_repeats(make_label_predictions(), 5, 2, True).sort_values(
        ["repeat", "row"]
    ),
    "classes, sorted by sample": stack_repeats(make_label_predictions(), 5, 2, True).sort_values(
        ["row", "repeat"]
    ),
}


@pytest.mark.parametrize("table", STACKED.values(), ids=STACKED)
def test_stacked_repeats_raise_unlike_single_repeat(table):
    table = table.reset_index(drop=True)
    with pytest.raises(ValueError, match="Repeats of cross-validation are not independent samples"):
        compare_table(table)
    assert "5-fold" in str(compare_table(table[table.repeat == 0]))


@pytest.mark.parametrize(
    "template", ["Fold{fold}.Rep{repeat}", "Rep{repeat}.Fold{fold}", "s{split}"]
)
def test_stacked_repeats_with_text_folds_raise(template):
    table = STACKED["classes, shuffled"].reset_index(drop=True)
    names = [
        template.format(split=split, repeat=split // 5, fold=split % 5) for split in table.fold
    ]
    with pytest.raises(ValueError, match="25 folds may be 5 repeats"):
        compare_table(table, cv=names)


def test_many_folds_of_one_repeat_are_accepted():
    rng = np.random.default_rng(0)
    y, sites = rng.permutation(240) % 2, rng.choice(list("abcdefghijkl"), 240)
    result = skc.compare_predictions(y, {"a": y, "b": np.roll(y, 1)}, cv=sites)
    assert len(result.splits) == 12


def test_duplicate_index_raises_without_cv():
    with pytest.raises(ValueError, match="1,000 rows have only 200 different keys"):
        compare_table(STACKED["classes, shuffled"], cv=None)
    with pytest.raises(ValueError, match="1,000 rows have only 200 different keys"):
        compare_table(STACKED["classes, shuffled"].set_index(["repeat", "row"]), cv=None)


@pytest.mark.parametrize(("n_folds", "by_fold"), [(2, 0), (2, 1), (5, 0), (5, 1), (10, 0)])
@pytest.mark.parametrize("y", [np.arange(300) % 2, np.arange(300) // 100, np.arange(300) % 30])
def test_single_repeat_of_balanced_classes_is_accepted(y, by_fold, n_folds):
    table = stack_repeats((y, {"a": y, "b": np.roll(y, 1)}), n_folds, 1)
    table = table.set_index(table.groupby("fold").cumcount()) if by_fold else table.sort_index()
    expected = compare_table(table, cv=splitters.PredefinedSplit(table.fold), scoring="accuracy")
    assert compare_table(table, scoring="accuracy").pair() == expected.pair()


def test_ambiguous_integer_cv_raises():
    y, labels = make_label_predictions(n_classes=3)
    with pytest.raises(ValueError, match="cross_val_predict ignores groups"):
        skc.compare_predictions(y, labels, cv=5, groups=np.arange(200) // 4)
    with pytest.raises(ValueError, match="StratifiedKFold for classifiers and KFold for regress"):
        skc.compare_predictions(y, labels, cv=5, scoring="neg_mean_absolute_error")


def test_arrow_nulls_are_accepted_for_untested_samples():
    (y, predictions), cv = make_regression_predictions(), splitters.TimeSeriesSplit(4)
    columns = {model: pa.array([None] * 40 + list(p[40:])) for model, p in predictions.items()}
    expected = skc.compare_predictions(y, predictions, cv=cv).pair()
    assert skc.compare_predictions(y, pa.table(columns), cv=cv).pair() == expected


def measure_peak_megabytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_ignores_fold_count_and_id_length():
    y, labels = make_label_predictions(3000)
    assert (
        measure_peak_megabytes(lambda: skc.compare_predictions(y, labels, cv=np.arange(3000))) < 9
    )
    ids = [f"document {row // 2}" for row in range(2999)] + ["x" * 20_000]
    assert measure_peak_megabytes(lambda: skc.compare_predictions(y, labels, groups=ids)) < 9


class TestBacktest:
    X, y = make_regression_data(240)
    month = np.arange(240) // 4

    def compare_in_order(self, order):
        month = self.month[order]
        cv = [(month < start, (start <= month) & (month < start + 8)) for start in range(20, 60, 8)]
        return skc.compare(make_regressors(), self.X[order], self.y[order], cv=cv), cv

    @pytest.mark.parametrize(
        "order", [np.argsort(np.arange(240) % 4), np.arange(240)[::-1]], ids=["series", "reversed"]
    )
    def test_time_order_is_detected_in_unsorted_panel(self, order):
        (expected, _), (actual, cv) = (
            self.compare_in_order(np.arange(240)),
            self.compare_in_order(order),
        )
        assert "5 splits in time order" in str(expected)
        for result in (actual, skc.compare_scores(actual.scores(), cv=cv)):
            assert result.interval == pytest.approx(expected.interval)

    def test_sample_size_advice_includes_untested_samples(self):
        y, predictions = make_regression_predictions(200, seed=1)
        predictions["b"] = y + 1.2 * (predictions["b"] - y)
        result = skc.compare_predictions(
            y, predictions, cv=splitters.TimeSeriesSplit(2, test_size=20)
        )
        n_tested = skc.required_test_size(result)
        expected = {"size": float(f"{5 * n_tested:.2g}"), "unit": "row", "is_test_set": False}
        assert get_values(result, "increase_sample_size") == expected

    def test_duplicate_forecast_dates_raise(self):
        y, predictions = make_regression_predictions()
        dates = pd.date_range("2020", periods=100).repeat(2)
        with pytest.raises(ValueError, match="one series in time order"):
            skc.compare_predictions(
                pd.Series(y, dates), predictions, scoring="neg_mean_squared_error", horizon=1
            )


def test_text_fold_id_marks_untested_samples():
    y, predictions = make_label_predictions()
    fold_ids = np.arange(len(y)) % 7 - 1
    np.random.default_rng(0).shuffle(fold_ids)
    result = skc.compare_predictions(y, predictions, cv=fold_ids.astype(str))
    assert result.pair().n_rows == np.sum(fold_ids >= 0)

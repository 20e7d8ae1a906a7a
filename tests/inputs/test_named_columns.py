"""Matching of the columns of prediction frames to classes, outputs and models."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, log_loss, r2_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

import skcompare as skc
from tests.helpers import (
    FOLDS,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
)

y, PROBABILITIES = make_probability_predictions()
TEXT_LABELS = np.array(["cat", "dog"])
AUC = pytest.approx(roc_auc_score(y, PROBABILITIES["a"][:, 1]))


def compute_auc(y_true, transform, **options):
    predictions = {model: transform(table[:, 1]) for model, table in PROBABILITIES.items()}
    return skc.compare_predictions(y_true, predictions, scoring="roc_auc", **options).pair().score_a


def round_trip_csv(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("y_true", "second", "first"),
    [
        (y, "1", "0"),
        (1.0 * y, "1", "0"),
        (y, "p_1.0", "p_0.0"),
        (y == 1, "1", "0"),
        (y, "True", "False"),
        (TEXT_LABELS[y], "Dog", "Cat"),
        (TEXT_LABELS[y], "P(dog)", "P(cat)"),
        (TEXT_LABELS[y], "proba_1", "proba_0"),
    ],
)
def test_columns_match_classes_by_name(frame, y_true, second, first):
    assert compute_auc(y_true, lambda p: frame({second: p, first: 1 - p})) == AUC


@pytest.mark.parametrize(
    ("transform", "options", "message"),
    [
        (lambda p: pd.DataFrame({"yes": p, "no": 1 - p}), {}, "'yes' and 'no', do not match"),
        (lambda p: round_trip_csv(pd.DataFrame({"p": p})), {}, "may hold ids"),
        (lambda p: np.column_stack([np.arange(200), p]), {}, "may hold ids"),
        (lambda p: np.column_stack([p, p**2]), {}, "do not sum to 1"),
        (
            lambda p: np.log(np.column_stack([p, p**2])),
            {},
            "Both columns .* increase with one class",
        ),
        (lambda p: {0: 1 - p, 1: p}, {}, "classes and not training runs"),
        (lambda p: {"y_true": y, "y_pred": p}, {}, "must be seeds"),
        (lambda p: pd.DataFrame(np.c_[p, 1 - p]), {"labels": [1, 0]}, "in another order"),
    ],
)
def test_unmatched_columns_raise(transform, options, message):
    with pytest.raises(ValueError, match=message):
        compute_auc(y, transform, **options)


@pytest.mark.parametrize(
    ("y_true", "transform"),
    [
        (y, lambda p: pd.DataFrame({"proba_0": 1 - p})),
        (y, lambda p: pd.Series(1 - p, name="p0")),
        (TEXT_LABELS[y], lambda p: pd.Series(1 - p, name="Cat")),
        (TEXT_LABELS[y], lambda p: pl.DataFrame({"P(cat)": 1 - p})),
        (TEXT_LABELS[y], lambda p: pl.DataFrame({"dog": p, "cat": 1 - p}).to_struct()),
        (TEXT_LABELS[y], lambda p: pd.DataFrame({"prob_dog": p, "cat_prob": 1 - p})),
        (np.array(["non-toxic", "toxic"])[y], lambda p: pd.DataFrame({"non-toxic": 1 - p})),
    ],
)
def test_column_name_overrides_pos_label(y_true, transform):
    assert compute_auc(y_true, transform, pos_label=np.unique(y_true).tolist()[1]) == AUC


def test_ambiguous_column_order_raises():
    y_true = pd.Categorical.from_codes(y, ["low", "high"], ordered=True)
    assert compute_auc(y_true, lambda p: np.c_[p, 1 - p]) == AUC
    with pytest.raises(ValueError, match="or the order of y's categories"):
        compute_auc(y_true, lambda p: np.c_[1 - p, p])
    assert compute_auc(y_true, lambda p: np.c_[1 - p, p], labels=["low", "high"]) == AUC


def test_labels_assigns_classes_to_unmatched_columns():
    assert compute_auc(y, lambda p: pd.DataFrame({"yes": p, "no": 1 - p}), labels=[1, 0]) == AUC


def test_log_probabilities_are_converted():
    logs = {model: {"predict_log_proba": np.log(table)} for model, table in PROBABILITIES.items()}
    result = skc.compare_predictions(y, logs, scoring="neg_log_loss")
    assert result.pair().score_a == pytest.approx(-log_loss(y, PROBABILITIES["a"]))


def test_outputs_match_by_name():
    y_true = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["u", "v"])
    predictions = {"a": (y_true + 0.1)[["v", "u"]].add_prefix("pred_"), "b": y_true + 0.5}
    expected = r2_score(y_true, y_true + 0.1)
    assert skc.compare_predictions(y_true, predictions).pair().score_a == pytest.approx(expected)
    with pytest.raises(ValueError, match="'w' and 'z', do not match 'u' and 'v'"):
        skc.compare_predictions(y_true, predictions | {"a": y_true.set_axis(["w", "z"], axis=1)})


@pytest.mark.parametrize("column_name", ["y_true", "Survived", "fold", "PassengerId", "weight"])
def test_non_model_column_raises(column_name):
    y, labels = make_label_predictions()
    columns = {"fold": np.arange(200) % 2, "PassengerId": np.arange(200) + 9, "weight": y / 2}
    frame = pd.DataFrame(labels | {column_name: columns.get(column_name, y)})
    with pytest.raises(ValueError, match=f"infer the models: '{column_name}' .* 'a' and 'b'"):
        skc.compare_predictions(y, frame)


GRADES = ["none", "mild", "moderate", "severe"]
ORDERED = {
    "pandas": lambda codes: pd.Series(pd.Categorical.from_codes(codes, GRADES, ordered=True)),
    "polars": lambda codes: pl.Series(np.take(GRADES, codes), dtype=pl.Enum(GRADES)),
    "arrow": lambda codes: pa.array(pd.Categorical.from_codes(codes, GRADES, ordered=True)),
}


@pytest.mark.parametrize("make_ordered", ORDERED.values(), ids=ORDERED)
class TestOrderedCategories:
    def test_kappa_and_classes_follow_category_order(self, make_ordered):
        y, labels = make_label_predictions(n_classes=4)
        predictions = {model: make_ordered(codes) for model, codes in labels.items()}
        result = skc.compare_predictions(
            make_ordered(y), predictions, scoring="cohen_kappa_quadratic", per_class=True
        )
        expected = cohen_kappa_score(y, labels["a"], weights="quadratic")
        assert result.pair().score_a == pytest.approx(expected)
        assert result.to_frame().label.tolist() == [None, *GRADES]

    def test_cross_validation_follows_category_order(self, make_ordered):
        X, y = make_classification_data(160, 4)
        result = skc.compare(
            make_classifiers(), X, make_ordered(y), cv=FOLDS, scoring="cohen_kappa_quadratic"
        )
        predicted = cross_val_predict(make_classifiers()["lda"], X, y, cv=FOLDS)
        expected = [
            cohen_kappa_score(y[test], predicted[test], weights="quadratic")
            for _, test in FOLDS.split(X)
        ]
        np.testing.assert_allclose(result.scores()["lda"], expected)

    def test_scores_rank_by_category_order(self, make_ordered):
        codes = (4 * PROBABILITIES["a"][:, 1]).astype(int)
        predictions = {"grade": make_ordered(codes), "marker": PROBABILITIES["b"][:, 1]}
        result = skc.compare_predictions(y, predictions, scoring="roc_auc")
        assert result.pair().score_a == pytest.approx(roc_auc_score(y, codes))


def test_quadratic_kappa_rejects_unordered_text():
    y, labels = make_label_predictions(n_classes=4)
    predictions = {model: np.take(GRADES, codes) for model, codes in labels.items()}
    with pytest.raises(ValueError, match="needs the order of the classes"):
        skc.compare_predictions(np.take(GRADES, y), predictions, scoring="cohen_kappa_quadratic")


CLASSES = np.array(["ant", "bee", "cat"])
Y_MULTI, PROBABILITIES_MULTI = make_probability_predictions(n_classes=3)


@settings(max_examples=150)
@given(
    order=st.permutations(range(3)),
    template=st.sampled_from(["{}", "p_{}", "P({})", "{} probability", "Pr {}"]),
    case=st.sampled_from([str, str.upper, str.title]),
    extra_name=st.sampled_from([None, "id", "Unnamed: 0", "prediction"]),
    is_misspelled=st.booleans(),
    make_frame=st.sampled_from([pd.DataFrame, pl.DataFrame, pa.table]),
)
def test_modified_probability_frame_matches_or_raises(
    order, template, case, extra_name, is_misspelled, make_frame
):
    names = ["ant", "wasp" if is_misspelled else "bee", "cat"]
    column_names = [case(template.format(name)) for name in names]
    extra = {extra_name: np.arange(200)} if extra_name else {}
    frames = {
        m: make_frame({column_names[i]: t[:, i] for i in order} | extra)
        for m, t in PROBABILITIES_MULTI.items()
    }
    if extra_name or is_misspelled:
        with pytest.raises(ValueError, match="do not match the classes") as error:
            skc.compare_predictions(CLASSES[Y_MULTI], frames, scoring="neg_log_loss")
        assert f"'{extra_name or column_names[1]}'" in str(error.value)
    else:
        pair = skc.compare_predictions(CLASSES[Y_MULTI], frames, scoring="neg_log_loss").pair()
        assert pair.score_a == pytest.approx(-log_loss(Y_MULTI, PROBABILITIES_MULTI["a"]))


@settings(max_examples=100)
@given(
    extra_names=st.lists(st.sampled_from(["ID", "Fold", "target", "row", "Klasse"]), unique=True),
    random=st.randoms(use_true_random=False),
    make_frame=st.sampled_from([pd.DataFrame, pl.from_pandas, round_trip_csv]),
)
def test_modified_label_frame_matches_or_raises(extra_names, random, make_frame):
    y, labels = make_label_predictions()
    columns = {"ID": np.arange(200), "row": np.arange(200), "Fold": np.arange(200) % 5}
    frame = pd.DataFrame(
        labels | {column_name: columns.get(column_name, y) for column_name in extra_names}
    )
    rows = np.random.default_rng(random.randrange(99)).permutation(200)
    frame = make_frame(frame.loc[rows, random.sample(list(frame), frame.shape[1])])
    if extra_names:
        with pytest.raises(ValueError, match=f"infer the models: '({'|'.join(extra_names)})'"):
            skc.compare_predictions(y[rows], frame)
    else:
        actual = skc.compare_predictions(y[rows], frame).pair("a", "b")
        assert actual.table == skc.compare_predictions(y, labels).pair().table

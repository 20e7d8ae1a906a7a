"""The accepted formats of a survival target."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression, Ridge

import skcompare as skc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 2))
FRAME = pd.DataFrame({"event": RNG.random(80) < 0.6, "time": np.exp(RNG.normal(-X[:, 0]))})
RECORDS = np.asarray(FRAME.to_records(index=False))
RISKS = {"a": X[:, 0], "b": X[:, 1]}
FORMATS = {
    "pandas": FRAME,
    "time first": FRAME[["time", "event"]],
    "integer event": FRAME.astype({"event": int}),
    "nullable": FRAME.convert_dtypes(),
    "polars": pl.from_pandas(FRAME),
    "arrow": pa.table(FRAME),
    "integer records": FRAME.astype({"event": int}).to_records(index=False),
}


class RiskModel(BaseEstimator):
    """Estimator that predicts one column of X, and requires scikit-survival records as y."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        assert y.dtype == RECORDS.dtype
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X):
        return X[:, self.column]


MODELS = {"a": RiskModel(0), "b": RiskModel(1)}


@pytest.mark.parametrize("y", FORMATS.values(), ids=FORMATS)
def test_every_format_matches_records(y):
    result = skc.compare_predictions(y, RISKS, scoring="c_index")
    assert result.pair() == skc.compare_predictions(RECORDS, RISKS).pair()
    expected = skc.compare(MODELS, X, RECORDS, repeats=1).pair()
    assert (
        skc.compare(MODELS, X, y, scoring=["c_index"], repeats=1).pair().pvalue == expected.pvalue
    )
    comparator = skc.ComparatorCV(MODELS, scoring="c_index", repeats=1).fit(X, y)
    assert comparator.best_estimator_.column == 0


@pytest.mark.parametrize("y", FORMATS.values(), ids=FORMATS)
def test_every_format_accepts_sample_ids(y):
    options = {"cv": np.arange(80) % 4, "rows": np.arange(80), "scoring": "c_index"}
    expected = skc.compare_predictions(RECORDS, RISKS, **options).pair()
    assert skc.compare_predictions(y, RISKS, **options).pair() == expected


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (FRAME.assign(event=FRAME.event + 1), "Cannot identify the event and the time"),
        (FRAME.assign(time="late"), "Cannot identify the event and the time"),
        (FRAME.rename(columns={"event": "Censored"}), "'Censored' of y may mark censored"),
        (FRAME.assign(time=FRAME.time.mask(FRAME.index == 3)), "'time' of y is nan at row 3"),
    ],
)
def test_invalid_frame_raises(y, message):
    with pytest.raises(ValueError, match=message):
        skc.compare_predictions(y, RISKS, scoring="c_index")


def test_misaligned_index_raises():
    weights = pd.Series(np.arange(80.0))[::-1]
    with pytest.raises(ValueError, match="indexes of y and sample_weight disagree"):
        skc.compare(MODELS, X, FRAME, scoring="c_index", sample_weight=weights)
    with pytest.raises(ValueError, match="indexes of y_true and sample_weight disagree"):
        skc.compare_predictions(FRAME, RISKS, scoring="c_index", sample_weight=weights)


def test_frame_without_scoring_advises_c_index():
    with pytest.raises(ValueError, match="pass scoring='c_index'"):
        skc.compare_predictions(FRAME, RISKS)


def test_frame_without_c_index_is_multi_output():
    assert skc.compare([LinearRegression(), Ridge()], X, FRAME, cv=3).metrics == ("r2",)

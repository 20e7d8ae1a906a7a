"""ROC, precision-recall, calibration and decision curves, as read from the plotted artists."""

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import expit
from sklearn.metrics import precision_recall_curve, roc_curve

import skcompare as skc
from tests.helpers import (
    FOLDS,
    MARKUP_NAMES,
    ColumnClassifier,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
    make_regression_predictions,
)

KINDS = "roc", "precision_recall", "calibration", "decision"
y, PROBABILITIES = make_probability_predictions(400)
RISKS = {model: probabilities[:, 1].round(2) for model, probabilities in PROBABILITIES.items()}
RESULT = skc.compare_predictions(y, RISKS, scoring="roc_auc")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def get_band_limits(ax, index, x):
    vertices = np.vstack([path.vertices for path in ax.collections[index].get_paths()])
    limits = vertices[vertices[:, 0] == x, 1]
    return limits.min(), limits.max()


def test_roc_curve_matches_sklearn():
    rates, actual = RESULT.plot("roc").lines[0].get_data()
    fpr, tpr, _ = roc_curve(y, RISKS["a"], drop_intermediate=False)
    assert actual == pytest.approx(np.interp(rates, fpr, tpr))


def test_binary_score_roc_area_matches_auc():
    binary_scores = {model: (risk > 0.5) * 1.0 for model, risk in RISKS.items()}
    result = skc.compare_predictions(y, binary_scores, scoring="roc_auc")
    rates, actual = result.plot("roc").lines[0].get_data()
    assert np.trapezoid(actual, rates) == pytest.approx(result.summary()["a"].mean, abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_five_groups_give_a_confidence_band(kind):
    grouped = skc.compare_predictions(y, RISKS, scoring="roc_auc", groups=np.arange(400) % 5)
    panel = grouped.plot(kind).figure.axes[-1]
    assert np.ptp(get_band_limits(panel, 0, panel.lines[-1].get_xdata()[20])) > 0


def test_precision_recall_curve_matches_sklearn():
    recalls, actual = RESULT.plot("precision_recall").lines[1].get_data()
    precision, recall, _ = precision_recall_curve(y, RISKS["b"])
    assert actual == pytest.approx(
        [precision[recall >= min_recall - 1e-9][-1] for min_recall in recalls]
    )


@pytest.mark.parametrize("cv", [None, FOLDS])
def test_decision_band_matches_net_benefit_interval(cv):
    options = {"cv": cv, "sample_weight": 1 + np.arange(400) % 3, "alpha": 0.1}
    ax = skc.compare_predictions(y, RISKS, scoring="roc_auc", **options).plot("decision")
    threshold = ax.lines[0].get_xdata()[20]
    point = skc.compare_predictions(y, RISKS, scoring=skc.metrics.net_benefit(threshold), **options)
    assert get_band_limits(ax, 1, threshold) == pytest.approx(point.summary()["b"].interval)
    assert get_band_limits(ax.figure.axes[1], 0, threshold) == pytest.approx(point.interval)


def test_calibration_curve_recovers_true_risks():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, 20_000)
    risks = {"true": expit(logits), "too high": expit(logits + 1)}
    outcomes = rng.random(20_000) < risks["true"]
    ax = skc.compare_predictions(outcomes, risks, scoring="neg_log_loss").plot("calibration")
    (x, calibrated), (_, too_high) = (line.get_data() for line in ax.lines[:2])
    assert np.nanmax(np.abs(calibrated - x)) < 0.02
    assert np.nanmax(np.abs(too_high - expit(np.log(x / (1 - x)) - 1))) < 0.03


@pytest.mark.parametrize("kind", KINDS)
def test_pos_label_can_be_first_class(kind):
    labels = np.array(["well", "ill"])[y]
    actual = skc.compare_predictions(labels, RISKS, scoring="roc_auc", pos_label="ill").plot(kind)
    np.testing.assert_allclose(actual.lines[0].get_ydata(), RESULT.plot(kind).lines[0].get_ydata())


@pytest.mark.parametrize("kind", KINDS)
def test_plot_uses_given_axes_and_escapes_names(kind):
    models = dict(
        zip(
            ["_hidden", *MARKUP_NAMES[:2]],
            [*make_classifiers().values(), make_classifiers()["lda"]],
            strict=True,
        )
    )
    result = skc.compare(models, *make_classification_data(300), cv=FOLDS)
    figure, (left, right) = pyplot.subplots(1, 2)
    assert result.plot(kind, ax=left) is left
    assert len(figure.axes) == 2
    result.plot(kind, ax=right, pair=("_hidden", MARKUP_NAMES[0]))
    figure.canvas.draw()
    assert figure.axes[2].get_title() == r"_hidden minus cost_\$5 & 10% <b>#1"
    assert right.get_legend().get_texts()[0].get_text().startswith("_hidden")


def test_constant_model_has_no_calibration_curve():
    risks = {"constant": np.full(400, 0.5), "b": RISKS["b"]}
    ax = skc.compare_predictions(y, risks, scoring="neg_log_loss").plot("calibration")
    assert np.isnan(ax.lines[0].get_ydata()).all()
    assert np.isfinite(ax.lines[1].get_ydata()).any()


@pytest.mark.parametrize(
    ("make_result", "message"),
    [
        (
            lambda: skc.compare_predictions(*make_regression_predictions()),
            "predictions of two classes",
        ),
        (
            lambda: skc.compare_predictions(*make_label_predictions(n_classes=3)),
            "predictions of two classes",
        ),
        (lambda: skc.compare_cases(RISKS), "predictions of two classes"),
        (
            lambda: skc.compare([ColumnClassifier(0), ColumnClassifier(1)], np.c_[y, y], y),
            "needs probabilities",
        ),
        (lambda: skc.compare_predictions(y + 1, PROBABILITIES, scoring="roc_auc"), "pos_label=2"),
    ],
)
def test_unsupported_curve_raises_with_requirement(make_result, message):
    with pytest.raises(ValueError, match=message):
        make_result().plot("decision")


@pytest.mark.parametrize("kind", KINDS)
def test_run_counts_can_differ_between_models(kind):
    """Two identical runs must give the same curve as a single run."""
    runs = RISKS | {"a": {0: RISKS["a"], 1: RISKS["a"]}}
    actual = skc.compare_predictions(y, runs, scoring="roc_auc").plot(kind)
    for line, expected in zip(actual.lines, RESULT.plot(kind).lines, strict=True):
        np.testing.assert_allclose(line.get_xydata(), expected.get_xydata(), atol=0.05)

"""Tests of the plots, by inspection of their matplotlib artists."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import skcompare as skc
from skcompare._report.plots.rank_diagram import find_tied_cliques, find_tied_spans
from tests.helpers import (
    MARKUP_NAMES,
    make_classification_data,
    make_classifiers,
    make_dataset_scores,
    make_example_results,
    make_label_predictions,
)

RESULTS = make_example_results(MARKUP_NAMES)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def get_row_labels(ax):
    """Return the y tick labels of `ax`, unwrapped and unescaped."""
    return [
        " ".join(label.get_text().replace(r"\$", "$").split()) for label in ax.get_yticklabels()
    ]


def assert_readable(ax):
    """Assert that no two texts of `ax` overlap, and that all are inside the figure."""
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    ticks = [tick for tick in ax.get_xticklabels() if low <= tick.get_position()[0] <= high]
    low, high = sorted(ax.get_ylim())
    ticks += [tick for tick in ax.get_yticklabels() if low <= tick.get_position()[1] <= high]
    texts = [ax.title, ax.xaxis.label, ax.yaxis.label, *ticks, *ax.texts]
    texts += ax.get_legend().get_texts() if ax.get_legend() else []
    boxes = [(text.get_text(), text.get_window_extent()) for text in texts if text.get_text()]
    assert [
        (a, b) for (a, box_a), (b, box_b) in combinations(boxes, 2) if box_a.overlaps(box_b)
    ] == []
    figure_box = ax.figure.bbox.padded(1)
    assert [
        text
        for text, box in boxes
        if not (figure_box.contains(*box.min) and figure_box.contains(*box.max))
    ] == []


@pytest.mark.parametrize("kind", ["differences", "scores", "matrix", "distribution", "ranks"])
@pytest.mark.parametrize("n_models", [2, 8, 20])
@pytest.mark.parametrize(
    "prefix", ["m", "HistGradientBoostingClassifier(learning_rate=0.05, depth) "]
)
@pytest.mark.slow
def test_labels_never_overlap(kind, n_models, prefix):
    table = make_dataset_scores(30, step=0.003, names=[f"{prefix}{i}" for i in range(n_models)])
    assert_readable(skc.compare_datasets(table, margin=0.005).plot(kind))


@pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)
@pytest.mark.parametrize("kind", ["auto", "distribution"])
def test_default_and_distribution_plots_are_readable(result, kind):
    assert_readable(result.plot(kind))


def test_differences_plot_shows_intervals_and_margin():
    result = skc.compare_scores(make_dataset_scores(10, 2), cv=10, margin=0.004)
    _, user_ax = pyplot.subplots()
    ax = result.plot(ax=user_ax)
    assert ax is user_ax
    pair = result.pair(list(result.summary())[1], result.best)
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx(pair.interval)
    assert ax.lines[-2].get_xdata() == [pair.difference]
    band = ax.patches[0].get_extents().transformed(ax.transData.inverted())
    assert band.intervalx == pytest.approx([-0.004, 0.004])


def test_outlier_does_not_extend_x_axis():
    table = make_dataset_scores(10, 3, step=0.001)
    result = skc.compare_scores(table | {"outlier": table["m0"] - 0.5}, cv=10)
    assert np.ptp(result.plot().get_xlim()) < 0.1


@given(st.sets(st.sampled_from(list(combinations(range(5), 2)))))
def test_spans_cover_exactly_the_tied_pairs(ties):
    spans = find_tied_spans(range(5), lambda *pair: pair in ties)
    is_possible = all(set(combinations(range(a, b + 1), 2)) <= ties for a, b in ties)
    assert (spans is not None) == is_possible
    if is_possible:
        assert {pair for a, b in spans for pair in combinations(range(a, b + 1), 2)} == ties


@pytest.mark.parametrize("n_models", [2, 9])
def test_slice_plots_are_readable(n_models):
    y, _ = make_label_predictions(200, 3)
    predictions = {f"m{i}": np.where(np.arange(200) % (i + 3), y, 0) for i in range(n_models)}
    result = skc.compare_predictions(y, predictions, per_class=True, by=np.arange(200) // 100)
    for kind in ("classes", "subgroups"):
        assert_readable(result.plot(kind))


def test_time_plot_shows_scores_and_times():
    result = skc.compare(make_classifiers(), *make_classification_data(), cv=3)
    points = [tuple(xy) for line in result.plot("time").lines for xy in line.get_xydata()]
    assert {(summary.fit_time, summary.mean) for summary in result.summary().values()} <= set(
        points
    )


def test_model_names_are_drawn_literally():
    result = RESULTS["folds"]
    assert get_row_labels(result.plot("scores")) == list(result.summary())


def test_lines_connect_only_paired_scores():
    by_split = np.transpose([RESULTS["folds"].scores()[m] for m in RESULTS["folds"].summary()])
    np.testing.assert_array_equal(
        [line.get_xdata() for line in RESULTS["folds"].plot("scores").lines[:10]], by_split
    )
    assert {line.get_linestyle() for line in RESULTS["runs"].plot("scores").lines} == {"None"}


def test_matrix_verdicts_refer_to_row_model():
    result = skc.compare_scores(make_dataset_scores(10, 3, step=0.1), cv=10)
    markers = {
        line.get_label(): line.get_xydata().round().tolist() for line in result.plot("matrix").lines
    }
    assert sorted(markers["better"]) == [[1, 0], [2, 0], [2, 1]]


def test_mcnemar_rows_belong_to_first_model():
    result = skc.compare_predictions(*make_label_predictions())
    ax = result.plot("mcnemar", pair=("b", "a"))
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("b", "a")
    assert {t.get_position(): int(t.get_text()) for t in ax.texts}[
        1, 0
    ] == result.pair().table.only_b
    assert_readable(ax)


@pytest.mark.parametrize(("test", "factor"), [("bootstrap", 1), ("permutation", 0)])
def test_distribution_is_centered_on_expected_value(test, factor):
    result = skc.compare_predictions(*make_label_predictions(2000), test=test)
    bars = result.plot("distribution").patches
    center = np.average(
        [bar.get_center()[0] for bar in bars], weights=[b.get_height() for b in bars]
    )
    assert center == pytest.approx(factor * result.difference, abs=0.002)


def get_connected_pairs(ax):
    """Return the pairs of models that factor a bar in the row-based rank diagram on `ax`."""
    bars = [line.get_ydata() for line in ax.lines if line.get_gid() == "tie"]
    return {
        frozenset(get_row_labels(ax)[row] for row in pair)
        for bar in bars
        for pair in combinations(bar, 2)
    }


def test_rank_diagram_connects_nonadjacent_models():
    # The negative differences a - b and b - c are of medium rank, but their sum a - c has the
    # largest magnitude, so the signed-rank test of a and c is not significant.
    rows = np.repeat([[3.1, 0.1, 0], [3.1, 3, 0], [0, 2, 4]], [38, 37, 25], axis=0)
    result = skc.compare_datasets(dict(zip("abc", rows.T, strict=True)))
    assert [summary.mean_rank for summary in result.summary().values()] == [1.5, 2, 2.5]
    assert result.to_frame().verdict.tolist() == ["better", "inconclusive", "better"]
    assert get_connected_pairs(result.plot()) == {frozenset("ac")}


def test_rank_diagram_connects_only_baseline_pairs():
    result = skc.compare_datasets(make_dataset_scores(step=0.001), baseline="m1")
    assert get_connected_pairs(result.plot()) == {
        frozenset(["m1", other]) for other in ("m0", "m2", "m3")
    }


@given(st.sets(st.sampled_from(list(combinations(range(7), 2)))))
def test_cliques_cover_exactly_the_tied_pairs(ties):
    cliques = find_tied_cliques(7, lambda i, j: (i, j) in ties)
    assert {pair for clique in cliques for pair in combinations(clique, 2)} == ties


@pytest.mark.parametrize(
    ("design", "kind", "message"),
    [
        ("folds", "ranks", "compare_datasets"),
        ("folds", "mcnemar", "one test set"),
        ("test set", "scores", "one score for each model"),
        ("folds", "matrx", "Did you mean 'matrix'"),
    ],
)
def test_unsupported_plot_kind_raises(design, kind, message):
    with pytest.raises(ValueError, match=message):
        RESULTS[design].plot(kind)


def test_time_plot_merges_labels_and_counts_models():
    table = {"a": 0.9, "b": 0.8999, "c": 0.5, "d": 0.4}
    offsets = np.tile([0.01, -0.01], 5)
    outputs = {
        model: {"test_score": score + offsets, "fit_time": [1] * 10, "score_time": [0] * 10}
        for model, score in table.items()
    }
    ax = skc.compare_scores(outputs, cv=10).plot("time", max_models=3)
    assert [text.get_text() for text in ax.texts] == ["1, 2", "3"]
    assert "(3 of 4 models)" in " ".join(ax.get_title().split())

"""The plot of score against parameter, by inspection of its matplotlib artists."""

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.model_selection import KFold, ParameterGrid

import skcompare as skc
from tests.helpers import (
    MARKUP_NAMES,
    compare_candidates,
    compare_losses_as_search,
    make_dataset_scores,
)
from tests.report.test_plots import assert_readable

GRID = ParameterGrid({"svc__C": [1, 10, 100], "depth": [2, 4, 6]})
RESULT = compare_candidates(GRID, lambda svc__C, depth: depth - abs(np.log10(svc__C) - 1))


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def get_points(ax):
    """Return the (x, y) data of each line of `ax`, by label."""
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def get_tick_labels(ax):
    """Return the text of each x tick label of `ax`."""
    return [label.get_text() for label in ax.get_xticklabels()]


def plot_values(values):
    """Plot a search over `values` of one parameter, in which later values score higher."""
    scores = iter(range(len(values)))
    result = compare_candidates([{"p": value} for value in values], lambda p: next(scores))
    return result.plot("parameters")


def test_each_parameter_has_panel_with_profile():
    depth, c = RESULT.plot("parameters").figure.axes
    assert (depth.get_xlabel(), c.get_xlabel()) == ("depth", "svc__C")
    np.testing.assert_allclose(get_points(c)["profile"], [[1, 5], [10, 6], [100, 5]])
    np.testing.assert_allclose(get_points(depth)["profile"], [[2, 2], [4, 4], [6, 6]])
    np.testing.assert_allclose(get_points(c)["best"], [[10, 6]])
    assert len(get_points(c)["ruled out"]) == 8


@pytest.mark.parametrize("param", ["C", "svc__C"])
def test_param_selects_one_panel(param):
    _, ax = pyplot.subplots()
    assert RESULT.plot("parameters", param=param, ax=ax) is ax
    assert ax.get_xlabel() == "svc__C"


def test_invalid_arguments_raise():
    with pytest.raises(ValueError, match="'depth' and 'svc__C' vary"):
        RESULT.plot("parameters", ax=pyplot.subplots()[1])
    with pytest.raises(ValueError, match="'depth' or 'svc__C'; got 'gamma'"):
        RESULT.plot("parameters", param="gamma")
    with pytest.raises(ValueError, match="param applies to kind='parameters'"):
        RESULT.plot(param="C")
    with pytest.raises(ValueError, match="requires the result of a search"):
        skc.compare_datasets(make_dataset_scores()).plot("parameters")
    ambiguous = compare_candidates(ParameterGrid({"a__C": [1, 2], "b__C": [1, 2]}), lambda **_: 1)
    with pytest.raises(ValueError, match="'a__C' or 'b__C'; got 'C'"):
        ambiguous.plot("parameters", param="C")


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0.001, 0.01, 0.1], "log"),
        ([1, 2, 5, 10, 20], "log"),
        (np.logspace(-9, 3, 50), "log"),
        ([100, 200, 300, 400], "linear"),
        (np.linspace(0.01, 1, 50), "linear"),
        ([-10, 1, 100], "linear"),
    ],
)
def test_scale_follows_spacing(values, scale):
    ax = plot_values(values)
    assert ax.get_xscale() == scale
    assert_readable(ax)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([None, 10, 3], ["3", "10", "None"]),
        ([-1, 10, 3], ["3", "10", "-1"]),
        (["sqrt", 0.5, 1, 1.0], ["0.5", "1", "1.0", "sqrt"]),
        ([True, False], ["False", "True"]),
        ([0, 0.001, 0.01, 0.1], ["0", "0.001", "0.01", "0.1"]),
        ([(8, 8), (16,)], ["(16,)", "(8, 8)"]),
        ([np.nan, 0], ["0", "nan"]),
    ],
)
def test_categorical_axis_labels(values, labels):
    ax = plot_values(values)
    assert get_tick_labels(ax) == labels
    assert get_points(ax)["best"][0, 0] == labels.index(str(values[-1]))


def test_missing_parameter_has_category():
    grids = [{"kernel": ["linear"]}, {"kernel": ["rbf"], "gamma": np.logspace(-4, 0, 100)}]
    result = compare_candidates(ParameterGrid(grids), lambda kernel, gamma=2: gamma)
    ax = result.plot("parameters", param="gamma")
    assert get_tick_labels(ax)[-1] == "(not set)"
    assert get_points(ax)["best"][0, 0] == ax.get_xticks()[-1]
    assert_readable(ax)


def test_text_is_not_mathtext():
    params = [{r"$\bad{$": name} for name in [*MARKUP_NAMES, r"$\bad{$"]]
    ax = compare_candidates(params, lambda **_: 1).plot("parameters")
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == r"\$\bad{\$"
    assert r"\$\bad{\$" in get_tick_labels(ax)


def test_diverged_scores_are_clipped():
    params = [{"rate": rate} for rate in range(10)]
    result = compare_candidates(params, lambda rate: -1 - rate if rate < 8 else -(10.0**rate))
    ax = result.plot("parameters")
    assert -10 < ax.get_ylim()[0] < -8
    assert list(get_points(ax)["off the scale"][:, 0]) == [8, 9]


@pytest.mark.parametrize("baseline", [None, "column=1"])
def test_eliminated_candidates_are_paired_estimates_of_loss(baseline):
    losses = np.random.default_rng(0).normal([10, 10.01, 12, 13, 14], 1, (200, 5))
    losses[:40] += 50  # The first split is harder for every candidate.
    result = compare_losses_as_search(losses, race=True, cv=KFold(5)).retest(baseline=baseline)
    ax = result.plot("parameters")
    points = get_points(ax)
    best = losses[:, result.candidates[result.best]]
    assert points["best"][0, 1] == pytest.approx(best.mean())
    assert len(points["contender"]) == 1
    eliminated = [result.candidates[name] for name, count in result.n_fits.items() if count < 5]
    assert sorted(points["ruled out (estimate)"][:, 0]) == eliminated
    for column, y in points["ruled out (estimate)"]:
        n_samples = 40 * result.n_fits[f"column={column:.0f}"]
        assert y == pytest.approx(best.mean() + (losses[:, int(column)] - best)[:n_samples].mean())
    assert "lower is better" in ax.get_ylabel()
    assert_readable(ax)


def test_large_search_has_few_artists_and_binned_profile():
    points = get_points(plot_values(np.linspace(1, 2, 2000)))
    assert {label: len(xy) for label, xy in points.items()} == {
        "profile": 12,
        "ruled out": 1999,
        "best": 1,
    }

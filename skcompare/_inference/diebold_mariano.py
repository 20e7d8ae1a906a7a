"""The record of the Diebold-Mariano test, which one test set and backtests share."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol, cast

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.options import Options
from skcompare._inference.analysis import list_pair_names
from skcompare._inference.hypothesis_test import HypothesisTest
from skcompare.stats._base import PValueFunction
from skcompare.stats._diebold_mariano import (
    LagWindow,
    has_nonpositive_variance,
    make_diebold_mariano_test,
)
from skcompare.stats._differences import PairedDifferences


class _ForecastAnalysis(Protocol):
    """An analysis whose test samples can form a time series."""

    options: Options

    def compute_score_differences(self, a: str, b: str) -> PairedDifferences:
        """Return the score of `a` minus that of `b` at each time step."""


def _get_horizon_and_window(options: Options) -> tuple[int, LagWindow]:
    """Return the forecast horizon and the lag window in `options`, by default 1 and "acf"."""
    return options.forecast_horizon, cast(LagWindow, options.method or "acf")


def _run_test(analysis: _ForecastAnalysis, a: str, b: str) -> PValueFunction:
    """Return the Diebold-Mariano test of `a` minus `b`."""
    differences = analysis.compute_score_differences(a, b)
    return make_diebold_mariano_test(differences, *_get_horizon_and_window(analysis.options))


def _diagnose_negative_variance(
    analysis: _ForecastAnalysis, pairs: Sequence[Difference]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic on the `pairs` for which the test fell back to a horizon of 1."""
    horizon, window = _get_horizon_and_window(analysis.options)
    affected = [
        pair
        for pair in pairs
        if has_nonpositive_variance(
            analysis.compute_score_differences(pair.a, pair.b), horizon, window
        )
    ]
    if affected:
        values = {"horizon": int(horizon), "pairs": list_pair_names(affected)}
        yield Diagnostic("negative_long_run_variance", values)


define_diebold_mariano = partial(
    HypothesisTest,
    name="diebold_mariano",
    display_name="Diebold-Mariano test (1995){}",
    run=_run_test,
    variants={"acf": "", "bartlett": " with Bartlett's weights"},
    is_for_forecasts=True,
    get_details=lambda analysis: MethodDetails("diebold_mariano"),
    caveat=Diagnostic("anti_conservative_test", {"test": "diebold_mariano"}),
    diagnose=_diagnose_negative_variance,
)

"""The statistical results of a fitted search, which are computed on first access."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from skcompare._api.racing_search.fits import DEFAULT_OPTIONS
from skcompare._comparison import Comparison, build_comparison
from skcompare._core.options import Options
from skcompare._core.summary import CorrectedScore
from skcompare._inference.registry import build_analysis
from skcompare._inference.selection_bias import correct_selected_score
from skcompare._inputs.scoring import Scoring
from skcompare._results import EvaluationResults
from skcompare._retest import prepare_retest

_UNTESTABLE_MESSAGE = "The candidates of this search cannot be tested."


@dataclass(eq=False)
class SearchInference:
    """The `results` of a search, with the selection metric first, and its `selected` candidate.

    Most fits of a nested search are never analyzed, and a resampling test can take longer than the
    fits. Each property raises AttributeError with the reason if it has no value.
    """

    #: None for the `reason` given.
    results: EvaluationResults | None
    selected: str | None = None
    reason: str = ""

    @cached_property
    def comparison(self) -> Comparison:
        """The comparison of the candidates."""
        with _convert_test_error():
            return build_comparison(self._get_results(), DEFAULT_OPTIONS)

    @cached_property
    def corrected_score(self) -> CorrectedScore:
        """The score of the selected candidate on the first metric, corrected for selection."""
        results = self._get_results()
        if self.selected is None:
            raise AttributeError("With several metrics and refit=False, no candidate is selected.")
        if self.selected in results.failed_models:
            reason = results.failed_models[self.selected]
            raise AttributeError(f"The selected candidate has no corrected score. {reason}")
        with _convert_test_error():
            analysis = build_analysis(results, next(iter(results.metrics)), DEFAULT_OPTIONS)
        if corrected := correct_selected_score(analysis, self.selected):
            return corrected
        raise AttributeError(
            "One score for each candidate does not show its variance. Pass several splits as cv, "
            "or the name of a metric as scoring."
        )

    def _get_results(self) -> EvaluationResults:
        """Return `results`, or raise AttributeError if there are none."""
        if self.results is None:
            raise AttributeError(f"{_UNTESTABLE_MESSAGE} {self.reason}")
        return self.results


@contextmanager
def _convert_test_error() -> Iterator[None]:
    """Raise AttributeError instead of the ValueError for results that have no valid test."""
    try:
        yield
    except ValueError as error:
        raise AttributeError(f"{_UNTESTABLE_MESSAGE} {error}") from error


def rebuild_comparison(
    comparison: Comparison, scoring: Scoring | None, options: Options, random_state: int
) -> Comparison:
    """Return `comparison.retest` with `scoring` and `options`, seeded by `random_state`."""
    results, _ = prepare_retest(comparison._results, options, (), scoring, {})
    return build_comparison(replace(results, random_state=random_state), options)

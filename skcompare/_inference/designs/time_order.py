"""Splits that each train on earlier samples only, where the dates are unknown."""

from collections.abc import Iterator, Sequence

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._inference.analysis import Analysis
from skcompare._inference.corrected_t import define_time_ordered_corrected_t
from skcompare._inference.power import suggest_sample_size
from skcompare._inference.score_diagnostics import diagnose_split_scores


class TimeOrderAnalysis(Analysis):
    """Samples in time order are not independent, so only the scores of the splits are tested."""

    design_type = "time order"
    tests = (define_time_ordered_corrected_t(),)

    @property
    def design_name(self) -> str:
        """The number of splits in time order."""
        return f"{self.design.n_splits} splits in time order"

    def diagnose_design(self, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
        """Yield the diagnostics on the split scores of `pairs`."""
        return diagnose_split_scores(self, pairs)

    def suggest_more_data(self, pair: Difference) -> Diagnostic | None:
        """Return the advice of `suggest_sample_size` on the total number of samples, or None."""
        return suggest_sample_size(self, pair, self.design.n_samples, "row", is_test_set=False)

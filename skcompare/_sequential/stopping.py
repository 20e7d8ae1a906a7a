"""Early stopping of repeated cross-validation."""

from collections.abc import Callable
from dataclasses import replace

from skcompare._core.design import Design
from skcompare._core.provenance import EarlyStopping
from skcompare._fitting.executor import FitExecutor
from skcompare._results import EvaluationResults
from skcompare._sequential.schedule import Schedule


class EarlyStoppingSchedule(Schedule):
    """Fits every candidate on one repeat of `design` at a time, until `should_stop(results)`."""

    def __init__(self, design: Design, should_stop: Callable[[EvaluationResults], bool]) -> None:
        self._design = design
        self._should_stop = should_stop

    def run_fits(self, executor: FitExecutor) -> EvaluationResults:
        """Run repeats until the stopping criterion is met or none remain; return the results."""
        max_splits, max_repeats = self._design.n_splits, self._design.n_repeats
        n_folds = max_splits // max_repeats
        for n_splits in range(n_folds, max_splits + 1, n_folds):
            executor.run_round(n_splits)
            results = replace(executor.collect_results(), stopping=EarlyStopping(max_repeats))
            if n_splits == max_splits or self._should_stop(results):
                break
        return replace(results, stopping=EarlyStopping(max_repeats, is_criterion_met=True))

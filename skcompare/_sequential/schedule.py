"""The interface of a schedule, and the schedule that runs every fit."""

from abc import ABC, abstractmethod

from skcompare._fitting.executor import FitExecutor
from skcompare._results import EvaluationResults


class Schedule(ABC):
    """A rule that decides which candidates are fitted on which splits."""

    @abstractmethod
    def run_fits(self, executor: FitExecutor) -> EvaluationResults:
        """Run rounds of fits on `executor`, and return the final results."""

    def attach_settings(self, results: EvaluationResults) -> EvaluationResults:
        """Return `results` with any settings of this schedule that restrict the valid analyses."""
        return results


class FullSchedule(Schedule):
    """Fits every candidate on every split."""

    def run_fits(self, executor: FitExecutor) -> EvaluationResults:
        """Run all fits in one round, and return their results."""
        executor.run_round()
        return executor.collect_results()

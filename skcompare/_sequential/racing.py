"""Racing: a candidate is fitted only until it is unlikely to finish first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from math import ceil

from skcompare._core.design import Design
from skcompare._core.options import Options
from skcompare._core.provenance import Racing
from skcompare._fitting.config import FitConfig
from skcompare._fitting.executor import FitExecutor
from skcompare._inference.designs.race import RaceAnalysis
from skcompare._inputs.estimators import get_final_step
from skcompare._results import EvaluationResults
from skcompare._sequential.elimination import InterimAnalysis
from skcompare._sequential.schedule import Schedule

# Each round costs an interim analysis, and waits for its slowest fit.
_MAX_ROUNDS = 25
# An unlucky fit is most likely among the lowest scores, so this many get a second split.
_RETRIED_FRACTION, _MIN_RETRIED = 0.1, 2


class RacingSchedule(Schedule):
    """Fits the candidates of `config` split by split, and stops those that are unlikely to win.

    After the last split, each stopped candidate is analyzed again with the variance that the others
    have since revealed, and resumes if it may win after all. *Controls* are candidates that
    continue in spite of the rule, so that this variance is measured.

    Parameters
    ----------
    config : FitConfig
    options : Options
    metric : str, optional
        The metric that decides, if the results have it. By default the first.
    get_baseline : callable, optional
        Returns for interim results the name of a candidate that must not stop, or None.
    """

    def __init__(
        self,
        config: FitConfig,
        options: Options,
        metric: str | None = None,
        get_baseline: Callable[[EvaluationResults], str | None] = lambda results: None,
    ) -> None:
        _check_racing_support(config.design, options)
        self._config = config
        self._options = options
        self._metric = metric
        self._get_baseline = get_baseline
        self._max_splits = config.design.n_splits
        self._splits_per_round = ceil(self._max_splits / _MAX_ROUNDS)
        self._estimator_classes = {
            name: type(get_final_step(candidate.template.estimator)).__name__
            for name, candidate in config.candidates.items()
        }
        #: By class and feature set, the control that has every split of unshuffled folds.
        self._drift_controls: dict[Hashable, str] = {}

    def attach_settings(self, results: EvaluationResults) -> EvaluationResults:
        """Return `results` marked as those of a race."""
        # A single callable scorer reveals the names of its metrics only when it returns.
        metric = min(results.metrics, key=lambda name: name != self._metric)
        racing = Racing(metric, self._estimator_classes, not self._config.is_shuffled)
        if self._config.follows_sklearn:  # The leader is then chosen without a rounding tolerance.
            indices = {name: index for index, name in enumerate(self._config.candidates)}
            results = results.update_provenance(candidate_indices=indices)
        return replace(results, racing=racing)

    def run_fits(self, executor: FitExecutor) -> EvaluationResults:
        """Run rounds until each candidate has finished, failed or stopped; return the results.

        If every candidate failed, the results have no metrics and no `racing`.
        """
        n_splits = dict.fromkeys(self._config.candidates, self._splits_per_round)
        while n_splits:
            executor.run_round(n_splits)
            results = executor.collect_results()
            if not results.metrics:
                return results
            results = self.attach_settings(results)
            n_splits = self._plan_round(results) or self._resume_winners(results)
        return results

    def _plan_round(self, results: EvaluationResults) -> dict[str, int]:
        """Return the number of splits to have after the next round, for each of its candidates."""
        racing, n_splits = results.racing, results.n_splits
        assert racing is not None
        # The candidates with the most splits may have failed, and others then take the lead.
        n_completed = max(n_splits.values())
        results = replace(results, design=results.design.take_first_splits(n_completed))
        if n_completed < self._max_splits:
            pending = [name for name, count in n_splits.items() if count == n_completed]
            threshold = racing.stop_probability
        else:
            pending = [name for name, count in n_splits.items() if count < n_completed]
            threshold = racing.resume_probability

        race = RaceAnalysis(results, racing.metric, self._options)
        interim = InterimAnalysis(race, self._max_splits)
        unlikely = [name for name in pending if interim.compute_win_probability(name) <= threshold]
        unlikely.sort(key=interim.compute_deficit)
        controls = {self._get_baseline(results), *self._select_drift_controls(unlikely, results)}
        if n_completed == 1:
            controls.update(self._select_variance_controls(unlikely))
        stopped = set(unlikely) - controls
        return {
            name: n_splits[name] + self._splits_per_round for name in pending if name not in stopped
        }

    def _select_variance_controls(self, unlikely: Sequence[str]) -> list[str]:
        """Return the best and the worst few in each class of `unlikely`, which is best first."""
        class_sizes = Counter(self._estimator_classes.values())
        by_class = defaultdict(list)
        for name in unlikely:
            by_class[self._estimator_classes[name]].append(name)
        controls = []
        for class_name, names in by_class.items():
            n_retried = max(ceil(_RETRIED_FRACTION * class_sizes[class_name]), _MIN_RETRIED)
            controls += [names[0], *names[-n_retried:]]
        return controls

    def _select_drift_controls(
        self, unlikely: Sequence[str], results: EvaluationResults
    ) -> list[str]:
        """Return the candidates that must finish because the folds are not known to be shuffled.

        On such folds, a difference can drift without any change in the leader's scores. The control
        of each class and feature set is its first candidate in any `unlikely`, unless that fails.
        """
        for name in () if self._config.is_shuffled else unlikely:
            key = self._estimator_classes[name], self._config.candidates[name].features_id
            if (
                key not in self._drift_controls
                or self._drift_controls[key] in results.failed_models
            ):
                self._drift_controls[key] = name
        return list(self._drift_controls.values())

    def _resume_winners(self, results: EvaluationResults) -> dict[str, int]:
        """Return the number of all splits for each stopped candidate that is best in a metric."""
        races = (RaceAnalysis(results, metric, self._options) for metric in results.metrics)
        winners = (race.rank_models()[0] for race in races)
        n_splits = results.n_splits
        return {name: self._max_splits for name in winners if n_splits[name] < self._max_splits}


def supports_racing(design: Design) -> bool:
    """Return whether `design` has several splits, any of which can represent the others."""
    return design.design_type == "cross-validation"


def _check_racing_support(design: Design, options: Options) -> None:
    """Raise ValueError if a race is invalid for `design` or for the test in `options`."""
    if not design.is_time_indexed and options.requested_test not in ("auto", "guarded_t"):
        raise ValueError(
            f"race=True supports only the default test, and test='{options.requested_test}' needs "
            "every model on all splits. Pass only one of race and test."
        )
    if not supports_racing(design):
        raise ValueError(
            "race=True needs several exchangeable splits, such as the folds of KFold. This cv is "
            f"for {design.design_type}. Pass another cv, or race=False."
        )

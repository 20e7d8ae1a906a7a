"""Assembly of the results of single fits into the `EvaluationResults` that inference reads."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import chain
from statistics import fmean
from typing import Any, cast

import numpy as np

from skcompare._core.provenance import Provenance
from skcompare._fitting.config import FitConfig, FitOptions, PreparedCandidate
from skcompare._fitting.diagnostics import ResultsByCandidate, diagnose_fits, find_errors
from skcompare._fitting.evaluation import FitResult
from skcompare._fitting.fingerprint import compute_persistent_fingerprint
from skcompare._inputs.split_checks import check_class_coverage
from skcompare._results import EvaluationResults, MetricScores, ModelPredictions
from skcompare._utils.typing import FloatArray
from skcompare.metrics._prediction import Prediction


def create_empty_results(config: FitConfig, options: FitOptions) -> EvaluationResults:
    """Return results without scores, which suffice to select and validate a hypothesis test."""
    scores = dict.fromkeys(config.candidates, np.empty((len(options.runs) or 1, 0)))
    return EvaluationResults(
        design=config.design,
        random_state=options.random_state,
        metrics={
            metric: MetricScores.from_scorer(scores, config.get_score_weights(metric), scorer)
            for metric, scorer in config.scorers.items()
        },
        target=config.data.target,
        predictions=dict.fromkeys(config.candidates, ModelPredictions([])),
    )


class ResultAssembler:
    """Assembles the results of the fits of `config`, after any round."""

    def __init__(self, config: FitConfig, options: FitOptions) -> None:
        self._config = config
        self._options = options
        #: By metric. Interim analyses share these, so that no split is resampled twice.
        self._resample_caches: dict[str, dict[object, Any]] = defaultdict(dict)
        self._get_fingerprint = cache(lambda name: _hash_candidate(config.candidates[name]))

    def assemble_results(
        self, results: ResultsByCandidate, uncacheable_names: Collection[str]
    ) -> EvaluationResults:
        """Return the scores, predictions and diagnostics of `results`.

        A candidate with a failed fit is excluded. The design has the splits of the candidate with
        the most. The excluded candidates are in `failed_models`, each with its first error message.
        """
        config = self._config
        design = config.design.take_first_splits(max(len(runs[0]) for runs in results.values()))
        first_errors = {name: errors[0] for name, errors in find_errors(results).items()}
        successful = {name: runs for name, runs in results.items() if name not in first_errors}
        failed = {name: results[name] for name in first_errors}
        diagnostics = (
            *config.diagnostics,
            *check_class_coverage(design, config.data.target, config.scorers),
            *diagnose_fits(results, config, self._options, uncacheable_names),
        )
        fit_times = {
            name: fmean(result.fit_time for result in chain(*runs))
            for name, runs in successful.items()
        }
        return EvaluationResults(
            design=design,
            random_state=self._options.random_state,
            metrics=self._assemble_scores(successful, failed),
            target=config.data.target,
            predictions=self._assemble_predictions(successful),
            provenance=Provenance(fit_times=fit_times),
            diagnostics=diagnostics,
            failed_models=first_errors,
        )

    def _assemble_predictions(self, results: ResultsByCandidate) -> dict[str, ModelPredictions]:
        """Return the predictions of each candidate, with a fingerprint if its scores are tied."""
        first_run_scores = {
            name: tuple(score for result in runs[0] for score in result.scores.values())
            for name, runs in results.items()
        }
        score_counts = Counter(first_run_scores.values())
        predictions_by_name = {}
        for name, runs in results.items():
            predictions = [[cast(Prediction, result.prediction) for result in run] for run in runs]
            # A fingerprint is expensive, and matters only for candidates that tie on every split.
            is_tied = score_counts[first_run_scores[name]] > 1
            fingerprint = self._get_fingerprint(name) if is_tied else None
            predictions_by_name[name] = ModelPredictions(predictions, fingerprint)
        return predictions_by_name

    def _assemble_scores(
        self, successful: ResultsByCandidate, failed: ResultsByCandidate
    ) -> dict[str, MetricScores]:
        """Return the scores by metric. Those of `failed` are kept for a numeric `error_score`."""
        config = self._config
        if not self._options.has_numeric_error_score:
            failed = {}
        # A single callable scorer may return several metrics, so the names come from the results.
        all_results = (result for runs in successful.values() for result in chain(*runs))
        metrics = dict.fromkeys(metric for result in all_results for metric in result.scores)
        scores_by_metric = {}
        for metric in metrics:
            scores = {name: self._stack_scores(runs, metric) for name, runs in successful.items()}
            # Only the weights are stored, so a scorer with other arguments cannot be called again.
            has_other_params = config.scorer_params.get(metric, {}).keys() - {"sample_weight"}
            scorer = None if has_other_params else config.scorers.get(metric)
            scorer_name = metric if metric in config.scorers else next(iter(config.scorers))
            scores_by_metric[metric] = replace(
                MetricScores.from_scorer(scores, config.get_score_weights(scorer_name), scorer),
                failed_scores={
                    name: self._stack_scores(runs, metric) for name, runs in failed.items()
                },
                cache=self._resample_caches[metric],
            )
        return scores_by_metric

    def _stack_scores(self, runs: list[list[FitResult]], metric: str) -> FloatArray:
        """Return the scores of shape (n_runs, n_splits), with `error_score` for failed fits."""
        error_score = self._options.error_score
        scores = [
            [error_score if result.error else result.scores[metric] for result in run]
            for run in runs
        ]
        return np.array(scores, float)


def _hash_candidate(candidate: PreparedCandidate) -> str | None:
    """Return a hash of the estimator, features and parameters, or None if there is none."""
    estimator_key = candidate.template.compute_fingerprint()
    return estimator_key and compute_persistent_fingerprint(
        estimator_key, candidate.features_id, vars(candidate.params)
    )

"""The stored outcome of the fits. Inference needs nothing else: no estimator and no X."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self
from uuid import uuid4

import cloudpickle
import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from skcompare._core.design import Design
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.provenance import EarlyStopping, Provenance, Racing
from skcompare._core.target import Target
from skcompare._utils.sklearn_compat import get_score_function, is_loss_scorer
from skcompare._utils.text import get_function_name
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric
from skcompare.metrics._by_row import ByRow
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._scorers import Scorer, validate_scorer_output


@dataclass(frozen=True)
class ModelPredictions:
    """The test-set predictions of one model."""

    #: Indexed by training run, and then by split.
    by_run: list[list[Prediction]]
    #: Equal for models with equal parameters, or None if unknown.
    fingerprint: str | None = None

    def take_first_splits(self, n_splits: int) -> Self:
        """Return the predictions of every run on the first `n_splits` splits."""
        return replace(self, by_run=[run[:n_splits] for run in self.by_run])


class RunSpread(NamedTuple):
    """The variation between the training runs that a score table averages."""

    n_runs: int
    #: The standard deviation within a data set or split: pooled, and of shape (n_units,).
    sd: float
    sd_by_unit: FloatArray


@dataclass(frozen=True)
class MetricScores:
    """The scores of all models on one metric, and the means to recompute them."""

    #: By model, an array of shape (n_runs, n_splits).
    scores: Mapping[str, FloatArray]
    greater_is_better: bool = True
    #: The sample weights that the scorer received, of shape (n_samples,).
    weights: FloatArray | None = None
    #: The built-in metric and the custom scorer that reproduce the scores from the predictions.
    #: Both are None for a scorer that needs the fitted estimators.
    metric: Metric | None = None
    function: Callable[..., Any] | None = None
    #: The name of the custom scorer, or of the metric function that it wraps.
    function_name: str | None = None
    #: For a score table, the range that the name of the metric implies.
    score_range: tuple[float, float] | None = None
    #: For each model whose scores are means over runs that are not stored.
    run_spreads: Mapping[str, RunSpread] = field(default_factory=dict)
    #: The scores of the models that failed, with a numeric `error_score` for each failed fit.
    #: `Comparison.scores` returns them, and no inference reads them.
    failed_scores: Mapping[str, FloatArray] = field(default_factory=dict)
    #: Resamples and jackknife values, for the next analysis of these fits. None disables it.
    cache: dict[object, Any] | None = None

    @classmethod
    def from_scorer(
        cls, scores: Mapping[str, FloatArray], weights: FloatArray | None, scorer: Scorer | None
    ) -> Self:
        """Build the record of the `scores` that `scorer` gave with sample `weights`.

        `scorer` is None if it cannot reproduce the scores from the predictions. The record has
        neither `metric` nor `function` in that case, or if `scorer` needs the estimator.
        """
        if scorer is None:
            return cls(scores, weights=weights)
        if scorer.requires_estimator:
            return cls(scores, weights=weights, function_name=get_function_name(scorer.function))
        if scorer.metric and scorer.is_named:
            return cls(scores, scorer.metric.greater_is_better, weights, scorer.metric)
        cache: dict[object, Any] | None = None if scorer.metric else {}
        name = get_function_name(get_score_function(scorer.function))
        return cls(scores, True, weights, scorer.metric, scorer.function, name, cache=cache)

    @property
    def is_from_predictions(self) -> bool:
        """Whether the scores can be recomputed from the stored predictions."""
        return bool(self.metric or self.function)

    @property
    def is_negated(self) -> bool:
        """Whether the scorer is known to return the negative of a loss."""
        if self.function:
            return is_loss_scorer(self.function)
        return self.metric is not None and self.metric.is_negated

    @property
    def scorer(self) -> Scorer:
        """A scorer that reproduces these scores, provided that `is_from_predictions`."""
        return Scorer(self.function, self.metric, is_named=self.function is None)

    def has_same_scores(self, other: MetricScores) -> bool:
        """Return whether each model has the same scores in `other`, up to single precision.

        Only the models of this record are compared, and `other` must have them all.
        """
        return all(
            np.allclose(runs, other.scores[model], rtol=1e-6, atol=0)
            for model, runs in self.scores.items()
        )

    def __getstate__(self) -> bytes:
        # With cloudpickle, a result can be pickled even if its metric is a lambda.
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


class Subgroups(NamedTuple):
    """The argument `by`: its distinct values, and the index of each sample's value among them."""

    names: Array
    codes: IntArray


@dataclass(frozen=True, kw_only=True)
class EvaluationResults:
    """The scores of all models, with the target and the predictions where those are known.

    A model that a race eliminated has scores and predictions for the first splits only.
    """

    design: Design
    random_state: int
    metrics: Mapping[str, MetricScores] = field(default_factory=dict)
    target: Target = field(default_factory=partial(Target, None))
    #: Empty if the user passed scores only.
    predictions: Mapping[str, ModelPredictions] = field(default_factory=dict)
    subgroups: Subgroups | None = None
    #: The models that are excluded because they failed or are infeasible, each with the reason.
    failed_models: Mapping[str, str] = field(default_factory=dict)
    #: For a search, the parameters of the candidates that were tried but are not compared, such as
    #: failed or pruned ones. None if some of them are unknown.
    excluded_params: tuple[Mapping[str, Any], ...] | None = ()
    #: The findings of input validation, splitting and fitting.
    diagnostics: tuple[Diagnostic, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    stopping: EarlyStopping | None = None
    racing: Racing | None = None
    #: Whether a `Comparison` holds these results, so that user code may have run since scoring.
    is_stored: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the models that have scores."""
        return tuple(self._first_scores)

    @property
    def has_predictions(self) -> bool:
        """Whether there are per-sample values, and not only one score per split."""
        return bool(self.predictions)

    @property
    def is_search(self) -> bool:
        """Whether the models are the candidates of a search or of a race."""
        return bool(self.provenance.candidate_indices or self.racing)

    @property
    def n_splits(self) -> dict[str, int]:
        """The number of evaluated splits of each model."""
        return {model: runs.shape[1] for model, runs in self._first_scores.items()}

    @property
    def n_fits(self) -> dict[str, int]:
        """The number of splits times the number of runs of each model."""
        return {model: runs.size for model, runs in self._first_scores.items()}

    @property
    def _first_scores(self) -> Mapping[str, FloatArray]:
        return next(iter(self.metrics.values())).scores

    def update_provenance(self, **changes: Any) -> Self:
        """Return a copy in which the fields of `provenance` named in `changes` are replaced."""
        return replace(self, provenance=replace(self.provenance, **changes))

    def take_first_splits(self, n_splits: int) -> Self:
        """Return the results on the first `n_splits` splits, of the models that have them all.

        It requires predictions, and resets `racing` to None.
        """
        models = [model for model, count in self.n_splits.items() if count >= n_splits]
        metrics = {
            name: replace(stored, scores={m: stored.scores[m][:, :n_splits] for m in models})
            for name, stored in self.metrics.items()
        }
        predictions = {m: self.predictions[m].take_first_splits(n_splits) for m in models}
        design = self.design.take_first_splits(n_splits)
        return replace(self, design=design, metrics=metrics, predictions=predictions, racing=None)

    def prepare_for_storage(self) -> Self:
        """Return the copy that a `Comparison` holds, without the caches of built-in metrics.

        Only a custom scorer is slow enough to justify the memory of a cache.
        """
        metrics = {
            name: replace(stored, cache=None) if stored.metric else stored
            for name, stored in self.metrics.items()
        }
        return replace(self, metrics=metrics, is_stored=True)

    def store_sample_scores(self) -> Self:
        """Return the results with the values of each `by_row` metric beside the predictions.

        The user's function is then never called again, so a later change to it has no effect.
        """
        results = self
        for name, stored in self.metrics.items():
            if isinstance(stored.metric, ByRow) and stored.metric.storage_key is None:
                results = results._store_metric_values(name, stored.metric)
        return results

    def _store_metric_values(self, name: str, metric: ByRow) -> Self:
        """Return the results with the per-sample values of `metric`, called `name`, stored."""
        metric = replace(metric, storage_key=uuid4().hex)
        targets = [self.target.take(split.test) for split in self.design.splits]
        predictions = {}
        for model, stored in self.predictions.items():
            # A model that a race eliminated has the first splits only.
            by_run = [
                list(map(metric.store_scores, targets, run, strict=False)) for run in stored.by_run
            ]
            predictions[model] = replace(stored, by_run=by_run)
        results = replace(self, predictions=predictions)
        previous = self.metrics[name]
        scores = results.compute_scores(name, Scorer(None, metric, is_named=True), previous.weights)
        scores = replace(scores, failed_scores=previous.failed_scores)
        return replace(results, metrics={**self.metrics, name: scores})

    def check_scorer(self, name: str) -> None:
        """Raise ValueError if the custom scorer `name` has changed since its scores were stored.

        This rescores all predictions, if `is_stored`. Built-in metrics and random scorers always
        pass.
        """
        stored = self.metrics[name]
        if not self.is_stored or stored.metric or not stored.function:
            return
        rescore = partial(self.compute_scores, name, stored.scorer, stored.weights)
        current = rescore()
        # A scorer that differs from call to call is random, and only its stored scores are used.
        if not current.has_same_scores(stored) and current.has_same_scores(rescore()):
            raise ValueError(
                f"The scorer '{name}' no longer gives the scores that this result stores: its "
                "function, or a variable that it reads, has changed. Restore it, or pass the "
                "scorer to retest(scoring=) to recompute every score."
            )

    def score_predictions(self, scorers: Mapping[str, Scorer], weights: FloatArray | None) -> Self:
        """Return a copy whose metrics are `scorers`, computed from the stored predictions."""
        metrics = {
            name: self.compute_scores(name, scorer, weights) for name, scorer in scorers.items()
        }
        return replace(self, metrics=metrics)

    def compute_scores(self, name: str, scorer: Scorer, weights: FloatArray | None) -> MetricScores:
        """Score every stored prediction with `scorer`, called `name`, and sample `weights`.

        Raise ValueError if `scorer` needs fitted estimators, or fails on a prediction.
        """
        if scorer.requires_estimator:
            raise ValueError(
                f"The scorer '{name}' needs fitted models, and there are only predictions. Wrap a "
                "metric(y_true, y_pred) in make_scorer."
            )
        test_sets = [split.test for split in self.design.splits]
        targets = [self.target.take(test) for test in test_sets]
        params = [{} if weights is None else {"sample_weight": weights[test]} for test in test_sets]

        scores = {}
        for model, predictions in self.predictions.items():
            scores[model] = np.empty((len(predictions.by_run), len(predictions.by_run[0])))
            for run, split in np.ndindex(scores[model].shape):
                prediction = predictions.by_run[run][split]
                target = targets[split]
                try:
                    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
                        score = scorer.score(
                            target, prediction, params[split], target.copy_original
                        )
                    scores[model][run, split] = validate_scorer_output(name, score)[name]
                except (AttributeError, ValueError, TypeError) as error:
                    location = self._format_fit_location(model, run, split)
                    raise ValueError(f"Cannot compute '{name}' for {location}. {error}") from error
        metric_scores = MetricScores.from_scorer(scores, weights, scorer)
        # A slice of a table of cases has the range of the whole table.
        if self.provenance.sample_unit == "case":
            return replace(metric_scores, score_range=self.metrics[name].score_range)
        return metric_scores

    def _format_fit_location(self, model: str, run: int, split: int) -> str:
        """Return text such as "'lr', run 2, split 3" for the zero-based `run` and `split`."""
        location = f"'{model}'"
        if len(self.predictions[model].by_run) > 1:
            location += f", run {run + 1}"
        if self.design.n_splits > 1:
            location += f", split {split + 1}"
        return location

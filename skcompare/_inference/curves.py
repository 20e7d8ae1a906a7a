"""Curves for two classes. Each point is a metric, so its band comes from the design's own test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from skcompare._core.difference import Pair
from skcompare._core.options import Options
from skcompare._core.plot_data import Band, Curves, Estimate
from skcompare._inference.analysis import Analysis
from skcompare._inference.registry import build_analysis
from skcompare._results import EvaluationResults, ModelPredictions
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import FloatArray
from skcompare.metrics._base import Metric
from skcompare.metrics._by_row import MeanScore
from skcompare.metrics._losses import NetBenefit
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._ranking import SCORE_METHODS
from skcompare.metrics._roc import PrecisionAt, RocAt
from skcompare.metrics._scorers import Scorer
from skcompare.stats._calibration import (
    RiskPredictions,
    estimate_calibration_intercept,
    estimate_calibration_slope,
    estimate_observed_risk,
)

_N_POINTS = 40
# A point of a curve needs at least this many samples of a class.
_MIN_SAMPLES = 5
_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class CurveEstimator:
    """ROC, precision-recall, decision and calibration curves with pointwise confidence bands.

    Parameters
    ----------
    results : EvaluationResults
    metric_name : str
        The metric whose sample weights apply.
    options : Options
    models : sequence of str
        The models to estimate curves for. All must have the same splits.
    pair : (str, str) or None
        Two of `models`, whose difference is estimated too.

    Raises
    ------
    ValueError
        If the target does not have two classes, or its positive class is ambiguous.
    """

    def __init__(
        self,
        results: EvaluationResults,
        metric_name: str,
        options: Options,
        models: Sequence[str],
        pair: Pair | None,
    ) -> None:
        target = results.target
        if target.classes is None or target.codes is None or target.n_classes != 2:
            raise ValueError("A curve needs predictions of two classes.")
        labels = target.classes.tolist()
        if target.pos_label_code is None and labels not in ([0, 1], [-1, 1]):
            raise ValueError(
                f"A curve needs a positive class, which is ambiguous for {format_quoted(labels)}. "
                f"Compare again with pos_label, as in pos_label={labels[1]!r}."
            )
        self._results = replace(
            results,
            predictions={model: results.predictions[model] for model in models},
            subgroups=None,
            stopping=None,
            racing=None,
        )
        self._options = replace(
            options, test="guarded_t", method=None, baseline=None, margin=None, per_class=False
        )
        self._weights = results.metrics[metric_name].weights
        self._pair = pair
        self._positive = int(target.pos_label_code != 0)
        self._is_positive = target.codes == self._positive

    def estimate_curves(self, kind: str) -> Curves:
        """Return the curves of `kind`: "roc", "precision_recall", "decision" or "calibration".

        Raise ValueError if some fit did not store the scores or probabilities that `kind` needs.
        """
        estimators = {
            "roc": self._estimate_roc,
            "precision_recall": self._estimate_precision_recall,
            "decision": self._estimate_net_benefit,
            "calibration": self._estimate_calibration,
        }
        return estimators[kind]()

    def _estimate_roc(self) -> Curves:
        """Return the true positive rate by false positive rate."""
        self._check_responses(SCORE_METHODS, "scores")
        # The grid is denser near 0, where the curve is steep.
        rates = np.linspace(0.02, 0.998, _N_POINTS) ** 2
        metrics = [RocAt(fpr=rate, positive_code=self._positive) for rate in rates]
        return self._assemble_curves(rates, list(map(self._analyze_metric, metrics)))

    def _estimate_precision_recall(self) -> Curves:
        """Return the precision by recall."""
        self._check_responses(SCORE_METHODS, "scores")
        n_positive = np.count_nonzero(self._is_positive[self._results.design.tested_indices])
        recalls = np.linspace(np.clip(_MIN_SAMPLES / n_positive, 0.02, 0.5), 0.98, _N_POINTS)
        metrics = [PrecisionAt(recall=recall, positive_code=self._positive) for recall in recalls]
        return self._assemble_curves(recalls, list(map(self._analyze_metric, metrics)))

    def _estimate_net_benefit(self) -> Curves:
        """Return the net benefit by threshold, up to one that few predicted risks exceed."""
        self._check_responses(["predict_proba"], "probabilities")
        highest = max(np.quantile(risks.y_prob, 0.98) for risks in self._risks.values())
        # The grid is denser near 0, so that some thresholds are below a rare class's prevalence.
        thresholds = np.clip(highest, 0.01, 0.8) * np.linspace(0, 1, _N_POINTS + 1)[1:] ** 1.5
        metrics = [
            replace(NetBenefit.from_threshold(value), positive_code=self._positive)
            for value in thresholds
        ]
        return self._assemble_curves(thresholds, list(map(self._analyze_metric, metrics)))

    def _estimate_calibration(self) -> Curves:
        """Return the observed risk by predicted risk, with the calibration slope and intercept."""
        self._check_responses(["predict_proba"], "probabilities")
        ends = [np.quantile(risks.y_prob, [0.01, 0.99]) for risks in self._risks.values()]
        grid = np.linspace(max(np.min(ends), 0.005), min(np.max(ends), 0.995), _N_POINTS)
        n_samples = len(self._results.design.tested_indices)

        def analyze_point(risk: float) -> Analysis | None:
            return self._analyze_pseudo_values(
                lambda r: estimate_observed_risk(r, risk, n_samples), (0, 1)
            )

        statistics = {}
        for name, estimator in [
            ("slope", estimate_calibration_slope),
            ("intercept", estimate_calibration_intercept),
        ]:
            analysis = self._analyze_pseudo_values(estimator, (-np.inf, np.inf))
            statistics[name] = {m: _estimate_score(analysis, m) for m in self._results.predictions}
        curves = self._assemble_curves(grid, list(map(analyze_point, grid)))
        return curves._replace(statistics=statistics)

    def _check_responses(self, methods: Sequence[str], description: str) -> None:
        """Raise ValueError, naming `description`, unless every fit stored one of `methods`."""
        for model, predictions in self._results.predictions.items():
            fits = [fit for run in predictions.by_run for fit in run]
            if not all(fit.responses.keys() & methods for fit in fits):
                raise ValueError(
                    f"This curve needs {description} from every fit of '{model}'. Pass them, or "
                    "list a metric that reads them in scoring, such as 'neg_log_loss'."
                )

    def _assemble_curves(self, x: FloatArray, points: Sequence[Analysis | None]) -> Curves:
        """Return the curves on the grid `x`, given the analysis of each of its `points`."""

        def build_band(estimate: Callable[[Analysis | None], Estimate]) -> Band:
            return Band(*np.transpose([estimate(point) for point in points]))

        tested = self._results.design.tested_indices
        weights = None if self._weights is None else self._weights[tested]
        models = self._results.predictions
        return Curves(
            x=x,
            by_model={model: build_band(partial(_estimate_score, model=model)) for model in models},
            pair=self._pair,
            difference=self._pair and build_band(self._estimate_difference),
            prevalence=float(np.average(self._is_positive[tested], weights=weights)),
            statistics={},
        )

    def _estimate_difference(self, point: Analysis | None) -> Estimate:
        """Return the difference of the pair at one `point`, or NaN if a model has no estimate."""
        assert self._pair is not None
        if point is None or not point.scores.by_model.keys() >= set(self._pair):
            return _UNKNOWN
        test = point.test.run(point, *self._pair)
        width = point.max_difference
        interval = test.compute_interval("two-sided", self._options.alpha).within(-width, width)
        return Estimate(test.difference, *interval)

    def _analyze_metric(
        self, metric: Metric, predictions: Mapping[str, ModelPredictions] | None = None
    ) -> Analysis:
        """Return the analysis of `metric` on `predictions`, by default on the stored ones."""
        results = replace(self._results, predictions=predictions or self._results.predictions)
        scorers = {"curve": Scorer(None, metric, is_named=True)}
        scored = results.score_predictions(scorers, self._weights)
        return build_analysis(scored, "curve", self._options)

    # Estimates from all splits at once, for which one fold has too few samples

    @cached_property
    def _risks(self) -> dict[str, RiskPredictions]:
        """By model, the predicted risks of all runs, and within each run of all splits."""
        target = self._results.target
        tested = np.concatenate([split.test for split in self._results.design.splits])
        weights = np.ones(len(self._is_positive)) if self._weights is None else self._weights
        by_model = {}
        for model, predictions in self._results.predictions.items():
            fits = (fit for run in predictions.by_run for fit in run)
            probabilities = [
                fit.get_class_scores("predict_proba", target, self._positive) for fit in fits
            ]
            y_prob = np.concatenate(probabilities, dtype=float)[:, self._positive]
            indices = np.tile(tested, len(predictions.by_run))
            by_model[model] = RiskPredictions(self._is_positive[indices], y_prob, weights[indices])
        return by_model

    def _analyze_pseudo_values(
        self, estimator: Callable[[RiskPredictions], FloatArray | None], limits: tuple[float, float]
    ) -> Analysis | None:
        """Return the analysis of the mean of the pseudo-values that `estimator` gives each model.

        `limits` is the range of that mean. Models without an estimate are omitted, and the result
        is None if no model has one.
        """
        ends = np.cumsum([len(split.test) for split in self._results.design.splits])
        predictions = {}
        for model, risks in self._risks.items():
            if (values := estimator(risks)) is not None:
                by_run = (np.split(run, ends[:-1]) for run in values.reshape(-1, ends[-1]))
                predictions[model] = ModelPredictions(
                    [[Prediction({"predict": split}, None) for split in run] for run in by_run]
                )
        return (
            self._analyze_metric(MeanScore(score_range=limits), predictions)
            if predictions
            else None
        )


def _estimate_score(point: Analysis | None, model: str) -> Estimate:
    """Return the score of `model` at one `point` with its interval, NaN where either is unknown."""
    if point is None or model not in point.scores.by_model:
        return _UNKNOWN
    model_interval = point.compute_model_interval(model)
    assert point.metric_scores.metric is not None
    mean = float(np.clip(point.scores.means[model], *point.metric_scores.metric.score_range))
    return Estimate(mean, *(model_interval.interval if model_interval else _UNKNOWN[1:]))

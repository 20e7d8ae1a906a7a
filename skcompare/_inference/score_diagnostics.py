"""Diagnostics on the scores and predictions themselves, whichever test compares them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.summary import Summary
from skcompare._inference.analysis import Analysis, list_pair_names
from skcompare._results import EvaluationResults
from skcompare._utils.typing import FloatArray
from skcompare.metrics._base import Metric
from skcompare.metrics._catalog import METRICS
from skcompare.metrics._classification import LabelMetric

# A dominant sample has at least this fraction of the total loss, and this multiple of the mean.
_MIN_SAMPLE_FRACTION = 0.05
_MIN_MULTIPLE_OF_MEAN = 10
# Together they have at least this fraction.
_MIN_TOTAL_FRACTION = 1 / 3
_MAX_MODELS = 20
_MAX_DOMINANT_SETS = 3
# An uninformative ranking has 0.5.
_MAX_REVERSED_SCORE = 0.4


def diagnose_scores(analysis: Analysis, summaries: Mapping[str, Summary]) -> Iterator[Diagnostic]:
    """Yield diagnostics on reversed scores, and on samples that dominate a model's loss.

    `summaries` has the best model first. Only the first `_MAX_MODELS` are checked for such samples.
    """
    yield from _diagnose_reversed_scores(analysis, summaries)
    yield from _diagnose_dominant_samples(analysis, list(summaries)[:_MAX_MODELS])


def _diagnose_reversed_scores(
    analysis: Analysis, summaries: Mapping[str, Summary]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic on the models whose AUC or C-index is far below 0.5.

    Unless that holds for all models, those whose interval reaches 0.5 are omitted.
    """
    metric = analysis.metric_scores.metric
    metric = metric or METRICS.get(analysis.metric_label.removesuffix("_score"))
    if metric is None or not (metric.is_auc or isinstance(metric, type(METRICS["c_index"]))):
        return
    low = {m: summary for m, summary in summaries.items() if summary.mean < _MAX_REVERSED_SCORE}
    if len(low) < len(summaries):
        low = {m: s for m, s in low.items() if not s.interval or s.interval.high < 0.5}
    if low:
        yield analysis.make_diagnostic("reversed_scores", models=list(low), is_auc=metric.is_auc)


def _diagnose_dominant_samples(analysis: Analysis, models: Sequence[str]) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each set of a few samples that dominates the loss of some `models`.

    Only built-in losses other than proportions are checked, and at most `_MAX_DOMINANT_SETS` sets
    are reported.
    """
    metric = analysis.metric_scores.metric
    if metric is None or not metric.is_loss or metric.is_proportion:
        return
    n_tested = len(analysis.design.tested_indices)
    min_fraction = max(_MIN_SAMPLE_FRACTION, _MIN_MULTIPLE_OF_MEAN / n_tested)
    fractions: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)
    for model in models:
        losses = analysis.sign * _sum_losses(analysis, metric, model)
        total = losses.sum()
        if losses.min() < 0 or not total:  # A profit or a gain is not a loss.
            continue
        dominant = np.flatnonzero(losses >= min_fraction * total)
        if (fraction := losses[dominant].sum() / total) >= _MIN_TOTAL_FRACTION:
            fractions[tuple(dominant.tolist())][model] = float(fraction)

    for indices, by_model in list(fractions.items())[:_MAX_DOMINANT_SETS]:
        yield analysis.make_diagnostic(
            "dominant_samples",
            fractions=by_model,
            n_samples=n_tested,
            unit=analysis.results.provenance.sample_unit,
            is_squared_error=isinstance(metric, type(METRICS["r2"])),
            **_identify_samples(analysis.results, list(indices)),
        )


def _sum_losses(analysis: Analysis, metric: Metric, model: str) -> FloatArray:
    """Return each sample's weighted loss summed over the fits of `model`, as (n_samples,)."""
    results, weights = analysis.results, analysis.metric_scores.weights
    losses = np.zeros(results.design.n_samples)
    by_split = zip(*results.predictions[model].by_run, strict=True)
    # A model that a race eliminated has the first splits only.
    for split, predictions in zip(results.design.splits, by_split, strict=False):
        target = results.target.take(split.test)
        for prediction in predictions:
            losses[split.test] += metric.compute_sample_losses(
                metric.prepare_samples(target, prediction)
            )
    return losses if weights is None else losses * weights


def _identify_samples(results: EvaluationResults, indices: list[int]) -> dict[str, Any]:
    """Return the `positions` and the `labels` by which the user knows the samples at `indices`.

    `positions` is None if the samples were reordered, and `labels` is None if they add nothing.
    """
    if (ids := results.provenance.sample_ids) is not None:
        return {"positions": None, "labels": [ids[index] for index in indices]}
    labels = None if results.target.index is None else results.target.index[indices].tolist()
    return {"positions": indices, "labels": None if labels == indices else labels}


def diagnose_two_valued_scores(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a diagnostic if a ranking metric may have received labels instead of scores."""
    samples = analysis.samples
    if not (samples.metric and samples.metric.is_rank_based):
        return
    if analysis.results.target.n_classes != 2:
        return
    models = [
        model
        for model in analysis.scores.models
        if np.ptp(samples.get_runs(model)[0].response) == 1
        and analysis.discordance.has_two_valued_scores(model)
    ]
    if models:
        yield analysis.make_diagnostic("two_valued_scores", models=models)


def diagnose_split_scores(analysis: Analysis, pairs: Sequence[Difference]) -> Iterator[Diagnostic]:
    """Yield the diagnostics of a design with several splits, such as `pairs` without variance."""
    # Estimators that were fitted here returned scores to the metric, and not labels.
    if not analysis.results.provenance.fit_times:
        yield from diagnose_two_valued_scores(analysis)
    constant = [pair for pair in pairs if analysis.scores.subtract(pair.a, pair.b).variance == 0]
    if tied := [pair for pair in constant if not pair.difference]:
        yield analysis.make_diagnostic("tied_scores", pairs=list_pair_names(tied))
    yield from diagnose_zero_variance(analysis, constant, "split")


def diagnose_missing_influence(
    analysis: Analysis, pairs: Sequence[Difference], unit: str
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if any of `pairs` has no jackknife by `unit`, which is "row" or "date".

    Such a pair was tested on the scores of the splits only.
    """
    if any(analysis.jackknife.get_influence(pair.a, pair.b) is None for pair in pairs):
        cause = "scorer" if analysis.samples.metric is None else "small_folds"
        yield analysis.make_diagnostic("jackknife_unavailable", cause=cause, unit=unit)


def diagnose_zero_variance(
    analysis: Analysis, pairs: Sequence[Difference], unit: str
) -> Iterator[Diagnostic]:
    """Yield a diagnostic on those `pairs` whose difference is nonzero.

    `pairs` must have zero variance. `unit` is what the variance is over: "split", "row" or "run".
    """
    if differing := [pair for pair in pairs if pair.difference]:
        yield analysis.make_diagnostic("zero_variance", pairs=list_pair_names(differing), unit=unit)


def diagnose_unpredicted_classes(results: EvaluationResults) -> Iterator[Diagnostic]:
    """Yield one diagnostic on classes that fits never predict, instead of a warning per fold.

    A class counts if a fit is tested on it but never predicts it. If no metric has per-class rates,
    that must hold for all such fits of the model.
    """
    target = results.target
    metrics = [metric_scores.metric for metric_scores in results.metrics.values()]
    reads_labels = any(isinstance(metric, LabelMetric) for metric in metrics)
    if target.classes is None or not (reads_labels or None in metrics):
        return
    # Accuracy is defined without a class, so it only matters there if no fit predicts that class.
    has_class_rates = any(metric is None or metric.has_class_rates for metric in metrics)
    tested_classes = [target.find_present_classes(split.test) for split in results.design.splits]

    findings = {}
    for model, predictions in results.predictions.items():
        present, missed = [], []
        for run in predictions.by_run:
            for is_tested, prediction in zip(tested_classes, run, strict=False):
                # A custom scorer may read any response, so "predict" need not contain labels.
                responses = prediction.responses
                if "predict" in responses if reads_labels else prediction.has_labels(target):
                    present.append(is_tested)
                    missed.append(is_tested & ~np.isin(target.classes, responses["predict"]))
        times_missed = np.sum(missed, axis=0)
        is_always_missed = times_missed == np.sum(present, axis=0)
        is_reported = (times_missed > 0) & (has_class_rates | is_always_missed)
        if is_reported.any():
            findings[model] = {
                "classes": target.classes[is_reported].tolist(),
                "n_affected_fits": int(np.array(missed)[:, is_reported].any(axis=1).sum()),
                "n_fits": len(missed),
            }
    if findings:
        values = {"models": findings, "has_class_rates": has_class_rates}
        yield Diagnostic("unpredicted_classes", values)

"""`compare_predictions`: comparison of models from their predictions on the same samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from skcompare._comparison import Comparison, build_comparison
from skcompare._core.design import Design
from skcompare._core.options import Margin, Options
from skcompare._core.provenance import Provenance
from skcompare._core.target import Target
from skcompare._inference.registry import check_test_name, is_forecast_test_requested
from skcompare._inputs.aligned_samples import SampleColumns, align_samples
from skcompare._inputs.prediction_data import (
    PredictionData,
    adapt_to_custom_scorers,
    check_scorers,
    validate_prediction_data,
)
from skcompare._inputs.predictions import validate_predictions
from skcompare._inputs.response_methods import build_predictions
from skcompare._inputs.sample_columns import validate_sample_weight, validate_subgroups
from skcompare._inputs.scoring import Scoring, infer_positive_class_code, validate_scoring
from skcompare._results import EvaluationResults, ModelPredictions
from skcompare._utils.arrays import is_string_array
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState, validate_random_state
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._scorers import Scorer
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def compare_predictions(
    y_true: Any,
    predictions: Any,
    *,
    scoring: Scoring | None = None,
    pos_label: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    rows: Any = None,
    per_class: bool = False,
    by: Any = None,
    test: str = "auto",
    method: str | None = None,
    horizon: int | None = None,
    baseline: str | None = None,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
    margin: Margin = None,
    correction: Correction = "holm",
    n_resamples: int | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> Comparison:
    """Test whether models differ in score, from their predictions for the same samples.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The true labels or values. For ``scoring="c_index"``, a frame or a structured array of the
        event indicator and the time.
    predictions : dict, list of (name, predictions) pairs, or frame with a column for each model
        Labels, values, scores of the positive class, or one column of scores for each class.
        For several training runs, a dict by seed: ``{"bert": {42: pred, 123: pred}, ...}``.
        For repeats of cross-validation, a list by repeat, or an array with the repeats first.
        For metrics of both labels and scores, a dict by response method:
        ``{"predict": ..., "predict_proba": ...}``.
    scoring : str, scorer, list or dict, optional
        Names, as in `compare`, metrics from `skcompare.metrics`, or scorers from `make_scorer`. By
        default accuracy if `y_true` and the predictions are text, booleans or integers, else R².
    pos_label : int, float, bool or str, optional
        The positive class of a binary target. A single column of scores is for this class.
    labels : array-like, optional
        As in `sklearn.metrics`: the classes to average over, their order for kappa, and the
        classes of the columns of scores.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample in the metric. A weight is not a frequency: each sample still
        counts as one observation.
    groups : array-like of shape (n_samples,), optional
        Samples with the same id, such as one patient's images, count as one observation.
    time : array-like of shape (n_samples,), optional
        For forecasts, the date of each sample. The samples may be in any order and from any number
        of series. All samples of a date count as one observation.
    cv : int, splitter, list of splits or array-like, optional
        For out-of-fold predictions: the `cv` that generated the folds; or the fold id of each
        sample, with -1 if it was not tested; or a list of such arrays by repeat.
    rows : array-like of shape (n_rows,), optional
        For repeats that are stacked in one table, the id of the sample that each row predicts. All
        other arguments then have one entry for each row. `cv` is the fold id of each row, or two
        columns with its repeat and its fold.
    per_class, by, test, method, horizon, baseline, alternative, alpha, margin, correction
        As in `compare`.
    n_resamples, random_state, n_jobs, progress
        As in `compare`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> y = [0, 1] * 50
    >>> result = compare_predictions(y, {"new": [1, 0] + y[2:], "old": [1, 0] * 7 + y[14:]})
    >>> result.verdict, result.pair().table
    ('better', Table(both=86, only_a=12, only_b=0, neither=2))
    """
    options = Options(
        test=test,
        method=method,
        horizon=horizon,
        baseline=baseline,
        alternative=alternative,
        alpha=alpha,
        margin=margin,
        correction=correction,
        per_class=per_class,
        n_resamples=n_resamples,
        n_jobs=n_jobs,
        progress=progress,
    )
    check_test_name(options)
    arrays = validate_predictions(predictions, y_true)
    options.check_models(dict.fromkeys(array.model for array in arrays))

    columns = SampleColumns(y_true, groups, time, sample_weight, by)
    samples = align_samples(
        arrays,
        columns,
        cv=cv,
        rows=rows,
        scoring=scoring,
        is_forecast=is_forecast_test_requested(options),
    )
    if scoring is None and Target(samples.y).events is not None:
        scoring = "c_index"
    data = validate_prediction_data(
        samples, scoring, pos_label=pos_label, labels=labels, horizon=horizon
    )

    scorers = _build_scorers(scoring, data.target)
    options.check_metrics(scorers)
    diagnostics = check_scorers(data, scorers, is_default_scoring=scoring is None)
    data = adapt_to_custom_scorers(data, scorers, samples.columns.y_true)

    results = EvaluationResults(
        design=data.design,
        target=data.target,
        predictions=_build_model_predictions(data, scorers),
        random_state=validate_random_state(random_state),
        subgroups=validate_subgroups(samples.columns.by),
        provenance=Provenance(sample_ids=samples.sample_ids),
        diagnostics=tuple(diagnostics),
    )
    weights = validate_sample_weight(samples.columns.sample_weight)
    return build_comparison(results.score_predictions(scorers, weights), options)


def _build_scorers(scoring: Scoring | None, target: Target) -> dict[str, Scorer]:
    """Return the scorers of `scoring` by name, defaulting to accuracy or R² by task."""
    if scoring is None:
        scoring = "accuracy" if target.n_classes or target.is_multilabel else "r2"
    return validate_scoring(scoring, target)


def _build_model_predictions(
    data: PredictionData, scorers: Mapping[str, Scorer]
) -> dict[str, ModelPredictions]:
    """Return each model's predictions by run and split, with the responses that `scorers` use."""
    design, target, arrays = data.design, data.target, data.arrays
    metrics = [scorer.metric for scorer in scorers.values()]
    needs_scores = any(
        metric is None or "predict" not in metric.response_methods for metric in metrics
    )
    if any(array.values.ndim == 1 and not is_string_array(array.values) for array in arrays):
        target = replace(target, pos_label_code=infer_positive_class_code(scorers, target))
    by_repeat = [
        build_predictions([a for a in arrays if a.repeat == repeat], target, needs_scores)
        for repeat in range(design.repeat_indices[-1] + 1)
    ]
    runs = {}
    for model in by_repeat[0]:
        by_run = zip(*(predictions[model] for predictions in by_repeat), strict=True)
        runs[model] = ModelPredictions([_take_test_sets(repeats, design) for repeats in by_run])
    return runs


def _take_test_sets(by_repeat: Sequence[Prediction], design: Design) -> list[Prediction]:
    """Return the predictions for the test set of each split, from those of its repeat.

    If `design` is prefit, `by_repeat` is already by test set, and is returned as a list.
    """
    if design.is_prefit:
        return list(by_repeat)
    splits = zip(design.repeat_indices, design.splits, strict=True)
    return [by_repeat[repeat].take(split.test) for repeat, split in splits]

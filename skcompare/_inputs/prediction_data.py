"""The design, target and validated arrays of `compare_predictions`, and checks of its metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from skcompare._core.design import Design
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.target import Target
from skcompare._inputs.aligned_samples import AlignedSamples
from skcompare._inputs.data import Data, validate_target
from skcompare._inputs.out_of_fold import check_integer_cv, check_repeat_count, reconstruct_design
from skcompare._inputs.predictions import (
    PredictionArray,
    align_output_columns,
    restore_column_shape,
)
from skcompare._inputs.sample_columns import encode_clusters
from skcompare._inputs.scoring import Scoring, check_label_options, check_single_class
from skcompare._inputs.split_checks import check_class_coverage
from skcompare._inputs.task import (
    check_predicted_labels,
    diagnose_inferred_task,
    find_predicted_labels,
    is_classification,
)
from skcompare._utils.arrays import has_no_fractional_part
from skcompare._utils.text import COMPARE_CASES_HINT
from skcompare.metrics._classification import LabelMetric
from skcompare.metrics._scorers import Scorer


@dataclass(frozen=True)
class PredictionData:
    """Validated predictions, with the target that they predict and the splits that made them."""

    design: Design
    target: Target
    #: One array for each model, run, response method and repeat.
    arrays: list[PredictionArray]


def validate_prediction_data(
    samples: AlignedSamples,
    scoring: Scoring | None,
    *,
    pos_label: Any,
    labels: Any,
    horizon: int | None,
) -> PredictionData:
    """Validate the predictions in `samples`, infer the task, and reconstruct the splits.

    The other parameters are the arguments of `compare_predictions`. Raise ValueError if the
    predictions or `cv` are invalid, or if the task is ambiguous.
    """
    y, cv, groups, time = samples.y, samples.cv, samples.columns.groups, samples.columns.time
    placeholder_X = np.zeros((len(y), 1))  # A splitter requires an X.
    clusters = encode_clusters(groups, time, len(y))
    data = Data(placeholder_X, y, Target(y), clusters, is_time_indexed=time is not None)

    # Inferring the task requires valid predictions, and only the design tells which samples must
    # have one. An integer `cv` reverses that order: it tests every sample, and is stratified only
    # for classification.
    if isinstance(cv, Integral) and time is None:
        arrays = _validate_arrays(samples, design=None)
        target = _infer_target(samples, arrays, scoring, pos_label, labels)
        data = replace(data, target=target)
        check_integer_cv(int(cv), data, arrays)
        design = reconstruct_design(cv, data, groups, horizon)
        check_repeat_count(arrays, design)
    else:
        design = reconstruct_design(cv, data, groups, horizon)
        check_repeat_count(samples.arrays, design)
        arrays = _validate_arrays(samples, design)
        target = _infer_target(samples, arrays, scoring, pos_label, labels)
    return PredictionData(design, target, arrays)


def check_scorers(
    data: PredictionData, scorers: Mapping[str, Scorer], is_default_scoring: bool
) -> list[Diagnostic]:
    """Raise ValueError if `scorers` cannot score `data`, and return the diagnostics on `data`."""
    target, arrays = data.target, data.arrays
    if is_default_scoring:
        _check_target_is_not_constant(data)
    check_single_class(scorers, target, "y_true")
    check_label_options(scorers, target, any(array.values.ndim > 1 for array in arrays))

    diagnostics = check_class_coverage(data.design, target, scorers)
    if is_default_scoring:
        diagnostics += diagnose_inferred_task(target, arrays)
    if target.n_classes and any(isinstance(s.metric, LabelMetric) for s in scorers.values()):
        diagnostics += check_predicted_labels(arrays, target)
    return diagnostics


def adapt_to_custom_scorers(
    data: PredictionData, scorers: Mapping[str, Scorer], y_true: Any
) -> PredictionData:
    """Return `data` with a target in the shape of `y_true`, if one of `scorers` is custom.

    Otherwise return `data` unchanged. See `restore_column_shape` for the ValueError.
    """
    if not any(scorer.metric is None and not scorer.is_named for scorer in scorers.values()):
        return data
    return replace(data, target=restore_column_shape(y_true, data.target, data.arrays))


def _validate_arrays(samples: AlignedSamples, design: Design | None) -> list[PredictionArray]:
    """Return the arrays, validated on the samples that `design` tests, or on all if it is None.

    The columns of multi-output predictions are sorted into a common order.
    """
    arrays = samples.arrays
    if design is None:
        all_samples = np.arange(len(samples.y))
        arrays = [array.validate(all_samples) for array in arrays]
    elif samples.row_indices is None:  # Stacked arrays were validated before they were split.
        get_tested_samples = cache(design.get_tested_indices)
        arrays = [array.validate(get_tested_samples(array.repeat)) for array in arrays]
    return align_output_columns(arrays, samples.columns.y_true, samples.y)


def _infer_target(
    samples: AlignedSamples,
    arrays: list[PredictionArray],
    scoring: Scoring | None,
    pos_label: Any,
    labels: Any,
) -> Target:
    """Return `y_true` as the target of the task that `scoring` or the validated `arrays` imply.

    `pos_label` and `labels` are applied. A single-class target gains the predicted classes.
    """
    has_classes = is_classification(samples.y, arrays, scoring)
    target = validate_target(samples.columns.y_true, "y_true", has_classes)
    target = replace(target, sample_indices=samples.row_indices)
    target = target.add_missing_classes(values for _, values in find_predicted_labels(arrays))
    return target.apply_label_options(pos_label, labels)


def _check_target_is_not_constant(data: PredictionData) -> None:
    """Raise ValueError if `y_true` appears to be a placeholder next to per-case scores."""
    y = data.target.values
    is_constant = y.dtype.kind in "biuf" and y.min() == y.max()
    if is_constant and not all(has_no_fractional_part(array.values) for array in data.arrays):
        raise ValueError(f"y_true is {y.flat[0]} in every row. {COMPARE_CASES_HINT}")

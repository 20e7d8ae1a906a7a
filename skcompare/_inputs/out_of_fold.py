"""Reconstruction of the splits behind out-of-fold predictions, from the `cv` argument."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from skcompare._core.design import Design, Split
from skcompare._inputs.data import Data
from skcompare._inputs.dates import resolve_time_series_cv
from skcompare._inputs.predictions import PredictionArray
from skcompare._inputs.repeat_detection import check_single_repeat
from skcompare._inputs.sample_columns import get_length
from skcompare._inputs.split_checks import check_groups_disjoint
from skcompare._inputs.splits import build_design_from_splitter, validate_cv
from skcompare._inputs.stacked_repeats import UNTESTED
from skcompare._utils.arrays import has_no_fractional_part, validate_array
from skcompare._utils.frames import is_frame
from skcompare._utils.random import is_unseeded
from skcompare._utils.typing import Array, IntArray

_PASS_FOLDS_ADVICE = "Pass the splitter that made them, or the fold of each sample."


def is_fold_ids(cv: Any) -> bool:
    """Return whether `cv` holds fold ids by sample or by repeat, rather than splits."""
    if hasattr(cv, "split") or not get_length(cv):
        return False
    if hasattr(cv, "shape"):
        return len(cv.shape) < 3
    # A split is a pair of array-likes.
    return not (isinstance(cv[0], tuple | list) and any(map(get_length, cv[0][:2])))


def get_fold_columns(cv: Any, n_rows: int) -> dict[str, Any]:
    """Return the fold ids in `cv` by the expression for them in errors: "cv" or "cv[0]".

    A list by repeat gives one entry per repeat. The dict is empty if `cv` does not hold fold ids.
    """
    if not is_fold_ids(cv):
        return {}
    is_table = is_frame(cv) or get_length(cv) == n_rows
    if not is_table and all(get_length(fold_ids) for fold_ids in cv):
        return {f"cv[{repeat}]": fold_ids for repeat, fold_ids in enumerate(cv)}
    return {"cv": cv}


def reconstruct_design(cv: Any, data: Data, groups: Any, horizon: int | None) -> Design:
    """Return the design that `cv` specifies for predictions of `data`: one test set for None.

    `cv` may also be fold ids, a number of folds, a splitter or a list of splits. `groups` is passed
    to the splitter, and the forecast `horizon` sets the gap of an integer `cv` on dates. Raise
    ValueError for an unseeded splitter or invalid splits.
    """
    if is_unseeded(cv):
        raise ValueError(
            "cv gives new splits on each call, so the folds of these predictions are unknown. Pass "
            "the fold of each sample, or predict with a seeded cv, or call compare."
        )
    if cv is None or _is_one_test_set(cv, data.n_samples):
        return Design.from_test_set(data.clusters, data.is_time_indexed)
    if columns := get_fold_columns(cv, data.n_samples):
        fold_ids = [validate_array(column, name) for name, column in columns.items()]
        return data.build_design(_split_by_fold_ids(fold_ids, data))
    if data.is_time_indexed:
        cv = resolve_time_series_cv(cv, data.clusters, horizon)
    return build_design_from_splitter(
        validate_cv(cv, data, seed=0), data, {"groups": groups}, seed=0
    )


def check_repeat_count(arrays: Sequence[PredictionArray], design: Design) -> None:
    """Raise ValueError unless each model, run and method has one of `arrays` per repeat."""
    n_repeats = design.repeat_indices[-1] + 1
    counts = Counter((array.model, array.run, array.method) for array in arrays)
    for (model, _, _), count in counts.items():
        if count == n_repeats:
            continue
        if design.is_prefit:
            raise ValueError(
                f"'{model}' has {count} predictions for each sample. If they are repeats of "
                "cross-validation, pass their splits as cv=. If they are training runs, pass a "
                "dict by seed. If they are classes, pass them as columns."
            )
        frequency = f"more than once, in {n_repeats} repeats" if n_repeats > 1 else "once"
        raise ValueError(
            f"cv tests samples {frequency}, but '{model}' has predictions for {count}. Pass a list "
            f"by repeat, or an array with the repeats first: ({n_repeats}, {design.n_samples}, "
            "...)."
        )


def check_integer_cv(cv: int, data: Data, arrays: Sequence[PredictionArray]) -> None:
    """Raise ValueError unless the integer `cv` determines the folds of `cross_val_predict`.

    It does not if `data` is grouped, or if an integer target that was not inferred to be classes
    may be classes nonetheless, so that the folds may be stratified.
    """
    if data.is_grouped:
        raise ValueError(
            f"With cv={cv}, cross_val_predict ignores groups, so its folds divide them. "
            f"Predict with GroupKFold({cv}). {_PASS_FOLDS_ADVICE}"
        )
    y = data.target.values
    if (
        data.target.n_classes
        or y.ndim > 1
        or y.dtype.kind not in "biuf"
        or not has_no_fractional_part(y)
    ):
        return
    if len(np.unique(y)) == 2 or all(has_no_fractional_part(array.values) for array in arrays):
        raise ValueError(
            f"cv={cv} means StratifiedKFold for classifiers and KFold for regressors, and these "
            f"predictions may be from either. {_PASS_FOLDS_ADVICE}"
        )


def _is_one_test_set(cv: Any, n_samples: int) -> bool:
    """Return whether `cv` is one split that tests all `n_samples`, as after cv="prefit"."""
    is_one_pair = isinstance(cv, list) and len(cv) == 1 and isinstance(cv[0], tuple)
    return is_one_pair and [get_length(indices) for indices in cv[0]] == [0, n_samples]


def _split_by_fold_ids(fold_ids_by_repeat: Sequence[Array], data: Data) -> list[Split]:
    """Return one split for each fold id of each repeat, except for `UNTESTED`.

    A split trains on all other samples, or on all earlier dates if `data` is time-indexed. Raise
    ValueError if the ids are malformed, divide a group, mix dates or suggest stacked repeats.
    """
    splits: list[Split] = []
    for fold_ids in fold_ids_by_repeat:
        if fold_ids.ndim != 1:
            raise ValueError(
                f"As fold ids, cv must contain one id for each sample; got shape {fold_ids.shape}. "
                "For repeats, pass a list by repeat; for repeats stacked in one table, pass rows=."
            )
        names, folds, sizes = np.unique(fold_ids, return_inverse=True, return_counts=True)
        if len(names) < 2:
            raise ValueError(
                "As fold ids, cv must contain one id for each sample, and at least 2 distinct ids."
            )
        by_fold = np.split(np.argsort(folds, kind="stable"), np.cumsum(sizes)[:-1])
        named_sets = zip(names.tolist(), by_fold, strict=True)
        test_sets = [test for name, test in named_sets if name not in (UNTESTED, str(UNTESTED))]
        if data.is_time_indexed:
            splits += _build_backtest_splits(test_sets, data)
            continue
        if len(fold_ids_by_repeat) == 1:
            check_single_repeat(folds, names, data)
        is_in_divided_group = _mask_divided_groups(folds, data.clusters)
        for test in test_sets:
            splits.append(Split(data.n_samples, test))
            check_groups_disjoint(len(splits), test, is_in_divided_group[test])
    return splits


def _mask_divided_groups(folds: IntArray, clusters: IntArray) -> Array:
    """Return a mask of the samples whose cluster occurs in more than one of `folds`."""
    fold_by_cluster = np.empty(clusters.max() + 1, dtype=np.intp)
    fold_by_cluster[clusters] = folds
    return np.bincount(clusters, fold_by_cluster[clusters] != folds)[clusters] > 0


def _build_backtest_splits(test_sets: Sequence[IntArray], data: Data) -> list[Split]:
    """Return the splits of `test_sets` in time order, assuming training on all earlier dates.

    Raise ValueError if a test set skips a date, or if two start on the same date.
    """
    dates = data.clusters
    start_dates = [dates[test].min() for test in test_sets]
    has_gaps = (np.any(np.diff(np.unique(dates[test])) > 1) for test in test_sets)
    if len(set(start_dates)) < len(start_dates) or any(has_gaps):
        raise ValueError(
            "With time=, each fold must be a separate, contiguous period, but these folds mix the "
            "dates. For predictions that were made from earlier dates only, omit cv. For those of "
            "ordinary cross-validation, omit time."
        )
    return [
        Split(data.n_samples, test_sets[fold], np.flatnonzero(dates < start_dates[fold]))
        for fold in np.argsort(start_dates).tolist()
    ]

"""Validation of train-test splits: their indices, groups, dates and classes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skcompare._core.design import Design, Split
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.target import Target
from skcompare._utils.typing import Array, IntArray
from skcompare.metrics._scorers import Scorer


def validate_splits(
    pairs: Iterable[Any], clusters: IntArray, is_time_indexed: bool = False
) -> Design:
    """Return the design of the user's (train, test) `pairs`, or raise ValueError if one is invalid.

    `clusters` holds the cluster code of each sample, which is a date if `is_time_indexed`.
    """
    splits = [
        _validate_split(number, pair, clusters, is_time_indexed)
        for number, pair in enumerate(pairs, 1)
    ]
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once: pass a list.")
    return Design.from_splits(splits, clusters, is_time_indexed)


def _validate_split(
    number: int, pair: Iterable[Any], clusters: IntArray, is_time_indexed: bool
) -> Split:
    """Return the (train, test) `pair` as a `Split`. Errors refer to it by `number`, from 1.

    Raise ValueError if a subset is empty or malformed, or if the two share a sample or a cluster.
    If `is_time_indexed`, all training dates must precede the test dates.
    """
    n_samples = len(clusters)
    try:
        # Indexing converts boolean masks and negative indices to non-negative indices.
        train, test = (np.arange(n_samples)[np.asarray(indices)] for indices in pair)
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"Split {number} of cv is not a (train, test) pair of indices into "
            f"{n_samples} samples: {error}."
        ) from error
    if not (train.ndim == test.ndim == 1 and train.size and test.size):
        raise ValueError(f"Split {number} of cv needs non-empty 1-D training and test indices.")
    overlap = test[np.isin(test, train)]
    if overlap.size:
        raise ValueError(
            f"Split {number} tests on samples that it trains on, such as sample {overlap[0]}. "
            "Training and test indices must not overlap."
        )
    if is_time_indexed:
        _check_train_precedes_test(number, train, test, clusters)
    elif clusters.max() + 1 < n_samples:
        check_groups_disjoint(number, test, np.isin(clusters[test], clusters[train]))
    return Split(n_samples, test, train)


def _check_train_precedes_test(
    number: int, train: IntArray, test: IntArray, dates: IntArray
) -> None:
    """Raise ValueError unless all `train` dates of split `number` precede all its `test` dates."""
    last_train = train[dates[train].argmax()]
    first_test = test[dates[test].argmin()]
    if dates[last_train] >= dates[first_test]:
        raise ValueError(
            f"Split {number} does not run forward in time: it trains on sample {last_train}, whose "
            f"date is not before that of test sample {first_test}. With time=, omit cv, or pass a "
            "number of splits or a TimeSeriesSplit."
        )


def check_groups_disjoint(number: int, test: IntArray, is_group_in_train: Array) -> None:
    """Raise ValueError if the mask `is_group_in_train` is True for one of the `test` indices.

    The mask has one entry per test sample. `number` identifies the split in the error, from 1.
    """
    if is_group_in_train.any():
        raise ValueError(
            f"Split {number} divides a group: the group of sample {test[is_group_in_train][0]} is "
            "in both the training and the test set. Use a splitter such as GroupKFold, or omit cv."
        )


def check_class_coverage(
    design: Design, target: Target, scorers: Mapping[str, Scorer]
) -> list[Diagnostic]:
    """Return a diagnostic if a class is missing from some training or test set of `design`.

    Raise ValueError instead if that makes one of `scorers` undefined. The list is empty if `target`
    has no classes, or if `design` has no training sets.
    """
    if target.codes is None or not design.splits[0].n_train:
        return []
    assert target.classes is not None
    class_sizes = np.bincount(target.codes, minlength=target.n_classes)
    counts = [split.count_codes(target.codes, class_sizes) for split in design.splits]
    # Each mask has shape (n_splits, n_classes). `labels` can add a class that has no samples.
    missing_in_train, missing_in_test = (
        (np.array(subset_counts) == 0) & (class_sizes > 0)
        for subset_counts in zip(*counts, strict=True)
    )
    if not (missing_in_train.any() or missing_in_test.any()):
        return []
    _check_metrics_defined(missing_in_test, "test", target, scorers)
    _check_metrics_defined(missing_in_train, "training", target, scorers)
    values = {
        "test_classes": target.classes[missing_in_test.any(axis=0)].tolist(),
        "n_test_sets": int(missing_in_test.any(axis=1).sum()),
        "train_classes": target.classes[missing_in_train.any(axis=0)].tolist(),
        "n_train_sets": int(missing_in_train.any(axis=1).sum()),
        "n_splits": len(design.splits),
    }
    return [Diagnostic("classes_missing_from_splits", values)]


def _check_metrics_defined(
    is_missing: Array, subset: str, target: Target, scorers: Mapping[str, Scorer]
) -> None:
    """Raise ValueError if a metric needs a class that is missing from `subset` in some split.

    `subset` is "training" or "test". `is_missing` has shape (n_splits, n_classes).
    """
    if not is_missing.any():
        return
    for name, scorer in scorers.items():
        if (metric := scorer.metric) is None:
            continue
        needs_scores = "predict" not in metric.response_methods
        if metric.requires_all_classes or (needs_scores and subset == "training"):
            split_index = int(is_missing.any(axis=1).argmax())
            raise ValueError(
                f"The {subset} set of split {split_index + 1} has no sample of class "
                f"{target.format_classes(is_missing[split_index])}, so '{name}' is undefined. Use "
                "fewer, stratified folds, or drop or merge a class that is too rare to split."
            )

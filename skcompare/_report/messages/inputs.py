"""Messages of the diagnostics on data, splits and predictions."""

from collections.abc import Callable, Sequence
from typing import Any

from skcompare._utils.text import format_quoted


def format_folds_reduced(
    n_folds: int,
    n_planned_folds: int,
    limited_by: str,
    count: int,
    unit: str,
    classes: Sequence[Any],
    is_split_half: bool,
) -> str:
    """State why there are `n_folds` folds. `limited_by` is "size", "class" or "events".

    `count` is the limiting number of samples, or of groups if `unit` is "groups".
    """
    quantity = f"{count} {'groups' if unit == 'groups' else 'rows'}"
    reason = {
        "size": f"There are only {quantity}",
        "class": f"Class {format_quoted(classes)} is in only {quantity}",
        "events": f"Only {quantity} have an event",
    }[limited_by]
    clause = "each half was" if is_split_half else "they were"
    return f"{reason}, so {clause} split into {n_folds} folds in place of {n_planned_folds}."


def format_classes_missing_from_splits(
    test_classes: Sequence[Any],
    n_test_sets: int,
    train_classes: Sequence[Any],
    n_train_sets: int,
    n_splits: int,
) -> str:
    """State which classes are missing from how many test sets and training sets."""
    subsets = ("test", test_classes, n_test_sets), ("training", train_classes, n_train_sets)
    clauses = (
        f"class {format_quoted(classes)} is missing from the {subset} rows of {count} of "
        f"{n_splits} splits"
        for subset, classes, count in subsets
        if count
    )
    return f"Some splits lack a class: {'; '.join(clauses)}."


MESSAGES: dict[str, Callable[..., str]] = {
    "folds_reduced": format_folds_reduced,
    "classes_missing_from_splits": format_classes_missing_from_splits,
    "many_numeric_classes": lambda n_classes: (
        f"The numbers in y_true count as {n_classes:,} classes. If y_true is a regression target, "
        "pass scoring='r2'."
    ),
    "regression_inferred": lambda: (
        "y_true holds integers, but some predictions do not, so the task is regression. For "
        "classification, pass the class labels of every model."
    ),
    "unknown_predicted_labels": lambda model, labels: (
        f"'{model}' predicts {format_quoted(labels)}, which y_true lacks."
    ),
}

"""Inference of the design behind precomputed scores, from `cv` or the split sizes alone."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    TimeSeriesSplit,
)

from skcompare._core.design import Design
from skcompare._inputs.split_checks import validate_splits
from skcompare._utils.random import is_unseeded
from skcompare._utils.text import COMPARE_CASES_HINT

_K_FOLD_SPLITTERS = KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold
_LEAVE_ONE_OUT_SPLITTERS = LeaveOneOut, LeaveOneGroupOut
_REPEATED_SPLITTERS = RepeatedKFold, RepeatedStratifiedKFold
_SHUFFLE_SPLITTERS = ShuffleSplit, StratifiedShuffleSplit, GroupShuffleSplit


def check_cv_is_seeded(cv: Any) -> None:
    """Raise ValueError if `cv` generates different splits on each call."""
    if is_unseeded(cv):
        raise ValueError(
            "cv gives new splits on each call, so the models were scored on different splits. "
            "Score them again with a seeded cv, as in random_state=0, or call compare."
        )


def infer_design(cv: Any, n_train: Any, n_test: Any, n_scores: int) -> Design:
    """Return the design of `n_scores` scores per model, from `cv` or `n_train` and `n_test`.

    Raise ValueError unless exactly one of the two is passed, and it describes `n_scores` splits, at
    least 2.
    """
    if n_scores < 2:
        raise ValueError(
            "Cannot estimate the variance from one score per model. For one test set, call "
            "compare_predictions, or stats.two_proportions."
        )
    if cv is None and n_train is not None and n_test is not None:
        return _infer_from_sizes(n_train, n_test, n_scores)
    if cv is None or n_train is not None or n_test is not None:
        raise ValueError(
            "The test depends on how the samples were split. Pass the seeded cv that made the "
            "scores, or else both n_train and n_test, or cv='seeds' for training runs; or call "
            f"compare. {COMPARE_CASES_HINT}"
        )
    design = _infer_from_cv(cv, n_scores)
    if design.n_splits != n_scores:
        raise ValueError(
            f"cv makes {design.n_splits} splits, but there are {n_scores} scores. "
            f"{COMPARE_CASES_HINT}"
        )
    return design


def build_k_fold_design(n_folds: int, n_repeats: int = 1) -> Design:
    """Return the design of repeated k-fold cross-validation whose indices are unknown."""
    n_splits = n_folds * n_repeats
    return Design(
        "cross-validation",
        n_splits,
        test_train_ratio=1 / max(n_folds - 1, 1),
        n_folds=n_folds,
        n_repeats=n_repeats,
        n_distinct_test_sets=n_splits,
    )


def _infer_from_sizes(n_train: Any, n_test: Any, n_splits: int) -> Design:
    """Return the design of `n_splits` splits, given their sizes as scalars or one per split.

    Sizes per split are averaged. Raise ValueError unless both means are positive and finite.
    """
    train_size, test_size = (np.asarray(size, dtype=float).mean() for size in (n_train, n_test))
    if not (0 < train_size < np.inf and 0 < test_size < np.inf):
        raise ValueError(
            f"n_train and n_test must be positive; got {train_size:g} and {test_size:g}."
        )
    return Design(
        "cross-validation",
        n_splits,
        test_train_ratio=test_size / train_size,
        n_folds=min(n_splits, 1 + train_size / test_size),
        n_distinct_test_sets=n_splits,
    )


def _infer_from_cv(cv: Any, n_scores: int) -> Design:
    """Return the design of a number of folds, a scikit-learn splitter or an iterable of splits.

    Leave-one-out is assumed to have `n_scores` folds. Raise ValueError if `cv` does not determine
    the relative sizes of the splits.
    """
    if isinstance(cv, Integral):
        return build_k_fold_design(int(cv))
    if isinstance(cv, _K_FOLD_SPLITTERS + _LEAVE_ONE_OUT_SPLITTERS):
        return build_k_fold_design(getattr(cv, "n_splits", n_scores))
    if isinstance(cv, _REPEATED_SPLITTERS):
        return build_k_fold_design(cv.get_n_splits() // cv.n_repeats, cv.n_repeats)
    if isinstance(cv, TimeSeriesSplit):
        return Design(
            "time order", cv.n_splits, n_folds=cv.n_splits, n_distinct_test_sets=cv.n_splits
        )
    if isinstance(cv, _SHUFFLE_SPLITTERS) and (design := _infer_from_shuffle_split(cv)):
        return design
    if isinstance(cv, PredefinedSplit):
        return _infer_from_indices(cv.split())
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        return _infer_from_indices(cv)
    raise ValueError(
        f"Cannot infer the sizes of the splits from cv={cv!r:.80}. Pass n_train and n_test "
        "instead. For scores of training runs, pass cv='seeds'."
    )


def _infer_from_shuffle_split(cv: Any) -> Design | None:
    """Return the design of `cv`, or None if its sizes are counts, whose total is unknown."""
    test_size, train_size = cv.test_size, cv.train_size
    if isinstance(test_size, Integral) or isinstance(train_size, Integral):
        return None
    if test_size is None:
        default_size = 0.2 if isinstance(cv, GroupShuffleSplit) else 0.1
        test_size = default_size if train_size is None else 1 - train_size
    tested_fraction = 1 - (1 - test_size) ** cv.n_splits
    return Design(
        "cross-validation",
        cv.n_splits,
        test_train_ratio=test_size / (train_size or 1 - test_size),
        n_folds=tested_fraction / test_size,
        n_distinct_test_sets=cv.n_splits,
    )


def _infer_from_indices(splits: Iterable[Any]) -> Design:
    """Return the design of (train, test) pairs, inferring `n_samples` from the largest index.

    Raise ValueError if `splits` is empty or a pair is invalid.
    """
    pairs = list(splits)
    if not pairs:
        raise ValueError("cv gives no splits: the generator is exhausted. Pass n_train and n_test.")
    try:
        subsets = [np.asarray(subset) for train, test in pairs for subset in (train, test)]
        n_samples = max(len(s) if s.dtype == bool else int(s.max()) + 1 for s in subsets)
    except (TypeError, ValueError) as error:
        raise ValueError(f"cv must contain (train, test) pairs of indices: {error}.") from error
    return validate_splits(pairs, np.arange(n_samples))

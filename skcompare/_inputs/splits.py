"""Generation of the splits of the data, from a `SplitPlan` or from the `cv` argument."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    TimeSeriesSplit,
    check_cv,
)

from skcompare._core.design import Design, Split, SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.target import Target
from skcompare._inputs.data import Data
from skcompare._inputs.dates import split_by_date
from skcompare._inputs.split_checks import validate_splits
from skcompare._utils.random import derive_seed, is_random_splitter, use_global_seed
from skcompare._utils.typing import IntArray
from skcompare.metrics._scorers import Scorer

# This warning of scikit-learn is suppressed, since `check_class_coverage` reports rare classes.
_RARE_CLASS_WARNING = "The least populated class"


def build_design_from_plan(plan: SplitPlan, data: Data, seed: int) -> Design:
    """Return the design of `plan`: shuffled folds of whole clusters, stratified by any classes.

    A holdout plan keeps the first fold only, and a split-half plan has folds within each half.
    The folds are not stratified if every stratum has fewer clusters than there are folds. Raise
    ValueError if `data` has fewer clusters than folds.
    """
    n_parts = plan.n_splits_per_repeat
    strata = data.target.compute_cluster_strata(data.clusters)
    if np.bincount(strata).max() < n_parts:
        strata = np.zeros_like(strata)
    if len(strata) < n_parts:
        raise ValueError(
            f"{len(strata)} {_get_cluster_unit(data)} are too few for {n_parts} folds; got "
            f"n_samples={data.n_samples}."
        )

    folds = RepeatedStratifiedKFold(n_splits=n_parts, n_repeats=plan.n_repeats, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _RARE_CLASS_WARNING)
        pairs = islice(folds.split(strata, strata), 1 if plan.is_holdout else None)
        test_sets = [test for _, test in pairs]
    if data.is_grouped:
        test_sets = [np.flatnonzero(np.isin(data.clusters, test)) for test in test_sets]
    if plan.is_split_half:
        return data.build_design(_split_within_halves(test_sets, plan.n_folds, data.n_samples))
    return data.build_design([Split(data.n_samples, test) for test in test_sets])


def _split_within_halves(
    test_sets: Sequence[IntArray], n_folds: int, n_samples: int
) -> list[Split]:
    """Divide each repeat of `2 * n_folds` `test_sets` in half, and cross-validate in each half."""
    splits = []
    for start in range(0, len(test_sets), 2 * n_folds):
        folds = test_sets[start : start + 2 * n_folds]
        # Stratification assigns the remainder of a class to adjacent folds, so halves alternate.
        for half in (folds[::2], folds[1::2]):
            indices = np.concatenate(half)
            splits += [Split(n_samples, test, np.setdiff1d(indices, test)) for test in half]
    return splits


def reduce_folds(
    plan: SplitPlan, data: Data, scorers: Mapping[str, Scorer]
) -> tuple[SplitPlan, list[Diagnostic]]:
    """Return `plan` with few enough folds for the jackknife, and a diagnostic if it changed.

    Each fold needs at least 2 clusters, and 2 with an event or with each class that `scorers`
    require. With only one, the score without that cluster is undefined, and so is the variance. At
    least 2 folds remain, and a holdout plan is returned unchanged.
    """
    target = data.target
    rarest_classes = []
    if target.classes is not None and any(_needs_each_class(s, target) for s in scorers.values()):
        class_sizes = target.count_clusters_per_class(data.clusters)
        limited_by, count = "class", int(class_sizes.min())
        rarest_classes = target.classes[class_sizes == count].tolist()
    elif target.events is not None:
        limited_by, count = "events", len(np.unique(data.clusters[target.events]))
    else:
        limited_by, count = "size", int(data.clusters.max()) + 1
    n_folds = max(2, count // (4 if plan.is_split_half else 2))
    if n_folds >= plan.n_folds or plan.is_holdout:
        return plan, []
    values = {
        "n_folds": n_folds,
        "n_planned_folds": int(plan.n_folds),
        "limited_by": limited_by,
        "count": count,
        "unit": _get_cluster_unit(data),
        "classes": rarest_classes,
        "is_split_half": plan.is_split_half,
    }
    return plan._replace(n_folds=n_folds), [Diagnostic("folds_reduced", values)]


def _needs_each_class(scorer: Scorer, target: Target) -> bool:
    """Return whether each fold should contain every class of `target` for `scorer`."""
    metric = scorer.metric
    if metric is not None and metric.is_proportion and metric.is_mean:
        return False
    # A multiclass average of label counts remains defined without a rare class.
    return target.n_classes == 2 or not (metric is None or metric.is_discrete)


def _get_cluster_unit(data: Data) -> str:
    """Return "groups" or "samples", whichever the clusters of `data` are."""
    return "groups" if data.is_grouped else "samples"


def validate_cv(cv: Any, data: Data, seed: int) -> Any:
    """Return `cv` as a splitter. One that shuffles is copied, and gets `seed` if it has none.

    An integer gives `GroupKFold` for grouped `data` and otherwise `KFold`, each stratified if there
    are classes. Other values follow scikit-learn's `check_cv`. Raise ValueError for a string.
    """
    if isinstance(cv, str):
        raise ValueError(f"Unknown cv {cv!r}. Use 'prefit', a number of folds or a splitter.")
    if isinstance(cv, Integral) and data.is_grouped:
        return (StratifiedGroupKFold if data.target.n_classes else GroupKFold)(cv)
    splitter = check_cv(cv, data.target.codes, classifier=data.target.n_classes > 0)
    if is_random_splitter(splitter):
        splitter = deepcopy(splitter)
        if splitter.random_state is None:
            splitter.random_state = seed
    return splitter


def build_design_from_splitter(
    splitter: Any, data: Data, params: Mapping[str, Any], seed: int, fit_params: Iterable[Any] = ()
) -> Design:
    """Return the design of the validated splits that `splitter` generates from `data`.

    `params` are passed to `splitter.split`, and `seed` seeds the global random state meanwhile.
    Per-sample values among `fit_params` break ties in the order of samples with the same date. If
    `data` is time-indexed, `params` are ignored: a `TimeSeriesSplit` splits the distinct dates, and
    another splitter gets the dates as `groups`. Raise ValueError if a split is invalid.
    """
    if data.is_time_indexed and isinstance(splitter, TimeSeriesSplit):
        pairs = split_by_date(splitter, data.clusters, data.list_sample_tables(fit_params))
        return validate_splits(pairs, data.clusters, is_time_indexed=True)
    if data.is_time_indexed:  # Time series splitters of other libraries take the dates as groups.
        params = {"groups": data.clusters}
    with warnings.catch_warnings(), use_global_seed(derive_seed(seed, "splits")):
        warnings.filterwarnings("ignore", _RARE_CLASS_WARNING)
        # If the splitter ignores the groups, `validate_splits` raises an error.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        pairs = splitter.split(data.X, data.y, **params)
        return validate_splits(pairs, data.clusters, data.is_time_indexed)

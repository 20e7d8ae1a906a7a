"""The reasons that `assert_not_worse` gives for a failure."""

from collections.abc import Sequence
from typing import Any

from skcompare._core.difference import Difference
from skcompare._core.provenance import EarlyStopping
from skcompare._utils.text import format_quoted


def format_inferiority(pair: Difference, stopping: EarlyStopping | None) -> str:
    """Explain why `pair.a` is not non-inferior: its score, early `stopping`, or too little data."""
    assert pair.margin is not None
    if pair.is_behind and abs(pair.difference) >= pair.margin:
        cause = "It looks worse by more than the margin."
    elif stopping and not stopping.is_criterion_met:
        cause = f"The fits stopped before this was settled: pass repeats={stopping.max_repeats}."
    elif pair.n_rows is None:
        cause = "There is too little evidence to rule out a larger loss."
    else:
        cause = "There are too few rows to rule out a larger loss: see required_test_size."
    return (
        f"{pair.a} is not shown to be within {pair.margin:g} of {pair.b} in {pair.metric}: the "
        f"difference is {pair.difference:+.3g}. {cause}"
    )


def format_slice_regression(pair: Difference) -> str:
    """State that `pair.a` is significantly worse on the class or the subgroup of `pair`.

    `pair` must have a margin. The sentence says whether the loss significantly exceeds it.
    """
    finding = f"significantly worse than {pair.b}, and not shown to be within"
    if pair.beyond_margin:
        finding = f"worse than {pair.b} by more than"
    return (
        f"{pair.a} is {finding} {pair.margin:g} in {pair.metric} {pair.where}: the difference is "
        f"{pair.difference:+.3g}."
    )


def format_untested_subgroups(subgroups: Sequence[Any], metric: str) -> str:
    """State that `metric` could not be computed on `subgroups`."""
    return (
        f"Subgroup {format_quoted(subgroups)} has no result in {metric}, so a loss there would go "
        "unseen. Merge it with another."
    )

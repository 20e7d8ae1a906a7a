"""`assert_not_worse`: a release gate on the result of a comparison."""

from collections.abc import Iterator

from skcompare._comparison import Comparison
from skcompare._core.difference import Difference
from skcompare._core.options import Margin
from skcompare._report.display import DEFAULT_MAX_MODELS
from skcompare._report.gate import (
    format_inferiority,
    format_slice_regression,
    format_untested_subgroups,
)
from skcompare._report.text import render_text
from skcompare._utils.text import format_quoted


def assert_not_worse(
    result: Comparison, a: str | None = None, b: str | None = None, *, margin: Margin = None
) -> None:
    """Raise AssertionError unless `a` is non-inferior to `b` within `margin`, on every metric.

    Insufficient data fail too: a model that is truly worse by `margin` or more passes with a
    probability of at most the result's `alpha`. After `per_class=True` or `by=`, the gate also
    fails on a class or a subgroup where `a` is significantly worse and not non-inferior, and where
    a subgroup cannot be scored. A challenger with a failed fit never passes.

    Parameters
    ----------
    result : Comparison
        The comparison that contains both models.
    a, b : str, optional
        The challenger and the incumbent. By default the first model and the second, or with a
        baseline, the other model and the baseline. A long table has no order, so it needs names.
    margin : float or dict, optional
        The largest acceptable loss, in the metric's units. By default the result's. A dict
        gives one by metric, and excludes the other metrics from the gate.

    Raises
    ------
    AssertionError
        With the reasons and the report's tables, if non-inferiority is not significant.
    ValueError
        If there is no margin, the challenger is ambiguous, or `per_class=True` cannot add a check
        because the only metric is the accuracy of two classes.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> y = [0, 1] * 200
    >>> result = compare_predictions(y, {"new": y, "old": [1] + y[1:]})
    >>> assert_not_worse(result, margin=0.01)
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    _check_challenger(result, a, b)
    if margin is not None:
        result = result.retest(margin=margin)
    pairs = [result.pair(a, b, metric) for metric in result.metrics]
    gated = [pair for pair in pairs if pair.margin is not None]
    if not gated:
        raise ValueError(
            "Pass margin=, the largest loss that is acceptable, in the metric's units."
        )
    stopping = result._results.stopping
    failures = [format_inferiority(pair, stopping) for pair in gated if not pair.not_worse]
    for pair in gated:
        failures += _iter_slice_failures(result, pair)
    if failures:
        # The report's conclusions select a model by its overall score, which the gate overrules.
        report = result._build_report(DEFAULT_MAX_MODELS)._replace(conclusions=[])
        raise AssertionError("\n".join([*failures, "", render_text(report).lstrip()]))
    is_binary = result._options.per_class and result._results.target.n_classes == 2
    if is_binary and all(pair.metric == "accuracy" for pair in gated):
        raise ValueError(
            "With two classes, the accuracy of each against the rest is the overall accuracy, so "
            "per_class=True checks nothing more. Gate on result.retest(scoring='recall_macro'), "
            "or leave per_class out."
        )


def _check_challenger(result: Comparison, a: str | None, b: str | None) -> None:
    """Raise ValueError if the challenger `a` is ambiguous, AssertionError if it may have failed."""
    __tracebackhide__ = True
    is_unnamed = a is None and b is None and result._options.baseline is None
    if is_unnamed and not result._results.provenance.has_model_order:
        raise ValueError(
            "A long table does not say which model is the challenger. Name both, as in "
            f"assert_not_worse(result, challenger, incumbent), from {format_quoted(result.models)}."
        )
    for model, reason in result._results.failed_models.items():
        if a is None and (b is None or model != str(b)):
            raise AssertionError(f"{reason}\nIf that is not the challenger, pass both names.")
        if str(a) == model:
            raise AssertionError(f"{model} failed, so it is not non-inferior. {reason}")


def _iter_slice_failures(result: Comparison, pair: Difference) -> Iterator[str]:
    """Yield the reason for each class or subgroup on which `pair` fails the gate.

    Subgroups that could not be tested fail too, with one reason for all.
    """
    comparison = result._by_metric[pair.metric]
    regressed = comparison.regressed_slices
    if pair.alternative != "two-sided" and (comparison.classes.pairs or comparison.subgroups.pairs):
        # A test of whether the challenger is better cannot find it worse.
        two_sided = result.retest(scoring=pair.metric, alternative="two-sided")
        regressed = [*two_sided._by_metric[pair.metric].regressed_slices, *regressed]
    by_slice = {item.where: item for item in regressed if (item.a, item.b) == (pair.a, pair.b)}
    yield from map(format_slice_regression, by_slice.values())
    if comparison.subgroups.untested:
        yield format_untested_subgroups(comparison.subgroups.untested, pair.metric)

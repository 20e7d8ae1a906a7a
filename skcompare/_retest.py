"""The results and the options that `Comparison.retest` analyzes, without any refit."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

from skcompare._core.options import Margin, Options
from skcompare._inputs.scoring import Scoring, validate_scoring
from skcompare._results import EvaluationResults
from skcompare._utils.text import format_quoted


def prepare_retest(
    stored: EvaluationResults,
    options: Options,
    applied_tests: Collection[str],
    scoring: Scoring | None,
    changes: dict[str, Any],
) -> tuple[EvaluationResults, Options]:
    """Return the `stored` results with the metrics in `scoring`, and `options` with `changes`.

    `applied_tests` names the tests that `options` resolved to. A change to any other test resets
    `method`. With `scoring=None`, the stored metrics remain. With `scoring`, a margin is kept only
    for the stored metrics. Raise TypeError for an unknown key in `changes`, and ValueError for an
    invalid value or a custom scorer that has changed.
    """
    changeable = ["scoring", *(option.name for option in fields(Options))]
    if unknown := [name for name in changes if name not in changeable]:
        raise TypeError(
            f"retest can change {format_quoted(changeable)}, but not {format_quoted(unknown)}. "
            "For other splits, seeds or models, call compare again."
        )
    results = stored if scoring is None else _rescore(stored, scoring)
    for name in results.metrics:
        results.check_scorer(name)
    defaults: dict[str, Any] = {}
    if scoring is not None:
        defaults["margin"] = _transfer_margin(options, stored, results)
    if changes.get("test", options.test) not in (options.test, *applied_tests):
        defaults["method"] = None
    return replace(results, is_stored=False), replace(options, **(defaults | changes))


def _transfer_margin(options: Options, old: EvaluationResults, new: EvaluationResults) -> Margin:
    """Return the margins of `options` for those metrics of `new` that `old` has too.

    A metric is identified by its scores, because different custom scorers can share a name. A
    scalar margin stays scalar if it applies to every metric of `new`. Otherwise the result is a
    dict by metric, or None if no margin applies.
    """
    margins = {}
    for name, scores in new.metrics.items():
        same = [key for key, stored in old.metrics.items() if scores.has_same_scores(stored)]
        if same and (margin := options.get_margin(name if name in same else same[0])) is not None:
            margins[name] = margin
    if len(margins) == len(new.metrics) and not isinstance(options.margin, Mapping):
        return options.margin
    return margins or None


def _rescore(results: EvaluationResults, scoring: Scoring) -> EvaluationResults:
    """Return `results` with the metrics in `scoring` only, reusing the stored ones that it names.

    Other metrics are computed with the first stored metric's weights. Raise ValueError if one
    repeats a name, or cannot be computed from the stored predictions.
    """
    # A scorer that takes no sample_weight has none stored, although the comparison has weights.
    stored_weights = (stored.weights for stored in results.metrics.values())
    weights = next((weights for weights in stored_weights if weights is not None), None)
    entries = scoring if isinstance(scoring, list | tuple) and scoring else [scoring]
    metrics = {}
    for entry in entries:
        if isinstance(entry, str) and entry in results.metrics:
            metrics[entry] = results.metrics[entry]
            continue
        if not results.has_predictions or results.provenance.sample_unit == "case":
            raise ValueError(
                f"There are only scores, in {format_quoted(results.metrics)}; got "
                f"scoring={entry!r}."
            )
        for name, scorer in validate_scoring(entry, results.target).items():
            if name in metrics:
                raise ValueError(f"scoring repeats the name '{name}'. Name each in a dict.")
            try:
                metrics[name] = results.compute_scores(name, scorer, weights)
            except ValueError as error:
                remedy = "If it needs predictions that were not stored, list it in the first call."
                raise ValueError(f"{error}\n{remedy}") from error
    return replace(results, metrics=metrics)

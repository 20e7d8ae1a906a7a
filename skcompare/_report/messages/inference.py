"""Messages of the diagnostics on tests and their results.

A function takes `**_` for the values of its diagnostic that the message does not use.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skcompare._utils.text import format_list, format_quoted

type _Pairs = Sequence[Sequence[str]]

_MAX_LISTED = 3

_HALF_OF_THE_SAMPLES = (
    "This test trains on half of the rows. In simulations at the 5% level it called up to {} of "
    "equal models different, unlike the default."
)
_INDEPENDENT_FOLDS = (
    "{} treats folds as independent, but they share training rows, so it overstates "
    "significance: in simulations at the 5% level it called up to 15% of equal models different. "
    "Use test='auto' before you rely on this result."
)
#: By test. Each rate is the worst of that test in docs/calibration.md.
_CAVEATS = {
    "corrected_t": "Where the training rows mattered most, the corrected t-test's 95% interval "
    "lacked the true difference in up to 72% of simulated samples. The default test asks only "
    "about these rows, and keeps its rate for that.",
    "5x2cv_t": _HALF_OF_THE_SAMPLES.format("57%") + " Its interval is centred on the first fold.",
    "5x2cv_f": _HALF_OF_THE_SAMPLES.format("90%"),
    "sharp": "This test compares models trained on under half of the rows. Where the training rows "
    "mattered most, its 95% interval lacked the true difference in up to 21% of simulated samples.",
    "paired_t": _INDEPENDENT_FOLDS.format("The paired t-test"),
    "wilcoxon": _INDEPENDENT_FOLDS.format("Wilcoxon's test"),
    "bootstrap": "On a small test set, or with a rare class or few groups, the bootstrap called up "
    "to 17% of equal models different in simulations at the 5% level. The default test guards "
    "against that.",
    "delong": "With a rare class or few groups, DeLong's test calls equal models different more "
    "often than alpha says. The default test guards against that.",
    "diebold_mariano": "This test takes differences further apart than the horizon for "
    "independent. Real ones often persist, and it is then too bold. The default test with time= "
    "allows for that.",
}
_INTERVAL_SOURCES = {
    "mcnemar": "McNemar's test",
    "paired_t": "the paired t-test",
    "bootstrap": "the bootstrap",
}


def _format_pairs(pairs: _Pairs) -> str:
    """Return a phrase such as "between 'a' and 'b' and between 'a' and 'c'"."""
    return "between " + format_list((f"'{a}' and '{b}'" for a, b in pairs), "and between")


def _format_tied_scores(display_name: str, pairs: _Pairs, **_: Any) -> str:
    """Describe `pairs` that tie on every split, with only a count if there are many."""
    if len(pairs) <= _MAX_LISTED:
        return f"There is a tie in {display_name} on every split {_format_pairs(pairs)}."
    if common := set.intersection(*map(set, pairs)):
        return f"{len(pairs):,} models tie with '{common.pop()}' in {display_name} on every split."
    return f"{len(pairs):,} pairs of models tie in {display_name} on every split."


def _format_zero_variance(display_name: str, pairs: _Pairs, unit: str, **_: Any) -> str:
    """Describe `pairs` whose difference is the same on every `unit`: split, row or run."""
    between = _format_pairs(pairs)
    if unit == "run":
        return f"The difference {between} has zero variance: check that the seeds work."
    if unit == "split":
        return (
            f"The difference in {display_name} {between} is the same on every split. With zero "
            "variance, the splits say nothing about its noise: check for constant predictions."
        )
    return (
        f"The difference in {display_name} {between} has zero variance, so the rows say nothing "
        "about its noise: check for constant or perfect predictions."
    )


def _format_jackknife_unavailable(display_name: str, cause: str, unit: str, **_: Any) -> str:
    """Describe the fallback to split scores, where `cause` prevents a jackknife by `unit`."""
    reason = "this scorer" if cause == "scorer" else "test folds this small"
    consequence = (
        "the test is the corrected t on the scores of the splits"
        if unit == "date"
        else "the test rests on the scores of the splits alone, and gives repeats little credit"
    )
    return (
        f"The noise in {display_name} cannot be measured {unit} by {unit} with {reason}, so "
        f"{consequence}."
    )


def _format_run_variance_fraction(display_name: str, low: float, high: float, **_: Any) -> str:
    """Describe the fraction of the variance, from `low` to `high`, that is due to training."""
    if f"{low:.0%}" == f"{high:.0%}":
        from_runs, from_samples = f"{low:.0%}", f"{1 - low:.0%}"
    else:
        from_runs, from_samples = f"{low:.0%} to {high:.0%}", "the rest"
    return (
        f"Of the variance of the difference in {display_name}, training runs account for "
        f"{from_runs}, and the choice of test rows for {from_samples}."
    )


def _format_reversed_scores(display_name: str, models: list[str], is_auc: bool, **_: Any) -> str:
    """Describe `models` whose AUC (if `is_auc`) or C-index is far below 0.5."""
    remedy = (
        "A higher score must mean the positive class: check pos_label and the score column."
        if is_auc
        else "A higher prediction must mean an earlier event: negate predicted times."
    )
    return (
        f"The {display_name} of {format_quoted(models)} is far below 0.5, so the predictions may "
        f"be reversed, and the most informative model then ranks last. {remedy}"
    )


def _format_dominant_samples(
    display_name: str,
    fractions: Mapping[str, float],
    n_samples: int,
    unit: str,
    is_squared_error: bool,
    positions: list[int] | None,
    labels: list[Any] | None,
    **_: Any,
) -> str:
    """Describe the samples at `positions`, or with `labels`, that have `fractions` of the loss.

    `fractions` is by model. `labels` are the samples' ids if `positions` is None, and otherwise
    their index labels. `unit` is the noun for a sample.
    """
    n_dominant = len(positions or labels or ())
    plural = "s" * (n_dominant > 1)
    if positions is None:
        samples = f"id{plural} {format_quoted(labels or ())}"
    else:
        samples = f"row{plural} {format_list(positions)}, counting from 0"
        samples += f" (index {format_quoted(labels)})" if labels else ""
    loss = "squared error" if is_squared_error else f"loss in {display_name}"
    by_model = format_list(f"{fraction:.0%} for '{model}'" for model, fraction in fractions.items())
    return (
        f"The {loss} is dominated by {n_dominant} of {n_samples:,} {unit}s ({by_model}): "
        f"{samples}. Check for outliers or data errors there."
    )


def _format_unpredicted_classes(
    models: Mapping[str, Mapping[str, Any]], has_class_rates: bool
) -> str:
    """Describe the classes that each of `models` never predicts in some of its fits.

    At most `_MAX_LISTED` models are named. `has_class_rates` adds that an undefined rate counts as
    0.
    """
    sentences = []
    for model, finding in list(models.items())[:_MAX_LISTED]:
        sentence = f"'{model}' never predicts class {format_quoted(finding['classes'])}"
        if finding["n_affected_fits"] < finding["n_fits"]:
            sentence += f" in {finding['n_affected_fits']} of its {finding['n_fits']} fits"
        sentences.append(f"{sentence}.")
    if len(models) > _MAX_LISTED:
        sentences.append(f"In all, {len(models):,} models miss a class.")
    if has_class_rates:
        sentences.append("A rate that is then undefined counts as 0, as in scikit-learn.")
    return " ".join(sentences)


def _format_increase_repeats(repeats: int, has_default_splits: bool) -> str:
    """Suggest this many `repeats`, and name the argument if the splits are the default ones."""
    remedy = f": pass repeats={repeats}" if has_default_splits else ""
    return (
        f"Much of the noise is that of the splits, and {repeats} repeats would show such a "
        f"gap{remedy}."
    )


def _format_set_margin(metric: str, needs_dict: bool) -> str:
    """Suggest a margin, as a dict with the key `metric` if `needs_dict`."""
    argument = f"{{'{metric}': ...}}" if needs_dict else ""
    return f"To show that the gap is too small to matter, pass margin={argument}."


_TEST_MESSAGES: dict[str, Callable[..., str]] = {
    "anti_conservative_test": lambda test: _CAVEATS[test],
    "scores_only": lambda: (
        "From scores alone the test is weak, and can be too bold for rare classes."
    ),
    "jackknife_unavailable": _format_jackknife_unavailable,
    "test_set_variance_ignored": lambda: (
        "This counts the noise of training, but not that of the test set, so it holds for these "
        "test rows only. To count both, pass each run's predictions to compare_predictions."
    ),
    "mean_ranks_depend_on_other_models": lambda: (
        "A verdict on mean ranks depends on which other models are present; the default test's "
        "does not. The intervals are that test's."
    ),
    "omnibus_not_significant": lambda: (
        "Friedman's test finds no difference among the models, so no pair is said to differ."
    ),
    "pseudo_median_reported": lambda: (
        "Differences are shown as pseudo-medians, which is what the test is about."
    ),
    "mean_reported_for_ties": lambda pairs: (
        f"Many scores tie {_format_pairs(pairs)}, so their mean difference is shown."
    ),
    "interval_from_other_test": lambda display_name, test, **_: (
        f"Intervals for {display_name} are those of {_INTERVAL_SOURCES[test]}, made to agree about "
        "zero."
    ),
    "negative_long_run_variance": lambda horizon, pairs: (
        f"The variance at horizon={horizon} is negative {_format_pairs(pairs)}, so horizon=1 was "
        "used, which ignores autocorrelation. Pass method='bartlett' to keep the horizon."
    ),
    "undefined_resamples": lambda display_name, n_resamples, **_: (
        f"{display_name} is undefined on {n_resamples:,} resamples, which count against every "
        "claim."
    ),
    "too_few_resamples": lambda n_required: (
        f"No pair can be significant with n_resamples under {n_required:,}."
    ),
    "too_few_samples": lambda size, unit: (
        f"With only {size} {unit}s, even the clearest difference cannot be significant."
    ),
    "too_few_datasets": lambda n_datasets, n_required: (
        f"With only {n_datasets} data sets, no pair's own p-value can be significant. It takes at "
        f"least {n_required}."
    ),
    "shared_margin": lambda margin: (
        f"margin={margin:g} applies to every metric, although their units may differ. Pass a dict "
        "to give each metric its own."
    ),
    "untested_slices": lambda display_name, slice_type, slices, error, **_: (
        f"There is no result in {display_name} for {slice_type} {format_quoted(slices)}. {error}"
    ),
    "elimination_bias": lambda display_name, **_: (
        "A stopped model has only a gap, on its first splits. It was stopped for its "
        f"{display_name} there, so that gap tends to be overstated."
    ),
}
_SCORE_MESSAGES: dict[str, Callable[..., str]] = {
    "tied_scores": _format_tied_scores,
    "zero_variance": _format_zero_variance,
    "reversed_scores": _format_reversed_scores,
    "dominant_samples": _format_dominant_samples,
    "unpredicted_classes": _format_unpredicted_classes,
    "run_variance_fraction": _format_run_variance_fraction,
    "two_valued_scores": lambda display_name, models, **_: (
        f"The scores of {format_quoted(models)} take two values only. If they are predicted "
        f"labels, {display_name} understates the model: pass its probabilities, as in "
        "{'predict': labels, 'predict_proba': probabilities}."
    ),
    "high_training_variance": lambda display_name, pairs, **_: (
        f"The gap in {display_name} {_format_pairs(pairs)} varies from fit to fit far more than "
        "the test rows explain. The verdict is for these rows, and another sample could give "
        "another answer. For that question, pass test='sharp', with no cv or race."
    ),
    "single_run": lambda models: (
        f"With one run of {format_quoted(models)}, any noise in training it is not counted."
    ),
    "unequal_scales": lambda min_ratio: (
        f"Some data sets have scores over {min_ratio} times those of others, and so count far "
        "more in gaps and means. Prefer a metric without units."
    ),
    "horizon_leakage": lambda horizon: (
        f"The splits train on dates that a forecast {horizon} dates ahead could not know, which "
        f"flatters the models. They need a gap of {horizon - 1}."
    ),
}
_NEXT_STEP_MESSAGES: dict[str, Callable[..., str]] = {
    "increase_sample_size": lambda size, unit, is_test_set: (
        f"About {size:,} {'test ' * is_test_set}{unit}s would show such a gap 8 times in 10."
    ),
    "increase_repeats": _format_increase_repeats,
    "add_scores": lambda unit: f"More {unit}s could settle it.",
    "add_training_runs": lambda: (
        "It takes more training runs to show such a gap: more rows alone will not do."
    ),
    "compare_estimators": lambda: "For a sharper test, pass the models to compare.",
    "compare_contenders": lambda: (
        "For a sharper test, pass models with the contenders' parameters to compare."
    ),
    "set_margin": _format_set_margin,
}
MESSAGES = _TEST_MESSAGES | _SCORE_MESSAGES | _NEXT_STEP_MESSAGES

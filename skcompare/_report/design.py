"""Sentences on the design of a comparison: its estimand, its data and its schedule."""

from collections.abc import Iterator

from skcompare._core.design import DesignType
from skcompare._core.metric_comparison import MetricComparison
from skcompare._core.provenance import Racing

#: The design types in which models are refitted on several splits of samples without dates.
_RESAMPLED_TYPES: tuple[DesignType, ...] = "cross-validation", "time order"
_ROLE_OF_RUNS: dict[DesignType, str] = {
    "cross-validation": "averaged within each split",
    "time order": "averaged within each split",
    "rows with dates": "whose variance was added to that of the dates",
    "one test set": "whose variance was added to that of the test rows",
    "training runs": "and the noise of the test set was not counted",
    "data sets": "averaged within each data set",
}


def format_question(comparison: MetricComparison) -> str:
    """Return the question that the verdicts of `comparison` answer, which states the estimand."""
    design = comparison.design.design
    match design.design_type:
        case "cross-validation":
            return _format_cross_validation_question(comparison)
        case "one test set":
            return _format_test_set_question(comparison)
        case "time order":
            return "Which model does better on later rows, when trained on those before them?"
        case "rows with dates" if design.is_prefit:
            return "Which model's forecasts do better, on average over dates like these?"
        case "rows with dates":
            return "Which model does better on dates like these, when trained on the dates before?"
        case "training runs":
            return "Which model does better on this test set, on average over training runs?"
        case "data sets":
            return "Which model does better on data sets like these?"


def _format_cross_validation_question(comparison: MetricComparison) -> str:
    """Return the question on the conditional, or on the expected, generalization error."""
    design = comparison.design.design
    n_train = f"about {design.n_train:,.0f}" if design.splits else None
    if comparison.test.is_conditional:
        training_set = f"{n_train} of these rows" if n_train else "these rows"
        return f"Which model does better on new rows, when trained on {training_set}?"
    size = f"{n_train} rows" if n_train else "this size"
    return f"Which model does better on new rows, on average over training sets of {size}?"


def _format_test_set_question(comparison: MetricComparison) -> str:
    """Return the question on one test set, for fitted models or averaged over training runs."""
    design = comparison.design.design
    has_runs = any(len(runs) > 1 for runs in comparison.scores.values())
    if not design.is_prefit:
        fits = "on average over seeds" if has_runs else "as fitted once"
        return f"Which model, {fits} on {design.n_train:,.0f} rows, does better on new ones?"
    units = f"{comparison.provenance.sample_unit}s"
    if has_runs:
        return f"Which model does better on new {units}, on average over training runs?"
    return f"Which of these fitted models does better on new {units}?"


def format_data_summary(comparison: MetricComparison) -> str:
    """Return the design with its sample size, such as "5-fold cross-validation on 150 rows".

    If the splits are unknown, return only the name of the design.
    """
    design, name = comparison.design.design, comparison.design.name
    if not design.splits:
        return name
    unit = comparison.provenance.sample_unit
    if design.is_time_indexed:
        n_tested = len(design.tested_indices)
        n_dates = len(set(design.clusters[design.tested_indices].tolist()))
        dates = f"{n_dates:,} dates"
        if n_tested != n_dates:
            dates += f" with {n_tested:,} {unit}s"
        return f"{name} of {dates}" if design.n_splits == 1 else f"{name}, which test {dates}"

    samples = f"{design.n_samples:,} {unit}s"
    if design.is_grouped:
        samples += f" in {design.n_clusters:,} groups"
    if design.design_type in _RESAMPLED_TYPES:
        return f"{name} on {samples}"
    if design.is_prefit:
        return f"{name} of {samples}"
    return f"{name}, testing on {design.n_test:,.0f} of {samples}"


def format_design_phrase(comparison: MetricComparison) -> str:
    """Return `format_data_summary` with its preposition, "by" or "on"."""
    design = comparison.design.design
    is_k_fold = design.design_type in _RESAMPLED_TYPES and design.n_repeats
    return f"{'by' if is_k_fold else 'on'} {format_data_summary(comparison)}"


def format_fit_count(comparison: MetricComparison) -> str:
    """Return the number of fits of a race, advice on early stopping, or an empty string.

    The advice is given only if the fits stopped early and this analysis does not meet the
    criterion.
    """
    design = comparison.design.design
    if comparison.design.racing:
        n_runs = sum(summary.n_seeds for summary in comparison.summaries.values())
        n_fits = sum(runs.size for runs in comparison.scores.values())
        return f"It took {n_fits:,} of {n_runs * design.n_splits:,} fits."
    stopping = comparison.design.stopping
    if not stopping or stopping.is_criterion_met or design.n_repeats == stopping.max_repeats:
        return ""
    return (
        "The fits stopped once the first analysis was settled. For this one, pass "
        f"repeats={stopping.max_repeats}."
    )


def describe_design(comparison: MetricComparison) -> Iterator[str]:
    """Yield the sentences of the methods paragraph on the splits, the units and the runs."""
    design = comparison.design.design
    is_resampled = design.design_type in _RESAMPLED_TYPES
    if racing := comparison.design.racing:
        yield _describe_racing(racing)
    elif is_resampled:
        yield "All models were trained and tested on the same splits."

    if design.is_time_indexed:
        yield "Each date counted as one observation."
    elif design.is_grouped:
        yield "Each group counted as one independent observation."
    n_runs = [summary.n_seeds for summary in comparison.summaries.values()]
    if max(n_runs) > 1:
        count = f"from {min(n_runs)} to {max(n_runs)}" if min(n_runs) < max(n_runs) else n_runs[0]
        role = _ROLE_OF_RUNS[design.design_type]
        yield f"There were {count} training runs of each model, {role}."

    if design.is_time_indexed and comparison.design.horizon > 1:
        yield f"The forecasts were for {comparison.design.horizon} dates ahead."
    if is_resampled:
        question = format_question(comparison)
        yield f"We asked {question[0].lower()}{question[1:-1]}."
    if stopping := comparison.design.stopping:
        analysis = "" if stopping.is_criterion_met else " of an earlier analysis"
        yield (
            f"The folds were repeated, at most {stopping.max_repeats} times, until a forecast "
            f"showed that more were unlikely to change a verdict{analysis}."
        )


def _describe_racing(racing: Racing) -> str:
    """Return the passage on the rule of a race, with the settings in `racing`."""
    passage = (
        "The models were trained and tested on the same splits, in turn. A model was stopped once "
        "its predictive probability of finishing ahead of the leader in "
        f"{racing.metric} was at most {racing.stop_probability:g}. The variance was that of the "
        "test samples plus the training variance, pooled over the models of one class. After the "
        f"last split, a model resumed if that probability exceeded {racing.resume_probability:g}."
    )
    if racing.checks_drift:
        passage += " To detect drift, one such model of each class was evaluated on all splits."
    return passage + (
        " Each pair was compared on the splits that both models had, allowing for the pooled "
        "training variance, and for any significant shift or outliers in the later scores of the "
        "model with more splits."
    )

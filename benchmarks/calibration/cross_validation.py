"""The cross-validation tables: non-coverage rate, interval width and power."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from benchmarks.calibration import settings
from benchmarks.calibration.cv_simulation import (
    N_RERUN_DATASETS,
    CrossValidationSimulation,
    ScenarioResult,
)
from benchmarks.calibration.report import format_table


def _format_percentage(rate):
    """Format `rate` as a percentage with one decimal and no percent sign."""
    return f"{100 * rate:.1f}"


def _format_mean(rates):
    """Format the mean of `rates`, ignoring NaN, or return "" if there are none."""
    return _format_percentage(np.nanmean(rates)) if len(rates) else ""


def _format_mean_and_max(rates):
    """Format the mean and the maximum of `rates` as two table entries."""
    return [_format_mean(rates), _format_percentage(np.max(rates)) if len(rates) else ""]


def _format_noncoverage(results: list[ScenarioResult]):
    """Format the mean and the maximum conditional non-coverage rate of `results`."""
    return _format_mean_and_max([result.conditional_noncoverage for result in results])


def _format_rejection_rate(results):
    """Format the mean and the maximum rejection rate of `results`."""
    return _format_mean_and_max([result.rejection_rate for result in results])


def _format_power(results):
    """Format the mean power of `results`."""
    return _format_mean([result.power for result in results])


def _format_width(results):
    """Format the median relative interval width of `results`."""
    return f"{np.nanmedian([result.width for result in results]):.2f}" if results else ""


def _format_by_method(
    simulation: CrossValidationSimulation, title, group, methods, extrapolates=False
):
    """Format a table of the settings in `group`, with a row for each of `methods`."""
    rows = []
    for method in methods:
        results = simulation.get_results(group, method, extrapolates)
        boosters = [result for result in results if result.is_booster_pair]
        row = [method, *_format_noncoverage(results)]
        row += _format_mean_and_max([result.expected_noncoverage for result in results])
        row += [_format_width(results), _format_power(results)]
        row += [_format_width(boosters), _format_power(boosters)]
        rows.append(row)
    header = ["method", "misses", "worst", "any rows", "worst", "width", "power"]
    header += ["boosters: width", "power"]
    return format_table(f"{title}, {len(results):,} cells", header, rows)


def _format_by_setting(simulation: CrossValidationSimulation, title, groups):
    """Format a table with a row for each entry of `groups`, a dict of lists of settings."""
    rows = []
    for name, group in groups.items():
        results = simulation.get_results(group, "default")
        row = [name, len(results), *_format_noncoverage(results)]
        row += [_format_width(results), _format_power(results)]
        for method in ("one pass", "scores alone", "corrected t"):
            method_results = simulation.get_results(group, method)
            _, max_noncoverage = _format_noncoverage(method_results)
            row += [max_noncoverage, _format_power(method_results)]
        rows.append(row)
    header = ["setting", "cells", "misses", "worst", "width", "power", "one pass: worst", "power"]
    header += ["scores alone: worst", "power", "corrected t: worst", "power"]
    return format_table(title, header, rows)


def format_main_tables(simulation: CrossValidationSimulation):
    """Tabulate the main settings by method, with and without the extrapolating scenarios."""
    methods = "default", "corrected t", "scores alone", "one pass", "corrected t, one pass"
    return "\n\n".join(
        _format_by_method(simulation, title, settings.MAIN, methods, extrapolates)
        for title, extrapolates in [
            ("Real learners, all", None),
            ("Real learners, without the linear model on wild rows", False),
            ("The linear model on wild rows", True),
        ]
    )


def format_peer_table(simulation: CrossValidationSimulation):
    """Tabulate the default test against published tests and other libraries."""
    methods = ["default", "corrected t", "Bayle's test, one pass", "mlxtend's 5x2cv t"]
    methods += ["sharp-cv", '`test="sharp"`']
    return _format_by_method(simulation, "Beside other tests", settings.PEERS, methods)


def format_real_table(simulation: CrossValidationSimulation):
    """Tabulate each setting with real learners."""
    supported = settings.MAIN + settings.OTHERS
    groups = {setting.name: [setting] for setting in supported} | {"all": supported}
    groups |= {setting.name: [setting] for setting in settings.LIMITS}
    return _format_by_setting(simulation, "Real learners, by setting", groups)


def format_synthetic_tables(simulation: CrossValidationSimulation):
    """Tabulate the synthetic settings by data-generating process and by method."""
    groups = defaultdict(list)
    for setting in settings.SYNTHETIC:
        groups[setting.source].append(setting)
    title = "Hard synthetic cells, each on 100, 300 and 1,000 rows"
    by_setting = _format_by_setting(simulation, title, groups | {"all": settings.SYNTHETIC})
    methods = "default", "corrected t"
    by_method = _format_by_method(simulation, "The same by method", settings.SYNTHETIC, methods)
    return f"{by_setting}\n\n{by_method}"


def format_worst_table(simulation: CrossValidationSimulation):
    """Tabulate the scenarios with the highest non-coverage rates, and reruns with new seeds."""
    real_settings = settings.MAIN + settings.OTHERS
    households = [setting for setting in real_settings if setting.source == "households"]
    rows = []
    for results, n_worst in [
        (simulation.get_results(settings.MAIN, "default"), 5),
        (simulation.get_results(settings.OTHERS, "default"), 6),
        (simulation.get_results(settings.SYNTHETIC, "default"), 4),
        (simulation.get_results(real_settings, "one pass"), 3),
        (simulation.get_results(settings.SYNTHETIC, "one pass"), 3),
        (simulation.get_results(households, "default", extrapolates=True), 1),
        (simulation.get_results(real_settings, "default", extrapolates=True), 1),
    ]:
        for result in sorted(results, key=lambda result: -result.conditional_noncoverage)[:n_worst]:
            rates = (
                result.conditional_noncoverage,
                simulation.rerun_scenario(result).conditional_noncoverage,
            )
            rows.append([result.name, result.method, *map(_format_percentage, rates)])
    header = ["cell", "method", "misses", f"on {N_RERUN_DATASETS:,} fresh samples"]
    return format_table("The worst cells", header, rows)


def format_level_table(simulation: CrossValidationSimulation):
    """Tabulate the non-coverage of 99% intervals, and of the 90% intervals of margin tests."""
    results_99 = simulation.get_results(settings.MAIN, "default at 99%")
    results_90 = simulation.get_results(settings.MAIN, "default at 90%")
    one_sided = [result.one_sided_noncoverage for result in results_90]
    rows = [
        ["the 99% interval", 1, *_format_noncoverage(results_99)],
        ["a claim about a margin, on its worse side", 5, *_format_mean_and_max(one_sided)],
    ]
    return format_table("Real learners at other levels", ["", "allowed", "misses", "worst"], rows)


def format_equal_table(simulation: CrossValidationSimulation):
    """Tabulate the type I error rate for models with equal expected scores."""
    rows = []
    for setting in settings.EQUAL:
        for metric in setting.metrics:
            row = [f"{setting.name}: {metric}"]
            for method in ("default", "one pass"):
                results = simulation.get_results([setting], method)
                row += _format_rejection_rate([r for r in results if r.metric == metric])
            rows.append(row)
    header = ["setting", "default", "worst pair", "one pass", "worst pair"]
    return format_table("Equal models that are called different", header, rows)


def format_note_table(simulation: CrossValidationSimulation):
    """Tabulate the rate of the training variance note by `expected_noncoverage`."""
    group = [
        setting
        for setting in settings.OTHERS + settings.PEERS
        if len(setting.learners) <= 5 and setting.methods[0] in ("default", "peers")
    ]
    results = simulation.get_results(group, "default")
    rows = []
    for low, high in [(0, 10), (10, 20), (20, 40), (40, 100)]:
        rates = [r.note_rate for r in results if low <= 100 * r.expected_noncoverage < high]
        rows.append([f"{low} to {high}", len(rates), _format_mean(rates)])
    header = ["the default's misses for any rows", "cells", "reports with the note"]
    return format_table("The note that the training rows matter", header, rows)


def format_contender_table(simulation: CrossValidationSimulation):
    """Tabulate how often the contenders omit the best model, or the regret exceeds its bound."""
    rows = []
    for method in ("default", "one pass", "scores alone"):
        *coverages, n_contenders = np.transpose(
            simulation.get_decision_rates(settings.MAIN, method)
        )
        error_rates = (1 - summarize(rates) for rates in coverages for summarize in (np.mean, min))
        rows.append([method, *map(_format_percentage, error_rates), f"{n_contenders.mean():.1f}"])
    header = ["method", "lack the best", "worst", "regret over its bound", "worst", "contenders"]
    return format_table("Contenders among eight real learners", header, rows)


def format_rank_table(simulation: CrossValidationSimulation):
    """Tabulate the simultaneous non-coverage rate and the precision of rank intervals."""
    rows = []
    for setting in settings.MAIN:
        (rates,) = simulation.get_decision_rates([replace(setting, methods=("ranks",))], "ranks")
        rows.append([setting.name, *map(_format_percentage, rates)])
    header = ["setting", "some rank missed", "ranks ruled out"]
    return format_table("Rank intervals of eight real learners", header, rows)


def format_per_model_table(simulation: CrossValidationSimulation):
    """Tabulate the non-coverage rate and the width of per-model confidence intervals by metric."""
    group = [replace(setting, methods=("own_scores",), n_datasets=100) for setting in settings.MAIN]
    by_metric = defaultdict(list)
    for result in simulation.get_results(group, "default"):
        by_metric[result.metric].append(result)
    rows = [
        [metric, len(results), *_format_noncoverage(results), _format_width(results)]
        for metric, results in by_metric.items()
    ]
    header = ["metric", "cells", "misses", "worst", "width"]
    return format_table("One model's own interval, of eight real learners", header, rows)


def format_stopping_tables(simulation: CrossValidationSimulation):
    """Tabulate early stopping against five fixed repeats."""
    groups = {
        "600 rows": [setting for setting in settings.STOPPING if setting.n_samples == 600],
        "3,000 rows": [setting for setting in settings.STOPPING if setting.n_samples == 3000],
        "a rare class, and groups": settings.STOPPING_OTHERS,
        "hard synthetic cells": settings.STOPPING_SYNTHETIC,
    }
    tables = [
        _format_stopping_agreement(simulation, groups),
        _format_stopping_errors(simulation, groups),
        _format_stopping_type_i_errors(simulation),
    ]
    return "\n\n".join(tables)


def _format_stopping_agreement(simulation: CrossValidationSimulation, groups):
    """Tabulate how often early stopping and five repeats reach the same verdicts."""
    calls = ["two models", "two models and a margin", "two models, scores alone"]
    calls += ["four models", "four models, two metrics"]
    rows = []
    for name, group in groups.items():
        for call in calls:
            if decisions := simulation.get_decision_rates(group, call):
                agreement, n_fits = np.transpose(decisions)
                rates = map(_format_percentage, (agreement.mean(), agreement.min()))
                rows.append([f"{name}: {call}", len(decisions), *rates, f"{n_fits.mean():.1f}"])
    header = ["call", "cells", "same", "worst", "fits a model"]
    return format_table("Stopping: verdicts that are those of five repeats", header, rows)


def _format_stopping_errors(simulation: CrossValidationSimulation, groups):
    """Tabulate the non-coverage rate, and the type I error rate of the margin test."""
    rows = []
    for name, group in groups.items():
        margin_errors = np.transpose(
            simulation.get_decision_rates(group, "false claims at the margin")
        )
        for method, label, error_rates in zip(
            ["stopping", "default"], ["stopping", "5 repeats"], margin_errors, strict=True
        ):
            results = simulation.get_results(group, method)
            row = [f"{name}: {label}", len(results), *_format_noncoverage(results)]
            row += [_format_width(results), _format_mean([r.rejection_rate for r in results])]
            rows.append([*row, *_format_mean_and_max(error_rates)])
    header = ["", "cells", "misses", "worst", "width", "decides", "at the margin", "worst"]
    return format_table("Stopping: errors", header, rows)


def _format_stopping_type_i_errors(simulation: CrossValidationSimulation):
    """Tabulate the type I error rate for equal models, with and without early stopping."""
    rows = []
    for setting in settings.STOPPING_EQUAL:
        row = [setting.name]
        for method in ("stopping", "default"):
            row += _format_rejection_rate(simulation.get_results([setting], method))
        rows.append(row)
    header = ["setting", "stopping", "worst cell", "5 repeats", "worst cell"]
    return format_table("Stopping: equal models that are called different", header, rows)


def format_race_table(simulation: CrossValidationSimulation):
    """Tabulate the error rates and the number of fits of races among real learners."""
    rows = []
    for setting in settings.RACES:
        ((*rates, n_fits, n_contenders),) = simulation.get_decision_rates([setting], "race")
        row = [*map(_format_percentage, rates), f"{n_fits:.2f}", f"{n_contenders:.1f}"]
        rows.append([setting.name, len(setting.learners), *row])
    header = ["setting", "models", "best stopped", "best ruled out", "regret over its bound"]
    header += ["winner of all fits", "fits a model", "contenders"]
    return format_table("Races: real learners", header, rows)


def plot_calibration(simulation: CrossValidationSimulation):
    """Return a figure of the non-coverage rate against the power of each main scenario."""
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    ax = figure.subplots()
    ax.axhline(5, color="grey", lw=1)
    for method, marker, color in [("corrected t", "x", "#d55e00"), ("default", "o", "#0072b2")]:
        results = simulation.get_results(settings.MAIN, method)
        power, noncoverage = 100 * np.transpose(
            [(r.power, r.conditional_noncoverage) for r in results]
        )
        ax.plot(power, noncoverage, marker, color=color, ms=3, alpha=0.6, label=method)
    ax.set(
        xlabel="power where the best possible is 80 (%)", ylabel="misses of the 95% interval (%)"
    )
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return figure


#: The formatting function for each value of `--tables`.
TABLES = {
    "main": format_main_tables,
    "peers": format_peer_table,
    "real": format_real_table,
    "synthetic": format_synthetic_tables,
    "worst": format_worst_table,
    "levels": format_level_table,
    "equal": format_equal_table,
    "notes": format_note_table,
    "contenders": format_contender_table,
    "real-ranks": format_rank_table,
    "own-scores": format_per_model_table,
    "stopping": format_stopping_tables,
    "real-races": format_race_table,
}

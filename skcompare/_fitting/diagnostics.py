"""Diagnostics on the fits: failures, seeds, the cache, and the estimators' warnings."""

import inspect
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from skcompare._core.diagnostics import Diagnostic
from skcompare._fitting.capture import CapturedWarnings
from skcompare._fitting.config import FitConfig, FitOptions
from skcompare._fitting.evaluation import FitResult
from skcompare._utils.text import format_quoted

#: The results of each candidate, indexed by run and then by split.
type ResultsByCandidate = Mapping[str, list[list[FitResult]]]


class _WarningGroup(NamedTuple):
    """The warnings from one line of code, with the category and the text of the first."""

    filename: str
    line_number: int
    category: type[Warning]
    text: str
    #: The number of fits with the warning, by candidate name.
    fit_counts: Counter[str]


def diagnose_fits(
    results: ResultsByCandidate,
    config: FitConfig,
    options: FitOptions,
    uncacheable_names: Collection[str],
) -> Iterator[Diagnostic]:
    """Yield the diagnostics on `results`, in the order in which a report lists them."""
    for name, errors in find_errors(results).items():
        n_fits = sum(map(len, results[name]))
        values = {"model": name, "n_failed": len(errors), "n_fits": n_fits, "error": errors[0]}
        yield Diagnostic("model_failed", values)

    names_by_code: dict[str, list[str]] = {
        "seeds_overridden": [],
        "no_seed_parameter": [],
        "frozen_estimator": [],
        "not_cached": [],
    }
    for name, runs in results.items():
        template = config.candidates[name].template
        if options.runs and any(parameter.is_set for parameter in template.seed_parameters):
            names_by_code["seeds_overridden"].append(name)
        if options.runs and not template.seed_parameters and len(runs) == 1:
            names_by_code["no_seed_parameter"].append(name)
        if template.has_frozen_predictor:
            names_by_code["frozen_estimator"].append(name)
        if name in uncacheable_names:
            names_by_code["not_cached"].append(name)
    for code, names in names_by_code.items():
        if names:
            yield Diagnostic(code, {"models": names})

    for group in _group_warnings(results):
        # Other categories, such as deprecations, concern the code and not the result.
        if issubclass(group.category, UserWarning | RuntimeWarning):
            values = {
                "category": group.category.__name__,
                "text": group.text,
                "models": list(group.fit_counts),
                "n_fits": group.fit_counts.total(),
            }
            yield Diagnostic("fit_warning", values)


def find_errors(results: ResultsByCandidate) -> dict[str, list[str]]:
    """Return the error messages of each candidate of `results` that has a failed fit."""
    return {
        name: errors
        for name, runs in results.items()
        if (errors := [result.error for result in chain(*runs) if result.error])
    }


def emit_warnings(results: ResultsByCandidate) -> None:
    """Emit each captured warning of `results` once, with the number of fits that raised it."""
    for group in _group_warnings(results):
        counts = group.fit_counts
        message = f"{group.text}\n(in {counts.total()} fits of {format_quoted(counts)})"
        category = _adapt_category(group.category)
        warnings.warn_explicit(message, category, group.filename, group.line_number)


def _group_warnings(results: ResultsByCandidate) -> list[_WarningGroup]:
    """Group the warnings of `results` by source line, since their text can vary between fits."""
    fit_counts: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    first_warnings: CapturedWarnings = {}
    for name, runs in results.items():
        for result in chain(*runs):
            for source, warning in (result.estimator_warnings | result.scorer_warnings).items():
                fit_counts[source][name] += 1
                first_warnings.setdefault(source, warning)
    return [
        _WarningGroup(*source, *warning, fit_counts[source])
        for source, warning in first_warnings.items()
    ]


def _adapt_category(category: type[Warning]) -> type[Warning]:
    """Return `category`, or a subclass that takes a message if its constructor may not.

    The subclass has the same name, and replaces a Python `__init__` or `__str__` by that of
    Warning.
    """
    base_methods = {name: getattr(Warning, name) for name in ("__init__", "__str__")}
    if not any(inspect.isfunction(getattr(category, name)) for name in base_methods):
        return category
    return type(category.__name__, (category,), base_methods)

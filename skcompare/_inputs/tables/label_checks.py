"""Checks of a long table's labels, and of its completeness."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.model_names import check_model_names
from skcompare._inputs.sample_columns import find_label_variants
from skcompare._inputs.tables.advice import advise_on_duplicates
from skcompare._inputs.tables.frame import CASE, DATA_SET, RUN, Unit
from skcompare._inputs.tables.long_table import LongTable
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_quoted


def check_labels(table: LongTable) -> None:
    """Raise ValueError for invalid labels, and for a duplicate, non-finite or missing score.

    Each model needs a score for each metric and unit, but its runs may differ from those of others.
    """
    unit = table.roles.unit
    check_model_names(table.models)
    _check_spelling(table.models, "model")
    for labels in _split_levels(table.units):
        _check_level(labels, unit, is_free_text=unit is CASE)
    for labels in _split_levels(table.runs):
        _check_level(labels, RUN, is_free_text=True)
    _check_distinct(table)
    _check_finite(table)
    if not table.is_complete:
        _check_complete(table)


def _split_levels(labels: Sequence[Any]) -> list[Sequence[Any]]:
    """Return the distinct labels of each column behind `labels`."""
    if labels and all(isinstance(label, tuple) for label in labels):
        return [list(dict.fromkeys(level)) for level in zip(*labels, strict=False)]
    return [labels]


def _check_level(labels: Sequence[Any], unit: Unit, is_free_text: bool) -> None:
    """Raise ValueError if the `labels` of one column do not name distinct units of type `unit`.

    `is_free_text` is whether a label such as "mean" can be valid, as for cases and runs.
    """
    if set(map(type, labels)) == {int}:
        return
    texts = [label for label in labels if isinstance(label, str) and not label.isdigit()]
    _check_no_summary(texts, len(labels), unit.name, is_free_text)
    _check_spelling(texts, unit.name)
    if len(texts) == len(labels) > 1 and unit is not CASE:
        _check_are_units(texts, unit)


def _check_spelling(labels: Sequence[str], name: str) -> None:
    """Raise ValueError if two `labels` differ only in case or white space."""
    if pair := find_label_variants(labels):
        raise ValueError(
            f"{format_quoted(pair)} may be one {name}: they differ only in case or white space. "
            "Use one spelling, or rename one of them."
        )


def _check_no_summary(texts: list[str], n_labels: int, name: str, is_free_text: bool) -> None:
    """Raise ValueError if one of `n_labels` labels of the unit type `name` suggests a summary row.

    `texts` are the non-numeric labels. If `is_free_text`, "mean" may be a question or a setting,
    unless all others are numbered. A lone text label among numbered splits or runs is a summary.
    """
    unnumbered = [label for label in texts if not label[-1:].isdigit()]
    if is_free_text:
        is_rest_numbered = len(unnumbered) <= n_labels - 2 and all(
            map(names.is_summary, unnumbered)
        )
        summaries = unnumbered if is_rest_numbered else []
    elif name != DATA_SET.name and len(texts) == 1 and n_labels > 2:
        summaries = texts
    else:  # "ALL" is a leukaemia data set, and the checks of the values still apply to it.
        summaries = [label for label in texts if names.is_summary(label) and label != "ALL"]
    if summaries:
        raise ValueError(
            f"{format_quoted(summaries)} looks like a summary of the other rows, not like a "
            f"{name}. Drop each such row, or rename it if it is one."
        )


def _check_are_units(labels: list[str], unit: Unit) -> None:
    """Raise ValueError if `labels` name something other than independent units."""
    is_training = unit is not DATA_SET and any("train" in names.split_words(s) for s in labels)
    if is_training or all(names.get_role(label) == "phase" for label in labels):
        problem = f"the sides of a split, not {unit.name}s. Keep the test scores only"
    elif names.are_metrics(labels):
        problem = f"metrics, not {unit.name}s. A test needs several {unit.name}s in each metric"
    elif unit is DATA_SET and all(map(names.get_numbered_role, labels)):
        problem = (
            "splits or runs, not data sets. For one data set, call compare_scores. For several, "
            "give the splits or runs a separate column, and name it with run="
        )
    else:
        return
    raise ValueError(f"The rows {format_quoted(labels)} are {problem}.")


def _check_distinct(table: LongTable) -> None:
    """Raise ValueError if two entries have the same metric, model, run and unit."""
    is_duplicate = table.indices[:-1] == table.indices[1:]
    if is_duplicate.any():
        parameter = table.roles.unit.parameter
        advice = advise_on_duplicates(table.frame, table.roles)
        advice = advice or f"Average them, or pass a table with {parameter}= and run=."
        location = table.format_location(int(is_duplicate.argmax()))
        raise ValueError(f"{location} has several rows. {advice}")


def _check_finite(table: LongTable) -> None:
    """Raise ValueError for the first value that is not a finite number."""
    is_invalid = ~np.isfinite(table.value.numbers)
    if not is_invalid.any():
        return
    entry = int(is_invalid.argmax())
    metric, cell = table.get_labels(entry)[0], table.value.cells[entry]
    unit = table.roles.unit.name
    if not isinstance(cell, str) or not re.search(r"\d", cell):
        remedy = f"Fill it in, or drop the model or the {unit}."
        in_metric = table.get_entries(metric)
        n_scored = len(np.unique(table.unit_codes[in_metric][~is_invalid[in_metric]]))
        if (n_unscored := len(table.units) - n_scored) > 1:
            remedy = f"{n_unscored:,} {unit}s have no score for any model. Drop or fill them."
    elif re.fullmatch(r"\s*-?\d+,\d+\s*", cell):
        remedy = "If that is a decimal comma, read the file with decimal=','."
    else:
        remedy = "Keep only the number."
    name = "score" if metric == DEFAULT_METRIC_NAME or len(table.metrics) == 1 else f"'{metric}'"
    raise ValueError(
        f"The {name} of {table.format_location(entry)} is "
        f"{format_quoted([cell])}, and a test needs a finite number. {remedy}"
    )


def _check_complete(table: LongTable) -> None:
    """Raise ValueError for the first missing score. Training runs may differ between models."""
    n_units = len(table.units)
    present = np.unique(table.series_codes * n_units + table.unit_codes)
    if table.roles.unit is RUN:
        present = np.unique(table.series_codes)
        n_units = 1
    shape = len(table.metrics), len(table.models), n_units
    if len(present) == np.prod(shape):
        return
    first_missing = np.count_nonzero(present == np.arange(len(present)))
    metric, model, unit = map(int, np.unravel_index(first_missing, shape))
    where = f" in '{table.metrics[metric]}'" if shape[0] > 1 else ""
    name = table.roles.unit.name
    raise ValueError(
        f"The score of '{table.models[model]}' on {name} {format_quoted([table.units[unit]])} "
        f"is missing{where}. Fill it in, or drop the model or the {name}."
    )

"""Messages of the diagnostics on score tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skcompare._utils.text import COMPARE_CASES_HINT, format_list, format_quoted


def format_missing_runs(unit_type: str, missing: Sequence[Mapping[str, Any]]) -> str:
    """Return the message that names the first missing score of each model in `missing`."""
    clauses = []
    for entry in missing:
        run, unit = format_quoted([entry["run"]]), format_quoted([entry["unit"]])
        total = f" ({entry['n_missing']:,} such scores in all)" if entry["n_missing"] > 1 else ""
        clauses.append(f"'{entry['model']}' lacks run {run} on {unit_type} {unit}{total}")
    return f"{format_list(clauses)}. Each mean is over the runs that are there."


MESSAGES: dict[str, Callable[..., str]] = {
    "missing_runs": format_missing_runs,
    "scores_may_be_cases": lambda unit_type: (
        f"Each score was taken to be of a {unit_type}. {COMPARE_CASES_HINT}"
    ),
    "ignored_columns": lambda columns: (
        f"Not compared: {format_quoted(columns)}. metric= names the columns that are."
    ),
    "assumed_direction": lambda metrics: (
        f"For {format_quoted(metrics)}, higher is better by assumption. See greater_is_better."
    ),
}

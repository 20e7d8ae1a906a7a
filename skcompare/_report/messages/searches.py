"""Messages of the diagnostics on the results of a search."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skcompare._utils.text import format_list, format_param_value, format_quoted

_TEXT_BY_TRIAL_STATE = {
    "PRUNED": "pruned",
    "COMPLETE": "returned early",
    "FAIL": "failed",
    "RUNNING": "running",
    "WAITING": "waiting",
}


def format_incomplete_trials(n_trials: int, counts: Mapping[str, int]) -> str:
    """Return the message on the excluded trials, whose `counts` are by Optuna's `TrialState`."""
    states = format_list(f"{n:,} {_TEXT_BY_TRIAL_STATE[state]}" for state, n in counts.items())
    return (
        f"{sum(counts.values()):,} of the {n_trials:,} trials lack some folds, and are left out: "
        f"{states}. They are not shown to be worse."
    )


def format_halving_iteration(iteration: int, n_candidates: int, n_resources: int) -> str:
    """Return the message on the compared `iteration` of a halving search, which counts from 0."""
    return (
        f"These are the {n_candidates} candidates of round {iteration + 1}, the last with a "
        f"choice, at n_resources={n_resources}. Those that were dropped earlier are not shown to "
        "be worse."
    )


def format_grid_edges(edges: Sequence[Mapping[str, Any]]) -> str:
    """Return the message on `edges`, each with the keys "parameter", "value" and "side"."""
    settings = format_list(
        f"{edge['parameter']}={format_param_value(edge['value'], 4)} ({edge['side']} end)"
        for edge in edges
    )
    return (
        f"The best candidate is at the edge of the searched range: {settings}. A wider range may "
        "contain a better one."
    )


MESSAGES: dict[str, Callable[..., str]] = {
    "best_at_grid_edge": format_grid_edges,
    "failed_candidates": lambda models: (
        f"Set aside, since a fit or a score failed: {format_quoted(models)}."
    ),
    "error_score_as_failure": lambda error_score: (
        f"A score equal to error_score={error_score} counts as a failure, since cv_results_ "
        "does not mark failures. To tell them apart, search with error_score=np.nan."
    ),
    "halving_iteration": format_halving_iteration,
    "incomplete_trials": format_incomplete_trials,
    "infeasible_trials": lambda trials: (
        f"Set aside, since they violate a constraint: trial {format_list(trials)}."
    ),
}

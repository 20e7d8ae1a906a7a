"""Reading the trials of an Optuna study, whose intermediate values are scores by fold."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._inputs.searches.candidates import (
    SearchResults,
    convert_params,
    name_candidates,
    select_metrics,
)
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_list
from skcompare._utils.typing import FloatArray


def read_study(study: Any, scoring: Any) -> SearchResults:
    """Return the feasible trials of `study` that reported a score for every fold.

    Other trials are reported in diagnostics. `scoring` names the metric if the study does not.
    Raise ValueError if the trials have no scores by fold, or if exclusions leave fewer than 2.
    """
    all_trials = study.get_trials(deepcopy=False)
    trials, scores = _read_fold_scores(all_trials)
    _check_are_folds(scores, np.array([trial.value for trial in trials]))
    (metric,) = study.metric_names or [scoring if isinstance(scoring, str) else DEFAULT_METRIC_NAME]
    select_metrics(scoring, [metric])

    diagnostics = []
    states = Counter(trial.state.name for trial in all_trials)
    if counts := dict(states - Counter(COMPLETE=len(trials))):
        if len(trials) < 2:
            excluded = format_list(f"{count:,} {state}" for state, count in counts.items())
            raise ValueError(
                f"Fewer than 2 trials of the study reported every fold. The other trials are "
                f"{excluded}. Run more trials, or turn pruning off."
            )
        values = {"n_trials": len(all_trials), "counts": counts}
        diagnostics.append(Diagnostic("incomplete_trials", values))

    is_feasible = np.array([_is_feasible(trial) for trial in trials])
    feasible = list(compress(trials, is_feasible))
    if infeasible := [trial.number for trial in compress(trials, ~is_feasible)]:
        if len(feasible) < 2:
            raise ValueError(
                f"Fewer than 2 trials of the study are feasible: a constraint is violated by trial "
                f"{format_list(infeasible)}. Run more trials."
            )
        diagnostics.append(Diagnostic("infeasible_trials", {"trials": infeasible}))

    names, parameters = name_candidates([trial.params for trial in feasible])
    numbers = {trial.number for trial in feasible}
    return SearchResults(
        scores={metric: scores[is_feasible]},
        names=names,
        parameters=parameters,
        indices=np.array([trial.number for trial in feasible]),
        diagnostics=tuple(diagnostics),
        greater_is_better=study.direction.name == "MAXIMIZE",
        excluded_params=convert_params(t.params for t in all_trials if t.number not in numbers),
    )


def _read_fold_scores(trials: Sequence[Any]) -> tuple[list[Any], FloatArray]:
    """Return the `trials` that reported every fold, and scores of shape (n_trials, n_folds).

    Only completed trials count. Raise ValueError if none of them reported at least 2 folds.
    """
    complete = [trial for trial in trials if trial.state.name == "COMPLETE"]
    steps = max((trial.intermediate_values.keys() for trial in complete), key=len, default=())
    if len(steps) < 2:
        raise ValueError(
            "No finished trial of this study has the scores of its folds. In the objective, call "
            "trial.report(score, fold) after each fold. If they are in user_attrs, call "
            "compare_scores({trial.number: trial.user_attrs[key] for trial in study.trials}, "
            "cv=cv) with their key, and greater_is_better=False for a loss."
        )
    # An objective may return early when it is told to prune.
    selected = [trial for trial in complete if trial.intermediate_values.keys() == steps]
    scores = [[trial.intermediate_values[step] for step in sorted(steps)] for trial in selected]
    return selected, np.array(scores)


def _is_feasible(trial: Any) -> bool:
    """Return whether no constraint of `trial` is positive, as `best_trial` requires."""
    return all(value <= 0 for value in trial.constraints.values())


def _check_are_folds(scores: FloatArray, values: FloatArray) -> None:
    """Raise ValueError unless the objective `values` are close to averages of the rows of `scores`.

    A trial may instead report epochs or running means, and return the last or the best of them.
    """
    is_varying = np.isfinite(scores).all(axis=1) & (scores != scores[:, :1]).any(axis=1)
    scores, values = scores[is_varying], values[is_varying]
    # A pooled score is not the mean, but is also within the range of the folds, and usually closer
    # to the mean than to the last fold.
    is_between = (scores.min(axis=1) < values) & (values < scores.max(axis=1))
    averages = scores.mean(axis=1), np.median(scores, axis=1)
    distance_to_average = min(np.abs(values - average).sum() for average in averages)
    distance_to_last = np.abs(values - scores[:, -1]).sum()
    if 2 * is_between.sum() < len(values) or distance_to_last < distance_to_average:
        raise ValueError(
            "The trials' values are not averages of their intermediate values, which may be "
            "epochs, running means or another metric. Report the score of each fold, with the sign "
            "of the value; or pass those scores to compare_scores."
        )

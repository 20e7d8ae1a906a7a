"""Reading the `cv_results_` of a scikit-learn search."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._inputs.searches.candidates import (
    SearchResults,
    convert_params,
    name_candidates,
    select_metrics,
)
from skcompare._inputs.searches.failures import (
    check_no_error_score,
    diagnose_error_score,
    mask_failures,
)
from skcompare._inputs.searches.saved_results import INDEX_KEY
from skcompare._utils.sklearn_compat import (
    get_default_metric_name,
    get_score_function,
    is_loss_scorer,
    is_made_scorer,
)
from skcompare._utils.text import get_function_name
from skcompare._utils.typing import IntArray

_FIRST_SPLIT_PREFIX = "split0_test_"


def read_search(search: Any, scoring: Any) -> SearchResults:
    """Return the candidates of `search.cv_results_`, with NaN for each failure.

    If `search` has no `error_score`, raise ValueError for a score that may be one.
    """
    cv_results = search.cv_results_
    unmasked = _read_named_metrics(search, scoring)
    if not hasattr(search, "error_score"):
        check_no_error_score(unmasked, cv_results)
    error_score = getattr(search, "error_score", None)
    results = mask_failures(unmasked, cv_results, error_score)
    if hasattr(search, "all_cv_results_"):
        results = replace(results, excluded_params=convert_params(search.all_cv_results_["params"]))
    rows = results.indices
    fit_times = cv_results.get("mean_fit_time")
    return replace(
        results,
        indices=cv_results[INDEX_KEY][rows] if INDEX_KEY in cv_results else rows,
        diagnostics=(*results.diagnostics, *diagnose_error_score(unmasked, results, error_score)),
        fit_times=None if fit_times is None else np.asarray(fit_times)[rows],
    )


def read_cv_results(cv_results: Mapping[str, Any], scoring: Any) -> SearchResults:
    """Return the candidates of `cv_results`, in the metrics that `scoring` selects.

    For a halving search, only the last iteration with several candidates is read. Failures are not
    masked. Raise ValueError for an unknown metric or a missing column of scores.
    """
    keys = (key for key in cv_results if key.startswith(_FIRST_SPLIT_PREFIX))
    available = [key.removeprefix(_FIRST_SPLIT_PREFIX) for key in keys]
    if not available:
        raise ValueError(
            "cv_results_ has no scores by split, such as 'split0_test_score'. Pass all its columns."
        )
    metrics = select_metrics(scoring, available)
    pattern = re.compile(rf"split\d+_test_{re.escape(available[0])}")
    splits = range(sum(bool(pattern.fullmatch(key)) for key in cv_results))
    if np.any(np.asarray(cv_results.get("n_splits_evaluated", len(splits))) < len(splits)):
        raise ValueError(
            "cv_results_ is from a racing search, which did not evaluate every split, and its "
            "scores alone give no valid test. Pass the fitted search, or use its comparison_."
        )
    rows, diagnostics = _select_rows(cv_results)

    scores = {}
    for metric in metrics:
        columns = [f"split{split}_test_{metric}" for split in splits]
        if missing := [column for column in columns if column not in cv_results]:
            raise ValueError(f"cv_results_ has no column '{missing[0]}'. Pass all its columns.")
        scores[metric] = np.array([cv_results[column] for column in columns], float).T[rows]
    names, parameters = name_candidates([cv_results["params"][row] for row in rows])
    return SearchResults(
        scores=scores,
        names=names,
        parameters=parameters,
        indices=rows,
        diagnostics=diagnostics,
        excluded_params=_read_excluded_params(cv_results, rows),
    )


def _read_excluded_params(
    cv_results: Mapping[str, Any], rows: IntArray
) -> tuple[dict[str, Any], ...] | None:
    """Return the parameters outside `rows`, or None if a halving search lacks iteration 0."""
    if "iter" in cv_results and min(cv_results["iter"]) > 0:
        return None
    params = cv_results["params"]
    return convert_params(params[row] for row in np.delete(np.arange(len(params)), rows))


def _select_rows(cv_results: Mapping[str, Any]) -> tuple[IntArray, tuple[Diagnostic, ...]]:
    """Return the rows of `cv_results` that are comparable, and the diagnostics of that selection.

    The iterations of a halving search differ in their resources, so only the last one with several
    candidates is selected.
    """
    if "iter" not in cv_results:
        return np.arange(len(cv_results["params"])), ()
    iterations = np.asarray(cv_results["iter"])
    last = int(np.flatnonzero(np.bincount(iterations) > 1).max(initial=iterations.min()))
    rows = np.flatnonzero(iterations == last)
    n_resources = int(cv_results["n_resources"][rows[0]])
    values = {"iteration": last, "n_candidates": len(rows), "n_resources": n_resources}
    return rows, (Diagnostic("halving_iteration", values),)


def _read_named_metrics(search: Any, scoring: Any) -> SearchResults:
    """Return the candidates under the metric names of `search`, with the `refit` metric first."""
    if isinstance(name := getattr(search, "scoring", None), str):
        # `cv_results_` calls a single metric "score", whatever its name is.
        select_metrics(scoring, [name])
        results = read_cv_results(search.cv_results_, None)
        return replace(results, scores={name: results.scores["score"]})
    results = read_cv_results(search.cv_results_, scoring)
    order = sorted(results.scores, key=lambda metric: scoring is None and metric != search.refit)
    scores = {metric: results.scores[metric] for metric in order}
    return replace(results, scores=scores, function_name=_get_score_function_name(search))


def _get_score_function_name(search: Any) -> str | None:
    """Return the name of the function behind `search.scoring`, or None if it is unknown.

    A negated loss has the prefix "neg_". Without `scoring`, it is the metric of the `score` method.
    """
    scorer = getattr(search, "scoring", None)
    if scorer is None:
        estimator = getattr(search, "best_estimator_", getattr(search, "estimator", None))
        return get_default_metric_name(estimator)
    if not is_made_scorer(scorer):
        return get_function_name(scorer)
    name = get_function_name(get_score_function(scorer))
    return f"neg_{name}" if name and is_loss_scorer(scorer) else name

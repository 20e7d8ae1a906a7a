"""Finding the failed fits in `cv_results_`, which marks them only by their `error_score`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from skcompare._core.diagnostics import Diagnostic
from skcompare._inputs.searches.candidates import SearchResults
from skcompare._utils.typing import Array, FloatArray


def mask_failures(
    results: SearchResults, cv_results: Mapping[str, Any], error_score: object
) -> SearchResults:
    """Return `results` with NaN for each score that is the search's `error_score`.

    An `error_score` of None is unknown, and is inferred from the scores. A candidate with a score
    time of 0 is all NaN. A lowest score that may be a regular one is kept.
    """
    is_unscored = _find_unscored(results, cv_results)
    masked = {}
    for metric, scores in results.scores.items():
        scores = np.where(is_unscored[:, None], np.nan, scores)
        value = _infer_error_score(scores) if error_score is None else error_score
        if isinstance(value, Real):
            scores = np.where(_find_error_scores(scores, float(value)), np.nan, scores)
        masked[metric] = scores
    return replace(results, scores=masked)


def diagnose_error_score(
    unmasked: SearchResults, masked: SearchResults, error_score: object
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if `mask_failures` replaced a numeric `error_score` with NaN."""
    if isinstance(error_score, Real) and _count_missing(masked) > _count_missing(unmasked):
        value = int(error_score) if isinstance(error_score, Integral) else float(error_score)
        yield Diagnostic("error_score_as_failure", {"error_score": value})


def check_no_error_score(results: SearchResults, cv_results: Mapping[str, Any]) -> None:
    """Raise ValueError if a score in a saved `cv_results_` may be a numeric `error_score`."""
    is_scored = ~_find_unscored(results, cv_results)
    for metric, scores in results.scores.items():
        if (value := _infer_error_score(scores[is_scored])) is not None:
            raise ValueError(
                f"Some scores in '{metric}' are {value:g} and all others are negative, so they may "
                f"be failed fits with error_score={value:g}. Set them to NaN, or pass the fitted "
                "search."
            )


def _count_missing(results: SearchResults) -> int:
    """Return the number of NaN scores in all metrics."""
    return sum(int(np.isnan(scores).sum()) for scores in results.scores.values())


def _find_unscored(results: SearchResults, cv_results: Mapping[str, Any]) -> Array:
    """Return whether each candidate failed in every fit, which leaves a score time of 0."""
    times = np.asarray(cv_results.get("mean_score_time", np.zeros(len(cv_results["params"]))))
    # A table whose times were all rounded to 0 identifies no failure.
    return (times == 0)[results.indices] & times.any()


def _find_error_scores(scores: FloatArray, error_score: float) -> Array:
    """Return a mask of the failures in `scores`, of shape (n_candidates, n_splits).

    The mask is all False if `error_score` may be a regular score.
    """
    # A scorer negates a loss, so a perfect score is -0.0, and error_score=0 is +0.0.
    is_equal = (scores == error_score) & (np.signbit(scores) == np.signbit(error_score))
    # The lowest score is a regular one if every candidate has it, as an F1 of 0 with a rare class
    # can be; and so is an accuracy of 0 under leave-one-out.
    is_scored = ~np.isnan(scores).all(axis=1)
    is_common = is_equal[is_scored].any(axis=1).all() or np.isin(scores[is_scored], (0, 1)).all()
    if is_common and not np.any(scores < error_score):
        return np.zeros_like(is_equal)
    return is_equal


def _infer_error_score(scores: FloatArray) -> float | None:
    """Return the likely `error_score` among negated losses, or None.

    It is the only distinct non-negative value in `scores`, if that is an integer other than 1.
    """
    if not np.any(scores % 1 > 0):  # A negated count of 0 is +0.0, since integers have no -0.
        return None
    values = np.unique(scores[~np.signbit(scores) & np.isfinite(scores)])
    # A perfect model has an R² of 1, beside others that may all be negative.
    if len(values) == 1 and values[0] % 1 == 0 and values[0] != 1 and np.any(scores < 0):
        return float(values[0])
    return None

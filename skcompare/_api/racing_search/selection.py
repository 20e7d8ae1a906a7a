"""The fitted attributes that follow from the fits: `cv_results_` and the best candidate."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from skcompare._api.racing_search.arguments import check_refit_metric
from skcompare._api.racing_search.cv_results import CvResultsBuilder, FitTable
from skcompare._fitting.config import FitConfig
from skcompare._inputs.scoring import list_scoring_entries
from skcompare._utils.text import DEFAULT_METRIC_NAME
from skcompare.metrics._ranges import get_score_range


def build_search_attributes(
    search: Any, config: FitConfig, fits: FitTable, candidate_params: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return `cv_results_`, `multimetric_` and the best candidate of `search`, by attribute name.

    `fits` are the results of `config`, and are parallel to `candidate_params`.
    """
    metrics = list(config.scorers)
    is_multimetric = isinstance(search.scoring, list | tuple | Mapping)
    if dict_scores := [fit.scores for results in fits for fit in results if fit.has_dict_scores]:
        metrics, is_multimetric = list(dict_scores[0]), True
        check_refit_metric(search.refit, metrics)
    suffixes = metrics if is_multimetric else [DEFAULT_METRIC_NAME]
    error_score = np.nan if search.error_score == "raise" else search.error_score
    score_ranges = _find_score_ranges(search.scoring, config)
    builder = CvResultsBuilder(fits, config.design.n_splits, error_score, score_ranges)
    cv_results = builder.build_results(
        candidate_params, dict(zip(suffixes, metrics, strict=True)), config.scores_training_set
    )
    attributes = {"cv_results_": cv_results, "multimetric_": is_multimetric}
    if is_multimetric and not search.refit:
        return attributes
    suffix = search.refit if is_multimetric else DEFAULT_METRIC_NAME
    return attributes | _select_candidate(cv_results, search.refit, suffix)


def _find_score_ranges(scoring: Any, config: FitConfig) -> dict[str, tuple[float, float]]:
    """Return the range of each metric of `config` that is built in, or is a name in `scoring`."""
    ranges = {}
    entries = list_scoring_entries(scoring)
    for (name, scorer), entry in zip(config.scorers.items(), entries, strict=True):
        if scorer.metric:
            ranges[name] = scorer.metric.score_range
        elif isinstance(entry, str):
            ranges[name] = get_score_range(entry)
    return ranges


def _select_candidate(cv_results: dict[str, Any], refit: Any, suffix: str) -> dict[str, Any]:
    """Return the `best_*` attributes, selected by a callable `refit` or by the metric `suffix`."""
    if callable(refit):
        index = _call_refit(refit, cv_results)
        return {"best_index_": index, "best_params_": cv_results["params"][index]}
    index = cv_results[f"rank_test_{suffix}"].argmin()
    return {
        "best_index_": index,
        "best_params_": cv_results["params"][index],
        "best_score_": cv_results[f"mean_test_{suffix}"][index],
    }


def _call_refit(refit: Callable[[dict[str, Any]], Any], cv_results: dict[str, Any]) -> Any:
    """Return the index in `cv_results` that `refit` selects, or raise TypeError or IndexError."""
    index = refit(cv_results)
    if not isinstance(index, Integral):
        raise TypeError(f"The best_index_ that refit returned is not an integer: {index!r}.")
    if not 0 <= int(index) < len(cv_results["params"]):
        raise IndexError(f"The best_index_ that refit returned is out of range: {index}.")
    return index

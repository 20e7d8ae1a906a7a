"""The scorers and the metadata of a search, resolved as scikit-learn resolves them."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from skcompare._fitting.callbacks import BEGIN_HOOK, END_HOOK
from skcompare._fitting.routing import Params, is_routing_enabled
from skcompare._inputs.sample_columns import validate_sample_weight
from skcompare._inputs.scoring import list_scoring_entries
from skcompare._utils.checks import PACKAGE_DIRECTORY
from skcompare._utils.sklearn_compat import has_sample_weight_parameter, unwrap_multimetric_scorer
from skcompare._utils.text import format_quoted

#: Keyword arguments by consumer, and then by method.
type RoutedMetadata = Mapping[str, Mapping[str, Params]]


def create_scorer(search: Any) -> Any:
    """Return the `scorer_` of `search`. Raise an error if its `scoring` or `refit` is invalid."""
    scoring = search.scoring
    if callable(scoring):
        return unwrap_multimetric_scorer(scoring)
    scorer = check_scoring(search.estimator, scoring)
    if scoring is None or isinstance(scoring, str):
        return scorer
    check_refit_metric(search.refit, list(scoring))
    return dict(zip(scoring, _list_scorers(search), strict=True))


def _list_scorers(search: Any) -> list[Any]:
    """Return scikit-learn's scorer for each entry of `search.scoring`."""
    return [
        entry if callable(entry) else check_scoring(search.estimator, entry)
        for entry in list_scoring_entries(search.scoring)
    ]


def resolve_scoring(search: Any) -> Any:
    """Return `search.scoring`, with the estimator's `score` method for each None in a dict."""
    if not isinstance(search.scoring, Mapping):
        return search.scoring
    return {
        name: check_scoring(search.estimator) if entry is None else entry
        for name, entry in search.scoring.items()
    }


def check_refit_metric(refit: Any, metrics: list[str]) -> None:
    """Raise ValueError unless `refit` is valid for a search with these named `metrics`."""
    if not (refit is False or callable(refit) or refit in metrics):
        raise ValueError(
            "For multi-metric scoring, the parameter refit must be False, a callable or one of "
            f"{format_quoted(metrics)}; got {refit!r}."
        )


def route_metadata(search: Any, params: Params) -> RoutedMetadata:
    """Return the `params` of `search.fit` for "estimator", "splitter" and "callback"."""
    weights = {key: value for key, value in params.items() if key == "sample_weight"}
    callback_params = {"callback": dict.fromkeys([BEGIN_HOOK, END_HOOK], weights)}
    if is_routing_enabled():  # Before version 1.10, scikit-learn routes nothing to callbacks.
        return callback_params | process_routing(search, "fit", **params)
    return callback_params | {
        "estimator": {"fit": select_model_params(search, params)},
        "splitter": {"split": {"groups": params.get("groups")}},
    }


def select_model_params(search: Any, params: Params) -> Params:
    """Return the entries of `params` that are not only for the splitter or the callbacks."""
    if not is_routing_enabled():
        return {name: value for name, value in params.items() if name != "groups"}
    names = get_routing_for_object(search.estimator).consumes("fit", params)
    for scorer in _list_scorers(search):
        names |= get_routing_for_object(scorer).consumes("score", params)
    return {name: value for name, value in params.items() if name in names}


def assign_score_weights(search: Any, metrics: Collection[str], weights: Any) -> dict[str, Params]:
    """Return the arguments of each of `metrics` for `search.fit(sample_weight=weights)`.

    This applies if metadata routing is disabled. Warn of any scorer that takes no weights, and
    raise ValueError if `weights` are invalid.
    """
    scorers = dict(zip(metrics, _list_scorers(search), strict=True))
    unweighted = [
        name for name, scorer in scorers.items() if not has_sample_weight_parameter(scorer)
    ]
    if unweighted:
        message = (
            f"The scoring {format_quoted(unweighted)} does not support sample_weight, so only its "
            "fits are weighted."
        )
        warnings.warn(message, UserWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))
    # Its result is None for constant weights, on which a custom scorer can still depend.
    validate_sample_weight(weights)
    weighted_params = {"sample_weight": np.array(weights, float)}
    return {name: {} if name in unweighted else weighted_params for name in metrics}

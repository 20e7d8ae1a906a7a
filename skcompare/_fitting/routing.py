"""Routing of `params` to the splitter, the estimators and the scorers, as in `cross_validate`."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn import get_config
from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from skcompare._core.candidate import Candidate
from skcompare._inputs.estimators import Models
from skcompare._inputs.scoring import supports_sample_weight
from skcompare._utils.checks import PACKAGE_DIRECTORY, check_choice
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import FloatArray
from skcompare.metrics._scorers import Scorer

type Params = Mapping[str, Any]


@dataclass(frozen=True)
class EstimatorParams:
    """The keyword arguments of the methods of one estimator."""

    fit: Params
    #: With the default metric: the arguments that `score` would route to `transform` methods.
    predict: Params = field(default_factory=dict)
    #: None unless the metric is the estimator's `score` method.
    score: Params | None = None


@dataclass(frozen=True)
class RoutedParams:
    """The keyword arguments of the splitter, and of each estimator and scorer by name."""

    splitter: Params
    estimators: Mapping[str, EstimatorParams]
    scorers: Mapping[str, Params]


def is_routing_enabled() -> bool:
    """Return whether scikit-learn's metadata routing is enabled."""
    return bool(get_config()["enable_metadata_routing"])


def partition_params(
    params: Mapping[Any, Any] | None, estimators: Models
) -> tuple[Params, dict[str, Params]]:
    """Return the entries of `params` for all `estimators`, and those under each model's name.

    Raise ValueError for a dict whose key is neither a model nor a parameter of `fit`, and TypeError
    for any other value whose key is a model and not such a parameter.
    """
    shared_params: dict[str, Any] = {}
    params_by_model: dict[str, Params] = {}
    for key, value in dict(params or {}).items():
        name = str(key)
        is_dict = isinstance(value, Mapping)
        if is_dict and name in estimators:
            params_by_model[name] = dict(value)
        elif not (is_dict or name in estimators) or _is_fit_parameter(name, estimators):
            shared_params[key] = value
        else:
            check_choice("model in params,", name, estimators)
            raise TypeError(
                f"params[{key!r}] has the name of a model, so it must be a dict of arguments for "
                f"its fit; got {value!r:.40}."
            )
    return shared_params, params_by_model


def _is_fit_parameter(name: str, estimators: Models) -> bool:
    """Return whether `name` has the form `step__param`, or a nested estimator's `fit` takes it."""
    components = (
        component
        for estimator in estimators.values()
        for component in (estimator, *estimator.get_params().values())
    )
    return "__" in name or any(has_fit_parameter(component, name) for component in components)


def get_params_by_path(shared_params: Params, candidates: Sequence[Candidate]) -> dict[str, Any]:
    """Return each value of the user's `params` by its expression, such as "params['a']['w']"."""
    values = {f"params['{key}']": value for key, value in shared_params.items()}
    for candidate in candidates:
        for key, value in candidate.fit_params.items():
            values[f"params['{candidate.name}']['{key}']"] = value
    return values


def merge_fit_params(shared_params: Params, candidate: Candidate) -> Params:
    """Return `shared_params`, overridden by the `fit_params` of `candidate`."""
    return {**shared_params, **candidate.fit_params}


def get_scorer_consumer(scorer: object) -> Any:
    """Return the object that declares the metadata requests of `scorer`.

    A metric name behaves like scikit-learn's: it requests nothing and rejects unrequested weights.
    """
    return scorer if callable(scorer) else get_scorer("accuracy")


def create_router(
    owner: str, routes: Iterable[tuple[str, Any, Sequence[tuple[str, str]]]]
) -> MetadataRouter:
    """Return a router of `routes`, each a key, a consumer and (caller, callee) method names."""
    router = MetadataRouter(owner=owner)
    for key, consumer, calls in routes:
        mapping = MethodMapping()
        for caller, callee in calls:
            mapping.add(caller=caller, callee=callee)
        router.add(method_mapping=mapping, **{key: consumer})
    return router


def route_params(
    shared_params: Params,
    groups: Any,
    splitter: Any,
    candidates: Sequence[Candidate],
    scorers: Mapping[str, Scorer],
    is_default_scoring: bool,
) -> RoutedParams:
    """Return the arguments that each consumer receives of `shared_params` and `groups`.

    With `is_default_scoring`, each estimator's `score` requests the arguments of the metric. If
    metadata routing is disabled, every `fit` receives `shared_params`, the splitter `groups`, and
    the scorers nothing. In both modes, a candidate's `fit_params` override the shared ones.
    """
    if not is_routing_enabled():
        estimator_params = {
            candidate.name: EstimatorParams(merge_fit_params(shared_params, candidate))
            for candidate in candidates
        }
        return RoutedParams({"groups": groups}, estimator_params, {name: {} for name in scorers})

    router = _create_comparison_router(splitter, candidates, scorers, is_default_scoring)
    # The hypothesis test uses the groups, so it is no error if no consumer requests them.
    params = {name: value for name, value in shared_params.items() if name != "groups"}
    if groups is not None and router.consumes("fit", ["groups"]):
        params["groups"] = groups
    routed = process_routing(router, "fit", **params)

    estimator_params = {}
    for candidate in candidates:
        by_method = routed[f"model {candidate.name}"]
        fit_params = merge_fit_params(by_method.fit, candidate)
        if not is_default_scoring:
            method_params = EstimatorParams(fit_params)
        elif any(scorer.requires_estimator for scorer in scorers.values()):
            method_params = EstimatorParams(fit_params, score=dict(by_method.score))
        else:
            predict_params = _select_transform_params(candidate.estimator, params)
            method_params = EstimatorParams(fit_params, predict=predict_params)
        estimator_params[candidate.name] = method_params

    if is_default_scoring:
        scorer_params = dict.fromkeys(scorers, _select_score_weights(candidates, params))
    else:
        scorer_params = {name: dict(routed[f"metric {name}"].score) for name in scorers}
    return RoutedParams(dict(routed["cv"].split), estimator_params, scorer_params)


def _create_comparison_router(
    splitter: Any,
    candidates: Sequence[Candidate],
    scorers: Mapping[str, Scorer],
    is_default_scoring: bool,
) -> MetadataRouter:
    """Return the router of `compare`. Its keys appear in scikit-learn's error messages."""
    score_calls = [("fit", "score")]
    estimator_calls = [("fit", "fit"), *(score_calls if is_default_scoring else ())]
    routes = [("cv", splitter, [("fit", "split")])]
    for candidate in candidates:
        routes.append((f"model {candidate.name}", candidate.estimator, estimator_calls))
    if not is_default_scoring:
        for name, scorer in scorers.items():
            routes.append((f"metric {name}", get_scorer_consumer(scorer.function), score_calls))
    return create_router("compare", routes)


def _iterate_consumers(request: Any, method: str) -> Iterator[tuple[str, MetadataRequest]]:
    """Yield the method name and the request of each consumer that `method` of `request` calls."""
    if isinstance(request, MetadataRequest):
        yield method, request
        return
    for _, (mapping, child) in request:
        for caller, callee in mapping:
            if caller == method:
                yield from _iterate_consumers(child, callee)


def _select_transform_params(estimator: Any, params: Params) -> Params:
    """Return the entries of `params` that `estimator.score` routes to a `transform` method."""
    consumers = _iterate_consumers(get_routing_for_object(estimator), "score")
    requests = [request for method, request in consumers if method == "transform"]
    return {
        key: value
        for key, value in params.items()
        if any(request.consumes("transform", [key]) for request in requests)
    }


def _find_weight_key(estimator: Any, params: Params) -> str | None:
    """Return the key of `params` that `estimator.score` receives as `sample_weight`, if any."""
    for method, request in _iterate_consumers(get_routing_for_object(estimator), "score"):
        alias = request.score.requests.get("sample_weight")
        key = "sample_weight" if alias is True else alias
        if method == "score" and params.get(key) is not None:
            return key
    return None


def _select_score_weights(candidates: Sequence[Candidate], params: Params) -> Params:
    """Return the weights that every candidate's `score` requests, as a scorer's keyword arguments.

    The result is empty if none requests any. Raise ValueError if they request different `params`.
    """
    keys = {
        candidate.name: _find_weight_key(candidate.estimator, params) for candidate in candidates
    }
    key, *other_keys = set(keys.values())
    if other_keys:
        raise ValueError(
            f"The models request different weights in score: {keys}. Their scores are then not "
            "comparable. Pass a scorer as scoring, and call set_score_request on that scorer."
        )
    return {} if key is None else {"sample_weight": params[key]}


def add_score_weights(
    routed: RoutedParams, scorers: Mapping[str, Scorer], weights: FloatArray
) -> RoutedParams:
    """Return `routed` with `weights` for each scorer that accepts them, as `GridSearchCV` does.

    `weights` replace any routed `sample_weight`. Raise ValueError if no scorer accepts them, and
    warn if only some do.
    """
    unweighted = [
        name for name, scorer in scorers.items() if not supports_sample_weight(scorer.function)
    ]
    if len(unweighted) == len(scorers):
        raise ValueError(
            f"The scorer {format_quoted(unweighted)} takes no sample_weight. Add that argument."
        )
    if unweighted:
        message = (
            f"The scorer {format_quoted(unweighted)} takes no sample_weight, and is not weighted."
        )
        warnings.warn(message, UserWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))
    scorer_params = {
        name: params if name in unweighted else {**params, "sample_weight": weights}
        for name, params in routed.scorers.items()
    }
    estimator_params = dict(routed.estimators)
    for name, params in routed.estimators.items():
        if params.score is not None:
            score_params = {**params.score, "sample_weight": weights}
            estimator_params[name] = replace(params, score=score_params)
    return replace(routed, scorers=scorer_params, estimators=estimator_params)

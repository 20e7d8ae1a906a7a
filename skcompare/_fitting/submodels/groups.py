"""Finding the candidates that one fit serves, and deriving their estimators from that fit."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from sklearn.pipeline import Pipeline

from skcompare._fitting.config import FitConfig, PreparedCandidate
from skcompare._fitting.evaluation import FittedEstimator
from skcompare._fitting.fingerprint import compute_local_fingerprint
from skcompare._fitting.shared_steps import can_share_steps
from skcompare._fitting.submodels.families import get_family


class Submodel(NamedTuple):
    """The position of a candidate among those that differ only in size."""

    #: Equal for candidates that one fit can serve, provided that they share all leading steps.
    group_key: Hashable
    #: The number of trees, iterations or neighbors, or the negative of a ridge model's `alpha`.
    size: float
    #: Its values of the family's `prediction_params`.
    prediction_params: Mapping[str, str]


def find_submodels(config: FitConfig, n_shared_steps: Mapping[str, int]) -> dict[str, Submodel]:
    """Return by name the candidates of `config` that could be served by a fit of another size.

    `n_shared_steps` is the number of leading pipeline steps that each candidate can share.
    """
    # A scorer that takes the estimator could read fitted attributes, which a submodel lacks.
    if config.scorers_need_estimator or config.design.is_prefit:
        return {}
    n_train = min(split.n_train for split in config.design.splits)
    submodels = {
        name: _find_submodel(item, n_shared_steps[name], n_train)
        for name, item in config.candidates.items()
    }
    return {name: submodel for name, submodel in submodels.items() if submodel}


def _find_submodel(
    candidate: PreparedCandidate, n_shared_steps: int, n_train: int
) -> Submodel | None:
    """Return the group and size of `candidate`, or None if it needs a fit on `n_train` samples.

    A pipeline has a group only if `n_shared_steps` covers every step but the last.
    """
    estimator = candidate.template.estimator
    predictor = _get_predictor(estimator)
    family = get_family(predictor)
    if family is None:
        return None
    is_nested = predictor is not estimator
    if is_nested and not (
        can_share_steps(candidate) and n_shared_steps == len(estimator.steps) - 1
    ):
        return None
    fit_params = {key.rpartition("__")[2]: value for key, value in candidate.params.fit.items()}
    params = predictor.get_params(deep=False)
    state = vars(predictor) | params
    has_callbacks = any("callback" in name and value is not None for name, value in state.items())
    if has_callbacks or not fit_params.keys() <= family.allowed_fit_params:
        return None

    values = [params.pop(name) for name in family.size_params if name in params]
    value, *aliases = [value for value in values if value is not None] or [family.default_size]
    # An invalid size must fail in a fit of its own.
    size = family.convert_size(value)
    if aliases or size is None or not family.is_exact(params, size, n_train):
        return None
    prediction_params = {
        name: params.pop(name)
        for name, choices in family.prediction_params.items()
        if isinstance(params[name], str) and params[name] in choices
    }
    fingerprint = compute_local_fingerprint(type(predictor), sorted(params.items()))
    if fingerprint is None:
        return None
    param_ids = frozenset((name, id(value)) for name, value in fit_params.items())
    # A seed is derived from the path of its estimator, which a pipeline changes.
    key = fingerprint, candidate.features_id, param_ids, is_nested, size >= family.threshold
    return Submodel(key, size, prediction_params)


def _get_predictor(estimator: Any) -> Any:
    """Return the last step if `estimator` is a plain `Pipeline`, and otherwise `estimator`."""
    return estimator.steps[-1][1] if type(estimator) is Pipeline else estimator


def has_submodels(fitted: FittedEstimator) -> bool:
    """Return whether smaller models can be derived from `fitted`, a candidate with a `Submodel`."""
    predictor = _get_predictor(fitted.estimator)
    family = get_family(predictor)
    return family is not None and family.is_derivable(predictor)


def derive_submodels(
    fitted: FittedEstimator, submodels: Sequence[Submodel]
) -> Iterator[FittedEstimator]:
    """Yield the estimator of each of `submodels`, of which `fitted` has the largest size.

    The submodels of one call may share a query, so all must predict the same samples.
    The fit time of an iterative estimator is prorated by size, except for the shared steps.
    """
    predictor = _get_predictor(fitted.estimator)
    family = get_family(predictor)
    assert family is not None
    sizes = [submodel.size for submodel in submodels]
    # After early stopping, the fit ran fewer iterations than its size.
    n_iterations = getattr(predictor, "n_iter_", max(sizes))
    n_iterations = len(getattr(predictor, "estimators_", ())) or n_iterations
    shared_time = fitted.split_data.shared.fit_time
    train_args = fitted.split_data.copy_train_args() if family.needs_training_data else []
    estimators = family.derive(predictor, sizes, *train_args)
    for (_, size, prediction_params), estimator in zip(submodels, estimators, strict=True):
        vars(estimator).update(prediction_params)
        if predictor is not fitted.estimator:
            pipeline = copy(fitted.estimator)
            pipeline.steps = [*pipeline.steps[:-1], (pipeline.steps[-1][0], estimator)]
            estimator = pipeline
        fraction = min(size / n_iterations, 1) if family.is_iterative else 1
        fit_time = shared_time + fraction * (fitted.fit_time - shared_time)
        yield fitted._replace(estimator=estimator, fit_time=fit_time)

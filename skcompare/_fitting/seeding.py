"""Seeding of estimators, so that a fit depends only on `random_state`, the split and the run."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import TargetEncoder

from skcompare._fitting.estimator_traits import (
    find_unlimited_thread_param,
    has_fast_prediction,
    is_from_library,
)
from skcompare._fitting.fingerprint import compute_persistent_fingerprint
from skcompare._inputs.estimators import get_final_step
from skcompare._utils.random import TrainingRun, derive_seed, is_random_splitter

# LightGBM and XGBoost accept the aliases as keywords, and let them override random_state.
_SEED_NAMES = ("random_state", "seed", "random_seed")
_SEED_TYPES = int | np.integer | np.random.RandomState | np.random.Generator | None

# Any other meta-estimator may transform y, or search over the encoder's `target_type`.
_TARGET_PRESERVING_CLASSES = Pipeline, ColumnTransformer, FeatureUnion

#: The attribute names, indices and keys that lead from an estimator to a nested component.
type ParamPath = tuple[Any, ...]


class SeedParameter(NamedTuple):
    """The seed of one component of an estimator."""

    #: The path of the component.
    param_path: ParamPath
    #: The parameter's name and its aliases.
    names: tuple[str, ...]
    #: Whether the user set the seed.
    is_set: bool
    #: Whether the component has, or may have, a fixed seed if the parameter is not set.
    has_default: bool = False


def derive_fit_seed(random_state: int, split_index: int, run: TrainingRun | None) -> int:
    """Return the seed of every fit on the split `split_index` in `run`.

    `run` is None for `seeds=None`. A run's listed seed takes precedence over its index.
    """
    if run is None:
        return derive_seed(random_state, split_index, 0)
    # A listed seed gives the same fits at any index of the list.
    run_key = run.run_index if run.seed is None else f"seed {run.seed}"
    return derive_seed(random_state, split_index, run_key)


class EstimatorTemplate:
    """A factory of seeded clones of `estimator`, which inspects its components only once.

    `y` is the training target, which determines the splitter of a nested `TargetEncoder`.

    With `keeps_default_seeds`, only the unset seeds of scikit-learn's own classes are set, since
    those draw from the global generator. Other classes, such as LightGBM's, may have a fixed
    default, and would then score differently than they do in scikit-learn's searches.
    """

    def __init__(self, estimator: Any, y: Any = None, keeps_default_seeds: bool = False) -> None:
        self.estimator = clone(estimator)
        self._keeps_default_seeds = keeps_default_seeds
        self.seed_parameters: list[SeedParameter] = []
        self.has_frozen_predictor = False
        #: Whether `has_fast_prediction` holds for every nested predictor.
        self.has_fast_prediction = True
        #: The path and the parameter name of each component that would use all cores.
        self._thread_params: list[tuple[ParamPath, str]] = []
        #: The parameter names in the grid of any nested search.
        self._searched_names: set[str] = set()
        self._inspect_component(self.estimator, (), y)

    def create_estimator(
        self, seed: int, run: TrainingRun | None, n_threads: int | None = None
    ) -> Any:
        """Return a clone whose unset seeds, or in a `run` all seeds, are derived from `seed`.

        Each component's seed also depends on its path, so that the members of an ensemble differ.
        Components that would use all cores are limited to `n_threads`, unless that is None. A seed
        that `run` lists is passed unchanged to the final step. Without a `run`, a component that is
        deterministic by default (CatBoost) is not seeded.
        """
        estimator = clone(self.estimator)
        for param_path, name in self._thread_params if n_threads else ():
            _get_component(estimator, param_path).set_params(**{name: n_threads})
        for parameter in self.seed_parameters:
            if (parameter.is_set or parameter.has_default) and run is None:
                continue
            component = _get_component(estimator, parameter.param_path)
            listed_seed = run.seed if run and component is get_final_step(estimator) else None
            value = derive_seed(seed, parameter.param_path) if listed_seed is None else listed_seed
            if hasattr(component, "set_params"):
                # CatBoost rejects a seed that is set under two names.
                is_searched = parameter.has_default and "random_state" in self._searched_names
                names = ["random_state"] if is_searched else parameter.names
                component.set_params(**dict.fromkeys(names, value))
            else:
                component.random_state = value
        return estimator

    def compute_fingerprint(self) -> str | None:
        """Hash the estimator by its code, since a factory can create equal classes twice.

        Return None if the estimator has no persistent fingerprint.
        """
        return compute_persistent_fingerprint(self.estimator)

    def _inspect_component(self, component: Any, param_path: ParamPath, y: Any) -> None:
        """Record the seed and thread parameters of `component` at `param_path`, recursively.

        This modifies the clone: a `TargetEncoder` gets a seedable splitter for the target `y`,
        which is None if unknown, and the distributions of a nested search get a fixed seed.
        """
        # get_params(deep=True) would miss splitters, and estimators inside a search's grid.
        children: Mapping[Any, Any] = {}
        if isinstance(component, FrozenEstimator):
            # `clone` returns the same object, so a new seed would modify the user's estimator.
            self.has_frozen_predictor |= hasattr(component, "predict")
        elif hasattr(component, "get_params") and not isinstance(component, type):
            if isinstance(component, TargetEncoder) and y is not None:
                _expose_encoder_seed(component, y)
            if not isinstance(component, _TARGET_PRESERVING_CLASSES):
                y = None
            params = component.get_params(deep=False)
            self._inspect_estimator(component, params, param_path)
            children = {name: value for name, value in params.items() if hasattr(component, name)}
        elif is_random_splitter(component):
            is_set = component.random_state is not None
            self.seed_parameters.append(SeedParameter(param_path, ("random_state",), is_set))
        elif "param_distributions" in param_path and hasattr(component, "rvs"):
            # A search samples with its own generator. The distribution's copy of NumPy's global
            # generator is unused, and would change the fingerprint.
            if hasattr(component, "random_state"):
                component.random_state = 0
        elif isinstance(component, list | tuple):
            children = dict(enumerate(component))
        elif isinstance(component, dict):
            children = component
            self._searched_names |= {str(key).rpartition("__")[2] for key in component}
        for key, child in children.items():
            if not isinstance(child, str | int | float | None):
                self._inspect_component(child, (*param_path, key), y)

    def _inspect_estimator(
        self, estimator: Any, params: Mapping[str, Any], param_path: ParamPath
    ) -> None:
        """Record the seeds and traits of `estimator` itself, whose parameters are `params`."""
        seed_parameters = list(_find_seed_parameters(estimator, params, param_path))
        if self._keeps_default_seeds and not type(estimator).__module__.startswith("sklearn."):
            seed_parameters = [item._replace(has_default=True) for item in seed_parameters]
        self.seed_parameters += seed_parameters
        if hasattr(estimator, "predict"):
            self.has_fast_prediction &= has_fast_prediction(estimator, params)
        if name := find_unlimited_thread_param(estimator, params):
            self._thread_params.append((param_path, name))


class PrefitTemplate(EstimatorTemplate):
    """The template of a fitted estimator, which is scored without being cloned or seeded."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.seed_parameters = []
        self.has_frozen_predictor = False
        last_step = get_final_step(estimator)
        self.has_fast_prediction = has_fast_prediction(last_step, vars(last_step))

    def create_estimator(
        self, seed: int, run: TrainingRun | None, n_threads: int | None = None
    ) -> Any:
        """Return the fitted estimator itself."""
        return self.estimator

    def compute_fingerprint(self) -> None:
        """Return None, so that two fitted estimators are never treated as identical."""


def _find_seed_parameters(
    estimator: Any, params: Mapping[str, Any], param_path: ParamPath
) -> Iterator[SeedParameter]:
    """Yield the seeds among `params`, the parameters of the `estimator` at `param_path`.

    A CatBoost estimator has a seed even if `params` omits it.
    """
    names = tuple(
        name for name in _SEED_NAMES if name in params and isinstance(params[name], _SEED_TYPES)
    )
    if names:
        is_set = any(params[name] is not None for name in names)
        yield SeedParameter(param_path, names, is_set)
    elif is_from_library(estimator, "catboost"):  # Its get_params omits unset parameters.
        yield SeedParameter(param_path, ("random_seed",), is_set=False, has_default=True)
    if is_from_library(estimator, "lightgbm"):
        # Seeds such as bagging_seed override random_state.
        for name in params:
            if name.endswith("_seed") and name not in _SEED_NAMES:
                yield SeedParameter(param_path, (name,), is_set=True)


def _get_component(estimator: Any, param_path: ParamPath) -> Any:
    """Return the component of `estimator` at `param_path`."""
    return reduce(_get_child, param_path, estimator)


def _get_child(parent: Any, key: Any) -> Any:
    """Return the item `key` of a container, or the attribute `key` of any other `parent`."""
    return parent[key] if isinstance(parent, list | tuple | dict) else getattr(parent, key)


def _expose_encoder_seed(encoder: TargetEncoder, y: Any) -> None:
    """Replace an integer `cv` of `encoder` by the splitter that it would create for `y`.

    That splitter has a seed parameter, whereas the implicit one uses the global generator. An
    encoder that has a `random_state`, or does not shuffle, is left unchanged.
    """
    params = encoder.get_params(deep=False)
    has_seed = params.get("random_state", "deprecated") != "deprecated"
    if not has_seed and isinstance(encoder.cv, int) and params.get("shuffle", True):
        stratify = params.get("target_type") != "continuous"
        encoder.set_params(cv=check_cv(encoder.cv, y, classifier=stratify, shuffle=True))

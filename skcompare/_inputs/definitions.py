"""Provenance of estimators: their parameters and the versions of their libraries."""

import inspect
import sys
from contextlib import suppress
from typing import Any

from sklearn.pipeline import Pipeline

from skcompare._inputs.estimators import Models


def format_definition(value: Any) -> str:
    """Format an estimator in one line, with each parameter that differs from its default.

    scikit-learn's `repr` stops at 30 parameters, and lists the inherited defaults of a booster.
    """
    if hasattr(value, "get_params") and not isinstance(value, type):
        params = sorted(_get_changed_params(value).items())
        arguments = ", ".join(f"{name}={format_definition(param)}" for name, param in params)
        return f"{type(value).__name__}({arguments})"
    if type(value) is dict:
        items = (f"{key!r}: {format_definition(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if type(value) is list:
        return f"[{', '.join(map(format_definition, value))}]"
    if type(value) is tuple:
        return f"({', '.join(map(format_definition, value))}{',' * (len(value) == 1)})"
    return " ".join(repr(value).split())


def _get_changed_params(estimator: Any) -> dict[str, Any]:
    """Return the parameters of `estimator` that differ from the default in its class or a base."""
    defaults = {
        name: repr(parameter.default)
        for cls in reversed(type(estimator).__mro__)
        if inspect.isfunction(constructor := vars(cls).get("__init__"))
        for name, parameter in inspect.signature(constructor).parameters.items()
    }
    params = {}
    with suppress(AttributeError):  # A fitted model need not store its parameters.
        params = estimator.get_params(deep=False)
    return {
        name: value
        for name, value in params.items()
        if hasattr(value, "get_params") or repr(value) != defaults.get(name)
    }


def get_library_versions(models: Models) -> dict[str, str]:
    """Return the version of each library that defines one of `models` or a component of it.

    The components are the steps of a pipeline, and estimators that are direct attributes. A
    library without `__version__` is omitted.
    """
    components = (component for model in models.values() for component in _list_components(model))
    estimators = (component for component in components if hasattr(component, "fit"))
    names = {type(estimator).__module__.partition(".")[0] for estimator in estimators}
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(names)}
    return {name: str(version) for name, version in versions.items() if version}


def _list_components(model: Any) -> list[Any]:
    """Return `model` and its attributes, and for a pipeline those of each step, recursively."""
    if isinstance(model, Pipeline):
        return [model, *(item for _, step in model.steps for item in _list_components(step))]
    return [model, *getattr(model, "__dict__", {}).values()]

"""Validation and naming of the estimators to compare."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skcompare._core.target import Target
from skcompare._inputs.model_names import check_model_names
from skcompare._utils.checks import find_duplicates
from skcompare._utils.text import format_quoted

#: Estimators by model name.
Models = Mapping[str, Any]


def validate_estimators(estimators: Mapping[Any, Any] | Iterable[Any], prefit: bool) -> Models:
    """Return `estimators` by name. Each must be fitted if `prefit`, and refittable otherwise.

    Raise TypeError for a non-estimator, and ValueError for a wrong state or invalid names.
    """
    models = assign_model_names(estimators)
    for name, estimator in models.items():
        _check_estimator(name, estimator, prefit)
    return models


def assign_model_names(estimators: Mapping[Any, Any] | Iterable[Any]) -> Models:
    """Return a dict by name from a dict, or a list of estimators or (name, estimator) pairs.

    An unnamed estimator is named after its class. Raise TypeError for a bare estimator, and
    ValueError for a repeated name or fewer than 2 models.
    """
    if hasattr(estimators, "fit") or not isinstance(estimators, Iterable):
        raise TypeError(
            "Pass the models together, as in compare([model_a, model_b], X, y); or one model and "
            "several feature sets, as in compare(model, {'base': X, 'more': X_more}, y)."
        )
    return _fill_names(_list_named_pairs(estimators))


def are_feature_sets(X: Any) -> bool:
    """Return whether `X` is a dict of feature sets by model name."""
    # A sparse matrix in SciPy's DOK format is a dict too.
    return isinstance(X, Mapping) and not issparse(X)


def pair_with_features(estimators: Any, X: Any) -> tuple[Any, Any]:
    """Return `estimators` and `X` as dicts with equal keys if `X` is a dict, or else unchanged.

    A single estimator is paired with every feature set. Raise ValueError if the keys of `X` differ
    from the names of several estimators.
    """
    if not are_feature_sets(X):
        return estimators, X
    check_model_names([str(name) for name in X])
    feature_sets = {str(name): table for name, table in X.items()}
    if hasattr(estimators, "fit") or not isinstance(estimators, Iterable):
        return dict.fromkeys(feature_sets, estimators), feature_sets

    pairs = _list_named_pairs(estimators)
    if len(pairs) == 1:
        return dict.fromkeys(feature_sets, pairs[0][1]), feature_sets
    models = _fill_names(pairs)
    if unknown := [name for name in feature_sets if name not in models]:
        problem = f"The key {format_quoted(unknown)} of X matches no model"
    elif missing := [name for name in models if name not in feature_sets]:
        problem = f"X has no key for {format_quoted(missing)}"
    else:
        return models, feature_sets
    raise ValueError(
        f"{problem}. Pass one model for all feature sets, or give X the keys "
        f"{format_quoted(models)}."
    )


def get_estimator_type(models: Models) -> str | None:
    """Return "classifier" or "regressor" if some of `models` have that type, and otherwise None.

    Raise ValueError if both types occur.
    """
    name_by_type = {get_tags(estimator).estimator_type: name for name, estimator in models.items()}
    if "classifier" in name_by_type and "regressor" in name_by_type:
        raise ValueError(
            f"'{name_by_type['classifier']}' is a classifier and '{name_by_type['regressor']}' is "
            "a regressor. Pass only classifiers or only regressors."
        )
    return next((key for key in ("classifier", "regressor") if key in name_by_type), None)


def check_fitted_labels(models: Models, target: Target) -> None:
    """Raise ValueError if the `classes_` of a fitted classifier are incompatible with `target`.

    They are if none occurs in `target`, or if they differ from its labels in type or spelling.
    """
    for name, estimator in models.items():
        try:
            if target.n_classes and hasattr(estimator, "classes_"):
                target.check_model_classes(estimator.classes_)
        except ValueError as error:
            raise ValueError(f"'{name}' does not match y. {error}") from None


def get_final_step(estimator: Any) -> Any:
    """Return the last estimator of a possibly nested pipeline, and otherwise `estimator`."""
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) and estimator.steps else None
    if last is None or isinstance(last, str):
        return estimator
    return get_final_step(last)


def is_search(estimator: Any) -> bool:
    """Return whether `estimator` selects among candidates by its `scoring`, as a search does."""
    return all(hasattr(estimator, name) for name in ("scoring", "refit", "error_score"))


def _list_named_pairs(
    estimators: Mapping[Any, Any] | Iterable[Any],
) -> list[tuple[str | None, Any]]:
    """Return a (name, estimator) pair for each of `estimators`, with None for a missing name."""
    items = estimators.items() if isinstance(estimators, Mapping) else estimators
    return [
        (str(item[0]), item[1])
        if isinstance(item, tuple | list) and len(item) == 2
        else (None, item)
        for item in items
    ]


def _fill_names(pairs: list[tuple[str | None, Any]]) -> Models:
    """Return `pairs` as a dict, with each missing name replaced by a unique default name.

    Raise ValueError for a repeated explicit name, or for fewer than 2 pairs.
    """
    explicit_names = {name for name, _ in pairs if name is not None}
    classes = {type(get_final_step(estimator)) for name, estimator in pairs if name is None}
    stems = [name or _get_default_name(estimator, classes) for name, estimator in pairs]
    repeated_stems = set(find_duplicates(stems))
    counts: Counter[str] = Counter()
    names = []
    for (name, _), stem in zip(pairs, stems, strict=True):
        if name is None:
            name = stem
            while name in repeated_stems or name in explicit_names:
                counts[stem] += 1
                name = f"{stem}-{counts[stem]}"
        names.append(name)
    check_model_names(names)
    return {name: estimator for name, (_, estimator) in zip(names, pairs, strict=True)}


def _get_default_name(estimator: Any, classes: Collection[type]) -> str:
    """Return the class name of the last step of `estimator`, or of the estimator that it tunes.

    A search is named after its own class if the class of the tuned estimator is among `classes`.
    """
    last = get_final_step(estimator)
    if is_search(last) and hasattr(last, "estimator"):
        tuned_class = type(get_final_step(last.estimator))
        if tuned_class not in classes:
            return tuned_class.__name__
    return type(last).__name__


def _check_estimator(name: str, estimator: Any, prefit: bool) -> None:
    """Raise an error unless `estimator` is an instance that is fitted if `prefit`, or unfrozen."""
    if isinstance(estimator, type):
        class_name = estimator.__name__
        raise TypeError(f"Got the class {class_name}. Pass an instance: {class_name}().")
    if not (hasattr(estimator, "fit") and _has_tags(estimator)):
        raise TypeError(
            f"'{name}' is a {type(estimator).__name__}, not a scikit-learn estimator. "
            "It needs a fit method, and sklearn.base.BaseEstimator among its base classes."
        )
    if prefit and not _is_fitted(estimator):
        raise ValueError(
            f"'{name}' is not fitted. Fit it on other samples first, or drop cv='prefit' "
            "to cross-validate it."
        )
    if not prefit and isinstance(get_final_step(estimator), FrozenEstimator):
        raise ValueError(
            f"'{name}' is frozen, so it cannot be refitted and may have been trained on the test "
            "samples. Pass the unfrozen estimator, or use cv='prefit' with held-out samples."
        )


def _has_tags(estimator: Any) -> bool:
    """Return whether `estimator` provides scikit-learn's estimator tags."""
    try:
        get_tags(estimator)
    except AttributeError:
        return False
    return True


def _is_fitted(estimator: Any) -> bool:
    """Return whether `estimator` is fitted, using CatBoost's `is_fitted` if it has that method."""
    if callable(getattr(last := get_final_step(estimator), "is_fitted", None)):
        return bool(last.is_fitted())
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True

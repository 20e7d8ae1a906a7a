"""`ComparatorCV`: a meta-estimator that selects a model by statistical comparison."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skcompare._api.compare_arguments import (
    ComparisonConfig,
    ComparisonData,
    validate_comparison_inputs,
)
from skcompare._api.run_comparison import run_comparison
from skcompare._core.candidate import Candidate
from skcompare._core.options import Margin
from skcompare._core.target import Target
from skcompare._fitting.capture import propagate_interrupts
from skcompare._fitting.config import Memory, is_prefit
from skcompare._fitting.routing import (
    Params,
    create_router,
    get_scorer_consumer,
    is_routing_enabled,
    merge_fit_params,
)
from skcompare._fitting.seeding import EstimatorTemplate
from skcompare._inputs.estimators import (
    Models,
    are_feature_sets,
    assign_model_names,
    get_final_step,
    is_search,
)
from skcompare._inputs.sample_order import argsort_by_date
from skcompare._inputs.scoring import (
    Scoring,
    get_default_scoring,
    get_metric_columns,
    list_scoring_entries,
    supports_sample_weight,
    validate_scoring,
)
from skcompare._inputs.survival import convert_survival_target
from skcompare._utils.arrays import validate_array
from skcompare._utils.checks import check_choice
from skcompare._utils.encoding import get_ordered_categories
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState, derive_seed, use_global_seed
from skcompare._utils.text import format_list
from skcompare.metrics._prediction import RESPONSE_METHODS, Prediction
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def _create_availability_check(method: str) -> Callable[[ComparatorCV], bool]:
    """Return the `available_if` predicate of `method`, which is False if `refit` is False.

    Otherwise it is whether `best_estimator_`, or before `fit` every estimator, has `method`.
    """

    def has_method(self: ComparatorCV) -> bool:
        if hasattr(self, "best_estimator_"):
            estimators = [self.best_estimator_]
        else:
            estimators = list(self._get_named_estimators().values())
        return bool(self.refit) and all(hasattr(estimator, method) for estimator in estimators)

    return has_method


class ComparatorCV(MetaEstimatorMixin, BaseEstimator):
    """Compare models, and refit the first one unless another is significantly better.

    List the incumbent, or the simplest model, first. If several models are significantly better,
    the one with the best mean score is selected. With several metrics, the first metric decides.

    Parameters
    ----------
    estimators : dict, list of (name, estimator) pairs, or list of estimators
        As in `compare`. The first estimator that does not fail is the baseline.
    scoring, pos_label, cv, repeats : optional
        As in `compare`.
    race : bool
        As in `compare`. The first model is evaluated on every split, and a stopped model is not
        selected.
    per_class : bool
        As in `compare`. It adds results to `comparison_`; the selection uses the overall score.
    test, method, horizon, alternative, alpha, margin, correction, n_resamples : optional
        As in `compare`. A model that is equivalent to the first within `margin` is not selected.
    seeds, random_state, n_jobs, error_score, memory, progress : optional
        As in `compare`.
    refit : bool
        Whether to fit the selected model on all samples, which prediction requires.

    Attributes
    ----------
    comparison_ : Comparison
        The comparison of each model with the first.
    best_name_ : str
        The name of the selected model.
    best_estimator_ : estimator
        The selected model, refitted. Its unset seeds are derived from `random_state`.
    best_score_ : float
        The mean score of the selected model on the splits. Selection makes it slightly optimistic.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> comparator = ComparatorCV([KNeighborsClassifier(), GaussianNB()]).fit(X, y)
    >>> comparator.best_name_, comparator.predict(X[:2]).tolist()
    ('GaussianNB', [0, 0])
    """

    # The comparison itself uses these, whether or not a splitter or a model requests them.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True, "by": True}

    def __init__(
        self,
        estimators: Mapping[Any, Any] | Iterable[Any],
        *,
        scoring: Scoring | None = None,
        pos_label: Any = None,
        cv: Any = None,
        repeats: int | None = None,
        race: bool = False,
        per_class: bool = False,
        test: str = "auto",
        method: str | None = None,
        horizon: int | None = None,
        alternative: Alternative = "two-sided",
        alpha: float = 0.05,
        margin: Margin = None,
        correction: Correction = "holm",
        n_resamples: int | None = None,
        seeds: int | Iterable[int] | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        error_score: Literal["raise"] | float = "raise",
        memory: Memory = None,
        progress: Progress = "auto",
        refit: bool = True,
    ) -> None:
        self.estimators = estimators
        self.scoring = scoring
        self.pos_label = pos_label
        self.cv = cv
        self.repeats = repeats
        self.race = race
        self.per_class = per_class
        self.test = test
        self.method = method
        self.horizon = horizon
        self.alternative = alternative
        self.alpha = alpha
        self.margin = margin
        self.correction = correction
        self.n_resamples = n_resamples
        self.seeds = seeds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.error_score = error_score
        self.memory = memory
        self.progress = progress
        self.refit = refit

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        by: Any = None,
        **params: Any,
    ) -> Self:
        """Run the comparison, and refit the selected model.

        Parameters
        ----------
        X, y : array-like
            As in `compare`, except that `X` cannot be a dict of feature sets.
        groups, time, by : array-like of shape (n_samples,), optional
            As in `compare`. With metadata routing, they are requested by default. If a model also
            takes a fit parameter named `time` or `by`, pass its value under the model's name, or
            with metadata routing request it under an alias. Otherwise ValueError is raised.
        **params : dict
            As `params` in `compare`. As in `GridSearchCV`, `sample_weight` applies to both the fits
            and the scores.

        Returns
        -------
        self : ComparatorCV
        """
        check_choice("refit", self.refit, [True, False])
        if are_feature_sets(X):
            raise TypeError("ComparatorCV takes one X. For feature sets, call compare.")
        self.__dict__.pop("best_estimator_", None)
        estimators = self._get_named_estimators()
        metadata = {"time": time, "by": by}
        for name, value in metadata.items():
            if name in estimators and isinstance(value, Mapping):  # That model's fit parameters.
                params[name], metadata[name] = value, None
            elif value is not None:
                self._check_unambiguous(name, params)
        sample_weight = self._select_score_weights(params)
        if is_prefit(self.cv) and not is_routing_enabled():
            params.pop("sample_weight", None)

        config = self._create_config()
        candidates, inputs = validate_comparison_inputs(
            estimators,
            X,
            y,
            config,
            groups=groups,
            sample_weight=sample_weight,
            params=params,
            **metadata,
        )
        self.comparison_ = run_comparison(candidates, inputs, config)

        metric = self.comparison_.metrics[0]
        self.best_name_ = self.comparison_._by_metric[metric].selected_model
        self.best_score_ = self.comparison_.summary(metric)[self.best_name_].mean
        if self.refit:
            best = next(candidate for candidate in candidates if candidate.name == self.best_name_)
            self.best_estimator_ = self._refit_candidate(best, X, y, groups, inputs)
        return self

    def _create_config(self) -> ComparisonConfig:
        """Return the validated constructor parameters that configure the comparison."""
        arguments = self.get_params(deep=False)
        del arguments["estimators"], arguments["refit"]
        return ComparisonConfig.from_arguments(
            baseline=None, uses_first_as_baseline=True, **arguments
        )

    def _check_unambiguous(self, name: str, params: Params) -> None:
        """Raise ValueError if the argument `name` of `fit` could also be meant for a model.

        That is the case if a model takes a fit parameter `name` that `params` does not give it, or
        if a model, scorer or splitter requests `name` through metadata routing.
        """
        if is_routing_enabled():
            if not self._create_child_router().consumes("fit", [name]):
                return
            remedy = f"Request it under an alias, as in set_fit_request({name}='model_{name}')"
        else:
            consumers = [
                key
                for key, estimator in self._get_named_estimators().items()
                if _takes_fit_parameter(estimator, name)
                and not (isinstance(params.get(key), Mapping) and name in params[key])
            ]
            if not consumers:
                return
            example = f"{{{consumers[0]!r}: {{{name!r}: ...}}}}"
            remedy = f"Pass its value under each such model's name, as in fit(X, y, **{example})"
        raise ValueError(
            f"{name}= is for the comparison, but a model, scorer or splitter also takes a "
            f"parameter named {name}. {remedy}."
        )

    def _select_score_weights(self, params: Params) -> Any:
        """Return the `sample_weight` in `params` if, without routing, a scorer accepts it.

        Otherwise, and for a scalar, return None. Warn if no scorer accepts the weights.
        """
        if is_routing_enabled() or np.ndim(params.get("sample_weight", 1)) == 0:
            return None
        if any(map(supports_sample_weight, list_scoring_entries(self.scoring))):
            return params["sample_weight"]
        message = (
            "A scorer takes no sample_weight, so the fits are weighted and the scores are not."
        )
        warnings.warn(message, UserWarning, stacklevel=3)
        return None

    def _refit_candidate(
        self, candidate: Candidate, X: Any, y: Any, groups: Any, inputs: ComparisonData
    ) -> Any:
        """Return a seeded clone of `candidate` fitted on `X, y`, or a copy if it is prefit.

        Time-indexed `inputs` are sorted by date, as they are for the fits of the comparison.
        """
        if is_prefit(self.cv):
            return deepcopy(candidate.estimator)
        shared_params = inputs.shared_params
        if is_routing_enabled():
            routed = process_routing(self, "fit", groups=groups, **shared_params)
            shared_params = routed[f"model {candidate.name}"].fit
        params = merge_fit_params(shared_params, candidate)
        y = convert_survival_target(y, list_scoring_entries(self.scoring))
        seed = derive_seed(self.comparison_.random_state, "refit")
        estimator = EstimatorTemplate(candidate.estimator, y).create_estimator(seed, None)
        data = inputs.data
        # The columns of a precomputed kernel in `predict` must match the user's order of samples.
        if data.is_time_indexed and not get_tags(estimator).input_tags.pairwise:
            order = argsort_by_date(data.clusters, data.list_sample_tables(params.values()))
            X, y, params = (
                data.take_features(order),
                data.take_y(order),
                data.take_params(params, order),
            )
        args = [X] if y is None else [X, y]
        with propagate_interrupts(), use_global_seed(seed):
            estimator.fit(*args, **params)
        return estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with `deep`, also each model by name and its `name__parameter`."""
        params = super().get_params(deep=deep)
        for name, estimator in self._get_nested_estimators().items() if deep else ():
            params[name] = estimator
            params |= {f"{name}__{key}": value for key, value in estimator.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A model's name replaces that model, and `name__parameter` modifies it."""
        if "estimators" in params:
            self.estimators = params.pop("estimators")
        names = [name for name in self._get_nested_estimators() if name in params]
        if replacements := {name: params.pop(name) for name in names}:
            self.estimators = {**self._get_named_estimators(), **replacements}
        return super().set_params(**params)

    def _get_named_estimators(self) -> Models:
        """Return `estimators` as a dict by name."""
        return assign_model_names(self.estimators)

    def _get_nested_estimators(self) -> Models:
        """Return the estimators whose names are valid, unambiguous parameter names.

        The result is empty if `estimators` is invalid.
        """
        try:
            estimators = self._get_named_estimators()
        except TypeError, ValueError:  # Parameters are validated in fit.
            return {}
        constructor_params = super().get_params(deep=False)
        return {
            name: estimator
            for name, estimator in estimators.items()
            if name not in constructor_params and "__" not in name and _has_params(estimator)
        }

    def _call_best_estimator(self, method: str, *args: Any, **params: Any) -> Any:
        """Call `method` of `best_estimator_` with `args` and the `params` that are routed to it."""
        check_is_fitted(self, "best_estimator_")
        if is_routing_enabled():
            params = process_routing(self, method, **params)[f"model {self.best_name_}"][method]
        return getattr(self.best_estimator_, method)(*args, **params)

    @available_if(_create_availability_check("predict"))
    def predict(self, X: Any, **params: Any) -> Any:
        """Call `predict` of `best_estimator_` on `X`."""
        return self._call_best_estimator("predict", X, **params)

    @available_if(_create_availability_check("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> Any:
        """Call `predict_proba` of `best_estimator_` on `X`."""
        return self._call_best_estimator("predict_proba", X, **params)

    @available_if(_create_availability_check("predict_log_proba"))
    def predict_log_proba(self, X: Any, **params: Any) -> Any:
        """Call `predict_log_proba` of `best_estimator_` on `X`."""
        return self._call_best_estimator("predict_log_proba", X, **params)

    @available_if(_create_availability_check("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> Any:
        """Call `decision_function` of `best_estimator_` on `X`."""
        return self._call_best_estimator("decision_function", X, **params)

    @available_if(_create_availability_check("score_samples"))
    def score_samples(self, X: Any) -> Any:
        """Call `score_samples` of `best_estimator_` on `X`."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.score_samples(X)

    @available_if(lambda self: self.refit)
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """Score `best_estimator_` on `X, y` with the selection metric, as `GridSearchCV` does.

        Without `scoring`, this calls its `score` method, unless it is a search. Raise ValueError if
        the metric uses per-sample columns of the data of `fit`.
        """
        check_is_fitted(self, "best_estimator_")
        if self.scoring is None:
            if not is_search(get_final_step(self.best_estimator_)):
                return self._call_best_estimator("score", X, y, **params)
            # The `score` of a search ignores pos_label, and may not be the compared metric.
            scoring = get_default_scoring(self._get_named_estimators(), Target(None))
            return _score_estimator(self.best_estimator_, X, y, scoring, self.pos_label, params)
        if columns := get_metric_columns(list_scoring_entries(self.scoring)[0]):
            raise ValueError(
                f"{format_list(columns)} belongs to the rows of fit, so score cannot use it. Pass "
                "the columns of the new samples to by_row, and call compare with cv='prefit'."
            )
        if is_routing_enabled():
            params = process_routing(self, "score", **params)["metric 0"].score
        return _score_estimator(self.best_estimator_, X, y, self.scoring, self.pos_label, params)

    @property
    def classes_(self) -> Any:
        """The class labels of `best_estimator_`."""
        return self.best_estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features that `best_estimator_` was fitted on."""
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        """The names of the features that `best_estimator_` was fitted on."""
        return self.best_estimator_.feature_names_in_

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the metadata requests of this estimator, its models, scorers and splitter."""
        return self._create_child_router().add_self_request(self)

    def _create_child_router(self) -> MetadataRouter:
        """Return the metadata requests of the splitter, the models and the scorers."""
        scorers = [] if self.scoring is None else list_scoring_entries(self.scoring)
        score_calls = [("fit", "score"), ("score", "score")]
        estimator_calls = [(method, method) for method in ("fit", *RESPONSE_METHODS)]
        if not scorers:
            estimator_calls += score_calls
        routes = [("cv", self.cv, [("fit", "split")])]
        for name, estimator in self._get_named_estimators().items():
            routes.append((f"model {name}", estimator, estimator_calls))
        for index, scorer in enumerate(scorers):
            routes.append((f"metric {index}", get_scorer_consumer(scorer), score_calls))
        return create_router(type(self).__name__, routes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        all_tags = [get_tags(estimator) for estimator in self._get_named_estimators().values()]
        for name in ("estimator_type", "classifier_tags", "regressor_tags", "target_tags"):
            setattr(tags, name, deepcopy(getattr(all_tags[0], name)))
        for name in ("sparse", "allow_nan", "string", "pairwise"):
            is_supported = all(getattr(model_tags.input_tags, name) for model_tags in all_tags)
            setattr(tags.input_tags, name, is_supported)
        return tags


def _has_params(estimator: Any) -> bool:
    """Return whether `estimator` is an instance with `get_params`."""
    return hasattr(estimator, "get_params") and not isinstance(estimator, type)


def _takes_fit_parameter(estimator: Any, name: str) -> bool:
    """Return whether `fit` of `estimator`, or of the estimator that it wraps, declares `name`."""
    if has_fit_parameter(estimator, name):
        return True
    wrapped = getattr(estimator, "estimator", None)
    return wrapped is not None and _takes_fit_parameter(wrapped, name)


def _score_estimator(
    estimator: Any, X: Any, y: Any, scoring: Scoring, pos_label: Any, params: Params
) -> float:
    """Score a fitted `estimator` in the first metric of `scoring`. `y` may omit some classes."""
    target = Target(None if y is None else validate_array(y, "y"))
    classes = getattr(estimator, "classes_", None)
    if classes is not None and target.values.ndim == 1:
        # Appending `classes` gives a code to each class that is absent from y.
        padded = Target.from_labels(
            np.concatenate([target.values, validate_array(classes, "classes_")])
        )
        target = padded.take(np.arange(len(target.values))).apply_label_options(pos_label)
        target = replace(target, ordered_labels=tuple(get_ordered_categories(y) or ()) or None)
    scorer = next(iter(validate_scoring(scoring, target).values()))
    if scorer.function:  # X and y are not validated yet, and scikit-learn's scorer validates them.
        score = scorer.function(estimator, X, y, **params)
    else:
        prediction = Prediction.from_estimator(
            estimator, lambda method: getattr(estimator, method)(X)
        )
        score = scorer.score(target, prediction, params, lambda: y)
    return float(next(iter(score.values())) if isinstance(score, Mapping) else score)

"""The `fit` method and the additional attributes that both racing searches have."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import compress
from time import perf_counter
from typing import Any, Self
from uuid import uuid4

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.callback import with_callbacks
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from skcompare._api.racing_search.arguments import RoutedMetadata, create_scorer, route_metadata
from skcompare._api.racing_search.cv_results import report_failures
from skcompare._api.racing_search.fits import (
    create_search_config,
    create_search_options,
    run_search_fits,
)
from skcompare._api.racing_search.inference import SearchInference
from skcompare._api.racing_search.selection import build_search_attributes
from skcompare._comparison import Comparison
from skcompare._fitting.callbacks import BEGIN_HOOK, END_HOOK, FitCallbacks
from skcompare._fitting.config import FitConfig, FitOptions
from skcompare._fitting.fingerprint import compute_persistent_fingerprint
from skcompare._fitting.routing import Params
from skcompare._inputs.definitions import format_definition, get_library_versions
from skcompare._inputs.searches.candidates import name_candidates
from skcompare._results import EvaluationResults
from skcompare._utils.checks import PACKAGE_DIRECTORY
from skcompare._utils.sklearn_compat import (
    create_callback_context,
    get_callbacks,
    validate_constructor_params,
)
from skcompare.stats._base import Interval

#: The attributes that a fit may not set, and so would not overwrite.
_OPTIONAL_ATTRIBUTES = (
    *("best_estimator_", "best_index_", "best_params_", "best_score_"),
    *("feature_names_in_", "refit_time_", "_inference"),
)
_LAZY_ATTRIBUTES = "comparison_", "corrected_score_", "corrected_score_interval_"


class BaseRacingSearch(BaseEstimator):
    """Replaces the `fit` of the scikit-learn search that follows it among the base classes."""

    _inference: SearchInference

    @abstractmethod
    def _generate_candidates(self) -> Iterable[dict[str, Any]]:
        """Return the parameters of each candidate, in the order of the scikit-learn search."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Race the candidates, and refit the best one.

        Parameters
        ----------
        X, y : array-like
            As in `GridSearchCV.fit`.
        **params : dict
            As in `GridSearchCV.fit`: `groups` for the splitter, arguments of the estimator's `fit`,
            or metadata to route. Groups that no split divides count as one observation each.

        Returns
        -------
        self
        """
        validate_constructor_params(self)
        options = create_search_options(self)
        scorer = create_scorer(self)
        for name in _OPTIONAL_ATTRIBUTES:
            self.__dict__.pop(name, None)
        X, y = indexable(X, y)
        routed = route_metadata(self, params)
        candidate_params = list(self._generate_candidates())
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(splitter.split(X, y, **routed["splitter"]["split"]))
        names, varying_params = name_candidates(candidate_params)
        try:
            params_by_name = dict(zip(names, candidate_params, strict=True))
            config = create_search_config(self, params_by_name, X, y, splits, params)
        except (TypeError, ValueError) as error:
            reason = str(error)
        else:
            self.scorer_ = scorer
            results = self._fit_with_racing(X, y, routed, candidate_params, config, options)
            self._inference = self._create_inference(results, config, varying_params)
            return self
        # The tests need more than a search does, such as test sets outside the training sets. Input
        # that is invalid for a search too gets scikit-learn's own error.
        self._fit_without_racing(X, y, params, splits)
        self._inference = SearchInference(None, reason=reason)
        message = (
            "The candidates cannot be raced or tested, so every split was evaluated, without "
            f"memory or a progress bar. {reason}"
        )
        warnings.warn(message, UserWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))
        return self

    @property
    def comparison_(self) -> Comparison:
        """The test of which candidates may be the best, with the selection metric first."""
        check_is_fitted(self)
        return self._inference.comparison

    @property
    def corrected_score_(self) -> float:
        """The score of the selected candidate, corrected for the optimism of its selection."""
        check_is_fitted(self)
        return self._inference.corrected_score.estimate

    @property
    def corrected_score_interval_(self) -> Interval:
        """The 95% confidence interval of `corrected_score_`."""
        check_is_fitted(self)
        return self._inference.corrected_score.interval

    def __dir__(self) -> list[str]:
        # `BaseEstimator.__dir__` and the HTML representation evaluate every attribute in this list.
        names = (name for name in object.__dir__(self) if name not in _LAZY_ATTRIBUTES)
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return [name for name in names if hasattr(self, name)]

    def _fit_without_racing(self, X: Any, y: Any, params: Params, splits: list[Any]) -> None:
        """Set the fitted attributes by scikit-learn's search, which evaluates all of `splits`."""
        search = copy(self)
        if isinstance(self.cv, Iterator):  # It has been consumed.
            search.cv = splits
        super(BaseRacingSearch, search).fit(X, y, **params)
        self.__dict__.update(
            {key: value for key, value in vars(search).items() if key.endswith("_")}
        )
        n_candidates = len(self.cv_results_["params"])
        self.cv_results_["n_splits_evaluated"] = np.full(n_candidates, self.n_splits_)

    @with_callbacks
    def _fit_with_racing(
        self,
        X: Any,
        y: Any,
        routed: RoutedMetadata,
        candidate_params: list[dict[str, Any]],
        config: FitConfig,
        options: FitOptions,
    ) -> EvaluationResults:
        """Run the fits of `config`, set the attributes of scikit-learn, and return the results.

        Callbacks see the tasks of `GridSearchCV`, without the evaluations that are not run.
        """
        callbacks = get_callbacks(self)
        # Their setup adds state. Without a fingerprint, no cached fit can be trusted.
        fingerprint = compute_persistent_fingerprint(callbacks) or uuid4().hex
        metadata = routed["callback"]
        arguments = {"estimator": self, "X": X, "y": y}
        root = create_callback_context(self, max_subtasks=1 + (self.refit is not False))
        root.call_on_fit_task_begin(**arguments, metadata=metadata[BEGIN_HOOK])

        self.n_splits_ = n_splits = config.design.n_splits
        context = root.subcontext(
            task_name="search",
            max_subtasks=len(candidate_params) * n_splits,
            sequential_subtasks=False,
        )
        context.call_on_fit_task_begin(estimator=self)
        if callbacks:
            observer = FitCallbacks(
                search=self,
                context=context,
                first_task_ids={name: i * n_splits for i, name in enumerate(config.candidates)},
                metadata=metadata,
                fingerprint=fingerprint,
            )
            config = replace(config, callbacks=observer)
        results, fits = run_search_fits(self, config, options)
        report_failures(fits, self.error_score)
        context.call_on_fit_task_end(estimator=self)
        self.__dict__.update(build_search_attributes(self, config, fits, candidate_params))

        if self.refit:
            estimator = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            context = root.subcontext(task_name="refit-with-best-params")
            with context.propagate_callback_context(estimator):
                context.call_on_fit_task_begin(**arguments, metadata=metadata[BEGIN_HOOK])
                self._refit_estimator(estimator, X, y, routed["estimator"]["fit"])
            context.call_on_fit_task_end(**arguments, metadata=metadata[END_HOOK])
        root.call_on_fit_task_end(**arguments, metadata=metadata[END_HOOK])
        return results

    def _refit_estimator(self, estimator: Any, X: Any, y: Any, params: Params) -> None:
        """Fit `estimator` on `X, y` with `params`, and store it as `best_estimator_`."""
        start_time = perf_counter()
        estimator.fit(*([X] if y is None else [X, y]), **params)
        self.refit_time_ = perf_counter() - start_time
        self.best_estimator_ = estimator
        if hasattr(estimator, "feature_names_in_"):
            self.feature_names_in_ = estimator.feature_names_in_

    def _create_inference(
        self, results: EvaluationResults, config: FitConfig, varying_params: list[dict[str, Any]]
    ) -> SearchInference:
        """Return the inference on `results`. `varying_params` is parallel to the candidates."""
        if not results.metrics:
            return SearchInference(None, reason=next(iter(results.failed_models.values())))
        names = list(config.candidates)
        indices = {name: i for i, name in enumerate(names) if name not in results.failed_models}
        estimators = {name: item.template.estimator for name, item in config.candidates.items()}
        results = results.update_provenance(
            candidate_indices=indices,
            candidate_params={name: varying_params[index] for name, index in indices.items()},
            definitions={"estimator": format_definition(self.estimator)},
            versions=get_library_versions(estimators),
        )
        order = sorted(results.metrics, key=lambda metric: metric != self.refit)
        results = replace(
            results,
            metrics={metric: results.metrics[metric] for metric in order},
            excluded_params=tuple(
                compress(varying_params, (name not in indices for name in names))
            ),
        )
        has_selection = self.refit or not self.multimetric_
        selected = names[self.best_index_] if has_selection else None
        return SearchInference(results.prepare_for_storage(), selected)

"""The constructors and the candidates of the two racing searches."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    ParameterSampler,
    RandomizedSearchCV,
)

from skcompare._api.racing_search.base import BaseRacingSearch
from skcompare._fitting.config import Memory
from skcompare._utils.progress import Progress


class RacingGridSearchCV(BaseRacingSearch, GridSearchCV):
    """A `GridSearchCV` that stops fitting a candidate once it is unlikely to finish first.

    It has the arguments, the methods and the fitted attributes of `GridSearchCV`, and each score
    that it evaluates is the same. Candidates share equal pipeline steps, and one fit serves those
    that differ only in their number of trees, iterations or neighbors.

    Every split is evaluated if the splits are in time order, if `refit` is a callable, or if there
    are several metrics and `refit` is False. Input for which no test is valid, such as test sets
    that overlap their training sets, is passed to `GridSearchCV` with a warning.

    Parameters
    ----------
    estimator, param_grid, scoring, n_jobs, refit, cv, verbose, pre_dispatch, error_score, \
return_train_score
        As in `GridSearchCV`.
    memory : path or joblib.Memory, optional
        A directory that caches each completed fit, so that a later search runs only new fits.
    progress : bool or "auto"
        Whether to show a progress bar. "auto" shows one for long runs in terminals and notebooks.

    Attributes
    ----------
    best_params_, best_index_, best_score_, best_estimator_
        As in `GridSearchCV`, like its other attributes. The best candidate has every split.
    cv_results_ : dict
        As in `GridSearchCV`, with NaN for each split that was not evaluated, and their number by
        candidate as "n_splits_evaluated". The mean test score of a stopped candidate is an
        estimate: the best mean score, plus its difference to that candidate on their common splits.
        It is clipped to the range of the metric.
    corrected_score_ : float
        The expected score of the selected candidate on new samples. Unlike `best_score_`, it is
        corrected for the optimism of selecting the best of several noisy scores.
    corrected_score_interval_ : Interval
        The 95% confidence interval of `corrected_score_`.
    comparison_ : Comparison
        The candidates that may be the best, their out-of-fold predictions, and plots.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> grid = {"C": [0.1, 1, 10], "gamma": [0.0001, 0.001, 0.01]}
    >>> search = RacingGridSearchCV(SVC(), grid).fit(*load_digits(return_X_y=True))
    >>> search.best_params_
    {'C': 1, 'gamma': 0.001}
    >>> bool(search.corrected_score_ < search.best_score_)
    True
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        memory: Memory = None,
        progress: Progress = "auto",
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.memory = memory
        self.progress = progress

    def _generate_candidates(self) -> Iterable[dict[str, Any]]:
        return ParameterGrid(self.param_grid)


class RacingRandomSearchCV(BaseRacingSearch, RandomizedSearchCV):
    """A `RandomizedSearchCV` that stops fitting a candidate once it is unlikely to finish first.

    It draws the candidates that `RandomizedSearchCV` draws, and otherwise works as
    `RacingGridSearchCV` does, with the same fitted attributes.

    Parameters
    ----------
    estimator, param_distributions, n_iter, scoring, n_jobs, refit, cv, verbose, pre_dispatch, \
random_state, error_score, return_train_score
        As in `RandomizedSearchCV`.
    memory, progress
        As in `RacingGridSearchCV`.

    Examples
    --------
    >>> from scipy.stats import randint
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> distributions = {"min_samples_leaf": randint(1, 200)}
    >>> search = RacingRandomSearchCV(tree, distributions, n_iter=20, random_state=0)
    >>> search.fit(*load_digits(return_X_y=True)).best_params_
    {'min_samples_leaf': 10}
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        memory: Memory = None,
        progress: Progress = "auto",
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.memory = memory
        self.progress = progress

    def _generate_candidates(self) -> Iterable[dict[str, Any]]:
        return ParameterSampler(
            self.param_distributions, self.n_iter, random_state=self.random_state
        )

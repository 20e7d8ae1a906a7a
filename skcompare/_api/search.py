"""`compare_search` and `simplest_within`: choosing among a search's candidates."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress
from math import isnan
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

from skcompare._api.racing_search.base import BaseRacingSearch
from skcompare._api.racing_search.inference import rebuild_comparison
from skcompare._comparison import Comparison, build_comparison
from skcompare._core.design import Design
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.options import Margin, Options
from skcompare._core.provenance import Provenance
from skcompare._inputs.model_names import check_remaining_models, is_table
from skcompare._inputs.score_designs import build_k_fold_design, check_cv_is_seeded, infer_design
from skcompare._inputs.searches.candidates import SearchResults
from skcompare._inputs.searches.cv_results import read_cv_results, read_search
from skcompare._inputs.searches.failures import mask_failures
from skcompare._inputs.searches.optuna_study import read_study
from skcompare._inputs.searches.saved_results import restore_cv_results
from skcompare._results import EvaluationResults, MetricScores
from skcompare._utils.random import RandomState, validate_random_state
from skcompare._utils.text import format_quoted
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction

# The number of folds that scikit-learn uses for cv=None.
_DEFAULT_FOLDS = 5


def compare_search(
    search: Any,
    *,
    scoring: str | list[str] | None = None,
    cv: Any = None,
    n_train: Any = None,
    n_test: Any = None,
    test: str = "auto",
    baseline: str | None = None,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
    margin: Margin = None,
    correction: Correction = "holm",
    random_state: RandomState = 0,
) -> Comparison:
    """Test which candidates of a fitted search are significantly worse than the best one.

    Nothing is refitted. Candidates are named by the parameters that differ, as in
    "C=10, kernel=rbf". The result's `contenders` include the candidate with the best expected
    score with a probability of at least 1 - alpha.

    Parameters
    ----------
    search : fitted GridSearchCV, RandomizedSearchCV or halving search
        Or its `cv_results_`, as a dict or a frame. Or an Optuna study whose trials each called
        ``trial.report(score, fold)``. Candidates that failed, were pruned or violate a constraint
        are excluded, and listed in the notes. A score that equals `error_score` is a failure.
        For a fitted racing search, the result is its `comparison_` with these options.
    scoring : str or list, optional
        Which of the search's metrics to compare. By default all, with the `refit` metric first.
        For a study without `metric_names`, the name of its metric.
    cv : int, splitter or list of splits, optional
        The `cv` of the search. Only for `cv_results_` or a study, which do not store it.
    n_train, n_test : int, optional
        The number of samples in a training set and in a test set, if `cv` does not define them.
    test, baseline, alternative, alpha, margin, correction, random_state
        As in `compare`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3]})
    >>> compare_search(search.fit(*load_iris(return_X_y=True))).contenders
    ('max_depth=3', 'max_depth=2')
    """
    options = Options(
        test=test,
        baseline=baseline,
        alternative=alternative,
        alpha=alpha,
        margin=margin,
        correction=correction,
    )
    if isinstance(search, BaseRacingSearch) and hasattr(search, "comparison_"):
        if not (cv is None and n_train is None and n_test is None):
            raise ValueError("cv, n_train and n_test must be None for a fitted racing search.")
        return rebuild_comparison(
            search.comparison_, scoring, options, validate_random_state(random_state)
        )
    if hasattr(search, "get_trials"):
        # Each trial calls the splitter again, so it must be seeded.
        check_cv_is_seeded(cv)
        search_results = read_study(search, scoring)
    else:
        search, cv = _resolve_search(search, cv, has_sizes=not (n_train is None and n_test is None))
        search_results = read_search(search, scoring)
    if len(search_results.names) < 2:
        raise ValueError(
            "A comparison needs at least 2 candidates; got "
            f"{format_quoted(search_results.names) or 'none'}. The cv_results_ of a halving search "
            "has only its last iteration: pass the search, or its all_cv_results_."
        )
    results = _build_results(
        search_results, infer_design(cv, n_train, n_test, search_results.n_splits)
    )
    error_score = getattr(search, "error_score", None)
    is_numeric = isinstance(error_score, Real) and not isnan(error_score)
    check_remaining_models(len(search_results.names), results.failed_models, allow_one=is_numeric)
    return build_comparison(
        replace(results, random_state=validate_random_state(random_state)), options
    )


def _resolve_search(search: Any, cv: Any, has_sizes: bool) -> tuple[Any, Any]:
    """Return an object with the `cv_results_` of `search`, and the `cv` that produced them.

    A saved table is wrapped, and `cv` is returned as passed. A fitted search supplies its own `cv`
    (5 by default), or None if `has_sizes`: whether `n_train` or `n_test` was passed. A halving
    search with one final candidate is copied, with the results of all iterations. Raise TypeError
    if `search` is not fitted, and ValueError if it is fitted and `cv` is passed.
    """
    if is_table(search):
        return SimpleNamespace(cv_results_=restore_cv_results(search), refit=None), cv
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"search must be a fitted search, but this {type(search).__name__} has no cv_results_. "
            "Call its fit method first."
        )
    if cv is not None:
        raise ValueError(
            f"cv must be None for a fitted search, since search.cv is used; got cv={cv!r:.60}."
        )
    if not has_sizes:
        cv = _DEFAULT_FOLDS if search.cv is None else search.cv
        # These classes draw the splits once for all candidates, so `cv` needs no seed.
        if not isinstance(search, GridSearchCV | RandomizedSearchCV):
            check_cv_is_seeded(cv)
    # The `cv_results_` of a halving search has only the last iteration, which may be one candidate.
    if len(search.cv_results_["params"]) == 1 and hasattr(search, "all_cv_results_"):
        search = copy(search)
        search.cv_results_ = search.all_cv_results_
    return search, cv


def _build_results(search_results: SearchResults, design: Design) -> EvaluationResults:
    """Return the results of the candidates that have a finite score on every split.

    The others are listed in `failed_models`, and in a diagnostic.
    """
    metrics = list(search_results.scores)
    is_failed = ~np.isfinite(np.array(list(search_results.scores.values())))
    failures = {}
    for row in np.flatnonzero(is_failed.any(axis=(0, 2))):
        metric, split = np.argwhere(is_failed[:, row])[0]
        name = search_results.names[row]
        failures[name] = f"'{name}' has no finite '{metrics[metric]}' on split {split + 1}."
    diagnostics = search_results.diagnostics
    if failures:
        diagnostics += (Diagnostic("failed_candidates", {"models": list(failures)}),)

    rows = {name: row for row, name in enumerate(search_results.names) if name not in failures}
    excluded_params = search_results.excluded_params
    if excluded_params is not None:
        excluded_params += tuple(compress(search_results.parameters, is_failed.any(axis=(0, 2))))
    times = search_results.fit_times
    provenance = Provenance(
        fit_times={} if times is None else {name: float(times[row]) for name, row in rows.items()},
        candidate_params={name: search_results.parameters[row] for name, row in rows.items()},
        candidate_indices={name: int(search_results.indices[row]) for name, row in rows.items()},
    )
    return EvaluationResults(
        design=design,
        random_state=0,
        metrics={
            metric: MetricScores(
                {name: scores[row][None] for name, row in rows.items()},
                search_results.greater_is_better,
                function_name=search_results.function_name,
            )
            for metric, scores in search_results.scores.items()
        },
        diagnostics=diagnostics,
        failed_models=failures,
        excluded_params=excluded_params,
        provenance=provenance,
    )


def simplest_within(
    margin: float,
    complexity: str | Callable[[Mapping[str, Any]], Any] | None = None,
    *,
    cv: Any = None,
    scoring: str | None = None,
    error_score: float | None = None,
    alpha: float = 0.05,
) -> Callable[[Mapping[str, Any]], int]:
    """Return a `refit` callable that selects the simplest candidate within `margin` of the best.

    A candidate qualifies if a one-sided test shows that it is non-inferior, after a correction for
    the number of simpler candidates. If none qualifies, the best candidate is refitted. Halving
    searches do not call their `refit`.

    Parameters
    ----------
    margin : float
        The largest acceptable difference from the best score, in the metric's units.
    complexity : str or callable, optional
        The name of a parameter that is smaller for simpler models, with None and -1 as the largest;
        or a function of a candidate's parameters. By default, earlier candidates are simpler.
    cv : int, splitter or list of splits, optional
        The `cv` of the search, which `refit` does not receive. By default, 5 splits count as 5-fold
        cross-validation, and any other number as repeated 2-fold, which is conservative.
    scoring : str, optional
        The metric that decides, if the search has several. By default the first.
    error_score : float, optional
        The `error_score` of the search, which `refit` does not receive. A failed candidate is never
        selected. By default, a failure is recognised by NaN, by a score time of 0, or by a constant
        that no loss can have; and a simpler candidate with a score of exactly 0 is skipped.
    alpha : float
        The probability of selecting a candidate that is worse than the best by `margin` or more.

    Returns
    -------
    callable
        A function from `cv_results_` to the index of the selected candidate.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3, None]}
    >>> search = GridSearchCV(tree, grid, refit=simplest_within(0.15, "max_depth"))
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'max_depth': 2}
    """
    if margin is None or isinstance(margin, Mapping):
        raise ValueError(f"margin must be a number, in the metric's units; got {margin!r}.")
    if not (complexity is None or isinstance(complexity, str) or callable(complexity)):
        raise TypeError(f"complexity must be a parameter's name or a function; got {complexity!r}.")
    options = Options(
        test="auto",
        baseline=None,
        alternative="two-sided",
        alpha=alpha,
        margin=margin,
        correction="holm",
    )
    return _SimplestWithin(options, complexity, cv, scoring, error_score)


@dataclass(frozen=True, repr=False)
class _SimplestWithin:
    """The callable that `simplest_within` returns. Unlike a closure, it can be pickled."""

    options: Options
    complexity: str | Callable[[Mapping[str, Any]], Any] | None
    cv: Any
    scoring: str | None
    error_score: float | None

    def __call__(self, cv_results: Mapping[str, Any]) -> int:
        """Return the index in `cv_results` of the simplest non-inferior candidate.

        If there is none, return that of the best. Raise ValueError if every candidate failed.
        """
        has_one_metric = "split0_test_score" in cv_results
        search_results = read_cv_results(cv_results, None if has_one_metric else self.scoring)
        search_results = mask_failures(search_results, cv_results, self.error_score)
        metric, scores = next(iter(search_results.scores.items()))
        design = self._infer_design(search_results.n_splits)
        results = _build_results(replace(search_results, scores={metric: scores}), design)
        if not (indices := results.provenance.candidate_indices):
            raise ValueError(
                "No candidate has a finite score on every split. Search with error_score='raise' "
                "to see the cause."
            )

        by_name = results.metrics[metric].scores
        means = {name: by_split.mean() for name, by_split in by_name.items()}
        ranked = self._sort_by_complexity(cv_results, indices, means)
        best = max(ranked, key=means.__getitem__)
        simpler = ranked[: ranked.index(best)]
        # An unknown `error_score` may be 0, and skipping a simpler candidate is conservative.
        if self.error_score is None:
            scored = _build_results(
                mask_failures(search_results, cv_results, 0), design
            ).provenance.candidate_indices
            simpler = [name for name in simpler if name in scored]
        if not simpler:
            return indices[best]
        metrics = {metric: MetricScores({name: by_name[name] for name in [*simpler, best]})}
        result = build_comparison(
            replace(results, metrics=metrics), replace(self.options, baseline=best)
        )
        return indices[next((name for name in simpler if result.pair(name, best).not_worse), best)]

    def _infer_design(self, n_splits: int) -> Design:
        """Return the design of `cv`, or without it the one that is assumed for `n_splits`.

        That is 5-fold for 5 splits, and otherwise repeated 2-fold. Raise ValueError for 1 split.
        """
        if self.cv is not None or n_splits in (1, _DEFAULT_FOLDS):
            return infer_design(n_splits if self.cv is None else self.cv, None, None, n_splits)
        return replace(
            build_k_fold_design(2), n_splits=n_splits, n_repeats=0, n_distinct_test_sets=n_splits
        )

    def _sort_by_complexity(
        self, cv_results: Mapping[str, Any], indices: Mapping[str, int], means: Mapping[str, float]
    ) -> list[str]:
        """Return the candidates from simplest to most complex, and by mean score within ties.

        If `complexity` cannot order them, warn and return only the best candidate.
        """
        try:
            return sorted(
                means, key=lambda m: (self._get_complexity(cv_results, indices[m]), -means[m])
            )
        except (KeyError, TypeError) as error:
            # An exception would discard all results of the search.
            problem = f"complexity={self.complexity!r} cannot order the candidates ({error!r})"
            warnings.warn(f"{problem}, so the best one is refitted.", UserWarning, stacklevel=3)
            return [max(means, key=means.__getitem__)]

    def _get_complexity(self, cv_results: Mapping[str, Any], index: int) -> Any:
        """Return the sort key of the candidate at `index` in `cv_results`.

        It is `index` without `complexity`. A parameter value of None or -1 counts as infinite.
        """
        params = cv_results["params"][index]
        if not isinstance(self.complexity, str):
            return index if self.complexity is None else self.complexity(params)
        if params[self.complexity] in (None, -1):
            return np.inf
        return params[self.complexity]

    def __repr__(self) -> str:
        return f"simplest_within({self.options.margin!r}, {self.complexity!r})"

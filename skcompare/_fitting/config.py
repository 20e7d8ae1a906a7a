"""The configuration of the fits, which is complete and validated before the first fit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import joblib
import numpy as np

from skcompare._core.candidate import Candidate
from skcompare._core.design import Design, SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.options import check_execution_options
from skcompare._fitting.callbacks import FitCallbacks
from skcompare._fitting.routing import (
    EstimatorParams,
    Params,
    add_score_weights,
    get_params_by_path,
    route_params,
)
from skcompare._fitting.seeding import EstimatorTemplate, PrefitTemplate
from skcompare._inputs.data import Data
from skcompare._inputs.estimators import Models, check_fitted_labels
from skcompare._inputs.scoring import (
    Scoring,
    check_label_options,
    check_single_class,
    convert_search_scoring,
    get_default_scoring,
    validate_scoring,
)
from skcompare._inputs.split_checks import check_class_coverage
from skcompare._inputs.splits import (
    build_design_from_plan,
    build_design_from_splitter,
    reduce_folds,
    validate_cv,
)
from skcompare._inputs.validation_sets import check_validation_sets
from skcompare._utils.progress import Progress
from skcompare._utils.random import (
    RandomState,
    TrainingRun,
    is_random_splitter,
    validate_random_state,
    validate_seeds,
)
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.metrics._scorers import Scorer

# Probabilities take `n_classes` times the memory of labels.
_MAX_CLASSES_WITH_PROBABILITIES = 20

type Memory = str | os.PathLike[str] | joblib.Memory | None


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """The validated arguments of `compare` that control how the fits run."""

    random_state: int
    #: The training runs that `seeds` requests. Empty for `seeds=None`.
    runs: Sequence[TrainingRun]
    n_jobs: int | None
    #: None stands for "raise".
    error_score: float | None
    memory: Memory
    progress: Progress
    #: As in `joblib.Parallel`.
    pre_dispatch: int | str = "2*n_jobs"

    @classmethod
    def from_arguments(
        cls,
        *,
        random_state: RandomState,
        seeds: Any,
        n_jobs: int | None,
        error_score: object,
        memory: Memory,
        progress: Progress,
    ) -> Self:
        """Return the validated and normalized arguments, which are documented in `compare`.

        `random_state` becomes an integer, `seeds` a sequence of runs, and error_score="raise" None.
        Raise ValueError for an invalid `error_score` or `progress`.
        """
        if not (isinstance(error_score, Real) or error_score == "raise"):
            raise ValueError(f"error_score must be 'raise' or a number; got {error_score!r}.")
        check_execution_options(n_jobs, progress)
        return cls(
            random_state=validate_random_state(random_state),
            runs=validate_seeds(seeds),
            n_jobs=n_jobs,
            error_score=float(error_score) if isinstance(error_score, Real) else None,
            memory=memory,
            progress=progress,
        )

    @property
    def has_numeric_error_score(self) -> bool:
        """Whether `error_score` is neither "raise" nor NaN."""
        return self.error_score is not None and not np.isnan(self.error_score)


@dataclass(frozen=True, eq=False)
class PreparedCandidate:
    """A `Candidate` with its estimator analyzed and its parameters routed, as workers need it."""

    name: str
    template: EstimatorTemplate
    #: The data set, with the candidate's features as `X`.
    data: Data
    params: EstimatorParams

    @property
    def features_id(self) -> int:
        """An integer that is equal for candidates with the same `X`, within one process."""
        return id(self.data.X)


@dataclass(frozen=True, kw_only=True)
class FitConfig:
    """What to fit on one data set: the candidates, the splits and the scorers."""

    #: By name, in the user's order.
    candidates: Mapping[str, PreparedCandidate]
    data: Data
    design: Design
    #: Whether the splits are known to be random.
    is_shuffled: bool
    scorers: Mapping[str, Scorer]
    #: The keyword arguments of each scorer, by metric name.
    scorer_params: Mapping[str, Params]
    #: The findings about the splits.
    diagnostics: tuple[Diagnostic, ...]
    #: Set where one call fits several data sets.
    dataset_name: str | None = None
    #: Whether to store probabilities that no metric reads, where they are cheap to compute.
    stores_probabilities: bool = True
    #: Whether the scores must be those of scikit-learn's searches. Then a failure concerns only one
    #: metric on one split, a score that is not finite never raises, and an error keeps its type.
    follows_sklearn: bool = False
    #: Whether each fit is also scored on its training set.
    scores_training_set: bool = False
    callbacks: FitCallbacks | None = None

    @property
    def scorers_need_estimator(self) -> bool:
        """Whether a scorer takes the fitted estimator, and so runs any shared steps itself."""
        return any(scorer.requires_estimator for scorer in self.scorers.values())

    @property
    def can_rescore_predictions(self) -> bool:
        """Whether all scores of a fit can be computed from its predictions on the test set."""
        return not (self.scorers_need_estimator or self.scores_training_set)

    @property
    def requires_finite_responses(self) -> bool:
        """Whether NaN or infinity in a response is an error. In a search, custom scorers decide."""
        return not self.follows_sklearn or any(scorer.is_named for scorer in self.scorers.values())

    def should_store_probabilities(self, candidate: PreparedCandidate) -> bool:
        """Return whether to call `predict_proba` of `candidate` even if no metric reads it."""
        has_few_classes = 0 < self.data.target.n_classes <= _MAX_CLASSES_WITH_PROBABILITIES
        is_cheap = has_few_classes and candidate.template.has_fast_prediction
        return self.stores_probabilities and is_cheap

    def get_score_params(self, metric: str, candidate: PreparedCandidate) -> Params:
        """Return the keyword arguments of the scorer `metric` for `candidate`.

        They are the candidate's `params.score` if that is set, and otherwise the scorer's.
        """
        params = candidate.params.score
        return self.scorer_params[metric] if params is None else params

    def get_score_weights(self, metric: str) -> FloatArray | None:
        """Return the `sample_weight` of the scorer `metric`, or None if it is unweighted."""
        params = self.scorer_params.get(metric, {})
        if "sample_weight" in params:
            return np.array(params["sample_weight"], float)
        return None


def is_prefit(cv: object) -> bool:
    """Return whether `cv` is the string "prefit"."""
    return isinstance(cv, str) and cv == "prefit"


def create_fit_config(
    candidates: Sequence[Candidate],
    data: Data,
    *,
    scoring: Scoring | None,
    cv: Any,
    groups: Any,
    seed: int,
    shared_params: Params | None = None,
    pos_label: Any = None,
    score_weights: FloatArray | None = None,
    follows_sklearn: bool = False,
) -> FitConfig:
    """Resolve the scorers, the splits and the routing of parameters, and validate them.

    Parameters
    ----------
    candidates : sequence of Candidate
        The models to evaluate.
    data : Data
        The validated data set.
    scoring, groups, pos_label
        As in `compare`.
    cv : SplitPlan, or as in `compare`
        The splits.
    seed : int
        The seed of the splits.
    shared_params : dict, optional
        The entries of `params` that are not specific to one candidate.
    score_weights : ndarray of shape (n_samples,), optional
        The sample weights of the scorers.
    follows_sklearn : bool
        See `FitConfig`. It also keeps default seeds, and interprets `scoring` as a search does.

    Returns
    -------
    FitConfig
    """
    shared_params = shared_params or {}
    estimators = {candidate.name: candidate.estimator for candidate in candidates}
    data = _resolve_classes(data, estimators, pos_label, is_prefit(cv))
    is_default_scoring = scoring is None
    if follows_sklearn:
        scoring = convert_search_scoring(scoring, estimators, data.target)
    scorers = _create_scorers(scoring, estimators, data)
    splitter = None if is_prefit(cv) or isinstance(cv, SplitPlan) else validate_cv(cv, data, seed)
    routed = route_params(shared_params, groups, splitter, candidates, scorers, is_default_scoring)
    if score_weights is not None:
        routed = add_score_weights(routed, scorers, score_weights)

    diagnostics: Sequence[Diagnostic] = ()
    if is_prefit(cv):
        design = Design.from_test_set(data.clusters, data.is_time_indexed)
    elif splitter is None:
        split_plan, diagnostics = reduce_folds(cv, data, scorers)
        design = build_design_from_plan(split_plan, data, seed)
    else:
        param_values = get_params_by_path(shared_params, candidates).values()
        design = build_design_from_splitter(splitter, data, routed.splitter, seed, param_values)
    check_class_coverage(design, data.target, scorers)

    prepared = {
        candidate.name: _prepare_candidate(
            candidate,
            data,
            routed.estimators[candidate.name],
            design.tested_indices,
            is_prefit(cv),
            keeps_default_seeds=follows_sklearn,
        )
        for candidate in candidates
    }
    return FitConfig(
        candidates=prepared,
        data=data,
        design=design,
        is_shuffled=isinstance(cv, SplitPlan) or is_random_splitter(cv),
        scorers=scorers,
        scorer_params=routed.scorers,
        diagnostics=tuple(diagnostics),
        follows_sklearn=follows_sklearn,
    )


def _resolve_classes(data: Data, estimators: Models, pos_label: Any, are_fitted: bool) -> Data:
    """Return `data` with `pos_label` applied to its target.

    If `y` has one class, add the `classes_` of `estimators` if they `are_fitted`, and otherwise
    raise ValueError. Also raise it if `pos_label` or a fitted estimator's labels do not match `y`.
    """
    target = data.target
    if are_fitted:
        check_fitted_labels(estimators, target)
        target = target.add_missing_classes(
            estimator.classes_
            for estimator in estimators.values()
            if hasattr(estimator, "classes_")
        )
    elif target.n_classes == 1:
        label = target.values.tolist()[0]
        raise ValueError(
            f"y contains one class only, {label!r}; classifiers need at least 2 to learn."
        )
    return replace(data, target=target.apply_label_options(pos_label))


def _create_scorers(scoring: Scoring | None, estimators: Models, data: Data) -> dict[str, Scorer]:
    """Return the scorers by metric name, and raise ValueError if one is invalid for `data`.

    If `scoring` is None, the default metric is inferred from `estimators` and the target.
    """
    if scoring is None:
        scoring = get_default_scoring(estimators, data.target)
    scorers = validate_scoring(scoring, data.target)
    check_single_class(scorers, data.target, "y")
    check_label_options(scorers, data.target, has_class_columns=False)
    return scorers


def _prepare_candidate(
    candidate: Candidate,
    data: Data,
    params: EstimatorParams,
    test_indices: IntArray,
    is_fitted: bool,
    keeps_default_seeds: bool,
) -> PreparedCandidate:
    """Return `candidate` with its features as `data.X`, its `params` and its template.

    With `is_fitted`, the estimator is not cloned. Raise ValueError if a validation set in `params`
    leaks a sample of `test_indices`, or if the estimator cannot be cloned.
    """
    name, estimator = candidate.name, candidate.estimator
    data = replace(data, X=candidate.features, feature_sets={})
    check_validation_sets(name, estimator, params.fit, data, test_indices)
    if is_fitted:
        return PreparedCandidate(name, PrefitTemplate(estimator), data, params)
    try:
        template = EstimatorTemplate(estimator, data.y, keeps_default_seeds)
    except RuntimeError as error:  # Raised by `clone`.
        raise ValueError(
            f"'{name}' cannot be cloned. {error}. Leave that parameter out of the constructor and "
            f"pass it to fit, as in params={{'{name}': {{'cat_features': [...]}}}} for CatBoost."
        ) from error
    return PreparedCandidate(name, template, data, params)

"""Adapters for scikit-learn scorers: `Scorer` scores one fit, and `ScorerMetric` resamples."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from scipy.stats import rankdata
from sklearn import config_context

from skcompare._core.target import Target
from skcompare._utils.arrays import validate_array
from skcompare._utils.frames import is_pandas
from skcompare._utils.indexing import take_rows
from skcompare._utils.sklearn_compat import get_response_methods, is_made_scorer
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.metrics._base import Metric, Samples, Statistic
from skcompare.metrics._prediction import Prediction, ReplayEstimator

#: The end of the error message for a scorer that holds per-sample data.
PER_SAMPLE_DATA_ADVICE = (
    "Per-sample data inside a scorer is not split or resampled with y. For a mean over samples, "
    "use metrics.by_row. Otherwise pass the data as sample_weight=."
)


@dataclass(frozen=True)
class Scorer:
    """One entry of `scoring`: a scikit-learn scorer, a built-in metric, or both if equivalent."""

    #: The scikit-learn scorer or custom callable. None if scikit-learn has no equivalent of
    #: `metric`, which includes a metric that was adapted to `pos_label` or `labels`.
    function: Callable[..., Any] | None
    metric: Metric | None = None
    #: Whether the entry is a name or a `Metric`. A custom scorer always computes the scores itself.
    is_named: bool = False

    @property
    def requires_estimator(self) -> bool:
        """Whether `function` is a plain callable, which can use any attribute of the estimator."""
        return not (self.is_named or is_made_scorer(self.function))

    def score(
        self,
        target: Target,
        prediction: Prediction,
        params: Mapping[str, Any],
        get_y: Callable[[], Any],
        get_scorer_args: Callable[[], Sequence[Any]] = tuple,
    ) -> Any:
        """Return the score of one fit, from a new, cached or precomputed `prediction`.

        A named metric is computed directly. The scorer `function` is called instead for a custom
        scorer or `params` other than `sample_weight`, and, if it exists, for a non-finite score or
        low-precision input. Its result is not validated; see `validate_scorer_output`.

        Parameters
        ----------
        target : Target
            The target of the test samples.
        prediction : Prediction
            The responses for the test samples.
        params : mapping
            The keyword arguments of the scorer, such as `sample_weight`.
        get_y : callable
            Returns the target of the test samples in its original container.
        get_scorer_args : callable
            Returns `(estimator, X, y)`. It is called only if `requires_estimator` is true.
        """
        if self.metric and self.is_named and params.keys() <= {"sample_weight"}:
            # About 20 times faster than the scorer, which validates its input in every call.
            weights = np.asarray(params["sample_weight"], float) if params else None
            score = self.metric.score(self.metric.prepare_samples(target, prediction, weights))
            response = prediction.responses[prediction.select_method(self.metric.response_methods)]
            # Defer to scikit-learn for undefined scores, and for single precision, where its
            # rounding differs between versions.
            is_low_precision = _is_low_precision(response) or _is_low_precision(target.values)
            if self.function is None or (np.isfinite(score) and not is_low_precision):
                return score
        assert self.function is not None
        if self.requires_estimator:
            return self.function(*get_scorer_args(), **params)
        return self.function(ReplayEstimator(prediction), None, get_y(), **params)


def _is_low_precision(values: object) -> bool:
    """Return whether `values` are single- or half-precision floats."""
    return np.asarray(values).dtype in (np.float32, np.float16)


def validate_scorer_output(
    name: str, result: Any, allow_dict: bool = False, allow_non_finite: bool = False
) -> dict[str, float]:
    """Validate the `result` of the scorer `name`, and return the scores by metric name.

    With `allow_dict`, `result` can be a dict of scores, as for a single scorer in `cross_validate`.
    Raise TypeError if a score is not one number, and ValueError if it is NaN or infinite, unless
    `allow_non_finite`.
    """
    results = result if allow_dict and isinstance(result, Mapping) else {name: result}
    for metric, score in results.items():
        if np.size(score) != 1 or np.asarray(score).dtype.kind not in "biuf":
            raise TypeError(f"The scorer '{metric}' must return one number; got {score!r:.60}.")
        if not (allow_non_finite or np.isfinite(score)):
            raise ValueError(f"The score '{metric}' is {score}; a test needs finite scores.")
    return {str(metric): float(np.asarray(score).item()) for metric, score in results.items()}


@dataclass(frozen=True, eq=False)
class ScorerMetric(Metric):
    """A metric that calls a scorer from `make_scorer` once for each resample.

    `Samples.y_true` holds indices into `y`, so the scorer receives `y` in its original container.
    """

    scorer: Callable[..., Any]
    y: Any
    #: As in `Prediction`, and equal for all models.
    estimator_type: str | None
    classes: Any
    #: Whether to pass `sample_weight`, which not every scorer accepts.
    has_weights: bool
    #: Whether the scorer receives only predicted class labels.
    has_label_responses: bool
    #: Whether the predictions have shape (n_samples, 1).
    has_column_responses: bool

    # Enough to estimate the skewness for a BCa interval, at a fraction of the bootstrap's cost.
    n_jackknife_blocks = 200

    @classmethod
    def from_scorer(
        cls,
        scorer: Any,
        target: Target,
        predictions: Sequence[Prediction],
        scores: Sequence[float],
        weights: FloatArray | None,
        test_indices: IntArray,
    ) -> Self:
        """Return the metric for `scorer`, or raise ValueError if `scorer` cannot be resampled.

        Also raise ValueError if the `predictions` have different `classes`.

        Parameters
        ----------
        scorer : callable
            A scorer from `make_scorer`.
        target : Target
            The target of all samples.
        predictions : sequence of Prediction
            The prediction of each fit for the test samples.
        scores : sequence of float
            The stored score of each of `predictions`.
        weights : ndarray of shape (n_samples,) or None
            The weights of all samples.
        test_indices : ndarray of shape (n_test_samples,)
            The indices of the test samples.
        """
        y = target.copy_original()
        target = target.take(test_indices)
        weights = None if weights is None else weights[test_indices]
        first = predictions[0]
        for prediction in predictions:
            if str(prediction.classes) != str(first.classes):
                raise ValueError(
                    f"The models have different classes_, {first.classes} and "
                    f"{prediction.classes}, so a custom scorer cannot compare them. Fit them on "
                    "the same classes, or pass the name of a metric as scoring."
                )

        accepted_methods = get_response_methods(scorer)
        methods = {prediction.select_method(accepted_methods) for prediction in predictions}
        uses_predict = methods == {"predict"}
        metric = cls(
            scorer,
            y.toarray() if issparse(y) else y,
            first.estimator_type,
            first.classes,
            has_weights=weights is not None,
            has_label_responses=uses_predict
            and all(prediction.has_labels(target) for prediction in predictions),
            has_column_responses=uses_predict
            and any(_is_column(prediction.responses["predict"]) for prediction in predictions),
            # If the scorer uses `decision_function` for one model and `predict_proba` for another,
            # sorting makes it receive all responses as `decision_function`.
            response_methods=tuple(sorted(methods)),
        )
        for prediction, score in zip(predictions, scores, strict=True):
            samples = metric.prepare_samples_at(test_indices, target, prediction, weights)
            if not metric._is_resamplable(samples, score):
                raise ValueError(
                    "The scorer depends on the number, the order or the index of the samples. "
                    + PER_SAMPLE_DATA_ADVICE
                )
        return metric

    def _is_resamplable(self, samples: Samples, expected_score: float) -> bool:
        """Return whether shuffling `samples` preserves the score, and a sample can be repeated.

        The unshuffled score must equal `expected_score`. A dependence on the order of tied
        continuous responses is accepted.
        """
        order = np.random.default_rng(0).permutation(len(samples.y_true))
        try:
            if not _is_close(self._call_scorer(samples), expected_score):
                return False
            if np.isnan(self._call_scorer(samples.take(np.append(order, 0)))):
                return False
        except IndexError, KeyError, TypeError:
            return False
        if _is_close(self._call_scorer(samples.take(order)), expected_score):
            return True
        # A top-k metric that breaks ties by position is still valid, so retry without ties.
        if samples.response.dtype.kind not in "iuf" or self.has_label_responses:
            return False
        ranks = rankdata(samples.response, "ordinal", axis=0)
        step = 1e-12 * np.abs(samples.response).max()
        untied = samples._replace(response=samples.response + step * ranks)
        return _is_close(self._call_scorer(untied.take(order)), self._call_scorer(untied))

    @property
    def is_discrete(self) -> bool:
        """Whether the scorer receives only predicted class labels."""
        return self.has_label_responses

    def get_class_weights(self, n_classes: int) -> FloatArray:
        """Return 1 for each class of a binary target, else 1 / `n_classes`.

        These are assumed, because the weight of each class in the scorer is unknown.
        """
        return np.full(n_classes, 1 if n_classes == 2 else 1 / n_classes)

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the index of each sample, and the response as a dense array."""
        method = prediction.select_method(self.response_methods)
        response = prediction.responses[method]
        if isinstance(response, list) and method != "predict":
            response = prediction.get_multilabel_response(method)
        elif method != self.response_methods[0] and target.n_classes == 2:
            # Probabilities that are replayed as a binary `decision_function` need one column.
            response = response[:, -1]
        response = validate_array(response.toarray() if issparse(response) else response, method)
        return np.arange(len(response)), response

    def prepare_samples_at(
        self, indices: IntArray, target: Target, prediction: Prediction, weights: FloatArray | None
    ) -> Samples:
        """Return the encoded samples, with `y_true` replaced by their `indices` in the full `y`.

        `target`, `prediction` and `weights` must already be restricted to `indices`.
        """
        samples = self.prepare_samples(target, prediction, weights)
        return Samples(indices, samples.response, samples.weights)

    def make_bootstrap_statistic(self, samples: Samples, clusters: IntArray) -> Statistic:
        """Return a function that materializes each resample and calls the scorer on it."""

        def score_resamples(counts: Array) -> FloatArray:
            resamples = (np.repeat(np.arange(len(clusters)), row[clusters]) for row in counts)
            # The parameters were validated when the original samples were scored.
            with config_context(skip_parameter_validation=True):
                return np.array([self._call_scorer(samples.take(indices)) for indices in resamples])

        return score_resamples

    def to_common_scale(self, samples: Samples) -> Samples:
        """Return `samples` with normalized ranks as the response, if that preserves the score.

        Otherwise, or if the response is not float or has at most 2 values, return `samples`.
        """
        response = samples.response
        if response.dtype.kind != "f" or len(np.unique(response)) <= 2:
            return samples
        ranked = samples._replace(response=rankdata(response, axis=0) / len(response))
        if self._call_scorer(ranked) == self._call_scorer(samples):
            return ranked
        return samples

    def estimate_score_span(self, samples: Samples, target: Target) -> float:
        """Return the absolute difference in score between all correct and all wrong labels.

        Return NaN if the scorer is undefined for either.
        """
        classes = np.unique(self.classes)
        correct_labels = validate_array(self.y, "y")[samples.y_true]
        codes = classes.searchsorted(correct_labels).clip(max=len(classes) - 1)
        wrong_labels = np.roll(classes, 1)[codes]
        best = self._call_scorer(samples._replace(response=correct_labels))
        worst = self._call_scorer(samples._replace(response=wrong_labels))
        return abs(best - worst)

    def _call_scorer(self, samples: Samples) -> float:
        """Return the scorer's result for `samples`, or NaN if it is undefined for them.

        Undefined means that the scorer raises ValueError or ZeroDivisionError. Other exceptions
        propagate, and warnings are suppressed.
        """
        response = samples.response[:, None] if self.has_column_responses else samples.response
        prediction = Prediction(
            {self.response_methods[0]: response}, self.estimator_type, self.classes
        )
        y = take_rows(self.y, samples.y_true)
        if is_pandas(y):  # Resampling duplicates index labels.
            y = y.reset_index(drop=True)
        params = {"sample_weight": samples.weights} if self.has_weights else {}
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(self.scorer(ReplayEstimator(prediction), None, y, **params))
        except ValueError, ZeroDivisionError:
            # The original samples were scored, so the resample is degenerate, such as single-class.
            return np.nan


def _is_column(response: Any) -> bool:
    """Return whether `response` has shape (n_samples, 1)."""
    return getattr(response, "shape", ())[1:] == (1,)


def _is_close(first: float, second: float) -> bool:
    """Return whether two scores are equal within the rounding error of single precision."""
    return isclose(first, second, rel_tol=1e-4, abs_tol=1e-12)

"""Metrics that are a function of a mean of per-sample losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import xlogy

from skcompare._core.target import Target
from skcompare._utils.arrays import validate_array
from skcompare._utils.typing import Array, FloatArray
from skcompare.metrics._base import Metric, Samples, SumMetric, mask_near_zero
from skcompare.metrics._prediction import Prediction


@dataclass(frozen=True)
class MeanLoss(SumMetric):
    """The negated mean loss, or its negated square root, averaged over outputs."""

    #: Maps `y_true` and the response to the loss of each sample and output.
    loss: Callable[[Array, Array], Array]
    is_root: bool = False

    score_range = (-np.inf, 0.0)
    is_loss = True
    target_requirement = "a numeric y"

    @property
    def is_mean(self) -> bool:
        """Whether the score is the mean loss instead of its square root."""
        return not self.is_root

    def supports_target(self, target: Target) -> bool:
        """Return whether `target` is numeric."""
        return target.is_numeric

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the true and predicted values as float arrays.

        Raise ValueError if their shapes differ, or if a prediction is missing or infinite.
        """
        y_true = target.values
        y_pred = validate_array(
            prediction.responses[prediction.select_method(self.response_methods)], "predict"
        )
        if y_pred.shape[1:] != y_true.shape[1:]:
            raise ValueError(
                f"The predictions have shape {y_pred.shape}, but y has shape {y_true.shape}."
            )
        return np.asarray(y_true, dtype=float), np.asarray(y_pred, dtype=float)

    def _compute_terms(self, samples: Samples) -> FloatArray:
        """Return the weights, followed by the weighted losses of each output."""
        return _stack_weighted(samples.weights, self.loss(samples.y_true, samples.response))

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return the negated average over outputs of the mean loss or of its square root."""
        means = sums[1:] / sums[0]
        if self.is_root:
            means = np.sqrt(np.maximum(means, 0))
        return means.sum(axis=0) / -len(means)

    def compute_sample_differences(self, a: Samples, b: Samples) -> FloatArray | None:
        """Return the loss of `b` minus that of `a` for each sample, times its normalized weight.

        Return None if the score is not a mean, as for RMSE and R².
        """
        if not self.is_mean:
            return None
        normalized_weights = a.weights / a.weights.sum()
        return normalized_weights * (self.compute_sample_losses(b) - self.compute_sample_losses(a))

    def compute_sample_losses(self, samples: Samples) -> FloatArray:
        """Return the loss of each sample, averaged over outputs."""
        losses = self.loss(samples.y_true, samples.response)
        return losses.reshape(len(losses), -1).mean(axis=1, dtype=float)


@dataclass(frozen=True)
class RSquared(MeanLoss):
    """One minus the mean loss divided by the variance of `y_true`, averaged over outputs."""

    is_mean = False
    score_range = (-np.inf, 1.0)

    def _compute_terms(self, samples: Samples) -> FloatArray:
        """Return the weights, and the weighted losses, centered `y_true` and its squares."""
        losses = self.loss(samples.y_true, samples.response)
        centered = samples.y_true - samples.y_true.mean(axis=0)
        return _stack_weighted(samples.weights, losses, centered, centered**2)

    def _score_sums(self, sums: FloatArray) -> FloatArray:
        """Return the mean R² over outputs, or NaN if an output is constant."""
        mean_loss, mean, mean_square = np.split(sums[1:] / sums[0], 3)
        variance = mean_square - mean**2
        # The variance of a constant `y_true` can be rounding error instead of 0.
        output_scores = 1 - mean_loss / mask_near_zero(variance, 1e-9 * mean_square)
        return output_scores.mean(axis=0)


@dataclass(frozen=True)
class ProbabilityLoss(MeanLoss):
    """The negated mean of a loss of the predicted probability of the true class."""

    supports_target = Metric.supports_target
    has_one_vs_rest_variant = True

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return the code and the predicted probability of the true class of each sample."""
        assert target.codes is not None
        probabilities = prediction.get_class_scores(
            prediction.select_method(self.response_methods), target
        )
        return target.codes, np.take_along_axis(probabilities, target.codes[:, None], axis=1)[:, 0]


@dataclass(frozen=True, kw_only=True)
class NetBenefit(MeanLoss):
    """The net benefit of treating each sample whose predicted risk is at least `threshold`."""

    threshold: float
    score_range: tuple[float, float]

    supports_target = Metric.supports_target
    target_requirement = Metric.target_requirement
    is_discrete = True
    has_one_vs_rest_variant = True

    @classmethod
    def from_threshold(cls, threshold: float, name: str = "") -> Self:
        """Return the metric in which a false positive costs the odds of `threshold`."""
        odds = threshold / (1 - threshold)
        return cls(
            partial(_compute_treatment_loss, odds),
            threshold=threshold,
            score_range=(-odds, 1.0),
            response_methods=("predict_proba",),
            is_binary=True,
            positive_code=1,
            name=name,
        )

    def estimate_score_span(self, samples: Samples, target: Target) -> float:
        """Return the larger of the costs of a false positive and of a false negative."""
        return max(-self.score_range[0], 1.0)

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return whether each sample is positive, and whether it is treated."""
        positive_code = int(self.positive_code != 0)
        method = prediction.select_method(self.response_methods)
        risks = prediction.get_class_scores(method, target, positive_code)[:, positive_code]
        # A risk that equals the threshold can round below it in single precision, or if it is
        # computed as one minus the probability of the other class.
        tolerance = max(float(np.finfo(np.result_type(risks, np.float16)).eps) / 2, 1e-15)
        is_treated = risks.astype(float) >= self.threshold - tolerance
        assert target.codes is not None
        return target.codes == positive_code, is_treated


def _compute_treatment_loss(odds: float, is_positive: Array, is_treated: Array) -> Array:
    """Return -1 for each true positive, `odds` for each false positive, and 0 otherwise."""
    return is_treated * np.where(is_positive, -1.0, odds)


def _stack_weighted(weights: FloatArray, *arrays: Array) -> FloatArray:
    """Return a row of `weights`, then a row of weighted values for each column of `arrays`."""
    return np.vstack([weights, *(array.T * weights for array in arrays)])


def compute_squared_error(y_true: Array, y_pred: Array) -> Array:
    """Return the squared error of each prediction."""
    return (y_true - y_pred) ** 2


def compute_absolute_error(y_true: Array, y_pred: Array) -> Array:
    """Return the absolute error of each prediction."""
    return np.abs(y_true - y_pred)


def compute_pinball_loss(quantile: float, y_true: Array, y_pred: Array) -> Array:
    """Return the pinball loss of each prediction of `quantile`."""
    return (y_true - y_pred) * (quantile - (y_true < y_pred))


def compute_relative_error(y_true: Array, y_pred: Array) -> Array:
    """Return each absolute error divided by `abs(y_true)`, or by machine epsilon if larger."""
    return np.abs(y_true - y_pred) / np.maximum(np.abs(y_true), np.finfo(float).eps)


def compute_squared_log_error(y_true: Array, y_pred: Array) -> Array:
    """Return the squared error of each prediction after the transform log(1 + y)."""
    return (np.log1p(y_true) - np.log1p(y_pred)) ** 2


def compute_poisson_deviance(y_true: Array, y_pred: Array) -> Array:
    """Return the Poisson unit deviance of each prediction."""
    return 2 * (xlogy(y_true, y_true) - y_true * np.log(y_pred) - y_true + y_pred)


def compute_gamma_deviance(y_true: Array, y_pred: Array) -> Array:
    """Return the gamma unit deviance of each prediction."""
    return 2 * (np.log(y_pred) - np.log(y_true) + y_true / y_pred - 1)


def compute_log_loss(y_true: Array, probability: Array) -> Array:
    """Return the negative logarithm of each true-class `probability`, clipped at its epsilon."""
    probability = probability.astype(np.result_type(probability, np.float32))
    epsilon = np.finfo(probability.dtype).eps
    return -np.log(np.clip(probability, epsilon, 1 - epsilon))


def compute_brier_loss(y_true: Array, probability: Array) -> Array:
    """Return the binary Brier loss for each true-class `probability`."""
    return (1.0 - probability) ** 2

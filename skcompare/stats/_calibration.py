"""Estimates of the calibration of predicted probabilities.

Each estimate is returned as pseudo-values of shape (n_samples,). Their weighted mean is the
estimate, and its variance equals the variance of the estimate to first order.

References
----------
.. [1] Van Calster et al. (2016), "A calibration hierarchy for risk models was defined: from utopia
   to empirical data", Journal of Clinical Epidemiology 74, 167-176.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import root
from scipy.special import expit, logit

from skcompare._utils.typing import Array, FloatArray

# Decision trees predict probabilities of 0 and 1, whose log-odds are infinite.
_MIN_PROBABILITY = 1e-4
# The expected count of each outcome in a kernel window that a reliable variance estimate requires.
_MIN_EXPECTED_COUNT = 5


class RiskPredictions(NamedTuple):
    """Binary outcomes, predicted probabilities and sample weights, each of shape (n_samples,)."""

    is_event: Array
    y_prob: FloatArray
    weights: FloatArray

    @property
    def log_odds(self) -> FloatArray:
        """The log-odds of the predicted probabilities, clipped to be finite."""
        return logit(self.y_prob.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))


def estimate_observed_risk(
    risks: RiskPredictions, probability: float, n_samples: int
) -> FloatArray | None:
    """Return pseudo-values of the event rate at the predicted `probability`.

    The estimate is `probability` plus the kernel-weighted mean residual. Smoothing residuals
    instead of outcomes adds no bias for a calibrated model. The kernel is Gaussian in the log-odds,
    with Silverman's bandwidth for the count of the rarer outcome among `n_samples`. Return None if
    the kernel window contains too few samples.

    Also return None if the predicted probabilities or the outcomes are constant.
    """
    log_odds = risks.log_odds
    prevalence = risks.is_event.mean()
    bandwidth = 1.06 * log_odds.std() * (n_samples * min(prevalence, 1 - prevalence)) ** -0.2
    if not 0 < bandwidth < np.inf:
        return None
    kernel = np.exp(-(((log_odds - logit(probability)) / bandwidth) ** 2) / 2)
    kernel_mass = np.average(kernel, weights=risks.weights)
    if n_samples * kernel_mass * min(probability, 1 - probability) < _MIN_EXPECTED_COUNT:
        return None
    residuals = risks.is_event - risks.y_prob
    mean_residual = np.average(kernel * residuals, weights=risks.weights) / kernel_mass
    return probability + mean_residual + kernel * (residuals - mean_residual) / kernel_mass


def estimate_calibration_slope(risks: RiskPredictions) -> FloatArray | None:
    """Return pseudo-values of the slope of a logistic regression on the predicted log-odds.

    A slope below 1 means that the predicted probabilities are too extreme. Return None if the
    regression has no unique solution, as under complete separation.
    """
    features = np.column_stack([np.ones(len(risks.y_prob)), risks.log_odds])
    return _estimate_last_coefficient(risks, features, offset=0.0)


def estimate_calibration_intercept(risks: RiskPredictions) -> FloatArray | None:
    """Return pseudo-values of the intercept of a logistic regression with the log-odds as offset.

    An intercept below 0 means that the predicted probabilities are too high. Return None if the
    regression has no finite solution, as with constant outcomes.
    """
    return _estimate_last_coefficient(risks, np.ones((len(risks.y_prob), 1)), risks.log_odds)


def _estimate_last_coefficient(
    risks: RiskPredictions, features: FloatArray, offset: FloatArray | float
) -> FloatArray | None:
    """Fit a logistic regression on `features`, and return pseudo-values of its last coefficient.

    Return None if the likelihood has no unique maximum, as under complete separation. `features`
    has shape (n_samples, n_features), and `offset` is added to the linear predictor.
    """
    weights = risks.weights / risks.weights.sum()

    def compute_gradient_and_hessian(coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        fitted = expit(offset + features @ coefficients)
        hessian = features.T * (weights * fitted * (1 - fitted)) @ features
        return features.T @ (weights * (fitted - risks.is_event)), hessian

    solution = root(
        compute_gradient_and_hessian, np.zeros(features.shape[1]), jac=True, method="lm"
    )
    _, hessian = compute_gradient_and_hessian(solution.x)
    if not solution.success or np.linalg.eigvalsh(hessian).min() < 1e-8:
        return None
    residuals = risks.is_event - expit(offset + features @ solution.x)
    return solution.x[-1] + residuals * (features @ np.linalg.inv(hessian)[-1])

"""The public factory functions of metrics with parameters."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from skcompare._utils.checks import check_choice
from skcompare._utils.text import get_function_name
from skcompare.metrics._base import Metric
from skcompare.metrics._by_row import ByRow
from skcompare.metrics._losses import MeanLoss, NetBenefit, compute_pinball_loss
from skcompare.metrics._prediction import RESPONSE_METHODS
from skcompare.metrics._roc import PartialAuc, SensitivityAt


def by_row(
    function: Callable[..., Any],
    /,
    *,
    greater_is_better: bool = True,
    response_method: str = "predict",
    name: str | None = None,
    **columns: Any,
) -> Metric:
    """Make a metric that averages a custom per-sample value, such as a profit.

    Parameters
    ----------
    function : callable
        ``function(y_true, y_pred, **columns)`` receives NumPy arrays for a subset of the samples
        and returns one number for each sample. That number must not depend on other samples.
    greater_is_better : bool
        Pass False for a loss. The values are then negated, as in `make_scorer`.
    response_method : {"predict", "predict_proba", "decision_function", "predict_log_proba"}
        The method that provides `y_pred`. For a binary target, scores and probabilities are those
        of the positive class: the comparison's `pos_label`, or 1 by default.
    name : str, optional
        The name of the metric. The default is the name of `function`, prefixed with "neg_" if
        `greater_is_better` is False.
    **columns
        Keyword arguments of `function`. An array must have one entry for each sample of `y`, and is
        indexed with `y` in splits, subgroups and resamples. A scalar is passed unchanged.

    Returns
    -------
    Metric
        A metric to pass as `scoring`.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> def compute_savings(y_true, y_pred, amount):
    ...     return y_pred * (y_true * amount - 1)
    >>> flags = {"all": [1, 1, 1, 1], "some": [1, 0, 0, 1]}
    >>> scoring = by_row(compute_savings, amount=[41, 5, 9, 20])
    >>> compare_predictions([1, 0, 1, 0], flags, scoring=scoring).summary()["all"].mean
    11.5
    """
    if not callable(function):
        raise TypeError(f"by_row needs a function(y_true, y_pred, ...); got {function!r:.40}.")
    check_choice("greater_is_better", greater_is_better, [True, False])
    check_choice("response_method", response_method, RESPONSE_METHODS)
    if name is None:
        name = ("" if greater_is_better else "neg_") + (get_function_name(function) or "score")
    sign = 1 if greater_is_better else -1
    positive_code = None if response_method == "predict" else 1
    return ByRow.from_function(
        function,
        sign,
        columns,
        name=str(name),
        response_methods=(response_method,),
        positive_code=positive_code,
    )


def net_benefit(threshold: float) -> Metric:
    """Make a metric for the net benefit of treatment at a risk threshold.

    A sample is treated if its predicted probability is at least `threshold`. The net benefit is
    ``(TP - FP * threshold / (1 - threshold)) / n_samples``, for TP true and FP false positives.

    Parameters
    ----------
    threshold : float
        The risk at which the expected benefit and harm of treatment are equal, in (0, 1).

    Returns
    -------
    Metric
        A metric to pass as `scoring`.

    References
    ----------
    .. [1] Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating
       prediction models", Medical Decision Making 26, 565-574.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> risks = {"a": [0.9, 0.3, 0.1, 0.1], "b": [0.1, 0.3, 0.3, 0.1]}
    >>> compare_predictions([1, 0, 0, 0], risks, scoring=net_benefit(0.2)).summary()["a"].mean
    0.1875
    """
    threshold = _check_fraction("threshold", threshold)
    return NetBenefit.from_threshold(threshold, name=f"net_benefit_{threshold:g}")


def sensitivity_at(specificity: float) -> Metric:
    """Make a metric for the maximum sensitivity at a minimum specificity.

    The threshold is selected on the test samples. Hypothesis tests and confidence intervals account
    for its sampling variance.

    Parameters
    ----------
    specificity : float
        The minimum specificity, in (0, 1).

    Returns
    -------
    Metric
        A metric to pass as `scoring`.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> scores = {"a": [1, 2, 5, 7, 3, 6, 8, 9], "b": [1, 2, 3, 4, 5, 6, 7, 8]}
    >>> scoring = sensitivity_at(specificity=0.75)
    >>> compare_predictions([0] * 4 + [1] * 4, scores, scoring=scoring).summary()["a"].mean
    0.75
    """
    specificity = _check_fraction("specificity", specificity)
    return SensitivityAt(specificity=specificity, name=f"sensitivity_at_{specificity:g}")


def partial_auc(max_fpr: float) -> Metric:
    """Make a metric for the area under the ROC curve up to a maximum false positive rate.

    As in `roc_auc_score`, the area is standardized so that a random classifier scores 0.5 and a
    perfect classifier scores 1.

    Parameters
    ----------
    max_fpr : float
        The maximum false positive rate (one minus the minimum specificity), in (0, 1).

    Returns
    -------
    Metric
        A metric to pass as `scoring`.

    References
    ----------
    .. [1] McClish (1989), "Analyzing a portion of the ROC curve", Medical Decision Making 9,
       190-195.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> scores = {"a": [1, 2, 5, 7, 3, 6, 8, 9], "b": [1, 2, 3, 4, 5, 6, 7, 8]}
    >>> result = compare_predictions([0] * 4 + [1] * 4, scores, scoring=partial_auc(max_fpr=0.5))
    >>> result.summary()["a"].mean
    0.75
    """
    max_fpr = _check_fraction("max_fpr", max_fpr)
    return PartialAuc(max_fpr=max_fpr, name=f"partial_auc_{max_fpr:g}")


def pinball(quantile: float) -> Metric:
    """Make a metric for quantile predictions: the negated `mean_pinball_loss`.

    Parameters
    ----------
    quantile : float
        The quantile that the models predict, in (0, 1).

    Returns
    -------
    Metric
        A metric to pass as `scoring`.

    Examples
    --------
    >>> from skcompare import compare_predictions
    >>> forecasts = {"high": [4, 6], "low": [0, 2]}
    >>> compare_predictions([2, 4], forecasts, scoring=pinball(0.75)).summary()["high"].mean
    -0.5
    """
    quantile = _check_fraction("quantile", quantile)
    loss = partial(compute_pinball_loss, quantile)
    return MeanLoss(loss, name=f"neg_pinball_loss_{quantile:g}")


def _check_fraction(name: str, value: object) -> float:
    """Return the parameter `name` as a float, or raise ValueError unless 0 < `value` < 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be a number above 0 and below 1; got {value!r}.")
    # Convert through str, so that np.float32(0.7) becomes 0.7 instead of 0.699999988.
    return float(str(value) if isinstance(value, np.floating) else value)

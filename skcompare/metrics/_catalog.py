"""The built-in metrics, and their lookup by name or by an equivalent scikit-learn scorer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn import metrics

from skcompare._core.target import Target
from skcompare._utils.sklearn_compat import (
    get_pos_label,
    get_response_methods,
    get_score_function,
    get_scorer_kwargs,
    is_loss_scorer,
)
from skcompare.metrics._base import Metric
from skcompare.metrics._classification import (
    ClassAverage,
    Kappa,
    Matthews,
    MicroAverage,
    ProportionCorrect,
    QuadraticKappa,
    compute_f1,
    compute_jaccard,
    compute_npv,
    compute_precision,
    compute_recall,
    compute_specificity,
    make_binary_metric,
)
from skcompare.metrics._concordance import Concordance
from skcompare.metrics._losses import (
    MeanLoss,
    ProbabilityLoss,
    RSquared,
    compute_absolute_error,
    compute_brier_loss,
    compute_gamma_deviance,
    compute_log_loss,
    compute_poisson_deviance,
    compute_relative_error,
    compute_squared_error,
    compute_squared_log_error,
)
from skcompare.metrics._ranking import SCORE_METHODS, Auc, AveragePrecision

_PROBABILITY_METHODS = ("predict_proba",)
_SKLEARN_RATES = {
    "precision": compute_precision,
    "recall": compute_recall,
    "f1": compute_f1,
    "jaccard": compute_jaccard,
}
_ALL_RATES = _SKLEARN_RATES | {
    "sensitivity": compute_recall,
    "specificity": compute_specificity,
    "ppv": compute_precision,
    "npv": compute_npv,
}

METRICS: dict[str, Metric] = {
    "accuracy": ProportionCorrect(accepts_labels=False),
    "balanced_accuracy": ClassAverage(compute_recall, "balanced", accepts_labels=False),
    **{name: make_binary_metric(rate) for name, rate in _ALL_RATES.items()},
    **{f"{name}_macro": ClassAverage(rate, "macro") for name, rate in _ALL_RATES.items()},
    **{f"{name}_weighted": ClassAverage(rate, "weighted") for name, rate in _SKLEARN_RATES.items()},
    **{f"{name}_micro": MicroAverage(rate) for name, rate in _SKLEARN_RATES.items()},
    "matthews_corrcoef": Matthews(accepts_labels=False),
    "cohen_kappa": Kappa(),
    "cohen_kappa_quadratic": QuadraticKappa(),
    "roc_auc": Auc(response_methods=SCORE_METHODS, is_binary=True, is_auc=True),
    "roc_auc_ovr": Auc(response_methods=_PROBABILITY_METHODS, is_auc=True),
    "roc_auc_ovr_weighted": Auc(
        response_methods=_PROBABILITY_METHODS, average="weighted", is_auc=True
    ),
    "average_precision": AveragePrecision(response_methods=SCORE_METHODS, positive_code=1),
    "neg_log_loss": ProbabilityLoss(compute_log_loss, response_methods=_PROBABILITY_METHODS),
    "neg_brier_score": ProbabilityLoss(
        compute_brier_loss, response_methods=_PROBABILITY_METHODS, is_binary=True
    ),
    "r2": RSquared(compute_squared_error),
    "neg_mean_squared_error": MeanLoss(compute_squared_error),
    "neg_root_mean_squared_error": MeanLoss(compute_squared_error, is_root=True),
    "neg_mean_absolute_error": MeanLoss(compute_absolute_error),
    "neg_mean_absolute_percentage_error": MeanLoss(compute_relative_error),
    "neg_mean_squared_log_error": MeanLoss(compute_squared_log_error),
    "neg_root_mean_squared_log_error": MeanLoss(compute_squared_log_error, is_root=True),
    "neg_mean_poisson_deviance": MeanLoss(compute_poisson_deviance),
    "neg_mean_gamma_deviance": MeanLoss(compute_gamma_deviance),
    "c_index": Concordance(),
}

#: scikit-learn's functions with an `average` parameter, by the name of their binary metric.
_RATE_FUNCTIONS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "jaccard": metrics.jaccard_score,
}
#: The scikit-learn function and the keyword arguments that define each other metric.
_OTHER_FUNCTIONS: dict[str, tuple[Callable[..., Any], dict[str, str]]] = {
    "accuracy": (metrics.accuracy_score, {}),
    "balanced_accuracy": (metrics.balanced_accuracy_score, {}),
    "matthews_corrcoef": (metrics.matthews_corrcoef, {}),
    "cohen_kappa": (metrics.cohen_kappa_score, {}),
    "cohen_kappa_quadratic": (metrics.cohen_kappa_score, {"weights": "quadratic"}),
    "roc_auc": (metrics.roc_auc_score, {}),
    "roc_auc_ovr": (metrics.roc_auc_score, {"multi_class": "ovr"}),
    "roc_auc_ovr_weighted": (metrics.roc_auc_score, {"multi_class": "ovr", "average": "weighted"}),
    "average_precision": (metrics.average_precision_score, {}),
    "neg_log_loss": (metrics.log_loss, {}),
    "neg_brier_score": (metrics.brier_score_loss, {}),
    "r2": (metrics.r2_score, {}),
    "neg_mean_squared_error": (metrics.mean_squared_error, {}),
    "neg_root_mean_squared_error": (metrics.root_mean_squared_error, {}),
    "neg_mean_absolute_error": (metrics.mean_absolute_error, {}),
    "neg_mean_absolute_percentage_error": (metrics.mean_absolute_percentage_error, {}),
    "neg_mean_squared_log_error": (metrics.mean_squared_log_error, {}),
    "neg_root_mean_squared_log_error": (metrics.root_mean_squared_log_error, {}),
    "neg_mean_poisson_deviance": (metrics.mean_poisson_deviance, {}),
    "neg_mean_gamma_deviance": (metrics.mean_gamma_deviance, {}),
}


def select_metric_variant(metric: Metric, target: Target) -> Metric | None:
    """Return the variant of `metric` that supports `target`, or None if there is none."""
    if target.is_multilabel:
        metric = metric.to_multilabel()
    return metric if metric.supports_target(target) else None


def find_equivalent_metric(scorer: object, target: Target) -> Metric | None:
    """Return the built-in metric that is equivalent to `scorer` on `target`, or None.

    The function, keyword arguments, sign and response methods of `scorer` must all match. The
    metric then determines the hypothesis test, while `scorer` still provides the scores.
    """
    name = find_metric_name(scorer)
    if name is None or is_loss_scorer(scorer) != name.startswith("neg_"):
        return None
    metric = select_metric_variant(METRICS[name], target)
    methods = get_response_methods(scorer)
    if metric is None or not set(methods) <= set(metric.response_methods):
        return None
    metric = replace(metric, response_methods=methods)
    if metric.positive_code is None or target.n_classes != 2:
        return metric

    assert target.classes is not None
    labels = target.classes.tolist()
    pos_label = get_pos_label(scorer)
    return replace(metric, positive_code=labels.index(pos_label)) if pos_label in labels else None


def find_metric_name(scorer: object) -> str | None:
    """Return the key in `METRICS` for the function and keyword arguments of `scorer`, or None.

    Return None for an unknown function, or if a keyword argument other than `pos_label` differs
    from the built-in definition.
    """
    function = get_score_function(scorer)
    kwargs = dict(get_scorer_kwargs(scorer))
    if not all(isinstance(value, str | int | float | None) for value in kwargs.values()):
        return None
    kwargs.pop("pos_label", None)
    for rate_name, rate_function in _RATE_FUNCTIONS.items():
        if function is rate_function:
            average = kwargs.pop("average", "binary")
            name = rate_name if average == "binary" else f"{rate_name}_{average}"
            has_default_kwargs = kwargs.pop("zero_division", 0) in (0, "warn") and not kwargs
            return name if has_default_kwargs and name in METRICS else None
    for name, definition in _OTHER_FUNCTIONS.items():
        if definition == (function, kwargs):
            return name
    return None

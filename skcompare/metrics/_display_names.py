"""The names of metrics in reports and plots."""

import re
from functools import cache

from sklearn.metrics import get_scorer_names

from skcompare.metrics._catalog import METRICS

_DISPLAY_NAMES = {
    "c_index": "C-index",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_quadratic": "quadratic kappa",
    "f1": "F1",
    "jaccard": "Jaccard",
    "matthews_corrcoef": "MCC",
    "neg_brier_score": "Brier score",
    "neg_mean_absolute_error": "MAE",
    "neg_mean_absolute_percentage_error": "MAPE",
    "neg_mean_poisson_deviance": "Poisson deviance",
    "neg_mean_squared_error": "MSE",
    "neg_mean_squared_log_error": "MSLE",
    "neg_root_mean_squared_error": "RMSE",
    "neg_root_mean_squared_log_error": "RMSLE",
    "npv": "NPV",
    "ppv": "PPV",
    "r2": "R²",
    "roc_auc": "AUC",
    "roc_auc_ovo": "one-vs-one AUC",
    "roc_auc_ovr": "macro AUC",
    "roc_auc_ovr_weighted": "weighted AUC",
}
#: For metrics whose name ends in the value of a parameter, the text before that value.
_DISPLAY_PREFIXES = {
    "neg_pinball_loss": "pinball loss at",
    "net_benefit": "net benefit at",
    "partial_auc": "partial AUC to",
    "sensitivity_at": "sensitivity at specificity",
}


def find_name_by_display_name(display_name: str) -> str | None:
    """Return the key in `METRICS` for a `display_name` such as "rmse" or "neg_logloss", or None."""
    names = {_normalize_name(get_display_name(name)): name for name in METRICS}
    return names.get(_normalize_name(display_name).removeprefix("neg"))


def _normalize_name(name: str) -> str:
    """Return `name` in lowercase, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold())


@cache
def get_display_name(name: str) -> str:
    """Return the display name of the metric `name`, such as "RMSE" or "macro F1".

    The prefix "neg_" is removed, because reports show losses as positive values. A custom name is
    otherwise unchanged.
    """
    stem, _, suffix = name.rpartition("_")
    if name in _DISPLAY_NAMES:
        return _DISPLAY_NAMES[name]
    if stem in _DISPLAY_PREFIXES and re.fullmatch(r"[\d.e-]+", suffix):
        return f"{_DISPLAY_PREFIXES[stem]} {suffix}"
    if name not in METRICS and name not in get_scorer_names():
        return name.removeprefix("neg_")
    if suffix in ("macro", "micro", "weighted"):
        return f"{suffix} {get_display_name(stem)}"
    return name.removeprefix("neg_").replace("_", " ")

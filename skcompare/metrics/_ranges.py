"""The range of possible scores of a metric, by its name."""

from math import inf

from sklearn import metrics
from sklearn.metrics import get_scorer_names

from skcompare.metrics._catalog import METRICS

#: For each range, the name prefixes of the scikit-learn metrics that are not in `METRICS`.
_PREFIXES_BY_RANGE = {
    (-inf, 1.0): ("adjusted_mutual_info", "d2_", "explained_variance"),
    (-1.0, 1.0): ("adjusted_rand",),
    (0.0, 1.0): (
        *("completeness", "f1_samples", "fbeta", "fowlkes_mallows", "homogeneity"),
        *("jaccard_samples", "ndcg", "normalized_mutual_info", "precision_samples", "rand"),
        *("recall_samples", "roc_auc", "top_k_accuracy", "v_measure"),
    ),
}
_UNBOUNDED = -inf, inf


def get_score_range(name: str) -> tuple[float, float]:
    """Return the minimum and the maximum score of the scorer or scikit-learn function `name`.

    Return (-inf, inf) if the range is unknown, as for a custom name or a loss function such as
    "log_loss".
    """
    for key in (name, name.removesuffix("_score")):
        if key in METRICS:
            return METRICS[key].score_range
    is_scorer = name in get_scorer_names()
    if is_scorer and name.startswith("neg_"):
        return -inf, 0.0
    if not (is_scorer or hasattr(metrics, name)):
        return _UNBOUNDED
    for score_range, prefixes in _PREFIXES_BY_RANGE.items():
        if name.startswith(prefixes):
            return score_range
    return _UNBOUNDED

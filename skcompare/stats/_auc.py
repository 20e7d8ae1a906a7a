"""DeLong's test of two correlated ROC AUCs, with Obuchowski's variance for clustered samples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skcompare._utils.arrays import validate_array
from skcompare._utils.typing import Array, FloatArray, IntArray
from skcompare.stats._base import Alternative, Interval, Result
from skcompare.stats._differences import check_scores
from skcompare.stats._numeric import round_to_zero
from skcompare.stats._ranking import compute_dense_ranks, count_concordant_pairs
from skcompare.stats._student_t import StudentTTest


@dataclass(frozen=True)
class DeLongResult(Result):
    """The result of `delong`: a `Result` with the AUC of each model.

    Attributes
    ----------
    auc_a, auc_b : float
        The ROC AUC of each model.
    interval_a, interval_b : Interval
        The two-sided confidence interval of each AUC, clipped to [0, 1].
    """

    auc_a: float
    auc_b: float
    interval_a: Interval
    interval_b: Interval


def compute_auc_influence(
    ranks: IntArray, is_positive: Array, clusters: IntArray
) -> tuple[float, FloatArray]:
    """Return the AUC, and the influence on it of the positives and the negatives of each cluster.

    The influence of a sample is its placement value minus the AUC, divided by the size of its
    class. The arguments have shape (n_samples,), and the influence has shape (2, n_clusters).
    `ranks` are the dense ranks of the scores, and `clusters` are cluster indices from 0.
    """
    class_masks = np.array([is_positive, ~is_positive])
    class_sizes = class_masks.sum(axis=1)
    n_pairs = class_sizes.prod()
    concordant_counts = count_concordant_pairs(ranks, *class_masks)
    auc = concordant_counts[0].sum() / n_pairs
    influence = [
        np.bincount(clusters, counts / n_pairs - auc * mask / size)
        for counts, mask, size in zip(concordant_counts, class_masks, class_sizes, strict=True)
    ]
    return auc, np.array(influence)


def make_delong_test(
    estimate: float, influence: FloatArray, is_positive: Array, clusters: IntArray
) -> StudentTTest:
    """Build the z-test of `estimate`, which is an AUC or a difference of two AUCs.

    `influence` is (u, v), from `compute_auc_influence`. If n_u of the n clusters contain
    positives and n_v contain negatives, then

        variance = n_u / (n_u - 1) Σ u² + n_v / (n_v - 1) Σ v² + 2 n / (n - 1) Σ u v

    With one sample per cluster, the last term is zero and the formula is DeLong's variance. Raise
    ValueError if n_u or n_v is less than 2.

    References
    ----------
    .. [1] DeLong, DeLong and Clarke-Pearson (1988), "Comparing the areas under two or more
       correlated receiver operating characteristic curves: a nonparametric approach",
       Biometrics 44, 837-845.
    .. [2] Obuchowski (1997), "Nonparametric analysis of clustered ROC curve data", Biometrics 53,
       567-578.
    """
    clusters_per_class = np.array(
        [np.count_nonzero(np.bincount(clusters, mask)) for mask in (is_positive, ~is_positive)]
    )
    if clusters_per_class.min() < 2:
        raise ValueError(
            "DeLong's test requires each class in at least 2 samples, or 2 groups; got "
            f"{clusters_per_class[0]} for the positive class and {clusters_per_class[1]} for the "
            "negative class."
        )
    estimate = float(round_to_zero(estimate, 1e-14))
    influence = round_to_zero(influence, 1e-14 / len(clusters))
    n_clusters = influence.shape[1]

    variance = (influence**2).sum(axis=1) @ (clusters_per_class / (clusters_per_class - 1))
    variance += 2 * n_clusters / (n_clusters - 1) * influence[0] @ influence[1]
    standard_error = max(variance, 0) ** 0.5
    return StudentTTest(
        estimate=estimate,
        standard_error=standard_error,
        df=None,
        difference=estimate,
        standard_deviation=standard_error * n_clusters**0.5,
        max_difference=1.0,
    )


def delong(
    y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> DeLongResult:
    """Compare the ROC AUCs of two models on one test set with DeLong's test.

    With a rare class or few groups, the type I error rate can exceed `alpha`; see
    docs/calibration.md. The time complexity is O(n log n).

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        Binary labels, numeric or boolean. The greater label is the positive class.
    a, b : array-like of shape (n_samples,)
        The decision scores of each model. Higher scores must indicate the positive class; the
        direction is not inferred from the data.
    groups : array-like of shape (n_samples,), optional
        Group labels of dependent samples. If given, Obuchowski's variance is used.
    alternative, alpha
        See `paired_t`.

    Returns
    -------
    DeLongResult
        `statistic` is z. `effect_size` is z divided by the square root of the number of samples,
        or of groups if `groups` is given.

    References
    ----------
    .. [1] DeLong, DeLong and Clarke-Pearson (1988), "Comparing the areas under two or more
       correlated receiver operating characteristic curves: a nonparametric approach",
       Biometrics 44, 837-845.
    .. [2] Obuchowski (1997), "Nonparametric analysis of clustered ROC curve data", Biometrics 53,
       567-578.

    Examples
    --------
    >>> a, b = [1, 2, 3, 6, 5, 7, 8, 9], [4, 7, 2, 8, 3, 6, 5, 9]
    >>> result = delong([0, 0, 0, 0, 1, 1, 1, 1], a, b)
    >>> result.auc_a, result.auc_b, round(result.pvalue, 4)
    (0.9375, 0.5625, 0.0662)
    """
    y_true = validate_array(y, "y")
    if y_true.ndim != 1 or y_true.dtype.kind not in "biuf" or len(np.unique(y_true)) != 2:
        raise ValueError(
            "y must be a 1-D numeric or boolean array with exactly two classes. For other labels, "
            "pass y == positive_class, or call compare_predictions with pos_label."
        )
    scores_a, scores_b = check_scores("a", a), check_scores("b", b)
    if groups is None:
        clusters = np.arange(len(y_true))
    else:
        clusters = compute_dense_ranks(validate_array(groups, "groups"))
    for name, values in {"a": scores_a, "b": scores_b, "groups": clusters}.items():
        if len(values) != len(y_true):
            raise ValueError(f"y has {len(y_true)} samples, but {name} has {len(values)}.")

    is_positive = y_true == y_true.max()
    auc_a, influence_a = compute_auc_influence(compute_dense_ranks(scores_a), is_positive, clusters)
    auc_b, influence_b = compute_auc_influence(compute_dense_ranks(scores_b), is_positive, clusters)

    def compute_auc_interval(auc: float, influence: FloatArray) -> Interval:
        auc_test = make_delong_test(auc, influence, is_positive, clusters)
        return auc_test.compute_interval("two-sided", alpha).within(0, 1)

    test = make_delong_test(auc_a - auc_b, influence_a - influence_b, is_positive, clusters)
    return DeLongResult(
        **vars(test.compute_result(alternative, alpha)),
        auc_a=float(auc_a),
        auc_b=float(auc_b),
        interval_a=compute_auc_interval(auc_a, influence_a),
        interval_b=compute_auc_interval(auc_b, influence_b),
    )

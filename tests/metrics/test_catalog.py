"""Every metric against scikit-learn's scorer, on all samples and on resamples."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import (
    cohen_kappa_score,
    get_scorer,
    make_scorer,
    mean_pinball_loss,
    multilabel_confusion_matrix,
    precision_score,
    recall_score,
    roc_auc_score,
    roc_curve,
)

from skcompare import metrics
from skcompare._core.target import Target
from skcompare.metrics._catalog import METRICS as NAMED_METRICS
from skcompare.metrics._catalog import select_metric_variant
from skcompare.metrics._classification import LabelMetric
from skcompare.metrics._prediction import Prediction, ReplayEstimator


def compute_true_negative_rate(y, y_pred, sample_weight, rate, average):
    """Return the specificity or the NPV from scikit-learn's per-class confusion matrices."""
    labels = [1] if average == "binary" else None
    confusion_matrices = multilabel_confusion_matrix(
        y, y_pred, sample_weight=sample_weight, labels=labels
    )
    (tn, fp), (fn, _) = confusion_matrices.transpose(1, 2, 0)
    denominator = tn + (fp if rate == "specificity" else fn)
    return np.mean(np.where(denominator > 1e-9, tn / denominator, 0))


def compute_c_index(y, risks, sample_weight):
    """Return Harrell's C-index by enumerating all pairs."""
    first, second = y[:, None], y[None]
    is_tied_in_time = (first["time"] == second["time"]) & ~second["event"]
    is_comparable_pair = first["event"] & ((first["time"] < second["time"]) | is_tied_in_time)
    weights = is_comparable_pair * np.outer(sample_weight, sample_weight)
    return np.sum(weights * (1 + np.sign(risks[:, None] - risks)) / 2) / weights.sum()


def compute_max_sensitivity(y, scores, sample_weight):
    fpr, tpr, _ = roc_curve(y, scores, sample_weight=sample_weight, drop_intermediate=False)
    return tpr[fpr <= 0.4 + 1e-12].max()


def compute_net_benefit(y, risks, sample_weight):
    return np.average((risks >= 0.4) * np.where(y, 1, -0.4 / 0.6), weights=sample_weight)


METRICS = NAMED_METRICS | {
    "pinball": metrics.pinball(0.9),
    "net benefit": metrics.net_benefit(0.4),
    "partial AUC": metrics.partial_auc(0.3),
    "sensitivity at": metrics.sensitivity_at(0.6),
}
#: The metrics whose jackknife is a first-order approximation.
LINEARIZED = "partial AUC", "sensitivity at"

REFERENCE_SCORERS = {
    "c_index": make_scorer(compute_c_index),
    "pinball": make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False),
    "net benefit": make_scorer(compute_net_benefit, response_method="predict_proba"),
    "partial AUC": make_scorer(roc_auc_score, max_fpr=0.3, response_method="predict_proba"),
    "sensitivity at": make_scorer(compute_max_sensitivity, response_method="predict_proba"),
    "cohen_kappa": make_scorer(cohen_kappa_score),
    "cohen_kappa_quadratic": make_scorer(cohen_kappa_score, weights="quadratic"),
}
for suffix, average in [("", "binary"), ("_macro", "macro")]:
    REFERENCE_SCORERS[f"sensitivity{suffix}"] = make_scorer(recall_score, average=average)
    REFERENCE_SCORERS[f"ppv{suffix}"] = make_scorer(precision_score, average=average)
    for rate in ("specificity", "npv"):
        REFERENCE_SCORERS[f"{rate}{suffix}"] = make_scorer(
            compute_true_negative_rate, rate=rate, average=average
        )


def make_random_inputs(metric, rng, n=14):
    """Return a target and a prediction with ties, class imbalance and unpredicted classes."""
    if metric is METRICS["c_index"]:
        times, risks, event_draws = rng.integers(6, size=(3, n))
        y = np.rec.fromarrays([event_draws > 1, times], names="event, time")
        return Target(np.asarray(y)), Prediction({"predict": risks}, None)
    if not metric.supports_target(Target.from_labels(np.array(["a", "b"]))):
        shape = (n,) if rng.random() < 0.5 or "deviance" in str(metric.loss) else (n, 2)
        y, y_pred = rng.integers(1, 9, size=(2, *shape)) / 2
        return Target(y), Prediction({"predict": y_pred}, "regressor")
    n_classes = 2 if metric.is_binary else rng.integers(2, 5)
    y = rng.integers(n_classes, size=n)
    y[:n_classes] = range(n_classes)
    relative_probabilities = rng.integers(1, 4, size=(n, n_classes))
    responses = {
        "predict": rng.integers(rng.integers(1, n_classes + 1), size=n),
        "predict_proba": relative_probabilities / relative_probabilities.sum(axis=1, keepdims=True),
    }
    return Target.from_labels(y), Prediction(responses, "classifier", np.arange(n_classes))


def compute_sklearn_score(name, target, prediction, weights, indices):
    responses = {method: response[indices] for method, response in prediction.responses.items()}
    estimator = ReplayEstimator(
        Prediction(responses, prediction.estimator_type, prediction.classes)
    )
    with warnings.catch_warnings(action="ignore"):
        scorer = get_scorer(REFERENCE_SCORERS.get(name, name))
        return scorer(estimator, None, target.values[indices], sample_weight=weights[indices])


def is_comparable(name, target, indices):
    """Return whether scikit-learn is a valid reference for the samples at `indices`.

    If a class is absent, it rejects class scores, and renumbers the other classes for kappa.
    """
    allows_absent_class = isinstance(METRICS[name], LabelMetric) and name != "cohen_kappa_quadratic"
    return allows_absent_class or not target.n_classes or target.find_present_classes(indices).all()


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), has_weights=st.booleans())
def test_score_matches_sklearn(name, seed, has_weights):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    target, prediction = make_random_inputs(metric, rng)
    weights = rng.uniform(0.1, 3, 14) if has_weights else np.ones(14)
    expected = compute_sklearn_score(name, target, prediction, weights, slice(None))
    assert metric.score(metric.prepare_samples(target, prediction, weights)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", [name for name in METRICS if name not in LINEARIZED])
@pytest.mark.parametrize("n_clusters", [14, 5])
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6))
def test_jackknife_matches_deleting_each_cluster(name, n_clusters, seed):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    target, prediction = make_random_inputs(metric, rng)
    weights, clusters = rng.uniform(0.1, 3, 14), rng.permutation(np.arange(14) % n_clusters)
    if name == "average_precision":  # It is exact only for single, unweighted samples.
        weights, clusters = np.ones(14), np.arange(14)
    jackknife_scores = metric.compute_jackknife_scores(
        metric.prepare_samples(target, prediction, weights), clusters
    )
    for cluster, score in enumerate(jackknife_scores):
        indices = np.flatnonzero(clusters != cluster)
        if is_comparable(name, target, indices):
            expected = compute_sklearn_score(name, target, prediction, weights, indices)
            assert score == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("name", METRICS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), has_weights=st.booleans())
def test_bootstrap_matches_repeating_samples(name, seed, has_weights):
    rng, metric = np.random.default_rng(seed), METRICS[name]
    target, prediction = make_random_inputs(metric, rng)
    weights = rng.uniform(0.1, 3, 14) if has_weights else np.ones(14)
    clusters, counts = rng.permutation(np.arange(14) % 9), rng.multinomial(9, [1 / 9] * 9, size=5)
    with np.errstate(all="ignore"):
        scores = metric.make_bootstrap_statistic(
            metric.prepare_samples(target, prediction, weights), clusters
        )(counts)
    for cluster_counts, score in zip(counts, scores, strict=True):
        indices = np.repeat(np.arange(14), cluster_counts[clusters])
        if is_comparable(name, target, indices):
            expected = compute_sklearn_score(name, target, prediction, weights, indices)
            assert score == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(("name", "decimals"), [("average_precision", 9), ("partial AUC", 0)])
def test_linearized_jackknife_approximates_exact(name, decimals):
    rng = np.random.default_rng(0)
    y, weights, clusters = rng.integers(2, size=300), rng.uniform(0.5, 2, 300), np.arange(300) // 4
    target = Target.from_labels(y)
    risks = expit(rng.normal(y).round(decimals))
    prediction = Prediction({"predict_proba": np.c_[1 - risks, risks]}, "classifier", np.arange(2))
    jackknife_scores = METRICS[name].compute_jackknife_scores(
        METRICS[name].prepare_samples(target, prediction, weights), clusters
    )
    expected = [
        compute_sklearn_score(name, target, prediction, weights, clusters != cluster)
        for cluster in range(75)
    ]
    assert np.abs(jackknife_scores - expected).max() < 0.1 * np.std(expected)


def test_sensitivity_variance_matches_binormal_model():
    """Compare with Pepe (2003), result 5.1, which uses the ROC slope at the threshold."""
    y, threshold = np.arange(200_000) % 2, norm.ppf(0.6)
    scores = Prediction(
        {"decision_function": np.random.default_rng(0).normal(y)}, "classifier", [0, 1]
    )
    metric = METRICS["sensitivity at"]
    jackknife_scores = metric.compute_jackknife_scores(
        metric.prepare_samples(Target.from_labels(y), scores), np.arange(len(y))
    )
    sensitivity, slope = norm.sf(threshold - 1), norm.pdf(threshold - 1) / norm.pdf(threshold)
    expected = (sensitivity * (1 - sensitivity) + slope**2 * 0.6 * 0.4) / 100_000
    assert len(y) * jackknife_scores.var() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    "name", ["f1_macro", "precision_weighted", "jaccard_micro", "roc_auc", "accuracy"]
)
def test_multilabel_statistics_match_sklearn(name):
    rng = np.random.default_rng(0)
    y, labels, scores = rng.integers([[[2]], [[2]], [[4]]], size=(3, 40, 3))
    target, weights, clusters = Target(y), rng.uniform(0.1, 3, 40), np.arange(40) % 9
    responses = {"predict": labels * [1, 1, 0], "decision_function": scores}
    prediction = Prediction(responses, "classifier", np.tile([0, 1], (3, 1)))
    metric = select_metric_variant(METRICS[name], target)
    samples = metric.prepare_samples(target, prediction, weights)
    counts = rng.multinomial(9, [1 / 9] * 9, size=3)

    with np.errstate(all="ignore"):
        resampled = metric.make_bootstrap_statistic(samples, clusters)(counts)
    actual = metric.score(samples), *metric.compute_jackknife_scores(samples, clusters), *resampled
    all_counts = [np.ones(9, int), *(1 - np.eye(9, dtype=int)), *counts]
    resamples = (
        np.repeat(np.arange(40), cluster_counts[clusters]) for cluster_counts in all_counts
    )
    assert actual == pytest.approx(
        [compute_sklearn_score(name, target, prediction, weights, indices) for indices in resamples]
    )


def test_auc_without_positives_is_nan():
    metric, target = METRICS["roc_auc"], Target.from_labels(np.array([0, 0, 1]))
    prediction = Prediction({"decision_function": np.array([1.0, 3, 2])}, "classifier", [0, 1])
    jackknife_scores = metric.compute_jackknife_scores(
        metric.prepare_samples(target, prediction), np.arange(3)
    )
    np.testing.assert_array_equal(jackknife_scores, [0, 1, np.nan])

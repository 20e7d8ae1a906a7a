"""Named and custom scikit-learn scorers in comparisons."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import (
    average_precision_score,
    f1_score,
    fbeta_score,
    get_scorer,
    get_scorer_names,
    make_scorer,
    mean_absolute_error,
    recall_score,
)
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import skcompare as skc
from skcompare._core.target import Target
from skcompare.metrics._catalog import METRICS, find_equivalent_metric
from tests.helpers import (
    FOLDS,
    assert_scores_match_sklearn,
    get_codes,
    make_classification_data,
    make_classifiers,
    make_label_predictions,
    make_probability_predictions,
    make_regression_data,
    make_regression_predictions,
    make_regressors,
    make_unfittable_models,
)


def make_multilabel_data():
    X, _ = make_classification_data()
    return X, (X[:, :3] > 0).astype(int)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", get_scorer_names())
@pytest.mark.slow
def test_named_scorer_matches_cross_val_score(name):
    knn_models = {"k=3": KNeighborsClassifier(3), "k=9": KNeighborsClassifier(9)}
    n_checked = 0
    for models, data in [
        (make_classifiers(), make_classification_data()),
        (make_classifiers(), make_classification_data(n_classes=3)),
        (make_regressors(), make_regression_data()),
        (knn_models, make_multilabel_data()),
    ]:
        try:
            for model in models.values():
                scores = cross_val_score(model, *data, cv=FOLDS, scoring=name, error_score="raise")
                np.asarray_chkfinite(scores)
        except ValueError, AttributeError, TypeError:
            continue  # The metric does not support this target.
        assert_scores_match_sklearn(models, *data, scoring=name)
        n_checked += 1
    assert n_checked


@pytest.mark.parametrize("name", ["neg_log_loss", "roc_auc", "neg_brier_score"])
def test_single_precision_scores_match_sklearn(name):
    X, y = make_classification_data()
    models = {"weak": LogisticRegression(alpha=100), **make_classifiers()}
    assert_scores_match_sklearn(models, X.astype(np.float32), y, scoring=name)


def test_auc_accepts_decision_function_or_probabilities():
    models = {"decision function": RidgeClassifier(), "probabilities": KNeighborsClassifier()}
    assert_scores_match_sklearn(models, *make_classification_data(), scoring="roc_auc")


def test_scorers_with_different_pos_labels_are_independent():
    X, y = make_classification_data(weights=[0.7])
    scoring = {
        f"ap{label}": make_scorer(
            average_precision_score, response_method="predict_proba", pos_label=label
        )
        for label in (0, 1)
    }
    result = skc.compare(make_classifiers(), X, y, cv=FOLDS, scoring=scoring)
    for name, scorer in scoring.items():
        expected = cross_val_score(make_classifiers()["lda"], X, y, cv=FOLDS, scoring=scorer)
        np.testing.assert_allclose(result.scores(name)["lda"], expected)


def test_input_mutation_does_not_affect_other_metrics():
    def overwrite_inputs(y_true, y_pred):
        y_pred[:] = y_true[:] = 0
        return 1.0

    scoring = {"mutating": make_scorer(overwrite_inputs), "accuracy": "accuracy"}
    result = skc.compare(make_classifiers(), *make_classification_data(), cv=FOLDS, scoring=scoring)
    expected = skc.compare(make_classifiers(), *make_classification_data(), cv=FOLDS)
    assert result.pair(metric="accuracy") == expected.pair()


@pytest.mark.parametrize(
    ("scorer", "name", "models", "data"),
    [
        (make_scorer(f1_score), "f1", make_classifiers(), make_classification_data()),
        (
            make_scorer(recall_score, average="macro"),
            "recall_macro",
            make_classifiers(),
            make_classification_data(90, 3),
        ),
        (
            make_scorer(mean_absolute_error, greater_is_better=False),
            "neg_mean_absolute_error",
            make_regressors(),
            make_regression_data(),
        ),
    ],
)
def test_equivalent_scorer_matches_named_metric(scorer, name, models, data):
    from_scorer, from_name = (
        skc.compare(models, *data, scoring=scoring) for scoring in (scorer, name)
    )
    assert from_scorer.interval == pytest.approx(from_name.interval)
    assert from_scorer.metrics == ("score",)
    assert "jackknife_unavailable" not in get_codes(from_scorer)


def test_unrecognized_scorer_uses_block_jackknife():
    result = assert_scores_match_sklearn(
        make_classifiers(), *make_classification_data(), scoring=make_scorer(fbeta_score, beta=1.01)
    )
    assert result.metrics == ("score",)
    assert "random blocks" in result.describe()


def test_modified_accuracy_uses_block_jackknife():
    def compute_penalized_accuracy(y_true, y_pred):
        return np.mean(y_true == y_pred) - (len(set(y_pred)) == 1)

    models = {"lda": make_classifiers()["lda"], "constant": DummyClassifier()}
    result = assert_scores_match_sklearn(
        models, *make_classification_data(), scoring=make_scorer(compute_penalized_accuracy)
    )
    assert "random blocks" in result.describe()


def test_callable_receives_fitted_estimator():
    models = {"regularized": LogisticRegression(alpha=100), "default": LogisticRegression()}
    assert_scores_match_sklearn(
        models, *make_classification_data(), scoring=lambda m, X, y: -np.abs(m.coef_).sum()
    )


def test_callable_can_return_multiple_metrics():
    def compute_accuracy_and_error(model, X, y):
        return {"accuracy": model.score(X, y), "error rate": 1 - model.score(X, y)}

    result = skc.compare(
        make_classifiers(),
        *make_classification_data(),
        cv=FOLDS,
        scoring=compute_accuracy_and_error,
        margin={"accuracy": 0.1},
    )
    assert result.metrics == ("accuracy", "error rate")
    accuracy, error_rate = (result.pair(metric=metric) for metric in result.metrics)
    assert accuracy.difference == pytest.approx(-error_rate.difference)


FEW_RESAMPLES = {"n_resamples": 39}
SUBGROUPS = np.arange(300) // 100


@pytest.mark.parametrize("name", sorted(set(METRICS) & set(get_scorer_names())))
def test_sklearn_scorer_is_recognized(name):
    target = Target.from_labels(np.array([0, 1]))
    assert find_equivalent_metric(get_scorer(name), target) == METRICS[name]


@pytest.mark.parametrize("response_method", ["predict_proba", ["predict_proba"]])
def test_recognition_preserves_response_method(response_method):
    scorer = make_scorer(metrics.roc_auc_score, response_method=response_method)
    metric = find_equivalent_metric(scorer, Target.from_labels(np.array([0, 1])))
    assert metric.is_auc
    assert metric.response_methods == ("predict_proba",)


@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(metrics.mean_absolute_error),
        make_scorer(metrics.f1_score, zero_division=1),
        make_scorer(metrics.f1_score, average="macro", labels=np.array([0, 1])),
        make_scorer(metrics.roc_auc_score),
        make_scorer(lambda y, labels: metrics.f1_score(y, labels)),
    ],
)
def test_nonequivalent_scorer_is_not_recognized(scorer):
    assert find_equivalent_metric(scorer, Target.from_labels(np.array([0, 1]))) is None


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (metrics.precision_score, {"zero_division": 1}),
        (metrics.f1_score, {"average": "macro", "labels": [0, 1, 2], "zero_division": 0}),
        (metrics.f1_score, {"pos_label": 0}),
    ],
)
@pytest.mark.slow
def test_subgroup_score_matches_scorer(function, options):
    y, labels = make_label_predictions(300)
    labels["a"][SUBGROUPS == 2] = 0
    result = skc.compare_predictions(
        y, labels, scoring=make_scorer(function, **options), by=SUBGROUPS, **FEW_RESAMPLES
    )
    assert result.metrics == ("score",)
    assert result.pair(subgroup=2).score_a == function(y[200:], labels["a"][200:], **options)


def test_per_class_scores_are_unaveraged_rates():
    y, labels = make_label_predictions(300, 3)
    scoring = make_scorer(metrics.recall_score, average="weighted")
    actual = skc.compare_predictions(y, labels, scoring=scoring, per_class=True).to_frame().score_a
    np.testing.assert_allclose(actual[1:], metrics.recall_score(y, labels["a"], average=None))


def test_retest_by_name_replaces_scorer():
    y, labels = make_label_predictions()
    result = skc.compare_predictions(y, labels, scoring=make_scorer(metrics.f1_score, pos_label=0))
    actual = result.retest(scoring="f1").pair().score_a
    assert actual == pytest.approx(metrics.f1_score(y, labels["a"]))


def test_single_score_column_uses_scorer_pos_label():
    y, probabilities = make_probability_predictions()
    scores = {model: table[:, 0] for model, table in probabilities.items()}
    scorer = make_scorer(
        metrics.average_precision_score, response_method="predict_proba", pos_label=0
    )
    expected = metrics.average_precision_score(y, scores["a"], pos_label=0)
    assert skc.compare_predictions(y, scores, scoring=scorer).pair().score_a == pytest.approx(
        expected
    )
    with pytest.raises(ValueError, match="differ in their positive class"):
        skc.compare_predictions(y, scores, scoring={"custom": scorer, "auc": "roc_auc"})


def test_ignored_labels_or_pos_label_raise():
    macro = make_scorer(metrics.f1_score, average="macro")
    with pytest.raises(ValueError, match="labels is not passed to a custom scorer"):
        skc.compare_predictions(*make_label_predictions(n_classes=3), scoring=macro, labels=[0, 1])
    with pytest.raises(
        ValueError, match="pos_label is 0, but the positive class of the scorer is 1"
    ):
        skc.compare(
            make_unfittable_models(),
            *make_classification_data(),
            scoring=make_scorer(metrics.f1_score),
            pos_label=0,
        )


class TestPerSampleData:
    y, labels = make_label_predictions(120)
    amount = np.random.default_rng(0).lognormal(size=120)

    @staticmethod
    def compute_profit(y, labels, sample_weight):
        return np.mean(sample_weight * (y == labels))

    def test_scorer_kwarg_raises_before_fitting(self):
        scorer = make_scorer(lambda y, labels, amount: 0, amount=self.amount)
        with pytest.raises(ValueError, match=r"'amount' has a value for each row.* sample_weight="):
            skc.compare(make_unfittable_models(), *make_classification_data(), scoring=scorer)

    @pytest.mark.parametrize("storage", ["multiplied", "indexed", "series"])
    def test_closure_or_series_raises(self, storage):
        scorers = {
            "multiplied": make_scorer(
                lambda y, labels: self.compute_profit(y, labels, self.amount)
            ),
            "indexed": make_scorer(lambda y, p: self.amount[np.flatnonzero(y == p) % 120].sum()),
            "series": make_scorer(
                lambda y, p, by: self.compute_profit(y, p, by), by=pd.Series(self.amount)
            ),
        }
        with pytest.raises(ValueError, match="depends on the number, the order or the index"):
            skc.compare_predictions(self.y, self.labels, scoring=scorers[storage])

    def test_sample_weight_is_resampled(self):
        result = skc.compare_predictions(
            self.y,
            self.labels,
            scoring=make_scorer(self.compute_profit),
            sample_weight=self.amount,
            n_resamples=999,
        )
        gains = self.amount * (self.y == self.labels["a"])
        summary = result.summary()["a"]
        assert summary.mean == pytest.approx(gains.mean())
        assert np.ptp(summary.interval) == pytest.approx(3.96 * gains.std() / 120**0.5, rel=0.1)


def compute_concordance(y, risk):
    is_comparable = (y["time"][:, None] < y["time"]) & y["event"][:, None]
    return 0.5 + 0.5 * np.sign(risk[:, None] - risk)[is_comparable].mean()


def compute_word_overlap(references, texts):
    return np.mean(
        [len(set(a.split()) & set(b.split())) for a, b in zip(references, texts, strict=True)]
    )


def count_shared_tags(references, tags):
    return np.mean([len(set(a) & set(b)) for a, b in zip(references, tags, strict=True)])


def generate_nonstandard_targets():
    times, risks = make_regression_predictions(50)
    records = np.rec.fromarrays([np.arange(50) % 3 > 0, times], names="event,time")
    yield compute_concordance, np.asarray(records), {model: -risk for model, risk in risks.items()}
    texts = [f"the cat sat on mat {i}" for i in range(50)]
    yield compute_word_overlap, texts, {"a": texts[:40] + ["the cat"] * 10, "b": texts[::-1]}
    for container in (list, np.array):
        tags = [container(range(1 + i % 4)) for i in range(50)]
        yield count_shared_tags, tags, {"a": tags[1:] + tags[:1], "b": tags[::-1]}
    y, _ = make_label_predictions(50)
    yield metrics.roc_auc_score, y, {"a": 2 + np.arange(50) % 4, "b": risks["b"]}


@pytest.mark.parametrize(("function", "y", "predictions"), list(generate_nonstandard_targets()))
def test_nonstandard_target_report_omits_classes(function, y, predictions):
    result = skc.compare_predictions(y, predictions, scoring=make_scorer(function), **FEW_RESAMPLES)
    assert result.pair().score_a == function(y, predictions["a"])
    assert np.isfinite(result.summary()["a"].interval).all()
    assert "class" not in str(result)
    assert pickle.loads(pickle.dumps(result)).pair() == result.pair()


def test_order_dependence_is_allowed_only_for_ties():
    y, probabilities = make_probability_predictions()
    scores = {model: table[:, 1].round(1) for model, table in probabilities.items()}

    def compute_top_k_precision(y, scores):
        return y[np.argsort(-scores)[:30]].mean()

    result = skc.compare_predictions(
        y, scores, scoring=make_scorer(compute_top_k_precision), **FEW_RESAMPLES
    )
    assert result.pair().score_a == compute_top_k_precision(y, scores["a"])
    order_dependent_scorer = make_scorer(
        lambda y, scores: np.mean(np.diff(y) * np.diff(scores) > 0)
    )
    with pytest.raises(ValueError, match="depends on the number, the order"):
        skc.compare_predictions(y, scores, scoring=order_dependent_scorer, **FEW_RESAMPLES)


@pytest.mark.parametrize("cv", [FOLDS, [(range(40), range(40, 90))]], ids=["folds", "one split"])
@pytest.mark.parametrize(
    ("make_container", "compute_error"),
    [
        (lambda y: y[:, None], lambda y, y_pred: np.abs(y[:, 0] - y_pred[:, 0])),
        (lambda y: y[:, None], lambda y, y_pred: np.abs(y - y_pred)),
        (lambda y: pd.Series(y, index=range(90, 0, -1)), lambda y, p: (y - p).abs()),
        (lambda y: pd.DataFrame({"u": y}), lambda y, p: np.abs(y["u"] - p.ravel())),
    ],
)
def test_scorer_receives_y_in_original_container(make_container, compute_error, cv):
    X, y = make_regression_data()
    models = [LinearRegression(), LinearRegression(fit_intercept=False)]
    options = {"cv": cv, "by": np.arange(90) % 2, **FEW_RESAMPLES}
    scorer = make_scorer(lambda y, y_pred: -np.mean(compute_error(y, y_pred)))
    from_name = skc.compare(
        models, X, make_container(y), scoring="neg_mean_absolute_error", **options
    )
    for result in (
        skc.compare(models, X, make_container(y), scoring=scorer, **options),
        from_name.retest(scoring=scorer),
    ):
        np.testing.assert_allclose(result.to_frame().difference, from_name.to_frame().difference)
        assert result.interval.low < result.difference < result.interval.high


def test_column_predictions_keep_their_shape():
    y, predictions = make_regression_predictions()
    scorer = make_scorer(lambda y, y_pred: np.abs(y[:, 0] - y_pred[:, 0]).mean())
    columns = {model: values[:, None] for model, values in predictions.items()}
    actual = (
        skc.compare_predictions(y[:, None], columns, scoring=scorer, **FEW_RESAMPLES).pair().score_a
    )
    assert actual == pytest.approx(metrics.mean_absolute_error(y, predictions["a"]))
    with pytest.raises(ValueError, match="Give both the shape"):
        skc.compare_predictions(y[:, None], predictions, scoring=scorer)


def test_estimator_parameter_can_start_with_y():
    def score_model(your_model, X, y):
        return your_model.score(X, y)

    actual, expected = (
        skc.compare(make_regressors(), *make_regression_data(), cv=FOLDS, scoring=scoring)
        for scoring in (score_model, "r2")
    )
    assert actual.difference == pytest.approx(expected.difference)

"""Benchmarks of repeated predictions, feature sets, time-indexed data and saved searches."""

from functools import partial

import numpy as np
import optuna
import pandas as pd
from scipy.special import expit
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    RepeatedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from statsmodels.api import OLS

import skcompare as skc
from benchmarks.speed.timing import Benchmark

_LOOP_PEER = "a `cross_validate` loop"
_MAE = "neg_mean_absolute_error"


def generate_benchmarks():
    """Yield each benchmark of this module at two problem sizes."""
    for generate, sizes, unit in [
        (_generate_repeat_benchmarks, (10_000, 1_000_000), "predictions a model"),
        (_generate_fit_benchmarks, (2000, 100_000), "rows"),
        (_generate_time_benchmarks, (10_000, 1_000_000), "rows"),
        (_generate_search_benchmarks, (30, 1000), "candidates"),
    ]:
        for n in sizes:
            for benchmark in generate(np.random.default_rng(n), n):
                yield benchmark._replace(name=f"{benchmark.name}, {n:,} {unit}")


def _generate_repeat_benchmarks(rng, n_predictions):
    """Yield benchmarks of 5x5 out-of-fold predictions, with `n_predictions` per model."""
    y = rng.integers(2, size=n_predictions // 5)
    splits = list(RepeatedKFold(n_splits=5, n_repeats=5, random_state=0).split(y))
    out_of_fold = dict(zip("ab", expit(y + rng.normal(size=(2, 5, len(y)))), strict=True))
    table = pd.concat(
        pd.DataFrame(
            {"id": test, "fold": fold, "y": y[test]}
            | {model_name: out_of_fold[model_name][fold // 5, test] for model_name in out_of_fold}
        )
        for fold, (_, test) in enumerate(splits)
    ).sample(frac=1, random_state=0, ignore_index=True)

    def score_folds():
        return [
            [roc_auc_score(fold.y, fold[model_name]) for model_name in out_of_fold]
            for _, fold in table.groupby("fold")
        ]

    peer = "scikit-learn's AUC by fold, with no test"
    call = partial(skc.compare_predictions, scoring="roc_auc")
    yield Benchmark("arrays by repeat", peer, partial(call, y, out_of_fold, cv=splits), score_folds)
    for name, ids in [
        ("a stacked table", table.id),
        ("the same with text ids", table.id.map("r{}".format)),
    ]:
        stacked_call = partial(call, table.y, table[list(out_of_fold)], cv=table.fold, rows=ids)
        yield Benchmark(name, peer, stacked_call, score_folds)


def _generate_fit_benchmarks(rng, n):
    """Yield benchmarks of stored predictions, feature sets and per-model `params`."""
    X, y = make_classification(n, random_state=0)
    cv = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    options = {"cv": cv, "scoring": "roc_auc"}
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}

    result = skc.compare(models, X, y, **options)
    yield Benchmark(
        "`predictions`",
        "`cross_val_predict`",
        lambda: [result.predictions(name) for name in models],
        lambda: [
            cross_val_predict(model, X, y, cv=cv, method="predict_proba")
            for model in models.values()
        ],
    )

    feature_sets = {"base": X[:, :10], "more": X}
    yield Benchmark(
        "two feature sets",
        _LOOP_PEER,
        partial(skc.compare, models["linear"], feature_sets, y, **options),
        lambda: [
            cross_validate(models["linear"], features, y, **options)
            for features in feature_sets.values()
        ],
    )

    params = {"linear": {"sample_weight": rng.random(n)}}
    yield Benchmark(
        "`params` by model",
        _LOOP_PEER,
        partial(skc.compare, models, X, y, params=params, **options),
        lambda: [
            cross_validate(model, X, y, params=params.get(name), **options)
            for name, model in models.items()
        ],
    )


def _generate_time_benchmarks(rng, n):
    """Yield benchmarks of a panel with `n` samples on 120 days."""
    X, y = make_regression(n, 10, noise=10, random_state=0)
    table = pd.DataFrame({model_name: y + rng.normal(size=n) for model_name in "ab"} | {"y": y})
    table["day"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(120, size=n), "D")

    def run_driscoll_kraay():
        difference = (table.a - table.y).abs() - (table.b - table.y).abs()
        options = {"time": table.day.factorize(sort=True)[0], "maxlags": 2}
        return OLS(difference, np.ones(n)).fit(cov_type="hac-groupsum", cov_kwds=options).pvalues

    options = {"scoring": _MAE, "time": table.day}
    yield Benchmark(
        "forecasts of a panel",
        "statsmodels' Driscoll-Kraay",
        partial(skc.compare_predictions, table.y, table[["a", "b"]], horizon=3, **options),
        run_driscoll_kraay,
    )

    models = [LinearRegression(), Ridge()]

    def run_loop():
        days = table.day.factorize(sort=True)[0]
        by_day = TimeSeriesSplit().split(np.arange(120))
        cv = [
            [np.flatnonzero(np.isin(days, day_indices)) for day_indices in split]
            for split in by_day
        ]
        return [cross_validate(model, X, y, cv=cv, scoring=_MAE) for model in models]

    yield Benchmark(
        "`compare` by date", _LOOP_PEER, partial(skc.compare, models, X, y, **options), run_loop
    )


def _generate_search_benchmarks(rng, n):
    """Yield benchmarks of `compare_search` on saved results with `n` candidates."""
    scores = rng.normal(np.linspace(0.7, 0.8, n)[:, None], 0.02, (n, 5))
    results = pd.DataFrame(scores, columns=[f"split{i}_test_score" for i in range(5)])
    results["params"] = [str({"alpha": alpha}) for alpha in rng.random(n).tolist()]
    yield Benchmark("a saved `cv_results_`", "", lambda: str(skc.compare_search(results, cv=5)))

    def evaluate_trial(trial):
        trial.suggest_float("alpha", 0, 1)
        for fold, score in enumerate(scores[trial.number]):
            trial.report(score, fold)
        return scores[trial.number].mean()

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    study.optimize(evaluate_trial, n_trials=n)
    yield Benchmark("an Optuna study", "", lambda: str(skc.compare_search(study, cv=5)))

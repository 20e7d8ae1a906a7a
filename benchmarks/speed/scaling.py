"""The time and memory of skcompare as the problem size grows."""

from functools import partial

import numpy as np
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.naive_bayes import GaussianNB

import skcompare as skc
from benchmarks.speed.timing import Benchmark


def generate_benchmarks():
    """Yield benchmarks with many samples, models or classes, and with a custom scorer."""
    rng = np.random.default_rng(0)
    for n, n_models in [(10_000, 2), (100_000, 2), (10_000, 20)]:
        X, y = rng.normal(size=(n, 5)), rng.integers(2, size=n)
        models = [GaussianNB(var_smoothing=i) for i in range(n_models)]
        call = partial(skc.compare, models, X, y, scoring="roc_auc", progress=False)
        yield Benchmark(f"`compare`, AUC, {n_models} models, {n:,} rows", "", call)

    for n in (100_000, 1_000_000):
        y = rng.integers(2, size=n)
        scores = dict(zip("ab", y + rng.normal(size=(2, n)), strict=True))
        for test in ("delong", "permutation", "bootstrap"):
            call = partial(skc.compare_predictions, y, scores, scoring="roc_auc", test=test)
            yield Benchmark(f"AUC, {test}, {n:,} rows", "", call)

    y, *random_labels = rng.integers(1000, size=(3, 50_000))
    labels = dict(zip("ab", np.where(rng.random((2, len(y))) < 0.7, y, random_labels), strict=True))
    for options in ({}, {"test": "bootstrap"}, {"test": "permutation"}, {"per_class": True}):
        call = partial(skc.compare_predictions, y, labels, scoring="f1_macro", **options)
        yield Benchmark(f"macro F1, 1,000 classes, 50,000 rows, {options or 'default'}", "", call)

    y, *random_labels = rng.integers(2, size=(3, 5000))
    labels = dict(zip("ab", np.where(rng.random((2, len(y))) < 0.7, y, random_labels), strict=True))
    scorer = make_scorer(fbeta_score, beta=2)
    for n_jobs in (1, 2):
        call = partial(skc.compare_predictions, y, labels, scoring=scorer, n_jobs=n_jobs)
        name = f"a scorer of one's own, `fbeta_score`, 5,000 rows, `n_jobs={n_jobs}`"
        yield Benchmark(name, "", call, trace_memory=False)

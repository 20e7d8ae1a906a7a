"""Benchmarks of complete `compare_predictions` calls. Peers draw equally many resamples."""

from functools import partial

import numpy as np
import scipy.stats
import stambo
from MLstatkit import Delong_test
from rapidstats import Bootstrap
from sklearn.metrics import f1_score

import skcompare as skc
from benchmarks.speed.timing import Benchmark

_MSE = "neg_mean_squared_error"


def generate_benchmarks():
    """Yield benchmarks for labels, decision scores and regression at several sample sizes."""
    for n in (2000, 100_000):
        rng = np.random.default_rng(n)
        for generate in (
            _generate_label_benchmarks,
            _generate_auc_benchmarks,
            _generate_regression_benchmarks,
        ):
            yield from (
                benchmark._replace(name=f"{benchmark.name}, {n:,} rows")
                for benchmark in generate(rng, n)
            )
    for benchmark in _generate_regression_benchmarks(np.random.default_rng(0), 30_000):
        if "bootstrap" in benchmark.name:
            yield benchmark._replace(name=f"{benchmark.name}, 30,000 rows")


def _get_n_resamples(samples, is_slow):
    """Return the number of resamples, reduced where the peer would take many minutes.

    The reduction favors the peer, since skcompare has a fixed setup cost.
    """
    return 500 if is_slow and len(samples) > 2000 else 2000


def _make_call(y, a, b, scoring, test, **options):
    """Return a call of `compare_predictions` on the predictions `a` and `b`."""
    n_resamples = _get_n_resamples(y, test == "permutation" or "groups" in options)
    options |= {"scoring": scoring, "test": test, "n_resamples": n_resamples}
    return partial(skc.compare_predictions, y, {"a": a, "b": b}, **options)


def _make_scipy_bootstrap(data, statistic, **options):
    """Return a call of SciPy's bootstrap, with cache-sized batches, for which it is fastest."""
    options |= {
        "n_resamples": _get_n_resamples(data[0], False),
        "batch": max(2**16 // len(data[0]), 1),
    }
    return partial(scipy.stats.bootstrap, data, statistic, method="percentile", **options)


def _make_scipy_permutation(data, statistic):
    """Return a call of SciPy's paired permutation test.

    A single batch is fastest, since SciPy loops over the samples once per batch.
    """
    options = {"permutation_type": "samples", "n_resamples": _get_n_resamples(data[0], True)}
    return partial(scipy.stats.permutation_test, data, statistic, **options)


def _generate_label_benchmarks(rng, n):
    """Yield benchmarks of macro F1 on `n` samples."""
    y, *random_labels = rng.integers(14, size=(3, n))
    a, b = np.where(rng.random((2, n)) < 0.8, y, random_labels)

    def compute_difference(y, a, b):
        return f1_score(y, a, average="macro") - f1_score(y, b, average="macro")

    peer = "SciPy with scikit-learn's metric"
    yield Benchmark(
        "macro F1 of 14 classes, bootstrap",
        peer,
        _make_call(y, a, b, "f1_macro", "bootstrap"),
        _make_scipy_bootstrap((y, a, b), compute_difference, paired=True),
    )
    yield Benchmark(
        "macro F1 of 14 classes, permutation",
        peer,
        _make_call(y, a, b, "f1_macro", "permutation"),
        _make_scipy_permutation((a, b), partial(compute_difference, y)),
    )


def _generate_auc_benchmarks(rng, n):
    """Yield benchmarks of the ROC AUC on `n` samples."""
    y, groups = rng.integers(2, size=n), rng.integers(n // 5, size=n)
    a, b = scipy.special.expit(y + rng.normal(size=(2, n)))
    is_positive = y == 1

    def compute_difference(a, b, axis):
        ranks = scipy.stats.rankdata(a, axis=axis) - scipy.stats.rankdata(b, axis=axis)
        return ranks @ y / (y.sum() * (n - y.sum()))

    yield Benchmark(
        "AUC, bootstrap",
        "rapidstats, once a model",
        _make_call(y, a, b, "roc_auc", "bootstrap"),
        lambda: [
            Bootstrap(_get_n_resamples(y, False), method="percentile").roc_auc(is_positive, y_score)
            for y_score in (a, b)
        ],
    )
    yield Benchmark(
        "AUC, permutation",
        "vectorised SciPy",
        _make_call(y, a, b, "roc_auc", "permutation"),
        _make_scipy_permutation((a, b), compute_difference),
    )
    yield Benchmark(
        "AUC, DeLong",
        "MLstatkit",
        _make_call(y, a, b, "roc_auc", "delong"),
        lambda: Delong_test(y, a, b),
    )
    yield Benchmark(
        "AUC, bootstrap of groups",
        "stambo",
        _make_call(y, a, b, "roc_auc", "bootstrap", groups=groups),
        lambda: stambo.compare_models(
            y, a, b, ("ROCAUC",), groups=groups, n_bootstrap=_get_n_resamples(y, True), silent=True
        ),
    )


def _generate_regression_benchmarks(rng, n):
    """Yield benchmarks of the mean squared error on `n` samples."""
    y = rng.normal(size=n)
    a, b = y + rng.normal(size=(2, n))
    losses = (y - a) ** 2, (y - b) ** 2

    def compute_difference(first, second, axis):
        return np.mean(first - second, axis)

    peer = "vectorised SciPy"
    for name, n_jobs in [("MSE, bootstrap", None), ("MSE, bootstrap, `n_jobs=2`", 2)]:
        call = _make_call(y, a, b, _MSE, "bootstrap", n_jobs=n_jobs)
        yield Benchmark(
            name,
            f"{peer}, on one core",
            call,
            _make_scipy_bootstrap(losses, compute_difference, paired=True),
        )
    yield Benchmark(
        "MSE, permutation",
        peer,
        _make_call(y, a, b, _MSE, "permutation"),
        _make_scipy_permutation(losses, compute_difference),
    )

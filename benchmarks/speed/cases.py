"""Benchmarks of `compare_cases`, parameterized metrics, the C-index and curves."""

from functools import partial
from itertools import combinations

import evalci
import numpy as np
import pandas as pd
import scipy.stats
from dcurves import dca
from errorbars.compare import paired_compare
from errorbars.io import EvalData
from errorbars.leaderboard import build_leaderboard
from matplotlib import pyplot
from scipy.special import expit
from sklearn.metrics import mean_pinball_loss, roc_auc_score, roc_curve
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import skcompare as skc
from benchmarks.speed.timing import Benchmark
from skcompare import metrics

_N_RESAMPLES = 500


def generate_benchmarks():
    """Yield all benchmarks of this module."""
    for n_models, n in [(3, 500), (20, 15_000)]:
        for benchmark in _generate_leaderboard_benchmarks(np.random.default_rng(n), n_models, n):
            yield benchmark._replace(name=f"{benchmark.name}, {n_models} models, {n:,} cases")
    for n in (1000, 10_000):
        for benchmark in _generate_bootstrap_benchmarks(np.random.default_rng(n), n):
            yield benchmark._replace(name=f"{benchmark.name}, {n:,} rows")
    yield from _generate_scaling_benchmarks(np.random.default_rng(0))


def _generate_leaderboard_benchmarks(rng, n_models, n):
    """Yield benchmarks of `compare_cases` on `n` cases, including its printed report."""
    skill = rng.normal(size=n) + rng.normal(
        np.linspace(0, 0.5, n_models)[:, None], 0.5, (n_models, n)
    )
    names = [f"model {index}" for index in range(n_models)]
    topics = rng.integers(n // 20, size=n)

    def make_call(*arguments, **options):
        return lambda: str(skc.compare_cases(*arguments, **options))

    def make_pairwise_peer_call(scores, **options):
        return lambda: [paired_compare(a, b, **options) for a, b in combinations(scores, 2)]

    binary_scores, grades = 1.0 * (skill > 0), expit(skill)
    binary_call = make_call(dict(zip(names, binary_scores, strict=True)))
    peer = "errorbars, pair by pair"
    yield Benchmark("right or wrong", peer, binary_call, make_pairwise_peer_call(binary_scores))
    if n_models < 5:  # evalci bootstraps each interval, which takes minutes with many models.
        yield Benchmark(
            "right or wrong",
            "evalci, pair by pair",
            binary_call,
            lambda: [
                evalci.compare(a, b, method="mcnemar") for a, b in combinations(binary_scores, 2)
            ],
        )
    by_name = dict(zip(names, grades, strict=True))
    yield Benchmark("scores", peer, make_call(by_name), make_pairwise_peer_call(grades))
    yield Benchmark(
        "scores in groups",
        peer,
        make_call(by_name, groups=topics),
        make_pairwise_peer_call(grades, clusters=topics),
    )

    long_table = (
        pd.DataFrame(by_name).rename("q{}".format).melt(var_name="model", ignore_index=False)
    )
    long_table = long_table.reset_index(names="question")
    records = EvalData(*(long_table[column].tolist() for column in long_table))
    yield Benchmark(
        "a long table",
        "errorbars' leaderboard",
        make_call(long_table),
        partial(build_leaderboard, records),
    )


def _generate_bootstrap_benchmarks(rng, n):
    """Yield benchmarks of the bootstrap on `n` samples against SciPy with a peer's metric."""
    y = rng.integers(2, size=n)
    risks = expit(y + rng.normal(size=(2, n)))
    amount = rng.lognormal(size=n)
    times = rng.exponential(np.exp(-risks[0]))

    def compute_profit(y, risks, amount):
        return (risks > 0.5) * (y * amount - 1)

    def compute_sensitivity(y, risks):
        fpr, tpr, _ = roc_curve(y, risks)
        return tpr[fpr <= 0.1].max()

    def compute_net_benefit(y, risks):
        table = pd.DataFrame({"y": y, "risk": risks})
        return dca(table, "y", ["risk"], [0.2]).net_benefit.iloc[0]

    def compute_concordance(y, times, risks):
        return concordance_index_censored(y == 1, times, risks)[0]

    for name, scoring, y_true, peer, function, columns in [
        ("net benefit", metrics.net_benefit(0.2), y, "dcurves", compute_net_benefit, [y]),
        (
            "sensitivity at 0.9",
            metrics.sensitivity_at(0.9),
            y,
            "`roc_curve`",
            compute_sensitivity,
            [y],
        ),
        (
            "partial AUC",
            metrics.partial_auc(0.1),
            y,
            "`roc_auc_score`",
            partial(roc_auc_score, max_fpr=0.1),
            [y],
        ),
        (
            "pinball loss",
            metrics.pinball(0.9),
            amount,
            "`mean_pinball_loss`",
            partial(mean_pinball_loss, alpha=0.9),
            [amount],
        ),
        (
            "C-index",
            "c_index",
            Surv.from_arrays(y, times),
            "scikit-survival",
            compute_concordance,
            [y, times],
        ),
        (
            "`by_row`",
            metrics.by_row(compute_profit, amount=amount),
            y,
            "the same function",
            lambda y, amount, risks: compute_profit(y, risks, amount).mean(),
            [y, amount],
        ),
    ]:
        # scikit-survival needs O(n_samples * n_events) time, so all resamples would take minutes.
        n_resamples = _N_RESAMPLES // 10 if (name, n) == ("C-index", 10_000) else _N_RESAMPLES

        def compute_difference(*arrays, function=function):
            return function(*arrays[:-2], arrays[-2]) - function(*arrays[:-2], arrays[-1])

        options = {"scoring": scoring, "test": "bootstrap", "n_resamples": n_resamples}
        yield Benchmark(
            f"bootstrap, {name}",
            f"SciPy with {peer}",
            partial(skc.compare_predictions, y_true, dict(enumerate(risks)), **options),
            partial(
                scipy.stats.bootstrap,
                (*columns, *risks),
                compute_difference,
                paired=True,
                method="percentile",
                n_resamples=n_resamples,
            ),
        )


def _generate_scaling_benchmarks(rng):
    """Yield benchmarks of the C-index and of the curves for increasing sample sizes."""
    for n in (10_000, 100_000, 1_000_000):
        risks = rng.normal(size=(2, n))
        y = Surv.from_arrays(rng.random(n) < 0.5, rng.exponential(np.exp(-risks[0])))
        call = partial(skc.compare_predictions, y, dict(enumerate(risks)))
        yield Benchmark(f"C-index, the default test, {n:,} rows", "", call)

    for n in (1000, 100_000):
        y = rng.integers(2, size=n)
        risks = dict(enumerate(expit(y + rng.normal(size=(2, n)))))
        result = skc.compare_predictions(y, risks, scoring="roc_auc")

        def plot_curves(result=result):
            for curve_type in ("roc", "precision_recall", "calibration", "decision"):
                pyplot.close(result.plot(curve_type).figure)

        yield Benchmark(f"all four curves, {n:,} rows", "", plot_curves, trace_memory=False)

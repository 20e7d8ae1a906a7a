"""Benchmarks of the functions on scores and counts, including any printed report."""

from functools import partial
from itertools import combinations

import baycomp
import numpy as np
import pandas as pd
import scikit_posthocs as posthocs
import scipy.stats
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from statsmodels.stats import contingency_tables, multitest, proportion

import skcompare as skc
from benchmarks.speed.timing import Benchmark
from skcompare import stats

_CV = RepeatedKFold(n_splits=5, n_repeats=5, random_state=0)


def generate_benchmarks():
    """Yield all benchmarks of this module."""
    rng = np.random.default_rng(0)
    for n in (10, 100, 1000):
        yield from _generate_search_benchmarks(
            rng.normal(np.linspace(0.7, 0.8, n)[:, None], 0.02, (n, 25))
        )
    for n, n_models in [(12, 4), (128, 4), (128, 40)]:
        table = rng.normal(rng.uniform(0.6, 0.9, (n, 1)) + np.linspace(0, 0.02, n_models), 0.02)
        yield _make_datasets_benchmark(pd.DataFrame(table.round(4)).add_prefix("model "))
    for n in (12, 128):
        a, b = rng.normal(0.8, 0.02, (2, n))
        yield Benchmark(
            f"Bayesian signed-rank test, {n} data sets",
            "baycomp",
            lambda a=a, b=b: skc.compare_datasets({"a": a, "b": b}, margin=0.01).probabilities,
            partial(baycomp.two_on_multiple, a, b, rope=0.01),
        )
    yield from _generate_stats_benchmarks(rng)


def _generate_search_benchmarks(scores):
    """Yield benchmarks for a search with `scores` of shape (n_candidates, 25)."""
    search = GridSearchCV(None, {}, cv=_CV)
    results = search.cv_results_ = {
        f"split{i}_test_score": column for i, column in enumerate(scores.T)
    }
    results["params"] = [{"C": c} for c in np.logspace(-3, 3, len(scores))]
    best, size = scores[scores.mean(axis=1).argmax()], f"{len(scores):,} models on 25 splits"
    yield Benchmark(
        f"`compare_search`, {size}",
        "baycomp, each against the best only",
        lambda: str(skc.compare_search(search)),
        lambda: [baycomp.two_on_single(row, best, runs=5) for row in scores],
    )
    yield Benchmark(
        f"`simplest_within`, {size}", "", partial(skc.simplest_within(0.01, cv=_CV), results)
    )
    if len(scores) <= 100:
        yield Benchmark(
            f"`compare_scores`, {size}",
            "baycomp, all pairs",
            lambda: str(skc.compare_scores(dict(enumerate(scores)), cv=_CV)),
            lambda: [baycomp.two_on_single(a, b, runs=5) for a, b in combinations(scores, 2)],
        )


def _make_datasets_benchmark(table):
    """Create the benchmark of `compare_datasets` for `table`, which has a column per model."""
    long_table = table.melt()

    def run_skcompare():
        result = skc.compare_datasets(table)
        return str(result), str(result.retest(test="nemenyi"))

    def run_peer():
        scipy.stats.friedmanchisquare(*table.to_numpy().T)
        posthocs.posthoc_nemenyi_friedman(table)
        posthocs.posthoc_wilcoxon(long_table, "value", "variable", p_adjust="holm")

    name = "`compare_datasets`, Wilcoxon-Holm and Nemenyi, {} data sets by {} models"
    return Benchmark(name.format(*table.shape), "scikit-posthocs", run_skcompare, run_peer)


def _generate_stats_benchmarks(rng):
    """Yield benchmarks of `skcompare.stats` and the decision helpers.

    Neither skcompare nor the peer computes the confidence interval of a test.
    """
    table, is_correct = [[1440, 20], [44, 36]], rng.random((10_000, 5)) < 0.8
    (a, b), scores, pvalues = rng.normal(size=(2, 30)), rng.random((30, 5)), rng.random(10_000)
    for function, arguments, peer_call in [
        (stats.mcnemar, [table], partial(contingency_tables.mcnemar, table)),
        (stats.cochran_q, [is_correct], partial(contingency_tables.cochrans_q, is_correct)),
        (
            stats.proportion_interval,
            [81, 100],
            partial(proportion.proportion_confint, 81, 100, method="wilson"),
        ),
        (
            stats.two_proportions,
            [84, 100, 92, 100],
            partial(proportion.proportions_ztest, [84, 92], [100, 100]),
        ),
        (stats.adjust_pvalues, [pvalues], partial(multitest.multipletests, pvalues, method="holm")),
        (stats.paired_t, [a, b], partial(scipy.stats.ttest_rel, a, b)),
        (stats.wilcoxon, [a, b], partial(scipy.stats.wilcoxon, a, b)),
        (stats.friedman, [scores], partial(scipy.stats.friedmanchisquare, *scores.T)),
    ]:
        peer = "SciPy" if peer_call.func.__module__.startswith("scipy") else "statsmodels"
        yield Benchmark(
            f"`stats.{function.__name__}`", peer, partial(function, *arguments), peer_call
        )

    y = rng.integers(2, size=10_000)
    result = skc.compare_predictions(y, {"new": y, "old": y ^ is_correct[:, 0]})
    yield Benchmark(
        "`assert_not_worse`, 10,000 rows", "", partial(skc.assert_not_worse, result, margin=0.01)
    )
    yield Benchmark(
        "`required_test_size`", "", partial(skc.required_test_size, only_a=0.06, only_b=0.05)
    )

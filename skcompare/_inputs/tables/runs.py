"""Reducing one model's runs: to a mean for each unit, or to a complete table of runs by cases."""

import numpy as np

from skcompare._results import RunSpread
from skcompare._utils.encoding import factorize_array
from skcompare._utils.typing import FloatArray, IntArray

# Below this effective number of runs, a second run covers under a tenth of the cases.
_MIN_EFFECTIVE_RUNS = 1.1


def average_runs(values: FloatArray, units: IntArray) -> tuple[FloatArray, RunSpread]:
    """Return the mean of `values` for each of the codes `units`, and the spread within units.

    At least one unit must have several values.
    """
    counts = np.bincount(units)
    means = np.bincount(units, values) / counts
    df = len(values) - len(counts)
    squares = np.bincount(units, (values - means[units]) ** 2)
    by_unit = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
    spread = RunSpread(int(counts.max()), float(np.sqrt(squares.sum() / df)), by_unit)
    return means.astype(values.dtype), spread


def tabulate_runs(values: FloatArray, cases: IntArray, runs: IntArray) -> FloatArray:
    """Return scores of shape (n_runs, n_cases) from entries that are sorted by run and case.

    `cases` and `runs` have the codes of each of `values`. If runs are incomplete, the result has
    pseudo-runs. Their mean on each case is the mean of its entries, and the variance of their means
    estimates the variance that runs give to that mean. If that variance cannot be estimated, the
    result is one row of case means.
    """
    counts = np.bincount(cases)
    runs = factorize_array(runs)[1]
    n_cases, n_labels = len(counts), runs.max() + 1
    if len(values) == n_cases * n_labels:
        return values.reshape(n_labels, n_cases)

    means = np.bincount(cases, values) / counts
    weights = 1 / counts[cases]
    run_weights = np.bincount(runs, weights) / n_cases
    n_effective = 1 / (run_weights @ run_weights)
    # Runs that each have one case are independent samples, whose variance is in the case means.
    if n_labels == len(values) or counts.max() == 1 or n_effective < _MIN_EFFECTIVE_RUNS:
        return means[None]

    # Small runs are merged into larger ones, so that they add no degrees of freedom.
    n_runs = int(np.clip(round(n_effective), 2, counts.max()))
    ranks = np.argsort(np.argsort(-run_weights.round(12), kind="stable"))
    cells = (ranks % n_runs)[runs] * n_cases + cases
    fractions, residuals = (
        np.bincount(cells, entries, n_runs * n_cases).reshape(n_runs, n_cases)
        for entries in (weights, weights * (values - means[cases]))
    )
    # Run effects r add w @ r to the overall mean, and hat @ r to the mean residuals.
    w = fractions.mean(axis=1)
    hat = np.diag(w) - fractions @ fractions.T / n_cases
    if not hat.round(12).any():  # No case links two of the merged runs.
        return means[None]
    return means + residuals * np.sqrt(n_runs * (n_runs - 1) * (w @ w) / (hat**2).sum())

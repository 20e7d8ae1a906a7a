"""The `cv_results_` of a search in which some candidates have the first splits only."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning

from skcompare._fitting.evaluation import FitResult
from skcompare._utils.checks import PACKAGE_DIRECTORY
from skcompare._utils.typing import Array, FloatArray

#: For each candidate, its results on the splits that were evaluated.
type FitTable = Sequence[Sequence[FitResult]]

_MAX_LISTED_ERRORS = 10


class CvResultsBuilder:
    """Builds the columns of `GridSearchCV.cv_results_` from `fits` on up to `n_splits` splits.

    A metric that failed gets `error_score`, and a split that was not evaluated gets NaN.
    `score_ranges` has the minimum and the maximum score of the metrics for which those are known.
    """

    def __init__(
        self,
        fits: FitTable,
        n_splits: int,
        error_score: float,
        score_ranges: Mapping[str, tuple[float, float]],
    ) -> None:
        self._fits = fits
        self._score_ranges = score_ranges
        self._error_score = error_score
        self._counts = np.array([len(results) for results in fits])
        self._is_evaluated = np.arange(n_splits) < self._counts[:, None]
        has_failed = np.array([any(result.error for result in results) for results in fits])
        #: The candidates that a stopped one can be compared with.
        self._is_finisher = (self._counts == n_splits) & ~has_failed

    def build_results(
        self, candidate_params: list[dict[str, Any]], metrics: Mapping[str, str], has_train: bool
    ) -> dict[str, Any]:
        """Return `cv_results_`. `metrics` maps the suffix of each key to the name of its metric."""
        columns: dict[str, Any] = {}
        for name in ("fit_time", "score_time"):
            times = self._build_table(attrgetter(name))
            columns |= {
                f"mean_{name}": self._average(times),
                f"std_{name}": self._compute_sd(times),
            }
        columns |= _build_param_columns(candidate_params)
        columns["params"] = candidate_params
        for suffix, metric in metrics.items():
            columns |= self._build_score_columns("test", suffix, metric)
            if has_train:
                columns |= self._build_score_columns("train", suffix, metric)
        columns["n_splits_evaluated"] = self._counts
        return columns

    def _build_score_columns(self, subset: str, suffix: str, metric: str) -> dict[str, Array]:
        """Return the columns of `metric` on `subset`, which is "test" or "train"."""
        get_scores = attrgetter("scores" if subset == "test" else "train_scores")
        scores = self._build_table(lambda result: get_scores(result).get(metric, self._error_score))
        key = f"{subset}_{suffix}"
        columns = {f"split{index}_{key}": column for index, column in enumerate(scores.T)}
        means = self._estimate_means(scores, metric) if subset == "test" else self._average(scores)
        columns |= {f"mean_{key}": means, f"std_{key}": self._compute_sd(scores)}
        if subset == "test":
            # NaN ranks last, even behind a score of minus infinity.
            ranks = rankdata(-means, method="min", nan_policy="omit")
            last_rank = np.count_nonzero(~np.isnan(means)) + 1
            columns[f"rank_{key}"] = np.nan_to_num(ranks, nan=last_rank).astype(np.int32)
        return columns

    def _build_table(self, get_value: Callable[[FitResult], float]) -> FloatArray:
        """Return `get_value` of each fit, with shape (n_candidates, n_splits)."""
        table = np.full(self._is_evaluated.shape, np.nan)
        table[self._is_evaluated] = [get_value(fit) for results in self._fits for fit in results]
        return table

    def _average(self, table: FloatArray) -> FloatArray:
        """Return the mean of each row of `table` on its evaluated splits. NaN there propagates."""
        with np.errstate(invalid="ignore"):
            return np.where(self._is_evaluated, table, 0.0).sum(axis=1) / self._counts

    def _compute_sd(self, table: FloatArray) -> FloatArray:
        """Return the standard deviation of each row of `table` on its evaluated splits."""
        with np.errstate(invalid="ignore"):
            return np.sqrt(self._average((table - self._average(table)[:, None]) ** 2))

    def _estimate_means(self, scores: FloatArray, metric: str) -> FloatArray:
        """Return each candidate's mean of `scores` on all splits, which is estimated if it stopped.

        Splits vary in difficulty, so a plain mean of the first ones could exceed the best score.
        The estimate is the best mean, plus the difference to that candidate on the common splits,
        clipped to between the minimum of `metric` and the best mean.
        """
        means = self._average(scores)
        is_stopped = ~self._is_evaluated[:, -1]
        if not is_stopped.any():
            return means
        best = np.where(self._is_finisher, means, -np.inf).argmax()
        estimates = means[best] + self._average(scores - scores[best])
        min_score, _ = self._score_ranges.get(metric, (-np.inf, np.inf))
        # After rounding, a tie could select a stopped candidate that is listed before the best one.
        max_score = np.nextafter(means[best], -np.inf)
        return np.where(is_stopped, np.clip(estimates, min_score, max(max_score, min_score)), means)


def _build_param_columns(candidate_params: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """Return a masked array for each parameter, which masks the candidates that lack it."""
    columns: dict[str, Array] = {}
    for name in dict.fromkeys(name for params in candidate_params for name in params):
        values = {
            row: params[name] for row, params in enumerate(candidate_params) if name in params
        }
        dtype = np.dtype(object)
        with suppress(ValueError):  # Sequences of different lengths form no array.
            array = np.array(list(values.values()))
            if array.ndim == 1 and array.dtype.kind != "U":
                dtype = array.dtype
        column = np.ma.masked_all(len(candidate_params), dtype)
        for row, value in values.items():
            column[row] = value
        columns[f"param_{name}"] = column
    return columns


def report_failures(fits: FitTable, error_score: float | str) -> None:
    """Warn of the failures among `fits`, or raise ValueError if no estimator could be fitted.

    As in `GridSearchCV`, failed fits give a FitFailedWarning, and failed scores a UserWarning.
    """
    results = [result for results in fits for result in results]
    failed_fits = [result.error_cause for result in results if result.error_cause]
    errors = (result.error or result.train_error for result in results if not result.error_cause)
    failed_scores = [error for error in errors if error]
    remedy = "To debug, pass error_score='raise'."
    if len(failed_fits) == len(results):
        raise ValueError(f"All the {len(results)} fits failed. {remedy}{_list_errors(failed_fits)}")
    if failed_fits:
        message = (
            f"{len(failed_fits)} fits failed out of a total of {len(results)}, and have the score "
            f"{error_score}. {remedy}{_list_errors(failed_fits)}"
        )
        warnings.warn(message, FitFailedWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))
    if failed_scores:
        message = (
            f"Scoring failed or gave non-finite scores in {len(failed_scores)} of {len(results)} "
            f"fits.{_list_errors(failed_scores)}"
        )
        warnings.warn(message, UserWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))


def _list_errors(errors: Sequence[str]) -> str:
    """Return one line for each of the most common `errors`, each after a line break."""
    counts = Counter(errors).most_common(_MAX_LISTED_ERRORS)
    return "".join(f"\n- {count} of them: {error}" for error, count in counts)

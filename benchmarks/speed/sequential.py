"""Benchmarks of early stopping on real data, against cross-validation loops."""

from functools import partial
from itertools import combinations
from statistics import fmean, median

import numpy as np
from sklearn import ensemble, neural_network
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_score, cross_validate

import skcompare as skc
from benchmarks.calibration.populations import POPULATIONS
from benchmarks.calibration.real_learners import is_classification
from benchmarks.speed.timing import format_header, format_row, measure_seconds, time_call

_FOLDS = KFold(5, shuffle=True, random_state=0)
_REPEATS = RepeatedKFold(n_splits=5, n_repeats=5, random_state=0)


def split_population(population, n_samples):
    """Return (X, y) of `n_samples` samples drawn without replacement, and of all others."""
    X, y, *_ = POPULATIONS[population].load_dataset()
    drawn, remaining = np.split(np.random.default_rng(0).permutation(len(y)), [n_samples])
    return (X[drawn], y[drawn]), (X[remaining], y[remaining])


def _make_slow_models(y):
    """Return a forest, a booster and a neural network for the task of `y`."""
    estimator_type = "Classifier" if is_classification(y) else "Regressor"
    forest = getattr(ensemble, f"RandomForest{estimator_type}")
    booster = getattr(ensemble, f"HistGradientBoosting{estimator_type}")
    network = getattr(neural_network, f"MLP{estimator_type}")
    return {
        "forest": forest(40, min_samples_leaf=3, max_features=0.3, random_state=0),
        "booster": booster(max_iter=60, random_state=0),
        "network": network(
            hidden_layer_sizes=32, learning_rate_init=0.02, tol=0.01, random_state=0
        ),
    }


def run_stopping_benchmark():
    """Yield table rows that compare early stopping with a 5x5 `cross_validate` loop.

    If one model wins all 25 splits, the row also has the time relative to a single repeat.
    """
    yield format_header(
        "table", "pair", "verdict", "fits", "over the 5x5 loop", "time over one pass"
    )
    durations, loop_durations, single_repeat_ratios = [], [], []
    for population, scoring in [
        ("insurance", "roc_auc"),
        ("degrees", "accuracy"),
        ("injuries", "neg_log_loss"),
        ("hotels", "r2"),
    ]:
        (X, y), _ = split_population(population, 5000)
        for pair in combinations(_make_slow_models(y).items(), 2):
            models = dict(pair)
            call = partial(skc.compare, models, X, y, scoring=scoring, progress=False)
            result, duration = time_call(call)
            scores, loop_duration = time_call(partial(_score_five_repeats, models, X, y, scoring))
            durations.append(duration)
            loop_durations.append(loop_duration)
            ratio_text = ""
            if abs(np.sign(np.subtract(*scores)).mean()) == 1:
                single_repeat = partial(_score_single_repeat, models, X, y, scoring)
                single_repeat_ratios.append(
                    median(measure_seconds(call) / measure_seconds(single_repeat) for _ in range(3))
                )
                ratio_text = f"{single_repeat_ratios[-1]:.2f}"
            values = f"{population}, {scoring}", " and ".join(models), result.verdict
            yield format_row(
                *values, sum(result.n_fits.values()), f"{loop_duration / duration:.1f}x", ratio_text
            )
    yield format_row(
        "all",
        "",
        "",
        "",
        f"{sum(loop_durations) / sum(durations):.1f}x",
        f"{fmean(single_repeat_ratios):.2f}",
    )


def _score_five_repeats(models, X, y, scoring):
    """Return each model's scores on 5 repeats of 5 folds."""
    results = (
        cross_validate(model, X, y, cv=_REPEATS, scoring=scoring) for model in models.values()
    )
    return [result["test_score"] for result in results]


def _score_single_repeat(models, X, y, scoring):
    """Return each model's scores on one repeat of 5 folds."""
    return [cross_val_score(model, X, y, cv=_FOLDS, scoring=scoring) for model in models.values()]

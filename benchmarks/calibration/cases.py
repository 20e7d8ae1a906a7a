"""Scenarios for per-case scores, parameterized metrics, per-model intervals and curves."""

from functools import partial

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.model_selection import StratifiedKFold

import skcompare as skc
from benchmarks.calibration.learners import Ridge
from benchmarks.calibration.processes import PROCESSES_BY_NAME
from benchmarks.calibration.refit_trials import RefitTrial
from benchmarks.calibration.scenarios import Scenario
from skcompare import metrics


def _get_outcome(result):
    """Return the estimates and intervals of the difference and of the first model's score."""
    summary = result.summary()[result.models[0]]
    return {
        "estimate": (result.difference, *result.interval),
        "per_model": (summary.mean, *summary.interval),
    }


def _make_scenario(name, trial, **options):
    """Create the scenario `name`, which runs `trial` with `options`."""
    return Scenario(name, partial(trial, **options))


# Scores by case


def _simulate_cases(rng, n, draw_scores, group_size=1, n_runs=1, run_sd=0.0, metric=None):
    """Compare two models on `n` groups of cases, with a random effect per model and group.

    The difficulty of a case is common to both models. `draw_scores` maps latent skill to scores.
    """
    groups = np.arange(n).repeat(group_size)
    group_effects = 0.5 * rng.normal(size=(2, n, 1))[:, groups]
    skill = (
        rng.normal(size=(len(groups), 1)) + group_effects + run_sd * rng.normal(size=(2, 1, n_runs))
    )
    a, b = draw_scores(rng, skill + np.reshape([0.1, 0], (2, 1, 1)))
    return _get_outcome(skc.compare_cases({"a": a, "b": b}, groups=groups, metric=metric))


def _draw_binary(rng, skill):
    """Draw binary scores whose success probability increases with `skill`."""
    return 1.0 * (rng.random(skill.shape) < expit(1 + 1.5 * skill))


def _draw_dice(rng, skill):
    """Draw Dice scores near 0.9, with occasional zeros for an undetected structure."""
    is_detected = rng.random(skill.shape) < expit(3.5 + skill)
    return is_detected * expit(2 + 0.4 * skill + 0.2 * rng.normal(size=skill.shape))


def _draw_grades(rng, skill):
    """Round `skill` to grades from 1 to 5."""
    return np.clip(np.round(4.2 + skill), 1, 5)


def _draw_reciprocal_ranks(rng, skill):
    """Draw reciprocals of geometrically distributed ranks."""
    return 1 / rng.geometric(expit(skill))


CASES = [
    _make_scenario("right or wrong, 50 cases", _simulate_cases, n=50, draw_scores=_draw_binary),
    _make_scenario(
        "right or wrong, 1,000 cases", _simulate_cases, n=1000, draw_scores=_draw_binary
    ),
    _make_scenario(
        "right or wrong, 30 groups of 10",
        _simulate_cases,
        n=30,
        draw_scores=_draw_binary,
        group_size=10,
    ),
    _make_scenario(
        "right or wrong, 200 cases, 2 samples",
        _simulate_cases,
        n=200,
        draw_scores=_draw_binary,
        n_runs=2,
    ),
    _make_scenario(
        "right or wrong, 200 cases, 8 samples",
        _simulate_cases,
        n=200,
        draw_scores=_draw_binary,
        n_runs=8,
    ),
    _make_scenario("Dice, 30 cases", _simulate_cases, n=30, draw_scores=_draw_dice),
    _make_scenario("Dice, 300 cases", _simulate_cases, n=300, draw_scores=_draw_dice),
    _make_scenario(
        "Dice by name, 30 cases", _simulate_cases, n=30, draw_scores=_draw_dice, metric="dice"
    ),
    _make_scenario(
        "Dice by name, 300 cases", _simulate_cases, n=300, draw_scores=_draw_dice, metric="dice"
    ),
    _make_scenario(
        "Dice, 40 patients of 8 scans", _simulate_cases, n=40, draw_scores=_draw_dice, group_size=8
    ),
    _make_scenario(
        "Dice, 300 cases, 3 training runs",
        _simulate_cases,
        n=300,
        draw_scores=_draw_dice,
        n_runs=3,
        run_sd=0.1,
    ),
    _make_scenario("grades from 1 to 5, 40 cases", _simulate_cases, n=40, draw_scores=_draw_grades),
    _make_scenario(
        "reciprocal rank, 50 queries", _simulate_cases, n=50, draw_scores=_draw_reciprocal_ranks
    ),
]


def _simulate_incomplete_runs(rng, fractions, draw_scores, run_sd, n_cases=500):
    """Compare a log in which run j of each model has `fractions[j]` of the cases, at random."""
    shape = 2, n_cases, len(fractions)
    skill = rng.normal(size=(n_cases, 1)) + 0.5 * rng.normal(size=(2, n_cases, 1))
    scores = draw_scores(rng, skill + run_sd * rng.normal(size=(2, 1, len(fractions))))
    is_present = rng.random(shape) < fractions
    is_present[..., 0] |= ~is_present.any(axis=2)
    log = dict(zip(["model", "case", "run"], np.nonzero(is_present), strict=True))
    log["score"] = scores[is_present]
    return _get_outcome(
        skc.compare_cases(log, case="case", model="model", run="run", metric="score")
    )


def _add_noise(rng, skill):
    """Draw continuous scores as `skill` plus Gaussian noise."""
    return skill + 0.5 * rng.normal(size=skill.shape)


INCOMPLETE_RUNS = [
    _make_scenario(
        name, _simulate_incomplete_runs, fractions=fractions, draw_scores=draw_scores, run_sd=run_sd
    )
    for name, fractions, draw_scores, run_sd in [
        ("3 complete runs", [1] * 3, _add_noise, 0.3),
        ("3 runs, 0.1% of rows missing", [0.999] * 3, _add_noise, 0.3),
        ("3 runs, 30% of rows missing", [0.7] * 3, _add_noise, 0.3),
        ("3 runs, the last on 30% of cases", [1, 1, 0.3], _add_noise, 0.3),
        ("2 runs, the last on 30% of cases", [1, 0.3], _add_noise, 0.3),
        ("3 complete runs, and 5 on 2% of cases", [1] * 3 + [0.02] * 5, _add_noise, 0.3),
        ("8 runs, on 100% to 12% of cases", np.arange(8, 0, -1) / 8, _add_noise, 0.3),
        ("5 runs with little variance, 30% of rows missing", [0.7] * 5, _add_noise, 0.03),
        ("Dice, 3 runs, 10% of rows missing", [0.9] * 3, _draw_dice, 0.1),
        ("right or wrong, 1 to 8 independent samples", np.arange(8, 0, -1) / 8, _draw_binary, 0),
    ]
]


# Metrics

_CLASS_SEPARATION = 1.5


def _draw_risks(rng, n, prevalence):
    """Draw `y` and the risks of two equal, calibrated models with binormal scores."""
    y = 1 * (rng.random(n) < prevalence)
    y[:10] = np.arange(10) < 5
    shared, *model_noise = rng.normal(size=(3, n))
    scores = _CLASS_SEPARATION * y + 0.8 * shared + 0.6 * np.array(model_noise)
    return y, dict(
        zip(
            "ab",
            expit(logit(prevalence) + _CLASS_SEPARATION * (scores - _CLASS_SEPARATION / 2)),
            strict=True,
        )
    )


def _simulate_risks(rng, n, prevalence, scoring):
    """Compare two equal risk models by `scoring`."""
    return _get_outcome(skc.compare_predictions(*_draw_risks(rng, n, prevalence), scoring=scoring))


def _simulate_profit(rng, n):
    """Compare two equal models by a profit that depends on a skewed per-sample amount."""
    y, risks = _draw_risks(rng, n, 0.1)
    scoring = metrics.by_row(
        lambda y, flagged, amount: flagged * (y * amount - 5), amount=rng.lognormal(3, 1, n)
    )
    flags = {model: 1 * (y_prob > 0.2) for model, y_prob in risks.items()}
    return _get_outcome(skc.compare_predictions(y, flags, scoring=scoring))


def _simulate_quantiles(rng, n):
    """Compare two equal forecasts of the 0.9 quantile by pinball loss."""
    scale = rng.lognormal(0, 0.5, n)
    forecasts = -np.log(0.1) * scale * rng.lognormal(0, 0.3, (2, n))
    options = {"scoring": metrics.pinball(0.9)}
    return _get_outcome(
        skc.compare_predictions(rng.exponential(scale), dict(enumerate(forecasts)), **options)
    )


def _draw_survival(rng, hazard, mean_follow_up):
    """Draw right-censored exponential survival times for the log hazards `hazard`."""
    times, censoring_times = (
        rng.exponential(np.exp(-hazard)),
        rng.exponential(mean_follow_up, len(hazard)),
    )
    return np.asarray(
        np.rec.fromarrays([times < censoring_times, np.minimum(times, censoring_times).round(2)])
    )


def _simulate_concordance(rng, n, mean_follow_up):
    """Compare two equal risk scores by the C-index."""
    hazard, *noise = rng.normal(size=(3, n))
    y = _draw_survival(rng, hazard, mean_follow_up)
    return _get_outcome(skc.compare_predictions(y, dict(enumerate(hazard + 0.7 * np.array(noise)))))


def _simulate_multilabel(rng, n):
    """Compare two equal multilabel classifiers by macro F1."""
    y = rng.random((n, 8)) < np.geomspace(0.04, 0.5, 8)
    labels = y ^ (rng.random((2, n, 8)) < np.where(y, 0.3, 0.03))
    return _get_outcome(skc.compare_predictions(y, dict(enumerate(labels)), scoring="f1_macro"))


class _HazardRidge(Ridge):
    """Ridge regression on the martingale residuals of a constant-hazard model."""

    def fit(self, X, y):
        """Fit the model to a structured array `y` of events and times, and return self."""
        event, time = (y[field] for field in y.dtype.names)
        return super().fit(X, event - time * event.sum() / time.sum())


def _simulate_cross_validated_concordance(rng, n):
    """Cross-validate two equal survival models, and compare them by the C-index."""
    hazard = rng.normal(size=n)
    X = 0.4 * hazard[:, None, None] + rng.normal(size=(n, 2, 5))
    return _get_outcome(
        skc.compare([_HazardRidge(0), _HazardRidge(1)], X, _draw_survival(rng, hazard, 1.0))
    )


def _simulate_cross_validation(rng, process, **options):
    """Cross-validate two equal models on the data-generating process named `process`."""
    return _get_outcome(RefitTrial(PROCESSES_BY_NAME[process], rng).run_comparison(**options))


_CLINICAL_METRICS = {
    "net benefit at 0.2": metrics.net_benefit(0.2),
    "sensitivity at 0.9": metrics.sensitivity_at(0.9),
    "partial AUC to 0.1": metrics.partial_auc(0.1),
}
METRICS = [
    *(
        _make_scenario(
            f"{name}, {n:,} rows, {prevalence:.0%} positive",
            _simulate_risks,
            n=n,
            prevalence=prevalence,
            scoring=scoring,
        )
        for name, scoring in _CLINICAL_METRICS.items()
        for n, prevalence in [(100, 0.5), (300, 0.1), (2000, 0.2)]
    ),
    *(_make_scenario(f"profit by amount, {n:,} rows", _simulate_profit, n=n) for n in (300, 5000)),
    *(
        _make_scenario(f"pinball loss at 0.9, {n:,} rows", _simulate_quantiles, n=n)
        for n in (100, 1000)
    ),
    _make_scenario(
        "C-index, 60 rows, half censored", _simulate_concordance, n=60, mean_follow_up=1
    ),
    _make_scenario(
        "C-index, 500 rows, most censored", _simulate_concordance, n=500, mean_follow_up=0.1
    ),
    _make_scenario("macro F1 of 8 labels, 300 rows", _simulate_multilabel, n=300),
    *(
        _make_scenario(
            f"cross-validated {name}, 300 rows",
            _simulate_cross_validation,
            process="LDA, AUC",
            scoring=scoring,
        )
        for name, scoring in _CLINICAL_METRICS.items()
    ),
    _make_scenario(
        "cross-validated C-index, 300 rows", _simulate_cross_validated_concordance, n=300
    ),
    *(
        _make_scenario(
            f"cross-validated {process}, 300 rows", _simulate_cross_validation, process=process
        )
        for process in ("LDA, accuracy", "LDA, AUC, 12% positives", "1-NN, accuracy", "ridge, MSE")
    ),
]


# Curves


def _compute_true_curve(curve_type, x, prevalence):
    """Evaluate the population curve of the models of `_draw_risks` at `x`."""
    if curve_type == "roc":
        return norm.sf(norm.isf(x) - _CLASS_SEPARATION)
    if curve_type == "precision_recall":
        false_positives = (1 - prevalence) * norm.sf(norm.isf(x) + _CLASS_SEPARATION)
        return prevalence * x / (prevalence * x + false_positives)
    if curve_type == "calibration":
        return x
    threshold = (logit(x) - logit(prevalence)) / _CLASS_SEPARATION + _CLASS_SEPARATION / 2
    return prevalence * norm.sf(threshold - _CLASS_SEPARATION) - (1 - prevalence) * norm.sf(
        threshold
    ) * x / (1 - x)


def _simulate_bands(rng, curve_type, n, prevalence, has_folds):
    """Return the fractions of points at which the confidence bands cover the true curves."""
    cv = StratifiedKFold(5, shuffle=True, random_state=0) if has_folds else None
    result = skc.compare_predictions(*_draw_risks(rng, n, prevalence), scoring="roc_auc", cv=cv)
    curves = result._compute_curves(curve_type, result._get_metric_comparison(None), None, 2)

    def compute_coverage(band, true_curve):
        return np.mean(
            ((band.low <= true_curve) & (true_curve <= band.high))[np.isfinite(band.low)]
        )

    model_band = curves.by_model["a"]
    outcomes = {
        "own band": compute_coverage(
            model_band, _compute_true_curve(curve_type, curves.x, prevalence)
        ),
        "band of the difference": compute_coverage(curves.difference, 0),
        "half-width": np.nanmean(model_band.high - model_band.low) / 2,
    }
    for name, by_model in curves.statistics.items():
        outcomes[name] = by_model["a"].low <= (name == "slope") <= by_model["a"].high
    return outcomes


CURVES = [
    _make_scenario(
        f"{curve_type}, {n:,} rows, {prevalence:.0%} positive" + ", 5 folds" * has_folds,
        _simulate_bands,
        curve_type=curve_type,
        n=n,
        prevalence=prevalence,
        has_folds=has_folds,
    )
    for curve_type in ("roc", "precision_recall", "calibration", "decision")
    for n, prevalence, has_folds in [(200, 0.3, False), (2000, 0.1, False), (500, 0.3, True)]
]

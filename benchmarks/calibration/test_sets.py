"""Predictions of two models whose true difference is zero, the margin, or a known effect.

Each `draw_` function takes a random generator, and returns the arguments of `compare_predictions`.
`n` is the number of independent units: groups if there are any, or else samples.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from sklearn.metrics import make_scorer


def _make_arguments(y, a, b, **options):
    """Return the arguments of `compare_predictions` for the predictions `a` and `b`."""
    return {"y_true": y, "predictions": {"a": a, "b": b}, **options}


def _draw_predictions(rng, y, accuracy, n_classes=2):
    """Draw labels that equal `y` with probability `accuracy`, and else a random other class."""
    wrong_labels = (y + rng.integers(1, n_classes, len(y))) % n_classes
    return np.where(rng.random(len(y)) < accuracy, y, wrong_labels)


def draw_labels(rng, n, scoring="accuracy", n_classes=2, group_size=1, effect=0.0, **options):
    """Draw labels in groups of mean size `group_size`, with an accuracy per model and group."""
    groups = np.repeat(np.arange(n), rng.integers(1, 2 * group_size, n))
    proportions = 1 / np.arange(1, n_classes + 1)
    y = rng.choice(n_classes, n, p=proportions / proportions.sum())[groups]
    accuracies = rng.beta(3, 1, (2, n))[:, groups]
    accuracies[1] *= 1 - effect
    a, b = (_draw_predictions(rng, y, accuracy, n_classes) for accuracy in accuracies)
    return _make_arguments(y, a, b, scoring=scoring, groups=groups, **options)


def draw_scores(rng, n_positive, n_negative, scoring="roc_auc", group_size=1, effect=0.0):
    """Draw correlated decision scores for `n_positive` and `n_negative` single-class groups."""
    groups = np.arange(n_positive + n_negative).repeat(group_size)
    y = 1 * (groups < n_positive)
    shared, *model_noise = rng.normal(size=(3, groups[-1] + 1))[:, groups]
    a, b = 1.5 * y + 0.7 * shared + model_noise + 0.7 * rng.normal(size=(2, len(y)))
    return _make_arguments(y, a, b - effect * y, scoring=scoring, groups=groups)


def draw_mixed_group_scores(rng, n):
    """Draw decision scores for groups with both classes, and a separation per model and group."""
    groups = np.repeat(np.arange(n), rng.integers(2, 15, n))
    y = rng.integers(2, size=len(groups))
    a, b = rng.normal(1.5, 1, (2, n))[:, groups] * y + rng.normal(size=(2, len(y)))
    return _make_arguments(y, a, b, scoring="roc_auc", groups=groups)


def draw_operating_points(rng, n, scoring, rates):
    """Draw labels from each model's (true positive, false positive) `rates`, at 30% prevalence."""
    y = 1 * (rng.random(n) < 0.3)
    a, b = (1 * (rng.random(n) < np.where(y, *pair)) for pair in rates)
    return _make_arguments(y, a, b, scoring=scoring)


def draw_regression(rng, n, scoring, draw_errors_a, draw_errors_b, effect=0.0):
    """Draw regression predictions, scaling the errors of the second model by `1 + effect`."""
    y = rng.normal(size=n)
    return _make_arguments(
        y, y + draw_errors_a(rng, n), y + (1 + effect) * draw_errors_b(rng, n), scoring=scoring
    )


def _draw_student_t(rng, n):
    """Draw `n` heavy-tailed errors from a t distribution with 3 degrees of freedom."""
    return rng.standard_t(3, n)


def _draw_normal(rng, n):
    """Draw `n` standard normal errors."""
    return rng.normal(size=n)


def _draw_laplace(rng, n):
    """Draw `n` Laplace errors with unit variance."""
    return rng.laplace(scale=0.5**0.5, size=n)


def draw_forecasts(rng, n, horizon):
    """Draw forecasts whose errors are a moving sum over `horizon` steps."""
    y, *noise = lfilter(np.ones(horizon), 1, rng.normal(size=(3, n + horizon)))[:, horizon:]
    return _make_arguments(y, *(y + noise), scoring="neg_mean_squared_error", horizon=horizon)


def draw_training_runs(rng, n, run_counts, run_sd, effect=0.0):
    """Draw labels for `run_counts` training runs, with accuracies that vary by sample and run."""
    y = rng.integers(2, size=n)
    models = [
        {run: _draw_predictions(rng, y, accuracy + rng.normal(0, run_sd)) for run in range(n_runs)}
        for n_runs, accuracy in zip(
            run_counts, [[0.4], [0.4 - effect]] + 0.5 * rng.beta(2, 1, (2, n)), strict=True
        )
    ]
    return _make_arguments(y, *models)


def draw_subgroups(rng, n, scoring):
    """Draw class labels in four subgroups of unequal size."""
    return draw_labels(rng, n, scoring, by=rng.choice(4, n, p=[0.6, 0.2, 0.15, 0.05]))


def draw_at_margin(rng, n, scoring, margin, loss_rate, win_rate=0.0, positives_only=False):
    """Draw labels for which the second model has an accuracy of 0.9.

    The fractions of samples on which only the first model is wrong, and only the first is correct,
    are `loss_rate` and `win_rate`. With `positives_only`, its extra errors affect only positives.
    """
    y, uniform = 1 * (rng.random(n) < 0.3), rng.random(n)
    is_affected = y if positives_only else 1
    a = y ^ ((win_rate < uniform) & (uniform < 0.1 + loss_rate * is_affected))
    return _make_arguments(y, a, y ^ (uniform < 0.1), scoring=scoring, margin=margin)


def draw_large_groups(rng, n, group_size, scoring="accuracy", n_classes=4, effect=0.02):
    """Draw labels in large groups that differ in difficulty, such as the subjects of an exam."""
    groups = np.arange(n).repeat(group_size)
    y, accuracies = rng.integers(n_classes, size=len(groups)), rng.uniform(0.5, 0.85, n)[groups]
    a, b = (_draw_predictions(rng, y, accuracies + offset, n_classes) for offset in (effect, 0))
    return _make_arguments(y, a, b, scoring=scoring, groups=groups)


def draw_many_classes(rng, n, scoring, is_imbalanced=False):
    """Draw the labels of two accurate models on 14 classes."""
    proportions = 1 / np.arange(1, 15) ** (1.5 * is_imbalanced)
    y = rng.choice(14, n, p=proportions / proportions.sum())
    a, b = (_draw_predictions(rng, y, accuracy, 14) for accuracy in (0.965, 0.945))
    return _make_arguments(y, a, b, scoring=scoring)


def draw_discordant_groups(rng, n, loss_rate, win_rate=0.0, is_first_better=False, **options):
    """Draw groups of 5 samples, each of which a model predicts all correctly or all wrongly.

    `loss_rate` and `win_rate` are as in `draw_at_margin`. `is_first_better` swaps the models.
    """
    groups = np.arange(n).repeat(5)
    y, uniform = rng.integers(2, size=len(groups)), rng.random(n)[groups]
    a, b = y ^ ((win_rate < uniform) & (uniform < 0.1 + loss_rate)), y ^ (uniform < 0.1)
    return _make_arguments(y, *((b, a) if is_first_better else (a, b)), groups=groups, **options)


def draw_crossed_subgroups(
    rng, n, n_subgroups, sign=1, interaction=0.0, scoring="neg_mean_absolute_error"
):
    """Draw groups that span all subgroups, with group effects that alternate if `sign` is -1."""
    groups, by = np.arange(n).repeat(4 * n_subgroups), np.tile(np.arange(n_subgroups), 4 * n)
    y, group_effect = (
        rng.normal(size=len(by)),
        rng.uniform(-0.5, 0.5, n)[groups] * float(sign) ** by,
    )
    noise = rng.normal(1, 0.1, (2, len(by)))
    a = y + noise[0] + group_effect + interaction * (by == 0)
    return _make_arguments(y, a, y + noise[1], scoring=scoring, groups=groups, by=by)


def _make_custom_scorer(function):
    """Wrap 100 times `function` in a scorer that the library does not recognize."""
    return make_scorer(lambda y, y_pred: 100 * function(y, y_pred))


_CUSTOM_PRECISION = _make_custom_scorer(lambda y, y_pred: y @ y_pred / max(y_pred.sum(), 1))
_CUSTOM_ACCURACY = _make_custom_scorer(lambda y, y_pred: np.mean(y == y_pred))
_EQUAL_PRECISION = [(0.9, 0.18), (0.2, 0.04)]
# Both operating points have an F1 of 2/3.
_EQUAL_F1 = [(0.9, 12 / 35), (0.55, 3 / 70)]
_MSE = "neg_mean_squared_error"

EQUAL = {
    "accuracy, 50 rows": partial(draw_labels, n=50),
    "accuracy, 1,000 rows": partial(draw_labels, n=1000),
    "accuracy, 8 groups": partial(draw_labels, n=8, group_size=6),
    "accuracy, 12 groups": partial(draw_labels, n=12, group_size=6),
    "accuracy, 200 groups": partial(draw_labels, n=200, group_size=6),
    "macro sensitivity, 5 classes, 40 groups": partial(
        draw_labels, n=40, scoring="sensitivity_macro", n_classes=5, group_size=6
    ),
    "macro F1, 14 classes, 200 rows": partial(draw_labels, n=200, scoring="f1_macro", n_classes=14),
    "quadratic kappa, 100 rows": partial(
        draw_labels, n=100, scoring="cohen_kappa_quadratic", n_classes=5
    ),
    "F1 at other thresholds, 100 rows": partial(
        draw_operating_points, n=100, scoring="f1", rates=_EQUAL_F1
    ),
    "precision at other thresholds, 300 rows": partial(
        draw_operating_points, n=300, scoring="precision", rates=_EQUAL_PRECISION
    ),
    "the same, by a scorer of one's own": partial(
        draw_operating_points, n=300, scoring=_CUSTOM_PRECISION, rates=_EQUAL_PRECISION
    ),
    "AUC, 4 + 4 rows": partial(draw_scores, n_positive=4, n_negative=4),
    "AUC, 10 + 10 rows": partial(draw_scores, n_positive=10, n_negative=10),
    "AUC, 15 + 30 rows": partial(draw_scores, n_positive=15, n_negative=30),
    "AUC, 5 + 95 rows": partial(draw_scores, n_positive=5, n_negative=95),
    "AUC, 15 + 285 rows": partial(draw_scores, n_positive=15, n_negative=285),
    "AUC, 50 + 950 rows": partial(draw_scores, n_positive=50, n_negative=950),
    "AUC, 25 + 25 groups": partial(draw_scores, n_positive=25, n_negative=25, group_size=6),
    "AUC, 12 groups with both classes": partial(draw_mixed_group_scores, n=12),
    "AUC, 50 groups with both classes": partial(draw_mixed_group_scores, n=50),
    "average precision, 15 + 285 rows": partial(
        draw_scores, n_positive=15, n_negative=285, scoring="average_precision"
    ),
    "MSE, heavy tails, 50 rows": partial(
        draw_regression,
        n=50,
        scoring=_MSE,
        draw_errors_a=_draw_student_t,
        draw_errors_b=_draw_student_t,
    ),
    "MSE, unlike tails, 100 rows": partial(
        draw_regression,
        n=100,
        scoring=_MSE,
        draw_errors_a=_draw_normal,
        draw_errors_b=_draw_laplace,
    ),
    "R², 50 rows": partial(
        draw_regression, n=50, scoring="r2", draw_errors_a=_draw_normal, draw_errors_b=_draw_normal
    ),
    "forecasts 4 steps ahead, 200 rows": partial(draw_forecasts, n=200, horizon=4),
    "3 runs each, 2,000 rows": partial(draw_training_runs, n=2000, run_counts=(3, 3), run_sd=0.04),
    "5 runs each, 200 rows": partial(draw_training_runs, n=200, run_counts=(5, 5), run_sd=0.02),
    "3 runs against 10, 2,000 rows": partial(
        draw_training_runs, n=2000, run_counts=(3, 10), run_sd=0.04
    ),
}

#: For some scenarios of `EQUAL`, the `effect` in favor of the first model.
EFFECTS = {
    "accuracy, 50 rows": 0.3,
    "accuracy, 1,000 rows": 0.06,
    "accuracy, 12 groups": 0.3,
    "macro sensitivity, 5 classes, 40 groups": 0.25,
    "macro F1, 14 classes, 200 rows": 0.15,
    "AUC, 10 + 10 rows": 1.5,
    "AUC, 15 + 30 rows": 1.2,
    "AUC, 15 + 285 rows": 1.0,
    "AUC, 50 + 950 rows": 0.55,
    "average precision, 15 + 285 rows": 1.2,
    "MSE, heavy tails, 50 rows": 0.8,
    "MSE, unlike tails, 100 rows": 0.35,
    "R², 50 rows": 0.4,
    "3 runs each, 2,000 rows": 0.1,
    "5 runs each, 200 rows": 0.08,
}

#: The first model is better. All but the last three scenarios have many discordant pairs.
GUARDED = {
    "accuracy, 57 groups of 200": partial(draw_large_groups, n=57, group_size=200),
    "accuracy, 20 groups of 50": partial(draw_large_groups, n=20, group_size=50, effect=0.05),
    "accuracy, 8 groups of 200": partial(draw_large_groups, n=8, group_size=200, effect=0.05),
    "macro F1, 14 classes, 57 groups of 200": partial(
        draw_large_groups, n=57, group_size=200, scoring="f1_macro", n_classes=14
    ),
    **{
        f"macro {name}, 14{' uneven' * is_imbalanced} classes, 1,540 rows": partial(
            draw_many_classes, n=1540, scoring=f"{name.lower()}_macro", is_imbalanced=is_imbalanced
        )
        for name in ("specificity", "F1")
        for is_imbalanced in (False, True)
    },
    **{
        f"accuracy, {fraction:.0%} of 200 groups lost": partial(
            draw_discordant_groups, n=200, loss_rate=fraction, is_first_better=True
        )
        for fraction in (0.08, 0.05, 0.01)
    },
}

INTERACTIONS = {
    "MAE, 40 groups in both subgroups": partial(
        draw_crossed_subgroups, n=40, n_subgroups=2, interaction=0.04
    ),
    "MAE, 12 groups in all 4 subgroups": partial(
        draw_crossed_subgroups, n=12, n_subgroups=4, interaction=0.08
    ),
}

SLICES = {
    "MAE, 40 groups in both subgroups": partial(draw_crossed_subgroups, n=40, n_subgroups=2),
    "the same, with opposite errors": partial(draw_crossed_subgroups, n=40, n_subgroups=2, sign=-1),
    "MAE, 12 groups in all 4 subgroups": partial(
        draw_crossed_subgroups, n=12, n_subgroups=4, sign=-1
    ),
    "sensitivity of any of 14 classes, 500 rows": partial(
        draw_labels, n=500, scoring="sensitivity_macro", n_classes=14, per_class=True
    ),
    "F1 of any of 14 classes, 500 rows": partial(
        draw_labels, n=500, scoring="f1_macro", n_classes=14, per_class=True
    ),
    "accuracy in any of 4 subgroups, 400 rows": partial(draw_subgroups, n=400, scoring="accuracy"),
    "F1 in any of 4 subgroups, 400 rows": partial(draw_subgroups, n=400, scoring="f1"),
}

AT_MARGIN = {
    "accuracy, 0.5 points behind, 200 rows": partial(
        draw_at_margin, n=200, scoring="accuracy", margin=0.005, loss_rate=0.005
    ),
    "accuracy, 2 points behind, 200 rows": partial(
        draw_at_margin, n=200, scoring="accuracy", margin=0.02, loss_rate=0.02
    ),
    "the same, by a scorer of one's own": partial(
        draw_at_margin, n=200, scoring=_CUSTOM_ACCURACY, margin=2, loss_rate=0.02
    ),
    "accuracy, wins and losses, 1,000 rows": partial(
        draw_at_margin, n=1000, scoring="accuracy", margin=0.01, loss_rate=0.03, win_rate=0.02
    ),
    "balanced accuracy, losses on positives, 300 rows": partial(
        draw_at_margin,
        n=300,
        scoring="balanced_accuracy",
        margin=0.02,
        loss_rate=0.04,
        positives_only=True,
    ),
    "balanced accuracy, wins and losses, 300 rows": partial(
        draw_at_margin,
        n=300,
        scoring="balanced_accuracy",
        margin=0.02,
        loss_rate=0.03,
        win_rate=0.01,
    ),
    "balanced accuracy, losses on positives, 1,000 rows": partial(
        draw_at_margin,
        n=1000,
        scoring="balanced_accuracy",
        margin=0.025,
        loss_rate=0.05,
        positives_only=True,
    ),
    **{
        f"accuracy, {fraction:.0%} of 200 groups lost": partial(
            draw_discordant_groups, n=200, loss_rate=fraction, margin=fraction
        )
        for fraction in (0.02, 0.05, 0.08)
    },
    "accuracy, groups won and lost, 200 groups": partial(
        draw_discordant_groups, n=200, loss_rate=0.05, win_rate=0.02, margin=0.03
    ),
    "accuracy, 57 groups of 200": lambda rng: (
        draw_large_groups(rng, 57, 200, effect=-0.02) | {"margin": 0.02}
    ),
}

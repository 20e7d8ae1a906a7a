"""Trials that need no fits: test set predictions, multiple data sets, and training runs.

Each `simulate_` function draws one data set from `rng`, and returns its outcomes by table column.
`make_arguments` is a function from `test_sets`.
"""

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

import skcompare as skc
from benchmarks.calibration.scenarios import ALPHA, get_pair_outcome, get_rank_outcome

_NAMED_TESTS = {
    "permutation": {"test": "permutation"},
    "percentile": {"test": "bootstrap"},
    "BCa": {"test": "bootstrap", "method": "bca"},
    "DeLong": {"test": "delong"},
}


def _compare(make_arguments, rng, **options):
    """Call `compare_predictions` on arguments drawn by `make_arguments`."""
    arguments = make_arguments(rng)
    while not np.ptp(arguments["y_true"]):  # Most metrics need two classes.
        arguments = make_arguments(rng)
    # A custom scorer is called for every resample, so fewer resamples are affordable.
    n_resamples = 79 if callable(arguments.get("scoring")) else 399
    seed = int(rng.integers(2**31))
    return skc.compare_predictions(
        **arguments, **options, n_resamples=n_resamples, random_state=seed
    )


def simulate_rejection(make_arguments, rng):
    """Return whether the default test rejects the null hypothesis."""
    return {"default": _compare(make_arguments, rng).pvalue <= ALPHA}


def simulate_named_tests(make_arguments, rng):
    """Return whether each applicable named test rejects the null hypothesis."""
    result, outcomes = _compare(make_arguments, rng), {}
    for column, options in _NAMED_TESTS.items():
        if column != "DeLong" or result.metrics == ("roc_auc",):
            outcomes[column] = result.retest(**options).pvalue <= ALPHA
    return outcomes


def simulate_power(make_arguments, rng):
    """Return the outcomes for the power and the coverage of the default test."""
    return get_pair_outcome(_compare(make_arguments, rng).pair())


def simulate_width_ratio(make_arguments, rng):
    """Return power and coverage outcomes, and the width relative to a nonzero paired t interval."""
    result = _compare(make_arguments, rng)
    outcomes, t_width = (
        get_pair_outcome(result.pair()),
        np.ptp(result.retest(test="paired_t").interval),
    )
    return outcomes | ({"over the plain t": np.ptp(result.interval) / t_width} if t_width else {})


def simulate_interaction_power(make_arguments, rng):
    """Return whether the test of the model-by-subgroup interaction is significant."""
    return {"power": _compare(make_arguments, rng).interaction().pvalue <= ALPHA}


def simulate_slices(make_arguments, rng):
    """Return whether any slice, and whether the interaction, is statistically significant."""
    result = _compare(make_arguments, rng)
    exported = result.to_dict()["metrics"][result.metrics[0]]
    outcomes = {
        "any part": any(pair["verdict"] != "inconclusive" for pair in exported["pairs"][1:])
    }
    if exported["interactions"]:
        outcomes["interaction"] = result.interaction().pvalue <= ALPHA
    return outcomes


def simulate_margin_test(make_arguments, rng):
    """Return whether the first model is declared non-inferior, and whether equivalent."""
    pair = _compare(make_arguments, rng).pair()
    return {"not worse": pair.not_worse, "equivalent": pair.verdict == "equivalent"}


def simulate_datasets(n_datasets, n_models, n_better, rng):
    """Return whether `compare_datasets` finds a difference between any two equal models.

    The scores are rounded and heteroscedastic. All models but the first `n_better` are equal.
    """
    difficulty, noise_scale = (
        rng.uniform(0.6, 0.9, (n_datasets, 1)),
        rng.lognormal(-4, 0.7, (n_datasets, 1)),
    )
    table = difficulty + noise_scale * rng.standard_t(4, (n_datasets, n_models))
    table[:, :n_better] += 0.1
    result = skc.compare_datasets(table.round(2))
    models = result.models[n_better:]
    pairs = (result.pair(a, b) for i, a in enumerate(models) for b in models[:i])
    return {"default": any(pair.verdict != "inconclusive" for pair in pairs)}


def simulate_datasets_margin_test(n_datasets, fraction, noise_sd, rng):
    """Return the margin verdicts for a mean deficit of 0.02 on a `fraction` of the data sets.

    The mean is over all data sets, and equals the margin.
    """
    losses = (
        (rng.random(n_datasets) < fraction) * rng.uniform(0.5, 1.5, n_datasets) * 0.02 / fraction
    )
    old = rng.uniform(0.6, 0.9, n_datasets)
    new = old - losses + rng.normal(0, noise_sd, n_datasets)
    pair = skc.compare_datasets({"new": new, "old": old}, margin=0.02).pair()
    return {"not worse": pair.not_worse, "equivalent": pair.verdict == "equivalent"}


def simulate_training_runs(run_counts, run_sds, rng):
    """Return whether two equal models differ significantly over their training runs."""
    scores = {
        name: rng.normal(0.9, sd, n) for name, n, sd in zip("ab", run_counts, run_sds, strict=True)
    }
    return {"default": skc.compare_scores(scores, cv="seeds").pvalue <= ALPHA}


def simulate_simplest_within(n_candidates, rng):
    """Return whether `simplest_within` selects a candidate that is worse by exactly the margin."""
    scores = rng.normal(0.9, 0.005, (5, n_candidates)) + 0.02 * (
        np.arange(n_candidates) == n_candidates - 1
    )
    results = {f"split{i}_test_score": row for i, row in enumerate(scores)}
    results["params"] = [{"size": size} for size in range(n_candidates)]
    return {"not worse": skc.simplest_within(0.02)(results) < n_candidates - 1}


def _compare_candidates(deficits, rng):
    """Compare absolute errors on 200 samples, and return the result and the true excess errors.

    `deficits` contains each candidate's excess mean error, in standard errors.
    """
    excess_errors = np.array(deficits) / 200**0.5
    errors = rng.normal(10 + excess_errors[:, None], 1, (len(deficits), 200))
    result = skc.compare_predictions(
        np.zeros(200), dict(enumerate(errors)), scoring="neg_mean_absolute_error"
    )
    return result, excess_errors


def simulate_test_set_ranks(deficits, rng):
    """Return the rank outcomes on one test set.

    Tied models are ranked by index, which is the least favorable case.
    """
    return get_rank_outcome(_compare_candidates(deficits, rng)[0], range(len(deficits)))


def simulate_dataset_ranks(deficits, rng):
    """Return the rank outcomes on 15 data sets, for `deficits` in standard errors."""
    noise = rng.normal(-np.array(deficits)[:, None] / 15**0.5, 1, (len(deficits), 15))
    scores = rng.uniform(0.6, 0.9, 15) + 0.01 * noise
    return get_rank_outcome(skc.compare_datasets(dict(enumerate(scores))), range(len(deficits)))


def simulate_contenders(deficits, rng):
    """Return the errors of the contenders and of the regret bound, and the exclusion rate."""
    result, excess_errors = _compare_candidates(deficits, rng)
    return {
        "best ruled out": "0" not in result.contenders,
        "regret over its bound": excess_errors[int(result.best)] > result.regret_bound,
        "others ruled out": 1 - len(set(result.contenders) - {"0"}) / (len(deficits) - 1),
    }


def simulate_rare_subgroup(n_positives, n_repeats, rng):
    """Return the outcomes for the AUC in a subgroup of 150 out of 600 cross-validated samples.

    The subgroup has only `n_positives` positives, so some folds contain none.
    """
    in_subgroup = np.arange(600) < 150
    y = np.where(in_subgroup, np.arange(600) < n_positives, rng.random(600) < 0.3)
    shared, *model_noise = rng.normal(0, 0.7, (3, 600))
    scores = {
        model: effect * y + shared + noise + rng.normal(0, 0.14, (n_repeats, 600))
        for model, effect, noise in zip("ab", (1.5, 0.3), model_noise, strict=True)
    }
    folds = RepeatedStratifiedKFold(n_repeats=n_repeats, random_state=rng.integers(2**31))
    result = skc.compare_predictions(y, scores, cv=folds, scoring="roc_auc", by=in_subgroup)
    return get_pair_outcome(result.pair(subgroup=True))

"""Consistency of the leaderboard, reports, exports and gate under random options and `retest`."""

import re
from collections import defaultdict

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import skcompare as skc
from tests.helpers import get_report_text

N_SAMPLES = 300
METRICS = ["accuracy", "neg_log_loss", "roc_auc", "neg_brier_score"]


class LogitClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose logit is `X[:, column]`.

    If `fails` is true, `fit` raises ValueError when sample 0 is in the test fold.
    """

    def __init__(self, column=1, fails=False):
        self.column, self.fails = column, fails

    def fit(self, X, y):
        if self.fails and X[0, 0]:
            raise ValueError("The fit failed.")
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        probability = 1 / (1 + np.exp(-X[:, self.column]))
        return np.column_stack([1 - probability, probability])

    def predict(self, X):
        return (X[:, self.column] > 0).astype(int)


#: The choices for each model: the signal of its logit, the scale of the logit, a factor on the
#: signal of the last 60 samples, and whether its fit fails.
MODEL_CHOICES = [0.2, 0.9, 1.0, 1.1, 2.0], [1, 1, 6], [1, 1, 1, -1, 3], [False] * 7 + [True]
DESIGNS = [
    {"race": True},
    {"race": True, "cv": 5},
    {"race": True, "repeats": 2},
    {},
    {"cv": 4, "test": "corrected_t"},
    {"repeats": 1, "groups": np.arange(N_SAMPLES) // 3},
    {"repeats": 1, "by": np.arange(N_SAMPLES) >= 240},
]
OPTION_CHOICES = {
    "margin": [0.01, 0.1],
    "alpha": [0.01, 0.2],
    "baseline": [None, "m0", "m1"],
    "correction": ["holm", "bonferroni"],
}


def draw_choice(rng, choices):
    """Return a random element of `choices`."""
    return choices[rng.integers(len(choices))]


def draw_options(rng):
    """Return random values for a random subset of `OPTION_CHOICES`."""
    return {
        name: draw_choice(rng, values)
        for name, values in OPTION_CHOICES.items()
        if rng.random() < 0.5
    }


def draw_scoring(rng):
    """Return one or two of `METRICS` in random order."""
    return rng.permutation(METRICS)[: rng.integers(1, 3)].tolist()


def compare_logits(specs, seed, **options):
    """Compare models "m0", "m1", ..., each with one of `specs` drawn from `MODEL_CHOICES`."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(N_SAMPLES) % 2
    is_late = np.arange(N_SAMPLES) >= 240
    columns = [np.arange(N_SAMPLES)]
    models = {}
    for index, (signal, scale, late_factor, fails) in enumerate(specs):
        mean = signal * (2 * y - 1) * np.where(is_late, late_factor, 1)
        columns.append(scale * (mean + rng.normal(size=N_SAMPLES)))
        models[f"m{index}"] = LogitClassifier(index + 1, fails and index > 1)
    weights = rng.uniform(0.5, 2, N_SAMPLES) if seed % 3 == 0 else None
    X = np.column_stack(columns)
    return skc.compare(models, X, y, error_score=0, sample_weight=weights, **options)


def check_leaderboard(result, metric, metric_export):
    """Assert that the leaderboard of `metric` matches `metric_export` from `to_dict`."""
    leaderboard = result.leaderboard(metric)
    assert leaderboard.index[0] == metric_export["best"] == metric_export["contenders"][0]
    assert set(leaderboard.index[leaderboard.contender]) == set(metric_export["contenders"])
    assert ((leaderboard.gap_low <= 0) & (leaderboard.gap_high >= 0)).equals(leaderboard.contender)
    assert (leaderboard.best_rank == 1).equals(leaderboard.contender)
    assert (leaderboard.gap <= 0).all()
    assert metric_export["regret_bound"] >= 0


def check_latex(result, metric, metric_export):
    """Assert that the LaTeX table superscripts the best model of `metric_export` as best."""
    first_table = result.to_latex().partition(r"\end{table}")[0]
    rows = re.findall(r"(?m)^\((\w)\) (m\d) & (.*) \\\\$", first_table)
    by_model = defaultdict(list)
    for _, model, row in rows:  # A wide table continues in a second block.
        by_model[model] += row.split(" & ")
    cells = {model: row[result.metrics.index(metric)] for model, row in by_model.items()}
    boldface_models = {model for model, cell in cells.items() if "mathbf" in cell}
    means = {model: summary.mean for model, summary in result.summary(metric).items()}
    assert metric_export["best"] in boldface_models
    assert {means[model] for model in boldface_models} == {means[metric_export["best"]]}
    superscripts = "".join(re.findall(r"textsuperscript\{(.*?)\}", "".join(cells.values())))
    best_letter = next(letter for letter, model, _ in rows if model == metric_export["best"])
    assert best_letter not in superscripts


def check_text(result, baseline):
    """Assert that the model that the text report selects is consistent with the verdicts."""
    text = get_report_text(result)
    selected = re.match(r"(?:Pick|Keep the baseline) (\w+)", text)[1]
    if selected == "either":
        assert result.pair(metric=result.metrics[0]).verdict in ("equivalent", "inconclusive")
    elif baseline is None or len(result.models) == 2:
        assert selected == result.best
        is_decided = "if you must" not in text.partition(". ")[0]
        assert is_decided == (len(result.contenders) == 1)
    elif selected != baseline:
        pair = result.pair(selected, baseline, result.metrics[0])
        assert pair.verdict == "better" or (selected == result.best and "eliminated" in text)


def check_gate(result, a, b):
    """Assert that the gate passes `a` against `b` if and only if the pairs of `result` do."""
    pairs = [result.pair(a, b, metric) for metric in result.metrics]
    gated = [pair for pair in pairs if pair.margin is not None]
    if not gated:
        with pytest.raises(ValueError, match="Pass margin="):
            skc.assert_not_worse(result, a, b)
        return
    frame = result.to_frame()
    subgroups = frame.subgroup.dropna().unique() if "subgroup" in frame else []
    slices = [result.pair(a, b, p.metric, subgroup=value) for p in gated for value in subgroups]
    has_regression = any(pair.verdict == "worse" and not pair.not_worse for pair in slices)
    if all(pair.not_worse for pair in gated) and not has_regression:
        skc.assert_not_worse(result, a, b)
        assert all(pair.margin_interval.low > -pair.margin for pair in gated)
    else:
        with pytest.raises(AssertionError) as error:
            skc.assert_not_worse(result, a, b)
        assert not re.search("Pick|Keep", str(error.value))


def check_result(result):
    """Assert that all outputs of `result` are consistent."""
    exported = result.to_dict()
    baseline = exported["options"]["baseline"]
    primary = exported["metrics"][result.metrics[0]]
    assert (result.best, list(result.contenders)) == (primary["best"], primary["contenders"])
    for metric, metric_export in exported["metrics"].items():
        check_leaderboard(result, metric, metric_export)
        check_latex(result, metric, metric_export)
        for pair in metric_export["pairs"]:
            worse_model = {"better": pair["b"], "worse": pair["a"]}.get(pair["verdict"])
            assert pair["subgroup"] is not None or worse_model != metric_export["best"]
    check_text(result, baseline)
    check_gate(result, "m0", "m1")
    check_gate(result, "m1", "m0")


@pytest.mark.parametrize("seed", range(70))
def test_outputs_agree_before_and_after_retest(seed):
    rng = np.random.default_rng(seed)
    specs = [
        [draw_choice(rng, values) for values in MODEL_CHOICES] for _ in range(rng.integers(2, 6))
    ]
    # With labels and probabilities stored, any metric can be retested.
    scoring = list(dict.fromkeys([*draw_scoring(rng), *METRICS[:2]]))
    options = DESIGNS[seed % len(DESIGNS)] | draw_options(rng)
    result = compare_logits(specs, seed, scoring=scoring, **options)
    failed = {f"m{index}" for index, (*_, fails) in enumerate(specs) if fails and index > 1}
    # A race can stop a model before the split on which it would fail.
    finished = {
        name for name, count in result.n_fits.items() if count == result.n_fits[result.best]
    }
    assert failed.isdisjoint(finished if options.get("race") else result.contenders)
    check_result(result)
    check_result(
        result.retest(scoring=draw_choice(rng, [None, draw_scoring(rng)]), **draw_options(rng))
    )

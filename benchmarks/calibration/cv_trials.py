"""The estimates and decisions of each method on one data set, with the true values."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from mlxtend.evaluate import paired_ttest_5x2cv
from scipy import stats
from sharp_cv import sharp_confint
from sklearn.metrics import make_scorer

import skcompare as skc
from benchmarks.calibration.populations import Dataset
from benchmarks.calibration.scenarios import get_rank_outcome
from benchmarks.calibration.store import TRUE_SCORES, get_subgroup_mask


class IntervalEstimate(NamedTuple):
    """A point estimate and its confidence interval, with the true value."""

    estimate: float
    low: float
    high: float
    #: The score of the method's fits on evaluation data, and the variance of that measurement.
    estimand: float
    estimand_variance: float
    #: Whether the result has the diagnostic "high_training_variance" for this metric and pair.
    has_note: bool


class CrossValidationTrial:
    """Runs methods on one replication, and collects their `estimates` and `decisions`."""

    def __init__(self, replication):
        self.replication = replication
        self.setting = replication.setting
        self.splits = replication.setting.make_splits(replication.dataset, replication.seed)
        #: An `IntervalEstimate` for each key (method, metric, model a, model b).
        self.estimates = {}
        #: Tuples of numeric outcomes, such as whether the contenders include the best model. The
        #: first element of each key is the method.
        self.decisions = {}
        self._default_result = None

    def run_default(self):
        """Record the default test, with and without predictions, and the corrected t-test."""
        result = self._compare(cv=self.splits, margin=0)
        self._record_result("default", result)
        for metric, a, b in self._list_pairs():
            pair = result.pair(a, b, metric)
            self._record_estimate(
                "default at 90%", metric, a, b, pair.difference, pair.margin_interval
            )
        self._record_result("corrected t", result.retest(test="corrected_t", margin=None))
        for metric in self.setting.metrics:
            scores = {
                model: {f"test_{metric}": values} for model, values in result.scores(metric).items()
            }
            from_scores = skc.compare_scores(scores, cv=self.splits, greater_is_better=True)
            self._record_result("scores alone", from_scores)
        self._default_result = result

    def run_at_one_percent(self):
        """Record the default test with `alpha=0.01`. Requires a previous `run_default`."""
        self._record_result("default at 99%", self._default_result.retest(alpha=0.01, margin=None))

    def run_single_repeat(self):
        """Record the default test and the corrected t-test on one repeat of K-fold."""
        result = self._compare(cv=self.splits[: self.setting.n_folds])
        self._record_result("one pass", result)
        self._record_result("corrected t, one pass", result.retest(test="corrected_t"))

    def run_early_stopping(self):
        """Record early stopping for each pair and metric, and five repeats of the same splits."""
        full_result = self._compare(repeats=5, correction=None)
        self._record_result("default", full_result)
        true_scores = {
            metric: self.replication.get_true_scores(metric) for metric in full_result.metrics
        }
        for metric, a, b in self._list_pairs():
            pair = full_result.pair(a, b, metric)
            result = self._compare((a, b), scoring=metric)
            self._record_estimate("stopping", metric, a, b, result.difference, result.interval)
            self._record_agreement("two models", result, [pair.verdict])
            if metric == full_result.metrics[0]:
                true_difference = np.mean(true_scores[metric][a] - true_scores[metric][b])
                self._record_margin_errors(metric, a, b, true_difference, full_result)

        if len(full_result.models) == 4:
            for name, options in [("", {"scoring": full_result.metrics[0]}), (", two metrics", {})]:
                expected = full_result.retest(correction="holm", **options)
                self._record_agreement(
                    f"four models{name}", self._compare(**options), _list_verdicts(expected)
                )

    def _record_margin_errors(self, metric, a, b, true_difference, full_result):
        """Record the type I errors of margin tests whose margin is the true difference."""
        options = {"scoring": metric, "margin": abs(true_difference), "alternative": "greater"}
        result = self._compare((a, b), **options)
        pairs = result.pair(), full_result.retest(baseline=b, **options).pair(a, b)
        self._record_agreement("two models and a margin", result, [pairs[1].verdict])
        self.decisions["false claims at the margin", metric, a, b] = [
            pair.not_worse if true_difference < 0 else pair.beyond_margin and not pair.is_behind
            for pair in pairs
        ]

    def run_early_stopping_on_scores(self):
        """Record early stopping with a callable scorer, which provides only per-split scores."""
        metric = self.setting.metrics[0]

        def score(model, X, y):
            return TRUE_SCORES[metric](Dataset(X, y), model.get_response(X))

        full_result = self._compare(repeats=5, correction=None, scoring=score)
        for _, a, b in self._list_pairs([metric]):
            result = self._compare((a, b), scoring=score)
            self._record_agreement(
                "two models, scores alone", result, [full_result.pair(a, b).verdict]
            )

    def _record_agreement(self, name, result, expected):
        """Record the fraction of verdicts of `result` that equal `expected`, and the fit count."""
        agreement = np.mean(np.equal(_list_verdicts(result), expected))
        n_fits = max(result.n_fits.values())
        self.decisions[name, result.metrics, frozenset(result.models)] = agreement, n_fits

    def run_race(self):
        """Record the outcomes of a race. True scores average all five fits of each model."""
        metric = self.setting.metrics[0]
        full_result = self._compare(repeats=1, scoring=metric, baseline=self.setting.learners[0])
        true_scores = {
            name: halves.mean() for name, halves in self.replication.get_true_scores(metric).items()
        }
        best = max(true_scores, key=true_scores.get)
        result = self._compare(race=True, scoring=metric)
        self.decisions["race", metric] = (
            result.n_fits[best] < full_result.n_fits[best],
            best not in result.contenders,
            true_scores[best] - true_scores[result.best] > result.regret_bound,
            result.best == full_result.best,
            np.mean(list(result.n_fits.values())),
            len(result.contenders),
        )

    def run_rank_intervals(self):
        """Record the coverage and the precision of the rank intervals."""
        metric = self.setting.metrics[0]
        result = self._compare(cv=self.splits, scoring=metric)
        true_scores = self.replication.get_true_scores(metric)
        order = sorted(true_scores, key=lambda model: -true_scores[model].mean())
        self.decisions["ranks", metric] = tuple(get_rank_outcome(result, order).values())

    def run_per_model_intervals(self):
        """Record each per-model confidence interval under the pair (model, model)."""
        result = self._compare(cv=self.splits, baseline=self.setting.learners[0])
        for metric in self.setting.metrics:
            for model, summary in result.summary(metric).items():
                halves = self.replication.get_true_scores(metric)[model]
                estimand_variance = (np.ptp(halves) / 2) ** 2
                record = IntervalEstimate(
                    summary.mean,
                    *summary.interval,
                    halves.mean(),
                    estimand_variance,
                    has_note=False,
                )
                self.estimates["default", metric, model, model] = record

    def run_custom_scorer(self):
        """Record the default test with the metrics wrapped as custom scorers."""
        scoring = {metric: _make_custom_scorer(metric) for metric in self.setting.metrics}
        self._record_result("default", self._compare(cv=self.splits, scoring=scoring))

    def run_slices(self):
        """Record the default test for single classes and for one subgroup."""
        by = get_subgroup_mask(self.replication.dataset)
        scoring = [metric.partition(",")[0] for metric in self.setting.metrics]
        result = self._compare(cv=self.splits, scoring=list(set(scoring)), by=by, per_class=True)
        for metric, a, b in self._list_pairs():
            name, _, slice_name = metric.partition(", ")
            selector = (
                {"subgroup": True} if slice_name == "subgroup" else {"label": int(slice_name[-1])}
            )
            pair = result.pair(a, b, name, **selector)
            self._record_estimate("default", metric, a, b, pair.difference, pair.interval)

    def run_peers(self):
        """Record the default test, the corrected t-test, and the methods of other libraries."""
        self._record_result("default", result := self._compare(cv=self.splits))
        self._record_result("corrected t", result.retest(test="corrected_t"))
        self._run_bayle()
        self._run_mlxtend()
        self._run_sharp()

    def _run_bayle(self):
        """Record the test of Bayle, Bayle, Janson and Mackey (2020) on one repeat of K-fold.

        The test uses the within-fold variance estimator.
        """
        replication = self.replication
        replication.make_models(self.setting.learners)
        folds = self.splits[: self.setting.n_folds]
        fits = {
            name: [replication.get_fit(name, train) for train, _ in folds]
            for name in replication.used_fits
        }
        for metric, a, b in self._list_pairs():
            if metric not in _PER_SAMPLE_SCORES:
                continue
            by_fold = [
                _PER_SAMPLE_SCORES[metric](replication.dataset.y[test], first.response)
                - _PER_SAMPLE_SCORES[metric](replication.dataset.y[test], second.response)
                for (_, test), first, second in zip(folds, fits[a], fits[b], strict=True)
            ]
            mean = np.mean([differences.mean() for differences in by_fold])
            variance = np.mean([differences.var(ddof=1) for differences in by_fold])
            half_width = stats.norm.ppf(0.975) * (variance / len(replication.indices)) ** 0.5
            self._record_estimate(
                "Bayle's test, one pass", metric, a, b, mean, (mean - half_width, mean + half_width)
            )

    def _run_mlxtend(self):
        """Record mlxtend's 5x2cv t-test.

        mlxtend returns no interval, so the standard error is recovered from its statistic, which is
        the difference on the first split divided by that standard error.
        """
        replication = self.replication
        for metric, a, b in self._list_pairs():
            scores = []

            def score(model, X, y, metric=metric, scores=scores):
                scores.append(TRUE_SCORES[metric](Dataset(X, y), model.get_response(X)))
                return scores[-1]

            models = replication.make_models([a, b]).values()
            with np.errstate(all="ignore"):
                t, _ = paired_ttest_5x2cv(
                    *models, replication.indices, replication.dataset.y, score, replication.seed
                )
            differences = np.subtract(scores[::2], scores[1::2])
            first = differences[0]
            standard_error = (
                first / t if first else np.mean(np.diff(differences.reshape(5, 2)) ** 2 / 2) ** 0.5
            )
            half_width = stats.t.ppf(0.975, 5) * standard_error
            self._record_estimate(
                "mlxtend's 5x2cv t", metric, a, b, first, (first - half_width, first + half_width)
            )

    def _run_sharp(self):
        """Record `test="sharp"`, and the interval of sharp-cv for the same scores."""
        # The true score averages 300 fits, so each fit needs few evaluation samples.
        self.replication.n_evaluation_samples = 200
        result = self._compare(test="sharp")
        self._record_result('`test="sharp"`', result)
        for metric, a, b in self._list_pairs():
            scores = result.scores(metric)
            halves = (scores[a] - scores[b]).reshape(30, 2, -1).mean(axis=2)
            self._record_estimate("sharp-cv", metric, a, b, halves.mean(), sharp_confint(halves))

    def _compare(self, learners=None, **options):
        """Call `compare` on the cached `learners`, by default all those of the setting."""
        dataset = self.replication.dataset
        defaults = {
            "scoring": list(self.setting.metrics),
            "groups": dataset.groups,
            "sample_weight": dataset.weights,
            "seeds": self.setting.n_seeds and range(self.setting.n_seeds),
            "random_state": self.replication.seed,
            "progress": False,
        }
        models = self.replication.make_models(learners or self.setting.learners)
        return skc.compare(models, self.replication.indices, dataset.y, **defaults | options)

    def _list_pairs(self, metrics=None):
        """Return (metric, a, b) for each of `metrics` and each pair of learners."""
        pairs = list(combinations(self.setting.learners, 2))
        return [(metric, a, b) for metric in metrics or self.setting.metrics for a, b in pairs]

    def _record_result(self, method, result):
        """Record all pairs of `result` under `method`, and the contenders of 3 or more models."""
        high_variance_pairs = {
            (diagnostic.values["metric"], frozenset(names))
            for diagnostic in result.diagnostics
            if diagnostic.code == "high_training_variance"
            for names in diagnostic.values["pairs"]
        }
        for metric, a, b in self._list_pairs(result.metrics):
            pair = result.pair(a, b, metric)
            has_note = (metric, frozenset((a, b))) in high_variance_pairs
            self._record_estimate(method, metric, a, b, pair.difference, pair.interval, has_note)
        if len(result.models) > 2:
            metric = result.metrics[0]
            true_scores = {
                name: halves.mean()
                for name, halves in self.replication.get_true_scores(metric).items()
            }
            best = max(true_scores, key=true_scores.get)
            self.decisions[method, metric] = (
                any(true_scores[model] == true_scores[best] for model in result.contenders),
                true_scores[best] - true_scores[result.best] <= result.regret_bound,
                len(result.contenders),
            )

    def _record_estimate(self, method, metric, a, b, estimate, interval, has_note=False):
        """Record the `estimate` and `interval` of `a` minus `b`, with the true difference."""
        true_scores = self.replication.get_true_scores(metric)
        halves = true_scores[a] - true_scores[b]
        estimand_variance = np.ptp(halves) ** 2 / 4
        record = IntervalEstimate(estimate, *interval, halves.mean(), estimand_variance, has_note)
        self.estimates[method, metric, a, b] = record


#: The function for each value in `Setting.methods`.
METHODS = {
    "default": CrossValidationTrial.run_default,
    "at_one_percent": CrossValidationTrial.run_at_one_percent,
    "one_pass": CrossValidationTrial.run_single_repeat,
    "stopping": CrossValidationTrial.run_early_stopping,
    "on_scores": CrossValidationTrial.run_early_stopping_on_scores,
    "race": CrossValidationTrial.run_race,
    "ranks": CrossValidationTrial.run_rank_intervals,
    "own_scores": CrossValidationTrial.run_per_model_intervals,
    "own_scorer": CrossValidationTrial.run_custom_scorer,
    "in_parts": CrossValidationTrial.run_slices,
    "peers": CrossValidationTrial.run_peers,
}


def _list_verdicts(result):
    """Return the verdict of each metric and pair in `result`."""
    pairs = list(combinations(result.models, 2))
    return [result.pair(a, b, metric).verdict for metric in result.metrics for a, b in pairs]


_PER_SAMPLE_SCORES = {
    "accuracy": lambda y, y_prob: 1.0 * (y_prob.argmax(axis=1) == y),
    "neg_log_loss": lambda y, y_prob: np.log(y_prob[np.arange(len(y)), y].clip(1e-300)),
    "neg_mean_squared_error": lambda y, y_pred: -((y_pred - y) ** 2),
    "neg_mean_absolute_error": lambda y, y_pred: -np.abs(y_pred - y),
}


def _make_custom_scorer(metric):
    """Wrap `metric` in a scorer that the library does not recognize."""

    def score(y_true, y_pred):
        response = np.eye(2)[y_pred] if y_pred.dtype.kind == "i" else y_pred
        return TRUE_SCORES[metric](Dataset(None, y_true), response)

    return make_scorer(score)

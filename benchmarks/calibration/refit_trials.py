"""Cross-validation trials in which the models have equal expected generalization error."""

import numpy as np
from mlxtend.evaluate import combined_ftest_5x2cv, paired_ttest_5x2cv
from sklearn import model_selection as splitters

import skcompare as skc
from benchmarks.calibration.scenarios import ALPHA


class RefitTrial:
    """One data set drawn from `process`, with a model for each of its two feature blocks."""

    def __init__(self, process, rng, has_effect=False):
        self.process, self.seed = process, int(rng.integers(2**31))
        self.X, self.y, self.groups = process.draw_dataset(rng, has_effect)
        self.models = {"first": process.learner(0), "second": process.learner(1)}

    def run_comparison(self, **options):
        """Call `compare` on the data set. `options` overrides the default arguments."""
        defaults = {
            "scoring": self.process.metric,
            "groups": self.groups,
            "random_state": self.seed,
        }
        return skc.compare(self.models, self.X, self.y, **defaults | options)

    def predict_out_of_fold(self, splits):
        """Return each model's out-of-fold predictions for `splits`."""
        method = "decision_function" if self.process.metric == "roc_auc" else "predict"
        predictions = {name: np.empty(len(self.y)) for name in self.models}
        for train, test in splits:
            for name, model in self.models.items():
                fitted = model.fit(self.X[train], self.y[train])
                predictions[name][test] = getattr(fitted, method)(self.X[test])
        return predictions


def simulate_seed_agreement(process, rng):
    """Return whether each test reaches the same verdict with two seeds for the splits."""
    trial = RefitTrial(process, rng, has_effect=True)
    verdicts = []
    for seed in (trial.seed, trial.seed + 1):
        tests = "auto", "corrected_t", "5x2cv_t"
        verdicts.append(
            [trial.run_comparison(test=test, random_state=seed).verdict for test in tests]
        )
    return dict(zip(["default", "corrected t", "5x2cv t"], np.equal(*verdicts), strict=True))


def simulate_named_tests(process, rng):
    """Return whether each named test rejects the true null hypothesis."""
    trial = RefitTrial(process, rng)
    five_by_two, k_fold = (
        trial.run_comparison(test="5x2cv_t"),
        trial.run_comparison(test="paired_t"),
    )
    arguments = (
        *trial.models.values(),
        trial.X,
        trial.y,
        get_fast_scorer(process.metric),
        trial.seed,
    )
    pvalues = {
        "5x2cv t": five_by_two.pvalue,
        "5x2cv F": five_by_two.retest(test="5x2cv_f").pvalue,
        "mlxtend t": paired_ttest_5x2cv(*arguments)[1],
        "mlxtend F": combined_ftest_5x2cv(*arguments)[1],
        "paired t": k_fold.pvalue,
        "Wilcoxon": k_fold.retest(test="wilcoxon").pvalue,
    }
    if process.metric in ("accuracy", "roc_auc"):
        pooled = trial.predict_out_of_fold(k_fold.splits)
        pvalues["pooled"] = skc.compare_predictions(trial.y, pooled, scoring=process.metric).pvalue
    return {column: pvalue <= ALPHA for column, pvalue in pvalues.items()}


def simulate_rejection(process, rng, options, column="default"):
    """Return, under `column`, whether `compare` with `options` rejects the true null hypothesis."""
    return {column: RefitTrial(process, rng).run_comparison(**options).pvalue <= ALPHA}


def simulate_search(process, n_candidates, n_uninformative, rng):
    """Return whether `compare_search` excludes a best candidate from the contenders.

    The last `n_uninformative` candidates get pure noise. All others are equally good, so the first
    candidate is a best one.
    """
    X, y, _ = process.draw_dataset(rng, n_blocks=n_candidates)
    X[:, n_candidates - n_uninformative :] = rng.normal(
        size=(len(y), n_uninformative, process.n_features)
    )
    score = get_fast_scorer(process.metric)
    results = {"params": [{"block": block} for block in range(n_candidates)]}
    # The overhead of `GridSearchCV.fit` is 100 times the cost of these fits.
    for index, (train, test) in enumerate(splitters.StratifiedKFold(5).split(X, y)):
        train_data, test_data = (X[train], y[train]), (X[test], y[test])
        fitted = (process.learner(block).fit(*train_data) for block in range(n_candidates))
        results[f"split{index}_test_score"] = [score(model, *test_data) for model in fitted]
    grid = splitters.GridSearchCV(process.learner(), {"block": range(n_candidates)})
    grid.cv_results_ = results
    result = skc.compare_search(grid)
    return {"best ruled out": "block=0" not in result.contenders}


def get_fast_scorer(metric):
    """Return an equivalent of scikit-learn's scorer for `metric`, without input checks."""

    def compute_auc(model, X, y):
        scores = model.decision_function(X)
        return np.sign(scores[y == 1, None] - scores[y == 0]).mean() / 2 + 0.5

    return {
        "accuracy": lambda model, X, y: np.mean(model.predict(X) == y),
        "roc_auc": compute_auc,
        "neg_mean_squared_error": lambda model, X, y: -np.mean((model.predict(X) - y) ** 2),
    }[metric]

"""`compare`: statistical comparison of estimators by cross-validation."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from skcompare._api.compare_arguments import ComparisonConfig, validate_comparison_inputs
from skcompare._api.run_comparison import run_comparison
from skcompare._comparison import Comparison
from skcompare._core.options import Margin
from skcompare._fitting.config import Memory
from skcompare._inputs.scoring import Scoring
from skcompare._utils.progress import Progress
from skcompare._utils.random import RandomState
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def compare(
    estimators: Any,
    X: Any,
    y: Any = None,
    *,
    scoring: Scoring | None = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    cv: Any = None,
    repeats: int | None = None,
    race: bool = False,
    groups: Any = None,
    time: Any = None,
    per_class: bool = False,
    by: Any = None,
    test: str = "auto",
    method: str | None = None,
    horizon: int | None = None,
    baseline: str | None = None,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
    margin: Margin = None,
    correction: Correction = "holm",
    n_resamples: int | None = None,
    seeds: int | Iterable[int] | None = None,
    random_state: RandomState = 0,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    error_score: Literal["raise"] | float = "raise",
    memory: Memory = None,
    progress: Progress = "auto",
) -> Comparison:
    """Fit models on the same splits, and test whether their scores differ significantly.

    Parameters
    ----------
    estimators : dict, list of (name, estimator) pairs, or list of estimators
        At least two estimators, or one if `X` is a dict. An unnamed estimator is named after its
        class, its pipeline's last step, or the estimator that it tunes. Only clones are fitted.
    X, y : array-like
        As in `sklearn.model_selection.cross_validate`. `X` may be a dict of feature sets for the
        same samples. A single estimator is then fitted on each feature set; several estimators are
        each fitted on the feature set of the same name.
    scoring : str, scorer, list or dict, optional
        As in `cross_validate`. The default is accuracy for classifiers, R² for regressors, and the
        `score` method for other estimators. If all estimators are searches with the same `scoring`,
        the default is that metric. Additional names are "sensitivity", "specificity", "ppv" and
        "npv", each also with the suffix "_macro"; "cohen_kappa" and "cohen_kappa_quadratic"; and
        "c_index", the default for survival data. The metrics of `skcompare.metrics` work too.
    pos_label : optional
        The positive class of binary metrics such as "f1", if it is not 1 or True.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample in the scores. Pass weights for fitting in `params`.
    cv : int, splitter, iterable of splits or "prefit", optional
        As in `cross_validate`. The default depends on `test`. For "auto" it is repeated, shuffled
        5-fold cross-validation, stratified for classifiers. "prefit" scores fitted models on
        `X, y`.
    repeats : int, optional
        The number of repeats of the default folds, at most 1,000. It cannot be combined with `cv`.
        By default, repeating stops once more repeats would not change a verdict, or after 5. A
        named `test` has its own default, and a race has one repeat.
    race : bool
        Whether to find only the best model on the first metric. Models are fitted split by split,
        and a model other than the baseline is stopped once it is unlikely to finish first. It
        resumes if later splits no longer support that, and is a contender unless a test rejects it.
    groups : array-like of shape (n_samples,), optional
        Group labels. The samples of a group stay on one side of each split, and count as one
        independent observation.
    time : array-like of shape (n_samples,), optional
        The date of each sample. Samples may be in any order, and from any number of series. The
        samples of a date count as one observation. The splits run forward in time, and there are 5
        or an integer `cv` of them. The sizes of a `TimeSeriesSplit` count dates, not samples.
    per_class : bool
        Whether to also compare on each class against the rest, or on each label of a multilabel y.
    by : array-like of shape (n_samples,), optional
        Subgroup labels. The models are also compared within each subgroup, with a test of whether
        their difference varies between subgroups.
    test : str
        The hypothesis test. "auto" selects one that is valid for the splits and the metric. For
        cross-validation there are "guarded_t", "corrected_t", "5x2cv_t", "5x2cv_f", "sharp",
        "paired_t" and "wilcoxon". The default, "guarded_t", compares the models as trained on these
        samples; the others compare their expected scores over training sets. For one test set there
        are "mcnemar", "delong", "guarded_t", "paired_t", "permutation", "guarded_permutation",
        "bootstrap" and "diebold_mariano". With `time` there are "guarded_t", "diebold_mariano" and
        "corrected_t".
    method : str, optional
        The variant of the test: "exact", "midp", "chi2" or "yates" for McNemar's test,
        "percentile" or "bca" for the bootstrap, "acf" or "bartlett" for Diebold-Mariano. The first
        of each is the default.
    horizon : int, optional
        The forecast horizon, in dates. The default splits then exclude from training the dates that
        are unknown at the time of a forecast. Without `time`, it declares that the test samples are
        one series in time order, and selects the Diebold-Mariano test.
    baseline : str, optional
        The name of a model to compare each other model with, instead of testing all pairs.
        Differences are then the other model minus the baseline.
    alternative : {"two-sided", "greater", "less"}
        The alternative hypothesis. "greater" is that the first model of a pair scores higher.
    alpha : float
        The significance level of verdicts. Intervals have the confidence level `1 - alpha`.
    margin : float or dict, optional
        The smallest difference that matters, in the metric's units, or a dict of these by metric.
        The verdict "equivalent" and `not_worse` require it.
    correction : {"holm", "bonferroni", "hochberg", "bh", "by"} or None
        The adjustment of p-values for the number of pairs, within each metric.
    n_resamples : int, optional
        The number of resamples of the permutation test and the bootstrap. The default is 9,999. For
        a custom scorer it is 1,999, or more if the correction for many pairs requires more.
    seeds : int or list of int, optional
        The number of training seeds to refit every split with, or a list of seeds; at most 1,000.
        They override seeds that are set in the estimators. An estimator that draws no random
        numbers is fitted once per split.
    random_state : int, generator or None
        The seed of the splits, of the resamples, and of every estimator or splitter whose seed is
        unset. With None, a seed is drawn and recorded in the result.
    params : dict, optional
        Keyword arguments for each estimator's `fit`, or metadata to route if metadata routing is
        enabled. A dict under a model's name is for that model alone:
        ``{"cat": {"cat_features": ["city"]}}``. An `eval_set` or `X_val` must not contain test
        samples of the splits.
    n_jobs : int, optional
        The number of fits, or batches of resamples, that run in parallel. With joblib's default
        backend, it does not change the result.
    error_score : "raise" or float
        With a number or `np.nan`, a model with a failed fit or score is excluded from the
        comparison and listed in the notes. `Comparison.scores` has a numeric `error_score` for each
        failed fit.
    memory : path or joblib.Memory, optional
        A directory that caches the scores and predictions of each completed fit, so that a later
        call runs only new fits.
    progress : bool or "auto"
        Whether to show a progress bar. "auto" shows one for long runs in terminals and notebooks.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> result = compare([GaussianNB(), KNeighborsClassifier()], X, y)
    >>> result.best, result.verdict
    ('GaussianNB', 'better')
    """
    config = ComparisonConfig.from_arguments(
        scoring=scoring,
        pos_label=pos_label,
        cv=cv,
        repeats=repeats,
        race=race,
        per_class=per_class,
        test=test,
        method=method,
        horizon=horizon,
        baseline=baseline,
        alternative=alternative,
        alpha=alpha,
        margin=margin,
        correction=correction,
        n_resamples=n_resamples,
        seeds=seeds,
        random_state=random_state,
        n_jobs=n_jobs,
        error_score=error_score,
        memory=memory,
        progress=progress,
    )
    candidates, inputs = validate_comparison_inputs(
        estimators,
        X,
        y,
        config,
        groups=groups,
        time=time,
        by=by,
        sample_weight=sample_weight,
        params=params,
    )
    return run_comparison(candidates, inputs, config)

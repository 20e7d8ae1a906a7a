"""The default test against the formulas of docs/methods.md, computed with explicit loops."""

import numpy as np
import pytest
import scipy.stats
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import f1_score, get_scorer, make_scorer, mean_absolute_error
from sklearn.model_selection import (
    GroupShuffleSplit,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.tree import DecisionTreeRegressor

import skcompare as skc
from tests.helpers import (
    ColumnClassifier,
    compare_error_rates,
    get_codes,
    get_report_text,
    get_values,
    make_classification_data,
    make_classifiers,
    make_regression_data,
    make_regressors,
    make_unrecognized_scorer,
)

MAE = "neg_mean_absolute_error"


def compute_pseudo_values(models, X, y, units, split, scorer, weights=None, in_subgroup=None):
    """Return the difference on `split`, and each test unit's pseudo-value, centred on it."""
    train, test = split
    a, b = (clone(model).fit(X[train], y[train]) for model in models.values())
    if in_subgroup is not None:
        test = test[in_subgroup[test]]

    def compute_difference(indices):
        params = {} if weights is None else {"sample_weight": weights[indices]}
        return scorer(a, X[indices], y[indices], **params) - scorer(
            b, X[indices], y[indices], **params
        )

    test_units, full_difference = np.unique(units[test]), compute_difference(test)
    leave_one_out = np.array([compute_difference(test[units[test] != unit]) for unit in test_units])
    pseudo = len(test_units) * full_difference - (len(test_units) - 1) * leave_one_out
    return full_difference, dict(
        zip(test_units, pseudo - pseudo.mean() + full_difference, strict=True)
    )


def compute_reference_test(by_split, n, p):
    """Return the p-value and the tail function of docs/methods.md, in its notation.

    `by_split` has each split's difference and pseudo-values, `n` is the number of units, and `p` is
    the training fraction.
    """
    m = np.array([difference for difference, _ in by_split])
    J = len(m)
    u, w = np.zeros((2, J, n))
    for j, (_, values) in enumerate(by_split):
        for i, value in values.items():
            w[j, i] = 1 / (J * len(values))
            u[j, i] = (value - m.mean()) * w[j, i]
    totals = u.sum(axis=0)[w.any(axis=0)]
    n_tested = len(totals)
    n_repeats = np.count_nonzero(w) / n
    n_effective_repeats = np.sum(w.sum(axis=0) ** 2) / np.sum(w**2)

    T, U = (np.sum(x**2) * n_tested / (n_tested - 1) for x in (totals, u))
    W = X = n_repeats * U
    if n_effective_repeats > 1.5:
        C = W * np.clip((T / U - 1) / (n_effective_repeats - 1), 0, 1)
        X = min(C / p, (W - C) / (1 - p))
    sample_variance = max(T, U) + X
    training_variance = max(m.var(ddof=1) / J - (W + X) / n_repeats, 0)
    nu = np.clip(2 * n_tested * np.mean(totals**2) ** 2 / np.var(totals**2), 1, n_tested - 1)
    V = sample_variance + training_variance
    df = V**2 / (sample_variance**2 / nu + training_variance**2 / (J - 1))
    a = np.sum(totals**3) / V**1.5 / 3

    def compute_tail(null, side):
        t = (m.mean() - null) / V**0.5
        hall = t + a * t**2 + a**2 * t**3 / 3 + a / 2
        return max(scipy.stats.t.sf(side * statistic, df) for statistic in (t, hall))

    return min(2 * compute_tail(0, 1), 2 * compute_tail(0, -1), 1), compute_tail


def assert_matches_formula(pair, by_split, n, p):
    pvalue, compute_tail = compute_reference_test(by_split, n, p)
    assert pair.pvalue == pytest.approx(pvalue)
    assert (
        compute_tail(pair.interval.low, 1),
        compute_tail(pair.interval.high, -1),
    ) == pytest.approx([0.025] * 2)


def assert_t_test(result, variance, df):
    mean, standard_error = result.difference, variance**0.5
    assert result.pvalue == pytest.approx(2 * scipy.stats.t.sf(abs(mean) / standard_error, df))
    assert result.interval == pytest.approx(scipy.stats.t.interval(0.95, df, mean, standard_error))


DESIGNS = {
    "repeated folds": RepeatedKFold(n_splits=4, n_repeats=3, random_state=1),
    "two folds": RepeatedKFold(n_splits=2, n_repeats=2, random_state=1),
    "one repeat": KFold(5, shuffle=True, random_state=1),
    "many shuffles": ShuffleSplit(9, test_size=0.3, train_size=0.5, random_state=1),
    "few shuffles": ShuffleSplit(2, test_size=0.2, random_state=1),
}


@pytest.mark.parametrize(
    ("models", "data", "scoring", "group_size", "design"),
    [
        (
            make_classifiers(),
            make_classification_data(60, flip_y=0.6),
            "accuracy",
            1,
            "repeated folds",
        ),
        (make_classifiers(), make_classification_data(48), "roc_auc", 1, "repeated folds"),
        (make_regressors(), make_regression_data(48), "r2", 1, "repeated folds"),
        *(
            (make_regressors(), make_regression_data(60), MAE, size, design)
            for size in (1, 3)
            for design in DESIGNS
        ),
    ],
)
def test_guarded_t_matches_documented_formula(models, data, scoring, group_size, design):
    X, y = data
    units = np.arange(len(y)) // group_size
    n = units[-1] + 1
    unit_splits = list(DESIGNS[design].split(np.arange(n)))
    splits = [[np.flatnonzero(np.isin(units, side)) for side in split] for split in unit_splits]
    by_split = [
        compute_pseudo_values(models, X, y, units, split, get_scorer(scoring)) for split in splits
    ]

    result = skc.compare(models, X, y, cv=splits, scoring=scoring, groups=units)
    p = np.mean([len(train) for train, _ in unit_splits]) / (n - 1)
    assert_matches_formula(result.pair(), by_split, n, p)


def test_variance_decomposes_within_and_between_repeats():
    (X, y), R, K = make_regression_data(60), 3, 4
    models = {"tree": DecisionTreeRegressor(max_depth=4, random_state=0), "ridge": Ridge()}
    splits = list(RepeatedKFold(n_splits=K, n_repeats=R, random_state=0).split(X))
    d = np.zeros((R, 60))
    for r in range(R):
        a, b = (cross_val_predict(m, X, y, cv=splits[r * K :][:K]) for m in models.values())
        d[r] = np.abs(b - y) - np.abs(a - y)
    W = np.mean((d - d.mean()) ** 2) / 59
    within_variance = d.var(axis=0, ddof=1).mean() / 59
    C, p = W - within_variance, 45 / 59
    covariance = min(C / p, within_variance / (1 - p))
    by_fold = [d[j // K, test].mean() for j, (_, test) in enumerate(splits)]
    training_variance = max(np.var(by_fold, ddof=1) / K - W - covariance, 0)
    variance = C + (within_variance + training_variance) / R + covariance

    pair = skc.compare(models, X, y, cv=splits, scoring=MAE).pair()
    # The skewness correction extends only one side of the interval.
    shorter = np.abs(np.subtract(pair.interval, d.mean())).min()
    assert shorter == pytest.approx(scipy.stats.t.ppf(0.975, pair.df) * variance**0.5)


def test_weights_and_subgroups_match_formula():
    X, y = make_regression_data(60)
    weights, in_subgroup = np.random.default_rng(0).uniform(0.2, 2, 60), X[:, 0] > 0
    splits = list(DESIGNS["repeated folds"].split(X))
    result = skc.compare(
        make_regressors(), X, y, cv=splits, scoring=MAE, sample_weight=weights, by=in_subgroup
    )

    def compute_by_split(units, in_subgroup=None):
        scorer = get_scorer(MAE)
        return [
            compute_pseudo_values(make_regressors(), X, y, units, s, scorer, weights, in_subgroup)
            for s in splits
        ]

    assert_matches_formula(result.pair(), compute_by_split(np.arange(60)), 60, 45 / 59)
    n = in_subgroup.sum()
    subgroup_pair = result.pair(subgroup=True)
    assert_matches_formula(
        subgroup_pair,
        compute_by_split(in_subgroup.cumsum() - 1, in_subgroup),
        n,
        0.75 * n / (n - 1),
    )


def test_per_class_result_matches_formula():
    X, y = make_classification_data(150, 3, flip_y=0.5)
    cv = DESIGNS["two folds"]
    scorer = make_scorer(f1_score, labels=[2], average="macro")
    indices = np.arange(150)
    by_split = [
        compute_pseudo_values(make_classifiers(), X, y, indices, split, scorer)
        for split in cv.split(X)
    ]
    result = skc.compare(make_classifiers(), X, y, cv=cv, scoring="f1_macro", per_class=True)
    assert_matches_formula(result.pair(label=2), by_split, 150, 75 / 149)


def test_seeds_are_averaged_before_testing():
    (X, y), seeds = make_regression_data(40), [3, 4]
    splits = list(DESIGNS["two folds"].split(X))

    def make_models(seed):
        tree = DecisionTreeRegressor(max_features=1, random_state=seed)
        return {"tree": tree, "ridge": Ridge()}

    by_split = []
    for split in splits:
        runs = (
            compute_pseudo_values(make_models(s), X, y, np.arange(40), split, get_scorer(MAE))
            for s in seeds
        )
        (first, first_values), (second, second_values) = runs
        values = {i: (first_values[i] + second_values[i]) / 2 for i in first_values}
        by_split.append(((first + second) / 2, values))
    result = skc.compare(make_models(None), X, y, cv=splits, scoring=MAE, seeds=seeds)
    assert_matches_formula(result.pair(), by_split, 40, 20 / 39)


def test_leave_one_out_is_one_repeat():
    X, y = make_regression_data(30)
    result = skc.compare(make_regressors(), X, y, cv=LeaveOneOut(), scoring=MAE)
    by_split = [(d, {i: d}) for i, d in enumerate(np.subtract(*result.scores().values()))]
    assert_matches_formula(result.pair(), by_split, 30, 1)


def test_out_of_fold_predictions_match_fitted_models():
    (X, y), cv = make_regression_data(), DESIGNS["one repeat"]
    predictions = {name: cross_val_predict(m, X, y, cv=cv) for name, m in make_regressors().items()}
    result = skc.compare_predictions(y, predictions, cv=cv)
    assert result.interval == pytest.approx(skc.compare(make_regressors(), X, y, cv=cv).interval)


def test_identical_fold_differences_are_inconclusive():
    # In each fold of 20 samples, only the first model is correct on 5, and only the second on 3.
    y = np.arange(100) % 2
    is_error = np.tile([[0, 1]] * 5 + [[1, 0]] * 3 + [[0, 0]] * 12, (5, 1))
    result = skc.compare(
        [ColumnClassifier(0), ColumnClassifier(1)], y[:, None] ^ is_error, y, cv=KFold(5)
    )
    assert result.retest(test="corrected_t").pvalue == 0
    assert result.verdict == "inconclusive"
    assert get_values(result, "zero_variance")["unit"] == "split"


def test_duplicated_splits_do_not_narrow_interval():
    X, y = make_regression_data()
    splits = list(KFold(5).split(X))
    single, copied = (skc.compare(make_regressors(), X, y, cv=cv) for cv in (splits, splits * 10))
    assert copied.interval == pytest.approx(single.interval)


class NoisyRegressor(RegressorMixin, BaseEstimator):
    """A regressor that predicts `X[:, 0]` plus per-fit noise, and a bias in a fraction of fits."""

    def __init__(self, sd=1.0, bias_probability=0.0, random_state=None):
        self.sd, self.bias_probability, self.random_state = sd, bias_probability, random_state

    def fit(self, X, y):
        self.rng_ = np.random.default_rng([self.random_state, int(100 * self.sd)])
        self.bias_ = 3.0 * (self.rng_.random() < self.bias_probability)
        return self

    def predict(self, X):
        return X[:, 0] + self.bias_ + self.rng_.normal(0, self.sd, len(X))


def test_repeats_average_out_per_fit_noise():
    y = np.random.default_rng(0).normal(size=2000)
    result = skc.compare(
        [NoisyRegressor(1.0), NoisyRegressor(1.01)], y[:, None], y, scoring=MAE, repeats=5
    )
    # The variance of the absolute value of a standard normal is 1 - 2 / pi.
    expected = np.sqrt(2 * (1 - 2 / np.pi) / (5 * 2000))
    assert result.pair().standard_error == pytest.approx(expected, rel=0.2)
    assert result.retest(test="corrected_t").pair().standard_error > 2 * expected


def test_occasional_biased_fits_widen_interval():
    y = np.random.default_rng(0).normal(size=2000)
    result = skc.compare(
        [NoisyRegressor(1.0, bias_probability=0.2), NoisyRegressor(1.01)],
        y[:, None],
        y,
        scoring=MAE,
    )
    differences = np.subtract(*result.scores().values())
    assert result.pair().standard_error >= differences.std(ddof=1) / 5


def test_rare_class_agreement_is_not_equivalence():
    indices = np.arange(1000)
    y = (indices < 20).astype(int)
    X = np.column_stack([y ^ (indices >= 980), y ^ (indices // 20 == 1)])
    result = skc.compare(
        [ColumnClassifier(0), ColumnClassifier(1)], X, y, scoring="balanced_accuracy", margin=0.05
    )
    zero_count_bound = scipy.stats.binomtest(0, 20).proportion_ci().high / 2
    assert result.interval == pytest.approx((-zero_count_bound, zero_count_bound))
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("design", ["repeated folds", "one repeat", "many shuffles"])
def test_custom_scorer_matches_builtin_on_small_data(design):
    (X, y), cv = make_regression_data(30), DESIGNS[design]
    scorer = make_unrecognized_scorer(mean_absolute_error, greater_is_better=False)
    custom, builtin = (
        skc.compare(make_regressors(), X, y, cv=cv, scoring=s) for s in (scorer, MAE)
    )
    assert custom.pvalue == pytest.approx(builtin.pvalue)
    assert custom.interval == pytest.approx(2 * np.array(builtin.interval))


@pytest.mark.parametrize("group_size", [1, 4])
def test_block_jackknife_approximates_sample_jackknife(group_size):
    y = np.sort(np.random.default_rng(0).normal(size=1200))
    X = np.column_stack([0.8 * y, y + 0.3])
    scorer = make_scorer(lambda y, y_pred: -np.abs(y - y_pred).mean())
    models = [ColumnRegressor(0), ColumnRegressor(1)]
    options = {"groups": np.arange(1200) // group_size}
    widths = []
    for seed in range(4):
        result = skc.compare(models, X, y, scoring=[MAE], random_state=seed, **options)
        custom = result.retest(scoring=scorer)
        widths.append(np.ptp(custom.interval) / np.ptp(result.interval))
    assert "30 random blocks" in custom.describe()
    assert np.mean(widths) == pytest.approx(1, abs=0.2)


class ColumnRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column]


def test_retest_reuses_custom_scorer_jackknife():
    calls = []

    def score_and_record(y, y_pred):
        calls.append(len(y))
        return -np.abs(y - y_pred).mean()

    result = skc.compare(
        make_regressors(),
        *make_regression_data(),
        cv=KFold(3),
        scoring=make_scorer(score_and_record),
    )
    n_calls = len(calls)
    result.retest(alpha=0.01)
    # The jackknife takes 30 calls for each fit. The check for a changed scorer takes one.
    assert len(calls) - n_calls - sum(result.n_fits.values()) < n_calls / 10


@pytest.mark.parametrize(
    "scoring",
    [
        lambda model, X, y: model.score(X, y),
        make_scorer(lambda y, y_pred: np.diff(y - y_pred).std()),
    ],
    ids=["needs the estimator", "depends on sample order"],
)
def test_unsupported_jackknife_falls_back_to_scores(scoring):
    cv = RepeatedKFold(n_splits=3, n_repeats=6, random_state=0)
    result = skc.compare(make_regressors(), *make_regression_data(), cv=cv, scoring=scoring)
    differences = np.subtract(*result.scores().values())
    assert_t_test(result, differences.var(ddof=1) * (1 / 3 + 1 / 2), 9)
    values = get_values(result, "jackknife_unavailable")
    assert (values["cause"], values["unit"]) == ("scorer", "row")
    assert "times 0.833, with 9 degrees of freedom" in result.describe()


def test_group_count_bounds_degrees_of_freedom():
    X, y = make_regression_data()
    groups = np.arange(90) % 6
    cv = GroupShuffleSplit(30, test_size=1, random_state=0)
    result = skc.compare(make_regressors(), X, y, groups=groups, cv=cv)
    assert result.pair().df <= 5


def test_report_states_the_estimand():
    result = skc.compare(make_classifiers(), *make_classification_data(100))
    assert "better on new rows, when trained on about 80 of these rows?" in get_report_text(result)
    assert "when trained on about 80 of these rows." in result.describe()
    assert "min(C/0.81, I/0.19)" in result.describe()
    published = result.retest(test="corrected_t")
    assert "on average over training sets of about 80 rows" in published.describe()
    assert "of these rows" not in str(published)


@pytest.mark.parametrize("seed", range(3))
def test_influential_training_sample_reports_high_variance(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 3))
    y = X.sum(axis=1) + rng.normal(size=300)
    stable = skc.compare([LinearRegression(), Ridge(300)], X, y, scoring=MAE, repeats=5)
    assert "high_training_variance" not in get_codes(stable)

    # Fits whose training set excludes this outlier have a far lower error.
    y[0] = 300
    unstable = skc.compare([LinearRegression(), Ridge(1e9)], X, y, scoring=MAE, repeats=5)
    (pair,) = get_values(unstable, "high_training_variance")["pairs"]
    assert set(pair) == set(unstable.models)


def test_time_series_split_uses_corrected_t():
    result = skc.compare(make_regressors(), *make_regression_data(), cv=TimeSeriesSplit(5))
    differences = np.subtract(*result.scores().values())
    variance = differences.var(ddof=1) * (1 / 5 + 2 / 6)
    assert result.pair().test == "corrected_t"
    assert_t_test(result, variance, 4)


def test_no_discordant_pairs_is_not_equivalence():
    y = np.arange(40) % 2
    result = skc.compare(
        [ColumnClassifier(0), ColumnClassifier(1)], np.column_stack([y, y]), y, margin=0.01
    )
    zero_count_bound = scipy.stats.binomtest(0, 40).proportion_ci().high
    assert (result.pvalue, result.verdict) == (1, "inconclusive")
    assert result.interval == pytest.approx((-zero_count_bound, zero_count_bound))


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error", "neg_mean_absolute_error"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_pvalue_is_invariant_to_target_units(scoring, unit):
    X, y = make_regression_data()
    unscaled, scaled = (
        skc.compare(make_regressors(), X, y * k, scoring=scoring) for k in (1, unit)
    )
    assert scaled.pvalue == pytest.approx(unscaled.pvalue)


def test_auc_is_invariant_to_score_scale():
    X, y = make_classification_data()
    unscaled, scaled = (
        skc.compare(
            [ColumnClassifier(0), ColumnClassifier(1)], X * [k, 1, 1, 1, 1, 1], y, scoring="roc_auc"
        )
        for k in (1, 100)
    )
    assert unscaled.pair() == scaled.pair()


def test_two_perfect_aucs_tie():
    y = np.arange(40) % 2
    X = np.column_stack([y, y + np.linspace(0, 0.5, 40)])
    assert (
        skc.compare([ColumnClassifier(0), ColumnClassifier(1)], X, y, scoring="roc_auc").pvalue == 1
    )


def test_accuracy_interval_is_wilson_with_doubled_variance():
    """One repeat doubles the variance, and a single error must not widen the interval further."""
    result = compare_error_rates({"a": 1 / 400, "b": 0.2}, n=400, repeats=1)
    expected = scipy.stats.binomtest(399, 400).proportion_ci(1 - 0.0055, "wilson")
    # Doubling the variance is equivalent to a quantile of 1.96 sqrt(2), or a level of 99.45%.
    assert result.summary()["a"].interval == pytest.approx(expected, abs=3e-4)

"""The scenarios of benchmarks/calibration in which published tests are least calibrated."""

from dataclasses import replace

import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB

from benchmarks.calibration.cv_simulation import CrossValidationSimulation
from benchmarks.calibration.populations import Dataset
from benchmarks.calibration.processes import PROCESSES_BY_NAME
from benchmarks.calibration.scenarios import Runner
from benchmarks.calibration.settings import Setting, SyntheticSetting
from benchmarks.calibration.store import TRUE_SCORES
from benchmarks.calibration.tables import TABLES
from tests.helpers import make_classification_data, make_regression_data

pytestmark = pytest.mark.slow


def simulate_error_rates(table, name, n_datasets):
    (scenario,) = (scenario for scenario in TABLES[table].scenarios if scenario.name == name)
    return Runner(range(n_datasets), n_jobs=2).compute_rates(table, scenario)


def compute_max_error_rate(n_datasets):
    """Return 0.05 plus two standard errors of a rate over `n_datasets` simulated data sets."""
    return 0.05 + 2 * (0.05 * 0.95 / n_datasets) ** 0.5


def simulate_cross_validation(setting, n_datasets, *methods):
    simulation = CrossValidationSimulation(Runner(range(n_datasets), n_jobs=2))
    return [
        simulation.get_results([replace(setting, methods=("default",))], method)
        for method in methods
    ]


@pytest.mark.simulation
def test_default_covers_where_corrected_t_undercovers():
    setting = SyntheticSetting.from_process(
        PROCESSES_BY_NAME["centroid, AUC, 60 features, no signal"].resize(100)
    )
    (default,), (corrected,) = simulate_cross_validation(setting, 200, "default", "corrected t")
    assert (
        default.conditional_noncoverage
        <= compute_max_error_rate(200)
        < corrected.conditional_noncoverage
    )


@pytest.mark.simulation
def test_default_interval_is_narrower_for_similar_boosters():
    setting = Setting("insurance", 300, ("accuracy",), ("booster", "deeper booster"))
    (default,), (corrected,) = simulate_cross_validation(setting, 40, "default", "corrected t")
    assert default.conditional_noncoverage <= compute_max_error_rate(40)
    assert default.width < 0.8 * corrected.width


@pytest.mark.parametrize("metric", [metric for metric in TRUE_SCORES if "," not in metric])
def test_true_scores_match_sklearn(metric):
    is_regression = "error" in metric or metric == "r2"
    X, y = make_regression_data() if is_regression else make_classification_data()
    model = (Ridge() if is_regression else GaussianNB()).fit(X, y)
    response = model.predict(X) if is_regression else model.predict_proba(X)
    expected = get_scorer(metric)(model, X, y)
    assert TRUE_SCORES[metric](Dataset(X, y), response) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "named_test"),
    [("AUC, 5 + 95 rows", "DeLong"), ("precision at other thresholds, 300 rows", "permutation")],
)
@pytest.mark.simulation
def test_holdout_default_controls_type_i_error(name, named_test):
    max_rate = compute_max_error_rate(300)
    assert simulate_error_rates("test-set", name, 300)["default"] <= max_rate
    assert simulate_error_rates("test-set-named", name, 300)[named_test] > max_rate


@pytest.mark.simulation
def test_contenders_contain_true_best_candidate():
    rates = simulate_error_rates("search", "LDA, accuracy, 20 candidates", 200)
    assert rates["best ruled out"] <= compute_max_error_rate(200)

"""Integration with scikit-survival's estimators, which require scikit-learn 1.9."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skcompare as skc
from tests.helpers import get_report_text
from tests.metrics.clinical_data import PATIENTS, X

pytest.importorskip("sksurv")

from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

pytestmark = pytest.mark.min_sklearn

y = Surv.from_arrays(PATIENTS.status, PATIENTS.rfstime)
MODELS = {
    "cox": CoxPHSurvivalAnalysis(),
    "time pipeline": make_pipeline(StandardScaler(), IPCRidge()),
    "time boosting": GradientBoostingSurvivalAnalysis(
        loss="ipcwls", n_estimators=3, random_state=0
    ),
    "time search": GridSearchCV(IPCRidge(), {"alpha": [1, 2]}, cv=2),
}


def test_scores_match_estimator_score_and_round_trip():
    result = skc.compare(MODELS, X, y, repeats=1)
    assert result.metrics == ("c_index",)
    for name, model in MODELS.items():
        expected = cross_val_score(model, X, y, cv=result.splits)
        np.testing.assert_allclose(result.scores()[name], expected)
    assert np.ptp([y["event"][test].sum() for _, test in result.splits]) <= 1

    risks = {name: result.predictions(name) for name in MODELS}
    assert get_report_text(skc.compare_predictions(y, risks, cv=result.splits)) == get_report_text(
        result
    )


def test_nested_time_predictor_is_detected():
    search = GridSearchCV(IPCRidge(), {"alpha": [1]}, cv=2)
    models = {"plain": MODELS["time pipeline"], "search": make_pipeline(StandardScaler(), search)}
    assert skc.compare(models, X, y, cv=3).difference == 0


def test_prefit_jackknife_matches_scikit_survival():
    models = {name: clone(MODELS[name]).fit(X[:500], y[:500]) for name in list(MODELS)[:2]}
    result = skc.compare(models, X[600:], y[600:], cv="prefit", scoring="c_index", test="paired_t")
    risks = [
        sign * model.predict(X[600:]) for sign, model in zip([1, -1], models.values(), strict=True)
    ]

    def compute_difference(is_included):
        y_true = y["event"][600:][is_included], y["time"][600:][is_included]
        return np.subtract(
            *(
                concordance_index_censored(*y_true, model_risks[is_included])[0]
                for model_risks in risks
            )
        )

    jackknife_differences = [compute_difference(np.arange(86) != index) for index in range(86)]
    assert result.difference == pytest.approx(compute_difference(np.ones(86, dtype=bool)))
    assert result.pair().statistic == pytest.approx(
        result.difference / (85 * np.var(jackknife_differences)) ** 0.5
    )

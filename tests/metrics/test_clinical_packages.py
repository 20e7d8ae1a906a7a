"""The clinical metrics against scikit-survival, dcurves and statsmodels, on real patients.

make_clinical_reference.py stores the outputs of the first two in clinical_reference.json.
"""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from statsmodels.api import GLM, add_constant, families

import skcompare as skc
from tests.helpers import get_report_text
from tests.metrics.clinical_data import CV, RISKS, TEST, TRAIN, X, make_survival_models, y

pytestmark = pytest.mark.slow

REFERENCE = json.loads(Path(__file__).with_name("clinical_reference.json").read_text("utf-8"))


def test_c_index_by_split_matches_scikit_survival():
    models = make_survival_models()
    result = skc.compare(models, X, y, cv=CV)
    assert result.metrics == ("c_index",)
    for name in models:
        np.testing.assert_allclose(result.scores()[name], REFERENCE["c_index_by_split"][name])

    risks = {name: result.predictions(name) for name in models}
    assert get_report_text(skc.compare_predictions(y, risks, cv=result.splits)) == get_report_text(
        result
    )


def test_c_index_jackknife_matches_scikit_survival():
    models = make_survival_models()
    fitted = {name: models[name].fit(X[TRAIN], y[TRAIN]) for name in ("risk", "time")}
    result = skc.compare(fitted, X[TEST], y[TEST], cv="prefit", scoring="c_index", test="paired_t")
    expected = REFERENCE["c_index_jackknife"]
    assert result.difference == pytest.approx(expected["difference"])
    assert result.pair().statistic == pytest.approx(
        expected["difference"] / expected["standard_error"]
    )


def test_net_benefit_curve_matches_dcurves():
    scoring = skc.metrics.net_benefit(0.5)
    result = skc.compare_predictions(RISKS.status, RISKS[["nodes", "size"]], scoring=scoring)
    lines = {line.get_label(): line for line in result.plot("decision").lines}
    expected = REFERENCE["net_benefit"]
    np.testing.assert_allclose([*lines["size"].get_xdata(), 0.5], expected["thresholds"])
    for model in result.models:
        actual = [*lines[model].get_ydata(), result.summary()[model].mean]
        np.testing.assert_allclose(actual, expected[model], atol=1e-12)
    np.testing.assert_allclose(lines["treat all"].get_ydata()[1:], expected["all"][:-1])


def test_calibration_slope_and_intercept_match_statsmodels():
    result = skc.compare_predictions(RISKS.status, RISKS[["nodes", "size"]], scoring="roc_auc")
    label = result.plot("calibration").get_legend().get_texts()[0].get_text()
    logits, options = np.log(RISKS.nodes / (1 - RISKS.nodes)), {"family": families.Binomial()}
    for name, model in [
        ("slope", GLM(RISKS.status, add_constant(logits), **options)),
        ("intercept", GLM(RISKS.status, np.ones(686), offset=logits, **options)),
    ]:
        fit = model.fit(cov_type="HC0")
        bounds = re.search(rf"{name} {fit.params.iloc[-1]:.2f} \[(.*), (.*)\]", label).groups()
        # The bounds in the legend are rounded and have a skewness correction.
        assert np.array(bounds, float) == pytest.approx(fit.conf_int().to_numpy()[-1], abs=0.01)

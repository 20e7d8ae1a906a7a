"""`required_test_size` and the power of McNemar's test."""

from math import ceil

import numpy as np
import pytest

import skcompare as skc
from skcompare import stats
from tests.helpers import (
    compare_with_errors,
    get_values,
    make_label_predictions,
    make_regression_predictions,
    passes_gate,
)
from tests.stats.reference import approx_strict, parametrize_r_cases


@parametrize_r_cases("mcnemar_power")
def test_power_and_size_match_r(given, expected):
    a, b, n, alpha, power = given.values()
    assert stats.mcnemar_power(a, b, n, "normal", alpha=alpha) == approx_strict(
        expected["power_normal"]
    )
    assert stats.mcnemar_power(a, b, n, alpha=alpha) == pytest.approx(
        expected["power_exact"], abs=1e-9
    )
    options = {"only_a": a, "only_b": b, "power": power, "alpha": alpha}
    assert skc.required_test_size(**options, method="normal") == ceil(expected["n_normal"])
    n = skc.required_test_size(**options)
    power_below_n, power_at_n = (
        stats.mcnemar_power(a, b, size, alpha=alpha) for size in (n - 1, n)
    )
    assert power_below_n < power <= power_at_n


@pytest.mark.parametrize(
    ("make_predictions", "scoring"),
    [
        (make_label_predictions, "accuracy"),
        (make_label_predictions, "f1"),
        (make_regression_predictions, "r2"),
    ],
)
@pytest.mark.slow
@pytest.mark.simulation
def test_size_from_pilot_reaches_requested_power(make_predictions, scoring):
    n = skc.required_test_size(skc.compare_predictions(*make_predictions(100_000), scoring=scoring))
    pvalues = [
        skc.compare_predictions(*make_predictions(n, seed=seed), scoring=scoring).pvalue
        for seed in range(200)
    ]
    assert np.mean(np.array(pvalues) <= 0.05) == pytest.approx(0.8, abs=0.08)


@pytest.mark.slow
@pytest.mark.simulation
def test_size_for_margin_reaches_requested_power():
    def compare_tied_models(n, seed):
        y, predictions = make_regression_predictions(n, seed)
        return skc.compare_predictions(y, predictions | {"a": y + 1.2 * (predictions["a"] - y)})

    n = skc.required_test_size(compare_tied_models(50_000, 0), difference=0, margin=0.05)
    passed = [passes_gate(compare_tied_models(n, seed), 0.05) for seed in range(200)]
    assert np.mean(passed) == pytest.approx(0.8, abs=0.08)


def test_inconclusive_result_suggests_sample_size():
    result = compare_with_errors(4, 200)
    expected = {
        "size": round(skc.required_test_size(result), -1),
        "unit": "row",
        "is_test_set": True,
    }
    assert get_values(result, "increase_sample_size") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Pass a pilot"),
        (
            {"only_a": 0.1, "only_b": 0.1},
            "No test size reaches this power: the null hypothesis is true",
        ),
        ({"only_a": 10, "only_b": 4}, "fractions of all samples"),
        (
            {"only_a": 0.1, "only_b": 0.0, "power": 80},
            "power must be a probability between alpha and 1",
        ),
        (
            {"pilot": compare_with_errors(4, 200), "margin": 0.01},
            "No test size reaches this power: the null hypothesis is true",
        ),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises(ValueError, match=message):
        skc.required_test_size(**options)

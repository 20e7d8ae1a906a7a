"""Reference values from R. Each case in r_values.json records its package and function call."""

import json
from pathlib import Path

import pytest

_VALUES = json.loads(Path(__file__).with_name("r_values.json").read_text())


def parametrize_r_cases(method):
    """Parametrize a test with the inputs (`given`) and outputs (`expected`) of `method` in R."""
    cases = [
        pytest.param(case["input"], case["expected"], id=case["id"]) for case in _VALUES[method]
    ]
    return pytest.mark.parametrize(("given", "expected"), cases)


def approx_strict(expected):
    """Return `pytest.approx(expected)` with a tolerance that allows only rounding error."""
    return pytest.approx(expected, rel=1e-9, abs=1e-12)

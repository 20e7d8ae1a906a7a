"""Floating-point helpers for division by zero and rounding error."""

import numpy as np

from skcompare._utils.typing import Array, FloatArray


def safe_divide(numerator: float, denominator: float) -> float:
    """Return `numerator / denominator`, with 0 for 0 / 0 and a signed infinity for x / 0."""
    if denominator == 0:
        return float(np.copysign(np.inf, numerator)) if numerator else 0.0
    return float(numerator / denominator)


def compute_rounding_tolerance(scores: Array) -> FloatArray:
    """Return an upper bound on the rounding error of each element of `scores`.

    The bound is relative, so that ties are invariant to the scale of the scores.
    """
    relative_tolerance = 2e-7 if scores.dtype == np.float32 else 1e-12
    return relative_tolerance * np.abs(scores, dtype=float)


def round_to_zero(values: FloatArray | float, tolerance: FloatArray | float) -> FloatArray:
    """Return `values` with 0 wherever the absolute value is at most `tolerance`."""
    return np.where(np.abs(values) <= tolerance, 0.0, values)

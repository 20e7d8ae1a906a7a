"""Tests of `skcompare._utils`."""

import numpy as np
from hypothesis import given
from hypothesis.extra.numpy import arrays, boolean_dtypes, integer_dtypes, unsigned_integer_dtypes
from hypothesis.strategies import integers

from skcompare._utils.encoding import factorize_array

INTEGER_DTYPES = boolean_dtypes() | integer_dtypes() | unsigned_integer_dtypes()


@given(
    arrays(INTEGER_DTYPES, integers(0, 300))
    | arrays("i1", 200)
    | arrays(int, 30, elements=integers(-9, 9))
)
def test_factorize_array_matches_numpy_unique(values):
    for actual, expected in zip(
        factorize_array(values), np.unique(values, return_inverse=True), strict=True
    ):
        np.testing.assert_array_equal(actual, expected, strict=True)

"""Records of the estimates that plots draw."""

from collections.abc import Mapping
from typing import NamedTuple

from skcompare._core.difference import Pair
from skcompare._utils.typing import FloatArray


class Distribution(NamedTuple):
    """Resampled or posterior values of one difference, with the title of their plot."""

    title: str
    draws: FloatArray


class Estimate(NamedTuple):
    """A point estimate with the ends of its confidence interval."""

    value: float
    low: float
    high: float


class Band(NamedTuple):
    """Estimates and pointwise confidence limits along a curve, NaN where samples are too few."""

    values: FloatArray
    low: FloatArray
    high: FloatArray


class Curves(NamedTuple):
    """One curve per model on the grid `x`, and the difference between the curves of `pair`."""

    x: FloatArray
    by_model: Mapping[str, Band]
    pair: Pair | None
    difference: Band | None
    #: The fraction of samples in the positive class.
    prevalence: float
    #: Scalar statistics such as the calibration slope, by name and then by model.
    statistics: Mapping[str, Mapping[str, Estimate]]

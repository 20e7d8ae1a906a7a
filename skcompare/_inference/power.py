"""The number of test samples that a claim needs, extrapolated from a result."""

from math import ceil

import numpy as np
from scipy.special import ndtri

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._inference.analysis import Analysis
from skcompare.stats._base import Alternative, get_one_sided_alpha
from skcompare.stats._mcnemar_power import compute_connor_sample_size

# Advice to collect more than this multiple of the current samples cannot be followed.
_MAX_GROWTH = 10
_SUGGESTED_POWER = 0.8


def compute_sample_size(
    pair: Difference, effect: float, alternative: Alternative, alpha: float, power: float
) -> int | None:
    """Return the sample size at which a true distance `effect` from the null has this `power`.

    The samples are assumed to have the variance of those behind `pair`. The result is None if no
    sample size suffices, because the variance between training runs alone is too large.
    """
    assert pair.n_rows is not None
    max_variance = (effect / (ndtri(power) - ndtri(get_one_sided_alpha(alternative, alpha)))) ** 2
    variance = _get_uncorrected_variance(pair)
    run_fraction = pair.seed_share or 0.0
    if not max_variance > run_fraction * variance:
        return None
    remaining_variance = max_variance - run_fraction * variance
    return max(ceil(pair.n_rows * (1 - run_fraction) * variance / remaining_variance), 2)


def compute_superiority_sample_size(
    pair: Difference, effect: float, alternative: Alternative, alpha: float, power: float
) -> int | None:
    """Return the sample size at which a true difference of size `effect` has this `power`.

    If `pair` has a 2x2 table, this is Connor's formula for McNemar's test. Otherwise it is
    `compute_sample_size`, which may be None.
    """
    if pair.table is None or pair.n_rows is None:
        return compute_sample_size(pair, effect, alternative, alpha, power)
    n_counted = sum(pair.table)
    discordant_rate = max((pair.table.only_a + pair.table.only_b) / n_counted, effect)
    level = get_one_sided_alpha(alternative, alpha)
    n_required = compute_connor_sample_size(discordant_rate, effect, level, power, continuity=True)
    # Sensitivity counts only the positive samples.
    return ceil(n_required * pair.n_rows / n_counted)


def _get_uncorrected_variance(pair: Difference) -> float:
    """Return the variance of `pair` without small-sample corrections, which more data remove.

    If that is zero or unknown, the result is the square of `pair.standard_error`.
    """
    if pair.table is not None:
        n = sum(pair.table)
        variance = ((pair.table.only_a + pair.table.only_b) / n - pair.difference**2) / n
    else:
        variance = (pair._uncorrected_error or 0.0) ** 2
    return variance if variance > 0 else pair.standard_error**2


def suggest_sample_size(
    analysis: Analysis, pair: Difference, n_current: int, unit: str, is_test_set: bool
) -> Diagnostic | None:
    """Return advice on the data size that would detect the difference of `pair` with 80% power.

    The size is in `unit` ("row", "case" or "date"), of which there are now `n_current`: in the test
    set if `is_test_set`, and otherwise in all the data. The advice is instead "compare_estimators"
    without predictions, or "add_training_runs" if no size suffices. The result is None if the
    difference does not favour the alternative, its standard error is not finite, or the size is not
    above the current one or exceeds `_MAX_GROWTH` times that.
    """
    if pair.n_rows is None:
        return Diagnostic("compare_estimators")
    if not (pair._favours_alternative and np.isfinite(pair.standard_error)):
        return None
    n_required = compute_superiority_sample_size(
        pair, abs(pair.difference), pair.alternative, analysis.min_adjusted_alpha, _SUGGESTED_POWER
    )
    if n_required is None:
        return Diagnostic("add_training_runs")
    if not pair.n_rows < n_required <= _MAX_GROWTH * pair.n_rows:
        return None
    size = _round_above(ceil(n_required * n_current / pair.n_rows), n_current)
    return Diagnostic(
        "increase_sample_size", {"size": size, "unit": unit, "is_test_set": is_test_set}
    )


def _round_above(value: int, floor: int) -> int:
    """Round `value` to two significant digits, upwards if necessary to exceed `floor`."""
    step = 10 ** max(len(str(value)) - 2, 0)
    rounded = round(value / step) * step
    return rounded if rounded > floor else rounded + step

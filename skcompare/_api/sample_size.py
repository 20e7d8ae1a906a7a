"""`required_test_size`: the power analysis for a future test set."""

from math import inf
from numbers import Real

from skcompare._comparison import Comparison
from skcompare._core.difference import Difference
from skcompare._inference.power import compute_sample_size, compute_superiority_sample_size
from skcompare.stats._base import Alternative, check_alternative_and_alpha
from skcompare.stats._mcnemar_power import PowerMethod, compute_mcnemar_sample_size


def required_test_size(
    pilot: Comparison | Difference | None = None,
    *,
    only_a: float | None = None,
    only_b: float | None = None,
    difference: float | None = None,
    margin: float | None = None,
    power: float = 0.8,
    method: PowerMethod = "exact",
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
) -> int:
    """Compute the number of test samples needed to detect a difference, or non-inferiority.

    Parameters
    ----------
    pilot : Comparison with one pair, or Difference, optional
        A result on samples like the future ones, from which their variance is estimated.
    only_a, only_b : float, optional
        Instead of a pilot, for accuracy: the expected fractions of samples that only the first
        model classifies correctly, and that only the second does.
    difference : float, optional
        The true difference to plan for. By default the pilot's estimate, which is uncertain: the
        smallest difference that matters is the safer choice.
    margin : float, optional
        Plan to pass `assert_not_worse` with this margin. That test is one-sided.
    power : float
        The probability of a significant result.
    method : {"exact", "normal"}
        For `only_a` and `only_b`: plan for the exact McNemar test, or by Connor's formula for
        the chi-square test.
    alternative, alpha : optional
        As in `compare`.

    Returns
    -------
    int
        The number of test samples.

    Raises
    ------
    ValueError
        If no test size reaches `power`, or if `pilot` has no sample size or no variance.

    Examples
    --------
    >>> required_test_size(only_a=0.10, only_b=0.04)
    322
    """
    check_alternative_and_alpha(alternative, alpha)
    if not (isinstance(power, Real) and alpha < power < 1):
        raise ValueError(f"power must be a probability between alpha and 1; got {power!r}.")
    if pilot is None:
        if only_a is None or only_b is None or difference is not None or margin is not None:
            raise ValueError(
                "Pass a pilot result, or else only_a and only_b without difference or margin."
            )
        _check_effect(only_a - only_b, alternative)
        return compute_mcnemar_sample_size(only_a, only_b, power, method, alternative, alpha)
    if only_a is not None or only_b is not None:
        raise ValueError("Pass a pilot result or only_a and only_b, not both.")

    pair = pilot.pair() if isinstance(pilot, Comparison) else pilot
    if pair.n_rows is None:
        raise ValueError("pilot has scores only, so its sample size is unknown. Pass predictions.")
    if not 0 < pair.standard_error < inf:
        raise ValueError(
            f"The pilot has a standard error of {pair.standard_error:g}: it is too small, or its "
            "models too alike, to estimate a variance. Pass a larger pilot."
        )
    if difference is None:
        difference = pair.difference
    if margin is None:
        _check_effect(difference, alternative)
        size = compute_superiority_sample_size(pair, abs(difference), alternative, alpha, power)
    else:
        distance_to_margin = margin + (difference if pair.greater_is_better else -difference)
        _check_effect(distance_to_margin, "greater")
        size = compute_sample_size(pair, distance_to_margin, "greater", alpha, power)
    if size is None:
        raise ValueError(
            "No test size reaches this power: the variance between training runs is too large. "
            "Add runs."
        )
    return size


def _check_effect(effect: float, alternative: Alternative) -> None:
    """Raise ValueError unless `effect`, the distance from the null, supports `alternative`."""
    if not {"two-sided": abs(effect), "greater": effect, "less": -effect}[alternative] > 0:
        raise ValueError(
            "No test size reaches this power: the null hypothesis is true at the planned "
            "difference. Pass another difference."
        )

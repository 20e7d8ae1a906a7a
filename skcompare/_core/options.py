"""The inference options, all of which can be changed without refitting."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import inf
from numbers import Integral, Real

from skcompare._utils.checks import check_choice
from skcompare._utils.progress import Progress
from skcompare.stats._base import Alternative, check_alternative_and_alpha
from skcompare.stats._multiple_comparisons import CORRECTIONS, Correction

Margin = float | Mapping[str, float] | None

_FORECAST_TEST = "diebold_mariano"
# 2,000 models form two million pairs.
MAX_MODELS_FOR_ALL_PAIRS = 2000
_MAX_RESAMPLES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """Validated inference options. The fields are the parameters of `compare` of the same name."""

    test: str
    baseline: str | None
    alternative: Alternative
    alpha: float
    margin: Margin
    correction: Correction
    method: str | None = None
    horizon: int | None = None
    per_class: bool = False
    n_resamples: int | None = None
    #: Excluded from the repr and from exports, since it does not affect the results.
    n_jobs: int | None = field(default=None, repr=False)
    progress: Progress = "auto"

    def __post_init__(self) -> None:
        check_alternative_and_alpha(self.alternative, self.alpha)
        check_choice("correction", self.correction, [*CORRECTIONS, None])
        check_choice("per_class", self.per_class, [True, False])
        check_execution_options(self.n_jobs, self.progress)
        if not (self.horizon is None or (isinstance(self.horizon, Integral) and self.horizon > 0)):
            raise ValueError(
                f"horizon must be a positive integer number of steps; got {self.horizon!r}."
            )
        n = self.n_resamples
        if not (n is None or (isinstance(n, Integral) and 0 < n <= _MAX_RESAMPLES)):
            raise ValueError(
                f"n_resamples must be an integer from 1 to {_MAX_RESAMPLES:,}; "
                f"got {self.n_resamples!r}."
            )
        if self.baseline is not None:
            object.__setattr__(self, "baseline", str(self.baseline))
        if isinstance(self.margin, Mapping):
            object.__setattr__(self, "margin", dict(self.margin))
        for margin in self.margin.values() if isinstance(self.margin, Mapping) else [self.margin]:
            if margin is not None and not (isinstance(margin, Real) and 0 <= margin < inf):
                raise ValueError(
                    "margin, the smallest relevant difference in the metric's units, must be a "
                    f"number and cannot be negative or infinite; got {margin!r}."
                )

    @property
    def forecast_horizon(self) -> int:
        """The value of `horizon`, or 1 by default."""
        return self.horizon or 1

    @property
    def needs_sample_order(self) -> bool:
        """Whether the options request a test that treats the samples as a time series."""
        return self.horizon is not None or self.test == _FORECAST_TEST

    @property
    def requested_test(self) -> str:
        """The test name, or "auto", for samples without `time`.

        A `horizon` implies that the samples are one time series, and selects the forecast test.
        With a `horizon` and any other explicit `test`, it raises ValueError.
        """
        if self.horizon is None:
            return self.test
        if self.test not in ("auto", _FORECAST_TEST):
            raise ValueError(
                f"Without time=, horizon is for test='{_FORECAST_TEST}', not for '{self.test}'."
            )
        return _FORECAST_TEST

    def check_models(self, models: Collection[str], is_search: bool = False) -> None:
        """Raise ValueError if `baseline` is not in `models`, or if there are too many pairs.

        With `is_search`, a report needs all pairs only for a `margin` or for `per_class`.
        """
        if self.baseline is not None:
            check_choice("baseline", self.baseline, models)
        elif not is_search or self.margin is not None or self.per_class:
            check_model_count(len(models), "Pass baseline=")

    def check_metrics(self, metrics: Collection[str]) -> None:
        """Raise ValueError if `margin` has a key that is not in `metrics`."""
        for name in self.margin if isinstance(self.margin, Mapping) else ():
            check_choice("metric in margin", name, metrics)

    def get_margin(self, metric: str) -> float | None:
        """Return the margin of `metric`, or None if it has no margin."""
        if isinstance(self.margin, Mapping):
            return self.margin.get(metric)
        return self.margin


def check_model_count(n_models: int, remedy: str) -> None:
    """Raise ValueError if `n_models` have too many pairs. `remedy` states how to set a baseline."""
    if n_models > MAX_MODELS_FOR_ALL_PAIRS:
        raise ValueError(
            f"All pairs can be compared for at most {MAX_MODELS_FOR_ALL_PAIRS:,} models; got "
            f"{n_models:,}. {remedy} to compare each model with that one only."
        )


def check_execution_options(n_jobs: object, progress: object) -> None:
    """Raise ValueError if `n_jobs` or `progress` is invalid."""
    check_choice("progress", progress, ["auto", True, False])
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs)):
        raise ValueError(f"n_jobs must be a number of workers, -1 or None; got {n_jobs!r}.")

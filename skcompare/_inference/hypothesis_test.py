"""The declarative record of a hypothesis test on one design."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from skcompare._core.design import SplitPlan
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MethodDetails
from skcompare._core.options import Options
from skcompare._core.plot_data import Distribution
from skcompare._utils.checks import check_choice
from skcompare._utils.typing import FloatArray
from skcompare.stats._base import PValueFunction
from skcompare.stats._cv_variance import ProjectedTest
from skcompare.stats._differences import BatchedDifferences
from skcompare.stats._student_t import VarianceFactor

#: Maps a null value and a side (+1 or -1) to the one-sided p-values of many pairs.
TailFunction = Callable[[float, int], FloatArray]


class Requirement(NamedTuple):
    """A condition that a test imposes on an analysis. It can be checked before any fit."""

    #: Completes "it needs ..." in an error message.
    description: str
    is_met: Callable[[Any], bool]


class BuiltInCorrection(NamedTuple):
    """A multiplicity correction that is part of a test, and replaces `correction`."""

    name: str
    #: Maps the p-values of the pairs and the number of models to adjusted p-values.
    adjust: Callable[[FloatArray, int], FloatArray]
    #: Whether it corrects the pairs with a baseline, as opposed to all pairs.
    needs_baseline: bool
    #: The remedy in the error for the other set of pairs.
    remedy: str


@dataclass(frozen=True, kw_only=True)
class HypothesisTest:
    """One test on one design. The first argument of each function is that design's `Analysis`."""

    name: str
    #: Includes the citation. With `variants`, "{}" marks the position of the variant's name.
    display_name: str
    #: Tests model `a` minus model `b`.
    run: Callable[[Any, str, str], PValueFunction]
    requirements: tuple[Requirement, ...] = ()
    #: The further requirements under which test="auto" selects it. With None it never does.
    auto_requirements: tuple[Requirement, ...] | None = None
    #: The splits to generate if the user passes no `cv`.
    split_plan: SplitPlan | None = None
    #: The values of `method`, the default first, each with its part of `display_name`.
    variants: Mapping[str, str] = field(default_factory=dict)

    #: The same test on many pairs at once. Score tables can have millions of pairs.
    run_batch: Callable[[Any, BatchedDifferences], TailFunction] | None = None
    #: Returns the test's variance factor if it uses the scores of the splits only, or else None.
    get_variance_factor: Callable[[Any], VarianceFactor | None] = lambda analysis: None
    #: Projects the test of a pair to a multiple of the current number of repeats.
    project: Callable[[Any, str, str, float], list[ProjectedTest]] | None = None
    #: Tests claims about a margin, if `run` does not test the mean difference.
    run_margin_test: Callable[[Any, str, str], PValueFunction] | None = None
    correction: BuiltInCorrection | None = None
    #: Overrides the design's default for plot("distribution").
    compute_distribution: Callable[[Any, Difference], Distribution] | None = None

    #: Whether its statistic changes sign with the order of the models.
    is_signed: bool = True
    #: Whether its null distribution has 2ⁿ sign flips, so that no p-value is below 2⁻ⁿ.
    flips_signs: bool = False
    is_resampled: bool = False
    #: Whether it adds corrections to a published test, so that its interval may be clipped further.
    is_guarded: bool = False
    #: Whether it treats the samples as one series of forecasts with autocorrelated errors.
    is_for_forecasts: bool = False
    #: Whether its estimand is conditional on these training samples.
    is_conditional: bool = False
    #: Whether its t distribution is also the posterior of the difference.
    has_posterior: bool = False

    #: Selects the passage of the methods paragraph that `display_name` does not cover.
    get_details: Callable[[Any], MethodDetails | None] = lambda analysis: None
    #: A diagnostic that accompanies every result of this test.
    caveat: Diagnostic | None = None
    #: Whether `caveat` is also emitted as a warning.
    warns: bool = False
    #: Yields the diagnostics that depend on the results of the pairs.
    diagnose: Callable[[Any, Sequence[Difference]], Iterator[Diagnostic]] | None = None

    def find_unmet_requirements(self, analysis: object) -> list[str]:
        """Return the description of each requirement that `analysis` does not meet."""
        return [item.description for item in self.requirements if not item.is_met(analysis)]

    def is_default_for(self, analysis: object) -> bool:
        """Return whether test="auto" may select this test for `analysis`."""
        requirements = self.auto_requirements
        return requirements is not None and all(item.is_met(analysis) for item in requirements)

    def matches_name(self, name: str) -> bool:
        """Return whether the argument `test=name`, which may be "auto", can mean this test."""
        if name == "auto":
            return self.auto_requirements is not None
        return self.name == name

    def apply_options(self, options: Options) -> Self:
        """Return the test, with the name of any variant `options.method` in its `display_name`.

        The default is the first variant. Raise ValueError for an unknown variant, or for a baseline
        or an alternative that a built-in correction does not support.
        """
        if self.correction:
            self._check_pairs(self.correction, options)
        if not self.variants:
            if options.method is not None:
                raise ValueError(
                    f"The {self.display_name} has no variants, so leave "
                    f"method={options.method!r} out."
                )
            return self
        variant = next(iter(self.variants)) if options.method is None else options.method
        check_choice(f"method of '{self.name}',", variant, self.variants)
        return replace(self, display_name=self.display_name.format(self.variants[variant]))

    def _check_pairs(self, correction: BuiltInCorrection, options: Options) -> None:
        """Raise ValueError if `options` request pairs or sides that `correction` does not cover."""
        has_baseline = options.baseline is not None
        if correction.needs_baseline:
            if not has_baseline:
                raise ValueError(f"test='{self.name}' needs baseline=. {correction.remedy}")
        elif has_baseline or options.alternative != "two-sided":
            raise ValueError(
                f"test='{self.name}' is two-sided and for all pairs. {correction.remedy}"
            )

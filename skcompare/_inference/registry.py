"""The lookup of an analysis by design type, and of a test by name."""

from skcompare._core.design import DesignType, SplitPlan
from skcompare._core.options import Options
from skcompare._inference.analysis import Analysis
from skcompare._inference.designs.backtest import BacktestAnalysis
from skcompare._inference.designs.cross_validation import CrossValidationAnalysis
from skcompare._inference.designs.datasets import DatasetsAnalysis
from skcompare._inference.designs.holdout import HoldoutAnalysis
from skcompare._inference.designs.race import RaceAnalysis
from skcompare._inference.designs.time_order import TimeOrderAnalysis
from skcompare._inference.designs.training_runs import TrainingRunsAnalysis
from skcompare._inference.hypothesis_test import HypothesisTest
from skcompare._results import EvaluationResults
from skcompare._utils.checks import check_choice

#: Of the tests that share a name, the first defines the default splits.
ANALYSES: tuple[type[Analysis], ...] = (
    CrossValidationAnalysis,
    TimeOrderAnalysis,
    HoldoutAnalysis,
    BacktestAnalysis,
    TrainingRunsAnalysis,
    DatasetsAnalysis,
)
_BY_DESIGN_TYPE = {cls.design_type: cls for cls in ANALYSES}


def build_analysis(results: EvaluationResults, metric_name: str, options: Options) -> Analysis:
    """Return the analysis of one metric, or raise ValueError if the requested test is invalid."""
    cls = RaceAnalysis if results.racing else _BY_DESIGN_TYPE[results.design.design_type]
    analysis = cls(results, metric_name, options)
    check_test_name(options)
    design_types = [design_type for design_type, _ in _find_tests(analysis.requested_test)]
    if analysis.design_type not in design_types:
        raise analysis.build_invalid_test_error(design_types[:1])
    analysis.check_test()
    return analysis


def check_test_name(options: Options) -> None:
    """Raise ValueError unless `options.test` is "auto" or names a test of some design."""
    names = (test.name for cls in ANALYSES for test in cls.tests)
    check_choice("test", options.test, dict.fromkeys(["auto", *names]))


def _find_tests(name: str) -> list[tuple[DesignType, HypothesisTest]]:
    """Return each test that `test=name` can mean, with its design type."""
    tests = ((cls.design_type, test) for cls in ANALYSES for test in cls.tests)
    return [(design_type, test) for design_type, test in tests if test.matches_name(name)]


def is_forecast_test_requested(options: Options) -> bool:
    """Return whether `options` request a test that needs the samples in time order."""
    return all(test.is_for_forecasts for _, test in _find_tests(options.requested_test))


def get_default_split_plan(options: Options) -> SplitPlan:
    """Return the splits that the requested test uses without `cv`.

    Raise ValueError if it has no default splits, such as a test for forecasts or for data sets.
    """
    tests = _find_tests(options.requested_test)
    for _, test in tests:
        if test.split_plan:
            return test.split_plan
    design_type, test = tests[0]
    if test.is_for_forecasts:
        raise ValueError(
            f"test='{test.name}' needs forecasts in time order. Pass time=; or fitted "
            "models with cv='prefit'; or one split that tests on the last rows."
        )
    raise ValueError(
        f"test='{test.name}' is for {design_type}, not for models on one data set. "
        "Leave test out, or see compare_scores and compare_datasets."
    )

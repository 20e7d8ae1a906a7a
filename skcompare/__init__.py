"""Statistical tests of whether one scikit-learn model is really better than another."""

from importlib.metadata import version

from skcompare import metrics, stats
from skcompare._api.cases import compare_cases
from skcompare._api.comparator import ComparatorCV
from skcompare._api.compare import compare
from skcompare._api.datasets import compare_datasets
from skcompare._api.gate import assert_not_worse
from skcompare._api.predictions import compare_predictions
from skcompare._api.racing_search.estimators import RacingGridSearchCV, RacingRandomSearchCV
from skcompare._api.sample_size import required_test_size
from skcompare._api.score_datasets import score_datasets
from skcompare._api.scores import compare_scores
from skcompare._api.search import compare_search, simplest_within
from skcompare._comparison import Comparison
from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference
from skcompare._core.summary import Summary
from skcompare.stats import Interval

__all__ = [
    "ComparatorCV",
    "Comparison",
    "Diagnostic",
    "Difference",
    "Interval",
    "RacingGridSearchCV",
    "RacingRandomSearchCV",
    "Summary",
    "assert_not_worse",
    "compare",
    "compare_cases",
    "compare_datasets",
    "compare_predictions",
    "compare_scores",
    "compare_search",
    "metrics",
    "required_test_size",
    "score_datasets",
    "simplest_within",
    "stats",
]
__version__ = version("skcompare")

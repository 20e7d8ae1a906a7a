"""Selection and display names of the models and slices that appear in tables and plots."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import MetricComparison, SliceResults
from skcompare._core.search_parameters import get_short_name
from skcompare._utils.text import format_param_value
from skcompare.stats._base import Interval

#: The default of `max_models`.
DEFAULT_MAX_MODELS = 20
#: With more slices than this, a table or plot displays a subset.
MAX_SLICES = 30

# A search displays at least this many candidates, even if fewer are contenders.
_MIN_CANDIDATES = 5
_MAX_PARAMETERS_IN_NAME = 4


def check_max_models(max_models: int) -> None:
    """Raise ValueError unless `max_models` is an integer of at least 2."""
    if not (isinstance(max_models, Integral) and max_models >= 2):
        raise ValueError(f"max_models must be an integer of at least 2; got {max_models!r}.")


def select_models(comparison: MetricComparison, max_models: int) -> list[str]:
    """Return up to `max_models` models to display, best first, plus the reference model.

    For a search without a baseline, only the contenders and the best `_MIN_CANDIDATES` qualify.
    """
    models = list(comparison.summaries)
    if (
        comparison.provenance.candidate_indices
        and comparison.contenders
        and comparison.has_all_pairs
    ):
        contenders = set(comparison.contenders.models)
        models = [
            model
            for index, model in enumerate(models)
            if model in contenders or index < _MIN_CANDIDATES
        ]
    return [
        model
        for index, model in enumerate(models)
        if index < max_models or model == comparison.reference_model
    ]


def select_slices(
    pairs: Sequence[Difference], slices: SliceResults
) -> list[tuple[Difference, Interval]]:
    """Return the `pairs` to display, each with its multiplicity-adjusted interval.

    `pairs` are differences on classes or subgroups, from `slices`. Up to `MAX_SLICES` are all
    returned in order. Of more, the `MAX_SLICES // 2` with the smallest p-values are, smallest
    first.
    """
    assert slices.get_interval is not None
    if len(pairs) > MAX_SLICES:
        pairs = sorted(pairs, key=lambda pair: pair.pvalue)[: MAX_SLICES // 2]
    return [(pair, slices.get_interval(pair)) for pair in pairs]


def format_slice_name(pair: Difference) -> str:
    """Return the class label or subgroup value of `pair` as a string."""
    return str(pair.subgroup if pair.label is None else pair.label)


def format_model_name(comparison: MetricComparison, model: str) -> str:
    """Return the label of `model`, followed by its parameters in a search that varies few."""
    columns = format_parameters(comparison, [model])
    if not comparison.provenance.candidate_indices or len(columns) > _MAX_PARAMETERS_IN_NAME:
        return comparison.get_label(model)
    parameters = ", ".join(f"{name}={value}" for name, (value,) in columns.items() if value)
    return f"{comparison.get_label(model)} {parameters}"


def format_parameters(comparison: MetricComparison, models: Sequence[str]) -> dict[str, list[str]]:
    """Map each search parameter to its formatted value for each of `models`, or "" if unset.

    A parameter's name omits the pipeline step prefix if it is unique without the prefix.
    """
    parameters = comparison.provenance.candidate_params
    short_names = {path: get_short_name(path) for paths in parameters.values() for path in paths}
    name_counts = Counter(short_names.values())
    return {
        name if name_counts[name] == 1 else path: [
            format_param_value(parameters[model][path], 3) if path in parameters[model] else ""
            for model in models
        ]
        for path, name in short_names.items()
    }

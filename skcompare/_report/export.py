"""Export of inference results as pandas data frames and JSON-serializable dicts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from skcompare._core.difference import Difference
from skcompare._core.metric_comparison import Contenders, MetricComparison
from skcompare._core.summary import RankIntervals, Summary
from skcompare._report.design import format_data_summary, format_question
from skcompare._report.json_types import convert_to_json_types, get_public_fields
from skcompare._utils.checks import import_optional

if TYPE_CHECKING:
    import pandas


def build_pairs_frame(pairs: Sequence[Difference]) -> pandas.DataFrame:
    """Return a data frame with one row per pair, without the fields that are None in all rows."""
    pandas = import_optional("pandas", "pandas", "to_frame")
    frame = pandas.DataFrame([dict(_flatten_pair(pair)) for pair in pairs], dtype=object)
    columns = {name: column.infer_objects() for name, column in frame.items()}
    # These keep the object dtype: in a column with None, pandas would convert the label 1 to 1.0.
    columns |= {name: frame[name] for name in ("label", "subgroup")}
    return pandas.DataFrame(columns).dropna(axis=1, how="all")


def build_leaderboard_frame(
    comparisons: Sequence[MetricComparison],
    comparison: MetricComparison,
    contenders: Contenders,
    ranks: RankIntervals | None,
) -> pandas.DataFrame:
    """Return a data frame with one row per model and a score column for each of `comparisons`.

    The row order, the differences to the best model, `contenders` and `ranks` refer to
    `comparison`, one of `comparisons`. `Comparison.leaderboard` lists the columns.
    A column that is missing for every model is dropped.
    """
    pandas = import_optional("pandas", "pandas", "leaderboard")
    contender_set = set(contenders.models)
    rows = []
    for model, summary in comparison.summaries.items():
        difference, interval = 0.0, (0.0, 0.0)
        if model != comparison.best:
            pair, interval = comparison.get_difference_to_best(model, contenders)
            difference = pair.estimate
        best_rank, worst_rank = ranks[model] if ranks else (None, None)
        parameters = comparison.provenance.candidate_params.get(model, {})
        rows.append(
            {
                "number": comparison.provenance.candidate_indices.get(model),
                **{f"param_{name}": value for name, value in parameters.items()},
                **{other.metric.name: other.summaries[model].mean for other in comparisons},
                "mean_rank": summary.mean_rank,
                "gap": difference,
                "gap_low": interval[0],
                "gap_high": interval[1],
                "best_rank": best_rank,
                "worst_rank": worst_rank,
                "contender": model in contender_set,
                "fit_time": summary.fit_time or None,
            }
        )
    frame = pandas.DataFrame(rows, pandas.Index(list(comparison.summaries), name="model"))
    return frame.dropna(axis=1, how="all")


def build_result_dict(
    comparisons: Sequence[MetricComparison],
    conclusions: Sequence[str],
    summaries: Mapping[str, Mapping[str, Summary]],
    contenders: Mapping[str, Contenders],
    **metadata: object,
) -> dict[str, Any]:
    """Return all results as a JSON-serializable dict, with `metadata` as top-level entries.

    `conclusions` is parallel to `comparisons`. `summaries` and `contenders` are keyed by metric.
    """
    metrics = {
        comparison.metric.name: {
            "conclusion": conclusion,
            "best": comparison.best,
            "contenders": contenders[comparison.metric.name].models,
            "regret_bound": contenders[comparison.metric.name].regret_bound,
            "corrected_score": comparison.corrected_score,
            "models": summaries[comparison.metric.name],
            "parts": [
                {slice_field: slice_value, "models": slice_summaries}
                for slice_field, slices in comparison.slices.items()
                for slice_value, slice_summaries in slices.summaries.items()
            ],
            "omnibus": comparison.omnibus,
            "pairs": comparison.all_pairs,
            "interactions": [
                {"a": a, "b": b, **vars(test)}
                for (a, b), test in comparison.subgroups.interactions.items()
            ],
        }
        for comparison, conclusion in zip(comparisons, conclusions, strict=True)
    }
    primary = comparisons[0]
    design = {"question": format_question(primary), "evidence": format_data_summary(primary)}
    return convert_to_json_types({**design, **metadata, "metrics": metrics})


def _flatten_pair(pair: Difference) -> Iterator[tuple[str, Any]]:
    """Yield the column name and value of each public field of `pair`, expanding named tuples."""
    for name, value in get_public_fields(pair).items():
        if name == "margin_interval" and value:
            yield from zip(["margin_low", "margin_high"], value, strict=True)
        elif hasattr(value, "_asdict"):
            yield from value._asdict().items()
        else:
            yield name, value

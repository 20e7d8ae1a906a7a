"""The metric name that `score_datasets` stores in its frame, for `compare_datasets` to read."""

from typing import Any

from skcompare._inputs import names
from skcompare._inputs.tables.directions import has_wrong_sign
from skcompare._inputs.tables.frame import Direction
from skcompare._utils.frames import is_pandas_frame


def store_metric(table: Any, metric: str) -> None:
    """Store `metric` in a pandas frame, with enough to detect a later reversal of its scores."""
    table.attrs["metric"] = metric
    table.attrs["best and worst"] = _find_extremes(table)


def load_metric(table: Any, direction: Direction) -> str | None:
    """Return the metric name from `store_metric`, or None if `table` has none.

    pandas copies the name even to the frame's negation. If the scores were reversed since, return
    None, or raise ValueError if `direction`, the argument `greater_is_better`, is None.
    """
    if not is_pandas_frame(table) or "metric" not in table.attrs:
        return None
    metric = table.attrs["metric"]
    scores = table.select_dtypes("number").astype(float)
    stored = table.attrs.get("best and worst", {})
    is_reversed = any(stored.get(row) == pair[::-1] for row, pair in _find_extremes(scores).items())
    is_negated = (
        scores.size and not names.is_loss(metric) and has_wrong_sign(metric, scores.to_numpy())
    )
    if not (is_reversed or is_negated):
        return str(metric)
    if direction is None:
        raise ValueError(
            f"The table was made with '{metric}', but its scores have been reversed since. "
            "Pass greater_is_better=False if lower scores are now better, and otherwise True."
        )
    return None


def _find_extremes(frame: Any) -> dict[str, list[str]]:
    """Return the columns with the highest and the lowest value in each row that is not all ties."""
    untied = frame[frame.max(axis=1) > frame.min(axis=1)]
    rows = zip(untied.index, untied.idxmax(axis=1), untied.idxmin(axis=1), strict=True)
    return {str(row): [str(best), str(worst)] for row, best, worst in rows}

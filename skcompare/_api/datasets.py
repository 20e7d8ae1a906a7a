"""`compare_datasets`: benchmarks on several data sets."""

from typing import Any

from skcompare._comparison import Comparison, build_comparison
from skcompare._core.design import Design
from skcompare._core.options import Margin, Options
from skcompare._inputs.tables.frame import DATA_SET, Direction, Roles
from skcompare._inputs.tables.scores import read_table
from skcompare._utils.random import RandomState
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def compare_datasets(
    table: Any,
    *,
    dataset: str | list[str] | None = None,
    model: str | list[str] | None = None,
    run: str | list[str] | None = None,
    metric: str | list[str] | None = None,
    metric_column: str | None = None,
    value_column: str | None = None,
    greater_is_better: Direction = None,
    test: str = "auto",
    baseline: str | None = None,
    alternative: Alternative = "two-sided",
    alpha: float = 0.05,
    margin: Margin = None,
    correction: Correction = "holm",
    random_state: RandomState = 0,
) -> Comparison:
    """Test which models are better across independent data sets, from their scores on each.

    Parameters
    ----------
    table : frame, dict or array
        Wide, with a row for each data set and a column for each model; the names of the data sets
        may be the index or a column. Or long, with a row for each data set and model. Or a dict
        with a frame of data sets by runs for each model. An ambiguous table raises ValueError, with
        the call that names its columns.
    dataset : str or list, optional
        The column that names the data sets, or the columns that do so together.
    model : str or list, optional
        In a long table, the column of the models' names. In a wide one, a list of their columns.
    run : str or list, optional
        The column of folds or seeds. A model's runs on a data set are averaged.
    metric : str or list, optional
        In a long table, the columns of scores; all others are then ignored. For a wide table, the
        name of its metric. With `metric_column`, the metrics to select.
    metric_column : str, optional
        The column that has the name of each row's metric.
    value_column : str, optional
        In a long table with `metric_column`, the column of the scores.
    greater_is_better : bool or dict, optional
        False for losses; a dict gives one by metric. It is known for common names such as "auc"
        and "rmse", and True for scores without a name. Any other metric needs it.
    test : {"auto", "wilcoxon", "nemenyi", "bonferroni_dunn"}
        The post hoc test after Friedman's test. "auto" is "wilcoxon". The other two compare mean
        ranks, and include a correction; "bonferroni_dunn" needs a `baseline`.
    baseline, alternative, alpha, margin, correction, random_state
        As in `compare`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> table = {"new": [91, 72, 85, 66, 98, 79], "old": [89, 71, 80, 62, 95, 73]}
    >>> result = compare_datasets(table)
    >>> result.verdict, result.pvalue, result.pair().tally
    ('better', 0.03125, Tally(wins=6, ties=0, losses=0))
    """
    options = Options(
        test=test,
        baseline=baseline,
        alternative=alternative,
        alpha=alpha,
        margin=margin,
        correction=correction,
    )
    roles = Roles.from_arguments(
        DATA_SET,
        key=dataset,
        model=model,
        run=run,
        metrics=metric,
        metric_column=metric_column,
        value_column=value_column,
    )
    scores = read_table(table, roles, greater_is_better)
    n_datasets = len(scores.units)
    if n_datasets < 2:
        raise ValueError(
            f"table needs at least 2 data sets; got {n_datasets}. For one, call compare."
        )
    results = scores.to_results(Design("data sets", n_datasets), random_state)
    keys = (unit if isinstance(unit, tuple) else [unit] for unit in scores.units)
    names = tuple(", ".join(map(str, key)) for key in keys)
    return build_comparison(results.update_provenance(datasets=names), options)

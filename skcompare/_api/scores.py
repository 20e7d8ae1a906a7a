"""`compare_scores`: comparing models by their scores on splits or on training runs."""

from dataclasses import replace
from typing import Any

from skcompare._comparison import Comparison, build_comparison
from skcompare._core.design import Design
from skcompare._core.options import Margin, Options
from skcompare._inputs.score_designs import check_cv_is_seeded, infer_design
from skcompare._inputs.tables.frame import RUN, SPLIT, Direction, Roles
from skcompare._inputs.tables.scores import ScoreTable, read_table
from skcompare._utils.random import RandomState
from skcompare._utils.text import format_quoted
from skcompare.stats._base import Alternative
from skcompare.stats._multiple_comparisons import Correction


def compare_scores(
    scores: Any,
    *,
    cv: Any = None,
    n_train: Any = None,
    n_test: Any = None,
    split: str | list[str] | None = None,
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
    """Compare models by precomputed scores of cross-validation splits or of training runs.

    Parameters
    ----------
    scores : dict, list of (name, scores) pairs, or frame
        For each model, what `cross_val_score` or `cross_validate` returned, on the same splits.
        With `cv="seeds"`, a list of the scores of its runs, or a dict by seed. A frame is wide or
        long, as in `compare_datasets`.
    cv : int, splitter, list of splits or "seeds"
        The `cv` that produced the scores, which must be seeded if it shuffles. "seeds" means that
        each score is from a separate training run, on one test set.
    n_train, n_test : int, optional
        Instead of `cv`: the number of samples in a training set and in a test set.
    split : str or list, optional
        The column that names the splits, or the two columns of the repeat and the fold.
    model, run, metric, metric_column, value_column, greater_is_better : optional
        As in `compare_datasets`. Runs on one split are averaged. With `cv="seeds"`, `run` names
        the runs that are compared.
    test : str
        For splits, as in `compare`. For training runs, "guarded_welch_t" (auto), "welch_t", or
        "paired_t" where a seed means the same in each model, such as the order of the batches.
    baseline, alternative, alpha, margin, correction, random_state
        As in `compare`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> scores = {"new": [0.91, 0.88, 0.93, 0.90, 0.92], "old": [0.87, 0.85, 0.88, 0.87, 0.87]}
    >>> result = compare_scores(scores, cv=5)
    >>> result.verdict, round(result.pvalue, 4)
    ('better', 0.004)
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
        SPLIT,
        key=split,
        model=model,
        run=run,
        metrics=metric,
        metric_column=metric_column,
        value_column=value_column,
    )
    if isinstance(cv, str) and cv == "seeds" and n_train is None and n_test is None:
        if split is not None:
            raise ValueError(
                f"split={split!r} cannot be combined with cv='seeds'. Pass the cv that made the "
                "splits, or name the training runs with run=."
            )
        table = read_table(
            scores, replace(roles, unit=RUN, key=roles.run, run=()), greater_is_better
        )
        design = _build_run_design(table)
    else:
        table = read_table(scores, roles, greater_is_better)
        check_cv_is_seeded(cv)
        design = infer_design(cv, n_train, n_test, len(table.units))
        table = _order_by_repeat(table, design)

    return build_comparison(table.to_results(design, random_state), options)


def _build_run_design(table: ScoreTable) -> Design:
    """Return the design of training runs. Raise ValueError if several models have only one."""
    by_model = next(iter(table.metrics.values())).scores
    single_run_models = [model for model, runs in by_model.items() if runs.size < 2]
    if len(single_run_models) > 1:
        raise ValueError(
            f"Cannot estimate the training variance of {format_quoted(single_run_models)} from one "
            "run each. With cv='seeds', all models but one need at least 2 scores."
        )
    return Design("training runs", 1, is_paired=table.entries.is_complete)


def _order_by_repeat(table: ScoreTable, design: Design) -> ScoreTable:
    """Return `table` with the folds of each repeat adjacent, as `design` has them.

    If two columns name the splits, either may be the repeat, so their label counts decide. Raise
    ValueError if those contradict `design`. Only `metrics` is reordered, not `units`. Without a
    complete grid of repeats by folds, `table` is unchanged.
    """
    keys = table.units
    if not isinstance(keys[0], tuple):
        return table
    counts = tuple(len(set(column)) for column in zip(*keys, strict=True))
    expected = design.n_repeats, round(design.n_folds)
    is_grid = len(counts) == 2 and counts[0] * counts[1] == design.n_splits
    if not is_grid or not design.n_repeats or counts == expected:
        return table
    if counts != expected[::-1]:
        raise ValueError(
            f"cv is {design.k_fold_name}, but the columns of split= make {counts[0]} by "
            f"{counts[1]} splits."
        )
    metrics = {}
    for name, metric_scores in table.metrics.items():
        reordered = {
            model: flat.reshape(counts).T.reshape(1, -1)
            for model, flat in metric_scores.scores.items()
        }
        metrics[name] = replace(metric_scores, scores=reordered)
    return replace(table, metrics=metrics)

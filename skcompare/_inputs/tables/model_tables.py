"""Concatenating one table per model, of metrics or of runs, to one long `Frame`."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skcompare._inputs import names
from skcompare._inputs.tables.columns import (
    Column,
    FactorColumn,
    concatenate_cells,
    read_column,
    repeat_labels,
)
from skcompare._inputs.tables.frame import (
    CASE,
    DATA_SET,
    MODEL_COLUMN,
    PLAIN_INDEX,
    RUN_COLUMN,
    Frame,
    Roles,
    Unit,
)
from skcompare._inputs.tables.pairing import check_no_unused_ids, pair_columns
from skcompare._inputs.tables.records import are_records, is_record, transpose_records
from skcompare._utils.arrays import convert_to_array
from skcompare._utils.frames import get_columns, is_frame, is_pandas_frame
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_quoted

_CROSS_VALIDATE_KEYS = ("fit_time", "score_time", "estimator", "indices")
# A dict with more lists than this may be by case instead of by run.
_MAX_RUN_KEYS = 30
# A dict with fewer scores than this is a record of metrics, not a run's scores by case.
_MIN_CASE_KEYS = 20


def tabulate_lists(scores: Any, unit: Unit) -> Any:
    """Return one model's records as a dict of columns, and its lists by case as an array.

    Any other `scores` are returned unchanged.
    """
    if are_records(scores):
        return transpose_records(scores)
    return convert_to_array(scores) if unit is CASE and isinstance(scores, list | tuple) else scores


def has_several_columns(scores: Any, unit: Unit) -> bool:
    """Return whether one model's `scores` have several columns, of metrics or of runs."""
    if isinstance(scores, np.ndarray):
        return unit is CASE and scores.ndim == 2
    return is_frame(scores) or (isinstance(scores, Mapping) and not is_record(scores))


def concatenate_models(tables: Mapping[str, Any], roles: Roles) -> Frame:
    """Return the long frame of one table per model.

    It gains a column of models, one of runs if there are any, and one of units if no column names
    them. `Frame.implied` has their roles. Raise ValueError if `roles` names models, or if the
    tables differ in their columns or splits.
    """
    if roles.model is not None or roles.models:
        raise ValueError("model= cannot be used with a separate table for each model. Remove it.")
    _check_same_splits(tables)
    frames = {model: _read_model(model, table, roles.unit) for model, table in tables.items()}
    parts = [
        (model, run, block)
        for model, frame in frames.items()
        for run, block in _split_runs(model, frame, tables[model], roles.unit).items()
    ]
    models, runs, blocks = zip(*parts, strict=True)
    _check_same_columns(models, blocks)

    columns = {
        name: Column(concatenate_cells([block[name].cells for block in blocks]))
        for name in blocks[0]
    }
    has_key = roles.key or any(map(roles.unit.is_key_name, columns))
    if not has_key:
        check_no_unused_ids(blocks, roles)
        scores = [[*block.values()][-1] for block in blocks]
        columns[PLAIN_INDEX] = FactorColumn(pair_columns(models, scores, roles.unit)[0])

    lengths = [len(next(iter(block.values()))) for block in blocks]
    columns[MODEL_COLUMN] = repeat_labels(models, lengths)
    if has_runs := any(runs):
        columns[RUN_COLUMN] = repeat_labels(runs, lengths)
    implied = Roles(
        roles.unit, () if has_key else (PLAIN_INDEX,), MODEL_COLUMN, run=(RUN_COLUMN,) * has_runs
    )
    return Frame(
        columns,
        implied=implied,
        is_from_scorers=all(frame.is_from_scorers for frame in frames.values()),
        fit_times={model: t for frame in frames.values() for model, t in frame.fit_times.items()},
    )


def _read_model(model: str, table: Any, unit: Unit) -> Frame:
    """Return the columns of one model's `table`, each with the labels of its rows.

    For the output of `cross_validate`, "test_" is removed from the names, training scores and times
    are dropped, and the mean fit time is stored in `fit_times`.
    """
    if not has_several_columns(table, unit):
        return Frame({DEFAULT_METRIC_NAME: read_column(model, table)})
    if isinstance(table, np.ndarray):
        table = dict(enumerate(table.T))
    elif is_pandas_frame(table):
        is_named = any(names.get_role(str(name)) for name in table.index.names)
        is_named &= not set(table.index.names) & set(table.columns)
        table = dict((table.reset_index() if is_named else table).items())
    elif is_frame(table):
        table = dict(get_columns(table))
    elif all(map(is_record, table.values())) and not _are_runs_by_case(table, unit):
        by_name = transpose_records(list(table.values()))
        table = {name: dict(zip(table, values, strict=True)) for name, values in by_name.items()}

    columns = {str(name): values for name, values in table.items()}
    tests = [name for name in columns if name.startswith("test_") and not names.is_counter(name)]
    if not tests:
        return Frame({name: read_column(model, values) for name, values in columns.items()})

    # This is the layout of `cross_validate`, which also returns times and training scores.
    is_from_scorers = "score_time" in columns
    selected = {
        name: values
        for name, values in columns.items()
        if name not in (*tests, *_CROSS_VALIDATE_KEYS)
        and not name.startswith("train_")
        and (not is_from_scorers or names.get_role(name))
    }
    selected |= {name.removeprefix("test_"): columns[name] for name in tests}
    fit_times = {}
    if "fit_time" in columns:
        fit_times[model] = float(read_column(model, columns["fit_time"]).numbers.mean())
    return Frame(
        {name: read_column(model, values) for name, values in selected.items()},
        is_from_scorers=is_from_scorers,
        fit_times=fit_times,
    )


def _is_run_label(label: object) -> bool:
    """Return whether `label` is a number, or a numbered run such as "seed_1" and nothing more."""
    text = str(label)
    has_two_words = len(names.split_words(text)) == 2
    return text.isdigit() or (has_two_words and names.get_numbered_role(text) is not None)


def _are_runs_by_case(table: Mapping[Any, Any], unit: Unit) -> bool:
    """Return whether `table` maps run labels to dicts of scores by case."""
    has_cases = all(len(record) >= _MIN_CASE_KEYS for record in table.values())
    return unit is CASE and has_cases and all(map(_is_run_label, table))


def _split_runs(model: str, frame: Frame, table: Any, unit: Unit) -> dict[str, dict[str, Column]]:
    """Return the columns of each run in `frame`. A frame without runs has the one run "".

    `frame` was read from `table`. Each column with a run label, such as "seed_1", becomes the score
    column of a run, beside the other columns. Raise ValueError if `unit` does not allow such
    columns, or if `table` may be transposed.
    """
    runs = {name: column for name, column in frame.columns.items() if _is_run_label(name)}
    shared = {name: column for name, column in frame.columns.items() if name not in runs}
    is_dict, n_columns = isinstance(table, Mapping), len(frame.columns)
    has_fields = any(names.get_role(name) or names.get_metric_type(name) for name in shared)
    if unit is CASE and (runs or (is_dict and not has_fields)):
        # Some benchmarks do have a few dozen questions, and twice as many samples of each.
        max_runs = min(len(frame), _MAX_RUN_KEYS) if is_dict else 4 * len(frame)
        if n_columns > max_runs and not all(map(names.get_numbered_role, frame.columns)):
            raise ValueError(
                f"'{model}' has {n_columns:,} runs on {len(frame):,} cases, or the transpose. "
                "Pass an array of cases by runs; or a long table, with case= and run=."
            )
    if not runs:
        return {"": shared}
    if list(runs) == ["0"] and not is_dict:  # A frame that was made from one array.
        return {"": shared | {DEFAULT_METRIC_NAME: runs["0"]}}
    if unit is not CASE and (is_dict or unit is not DATA_SET):
        raise ValueError(
            f"'{model}' has several scores for each of {format_quoted(runs)}. Runs are not new "
            f"{unit.name}s: average the scores of each {unit.name}, or pass a long table with run=."
        )
    if unit is DATA_SET and not shared and _is_orientation_ambiguous(runs):
        raise ValueError(
            f"The columns {format_quoted(runs)} of '{model}' may be runs or the ids of data sets. "
            "Pass a frame with a row for each data set, and name its index 'dataset'."
        )
    return {run: shared | {DEFAULT_METRIC_NAME: column} for run, column in runs.items()}


def _is_orientation_ambiguous(runs: Mapping[str, Column]) -> bool:
    """Return whether the rows have no ids, and the column numbers exceed the number of columns."""
    labels = next(iter(runs.values())).labels
    has_counted_rows = labels is None or np.array_equal(labels, np.arange(len(labels)))
    return has_counted_rows and all(map(str.isdigit, runs)) and max(map(int, runs)) > len(runs)


def _check_same_columns(models: Sequence[str], blocks: Sequence[Mapping[str, Column]]) -> None:
    """Raise ValueError unless all `blocks` have the same columns, of one length in each block."""
    for model, block in zip(models, blocks, strict=True):
        if block.keys() != blocks[0].keys():
            raise ValueError(
                f"'{models[0]}' has scores in {format_quoted(blocks[0])}, but '{model}' in "
                f"{format_quoted(block)}. Score all models with the same metrics."
            )
        if len(set(map(len, block.values()))) != 1:
            raise ValueError(f"The columns of '{model}' differ in length, or there are none.")


def _check_same_splits(outputs: Mapping[str, Any]) -> None:
    """Raise ValueError if the test indices that `cross_validate` returned differ by model."""
    tests = {
        model: output["indices"]["test"]
        for model, output in outputs.items()
        if isinstance(output, Mapping) and "indices" in output
    }
    for (first, expected), (second, actual) in pairwise(tests.items()):
        if not all(map(np.array_equal, expected, actual, strict=True)):
            raise ValueError(
                f"'{first}' and '{second}' were scored on different splits. Score them again with "
                "one seeded cv, or call compare."
            )

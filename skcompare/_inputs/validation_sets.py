"""Detection of test samples in a validation set that is passed as a fit parameter."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.stats import binom

from skcompare._inputs.data import Data
from skcompare._inputs.estimators import get_final_step
from skcompare._inputs.repeat_detection import is_irregular
from skcompare._inputs.sample_columns import get_length
from skcompare._inputs.sample_order import iterate_columns, rank_values
from skcompare._utils.frames import is_pandas
from skcompare._utils.typing import Array, IntArray

#: Maps each fit parameter for validation features to the parameter for their targets.
_TARGET_PARAMS = {"X_val": "y_val", "eval_X": "eval_y"}
#: Fit parameters that hold (X, y) or a list of such pairs.
_PAIR_PARAMS = ("eval_set", "validation_data")
#: Parameters that enable early stopping in XGBoost or LightGBM.
_STOPPING_PARAMS = {
    "early_stopping",
    "early_stopping_round",
    "early_stopping_rounds",
    "n_iter_no_change",
}
# In discrete data, samples coincide by chance. Only a count this improbable is a leak.
_MAX_PVALUE = 1e-6


def check_validation_sets(
    model_name: str, model: Any, params: Mapping[str, Any], data: Data, tested: IntArray
) -> None:
    """Raise ValueError if `params` make `model` stop early on samples at the indices `tested`."""
    for name, X_val, y_val in _select_monitored_sets(get_final_step(model), params):
        if _contains_test_samples(X_val, y_val, data, tested):
            raise ValueError(
                f"The {name} of '{model_name}' contains samples of X that the splits test on, so "
                "early stopping would see the test folds. Stop early inside the training fold: "
                "pass early_stopping=True where the model has it, or wrap the model in an "
                f"estimator whose fit splits its own input. Or remove the samples of {name} from X "
                "and y."
            )


def _select_monitored_sets(estimator: Any, params: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    """Return the validation sets in `params` that can affect the fit of `estimator`.

    Each is (parameter name, features, targets). Outside XGBoost, LightGBM and CatBoost, all sets
    count.
    """
    validation_sets = list(_find_validation_sets(params))
    library = type(estimator).__module__.partition(".")[0]
    if not validation_sets or library not in ("xgboost", "lightgbm", "catboost"):
        return validation_sets
    settings = {**estimator.get_params(), **params}
    enabled = {key.rpartition("__")[2] for key, value in settings.items() if value is not None}
    if "callbacks" in enabled:  # A callback can monitor any set.
        return validation_sets
    # CatBoost keeps its best iteration even without early stopping.
    if library != "catboost" and not enabled & _STOPPING_PARAMS:
        return []
    return validation_sets if library == "lightgbm" else validation_sets[-1:]


def _find_validation_sets(params: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Yield the parameter name, the features and the targets of each validation set in `params`."""
    for key, value in params.items():
        name = key.rpartition("__")[2]
        if name in _PAIR_PARAMS:
            yield from ((key, *pair) for pair in _unpack_pairs(value))
        elif name in _TARGET_PARAMS and value is not None:
            y_val = params.get(key.removesuffix(name) + _TARGET_PARAMS[name])
            if isinstance(value, tuple) and isinstance(y_val, tuple) and name == "eval_X":
                yield from ((key, *pair) for pair in zip(value, y_val, strict=False))
            else:
                yield key, value, y_val


def _unpack_pairs(value: Any) -> Iterator[tuple[Any, Any]]:
    """Yield (X, y) from a tuple, a CatBoost pool, or a list of either.

    X is None for a pool that cannot return its features. Any other `value` yields nothing.
    """
    if hasattr(value, "get_label"):
        # A pool returns its features only if all are numeric and not quantized.
        is_encoded = value.get_cat_feature_indices() or value.get_text_feature_indices()
        has_features = not (is_encoded or value.is_quantized())
        yield value.get_features() if has_features else None, value.get_label()
    elif isinstance(value, tuple) and len(value) > 1 and not isinstance(value[0], tuple):
        yield value[0], value[1]
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _unpack_pairs(tuple(item) if isinstance(item, list) else item)


def _contains_test_samples(X_val: Any, y_val: Any, data: Data, tested: IntArray) -> bool:
    """Return whether the validation set (`X_val`, `y_val`) contains samples of `data` at `tested`.

    The evidence is a copy of `y`, a shared pandas index, or more samples equal to a test sample
    than duplicates within `data` explain.
    """
    targets = _pair_columns(data.y, y_val)
    # A transformed copy of X has other features, but the same sequence of targets.
    if any(np.array_equal(y, other) and is_irregular(rank_values(y)) for y, other in targets):
        return True
    if np.isin(_match_index_labels(data.y, y_val), tested).any():
        return True
    if not (features := _pair_columns(data.X, X_val)):
        return False

    codes, has_identifier = _encode_samples([*features, *targets], data.n_samples)
    codes, validation_codes = np.split(codes, [data.n_samples])
    test_counts = np.bincount(codes[tested], minlength=len(codes) + len(validation_codes))
    n_matches = np.count_nonzero(test_counts[validation_codes])
    if has_identifier or np.array_equal(codes, validation_codes):
        return bool(n_matches)
    # Leave-one-out estimate of the probability that a new sample equals a test sample.
    n_copies = test_counts[codes] - np.isin(np.arange(data.n_samples), tested)
    match_rate = (int(np.count_nonzero(n_copies)) + 1) / (data.n_samples + 1)
    n_validation = len(validation_codes)
    # `match_rate` is an estimate, so it is increased by three standard errors.
    match_rate = min(match_rate + 3 * (2 * match_rate / data.n_samples) ** 0.5, 1.0)
    return bool(binom.sf(n_matches - 1, n_validation, match_rate) < _MAX_PVALUE)


def _match_index_labels(y: Any, y_val: Any) -> IntArray:
    """Return the indices of `y_val` in `y`, or no indices unless it is a pandas subset of `y`."""
    if all(is_pandas(value) and value.ndim == 1 for value in (y, y_val)) and y.index.is_unique:
        indices = y.index.get_indexer(y_val.index)
        values = np.asarray(y_val)
        is_subset = indices.min(initial=0) >= 0 and np.array_equal(np.asarray(y)[indices], values)
        if is_subset and is_irregular(rank_values(values)):
            return indices
    return np.array([], dtype=np.intp)


def _pair_columns(table: Any, other: Any) -> list[tuple[Array, Array]]:
    """Return the pairs of corresponding columns of two tables, or none if their widths differ.

    There are also none if a table is None or empty. Sparse tables give one pair of projections.
    """
    if not (get_length(table) and get_length(other)):
        return []
    if issparse(table) or issparse(other):
        if np.shape(table)[1:] != np.shape(other)[1:]:
            return []
        table, other = csr_array(table), csr_array(other)
    columns, other_columns = list(iterate_columns(table)), list(iterate_columns(other))
    if len(columns) != len(other_columns):
        return []
    return list(zip(columns, other_columns, strict=True))


def _encode_samples(columns: list[tuple[Array, Array]], n_samples: int) -> tuple[IntArray, bool]:
    """Return a code for each sample of both tables that equal samples share.

    Also return whether some column has no repeated value in the first `n_samples`. Both results
    ignore the remaining columns once the two tables have no code in common.
    """
    codes = np.zeros(sum(map(len, columns[0])), dtype=np.intp)
    has_identifier = False
    for column, other in columns:
        ranks = rank_values(_concatenate_columns(column, other))
        has_identifier |= len(np.unique(ranks[:n_samples])) == n_samples
        codes = rank_values(codes * len(codes) + ranks)
        if not np.isin(codes[n_samples:], codes[:n_samples]).any():
            break
    return codes, has_identifier


def _concatenate_columns(column: Array, other: Array) -> Array:
    """Concatenate two columns, in a dtype in which a value equals its float32 copy."""
    if not {column.dtype.kind, other.dtype.kind} <= set("biuf"):
        return np.concatenate([column, other], dtype=object)
    has_float32 = np.float32 in (column.dtype, other.dtype)
    return np.concatenate([column, other], dtype=np.float32 if has_float32 else None)

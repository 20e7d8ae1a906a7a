"""Columns of a score table, and their labels as integer codes."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_series, is_pandas_like_index, is_pandas_like_series

from skcompare._inputs import names
from skcompare._utils.arrays import convert_to_array, has_no_fractional_part, is_missing
from skcompare._utils.encoding import factorize_array
from skcompare._utils.text import COMPARE_CASES_HINT
from skcompare._utils.typing import Array, IntArray

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
#: Such as "0,91", "91%" or "0.91 ± 0.02", but not "20newsgroups".
_ANNOTATED_NUMBER = re.compile(r"[^\w]*\d*[.,]\d.*|\W*\d+\s*([%±(*].*)?", re.DOTALL)


class Factor(NamedTuple):
    """Distinct labels, and the index of each row's label."""

    labels: Sequence[Any]
    codes: IntArray

    def tile(self, n_copies: int) -> Factor:
        """Return the factor with its rows repeated `n_copies` times."""
        return self if n_copies == 1 else Factor(self.labels, np.tile(self.codes, n_copies))

    def sort(self, key: Callable[[Any], Any]) -> Factor:
        """Return the factor with its labels sorted by `key`, or by value if all are integers."""
        are_integers = set(map(type, self.labels)) == {int}
        keys = self.labels if are_integers else list(map(key, self.labels))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        return self.reorder(np.array(order, dtype=np.intp))

    def reorder(self, order: IntArray) -> Factor:
        """Return the factor whose label `i` is `labels[order[i]]`."""
        if np.all(order[:-1] < order[1:]):
            return self
        return Factor([self.labels[code] for code in order.tolist()], np.argsort(order)[self.codes])

    def find_first_rows(self) -> IntArray:
        """Return the first row of each label."""
        first_rows = np.full(len(self.labels), len(self.codes))
        np.minimum.at(first_rows, self.codes, np.arange(len(self.codes)))
        return first_rows


def factorize(values: Array) -> Factor:
    """Return the factor of `values`, with its labels in the order of their first appearance."""
    if values.dtype.kind in "biuf":
        if np.all(values[:-1] < values[1:]):
            return Factor(values.tolist(), np.arange(len(values)))
        labels, codes = factorize_array(values)
        factor = Factor(labels.tolist(), codes)
        return factor.reorder(np.argsort(factor.find_first_rows()))
    cells = values.tolist()
    code_by_label = {label: code for code, label in enumerate(dict.fromkeys(cells))}
    return Factor(list(code_by_label), np.fromiter(map(code_by_label.__getitem__, cells), np.intp))


def combine_factors(factors: Sequence[Factor]) -> Factor:
    """Return the factor of the label combinations, which are tuples if there are several."""
    if len(factors) == 1:
        return factors[0]
    combined = factors[0]
    for factor in factors[1:]:
        combined = factorize(combined.codes * len(factor.labels) + factor.codes)
    first_rows = combined.find_first_rows()
    columns = ([f.labels[code] for code in f.codes[first_rows].tolist()] for f in factors)
    return Factor(list(zip(*columns, strict=True)), combined.codes)


class Column:
    """Cells, with their labels if they came from a dict or a pandas series."""

    labels: Array | None = None
    #: Whether the labels are a pandas index, which may be left over from a larger frame.
    has_index = False

    def __init__(self, cells: Array, labels: Array | None = None, has_index: bool = False) -> None:
        self.cells, self.labels, self.has_index = cells, labels, has_index
        self.dtype = cells.dtype

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def numbers(self) -> Array:
        """The cells as floats, with NaN for text. float32 is kept, since precision decides ties."""
        if self.dtype == np.float32:
            return self.cells
        if self.dtype.kind in "biuf":
            return self.cells.astype(float, copy=False)
        return np.array([_parse_number(cell) for cell in self.cells.tolist()])

    @cached_property
    def factor(self) -> Factor:
        return factorize(self.cells)

    @cached_property
    def is_text(self) -> bool:
        """Whether the cells are labels such as names or dates, and none could be a score."""
        if self.dtype.kind in "biuf":
            return False
        labels = [label for label in self.factor.labels if not is_missing(label)]
        return bool(labels) and not any(map(_contains_score, labels))

    @property
    def can_identify(self) -> bool:
        """Whether the cells are text or integers, which can identify rows."""
        return self.is_text or has_no_fractional_part(self.numbers[np.isfinite(self.numbers)])

    def is_counter(self, name: str) -> bool:
        """Return whether `name` denotes a counter or id, and the cells are integers or constant."""
        is_listed = names.is_counter(name) and not self.is_text
        return is_listed and (self.can_identify or self.n_distinct == 1)

    @property
    def n_distinct(self) -> int:
        return len(self.factor.labels)

    @property
    def has_duplicates(self) -> bool:
        return self.n_distinct < len(self)


class FactorColumn(Column):
    """A column of generated labels. It stores their factor, and builds the cells on demand."""

    def __init__(self, factor: Factor) -> None:
        self.factor = factor
        self._distinct_cells = _narrow_dtype(np.fromiter(factor.labels, object))
        self.dtype = self._distinct_cells.dtype

    def __len__(self) -> int:
        return len(self.factor.codes)

    @cached_property
    def cells(self) -> Array:  # type: ignore[override]
        return self._distinct_cells[self.factor.codes]


def repeat_labels(labels: Sequence[str], counts: Sequence[int]) -> Column:
    """Return the column with `counts[i]` cells of `labels[i]`."""
    distinct, codes = factorize(np.array(labels, dtype=object))
    return FactorColumn(Factor(distinct, codes.repeat(counts)))


def read_column(name: object, values: Any) -> Column:
    """Return the column of a scalar, a list, an array, a series or a dict.

    The keys of a dict, or the index of a pandas series, become its `labels`. Raise TypeError for an
    estimator, and ValueError, citing `name`, if `values` has several dimensions.
    """
    if hasattr(values, "fit"):
        raise TypeError("Got an estimator instead of scores. Call compare, or compare_search.")
    if isinstance(values, Mapping):
        labels = _narrow_dtype(np.fromiter(values, object))
        return Column(read_cells(name, list(values.values())), labels)
    if is_pandas_like_series(values):
        return Column(read_cells(name, values), read_cells(name, values.index), has_index=True)
    return Column(read_cells(name, values))


def concatenate_cells(arrays: Sequence[Array]) -> Array:
    """Return `arrays` as one, without converting numbers to text."""
    is_numeric = all(array.dtype.kind in "biuf" for array in arrays)
    return np.concatenate(arrays, dtype=None if is_numeric else object)


def read_cells(name: object, values: Any) -> Array:
    """Return `values` as a 1-D array. Raise ValueError, citing `name`, if several axes exceed 1."""
    if isinstance(values, np.ndarray | list | tuple):
        cells = convert_to_array(values)
    elif is_pandas_like_series(values) or is_pandas_like_index(values):
        cells = values.to_numpy(None if values.dtype.kind in "biuf" else object)
    elif is_into_series(values):
        series = nw.from_native(values, series_only=True)
        is_numeric = series.dtype.is_numeric()
        cells = series.to_numpy() if is_numeric else np.fromiter(series.to_list(), object)
    else:
        cells = convert_to_array(values)
    if np.squeeze(cells).ndim > 1:
        raise ValueError(
            f"'{name}' has scores of shape {cells.shape}, and a test needs one score for each "
            f"split, training run or data set. {COMPARE_CASES_HINT}"
        )
    return _narrow_dtype(cells.ravel())


def _narrow_dtype(cells: Array) -> Array:
    """Return `cells` with a numeric dtype if all are numbers, and otherwise as hashable values."""
    types = set(map(type, cells)) if cells.dtype == object else set()
    if types and all(issubclass(cell_type, Real | np.bool_) for cell_type in types):
        return np.array(cells.tolist())
    if not all(issubclass(cell_type, Hashable) for cell_type in types):
        return np.fromiter((c if isinstance(c, Hashable) else str(c) for c in cells), object)
    return cells


def _contains_score(cell: object) -> bool:
    """Return whether `cell` is a number, or text such as "91%" that contains a score."""
    return isinstance(cell, Real | Decimal) or bool(_ANNOTATED_NUMBER.fullmatch(str(cell)))


def _parse_number(cell: object) -> float:
    """Return `cell` as a float, or NaN if it is not a number."""
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell)
    return float(cell) if isinstance(cell, str) and _NUMBER.fullmatch(cell) else np.nan

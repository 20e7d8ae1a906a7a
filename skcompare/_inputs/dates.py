"""Validation of the `time` argument, and splits of the samples by date."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from skcompare._inputs.sample_order import argsort_by_date
from skcompare._utils.arrays import is_string_array, validate_array
from skcompare._utils.encoding import factorize_column, get_ordered_categories
from skcompare._utils.typing import Array, IntArray

_DEFAULT_N_SPLITS = 5


def encode_dates(time: Any) -> IntArray:
    """Return the rank of each entry of `time` among the distinct dates, from 0 for the earliest.

    An ordered categorical is ranked by its categories. Raise ValueError for missing values, a
    single date, or text whose time order is ambiguous.
    """
    categories = get_ordered_categories(time)
    dates, codes = factorize_column(time, "time")
    if categories:
        ranks = {
            date: rank for rank, date in enumerate(validate_array(categories, "time").tolist())
        }
        codes = np.argsort(np.argsort([ranks[date] for date in dates.tolist()]))[codes]
    elif is_string_array(dates):
        dates, codes = _sort_text_dates(dates, codes)
    if len(dates) < 2:
        raise ValueError("time contains one date only; there must be at least 2.")
    return codes


def _sort_text_dates(texts: Array, indices: IntArray) -> tuple[Array, IntArray]:
    """Return the distinct dates of the sorted `texts` in time order, and `indices` into them.

    Unless all are ISO 8601 with a UTC offset, return the arguments unchanged, or raise ValueError
    if their text order may not be their time order.
    """
    dates = [str(text) for text in texts]
    with suppress(ValueError):  # The text is not ISO 8601.
        instants = [datetime.fromisoformat(date) for date in dates]
        if all(instant.tzinfo for instant in instants):
            distinct_instants, codes = np.unique(np.array(instants), return_inverse=True)
            return distinct_instants, codes[indices]
    _check_sortable_as_text(dates)
    return texts, indices


def _check_sortable_as_text(dates: list[str]) -> None:
    """Raise ValueError unless `dates` begin with the year and share a 24-hour format and offset."""
    example_by_format = {_get_format(date): date for date in dates}
    sortable = re.compile(r"(1[5-9]|2[0-2])\d\d(?!.*\d ?[AP]M)", re.IGNORECASE)
    ambiguous = [date for date in dates if not sortable.match(date)]
    if ambiguous or len(example_by_format) > 1:
        examples = " and ".join(map(repr, (ambiguous or list(example_by_format.values()))[:2]))
        raise ValueError(
            f"time contains text such as {examples}, whose order in time is unclear. Convert it to "
            "dates, as with pandas.to_datetime, or to numbers."
        )


def _get_format(date: str) -> tuple[str, str | None]:
    """Return `date` with 0 for each digit, and any UTC offset after its time of day."""
    offset = re.search(r"[ T]\d\d[\d:.]*\s*[A-Z]*([+-][\d:]+)", date)
    return re.sub(r"\d", "0", date), offset and offset[1]


def resolve_time_series_cv(cv: Any, dates: IntArray, horizon: int | None) -> Any:
    """Return a `TimeSeriesSplit` of the date codes if `cv` is an integer or None, and else `cv`.

    The `horizon - 1` dates before a test date are unknown when it is forecast, so they form a gap.
    None gives 5 splits, or as few as 2 for few dates. Raise ValueError if there are too few dates.
    """
    if not (cv is None or isinstance(cv, Integral)):
        return cv
    gap = (horizon or 1) - 1
    n_dates = int(dates.max()) + 1
    n_splits = int(np.clip(n_dates - gap - 1, 2, _DEFAULT_N_SPLITS) if cv is None else cv)
    if n_dates - gap <= n_splits:
        raise ValueError(
            f"{n_splits} splits forward in time need {n_splits + gap + 1} dates at a horizon of "
            f"{gap + 1}; time contains {n_dates}."
        )
    return TimeSeriesSplit(n_splits, test_size=(n_dates - gap) // (n_splits + 1), gap=gap)


def split_by_date(
    splitter: TimeSeriesSplit, dates: IntArray, tables: Iterable[Any]
) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield the training and test indices of each split that `splitter` makes of distinct dates.

    The indices are in the order of `argsort_by_date(dates, tables)`.
    """
    order = argsort_by_date(dates, tables)
    sorted_dates = dates[order]
    for periods in splitter.split(np.arange(dates.max() + 1)):
        train, test = (slice(*sorted_dates.searchsorted([p[0], p[-1] + 1])) for p in periods)
        yield order[train], order[test]

"""Matching of the column names of predictions to classes or outputs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from skcompare._core.target import Target
from skcompare._inputs.names import split_words
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array

# docs/predictions.md prints these lists. Each entry is normalized as by `normalize_name`.
PROBABILITY_WORDS = ("p", "pr", "prob", "proba", "probability", "class")
NEGATION_WORDS = ("no", "non", "not")
CENSORING_NAMES = ("censor", "censored", "is censored", "censoring", "cnsr")


def normalize_name(name: object) -> str:
    """Case-fold `name` and separate its words by spaces: "Row_ID" and "rowId" give "row id".

    Unlike `split_words`, this keeps digits attached, so the label "A" does not match a column "A1".
    """
    spaced = "".join(
        f" {char}" if previous.islower() and char.isupper() else char if char.isalnum() else " "
        for previous, char in pairwise(f" {name}")
    )
    return " ".join(spaced.casefold().split())


def find_named_class(name: str, labels: Sequence[Any], path: str) -> int | None:
    """Return the index in `labels` of the class in a column `name` such as "Cat" or "proba1".

    Return None if `name` identifies no class. Raise ValueError, naming the array `path`, if it
    negates one, as in "not_cat".
    """
    normalized = normalize_name(name)
    words = split_words(normalized)
    stem = " ".join(word for word in words if word not in PROBABILITY_WORDS)
    has_affix = any(word in PROBABILITY_WORDS for word in words)
    for code, label in enumerate(labels):
        if isinstance(label, str):
            is_match = normalize_name(label) in (normalized, stem)
        else:  # A number without an affix is a column index.
            is_match = has_affix and stem in (f"{label:g}", str(label).lower())
        if is_match:
            return code
    contained = [
        label for label in labels if isinstance(label, str) and _contains_label(name, label)
    ]
    if contained and any(word in NEGATION_WORDS for word in words):
        raise ValueError(
            f"Cannot infer the class of {path} from its name '{name}'. Rename it to one of "
            f"{format_quoted(labels)}."
        )
    return labels.index(contained[0]) if len(contained) == 1 and has_affix else None


def _contains_label(name: str, label: Any) -> bool:
    """Return whether the words of `label` occur consecutively in the column `name`."""
    return f" {normalize_name(label)} " in f" {normalize_name(name)} "


def sort_by_class(values: Array, names: Sequence[str], target: Target, path: str) -> Array:
    """Sort the columns of `values` by class, using their `names` or else the `labels` argument.

    Without either, the order is unchanged. Raise ValueError, naming `values` by the expression
    `path`, if `names` do not identify the classes or conflict with `labels`.
    """
    assert target.classes is not None
    classes = target.classes.tolist()
    n_columns = values.shape[1]
    by_labels = None
    if target.label_codes and len(target.label_codes) == len(classes) == n_columns:
        by_labels = sorted(range(n_columns), key=target.label_codes.__getitem__)

    by_name = _match_columns(classes, names)
    by_number = _match_columns(range(n_columns), names)
    if by_labels and by_name == by_number == sorted(by_labels) != by_labels:
        raise ValueError(
            f"The columns of {path} are {format_quoted(names)}, but labels puts the classes in "
            "another order. To use the order of labels, pass an array. To use the names, omit "
            "labels."
        )
    if names and not (by_name or by_number or by_labels):
        raise ValueError(
            f"The columns of {path}, {format_quoted(names)}, do not match the classes "
            f"{format_quoted(classes)}. Keep one column for each class, and name it after that "
            "class."
        )
    if by_name:
        return _take_columns(values, by_name)
    return _take_columns(_take_columns(values, by_number), by_labels)


def sort_by_output(
    values: Array, names: Sequence[str], output_names: Sequence[str], path: str
) -> Array:
    """Sort the columns `names` of `values` like the `output_names` of a multi-output y.

    If the names do not match, keep the order if either list is empty or only numbers the columns.
    Otherwise raise ValueError, naming `values` by the expression `path`.
    """
    indices = _match_columns(output_names, names)
    if not indices and are_informative_names(names) and are_informative_names(output_names):
        raise ValueError(
            f"The columns of {path}, {format_quoted(names)}, do not match "
            f"{format_quoted(output_names)}. Give them the same names, or pass an array to pair "
            "them by position."
        )
    return _take_columns(values, indices)


def are_informative_names(names: Sequence[str]) -> bool:
    """Return whether the column `names` hold more than the index of each column."""
    indices = list(range(len(names)))
    return bool(names) and _match_columns(indices, names) != indices


def _match_columns(labels: Sequence[Any], names: Sequence[str]) -> list[int] | None:
    """Return the index in `names` of each label, or None if they do not match one to one.

    All names may share a prefix and a suffix.
    """
    if not names or len(labels) != len(names):
        return None
    for normalize in (str, str.casefold, normalize_name):
        index_of = {normalize(name): index for index, name in enumerate(names)}
        for formatted in _format_labels(labels):
            expected = [normalize(label) for label in formatted]
            for prefix, suffix in _find_affixes(expected[0], list(index_of)):
                indices = [index_of.get(prefix + label + suffix, -1) for label in expected]
                if sorted(indices) == list(range(len(labels))):
                    return indices
    # Otherwise each label must be contained in exactly one name.
    if all(isinstance(label, str) for label in labels):
        matches = [
            [index for index, name in enumerate(names) if _contains_label(name, label)]
            for label in labels
        ]
        if sorted(matches) == [[index] for index in range(len(names))]:
            return [index for (index,) in matches]
    return None


def _format_labels(labels: Sequence[Any]) -> Iterator[list[str]]:
    """Yield `labels` as strings in each possible format, such as "1", "1.0" and "True"."""
    yield [str(label) for label in labels]
    if all(isinstance(label, int | float) for label in labels):
        for convert in (int, float, bool) if set(labels) == {0, 1} else (int, float):
            yield [str(convert(label)) for label in labels]


def _find_affixes(label: str, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the prefix and the suffix of each occurrence of `label` in `names`."""
    for name in sorted(names, key=len):
        for start in range(len(name)):
            if name.startswith(label, start):
                yield name[:start], name[start + len(label) :]


def _take_columns(values: Array, indices: list[int] | None) -> Array:
    """Return `values[:, indices]`, without a copy if `indices` is None or sorted."""
    return values if not indices or indices == sorted(indices) else values[:, indices]

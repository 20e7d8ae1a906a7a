"""The target `y_true`, and the encoding of predicted labels as its classes."""

from collections.abc import Iterable, Sized
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skcompare._utils.arrays import is_string_array, validate_array
from skcompare._utils.checks import check_choice
from skcompare._utils.encoding import count_clusters, encode_by_appearance, factorize_array
from skcompare._utils.indexing import take_rows
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import Array, IntArray

_DEFAULT_ERROR_PREFIX = "The model's labels are"


@dataclass(frozen=True)
class Target:
    """The target `y`, with its class encoding.

    `values` is an array, unless `y` is sparse or None. For a binary or multiclass target, `classes`
    contains the sorted labels, and `codes` each sample's index into `classes`.
    """

    values: Any
    classes: Array | None = None
    codes: IntArray | None = None
    #: The class codes of `pos_label` and of `labels`.
    pos_label_code: int | None = None
    label_codes: tuple[int, ...] | None = None
    #: The labels in ascending order, if `y` is an ordered categorical.
    ordered_labels: tuple[Any, ...] | None = None
    #: For custom scorers: the full `y` in its original container, and the indices into it.
    original: Any = None
    original_indices: IntArray | None = None
    #: The indices of these samples into a metric's extra columns. None means all, in order.
    sample_indices: IntArray | None = None
    #: The pandas index of the full `y`, which the index of those columns must match.
    index: Any = None
    #: The column names of a multilabel target.
    label_names: tuple[Any, ...] = ()

    @classmethod
    def from_labels(cls, labels: Array) -> Self:
        """Create a binary or multiclass target from a 1D array of `labels`."""
        return cls(labels, *factorize_array(labels))

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.dtype.kind in "biuf"

    @property
    def is_multilabel(self) -> bool:
        """Whether `values` is a 2D indicator matrix."""
        is_matrix = self.is_numeric and self.values.ndim == 2
        return is_matrix and bool(np.isin(self.values, (0, 1)).all())

    @property
    def events(self) -> Array | None:
        """The event indicators of a scikit-survival structured array, or None for other targets."""
        fields: Any = getattr(getattr(self.values, "dtype", None), "names", None) or ()
        if len(fields) == 2 and self.values[fields[0]].dtype == bool:
            return self.values[fields[0]]
        return None

    def apply_label_options(self, pos_label: object, labels: object = None) -> Self:
        """Return the target with `pos_label` and `labels` applied as in `sklearn.metrics`.

        `labels` can add classes that do not occur in `y`. Raise ValueError if the target has no
        classes, if `labels` has a duplicate or no class of `y`, or if `pos_label` is not one of at
        most two classes.
        """
        if pos_label is None and labels is None:
            return self
        if self.classes is None:
            raise ValueError("pos_label and labels require a binary or multiclass y.")
        target = self
        if labels is not None:
            if not (isinstance(labels, Sized) and np.iterable(labels) and len(labels)):
                raise ValueError(f"labels must be a non-empty list of classes; got {labels!r:.80}.")
            requested = validate_array(labels, "labels")
            codes = self.encode_labels(requested, "labels contains")
            if len(set(codes)) < len(codes) or codes.min(initial=self.n_classes) >= self.n_classes:
                raise ValueError(f"labels must list classes of y, each once; got {labels!r:.80}.")
            target = self._add_classes(requested)
            target = replace(target, label_codes=tuple(target.encode_labels(requested).tolist()))
        if pos_label is None:
            return target
        assert target.classes is not None
        if target.n_classes > 2:
            raise ValueError(
                f"pos_label requires two classes, but y has {target.n_classes}. To compare on "
                "each class, pass per_class=True."
            )
        check_choice("pos_label", pos_label, target.classes.tolist())
        return replace(target, pos_label_code=target.classes.tolist().index(pos_label))

    def add_missing_classes(self, labels_by_model: Iterable[Any]) -> Self:
        """Return a single-class target with the classes in `labels_by_model` added.

        If the only class is still 0 or 1, add the other. Return any other target unchanged. Raise
        ValueError if a model's labels are incompatible with a single-class `y`.
        """
        target = self
        for labels in labels_by_model if self.n_classes == 1 else ():
            self.encode_labels(labels)  # Raises ValueError if the labels are incompatible with `y`.
            target = target._add_classes(validate_array(labels, "labels"))
        if target.n_classes == 1 and target.is_numeric and self.values[0] in (0, 1):
            return target._add_classes(np.array([0, 1], self.values.dtype))
        return target

    def _add_classes(self, labels: Array) -> Self:
        """Return the target with `labels` added to `classes`, and `codes` updated to match."""
        assert self.classes is not None
        classes = np.union1d(self.classes, labels)
        return replace(self, classes=classes, codes=classes.searchsorted(self.classes)[self.codes])

    def take(self, indices: IntArray) -> Self:
        """Return the target of the samples at `indices`, with the same `classes`."""
        if self.values is None:
            return self
        return replace(
            self,
            values=take_rows(self.values, indices),
            codes=None if self.codes is None else self.codes[indices],
            original_indices=None
            if self.original_indices is None
            else self.original_indices[indices],
            sample_indices=indices if self.sample_indices is None else self.sample_indices[indices],
        )

    def attach_original(self, y: Any) -> Self:
        """Return the target with a copy of `y` in its original container, such as a series."""
        return replace(self, original=deepcopy(y), original_indices=np.arange(len(self.values)))

    def copy_original(self) -> Any:
        """Return a copy of `y` in its original container, which a custom scorer may modify.

        Without `attach_original`, it is a copy of `values`.
        """
        if self.original_indices is None:
            return deepcopy(self.values)
        return take_rows(self.original, self.original_indices)

    def find_present_classes(self, indices: IntArray) -> Array:
        """Return a mask of the classes that occur among the samples at `indices`."""
        assert self.codes is not None
        return np.bincount(self.codes[indices], minlength=self.n_classes) > 0

    def count_clusters_per_class(self, clusters: IntArray) -> IntArray:
        """Count the clusters that contain each class, given the cluster of each sample."""
        assert self.codes is not None
        return count_clusters(self.codes, clusters, self.n_classes)

    def compute_cluster_strata(self, clusters: IntArray) -> IntArray:
        """Return each cluster's stratum: the frequency rank of its rarest class.

        The most frequent class has rank 0. Rare classes define the strata because random subsets
        most often omit them. Survival targets use the event indicator as the class. For any other
        target without classes, all strata are 0.
        """
        strata = np.zeros(clusters.max() + 1, dtype=np.intp)
        labels = self.events if self.codes is None else self.codes
        if labels is not None:
            codes = encode_by_appearance(labels)
            rarity_ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
            np.maximum.at(strata, clusters, rarity_ranks[codes])
        return strata

    def format_classes(self, selection: Array | np.bool_) -> str:
        """Format `classes[selection]` as a quoted list for a message."""
        assert self.classes is not None
        return format_quoted(self.classes[selection].tolist())

    def encode_labels(self, y_pred: object, error_prefix: str = _DEFAULT_ERROR_PREFIX) -> IntArray:
        """Return the class code of each label in `y_pred`.

        Labels that are not in `classes` get codes from `n_classes` upward. Raise ValueError if
        `y_pred` is not a 1D array of class labels, or if the labels differ from `classes` in type,
        case or whitespace. The message for such a mismatch starts with `error_prefix`.
        """
        assert self.classes is not None
        labels = validate_array(y_pred, "the prediction")
        if labels.ndim != 1:
            raise ValueError(
                f"The metric needs one class label per sample; got shape {labels.shape}. "
                "Score probabilities with 'roc_auc', 'roc_auc_ovr' or 'neg_log_loss'."
            )
        if is_string_array(labels) != is_string_array(self.classes):
            raise self.make_mismatch_error(labels, error_prefix)
        if self._is_encoded(labels):
            return labels.astype(np.intp)
        codes = np.searchsorted(self.classes, labels).clip(max=self.n_classes - 1)
        is_unknown = self.classes[codes] != labels
        if is_unknown.any():
            unknown_labels, inverse = np.unique(labels[is_unknown], return_inverse=True)
            if unknown_labels.dtype.kind == "f" and np.any(unknown_labels % 1):
                raise ValueError(
                    "The metric needs class labels, but got continuous values such as "
                    f"{unknown_labels[-1]:.3g}. Score probabilities with 'roc_auc' or "
                    "'neg_log_loss'."
                )
            if _normalize_labels(unknown_labels) & _normalize_labels(self.classes):
                raise self.make_mismatch_error(labels, error_prefix)
            codes[is_unknown] = self.n_classes + inverse
        return codes

    def _is_encoded(self, labels: Array) -> bool:
        """Return whether `classes` is `range(n_classes)` and contains all `labels`."""
        assert self.classes is not None
        if not (labels.size and {labels.dtype.kind, self.classes.dtype.kind} <= set("biu")):
            return False
        max_code = self.n_classes - 1
        is_range = self.classes[0] == 0 and self.classes[-1] == max_code
        return bool(is_range and labels.min() >= 0 and labels.max() <= max_code)

    def check_model_classes(self, classes: object) -> None:
        """Raise ValueError if none of the `classes` of a fitted model occurs in `y`.

        Classes that `encode_labels` rejects also raise it.
        """
        if self.encode_labels(classes).min() >= self.n_classes:
            raise self.make_mismatch_error(np.asarray(classes))

    def make_mismatch_error(
        self, labels: Array, error_prefix: str = _DEFAULT_ERROR_PREFIX
    ) -> ValueError:
        """Create the error for `labels` that do not match `classes`."""
        return ValueError(
            f"{error_prefix} {format_quoted(np.unique(labels).tolist())}, but y contains "
            f"{self.format_classes(np.arange(self.n_classes))}. "
            "Use the same type and spelling for both."
        )


def _normalize_labels(labels: Array) -> set[str]:
    """Return the set of `labels` as case-folded strings without surrounding whitespace."""
    return {str(label).strip().casefold() for label in labels}

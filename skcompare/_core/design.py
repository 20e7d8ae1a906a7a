"""The evaluation design, which determines the hypothesis tests that are valid."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple, Self

import numpy as np

from skcompare._utils.encoding import encode_by_appearance
from skcompare._utils.typing import Array, IntArray

DesignType = Literal[
    "cross-validation",
    "time order",
    "rows with dates",
    "one test set",
    "training runs",
    "data sets",
]


class SplitPlan(NamedTuple):
    """The splits to generate for a hypothesis test if the user does not pass `cv`."""

    n_folds: int
    n_repeats: int = 1
    #: Whether to use only the first fold.
    is_holdout: bool = False
    #: Whether each repeat splits the samples in half, and creates the folds within each half.
    is_split_half: bool = False

    @property
    def n_splits_per_repeat(self) -> int:
        """The number of test sets per repeat."""
        return 2 * self.n_folds if self.is_split_half else self.n_folds


class Split:
    """The training and test indices of one split. `train` defaults to the complement of `test`."""

    def __init__(self, n_samples: int, test: IntArray, train: IntArray | None = None) -> None:
        self._n_samples = n_samples
        self.test = test
        self._train = None
        # The complement of `test` is not stored, so that leave-one-out needs O(n) memory.
        if train is not None and not np.array_equal(train, self.train):
            self._train = train
        self.n_train = n_samples - len(test) if train is None else len(train)

    @property
    def train(self) -> IntArray:
        """The indices of the training samples."""
        if self._train is None:
            return np.delete(np.arange(self._n_samples), self.test)
        return self._train

    @property
    def trains_on_complement(self) -> bool:
        """Whether the training set consists of all samples outside the test set."""
        return self._train is None

    def count_codes(self, codes: IntArray, totals: IntArray) -> tuple[IntArray, IntArray]:
        """Return the number of training samples and of test samples with each code.

        `codes` has shape (n_samples,), and `totals` is `np.bincount(codes)`.
        """
        test_counts = np.bincount(codes[self.test], minlength=len(totals))
        if self._train is None:
            return totals - test_counts, test_counts
        return np.bincount(codes[self._train], minlength=len(totals)), test_counts

    @property
    def is_train_before_test(self) -> bool:
        """Whether all training indices precede all test indices."""
        return bool(self.train.max(initial=-1) < self.test.min())


@dataclass(frozen=True, eq=False)
class Design:
    """The type and the sizes of an evaluation design, and its splits if they are known."""

    design_type: DesignType
    #: The number of splits, or of data sets.
    n_splits: int
    #: The ratio n_test / n_train.
    test_train_ratio: float = 0.0
    #: The number of distinct tested samples divided by n_test: K for repeated K-fold.
    n_folds: float = 1.0
    #: The number of consecutive repeats that test each sample once; 0 unless the splits are K-fold.
    n_repeats: int = 0
    #: The number of distinct test sets, capped at the number of clusters.
    n_distinct_test_sets: int = 1
    #: Whether the scores are paired across models. Scores of training runs can be unpaired.
    is_paired: bool = True
    #: Empty if only the splitter is known.
    splits: tuple[Split, ...] = ()
    #: The independent unit of each sample: its group, or else the sample itself, encoded in order
    #: of appearance. In a time-indexed design, its time point, encoded in chronological order.
    clusters: IntArray = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def from_splits(
        cls, splits: Sequence[Split], clusters: IntArray, is_time_indexed: bool = False
    ) -> Self:
        """Create a design from `splits` and the cluster of each sample.

        The design type is inferred from the indices, so that lists of splits and custom splitters
        are classified like scikit-learn's splitters. With `is_time_indexed`, `clusters` are time
        points and the type is always "rows with dates".
        """
        design_type: DesignType = "rows with dates" if is_time_indexed else "one test set"
        design = cls(design_type, len(splits), splits=tuple(splits), clusters=clusters)
        ratio = design.n_train and design.n_test / design.n_train
        if len(splits) == 1:
            return replace(design, test_train_ratio=ratio)

        n_folds = len(design.tested_indices) / design.n_test
        if not is_time_indexed:
            is_temporal = n_folds > 1 and design._has_temporal_order()
            design_type = "time order" if is_temporal else "cross-validation"
        n_test_sets = round(np.sum(1 / design.test_set_multiplicities))
        return replace(
            design,
            design_type=design_type,
            test_train_ratio=ratio,
            n_folds=n_folds,
            n_repeats=design._count_repeats(round(n_folds)),
            n_distinct_test_sets=min(n_test_sets, design.n_clusters),
        )

    @classmethod
    def from_test_set(cls, clusters: IntArray, is_time_indexed: bool = False) -> Self:
        """Create the design for fitted models, in which all samples form one test set.

        `clusters` and `is_time_indexed` are as in `from_splits`.
        """
        n_samples = len(clusters)
        return cls.from_splits([Split(n_samples, np.arange(n_samples))], clusters, is_time_indexed)

    @property
    def n_samples(self) -> int:
        return len(self.clusters)

    @cached_property
    def n_clusters(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1

    @cached_property
    def n_train(self) -> float:
        """The mean size of a training set."""
        return fmean(split.n_train for split in self.splits)

    @cached_property
    def n_test(self) -> float:
        """The mean size of a test set."""
        return fmean(len(split.test) for split in self.splits)

    @cached_property
    def tested_indices(self) -> IntArray:
        """The indices of the samples that are in at least one test set."""
        return np.flatnonzero(self._count_test_occurrences(self.splits))

    @cached_property
    def test_set_multiplicities(self) -> IntArray:
        """For each split, the number of splits with the same test set, including itself."""
        if len(self.splits) == 1:
            return np.ones(1, dtype=np.intp)
        test_sets = [hash(np.sort(split.test).tobytes()) for split in self.splits]
        _, inverse, counts = np.unique(test_sets, return_inverse=True, return_counts=True)
        return counts[inverse]

    @cached_property
    def shared_training_fraction(self) -> float:
        """The fraction of training clusters shared by two fits that test the same cluster.

        This is the expected value for random splits: the fraction of all other clusters that one
        training set contains.
        """
        n_train = self.n_train
        if self.is_grouped:
            counts = (np.bincount(self.clusters[split.train]) for split in self.splits)
            n_train = fmean(np.count_nonzero(sizes) for sizes in counts)
        return n_train / (self.n_clusters - 1)

    @property
    def is_grouped(self) -> bool:
        """Whether any cluster has more than one sample."""
        return self.n_clusters < self.n_samples

    @property
    def is_time_indexed(self) -> bool:
        """Whether the clusters are the time points of `time`."""
        return self.design_type == "rows with dates"

    @property
    def is_prefit(self) -> bool:
        """Whether all samples form one test set, with no training set."""
        return len(self.splits[0].test) == self.n_samples and self.splits[0].n_train == 0

    @cached_property
    def repeat_indices(self) -> IntArray:
        """The zero-based repeat of each split. A split that retests a sample starts a repeat."""
        repeats = np.empty(self.n_splits, dtype=np.intp)
        last_tested = np.full(self.n_samples, -1)
        repeat = 0
        for index, split in enumerate(self.splits):
            repeat += bool(np.any(last_tested[split.test] == repeat))
            repeats[index] = last_tested[split.test] = repeat
        return repeats

    def get_tested_indices(self, repeat: int) -> IntArray:
        """Return the indices of the samples that are tested in `repeat`."""
        splits = [self.splits[index] for index in np.flatnonzero(self.repeat_indices == repeat)]
        return np.flatnonzero(self._count_test_occurrences(splits))

    @cached_property
    def n_split_half_repeats(self) -> int:
        """The number of repeats of a split-half design, or 0 for any other design.

        Each repeat splits the samples into two new halves, each with `n_folds / 2` folds.
        """
        folds_per_half, remainder = divmod(round(self.n_folds), 2)
        if remainder or not (self.splits and self.n_repeats) or self.splits[0].trains_on_complement:
            return 0
        halves = set()
        for start in range(0, self.n_splits, folds_per_half):
            folds = self.splits[start : start + folds_per_half]
            half = np.flatnonzero(self._count_test_occurrences(folds))
            for split in folds:
                if not np.array_equal(np.union1d(split.train, split.test), half):
                    return 0
            halves.add(half.tobytes())
        return self.n_repeats if len(halves) > 2 else 0

    @property
    def k_fold_name(self) -> str:
        """The display name of a K-fold design. Requires `n_repeats > 0`."""
        name = f"{round(self.n_folds)}-fold cross-validation"
        if self.n_split_half_repeats:
            name = f"split-half {round(self.n_folds) // 2}-fold cross-validation"
        if self.n_repeats > 1:
            return f"{self.n_repeats} repeats of {name}"
        return name

    def take_first_splits(self, n_splits: int) -> Self:
        """Return the design of the first `n_splits` splits.

        The design type is inferred again, so one split becomes "one test set" unless it is
        time-indexed.
        """
        if n_splits == self.n_splits:
            return self
        return self.from_splits(self.splits[:n_splits], self.clusters, self.is_time_indexed)

    def select_subset(self, mask: Array, split_indices: Sequence[int]) -> Self:
        """Return the design of the splits `split_indices`, restricted to the samples in `mask`.

        `mask` is boolean, of shape (n_samples,). Samples and clusters are renumbered, and the
        design type is inferred again.
        """
        new_indices = np.cumsum(mask) - 1
        n_samples = int(mask.sum())
        splits = []
        for split in (self.splits[index] for index in split_indices):
            test, train = (
                new_indices[indices[mask[indices]]] for indices in (split.test, split.train)
            )
            splits.append(Split(n_samples, test, train))
        clusters = self.clusters[mask]
        if self.is_time_indexed:
            return self.from_splits(splits, np.unique(clusters, return_inverse=True)[1], True)
        return self.from_splits(splits, encode_by_appearance(clusters))

    def _has_temporal_order(self) -> bool:
        """Return whether the samples can be ordered so that each split trains on earlier ones.

        The samples need not be stored in that order: a panel can be sorted by series. The last
        split in time is one whose test samples no split trains on. The search removes such splits
        until none remains.
        """
        # K-fold splits train on each other's test sets. This shortcut avoids O(n²) time for
        # leave-one-out.
        folds = [split.test for split in self.splits if split.trains_on_complement]
        if len(folds) > 1 and not np.isin(folds[0], folds[1]).any():
            return False
        remaining = sorted(self.splits, key=lambda split: -split.n_train)
        train_counts = np.zeros(self.n_samples, dtype=np.intp)
        for split in remaining:
            train_counts[split.train] += 1
        while remaining:
            last = next((split for split in remaining if not train_counts[split.test].any()), None)
            if last is None:
                return False
            remaining.remove(last)
            train_counts[last.train] -= 1
        return True

    def _count_repeats(self, n_folds: int) -> int:
        """Return the number of repeats, or 0 unless every `n_folds` splits partition the data."""
        for start in range(0, len(self.splits), n_folds):
            folds = self.splits[start : start + n_folds]
            if len(folds) < n_folds or np.any(self._count_test_occurrences(folds) != 1):
                return 0
        return len(self.splits) // n_folds

    def _count_test_occurrences(self, splits: Sequence[Split]) -> IntArray:
        """Return the number of test sets in `splits` that contain each sample."""
        return np.bincount(
            np.concatenate([split.test for split in splits]), minlength=self.n_samples
        )

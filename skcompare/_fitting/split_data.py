"""The training and test samples of one split, as an estimator receives them."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from sklearn.utils import get_tags

from skcompare._core.design import Split
from skcompare._fitting.capture import CapturedWarnings
from skcompare._inputs.data import Data
from skcompare._utils.typing import IntArray


class SharedSteps(NamedTuple):
    """The fitted leading steps that several pipelines share, and their output on one split."""

    steps: tuple[Any, ...] = ()
    #: The transformed X, followed by y if there is one. A step may have modified y in place.
    train_args: Sequence[Any] = ()
    X_test: Any = None
    #: In seconds.
    fit_time: float = 0.0
    warnings: CapturedWarnings = {}  # noqa: RUF012
    #: Copies the output, so that one pipeline cannot modify the input of another.
    copy_output: Callable[[Any], Any] = deepcopy


_NO_SHARED_STEPS = SharedSteps()


class SplitData:
    """The samples of `split` for `estimator`, after any `shared` steps.

    Each method returns a new copy, since an estimator may overwrite its input.
    """

    def __init__(
        self, estimator: Any, data: Data, split: Split, shared: SharedSteps = _NO_SHARED_STEPS
    ) -> None:
        self.data = data
        self.shared = shared
        self.train_indices = split.train
        self.test_indices = split.test
        is_pairwise = get_tags(estimator).input_tags.pairwise and len(self.train_indices)
        self._column_indices = self.train_indices if is_pairwise else None

    def copy_train_args(self) -> list[Any]:
        """Return the positional arguments of `fit` for the steps after the shared ones."""
        if self.shared.steps:
            return [self.shared.copy_output(argument) for argument in self.shared.train_args]
        return self._take_args(self.train_indices)

    def copy_test_features(self) -> Any:
        """Return the test features for the steps after the shared ones."""
        if self.shared.steps:
            return self.shared.copy_output(self.shared.X_test)
        return self.data.take_features(self.test_indices, self._column_indices)

    def copy_scorer_args(self) -> list[Any]:
        """Return the untransformed test X and y, for a scorer that takes the whole estimator."""
        return self._take_args(self.test_indices)

    def to_training_set(self, estimator: Any) -> SplitData:
        """Return an untransformed split that tests `estimator` on the training samples."""
        indices = self.train_indices
        return SplitData(estimator, self.data, Split(self.data.n_samples, indices, indices))

    def _take_args(self, indices: IntArray) -> list[Any]:
        """Return X at `indices`, followed by y if there is one."""
        X = self.data.take_features(indices, self._column_indices)
        return [X] if self.data.y is None else [X, self.data.take_y(indices)]

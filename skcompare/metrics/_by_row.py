"""Means of per-sample scores that are precomputed, or computed by a custom function."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from skcompare._core.target import Target
from skcompare._utils.arrays import validate_array
from skcompare._utils.typing import Array
from skcompare.metrics._base import Samples
from skcompare.metrics._losses import MeanLoss
from skcompare.metrics._prediction import Prediction


def _negate_scores(y_true: Array, scores: Array) -> Array:
    """Return `scores` as losses. `y_true` is unused."""
    return -scores


@dataclass(frozen=True, kw_only=True)
class MeanScore(MeanLoss):
    """The mean of a response that holds the score of each sample."""

    loss: Callable[[Array, Array], Array] = _negate_scores
    score_range: tuple[float, float] = (-np.inf, np.inf)

    # Like predicted labels, grades and profits are equal between models on most samples.
    is_discrete = True

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return a placeholder for `y_true`, and the score of each sample."""
        scores = np.asarray(prediction.responses[self.response_methods[0]], dtype=float)
        return np.zeros(len(scores), dtype=bool), scores

    def estimate_score_span(self, samples: Samples, target: Target) -> float:
        """Return the width of the score range if it is finite, else of the observed scores."""
        width = self.score_range[1] - self.score_range[0]
        return width if width < np.inf else float(np.ptp(samples.response))


@dataclass(frozen=True, kw_only=True)
class MeanBinaryScore(MeanScore):
    """The mean of per-sample scores that are 0 or 1."""

    score_range: tuple[float, float] = (0.0, 1.0)

    is_proportion = True

    def compute_outcomes(self, samples: Samples) -> tuple[Array, Array]:
        """Return the mask of all samples, and the mask of the samples with score 1."""
        return np.ones(len(samples.response), dtype=bool), samples.response == 1


@dataclass(frozen=True, kw_only=True, eq=False)
class ByRow(MeanScore):
    """The metric that `by_row` returns. `function` is called for each fit, not each resample."""

    function: Callable[..., Any]
    #: -1 if `function` returns a loss, else 1.
    sign: int
    #: The keyword arguments of `function`: `columns` as arrays, and the scalars.
    arrays: Mapping[str, Array] = field(repr=False)
    scalars: Mapping[str, Any]
    #: The key of the per-sample scores in `Prediction.responses`, once a result stores them.
    storage_key: str | None = None

    @classmethod
    def from_function(
        cls, function: Any, sign: int, kwargs: Mapping[str, Any], **fields: Any
    ) -> Self:
        """Return the metric for `function`, with `kwargs` split into columns and scalars.

        `sign` is -1 if `function` returns a loss, else 1. `fields` are passed to the constructor.
        Raise ValueError if a column has missing or infinite values.
        """
        # Copy, because the caller can modify the arrays while a result still uses them.
        columns = {key: deepcopy(value) for key, value in kwargs.items() if np.ndim(value)}
        return cls(
            function=function,
            sign=sign,
            columns=columns,
            arrays={
                key: validate_array(column, f"by_row's {key}") for key, column in columns.items()
            },
            scalars={key: value for key, value in kwargs.items() if key not in columns},
            **fields,
        )

    @property
    def is_negated(self) -> bool:
        """Whether `function` returns a loss."""
        return self.sign < 0

    def supports_target(self, target: Target) -> bool:
        """Return whether `target` is a dense array."""
        return isinstance(target.values, np.ndarray)

    def store_scores(self, target: Target, prediction: Prediction) -> Prediction:
        """Return a copy of `prediction` with the per-sample scores added under `storage_key`."""
        assert self.storage_key is not None
        scores = self._compute_scores(target, prediction)
        return replace(prediction, responses={**prediction.responses, self.storage_key: scores})

    def _encode_samples(self, target: Target, prediction: Prediction) -> tuple[Array, Array]:
        """Return a placeholder for `y_true`, and the stored or computed score of each sample."""
        if self.storage_key is None:
            scores = self._compute_scores(target, prediction)
        else:
            scores = prediction.responses[self.storage_key]
        return np.zeros(len(scores), dtype=bool), scores

    def _compute_scores(self, target: Target, prediction: Prediction) -> Array:
        """Return the output of `function` for each sample, multiplied by `sign`.

        Raise ValueError unless the output is one finite number for each sample.
        """
        indices = (
            np.arange(len(target.values))
            if target.sample_indices is None
            else target.sample_indices
        )
        columns = {key: array[indices] for key, array in self.arrays.items()}
        y_pred = self._extract_y_pred(target, prediction)
        # Copy, because `function` may clip or round its input in place.
        output = self.function(target.values.copy(), y_pred.copy(), **columns, **self.scalars)

        scores = np.asarray(output)
        if scores.shape != indices.shape or scores.dtype.kind not in "biuf":
            raise ValueError(
                f"by_row needs a number for each of the {len(indices):,} samples, but "
                f"'{self.name}' returned {output!r:.40} of shape {scores.shape}. For a function "
                "that aggregates over samples, use make_scorer."
            )
        if not np.isfinite(scores).all():
            index = np.argmin(np.isfinite(scores))
            raise ValueError(
                f"'{self.name}' is {scores[index]} at row {indices[index]}, counting from 0. The "
                "function of by_row must return finite numbers."
            )
        return self.sign * scores.astype(float)

    def _extract_y_pred(self, target: Target, prediction: Prediction) -> Array:
        """Return the `y_pred` argument of `function`.

        Class scores are reduced to the positive column for a binary target, and otherwise have one
        column for each of `target.classes`. Any other response is only converted to an array.
        """
        method = prediction.select_method(self.response_methods)
        if method == "predict" or not target.n_classes:
            return validate_array(prediction.responses[method], method)
        positive_code = int(target.pos_label_code != 0)
        scores = prediction.get_class_scores(method, target, positive_code)
        return scores[:, positive_code] if target.n_classes == 2 else scores

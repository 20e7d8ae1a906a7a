"""Reporting the fits of a search to the callbacks of scikit-learn."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

from skcompare._fitting.routing import Params
from skcompare._fitting.split_data import SplitData
from skcompare._utils.sklearn_compat import get_callbacks

BEGIN_HOOK, END_HOOK = "on_fit_task_begin", "on_fit_task_end"


@dataclass(frozen=True, kw_only=True)
class FitCallbacks:
    """What a worker needs to call the hooks of a search's callbacks, as `GridSearchCV` does."""

    search: Any
    #: The `CallbackContext` that has one subtask for each candidate and split.
    context: Any
    #: The task id of each candidate's first split. The later splits follow consecutively.
    first_task_ids: Mapping[str, int]
    #: The metadata for all samples, by the name of the hook.
    metadata: Mapping[str, Params]
    #: A part of each cache key, since a callback can end a fit early.
    fingerprint: str

    @property
    def reaches_pipeline_steps(self) -> bool:
        """Whether a callback propagates to the steps of a pipeline, which cannot be shared then."""
        depths = (getattr(item, "max_propagation_depth", 0) for item in get_callbacks(self.search))
        return any(depth is None or depth > 1 for depth in depths)

    @contextmanager
    def call_fit_hooks(
        self, estimator: Any, candidate_name: str, split_index: int, training_set: SplitData
    ) -> Iterator[None]:
        """Call the hooks before and after the block, which fits `estimator` on `training_set`.

        `candidate_name` and `split_index` identify the task. Auto-propagated callbacks reach
        `estimator`.
        """
        # A context rejects a repeated task id, and the fit of a failed submodel group is repeated.
        context = copy(self.context).subcontext(
            task_name="candidate-split-evaluation",
            task_id=self.first_task_ids[candidate_name] + split_index,
        )
        X, y, *_ = *training_set.copy_scorer_args(), None
        metadata = {
            hook: training_set.data.take_params(params, training_set.train_indices)
            for hook, params in self.metadata.items()
        }
        arguments = {"estimator": self.search, "X": X, "y": y}
        try:
            with context.propagate_callback_context(estimator):
                context.call_on_fit_task_begin(**arguments, metadata=metadata[BEGIN_HOOK])
                yield
        finally:
            context.call_on_fit_task_end(**arguments, metadata=metadata[END_HOOK])

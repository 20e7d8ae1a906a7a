"""Fitting the leading steps that several pipelines have in common only once per split."""

from collections.abc import Callable, Hashable, Iterator
from copy import deepcopy
from time import perf_counter
from typing import Any

from sklearn.pipeline import Pipeline

from skcompare._fitting.capture import capture_warnings, propagate_interrupts
from skcompare._fitting.config import PreparedCandidate
from skcompare._fitting.fingerprint import compute_local_fingerprint
from skcompare._fitting.routing import is_routing_enabled
from skcompare._fitting.seeding import PrefitTemplate
from skcompare._fitting.split_data import SharedSteps, SplitData
from skcompare._utils.frames import is_pandas
from skcompare._utils.indexing import copy_with_elements, has_mutable_elements
from skcompare._utils.random import TrainingRun, has_global_state_advanced, seed_global_generators

type StepKeys = tuple[Hashable, ...]


def compute_step_keys(candidate: PreparedCandidate, run: TrainingRun | None) -> StepKeys:
    """Return a key for each leading step of `candidate` that can be shared in `run`.

    Pipelines with a common prefix of keys share those steps. The seed of a step depends on its
    index, so equal steps at the same index get equal seeds. The keys end before the final step, or
    before the first with fit parameters or without a fingerprint. There are none unless `candidate`
    is a pipeline that can be fitted step by step.
    """
    if not can_share_steps(candidate):
        return ()
    template = candidate.template
    keys = []
    for index, (name, step) in enumerate(template.estimator.steps[:-1]):
        has_fit_params = any(key.startswith(f"{name}__") for key in candidate.params.fit)
        if has_fit_params or not (fingerprint := compute_local_fingerprint(step)):
            break
        has_seed = any(
            parameter.param_path[:2] == ("steps", index) for parameter in template.seed_parameters
        )
        keys.append((candidate.features_id, fingerprint, run if has_seed else None))
    return tuple(keys)


def can_share_steps(candidate: PreparedCandidate) -> bool:
    """Return whether `candidate` is a pipeline whose result is the same if fitted step by step."""
    pipeline, params = candidate.template.estimator, candidate.params
    # A subclass, such as imbalanced-learn's, may do anything between its steps.
    if isinstance(candidate.template, PrefitTemplate) or type(pipeline) is not Pipeline:
        return False
    if (params.fit or params.predict) and is_routing_enabled():
        return False
    # The pipeline passes such a parameter, for example X_val, through its leading steps.
    if any(key.rpartition("__")[2] in (pipeline.transform_input or ()) for key in params.fit):
        return False
    # Other attributes, such as callbacks, may affect the fit.
    return vars(pipeline).keys() <= pipeline.get_params(deep=False).keys()


def fit_next_step(
    pipeline: Pipeline, split_data: SplitData, preserve_state: bool
) -> SharedSteps | None:
    """Return `split_data.shared` with the next step of `pipeline`, or None if it cannot be shared.

    With `preserve_state`, a copy of the fitted step transforms the test samples. The step is then
    unchanged for a scorer that calls `transform` again. A step cannot be shared if it raises, uses
    the global random generators or returns an iterator.
    """
    shared = split_data.shared
    step = pipeline.steps[len(shared.steps)][1]
    steps = (*shared.steps, step)
    if step is None or isinstance(step, str):  # "passthrough"
        train_args = split_data.copy_train_args()
        return shared._replace(
            steps=steps,
            train_args=train_args,
            X_test=split_data.copy_test_features(),
            copy_output=_select_copy_function(train_args[0]),
        )

    seed_global_generators(0)
    with propagate_interrupts(), capture_warnings(split_data.data) as captured:
        try:
            train_args = split_data.copy_train_args()
            start_time = perf_counter()
            if hasattr(step, "fit_transform"):
                X_train = step.fit_transform(*train_args)
            else:
                X_train = step.fit(*train_args).transform(train_args[0])
            fit_time = perf_counter() - start_time
            transformer = deepcopy(step) if preserve_state else step
            X_test = transformer.transform(split_data.copy_test_features())
        except Exception:  # Each candidate repeats the step, and reports the error under its name.
            return None
    # A step that uses the global generators depends on the seed, and changes later draws.
    if has_global_state_advanced(0):
        return None
    if isinstance(X_train, Iterator):  # Only one pipeline could consume it.
        return None
    return SharedSteps(
        steps=steps,
        train_args=[X_train, *train_args[1:]],
        X_test=X_test,
        fit_time=shared.fit_time + fit_time,
        warnings=shared.warnings | captured,
        copy_output=_select_copy_function(X_train),
    )


def _select_copy_function(X: Any) -> Callable[[Any], Any]:
    """Return a function that copies `X` fully. `deepcopy` shares the cells of a pandas object."""
    return copy_with_elements if is_pandas(X) and has_mutable_elements(X) else deepcopy

"""Records of where evaluation results came from, and of the schedule that produced them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Metadata on the inputs, for reports and error messages."""

    #: "case" if the predictions are per-case scores, so that there is no `y_true`.
    sample_unit: str = "row"
    #: The user's id of each sample, if the samples are not in the order of the input.
    sample_ids: Sequence[Any] | None = None
    #: False if the labels of a table were sorted, so that no result may depend on their order.
    has_model_order: bool = True
    has_sample_order: bool = True
    #: The names of the data sets, if the scores are by data set.
    datasets: tuple[str, ...] = ()
    #: For a search, the index of each model in `cv_results_`, and its parameters that vary.
    candidate_indices: Mapping[str, int] = field(default_factory=dict)
    candidate_params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The mean fit time of each model, in seconds.
    fit_times: Mapping[str, float] = field(default_factory=dict)
    #: The constructor call of each estimator, and the version of each library that they use.
    definitions: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)


class EarlyStopping(NamedTuple):
    """The state of a schedule that repeats the folds until the verdicts are stable."""

    max_repeats: int
    #: Whether `max_repeats` repeats are projected to give the verdicts of the current analysis.
    is_criterion_met: bool = False


class Racing(NamedTuple):
    """The settings of a race, which stops fitting a model once it is unlikely to finish first."""

    metric: str
    #: The class name of each model. Models of one class share an estimate of training variance.
    estimator_classes: Mapping[str, str]
    #: Whether a stopped model of each class was continued, because the folds may be ordered.
    checks_drift: bool
    #: A model stops if its probability to finish ahead of the leader is at most this.
    stop_probability: float = 0.05
    #: It resumes above this probability. The interval between the two avoids many short rounds.
    resume_probability: float = 0.1

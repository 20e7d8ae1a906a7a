"""Validation of the `scoring` argument, and its conversion to `Scorer` records."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.neighbors import KernelDensity

from skcompare._core.target import Target
from skcompare._inputs.estimators import Models, get_estimator_type, get_final_step, is_search
from skcompare._inputs.sample_columns import check_alignment, get_length
from skcompare._utils.arrays import is_string_array
from skcompare._utils.checks import check_choice
from skcompare._utils.frames import is_pandas
from skcompare._utils.sklearn_compat import (
    get_default_metric_name,
    get_pos_label,
    get_score_function,
    get_scorer_kwargs,
    is_made_scorer,
)
from skcompare._utils.text import DEFAULT_METRIC_NAME, format_list, format_quoted
from skcompare.metrics._base import Metric
from skcompare.metrics._catalog import METRICS, find_equivalent_metric, select_metric_variant
from skcompare.metrics._display_names import find_name_by_display_name
from skcompare.metrics._scorers import PER_SAMPLE_DATA_ADVICE, Scorer

Scoring = str | Metric | Callable[..., Any] | Sequence[Any] | set[str] | Mapping[str, Any]


#: The multiclass variant of each binary metric.
_MULTICLASS_VARIANTS = {
    "roc_auc": "roc_auc_ovr",
    **{name: f"{name}_macro" for name in METRICS if f"{name}_macro" in METRICS},
}
#: Typical names of the first parameter of a metric function.
_Y_TRUE_NAMES = re.compile(
    r"y(_.*|true|test|val)?|(labels?|true|truth|actuals?|targets?)(_.*)?", re.I
)


def get_default_scoring(models: Models, target: Target) -> Scoring:
    """Return the default `scoring` for `models`, which predict `target`.

    This is the first that applies: the scoring that all searches are tuned for, the C-index,
    accuracy, R², and the `score` method of the estimators. In the last case, raise ValueError if
    the `score` methods measure different quantities.
    """
    if (scoring := _find_common_scoring(models)) is not None:
        return scoring
    if target.events is not None:
        return "c_index"
    if estimator_type := get_estimator_type(models):
        # `score` is avoided, since for a search it is whichever metric the search was tuned for.
        return "accuracy" if estimator_type == "classifier" else "r2"
    name_by_scale = {_describe_score(get_final_step(model)): name for name, model in models.items()}
    if len(name_by_scale) > 1:
        scales = format_list(f"'{name}' scores by {scale}" for scale, name in name_by_scale.items())
        raise ValueError(f"{scales}. These cannot be compared: pass one scoring for all models.")
    return _call_model_score


def convert_search_scoring(scoring: Scoring | None, models: Models, target: Target) -> Scoring:
    """Return the `scoring` for `validate_scoring` that equals `scoring` in a scikit-learn search.

    None is the `score` method of `models`, by name if possible, since a name gives per-sample
    values. A name that `validate_scoring` rejects for `target`, such as "f1" for the labels 1 and
    2, is replaced by scikit-learn's scorer.
    """
    if scoring is None:
        scoring, *other_names = {get_default_metric_name(model) for model in models.values()}
        if scoring is None or other_names:
            return _call_model_score
    if callable(scoring):
        return scoring
    if not isinstance(scoring, Mapping):
        scoring = {name: name for name in list_scoring_entries(scoring)}
    return {name: _convert_search_entry(entry, target) for name, entry in scoring.items()}


def _convert_search_entry(entry: Any, target: Target) -> Any:
    """Return scikit-learn's scorer if `entry` is a name that is invalid for `target`."""
    if isinstance(entry, str):
        try:
            _validate_name(entry, target)
        except ValueError:
            return get_scorer(entry)
    return entry


def _find_common_scoring(models: Models) -> Scoring | None:
    """Return the scoring that every model is tuned for, if all are searches and have the same.

    Otherwise return None.
    """
    first, *others = (_get_refit_scoring(get_final_step(model)) for model in models.values())
    return first if all(_is_same_scorer(first, other) for other in others) else None


def _get_refit_scoring(estimator: Any) -> Any:
    """Return the name or the scorer behind the `score` of a search, and otherwise None."""
    if not is_search(estimator):
        return None
    scoring, refit = estimator.scoring, estimator.refit
    if isinstance(refit, str) and isinstance(scoring, Mapping | list | tuple | set):
        return scoring.get(refit) if isinstance(scoring, Mapping) else refit
    if isinstance(refit, str) and callable(scoring) and not is_made_scorer(scoring):
        return _KeyFirstScorer(scoring, refit)
    return list_scoring_entries(scoring)[0]


@dataclass(frozen=True)
class _KeyFirstScorer:
    """A scorer that returns a dict of metrics, with `key` moved first so that it ranks models."""

    #: With this name, `inspect.signature` reports the parameters of the wrapped scorer.
    __wrapped__: Callable[..., Any]
    key: str

    def __call__(self, *args: Any, **params: Any) -> Any:
        scores = self.__wrapped__(*args, **params)
        return {self.key: scores[self.key], **scores} if isinstance(scores, Mapping) else scores


def _is_same_scorer(first: Any, second: Any) -> bool:
    """Return whether `first` and `second`, each a name or a scorer, compute the same score."""
    if isinstance(first, str) != isinstance(second, str):
        names = get_scorer_names()
        first, second = (get_scorer(s) if s in names else s for s in (first, second))
    if is_made_scorer(first) and is_made_scorer(second):
        # The repr includes the direction, the response method and the options.
        return get_score_function(first) is get_score_function(second) and repr(first) == repr(
            second
        )
    return bool(first == second)


def _describe_score(model: Any) -> str:
    """Describe the quantity that `model.score` returns, for an unsupervised `model`."""
    if isinstance(model, KernelDensity):
        return "total log-likelihood"
    if hasattr(model, "score_samples"):
        return "mean log-likelihood"
    return "an estimator-specific metric"


def validate_scoring(scoring: Scoring, target: Target) -> dict[str, Scorer]:
    """Return a scorer for each entry of `scoring`, by metric name, adapted to `target`.

    A callable outside a dict is named "score". Raise ValueError or TypeError if an entry is invalid
    or does not apply to `target`, or if a name is repeated.
    """
    if isinstance(scoring, str | Metric) or callable(scoring):
        return dict([_validate_entry(scoring, target)])
    if not isinstance(scoring, list | tuple | set | Mapping) or not scoring:
        raise ValueError(f"scoring must be a name, a scorer, a list or a dict; got {scoring!r}.")
    if isinstance(scoring, Mapping):
        return {str(name): _validate_entry(entry, target)[1] for name, entry in scoring.items()}

    entries = list_scoring_entries(scoring)
    scorers = dict(_validate_entry(entry, target) for entry in entries)
    if len(scorers) < len(entries):
        raise ValueError(
            f"scoring repeats a name: its {len(entries)} entries are named "
            f"{format_quoted(scorers)}. Remove the duplicate, or pass a dict by name."
        )
    return scorers


def list_scoring_entries(scoring: Scoring | None) -> list[Any]:
    """Return the names and scorers in `scoring`, in the same order as `validate_scoring`.

    A single entry gives `[scoring]`, and so None gives `[None]`.
    """
    if isinstance(scoring, Mapping):
        return list(scoring.values())
    if isinstance(scoring, set):
        return sorted(scoring, key=str)
    if isinstance(scoring, list | tuple):
        return list(scoring)
    return [scoring]


def get_metric_columns(scoring: Scoring | None) -> dict[str, Any]:
    """Return the per-sample arrays that the metrics in `scoring` hold, by their name in errors."""
    metrics = (entry for entry in list_scoring_entries(scoring) if isinstance(entry, Metric))
    return {
        f"{key} of '{metric.name}'": column
        for metric in metrics
        for key, column in metric.columns.items()
    }


def supports_sample_weight(entry: Any) -> bool:
    """Return whether `entry`, a metric name or a scorer, accepts `sample_weight`.

    A non-callable entry that is not a scikit-learn name, such as None, gives True.
    """
    if isinstance(entry, str) and entry in get_scorer_names():
        entry = get_scorer(entry)
    if not callable(entry):
        return True
    function = get_score_function(entry) if is_made_scorer(entry) else entry
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)


def _call_model_score(estimator: Any, X: Any, *y: Any, **params: Any) -> Any:
    """Call `estimator.score`, with the signature of a scorer."""
    return estimator.score(X, *y, **params)


def _validate_entry(entry: object, target: Target) -> tuple[str, Scorer]:
    """Return the name and the scorer for one `entry` of `scoring`.

    A callable is named "score", and one from `make_scorer` gets any equivalent built-in metric.
    Raise TypeError or ValueError if `entry` is invalid for `target`.
    """
    if isinstance(entry, str):
        return entry, _validate_name(entry, target)
    if isinstance(entry, Metric):
        return entry.name, _validate_metric(entry, target)
    if not callable(entry):
        raise TypeError(f"A scorer must be a name or a callable; got {entry!r}.")
    scorer = Scorer(entry)
    if scorer.requires_estimator:
        _check_scorer_signature(entry, target)
        return DEFAULT_METRIC_NAME, scorer
    _check_scorer_options(entry, target)
    return DEFAULT_METRIC_NAME, replace(scorer, metric=find_equivalent_metric(entry, target))


def _validate_metric(metric: Metric, target: Target) -> Scorer:
    """Return the scorer for `metric`, or raise ValueError if it does not apply to `target`."""
    if not metric.supports_target(target):
        needs = "a y of two classes" if metric.is_binary else metric.target_requirement
        raise ValueError(f"'{metric.name}' needs {needs}.")
    n_rows = (
        len(target.values) if target.sample_indices is None else target.sample_indices.max() + 1
    )
    for name, column in get_metric_columns(metric).items():
        if len(column) != n_rows:
            raise ValueError(f"y has {n_rows} rows, but {name} has {len(column)}.")
        if is_pandas(column) and target.index is not None:
            index = (
                column.index
                if target.sample_indices is None
                else column.index[target.sample_indices]
            )
            check_alignment({"y": target.index, name: index})
    return Scorer(None, _apply_label_options(metric.name, metric, target), is_named=True)


def _check_scorer_options(scorer: object, target: Target) -> None:
    """Raise ValueError if a keyword argument of `scorer` is an array with one value per sample.

    Such an array would not be indexed together with a split or a resample. `labels`, pandas objects
    and options with "train" in their name are exempt.
    """
    for name, value in get_scorer_kwargs(scorer).items():
        # A metric can select the samples of a split from a pandas series, by the index of y.
        is_array = name != "labels" and "train" not in name and not is_pandas(value)
        if (
            is_array
            and target.values is not None
            and get_length(value) == get_length(target.values)
        ):
            raise ValueError(
                f"The scorer's option '{name}' has a value for each row. {PER_SAMPLE_DATA_ADVICE}"
            )


def check_label_options(
    scorers: Mapping[str, Scorer], target: Target, has_class_columns: bool
) -> None:
    """Raise ValueError if `scorers` are all custom, and would ignore `pos_label` or `labels`.

    If `has_class_columns`, `labels` may instead give the classes of the columns of predictions.
    """
    if any(scorer.is_named for scorer in scorers.values()) or target.classes is None:
        return
    if target.label_codes and not (
        has_class_columns and len(target.label_codes) == target.n_classes
    ):
        raise ValueError("labels is not passed to a custom scorer. Pass it to make_scorer.")
    if target.pos_label_code is None:
        return
    pos_label = target.classes.tolist()[target.pos_label_code]
    for function in filter(is_made_scorer, (scorer.function for scorer in scorers.values())):
        scorer_label = get_pos_label(function)
        is_binary = get_scorer_kwargs(function).get("average", "binary") == "binary"
        if is_binary and scorer_label not in (None, pos_label):
            raise ValueError(
                f"pos_label is {pos_label!r}, but the positive class of the scorer is "
                f"{scorer_label!r}. Pass pos_label={pos_label!r} to make_scorer too."
            )


def infer_positive_class_code(scorers: Mapping[str, Scorer], target: Target) -> int | None:
    """Return the code of the class that a single column of scores is for, or None if unspecified.

    This is the `pos_label` of `target`, or else that of the custom `scorers` that may use scores.
    Raise ValueError if these disagree.
    """
    if target.pos_label_code is not None or target.classes is None or target.n_classes != 2:
        return target.pos_label_code
    labels = target.classes.tolist()
    codes = set()
    for scorer in scorers.values():
        if scorer.metric is None or "predict" not in scorer.metric.response_methods:
            is_custom = is_made_scorer(scorer.function) and not scorer.is_named
            label = get_pos_label(scorer.function) if is_custom else None
            codes.add(labels.index(label) if label in labels else None)
    if 0 in codes and len(codes) > 1:
        raise ValueError(
            f"The metrics differ in their positive class, so it is unclear which of "
            f"{format_quoted(labels)} a single column of scores is for. Name it with pos_label."
        )
    return next(iter(codes - {None}), None)


def check_single_class(scorers: Mapping[str, Scorer], target: Target, parameter: str) -> None:
    """Raise ValueError if `target` has a single class, and one of `scorers` is then undefined."""
    if target.codes is None or np.ptp(target.codes):
        return
    for name, scorer in scorers.items():
        metric = scorer.metric
        is_defined = metric.is_loss if metric else not scorer.is_named
        if metric and metric.is_proportion:
            class_weights = metric.get_class_weights(target.n_classes)
            is_defined = class_weights is None or class_weights[target.codes[0]] > 0
        if not is_defined:
            raise ValueError(
                f"{parameter} contains one class only, {target.values.tolist()[0]!r}, and '{name}' "
                "needs samples of another class. Use accuracy, or the recall of that class."
            )


def _check_metric_name(name: str) -> None:
    """Raise ValueError for an unknown `name`, with the metric that an abbreviation stands for."""
    names = dict.fromkeys([*get_scorer_names(), *METRICS])
    if name not in names and (expanded := find_name_by_display_name(name)):
        raise ValueError(f"Unknown metric {name!r}. Did you mean '{expanded}'?")
    check_choice("metric", name, names)


def _get_scorer(name: str, target: Target) -> Any:
    """Return scikit-learn's scorer `name`, with any `pos_label` that `target` requires."""
    scorer = get_scorer(name)
    # A Brier score is the same for either class, but text labels require a pos_label.
    if name.endswith("brier_score") and target.classes is not None and target.n_classes == 2:
        get_scorer_kwargs(scorer)["pos_label"] = target.classes[1]
    return scorer


def _validate_name(name: str, target: Target) -> Scorer:
    """Return the scorer for the metric `name`, or raise ValueError if invalid for `target`."""
    _check_metric_name(name)
    function = _get_scorer(name, target) if name in get_scorer_names() else None
    metric = select_metric_variant(METRICS[name], target) if name in METRICS else None
    if target.n_classes > 2 and name in _MULTICLASS_VARIANTS:
        raise ValueError(
            f"'{name}' is for two classes, with one label or one column of scores, but y has "
            f"{target.n_classes}. Use '{_MULTICLASS_VARIANTS[name]}'."
        )
    if metric is None:
        if function is None:
            raise ValueError(f"'{name}' needs {METRICS[name].target_requirement}.")
        if target.pos_label_code == 0 and name.endswith("likelihood_ratio"):
            raise ValueError(
                f"'{name}' takes no pos_label. Omit it, and pass y == pos_label instead of y, and "
                "likewise for any predicted labels."
            )
        return Scorer(function, None, is_named=True)
    adapted = _apply_label_options(name, metric, target)
    return Scorer(function if adapted is metric else None, adapted, is_named=True)


def _apply_label_options(name: str, metric: Metric, target: Target) -> Metric:
    """Return `metric` with the `pos_label` or `labels` of `target`, as in scikit-learn.

    Raise ValueError if `metric` needs a positive class or a class order that `target` lacks. The
    labels {0, 1} and {-1, 1} need no `pos_label`.
    """
    if metric.positive_code is not None and target.n_classes == 2:
        assert target.classes is not None
        if target.pos_label_code is not None:
            return replace(metric, positive_code=target.pos_label_code)
        # For labels 1 and 2, scikit-learn defaults to pos_label=1, whereas most users mean 2.
        if (labels := target.classes.tolist()) not in ([0, 1], [-1, 1]):
            raise ValueError(
                f"'{name}' depends on the positive class, and it is unclear which of "
                f"{format_quoted(labels)} that is. Name it, as in pos_label={labels[1]!r}."
            )
        return metric
    has_order = target.label_codes or target.ordered_labels
    if (
        metric.is_ordinal
        and target.n_classes > 2
        and is_string_array(target.values)
        and not has_order
    ):
        raise ValueError(
            f"'{name}' needs the order of the classes, and y contains unordered text. Make y an "
            "ordered categorical, or pass the order to compare_predictions as labels=."
        )
    return metric.bind_labels(target)


def _check_scorer_signature(function: Callable[..., Any], target: Target) -> None:
    """Raise TypeError if `function` is a metric or a metric factory instead of a scorer.

    A metric is recognized by too few parameters, or by a first parameter named like `y_true`.
    """
    if getattr(function, "__module__", "").startswith("skcompare.metrics"):
        raise TypeError(f"metrics.{function.__name__} makes a metric: call it with its arguments.")
    signature = inspect.signature(function)
    try:
        signature.bind(*range(2 if target.values is None else 3))
    except TypeError:
        pass
    else:
        first, second = [*signature.parameters, ""][:2]
        if not _Y_TRUE_NAMES.fullmatch(first) or second.lower().startswith("x"):
            return
    name = getattr(function, "__name__", "metric")
    raise TypeError(
        f"{name}{signature.replace(parameters=list(signature.parameters.values())[:2])} looks "
        "like a metric, but scoring takes a name or a scorer. Wrap it with its direction: "
        f"make_scorer({name}, greater_is_better=True), or False for a loss. If it returns a "
        f"value for each sample, use metrics.by_row({name})."
    )

"""The pairs on each slice of the samples: each class against the rest, and each subgroup."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skcompare._core.metric_comparison import MetricComparison, SliceResults
from skcompare._core.target import Target
from skcompare._inference.adjusted_intervals import HolmIntervals
from skcompare._inference.analysis import Analysis
from skcompare._inference.interactions import InteractionTests
from skcompare._inference.pairwise import PairwiseResults
from skcompare._inference.registry import build_analysis
from skcompare._inference.summaries import summarize_models
from skcompare._results import EvaluationResults, ModelPredictions
from skcompare._utils.encoding import count_clusters
from skcompare._utils.text import format_first_line
from skcompare._utils.typing import Array
from skcompare.metrics._prediction import Prediction
from skcompare.metrics._scorers import Scorer

# With fewer, repeats test the same few samples again, so the splits agree too well.
_MIN_CLASS_SIZE = 5
_BINARY_CLASSES = np.array([False, True])


class _Slice(NamedTuple):
    """One class or subgroup."""

    name: Any
    #: The fields that identify the slice in a `Difference`.
    fields: Mapping[str, Any]
    #: Returns the results on the slice, or raises ValueError with the reason why there are none.
    build_results: Callable[[], EvaluationResults]
    #: The index of a subgroup.
    code: int | None = None


def check_slices(analysis: Analysis) -> None:
    """Raise ValueError if `per_class` or `by` is requested but cannot be computed."""
    results = analysis.results
    metric = analysis.metric_scores.metric
    if results.racing and (analysis.options.per_class or results.subgroups is not None):
        raise ValueError("per_class and by need every model on all splits, so leave race out.")
    if analysis.options.per_class:
        if not results.has_predictions:
            raise ValueError("per_class needs predictions, and there are only scores.")
        if not (results.target.n_classes or results.target.is_multilabel):
            raise ValueError("per_class needs a y with one class in each row, or several labels.")
        if not (metric and metric.has_one_vs_rest_variant):
            raise ValueError(
                f"'{analysis.metric_name}' has no form for one class against the rest. For "
                "per_class, use a metric such as 'f1_macro', 'sensitivity_macro' or 'roc_auc_ovr'."
            )
    if results.subgroups is not None and not analysis.metric_scores.is_from_predictions:
        raise ValueError(
            f"by= needs to compute '{analysis.metric_name}' from the predictions of every fit. Use "
            "a metric's name or a scorer from make_scorer."
        )


def add_slices(comparison: MetricComparison, analysis: Analysis) -> MetricComparison:
    """Return `comparison` with the results that `per_class` and `by` request in `analysis`.

    Slices that cannot be tested are omitted, and listed in an appended diagnostic.
    """
    results, metric_name = analysis.results, analysis.metric_name
    reasons_by_type = {}
    if analysis.options.per_class:
        slices = _iter_classes(results, metric_name)
        classes, reasons_by_type["class"] = _test_slices(analysis, slices)
        comparison = replace(comparison, classes=classes)
    if results.subgroups is not None:
        interactions = InteractionTests(results, metric_name, list(comparison.pairs))
        slices = _iter_subgroups(results, metric_name)
        subgroups, reasons_by_type["subgroup"] = _test_slices(analysis, slices, interactions)
        tests = interactions.run_tests(subgroups.pairs, analysis.options)
        comparison = replace(comparison, subgroups=replace(subgroups, interactions=tests))
    diagnostics = [
        analysis.make_diagnostic(
            "untested_slices",
            slice_type=slice_type,
            slices=list(reasons),
            error=format_first_line(next(iter(reasons.values()))),
        )
        for slice_type, reasons in reasons_by_type.items()
        if reasons
    ]
    return replace(comparison, diagnostics=(*comparison.diagnostics, *diagnostics))


def iter_slice_analyses(analysis: Analysis) -> Iterator[Iterator[Analysis]]:
    """Yield an iterator of the analyses of the classes, then one of the subgroups, if requested.

    Slices that cannot be tested are skipped.
    """
    results = analysis.results
    for iter_slices, is_requested in [
        (_iter_classes, analysis.options.per_class),
        (_iter_subgroups, results.subgroups is not None),
    ]:
        if is_requested:
            tested = _iter_tested(analysis, iter_slices(results, analysis.metric_name), {})
            yield (slice_analysis for _, slice_analysis, _ in tested)


def _test_slices(
    analysis: Analysis, slices: Iterable[_Slice], interactions: InteractionTests | None = None
) -> tuple[SliceResults, dict[Any, str]]:
    """Test the pairs on all `slices` as one family, and add each subgroup to `interactions`.

    Return the results, and the reason why each remaining slice has none.
    """
    tested = []
    summaries = {}
    reasons: dict[Any, str] = {}
    for item, slice_analysis, pairs in _iter_tested(analysis, slices, reasons):
        tested.append((item, pairs))
        summaries[item.name] = summarize_models(slice_analysis)
        if interactions and item.code is not None:
            interactions.add_subgroup(item.code, slice_analysis)

    if tested:
        PairwiseResults.adjust_jointly([pairs for _, pairs in tested])
    differences = tuple(
        replace(pair, **item.fields) for item, pairs in tested for pair in pairs.values()
    )
    options = analysis.options
    get_interval = HolmIntervals(differences, options.alpha, options.correction is not None)
    return SliceResults(differences, summaries, tuple(reasons), get_interval=get_interval), reasons


def _iter_tested(
    analysis: Analysis, slices: Iterable[_Slice], reasons: dict[Any, str]
) -> Iterator[tuple[_Slice, Analysis, PairwiseResults]]:
    """Yield each of `slices` that can be tested, with its analysis and its pairs.

    For any other, the message of its ValueError is stored in `reasons` under its name.
    """
    for item in slices:
        try:
            results = item.build_results()
            slice_analysis = build_analysis(results, analysis.metric_name, analysis.options)
            pairs = PairwiseResults(slice_analysis)
        except ValueError as error:
            reasons[item.name] = str(error)
        else:
            yield item, slice_analysis, pairs


def _iter_classes(results: EvaluationResults, metric_name: str) -> Iterator[_Slice]:
    """Yield a one-against-the-rest slice for each class, or for each of several labels.

    If the target has `label_codes`, only those classes are yielded.
    """
    target = results.target
    metric_scores = results.metrics[metric_name]
    metric = metric_scores.metric
    assert metric is not None

    def encode_prediction(prediction: Prediction) -> Prediction:
        """Return class codes instead of labels, or one column of scores for each class."""
        method = prediction.select_method(metric.response_methods)
        if target.codes is None:
            return Prediction({method: prediction.get_multilabel_response(method)}, "classifier")
        if method == "predict":
            return Prediction(
                {method: target.encode_labels(prediction.responses[method])}, "classifier"
            )
        return Prediction({method: prediction.get_class_scores(method, target)}, "classifier")

    predictions = _map_predictions(results.predictions, encode_prediction)
    y_true = target.values == 1 if target.codes is None else target.codes

    def binarize_results(code: int) -> EvaluationResults:
        """Return the results of the class with index `code` against the rest.

        Raise ValueError if no test sample is in the class.
        """

        def binarize_prediction(prediction: Prediction) -> Prediction:
            ((method, values),) = prediction.responses.items()
            return Prediction({method: _select_class(values, code)}, "classifier", _BINARY_CLASSES)

        is_in_class = _select_class(y_true, code)
        if not is_in_class[results.design.tested_indices].any():
            raise ValueError("No test row is in it.")
        binary = replace(
            results,
            target=Target(is_in_class, _BINARY_CLASSES, is_in_class.astype(np.intp)),
            predictions=_map_predictions(predictions, binarize_prediction),
        )
        scorer = Scorer(None, metric.to_one_vs_rest(), is_named=True)
        return binary.score_predictions({metric_name: scorer}, metric_scores.weights)

    y_tested = y_true[results.design.tested_indices]
    if target.classes is None:
        sizes = y_tested.sum(axis=0).tolist()
        labels = list(target.label_names or range(len(sizes)))
    else:
        sizes = np.bincount(y_tested, minlength=target.n_classes).tolist()
        labels = target.classes.tolist()
    codes = {label: code for code, label in enumerate(labels)}
    ordered_codes = [codes[label] for label in target.ordered_labels or labels if label in codes]
    for code in target.label_codes or ordered_codes:
        fields = {"label": labels[code], "n_rows": sizes[code]}
        yield _Slice(labels[code], fields, partial(binarize_results, code))


def _select_class(values: Array, code: int) -> Array:
    """Return the mask `values == code` for class codes, or column `code` of 2-D `values`."""
    return values == code if values.ndim == 1 else values[:, code]


def _iter_subgroups(results: EvaluationResults, metric_name: str) -> Iterator[_Slice]:
    """Yield a slice for each distinct value of `by`."""
    assert results.subgroups is not None
    for code, value in enumerate(results.subgroups.names.tolist()):
        build_results = partial(_restrict_to_subgroup, results, metric_name, code)
        yield _Slice(value, {"subgroup": value}, build_results, code)


def _restrict_to_subgroup(
    results: EvaluationResults, metric_name: str, code: int
) -> EvaluationResults:
    """Return `results` rescored on the samples of the subgroup with index `code`.

    Splits on which it has no score are dropped. Raise ValueError if it has too few test or training
    samples.
    """
    assert results.subgroups is not None
    metric_scores = results.metrics[metric_name]
    mask = results.subgroups.codes == code
    test_indices = [np.flatnonzero(mask[split.test]) for split in results.design.splits]
    splits = _find_scorable_splits(results, metric_name, mask)
    predictions = {
        model: replace(
            stored, by_run=[[run[s].take(test_indices[s]) for s in splits] for run in stored.by_run]
        )
        for model, stored in results.predictions.items()
    }
    subgroup = replace(
        results,
        design=results.design.select_subset(mask, splits),
        target=results.target.take(np.flatnonzero(mask)),
        predictions=predictions,
    )
    if len(test_indices) > 1 and not (subgroup.design.n_train or subgroup.design.is_time_indexed):
        raise ValueError("No split trains on any of its rows.")
    weights = None if metric_scores.weights is None else metric_scores.weights[mask]
    return subgroup.score_predictions({metric_name: metric_scores.scorer}, weights)


def _find_scorable_splits(results: EvaluationResults, metric_name: str, mask: Array) -> list[int]:
    """Return the indices of the splits on which the samples in `mask` have a score.

    A grouped fold may test none of those samples, and any fold may lack a rare class. Raise
    ValueError if no split tests them, or if dropping the folds that lack a class, as a ranking
    metric requires, leaves fewer than `_MIN_CLASS_SIZE` clusters of some class.
    """
    test_sets = [split.test[mask[split.test]] for split in results.design.splits]
    nonempty = [index for index, test in enumerate(test_sets) if len(test)]
    if not nonempty:
        raise ValueError("No split tests any of its rows.")
    metric, target = results.metrics[metric_name].metric, results.target
    if len(test_sets) == 1 or target.codes is None or not (metric and metric.is_rank_based):
        return nonempty
    complete = [index for index in nonempty if target.find_present_classes(test_sets[index]).all()]
    if complete == nonempty:
        return nonempty
    is_tested = np.zeros(len(mask), dtype=bool)
    for index in complete:
        is_tested[test_sets[index]] = True
    clusters = results.design.clusters[is_tested]
    if count_clusters(target.codes[is_tested], clusters, target.n_classes).min() < _MIN_CLASS_SIZE:
        raise ValueError(
            f"It has fewer than {_MIN_CLASS_SIZE} test rows or groups of some class. Merge it "
            "with another subgroup."
        )
    return complete


def _map_predictions(
    predictions: Mapping[str, ModelPredictions], transform: Callable[[Prediction], Prediction]
) -> dict[str, ModelPredictions]:
    """Return `predictions` with `transform` applied to the prediction of every fit."""
    return {
        model: replace(stored, by_run=[list(map(transform, run)) for run in stored.by_run])
        for model, stored in predictions.items()
    }

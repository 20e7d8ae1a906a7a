"""`Comparison`, the result that users hold, and the function that builds it."""

# Otherwise inspect.signature would look up types from the optional libraries.
from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from skcompare._core.diagnostics import Diagnostic
from skcompare._core.difference import Difference, Pair, Probabilities, Verdict
from skcompare._core.metric_comparison import Contenders, MetricComparison
from skcompare._core.options import MAX_MODELS_FOR_ALL_PAIRS, Options
from skcompare._core.plot_data import Curves
from skcompare._core.summary import RankIntervals, Summary
from skcompare._inference.analysis import Analysis
from skcompare._inference.curves import CurveEstimator
from skcompare._inference.grid_edges import diagnose_grid_edges
from skcompare._inference.metric_comparison import compare_models
from skcompare._inference.registry import build_analysis
from skcompare._inference.score_diagnostics import diagnose_unpredicted_classes
from skcompare._inference.selection import find_contenders, find_rank_intervals
from skcompare._inference.stopping import is_stopping_criterion_met
from skcompare._inputs.scoring import Scoring
from skcompare._report.conclusions import build_conclusions
from skcompare._report.display import DEFAULT_MAX_MODELS, check_max_models
from skcompare._report.export import build_leaderboard_frame, build_pairs_frame, build_result_dict
from skcompare._report.html import render_html
from skcompare._report.latex import render_latex
from skcompare._report.markdown import render_markdown, render_paper_markdown
from skcompare._report.messages import attach_messages, format_message
from skcompare._report.methods import build_methods_paragraph
from skcompare._report.paper import PaperTableBuilder, Spread
from skcompare._report.tables import Report, build_appendix, build_report
from skcompare._report.text import render_text
from skcompare._responses import collect_responses
from skcompare._results import EvaluationResults
from skcompare._retest import prepare_retest
from skcompare._utils.checks import PACKAGE_DIRECTORY, check_choice, import_optional
from skcompare._utils.text import format_quoted
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.stats._base import Interval
from skcompare.stats._lazy import defer_call
from skcompare.stats._omnibus import Omnibus

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

CurveKind = Literal["roc", "precision_recall", "calibration", "decision"]
PlotKind = Literal[
    "auto",
    "differences",
    "scores",
    "matrix",
    "distribution",
    "mcnemar",
    "ranks",
    "classes",
    "subgroups",
    "time",
    "parameters",
    CurveKind,
]

_MAX_REPR_LINES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Which models differ, by how much, and with what confidence. Print it for the report.

    It is immutable, and holds scores and predictions but no estimators and no X.
    """

    _results: EvaluationResults
    _options: Options
    _by_metric: dict[str, MetricComparison]
    #: The contenders and the rank intervals, which are computed on first access.
    _cache: dict[object, Any] = field(default_factory=dict)

    @property
    def random_state(self) -> int:
        """The seed that reproduces this comparison, even if None was passed."""
        return self._results.random_state

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the models in the order of the input, without those that failed."""
        return self._results.models

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the metrics."""
        return tuple(self._by_metric)

    @property
    def splits(self) -> list[tuple[IntArray, IntArray]]:
        """The (train, test) indices of each split, which can be passed as `cv`.

        Raises ValueError if the result was made from scores.
        """
        if not self._results.has_predictions:
            raise ValueError("This result was made from scores, so it has no sample indices.")
        return [(split.train.copy(), split.test.copy()) for split in self._results.design.splits]

    @property
    def n_fits(self) -> dict[str, int]:
        """The number of fits of each model in the result: its splits times its seeds."""
        return self._results.n_fits

    @property
    def candidates(self) -> dict[str, int]:
        """After `compare_search`, each model's index in `cv_results_`, or its trial's number.

        For a frame with unique integers as its index, it is the label in that index.
        If a halving search's last round had one candidate, it is the index in `all_cv_results_`.
        """
        return dict(self._results.provenance.candidate_indices)

    def scores(self, metric: str | None = None) -> dict[str, FloatArray]:
        """Return each model's scores on `metric` by split, averaged over seeds.

        They equal those of `cross_val_score`. For data sets they are by data set, and for
        `cv="seeds"` by run. A model that a race eliminated has the first splits only. With a
        numeric `error_score`, the models that failed come last, with that number for each failed
        fit. `metric` can be omitted only if there is one metric.
        """
        return self._build_analysis(self._get_metric_comparison(metric)).get_reported_scores()

    def predictions(self, model: str, method: str | None = None) -> Any:
        """Return a model's out-of-fold predictions, for example to blend or to store them.

        With `cv=result.splits`, `compare_predictions` accepts them.

        Parameters
        ----------
        model : str
            The name of the model.
        method : {"predict", "predict_proba", "decision_function"}, optional
            By default the response that the first metric reads: labels or values, or else
            probabilities wherever they give the same scores.

        Returns
        -------
        array of shape (n_repeats, n_samples, ...)
            The samples are in the order of `y`. A repeat tests each at most once, and has NaN or
            None where it has no prediction. For a model with several runs, a dict of these by run.

        Raises
        ------
        ValueError
            If the result was made from scores, or did not store the response to `method`.
        """
        if not self._results.has_predictions or self._results.provenance.sample_unit == "case":
            raise ValueError("This result was made from scores, so it has no predictions.")
        check_choice("model", str(model), self.models)
        runs = collect_responses(self._results, str(model), method)
        return runs[0] if len(runs) == 1 else dict(enumerate(runs))

    def summary(
        self, metric: str | None = None, *, label: Any = None, subgroup: Any = None
    ) -> dict[str, Summary]:
        """Return each model's `Summary` on `metric`, the best model first.

        After `per_class=True` or `by=`, `label` selects one class, or `subgroup` one subgroup.
        `metric` can be omitted only if there is one metric.
        """
        comparison = self._get_metric_comparison(metric)
        if selected := _select_slice(comparison, label, subgroup):
            slice_field, value = selected
            return dict(comparison.slices[slice_field].summaries[value])
        return {
            model: replace(
                summary, rank_interval=defer_call(self._get_rank_interval, comparison, model)
            )
            for model, summary in comparison.summaries.items()
        }

    def pair(
        self,
        a: str | None = None,
        b: str | None = None,
        metric: str | None = None,
        *,
        label: Any = None,
        subgroup: Any = None,
    ) -> Difference:
        """Return the comparison of `a` with `b`. Omit any argument that has only one choice.

        After `per_class=True` or `by=`, `label` selects one class, or `subgroup` one subgroup.
        Raises ValueError unless the arguments identify exactly one pair that was tested.
        """
        comparison = self._get_metric_comparison(metric)
        pair, is_swapped = self._find_pair(comparison, a, b)
        if selected := _select_slice(comparison, label, subgroup):
            slice_field, value = selected
            key = pair.a, pair.b, value
            pairs = comparison.slices[slice_field].pairs
            pair = next(p for p in pairs if (p.a, p.b, getattr(p, slice_field)) == key)
        return pair.mirror() if is_swapped else pair

    def interaction(
        self, a: str | None = None, b: str | None = None, metric: str | None = None
    ) -> Omnibus:
        """Return the test that `a` minus `b` is the same in every subgroup of `by`.

        Its p-value is adjusted for the number of pairs. Arguments can be omitted as in `pair`.
        Raises ValueError if fewer than 2 subgroups have results.
        """
        comparison = self._get_metric_comparison(metric)
        pair, _ = self._find_pair(comparison, a, b)
        if (pair.a, pair.b) not in comparison.subgroups.interactions:
            raise ValueError(
                "interaction needs results in at least 2 subgroups. Pass by= to compare."
            )
        return comparison.subgroups.interactions[pair.a, pair.b]

    @property
    def omnibus(self) -> Omnibus | None:
        """For three or more models: Friedman's test on data sets, Cochran's Q on one test set.

        It is that of the first metric that has one, or None if no metric does.
        """
        return next((item.omnibus for item in self._comparisons if item.omnibus), None)

    @property
    def pvalue(self) -> float:
        """The p-value of the only pair. With several pairs or metrics, use `pair`."""
        return self.pair().pvalue

    @property
    def difference(self) -> float:
        """The first model's mean score minus the second's, or the other's minus the baseline's.

        With several pairs or metrics, use `pair`.
        """
        return self.pair().difference

    @property
    def interval(self) -> Interval:
        """The confidence interval for the difference of the only pair.

        With several pairs or metrics, use `pair`.
        """
        return self.pair().interval

    @property
    def verdict(self) -> Verdict:
        """The verdict on the only pair: "better", "worse", "equivalent" or "inconclusive".

        With several pairs or metrics, use `pair`.
        """
        return self.pair().verdict

    @property
    def probabilities(self) -> Probabilities | None:
        """The posterior probabilities `better`, `equivalent` and `worse` of the only pair.

        None if the test has no posterior. With several pairs or metrics, use `pair`.
        """
        return self.pair().probabilities

    @property
    def best(self) -> str:
        """The model with the best mean, or mean rank, on the first metric, significant or not.

        On the metric of a race, it is a model that was evaluated on every split.
        """
        return self._comparisons[0].best

    @property
    def contenders(self) -> tuple[str, ...]:
        """The models that may be truly best on the first metric, with `best` first.

        They include the truly best model with a probability of at least 1 - alpha.
        """
        return self._get_contenders(self._comparisons[0]).models

    @property
    def regret_bound(self) -> float:
        """The upper 1 - alpha confidence bound on how much any model is better than `best`.

        It refers to the mean score, in the units of the first metric.
        """
        return self._get_contenders(self._comparisons[0]).regret_bound

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The findings that qualify this result, each with a stable `code` and its `values`."""
        diagnostics = [*self._results.diagnostics, *diagnose_unpredicted_classes(self._results)]
        diagnostics += diagnose_grid_edges(self._results, self._comparisons[0])
        for comparison in self._comparisons:
            diagnostics += comparison.diagnostics
        if next_step := self._comparisons[0].next_step:
            diagnostics.append(next_step)
        return attach_messages(diagnostics)

    @property
    def notes(self) -> tuple[str, ...]:
        """The message of each of `diagnostics`. The last may suggest a next step."""
        return tuple(diagnostic.message for diagnostic in self.diagnostics)

    def retest(self, *, scoring: Scoring | None = None, **options: Any) -> Comparison:
        """Analyse the same fits with other options or metrics, without refitting.

        Parameters
        ----------
        scoring : str, scorer, list or dict, optional
            Other metrics. A new one must be computable from the stored predictions: those that
            the first metrics read, and probabilities where they are cheap. With scores alone, it
            selects among the stored metrics.
        **options
            Any of `test`, `method`, `horizon`, `baseline`, `alternative`, `alpha`, `margin`,
            `correction`, `per_class`, `n_resamples`, `n_jobs` and `progress`, as in `compare`. The
            others keep their values, except that a new test resets `method`. A `margin` stays with
            its metric, so a new metric has none unless you pass one.

        Raises
        ------
        ValueError
            If a scorer from `make_scorer` no longer reproduces the stored scores, or if a new
            metric cannot be computed from the stored predictions.
        TypeError
            If an option needs new fits, such as `cv`.
        """
        tests = [comparison.test.name for comparison in self._comparisons]
        results, changed = prepare_retest(self._results, self._options, tests, scoring, options)
        if results.stopping:
            check_results(results, changed)
            is_met = is_stopping_criterion_met(results, changed)
            results = replace(results, stopping=results.stopping._replace(is_criterion_met=is_met))
        return build_comparison(results, changed)

    def to_frame(self) -> pandas.DataFrame:
        """Return one row for each pair, metric, class and subgroup. Needs pandas.

        The columns are the fields of `Difference`, except those that are None in every row. Raises
        ValueError if all models but one failed.
        """
        self._check_has_pairs()
        return build_pairs_frame([pair for item in self._comparisons for pair in item.all_pairs])

    def leaderboard(self, metric: str | None = None) -> pandas.DataFrame:
        """Return one row for each model, the best first. Needs pandas.

        It has a column for each metric, with scikit-learn's sign. For `metric`, by default the
        first, it has the difference to the best model as `gap`, `gap_low` and `gap_high`, and
        `best_rank`, `worst_rank` and `contender`. That interval is adjusted for the number of
        models, and includes zero for the contenders only. Where they are known, it also has
        `mean_rank`, `fit_time` in seconds, and a search's `number` and `param_` columns.
        """
        comparison = self._get_metric_comparison(self.metrics[0] if metric is None else metric)
        contenders = self._get_contenders(comparison)
        ranks = self._get_rank_intervals(comparison)
        return build_leaderboard_frame(self._comparisons, comparison, contenders, ranks)

    def to_dict(self) -> dict[str, Any]:
        """Return the options, summaries, pairs, conclusions and notes, ready for `json.dumps`.

        JSON has no infinity, so the open end of an interval is None.
        """
        return build_result_dict(
            self._comparisons,
            build_conclusions(self._comparisons, self._options),
            {metric: self.summary(metric) for metric in self.metrics},
            {metric: self._get_contenders(item) for metric, item in self._by_metric.items()},
            options=self._options,
            random_state=self.random_state,
            n_fits=self.n_fits,
            notes=self.notes,
        )

    def to_markdown(
        self,
        *,
        paper: bool = False,
        spread: Spread = "auto",
        caption: str | None = None,
        max_models: int = DEFAULT_MAX_MODELS,
    ) -> str:
        """Return the report in GitHub's Markdown, or with `paper` the table of `to_latex`.

        `spread`, `caption` and `max_models` are as in `to_latex`. The first two raise ValueError
        without `paper`.
        """
        if paper:
            builder = PaperTableBuilder(self._comparisons, self._options, spread, max_models)
            return render_paper_markdown(builder.build_tables(caption))
        if spread != "auto" or caption is not None:
            raise ValueError("spread and caption are for the table of a paper: pass paper=True.")
        return render_markdown(self._build_report(max_models))

    def to_html(self, *, max_models: int = DEFAULT_MAX_MODELS) -> str:
        """Return the report as HTML, with the models' parameters and the libraries' versions.

        It includes the default plot if matplotlib is installed.
        """
        report = self._build_report(max_models)
        try:
            from skcompare._report.plots.canvas import render_png
        except ModuleNotFoundError:
            figure = None
        else:
            has_pairs = len(self.models) > 1
            figure = render_png(partial(self.plot, max_models=max_models)) if has_pairs else None
        provenance = self._results.provenance
        appendix = build_appendix(provenance.definitions, provenance.versions)
        return render_html(report, figure, appendix)

    def to_latex(
        self,
        *,
        spread: Spread = "auto",
        caption: str | None = None,
        label: str = "tab:comparison",
        max_models: int = DEFAULT_MAX_MODELS,
    ) -> str:
        """Return a booktabs table for a paper: models by metrics, or data sets by models.

        The best score is in bold, and superscripts name the models that are significantly worse.
        Classes, subgroups and each further metric on data sets get a separate table.

        Parameters
        ----------
        spread : {"auto", "interval", "sd"}
            Each model's confidence interval, or ± its standard deviation over splits or runs.
            "auto" is the first of these that is available.
        caption : str, optional
            Plain text that replaces the conclusion. The description of the table follows it.
        label : str
            The LaTeX label of the table.
        max_models : int
            How many of the best models to show.
        """
        builder = PaperTableBuilder(self._comparisons, self._options, spread, max_models)
        return render_latex(builder.build_tables(caption), label)

    def describe(self) -> str:
        """Return a methods paragraph: the design, the test and the correction, with citations."""
        return build_methods_paragraph(self._comparisons, self._options, self.random_state)

    def plot(
        self,
        kind: PlotKind = "auto",
        *,
        ax: Axes | None = None,
        metric: str | None = None,
        pair: tuple[str, str] | None = None,
        param: str | None = None,
        max_models: int = DEFAULT_MAX_MODELS,
    ) -> Axes:
        """Draw the result. Needs matplotlib.

        Parameters
        ----------
        kind : str
            "differences" from the best or the baseline, with their intervals and the margin;
            "ranks", the critical-difference diagram; "scores" by split, run or data set; the
            "matrix" of all pairs; each model's score on "classes" or in "subgroups"; score against
            fit "time", or against the "parameters" of a search; the resampling or posterior
            "distribution" of one pair; "mcnemar", the 2x2 table of one pair's outcomes; and for
            two classes the curves "roc", "precision_recall", "calibration" and "decision". "auto"
            is "ranks" for three or more models on several data sets, and otherwise "differences".
        ax : matplotlib.axes.Axes, optional
            By default, a new figure of a size that suits the plot.
        metric : str, optional
            By default the first.
        pair : tuple of two names, optional
            For "distribution" and "mcnemar", where it is by default the best model and the
            runner-up. A curve shows only these two, with their difference below.
        param : str, optional
            For "parameters", the one to show. By default each that varies has a panel, and `ax`
            must be None if there are several.
        max_models : int
            How many of the best models to show. "parameters" shows all.

        Returns
        -------
        matplotlib.axes.Axes
            Of several panels, the first. Its `figure.axes` lists them all.

        Raises
        ------
        ValueError
            If the result lacks what `kind` shows, or if `pair` or `param` does not apply to it.
        """
        check_choice("kind of plot", kind, get_args(PlotKind))
        check_max_models(max_models)
        self._check_has_pairs()
        import_optional("matplotlib", "plot", "plot")
        from skcompare._report import plots
        from skcompare._report.plots.curves import plot_curves

        comparison = self._get_metric_comparison(self.metrics[0] if metric is None else metric)
        if param is not None and kind != "parameters":
            raise ValueError(f"param applies to kind='parameters'; got kind={kind!r}.")
        if kind in get_args(CurveKind):
            curves = self._compute_curves(kind, comparison, pair, max_models)
            return plot_curves(kind, curves, self._options.alpha, ax)
        if pair is not None and kind not in ("distribution", "mcnemar"):
            raise ValueError(
                "pair applies to kind='distribution', kind='mcnemar' and curves; got "
                f"kind={kind!r}."
            )
        if kind == "parameters":
            contenders = self._get_contenders(comparison).models
            return plots.plot_parameters(comparison, contenders, param, ax)
        if kind == "auto":
            kind = "ranks" if comparison.critical_difference else "differences"
        if kind in plots.MULTI_MODEL_PLOTS:
            return plots.MULTI_MODEL_PLOTS[kind](comparison, max_models, ax)
        difference = self.pair(*pair, comparison.metric.name) if pair else comparison.closest_pair
        if kind == "mcnemar":
            return plots.plot_mcnemar(difference, ax)
        distribution = self._build_analysis(comparison).compute_distribution(difference)
        return plots.plot_distribution(comparison, difference, distribution, ax)

    def __repr__(self) -> str:
        # The parameters of a search can make each row of the table wrap over several lines.
        is_search = bool(self._results.provenance.candidate_indices)
        for max_models in (DEFAULT_MAX_MODELS, 10, 5, 3) if is_search else (DEFAULT_MAX_MODELS,):
            text = render_text(self._build_report(max_models))
            if text.count("\n") < _MAX_REPR_LINES:
                break
        return text

    def _repr_html_(self) -> str:
        """Return the report that a notebook displays, without the plot and the appendix."""
        return render_html(self._build_report(DEFAULT_MAX_MODELS))

    @property
    def _comparisons(self) -> list[MetricComparison]:
        return list(self._by_metric.values())

    def _build_report(self, max_models: int) -> Report:
        """Return the format-independent report on the `max_models` best models."""
        first = self._comparisons[0]
        has_ranks = first.reports_contenders and not first.design.is_search
        ranks = self._get_rank_intervals(first) if has_ranks else None
        return build_report(self._comparisons, self._options, ranks, self.diagnostics, max_models)

    def _compute_curves(
        self, kind: str, comparison: MetricComparison, pair: Pair | None, max_models: int
    ) -> Curves:
        """Return the curves of `pair`, or of the `max_models` best models that have every split.

        With exactly two models, the result includes their difference. Raise ValueError if a race
        eliminated a model of `pair`, which defaults to the only tested pair.
        """
        eliminated = comparison.eliminated_after.keys()
        models = [model for model in comparison.summaries if model not in eliminated][:max_models]
        if pair is None and len(comparison.pairs) == 1:
            (pair,) = comparison.pairs
        if pair is not None:
            difference = self.pair(*pair, comparison.metric.name)
            models = [difference.a, difference.b]
            if incomplete := eliminated & models:
                raise ValueError(
                    f"The race eliminated {format_quoted(incomplete)}, so some predictions are "
                    "missing. Pass a pair of models that finished, or compare again without race."
                )
        pair = (models[0], models[1]) if len(models) == 2 else None
        estimator = CurveEstimator(
            self._results, comparison.metric.name, self._options, models, pair
        )
        return estimator.estimate_curves(kind)

    def _get_contenders(self, comparison: MetricComparison) -> Contenders:
        """Return the contenders of `comparison`, computing them on first access if necessary."""
        return comparison.contenders or self._infer_once(find_contenders, comparison)

    def _get_rank_intervals(self, comparison: MetricComparison) -> RankIntervals | None:
        """Return the rank intervals of `comparison`, or None if there are too many pairs."""
        has_pivots = comparison.design.is_search and self._results.has_predictions
        if len(comparison.summaries) > MAX_MODELS_FOR_ALL_PAIRS and not has_pivots:
            return None
        return self._infer_once(find_rank_intervals, comparison, self._get_contenders(comparison))

    def _get_rank_interval(
        self, comparison: MetricComparison, model: str
    ) -> tuple[int, int] | None:
        """Return the best and the worst plausible rank of `model` in `comparison`, if known."""
        intervals = self._get_rank_intervals(comparison)
        return intervals[model] if intervals else None

    def _infer_once[T](
        self, infer: Callable[..., T], comparison: MetricComparison, *arguments: object
    ) -> T:
        """Return `infer(analysis, comparison, *arguments)`, cached by function and metric."""
        key = infer.__name__, comparison.metric.name
        if key not in self._cache:
            self._cache[key] = infer(self._build_analysis(comparison), comparison, *arguments)
        return self._cache[key]

    def _build_analysis(self, comparison: MetricComparison) -> Analysis:
        """Rebuild the analysis behind `comparison`, which is too large to keep in the result."""
        return build_analysis(self._results, comparison.metric.name, self._options)

    def _find_pair(
        self, comparison: MetricComparison, a: str | None, b: str | None
    ) -> tuple[Difference, bool]:
        """Return the only stored pair that matches `a` and `b`, and whether its order is swapped.

        None matches any model. ValueError is raised unless exactly one pair matches.
        """
        # The report on a search calls a candidate "#3".
        by_label = {comparison.get_label(m): m for m in comparison.provenance.candidate_indices}
        a, b = (None if name is None else by_label.get(str(name), str(name)) for name in (a, b))
        failed = self._results.failed_models
        for name in (name for name in (a, b) if name is not None):
            if name in failed:
                raise ValueError(
                    f"'{name}' failed and was excluded, so it has no pair. {failed[name]}"
                )
            check_choice("model", name, self.models)
        self._check_has_pairs()
        if a is not None and a == b:
            raise ValueError(f"A pair needs two different models; got '{a}' twice.")

        if a is not None and b is not None:
            matches = [names for names in [(a, b), (b, a)] if names in comparison.pairs]
        else:
            matches = [names for names in comparison.pairs if {a, b} <= {None, *names}]
        if not matches:
            raise ValueError(
                f"'{a}' and '{b}' were only compared with the baseline "
                f"'{self._options.baseline}'. For all pairs, call retest(baseline=None)."
            )
        first, second = matches[0]
        if len(matches) > 1:
            raise ValueError(
                f"There are {len(matches):,} pairs. Name both, as in pair('{first}', '{second}')."
            )
        return comparison.pairs[first, second], a == second or b == first

    def _check_has_pairs(self) -> None:
        """Raise ValueError if only one model has a result."""
        if len(self.models) > 1:
            return
        failed = format_quoted(self._results.failed_models)
        cause = f"is left after {failed} failed. See the notes" if failed else "was evaluated"
        raise ValueError(f"There is no pair to compare: only '{self.best}' {cause}.")

    def _get_metric_comparison(self, metric: str | None) -> MetricComparison:
        """Return the inference on `metric`. With None, there must be exactly one metric.

        Raise ValueError if `metric` is unknown or ambiguous.
        """
        if metric is None and len(self.metrics) > 1:
            raise ValueError(
                f"There are several metrics: {format_quoted(self.metrics)}. Choose one with "
                f"metric=, as in pair(metric='{self.metrics[0]}')."
            )
        if metric is None:
            metric = self.metrics[0]
        check_choice("metric", metric, self.metrics)
        return self._by_metric[metric]


def _select_slice(
    comparison: MetricComparison, label: Any, subgroup: Any
) -> tuple[str, Any] | None:
    """Return the name and the value of whichever of `label` and `subgroup` is given, or None.

    ValueError is raised if `comparison` has no results on that class or subgroup. Passing both also
    raises ValueError.
    """
    if label is None and subgroup is None:
        return None
    if label is not None and subgroup is not None:
        raise ValueError(
            f"Pass only one of label and subgroup; got label={label!r} and subgroup={subgroup!r}."
        )
    name, value = ("subgroup", subgroup) if label is None else ("label", label)
    slices = comparison.subgroups if label is None else comparison.classes
    if not slices.summaries:
        option = "by=" if label is None else "per_class=True"
        raise ValueError(
            f"There are no results by {name}. They need {option}, and a metric that is defined "
            "there: see the notes."
        )
    check_choice(name, value, slices.summaries)
    return name, value


def check_results(results: EvaluationResults, options: Options) -> None:
    """Raise ValueError if `options` need a model, a metric or an order that `results` lack.

    It is also raised if the baseline failed, or if there are too many models to test all pairs.
    """
    if options.baseline and options.baseline in results.failed_models:
        reason = results.failed_models[options.baseline]
        raise ValueError(f"The baseline '{options.baseline}' failed and was excluded. {reason}")
    has_order = results.provenance.has_sample_order or results.design.is_time_indexed
    if options.needs_sample_order and not has_order:
        raise ValueError(
            "horizon and test='diebold_mariano' need the cases in time order, which this table "
            "does not define. Pass time= with the date or the step of each case."
        )
    options.check_models(results.models, results.is_search)
    options.check_metrics(list(results.metrics))


def build_comparison(results: EvaluationResults, options: Options) -> Comparison:
    """Run the inference on each metric of `results`. Every entry point ends with this step.

    Raise ValueError as `check_results` does, and emit each test's `warning` as a UserWarning.
    """
    check_results(results, options)
    results = results.store_sample_scores()
    by_metric = {
        name: compare_models(build_analysis(results, name, options)) for name in results.metrics
    }
    caveats = (comparison.test.warning for comparison in by_metric.values())
    for message in {format_message(caveat) for caveat in caveats if caveat}:
        warnings.warn(message, UserWarning, skip_file_prefixes=(PACKAGE_DIRECTORY,))
    return Comparison(results.prepare_for_storage(), options, by_metric)

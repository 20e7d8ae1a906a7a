"""The verdict on each pair of models, with a multiplicity correction for the other pairs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from math import comb
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from skcompare._core.difference import OPPOSITES, Difference, Pair, Verdict
from skcompare._core.options import check_model_count
from skcompare._inference.analysis import Analysis
from skcompare._inference.hypothesis_test import TailFunction
from skcompare._utils.typing import FloatArray, IntArray
from skcompare.stats._base import (
    UNBOUNDED,
    Alternative,
    Interval,
    PValueFunction,
    clip_interval,
    combine_tail_pvalues,
    get_one_sided_alpha,
)
from skcompare.stats._differences import BatchedDifferences
from skcompare.stats._multiple_comparisons import adjust_pvalues
from skcompare.stats._numeric import safe_divide


class _PairTest(NamedTuple):
    """The tests of one pair, before any multiplicity correction."""

    test: PValueFunction
    margin_test: PValueFunction
    #: The fields of `Difference` that do not depend on the other pairs.
    fields: dict[str, Any]


class PairwiseResults(Mapping[Pair, Difference]):
    """All pairs in the order of `itertools.combinations`, or each model with the baseline.

    There can be two million pairs. So p-values and verdicts are arrays, and the other fields of a
    `Difference`, such as its interval, are computed on first access. Each claim of
    `compute_claim_pvalues` is corrected as a separate family.

    Parameters
    ----------
    analysis : Analysis
    baseline : str, optional
        Overrides the baseline in the options of `analysis`.
    all_pairs : bool
        Whether to test all pairs even if there is a baseline.
    """

    def __init__(
        self, analysis: Analysis, baseline: str | None = None, all_pairs: bool = False
    ) -> None:
        if baseline is None and not all_pairs:
            baseline = analysis.options.baseline
        self._options = analysis.options
        self._sign = analysis.sign
        self._margin = analysis.margin
        self._models = analysis.scores.models
        self._model_indices = {model: index for index, model in enumerate(self._models)}
        self._first, self._second = get_pair_indices(self._models, baseline)
        self._keys = self._first * len(self._models) + self._second
        self._differences: dict[Pair, Difference] = {}

        # An analysis of predictions is large, so only its tests are kept. One of scores is small.
        self._analysis: Analysis | None = None
        self._tests: dict[Pair, _PairTest] = {}
        if analysis.test.run_batch and not analysis.results.has_predictions:
            self._analysis = analysis
            scores = list(analysis.scores.by_model.values())
            differences = BatchedDifferences(scores, self._first, self._second)
            tails = margin_tails = analysis.test.run_batch(analysis, differences)
            if self._margin is not None and (run_margin_test := analysis.test.run_margin_test):
                margin_tails = _stack_tails([run_margin_test(analysis, *pair) for pair in self])
        else:
            self._tests = {pair: _test_pair(analysis, *pair) for pair in self}
            tails = _stack_tails([tests.test for tests in self._tests.values()])
            margin_tails = _stack_tails([tests.margin_test for tests in self._tests.values()])

        tails = cache(tails)  # For many pairs, these take most of the time.
        self._one_sided = {side: tails(0.0, side) for side in (+1, -1)}
        #: +1 where the first model is better, and -1 where it is worse.
        self._direction = self._sign * np.sign(self._one_sided[-1] - self._one_sided[+1])
        self._is_omnibus_passed = analysis.is_omnibus_passed
        self._pvalues = compute_claim_pvalues(analysis, tails, margin_tails)
        self._adjusted = {
            claim: adjust_pvalues(pvalues, self._options.correction)
            for claim, pvalues in self._pvalues.items()
        }
        if correction := analysis.test.correction:
            pvalues = self._pvalues["differ"]
            self._adjusted["differ"] = correction.adjust(pvalues, len(self._models))

    @staticmethod
    def adjust_jointly(results: Sequence[PairwiseResults]) -> None:
        """Correct several `results` on the same pairs as one family, before any is read."""
        for claim in results[0]._pvalues:
            pvalues = np.concatenate([result._pvalues[claim] for result in results])
            adjusted = adjust_pvalues(pvalues, results[0]._options.correction)
            for result, values in zip(results, np.split(adjusted, len(results)), strict=True):
                result._adjusted[claim] = values

    def get_verdicts(self, reference_model: str) -> dict[str, Verdict]:
        """Return the verdict on each other model against `reference_model`.

        Raise KeyError if the pairs are those of a baseline other than `reference_model`.
        """
        verdicts = {}
        for model in (model for model in self._models if model != reference_model):
            index, side = self._locate_pair(model, reference_model)
            verdict = self._get_verdict(index)
            verdicts[model] = verdict if side == self._sign else OPPOSITES.get(verdict, verdict)
        return verdicts

    def get_superiority_pvalue(self, a: str, b: str) -> float:
        """Return the unadjusted one-sided p-value of the claim that `a` is better than `b`.

        It is 1 if a required omnibus test is not significant. Raise KeyError for an untested pair.
        """
        if not self._is_omnibus_passed:
            return 1.0
        index, side = self._locate_pair(a, b)
        return float(self._one_sided[side][index])

    def count_wins_and_losses(self, alpha: float) -> tuple[dict[str, int], dict[str, int]]:
        """Return how many models each model significantly beats, and loses to, at level `alpha`.

        The tests are two-sided with Holm's correction, whatever the options. All counts are 0 if a
        required omnibus test is not significant.
        """
        pvalues = combine_tail_pvalues("two-sided", self._one_sided.__getitem__)
        adjusted = adjust_pvalues(pvalues, "holm")
        direction = self._direction * (adjusted <= alpha) * self._is_omnibus_passed
        winners = np.concatenate([self._first[direction > 0], self._second[direction < 0]])
        losers = np.concatenate([self._second[direction > 0], self._first[direction < 0]])
        return self._count_by_model(winners), self._count_by_model(losers)

    def _count_by_model(self, model_indices: IntArray) -> dict[str, int]:
        """Return how often the index of each model occurs in `model_indices`."""
        counts = np.bincount(model_indices, minlength=len(self._models)).tolist()
        return dict(zip(self._models, counts, strict=True))

    def compute_advantage_bounds(
        self, analysis: Analysis, model: str, others: Sequence[str], level: float
    ) -> FloatArray:
        """Return lower bounds, at the one-sided `level`, on how much `model` beats `others`.

        Like claims about a margin, the bounds refer to the mean score.
        """
        factor = self._analysis and self._analysis.test.get_variance_factor(self._analysis)
        if not (factor and others):
            return np.array([self._compute_bound(analysis, model, b, level) for b in others])
        scores = [self._sign * analysis.scores.by_model[name] for name in (model, *others)]
        other_indices = np.arange(1, len(scores))
        advantages = BatchedDifferences(scores, np.zeros_like(other_indices), other_indices)
        return np.asarray(factor.make_t_test(advantages).compute_confidence_bound(level, +1))

    def _compute_bound(self, analysis: Analysis, a: str, b: str, level: float) -> float:
        """Return a lower bound, at the one-sided `level`, on how much `a` is better than `b`."""
        _, side = self._locate_pair(a, b)
        pair = (a, b) if side == self._sign else (b, a)
        test = analysis.build_margin_test(self._get_tests(pair).test, *pair)
        return float(max(side * test.compute_confidence_bound(level, side), -test.max_difference))

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Pair]:
        for first, second in zip(self._first, self._second, strict=True):
            yield self._models[first], self._models[second]

    def __getitem__(self, pair: Pair) -> Difference:
        """Return the result of `pair`. Raise KeyError unless it is tested in this order."""
        if pair not in self._differences:
            index = self._find_index(*pair)
            if index is None:
                raise KeyError(pair)
            self._differences[pair] = self._build_difference(pair, index)
        return self._differences[pair]

    def _locate_pair(self, a: str, b: str) -> tuple[int, int]:
        """Return the index of the pair in either order, and the side of zero that favours `a`.

        The side is +1 or -1, for the difference in the stored order. Raise KeyError if the pair is
        untested.
        """
        for pair, side in [((a, b), self._sign), ((b, a), -self._sign)]:
            if (index := self._find_index(*pair)) is not None:
                return index, side
        raise KeyError((a, b))

    def _find_index(self, a: str, b: str) -> int | None:
        """Return the index of the pair (`a`, `b`), or None unless it is tested in this order."""
        key = self._model_indices[a] * len(self._models) + self._model_indices[b]
        index = min(int(self._keys.searchsorted(key)), len(self) - 1)
        return index if self._keys[index] == key else None

    def _get_adjusted_pvalue(self, claim: str, index: int) -> float | None:
        """Return the adjusted p-value of `claim` for the pair at `index`, or None if untested."""
        if claim not in self._adjusted:
            return None
        return float(self._adjusted[claim][index])

    def _is_significant(self, claim: str, index: int) -> bool | None:
        """Return whether `claim` is significant for the pair at `index`, or None if untested."""
        pvalue = self._get_adjusted_pvalue(claim, index)
        return None if pvalue is None else pvalue <= self._options.alpha

    def _get_verdict(self, index: int) -> Verdict:
        """Return the verdict on the first model of the pair at `index`.

        "equivalent" takes precedence over a significant difference.
        """
        if self._is_significant("equivalent", index):
            return "equivalent"
        is_significant = self._is_omnibus_passed and self._is_significant("differ", index)
        direction = self._direction[index]
        if is_significant and direction > 0:
            return "better"
        if is_significant and direction < 0:
            return "worse"
        return "inconclusive"

    def _get_tests(self, pair: Pair) -> _PairTest:
        """Return the tests of `pair`, which are built on demand after a batched test."""
        if self._analysis:
            return _test_pair(self._analysis, *pair)
        return self._tests[pair]

    def _build_difference(self, pair: Pair, index: int) -> Difference:
        """Return the full record of `pair`, whose p-values are at `index`."""
        alternative = self._options.alternative
        alpha = self._options.alpha
        test, margin_test, fields = self._get_tests(pair)
        result = test.compute_result(alternative, alpha)
        pvalue = float(self._pvalues["differ"][index])
        ends = fields.get("_range", UNBOUNDED)
        interval = clip_interval(result.interval, ends, alternative)
        pseudo_median = test.pseudo_median
        centre = result.difference if pseudo_median is None else pseudo_median
        margin_interval = None
        if self._margin is not None:
            margin_interval = margin_test.compute_interval("two-sided", 2 * alpha).within(*ends)
        return Difference(
            **fields,
            **vars(replace(result, pvalue=pvalue, interval=interval)),
            greater_is_better=self._sign > 0,
            pseudo_median=pseudo_median,
            standard_error=_infer_standard_error(centre, result.interval, alternative, alpha),
            verdict=self._get_verdict(index),
            adjusted_pvalue=float(self._adjusted["differ"][index]),
            alternative=alternative,
            margin=self._margin,
            not_worse=self._is_significant("not_worse", index),
            not_better=self._is_significant("not_better", index),
            beyond_margin=self._is_significant("beyond_margin", index),
            not_worse_pvalue=self._get_adjusted_pvalue("not_worse", index),
            not_better_pvalue=self._get_adjusted_pvalue("not_better", index),
            margin_interval=margin_interval,
            seed_share=test.seed_share,
        )


class LazyPairwiseResults(Mapping[Pair, Difference]):
    """All pairs, tested on first access. The report on a search or a race needs few of them.

    With over `MAX_MODELS_FOR_ALL_PAIRS` models, that access raises ValueError.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    @cached_property
    def _results(self) -> PairwiseResults:
        check_model_count(
            len(self._analysis.scores.by_model),
            "This output needs all pairs. Use leaderboard(), or call retest(baseline=...)",
        )
        return PairwiseResults(self._analysis)

    def __len__(self) -> int:
        return comb(len(self._analysis.scores.by_model), 2)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._results)

    def __getitem__(self, pair: Pair) -> Difference:
        return self._results[pair]


def get_pair_indices(models: Sequence[str], baseline: str | None) -> tuple[IntArray, IntArray]:
    """Return the indices in `models` of the first and of the second model of each pair.

    These are all pairs, or with a `baseline` each other model and the baseline.
    """
    if baseline is None:
        return np.triu_indices(len(models), 1)
    baseline_index = models.index(baseline)
    others = np.delete(np.arange(len(models)), baseline_index)
    return others, np.full_like(others, baseline_index)


def compute_claim_pvalues(
    analysis: Analysis, tails: TailFunction, margin_tails: TailFunction
) -> dict[str, FloatArray]:
    """Return the unadjusted p-values of all pairs, by claim.

    `tails` tests the claim "differ". With a margin, `margin_tails` tests "not_worse",
    "not_better", "beyond_margin", and "equivalent" by two one-sided tests [1]_.

    References
    ----------
    .. [1] Schuirmann (1987), "A comparison of the two one-sided tests procedure and the power
       approach for assessing the equivalence of average bioavailability", Journal of
       Pharmacokinetics and Biopharmaceutics 15, 657-680.
    """
    alternative = analysis.options.alternative
    differ = combine_tail_pvalues(alternative, partial(tails, 0.0))
    margin = analysis.margin
    if margin is None:
        return {"differ": differ}

    better, worse = analysis.sign, -analysis.sign
    not_worse = margin_tails(worse * margin, better)
    not_better = margin_tails(better * margin, worse)
    far_better = margin_tails(better * margin, better)
    far_worse = margin_tails(worse * margin, worse)
    n_sides = 2 if alternative == "two-sided" else 1
    return {
        "differ": differ,
        "not_worse": not_worse,
        "not_better": not_better,
        "equivalent": np.maximum(not_worse, not_better),
        "beyond_margin": np.minimum(n_sides * np.minimum(far_better, far_worse), 1),
    }


def _test_pair(analysis: Analysis, a: str, b: str) -> _PairTest:
    """Return the tests of `a` minus `b`, and the fields that describe what was tested."""
    test = margin_test = analysis.test_pair(a, b)
    common = analysis.get_pair_analysis(a, b)
    if common.margin is not None:
        margin_test = common.build_margin_test(test, a, b)
    fields = {
        "a": a,
        "b": b,
        "metric": common.metric_name,
        "test": common.test.name,
        "is_weighted": common.metric_scores.weights is not None,
        "n_rows": common.n_test_samples,
        "score_a": common.scores.means[a],
        "score_b": common.scores.means[b],
        "_test": test,
        "_is_signed": common.test.is_signed,
        "_posterior": common.build_posterior(test, a, b),
    }
    fields |= common.get_extra_fields(test, a, b)
    if test.pseudo_median is None:  # Otherwise the interval is not about the mean scores.
        fields["_range"] = analysis.compute_difference_range(a, b)
    return _PairTest(test, margin_test, fields)


def _stack_tails(tests: Sequence[PValueFunction]) -> TailFunction:
    """Return a function that gives the one-sided p-values of all `tests` as one array."""
    return lambda null, side: np.array([test.compute_tail_pvalue(null, side) for test in tests])


def _infer_standard_error(
    centre: float, interval: Interval, alternative: Alternative, alpha: float
) -> float:
    """Return the standard error of a normal estimate at `centre` with as wide an `interval`.

    `interval` has confidence level 1 - `alpha`. For a one-sided `alternative`, only its tested end
    is used.
    """
    if alternative == "greater":
        half_width = abs(interval.low - centre)
    elif alternative == "less":
        half_width = abs(interval.high - centre)
    else:
        half_width = (abs(interval.low - centre) + abs(interval.high - centre)) / 2
    return safe_divide(half_width, -ndtri(get_one_sided_alpha(alternative, alpha)))

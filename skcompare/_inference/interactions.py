"""The test that the difference between two models is the same in all subgroups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtri, stdtrit

from skcompare._core.difference import Difference, Pair
from skcompare._core.options import Options
from skcompare._inference.analysis import Analysis
from skcompare._results import EvaluationResults
from skcompare._utils.typing import FloatArray
from skcompare.stats._base import get_one_sided_alpha
from skcompare.stats._multiple_comparisons import adjust_pvalues
from skcompare.stats._omnibus import (
    Omnibus,
    run_correlated_heterogeneity_test,
    run_heterogeneity_test,
)


class InteractionTests:
    """Wald tests of heterogeneity between subgroups, one for each of `pairs`.

    Subgroups are independent unless a group has samples in several of them. Their correlation is
    then estimated from the influence of each group.
    """

    def __init__(self, results: EvaluationResults, metric_name: str, pairs: Sequence[Pair]) -> None:
        assert results.subgroups is not None
        self._design = design = results.design
        self._subgroup_codes = results.subgroups.codes
        self._pairs = pairs
        self._uses_splits = results.metrics[metric_name].metric is None and design.n_splits > 1
        self._has_shared_groups = False
        if design.is_grouped:
            keys = design.clusters * len(results.subgroups.names) + self._subgroup_codes
            self._has_shared_groups = len(np.unique(keys)) > design.n_clusters
        #: For each pair and subgroup, each group's influence on the difference, scaled to norm 1.
        self._influences: dict[Pair, list[csr_array]] = defaultdict(list)
        self._n_groups: list[int] = []

    def add_subgroup(self, code: int, analysis: Analysis) -> None:
        """Record the influences in the subgroup with index `code`, from its `analysis`.

        Nothing is recorded unless a group spans several subgroups. Calls must follow the order of
        the subgroups in `run_tests`.
        """
        if not self._has_shared_groups:
            return
        self._n_groups.append(analysis.samples.n_tested_clusters)
        by_model = {m: self._compute_influence(code, analysis, m) for m in analysis.scores.models}
        for a, b in self._pairs:
            influence = by_model[a] - by_model[b]
            norm = np.linalg.norm(influence)
            # A few discordant samples estimate a correlation no better than a variance.
            if not norm > 0 or analysis.build_small_sample_tests(a, b):
                influence = np.zeros_like(influence)
                norm = np.float64(1)
            self._influences[a, b].append(csr_array(influence[None] / norm))

    def run_tests(self, differences: Sequence[Difference], options: Options) -> dict[Pair, Omnibus]:
        """Return, by pair, the test that its `differences` are equal in all subgroups.

        Subgroups without a finite standard error are ignored, and pairs with fewer than two others
        are omitted. The p-values are adjusted across pairs by `options.correction`.
        """
        by_pair = defaultdict(list)
        for difference in differences:
            by_pair[difference.a, difference.b].append(difference)
        tests = {}
        for pair, subgroups in by_pair.items():
            usable = {
                i: item for i, item in enumerate(subgroups) if np.isfinite(item.standard_error)
            }
            if len(usable) > 1:
                tests[pair] = self._test_pair(pair, usable, options)
        adjusted = adjust_pvalues([test.pvalue for test in tests.values()], options.correction)
        return {
            pair: replace(test, pvalue=float(pvalue))
            for (pair, test), pvalue in zip(tests.items(), adjusted, strict=True)
        }

    def _compute_influence(self, code: int, analysis: Analysis, model: str) -> FloatArray:
        """Return the influence of each group, block or split on `model` in subgroup `code`.

        The values are by split for a custom scorer on several splits. Otherwise they are by group,
        or by block of groups if the metric has `n_jackknife_blocks`.
        """
        design = self._design
        mask = self._subgroup_codes == code
        if self._uses_splits:  # Only the covariance of the scores of the splits is known.
            by_split = np.zeros(design.n_splits)
            is_tested = [mask[split.test].any() for split in design.splits]
            by_split[is_tested] = analysis.scores.by_model[model] - analysis.scores.means[model]
            return by_split
        assert analysis.samples.metric is not None
        n_ids = analysis.samples.metric.n_jackknife_blocks or design.n_clusters
        influence = analysis.jackknife.compute_influence_by_id(model, design.clusters[mask] % n_ids)
        return np.pad(influence, (0, n_ids - len(influence)))

    def _test_pair(self, pair: Pair, by_index: dict[int, Difference], options: Options) -> Omnibus:
        """Return the unadjusted test of `pair`, given its difference by index of subgroup."""
        subgroups = list(by_index.values())
        estimates = np.array([subgroup.difference for subgroup in subgroups])
        errors = np.array([subgroup.standard_error for subgroup in subgroups])
        if not self._has_shared_groups:
            return run_heterogeneity_test(estimates, errors)

        influences = vstack([self._influences[pair][index] for index in by_index])
        # Training runs are assumed to be independent between subgroups, which is conservative.
        scales = np.sqrt([1 - (subgroup.seed_share or 0.0) for subgroup in subgroups])
        correlation = (influences @ influences.T).toarray() * np.outer(scales, scales)
        np.fill_diagonal(correlation, 1.0)

        # These standard errors derive from t intervals, and the F-test would repeat that inflation.
        level = get_one_sided_alpha(options.alternative, options.alpha)
        for position, subgroup in enumerate(subgroups):
            if isinstance(subgroup.df, float) and level < 0.5:
                errors[position] *= ndtri(level) / stdtrit(subgroup.df, level)
        dfs = [
            subgroup.df if isinstance(subgroup.df, float) else self._n_groups[index] - 1
            for index, subgroup in by_index.items()
        ]
        covariance = correlation * np.outer(errors, errors)
        return run_correlated_heterogeneity_test(estimates, covariance, float(np.mean(dfs)))

"""Running the cross-validation settings, and aggregating their results over replications."""

import warnings
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Memory, Parallel, delayed

from benchmarks.calibration import settings
from benchmarks.calibration.cv_trials import METHODS, CrossValidationTrial
from benchmarks.calibration.store import open_replication

N_RERUN_DATASETS = 1000

_FIRST_RERUN_SEED = 10_000
_CHUNK_SIZE = 25
# The effect, in standard errors, at which a z-test with known variance has 80% power.
_EFFECT_SIZE = 2.8
_ROUNDING_TOLERANCE = 1e-12


class ScenarioResult(NamedTuple):
    """The performance of one method for one setting, metric and pair of learners."""

    setting: settings.Setting
    method: str
    metric: str
    pair: tuple[str, str]
    #: The non-coverage rates for the conditional and for the expected generalization error.
    conditional_noncoverage: float
    expected_noncoverage: float
    #: The larger of the two one-sided non-coverage rates.
    one_sided_noncoverage: float
    #: The median width relative to an oracle interval, and the power. NaN for identical models.
    width: float
    power: float
    #: The fraction of intervals that exclude zero.
    rejection_rate: float
    #: The fraction of reports with the note about high training variance.
    note_rate: float

    @property
    def name(self):
        """The label of the scenario in a table."""
        pair = "" if self.pair == ("0", "1") else f": {self.metric}, {' and '.join(self.pair)}"
        return self.setting.name + pair

    @property
    def is_booster_pair(self):
        """Whether both learners are in `settings.BOOSTERS`."""
        return set(self.pair) <= set(settings.BOOSTERS)

    @property
    def extrapolates(self):
        """Whether the pair includes the linear model, and the population has outliers."""
        return self.setting.source in settings.POPULATIONS_WITH_OUTLIERS and "linear" in self.pair


class CrossValidationSimulation:
    """Runs settings on demand and caches the results, since several tables share a setting."""

    def __init__(self, runner):
        self._runner = runner
        self._cache = {}

    def get_results(self, group, method, extrapolates=False) -> list[ScenarioResult]:
        """Return the results of `method` for the settings in `group`.

        Only results whose `extrapolates` equals the argument are returned, or all if it is None.
        """
        return [
            result
            for setting in group
            for result in self._run_setting(setting)[0]
            if result.method == method and extrapolates in (None, result.extrapolates)
        ]

    def get_decision_rates(self, group, method):
        """Return the mean of each entry of `method` in `CrossValidationTrial.decisions`."""
        return [
            rates
            for setting in group
            for key, rates in self._run_setting(setting)[1].items()
            if key[0] == method
        ]

    def rerun_scenario(self, result) -> ScenarioResult:
        """Simulate the scenario of `result` with new seeds, to remove the selection bias."""
        methods = result.setting.methods[:1] if result.method != "one pass" else ("one_pass",)
        setting = replace(
            result.setting, learners=result.pair, methods=methods, n_datasets=N_RERUN_DATASETS
        )
        reruns, _ = self._run_setting(setting, _FIRST_RERUN_SEED)
        key = result.method, result.metric, result.pair
        return next(rerun for rerun in reruns if (rerun.method, rerun.metric, rerun.pair) == key)

    def _run_setting(self, setting, seed_offset=0):
        """Return the `ScenarioResult` list of `setting`, and its mean decisions by key."""
        if (setting, seed_offset) in self._cache:
            return self._cache[setting, seed_offset]
        runner = self._runner
        first_seed = seed_offset + runner.seeds.start
        seeds = range(first_seed, first_seed + min(setting.n_datasets, len(runner.seeds)))
        memory = Memory(runner.cache_directory, verbose=0)
        run_chunk = delayed(memory.cache(_run_chunk, ignore=["setting", "fits_directory"]))
        cache_key = setting.name, setting.learners, setting.methods
        chunks = Parallel(runner.n_jobs)(
            run_chunk(cache_key, seeds[start : start + _CHUNK_SIZE], setting, runner.fits_directory)
            for start in range(0, len(seeds), _CHUNK_SIZE)
        )
        estimates = _concatenate_by_key(estimates for estimates, _ in chunks)
        decisions = _concatenate_by_key(decisions for _, decisions in chunks)
        self._cache[setting, seed_offset] = (
            [_summarize_scenario(setting, key, estimates) for key in estimates],
            {key: rows.mean(axis=0) for key, rows in decisions.items()},
        )
        return self._cache[setting, seed_offset]


def _run_chunk(cache_key, seeds, setting, fits_directory):
    """Run one trial per seed, and return the estimates and the decisions, with a row per seed.

    `cache_key` is unused, but identifies `setting` to `joblib.Memory`.
    """
    estimates, decisions = [], []
    for seed in seeds:
        with (
            open_replication(setting, seed, fits_directory) as replication,
            warnings.catch_warnings(action="ignore"),
        ):
            trial = CrossValidationTrial(replication)
            for method in setting.methods:
                METHODS[method](trial)
        estimates.append({key: np.array([row], float) for key, row in trial.estimates.items()})
        decisions.append({key: np.array([row], float) for key, row in trial.decisions.items()})
    return _concatenate_by_key(estimates), _concatenate_by_key(decisions)


def _concatenate_by_key(mappings):
    """Merge `mappings` of arrays into one, concatenating the arrays that share a key."""
    arrays_by_key = defaultdict(list)
    for mapping in mappings:
        for key, array in mapping.items():
            arrays_by_key[key].append(array)
    return {key: np.concatenate(arrays) for key, arrays in arrays_by_key.items()}


def _summarize_scenario(setting, key, estimates):
    """Compute the `ScenarioResult` of `estimates[key]`, which has a row per replication."""
    method, metric, *pair = key
    _, low, high, estimand, _, has_note = estimates[key].T

    # Width and power are relative to the standard error of the default estimate, excluding the
    # variance with which the estimand itself is measured.
    is_single_repeat = "one pass" in method and ("one pass", *key[1:]) in estimates
    reference = estimates["one pass" if is_single_repeat else "default", *key[1:]]
    reference_estimate, _, _, reference_estimand, estimand_variance, _ = reference.T
    variance = np.mean((reference_estimate - reference_estimand) ** 2 - estimand_variance)
    standard_error = np.sqrt(max(variance, 0)) or np.nan
    effect = _EFFECT_SIZE * standard_error
    power = np.mean([low - estimand + effect > 0, high - estimand - effect < 0])

    padded_low, padded_high = low - _ROUNDING_TOLERANCE, high + _ROUNDING_TOLERANCE
    is_below, is_above = estimand < padded_low, estimand > padded_high
    expected = estimand.mean()
    return ScenarioResult(
        setting,
        method,
        metric,
        tuple(pair),
        conditional_noncoverage=np.mean(is_below | is_above),
        expected_noncoverage=np.mean((expected < padded_low) | (expected > padded_high)),
        one_sided_noncoverage=max(is_below.mean(), is_above.mean()),
        width=np.median(high - low) / (2 * 1.96 * standard_error),
        power=power if standard_error > 0 else np.nan,
        rejection_rate=np.mean((low > 0) | (high < 0)),
        note_rate=has_note.mean(),
    )

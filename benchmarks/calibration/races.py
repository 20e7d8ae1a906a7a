"""Races in which the first candidate has the best expected score, possibly with ties."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import skcompare as skc
from benchmarks.calibration.learners import LDA
from benchmarks.calibration.processes import PROCESSES_BY_NAME, DataGeneratingProcess
from benchmarks.calibration.refit_trials import get_fast_scorer
from benchmarks.calibration.scenarios import Scenario


class NoisyLDA(LDA):
    """LDA with random noise in its coefficients, as after SGD, and with random failed fits.

    A failed fit has the first feature only with `fails_partly`, and otherwise none.
    """

    def __init__(
        self, block=0, noise_sd=0.0, failure_probability=0.0, fails_partly=False, random_state=None
    ):
        self.block, self.noise_sd, self.failure_probability = block, noise_sd, failure_probability
        self.fails_partly, self.random_state = fails_partly, random_state

    def _fit_block(self, X, y):
        """Fit LDA, perturb the coefficients, and zero them with `failure_probability`."""
        super()._fit_block(X, y)
        rng = np.random.default_rng([self.random_state, self.block])
        self.coef_ = self.coef_ + self.noise_sd * rng.normal(size=self.coef_.shape)
        if rng.random() < self.failure_probability:
            self.coef_[int(self.fails_partly) :] = 0


@dataclass(frozen=True)
class CandidateSet:
    """The candidates of a race, each of which uses one feature block of `process`."""

    process: DataGeneratingProcess
    n_models: int
    #: The number of candidates tied for best. The signal of the others decreases linearly to 0.
    n_best: int
    #: The (name, value) parameters of `NoisyLDA`, for all models or only for the first.
    noise_params: tuple = ()
    is_only_first_noisy: bool = False
    options: tuple = ()

    def make_models(self):
        """Return one estimator for each candidate."""
        if not self.noise_params:
            return [self.process.learner(block) for block in range(self.n_models)]
        n_noisy = 1 if self.is_only_first_noisy else self.n_models
        return [
            NoisyLDA(block, **dict(self.noise_params if block < n_noisy else ()))
            for block in range(self.n_models)
        ]

    def draw_dataset(self, rng):
        """Draw `X`, `y` and `groups`, with weaker signal in the blocks after the first `n_best`."""
        X, y, groups = self.process.draw_dataset(
            rng, has_effect=self.is_only_first_noisy, n_blocks=self.n_models
        )
        n_worse = self.n_models - self.n_best
        signal_fractions = np.linspace(1, 0, n_worse + 1)[1:, None]
        noise = rng.normal(size=(len(y), n_worse, self.process.n_features))
        X[:, self.n_best :] = (
            signal_fractions * X[:, self.n_best :] + np.sqrt(1 - signal_fractions**2) * noise
        )
        # Each fit copies all blocks, so float32 saves time with many models.
        return X.astype(np.float32) if self.n_models > 12 else X, y, groups


def simulate_race(candidates, rng):
    """Run one race; return whether the best candidate was stopped or ruled out, and the cost."""
    X, y, groups = candidates.draw_dataset(rng)
    options = {"scoring": candidates.process.metric, "groups": groups} | dict(candidates.options)
    models = dict(enumerate(candidates.make_models()))
    result = skc.compare(models, X, y, race=True, random_state=rng, progress=False, **options)
    n_fits = result.n_fits
    return {
        "best stopped": n_fits["0"] < max(n_fits.values()),
        "best ruled out": "0" not in result.contenders,
        "fits a model": np.mean(list(n_fits.values())),
        "contenders": len(result.contenders),
    }


def _make_scenario(suffix, candidates):
    """Create the scenario for `candidates`, with `suffix` appended to its name."""
    process = candidates.process
    ties = "all equal" if candidates.n_best == candidates.n_models else f"{candidates.n_best} best"
    name = (
        f"{process.name}, {process.n_samples:,} rows, {candidates.n_models} models, {ties}{suffix}"
    )
    return Scenario(name, partial(simulate_race, candidates))


_LDA_PROCESS = PROCESSES_BY_NAME["LDA, accuracy"].resize(1000)
_LARGE_PROCESS = replace(_LDA_PROCESS, n_samples=3000, signal=2.0)
_FAILING = (("failure_probability", 0.15),)
_FAILING_PARTLY = (*_FAILING, ("fails_partly", True))
_NOISY = (("noise_sd", 0.3),)
_CALLABLE_SCORER = (("scoring", get_fast_scorer("accuracy")),)

SCENARIOS = [
    *(
        _make_scenario("", CandidateSet(_LDA_PROCESS, n_models, n_models))
        for n_models in (2, 5, 24)
    ),
    *(
        _make_scenario("", CandidateSet(_LDA_PROCESS, n_models, n_best))
        for n_models, n_best in [(5, 2), (24, 2), (100, 5)]
    ),
    *(
        _make_scenario("", CandidateSet(PROCESSES_BY_NAME[name], n_models, n_best))
        for name in ("ridge, MSE", "LDA, AUC, 12% positives", "LDA, accuracy, unequal groups")
        for n_models, n_best in [(2, 2), (12, 3)]
    ),
    _make_scenario("", CandidateSet(PROCESSES_BY_NAME["1-NN, accuracy"], 12, 3)),
    *(
        _make_scenario(
            ", 5 repeats", CandidateSet(_LDA_PROCESS, n_models, 2, options=(("repeats", 5),))
        )
        for n_models in (2, 12)
    ),
    _make_scenario(", scores alone", CandidateSet(_LDA_PROCESS, 5, 3, options=_CALLABLE_SCORER)),
    *(
        _make_scenario(f", {suffix}", CandidateSet(_LARGE_PROCESS, n_models, n_best, noise_params))
        for suffix, noise_params in [("noisy fits", _NOISY), ("15% of fits fail", _FAILING)]
        for n_models, n_best in [(2, 2), (5, 5), (24, 24), (24, 3), (100, 5)]
    ),
    # The first candidate's effect outweighs its failed fits.
    *(
        _make_scenario(
            ", whose fits alone fail",
            CandidateSet(replace(_LARGE_PROCESS, effect=1.5), n_models, 1, _FAILING, True),
        )
        for n_models in (4, 24)
    ),
    # A bad fit of that candidate then scores like many stable ones, and gets no second split.
    _make_scenario(
        ", whose fits alone fail, and only partly",
        CandidateSet(replace(_LARGE_PROCESS, effect=1.5), 24, 1, _FAILING_PARTLY, True),
    ),
    *(
        _make_scenario(
            f", cv=5{suffix}",
            CandidateSet(_LARGE_PROCESS, 24, 3, noise_params, options=(("cv", 5),)),
        )
        for suffix, noise_params in [("", ()), (", noisy fits", _NOISY)]
    ),
]

"""Simulation scenarios, and a runner that caches their results in chunks on disk."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from joblib import Memory, Parallel, delayed

import skcompare

ALPHA = 0.05
_CHUNK_SIZE = 100


class Scenario(NamedTuple):
    """One row of a calibration table."""

    name: str
    #: A function that simulates one data set from a random generator, and returns a dict of
    #: outcomes by column. `Runner.compute_rates` derives several columns from "estimate" and
    #: "per_model".
    trial: Callable


def get_pair_outcome(pair):
    """Return the outcomes of `pair` from which power, coverage and width are computed."""
    return {"power": pair.verdict == "better", "estimate": (pair.difference, *pair.interval)}


def get_rank_outcome(result, true_order):
    """Return the simultaneous non-coverage and the precision of the rank intervals.

    `true_order` lists the models from best to worst.
    """
    intervals = [result.summary()[str(model)].rank_interval for model in true_order]
    return {
        "some rank missed": not all(
            low <= rank <= high for rank, (low, high) in enumerate(intervals, 1)
        ),
        "ranks ruled out": 1 - np.mean(np.diff(intervals)) / (len(true_order) - 1),
    }


def make_scenarios(trial, processes):
    """Create a scenario that runs `trial` for each of the data-generating `processes`."""
    return [
        Scenario(f"{process.name}, {process.n_samples:,} rows", partial(trial, process))
        for process in processes
    ]


@dataclass(frozen=True)
class Runner:
    """Runs a scenario on one simulated data set for each of `seeds`."""

    seeds: range
    cache_directory: Path | None = None
    n_jobs: int | None = None
    #: The cache of cross-validation fits, which is shared across versions of the code.
    fits_directory: Path | None = None

    def compute_rates(self, table_name, scenario):
        """Return the mean outcome of `scenario` over the data sets, by column."""
        run_chunk = Memory(self.cache_directory, verbose=0).cache(_run_chunk, ignore=["trial"])
        chunks = (
            self.seeds[start : start + _CHUNK_SIZE]
            for start in range(0, len(self.seeds), _CHUNK_SIZE)
        )
        calls = (
            delayed(run_chunk)(f"{table_name}, {scenario.name}", seeds, scenario.trial)
            for seeds in chunks
        )
        columns = defaultdict(list)
        for chunk_outcomes in Parallel(self.n_jobs)(calls):
            for outcomes in chunk_outcomes:
                for column, outcome in outcomes.items():
                    columns[column].append(outcome)
        if "estimate" in columns:
            # The estimand is the mean estimate over all data sets.
            estimates, lows, highs = np.transpose(columns.pop("estimate"))
            estimand = estimates.mean()
            other_intervals = {
                name: columns.pop(name) for name in list(columns) if "coverage" in name
            }
            columns["coverage"] = (lows <= estimand) & (estimand <= highs)
            # The width is relative to an oracle interval that knows the standard error.
            columns["width"] = np.median(highs - lows) / (2 * 1.96 * estimates.std())
            # If the trial reports no power, shift by the effect at which the oracle has 80% power.
            shifted = np.append(lows - estimand, estimand - highs) + 2.8 * estimates.std()
            columns.setdefault("power", shifted > 0)
            for name, intervals in other_intervals.items():
                columns[name] = [low <= estimand <= high for low, high in intervals]
        if "per_model" in columns:
            means, lows, highs = np.transpose(columns.pop("per_model"))
            estimand = means.mean()
            columns["coverage of one model's score"] = (lows <= estimand) & (estimand <= highs)
            columns["its width"] = np.median(highs - lows) / (2 * 1.96 * means.std())
        return {column: float(np.mean(values)) for column, values in columns.items()}


def compute_code_hash():
    """Hash the library and benchmark sources, so that a run resumes only with the same code."""
    directories = Path(skcompare.__file__).parent, Path(__file__).parent
    files = sorted(file for directory in directories for file in directory.rglob("*.py"))
    return sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def _run_chunk(name, seeds, trial):
    """Run `trial` once for each of `seeds`, with a generator seeded by `name` and the seed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* overstates significance")
        return [trial(np.random.default_rng([crc32(name.encode()), seed])) for seed in seeds]

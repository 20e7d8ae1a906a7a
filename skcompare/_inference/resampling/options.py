"""The number and the seeds of the resamples, and their evaluation in parallel chunks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from skcompare._utils.progress import Progress, make_progress_bar
from skcompare._utils.typing import Array, FloatArray
from skcompare.metrics._base import Statistic

# The number of resamples in one task of a worker.
_CHUNK_SIZE = 250

#: Maps a generator and a range of resample indices to those resamples, in batches.
Sampler = Callable[[np.random.Generator, range], Iterator[Array]]


@dataclass(frozen=True)
class ResamplingOptions:
    """The settings that all resampling tests of one analysis share."""

    n_resamples: int
    seed: int
    progress: Progress
    n_jobs: int | None
    #: Whether the statistics run Python code, which holds the GIL.
    needs_processes: bool

    def make_generator(self, chunk_index: int = 0) -> np.random.Generator:
        """Return a new generator for a chunk, so that all models and metrics share resamples."""
        return np.random.Generator(np.random.SFC64([self.seed, chunk_index]))  # NumPy's fastest.

    def evaluate_statistics(
        self, statistics: Sequence[Statistic], sampler: Sampler, label: str
    ) -> FloatArray:
        """Return `statistics` on the resamples of `sampler`, as (n_statistics, n_resamples).

        Each chunk has its own seed, so `n_jobs` changes no value. `label` names the progress bar.
        """
        indices = range(self.n_resamples)
        chunks = (indices[start : start + _CHUNK_SIZE] for start in indices[::_CHUNK_SIZE])
        tasks = (
            delayed(_evaluate_chunk)(statistics, partial(sampler, self.make_generator(i), chunk))
            for i, chunk in enumerate(chunks)
        )
        backend = "loky" if self.needs_processes else "threading"
        values = [np.empty((len(statistics), 0))]
        with make_progress_bar(self.progress, self.n_resamples, "resample", label) as bar:
            for chunk_values in Parallel(self.n_jobs, backend, return_as="generator")(tasks):
                values.append(chunk_values)
                bar.update(chunk_values.shape[1])
        return np.hstack(values)


def _evaluate_chunk(
    statistics: Sequence[Statistic], iter_batches: Callable[[], Iterator[Array]]
) -> FloatArray:
    """Return `statistics` on the resamples of `iter_batches()`, as (n_statistics, n_resamples)."""
    with np.errstate(all="ignore"):
        return np.hstack([[compute(batch) for compute in statistics] for batch in iter_batches()])


def draw_random_bytes(rng: np.random.Generator, size: int) -> Array:
    """Return `size` uniform bytes, several times faster than `rng.bytes`."""
    words = rng.bit_generator.random_raw(size // 8 + 1).astype("<u8", copy=False)
    return words.view(np.uint8)[:size]

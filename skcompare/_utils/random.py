"""Validation of `random_state` and `seeds`, seed derivation, and the global generators."""

import random
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

RandomState = int | np.random.RandomState | np.random.Generator | None

_MAX_SEEDS = 1000


class TrainingRun(NamedTuple):
    """A training run that `seeds` requests: its index, and its seed if `seeds` is a list."""

    run_index: int
    seed: int | None


def validate_random_state(random_state: RandomState) -> int:
    """Return an integer seed for `random_state`, drawing one from a generator or for None.

    Raise ValueError for any other value that is not an integer from 0 to 2**32 - 1.
    """
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    if not _is_seed(random_state):
        raise ValueError(
            "random_state must be None, a NumPy generator or an integer from 0 to 2**32 - 1; "
            f"got {random_state!r}."
        )
    return int(random_state)


def validate_seeds(seeds: int | Iterable[int] | None) -> list[TrainingRun]:
    """Return the training runs for `seeds`, which is a count, a list of seeds or None.

    None gives an empty list, and a count gives runs whose `seed` is None. Raise ValueError unless
    there are 1 to 1,000 runs, with distinct valid seeds if listed.
    """
    if seeds is None:
        return []
    values = list(islice(seeds, _MAX_SEEDS + 1)) if isinstance(seeds, Iterable) else []
    if len(values) > _MAX_SEEDS or (isinstance(seeds, Integral) and int(seeds) > _MAX_SEEDS):
        raise ValueError(
            f"seeds must be at most {_MAX_SEEDS:,} training runs, each of which refits every "
            "split. For one seed, pass a list, as in seeds=[12345]."
        )
    if values and all(map(_is_seed, values)) and len(set(values)) == len(values):
        return [TrainingRun(index, int(seed)) for index, seed in enumerate(values)]
    if not isinstance(seeds, Iterable) and _is_seed(seeds) and seeds > 0:
        return [TrainingRun(index, None) for index in range(seeds)]
    raise ValueError(
        f"seeds must be a count, such as 3, or a list of distinct integers; got {seeds!r}."
    )


def is_random_splitter(splitter: Any) -> bool:
    """Return whether the splits of `splitter` depend on its `random_state`."""
    has_random_state = hasattr(splitter, "split") and hasattr(splitter, "random_state")
    return has_random_state and bool(getattr(splitter, "shuffle", True))


def is_unseeded(splitter: Any) -> bool:
    """Return whether `splitter` generates different splits on each call."""
    return is_random_splitter(splitter) and not isinstance(splitter.random_state, Integral)


def _is_seed(value: object) -> bool:
    """Return whether `value` is an integer from 0 to 2**32 - 1, and not a bool."""
    return isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < 2**32


def derive_seed(*keys: object) -> int:
    """Hash the repr of `keys`, such as a seed and a split index, to a new seed.

    The seed has 31 bits, since compiled libraries store it as a signed 32-bit integer.
    """
    return int.from_bytes(blake2b(repr(keys).encode(), digest_size=4).digest()) >> 1


def seed_global_generators(seed: int) -> None:
    """Seed the global generators of NumPy, Python and, if it is imported, PyTorch.

    This makes code reproducible that has no `random_state` parameter.
    """
    np.random.seed(seed)
    random.seed(seed)
    if torch := get_loaded_torch():
        # `torch.manual_seed` seeds all devices, and is 100 times slower even without a GPU.
        has_gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
        (torch if has_gpu else torch.default_generator).manual_seed(seed)


class Reseeder:
    """A callable that resets the global generators to `seed` before each stage of a fit.

    Thus no prediction depends on the random numbers that earlier stages drew.
    """

    def __init__(self, seed: int, track_draws: bool) -> None:
        self._seed, self._track_draws = seed, track_draws
        #: Whether a stage has drawn from the global generators. Only set if `track_draws`.
        self.has_drawn = False
        seed_global_generators(seed)

    def __call__(self) -> None:
        if self._track_draws:
            self.has_drawn |= has_global_state_advanced(self._seed)
        seed_global_generators(self._seed)


def has_global_state_advanced(seed: int) -> bool:
    """Return whether the global generators have advanced since they were seeded with `seed`.

    The check itself changes their state.
    """
    actual = _draw_from_globals()
    seed_global_generators(seed)
    return actual != _draw_from_globals()


@contextmanager
def use_global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators with `seed`, and restore their previous state on exit.

    For PyTorch, only the state of the CPU generator is restored.
    """
    numpy_state = np.random.get_state()
    python_state = random.getstate()
    torch = get_loaded_torch()
    torch_state = torch and torch.get_rng_state()
    seed_global_generators(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
        if torch:
            torch.set_rng_state(torch_state)


def _draw_from_globals() -> list[float]:
    """Draw one number from each global generator."""
    draws = [np.random.random(), random.random()]
    if torch := get_loaded_torch():
        draws.append(torch.rand((), device="cpu").item())
    return draws


def get_loaded_torch() -> Any:
    """Return the `torch` module if it is already imported, or else None."""
    return sys.modules.get("torch")

"""Timing of one call against a peer library, formatted as a row of a Markdown table."""

import tracemalloc
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

_MAX_ROUNDS = 15
# No new round starts after this time.
_TIME_BUDGET_SECONDS = 5


def format_row(*values):
    """Format `values` as a row of a Markdown table."""
    return f"| {' | '.join(map(str, values))} |"


def format_header(*column_names):
    """Format a Markdown header for two text columns followed by numeric columns."""
    return "\n".join(
        [format_row(*column_names), format_row("---", "---", *["---:"] * (len(column_names) - 2))]
    )


HEADER = format_header("job", "against", "our time", "our memory", "our speed")


class Benchmark(NamedTuple):
    """A call of skcompare, and the equivalent call of the library `peer`."""

    name: str
    peer: str
    call: Callable[[], object]
    #: None if the problem is too large for any peer.
    peer_call: Callable[[], object] | None = None
    #: Tracing memory slows Python code several times over.
    trace_memory: bool = True

    def run(self):
        """Return a table row with the median time, the peak memory and the median speedup.

        The two calls alternate, so that background load affects both equally.
        """
        if self.trace_memory:
            tracemalloc.start()
        duration = measure_seconds(self.call)  # This also starts the worker pool, if any.
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()

        # Tracing distorts the first timing, so repeat the call unless it is too slow.
        rounds, start, speedup = [], perf_counter(), ""
        while len(rounds) < _MAX_ROUNDS and perf_counter() - start < _TIME_BUDGET_SECONDS:
            if not self.peer_call and duration > _TIME_BUDGET_SECONDS:
                break
            rounds.append(
                (measure_seconds(self.call), self.peer_call and measure_seconds(self.peer_call))
            )
        duration = median(duration for duration, _ in rounds) if rounds else duration
        if self.peer_call:
            ratios = (peer_duration / duration for duration, peer_duration in rounds)
            speedup = f"{_format_number(median(ratios))}x"
        memory = f"{_format_number(peak_bytes / 1e6)} MB" if peak_bytes else ""
        return format_row(
            self.name, self.peer, f"{_format_number(1000 * duration)} ms", memory, speedup
        )


def measure_seconds(call):
    """Return the wall-clock duration of `call()` in seconds."""
    start = perf_counter()
    call()
    return perf_counter() - start


def time_call(call):
    """Return the result of `call()` and its wall-clock duration in seconds."""
    start = perf_counter()
    return call(), perf_counter() - start


def _format_number(value):
    """Format `value` with two decimals, or with none if it is at least 10."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}"

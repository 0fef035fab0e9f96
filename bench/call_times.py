"""The time of one call from Python."""

import statistics
import time
from collections.abc import Callable

BURST = 32  # calls that are queued on a GPU before it is waited for
SECONDS = 0.1  # for each figure


def median_us(call: Callable[[], object], wait: Callable[[], None] | None = None) -> float:
    """`wait` is for calls that only queue their work."""
    calls = BURST if wait else 1
    samples: list[float] = []
    while len(samples) < 8 or sum(samples[1:]) < SECONDS:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if wait:
            wait()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[1:]) / calls * 1e6

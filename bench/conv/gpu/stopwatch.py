"""The one stopwatch of Rafter and its peers."""

import statistics
import time
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import torch

from .problem import Tensor, device

BURST_SECONDS = 2e-3
LONGEST_BURST = 100
REPLAYS = 5

Call = Callable[[], Tensor]  # queues the work, and returns its output


class CaptureError(Exception):
    """PyTorch cannot go on after a capture that failed."""


def wait() -> None:
    if device() == "cuda":
        torch.cuda.synchronize()


def median_seconds(call: Call) -> tuple[float, Tensor]:
    """The time of a call in a burst of them, and the output that the timed work left."""
    call()
    wait()
    start = time.perf_counter()
    call()
    wait()
    burst = min(int(BURST_SECONDS / (time.perf_counter() - start)) + 1, LONGEST_BURST)
    samples, output = (_replay if device() == "cuda" else _repeat)(call, burst)
    return statistics.median(samples) / burst, output


def _run_burst(call: Call, burst: int) -> Tensor:
    """Each output is dropped before the next call, which can then use the same memory."""
    for _ in range(burst - 1):
        call()
    return call()


def _spoil(output: Tensor) -> None:
    output.fill_(float("nan") if output.is_floating_point() else 0)


def _repeat(call: Call, burst: int) -> tuple[list[float], Tensor]:
    _spoil(call())
    samples = []
    for _ in range(REPLAYS):
        start = time.perf_counter()
        output = _run_burst(call, burst)
        samples.append(time.perf_counter() - start)
    return samples, output


def _capture(call: Call, burst: int, pool: Any) -> tuple[Any, Tensor]:
    """torch.cuda.graph would empty the allocator's cache each time, which is slow."""
    graph = torch.cuda.CUDAGraph()
    try:
        graph.capture_begin(pool=pool, capture_error_mode="relaxed")
        try:
            return graph, _run_burst(call, burst)
        finally:
            graph.capture_end()
    except Exception as error:
        raise CaptureError(str(error)) from error


@cache
def _pool_keeper() -> tuple[Any, Tensor]:
    """A graph that stays, so that all others can use the memory of its pool in turn."""
    torch.ones(1, device="cuda")
    return _capture(lambda: torch.ones(1, device="cuda"), 1, None)


def _replay(call: Call, burst: int) -> tuple[list[float], Tensor]:
    """All replays are queued at once, so that the GPU never waits for the host between events."""
    graph, output = _capture(call, burst, _pool_keeper()[0].pool())
    _spoil(output)
    ends = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for end in ends:
        graph.replay()
        end.record()
    wait()
    return [start.elapsed_time(end) * 1e-3 for start, end in pairwise(ends)], output

"""The least time that the device could take."""

from typing import NamedTuple

import torch

import rafter

from .problem import device, generator
from .stopwatch import median_seconds


class Roof(NamedTuple):
    name: str
    copy_bandwidth: float
    cache_bandwidth: float
    cache_bytes: float
    rate: float

    def seconds(self, moved_bytes: float, operations: float) -> float:
        """A burst repeats one call, so data that fit in the cache stay there."""
        fits = moved_bytes <= self.cache_bytes
        bandwidth = max(self.cache_bandwidth if fits else 0, self.copy_bandwidth)
        return max(moved_bytes / bandwidth, operations / self.rate)

    def __str__(self) -> str:
        return (
            f"{self.name}. The roof: a copy at {self.copy_bandwidth / 1e9:.0f} GB/s, "
            f"{self.cache_bandwidth / 1e9:.0f} GB/s within {self.cache_bytes / 1e6:.0f} MB, "
            f"and {self.rate / 1e12:.3g} TFLOP/s in f32."
        )


def measure_roof() -> Roof:
    roofline = rafter.explain(device="cuda" if device() == "cuda" else None)
    source = torch.rand(1 << 27, generator=generator(), device=device())
    target = torch.empty_like(source)
    # Within a graph, copy_ would be a node of the driver's, and not a kernel.
    seconds, _ = median_seconds(lambda: torch.neg(source, out=target))
    peers = f"PyTorch {torch.__version__}"
    if device() == "cuda":
        peers += f", cuDNN {torch.backends.cudnn.version()}, timed by graph replays"
    else:
        peers += " on the CPU in place of cuDNN, timed by the wall clock"
    return Roof(
        f"{roofline['device']}; {peers}",
        max(2 * source.nbytes / seconds, roofline["global_bandwidth"]),
        roofline["cache_bandwidth"],
        roofline["cache_bytes"],
        roofline["f32_rate"],
    )

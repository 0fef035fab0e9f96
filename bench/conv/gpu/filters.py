"""The image filters, with their data and their results in f64."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import torch

import rafter

from .problem import Operation, Reference, Tensor, Variant, device, generator


@dataclass(frozen=True)
class Filtering:
    width: int
    height: int
    side: int  # of the kernel; odd
    channels: int = 1  # one is in f32, and more are in 8 bits
    is_gaussian: bool = False

    @property
    def is_8_bit(self) -> bool:
        return self.channels > 1

    @property
    def labels(self) -> dict[str, str]:
        samples = {1: "f32", 3: "RGB", 4: "RGBA"}[self.channels]
        return {
            "Image": f"{self.width}x{self.height} {samples}",
            "Kernel": f"{self.side}x{self.side}{' Gaussian' if self.is_gaussian else ''}",
        }

    @property
    def samples(self) -> int:
        return self.width * self.height * self.channels

    @property
    def least_bytes(self) -> float:
        return 2 * self.samples * (1 if self.is_8_bit else 4)

    @property
    def operations(self) -> float:
        return 2 * self.samples * self.side * (2 if self.is_gaussian else self.side)

    @property
    def bell(self) -> Any:
        """A Gaussian kernel is the outer product of this with itself."""
        heights = np.exp(-0.5 * np.linspace(-2.5, 2.5, self.side) ** 2)
        return (heights / heights.sum()).astype(np.float32)

    @cached_property
    def kernel(self) -> Any:
        """Its sum is 1, so that saturation hides no wrong result in 8 bits."""
        if self.is_gaussian:
            return np.outer(self.bell, self.bell)
        weights = np.random.default_rng(0).random((self.side, self.side), np.float32)
        return weights / weights.sum()

    def input(self, nhwc: bool = False) -> Tensor:
        if self.is_8_bit:
            shape = (self.height, self.width, self.channels)
            image = torch.empty(shape, dtype=torch.uint8, device=device())
            return image.random_(generator=generator())
        return torch.randn(self.height, self.width, generator=generator(), device=device())

    def operation(self, variant: Variant) -> Operation:
        return rafter.Filter(self.kernel, config=variant.config)

    def reference(self) -> Reference:
        rows, columns = (
            torch.tensor(np.pad(np.arange(count), self.side // 2, "reflect"), device=device())
            for count in (self.height, self.width)
        )
        padded = self.input().double()[rows][:, columns]
        values, magnitudes = self._correlate(padded), self._correlate(padded.abs())
        return Reference(values, magnitudes, 0.5 if self.is_8_bit else 0)

    def _correlate(self, padded: Tensor) -> Tensor:
        total = padded.new_zeros(self.height, self.width, *padded.shape[2:])
        for y, x in product(range(self.side), repeat=2):
            total.add_(
                padded[y : y + self.height, x : x + self.width], alpha=float(self.kernel[y, x])
            )
        return total

    def interior(self, image: Tensor) -> Tensor:
        """The pixels that no border mode touches."""
        reach = self.side // 2
        return image[reach : self.height - reach, reach : self.width - reach]


TUNED = [
    Filtering(width, height, side)
    for width, height in [(1920, 1080), (4096, 4096)]
    for side in range(3, 16, 2)
]

# Nobody tunes on these, and the shipped tables leave them out.
HELD_OUT = [
    Filtering(1280, 720, 5),
    Filtering(3001, 2003, 9),
    Filtering(1920, 1080, 31),
    Filtering(1920, 1080, 5, channels=3),
    Filtering(3840, 2160, 7, channels=4),
    Filtering(3840, 2160, 11, is_gaussian=True),
]

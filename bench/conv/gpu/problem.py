"""What layers and filters have in common, and the check of their results."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import torch

Level = Literal["auto", "none", "source", "ptx", "cubin"]
Tensor = Any
Operation = Any  # a rafter.Conv2d, SeparableConv2d or Filter


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def generator() -> Any:
    return torch.Generator(device()).manual_seed(0)


@dataclass(frozen=True)
class Variant:
    """One way for Rafter to do a problem."""

    config: str | None = None
    nhwc: bool = False
    tf32: bool = False
    level: Level = "auto"
    runs_per_update: int | None = None

    @property
    def layout(self) -> str:
        return "NHWC" if self.nhwc else "NCHW"


class Reference(NamedTuple):
    """A whole output in f64, and for each value the sum of its terms' magnitudes."""

    values: Tensor
    magnitudes: Tensor
    rounding: float = 0  # what the output's type may add to an error

    def excess(self, output: Tensor, tolerance: float) -> float:
        """The worst error, in units of what is allowed; NaN if the output has one."""
        if output.shape != self.values.shape:
            return float("inf")
        allowed = self.magnitudes * tolerance + (self.rounding or 1e-30)
        return float(((output - self.values).abs_() / allowed).max())

    def by_tiles(self) -> "Reference":
        """For Winograd: any tile of 4x4 outputs lies within 3 of each of them."""
        return self._replace(magnitudes=torch.nn.functional.max_pool2d(self.magnitudes, 7, 1, 3))


class Problem(Protocol):
    """Its data are random, and the same in every process."""

    @property
    def labels(self) -> dict[str, str]:
        """The first cells of its row, by their headings."""

    @property
    def least_bytes(self) -> float: ...

    @property
    def operations(self) -> float:
        """By the definition, where a multiply-add counts as two."""

    def input(self, nhwc: bool = False) -> Tensor: ...

    def operation(self, variant: Variant) -> Operation: ...

    def reference(self) -> Reference: ...

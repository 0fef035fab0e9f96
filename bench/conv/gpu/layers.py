"""The layers of layers.txt, with their data and their results in f64."""

import gzip
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import rafter

from .problem import Operation, Reference, Tensor, Variant, device, generator

LIST = Path(__file__).parents[1] / "layers.txt"


class Stage(NamedTuple):
    """One convolution: a plain layer, or half of a pair."""

    weight: Any
    bias: Any
    stride: int
    groups: int
    padding: int
    has_relu6: bool = False

    def in_rafter(self, variant: Variant) -> Operation:
        return rafter.Conv2d(
            self.weight,
            self.bias,
            stride=self.stride,
            padding=self.padding,
            groups=self.groups,
            activation="relu6" if self.has_relu6 else None,
            tf32=variant.tf32,
            level=variant.level,
            runs_per_update=variant.runs_per_update,
            config=variant.config,
        )

    def after(self, earlier: Reference) -> Reference:
        weight = torch.tensor(self.weight, dtype=torch.float64, device=device())
        steps = (None, self.stride, self.padding, 1, self.groups)
        values = torch.conv2d(earlier.values, weight, *steps)
        magnitudes = torch.conv2d(earlier.magnitudes, weight.abs(), *steps)
        if self.bias is not None:
            bias = torch.tensor(self.bias, device=device())[:, None, None]
            values += bias
            magnitudes += bias.abs()
        return Reference(values.clamp_(0, 6) if self.has_relu6 else values, magnitudes)


@dataclass(frozen=True)
class Layer:
    suite: str
    name: str
    channels: int
    size: int
    filters: int
    kernel: int
    stride: int
    groups: int
    pointwise_filters: int
    padding: int
    batch: int = 1
    sparsity: float = 0  # the share of the weights, the smallest, that are zero
    blank_share: float = 0  # of the input's rows, the last, which are zero
    pattern: Path | None = None  # of the weights that are not zero

    @property
    def is_depthwise(self) -> bool:
        return self.groups == self.channels and not self.pointwise_filters

    @property
    def labels(self) -> dict[str, str]:
        shape = f"{self.channels}×{self.size}², {self.kernel}×{self.kernel}"
        shape += f"/{self.stride}" if self.stride > 1 else ""
        shape += "" if self.is_depthwise else f" → {self.pointwise_filters or self.filters}"
        shape += f", {self.sparsity:.0%} zeros" if self.sparsity else ""
        return {"Layer": self.name, "Shape": shape, "Batch": str(self.batch)}

    @property
    def output_pixels(self) -> int:
        side = (self.size + 2 * self.padding - self.kernel) // self.stride + 1
        return self.batch * side * side

    @property
    def weight_count(self) -> int:
        terms = self.channels // self.groups * self.kernel**2
        return self.filters * (terms + self.pointwise_filters)

    @property
    def least_bytes(self) -> float:
        # A stride beyond the kernel leaves rows of the input unread.
        inputs = self.batch * self.channels * self.size**2 * min(self.kernel / self.stride, 1)
        outputs = self.output_pixels * (self.pointwise_filters or self.filters)
        return 4 * (inputs + outputs + self.weight_count)

    @property
    def operations(self) -> float:
        return 2 * self.output_pixels * self.weight_count

    @cached_property
    def stages(self) -> list[Stage]:
        """A pair has MobileNetV2's biases and ReLU6, and a plain layer has neither."""
        random = np.random.default_rng(0)

        def draw(*shape: int) -> Any:
            values = random.standard_normal(shape, np.float32) / float(np.prod(shape[1:])) ** 0.5
            if self.pattern:
                values *= _read_pattern(self.pattern, values.shape)
            elif self.sparsity:
                values[abs(values) < np.quantile(abs(values), self.sparsity)] = 0
            return values

        weight = draw(self.filters, self.channels // self.groups, self.kernel, self.kernel)
        if not self.pointwise_filters:
            return [Stage(weight, None, self.stride, self.groups, self.padding)]
        projection = draw(self.pointwise_filters, self.filters, 1, 1)
        return [
            Stage(
                weight, draw(self.filters), self.stride, self.groups, self.padding, has_relu6=True
            ),
            Stage(projection, draw(self.pointwise_filters), 1, 1, 0),
        ]

    @property
    def bare_stages(self) -> list[Stage]:
        return [stage._replace(bias=None, has_relu6=False) for stage in self.stages]

    def input(self, nhwc: bool = False) -> Tensor:
        """Wide enough for some sums to pass 6."""
        shape = (self.batch, self.channels, self.size, self.size)
        x = torch.empty(shape, device=device()).normal_(0, 3, generator=generator())
        x[:, :, round(self.size * (1 - self.blank_share)) :] = 0
        return x.contiguous(memory_format=torch.channels_last) if nhwc else x

    def operation(self, variant: Variant) -> Operation:
        if not self.pointwise_filters:
            return self.stages[0].in_rafter(variant)
        depthwise, pointwise = (
            stage.in_rafter(Variant(tf32=variant.tf32)) for stage in self.stages
        )
        return rafter.SeparableConv2d(depthwise, pointwise, config=variant.config)

    def reference(self, stages: list[Stage] | None = None) -> Reference:
        x = self.input().double()
        result = Reference(x, x.abs())
        for stage in stages or self.stages:
            result = stage.after(result)
        return result


def read_layers() -> list[Layer]:
    lines = (line.partition("#")[0].split() for line in LIST.read_text().splitlines())
    layers = []
    for suite, name, *words in filter(None, lines):
        channels, size, filters, kernel, stride, groups, pointwise, *rest = map(int, words)
        shape = channels, size, filters, kernel, stride, groups, pointwise, [*rest, kernel // 2][0]
        layers.append(Layer(suite, name, *shape, sparsity=0.9 * (suite == "pruned")))
    return layers


def _read_smtx(path: Path) -> list[Any]:
    """The size, the rows' offsets and the columns."""
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        return [np.array(line.replace(",", " ").split(), int) for line in lines]


def _read_pattern(path: Path, shape: tuple[int, ...]) -> Any:
    """Its columns go by tap, and then by channel."""
    (rows, terms, _), offsets, columns = _read_smtx(path)
    mask = np.zeros((rows, terms), np.float32)
    mask[np.repeat(range(rows), np.diff(offsets)), columns] = 1
    return mask.reshape(rows, *shape[2:], shape[1]).transpose(0, 3, 1, 2)


def layer_of_pattern(path: Path) -> Layer:
    """From a file of ResNet-50 in the Deep Learning Matrix Collection, under its own name."""
    found = re.match(r"rn50_(\w)\w+_([\d.]+)_bottleneck_(\d)_block_group(\d)", path.name)
    if not found:
        raise SystemExit(f"bench: {path} is not named as a bottleneck layer of ResNet-50")
    method, share, place, group = found.groups()
    filters, terms, non_zeros = map(int, _read_smtx(path)[0])
    kernel = 3 if place == "2" else 1
    numbers = terms // kernel**2, 112 >> int(group), filters, kernel, 1, 1, 0, kernel // 2
    name = f"dlmc-{method}{share}-{group}.{place}"
    return Layer("real", name, *numbers, sparsity=1 - non_zeros / filters / terms, pattern=path)

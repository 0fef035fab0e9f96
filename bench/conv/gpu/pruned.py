"""The rows of pruned layers: with weights that stay, with weights that change, and by sparsity."""

import math
import os
import statistics
import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch

from .comparisons import layer_peers
from .layers import Layer
from .problem import Tensor, Variant
from .stopwatch import Call, median_seconds, wait
from .trial import TOLERANCE, Timing, Trial, fastest

RUNS_PER_UPDATE = 100
UPDATES = 7
STATIC = [Variant(), Variant(nhwc=True)]
DYNAMIC = [Variant(runs_per_update=RUNS_PER_UPDATE)]
LEVELS = [
    Variant("algorithm=constants", level="source"),
    Variant("algorithm=constants", level="ptx"),
    Variant("algorithm=constants", level="cubin"),
]
BY_ALGORITHM = {
    "Planned": Variant(),
    **{
        name: Variant(f"algorithm={name}")
        for name in ("gemm", "winograd4", "fused-winograd4", "sparse", "constants", "sparse-im2col")
    },
}


def _cusparse_ways(layer: Layer) -> Iterator[tuple[str, Call]]:
    """One im2col of all images, by a strided copy, and one product, left in its own order."""
    x, side = layer.input(), layer.kernel
    matrix = torch.tensor(layer.stages[0].weight, device=x.device).flatten(1).to_sparse_csr()
    indices = (matrix.crow_indices().int(), matrix.col_indices().int())
    matrix = torch.sparse_csr_tensor(*indices, matrix.values(), matrix.shape)
    pad = partial(torch.nn.functional.pad, pad=[layer.padding] * 4) if layer.padding else None

    def run() -> Tensor:
        windows = (pad(x) if pad else x).unfold(2, side, 1).unfold(3, side, 1)
        patches = windows.permute(1, 4, 5, 0, 2, 3).reshape(matrix.shape[1], -1)
        y = torch.sparse.mm(matrix, patches)
        return y.view(layer.filters, layer.batch, *windows.shape[2:4]).transpose(0, 1)

    yield "CSR", run


def static(trial: Trial[Layer], variants: list[Variant]) -> None:
    row = trial.row
    ours = fastest(trial.show(f"Rafter {each.layout}", trial.rafter(each)) for each in variants)
    if trial.settings.has_peers:
        rival, rival_tf32 = layer_peers(trial)
        cusparse = trial.show(
            "cuSPARSE", trial.peer(_cusparse_ways(trial.problem), trial.reference)
        )
        row.add_ratio("Over cuDNN", rival.seconds / ours.seconds)
        row.add_ratio("Over TF32", rival_tf32.seconds / ours.seconds)
        row.add_ratio("Over cuSPARSE", cusparse.seconds / ours.seconds)
    row.cells["Level"] = ours.summary.get("level", "-")
    row.cells["Configuration"] = ours.configuration


def _time_updates(trial: Trial[Layer], variant: Variant) -> tuple[float, float]:
    """By the wall clock: an update alone, and a run's share of one with the runs that follow it."""
    layer = trial.problem
    x, weight = layer.input(), layer.stages[0].weight
    operation = layer.operation(variant)
    y = operation(x)
    updates, rounds = [], []
    for scale in np.linspace(2, 1, UPDATES, dtype=np.float32):
        new = weight * scale
        wait()
        start = time.perf_counter()
        operation.set_weights(new)
        updates.append(time.perf_counter() - start)
        for _ in range(RUNS_PER_UPDATE):
            operation(x, out=y)
        wait()
        rounds.append(time.perf_counter() - start)
    if not trial.reference.by_tiles().excess(y, TOLERANCE) <= 1:
        trial.row.fail("the result is wrong after an update")
    return statistics.median(updates), statistics.median(rounds) / RUNS_PER_UPDATE


def dynamic(trial: Trial[Layer], variants: list[Variant]) -> None:
    row = trial.row
    ours = trial.show("A run", trial.rafter(variants[0]))
    update, wall = _time_updates(trial, variants[0])
    total = trial.show("With updates", Timing(ours.seconds + update / RUNS_PER_UPDATE))
    row.add_number("An update, ms", update * 1e3)
    row.add_number("From Python, without a graph, µs", wall * 1e6)
    if trial.settings.has_peers:
        rival, _ = layer_peers(trial)
        row.add_ratio("Over cuDNN", rival.seconds / total.seconds)
        row.groups += ["cuDNN over 50 µs"] * (rival.seconds > 50e-6)
    row.cells["Level"] = ours.summary.get("level", "-")
    row.cells["Configuration"] = ours.configuration


def by_level(trial: Trial[Layer], variants: list[Variant]) -> None:
    """Each with an empty cache. The update prunes half of the weights that are left."""
    layer, row = trial.problem, trial.row
    x, weight = layer.input(), layer.stages[0].weight
    halved = np.where(abs(weight) < np.median(abs(weight[weight != 0])), 0, weight)
    row.cells["Non-zeros"] = str(np.count_nonzero(weight))
    with TemporaryDirectory() as folder, patch.dict(os.environ, RAFTER_HOME=folder):
        timing = trial.show("A run", trial.rafter(variants[0]))
        row.add_number("First plan, s", timing.planning_seconds)
        operation = layer.operation(variants[0])
        y = operation(x)
        start = time.perf_counter()
        operation.set_weights(halved)
        row.add_number("An update, ms", (time.perf_counter() - start) * 1e3)
        trial.show("A run after it", Timing(median_seconds(lambda: operation(x, out=y))[0]))
        row.cells["Level reached"] = operation.summary(x)["level"]


def blanks(trial: Trial[Layer], variants: list[Variant]) -> None:
    without, with_it = (trial.rafter(variant) for variant in variants)
    trial.show("Without", without)
    trial.show("Skipping", with_it)
    trial.row.add_ratio("Gain", without.seconds / with_it.seconds)


def by_algorithm(trial: Trial[Layer], variants: list[Variant]) -> None:
    timings = {
        name: trial.show(name, trial.rafter(variant) if variant in variants else Timing())
        for name, variant in BY_ALGORITHM.items()
    }
    planned = timings["Planned"]
    best = fastest(timings.values()).seconds or math.nan
    trial.row.add_ratio("Planned / best", planned.seconds / best)
    trial.row.cells["Its algorithm"] = planned.configuration.split()[0].partition("=")[2]

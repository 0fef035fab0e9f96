#!/usr/bin/python3
"""Times A @ x through Python, beside each library's own sparse product. Prints Markdown."""

import argparse
import importlib
import importlib.util
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from call_times import median_us
from run import heading
from scipy import sparse

import rafter

TOLERANCE = 1e-5


class Library(NamedTuple):
    name: str
    matrix: Callable[[Any], Any]
    array: Callable[[Any], Any]
    to_host: Callable[[Any], Any]
    wait: Callable[[], None] | None  # None on the host


def pytorch(torch: Any) -> Library:
    array = partial(torch.tensor, device="cuda")

    def matrix(csr: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            parts = map(array, (csr.indptr, csr.indices, csr.data))
            return torch.sparse_csr_tensor(*parts, csr.shape)

    return Library("PyTorch", matrix, array, lambda y: y.cpu().numpy(), torch.cuda.synchronize)


def libraries(backend: str) -> list[Library]:
    found = [Library("NumPy, SciPy", sparse.csr_matrix, np.array, np.asarray, None)]
    if backend == "cuda" and importlib.util.find_spec("torch"):
        found.append(pytorch(importlib.import_module("torch")))
    if backend == "cuda" and importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        matrix = importlib.import_module("cupyx.scipy.sparse").csr_matrix
        found.append(
            Library("CuPy", matrix, cupy.array, cupy.asnumpy, cupy.cuda.Device().synchronize)
        )
    return found


def stencil(side: int, random: np.random.Generator) -> Any:
    """Seven points on a cube, with random values."""
    points = np.arange(side**3, dtype=np.int32)
    steps = np.array([-(side**2), -side, -1, 0, 1, side, side**2], np.int32)
    z, y, x = np.unravel_index(points, (side,) * 3)
    last = side - 1
    inside = np.stack([z > 0, y > 0, x > 0, x >= 0, x < last, y < last, z < last], axis=1)
    columns = (points[:, None] + steps)[inside]
    offsets = np.r_[0, inside.sum(axis=1).cumsum()]
    values = random.random(len(columns), np.float32)
    return sparse.csr_matrix((values, columns, offsets), (len(points),) * 2)


def compare(library: Library, csr: Any, host_x: Any) -> str:
    theirs, x = library.matrix(csr), library.array(host_x)
    rafter.SparseMatrix(theirs).close()  # brings its programs into the cache
    start = time.perf_counter()
    ours = rafter.SparseMatrix(theirs)
    planning_us = (time.perf_counter() - start) * 1e6
    y = ours @ x
    if not np.allclose(library.to_host(y), library.to_host(theirs @ x), TOLERANCE, 0):
        raise SystemExit(f"the product differs from that of {library.name}")
    peer, new, in_place = (
        median_us(call, library.wait)
        for call in (lambda: theirs @ x, lambda: ours @ x, lambda: ours.dot(x, y))
    )
    repaid = f"{planning_us / (peer - new):,.0f}" if new < peer else "never"
    times = f"{peer:.1f} | {new:.1f} | {peer / new:.2f} | {in_place:.1f}"
    return f"{times} | {planning_us / 1e3:.1f} | {repaid}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", type=int, nargs="*", default=[20, 128], help="of the cubes")
    sides = parser.parse_args().sides
    [device] = [device for device in rafter.devices() if device["chosen"]]
    found = libraries(device["backend"])
    heading(
        f"A @ x in f32 through Python, on {device['name']} ({device['backend']})",
        *("Matrix", "Entries", "Arrays", "Its own, µs", "Rafter, µs", "Ratio", "In place, µs"),
        *("Planning, ms", "Runs to repay"),
    )
    random = np.random.default_rng(0)
    for side in sides:
        csr = stencil(side, random)
        x = random.random(csr.shape[1], np.float32)
        for library in found:
            row = compare(library, csr, x)
            print(f"| 7-point, {side}³ | {csr.nnz:,} | {library.name} | {row} |", flush=True)


if __name__ == "__main__":
    main()

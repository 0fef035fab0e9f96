#!/usr/bin/env python3
"""Tunes CLBlast's SGEMM and Rafter's example GEMM on the same device, and prints both times."""

import argparse
import json
import math
import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]

Parameters = tuple[tuple[str, int], ...]

VALUES = {
    "GEMMK": [0, 1],
    "MWG": [32, 64, 128, 256],
    "NWG": [32, 64, 128, 256],
    "KWG": [1, 8, 16, 32],
    "MDIMC": [4, 8, 16, 32],
    "NDIMC": [4, 8, 16, 32],
    "MDIMA": [4, 8, 16, 32],
    "NDIMB": [4, 8, 16, 32],
    "KWI": [1, 2, 4, 8],
    "VWM": [1, 2, 4, 8],
    "VWN": [1, 2, 4, 8],
    "STRM": [0, 1],
    "STRN": [0, 1],
    "SA": [0, 1],
    "SB": [0, 1],
    "KREG": [1, 2, 4, 8],
}


def is_valid(parameters: Parameters) -> bool:
    """The divisibility that CLBlast's kernel assumes."""
    p = dict(parameters)
    group = p["MDIMC"] * p["NDIMC"]
    if p["GEMMK"]:
        fits = p["KWG"] == 1 and not p["SA"] and not p["SB"] and p["KREG"] % p["VWN"] == 0
        fits = fits and p["MDIMA"] == p["MDIMC"] and p["NDIMB"] == p["NDIMC"]
    else:
        fits = p["KREG"] == 1 and all(
            group >= p[loaders] and p["KWG"] % (group // p[loaders]) == 0
            for loaders in ("MDIMA", "NDIMB")
        )
    return (
        fits
        and p["KWG"] % p["KWI"] == 0
        and p["MWG"] * p["NWG"] <= 128 * group
        and all(p["MWG"] % (p[items] * p["VWM"]) == 0 for items in ("MDIMC", "MDIMA"))
        and all(p["NWG"] % (p[items] * p["VWN"]) == 0 for items in ("NDIMC", "NDIMB"))
    )


def starts() -> Iterator[Parameters]:
    """Both of CLBlast's kernels, in the shapes that win on recent GPUs."""
    for m, n, x, y in [
        (128, 128, 16, 16),
        (128, 128, 16, 8),
        (128, 128, 8, 16),
        (128, 64, 16, 8),
        (64, 128, 8, 16),
        (64, 64, 8, 8),
        (256, 128, 16, 16),
        (128, 64, 8, 8),
    ]:
        for depth, unroll, strided in [(32, 2, 0), (32, 8, 1), (16, 8, 1)]:
            row = [0, m, n, depth, x, y, 16, 16, unroll, 4, 4, strided, strided, 1, 1, 1]
            yield tuple(zip(VALUES, row, strict=True))
        yield tuple(zip(VALUES, [1, m, n, 1, x, y, x, y, 1, 4, 4, 0, 0, 0, 0, 4], strict=True))


def neighbours(centre: Parameters) -> Iterator[Parameters]:
    for name, values in VALUES.items():
        for value in values:
            yield tuple({**dict(centre), name: value}.items())


def as_text(parameters: Parameters) -> str:
    return " ".join(f"{name}={value}" for name, value in parameters)


def run_peer(build: Path, side: int, batch: Iterable[Parameters], *flags: str) -> list[str]:
    lines = "".join(as_text(parameters) + "\n" for parameters in batch)
    command = [str(build / "bench/clblast_peer"), str(side), *flags]
    return subprocess.run(command, input=lines, capture_output=True, text=True).stdout.splitlines()


def measure(build: Path, side: int, batch: list[Parameters]) -> dict[Parameters, list[float]]:
    """Parallel builds fill the driver's cache; then one process times them all."""
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        for core in range(min(cores, len(batch))):
            pool.submit(run_peer, build, side, batch[core::cores], "--build-only")
    times: dict[Parameters, list[float]] = {}
    while len(times) < len(batch):
        left = batch[len(times) :]
        answers = [*run_peer(build, side, left), "inf inf"]  # the last is for one that crashed
        for parameters, answer in zip(left, answers, strict=False):
            times[parameters] = [float(word) for word in answer.split()]
    return times


def tune_clblast(build: Path, side: int, budget: float) -> list[Parameters]:
    """Climbs from the best so far. Returns all that ran, from the fastest on."""
    end = time.monotonic() + budget
    times = measure(build, side, [(), *filter(is_valid, starts())])
    while True:
        ranked = sorted((p for p in times if p), key=lambda p: times[p][1])
        untried = (n for p in ranked for n in neighbours(p) if is_valid(n) and n not in times)
        batch = list(dict.fromkeys(untried))[:32]
        if time.monotonic() > end or not batch:
            return [p for p in ranked if math.isfinite(times[p][1])]
        times |= measure(build, side, batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--budget", type=float, default=90, help="seconds to tune CLBlast")
    parser.add_argument("--sides", type=int, nargs="+", default=[2048, 4096])
    given = parser.parse_args()

    ranked = tune_clblast(given.build, given.sides[0], given.budget)
    print(f"CLBlast: {len(ranked)} configurations ran; the best is {as_text(ranked[0])}\n")
    print("| Side | Rafter | CLBlast as shipped | Tuned, row-major | Tuned, best layout | Ratio |")
    print("|---|---|---|---|---|---|")
    for side in given.sides:
        times = measure(given.build, side, [(), *ranked[:40]])
        plain, best = (min(pair[layout] for pair in times.values()) for layout in (0, 1))
        command = [given.build / "rafter", "tune", "kernel", ROOT / "examples/kernels/gemm.json"]
        command += [f"--size=M={side},N={side},K={side}", "--trials=40", "--json"]
        ours = json.loads(subprocess.check_output(command))["seconds"] * 1e3
        cells = " | ".join(f"{ms:.3g}" for ms in (ours, times[()][1], plain, best))
        print(f"| {side} | {cells} | {best / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()

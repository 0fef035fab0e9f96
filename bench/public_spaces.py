#!/usr/bin/env python3
"""Replays recorded tuning spaces with Rafter and with Kernel Tuner, and prints Markdown.

Needs `pip install kernel_tuner==1.5.0`. A score is the optimum's time over the best time found,
averaged over seeds. Every distinct configuration tried is one evaluation, whether or not it fails.
"""

import argparse
import contextlib
import csv
import gzip
import json
import math
import random
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import kernel_tuner
import numpy
from constraint import FunctionConstraint

BUDGETS = (50, 100)
# Kernel Tuner's best three on these spaces, and its Bayesian optimisation, with default options.
STRATEGIES = ["adaptive_tabu_greywolf", "genetic_algorithm", "hybrid_vndx", "bayes_opt"]


class Space:
    """A recording, in which a failed configuration takes forever."""

    def __init__(self, path: Path, scratch: Path) -> None:
        with gzip.open(path, "rt") as file:
            header, *rows = filter(None, csv.reader(file))
        self.path = path
        self.name = path.name.removesuffix(".csv.gz")
        self.names = header[:-1]
        self.times = {tuple(map(int, row[:-1])): float(row[-1] or math.inf) for row in rows}
        columns = zip(self.names, zip(*self.times, strict=True), strict=True)
        self.parameters = {name: sorted(set(column)) for name, column in columns}
        self.cache = scratch / f"{self.name}.json"
        self.write_cache()

    def write_cache(self) -> None:
        """Writes the file that Kernel Tuner's simulation mode reads.

        Failures get the slowest time: bayes_opt would fit them as 1.8e308 ms, and do much worse.
        """
        slowest = max(filter(math.isfinite, self.times.values()))
        entries = {
            ",".join(map(str, values)): dict(zip(self.names, values, strict=True))
            | {"time": min(time, slowest)}
            for values, time in self.times.items()
        }
        header = {"device_name": "", "kernel_name": self.name, "tune_params_keys": self.names}
        self.cache.write_text(json.dumps(header | {"cache": entries}))


# The best time found in a space, given a number of evaluations and a seed.
Search = Callable[[Space, int, int], float]


def rafter(replay: Path, batch: int, space: Space, evaluations: int, seed: int) -> float:
    options = [f"--evaluations={evaluations}", f"--seed={seed}", f"--batch={batch}"]
    return float(subprocess.check_output([replay, space.path, *options]).split()[-1])


def random_search(space: Space, evaluations: int, seed: int) -> float:
    return min(random.Random(seed).sample(list(space.times.values()), evaluations))


def peer(strategy: str, space: Space, evaluations: int, seed: int) -> float:
    random.seed(seed)
    numpy.random.seed(seed)
    with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
        results, _ = kernel_tuner.tune_kernel(
            space.name,
            f"__global__ void {space.name}() {{}}",
            problem_size=1,
            arguments=[],
            tune_params=space.parameters,
            restrictions=[FunctionConstraint(lambda *values: values in space.times)],
            strategy=strategy,
            strategy_options={"max_fevals": evaluations},
            cache=space.cache,
            simulation_mode=True,
            quiet=True,
            seed=seed,
        )
    tried = dict.fromkeys(tuple(result[name] for name in space.names) for result in results)
    return min([space.times[values] for values in tried if values in space.times][:evaluations])


def scores(search: Search, space: Space, seeds: range) -> list[float]:
    optimum = min(space.times.values())
    return [mean(optimum / search(space, budget, seed) for seed in seeds) for budget in BUDGETS]


def print_row(name: str, cells: list[list[float]]) -> None:
    texts = (" / ".join(f"{score:.3f}" for score in cell) for cell in cells)
    print("|", " | ".join([name, *texts]), "|", flush=True)


def print_table(spaces: list[Space], columns: dict[str, tuple[Search, range]]) -> None:
    print("Optimum over best found, after {} / {} evaluations.\n".format(*BUDGETS))
    titles = (f"{name} ({len(seeds)} seeds)" for name, (_, seeds) in columns.items())
    print("|", " | ".join(["Space", *titles]), "|")
    print("|---" * (1 + len(columns)) + "|")
    rows = []
    for space in spaces:
        rows.append([scores(search, space, seeds) for search, seeds in columns.values()])
        print_row(space.name, rows[-1])
    print_row("**Mean**", numpy.mean(rows, axis=0).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", type=Path, help="a folder of *.csv.gz")
    parser.add_argument("--replay", type=Path, default=Path("build/bench/replay"))
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--peer-seeds", type=int, default=20, help="Kernel Tuner is slower")
    parser.add_argument("--strategies", nargs="*", default=STRATEGIES, help="Kernel Tuner's")
    options = parser.parse_args()
    paths = sorted(options.spaces.glob("*.csv.gz"))
    if not paths:
        parser.error(f"{options.spaces} holds no *.csv.gz")

    seeds = range(options.first_seed, options.first_seed + options.seeds)
    peer_seeds = range(options.first_seed, options.first_seed + options.peer_seeds)
    columns: dict[str, tuple[Search, range]] = {
        "Rafter": (partial(rafter, options.replay, 1), seeds),
        "Rafter, batches of 8": (partial(rafter, options.replay, 8), seeds),
        "Random": (random_search, seeds),
    }
    columns |= {name: (partial(peer, name), peer_seeds) for name in options.strategies}
    with tempfile.TemporaryDirectory() as scratch:
        print_table([Space(path, Path(scratch)) for path in paths], columns)


if __name__ == "__main__":
    main()

"""Counts the loads from global memory that plans make, by running them under ncu."""

import csv
import os
import pickle
import shutil
import subprocess
import sys
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from .problem import Problem, Variant
from .stopwatch import wait
from .trial import Timing

METRICS = {
    "sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
}
PATIENCE = 90  # seconds

Plans = list[tuple[Problem, Variant]]


def _run_each_once(plans: Plans) -> None:
    for problem, variant in plans:
        operation, x = problem.operation(variant), problem.input(variant.nhwc)
        y = operation(x)
        wait()
        torch.cuda.profiler.start()
        operation(x, out=y)
        wait()
        torch.cuda.profiler.stop()


def _parse(log: str) -> list[dict[str, float]]:
    launches: dict[str, dict[str, float]] = {}
    names = {metric: name for name, metric in METRICS.items()}
    for line in csv.DictReader(line for line in log.splitlines() if line.startswith('"')):
        count = float(line["Metric Value"].replace(",", ""))
        launches.setdefault(line["ID"], {})[names[line["Metric Name"]]] = count
    return list(launches.values())


def _profile(plans: Plans) -> str:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    ncu = shutil.which("ncu") or toolkit / "bin/ncu"
    options = "--csv --print-units base --clock-control none --profile-from-start off"
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    with TemporaryDirectory() as folder:
        listed = Path(folder, "plans")
        listed.write_bytes(pickle.dumps(plans))
        command = [ncu, *options.split(), "--metrics", ",".join(METRICS.values())]
        done = subprocess.run(
            [*command, sys.executable, "-m", __name__, listed],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
        )
    if done.returncode:
        raise RuntimeError(f"ncu failed:\n{done.stdout}")
    return done.stdout


def count_loads(timed: list[tuple[Problem, Timing]]) -> list[dict[str, float]]:
    """For each plan, the counts of one run by the names in METRICS."""
    log = _profile([(problem, timing.variant) for problem, timing in timed])
    launches = _parse(log)
    ends = [0, *accumulate(timing.summary["launches"] for _, timing in timed)]
    if len(launches) != ends[-1]:
        raise RuntimeError(f"ncu counted {len(launches)} launches, not {ends[-1]}:\n{log}")
    return [
        {name: sum(launch[name] for launch in launches[start:end]) for name in METRICS}
        for start, end in pairwise(ends)
    ]


if __name__ == "__main__":
    _run_each_once(pickle.loads(Path(sys.argv[1]).read_bytes()))

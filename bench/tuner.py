#!/usr/bin/env python3
"""The tuner's benchmarks on Rafter's own spaces, as Markdown.

`steps` and `record` run on $RAFTER_DEVICE or the best device. `judge` needs none: it replays the
recordings in bench/spaces, which `record` replaces.
"""

import argparse
import gzip
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
SPACES = ROOT / "bench/spaces"

# The tutorial's steps. Each adds to the settings before it.
STEPS = {
    "transpose": [
        "STAGE=0",
        "STAGE=1 TILE_ROWS=32 GROUP=1024",
        "PAD=1",
        "GROUP=256",
        "VECTOR=4 TILE_COLUMNS=64",
    ],
    "stencil": ["FUSE=0", "FUSE=1", "VECTOR=4", "ROWS=4"],
    "gemm": [
        "STAGE=0",
        "STAGE=1 DEPTH=16",
        "WORK_X=4 WORK_Y=4",
        "VECTOR=4",
        "WORK_X=8 WORK_Y=8",
    ],
}

# Each space, and another problem of its kind that nothing was developed on.
HELD_OUT_SIZES = {
    "transpose": "ROWS=2048,COLUMNS=12000",
    "stencil": "WIDTH=3000,HEIGHT=8000",
    "gemm": "M=6144,N=1024,K=1024",
}
HELD_OUT_SAMPLE = "--sample=208"

# The detector has millions of configurations, at seconds a build.
DETECTOR_PART = (
    "--only=span=64 solo=32,100,200 rows=8,16,32 group=64,128,256 registers=0,64 team=8,32 "
    "finish=64 "
    "global_queue=0,256,1024 persistent=0"
)


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def spec_of(name: str) -> Path:
    return ROOT / f"examples/kernels/{name}.json"


def subjects(photos: Path) -> dict[str, tuple[list[str], list[str]]]:
    """For each recording, the options that name its problem, and those that choose its rows."""
    found = {}
    for name, sizes in HELD_OUT_SIZES.items():
        spec = f"--spec={spec_of(name)}"
        found[name] = ([spec], list[str]())
        found[f"{name}-held"] = ([spec, f"--size={sizes}"], [HELD_OUT_SAMPLE])
    for name, photo, sample in [
        ("detect", "solvay_1920x1080.jpg", "--sample=1024"),
        ("detect-held", "macbeth.jpg", HELD_OUT_SAMPLE),
    ]:
        problem = ["--cascade=frontalface_default", f"--photo={photos / photo}"]
        found[name] = (problem, [DETECTOR_PART, sample])
    return found


def print_step(build: Path, name: str, label: str, *options: str) -> None:
    text = output(build / "rafter", "explain", "kernel", spec_of(name), "--json", *options)
    step: dict[str, Any] = json.loads(text)
    ceiling = step["nearest_ceiling"]["name"] if step["nearest_ceiling"] else ""
    time = f"{step['seconds'] * 1e6:.1f} | {step['share_of_roof']:.0%}"
    print(f"| {label} | {time} | {ceiling} | {step['next_step']} |", flush=True)


def steps(build: Path) -> None:
    for name, changes in STEPS.items():
        print(f"\n| {name} | µs | Of the roof | Ceiling | Next |\n|---|---|---|---|---|")
        defaults = json.loads(spec_of(name).read_text())["ConfigurationSpace"]["TuningParameters"]
        settings = [f"{p['Name']}={p.get('Default', json.loads(p['Values'])[0])}" for p in defaults]
        for change in changes:
            settings.append(change)
            print_step(build, name, change, f"--config={' '.join(settings)}")
        text = output(build / "rafter", "tune", "kernel", spec_of(name), "--trials=40", "--json")
        print_step(build, name, json.loads(text)["configuration"])


def record(build: Path, photos: Path, names: list[str]) -> None:
    output(build / "rafter", "explain")
    export = output(build / "rafter", "db", "export").splitlines()
    device = json.loads(output(build / "rafter", "explain", "--json"))["device"]
    [roofline] = [line for line in export if '"roofline"' in line and device in line]
    (SPACES / "h100.jsonl").write_text(roofline + "\n")
    for name, (problem, rows) in subjects(photos).items():
        if not names or name in names:
            text = output(build / "bench/record", *problem, *rows)
            (SPACES / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def judge(build: Path, photos: Path, seeds: int) -> None:
    columns = ["Space", "Configurations", "Median error", "Rank correlation"]
    columns += ["Trials", "By trial 40", "Trials, no model", "By trial 40"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for name, (problem, _) in subjects(photos).items():
        files = [SPACES / f"{name}.csv.gz", SPACES / "h100.jsonl"]
        cells = output(build / "bench/judge_model", *files, *problem, f"--seeds={seeds}")
        print(f"| {name} {cells}", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["steps", "record", "judge"])
    parser.add_argument("--photos", type=Path, default=Path(), help="see docs/benchmarks.md")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--only", nargs="*", default=[], help="the recordings to make")
    given = parser.parse_args()
    if given.suite == "steps":
        steps(given.build)
    elif given.suite == "record":
        record(given.build, given.photos, given.only)
    else:
        judge(given.build, given.photos, given.seeds)


if __name__ == "__main__":
    main()

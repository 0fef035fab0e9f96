#!/usr/bin/python3
"""What Python adds to the smallest planned calls, and whole frames beside cv2. Prints Markdown."""

import argparse
import importlib.util
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from run import SOLVAY, cascade_file, heading

import rafter

ROOT = Path(__file__).parents[1]
SPEC = ROOT / "examples/kernels/transpose.json"
SIDE, BURST, ROUNDS = 32, 64, 3  # the first two as in bench_calls.c


class Library(NamedTuple):
    name: str
    array: Callable[[Any], Any]
    wait: Callable[[], None] | None  # None on the host


def libraries() -> list[Library]:
    found = [Library("NumPy", np.array, None)]
    if not any(device["chosen"] and device["backend"] == "cuda" for device in rafter.devices()):
        return found
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        wait = torch.cuda.current_stream().synchronize
        found.append(Library("PyTorch", partial(torch.tensor, device="cuda"), wait))
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        found.append(Library("CuPy", cupy.array, cupy.cuda.get_current_stream().synchronize))
    return found


def median_us(call: Callable[[], object]) -> float:
    """As measure.c times C."""
    call()
    samples: list[float] = []
    end = time.perf_counter() + 0.5
    while len(samples) < 7 or (time.perf_counter() < end and len(samples) < 2001):
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples) * 1e6


def time_kernel(kernel: rafter.Kernel, library: Library) -> float:
    out, source = (library.array(np.zeros((SIDE, SIDE), np.float32)) for _ in range(2))
    wait = library.wait
    if not wait:
        return median_us(partial(kernel, out, source))

    def burst() -> None:
        for _ in range(BURST):
            kernel(out, source)
        wait()

    return median_us(burst) / BURST


def compare_calls(faces: rafter.CascadeClassifier, program: Path) -> None:
    """Each side's best median of a few rounds, taken in turns."""
    [chosen] = [device["index"] for device in rafter.devices() if device["chosen"]]
    kernel = rafter.Kernel(SPEC, sizes={"ROWS": SIDE, "COLUMNS": SIDE}, device=chosen)
    rounds: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for _ in range(ROUNDS):
        in_c = list(map(float, subprocess.check_output([program, SPEC]).split()))
        for library in libraries():
            image = library.array(np.zeros((SIDE, SIDE), np.uint8))
            times = median_us(partial(faces.detectMultiScale, image)), time_kernel(kernel, library)
            on_device = library.wait is not None
            for call, c, python in zip(
                ["Detect", "Kernel"], in_c[on_device::2], times, strict=True
            ):
                rounds.setdefault((call, library.name), []).append((c, python))
    heading("The smallest calls, µs", "Call", "Arrays", "C", "Python", "Added")
    for (call, name), pairs in sorted(rounds.items()):
        c, python = map(min, zip(*pairs, strict=True))
        print(f"| {call} | {name} | {c:.1f} | {python:.1f} | {python - c:.1f} |")


def compare_frames(faces: rafter.CascadeClassifier, photos: Path) -> None:
    peer = cv2.CascadeClassifier(str(cascade_file("frontalface_default")))
    heading("Whole frames, ms", "Photo", "Pixels", "cv2", *(one.name for one in libraries()))
    for name in (SOLVAY, "smith.jpg", "women_on_phones.jpg"):
        bgr = cv2.imread(str(photos / name))
        for form, pixels in (("grey", cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)), ("BGR", bgr)):
            expected = sorted(peer.detectMultiScale(pixels).tolist())
            times = [median_us(partial(peer.detectMultiScale, pixels))]
            for library in libraries():
                call = partial(faces.detectMultiScale, library.array(pixels))
                if sorted(call().tolist()) != expected:
                    raise SystemExit(f"{name}: the boxes differ from cv2's")
                times.append(median_us(call))
            print(f"| {name} | {form} | {' | '.join(f'{us / 1e3:.3f}' for us in times)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="?", help="as for run.py")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments = parser.parse_args()
    faces = rafter.CascadeClassifier("frontalface_default")
    compare_calls(faces, arguments.build / "bench/bench_calls")
    if arguments.photos:
        compare_frames(faces, arguments.photos)


if __name__ == "__main__":
    main()

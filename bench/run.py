#!/usr/bin/python3
"""Times Rafter beside OpenCV 4, on $RAFTER_DEVICE or the best device, and prints Markdown."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOLVAY = "solvay_1920x1080.jpg"

# The shipped tables were tuned on these cascades, with the first photo and grace_hopper.jpg.
TUNED = [
    ("frontalface_default", SOLVAY),
    ("frontalface_alt", SOLVAY),
    ("lbpcascade_frontalface", SOLVAY),
    ("frontalface_alt2", SOLVAY),
    ("upperbody", SOLVAY),
    ("frontalface_default", f"{SOLVAY}@640x480"),
    ("frontalface_default", "grace_hopper.jpg@640x480"),
]
# Nothing is tuned on these photos, nor on these cascades but for the first.
HELD_OUT = [
    ("frontalface_default", "women_on_phones.jpg"),
    ("frontalface_default", "smith.jpg"),
    ("profileface", "macbeth.jpg"),
    ("eye", "vezina.jpg@640x480"),
    ("lefteye_2splits", "women_on_phones.jpg@1920x1080"),
    ("fullbody", "women_on_phones.jpg@1920x1080"),
    ("russian_plate_number", "women_on_phones.jpg@1920x1080"),
    ("smile", "women_on_phones.jpg@1920x1080"),
    ("lbpcascade_frontalface_improved", "women_on_phones.jpg@1920x1080"),
]
# Tilted features in a small window. OpenCV 4.6's OpenCL kernel aborts the process on the first.
NO_OPENCL_PEER = {"upperbody", "lefteye_2splits", "fullbody"}
TECHNIQUES = {
    SOLVAY: [
        "persistent=0",  # as shipped
        "rows=4 group=256",  # at most one window per work-item
        "team=1 finish=1",
        "uber=0",
        "persistent=4",
        "local_queue=0",
        "global_queue=0",
        "compiled=0",
    ],
    f"{SOLVAY}@640x480": ["persistent=0", "global_queue=0"],
}

CV2_LOOP = """
import sys, cv2
classifier = cv2.CascadeClassifier(sys.argv[1])
for path in sys.argv[2:]:
    for box, count in zip(*classifier.detectMultiScale2(cv2.imread(path))):
        print(path, *box, count, sep="\\t")
"""


def output(*command: object, environment: dict[str, str] | None = None) -> str:
    arguments = list(map(str, command))
    return subprocess.check_output(arguments, text=True, env=os.environ | (environment or {}))


def cascade_file(name: str) -> Path:
    folders = os.environ.get("XDG_DATA_DIRS", "/usr/share").split(":")
    stem = name if name.startswith("lbp") else f"haarcascade_{name}"
    return next(path for root in folders for path in Path(root).glob(f"opencv4/*/{stem}.xml"))


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def median_seconds(*command: object, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        output(*command)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class Bench:
    def __init__(self, build: Path, photos: Path, budget: float) -> None:
        self.rafter = build / "rafter"
        self.timer = build / "bench/bench_detect"
        self.photos = photos
        self.budget = budget
        devices = map(json.loads, output(self.rafter, "devices", "--json").splitlines())
        self.device = next(device for device in devices if device["chosen"])

    def rows(self, mode: str, cascade: str, photo: str, *arguments: object) -> None:
        rows = output(self.timer, mode, cascade_file(cascade), self.photos / photo, *arguments)
        for row in rows.splitlines():
            print(f"| {cascade} | {photo} {row}", flush=True)

    def peers(self) -> None:
        columns = ["Cascade", "Photo", "Boxes", "Rafter", "OpenCV CPU", "Ratio"]
        columns += ["OpenCV OpenCL", "Ratio"] if self.device["type"] == "gpu" else []
        columns += ["Rafter through OpenCL"] if self.device["backend"] == "cuda" else []
        for title, cases in (("Tuned", TUNED), ("Held out", HELD_OUT)):
            heading(f"{title}, ms", *columns, "Planning", "Runs to repay it")
            for cascade, photo in cases:
                self.rows("peers", cascade, photo, *["cpu"] * (cascade in NO_OPENCL_PEER))

    def inputs(self) -> None:
        columns = ["Grey", "BGR", "On the device", "Stream, frames/s", "Configuration"]
        heading("Inputs, ms", "Cascade", "Photo", *columns)
        for photo in (SOLVAY, f"{SOLVAY}@640x480"):
            self.rows("inputs", "frontalface_default", photo)

    def techniques(self) -> None:
        heading("Techniques", "Cascade", "Photo", "Held fixed", "ms", "Trials", "Configuration")
        for photo, settings in TECHNIQUES.items():
            for fixed in settings:
                self.rows("without", "frontalface_default", photo, self.budget, fixed)

    def compare_commands(self, case: str, paths: list[Path], runs: int) -> None:
        own = [self.rafter, "detect", *paths]
        peer = [sys.executable, "-c", CV2_LOOP, cascade_file("frontalface_default"), *paths]
        if sorted(output(*own).splitlines()) != sorted(output(*peer).splitlines()):
            sys.exit(f"{case}: the boxes differ from cv2's")
        own_s, peer_s = median_seconds(*own, runs=runs), median_seconds(*peer, runs=runs)
        print(f"| {case} | {own_s:.3f} | {peer_s:.3f} | {peer_s / own_s:.1f}x |", flush=True)

    def peak_megabytes(self, photo: Path) -> float:
        """From a small parent, because a child starts out with its parent's peak."""
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True,"
            "check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return int(output(sys.executable, "-c", script, self.rafter, "detect", photo)) * 1024 / 1e6

    def command(self) -> None:
        import cv2  # only this suite needs it

        originals = sorted(
            path for path in self.photos.iterdir() if path.suffix in (".jpg", ".png")
        )
        with tempfile.TemporaryDirectory() as folder:

            def resized(source: Path, size: tuple[int, int], suffix: str = "jpg") -> Path:
                path = Path(folder) / f"{source.stem}-{size[0]}.{suffix}"
                cv2.imwrite(str(path), cv2.resize(cv2.imread(str(source)), size))
                return path

            small = resized(self.photos / "astronaut.png", (640, 480))
            sizes = [(640, 480), (1280, 960), (1920, 1080)]
            mixed = originals + [resized(path, sizes[i % 3]) for i, path in enumerate(originals)]
            heading("The whole command, s", "Case", "Rafter", "cv2 script", "Ratio")
            start = time.perf_counter()
            empty = {"RAFTER_HOME": folder, "POCL_CACHE_DIR": folder, "CUDA_CACHE_PATH": folder}
            output(self.rafter, "detect", small, environment=empty)
            print(f"| 640x480, the very first time | {time.perf_counter() - start:.1f} | | |")
            self.compare_commands("640x480", [small], runs=11)
            self.compare_commands("20 photos of mixed sizes", mixed[:20], runs=3)

            heading("Peak memory above that for a 32x32 photo, MB", "Photo", "MB")
            source = self.photos / "women_on_phones.jpg"
            driver = self.peak_megabytes(resized(source, (32, 32)))
            for width, suffix in ((6000, "jpg"), (6000, "png"), (6000, "tif"), (18900, "jpg")):
                size = (width, width * 2 // 3)
                peak = self.peak_megabytes(resized(source, size, suffix))
                print(f"| {size[0]}x{size[1]} {suffix} | {peak - driver:.0f} |", flush=True)


def main() -> None:
    suites = ["peers", "inputs", "techniques", "command"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--budget", type=float, default=30, help="seconds to tune each variant")
    arguments = parser.parse_args()
    bench = Bench(arguments.build, arguments.photos, arguments.budget)
    print(f"# {bench.device['name']} ({bench.device['driver']}), {os.cpu_count()} host cores")
    for suite in arguments.suites:
        getattr(bench, suite)()


if __name__ == "__main__":
    main()

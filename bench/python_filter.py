#!/usr/bin/python3
"""Times rafter.filter2D beside cv2.filter2D, from NumPy's arrays and back. Prints Markdown."""

from functools import partial

import cv2
import numpy as np
from call_times import median_us
from run import heading

import rafter

IMAGES = [
    ("131x97 f32", (97, 131), np.float32),
    ("640x480 RGB", (480, 640, 3), np.uint8),
    ("1600x1200 f32", (1200, 1600), np.float32),
    ("4000x3000 RGB", (3000, 4000, 3), np.uint8),
]
SIDES = 3, 7


def main() -> None:
    [device] = [device for device in rafter.devices() if device["chosen"]]
    heading(
        f"filter2D through Python, on {device['name']} ({device['backend']})",
        *("Image", "Kernel", "cv2", "Rafter", "Speed-up"),
    )
    random = np.random.default_rng(0)
    for name, shape, dtype in IMAGES:
        image = (255 * random.random(shape)).astype(dtype)
        for side in SIDES:
            kernel = random.random((side, side), np.float32) / side**2
            calls = [partial(module.filter2D, image, -1, kernel) for module in (cv2, rafter)]
            tolerance = 1 if dtype is np.uint8 else 1e-3  # a sum near a half rounds either way
            if cv2.norm(*(call() for call in calls), cv2.NORM_INF) > tolerance:
                raise SystemExit(f"{name}, {side}x{side}: the result differs from cv2's")
            peer, ours = map(median_us, calls)
            print(f"| {name} | {side}x{side} | {peer:.0f} | {ours:.0f} | {peer / ours:.2f} |")


if __name__ == "__main__":
    main()

"""Installing with pip, outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
SCRIPT = """
import numpy, pathlib, rafter
assert (pathlib.Path(rafter.__file__).parent / "py.typed").exists()
faces = rafter.CascadeClassifier("frontalface_default")
print(rafter.__file__, len(faces.detectMultiScale(numpy.load("a.npy"))))
"""


def run(*command):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_pip_gives_the_package_and_the_command(face):
    run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    run("venv/bin/pip", "wheel", "--no-deps", ROOT)
    [wheel] = Path().glob("rafter-*-cp311-abi3-*.whl")
    run("venv/bin/pip", "install", wheel)
    face.save("a.png")
    np.save("a.npy", face)
    path, count = run("venv/bin/python", "-c", SCRIPT).rsplit(maxsplit=1)
    assert Path(path).is_relative_to(Path("venv").resolve())
    assert int(count) == len(run("venv/bin/rafter", "detect", "a.png").splitlines()) == 1

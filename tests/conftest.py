"""The command as its users call it, with cv2 as the source of truth."""

import json
import os
import subprocess
from pathlib import Path

import cv2
import pytest
from PIL import Image

BUILD = Path(os.environ["RAFTER_BUILD"])


class Rafter:
    path = BUILD / "rafter"

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, arguments)], capture_output=True, timeout=300, **options
        )
        done.out = done.stdout.decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        assert done.returncode == status, done.err
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, "--json", **options).out.splitlines()]

    def raw_boxes(self, source, **options):
        """The sorted raw boxes of each image."""
        results = self.json("detect", source, "--min-neighbors", 0, **options)
        return [
            sorted((box["x"], box["y"], box["width"], box["height"]) for box in result["boxes"])
            for result in results
        ]


@pytest.fixture
def rafter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAFTER_HOME", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    return Rafter()


@pytest.fixture(scope="session")
def roofline_export(tmp_path_factory):
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path_factory.mktemp("roofline"))}
    environment.pop("RAFTER_HOME", None)
    Rafter()("explain", env=environment)
    return Rafter()("db", "export", env=environment).stdout


@pytest.fixture
def tuner(rafter, roofline_export):
    """The command, on a device whose roofline is known."""
    rafter("db", "import", "-", input=roofline_export)
    return rafter


@pytest.fixture(scope="session")
def cascade_path():
    roots = (os.environ.get("XDG_DATA_DIRS") or "/usr/share").split(":")
    name = "opencv4/haarcascades/haarcascade_frontalface_default.xml"
    return next(path for root in roots for path in Path(root).glob(name))


@pytest.fixture(scope="session")
def classifier(cascade_path):
    return cv2.CascadeClassifier(str(cascade_path))


@pytest.fixture(scope="session")
def cv2_raw_boxes(classifier):
    def detect(pixels):
        boxes = sorted(map(tuple, classifier.detectMultiScale(pixels, 1.1, 0)))
        assert len(boxes) > 10
        return boxes

    return detect


@pytest.fixture(scope="session")
def face():
    photo = Image.open(Path(os.environ["RAFTER_SAMPLES"]) / "astronaut.png")
    cropped = photo.convert("RGB").crop((110, 10, 361, 213))
    cropped.info.clear()
    return cropped

"""The command's contract: arguments, output, folders, drawing and tuning."""

import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest


def save(face, *names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        face.save(name)


def files_in(folder):
    return sorted(
        str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()
    )


def test_rows_and_json_follow_the_options(rafter, face, classifier):
    save(face, "a.png")
    options = [
        "--scale-factor",
        1.05,
        "--min-neighbors",
        2,
        "--min-size",
        "30x30",
        "--max-size",
        "100X100",
    ]
    [(x, y, width, height)], [count] = classifier.detectMultiScale2(
        cv2.imread("a.png"), 1.05, 2, minSize=(30, 30), maxSize=(100, 100)
    )
    assert (
        rafter("detect", "a.png", *options).out == f"a.png\t{x}\t{y}\t{width}\t{height}\t{count}\n"
    )
    box = {"x": x, "y": y, "width": width, "height": height, "neighbors": count}
    assert rafter.json("detect", "a.png", *options) == [
        {"image": "a.png", "width": 251, "height": 203, "boxes": [box]}
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Commands:"),
        (["detec"], '"detec" is no command'),
        (["detect"], "name a photo"),
        (["detect", "a.png", "--scale-factor", "1"], "greater than 1"),
        (["detect", "a.png", "--scale-factor", "1,1"], "needs a number"),
        (["detect", "a.png", "--min-neighbors", "-1"], "whole number"),
        (["detect", "a.png", "--min-size", "30x"], "such as 30x30"),
        (["detect", "-", "-"], "only once"),
        (["tune", "devices"], "can be tuned"),
        (["tune", "--budget", "0", "detect", "a.png"], "more than 0"),
    ],
)
def test_wrong_usage(rafter, arguments, cause):
    assert cause in rafter(*arguments, status=2).err


@pytest.mark.parametrize("command", [[], ["detect"], ["devices"], ["tune"], ["tune", "detect"]])
def test_help_has_an_example(rafter, command):
    assert "Example" in rafter(*command, "--help").out


def test_folder_goes_on_past_bad_files(rafter, face):
    save(face, "in/b.JPG", "in/a/deep/c.png", "in/z.bmp", "in/.thumbnails/d.png")
    Path("in/broken.jpg").write_text("This is no photo at all.")
    Path("in/notes.txt").write_text("Nor is this.")
    Path("in/a/loop").symlink_to("..")
    done = rafter("detect", "in", "gone.png", status=1)
    assert [row.split("\t")[0] for row in done.out.splitlines()] == [
        "in/a/deep/c.png",
        "in/b.JPG",
        "in/z.bmp",
    ]
    assert "in/broken.jpg: not a JPEG" in done.err
    assert "gone.png: No such file" in done.err
    assert "notes" not in done.err


def test_empty_folder_and_bad_cascade_are_errors(rafter, face):
    Path("empty").mkdir()
    assert "empty: no photos" in rafter("detect", "empty", status=1).err
    save(face, "a.png")
    assert (
        "a.png:1: cannot be read as XML"
        in rafter("detect", "a.png", "--cascade", "a.png", status=1).err
    )


def test_names_stay_text(rafter, face):
    names = ['in/a "b"\\\n\t.png', "in/é家.png", os.fsdecode(b"in/\xff.png")]
    save(face, *names)
    assert [result["image"] for result in rafter.json("detect", "in")] == [
        *names[:2],
        "in/\\xff.png",
    ]
    assert [row.count("\t") for row in rafter("detect", "in").out.splitlines()] == [5, 5, 5]


def test_draw_mirrors_the_tree_and_can_run_again(rafter, face):
    names = ["a/x.png", "b/x.jpg", "b/x.png", "c.bmp", "c.tif", "c.webp"]
    save(face, *[f"in/{name}" for name in names])
    for _ in range(2):
        results = rafter.json("detect", "in", "--draw", "in/boxed")
        assert files_in("in/boxed") == names
    box = results[0]["boxes"][0]
    changed = np.argwhere((cv2.imread("in/boxed/a/x.png") != cv2.imread("in/a/x.png")).any(axis=2))
    assert np.abs(changed.min(axis=0) - [box["y"], box["x"]]).max() <= 2
    assert np.abs(np.ptp(changed, axis=0) - box["width"]).max() <= 3

    rafter("detect", "in/a/x.png", "in/b/x.png", "--draw", "two")
    rafter("detect", "in/a/x.png", "in/b/x.png", "--draw", "two", "--min-neighbors", 0)
    assert files_in("two") == ["a/x.png", "b/x.png"]


def test_draw_never_overwrites_a_photo(rafter, face):
    save(face, "in/a.png", "in/b.png", "album/a.png")
    Path("link").symlink_to("in")
    before = Path("in/a.png").read_bytes()
    assert "it is an input" in rafter("detect", "in", "--draw", "link", status=1).err
    assert "may be a photo" in rafter("detect", "in", "--draw", "album", status=1).err
    assert Path("in/a.png").read_bytes() == Path("album/a.png").read_bytes() == before
    assert files_in("album") == ["a.png", "b.png"]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_draw_replaces_its_own_drawing_until_that_is_edited(rafter, face, name):
    save(face, name)
    rafter("detect", name, "--draw", "out")
    rafter("detect", name, "--draw", "out", "--min-neighbors", 0)
    subprocess.run(
        ["convert", "-regard-warnings", f"out/{name}", "-flop", f"out/{name}"], check=True
    )
    assert b"drawn by rafter" in Path("out", name).read_bytes()
    assert "may be a photo" in rafter("detect", name, "--draw", "out", status=1).err


def test_full_output_is_an_error(rafter, face):
    save(face, "a.png")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([rafter.path, "detect", "a.png"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"standard output" in done.stderr


@pytest.mark.unsanitizable
def test_no_device(rafter, face):
    save(face, "a.png")
    Path("vendors").mkdir()
    for command in (["devices"], ["detect", "a.png"]):
        hidden = {"OCL_ICD_VENDORS": "vendors", "CUDA_VISIBLE_DEVICES": ""}
        done = rafter(*command, env=os.environ | hidden, status=1)
        assert "pocl-opencl-icd" in done.err
    assert "abacus" in rafter("detect", "a.png", "--device", "abacus", status=1).err


@pytest.mark.parametrize("home", [{}, {"HOME": "/proc/version"}])
def test_home_that_is_unset_or_read_only(rafter, face, home):
    save(face, "a.png")
    kept = {key: value for key, value in os.environ.items() if not key.endswith("HOME")}
    assert rafter("detect", "a.png", env=kept | home).out == rafter("detect", "a.png").out


def test_example_for_cv_mat(rafter, face, classifier):
    bgr = np.array(face)[..., ::-1].copy()
    command = [rafter.path.parent / "examples/opencv_mat", *map(str, face.size)]
    found = subprocess.check_output(command, input=bgr.tobytes())
    assert [list(map(int, found.split()))] == classifier.detectMultiScale(bgr).tolist()

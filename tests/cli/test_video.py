"""Y4M video on standard input."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest


def y4m(frames, fields, chroma_samples):
    height, width = frames[0].shape
    chroma = bytes(chroma_samples * frames[0].itemsize)
    header = f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 {fields}".strip().encode() + b"\n"
    return header + b"".join(b"FRAME\n" + frame.tobytes() + chroma for frame in frames)


@pytest.fixture
def grey(face):
    return np.asarray(face.convert("L"))  # 251x203: odd both ways


@pytest.mark.parametrize(
    ("fields", "chroma_samples", "full_range", "bits"),
    [
        ("", 2 * 126 * 102, False, 8),
        ("C420jpeg XYSCSS=420JPEG XCOLORRANGE=FULL", 2 * 126 * 102, True, 8),
        ("C422 XCOLORRANGE=LIMITED", 2 * 126 * 203, False, 8),
        ("C411", 2 * 63 * 203, False, 8),
        ("C444alpha", 3 * 251 * 203, False, 8),
        ("Cmono", 0, True, 8),
        ("C420p10", 2 * 126 * 102, False, 10),
        ("Cmono16", 0, True, 16),
    ],
)
def test_luma_range_is_honoured(
    rafter, grey, cv2_raw_boxes, fields, chroma_samples, full_range, bits
):
    black, span = (0, 2**bits - 1) if full_range else (16 << bits - 8, 219 << bits - 8)
    frames = [
        frame.astype("<u2") << bits - 8 if bits > 8 else frame for frame in (grey, grey[:, ::-1])
    ]
    shown = [np.clip((frame.astype(float) - black) * 255 / span, 0, 255) for frame in frames]
    expected = [cv2_raw_boxes(np.floor(frame + 0.5).astype(np.uint8)) for frame in shown]
    assert rafter.raw_boxes("-", input=y4m(frames, fields, chroma_samples)) == expected


def test_frames_come_in_order(rafter, grey):
    frames = [np.roll(grey, 2 * i, axis=1) if i % 3 else grey * 0 for i in range(30)]
    results = rafter.json("detect", "-", "--draw", "out", input=y4m(frames, "Cmono", 0))
    assert [result["frame"] for result in results] == list(range(30))
    assert [bool(result["boxes"]) for result in results] == [i % 3 > 0 for i in range(30)]
    assert sorted(path.name for path in Path("out").iterdir())[-1] == "frame-000029.png"


def test_frame_and_photo_never_share_a_drawing(rafter, grey, face):
    face.save("frame-000000.png")
    video = y4m([grey], "Cmono", 0)
    done = rafter("detect", "frame-000000.png", "-", "--draw", "out", input=video, status=1)
    assert "a video frame may take that name" in done.err


def test_result_does_not_wait_for_the_next_frame(rafter, grey):
    command = [rafter.path, "detect", "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for frame, data in enumerate([y4m([grey], "Cmono", 0), b"FRAME Ip\n" + grey.tobytes()]):
            process.stdin.write(data)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["frame"] == frame
    assert process.returncode == 0


def test_truncated_video_keeps_its_whole_frames(rafter, grey):
    done = rafter("detect", "-", input=y4m([grey, grey], "Cmono", 0)[:-1], status=1)
    assert done.out.startswith("-:0\t")
    assert "truncated in frame 1" in done.err


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\0\0\0 ftypisom", "yuv4mpegpipe"),
        (b"YUV4MPEG2 W64\n", "no height"),
        (b"YUV4MPEG2 W64 H64 Crgb\n", '"rgb"'),
        (b"YUV4MPEG2 W99999999999 H64\nFRAME\n", "outside the limits"),
        (b"YUV4MPEG2 W64 H64\nPICTURE\n", "FRAME"),
    ],
)
def test_bad_video_is_refused(rafter, data, cause):
    assert cause in rafter("detect", "-", input=data, status=1).err

"""Photos as people save them."""

import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

ORDINARY = [
    ("a.jpg", "RGB", {}),
    ("a.jpg", "RGB", {"progressive": True, "subsampling": 0}),
    ("a.jpg", "L", {}),
    *[("a.png", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P")],
    *[("a.png", mode, {"transparency": 3}) for mode in ("P", "L")],
    ("a.webp", "RGB", {}),
    ("a.webp", "RGBA", {"lossless": True}),
    *[("a.tif", mode, {"compression": "tiff_lzw"}) for mode in ("RGB", "L", "P")],
    *[("a.bmp", mode, {}) for mode in ("RGB", "L", "P")],
    ("a.ppm", "RGB", {}),
    ("a.pgm", "L", {}),
]


@pytest.mark.parametrize(("name", "mode", "options"), ORDINARY)
def test_boxes_equal_those_of_imread(rafter, face, cv2_raw_boxes, name, mode, options):
    image = face.convert(mode)
    if "A" in mode:
        image.putalpha(100)
    image.save(name, **options)
    assert rafter.raw_boxes(name) == [cv2_raw_boxes(cv2.imread(name))]


@pytest.mark.parametrize("name", ["rgb.png", "grey.png", "rgb.tif", "grey.tif", "a.ppm", "a.pgm"])
def test_16_bits(rafter, face, cv2_raw_boxes, name):
    pixels = (
        np.asarray(face)[..., ::-1] if name[:3] == "rgb" or name == "a.ppm" else face.convert("L")
    )
    pixels = np.ascontiguousarray(pixels)
    cv2.imwrite(name, pixels.astype(np.uint16) * 256 + 77)
    assert rafter.raw_boxes(name) == [cv2_raw_boxes(pixels)]


@pytest.mark.parametrize(
    "options",
    [
        ["-alpha", "on", "a.bmp"],  # bit fields
        ["-colors", "200", "-compress", "RLE", "a.bmp"],
        ["-define", "tiff:tile-geometry=64x64", "a.tif"],
        ["-interlace", "plane", "a.tif"],
    ],
)
def test_forms_that_editors_write(rafter, face, cv2_raw_boxes, options):
    face.save("a.png")
    subprocess.run(["convert", "a.png", *options], check=True)
    subprocess.run(["convert", options[-1], "PNG24:plain.png"], check=True)
    assert rafter.raw_boxes(options[-1]) == [cv2_raw_boxes(cv2.imread("plain.png"))]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk(rafter, face, name):
    face.convert("CMYK").save(name)
    [[box]] = [result["boxes"] for result in rafter.json("detect", name)]
    assert abs(box["x"] - 67) <= 3
    assert abs(box["width"] - 95) <= 5


# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    2: Image.FLIP_LEFT_RIGHT,
    3: Image.ROTATE_180,
    4: Image.FLIP_TOP_BOTTOM,
    5: Image.TRANSPOSE,
    6: Image.ROTATE_90,
    7: Image.TRANSVERSE,
    8: Image.ROTATE_270,
}


@pytest.mark.parametrize("orientation", STORED)
def test_orientation(rafter, face, cv2_raw_boxes, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Path("in").mkdir()
    for name in ("a.jpg", "b.png", "c.tif", "d.webp"):
        face.transpose(STORED[orientation]).save(f"in/{name}", exif=exif, lossless=True)
    upright = cv2_raw_boxes(np.asarray(face)[..., ::-1])
    assert rafter.raw_boxes("in") == [cv2_raw_boxes(cv2.imread("in/a.jpg")), *[upright] * 3]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "a.bmp", "a.ppm"])
@pytest.mark.parametrize("kept", [0.001, 0.8])
def test_truncated_file_is_refused(rafter, face, name, kept):
    face.save(name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(len(whole) * kept)])
    done = rafter("detect", name, status=1)
    assert f"{name}: " in done.err
    assert "truncated" in done.err
    assert not done.out


def test_orientation_after_a_comment(rafter, face):
    exif = Image.Exif()
    exif[0x0112] = 6
    face.transpose(STORED[6]).save("a.jpg", exif=exif)
    Path("b.jpg").write_bytes(b"\xff\xd8\xff\xfe\0\x04hi" + Path("a.jpg").read_bytes()[2:])
    assert rafter.raw_boxes("a.jpg") == rafter.raw_boxes("b.jpg") != [[]]


def test_jpeg_with_stray_bytes_is_read_with_a_warning(rafter, face):
    face.save("a.jpg")
    clean = rafter("detect", "a.jpg").out
    Path("a.jpg").write_bytes(
        Path("a.jpg").read_bytes().replace(b"\xff\xda", b"\0\0\xff\xda") + b"a film \xff\xda"
    )
    done = rafter("detect", "a.jpg")
    assert done.out == clean
    assert "a.jpg: warning" in done.err


def test_oversized_image_is_refused_from_its_header(rafter, face):
    face.save("a.png")
    data = bytearray(Path("a.png").read_bytes())
    data[16:24] = struct.pack(">II", 60000, 50000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("a.png").write_bytes(data)
    assert "60000x50000 pixels is outside the limits" in rafter("detect", "a.png", status=1).err


@pytest.mark.parametrize(
    ("content", "cause"), [("", "empty"), ("Some notes, no more.", "not a JPEG")]
)
def test_other_file_is_refused(rafter, content, cause):
    Path("a.jpg").write_text(content)
    assert cause in rafter("detect", "a.jpg", status=1).err

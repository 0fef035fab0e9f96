"""rafter conv against NumPy in float64, and rafter filter against cv2.

Each new shape of layer or kernel costs a build, so the tests share a few."""

import gzip
import io
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from layers import reference
from PIL import Image, ImageOps

KERNEL = np.array([[0.11, -0.2, 0.33], [0.41, 0.17, 0.23]], np.float32)
GROUPED = "conv x.npy w.npy --bias b.npy --stride 2,1 --pad 1x2 --dilation 1,2 --groups 2 --relu"

# A border and a number of channels each need a build, so they are tested in pairs.
BORDERS = {
    1: ("reflect", cv2.BORDER_REFLECT),
    3: ("reflect101", cv2.BORDER_REFLECT_101),
    4: ("zero", cv2.BORDER_CONSTANT),
}


def save(name, *shape):
    values = np.random.default_rng(shape).standard_normal(shape).astype(np.float32)
    np.save(name, values)
    return values


def check_floats(expected):
    y = np.load("y.npy")
    assert (y.dtype, y.shape) == (np.float32, expected.shape)
    np.testing.assert_allclose(y, expected, rtol=0, atol=1e-5 * abs(expected).max(initial=0))


def check_rounded(result, image, kernel=KERNEL, **options):
    """Sums that lie halfway may be rounded either way."""
    exact = cv2.filter2D(image, cv2.CV_64F, kernel, **options).clip(0, np.iinfo(image.dtype).max)
    assert (result.dtype, result.shape) == (image.dtype, image.shape)
    assert abs(result - exact).max() <= 0.5 + 1e-6 * exact.max()


def filter_8_bits(rafter, image, source, target):
    """Gives the options of cv2 that mean the same."""
    name, flag = BORDERS[np.atleast_3d(image).shape[2]]
    (result,) = rafter.json("filter", source, "k.npy", "--border", name, "-o", target)
    assert (result["shape"], result["dtype"]) == (list(image.shape), "u8")
    return {"borderType": flag}


def files():
    return {path: path.read_bytes() for path in Path().glob("[!.]*")}


def check_refusal(rafter, arguments, status, cause):
    before = files()
    done = rafter(*arguments.split(), status=status)
    assert re.search(cause, done.err), done.err
    assert not done.out
    assert files() == before


@pytest.fixture
def layer(rafter):
    """x.npy and w.npy."""
    return save("x.npy", 2, 4, 9, 7), save("w.npy", 6, 4, 3, 3)


@pytest.fixture
def grouped(rafter):
    """The files of GROUPED."""
    return save("x.npy", 2, 4, 9, 7), save("w.npy", 6, 2, 3, 2), save("b.npy", 6)


@pytest.fixture
def pixels(rafter):
    """RGBA, of which some is in rgb.png; and k.npy."""
    values = np.random.default_rng(1).integers(0, 256, (18, 18, 4), np.uint8)
    Image.fromarray(values[..., :3]).save("rgb.png")
    np.save("k.npy", KERNEL)
    return values


def test_layer_with_pairs_groups_bias_and_relu(rafter, grouped):
    x, w, b = grouped
    done = rafter(*GROUPED.split(), "-o", "y.npy")
    assert "y.npy, 2 x 6 x 5 x 9 values in f32" in done.out
    check_floats(reference(x, w, b, (2, 1), ((1, 1), (2, 2)), (1, 2), 2).clip(0))


def test_named_algorithm_on_doubles_from_a_pipe(rafter, layer):
    x, w = layer
    file = io.BytesIO()
    np.save(file, np.asfortranarray(x, ">f8"))
    options = "/dev/stdin w.npy --pad valid --algorithm winograd2 -o y.npy"
    (result,) = rafter.json("conv", *options.split(), input=gzip.compress(file.getvalue()))
    assert (result["output"], result["shape"], result["dtype"]) == ("y.npy", [2, 6, 7, 5], "f32")
    assert result["summary"]["configuration"].split()[0] == "algorithm=winograd2"
    check_floats(reference(x, w))


def test_separable_block_on_one_image_with_channels_last(rafter):
    x, w, b = save("x.npy", 9, 7, 4), save("w.npy", 4, 1, 2, 3), save("b.npy", 4)
    w2, b2 = save("w2.npy", 5, 4, 1, 1), save("b2.npy", 5)
    options = (
        "x.npy w.npy --layout nhwc --pad same --bias b.npy --relu6 -o y.npy "
        "--pointwise w2.npy --pointwise-bias b2.npy --pointwise-activation relu"
    )
    rafter("conv", *options.split())
    between = reference(x.transpose(2, 0, 1)[None], w, b, padding=((0, 1), (1, 1)), groups=4)
    assert between.max() > 6
    check_floats(reference(between.clip(0, 6), w2, b2).clip(0)[0].transpose(1, 2, 0))


def test_empty_batch(rafter, layer):
    save("x.npy", 0, 4, 9, 7)
    rafter("conv", "x.npy", "w.npy", "--stride", 2, "--tf32", "-o", "y.npy")
    check_floats(np.zeros((0, 6, 4, 3)))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("x.npy -o y.npy", 2, "name two .npy files"),
        ("x.npy w.npy", 2, "as in -o y.npy"),
        ("x.npy w.npy --stride 0 -o y.npy", 2, "--stride needs a whole number from 1"),
        ("x.npy w.npy --dilation 1,2,3 -o y.npy", 2, "or two as in 2,1"),
        ("x.npy w.npy --pad full -o y.npy", 2, "--pad needs same, valid"),
        ("x.npy w.npy --pad same --stride 1,2 -o y.npy", 2, "needs a stride of 1"),
        ("x.npy w.npy --layout chwn -o y.npy", 2, "nchw or nhwc"),
        ("x.npy w.npy --relu --relu6 -o y.npy", 2, "not both"),
        ("x.npy w.npy --pointwise-bias b.npy -o y.npy", 2, "need --pointwise"),
        ("x.npy w.npy --algorithm best -o y.npy", 2, "gemm"),
        ("x.npy w.npy --bias b.npy -o ./b.npy", 2, "would replace b.npy"),
        ("x.npy w.npy --bias b.npy -o y.npy", 1, "b.npy is 5, but w.npy is 6 x 4 x 3 x 3"),
        ("b.npy w.npy -o y.npy", 1, "b.npy is 5, but the input is N x C x H x W"),
        ("x.npy b.npy -o y.npy", 1, "b.npy is 5, but weights have 4 dimensions"),
        ("x.npy w.npy --groups 2 -o y.npy", 1, "x.npy and w.npy: (?=.*2x4x9x7)(?=.*6x4x3x3)"),
        ("x.npy w.npy --dilation 4 -o y.npy", 1, "x.npy and w.npy: (?=.*2x4x9x7)(?=.*6x4x3x3)"),
        ("x.npy d.npy --pointwise w.npy -o y.npy", 1, "x.npy and d.npy, then w.npy: .*6x4x3x3"),
        ("cut.npy w.npy -o y.npy", 1, "cut.npy: the file is cut short"),
        ("cut.npy d.npy -o y.npy", 1, "cut.npy and d.npy: "),  # from the headers
        ("x.npy none.npy -o y.npy", 1, "none.npy: No such file"),
    ],
)
def test_conv_refusal_names_its_cause_and_writes_nothing(rafter, layer, arguments, status, cause):
    save("b.npy", 5)
    save("d.npy", 4, 1, 3, 3)
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-4])
    check_refusal(rafter, f"conv {arguments}", status, cause)


def test_uint8_array_stays_uint8(rafter, pixels):
    image = pixels[1:, :, :3]
    np.save("x.npy", np.asfortranarray(image))
    rafter("filter", "x.npy", "k.npy", "-o", "y.npy")
    check_rounded(np.load("y.npy"), image)


def test_grey_and_alpha_to_f32_with_a_vector_as_a_column(rafter, pixels):
    kernel = save("k.npy", 4)
    image = Image.fromarray(pixels).convert("LA")
    image.save("a.png")
    options = "--anchor 0,3 --delta -2.5 --border replicate --dtype f32 -o y.npy"
    rafter("filter", "a.png", "k.npy", *options.split())
    same = {"anchor": (0, 3), "delta": -2.5, "borderType": cv2.BORDER_REPLICATE}
    check_floats(cv2.filter2D(np.asarray(image), cv2.CV_64F, kernel[:, None], **same))


def test_other_arrays_are_f32(rafter, pixels):
    x = pixels[..., 0].astype(np.int16) - 100
    np.save("x.npy", x)
    rafter("filter", "x.npy", "k.npy", "-o", "y.npy")
    check_floats(cv2.filter2D(x, cv2.CV_64F, KERNEL))


@pytest.mark.parametrize(
    ("mode", "source", "target"),
    [
        ("L", "a.jpg", "b.png"),
        ("L", "a.bmp", "b.bmp"),
        ("L", "a.png", "b.pnm"),
        ("RGB", "a.jpg", "b.webp"),
        ("RGB", "a.png", "b.BMP"),
        ("RGBA", "a.webp", "b.png"),
        ("RGBA", "a.png", "b.tif"),
    ],
)
def test_picture_keeps_its_channels_and_is_upright(rafter, pixels, mode, source, target):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).convert(mode).save(source, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(source)))
    Path(source).rename("unnamed")
    options = filter_8_bits(rafter, upright, "unnamed", target)
    result = Image.open(target)
    if result.mode == "P":  # a BMP's grey
        result = result.convert("L")
    check_rounded(np.asarray(result), upright, **options)


@pytest.mark.parametrize(("name", "channels"), [("a.ppm", 3), ("a.png", 4), ("a.tif", 4)])
def test_colour_that_looks_grey_keeps_its_channels(rafter, pixels, name, channels):
    image = pixels[..., [0] * channels]
    cv2.imwrite(name, image)
    options = filter_8_bits(rafter, image, name, "y.npy")
    check_rounded(np.load("y.npy"), image, **options)


@pytest.mark.parametrize(("mode", "channels"), [("L", 0), ("RGB", slice(3))])
def test_array_becomes_a_jpeg(rafter, pixels, face, mode, channels):
    image = np.asarray(face)[80:98, 100:118, channels]
    np.save("x.npy", image)
    options = filter_8_bits(rafter, image, "x.npy", "b.jpg")
    result = Image.open("b.jpg")
    assert (result.format, result.mode) == ("JPEG", mode)
    assert cv2.PSNR(np.asarray(result), cv2.filter2D(image, -1, KERNEL, **options)) > 30


@pytest.mark.parametrize("name", ["b.png", "b.tif", "b.pgm"])
def test_16_bits_are_kept(rafter, pixels, name):
    image = pixels.view(np.uint16)[..., 0]
    cv2.imwrite("a.png", image)
    assert "values in u16" in rafter("filter", "a.png", "k.npy", "-o", name).out
    check_rounded(cv2.imread(name, cv2.IMREAD_UNCHANGED), image)
    rafter("filter", name, "k.npy", "-o", "y.npy")
    check_floats(cv2.filter2D(cv2.imread(name, cv2.IMREAD_UNCHANGED), cv2.CV_64F, KERNEL))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("rgb.png -o y.npy", 2, "name two files"),
        ("rgb.png k.npy", 2, "as in -o out.png"),
        ("rgb.png k.npy -o y.txt", 2, "must end in .npy, .png"),
        ("rgb.png k.npy --border wrap -o y.npy", 2, "reflect101, reflect, replicate or zero"),
        ("rgb.png k.npy --anchor 1 -o y.npy", 2, "a column and a row"),
        ("rgb.png k.npy --anchor 1,2 -o y.npy", 2, "k.npy, which is 3 wide and 2 high"),
        ("rgb.png k.npy --delta 1e39 -o y.npy", 2, "too large for f32"),
        ("rgb.png k.npy --dtype f32 -o y.png", 2, "needs a .npy file"),
        ("rgb.png k.npy --algorithm gemm -o y.npy", 2, "direct"),
        ("rgb.png k.npy -o ./rgb.png", 2, "would replace rgb.png"),
        ("rgb.png k.npy -o k.npy", 2, "would replace k.npy"),
        ("rgb.png wide.npy -o y.npy", 1, "wide.npy is 2 x 32, but a kernel .* 1 to 31"),
        ("rgb.png chw.npy -o y.npy", 1, "chw.npy is 3 x 8 x 8, but a kernel"),
        ("chw.npy k.npy -o y.npy", 1, "chw.npy is 3 x 8 x 8, but .* 1 to 4 channels"),
        ("empty.npy k.npy -o y.npy", 1, "empty.npy is 0 x 5, but"),
        ("wide.npy k.npy -o y.png", 1, "wide.npy is not uint8.* --dtype u8"),
        ("deep.png k.npy -o y.jpg", 1, "deep.png has 16 bits, and y.jpg would lose depth"),
        ("float.tif k.npy -o y.npy", 1, "float.tif: only unsigned samples"),
        ("signed.tif k.npy -o y.npy", 1, "signed.tif: only unsigned samples"),
        ("rgba.png k.npy -o y.jpg", 1, "y.jpg cannot hold alpha"),
        ("rgb.png k.npy -o y.pgm", 1, "y.pgm cannot hold colour"),
        ("cut.png k.npy -o y.png", 1, "cut.png: truncated"),
    ],
)
def test_filter_refusal_names_its_cause_and_writes_nothing(
    rafter, pixels, arguments, status, cause
):
    save("wide.npy", 2, 32)
    save("chw.npy", 3, 8, 8)
    save("empty.npy", 0, 5)
    cv2.imwrite("rgba.png", pixels)
    for name, dtype in ("deep.png", np.uint16), ("float.tif", np.float32), ("signed.tif", np.int16):
        cv2.imwrite(name, pixels[..., 0].astype(dtype))
    Path("cut.png").write_bytes(Path("rgb.png").read_bytes()[:400])
    check_refusal(rafter, f"filter {arguments}", status, cause)


@pytest.mark.parametrize(
    "command", ["conv", "filter", "tune conv", "tune filter", "explain conv", "explain filter"]
)
def test_help_has_an_example(rafter, command):
    assert "Example: rafter" in rafter(*command.split(), "--help").out


@pytest.mark.parametrize("problem", [GROUPED, "filter rgb.png k.npy"])
def test_tuning_is_explained(tuner, grouped, pixels, problem):
    before = files()
    (tuned,) = tuner.json("tune", "--trials", 1, *problem.split())
    (why,) = tuner.json("explain", *problem.split())
    assert (why["origin"], why["summary"]["configuration"]) == ("database", tuned["configuration"])
    text = tuner("explain", *problem.split()).out
    assert f"plan     {why['summary']['launches']} launch" in text
    assert "skipped" not in text
    assert files() == before


def test_winograd_is_explained_with_its_zeros(tuner, layer):
    done = tuner("explain", "conv", "x.npy", "w.npy", "--algorithm", "winograd2")
    assert re.search("% of the multiplications skipped; .*s predicted", done.out)


def test_pruned_layer_is_compiled_in_only_on_request_or_for_many_runs(rafter):
    x, w = save("x.npy", 2, 4, 9, 9), save("w.npy", 8, 4, 3, 3)
    np.save("w.npy", w := w * (abs(w) > 1.3))
    (once,) = rafter.json("conv", "x.npy", "w.npy", "-o", "y.npy")
    assert once["summary"]["level"] == "none"
    coded = ["--algorithm", "constants", "--level", "source", "--config", "across=32"]
    (asked,) = rafter.json("conv", "x.npy", "w.npy", *coded, "-o", "y.npy")
    assert asked["summary"]["level"] == "source"
    check_floats(reference(x, w))

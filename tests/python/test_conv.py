"""Layers and filters from Python, against NumPy in float64, PyTorch and cv2.

Each new shape costs a build, so the tests share a few. The C suites check the algorithms.
"""

import copy
import gc
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from layers import reference
from numpy.testing import assert_allclose, assert_array_equal

import rafter
from rafter import _conv, _filter2d

LONG_SLEEP = 200_000_000  # cycles

known_libraries = pytest.mark.parametrize(
    "library", ["numpy", "torch on the host", "torch", "cupy"], indirect=True
)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_close(result, expected):
    assert (result.dtype, result.shape) == (np.float32, expected.shape)
    assert_allclose(result, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


def permuted(array, *axes):
    return array.permute(axes) if hasattr(array, "permute") else array.transpose(axes)


def channels_last(x, there=np.array):
    return permuted(there(x.transpose(0, 2, 3, 1).copy()), 0, 3, 1, 2)


def is_channels_last(y):
    strides = y.stride() if hasattr(y, "stride") else y.strides
    return strides[-3] < strides[-1]


X, W, BIAS = noise(2, 4, 9, 11), noise(4, 4, 3, 3, seed=1), noise(4, seed=2)
BY_ONE = (1, 1), (1, 1)
Y = reference(X, W, BIAS, padding=BY_ONE).clip(0)


def make_layer(there=np.array):
    return rafter.Conv2d(there(W), there(BIAS), padding=1, activation="relu")


@pytest.fixture(scope="module")
def layer():
    return make_layer()


# Layers


@known_libraries
def test_layers_answer_in_kind_and_layout(library):
    there, back = library
    layer = make_layer(there)
    for x, is_last in [(there(X), False), (channels_last(X, there), True)]:
        y = layer(x)
        assert (type(y), is_channels_last(y)) == (type(x), is_last)
        assert_close(back(y), Y)
        assert layer(x[:0]).shape == (0, *Y.shape[1:])
    one = layer(x[1])
    assert is_channels_last(one)
    assert_close(back(one), Y[1])


def test_every_argument():
    w, steps = 3 * noise(6, 2, 2, 3), {"stride": (2, 1), "dilation": [1, 2], "groups": 2}
    y = rafter.Conv2d(w, padding=(1, 2), activation="relu6", **steps)(X)
    assert_close(y, reference(X, w, padding=[(1, 1), (2, 2)], **steps).clip(0, 6))
    assert y.max() == 6


EVEN = noise(3, 4, 2, 4)


def test_same_pads_more_at_the_end():
    y = rafter.Conv2d(EVEN, padding="same")(X)
    assert_close(y, reference(X, EVEN, padding=[(0, 1), (1, 2)]))
    assert rafter.Conv2d(EVEN, padding="valid")(X[:0]).shape == (0, 3, 8, 8)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_a_module_of_pytorch(torch_on):
    torch, device = torch_on
    module = torch.nn.Conv2d(4, 3, (2, 4), padding="same", bias=False).to(device)
    names = "weight", "bias", "stride", "padding", "dilation", "groups"
    layer = rafter.Conv2d(*(getattr(module, name) for name in names))
    x = torch.tensor(X, device=device, requires_grad=True)
    with pytest.raises(rafter.ArrayError, match="no gradient"):
        layer(x)
    with torch.no_grad():
        assert_close(layer(x).cpu().numpy(), module.double()(x.double()).cpu().numpy())


def test_channels_last_of_pytorch(torch_on):
    torch, device = torch_on
    x = torch.tensor(X, device=device).to(memory_format=torch.channels_last)
    weight = torch.tensor(W, device=device).to(memory_format=torch.channels_last)
    with torch.inference_mode():
        layer = rafter.Conv2d(weight, BIAS, padding=1, activation="relu")
        layer(x)
    y = layer(x)
    assert y.is_contiguous(memory_format=torch.channels_last)
    assert not y.is_inference()
    assert_close(y.cpu().numpy(), Y)


def test_one_channel_keeps_the_layout_that_was_meant():
    for x, order in [(X[:, :1].copy(), (0, 1, 2, 3)), (channels_last(X[:, :1]), (0, 2, 3, 1))]:
        assert rafter.Conv2d(W[:, :1])._route(x, None).key.order == order


def test_separable_block():
    depthwise, pointwise = noise(4, 1, 3, 3), noise(5, 4, 1, 1)
    with rafter.Conv2d(depthwise, BIAS, padding=1, groups=4, activation="relu") as first:
        block = rafter.SeparableConv2d(first, rafter.Conv2d(pointwise))
    middle = reference(X, depthwise, BIAS, padding=BY_ONE, groups=4).clip(0)
    assert_close(block(X), reference(middle, pointwise))
    assert repr(block) == "<rafter.SeparableConv2d, with weights of (4, 1, 3, 3) and (5, 4, 1, 1)>"
    with pytest.raises(TypeError, match="must be a rafter.Conv2d"):
        rafter.SeparableConv2d(block, pointwise)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[: X.size].reshape(X.shape),
        lambda a: a[1 : X.size + 1].reshape(X.shape),
        lambda a: a[: 2 * X.size : 2].reshape(X.shape),
        lambda a: permuted(a[: X.size].reshape(2, 9, 11, 4), 0, 3, 1, 2),
        lambda a: permuted(a[: 2 * X.size].reshape(2, 9, 11, 8), 0, 3, 1, 2)[:, 4:],
    ],
    ids=["dense", "misaligned", "gaps", "channels last", "some channels"],
)
@known_libraries
def test_views_as_input_and_output(layer, library, view):
    there, back = library
    x, whole = noise(2 * X.size, seed=3), noise(2 * X.size, seed=4)
    y = layer(view(there(x)))
    assert is_channels_last(y) == is_channels_last(view(x))
    assert_close(back(y), reference(view(x), W, BIAS, padding=BY_ONE).clip(0))
    memory = there(whole)
    out = view(memory)
    assert layer(there(X), out) is out
    view(whole)[...] = Y
    assert_close(back(memory), whole)


def test_reversed_and_repeated_arrays(layer):
    assert_close(layer(X[::-1]), Y[::-1])
    assert_close(layer(np.broadcast_to(X[0], X.shape)), Y[[0, 0]])


def test_weights_are_copied():
    w, bias = W.copy(), BIAS.copy()
    layer = rafter.Conv2d(w, bias, padding=1, activation="relu")
    w[:] = bias[:] = 0
    assert_close(layer(X), Y)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weight": W[0]}, r"weight must have the shape .*, not \(4, 3, 3\)"),
        ({"weight": W.astype(float)}, "weight must be of float32, not float64"),
        ({"bias": BIAS[:3]}, r"\(4, 4, 3, 3\), bias must have the shape \(4,\), not \(3,\)"),
        ({"stride": 0}, "stride must be a whole number from 1 up"),
        ({"dilation": (1, 1, 1)}, "dilation must be a number, or one for rows and columns"),
        ({"padding": (0, -1)}, "padding must be a whole number from 0 up"),
        ({"padding": "full"}, "'valid', 'same', not 'full'"),
        ({"groups": 0}, "groups must be"),
        ({"activation": "gelu"}, "None, 'relu', 'relu6', not 'gelu'"),
        ({"config": "speed=11"}, "speed"),
    ],
)
def test_bad_layers(options, words):
    with pytest.raises(rafter.ArgumentError, match=words):
        rafter.Conv2d(**{"weight": W, **options})(X)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([X.astype(float)], "x must be of float32, not float64"),
        ([X.astype(">f4")], "not >f4"),
        ([X.tolist()], "expected a dense array"),
        ([X[0, 0]], r"\(C, H, W\), not \(9, 11\)"),
        ([X[:, :3]], r"2\D+3\D+9\D+11 and .*4\D+4\D+3\D+3"),
        ([X, X[:1]], r"out must have the shape \(2, 4, 9, 11\), not \(1, 4, 9, 11\)"),
        ([X, X.astype(float)], "out must be of float32"),
        ([X, np.broadcast_to(X, X.shape)], "out must be writable"),
        ([X, np.broadcast_to(X[0], X.shape)], "out must be writable"),
    ],
)
def test_wrong_arrays_say_what_is_expected(layer, arguments, words):
    with pytest.raises(rafter.ArrayError, match=words):
        layer(*arguments)


def test_only_the_last_used_plans_are_kept(monkeypatch, plans_made):
    monkeypatch.setattr(_conv, "MAX_PLANS", 2)
    layer, counts = make_layer(), []
    for x in [X[::-1], channels_last(X), X[:0]] * 2:
        layer(x)
        layer(X)
        counts.append(len(plans_made))
    assert counts == [1, 2, 3, 3, 4, 5]


# Filters. Their weights are quarters, so that sums of bytes are exact in any order.

KERNEL = np.random.default_rng(5).integers(-2, 4, (3, 5)) / 4
PHOTO = np.random.default_rng(6).integers(0, 256, (20, 32, 3), np.uint8)
GREY = noise(20, 32)


@pytest.fixture(scope="module")
def blur():
    return rafter.Filter(KERNEL)


@known_libraries
def test_filters_answer_in_kind(library):
    there, back = library
    blur = rafter.Filter(there(KERNEL))
    photo = blur(there(PHOTO))
    assert (type(photo), back(photo).dtype) == (type(there(PHOTO)), np.uint8)
    assert_array_equal(back(photo), cv2.filter2D(PHOTO, -1, KERNEL))
    assert_close(back(blur(there(GREY))), cv2.filter2D(GREY, -1, KERNEL))


@pytest.mark.parametrize(
    "crop",
    [np.s_[2:, 4:28], np.s_[1:, 1:], np.s_[:, :15], np.s_[::2], np.s_[:, ::2]],
    ids=["aligned", "misaligned", "narrow", "every other row", "every other column"],
)
@known_libraries
def test_crops_as_input_and_output(blur, library, crop):
    there, back = library
    whole, out = GREY.copy(), there(GREY)
    whole[crop] = cv2.filter2D(GREY[crop].copy(), -1, KERNEL)
    assert_close(back(blur(there(GREY)[crop])), whole[crop])
    blur(there(GREY)[crop], out[crop])
    assert_close(back(out), whole)


def test_a_crop_is_not_copied(blur):
    route = blur._route(GREY[2:, 4:28], None)
    assert (route.make_x, route.key.x_stride) == (None, GREY.strides[0])
    assert_close(blur(GREY[::-1]), cv2.filter2D(GREY[::-1].copy(), -1, KERNEL))


@pytest.mark.parametrize(
    "border",
    [cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT | cv2.BORDER_ISOLATED],
)
def test_filter2d_with_every_argument(border):
    options = {"anchor": (4, -1), "delta": 0.5, "borderType": border}
    assert_close(
        rafter.filter2D(GREY, -1, KERNEL, **options), cv2.filter2D(GREY, -1, KERNEL, **options)
    )


def test_filter2d_takes_what_cv2_does():
    grey, column = PHOTO[..., :1].copy(), np.array([1, -2, 3], np.int8)
    zero = {"borderType": cv2.BORDER_CONSTANT}
    expected = cv2.filter2D(grey[..., 0], cv2.CV_32F, np.float32(column[:, None]), **zero)
    for kernel in (column, (1, -2, 3), column[:, None, None]):
        assert_close(rafter.filter2D(grey, cv2.CV_32F, kernel, **zero), expected)


@known_libraries
def test_filter2d_writes_to_a_dst_that_fits(library):
    there, back = library
    expected = cv2.filter2D(PHOTO, -1, KERNEL)
    src, dst, unfit = there(PHOTO), there(0 * PHOTO), there(PHOTO.astype(np.float32))
    assert_array_equal(back(rafter.filter2D(src, cv2.CV_8U, KERNEL, unfit)), expected)
    assert_array_equal(back(unfit), PHOTO)
    for out in (dst, src):
        assert rafter.filter2D(src, -1, KERNEL, out) is out
        assert_array_equal(back(out), expected)


def test_filter2d_keeps_its_plans_and_sees_new_weights(plans_made):
    kernel = KERNEL + 1
    for _ in range(2):
        rafter.filter2D(GREY, -1, kernel)
    kernel[0, 0] = 9
    assert_close(rafter.filter2D(GREY, -1, kernel), cv2.filter2D(GREY, -1, kernel))
    assert len(plans_made) == 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rafter.Filter(KERNEL * 1j), "real numbers, not complex128"),
        (lambda: rafter.Filter(PHOTO), r"\(height, width\), not \(20, 32, 3\)"),
        (lambda: rafter.Filter(KERNEL, anchor=(0, 3)), r"kernel of 5x3, not \(0, 3\)"),
        (lambda: rafter.Filter(KERNEL, border="wrap"), "'zero', not 'wrap'"),
        (lambda: rafter.Filter(KERNEL, dtype=float), "uint8 or float32, not float64"),
        (lambda: rafter.Filter(np.ones((32, 1)))(GREY), "31"),
        (lambda: rafter.Filter(KERNEL)(X), r"\(H, W, C\), not \(2, 4, 9, 11\)"),
        (lambda: rafter.Filter(KERNEL)(X[0]), "channels, not 11"),
        (lambda: rafter.Filter(KERNEL)(PHOTO[..., :0]), r"not \(20, 32, 0\)"),
        (lambda: rafter.Filter(KERNEL, dtype="f4")(PHOTO, PHOTO), "out must be of float32"),
        (lambda: rafter.filter2D(np.int16(PHOTO), -1, KERNEL), "uint8 or float32, not int16"),
        (lambda: rafter.filter2D(PHOTO, cv2.CV_16S, KERNEL), r"CV_32F \(5\), not 3"),
        (lambda: rafter.filter2D(PHOTO, -1, KERNEL, borderType=cv2.BORDER_WRAP), "borderType"),
    ],
)
def test_bad_filters_and_images(call, words):
    with pytest.raises(rafter.Error, match=words):
        call()


# Sharing, lifetime and tuning


def test_threads_share_them(layer):
    expected = cv2.filter2D(GREY, -1, KERNEL)

    def run(i):
        assert_close(layer(X[::-1] if i % 2 else X), Y[::-1] if i % 2 else Y)
        assert_close(rafter.filter2D(i * GREY, -1, KERNEL), i * expected)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, range(1, 60)))


def test_copies_outlive_a_close(blur):
    with make_layer() as layer:
        layer(X)
        twin = copy.deepcopy(layer)
    for call in (layer, layer.summary):
        with pytest.raises(rafter.ArgumentError, match="the layer is closed"):
            call(X)
    assert_close(twin(X), Y)
    assert_array_equal(pickle.loads(pickle.dumps(blur))(PHOTO), blur(PHOTO))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_fork_raises(layer):
    layer(X)
    child = os.fork()
    if child == 0:
        try:
            with pytest.raises(rafter.ArgumentError, match="layer cannot be used after a fork"):
                layer(X)
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert_close(layer(X), Y)


@pytest.mark.usefixtures("tuner")
@pytest.mark.parametrize(
    ("make", "x"),
    [(make_layer, X), (lambda: rafter.Filter(KERNEL), GREY)],
    ids=["layer", "filter"],
)
def test_tuning_is_taken_on_and_explained(make, x):
    operation = make()
    before = operation(x)
    assert operation.summary(x).keys() == rafter.ConvSummary.__annotations__.keys()
    chosen = operation.tune(x, trials=1)["configuration"]
    summary = operation.summary(x)
    assert (summary["origin"], summary["configuration"]) == ("database", chosen)
    assert_close(operation(x), before)
    why = operation.explain(x, svg="a.svg")
    assert why.keys() == rafter.ConvExplanation.__required_keys__
    assert why["summary"]["configuration"] == chosen
    assert "% of the roof" in Path("a.svg").read_text()


# CUDA


def test_a_call_only_queues_copies_nothing_and_a_new_stream_waits(torch):
    layer, blur = make_layer(), rafter.Filter(KERNEL)
    x = torch.tensor(X).cuda().to(memory_format=torch.channels_last)
    crop, out = torch.tensor(GREY).cuda()[2:, 4:28], torch.zeros(20, 32).cuda()[2:, :24]
    y = layer(x)
    blur(crop, out)
    y.zero_()
    out.zero_()
    torch.cuda.synchronize()
    allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG_SLEEP)
        layer(x, y)
        blur(crop, out)
        busy = torch.cuda.current_stream()
        assert not busy.query()
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == allocations
    again = layer(x)
    assert busy.query()
    assert_close(y.cpu().numpy(), Y)
    assert torch.equal(again, y)
    assert_close(out.cpu().numpy(), cv2.filter2D(GREY[2:, 4:28].copy(), -1, KERNEL))


def test_torch_graph_outlives_the_caches(torch, monkeypatch):
    monkeypatch.setattr(_conv, "MAX_PLANS", 1)
    layer, x, grey = make_layer(), torch.zeros(X.shape).cuda(), torch.zeros(GREY.shape).cuda()
    layer(x)
    rafter.filter2D(grey, -1, KERNEL)
    graph = torch.cuda.CUDAGraph()
    gc.collect()  # as no plan may be freed during a capture
    with torch.cuda.graph(graph):
        y, blurred = layer(x), rafter.filter2D(grey, -1, KERNEL)
    assert_close(layer(channels_last(X)), Y)
    _filter2d._filter_for.cache_clear()
    gc.collect()
    x.copy_(torch.tensor(X))
    grey.copy_(torch.tensor(GREY))
    graph.replay()
    assert_close(y.cpu().numpy(), Y)
    assert_close(blurred.cpu().numpy(), cv2.filter2D(GREY, -1, KERNEL))


def test_cupy_graph(cupy):
    layer = make_layer()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, y = cupy.zeros(X.shape, np.float32), cupy.zeros(Y.shape, np.float32)
        layer(x, y)
        gc.collect()
        stream.begin_capture()
        try:
            layer(x, y)
            with pytest.raises(rafter.ArgumentError, match="once before it is captured"):
                layer(x[:1], y[:1])
        finally:
            graph = stream.end_capture()
        x.set(X)
        graph.launch(stream)
        assert_close(y.get(), Y)


def test_devices_and_libraries_do_not_mix(layer, torch, cupy):
    x = torch.tensor(X).cuda()
    for out in (torch.tensor(X), cupy.array(X)):
        with pytest.raises(rafter.ArrayError, match="PyTorch on the same device as x"):
            layer(x, out)
    with pytest.raises(rafter.ArgumentError, match="overlap"):
        layer(x, x[:])

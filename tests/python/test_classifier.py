"""rafter.CascadeClassifier, against cv2's."""

import multiprocessing
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import rafter

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def faces():
    return rafter.CascadeClassifier("frontalface_default")


@pytest.fixture(scope="module")
def bgr(face):
    cv2.setNumThreads(1)  # which gives its boxes an order
    return np.array(face)[..., ::-1].copy()


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, tuple):
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
        assert found.flags.c_contiguous
        assert found.flags.writeable


@pytest.mark.parametrize("method", ["detectMultiScale", "detectMultiScale2", "detectMultiScale3"])
@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((), {}),
        ((1.05, 0), {}),
        ((1.2, 0, cv2.CASCADE_SCALE_IMAGE, (80, 80), [110, 110]), {}),
        ((), {"scaleFactor": np.float32(1.25), "minNeighbors": np.int64(1)}),
        ((), {"minNeighbors": 0, "maxSize": np.array([90, 90]), "minSize": None, "flags": 0}),
        ((None, None), {"minSize": (-1, -1)}),
        ((), {"minNeighbors": 999}),
    ],
)
def test_calls_are_those_of_cv2(faces, classifier, bgr, method, arguments, options):
    options = options | ({"outputRejectLevels": True} if method.endswith("3") else {})
    assert_same(
        getattr(faces, method)(bgr, *arguments, **options),
        getattr(classifier, method)(bgr, *arguments, **options),
    )


def test_forms_that_cv2_refuses_work(faces, bgr):
    assert_same(faces.detectMultiScale3(bgr, minSize=()), (faces.detectMultiScale(bgr), (), ()))


VIEWS = {
    "whole": lambda a: a,
    "region": lambda a: a[7:-9, 11:-5],
    "one channel": lambda a: a[..., 1],
    "one channel, kept as an axis": lambda a: a[..., 2:],
    "every other pixel": lambda a: a[::2, ::2],
    "planes": lambda a: (a.swapaxes(0, 2) + 0).reshape(-1).reshape(a.shape[::-1]).swapaxes(0, 2),
    "columns": lambda a: a.swapaxes(0, 1).reshape(-1).reshape(251, 203, 3).swapaxes(0, 1)[..., 0],
    "with alpha": lambda a: a[..., [0, 1, 2, 1]],
    "without its alpha": lambda a: a[..., [0, 1, 2, 1]][..., :3],
}
BACKWARD_VIEWS = {
    "mirrored": lambda a: a[:, ::-1],
    "bottom up": lambda a: (a[::-1].copy())[::-1, :, 0],
    "from RGB": lambda a: a[..., ::-1],
}


@pytest.mark.parametrize("name", VIEWS | BACKWARD_VIEWS)
def test_any_view_of_any_library(faces, classifier, bgr, library, name):
    there, back = library
    view = (VIEWS | BACKWARD_VIEWS)[name]
    array = there(bgr)
    if hasattr(array, "is_cuda") and name in BACKWARD_VIEWS:
        pytest.skip("PyTorch has no negative strides")
    image = view(array) if hasattr(array, "shape") else type(array)(view(back(array)))
    boxes, counts = faces.detectMultiScale2(image, 1.1, 0)
    assert type(boxes) is type(counts) is type(image)
    assert getattr(boxes, "device", None) == getattr(image, "device", None)
    assert len(back(boxes)) > 5
    expected = classifier.detectMultiScale2(np.ascontiguousarray(view(bgr)), 1.1, 0)
    assert_same((back(boxes), back(counts)), expected)


def test_broadcast_and_empty_images(faces, classifier, bgr):
    grey = np.broadcast_to(bgr[..., :1], bgr.shape)
    assert_same(faces.detectMultiScale(grey), classifier.detectMultiScale(grey.copy()))
    assert faces.detectMultiScale(bgr[:0]) == faces.detectMultiScale(bgr[:5, :5]) == ()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a: a.astype(np.float32), "uint8, not float32"),
        (lambda a: a.astype(np.int8), "uint8, not int8"),
        (lambda a: a > 0, "uint8, not bool"),
        (lambda a: a[..., :2], r"or 4 \(BGRA\), not \(203, 251, 2\)"),
        (lambda a: a[None], "height x width"),
        (lambda a: a[0, 0], "height x width"),
    ],
)
def test_wrong_array_says_what_is_expected(faces, bgr, library, change, words):
    if np.lib.NumpyVersion(np.__version__) < "1.25.0" and "bool" in words:
        library = [np.array]  # its DLPack has no booleans
    with pytest.raises(rafter.ArrayError, match=words):
        faces.detectMultiScale(library[0](change(bgr)))


def test_other_slips_carry_their_cause(faces, bgr):
    with pytest.raises(TypeError, match="PyTorch or CuPy, not None"):
        faces.detectMultiScale(cv2.imread("gone.png"))
    with pytest.raises(ValueError, match="greater than 1"):
        faces.detectMultiScale(bgr, 1)
    with pytest.raises(TypeError, match="two whole numbers"):
        faces.detectMultiScale(bgr, minSize=(30.5, 30))
    with pytest.raises(rafter.UnsupportedError, match="past the limits"):
        faces.detectMultiScale(np.broadcast_to(np.uint8(0), (2**32 + 50, 50)))
    with pytest.raises(rafter.DeviceError, match="abacus"):
        rafter.CascadeClassifier("eye", device="abacus").detectMultiScale(bgr)
    with pytest.raises(rafter.ArgumentError, match="its values are"):
        rafter.CascadeClassifier("eye", config="rows=7").detectMultiScale(bgr)


def test_loading(bgr):
    one = rafter.CascadeClassifier()
    assert one.empty()
    assert one.load(filename="upperbody") is True
    assert (one.empty(), one.getOriginalWindowSize()) == (False, (22, 18))
    assert (one.load(Path("gone/a.xml")), one.empty()) == (False, True)
    with pytest.raises(rafter.Error, match="gone/a.xml: No such file"):
        one.detectMultiScale(bgr)
    Path("bad.xml").write_text("<a>\n<b></a>")
    with pytest.raises(rafter.FormatError, match="bad.xml:2"):
        rafter.CascadeClassifier("bad.xml")


def test_threads_share_one_and_run_at_once(faces, bgr):
    crops = [bgr[: 150 + i, i:] for i in range(24)]
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda crop: faces.detectMultiScale(crop, 1.1, 0), crops))
    for boxes, crop in zip(found, crops, strict=True):
        assert_same(boxes, faces.detectMultiScale(crop, 1.1, 0))


def test_gil_is_released(faces, bgr):
    """With no switching by time, this thread gets a turn only while the other waits."""
    faces.detectMultiScale(bgr)
    large, seen = np.tile(bgr, (4, 4, 1)), []
    thread = threading.Thread(target=lambda: seen.append(len(faces.detectMultiScale(large))))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        seen.append("between")
        thread.join()
    finally:
        sys.setswitchinterval(usual)
    assert seen[0] == "between"
    assert seen[1] >= 16


def test_close_waits_for_nothing_and_ends_all_use(bgr):
    def detect_until_closed():
        while True:
            one.detectMultiScale(bgr)
            started.set()

    started = threading.Event()
    with ThreadPoolExecutor(3) as threads:
        with rafter.CascadeClassifier("frontalface_default") as one:
            calls = [threads.submit(detect_until_closed) for _ in range(3)]
            assert started.wait(120)
        assert {str(call.exception()) for call in calls} == {"the classifier is closed"}


def test_pickle_holds_the_cascade(faces, bgr, cascade_path):
    one = rafter.CascadeClassifier(shutil.copy(cascade_path, "mine.xml"))
    Path("mine.xml").unlink()
    packed = pickle.dumps(one)
    first, second = pickle.loads(packed), pickle.loads(packed)
    first.close()
    assert_same(second.detectMultiScale(bgr), faces.detectMultiScale(bgr))
    assert pickle.loads(pickle.dumps(rafter.CascadeClassifier())).empty()


def test_use_after_fork_raises(faces, bgr):
    def child():
        for one in (faces, rafter.CascadeClassifier("eye")):
            with pytest.raises(rafter.ArgumentError, match="forked"):
                one.detectMultiScale(bgr)
            one.close()
        with pytest.raises(rafter.ArgumentError, match="forked"):
            rafter.explain()

    faces.detectMultiScale(bgr)
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0
    assert len(faces.detectMultiScale(bgr)) == 1


def test_fork_before_first_use_works(face):
    face.save("a.png")
    script = """
import cv2, multiprocessing, rafter
faces = rafter.CascadeClassifier("frontalface_default")
def count(path):
    return len(faces.detectMultiScale(cv2.imread(path)))
print(multiprocessing.get_context("fork").Pool(2).map(count, ["a.png"] * 3))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=200) == b"[1, 1, 1]\n"


def test_dask_example(face):
    pytest.importorskip("dask")
    face.save("a.png")
    face.crop((0, 0, 50, 50)).save("b.png")
    command = [sys.executable, ROOT / "examples/dask_photos.py", "a.png", "b.png", "a.png"]
    assert subprocess.check_output(command, timeout=200) == b"a.png 1\nb.png 0\na.png 1\n"


def test_image_is_read_on_its_stream(faces, bgr, torch):
    image, blank = torch.tensor(bgr).cuda(), torch.zeros(bgr.shape, dtype=torch.uint8).cuda()
    assert faces.detectMultiScale(blank) == ()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        assert len(faces.detectMultiScale(blank.copy_(image))) == 1
    with pytest.raises(rafter.ArrayError, match="must be on the host, not on cuda:0"):
        rafter.CascadeClassifier("eye", device="cpu").detectMultiScale(image)

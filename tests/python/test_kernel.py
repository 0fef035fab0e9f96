"""Users' kernels and the tuner, from Python."""

import os
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import specs

import rafter

X = np.arange(1000, 0, -1, dtype=np.float32)


def make(*arguments, **options):
    return specs.make(*arguments, KernelFile=None, KernelSource=specs.SOURCE, **options)


@pytest.fixture(scope="module")
def scale():
    return rafter.Kernel(make(), sizes={"N": len(X)})


def test_runs_in_place_on_any_library(scale, library):
    there, back = library
    y = there(np.zeros((10, 100), np.float32))
    if not hasattr(y, "shape"):
        with pytest.raises(rafter.ArrayError, match="y is an output"):
            scale(y, there(X))
        return
    scale(y, there(X))
    np.testing.assert_array_equal(back(y).ravel(), 1.5 * X)


def test_host_arrays_may_have_gaps(scale):
    y = np.zeros((20, 100), np.float32)
    x = X[::-1]
    x.flags.writeable = False
    scale(y[::2], x)
    np.testing.assert_array_equal(y[::2].ravel(), 1.5 * x)
    assert not y[1::2].any()


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ([X.copy(), X.astype(np.float64)], "x must be of float32, not float64"),
        ([X.copy(), X.astype(">f4")], "x must be of float32, not >f4"),
        ([X[1:].copy(), X], "y must have 1000 elements, not 999"),
        ([np.broadcast_to(X, X.shape), X], "y is an output, and must be writable"),
        ([X.copy(), list(X)], "must be an array"),
        ([X.copy(), X.astype("M8[s]")], "plain numbers, not datetime64"),
        ([X], "takes 2 arrays, not 1"),
        ([], "an array for each vector"),
    ],
)
def test_wrong_arrays_say_what_is_expected(scale, arrays, words):
    with pytest.raises(rafter.ArrayError, match=words):
        scale(*arrays)


def test_what_is_not_written_stays():
    lazy, y = rafter.Kernel(make(["lazy"]), sizes={"N": len(X)}), np.zeros_like(X)
    lazy(y, X)
    y[:] = -7
    lazy(y, X)
    assert (y[76], y[77]) == (1.5 * X[76], -7)


def test_state_of_a_tensor_is_not_lost(scale):
    torch = pytest.importorskip("torch")
    with pytest.raises(rafter.ArrayError, match="resolve_neg"):
        scale(torch.zeros(1000), torch.ones(1000)._neg_view())
    with pytest.raises(rafter.ArrayError, match="no gradient"):
        scale(torch.zeros(1000, requires_grad=True), torch.ones(1000))


def test_commands_tuning_is_taken(tuner):
    spec = specs.write(specs.make(["slow", "none"]))
    [tuning] = tuner.json("tune", "kernel", spec)
    why = rafter.explain(spec)
    assert (why["origin"], why["backend"]) == ("database", tuning["backend"])


def test_threads_share_one(scale):
    def run(offset):
        y = np.empty_like(X)
        scale(y, X + offset)
        return np.array_equal(y, 1.5 * (X + offset))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(run, range(200)))


def test_slips_carry_their_cause():
    with pytest.raises(rafter.FileError, match="gone.json"):
        rafter.Kernel("gone.json")
    with pytest.raises(rafter.FormatError, match="LocalSize.X"):
        rafter.Kernel(make(LocalSize={"X": "GRUOP"}))
    with pytest.raises(rafter.ArrayError, match="x must be of float32"):
        rafter.Kernel(make(), sizes={"N": 1000}, inputs={"x": np.arange(1000)})
    with pytest.raises(rafter.ArgumentError, match="no output named x"):
        rafter.Kernel(make(), sizes={"N": 1000}, references={"x": X})
    with pytest.raises(TypeError, match="bugdet is none of budget"):
        rafter.tune_kernel(make(), bugdet=1)
    with rafter.Kernel(make()) as kernel:
        pass
    with pytest.raises(rafter.ArgumentError, match="closed"):
        kernel(X, X)


@pytest.mark.usefixtures("tuner")
def test_tuning_is_verified_stored_and_explained(library):
    if not hasattr(library[0](X), "shape"):
        library = [np.array]
    spec = make(["slow", "wrong", "none"], ReferenceArguments=[], Cost={"Bytes": "8 * N"})
    spec["ConfigurationSpace"]["TuningParameters"][1]["Values"] = np.array([32])
    data = {"inputs": {"x": library[0](X)}, "references": {"y": library[0](1.5 * X)}}
    tuning = rafter.tune_kernel(spec, sizes={"N": 1000}, results=Path("t4.json"), **data)
    assert (tuning["flags"], tuning["stored"]) == ("-DFAULT=none -DGROUP=32", True)
    assert "y[5] is" in tuning["first_rejections"]["wrong result"]["cause"]
    assert Path("t4.json").exists()
    why = rafter.explain(spec, sizes={"N": 1000}, svg="k.svg")
    assert (why["origin"], why["configuration"]) == ("database", tuning["configuration"])
    assert "% of the roof" in Path("k.svg").read_text()
    assert (tuning.keys(), why.keys()) == (
        rafter.Tuning.__annotations__.keys(),
        rafter.Explanation.__annotations__.keys(),
    )


def test_results_are_the_commands(tuner):
    roofline = rafter.explain()
    assert roofline.keys() == rafter.Roofline.__annotations__.keys()
    assert roofline["f32_rate"] == pytest.approx(tuner.json("explain")[0]["f32_rate"], 1e-5)
    assert rafter.devices() == tuner.json("devices")
    assert rafter.devices()[0].keys() == rafter.Device.__annotations__.keys()
    with pytest.raises(rafter.ArgumentError, match="would replace"):
        rafter.explain(specs.write(specs.make()), svg="scale.cl")


@pytest.mark.usefixtures("tuner")
def test_classifier_is_tuned_and_explained(face):
    faces = rafter.CascadeClassifier("lbpcascade_frontalface")
    image = np.array(face)[:, ::-1, ::-1]
    tuning = faces.tune([image], scaleFactor=1.3, trials=1)
    why = faces.explain(image)
    assert (why["origin"], why["configuration"]) == ("database", tuning["configuration"])


@pytest.mark.unsanitizable
def test_ctrl_c_ends_a_search_and_keeps_its_result(tuner):
    def interrupt():
        while not tuner.json("db", "list"):
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        rafter.tune_kernel(make(["none", "hang"]), workers=1, timeout=10_000)
    assert tuner.json("db", "list")[0]["configuration"] == "FAULT=none GROUP=32"


@pytest.mark.usefixtures("tuner")
def test_torch_stream_and_graph(torch):
    scale = rafter.Kernel(make(), sizes={"N": len(X)})
    x, y = torch.zeros(1000).cuda(), torch.zeros(1000).cuda()
    scale(y, x)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        scale(y, x.fill_(2))
        assert not torch.cuda.current_stream().query()
        assert y.sum().item() == 3000
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        scale(y, x)
    scale.tune()
    for group in (8, 16, 64, 128):  # whose code would take the place of one that was unloaded
        rafter.Kernel(make(groups=[group]), sizes={"N": len(X)})(y, x)
    x.fill_(4)
    graph.replay()
    assert y.sum().item() == 6000


def test_cupy_stream(scale, cupy):
    x, y = cupy.zeros(1000, np.float32), cupy.zeros(1000, np.float32)
    scale(y, x)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        scale(y, x)
        graph = stream.end_capture()
        x.fill(4)
        graph.launch()
        assert y.sum().item() == 6000


def test_device_arrays_are_never_copied(scale, torch, cupy):
    x = torch.zeros(2000).cuda()
    for arrays, words in [
        ([x[::2], x[:1000]], "y must be contiguous"),
        ([x[:1000], x[1:1001]], "multiple of 16 bytes"),
        ([x[:1000], X], "x must be on the same device as y"),
    ]:
        with pytest.raises(rafter.ArrayError, match=words):
            scale(*arrays)
    scale(x[:1000], cupy.ones(1000, np.float32))
    assert x.sum().item() == 1500
    with cupy.cuda.Stream(), pytest.raises(rafter.ArrayError, match="same stream"):
        scale(x[:1000], cupy.ones(1000, np.float32))


@pytest.mark.usefixtures("tuner")
def test_the_manuals_examples_work(face, capsys):
    docs = Path(__file__).parents[2] / "docs"
    blocks = dict(re.findall(r"```(c|json)\n(.*?)```", (docs / "kernels.md").read_text(), re.S))
    Path("scale.cl").write_text(blocks["c"])
    Path("scale.json").write_text(blocks["json"])
    face.save("photo.jpg")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (docs / "python.md").read_text(), re.S):
        exec(block, names)
    assert re.match(r"(\d+ ){3}\d+\n\S+ algorithm=.*\n-DGROUP=", capsys.readouterr().out)
    np.testing.assert_array_equal(names["y"], 1.5 * names["x"])
    assert (names["features"].shape, names["mixed"].shape) == ((2, 4, 9, 11), (2, 5, 9, 11))
    np.testing.assert_array_equal(names["sharp"], names["same"])

"""The package, with a tuning database of its own, and each library of arrays that is installed."""

import numpy as np
import pytest

from rafter import _native, devices


@pytest.fixture(autouse=True)
def _own_database(rafter):
    pass


class OnlyDlpack:
    """An array of a library that Rafter has never heard of."""

    device = "cpu"

    def __init__(self, values):
        self.values = np.asarray(values)

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __array_namespace__(self):
        return self

    def asarray(self, values, device):
        return OnlyDlpack(values)


def on_cuda():
    return any(device["chosen"] and device["backend"] == "cuda" for device in devices())


@pytest.fixture
def _cuda():
    if not on_cuda():
        pytest.skip("the tests do not run on CUDA")


@pytest.fixture
def torch(_cuda):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(_cuda):
    return pytest.importorskip("cupy")


@pytest.fixture(params=["cpu", "cuda"])
def torch_on(request):
    if request.param == "cuda":
        return request.getfixturevalue("torch"), "cuda"
    return pytest.importorskip("torch"), "cpu"


@pytest.fixture
def plans_made(monkeypatch):
    made, plan = [], _native.make_plan
    monkeypatch.setattr(_native, "make_plan", lambda *given: made.append(1) or plan(*given))
    return made


@pytest.fixture(params=["numpy", "other", "torch on the host", "torch", "cupy"])
def library(request):
    """Its functions from and to NumPy."""
    if request.param == "numpy":
        return np.array, np.asarray
    if request.param == "other":
        return lambda values: OnlyDlpack(values.copy()), lambda array: array.values
    if request.param == "cupy":
        cupy = request.getfixturevalue("cupy")
        return cupy.array, cupy.asnumpy
    device = "cuda" if request.param == "torch" else "cpu"
    torch = request.getfixturevalue("torch") if device == "cuda" else pytest.importorskip("torch")
    return lambda values: torch.tensor(values, device=device), lambda array: array.cpu().numpy()

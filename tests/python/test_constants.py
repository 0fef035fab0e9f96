"""Pruned layers and users' kernels with constants in their code, from Python."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from layers import reference
from numpy.testing import assert_allclose

import rafter

FIR = Path(__file__).parents[2] / "examples/kernels/fir.json"
CODED = "algorithm=constants filters=8 pixels=1 down=1 across=32 split=1 depth=4"
LEVELS = ["source", "ptx", "cubin"]


def pruned(*shape, zeros=0.8, seed=0):
    random = np.random.default_rng(seed)
    return random.standard_normal(shape, np.float32) * (random.random(shape) >= zeros)


def fir_spec(**changes):
    spec = json.loads(FIR.read_text())
    described = spec["KernelSpecification"]
    del described["KernelFile"]
    described["KernelSource"] = FIR.with_suffix(".cl").read_text()
    described["Arguments"][2] |= changes
    return spec


@pytest.fixture(scope="module")
def highest():
    layer = rafter.Conv2d(pruned(8, 4, 3, 3), level="cubin", config=CODED)
    return layer.summary(pruned(2, 4, 9, 9))["level"]


def test_layer_takes_new_weights_and_keeps_its_bias():
    x, weight, bias = pruned(2, 4, 9, 9, zeros=0), pruned(8, 4, 3, 3), pruned(8, zeros=0)
    layer = rafter.Conv2d(weight, bias, runs_per_update=100, background=True, config=CODED)
    for new in (weight, 2 * weight, pruned(8, 4, 3, 3, seed=1)):
        layer.set_weights(new)
        assert_allclose(layer(x), reference(x, new, bias), atol=1e-5)
    layer.wait()
    assert layer.summary(x)["level"] in LEVELS
    assert_allclose(pickle.loads(pickle.dumps(layer))(x), layer(x))


def test_layer_refuses_what_does_not_fit():
    layer = rafter.Conv2d(pruned(8, 4, 3, 3))
    with pytest.raises(rafter.ArrayError, match=r"shape \(8, 4, 3, 3\), not \(8, 4, 1, 1\)"):
        layer.set_weights(pruned(8, 4, 1, 1))
    with pytest.raises(rafter.ArgumentError, match="without a bias"):
        layer.set_weights(pruned(8, 4, 3, 3), pruned(8))
    with pytest.raises(rafter.ArgumentError, match="level"):
        rafter.Conv2d(pruned(8, 4, 3, 3), level="sass")


def test_planner_skips_zeros_and_explains_it():
    x, weight = pruned(4, 64, 28, 28, zeros=0), pruned(64, 64, 3, 3, zeros=0.97)
    why = rafter.Conv2d(weight, padding=1, expected_runs=10).explain(x)
    assert why["zero_share"] == pytest.approx(np.mean(weight == 0))
    assert why["summary"]["skipped_share"] == pytest.approx(why["zero_share"])
    assert why["summary"]["level"] == "none"
    assert why["ways"][0]["weight_bytes"] < weight.nbytes / 4
    times = [way["predicted_seconds"] for way in why["ways"]]
    assert len(times) > 2
    assert times == sorted(times)


@pytest.mark.parametrize("level", LEVELS)
def test_kernel_runs_on_its_compiled_constants(level, highest):
    fir = rafter.Kernel(fir_spec(), sizes={"N": 1000})
    x, y = pruned(1255, zeros=0), np.zeros(1000, np.float32)
    for taps in (pruned(256), pruned(256, seed=1)):
        y[:] = 0
        assert fir.specialise(y, x, taps, level=level) == min(level, highest, key=LEVELS.index)
        assert not y.any()
        fir(y, x, np.ones_like(taps))  # which it no longer reads
        assert_allclose(y, np.correlate(x, taps), atol=1e-4)


def test_kernel_whose_index_varies_gets_the_source_level():
    spec = fir_spec()
    source = spec["KernelSpecification"]["KernelSource"]
    spec["KernelSpecification"]["KernelSource"] = source.replace("unroll", "unroll 1")
    fir = rafter.Kernel(spec, sizes={"N": 1000})
    x, y, taps = pruned(1255, zeros=0), np.zeros(1000, np.float32), pruned(256)
    assert fir.specialise(y, x, taps, level="cubin") == "source"
    fir(y, x, taps)
    assert_allclose(y, np.correlate(x, taps), atol=1e-4)


def test_few_runs_do_not_repay_a_build():
    fir = rafter.Kernel(fir_spec(), sizes={"N": 1000})
    x, y, taps = pruned(1255, zeros=0), np.zeros(1000, np.float32), pruned(256)
    fir(y, x, taps)
    assert fir.specialise(y, x, taps, expected_runs=1) == "none"


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"Type": "double"}, "ReadOnly Vector of float"), ({"Constant": 1}, "true or false")],
)
def test_only_floats_can_be_constant(changes, words):
    with pytest.raises(rafter.Error, match=rf"Arguments\[2\]\.Constant: .*{words}"):
        rafter.Kernel(fir_spec(**changes))


def test_refused_weights_leave_the_layer_as_it_was():
    x, weight = pruned(1, 4, 6, 6, zeros=0), pruned(2, 4, 3, 3)
    layer = rafter.Conv2d(weight, config="algorithm=fused-winograd4")
    before = layer(x)
    with pytest.raises(rafter.Error, match="finite weights"):
        layer.set_weights(np.full_like(weight, np.inf))
    assert_allclose(layer(x), before)
    assert_allclose(before, reference(x, weight), atol=1e-4)

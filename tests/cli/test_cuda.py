"""Users' kernels in CUDA C++."""

import json
from pathlib import Path

import pytest
import specs

ROOT = Path(__file__).parents[2]

SOURCE = """
#include "twice.cuh"
#include <twice.cuh>
namespace mine {
template <class T, int Group> __global__ void scale(T *y, const T *x, T factor, unsigned n) {
    extern __shared__ T staged[];
    const unsigned i = blockIdx.x * Group + threadIdx.x;
    T held[HELD];
#pragma unroll
    for (int j = 0; j < HELD; j++)
        held[j] = x[(i + j) % n];
    staged[LAST - threadIdx.x] = held[0];
    __syncthreads();
#pragma unroll
    for (int j = 1; j < HELD; j++)
        staged[j] = held[j];
    if (i < n)
        y[i] = half_of(twice(factor)) * staged[LAST - threadIdx.x];
}
}
"""


def write(*options, source=SOURCE, **described):
    Path("headers").mkdir(exist_ok=True)
    Path("headers/twice.cuh").write_text(
        '#pragma once\n#include "half.cuh"\n__device__ auto twice(auto x) { return 2 * x; }'
    )
    Path("headers/half.cuh").write_text(
        '#ifndef H\n#define H\n#include "twice.cuh"\n#define half_of(x) ((x) / 2)\n#endif'
    )
    cuda = {
        "Language": "CUDA",
        "KernelName": "mine::scale<float, GROUP>",
        "CompilerOptions": ["-std=c++20", "-Iheaders", "-DHELD=60", "-DLAST=19999", *options],
        "SharedMemory": 80000,
    }
    return specs.write(specs.make(groups=[32, 128], **cuda | described), source)


@pytest.fixture
def _cuda(rafter):
    if not any(d["chosen"] and d["backend"] == "cuda" for d in rafter.json("devices")):
        pytest.skip("the tests do not run on CUDA")


def test_bad_specs_are_refused_on_any_machine(rafter):
    assert "needs a CUDA device" in rafter("kernel", write(), "--device=opencl", status=1).err
    assert "is not a name" in rafter("kernel", write(KernelName="a>\n#x"), status=1).err
    local = [{"Type": "float", "MemoryType": "Local", "Size": 4}]
    assert "in SharedMemory" in rafter("kernel", write(Arguments=local), status=1).err


@pytest.mark.usefixtures("_cuda")
def test_templates_headers_and_options(tuner):
    [tuning] = tuner.json("tune", "kernel", write())
    assert (tuning["trials"], tuning["rejected"], tuning["shared_bytes"]) == (2, 0, 80000)
    [why] = tuner.json("explain", "kernel", "spec.json")
    assert (why["origin"], why["usage"]["spill_store_bytes"]) == ("database", 0)
    assert why["usage"]["registers"] > 60
    Path("headers/half.cuh").write_text("#define half_of(x) (x)")
    assert "wrong result" in tuner("kernel", "spec.json", status=1).err
    Path("headers/half.cuh").write_text("\n#error slip")
    assert "half.cuh:2" in tuner("kernel", "spec.json", status=1).err


@pytest.mark.usefixtures("_cuda")
def test_explain_shows_spills(tuner):
    shown = tuner("explain", "kernel", write("--maxrregcount=32", Cost={"Bytes": "8 * N"})).out
    assert "usage    32 registers" in shown
    assert "it spills registers" in shown


@pytest.mark.usefixtures("_cuda")
def test_slips_are_named(rafter):
    assert "no kernel named" in rafter("kernel", write(KernelName="scale<float, 1>"), status=1).err
    assert "more local memory" in rafter("kernel", write(SharedMemory=1e6), status=1).err
    spec = json.loads(write().read_text())
    spec["KernelSpecification"]["Arguments"][3]["Type"] = "uint64"
    assert "Scalar of int here" in rafter("kernel", specs.write(spec, SOURCE), status=1).err


@pytest.mark.usefixtures("_cuda")
def test_example_is_right(rafter):
    spec = ROOT / "examples/kernels/row_sums.json"
    [run] = rafter.json("kernel", spec, "--size=ROWS=300,COLUMNS=1001", "--config=CHAINS=4")
    assert (run["checked_against"], run["checked_at_other_sizes"]) == ("reference", True)

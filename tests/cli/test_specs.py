"""Users' kernels: what a spec can say, and what is said of a bad one."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import specs

ROOT = Path(__file__).parents[2]


def changed(spec, place, value):
    *parents, last = (int(key) if key.isdigit() else key for key in re.findall(r"\w+", place))
    holder = spec
    for key in parents:
        holder = holder[key]
    holder[last] = value
    return spec


PARAMETER = "ConfigurationSpace.TuningParameters[1]"
KERNEL = "KernelSpecification"


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (f"{PARAMETER}.Values", "[1, 2", "expected ]"),
        (f"{PARAMETER}.Values", "range(10**6)", "up to 1024 values"),
        (f"{PARAMETER}.Values", [1.5], "1.5 is not of"),
        (f"{PARAMETER}.Name", "A\n#include <x>", "not an identifier"),
        (f"{PARAMETER}.Name", "N", "is taken"),
        ("ConfigurationSpace.TuningParameters[0].Values", ["a\nb"], "plain characters"),
        ("ConfigurationSpace.Conditons", [], "is it Conditions?"),
        ("ConfigurationSpace.Conditions", ["GRUOP > 1"], "nothing is named GRUOP"),
        ("ConfigurationSpace.Conditions", ["GROUP > 99"], "no configuration is valid"),
        ("Conditions", [], "no such field here"),
        (f"{KERNEL}.Arguments[1].FillType", None, "is missing"),
        (f"{KERNEL}.Language", "Vulkan", "supported: OpenCL"),
        (f"{KERNEL}.KernelFile", "gone.cl", "No such file"),
        (f"{KERNEL}.KernelName", None, "is missing"),
        (f"{KERNEL}.LocalSize.X", "GROUP - 32", "it is 0"),
        (f"{KERNEL}.Sizes.N", -1, "whole number"),
        (f"{KERNEL}.Cost", {"Flops": 1}, "there are Arithmetic Bytes"),
        (f"{KERNEL}.Arguments[0].Type", "flaot", "is none of"),
        (f"{KERNEL}.Arguments[0].Size", "2**45", "do not fit"),
        (f"{KERNEL}.Arguments[1].FillType", "Script", "supported"),
        (f"{KERNEL}.Arguments[3].FillValue", -1, "cannot hold -1"),
        (f"{KERNEL}.ReferenceArguments[0].TargetName", "x", "no output is named x"),
        (f"{KERNEL}.ReferenceArguments[0].DataSource", "x[i + 1]", "where i is 65535"),
    ],
)
def test_bad_spec_names_the_field(rafter, place, value, cause):
    message = rafter("kernel", specs.write(changed(specs.make(), place, value)), status=1).err
    assert "spec.json: " in message
    assert place in message
    assert cause in message


def test_other_slips_are_named(rafter):
    Path("bad.json").write_text('{\n"a": 1,\n}')
    assert "bad.json:3:" in rafter("kernel", "bad.json", status=1).err
    spec = specs.make()
    assert "it has N" in rafter("kernel", specs.write(spec), "--size=M=1", status=2).err
    spec[KERNEL]["Arguments"][1]["Type"] = "int32"
    assert "[1]: scale takes a Vector of float" in rafter("kernel", specs.write(spec), status=1).err
    spec[KERNEL]["Arguments"].pop()
    assert "has 3 items, but scale takes 4" in rafter("kernel", specs.write(spec), status=1).err


def test_without_a_reference_the_default_is_one(tuner):
    spec = specs.write(specs.make(["none", "wrong"], ReferenceArguments=[]))
    done = tuner("tune", "kernel", spec)
    assert "against the default configuration only" in done.out
    assert "wrong result: 1" in done.out
    broken = tuner(
        "tune", "kernel", specs.write(specs.make(["build"], ReferenceArguments=[])), status=1
    )
    assert "scale.cl:4" in broken.err
    idle = specs.write(
        specs.make(ReferenceArguments=[]), specs.SOURCE.replace("return;", "; return;")
    )
    assert "leaves no number in y" in tuner("kernel", idle, status=1).err


def test_tolerance_and_conditions_say_what_is_right(rafter):
    rafter("kernel", specs.write(specs.make(["wrong"], Tolerance={"Relative": 0.02})))
    rafter("kernel", specs.write(specs.make(["wrong"], Tolerance={"Relative": 0.005})), status=1)
    spec = specs.make(["odd"])
    spec["ConfigurationSpace"]["Conditions"] = ["N % 2 == 0"]
    rafter("kernel", specs.write(spec))


@pytest.mark.parametrize("size", [31, 33, 131])
def test_odd_sizes_follow_the_tile(rafter, size):
    source = specs.SOURCE.replace("IS(wrong) && i == 5", f"n == {size}")
    assert f"at N={size}" in rafter("kernel", specs.write(specs.make(), source), status=1).err


@pytest.mark.parametrize(
    ("kind", "statement"),
    [("float", "y[i] = factor * x[i]"), ("int", "y[i] = x[i]"), ("float", "y[i] *= factor")],
)
def test_missing_bounds_check_is_found(rafter, kind, statement):
    arguments = f"__global {kind} *y, __global {kind} *x, float factor, uint n"
    source = f"__kernel void scale({arguments}) {{ uint i = get_global_id(0); {statement}; }}"
    spec = specs.make(ReferenceArguments=[], Sizes={"N": 1001})
    for vector in spec[KERNEL]["Arguments"][:2]:
        vector |= {"Type": kind, "AccessType": "ReadWrite", "FillType": "Random"}
    assert "y: it wrote to byte 400" in rafter("kernel", specs.write(spec, source), status=1).err


def test_headers_are_part_of_the_source(rafter):
    Path("my headers").mkdir()
    Path("my headers/a.h").write_text('#pragma once\n#include "b.h"\n' + specs.SOURCE)
    Path("my headers/b.h").write_text('#ifndef B\n#define B\n#include "a.h"\n/* b */\n#endif')
    source = '/*\n#include "b.h"\n*/\n  # include <a.h> /* one\nmore */\n#include "a.h"\n'
    spec = specs.make(CompilerOptions=["-I", "my headers"])
    assert "my headers" in rafter.json("kernel", specs.write(spec, source))[0]["flags"]
    assert "scale.cl:7" in rafter("kernel", specs.write(spec, source + "slip"), status=1).err


def test_updated_argument_is_restored_for_every_run(rafter):
    source = """__kernel void append(__global uint *count, __global int *list, __local int *own) {
        own[get_local_id(0)] = FACTOR * 4;
        list[atomic_inc(count)] = own[get_local_id(0)];
    }"""
    np.full(64, -2, np.int32).tofile("expected.bin")
    spec = {
        "configurationspace": {
            "TuningParameters": [{"Name": "FACTOR", "Type": "float", "Values": "[-0.5]"}]
        },
        KERNEL: {
            "KernelName": "append",
            "KernelSource": source,
            "ProblemSize": [64],
            "GridDivX": ["16"],
            "LocalSize": {"X": 16},
            "BenchmarkName": "from another tool",
            "Arguments": [
                {"Name": "count", "Type": "uint", "Size": 1, "FillValue": 0},
                {
                    "Name": "list",
                    "Type": "int32",
                    "Size": "ProblemSize[0]",
                    "AccessType": "writeonly",
                },
                {"Type": "int32", "MemoryType": "Local", "Size": 16},
            ],
            "ReferenceArguments": [
                {"TargetName": "count", "FillType": "Constant", "FillValue": 64},
                {"TargetName": "list", "FillType": "BinaryRaw", "DataSource": "expected.bin"},
            ],
        },
    }
    [run] = rafter.json("kernel", specs.write(spec), "--config=FACTOR=-5e-1")
    assert (run["flags"], run["checked_against"]) == ("-DFACTOR=-0.5", "reference")


def test_the_manuals_spec_works(rafter):
    blocks = dict(
        re.findall(r"```(c|json)\n(.*?)```", (ROOT / "docs/kernels.md").read_text(), re.S)
    )
    assert (
        "the spec's reference"
        in rafter("kernel", specs.write(json.loads(blocks["json"]), blocks["c"])).out
    )


@pytest.mark.parametrize(
    ("name", "sizes", "settings"),
    [
        ("transpose", "ROWS=200,COLUMNS=332", "STAGE=0"),
        ("transpose", "ROWS=200,COLUMNS=332", "STAGE=1 PAD=1 VECTOR=4 TILE_ROWS=64 DOWN=1"),
        ("stencil", "WIDTH=332,HEIGHT=201", "VECTOR=4 ROWS=2 FUSE=1"),
        ("stencil", "WIDTH=332,HEIGHT=201", "STAGE=1 VECTOR=2"),
        ("gemm", "M=128,N=192,K=48", "STAGE=0 WORK_X=2"),
        ("gemm", "M=128,N=192,K=48", "STAGE=2 WORK_X=4 WORK_Y=2 VECTOR=2"),
    ],
)
def test_examples_are_right(rafter, name, sizes, settings):
    spec = ROOT / f"examples/kernels/{name}.json"
    [run] = rafter.json("kernel", spec, "--size", sizes, "--config", settings)
    assert run["checked_at_other_sizes"]


def test_common_opencl_means_the_same_on_every_back_end(rafter):
    source = """
    #if defined(__ENDIAN_LITTLE__) && __OPENCL_C_VERSION__ >= CL_VERSION_1_2 && 1 << 2 == 4
    typedef float4 Four;
    #endif
    #define FOUR(a, b, c, d) ((Four)(LIST(a, b, c, d)))
    #define LIST(a, b, c, d) a, b, c, d
    constant float table[2] = {0.5f, 2};
    kernel void scale(global float *y, global const float *restrict x, float factor, uint n) {
        local uint count;
        const size_t i = get_global_id(0);
        const float own = x[min(i, (size_t)n - 1)];
        if (get_local_id(0) == 0)
            count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        float lanes[4];
        vstore4(-fmax((Four)(own, (float2)(1, 2), 3) * table[1], 0), 0, lanes);
        const Four back = mad(vload4(0, lanes), (Four)-table[0], (Four)0);
        const uint4 bits = as_uint4(convert_int4(back)) << 1;
        uchar shifted = 1;
        shifted <<= count + 1;
        const bool is_right = count == get_local_size(0) && bits.s3 == 6 && dot(back, back) >= 14 &&
            clz((uchar)1) == 7 && clz(0ul) == 64 && popcount((short)-1) == 16 && abs(-2) == 2 &&
            abs(-(1L << 40)) >> 40 == 1 && shifted == 2 && 1u << (count + 1) == 2 &&
            mad24((short)count, 1920, 0) == 61440 && FOUR(sqrt(own), 1, 2, fabs(own)).y == 1 &&
            clamp(5, 0, 3) == 3 && select(1, 2, 7) == 2 && mix(1.f, 3.f, .5f) == 2;
        if (i < n)
            y[i] = is_right ? factor * back.x : -1;
    }"""
    spec = specs.make(CompilerOptions=["-cl-mad-enable", "-D UNUSED=1"])
    assert "the spec's reference" in rafter("kernel", specs.write(spec, source)).out


def test_contraction_can_be_turned_off(rafter):
    """Fused, this would give the product's rounding error."""
    source = """
    #if GROUP == 32
    #pragma OPENCL FP_CONTRACT OFF
    #endif
    __kernel void scale(__global float *y, __global volatile float *x, float factor, uint n) {
        const uint i = get_global_id(0);
        if (i < n)
            y[i] = factor * x[i] + 1e9f * (x[i] * x[i] - x[i] * x[i]);
    }"""
    assert "the spec's reference" in rafter("kernel", specs.write(specs.make(), source)).out

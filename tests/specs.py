"""A small spec for the tests to vary."""

import json
from pathlib import Path

# Every fault but the slow default's is faster than the right kernel, or never ends.
FAULTS = [
    "slow",
    "none",
    "build",
    "hang",
    "crash",
    "past",
    "before",
    "input",
    "wrong",
    "lazy",
    "odd",
]

SOURCE = """
#define IS(fault) (FAULT == fault)
enum { slow, none, build, hang, crash, past, before, input, wrong, lazy, odd };
typedef char built[IS(build) ? -1 : 1];
__kernel void scale(__global float *y, __global float *x, float factor, uint n) {
    const uint i = get_global_id(0);
    if (i >= (IS(odd) ? n / 2 * 2 : n) || (IS(lazy) && i == 77))
        return;
    __global volatile float *own = x + i;
    for (int turn = 0; IS(hang) ? *own >= 0 : IS(slow) && turn < 300; turn++)
        y[i] = *own;
    y[i] = factor * x[i] * (IS(wrong) && i == 5 ? 1.01f : 1);
    if (IS(crash))
        y[(ulong)n << 30] = 0;
    if (IS(past) || IS(before))
        y[IS(past) ? (long)n : -1] = 0;
    if (IS(input))
        x[0] = -1;
}
"""


def make(faults=("none",), groups=(32,), **described):
    vector = {"Type": "float", "MemoryType": "Vector", "Size": "N"}
    specification = {
        "Language": "OpenCL",
        "KernelName": "scale",
        "KernelFile": "scale.cl",
        "Sizes": {"N": 65536},
        "GlobalSize": {"X": "N"},
        "LocalSize": {"X": "GROUP"},
        "Arguments": [
            {"Name": "y", **vector, "AccessType": "WriteOnly"},
            {"Name": "x", **vector, "AccessType": "ReadOnly", "FillType": "Random"},
            {"Name": "factor", "Type": "float", "MemoryType": "Scalar", "FillValue": 1.5},
            {"Name": "n", "Type": "uint32", "MemoryType": "Scalar", "FillValue": "N"},
        ],
        "ReferenceArguments": [
            {"TargetName": "y", "FillType": "Generator", "DataSource": "factor * x[i]"}
        ],
    }
    parameters = [
        {"Name": "FAULT", "Type": "string", "Values": str(list(faults))},
        {"Name": "GROUP", "Type": "int", "Values": str(list(groups))},
    ]
    return {
        "ConfigurationSpace": {"TuningParameters": parameters},
        "KernelSpecification": specification | described,
    }


def write(spec, source=SOURCE, folder="."):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "scale.cl").write_text(source)
    Path(folder, "spec.json").write_text(json.dumps(spec))
    return Path(folder, "spec.json")

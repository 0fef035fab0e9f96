"""rafter spmv, on files that SciPy and NumPy write, and with their products as the truth."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

REAL = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def a(rafter):
    """A.mtx, with a dense row and an empty one."""
    random = np.random.default_rng(1)
    dense = random.standard_normal((70, 50)) * (random.random((70, 50)) < 0.1)
    dense[3], dense[9] = random.standard_normal(50), 0
    scipy.io.mmwrite("A.mtx", scipy.sparse.coo_matrix(dense), precision=17)
    return dense


def check(a, x, dtype=np.float64):
    y = np.load("y.npy")
    assert (y.dtype, y.shape) == (dtype, (a @ x).shape)
    tolerance = 1e-12 if dtype == np.float64 else 1e-5
    assert np.all(abs(y - a @ x) <= tolerance * (abs(a) @ abs(x)))


def test_x_defaults_to_ones(rafter, a):
    assert "y.npy, 70 values in f64" in rafter("spmv", "A.mtx", "-o", "y.npy").out
    check(a, np.ones(50))


def test_transpose_in_f32_from_a_pipe(rafter, a):
    np.save("x.npy", np.arange(70, dtype=">i2"))
    options = "--x", "x.npy", "--transpose", "--dtype", "f32", "-o", "y.npy"
    packed = gzip.compress(Path("A.mtx").read_bytes())
    (result,) = rafter.json("spmv", "/dev/stdin", *options, input=packed)
    assert (result["rows"], result["shape"], result["dtype"]) == (70, [50], "f32")
    assert result["entries"] == np.count_nonzero(a)
    check(a.T, np.arange(70), np.float32)


def test_dense_x_and_a_matrix_from_npy(rafter, a):
    x = np.random.default_rng(2).standard_normal((3, 50)).T
    np.save("A.npy", a)
    np.save("x.npy", x)
    rafter("spmv", "A.npy", "--x", "x.npy", "-o", "y.npy")
    check(a, x)


def test_named_algorithm_and_x_from_matrix_market(rafter, a):
    x = np.linspace(-1, 1, 50).reshape(50, 1)
    scipy.io.mmwrite("x.mtx", x, precision=17)
    (result,) = rafter.json(
        "spmv", "A.mtx", "--x", "x.mtx", "--algorithm", "merge-path", "-o", "y.npy"
    )
    assert result["layout"]["configuration"].split()[0] == "algorithm=merge-path"
    check(a, x)


@pytest.mark.parametrize("shape", [(3, 2), (3, 0), (0, 3)])
def test_matrix_without_entries_gives_zeros(rafter, shape):
    Path("A.mtx").write_text(f"{REAL}{shape[0]} {shape[1]} 0\n")
    rafter("spmv", "A.mtx", "-o", "y.npy")
    check(np.zeros(shape), np.ones(shape[1]))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "name a matrix"),
        ("A.mtx", 2, "as in -o y.npy"),
        ("A.mtx --dtype f16 -o y.npy", 2, "f64 or f32"),
        ("A.mtx --x x.npy --vectors 2 -o y.npy", 2, "not both"),
        ("A.mtx --algorithm best -o y.npy", 2, "merged"),
        ("A.mtx -o ./A.mtx", 2, "would replace A.mtx"),
        ("A.mtx --x x.npy -o x.npy", 2, "would replace x.npy"),
        ("A.mtx --x x.npy -o y.npy", 1, "x.npy has 70 values, but A.mtx has 50 columns"),
        ("A.mtx --x complex.npy -o y.npy", 1, "complex values are not supported"),
        ("bad.mtx -o y.npy", 1, "bad.mtx:3: row '3' is out of range"),
        ("huge.mtx --vectors 1000000 -o y.npy", 1, "huge.mtx: the product needs at least 32.0 PB"),
    ],
)
def test_refusal_names_its_cause_and_writes_nothing(rafter, a, arguments, status, cause):
    np.save("x.npy", np.ones(70))
    np.save("complex.npy", np.ones(50, complex))
    Path("bad.mtx").write_text(f"{REAL}2 2 1\n3 1 1\n")
    Path("huge.mtx").write_text(f"{REAL}2000000000 2000000000 1\nnever read\n")
    before = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    assert cause in rafter("spmv", *arguments.split(), status=status).err
    assert before == {path: path.read_bytes() for path in Path().glob("[!.]*")}


@pytest.mark.parametrize("command", [[], ["tune"], ["explain"]])
def test_help_has_an_example(rafter, command):
    assert "Example: rafter" in rafter(*command, "spmv", "--help").out


def test_tuning_is_explained(tuner, a):
    (tuned,) = tuner.json("tune", "--trials", 1, "spmv", "A.mtx")
    (why,) = tuner.json("explain", "spmv", "A.mtx")
    assert (why["origin"], why["configuration"]) == ("database", tuned["configuration"])
    assert why["layout"]["imbalance_before"] > 5
    usable = [format_ for format_ in why["formats"] if not format_["obstacle"]]
    times = [format_["predicted_seconds"] for format_ in usable]
    assert len(times) > 1
    assert times == sorted(times)
    text = tuner("explain", "spmv", "A.mtx").out
    assert all(json.dumps(format_["configuration"]) in text for format_ in usable)

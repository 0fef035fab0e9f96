"""Sparse products from Python, against SciPy.

Values are small integers, so that every sum is exact in any order.
"""

import copy
import gc
import gzip
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import linalg

import rafter
from rafter import _products

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* (beta state|implicitly disabled)")

ROWS, COLUMNS, ENTRIES = 70, 50, 600
LONG_SLEEP = 200_000_000  # cycles

known_libraries = pytest.mark.parametrize(
    "library", ["numpy", "torch on the host", "torch", "cupy"], indirect=True
)


def numbers(*shape, seed=0, dtype=np.float64):
    return np.random.default_rng(seed).integers(-99, 100, shape).astype(dtype)


def untidy(layout="coo", dtype=np.float64):
    """Unsorted, with repeated entries and an empty last row."""
    random = np.random.default_rng(1)
    rows, columns = random.integers(0, ROWS - 1, ENTRIES), random.integers(0, COLUMNS, ENTRIES)
    values = numbers(ENTRIES, seed=2, dtype=dtype)
    if layout == "coo":
        return sparse.coo_matrix((values, (rows, columns)), (ROWS, COLUMNS))
    major, minor, size = (rows, columns, ROWS) if layout == "csr" else (columns, rows, COLUMNS)
    order = np.argsort(major, kind="stable")
    offsets = np.searchsorted(major[order], np.arange(size + 1))
    kind = getattr(sparse, f"{layout}_matrix")
    return kind((values[order], minor[order], offsets), (ROWS, COLUMNS))


def as_tensor(torch, matrix, device, index=np.int64):
    values = torch.tensor(matrix.data, device=device)
    if matrix.format == "coo":
        indices = torch.tensor(np.stack([matrix.row, matrix.col]).astype(np.int64), device=device)
        return torch.sparse_coo_tensor(indices, values, matrix.shape)
    indices = (
        torch.tensor(a.astype(index), device=device) for a in (matrix.indptr, matrix.indices)
    )
    return getattr(torch, f"sparse_{matrix.format}_tensor")(*indices, values, matrix.shape)


def as_cupy(cupy, matrix):
    """From its arrays, as CuPy would sum the repeated entries of SciPy's matrix."""
    kind = getattr(pytest.importorskip("cupyx.scipy.sparse"), f"{matrix.format}_matrix")
    if matrix.format == "coo":
        arrays = cupy.array(matrix.data), (cupy.array(matrix.row), cupy.array(matrix.col))
    else:
        arrays = tuple(map(cupy.array, (matrix.data, matrix.indices, matrix.indptr)))
    return kind(arrays, shape=matrix.shape)


def laplacian(dtype):
    return sparse.diags([-1.0, np.linspace(3, 9, 60), -1.0], [-1, 0, 1], (60, 60)).astype(dtype)


DENSE, X, Y = untidy().toarray(), numbers(COLUMNS, seed=3), numbers(ROWS, seed=4)


@pytest.fixture(scope="module")
def matrix():
    return rafter.SparseMatrix(untidy("csr"))


# Matrices


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_untidy_matrices_and_their_new_values(layout):
    source = untidy(layout)
    a = rafter.SparseMatrix(source, values_change=layout == "csc")
    assert (a.shape, a.T.shape, a.dtype, a.nnz) == (DENSE.shape, DENSE.T.shape, "float64", ENTRIES)
    assert_array_equal(a @ X, DENSE @ X)
    source.data = numbers(2 * ENTRIES, seed=5)[::2]
    a.T.set_values(source.data)
    assert_array_equal(a @ X, source.toarray() @ X)
    assert_array_equal(Y @ a, Y @ source.toarray())


@pytest.mark.parametrize(
    "kind", ["csr_array", "bsr_matrix", "dia_array", "lil_matrix", "dok_array"]
)
def test_every_format_of_scipy(kind):
    band = np.triu(np.tril(DENSE, 9), -9)
    source = getattr(sparse, kind)(band)
    a = rafter.SparseMatrix(source, expected_runs=1)
    assert_array_equal(a @ X, band @ X)
    a.set_values(2 * source.tocoo().data)
    assert_array_equal(a @ X, 2 * band @ X)


@pytest.mark.parametrize("types", [(np.int64, np.int64), (np.int32, np.int64), (np.uint16, ">i4")])
def test_indices_of_any_width(types):
    source = untidy("csr")
    source.indptr, source.indices = source.indptr.astype(types[0]), source.indices.astype(types[1])
    assert_array_equal(rafter.SparseMatrix(source, expected_runs=1) @ X, DENSE @ X)


@pytest.mark.parametrize(
    ("given", "wanted", "taken"),
    [
        (np.float32, None, np.float32),
        (np.float64, "float32", np.float32),
        (np.int64, None, np.float64),
        (np.int8, np.float32, np.float32),
        (bool, None, np.float64),
    ],
)
def test_types_of_values(given, wanted, taken):
    source = sparse.csr_matrix(DENSE.astype(given))
    a = rafter.SparseMatrix(source, dtype=wanted, expected_runs=1)
    product = a @ X.astype(taken)
    assert a.dtype == product.dtype == taken
    assert_array_equal(product, source @ X)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_matrices_of_pytorch(torch_on, layout):
    torch, device = torch_on
    index = np.int32 if layout == "csc" else np.int64
    source = as_tensor(torch, untidy(layout), device, index)
    a = rafter.SparseMatrix(source)
    values = source._values() if layout == "coo" else source.values()
    doubled = 2 * values
    values.zero_()
    assert_array_equal((torch.tensor(Y, device=device) @ a).cpu(), Y @ DENSE)
    a.set_values(doubled)
    assert_array_equal((a @ torch.tensor(X, device=device)).cpu(), 2 * DENSE @ X)
    assert_array_equal(Y @ a, 2 * Y @ DENSE)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_matrices_of_cupy(cupy, layout):
    source = as_cupy(cupy, untidy(layout))
    a = rafter.SparseMatrix(source)
    doubled = 2 * source.data
    source.data.fill(0)
    assert_array_equal((cupy.array(Y) @ a).get(), Y @ DENSE)
    a.set_values(doubled)
    assert_array_equal((a @ cupy.array(X)).get(), 2 * DENSE @ X)
    assert_array_equal(Y @ a, 2 * Y @ DENSE)


def test_state_of_a_tensor_is_not_lost(torch_on):
    torch, device = torch_on
    weights = torch.tensor(DENSE, device=device, dtype=torch.float16, requires_grad=True)
    with torch.inference_mode():
        a = rafter.SparseMatrix(weights.to_sparse_csr(), values_change=True)
    x = torch.tensor(X, device=device, dtype=torch.float32, requires_grad=True)
    with pytest.raises(rafter.ArrayError, match="no gradient"):
        a @ x
    with pytest.raises(rafter.ArrayError, match="resolve_neg"):
        a @ x.detach()._neg_view()
    a.set_values(torch.ones(a.nnz, device=device, requires_grad=True))
    with torch.no_grad():
        assert_array_equal((a @ x).cpu(), (DENSE != 0) @ X)
    for source in (weights, weights.to_sparse(1)):
        with pytest.raises(rafter.ArrayError, match="sparse along both axes"):
            rafter.SparseMatrix(source)


def test_files():
    scipy.io.mmwrite("a.mtx", untidy())
    assert_array_equal(rafter.SparseMatrix("a.mtx", expected_runs=1) @ X, DENSE @ X)
    pattern = b"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"
    Path("b.mtx.gz").write_bytes(gzip.compress(pattern))
    b = rafter.SparseMatrix(Path("b.mtx.gz"), dtype=np.float32, expected_runs=1)
    assert (b.nnz, (b @ np.float32([1, 10])).tolist()) == (3, [11, 1])
    Path("c.mtx").write_bytes(pattern.replace(b"2 1\n", b"3 1\n"))
    with pytest.raises(rafter.FormatError, match=r"c\.mtx.*4"):
        rafter.SparseMatrix("c.mtx")
    with pytest.raises(rafter.FileError, match="gone.mtx"):
        rafter.SparseMatrix("gone.mtx")


def spoiled(layout, **arrays):
    source = untidy(layout)
    for name, change in arrays.items():
        setattr(source, name, change(getattr(source, name)))
    return source


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (DENSE, {}, "expected a sparse matrix"),
        (untidy(dtype=complex), {}, "must be real.*complex128"),
        (untidy(dtype=complex), {"dtype": "float64"}, "must be real"),
        (untidy(dtype=np.int64) * (2**53 + 1), {}, "float64 holds integers exactly up to"),
        (untidy(dtype=np.int64) * 2**20, {"dtype": "float32"}, "exactly up to 16777216"),
        (untidy() * 1e300, {"dtype": "float32"}, "too large for float32"),
        (untidy(), {"config": "algorithm=rows algorithm=merged"}, "two algorithms"),
        (untidy(), {"dtype": "float16"}, "float32 or float64, not float16"),
        (untidy(), {"expected_runs": 0}, "expected_runs must be"),
        (untidy(), {"vectors": -1}, "vectors must be"),
        (untidy(), {"config": "speed=11"}, "speed"),
        (spoiled("csr", indices=lambda a: a + 1), {}, "column"),
        (spoiled("csc", indices=lambda a: a - 1), {}, "-1"),
        (spoiled("csr", indptr=np.flip), {}, "offset"),
        (spoiled("csr", indptr=lambda a: 2 * a), {}, "offset"),
        (spoiled("csr", indptr=lambda a: a[:-1]), {}, "must have the shapes"),
        (spoiled("coo", data=lambda a: a[:-1]), {}, "must have the shapes"),
        (spoiled("csr", indices=lambda a: a / 2), {}, "must be integers"),
    ],
)
def test_bad_matrices_are_refused_at_once(source, options, words):
    with pytest.raises(rafter.ArgumentError, match=words):
        rafter.SparseMatrix(source, **options)


def test_later_plans_see_no_later_change():
    source, values = untidy("csr"), untidy("csr").data * 2
    a = rafter.SparseMatrix(source, expected_runs=1)
    source.indices[:] = source.data[:] = source.indptr[:] = -1
    assert_array_equal(Y @ a, Y @ DENSE)
    a.set_values(values)
    values[:] = 0
    assert_array_equal(a @ np.c_[X, X], 2 * DENSE @ np.c_[X, X])


# Products


@pytest.mark.parametrize("tail", [(), (1,), (3,), (0,)])
@known_libraries
def test_products_answer_in_kind(matrix, library, tail):
    there, back = library
    x, y = numbers(COLUMNS, *tail), numbers(ROWS, *tail)
    forward, backward = (matrix.matmat, matrix.rmatmat) if tail else (matrix.matvec, matrix.rmatvec)
    for result, expected in [
        (matrix @ there(x), DENSE @ x),
        (forward(there(x)), DENSE @ x),
        (matrix.T @ there(y), DENSE.T @ y),
        (backward(there(y)), DENSE.T @ y),
        (there(y.T.copy()) @ matrix, y.T @ DENSE),
        (there(x.T.copy()) @ matrix.T, x.T @ DENSE.T),
    ]:
        assert (type(result), result.shape) == (type(there(x)), expected.shape)
        assert_array_equal(back(result), expected)


@known_libraries
def test_in_place(matrix, library):
    there, back = library
    y = there(np.full(ROWS, np.nan))
    assert matrix.dot(there(X), y) is y
    matrix.dot(there(X), out=y, alpha=3, beta=-0.5)
    assert_array_equal(back(y), 2.5 * DENSE @ X)


@pytest.mark.parametrize(
    "view",
    [
        lambda a, rows: a[: 2 * rows : 2],
        lambda a, rows: a[1 : rows + 1],
        lambda a, rows: a[1 : 3 * rows + 1].reshape(rows, 3),
        lambda a, rows: a[: 3 * rows].reshape(3, rows).T,
        lambda a, rows: a[: 3 * rows].reshape(rows, 3)[:, 1:2],
    ],
    ids=["gaps", "shifted", "misaligned", "by columns", "one column"],
)
@known_libraries
def test_views_of_arrays(matrix, library, view):
    there, back = library
    x, y = numbers(300), numbers(300, seed=1)
    out = there(y)
    matrix.dot(view(there(x), COLUMNS), view(out, ROWS), beta=1)
    view(y, ROWS)[...] += DENSE @ view(x, COLUMNS)
    assert_array_equal(back(out), y)


def test_reversed_and_read_only_arrays(matrix):
    assert_array_equal(matrix @ X[::-1], DENSE @ X[::-1])
    assert_array_equal(matrix @ np.broadcast_to(1.0, COLUMNS), DENSE.sum(1))


@pytest.mark.parametrize("shape", [(3, 2), (3, 0), (0, 2)])
@known_libraries
def test_matrices_without_entries(library, shape):
    there, back = library
    a = rafter.SparseMatrix(sparse.csr_matrix(shape), expected_runs=1)
    a.set_values(there(np.ones(0)))
    y = a.dot(there(np.ones(shape[1])), there(np.ones(shape[0])), beta=2)
    assert back(y).tolist() == [2] * shape[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: a @ X.astype(np.float32), "x must be of float64, as the matrix is, not float32"),
        (lambda a: a @ X.astype(">f8"), "not >f8"),
        (lambda a: a @ (X + 1j), "not complex128"),
        (lambda a: a @ Y, r"shape \(50,\) or \(50, k\), not \(70,\)"),
        (lambda a: a @ X[:, None, None], r"not \(50, 1, 1\)"),
        (lambda a: Y[:, None] @ a, r"shape \(70,\) or \(k, 70\), not \(70, 1\)"),
        (lambda a: a @ list(X), "expected a dense array"),
        (lambda a: list(Y) @ a, "expected a dense array"),
        (lambda a: a @ a.T, "expected a dense array"),
        (lambda a: a.dot(X, X.copy()), r"out must have the shape \(70,\)"),
        (lambda a: a.dot(X, Y.astype(np.float32)), "out must be of float64"),
        (lambda a: a.dot(X, np.broadcast_to(Y, ROWS)), "out must be writable"),
        (lambda a: a.dot(X, beta=1), "give it as out"),
        (lambda a: a.set_values(X), r"values must have the shape \(600,\)"),
        (lambda a: a.set_values(np.arange(ENTRIES)), "values must be of float64"),
    ],
)
def test_wrong_arrays_say_what_is_expected(matrix, call, words):
    with pytest.raises(rafter.ArgumentError, match=words):
        call(matrix)


def test_only_the_last_used_plans_are_kept(monkeypatch, plans_made):
    monkeypatch.setattr(_products, "MAX_PLANS", 2)
    a = rafter.SparseMatrix(untidy("csr"), vectors=3)
    counts = []
    for operand, rows, tail in [(a, COLUMNS, 3), (a, COLUMNS, 1), (a.T, ROWS, 1)] * 2:
        operand @ numbers(rows, tail)
        a @ numbers(COLUMNS, 3)
        counts.append(len(plans_made))
    assert counts == [1, 2, 3, 3, 4, 5]


# Solvers


def check_solvers(solvers, a, there, back, least_squares):
    dense = laplacian(a.dtype).toarray()
    b = dense @ np.ones(60, a.dtype)
    for solve in (solvers.cg, solvers.gmres, least_squares):
        assert_allclose(back(solve(a, there(b))[0]), 1, atol=1e-3)
    largest = back(solvers.eigsh(a, k=2, return_eigenvectors=False))
    assert_allclose(np.sort(largest), np.linalg.eigvalsh(dense)[-2:], rtol=1e-4)
    block = numbers(60, 2, dtype=a.dtype)
    assert_allclose(back(solvers.aslinearoperator(a) @ there(block)), dense @ block, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scipys_solvers(dtype):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        a = rafter.SparseMatrix(laplacian(dtype))
        check_solvers(linalg, a, np.array, np.asarray, linalg.lsqr)


def test_cupys_solvers(cupy):
    solvers = pytest.importorskip("cupyx.scipy.sparse.linalg")
    a = rafter.SparseMatrix(as_cupy(cupy, laplacian(np.float64).tocsr()))
    check_solvers(solvers, a, cupy.array, cupy.asnumpy, solvers.lsmr)


# Sharing and lifetime


def test_threads_share_one():
    source = untidy("csr")
    a = rafter.SparseMatrix(source, values_change=True)

    def run(i):
        if i % 10 == 0:
            a.set_values(source.data)
        if i % 2:
            return np.array_equal(a @ (X + i), DENSE @ (X + i))
        return np.array_equal((Y + i) @ a, (Y + i) @ DENSE)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(run, range(200)))


def test_use_after_close_raises():
    with rafter.SparseMatrix(untidy("csr")) as a:
        view = a.T
        with pytest.raises(TypeError, match="neither pickled nor copied"):
            copy.copy(a)
    a.close()
    for call in (lambda: a @ X, lambda: view @ Y, lambda: a.set_values(untidy().data), a.layout):
        with pytest.raises(rafter.ArgumentError, match="closed"):
            call()
    assert repr(view) == "<rafter.SparseMatrix, 50 x 70, with 600 entries of float64>"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_fork_raises(matrix):
    child = os.fork()
    if child == 0:
        try:
            matrix @ X
        except rafter.ArgumentError as error:
            matrix.close()
            os._exit("fork" not in str(error))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert_array_equal(matrix @ X, DENSE @ X)


def test_no_other_library_is_imported():
    script = "import rafter, sys; assert not {'scipy', 'torch', 'cupy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.usefixtures("tuner")
def test_tuning_is_taken_on_and_explained():
    a = rafter.SparseMatrix(untidy("csr"))
    assert a.layout().keys() == rafter.SparseLayout.__annotations__.keys()
    tuning = a.tune(trials=1)
    assert (a.layout()["origin"], a.layout()["configuration"]) == (
        "database",
        tuning["configuration"],
    )
    assert_array_equal(a @ X, DENSE @ X)
    why = a.explain(svg="a.svg")
    assert why.keys() == rafter.SparseExplanation.__required_keys__
    assert why["layout"]["configuration"] == tuning["configuration"]
    assert why["formats"][0].keys() == rafter.SparseFormat.__annotations__.keys()
    assert "% of the roof" in Path("a.svg").read_text()
    pinned = rafter.SparseMatrix(untidy("csr"), config=why["formats"][0]["configuration"])
    assert pinned.layout()["configuration"] == why["formats"][0]["configuration"]
    assert pinned.layout(vectors=2)["origin"] != pinned.layout()["origin"]


# CUDA


def test_a_call_only_queues_and_a_new_stream_waits(torch):
    source = as_tensor(torch, untidy("csr"), "cuda")
    a = rafter.SparseMatrix(source, values_change=True)
    x, doubled = torch.tensor(X).cuda(), 2 * source.values()
    y = a @ x
    a.set_values(doubled)
    tripled = 3 * source.values()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG_SLEEP)
        a.dot(x, y)
        a.set_values(tripled)
        assert not torch.cuda.current_stream().query()
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_array_equal((a @ x).cpu(), 3 * DENSE @ X)
    assert_array_equal(y.cpu(), 2 * DENSE @ X)
    torch.cuda._sleep(LONG_SLEEP)
    a.set_values(doubled)
    assert_array_equal(Y @ a, 2 * Y @ DENSE)


def test_torch_graph_outlives_the_cache(torch, monkeypatch):
    monkeypatch.setattr(_products, "MAX_PLANS", 1)
    source = as_tensor(torch, untidy("csr"), "cuda")
    a = rafter.SparseMatrix(source, values_change=True)
    x, values = torch.zeros(COLUMNS, dtype=torch.float64).cuda(), source.values().clone()
    a.set_values(values)
    a @ x
    graph = torch.cuda.CUDAGraph()
    gc.collect()  # as no plan may be freed during a capture
    with torch.cuda.graph(graph):
        a.set_values(values)
        y = a @ x
    assert_array_equal(Y @ a, Y @ DENSE)
    x.copy_(torch.tensor(X))
    values *= 2
    graph.replay()
    assert_array_equal(y.cpu(), 2 * DENSE @ X)


def test_cupy_graph(cupy):
    a = rafter.SparseMatrix(untidy("csr"), values_change=True)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, y = cupy.array(X), cupy.zeros(ROWS)
        a.dot(x, y)
        block, out = cupy.zeros((COLUMNS, 2)), cupy.zeros((ROWS, 2))
        gc.collect()
        stream.begin_capture()
        try:
            a.dot(x, y, beta=1)
            with pytest.raises(rafter.ArgumentError, match="once before it is captured"):
                a.dot(block, out)
        finally:
            graph = stream.end_capture()
        a.set_values(2 * untidy("csr").data)
        graph.launch(stream)
        assert_array_equal(y.get(), 3 * DENSE @ X)


def test_devices_and_libraries_do_not_mix(matrix, torch, cupy):
    x = torch.tensor(X).cuda()
    for out in (torch.tensor(Y), cupy.array(Y)):
        with pytest.raises(rafter.ArrayError, match="PyTorch on the same device as x"):
            matrix.dot(x, out)
    both = torch.zeros(ROWS, dtype=torch.float64).cuda()
    with pytest.raises(rafter.ArgumentError, match="overlap"):
        matrix.dot(both[:COLUMNS], both)


@pytest.mark.usefixtures("tuner")
def test_matrix_on_the_gpu_is_tuned_and_explained(cupy):
    a = rafter.SparseMatrix(as_cupy(cupy, untidy("csc")))
    assert a.tune(trials=1)["configuration"] == a.explain()["configuration"]
    assert_array_equal((a @ cupy.array(X)).get(), DENSE @ X)

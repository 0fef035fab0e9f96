#!/usr/bin/python3
"""Reading Matrix Market files beside SciPy's mmread, plain and gzipped. Prints Markdown."""

import argparse
import ctypes
import gzip
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import scipy.io
import scipy.sparse

ROOT = Path(__file__).parents[1]
RAFTER_F64 = 1


class Array(ctypes.Structure):
    _fields_ = [("host", ctypes.c_void_p), ("buffer", ctypes.c_void_p)]


class Matrix(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int64) for name in ("rows", "columns", "entries")),
        *((name, ctypes.c_int) for name in ("format", "index_type", "value_type")),
        *((name, Array) for name in ("row_indices", "column_indices", "values")),
    ]


class Reader:
    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        self.library.rafter_last_error.restype = ctypes.c_char_p

    def load(self, path: Path) -> Any:
        matrix = ctypes.POINTER(Matrix)()
        if self.library.rafter_matrix_load(bytes(path), RAFTER_F64, ctypes.byref(matrix)):
            raise SystemExit(self.library.rafter_last_error().decode())
        return matrix

    def load_and_free(self, path: Path) -> None:
        self.library.rafter_matrix_destroy(self.load(path))

    def as_csr(self, path: Path) -> Any:
        loaded = self.load(path)
        a = loaded.contents

        def view(array: Array, element: Any) -> Any:
            return np.ctypeslib.as_array((element * a.entries).from_address(array.host))

        values = view(a.values, ctypes.c_double) if a.values.host else np.ones(a.entries)
        places = view(a.row_indices, ctypes.c_int32), view(a.column_indices, ctypes.c_int32)
        csr = scipy.sparse.csr_matrix((values, places), shape=(a.rows, a.columns))
        self.library.rafter_matrix_destroy(loaded)
        return csr


def generate(path: Path, entries: int) -> Path:
    """Ten entries to a row, with random columns and random values in full precision."""
    random = np.random.default_rng(1)
    size = max(entries // 10, 1)
    places = np.sort(random.integers(size, size=entries)), random.integers(size, size=entries)
    matrix = scipy.sparse.coo_matrix((random.standard_normal(entries), places), (size, size))
    scipy.io.mmwrite(path, matrix, symmetry="general", precision=17)
    return path


def both_forms(path: Path, folder: Path) -> tuple[Path, Path]:
    if path.suffix == ".gz":
        (folder / "copy.mtx").write_bytes(gzip.decompress(path.read_bytes()))
        return folder / "copy.mtx", path
    (folder / "copy.mtx.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
    return path, folder / "copy.mtx.gz"


def median_ms(readers: list[Callable[[Path], object]], path: Path, rounds: int) -> list[float]:
    """The readers take turns, so that a busy spell slows them alike."""
    times: list[list[float]] = [[] for _ in readers]
    for _ in range(rounds):
        for read, samples in zip(readers, times, strict=True):
            start = time.perf_counter()
            read(path)
            samples.append(time.perf_counter() - start)
    return [1e3 * statistics.median(samples) for samples in times]


def compare(reader: Reader, path: Path, rounds: int) -> str:
    if (reader.as_csr(path) != scipy.sparse.csr_matrix(scipy.io.mmread(path))).nnz:
        raise SystemExit(f"{path}: Rafter and SciPy read different matrices")
    ours, theirs = median_ms([reader.load_and_free, scipy.io.mmread], path, rounds)
    return f"{ours:.1f} | {theirs:.1f} | {theirs / ours:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help=".mtx or .mtx.gz")
    parser.add_argument("--entries", type=int, default=5_000_000, help="of the generated file")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--library", type=Path, default=ROOT / "build/librafter.so")
    arguments = parser.parse_args()
    reader = Reader(arguments.library)

    print(f"SciPy {scipy.__version__}, {len(os.sched_getaffinity(0))} cores; times in ms")
    if np.lib.NumpyVersion(scipy.__version__) < "1.12.0":
        print("This SciPy is older than its fast reader, which came with 1.12.")
    print("\n| File | Text, MB | Rafter | SciPy | Ratio | Rafter, gzip | SciPy, gzip | Ratio |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in [*arguments.files, generate(folder / "generated.mtx", arguments.entries)]:
            forms = both_forms(path, folder)
            cells = " | ".join(compare(reader, form, arguments.rounds) for form in forms)
            megabytes = forms[0].stat().st_size / 1e6
            print(f"| {path.name.partition('.mtx')[0]} | {megabytes:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

"""Products of a sparse matrix with vectors and dense matrices."""

import operator
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _tuner
from ._devices import Spec
from ._errors import ArgumentError, ArrayError
from ._libraries import LIBRARIES
from ._matrix import copy_matrix
from ._products import Key, Options, Products
from ._reports import SparseExplanation, SparseLayout, Tuning


def _count(value: int, name: str) -> int:
    if not 1 <= operator.index(value) < 2**63:
        raise ArgumentError(f"{name} must be a count from 1 up, not {value}")
    return operator.index(value)


class SparseMatrix:
    """A sparse matrix on a device, which multiplies arrays of NumPy, PyTorch and CuPy.

    It is a linear operator to SciPy's and CuPy's solvers. Threads and streams may share it.
    """

    ndim = 2
    __array_ufunc__ = None  # makes NumPy and CuPy leave `x @ A` to this class

    def __init__(
        self,
        matrix: Any,
        *,
        dtype: DTypeLike | None = None,
        vectors: int = 1,
        expected_runs: int | None = None,
        values_change: bool = False,
        device: Spec = None,
        config: str | None = None,
    ) -> None:
        """Copies a sparse matrix of SciPy, CuPy or PyTorch, or reads a Matrix Market file.

        It plans the product with so many `vectors` now, and any other at its first use.
        `expected_runs` decides how much conversion is worth it; None means many.
        `values_change` makes set_values cheap.
        """
        self._vectors = _count(vectors, "vectors")
        runs = 0 if expected_runs is None else _count(expected_runs, "expected_runs")
        stored, self._transposed = copy_matrix(matrix, dtype)
        key = self._key(None)
        self._products = Products(stored, Options(runs, values_change, device, config, key))
        try:
            self._products.prepare(key)
        except ArgumentError as error:
            if self._transposed:
                error.add_note("A matrix in CSC is read as its transpose in CSR.")
            raise

    @property
    def shape(self) -> tuple[int, int]:
        return self._products.shapes[self._transposed]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._products.type_name)

    @property
    def nnz(self) -> int:
        """The entries as they were given, repeated ones and zeros too."""
        return self._products.entries

    @property
    def T(self) -> Self:
        """A view: it shares the values and the plans, and closes with this matrix."""
        view = object.__new__(type(self))
        view.__dict__.update(self.__dict__, _transposed=not self._transposed)
        return view

    def dot(self, x: Any, out: Any = None, *, alpha: float = 1.0, beta: float = 0.0) -> Any:
        """alpha·A·x + beta·out, written to `out` if there is one. With a beta of 0 it is not read.

        CUDA arrays are not copied, and the run is only queued, on their library's present stream.
        """
        if out is None and beta != 0:
            raise ArgumentError("beta needs an array to scale: give it as out")
        return self._products.multiply(self._transposed, x, out, alpha, beta)

    def __matmul__(self, x: Any) -> Any:
        return self._products.multiply(self._transposed, x, None, 1.0, 0.0)

    def rmatvec(self, x: Any) -> Any:
        """A.T @ x."""
        return self._products.multiply(not self._transposed, x, None, 1.0, 0.0)

    matvec = matmat = __matmul__
    rmatmat = rmatvec

    def __rmatmul__(self, x: Any) -> Any:
        rows = self.shape[0]
        LIBRARIES[type(x)]  # refuses what is no array
        if x.ndim not in (1, 2) or x.shape[-1] != rows:
            raise ArrayError(
                f"x must have the shape ({rows},) or (k, {rows}), not {tuple(x.shape)}"
            )
        return self.rmatvec(x) if x.ndim == 1 else self.rmatvec(x.T).T

    def set_values(self, values: Any) -> None:
        """Gives each of the nnz entries a new value, in the order in which they were given."""
        self._products.set_values(values)

    def layout(self, *, vectors: int | None = None) -> SparseLayout:
        """How the product with so many vectors is planned; by default, with the constructor's."""
        return self._products.layout(self._key(vectors))

    def tune(self, *, vectors: int | None = None, **search: Unpack[_tuner.Search]) -> Tuning:
        """Searches for that product's fastest configuration, stores it, and takes it on."""
        return self._products.tune(self._key(vectors), **search)

    def explain(
        self, *, vectors: int | None = None, svg: _tuner.Path | None = None
    ) -> SparseExplanation:
        """Verifies and times that product, places it on the roofline, and ranks the formats."""
        return self._products.explain(self._key(vectors), svg)

    def close(self) -> None:
        """Gives its memory back, once the calls that are under way have ended."""
        self._products.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError("a SparseMatrix is neither pickled nor copied: use what it was made from")

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<rafter.SparseMatrix, {rows} x {columns}, with {self.nnz} entries of {self.dtype}>"

    def _key(self, vectors: int | None) -> Key:
        return self._transposed, self._vectors if vectors is None else _count(vectors, "vectors")

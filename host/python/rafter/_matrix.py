"""Rafter's own copy of a sparse matrix, from any library or from a file."""

import os
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import is_of, name_of_type
from ._errors import ArrayError
from ._libraries import LIBRARIES

_LARGEST_EXACT_INTEGER = {"float32": 2**24, "float64": 2**53}


class Matrix(NamedTuple):
    """C's rafter_matrix."""

    shape: tuple[int, int]
    is_coo: bool
    rows: Any
    columns: Any
    values: Any


def copy_matrix(source: Any, dtype: DTypeLike | None) -> tuple[Matrix, bool]:
    """The copy lies where the source does. With True it is the transpose, as CSC is that of CSR."""
    wanted = None if dtype is None else name_of_type(dtype, _LARGEST_EXACT_INTEGER)
    if isinstance(source, str | bytes | os.PathLike):
        return _read(os.fsencode(source), wanted or "float64"), False
    layout, *arrays = _parts_of(source)
    height, width = map(int, source.shape)
    shape = (width, height) if layout == "csc" else (height, width)
    given = Matrix(shape, layout == "coo", *arrays)
    _check_sizes(given)
    library = LIBRARIES[type(given.values)]
    index = _choose_index_type(given)
    return given._replace(
        rows=library.copy(given.rows, index),
        columns=library.copy(given.columns, index),
        values=library.copy(given.values, _choose_value_type(given.values, wanted)),
    ), layout == "csc"


def _read(path: bytes, value_type: str) -> Matrix:
    shape, rows, columns, values = _native.read_matrix(path, value_type == "float32")
    indices = np.frombuffer(rows, np.int32), np.frombuffer(columns, np.int32)
    if values is None:
        return Matrix(shape, True, *indices, np.ones(len(indices[0]), value_type))
    return Matrix(shape, True, *indices, np.frombuffer(values, value_type))


def _is_sparse_of(module: str, source: Any) -> bool:
    return module in sys.modules and sys.modules[module].issparse(source)


def _parts_of(source: Any) -> tuple[str, Any, Any, Any]:
    """Its layout, and its arrays in the order of Matrix's."""
    is_tensor = is_of(type(source), "torch", "Tensor")
    if not (
        is_tensor
        or _is_sparse_of("scipy.sparse", source)
        or _is_sparse_of("cupyx.scipy.sparse", source)
    ):
        raise ArrayError(
            f"expected a sparse matrix of SciPy, CuPy or PyTorch, or a path, not {type(source)}"
        )
    if len(source.shape) != 2:
        raise ArrayError(f"the matrix must have two axes, not the shape {tuple(source.shape)}")
    if is_tensor:
        return _parts_of_tensor(source.detach())
    if source.format in ("csr", "csc"):
        return source.format, source.indptr, source.indices, source.data
    coo = source if source.format == "coo" else source.tocoo()
    return "coo", coo.row, coo.col, coo.data


def _parts_of_tensor(tensor: Any) -> tuple[str, Any, Any, Any]:
    match str(tensor.layout):
        case "torch.sparse_csr":
            return "csr", tensor.crow_indices(), tensor.col_indices(), tensor.values()
        case "torch.sparse_csc":
            return "csc", tensor.ccol_indices(), tensor.row_indices(), tensor.values()
        case "torch.sparse_coo" if tensor.sparse_dim() == 2:
            rows, columns = tensor._indices()  # indices() is only for sorted, distinct entries
            return "coo", rows, columns, tensor._values()
    raise ArrayError(
        "a tensor must be sparse along both axes, in CSR, CSC or COO, as from to_sparse_csr(); "
        f"this one is {tensor.layout} with {tensor.dense_dim()} dense axes"
    )


def _check_sizes(matrix: Matrix) -> None:
    """C is given only the arrays' addresses."""
    entries = tuple(matrix.values.shape)
    expected = entries if matrix.is_coo else (matrix.shape[0] + 1,), entries
    found = tuple(matrix.rows.shape), tuple(matrix.columns.shape)
    if len(entries) != 1:
        raise ArrayError(f"the matrix's values must have one axis, not the shape {entries}")
    if found != expected:
        raise ArrayError(f"the matrix's indices must have the shapes {expected}, not {found}")


def _is_integer(type_name: str) -> bool:
    return type_name.startswith(("int", "uint"))


def _choose_index_type(matrix: Matrix) -> str:
    names = {LIBRARIES[type(array)].type_name(array) for array in (matrix.rows, matrix.columns)}
    for name in names:
        if not _is_integer(name):
            raise ArrayError(f"the matrix's indices must be integers, not of {name}")
    return "int32" if names == {"int32"} else "int64"


def _choose_value_type(values: Any, wanted: str | None) -> str:
    """Only floating-point values are ever rounded, and only where a type is `wanted`."""
    name = LIBRARIES[type(values)].type_name(values)
    if name in ("float16", "bfloat16", "float32"):
        return wanted or "float32"
    chosen = wanted or "float64"
    if name == "float64" and chosen == "float32":
        magnitudes = abs(values)
        if ((magnitudes > float(np.finfo(np.float32).max)) & (magnitudes < np.inf)).any():
            raise ArrayError("the matrix has a value that is too large for float32")
    if name in ("float64", "bool") or (wanted and name.startswith("float")):
        return chosen
    if not _is_integer(name):
        raise ArrayError(f"the matrix must be real: of float32, float64 or integers, not of {name}")
    largest = max(int(values.max()), -int(values.min())) if len(values) else 0
    if largest > _LARGEST_EXACT_INTEGER[chosen]:
        raise ArrayError(
            f"{chosen} holds integers exactly up to {_LARGEST_EXACT_INTEGER[chosen]}, and the "
            f"matrix has one of magnitude {largest}: convert it yourself, if rounding will do"
        )
    return chosen

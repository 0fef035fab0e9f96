"""GPU kernels that tune themselves: OpenCV's cascades, sparse products, and kernels of your own."""

from ._cascade import CascadeClassifier
from ._devices import devices
from ._errors import (
    ArgumentError,
    ArrayError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._kernel import Kernel, explain, tune_kernel
from ._native import version as __version__
from ._reports import (
    Device,
    Explanation,
    Roofline,
    SparseExplanation,
    SparseFormat,
    SparseLayout,
    Tuning,
)
from ._sparse import SparseMatrix

__all__ = [
    "ArgumentError",
    "ArrayError",
    "CascadeClassifier",
    "Device",
    "DeviceError",
    "Error",
    "Explanation",
    "FileError",
    "FormatError",
    "Kernel",
    "OutOfMemoryError",
    "Roofline",
    "SparseExplanation",
    "SparseFormat",
    "SparseLayout",
    "SparseMatrix",
    "Tuning",
    "UnsupportedError",
    "__version__",
    "devices",
    "explain",
    "tune_kernel",
]

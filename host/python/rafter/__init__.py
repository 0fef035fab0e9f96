"""GPU kernels that tune themselves: cascades, convolutions, sparse products, and your own."""

from ._cascade import CascadeClassifier
from ._conv import Conv2d, SeparableConv2d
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
from ._filter import Filter
from ._filter2d import filter2D
from ._kernel import Kernel, explain, tune_kernel
from ._native import version as __version__
from ._reports import (
    ConvExplanation,
    ConvSummary,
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
    "Conv2d",
    "ConvExplanation",
    "ConvSummary",
    "Device",
    "DeviceError",
    "Error",
    "Explanation",
    "FileError",
    "Filter",
    "FormatError",
    "Kernel",
    "OutOfMemoryError",
    "Roofline",
    "SeparableConv2d",
    "SparseExplanation",
    "SparseFormat",
    "SparseLayout",
    "SparseMatrix",
    "Tuning",
    "UnsupportedError",
    "__version__",
    "devices",
    "explain",
    "filter2D",
    "tune_kernel",
]

"""Image filters, with the meaning of OpenCV's filter2D."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import name_of_type, on_host
from ._devices import ON_HOST, Spec
from ._errors import ArgumentError, ArrayError, check_choice
from ._forms import Form, Order
from ._windowed import Key, Result, Windowed

MAX_PLANS = 16

Border = Literal["reflect101", "reflect", "replicate", "zero"]
_BORDERS = ("reflect101", "reflect", "replicate", "zero")  # in the order of rafter_border


class Stencil(NamedTuple):
    """The part of C's rafter_filtering that does not depend on the image."""

    shape: tuple[int, ...]
    weights: bytes
    anchor: tuple[int, int]
    delta: float
    border: int


class Settings(NamedTuple):
    stencil: Stencil
    output_type: str | None


def weights_of(kernel: Any) -> NDArray[np.float32]:
    """As in OpenCV 4, a vector is a column, and a last axis may hold one channel."""
    given = on_host(kernel)
    if given.dtype.kind not in "buif":
        raise ArrayError(f"kernel must be of real numbers, not {given.dtype}")
    if given.size == 0 or given.shape[2:] not in ((), (1,)):
        raise ArrayError(f"kernel must have the shape (height, width), not {given.shape}")
    return given.astype(np.float32, copy=False).reshape((*given.shape, 1, 1)[:2])


def _anchor_in(shape: tuple[int, ...], anchor: Sequence[int] | None) -> tuple[int, int]:
    height, width = shape
    given = (-1, -1) if anchor is None else tuple(map(operator.index, anchor))
    if len(given) != 2 or not (-1 <= given[0] < width and -1 <= given[1] < height):
        raise ArgumentError(f"anchor must be (x, y) in a kernel of {width}x{height}, not {anchor}")
    x, y = given
    return width // 2 if x == -1 else x, height // 2 if y == -1 else y


class Filter(Windowed[Settings]):
    """Correlates images of NumPy, PyTorch and CuPy with a kernel.

    An image is uint8 or float32, of the shape (H, W) or (H, W, C). Threads and streams may share
    the filter.
    """

    _NOUN = "filter"
    _TYPES = ("uint8", "float32")

    def __init__(
        self,
        kernel: Any,
        *,
        anchor: Sequence[int] | None = None,
        delta: float = 0.0,
        border: Border = "reflect101",
        dtype: Any = None,
        device: Spec = None,
        config: str | None = None,
    ) -> None:
        """Copies the kernel, as float32.

        `anchor` is the (x, y) of the weight that meets the pixel itself; by default the centre.
        `delta` is added to every result. `dtype` is the output's; by default the input's.
        """
        weights = weights_of(kernel)
        output_type = None if dtype is None else name_of_type(dtype, self._TYPES)
        stencil = Stencil(
            weights.shape,
            weights.tobytes(),
            _anchor_in(weights.shape, anchor),
            float(delta),
            check_choice(border, "border", _BORDERS),
        )
        super().__init__(Settings(stencil, output_type), MAX_PLANS, device, config)

    def __call__(self, image: Any, out: Any = None) -> Any:
        """The filtered image, in its library and on its device, written to any `out`."""
        return Windowed.__call__(self, image, out)

    def __repr__(self) -> str:
        if isinstance(self._source, str):
            return f"<rafter.Filter: {self._source}>"
        return f"<rafter.Filter, with a kernel of {self._source.stencil.shape}>"

    def _result(self, source: Settings, x: Form) -> Result:
        if len(x.shape) not in (2, 3) or 0 in x.shape or max(x.shape) >= 2**31:
            raise ArrayError(f"an image must have the shape (H, W) or (H, W, C), not {x.shape}")
        return Result(source.output_type or x.type_name, x.shape, tuple(range(len(x.shape))))

    def _row_stride(self, form: Form, order: Order, is_output: bool) -> int | None:
        if form.is_dense(order):
            return 0
        stride, row = form.strides[0], form.item_bytes * math.prod(form.shape[1:])
        if not form.is_dense(order[1:]) or stride < row or stride % form.item_bytes:
            return None
        # From the host the gaps travel too: wide ones cost more than a copy, and none may return.
        return None if form.place == ON_HOST and (is_output or stride > 2 * row) else stride

    def _problem(self, source: Settings, key: Key) -> object:
        return _native.describe_filter(
            source.stencil,
            (*key.shape, 1)[:3],
            (key.type_name, key.x_stride),
            (source.output_type or key.type_name, key.y_stride),
        )

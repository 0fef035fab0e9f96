"""cv2.filter2D, on the best device."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ._errors import UnsupportedError
from ._filter import Border, Filter, weights_of
from ._libraries import LIBRARIES

_BORDER_ISOLATED = 16  # nothing outside an array is read in any case
_BORDERS: dict[int, Border] = {0: "zero", 1: "replicate", 2: "reflect", 4: "reflect101"}
_DEPTHS = {0: "uint8", 5: "float32"}

_CAPTURED: set[Filter] = set()  # which a CUDA graph may still use


@lru_cache(maxsize=32)
def _filter_for(
    image: Hashable,
    shape: tuple[int, ...],
    weights: bytes,
    anchor: tuple[int, ...] | None,
    delta: float,
    border: Border,
    dtype: str | None,
) -> Filter:
    """One for each form of image, so that this cache bounds the plans of all kernels together."""
    kernel = np.frombuffer(weights, np.float32).reshape(shape)
    return Filter(kernel, anchor=anchor, delta=delta, border=border, dtype=dtype)


def _border_of(number: int | None) -> Border:
    border = _BORDERS.get(4 if number is None else number & ~_BORDER_ISOLATED)
    if border is None:
        raise UnsupportedError(
            "borderType must be BORDER_CONSTANT (0), BORDER_REPLICATE (1), BORDER_REFLECT (2) or "
            f"BORDER_REFLECT_101 (4), not {number}"
        )
    return border


def _type_of(depth: int | None) -> str | None:
    if depth is None or depth < 0:
        return None
    if depth not in _DEPTHS:
        raise UnsupportedError(f"ddepth must be -1, CV_8U (0) or CV_32F (5), not {depth}")
    return _DEPTHS[depth]


def filter2D(
    src: Any,
    ddepth: int,
    kernel: Any,
    dst: Any = None,
    anchor: Sequence[int] | None = (-1, -1),
    delta: float | None = 0,
    borderType: int | None = 4,
) -> Any:
    """OpenCV's function of this name, for uint8 and float32 arrays of NumPy, PyTorch or CuPy.

    As there, one channel gives the shape (H, W), and a `dst` that does not fit is left alone.
    """
    library = LIBRARIES[type(src)]
    image, output_type = _without_lone_channel(src), _type_of(ddepth)
    weights = weights_of(kernel)
    chosen = _filter_for(
        library.signature(image),
        weights.shape,
        weights.tobytes(),
        None if anchor is None else tuple(anchor),
        float(delta or 0),
        _border_of(borderType),
        output_type,
    )
    out = None
    if dst is not None and LIBRARIES[type(dst)] is library:
        out = image if dst is src else _without_lone_channel(dst)
        dtype = library.types[output_type] if output_type else src.dtype
        if out.shape != image.shape or out.dtype != dtype:
            out = None
    result = chosen(image, out)
    if chosen._captured:
        _CAPTURED.add(chosen)
    return result if out is None else dst


def _without_lone_channel(image: Any) -> Any:
    """As OpenCV 4 sees it, where a vector is a column."""
    if image.ndim == 1:
        return image[:, None]
    return image[..., 0] if image.shape[2:] == (1,) else image

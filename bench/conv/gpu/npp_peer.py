"""NPP's filters, through ctypes."""

import ctypes
import os
from collections.abc import Iterator
from ctypes import c_int, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path

import torch

from .filters import Filtering
from .problem import Tensor
from .stopwatch import Call

BORDER_REPLICATE = 2  # the only mode that all of its filters have
MARGIN = 128  # pixels around an image, which keep its rows aligned


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("workspace", c_uint),
    )


@cache
def _library() -> ctypes.CDLL:
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    found = [sorted(folder.glob(f"{name}.so*")) for name in ("libnppc", "libnppif")]
    if not all(found):
        raise FileNotFoundError(f"NPP is not in {folder}; set CUDA_HOME")
    ctypes.CDLL(str(found[0][0]), ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(str(found[1][0]))


@cache
def _context() -> StreamContext:
    ordinal = torch.cuda.current_device()
    gpu = torch.cuda.get_device_properties(ordinal)
    return StreamContext(
        stream=torch.cuda.current_stream().cuda_stream,
        device=ordinal,
        multiprocessors=gpu.multi_processor_count,
        threads_per_multiprocessor=gpu.max_threads_per_multi_processor,
        threads_per_block=1024,
        shared_bytes_per_block=48 << 10,
        major=gpu.major,
        minor=gpu.minor,
        stream_flags=1,  # PyTorch's streams are non-blocking
    )


def _call(name: str, *arguments: object) -> None:
    status = getattr(_library(), name)(*arguments, _context())
    if status < 0:
        raise RuntimeError(f"{name} returned {status}")


def _rows(image: Tensor) -> tuple[c_void_p, int]:
    return c_void_p(image.data_ptr()), image.stride(0) * image.element_size()


def _with_margin(image: Tensor) -> Tensor:
    """A copy in a larger image, for the functions that read beyond their input."""
    height, width, *channels = image.shape
    pitch = -(-width // MARGIN) * MARGIN + 2 * MARGIN
    larger = image.new_zeros(height + 2 * MARGIN, pitch, *channels)
    return larger[MARGIN : MARGIN + height, MARGIN : MARGIN + width].copy_(image)


def ways(problem: Filtering, x: Tensor) -> Iterator[tuple[str, Call]]:
    """Each way to filter, with its name. They all differ from Rafter at the border, and their
    weights last only as long as this generator does."""
    suffix = f"32f_8u_C{problem.channels}R_Ctx" if problem.is_8_bit else "_32f_C1R_Ctx"
    size, reach = Pair(problem.width, problem.height), problem.side // 2
    mirrored = torch.tensor(problem.kernel[::-1, ::-1].copy(), device=x.device)
    kernel = (c_void_p(mirrored.data_ptr()), Pair(problem.side, problem.side), Pair(reach, reach))
    framed, y = _with_margin(x), _with_margin(torch.empty_like(x))

    def plain() -> Tensor:
        _call(f"nppiFilter{suffix}", *_rows(framed), *_rows(y), size, *kernel)
        return y

    def bordered() -> Tensor:
        source = (*_rows(framed), size, Pair(0, 0))
        _call(f"nppiFilterBorder{suffix}", *source, *_rows(y), size, *kernel, BORDER_REPLICATE)
        return y

    yield "no border", plain
    yield "border", bordered
    if not problem.is_gaussian:
        return
    bell, halfway = torch.tensor(problem.bell, device=x.device), _with_margin(x)
    line = (c_void_p(bell.data_ptr()), problem.side, reach)

    def separated() -> Tensor:
        _call(f"nppiFilterRow{suffix}", *_rows(framed), *_rows(halfway), size, *line)
        _call(f"nppiFilterColumn{suffix}", *_rows(halfway), *_rows(y), size, *line)
        return y

    yield "row, column", separated

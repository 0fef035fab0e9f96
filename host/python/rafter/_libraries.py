"""The libraries whose arrays Rafter can make and write to, for operations that answer in kind."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from ._arrays import is_of
from ._devices import ON_HOST
from ._errors import ArrayError
from ._forms import Form, Order, dense_strides

ALIGNMENT = 16  # C's RAFTER_CONV_ALIGNMENT
PER_THREAD_STREAM = 2  # CUDA's one number for a different stream in each thread
_TYPE_NAMES = "float32", "float64", "int32", "int64", "uint8"

Maker = Callable[[], Any]


def type_text(array: Any) -> str:
    """Its dtype as NumPy prints it, with any foreign byte order."""
    return str(array.dtype).removeprefix("torch.")


class Library(ABC):
    """Work on a GPU goes on the library's present stream. Types have NumPy's names."""

    name: str

    def __init__(self, module: Any) -> None:
        self.module = module
        self.types = {name: self._type(name) for name in _TYPE_NAMES}

    def _type(self, name: str) -> object:
        return np.dtype(name)

    def type_name(self, array: Any) -> str:
        return str(array.dtype.name)

    @abstractmethod
    def place(self, array: Any) -> int:
        """ON_HOST, or a GPU's ordinal."""

    @abstractmethod
    def copy(self, array: Any, type_name: str) -> Any:
        """Dense, aligned, in C's order and in the same place."""

    @abstractmethod
    def make_result(self, operand: Any, shape: tuple[int, ...]) -> Any:
        """As a copy of the operand would be, but for its shape and content."""

    @abstractmethod
    def maker(self, operand: Any, type_name: str, shape: tuple[int, ...], order: Order) -> Maker:
        """Makes dense arrays in the operand's place, without keeping the operand."""

    @abstractmethod
    def signature(self, array: Any) -> Hashable:
        """Quick to take, and equal only for arrays of one library and form."""

    def form(self, array: Any) -> Form:
        place = self.place(array)
        item_bytes, strides = self._sizes_in_bytes(array)
        is_aligned = place == ON_HOST or self._address(array) % ALIGNMENT == 0
        return Form(
            self.type_name(array), item_bytes, tuple(array.shape), strides, place, is_aligned
        )

    def _sizes_in_bytes(self, array: Any) -> tuple[int, tuple[int, ...]]:
        return array.itemsize, array.strides

    def _address(self, array: Any) -> int:
        return int(array.data.ptr)

    def assign(self, target: Any, source: Any) -> None:
        target[...] = source

    def refuse_gradient(self, array: Any) -> None:
        return

    def stream(self, place: int) -> Any:
        """What keeps the present stream alive, and has a synchronize() that waits for it."""
        raise NotImplementedError

    def is_capturing(self, place: int) -> bool:
        raise NotImplementedError


class _NumPy(Library):
    name = "NumPy"

    def place(self, array: Any) -> int:
        return ON_HOST

    def copy(self, array: Any, type_name: str) -> Any:
        return np.array(array, type_name, order="C")

    def make_result(self, operand: Any, shape: tuple[int, ...]) -> Any:
        return np.empty(shape, operand.dtype)

    def maker(self, operand: Any, type_name: str, shape: tuple[int, ...], order: Order) -> Maker:
        dtype = np.dtype(type_name)
        strides = dense_strides(shape, order, dtype.itemsize)
        make: Callable[..., Any] = np.ndarray
        return partial(make, shape, dtype, None, 0, strides)

    def signature(self, array: Any) -> Hashable:
        return array.dtype, array.shape, array.strides


class _CuPy(Library):
    name = "CuPy"

    def place(self, array: Any) -> int:
        ordinal: int = array.data.device_id
        return ordinal

    def copy(self, array: Any, type_name: str) -> Any:
        with array.device:
            return array.astype(type_name, order="C")

    def make_result(self, operand: Any, shape: tuple[int, ...]) -> Any:
        return self._empty(operand.data.device_id, shape, operand.dtype)

    def maker(self, operand: Any, type_name: str, shape: tuple[int, ...], order: Order) -> Maker:
        stored = tuple(shape[axis] for axis in order)
        make = partial(self._empty, self.place(operand), stored, np.dtype(type_name))
        axes = tuple(map(order.index, range(len(order))))
        if order == tuple(sorted(order)):
            return make
        return lambda: make().transpose(axes)

    def signature(self, array: Any) -> Hashable:
        memory = array.data
        return (
            self,
            memory.device_id,
            array.dtype,
            array.shape,
            array.strides,
            memory.ptr % ALIGNMENT,
        )

    def _empty(self, place: int, shape: tuple[int, ...], dtype: object) -> Any:
        if place == self.module.cuda.get_device_id():  # as a switch is slow
            return self.module.ndarray(shape, dtype)
        with self.module.cuda.Device(place):
            return self.module.ndarray(shape, dtype)

    def assign(self, target: Any, source: Any) -> None:
        with target.device:
            self.module.copyto(target, source)

    def stream(self, place: int) -> Any:
        stream = self.module.cuda.get_current_stream(place)
        return self.module.cuda.Device(place) if stream.ptr == PER_THREAD_STREAM else stream

    def is_capturing(self, place: int) -> bool:
        return bool(self.module.cuda.get_current_stream(place).is_capturing())


class _PyTorch(Library):
    name = "PyTorch"

    def _type(self, name: str) -> object:
        return getattr(self.module, name)

    def type_name(self, array: Any) -> str:
        return type_text(array)

    def place(self, array: Any) -> int:
        if array.is_cuda:
            ordinal: int = array.get_device()
            return ordinal
        if array.is_cpu:
            return ON_HOST
        raise ArrayError(f"a tensor must be in host or CUDA memory, not on {array.device}")

    def copy(self, array: Any, type_name: str) -> Any:
        return array.new_empty(array.shape, dtype=self.types[type_name]).copy_(array.detach())

    def make_result(self, operand: Any, shape: tuple[int, ...]) -> Any:
        return operand.new_empty(*shape)  # quicker to parse than a tuple

    def maker(self, operand: Any, type_name: str, shape: tuple[int, ...], order: Order) -> Maker:
        model = self.module.empty(0, dtype=self.types[type_name], device=operand.device)
        return partial(model.new_empty_strided, shape, dense_strides(shape, order, 1))

    def signature(self, array: Any) -> Hashable:
        return array.device, array.dtype, array.shape, array.stride(), array.data_ptr() % ALIGNMENT

    def _sizes_in_bytes(self, array: Any) -> tuple[int, tuple[int, ...]]:
        item = array.element_size()
        return item, tuple(item * stride for stride in array.stride())

    def _address(self, array: Any) -> int:
        return int(array.data_ptr())

    def assign(self, target: Any, source: Any) -> None:
        with self.module.inference_mode():  # the one mode that may write to tensors of any other
            target.copy_(source)

    def refuse_gradient(self, array: Any) -> None:
        if array.requires_grad and self.module.is_grad_enabled():
            raise ArrayError(
                "Rafter records no gradient: detach() the tensor, or use torch.no_grad()"
            )

    def stream(self, place: int) -> Any:
        return self.module.cuda.current_stream(place)

    def is_capturing(self, place: int) -> bool:
        return bool(self.module.cuda.is_current_stream_capturing())


class _Libraries(dict[type, Library]):
    """By the type of an array. Subclasses share their base's."""

    def __missing__(self, kind: type) -> Library:
        for module, name, library in [
            ("numpy", "ndarray", _NumPy),
            ("cupy", "ndarray", _CuPy),
            ("torch", "Tensor", _PyTorch),
        ]:
            if is_of(kind, module, name):
                base = getattr(sys.modules[module], name)
                found = library(sys.modules[module]) if kind is base else self[base]
                return self.setdefault(kind, found)
        raise ArrayError(f"expected a dense array of NumPy, PyTorch or CuPy, not {kind}")


LIBRARIES = _Libraries()

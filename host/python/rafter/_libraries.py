"""The libraries whose arrays Rafter can make and write to, for operations that answer in kind."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ._arrays import is_of
from ._devices import ON_HOST
from ._errors import ArrayError

PER_THREAD_STREAM = 2  # CUDA's one number for a different stream in each thread


def type_text(array: Any) -> str:
    """Its dtype as NumPy prints it, with any foreign byte order."""
    return str(array.dtype).removeprefix("torch.")


class Library(ABC):
    """Work on a GPU goes on the library's present stream. Types have NumPy's names."""

    name: str

    def __init__(self, module: Any) -> None:
        self.module = module
        self.types = {name: self._type(name) for name in ("float32", "float64", "int32", "int64")}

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


class _CuPy(Library):
    name = "CuPy"

    def place(self, array: Any) -> int:
        ordinal: int = array.data.device_id
        return ordinal

    def copy(self, array: Any, type_name: str) -> Any:
        with array.device:
            return array.astype(type_name, order="C")

    def make_result(self, operand: Any, shape: tuple[int, ...]) -> Any:
        if operand.data.device_id == self.module.cuda.get_device_id():  # as a switch is slow
            return self.module.ndarray(shape, operand.dtype)
        with operand.device:
            return self.module.ndarray(shape, operand.dtype)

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

    def assign(self, target: Any, source: Any) -> None:
        with self.module.inference_mode():  # the one mode that may write to tensors of any other
            target.copy_(source)

    def refuse_gradient(self, array: Any) -> None:
        if array.requires_grad and self.module.is_grad_enabled():
            raise ArrayError(
                "the product records no gradient: detach() the tensor, or use torch.no_grad()"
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

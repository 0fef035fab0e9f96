"""What differs between array libraries. None of them is imported here but NumPy."""

import sys
from collections.abc import Callable, Collection
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArrayError

LEGACY_STREAM = 1  # as DLPack and CUDA both number it
NO_STREAM = -1  # asks DLPack's producer to order nothing, as the work goes on its own stream
DLPACK_CUDA = (2, 13)


class Exporter(NamedTuple):
    """How an array of some type is taken through DLPack."""

    export: object  # the type's table of C functions, or else a function that gives a capsule
    stream: Callable[[int], int]  # where there is no table
    is_writable: Callable[[Any], bool]


def is_of(kind: type, library: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(library), name, ()))


def _export_on(stream: int) -> Callable[[Any], object]:
    def export(array: Any) -> object:
        on_cuda = array.__dlpack_device__()[0] in DLPACK_CUDA
        return array.__dlpack__(stream=stream if on_cuda else None)

    return export


def _tensor_is_writable(tensor: Any) -> bool:
    """DLPack knows nothing of either: autograd would miss the write, and the sign would be lost."""
    if tensor.is_neg():
        raise ArrayError("a tensor must have no pending negation; call its resolve_neg()")
    return not tensor.requires_grad


def _choose_exporter(kind: type) -> Exporter | None:
    """None stands for the buffer protocol."""
    if issubclass(kind, np.ndarray) or not hasattr(kind, "__dlpack__"):
        return None
    table = getattr(kind, "__dlpack_c_exchange_api__", None)
    if is_of(kind, "cupy", "ndarray"):
        current = sys.modules["cupy"].cuda.get_current_stream
        export = table or methodcaller("__dlpack__", stream=NO_STREAM)
        return Exporter(export, lambda ordinal: current(ordinal).ptr, lambda _: True)
    if is_of(kind, "torch", "Tensor"):
        current = sys.modules["torch"].cuda.current_stream
        export = table or _export_on(NO_STREAM)
        return Exporter(export, lambda ordinal: current(ordinal).cuda_stream, _tensor_is_writable)
    return Exporter(table or _export_on(LEGACY_STREAM), lambda _: LEGACY_STREAM, lambda _: False)


class _Exporters(dict[type, object]):
    def __missing__(self, kind: type) -> object:
        return self.setdefault(kind, _choose_exporter(kind))


EXPORTERS = _Exporters()


def name_of_type(dtype: Any, allowed: Collection[str]) -> str:
    """Of a dtype of PyTorch's, or whatever NumPy takes for one."""
    is_torchs = is_of(type(dtype), "torch", "dtype")
    name = str(dtype).removeprefix("torch.") if is_torchs else np.dtype(dtype).name
    if name not in allowed:
        raise ArrayError(f"dtype must be {' or '.join(allowed)}, not {name}")
    return name


def like(model: Any, values: NDArray[Any]) -> Any:
    """The values in the model's library, and on its device."""
    if isinstance(model, np.ndarray):
        return values
    if is_of(type(model), "torch", "Tensor"):
        return sys.modules["torch"].from_numpy(values).to(model.device, non_blocking=True)
    if is_of(type(model), "cupy", "ndarray"):
        with model.device:
            return sys.modules["cupy"].asarray(values)
    if hasattr(model, "__array_namespace__"):
        return model.__array_namespace__().asarray(values, device=model.device)
    return values


def on_host(array: Any) -> NDArray[Any]:
    """A view where the array is on the host, and else a copy."""
    if is_of(type(array), "torch", "Tensor"):
        return np.asarray(array.detach().cpu())
    return np.asarray(array.get() if is_of(type(array), "cupy", "ndarray") else array)

"""What differs between array libraries. None of them is imported here but NumPy."""

import sys
from collections.abc import Callable
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LEGACY_STREAM = 1  # as DLPack and CUDA both number it
NO_STREAM = -1  # asks DLPack's producer to order nothing, as the work goes on its own stream
DLPACK_CUDA = (2, 13)


class Exporter(NamedTuple):
    """For a type that has __dlpack__, but no table of C functions."""

    export: Callable[[Any], object]
    stream: Callable[[int], int]
    is_writable: bool


def _is_of(kind: type, library: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(library), name, ()))


def _export_on(stream: int) -> Callable[[Any], object]:
    def export(array: Any) -> object:
        on_cuda = array.__dlpack_device__()[0] in DLPACK_CUDA
        return array.__dlpack__(stream=stream if on_cuda else None)

    return export


def _choose_exporter(kind: type) -> object:
    """None stands for the buffer protocol."""
    if issubclass(kind, np.ndarray) or not hasattr(kind, "__dlpack__"):
        return None
    if hasattr(kind, "__dlpack_c_exchange_api__"):
        return kind.__dlpack_c_exchange_api__
    if _is_of(kind, "cupy", "ndarray"):
        current = sys.modules["cupy"].cuda.get_current_stream
        export = methodcaller("__dlpack__", stream=NO_STREAM)
        return Exporter(export, lambda ordinal: current(ordinal).ptr, True)
    if _is_of(kind, "torch", "Tensor"):
        current = sys.modules["torch"].cuda.current_stream
        return Exporter(_export_on(NO_STREAM), lambda ordinal: current(ordinal).cuda_stream, True)
    return Exporter(_export_on(LEGACY_STREAM), lambda _: LEGACY_STREAM, False)


class _Exporters(dict[type, object]):
    def __missing__(self, kind: type) -> object:
        return self.setdefault(kind, _choose_exporter(kind))


EXPORTERS = _Exporters()


def like(model: Any, values: NDArray[Any]) -> Any:
    """The values in the model's library, and on its device."""
    if isinstance(model, np.ndarray):
        return values
    if _is_of(type(model), "torch", "Tensor"):
        return sys.modules["torch"].from_numpy(values).to(model.device)
    if _is_of(type(model), "cupy", "ndarray"):
        with model.device:
            return sys.modules["cupy"].asarray(values)
    if hasattr(model, "__array_namespace__"):
        return model.__array_namespace__().asarray(values, device=model.device)
    return values


def on_host(array: Any) -> NDArray[Any]:
    """A view where the array is on the host, and else a copy."""
    if _is_of(type(array), "torch", "Tensor"):
        return np.asarray(array.detach().cpu())
    return np.asarray(array.get() if _is_of(type(array), "cupy", "ndarray") else array)

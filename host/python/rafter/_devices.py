"""Devices, and the plans that an object holds for them."""

import json
import os
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from . import _native
from ._errors import ArrayError
from ._reports import Device

ON_HOST = -1

Spec = str | int | None


@cache
def _offer_installed_cuda() -> None:
    """PyTorch brings NVRTC as a package. The environment tells the tuner's workers too."""
    nvidia = find_spec("nvidia")
    roots = nvidia.submodule_search_locations if nvidia else None
    folders = [str(lib.parent) for root in roots or () for lib in Path(root).glob("*/lib")]
    if folders:
        os.environ.setdefault("RAFTER_CUDA_PATH", ":".join(folders))


def devices() -> list[Device]:
    """This machine's devices, as `rafter devices --json` lists them."""
    _offer_installed_cuda()
    listed: list[Device] = json.loads(_native.list_devices())
    return listed


def open_device(spec: Spec, subject: object = None, place: int = ON_HOST) -> object:
    """The device that `spec` names, which must be that of arrays in this place."""
    return open_for_place(spec, subject, place)[0]


def open_for_place(spec: Spec, subject: object, place: int) -> tuple[object, int]:
    """The same, and the GPU whose arrays it can use, or ON_HOST."""
    _offer_installed_cuda()
    if place != ON_HOST and spec in (None, "cuda"):
        spec = f"cuda:{place}"
    name = None if spec is None else str(spec)
    device, backend, ordinal = _native.open_device(name, subject if place == ON_HOST else None)
    gpu = ordinal if backend == "cuda" else ON_HOST
    check_place(spec, gpu, place)
    return device, gpu


def check_place(spec: Spec, gpu: int, place: int) -> None:
    if place not in (ON_HOST, gpu):
        expected = "the host" if gpu == ON_HOST else f"the host or on cuda:{gpu}"
        raise ArrayError(f"with device={spec!r}, arrays must be on {expected}, not on cuda:{place}")


def check_config(config: object) -> None:
    if not isinstance(config, str | None):
        raise TypeError(f'config must be text, such as "rows=16", not {config!r}')


class Plans(dict[int, object]):
    """A plan for each place of arrays, made at first use: so a process can fork until then."""

    def __init__(
        self,
        plan: Callable[[object, object, str | None], object],
        subject: object,
        device: Spec,
        config: str | None,
    ) -> None:
        check_config(config)
        self._plan, self._subject, self._device, self._config = plan, subject, device, config
        self._locks: dict[int, threading.Lock] = {}

    def __missing__(self, place: int) -> object:
        # A lock for each process, as a child would inherit one that is held for ever.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            plan = self.get(place) or self._plan(
                open_device(self._device, self._subject, place), self._subject, self._config
            )
            return self.setdefault(place, plan)

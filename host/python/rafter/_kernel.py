"""Kernels of your own, in OpenCL C or CUDA C++."""

import json
import os
from collections.abc import Mapping
from typing import Any, Self, Unpack, overload

import numpy as np

from . import _native, _tuner
from ._arrays import on_host
from ._constants import LEVELS, Level, constants_of
from ._devices import Plans, Spec, open_device
from ._errors import ArgumentError
from ._reports import Explanation, Roofline, Tuning

KernelSpec = _tuner.Path | Mapping[str, Any]


def _plain(value: Any) -> object:
    """For what JSON lacks, and specs in Python often hold."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)


class Kernel:
    """A kernel that a T1 spec describes: a JSON file, or the same as a dictionary.

    `sizes` changes the spec's. `inputs` and `references` are arrays by argument name: what trials
    start from and must give. `config` holds parameters fixed, as in "TILE=32".
    """

    def __init__(
        self,
        spec: KernelSpec,
        *,
        sizes: Mapping[str, int] | None = None,
        inputs: Mapping[str, Any] | None = None,
        references: Mapping[str, Any] | None = None,
        device: Spec = None,
        config: str | None = None,
    ) -> None:
        if isinstance(spec, Mapping):
            handle = _native.load_kernel(json.dumps(dict(spec), default=_plain).encode(), False)
        else:
            handle = _native.load_kernel(os.fsencode(spec), True)
        for name, size in (sizes or {}).items():
            _native.set_size(handle, name, size)
        for is_reference, arrays in enumerate([inputs, references]):
            for name, array in (arrays or {}).items():
                _native.set_data(handle, name, on_host(array).ravel(), bool(is_reference))
        self._settings = device, config
        self._replaced: list[object] = []  # plans that a CUDA graph may still use
        self._state: tuple[object, Plans] | None
        self._state = handle, Plans(_native.plan_kernel, handle, device, config)

    def __call__(self, *arrays: Any) -> None:
        """Runs it as tuned, on an array for each vector argument. Outputs are written in place.

        CUDA arrays are not copied, and the run is only queued, on their library's present stream.
        """
        _native.run_kernel(self._open()[1], arrays)

    def specialise(
        self,
        *arrays: Any,
        level: Level = "auto",
        expected_runs: int | None = None,
        runs_per_update: int | None = None,
    ) -> Level:
        """Compiles the values of its constant array into later calls, and gives the level.

        It takes the arrays of a call, and changes none.
        """
        options = constants_of(level, expected_runs, runs_per_update, background=False)
        return LEVELS[_native.run_kernel(self._open()[1], arrays, options)]

    def tune(self, **search: Unpack[_tuner.Search]) -> Tuning:
        """Searches for the fastest configuration, stores it, and takes it on."""
        handle, plans = self._open()
        try:
            return _tuner.tune(handle, *self._settings, **search)
        finally:
            self._replaced += plans.values()
            plans.clear()

    def explain(self, *, svg: _tuner.Path | None = None) -> Explanation:
        """Verifies and times its configuration, and places it on the roofline."""
        return _tuner.explain(self._open()[0], *self._settings, svg)

    def close(self) -> None:
        """Gives its memory back, once the calls that are under way have ended."""
        self._state = None
        self._replaced.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> tuple[object, Plans]:
        state = self._state
        if state is None:
            raise ArgumentError("the kernel is closed")
        return state


def tune_kernel(
    spec: KernelSpec,
    *,
    sizes: Mapping[str, int] | None = None,
    inputs: Mapping[str, Any] | None = None,
    references: Mapping[str, Any] | None = None,
    device: Spec = None,
    config: str | None = None,
    **search: Unpack[_tuner.Search],
) -> Tuning:
    """`rafter tune kernel`: Kernel(...).tune(...) in one call."""
    return Kernel(
        spec, sizes=sizes, inputs=inputs, references=references, device=device, config=config
    ).tune(**search)


@overload
def explain(
    *, device: Spec = None, svg: _tuner.Path | None = None, measure: bool = False
) -> Roofline: ...


@overload
def explain(
    spec: KernelSpec, *, device: Spec = None, svg: _tuner.Path | None = None, **settings: Any
) -> Explanation: ...


def explain(
    spec: KernelSpec | None = None,
    *,
    device: Spec = None,
    svg: _tuner.Path | None = None,
    measure: bool = False,
    **settings: Any,
) -> Roofline | Explanation:
    """`rafter explain`: Kernel(spec, ...).explain() or, without a spec, the device's roofline."""
    if (spec is None and settings) or (spec is not None and measure):
        raise TypeError("explain() takes `measure` without a spec, and Kernel's arguments with one")
    if spec is not None:
        return Kernel(spec, device=device, **settings).explain(svg=svg)
    text = _native.explain_device(open_device(device), measure, _tuner.encode(svg))
    roofline: Roofline = json.loads(text)
    return roofline

"""The plans that one object keeps on its device, for threads, streams and CUDA graphs."""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar, Unpack
from weakref import WeakSet

from . import _native, _tuner
from ._devices import ON_HOST, Spec, check_config, check_place, open_for_place
from ._errors import ArgumentError, ArrayError
from ._libraries import LIBRARIES, Library
from ._reports import Explanation, Tuning
from ._streams import Streams

Source = TypeVar("Source")  # what all of its plans are made from
Key = TypeVar("Key")  # what tells them apart


class Planner(ABC, Generic[Source, Key]):
    """One lock guards it all, as a plan serves one thread at a time."""

    _NOUN: ClassVar[str]  # for messages, as is:
    _PLANNED: ClassVar[str]  # what has a plan of its own

    def __init__(self, source: Source, max_plans: int, device: Spec, config: str | None) -> None:
        check_config(config)
        self._max_plans, self._spec, self._config = max_plans, device, config
        self._lock = threading.RLock()
        self._gpu = ON_HOST  # whose arrays the device can use
        self._reset(source)
        _ALIVE.add(self)

    def close(self) -> None:
        """Gives its memory back, once the calls that are under way have ended."""
        with self._lock:
            self._streams.wait()
            self._reset(f"the {self._NOUN} is closed")

    @abstractmethod
    def _problem(self, source: Source, key: Key) -> object:
        """What _native plans, tunes and explains."""

    def _config_for(self, key: Key) -> str | None:
        return self._config

    def _reset(self, source: Source | str) -> None:
        self._source = source  # or why there is none
        self._device: object = None
        self._plans: OrderedDict[Key, object] = OrderedDict()  # from the longest unused
        self._captured: set[object] = set()  # plans that a CUDA graph may still use
        self._streams = Streams()

    def _disown(self) -> None:
        """In a forked child, where the lock may be held for ever, and the streams are gone."""
        self._lock = threading.RLock()
        if self._device is not None:
            self._inherited = dict(vars(self))  # the parent's, and so not to be freed now
            self._reset(
                f"a {self._NOUN} cannot be used after a fork: use the spawn or forkserver method"
            )

    def _open(self) -> Source:
        if isinstance(self._source, str):
            raise ArgumentError(self._source)
        return self._source

    def _admit(self, place: int) -> None:
        """Refuses arrays that the device cannot use. The first to come choose the device."""
        with self._lock:
            self._open()
            if self._device is None:
                self._device, self._gpu = open_for_place(self._spec, None, place)
        check_place(self._spec, self._gpu, place)

    def _plan(self, key: Key) -> object:
        """With the lock held, and the stream entered."""
        plan = self._plans.get(key)
        if plan is None:
            problem = self._describe(key)
            if len(self._plans) == self._max_plans:
                self._plans.popitem(last=False)
            plan = _native.make_plan(self._device, problem, self._config_for(key))
            self._plans[key] = plan
        self._plans.move_to_end(key)
        if self._streams.is_capturing:
            self._captured.add(plan)
        return plan

    def _describe(self, key: Key) -> object:
        """The library reads the source on a stream of its own."""
        source = self._open()
        if self._streams.is_capturing:
            raise ArgumentError(
                f"{self._PLANNED} must be called once before it is captured in a graph"
            )
        self._streams.wait()
        return self._problem(source, key)

    def _summarise(self, key: Key) -> Any:
        with self._lock:
            self._streams.is_capturing = False
            return json.loads(_native.describe_plan(self._plan(key)))

    def _tune(self, key: Key, **search: Unpack[_tuner.Search]) -> Tuning:
        with self._studying(key) as (problem, device):
            try:
                return _tuner.tune(problem, device, self._config_for(key), **search)
            finally:
                self._plans.clear()

    def _explain(self, key: Key, svg: _tuner.Path | None) -> Explanation:
        with self._studying(key) as (problem, device):
            return _tuner.explain(problem, device, self._config_for(key), svg)

    @contextmanager
    def _studying(self, key: Key) -> Iterator[tuple[object, Spec]]:
        with self._lock:
            self._streams.is_capturing = False
            device = self._spec if self._gpu == ON_HOST else f"cuda:{self._gpu}"
            yield self._describe(key), device


def check_out(library: Library, out: Any, shape: tuple[int, ...], place: int) -> None:
    """All but its dtype."""
    if LIBRARIES[type(out)] is not library or library.place(out) != place:
        raise ArrayError(f"out must be an array of {library.name} on the same device as x")
    if out.shape != shape:
        raise ArrayError(f"out must have the shape {shape}, not {tuple(out.shape)}")


_ALIVE: WeakSet[Planner[Any, Any]] = WeakSet()


def _disown_all() -> None:
    for planner in _ALIVE:
        planner._disown()


os.register_at_fork(after_in_child=_disown_all)

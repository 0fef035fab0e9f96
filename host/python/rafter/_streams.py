"""Keeping the work of a plan on one stream at a time."""

from threading import get_ident
from typing import Any

from . import _native
from ._devices import ON_HOST
from ._libraries import PER_THREAD_STREAM, Library

DEFAULT_STREAM = 0  # which cannot be captured


class Streams:
    """Knows which stream has unfinished work of its owner, and makes any other wait for that."""

    def __init__(self) -> None:
        self.is_capturing = False  # whether the latest work goes into a graph, and does not run
        self._busy: Any = None
        self._identity: int | None = None

    def enter(self, library: Library, array: Any, place: int) -> int:
        """Comes before work on the array, and gives the stream for that."""
        if place == ON_HOST:
            if self._busy is not None:
                self.wait()
                self._busy = self._identity = None
            self.is_capturing = False
            return DEFAULT_STREAM
        stream = _native.current_stream(array, place)
        self.is_capturing = stream != DEFAULT_STREAM and library.is_capturing(place)
        identity = -get_ident() if stream == PER_THREAD_STREAM else stream
        if identity != self._identity and not self.is_capturing:
            self.wait()
            self._busy, self._identity = library.stream(place), identity
        return stream

    def wait(self) -> None:
        if self._busy is not None:
            self._busy.synchronize()

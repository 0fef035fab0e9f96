"""cv2.CascadeClassifier, on the best device."""

import os
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self, Unpack

import numpy as np

from . import _native, _tuner
from ._arrays import like, on_host
from ._devices import Plans, Spec
from ._errors import ArgumentError, FileError
from ._reports import Explanation, Tuning

Size = Sequence[int] | None

# C's rafter_box: the bytes of one, and where its last two fields start.
_BOX, _NEIGHBORS, _WEIGHT = 32, 16, 24
_INT32, _FLOAT64 = np.dtype(np.int32), np.dtype(np.float64)


class _Cascade:
    """A loaded cascade and its plans, which copies of a classifier share."""

    def __init__(
        self, loaded: tuple[object, tuple[int, int], int], device: Spec, config: str | None
    ) -> None:
        self.handle, self.window, self.stages = loaded
        self.settings = device, config
        self.plans = Plans(_native.plan_detector, self.handle, device, config)

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(_native.cascade_xml(self.handle), 1)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpack, (self._packed, *self.settings)


@lru_cache(maxsize=8)
def _unpack(packed: bytes, device: Spec, config: str | None) -> _Cascade:
    """Cached, so that a worker which is sent the classifier with each task plans only once."""
    return _Cascade(_native.parse_cascade(zlib.decompress(packed)), device, config)


def _boxes(image: Any, records: bytes) -> Any:
    shape = len(records) // _BOX, 4
    return like(image, np.ndarray(shape, _INT32, records, 0, (_BOX, 4)).copy()) if records else ()


def _field(image: Any, records: bytes, dtype: np.dtype[Any], offset: int) -> Any:
    count = len(records) // _BOX
    return like(image, np.ndarray(count, dtype, records, offset, (_BOX,)).copy()) if records else ()


class CascadeClassifier:
    """Finds the boxes of OpenCV 4's class of this name, in arrays of NumPy, PyTorch or CuPy.

    Raw boxes are ordered by scale, then row, then column; groups, by their first raw box.
    Threads may share a classifier, and a pickle of it holds the whole cascade.
    """

    def __init__(
        self, filename: _tuner.Path | None = None, *, device: Spec = None, config: str | None = None
    ) -> None:
        """`filename` may be an installed cascade's short name, such as "frontalface_default"."""
        self._settings = device, config
        self._cascade: _Cascade | str = "no cascade is loaded"  # or why there is none
        if filename is not None:
            self.load(filename)

    def load(self, filename: _tuner.Path) -> bool:
        """False if the file cannot be read, as in cv2. A malformed one raises."""
        self._cascade = "the last cascade did not load"
        try:
            self._cascade = _Cascade(_native.load_cascade(os.fsencode(filename)), *self._settings)
        except FileError as error:
            self._cascade = f"no cascade is loaded: {error}"
        return not self.empty()

    def empty(self) -> bool:
        return isinstance(self._cascade, str)

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._loaded().window

    def detectMultiScale(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> Any:
        """Rows of x, y, width and height, or () if there are none. OpenCV 4 too ignores `flags`."""
        options = scaleFactor, minNeighbors, minSize, maxSize
        return _boxes(image, _native.detect(self._loaded().plans, image, options))

    def detectMultiScale2(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> tuple[Any, Any]:
        """The boxes, and the number of raw boxes in each."""
        options = scaleFactor, minNeighbors, minSize, maxSize
        records = _native.detect(self._loaded().plans, image, options)
        return _boxes(image, records), _field(image, records, _INT32, _NEIGHBORS)

    def detectMultiScale3(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        outputRejectLevels: bool = False,
    ) -> tuple[Any, Any, Any]:
        """The boxes and, on request, the stages that each passed and its last stage's sum."""
        cascade = self._loaded()
        options = scaleFactor, minNeighbors, minSize, maxSize
        records = _native.detect(cascade.plans, image, options)
        if not (records and outputRejectLevels):
            return _boxes(image, records), (), ()
        levels = like(image, np.full(len(records) // _BOX, cascade.stages, _INT32))
        return _boxes(image, records), levels, _field(image, records, _FLOAT64, _WEIGHT)

    def tune(
        self,
        images: Iterable[Any],
        *,
        scaleFactor: float = 1.1,
        minSize: Size = None,
        maxSize: Size = None,
        **search: Unpack[_tuner.Search],
    ) -> Tuning:
        """Searches for the fastest configuration on these images, stores it, and takes it on."""
        cascade = self._loaded()
        sample = self._sample(images, scaleFactor, minSize, maxSize)
        try:
            return _tuner.tune(sample, *self._settings, **search)
        finally:
            cascade.plans.clear()

    def explain(
        self,
        images: Iterable[Any],
        *,
        scaleFactor: float = 1.1,
        minSize: Size = None,
        maxSize: Size = None,
        svg: _tuner.Path | None = None,
    ) -> Explanation:
        """Verifies and times its configuration on these images, and places it on the roofline."""
        sample = self._sample(images, scaleFactor, minSize, maxSize)
        return _tuner.explain(sample, *self._settings, svg)

    def close(self) -> None:
        """Gives its memory back, once the calls that are under way have ended."""
        self._cascade = "the classifier is closed"
        _unpack.cache_clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _loaded(self) -> _Cascade:
        cascade = self._cascade
        if isinstance(cascade, str):
            raise ArgumentError(cascade)
        return cascade

    def _sample(self, images: Iterable[Any], factor: float, least: Size, most: Size) -> object:
        is_one = hasattr(images, "shape")
        pictures = tuple(map(on_host, [images] if is_one else images))
        return self._loaded().handle, (factor, None, least, most), pictures

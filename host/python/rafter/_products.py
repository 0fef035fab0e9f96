"""The plans of one sparse matrix, which it shares with its transpose."""

import json
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Unpack, cast
from weakref import WeakSet

from . import _native, _tuner
from ._devices import ON_HOST, Spec, check_config, check_place, open_for_place
from ._errors import ArgumentError, ArrayError
from ._libraries import LIBRARIES, Library
from ._matrix import Matrix
from ._reports import SparseExplanation, SparseLayout, Tuning
from ._streams import Streams

MAX_PLANS = 8
_X_UNUSABLE, _Y_UNUSABLE = 1, 2  # as in spmv.c

Key = tuple[bool, int]  # whether the stored matrix is transposed, and the number of vectors


class Options(NamedTuple):
    expected_runs: int
    values_change: bool
    device: Spec
    config: str | None
    configured: Key  # the product that `config` is for

    def config_for(self, key: Key) -> str | None:
        return self.config if key == self.configured else None


class Products:
    """One lock guards it all, as a plan serves one thread at a time."""

    def __init__(self, matrix: Matrix, options: Options) -> None:
        """The matrix becomes its own, and may still be being written on the present stream."""
        check_config(options.config)
        library = LIBRARIES[type(matrix.values)]
        place = library.place(matrix.values)
        self.shapes = matrix.shape, matrix.shape[::-1]
        self.type_name = library.type_name(matrix.values)
        self.entries = len(matrix.values)
        self._options = options
        self._lock = threading.RLock()
        self._plans: OrderedDict[Key, object] = OrderedDict()  # from the longest unused
        self._captured: set[object] = set()  # plans that a CUDA graph may still use
        self._captured_values: list[Any] = []
        self._matrix: Matrix | str = matrix  # or why there is none
        self._device, self._gpu = open_for_place(options.device, None, place)
        self._streams = Streams()
        self._streams.enter(library, matrix.values, place)
        _ALIVE.add(self)

    def prepare(self, key: Key) -> None:
        with self._lock:
            self._plan(key)

    def multiply(self, transposed: bool, x: Any, y: Any, alpha: float, beta: float) -> Any:
        """Sets and gives y, which it makes if that is None."""
        library = LIBRARIES[type(x)]
        rows, columns = self.shapes[transposed]
        given = x.shape
        shape: tuple[int, ...]
        if len(given) == 1 and given[0] == columns:
            vectors, shape = 1, (rows,)
        elif len(given) == 2 and given[0] == columns:
            vectors, shape = given[1], (rows, given[1])
        else:
            raise ArrayError(
                f"x must have the shape ({columns},) or ({columns}, k), not {tuple(given)}"
            )
        place = self._check(library, x, "x")
        library.refuse_gradient(x)
        if y is None:
            y = library.make_result(x, shape)
        else:
            self._check_out(library, y, shape, place)
        with self._lock:
            stream = self._streams.enter(library, x, place)
            plan = self._plan((transposed, vectors or 1))
            unusable = _native.run_spmv(plan, alpha, x, beta, y, stream)
            if unusable:
                dense_x = library.copy(x, self.type_name) if unusable & _X_UNUSABLE else x
                dense_y = library.copy(y, self.type_name) if unusable & _Y_UNUSABLE else y
                _native.run_spmv(plan, alpha, dense_x, beta, dense_y, stream)
                if dense_y is not y:
                    library.assign(y, dense_y)
        return y

    def set_values(self, values: Any) -> None:
        library = LIBRARIES[type(values)]
        if values.shape != (self.entries,):
            raise ArrayError(
                f"values must have the shape ({self.entries},), not {tuple(values.shape)}"
            )
        place = self._check(library, values, "values")
        with self._lock:
            self._open()
            stream = self._streams.enter(library, values, place)
            own = self._keep_values(library, values, place)
            plans = {*self._plans.values(), *self._captured}
            if self._streams.is_capturing:
                self._captured |= plans
            try:
                for plan in plans:
                    _native.set_spmv_values(plan, own, place, stream)
            except BaseException:
                self._plans.clear()  # so that no product mixes old values and new
                raise

    def layout(self, key: Key) -> SparseLayout:
        with self._lock:
            self._streams.is_capturing = False
            layout: SparseLayout = json.loads(_native.spmv_layout(self._plan(key)))
        return layout

    def tune(self, key: Key, **search: Unpack[_tuner.Search]) -> Tuning:
        with self._studying(key) as (product, device):
            try:
                return _tuner.tune(product, device, self._options.config_for(key), **search)
            finally:
                self._plans.clear()

    def explain(self, key: Key, svg: _tuner.Path | None) -> SparseExplanation:
        with self._studying(key) as (product, device):
            return cast(
                SparseExplanation,
                _tuner.explain(product, device, self._options.config_for(key), svg),
            )

    def close(self) -> None:
        with self._lock:
            self._streams.wait()
            self._forget("the matrix is closed")

    def disown(self) -> None:
        """In a forked child, where the lock may be held for ever, and the streams are gone."""
        self._inherited = dict(vars(self))  # the parent's, and so not to be freed now
        self._lock = threading.RLock()
        self._forget("a matrix cannot be used after a fork: use the spawn or forkserver method")

    def _forget(self, reason: str) -> None:
        self._plans, self._captured, self._captured_values = OrderedDict(), set(), []
        self._matrix, self._device, self._streams = reason, None, Streams()

    def _open(self) -> Matrix:
        if isinstance(self._matrix, str):
            raise ArgumentError(self._matrix)
        return self._matrix

    def _check(self, library: Library, array: Any, name: str) -> int:
        """Gives its place."""
        if array.dtype != library.types[self.type_name]:
            given = str(array.dtype).removeprefix("torch.")
            raise ArrayError(f"{name} must be of {self.type_name}, as the matrix is, not {given}")
        place = library.place(array)
        if place != self._gpu:
            check_place(self._options.device, self._gpu, place)
        return place

    def _check_out(self, library: Library, y: Any, shape: tuple[int, ...], place: int) -> None:
        if LIBRARIES[type(y)] is not library or self._check(library, y, "out") != place:
            raise ArrayError(f"out must be an array of {library.name} on the same device as x")
        if y.shape != shape:
            raise ArrayError(f"out must have the shape {shape}, not {tuple(y.shape)}")

    def _plan(self, key: Key) -> object:
        plan = self._plans.get(key)
        if plan is None:
            product = self._describe(key)
            if len(self._plans) == MAX_PLANS:
                self._plans.popitem(last=False)
            plan = self._plans[key] = _native.plan_spmv(
                self._device, product, self._options.config_for(key)
            )
        self._plans.move_to_end(key)
        if self._streams.is_capturing:
            self._captured.add(plan)
        return plan

    def _describe(self, key: Key) -> object:
        """The library reads the matrix on a stream of its own."""
        matrix, options = self._open(), self._options
        if self._streams.is_capturing:
            raise ArgumentError("a product must be called once before it is captured in a graph")
        self._streams.wait()
        return _native.describe_product(
            self._device, matrix, *key, options.expected_runs, options.values_change
        )

    @contextmanager
    def _studying(self, key: Key) -> Iterator[tuple[object, Spec]]:
        with self._lock:
            self._streams.is_capturing = False
            device = self._options.device if self._gpu == ON_HOST else f"cuda:{self._gpu}"
            yield self._describe(key), device

    def _keep_values(self, library: Library, values: Any, place: int) -> Any:
        """For later plans. In place where it can be, so that a graph's replays update them too."""
        matrix = self._open()
        own = matrix.values
        fits = LIBRARIES[type(own)] is library and library.place(own) == place
        if self._streams.is_capturing:
            if not (fits and self._options.values_change):
                raise ArgumentError(
                    "to be captured, set_values needs values_change=True and one earlier call"
                )
            self._captured_values.append(own)
        if fits:
            library.assign(own, values)
        else:
            self._streams.wait()  # for whatever reads the old ones
            own = library.copy(values, self.type_name)
            self._matrix = matrix._replace(values=own)
        return own


_ALIVE: WeakSet[Products] = WeakSet()


def _disown_all() -> None:
    for products in _ALIVE:
        products.disown()


os.register_at_fork(after_in_child=_disown_all)

"""The plans of one sparse matrix, which it shares with its transpose."""

from typing import Any, NamedTuple, Unpack, cast

from . import _native, _tuner
from ._devices import Spec, check_place
from ._errors import ArgumentError, ArrayError
from ._libraries import LIBRARIES, Library, type_text
from ._matrix import Matrix
from ._planner import Planner, check_out
from ._reports import SparseExplanation, SparseLayout, Tuning

MAX_PLANS = 8
_X_UNUSABLE, _Y_UNUSABLE = 1, 2  # as in plan.c

Key = tuple[bool, int]  # whether the stored matrix is transposed, and the number of vectors


class Options(NamedTuple):
    expected_runs: int
    values_change: bool
    device: Spec
    config: str | None
    configured: Key  # the product that `config` is for


class Products(Planner[Matrix, Key]):
    _NOUN, _PLANNED = "matrix", "a product"

    def __init__(self, matrix: Matrix, options: Options) -> None:
        """The matrix becomes its own, and may still be being written on the present stream."""
        super().__init__(matrix, MAX_PLANS, options.device, options.config)
        library = LIBRARIES[type(matrix.values)]
        place = library.place(matrix.values)
        self.shapes = matrix.shape, matrix.shape[::-1]
        self.type_name = library.type_name(matrix.values)
        self.entries = len(matrix.values)
        self._options = options
        self._admit(place)
        self._streams.enter(library, matrix.values, place)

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
            check_out(library, y, shape, place)
            self._check(library, y, "out")
        with self._lock:
            stream = self._streams.enter(library, x, place)
            plan = self._plan((transposed, vectors or 1))
            unusable = _native.run_plan(plan, x, y, stream, alpha, beta)
            if unusable:
                dense_x = library.copy(x, self.type_name) if unusable & _X_UNUSABLE else x
                dense_y = library.copy(y, self.type_name) if unusable & _Y_UNUSABLE else y
                _native.run_plan(plan, dense_x, dense_y, stream, alpha, beta)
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
        return cast(SparseLayout, self._summarise(key))

    def tune(self, key: Key, **search: Unpack[_tuner.Search]) -> Tuning:
        return self._tune(key, **search)

    def explain(self, key: Key, svg: _tuner.Path | None) -> SparseExplanation:
        return cast(SparseExplanation, self._explain(key, svg))

    def _problem(self, source: Matrix, key: Key) -> object:
        options = self._options
        return _native.describe_product(
            self._device, source, *key, options.expected_runs, options.values_change
        )

    def _config_for(self, key: Key) -> str | None:
        return self._config if key == self._options.configured else None

    def _reset(self, source: Matrix | str) -> None:
        super()._reset(source)
        self._captured_values: list[Any] = []

    def _check(self, library: Library, array: Any, name: str) -> int:
        """Gives its place."""
        if array.dtype != library.types[self.type_name]:
            given = type_text(array)
            raise ArrayError(f"{name} must be of {self.type_name}, as the matrix is, not {given}")
        place = library.place(array)
        if place != self._gpu:
            check_place(self._options.device, self._gpu, place)
        return place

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
            self._source = matrix._replace(values=own)
        return own

"""The base of layers and filters, which slide a window of weights over an array."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar, NamedTuple, Self, Unpack, cast

from . import _native, _tuner
from ._devices import Spec
from ._errors import ArrayError
from ._forms import Form, Order
from ._libraries import LIBRARIES, Library, Maker, type_text
from ._planner import Planner, Source, check_out
from ._reports import ConvExplanation, ConvSummary, Tuning

_MAX_ROUTES = 1024


class Key(NamedTuple):
    """The input that a plan is for. A row stride is in bytes, and 0 where there are no gaps."""

    type_name: str
    shape: tuple[int, ...]
    order: Order
    x_stride: int
    y_stride: int


class Result(NamedTuple):
    type_name: str
    shape: tuple[int, ...]
    order: Order  # of the input too


class _Route(NamedTuple):
    """All that follows from the forms of a call's arrays, so that they are checked only once."""

    key: Key
    place: int
    make_x: Maker | None  # where x must be copied
    make_y: Maker | None  # unless `out` is used in place


class Windowed(Planner[Source, Key]):
    """It opens its device at first use: so a process can fork until then."""

    _PLANNED = "each shape and layout"
    _TYPES: ClassVar[tuple[str, ...]]  # of its inputs

    def __call__(self, x: Any, out: Any = None) -> Any:
        """The result, in x's library and on its device, written to `out` if there is one.

        CUDA arrays are not copied, and the run is only queued, on their library's present stream.
        """
        library = LIBRARIES[type(x)]
        library.refuse_gradient(x)
        forms = library.signature(x)
        if out is not None:
            forms = forms, LIBRARIES[type(out)].signature(out), out is x
        key, place, make_x, make_y = self._routes.get(forms) or self._learn(forms, x, out)
        y = make_y() if make_y else out
        with self._lock:
            stream = self._streams.enter(library, x, place)
            plan = self._plan(key)
            if make_x:
                given, x = x, make_x()
                library.assign(x, given)
            _native.run_plan(plan, x, y, stream)
        if out is None or y is out:
            return y
        _native.check_output(out)
        library.assign(out, y)
        return out

    def summary(self, x: Any) -> ConvSummary:
        """How it is planned for inputs like x."""
        return cast(ConvSummary, self._summarise(self._route(x, None).key))

    def tune(self, x: Any, **search: Unpack[_tuner.Search]) -> Tuning:
        """Searches for the fastest configuration for inputs like x, stores it, and takes it on."""
        return self._tune(self._route(x, None).key, **search)

    def explain(self, x: Any, svg: _tuner.Path | None = None) -> ConvExplanation:
        """Verifies and times its plan for inputs like x, and places that on the roofline."""
        return cast(ConvExplanation, self._explain(self._route(x, None).key, svg))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Source, int, Spec, str | None]:
        """A copy has the weights, and makes plans of its own."""
        return self._open(), self._max_plans, self._spec, self._config

    def __setstate__(self, state: tuple[Source, int, Spec, str | None]) -> None:
        Planner.__init__(self, *state)

    @abstractmethod
    def _result(self, source: Source, x: Form) -> Result:
        """Raises if x has the wrong shape."""

    def _row_stride(self, form: Form, order: Order, is_output: bool) -> int | None:
        """None if the library cannot use such an array."""
        return 0 if form.is_dense(order) else None

    def _reset(self, source: Source | str) -> None:
        super()._reset(source)
        self._routes: dict[Hashable, _Route] = {}

    def _learn(self, forms: Hashable, x: Any, out: Any) -> _Route:
        if len(self._routes) >= _MAX_ROUTES:
            self._routes.clear()
        return self._routes.setdefault(forms, self._route(x, out))

    def _route(self, x: Any, out: Any) -> _Route:
        library = LIBRARIES[type(x)]
        given = _form_of(library, x, "x", self._TYPES)
        type_name, shape, order = self._result(self._open(), given)
        x_stride = self._row_stride(given, order, False) if given.is_aligned else None
        y_stride = None
        if out is not None:
            check_out(library, out, shape, given.place)
            wanted = _form_of(library, out, "out", (type_name,))
            if wanted.is_aligned and out is not x:
                y_stride = self._row_stride(wanted, order, True)
        self._admit(given.place)
        return _Route(
            Key(given.type_name, given.shape, order, x_stride or 0, y_stride or 0),
            given.place,
            library.maker(x, given.type_name, given.shape, order) if x_stride is None else None,
            library.maker(x, type_name, shape, order) if y_stride is None else None,
        )


def _form_of(library: Library, array: Any, name: str, types: tuple[str, ...]) -> Form:
    if type_text(array) not in types:
        raise ArrayError(f"{name} must be of {' or '.join(types)}, not {type_text(array)}")
    return library.form(array)

"""Convolution layers, with the meaning of PyTorch's conv2d."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native, _tuner
from ._arrays import on_host
from ._constants import Constants, Level, constants_of
from ._devices import Spec
from ._errors import ArgumentError, ArrayError, check_choice, check_whole
from ._forms import Form, Order
from ._reports import ConvExplanation, Tuning
from ._windowed import Key, Result, Windowed

MAX_PLANS = 32
_ACTIVATIONS = (None, "relu", "relu6")  # in the order of rafter_activation
_CHANNELS_LAST = {3: (1, 2, 0), 4: (0, 2, 3, 1)}

Pair = int | Sequence[int]


class Layer(NamedTuple):
    """C's rafter_layer."""

    size: tuple[int, ...]
    weights: bytes
    bias: bytes | None
    stride: tuple[int, int]
    padding: tuple[int, int]
    dilation: tuple[int, int]
    pads_to_same: bool
    groups: int
    activation: int


class Block(NamedTuple):
    layer: Layer
    pointwise: Layer | None
    allows_tf32: bool
    constants: Constants = Constants()


def _pair(value: Any, name: str, least: int) -> tuple[int, int]:
    parts = list(value) if isinstance(value, Iterable) else [value]
    if len(parts) not in (1, 2):
        raise ArgumentError(f"{name} must be a number, or one for rows and columns, not {value}")
    return check_whole(parts[0], name, least), check_whole(parts[-1], name, least)


def _floats(array: Any, name: str) -> NDArray[Any]:
    values = on_host(array)
    if values.dtype != np.float32:
        raise ArrayError(f"{name} must be of float32, not {values.dtype}")
    return values


def _parameters(weight: Any, bias: Any) -> tuple[NDArray[Any], bytes | None]:
    weights = _floats(weight, "weight")
    if weights.ndim != 4 or weights.size == 0:
        raise ArrayError(
            "weight must have the shape (filters, channels in a group, height, width), "
            f"not {weights.shape}"
        )
    biases = None if bias is None else _floats(bias, "bias")
    if biases is not None and biases.shape != weights.shape[:1]:
        raise ArrayError(
            f"with a weight of {weights.shape}, bias must have the shape "
            f"{weights.shape[:1]}, not {biases.shape}"
        )
    return weights, None if biases is None else biases.tobytes()


def _order_of(x: Form) -> Order:
    """Where both layouts fit, as with one channel, or neither does, the strides tell the intent."""
    first, last = tuple(range(len(x.shape))), _CHANNELS_LAST[len(x.shape)]
    if x.is_dense(first) != x.is_dense(last):
        return first if x.is_dense(first) else last
    channel, row, column = map(abs, x.strides[-3:])
    return last if 0 < channel <= column and channel < row else first


def _batched(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (1, *shape)[-4:]


class _Convolution(Windowed[Block]):
    _NOUN = "layer"
    _TYPES = ("float32",)
    _sample: bytes | None = None  # while it is tuned or explained

    def __repr__(self) -> str:
        block = self._source
        if isinstance(block, str):
            return f"<rafter.{type(self).__name__}: {block}>"
        sizes = " and ".join(str(layer.size) for layer in (block.layer, block.pointwise) if layer)
        return f"<rafter.{type(self).__name__}, with weights of {sizes}>"

    def _result(self, source: Block, x: Form) -> Result:
        if len(x.shape) not in (3, 4):
            raise ArrayError(f"x must have the shape (N, C, H, W) or (C, H, W), not {x.shape}")
        size = _native.conv_output(source, _batched(x.shape), False)
        return Result("float32", size[-len(x.shape) :], _order_of(x))

    def _problem(self, source: Block, key: Key) -> object:
        is_nhwc = key.order in _CHANNELS_LAST.values()
        return _native.describe_conv(source, _batched(key.shape), is_nhwc, self._sample)

    def tune(self, x: Any, **search: Unpack[_tuner.Search]) -> Tuning:
        """Searches for the fastest configuration on x, stores it for its shape, and takes it on."""
        with self._sampling(x):
            return super().tune(x, **search)

    def explain(self, x: Any, svg: _tuner.Path | None = None) -> ConvExplanation:
        """Verifies and times its plan on x, and places that on the roofline."""
        with self._sampling(x):
            return super().explain(x, svg)

    @contextmanager
    def _sampling(self, x: Any) -> Iterator[None]:
        with self._lock:
            order = self._route(x, None).key.order
            self._sample = on_host(x).transpose(order).tobytes()
            try:
                yield
            finally:
                self._sample = None


class Conv2d(_Convolution):
    """A layer, for float32 arrays of NumPy, PyTorch and CuPy.

    It takes the shape (N, C, H, W) or (C, H, W), with the channels first or last in memory, and its
    result has the same layout. Threads and streams may share it.
    """

    def __init__(
        self,
        weight: Any,
        bias: Any = None,
        stride: Pair = 1,
        padding: Pair | Literal["same", "valid"] = 0,
        dilation: Pair = 1,
        groups: int = 1,
        *,
        activation: Literal["relu", "relu6"] | None = None,
        tf32: bool = False,
        level: Level = "auto",
        expected_runs: int | None = None,
        runs_per_update: int | None = None,
        background: bool = False,
        device: Spec = None,
        config: str | None = None,
    ) -> None:
        """Takes the arguments of torch.nn.functional.conv2d, and copies the weights.

        `tf32` lets tensor cores round the factors to 11 significant bits. The next four decide
        whether pruned weights are compiled into the kernel, and how.
        """
        weights, biases = _parameters(weight, bias)
        is_named = isinstance(padding, str)
        layer = Layer(
            weights.shape,
            weights.tobytes(),
            biases,
            _pair(stride, "stride", 1),
            _pair(0 if is_named else padding, "padding", 0),
            _pair(dilation, "dilation", 1),
            is_named and bool(check_choice(padding, "padding", ("valid", "same"))),
            check_whole(groups, "groups", 1),
            check_choice(activation, "activation", _ACTIVATIONS),
        )
        constants = constants_of(level, expected_runs, runs_per_update, background)
        super().__init__(Block(layer, None, tf32, constants), MAX_PLANS, device, config)

    def set_weights(self, weight: Any, bias: Any = None) -> None:
        """Gives it other weights of the same shape. Without `bias`, the old one stays.

        It waits for its runs. CUDA graphs that hold one go on with the old weights, as does
        the layer after a failure.
        """
        weights, biases = _parameters(weight, bias)
        with self._lock:
            block = self._open()
            old = block.layer
            if weights.shape != old.size:
                raise ArrayError(f"weight must have the shape {old.size}, not {weights.shape}")
            if biases and not old.bias:
                raise ArgumentError("the layer was made without a bias")
            layer = old._replace(weights=weights.tobytes(), bias=biases or old.bias)
            self._streams.wait()
            plans, self._plans = self._plans, OrderedDict()  # a failure leaves none half done
            updated: OrderedDict[Key, object] = OrderedDict()
            for key, plan in plans.items():
                if plan not in self._captured:
                    _native.set_conv_weights(plan, layer)
                    updated[key] = plan
            self._source, self._plans = block._replace(layer=layer), updated

    def wait(self) -> None:
        """Returns once its builds in the background have ended."""
        with self._lock:
            for plan in self._plans.values():
                _native.await_conv(plan)


class SeparableConv2d(_Convolution):
    """pointwise(depthwise(x)) in one plan, which can keep the intermediate off global memory."""

    def __init__(
        self,
        depthwise: Conv2d,
        pointwise: Conv2d,
        *,
        device: Spec = None,
        config: str | None = None,
    ) -> None:
        """`depthwise` has a filter for each channel, and `pointwise` is 1x1.

        It takes the former's `device` unless it is given one, and the latter's `tf32`.
        """
        for given in (depthwise, pointwise):
            if not isinstance(given, Conv2d):
                raise TypeError(f"each layer must be a rafter.Conv2d, not {type(given)}")
        first, second = depthwise._open(), pointwise._open()
        block = Block(first.layer, second.layer, second.allows_tf32)
        super().__init__(block, MAX_PLANS, depthwise._spec if device is None else device, config)

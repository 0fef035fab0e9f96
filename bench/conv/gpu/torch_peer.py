"""PyTorch's convolutions: cuDNN's, and its own depthwise kernel."""

from collections.abc import Iterator
from functools import partial

import torch

from .layers import Stage
from .problem import Tensor, device
from .stopwatch import Call


def prepare() -> None:
    """From here on conv2d means PyTorch's own kernels, and cuDNN is called by name."""
    torch.backends.cudnn.enabled = False
    torch.set_grad_enabled(False)
    if device() == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream())  # the default one cannot be captured


def _convolve(x: Tensor, stage: Stage, tf32: bool, own_kernel: bool) -> Tensor:
    """conv2d makes this call to cuDNN, but never for a depthwise layer in NCHW. PyTorch keeps the
    result of a search by shape, layout and allow_tf32, so the precisions do not mix."""
    stride, padding = [stage.stride] * 2, [stage.padding] * 2
    if own_kernel or not x.is_cuda:
        return torch.conv2d(x, stage.weight, None, stride, padding, 1, stage.groups)
    return torch.cudnn_convolution(
        x,
        stage.weight,
        padding=padding,
        stride=stride,
        dilation=[1, 1],
        groups=stage.groups,
        benchmark=True,
        deterministic=False,
        allow_tf32=tf32,
    )


def _run(x: Tensor, stages: list[Stage], tf32: bool, own_depthwise: bool) -> Tensor:
    for stage in stages:
        x = _convolve(x, stage, tf32, own_depthwise and stage.groups > 1)
    return x


def ways(x: Tensor, stages: list[Stage], nhwc: bool, tf32: bool) -> Iterator[tuple[str, Call]]:
    """Each way to run bare convolutions on an input in that layout, with its name."""
    layout = torch.channels_last if nhwc else torch.contiguous_format
    placed = [
        stage._replace(weight=torch.tensor(stage.weight, device=x.device).to(memory_format=layout))
        for stage in stages
    ]
    yield "NHWC" if nhwc else "NCHW", partial(_run, x, placed, tf32, False)
    if not nhwc and stages[0].groups == x.shape[1] > 1:
        yield "NCHW, PyTorch's kernel", partial(_run, x, placed, tf32, True)

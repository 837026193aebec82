"""Layers: the calls that multiply an input by a weight, and add a bias.

Between the stages `quantize` or `fuse` and `pack`, a layer is one of four internal operators. Its weight is plain, as
[output channel, input channel of its group, *kernel], and its padding has both sides of one axis and then of the next.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..ir.graph import Call, Operand, Tensor
from ..ir.matcher import Name, Op
from ..ir.rewriter import constant_data
from ..ir.windows import Window

LINEAR, CONVOLUTION = "ir::linear.out", "ir::convolution.out"
QUANTIZED_LINEAR, QUANTIZED_CONVOLUTION = "ir::quantized_linear.out", "ir::quantized_convolution.out"
LSTM, GRU = "pteron::lstm.out", "pteron::gru.out"
QUANTIZED_LSTM, QUANTIZED_GRU = "ir::quantized_lstm.out", "ir::quantized_gru.out"

# The arguments that the outputs of a recurrent layer's backward call are the gradients of. A GRU lacks the last.
RECURRENT_PRIMALS = "input", "hidden", "input_weight", "hidden_weight", "input_bias", "hidden_bias", "cell"

_INPUT, _WEIGHT, _BIAS = Name("input"), Name("weight"), Name("bias")

# The layers that the exporter writes.
PRODUCT = Op("addmm", _BIAS, _INPUT, _WEIGHT) | Op("mm", _INPUT, _WEIGHT) | Op("linear", _INPUT, _WEIGHT, _BIAS)
PLAIN_CONVOLUTION = Op("convolution", _INPUT, _WEIGHT, _BIAS, ...)


class Channels(NamedTuple):
    """The dimensions along which a layer's output channels lie."""

    in_weight: int
    in_result: int


def channels_of(layer: Call) -> Channels:
    """For a call that matches PRODUCT or PLAIN_CONVOLUTION."""
    if layer.has("window"):
        return Channels(int(layer["transposed"] is True), 1)
    return Channels(0 if layer.op == "aten::linear.out" else 1, len(layer.result.shape) - 1)


def window_arguments(windows: Sequence[Window]) -> dict[str, Operand]:
    """As a layer takes them."""
    return {
        "kernel_size": [window.kernel for window in windows],
        "stride": [window.stride for window in windows],
        "padding": [side for window in windows for side in (window.before, window.after)],
        "dilation": [window.dilation for window in windows],
    }


def is_depthwise(convolution: Call) -> bool:
    """Whether each output channel reads just the input channel of its own number."""
    features, depth = convolution["weight"].shape[:2]
    return bool(depth == 1 and convolution["groups"] == features)


def per_channel(operand: Operand, like: Tensor, dim: int) -> Array | None:
    """A number or a constant that broadcasts to `like` and varies only along `dim`, as a value for each channel."""
    data = np.asarray(operand) if isinstance(operand, int | float) else constant_data(operand)
    if data is None or data.ndim > len(like.shape) or data.dtype.kind not in "fiu":
        return None
    shape = (1,) * (len(like.shape) - data.ndim) + data.shape
    if shape[dim] != data.size or data.size not in (1, like.shape[dim]):
        return None
    return np.broadcast_to(data.reshape(-1), like.shape[dim]).astype(np.float32)

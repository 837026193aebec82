"""Layers: the calls that multiply an input by a weight, and add a bias.

Between the stages `quantize` or `fuse` and `pack`, a layer is one of four internal operators. Its weight is plain, as
[output channel, input channel of its group, *kernel], and its padding has both sides of one axis and then of the next.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dtypes import HALVES, Array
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

_BLOCK_FEATURES = 64
_INPUT, _WEIGHT, _BIAS = Name("input"), Name("weight"), Name("bias")

# The layers that the exporter writes.
PRODUCT = Op("addmm", _BIAS, _INPUT, _WEIGHT) | Op("mm", _INPUT, _WEIGHT) | Op("linear", _INPUT, _WEIGHT, _BIAS)
PLAIN_CONVOLUTION = Op("convolution", _INPUT, _WEIGHT, _BIAS, ...)

FLOAT_LAYER = Op("ir::linear", _INPUT, _WEIGHT, _BIAS, ...) | Op("ir::convolution", _INPUT, _WEIGHT, _BIAS, ...)


class Channels(NamedTuple):
    """The dimensions along which a layer's output channels lie."""

    in_weight: int
    in_result: int


def channels_of(layer: Call) -> Channels:
    """For a call that matches PRODUCT, PLAIN_CONVOLUTION or FLOAT_LAYER."""
    if layer.has("window"):
        return Channels(int(layer.named.get("transposed") is True), 1)
    return Channels(0 if layer.op in ("aten::linear.out", LINEAR) else 1, len(layer.result.shape) - 1)


def has_half_weight(layer: Call) -> bool:
    """Whether it is a float layer with 16-bit weights."""
    return layer.op in (LINEAR, CONVOLUTION) and layer["weight"].dtype in HALVES


def float32_weight(layer: Call, features: slice = slice(None)) -> Array:
    """Of a float layer, with its scale folded in."""
    return scaled_weight(layer["weight"].data[features], layer["scale"] and layer["scale"].data[features])


def in_blocks(features: int) -> list[slice]:
    """A few output channels at a time, so that a look at a large weight needs no copy of it all."""
    return [slice(first, first + _BLOCK_FEATURES) for first in range(0, features, _BLOCK_FEATURES)]


def scaled_weight(weight: Array, scale: Array | None) -> Array:
    single = weight.astype(np.float32, copy=False)
    return single if scale is None else single * scale.reshape(-1, *[1] * (weight.ndim - 1))


def window_arguments(windows: Sequence[Window]) -> dict[str, Operand]:
    """As a layer takes them."""
    return {
        "kernel_size": [window.kernel for window in windows],
        "stride": [window.stride for window in windows],
        "padding": [side for window in windows for side in (window.before, window.after)],
        "dilation": [window.dilation for window in windows],
    }


def per_feature(layer: Call) -> dict[str, Tensor]:
    """The arguments of a float layer that have a row or a number for each output channel."""
    return {name: layer[name] for name in ("weight", "bias", "scale") if layer[name] is not None}


def is_depthwise(convolution: Call) -> bool:
    """Whether each output channel reads just the input channel of its own number."""
    features, depth = convolution["weight"].shape[:2]
    return bool(depth == 1 and convolution["groups"] == features)


def is_transposed(convolution: Call) -> bool:
    return convolution["output_padding"] is not None


def per_channel(operand: Operand, like: Tensor, dim: int) -> Array | None:
    """A number or a constant that broadcasts to `like` and varies only along `dim`, as a value for each channel."""
    data = np.asarray(operand) if isinstance(operand, int | float) else constant_data(operand)
    if data is None or data.ndim > len(like.shape) or data.dtype.kind not in "fiu":
        return None
    shape = (1,) * (len(like.shape) - data.ndim) + data.shape
    if shape[dim] != data.size or data.size not in (1, like.shape[dim]):
        return None
    return np.broadcast_to(data.reshape(-1), like.shape[dim]).astype(np.float32)

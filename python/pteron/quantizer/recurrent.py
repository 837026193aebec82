"""Give an LSTM or a GRU what its integer kernel needs: int8 weights, one type for its hidden state, and a cell clip."""

import math

import numpy as np

from ..compiler.layers import LSTM
from ..compiler.quantize.conversions import INT8, PER_CHANNEL
from ..dtypes import CODES
from ..ir.graph import Call, Method, Operand, Tensor
from ..ir.quantization import Quantization
from ..ir.rewriter import Rewriter, constant_data, new_call, new_constant
from .calibration import Statistics
from .placement import is_recurrent
from .ranges import SMALLEST_SCALE

_SIDES = "input", "hidden"
_LARGEST_BIAS = 2**29  # in units of the layer's 32-bit sums

# A cell can grow with each step, so it gets room beyond the samples. Even so it is far finer than the hidden state.
_CELL_HEADROOM = 4
_LEAST_CLIP, _LARGEST_CLIP = 16, 2**15


def cover_first_states(method: Method, seen: Statistics) -> None:
    """The hidden state has the type of the layer's output from the start, so that range must hold its first value."""
    graph = Rewriter(method)
    for call in filter(is_recurrent, graph.calls()):
        if call["out"] in seen.ranges:
            (low, high), (least, most) = seen.ranges[call["out"]], _range_of(graph, call["hidden"], seen)
            if least < low or high < most:
                seen.ranges[call["out"]] = min(low, least), max(high, most)
                seen.histograms.pop(call["out"], None)


def integer_arguments(
    graph: Rewriter, call: Call, input_type: Quantization, hidden_type: Quantization, seen: Statistics
) -> tuple[list[Call], dict[str, Operand]]:
    """The calls that dequantize the layer's weights, and the arguments that change."""
    types = zip(_SIDES, (input_type, hidden_type), strict=True)
    weights = {f"{side}_weight": _dequantized(call, side, source.scale) for side, source in types}
    arguments: dict[str, Operand] = {name: weight["out"] for name, weight in weights.items()}
    if call.op == LSTM and call["cell_clip"] is None:
        largest = max(abs(end) for name in ("cell", "cells") for end in _range_of(graph, call[name], seen))
        wanted = min(max(_CELL_HEADROOM * largest, _LEAST_CLIP), _LARGEST_CLIP)
        arguments["cell_clip"] = 2.0 ** math.ceil(math.log2(wanted))
    return list(weights.values()), arguments


def _range_of(graph: Rewriter, tensor: Tensor, seen: Statistics) -> tuple[float, float]:
    """What it held on the samples, or what a constant or a state starts as."""
    data = graph.root(tensor)[0].data
    if data is None or not np.isfinite(data).all():
        return seen.ranges.get(tensor, (0.0, 0.0))
    return float(data.min(initial=0)), float(data.max(initial=0))


def _dequantized(call: Call, side: str, source_scale: float) -> Call:
    """Each channel gets a scale, which is large enough for its bias to fit in an int32."""
    weight, bias = call[f"{side}_weight"].data, constant_data(call[f"{side}_bias"])
    least = SMALLEST_SCALE if bias is None else np.abs(bias) / (source_scale * _LARGEST_BIAS) + SMALLEST_SCALE
    scales = np.maximum(np.abs(weight).max(axis=1) / 127, least).astype(np.float32)
    levels = new_constant(np.rint(weight / scales[:, None]).astype(np.int8))
    real = Tensor(weight.dtype, weight.shape)
    return new_call(PER_CHANNEL, levels, new_constant(scales), None, 0, -127, 127, CODES[INT8], out=real)

"""Run an LSTM or a GRU in integers, if its input, its weights and its output are int8.

    y = quantize(lstm(dequantize(x), h, c, dequantize(w), dequantize(u)))
    ->  y = ir::quantized_lstm(x, quantize(h), c as int16, w, u)

The hidden state has the type of the output. An LSTM needs a `cell_clip`, which gives its cell's scale. A layer whose
sums could overflow stays float.
"""

import math

import numpy as np

from ...dtypes import CODES, Array
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor
from ...ir.operands import number_of
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, constant_data
from ..layers import GRU, LSTM, QUANTIZED_GRU, QUANTIZED_LSTM
from ..options import Options
from .conversions import DEQUANTIZE, DEQUANTIZERS, INT8, QUANTIZE, QUANTIZERS, output_levels, quantized_like, type_of

GATE_BITS, MULTIPLIER_BITS = 13, 22  # of fraction

_FINE_LEVELS_PER_UNIT = 2.0**-8  # the kernel turns 15 bits of fraction into 128ths of a level
_INT16 = np.dtype(np.int16)
_LARGEST_CELL = 2**15 - 1


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(LSTM, GRU):
        x, last = _stored(graph, call["input"]), graph.sole_user(call["out"])
        is_quantized = isinstance(last, Call) and last.op == QUANTIZE and graph.is_temporary(call["out"])
        if isinstance(last, Call) and is_quantized and x and call.is_fixed and not call["packing"]:
            is_movable = graph.is_temporary(last.result) and _is_int8(x) and _is_int8(last.result)
            if is_movable and (nodes := _integer_layer(graph, call, x, last.result).nodes):
                graph.replace(last)
                graph.replace(call, *nodes)


def _stored(graph: Rewriter, real: Tensor) -> Tensor | None:
    call = graph.producer(real, DEQUANTIZE)
    return call["input"] if call and graph.can_stand_for(call["input"], real) else None


def _is_int8(tensor: Tensor) -> bool:
    return tensor.dtype == INT8 and type_of(tensor).axis is None


def _integer_layer(graph: Rewriter, call: Call, x: Tensor, y: Tensor) -> Builder:
    """It has no nodes if the layer must stay float."""
    b, hidden_type = Builder(), type_of(y).within(-128, 127)
    of_input = _projection(graph, call, "input", type_of(x))
    of_hidden = _projection(graph, call, "hidden", hidden_type)
    multiplier = round(_FINE_LEVELS_PER_UNIT / hidden_type.scale * 2**MULTIPLIER_BITS)
    has_cell_scale = call.op == GRU or 2**-GATE_BITS <= (call["cell_clip"] or 0) <= 2**15
    if of_input is None or of_hidden is None or multiplier >= 2**31 or not has_cell_scale:
        return b
    arguments: dict[str, Operand] = {
        "input": x,
        "hidden": _first_hidden(graph, b, call["hidden"], hidden_type),
        "input_weight": b.constant(of_input[0]),
        "hidden_weight": b.constant(of_hidden[0]),
        "scaling": b.constant(np.hstack([of_input[1], of_hidden[1]]), np.int32),
        "zero_point": type_of(x).zero_point,
        "multiplier": multiplier,
        "output": output_levels(y),
        "reverse": call["reverse"],
        "all_outputs": call["all_outputs"],
        "out": y,
    }
    if call.op == GRU:
        b.call(QUANTIZED_GRU, **arguments)
    else:
        _with_cell(graph, b, call, arguments)
    return b


def _projection(graph: Rewriter, call: Call, side: str, source: Quantization) -> tuple[Array, Array] | None:
    """The levels of a weight, and for each channel its bias and the multiplier that turns its sum into a gate."""
    weight, bias = _stored(graph, call[f"{side}_weight"]), call[f"{side}_bias"]
    levels, offsets = constant_data(weight), 0.0 if bias is None else constant_data(bias)
    if weight is None or levels is None or offsets is None or weight.dtype != INT8:
        return None
    if type_of(weight).axis not in (None, 0) or np.any(type_of(weight).zero_point):
        return None
    steps = source.scale * np.broadcast_to(type_of(weight).scale, len(levels)).astype(np.float64)
    units, multipliers = np.rint(offsets / steps), np.rint(steps * 2 ** (GATE_BITS + MULTIPLIER_BITS))
    largest = 255 * np.abs(levels.astype(np.int64)).sum(axis=1) + np.abs(units)
    fits = (largest < 2**31) & (multipliers < 2**31) & (largest * steps * 2**GATE_BITS < 2**30)
    return (levels, np.stack([units, multipliers], axis=1)) if fits.all() else None


def _known(graph: Rewriter, state: Tensor) -> Array | None:
    number = number_of(graph, state)
    return constant_data(state) if number is None or state.dynamic else np.full(state.shape, number)


def _first_hidden(graph: Rewriter, b: Builder, hidden: Tensor, wanted: Quantization) -> Tensor:
    if (data := _known(graph, hidden)) is not None:
        return b.constant(wanted.levels(data), INT8)
    stored: Tensor = b.call(QUANTIZE, hidden, out=quantized_like(hidden, wanted, INT8))
    return stored


def _with_cell(graph: Rewriter, b: Builder, call: Call, arguments: dict[str, Operand]) -> None:
    """Append the LSTM. Its cell has as many bits of fraction as the clip leaves."""
    bits = min(15 - math.ceil(math.log2(call["cell_clip"])), GATE_BITS)
    cell_type = Quantization(2.0**-bits, 0, -_LARGEST_CELL, _LARGEST_CELL)
    mapping = cell_type.scale, 0, cell_type.low, cell_type.high, CODES[_INT16]
    data = _known(graph, call["cell"])
    first = (
        b.call(QUANTIZERS[0], call["cell"], *mapping) if data is None else b.constant(cell_type.levels(data), _INT16)
    )
    clip = int(cell_type.levels(call["cell_clip"]))
    _, cells = b.call(
        QUANTIZED_LSTM, **arguments, cell=first, cell_bits=bits, cell_clip=clip, all_cells=call["all_cells"]
    )
    b.call(DEQUANTIZERS[0], cells, *mapping, out=call["cells"])

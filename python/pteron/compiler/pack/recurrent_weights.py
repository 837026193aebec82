"""Lay out the two weights of each recurrent layer for the target, as those of linear layers are.

y = lstm(x, h, c, w, u)                     ->      y = lstm(x, h, c, panels of w, panels of u, packing)
y = ir::quantized_lstm(x, h, c, w, u)       ->      y = int8_lstm(x, h, c, packed w, packed u)
                                                    or tflite_lstm, if it has a table
"""

import numpy as np

from ...formats.int8_layouts import LAYOUTS
from ...formats.panels import LAYOUT, pack
from ...ir.graph import Call, Operand
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant, with_arguments
from ..layers import GRU, LSTM, QUANTIZED_GRU, QUANTIZED_LSTM
from ..options import Options
from ..targets import Target
from .float_weights import panel_width

_WEIGHTS = "input_weight", "hidden_weight"
_KERNELS = {QUANTIZED_LSTM: "pteron::int8_lstm.out", QUANTIZED_GRU: "pteron::int8_gru.out"}

# So many rows of the input are projected at once. Each takes scratch, and lets more rows share a load of the weights.
_BLOCK_ROWS, _BLOCK_ROWS_WITH_CACHES = 4, 96
_GRADIENT_ROWS = 8  # which are the terms of the weights' gradients, so that too few are slow


def floats(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(LSTM, GRU):
        weights = [constant_data(call[name]) for name in _WEIGHTS]
        if not call["packing"] and all(data is not None and np.isfinite(data).all() for data in weights):
            graph.replace(call, _float_layer(call, options.processor))


def integers(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(*_KERNELS):
        graph.replace(call, _integer_layer(call, options.processor))
    for call in graph.calls("pteron::lstm_backward.out", "pteron::gru_backward.out"):
        graph.replace(call, with_arguments(call, block=_block(call, options.processor, _GRADIENT_ROWS)))


def _block(call: Call, target: Target, rows: int) -> int:
    """The steps that are multiplied at once. `rows` is for a microcontroller."""
    steps, batch, _ = call["input"].shape
    return int(max(min((_BLOCK_ROWS_WITH_CACHES if target.has_caches else rows) // max(batch, 1), steps), 1))


def _float_layer(call: Call, target: Target) -> Call:
    batch, block = call["input"].shape[1], _block(call, target, _BLOCK_ROWS)
    panels = panel_width(target, block * batch), panel_width(target, batch)
    weights = {
        name: new_constant(pack(call[name].data.T[None], panel)) for name, panel in zip(_WEIGHTS, panels, strict=True)
    }
    return with_arguments(call, **weights, packing=[LAYOUT, *panels, block])


def _integer_layer(call: Call, target: Target) -> Call:
    """Each bias takes over a zero point, and what the kernel adds to each input. Like the kernel's sums, it wraps."""
    layout, scaling = LAYOUTS[target.int8_layout], call["scaling"].data.astype(np.int64)
    arguments: dict[str, Operand] = call.named | {"layout": target.int8_layout}
    zero_points = arguments.pop("zero_point"), call["output"][0]
    for name, zero_point, bias in zip(_WEIGHTS, zero_points, scaling.T[::2], strict=True):
        bias -= (zero_point + layout.lift) * call[name].data.sum(axis=1, dtype=np.int64)
        arguments[name] = new_constant(layout.pack(call[name].data[None]))
    arguments["scaling"] = new_constant(scaling.astype(np.int32).ravel())
    if arguments.get("table"):
        return new_call("pteron::tflite_lstm.out", **arguments)
    return new_call(_KERNELS[call.op], **{name: x for name, x in arguments.items() if name not in ("table", "shifts")})

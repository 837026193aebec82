"""Pack the weights of integer layers again, if a file brings them in the layout of another target.

    y = int8_linear(x, w, scaling, layout=1)        ->      y = int8_linear(x, w2, scaling2, layout=3)

The calls that make a trained layer's weights, and those that read them for its gradient, change with it.
"""

import math

import numpy as np

from ...dtypes import Array
from ...formats.int8_layouts import DEPTHWISE, LAYOUTS, pack, packed_size, unpack
from ...ir.graph import Call, Operand, Tensor
from ...ir.rewriter import Rewriter, constant_data, new_constant, with_arguments
from ..options import Options

ADD_BIAS, PACK_WEIGHTS = "pteron::int8_add_bias.out", "pteron::int8_pack_weights.out"

_DENSE = [f"pteron::{width}_{kind}.out" for width in ("int8", "int16") for kind in ("linear", "convolution")]
_BACKWARD = "pteron::int8_linear_backward.out", "pteron::int8_convolution_backward.out"


def _packing(layer: Call) -> tuple[int, int, int, int]:
    """The layout, groups, output channels and terms of a layer, or of the call for its gradient."""
    named, channels = layer.named, layer["scaling"].shape[0] // 3
    taps, groups = math.prod(named.get("kernel_size", ())), named.get("groups", 1)
    if "layout" not in named:
        return DEPTHWISE, 1, channels, taps
    image = layer.result if layer.has("backward") else layer["input"]
    return layer["layout"], groups, channels, image.shape[named.get("dim", 1)] // groups * taps


def levels_of(layer: Call, packed: Array) -> Array:
    """[output channel, term], where the terms go by kernel row, kernel column and input channel."""
    return unpack(packed, *_packing(layer))


def run(graph: Rewriter, options: Options) -> None:
    layout, repacked = options.processor.int8_layout, dict[Tensor, Tensor]()
    for layer in graph.calls(*_DENSE):
        if layer.is_fixed and layer["layout"] != layout:
            _repack(graph, layer, layout, repacked)
    for call in graph.calls(*_BACKWARD):
        if call["weight"] in repacked:
            graph.replace(call, with_arguments(call, weight=repacked[call["weight"]], layout=layout))


def _repack(graph: Rewriter, layer: Call, layout: int, repacked: dict[Tensor, Tensor]) -> None:
    """A layer that is not valid stays as it is, for its kernel to refuse."""
    adding, packing = graph.producer(layer["scaling"], ADD_BIAS), graph.producer(layer["weight"], PACK_WEIGHTS)
    stored, scaling = (packing or layer)["weight"], constant_data((packing or adding or layer)["scaling"])
    old, groups, channels, terms = _packing(layer)
    is_valid = old in LAYOUTS and terms > 0 and channels > 0 and channels % groups == 0
    if (
        not is_valid
        or scaling is None
        or constant_data(stored) is None
        or (packing and not _is_private(graph, packing))
    ):
        return
    if stored.shape != (packed_size(old, groups, channels, terms),):
        return
    levels = levels_of(layer, stored.data)
    if LAYOUTS[old].lift and np.abs(stored.data.astype(int)).sum() != np.abs(levels.astype(int)).sum():
        return  # its padding is not zeros, and counts in this layout
    weight = repacked.setdefault(stored, new_constant(pack(levels, layout, groups)))
    lift = LAYOUTS[layout].lift - LAYOUTS[old].lift if layer["input"].dtype == np.int8 else 0
    changes: dict[Call, dict[str, Operand]] = {call: {} for call in (packing, adding, layer) if call}
    if lift:
        moved = np.pad(lift * levels.sum(axis=1, dtype=np.int64), (0, 2 * channels))
        changes[packing or adding or layer]["scaling"] = new_constant((scaling - moved).astype(scaling.dtype))
    if packing:
        made = repacked[layer["weight"]] = Tensor(weight.dtype, weight.shape)
        changes[packing] |= {"weight": weight, "new_weight": made, "layout": layout, "offset": packing["offset"] + lift}
    changes[layer] |= {"weight": repacked[layer["weight"]], "layout": layout}
    for call, arguments in changes.items():
        graph.replace(call, with_arguments(call, **arguments))


def _is_private(graph: Rewriter, packing: Call) -> bool:
    """Whether one layer reads the weights that it makes, beside the calls for that layer's gradient."""
    readers = [user for user in graph.users[packing.result] if not (isinstance(user, Call) and user.op in _BACKWARD)]
    return len(readers) == 1

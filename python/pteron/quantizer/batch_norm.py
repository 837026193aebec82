"""Fold a batch normalization into the layer before it, so that the two are quantized as one.

y = batch_norm(convolution(x, w, b))    ->      y = convolution(x, w * factor, (b - mean) * factor + shift)
"""

import numpy as np

from ..compiler import Options
from ..compiler.patterns import number
from ..ir.rewriter import Rewriter, constant_data, new_constant, with_arguments

# Each layer's weight and bias.
_LAYERS = {"aten::convolution.out": ("weight", "bias"), "aten::addmm.out": ("mat2", "self")}


def run(graph: Rewriter, options: Options) -> None:
    for norm in graph.calls("aten::_native_batch_norm_legit_no_training.out"):
        layer = graph.feeder(norm, norm["input"], *_LAYERS)
        out, *statistics = norm.args[-3:]
        if not layer or graph.is_used(statistics) or out.dtype != np.float32 or len(out.shape) < 2:
            continue
        names, is_matrix = _LAYERS[layer.op], layer.op == "aten::addmm.out"
        weight, bias = (layer[name] for name in names)
        rows = [x for x in (*norm.args[1:5], bias) if x]
        if constant_data(weight) is None or any(constant_data(x) is None or x.shape != out.shape[1:2] for x in rows):
            continue
        if number(layer["beta"]) != 1 if is_matrix else layer["transposed"] and layer["groups"] != 1:
            continue
        gain, shift = (norm[name].data if norm[name] else unit for name, unit in (("weight", 1), ("bias", 0)))
        factor = gain / np.sqrt(norm["running_var"].data.astype(np.float64) + norm["eps"])
        axis = 1 if is_matrix or layer["transposed"] else 0
        if weight.shape[axis : axis + 1] != factor.shape:
            continue
        scaled = np.moveaxis(np.moveaxis(weight.data, axis, -1) * factor, -1, axis)
        offsets = ((bias.data if bias else 0) - norm["running_mean"].data) * factor + shift
        folded = {name: new_constant(x.astype(np.float32)) for name, x in zip(names, (scaled, offsets), strict=True)}
        graph.replace([layer, norm], with_arguments(layer, **folded, out=out))

"""Fold batch norm, and any other constant scale or shift of each channel, into the fused layer before it.

a = fused_convolution(x, w, b)
y = batch_norm(a, mean, var)        ->      y = fused_convolution(x, w * scale, b * scale + shift)
"""

import numpy as np

from ...dtypes import Array
from ...formats.panels import scaled
from ...ir.graph import Call, Tensor, writes
from ...ir.rewriter import Rewriter, constant_data, new_constant, with_arguments
from ..layers import CONVOLUTION, LINEAR, is_float32, per_channel, weight_groups
from ..options import Options

Affine = tuple[Array | float, Array | float]  # a scale and a shift

_BATCH_NORM = "aten::_native_batch_norm_legit_no_training.out"
_ARITHMETIC = {f"aten::{name}.{kind}": name for name in ("add", "sub", "mul", "div") for kind in ("out", "Scalar_out")}


def run(graph: Rewriter, options: Options) -> None:
    for layer in list(graph.calls(LINEAR, CONVOLUTION)):
        while fused := _fold_next(graph, layer):
            layer = fused


def _fold_next(graph: Rewriter, layer: Call) -> Call | None:
    y, bias = layer["out"], 0 if layer["bias"] is None else constant_data(layer["bias"])
    user, weight = graph.sole_user(y), constant_data(layer["weight"])
    is_bare = not layer["activation"] and all(layer[name] is None for name in ("residual", "min", "max"))
    if not is_bare or bias is None or weight is None or not isinstance(user, Call) or not graph.feeder(user, y):
        return None
    dim = len(y.shape) - 1 if layer.op == LINEAR else 1
    with np.errstate(all="ignore"):
        affine = _batch_norm(user, y, dim) if user.op == _BATCH_NORM else _arithmetic(user, y, dim)
        if affine is None:
            return None
        (scale, shift), (result, *others) = affine, writes(user)
        changes = {"bias": np.asarray(bias * scale + shift + np.zeros(y.shape[dim]), np.float32)}
        if isinstance(scale, np.ndarray):
            if graph.users[layer["weight"]].keys() != {layer}:  # another copy would cost more than it saves
                return None
            changes["weight"] = scaled(weight, scale.reshape(weight_groups(layer), -1), layer["panel"])
    is_alike = isinstance(result, Tensor) and is_float32(result) and result.shape == y.shape
    if not is_alike or graph.is_used(others) or not all(np.isfinite(data).all() for data in changes.values()):
        return None
    fused = with_arguments(layer, out=result, **{name: new_constant(data) for name, data in changes.items()})
    graph.replace([layer, user], fused)
    return fused


def _batch_norm(call: Call, y: Tensor, dim: int) -> Affine | None:
    if dim != 1 or call["input"] is not y or not isinstance(call["eps"], float):
        return None
    values = []
    for name, default in (("weight", 1.0), ("bias", 0.0), ("running_mean", None), ("running_var", None)):
        data = np.full(y.shape[1], default) if call[name] is None and default is not None else constant_data(call[name])
        if data is None or data.shape != y.shape[1:2]:
            return None
        values.append(data.astype(np.float64))
    gain, offset, mean, variance = values
    scale = gain / np.sqrt(variance + call["eps"])
    return scale, offset - mean * scale


def _arithmetic(call: Call, y: Tensor, dim: int) -> Affine | None:
    name = _ARITHMETIC.get(call.op)
    if name is None or (name in ("add", "sub") and call["alpha"] != 1):
        return None
    is_first = call["self"] is y
    values = per_channel(call["other" if is_first else "self"], y, dim)
    if values is None or (name in ("sub", "div") and not is_first):
        return None
    wide = values.astype(np.float64)
    if name in ("add", "sub"):
        return 1.0, wide if name == "add" else -wide
    return wide if name == "mul" else 1 / wide, 0.0

"""Fold batch norm, and any other constant scale or shift of each channel, into the layer before it.

    a = convolution(x, w, b)
    y = batch_norm(a, mean, var)        ->      y = convolution(x, w * scale, b * scale + shift)

A constant that dwarfs the layer's sums stays. Adding it rounds them, and a model may mean that: `x + 12582912 -
12582912` is the nearest integer.

A layer may instead carry the scale beside its weights, until they are packed. That suits 16-bit weights, which would be
rounded, and weights that several methods share, which each method would copy.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, tensors_in, writes
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter, constant_data
from ..layers import (
    FLOAT_LAYER,
    LINEAR,
    PLAIN_CONVOLUTION,
    PRODUCT,
    channels_of,
    float32_weight,
    has_half_weight,
    in_blocks,
    per_channel,
)
from ..options import Options

_LAYER, _CONSTANT = Only(Name("y", PLAIN_CONVOLUTION | PRODUCT | FLOAT_LAYER)), Name("constant")
BATCH_NORM = Op("_native_batch_norm_legit_no_training", _LAYER, ...)
_ARITHMETIC = _LAYER + _CONSTANT | _LAYER - _CONSTANT | _LAYER * _CONSTANT | _LAYER / _CONSTANT

_LARGEST_SHIFT = 2.0**8  # beside the sums that inputs of size 1 can give
_LARGEST_SCALING = 2.0**60  # up or down, so that no product of the weights overflows or vanishes where it did not


def run(graph: Rewriter, options: Options) -> None:
    _fold_where(graph, lambda _: True)


def unshared(graph: Rewriter, options: Options) -> None:
    _fold_where(graph, lambda weight: not _is_shared(graph, options, weight))


def shared(graph: Rewriter, options: Options) -> None:
    """What `unshared` has left, once there are layers to carry the scales."""
    if options.weights.has_common(graph.method):
        _fold_where(graph, partial(_is_shared, graph, options))


def _is_shared(graph: Rewriter, options: Options, weight: Array) -> bool:
    is_single = weight.dtype == np.float32
    return options.processor.has_caches and is_single and options.weights.is_common(graph.method, weight)


def _fold_where(graph: Rewriter, is_wanted: Callable[[Array], bool]) -> None:
    products = graph.calls(*PRODUCT.ops, LINEAR, "aten::convolution_backward.out")
    uses = Counter(memory_of(tensor) for call in products for tensor in tensors_in(call.inputs))
    rewrite(graph, (BATCH_NORM | _ARITHMETIC, partial(_fold, uses=uses, is_wanted=is_wanted)))


def memory_of(weight: Operand) -> int | None:
    """An unrolled loop has a transpose of one weight for each step, and they share its data."""
    data = constant_data(weight)
    return None if data is None else int(data.ctypes.data)


def _fold(match: Match, b: Builder, uses: Counter[int | None], is_wanted: Callable[[Array], bool]) -> None:
    layer, weight = match.call("y"), constant_data(match["weight"])
    if weight is None or not weight.size or not is_float32(match["y"], match.result) or not layer.is_fixed:
        return
    if not is_wanted(weight) or not _can_take_scale(match, weight):
        return
    carries_scale, dim = layer.has("internal"), channels_of(layer).in_weight
    with np.errstate(all="ignore"):
        bias, mapping = _bias_of(match), _scale_and_shift(match)
        if bias is None or mapping is None:
            return
        scale, shift = mapping
        is_scaled = bool((scale != 1).any())
        is_reused = uses[memory_of(match["weight"])] > 1
        if is_scaled and is_reused and not has_half_weight(layer):  # another copy would cost more than it saves
            return
        rows = np.moveaxis(float32_weight(layer) if carries_scale else weight, dim, -1)
        if not is_moderate(rows, scale, np.abs(bias * scale) + np.abs(shift)):
            return
        changes = {"bias": b.constant(bias * scale + shift, np.float32)}
        if is_scaled and carries_scale:
            changes["scale"] = b.constant(scale * (layer["scale"].data if layer["scale"] else 1), np.float32)
        elif is_scaled:
            scaled = np.moveaxis(rows * scale.astype(np.float32), -1, dim)
            changes["weight"] = b.constant(scaled, order=match["weight"].order)
    if carries_scale:
        b.call_like(layer, **changes, out=match.result)
    else:
        write_layer(b, layer, match["input"], changes.get("weight", match["weight"]), changes["bias"], match.result)


def _can_take_scale(match: Match, weight: Array) -> bool:
    """A fused layer must have no epilogue yet. Any other must have a row of weights for each channel of its result."""
    layer = match.call("y")
    if layer.has("internal"):
        return not layer["activation"] and all(layer[name] is None for name in ("residual", "min", "max"))
    channels = channels_of(layer)
    return bool(weight.ndim >= 2 and weight.shape[channels.in_weight] == match["y"].shape[channels.in_result])


def write_layer(b: Builder, layer: Call, x: Operand, weight: Operand, bias: Operand, out: Operand) -> None:
    if "bias" in layer.named:
        b.call_like(layer, weight=weight, bias=bias, out=out)
    else:
        b.call("aten::addmm.out", bias, x, weight, out=out)


def _bias_of(match: Match) -> Array | None:
    layer = match.call("y")
    if layer.has("window") and match["bias"]:
        return constant_data(match["bias"])
    return per_channel(match["bias"] or 0, match["y"], channels_of(layer).in_result)


def _scale_and_shift(match: Match) -> tuple[Array, Array] | None:
    dim = channels_of(match.call("y")).in_result
    if match["constant"] is None:
        return _batch_norm(match) if dim == 1 else None
    values = per_channel(match["constant"], match["y"], dim)
    if values is None:
        return None
    wide = values.astype(np.float64)
    ones, zeros = np.ones_like(wide), np.zeros_like(wide)
    forms = {"aten::add": (ones, wide), "aten::sub": (ones, -wide), "aten::mul": (wide, zeros)}
    return forms.get(match.root.operator.stem, (1 / wide, zeros))


def _batch_norm(match: Match) -> tuple[Array, Array] | None:
    norm = match.root
    if match.graph.is_used(writes(norm)[1:]) or not norm.is_fixed:
        return None
    if any(constant_data(row) is None for row in tensors_in(norm.inputs[1:])):
        return None
    gain = norm["weight"].data if norm["weight"] else 1
    offset = norm["bias"].data if norm["bias"] else 0
    scale = gain / np.sqrt(norm["running_var"].data.astype(np.float64) + norm["eps"])
    return scale, offset - norm["running_mean"].data * scale


def is_moderate(rows: Array, scale: Array, shifts: Array) -> bool:
    """The last dimension of the rows has the channels. A channel that is all but dead does not count by itself."""
    terms = tuple(range(rows.ndim - 1))
    sums = np.concatenate([np.abs(rows[..., block]).sum(axis=terms) for block in in_blocks(rows.shape[-1])])
    before, after = sums.max(), (sums * np.abs(scale)).max()
    is_in_range = after == 0 or before / _LARGEST_SCALING <= after <= min(before, 1) * _LARGEST_SCALING
    return bool(is_in_range and shifts.max() <= _LARGEST_SHIFT * after)

"""Find the quantized constants behind a layer's float32 operands."""

import math
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call, Operand, Tensor
from ...ir.matcher import Match, Name, Only, Op, reshapes
from ...ir.operands import is_float32
from ...ir.quantization import Quantization
from ...ir.rewriter import constant_data
from ...reference.interpreter import results_of
from ..layers import PRODUCT, channels_of
from .conversions import DEQUANTIZE, type_of

_SUMS = Name("sums", PRODUCT | Op("bmm", Name("input"), Name("weight")))
BIASED_PRODUCT = Only(_SUMS) + Name("addend") | _SUMS

_TRANSPOSES = ("aten::permute_copy.out", "aten::t_copy.out", "aten::transpose_copy.int_out")
_LONGEST_CHAIN = 8


class _Elements(NamedTuple):
    """A level and a scale for each element, mostly as views, so that both can be moved as the tensor is."""

    levels: Array  # less their zero points
    scales: Array


def weight_of(match: Match) -> Tensor | None:
    """The weight of the layer "sums", as a quantized constant with its output channels first and no zero points."""
    layer, found = match.call("sums"), _elements(match, match["weight"], _LONGEST_CHAIN)
    if found and layer.op == "aten::bmm.out":
        is_shared = all(len(each) == 1 or each.strides[0] == 0 for each in found)
        found = _Elements(found.levels[0], found.scales[0]) if is_shared else None
    if found is None or found.levels.ndim < 2:
        return None
    axis = 0 if layer.op == "aten::embedding.out" else channels_of(layer).in_weight
    levels, scales = (each.swapaxes(0, axis) for each in found)
    return Tensor(levels.dtype, levels.shape, data=levels, quantization=_by_blocks(scales, levels))


def bias_of(match: Match, channels: int) -> Array | None:
    """What the layer "sums" and its "addend" add to each channel, if that is constant. It may be stored quantized."""
    given = [operand for operand in (match["bias"], match["addend"]) if operand is not None]
    if not given:
        return np.zeros(channels)
    if len(given) > 1 or not is_float32(given[0]) or given[0].shape[-1:] != (channels,):
        return None
    found = _elements(match, given[0], _LONGEST_CHAIN)
    data = found.levels * found.scales.astype(np.float64) if found else constant_data(given[0])
    return data.reshape(-1).astype(np.float64) if data is not None and data.size == channels else None


def _by_blocks(scales: Array, levels: Array) -> Quantization:
    """With the longest runs of a row that share a scale."""
    rows = scales.reshape(len(scales), -1)
    edges = np.flatnonzero((rows[:, 1:] != rows[:, :-1]).any(axis=0)) + 1
    block = math.gcd(rows.shape[1], *edges.tolist()) if edges.size else 0
    distinct = rows[:, ::block] if block else rows[:, 0]
    return Quantization(distinct, 0, int(levels.min()), int(levels.max()), axis=0, block=block)


def _elements(match: Match, operand: Operand, depth: int) -> _Elements | None:
    """It looks through transposes, reshapes, and expansion along a batch."""
    if not is_float32(operand) or not operand.nbytes or operand.dynamic or not depth:
        return None
    origin = reshapes(match, operand)[-1][1]
    call = match.graph.producer(origin, DEQUANTIZE, "aten::expand_copy.out", *_TRANSPOSES)
    if call is None or not call.is_fixed:
        return None
    if call.op == DEQUANTIZE:
        found = _stored(call["input"])
    else:
        found = _elements(match, call["self"], depth - 1)
        found = found and _Elements(*(_moved(call, each) for each in found))
    return found and _Elements(*(each.reshape(operand.shape) for each in found))


def _moved(call: Call, array: Array) -> Array:
    if call.op not in _TRANSPOSES:
        return np.broadcast_to(array, call.result.shape)
    moved: Array = results_of(call, [array, *call.inputs[1:]])[0]
    return moved


def _stored(tensor: Tensor) -> _Elements | None:
    data, mapping = constant_data(tensor), type_of(tensor)
    if data is None:
        return None
    shape = [size if dim == mapping.axis else 1 for dim, size in enumerate(data.shape)]
    wide = np.int16 if data.itemsize == 1 else np.int64
    if data.dtype == np.int8 and not np.any(mapping.zero_point):
        levels = data  # most are so, and then stay in the file until they are packed
    else:
        levels = np.subtract(data.astype(wide), np.asarray(mapping.zero_point, wide).reshape(shape))
    scales = np.asarray(mapping.scale, np.float32).reshape(shape)
    return _Elements(np.asarray(levels), np.broadcast_to(scales, data.shape))

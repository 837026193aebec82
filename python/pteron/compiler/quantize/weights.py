"""Find the quantized constants behind a layer's float32 operands."""

from typing import NamedTuple

import numpy as np

from ...dtypes import CODES, Array
from ...errors import Error
from ...ir.graph import Call, Operand, Tensor, View, map_operand, reads
from ...ir.rewriter import Rewriter, constant_data
from ...manifest import OPERATORS
from ...reference.interpreter import results_of
from ..patterns import ADD, is_row_major, number
from .affine import DEQUANTIZE

_PER_CHANNEL = "quantized_decomposed::dequantize_per_channel.out"
_MOVES = ("aten::permute_copy.out", "aten::t_copy.out", "aten::transpose_copy.int_out")
_RESHAPES = ("view_copy", "squeeze_copy", "clone")
_LONGEST_CHAIN = 8

PRODUCTS = ("aten::addmm.out", "aten::mm.out", "aten::bmm.out", "aten::linear.out")


class Weights(NamedTuple):
    """real = levels * scales. The arrays have one shape, and are mostly views."""

    levels: Array  # the stored numbers less their zero points
    scales: Array

    def channel_scales(self) -> Array | None:
        """One for each index of the first dimension, if that is all there is."""
        rows = self.scales.reshape(len(self.scales), -1)
        return rows[:, 0].astype(np.float64) if (rows == rows[:, :1]).all() else None

    def as_int8(self) -> Array | None:
        return self.levels.astype(np.int8) if self.levels.min() >= -128 and self.levels.max() <= 127 else None


class Linear(NamedTuple):
    input: Tensor
    weights: Weights  # [out, in]
    bias: Array | None


def weights_of(graph: Rewriter, operand: Operand, depth: int = 0) -> Weights | None:
    """It looks through transposes, reshapes, and expansion along a batch."""
    if not isinstance(operand, Tensor) or operand.dtype != np.float32 or not operand.nbytes or depth > _LONGEST_CHAIN:
        return None
    if len(graph.writers[operand]) != 1 or len(graph.storage(operand).writes) != 1:
        return None
    (node,) = graph.writers[operand]
    if isinstance(node, Call) and node.op in (*DEQUANTIZE, _PER_CHANNEL):
        return _stored(node)
    source = next(iter(reads(node)), None)
    found = weights_of(graph, source, depth + 1) if _rearranges(node) else None
    if found is None or operand.dynamic:
        return None
    try:
        if isinstance(node, Call) and node.op in _MOVES:
            return Weights(*(results_of(node, [each, *node.args[1:-1]])[0] for each in found))
        if isinstance(node, Call) and node.op == "aten::expand_copy.out":
            return Weights(*(np.broadcast_to(each, operand.shape) for each in found))
        return Weights(*(each.reshape(operand.shape) for each in found))
    except (Error, ValueError):
        return None


def _rearranges(node: object) -> bool:
    if isinstance(node, View):
        return is_row_major(node.source) and is_row_major(node.result)
    if not isinstance(node, Call) or len(reads(node)) != 1:
        return False
    return node.op in (*_MOVES, "aten::expand_copy.out") or any(name in node.op for name in _RESHAPES)


def _stored(call: Call) -> Weights | None:
    if any(constant_data(value) is None for value in reads(call)) or call["input"].dtype.kind not in "iu":
        return None
    if CODES[call["input"].dtype] != call["dtype"]:
        return None
    data, scales, zeros = map_operand(call.args[:3], constant_data)
    shape = [1] * data.ndim
    if call.op == _PER_CHANNEL:
        if call["axis"] not in range(-data.ndim, data.ndim):
            return None
        shape[call["axis"]] = data.shape[call["axis"]]
    scales, zeros = np.asarray(scales), np.zeros(np.shape(scales)) if zeros is None else np.asarray(zeros)
    is_valid = (
        scales.shape == zeros.shape and scales.size == np.prod(shape) and ((scales > 1e-30) & (scales < 1e30)).all()
    )
    wide = np.int16 if data.itemsize == 1 else np.int64
    if not is_valid or data.shape != call["out"].shape or not (np.abs(zeros) <= 255).all() or (zeros % 1).any():
        return None
    levels = data.astype(wide) - zeros.astype(wide).reshape(shape)
    return Weights(np.asarray(levels), np.broadcast_to(scales.astype(np.float32).reshape(shape), data.shape))


def bias_of(graph: Rewriter, operand: Operand, channels: int) -> Array | None:
    """A constant with a value for each channel, which may be stored quantized."""
    weights = weights_of(graph, operand)
    data = weights.levels * weights.scales.astype(np.float64) if weights else constant_data(operand)
    is_valid = data is not None and operand.dtype == np.float32 and data.shape[-1:] == (channels,) == (data.size,)
    return data.reshape(-1).astype(np.float64) if data is not None and is_valid else None


def linear_of(graph: Rewriter, call: Call) -> Linear | None:
    """A call of PRODUCTS whose right operand is one quantized matrix."""
    names = [argument.name for argument in OPERATORS[call.op].arguments]
    if call.op == "aten::addmm.out":
        bias, rows, matrix = call.args[:3]
        if not number(call["alpha"]) == number(call["beta"]) == 1:
            return None
    else:
        rows, matrix, bias = *call.args[:2], call["bias"] if "bias" in names else None
    weights = weights_of(graph, matrix)
    if weights and call.op == "aten::bmm.out":
        is_shared = weights.levels.ndim == 3 and all(len(each) == 1 or each.strides[0] == 0 for each in weights)
        weights = Weights(weights.levels[0], weights.scales[0]) if is_shared else None
    if not weights or weights.levels.ndim != 2 or rows.dtype != np.float32:
        return None
    if call.op != "aten::linear.out":
        weights = Weights(weights.levels.T, weights.scales.T)
    outputs, inputs = weights.levels.shape
    offsets = bias and bias_of(graph, bias, outputs)
    fits = rows.shape[-1:] == (inputs,) and call["out"].shape == (*rows.shape[:-1], outputs)
    return Linear(rows, weights, offsets) if fits and (bias is None or offsets is not None) else None


def biased_product(graph: Rewriter, add: Call, until: Call) -> tuple[Call, Linear] | None:
    """The product, with its bias, of `add(product, constant)`. A view that changes nothing may come between."""
    if add.op != ADD[0] or number(add["alpha"]) != 1:
        return None
    sums, user = add["self"], graph.sole_user(add["self"])
    node = next(iter(graph.writers[sums]), None)
    if isinstance(node, View) and user is add and (node.source.shape, node.source.order) == (sums.shape, sums.order):
        sums, user = node.source, node
    product = graph.feeder(user, sums, *PRODUCTS, until=until) if user else None
    linear = product and linear_of(graph, product)
    if not (product and linear) or linear.bias is not None or sums.shape != add["out"].shape:
        return None
    bias = bias_of(graph, add["other"], sums.shape[-1])
    return None if bias is None else (product, linear._replace(bias=bias))

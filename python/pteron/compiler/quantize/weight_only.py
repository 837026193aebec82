"""Keep the quantized weights of float32 layers small, rather than dequantizing them into memory on each call.

    w = dequantize(stored)
    y = addmm(bias, x, permute_copy(w))     ->      y = packed_linear(x, stored, scales, bias)
    e = embedding(w, indices)                       e = embedding_byte(stored, scales, indices)

Weights that fit in 4 bits are stored in 4.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Operand, Tensor
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.rewriter import Rewriter, new_constant
from ..options import Options
from .conversions import type_of
from .weights import BIASED_PRODUCT, bias_of, weight_of

_LOOK_UP = Name("sums", Op("embedding", Name("weight"), Name("indices"), ...))
_SMALLEST_BLOCK = 8


class _Stored(NamedTuple):
    operands: list[Operand]  # the weight, the scales and the zero points
    bits: int


_Known = dict[tuple[object, ...], _Stored]


def run(graph: Rewriter, options: Options) -> None:
    """From the end, so that a product's bias is seen before the product by itself."""
    known: _Known = {}
    rules = (BIASED_PRODUCT, partial(_product, known=known)), (_LOOK_UP, partial(_look_up, known=known))
    rewrite(graph, *rules, backwards=True)


def _look_up(match: Match, b: Builder, known: _Known) -> None:
    if (weight := weight_of(match)) and (stored := _stored(weight, known)):
        name, limits = ("4bit", (-8, 7)) if stored.bits == 4 else ("byte", (-128, 127))
        op = f"quantized_decomposed::embedding_{name}.out"
        b.call(op, *stored.operands, *limits, match["indices"], out=match.result)


def _product(match: Match, b: Builder, known: _Known) -> None:
    x, y, weight = match["input"], match.result, weight_of(match)
    is_flat = len(x.shape) == 2
    if not weight or (x.dynamic and not is_flat) or match.shape(y) != match.shape(match["sums"]):
        return
    bias, stored = bias_of(match, weight.shape[0]), _stored(weight, known)
    if bias is None or stored is None:
        return
    has_bias = match["bias"] or match["addend"]
    arguments = *stored.operands, b.constant(bias, np.float32) if has_bias else None, stored.bits
    if is_flat:
        b.call("pteron::packed_linear.out", x, *arguments, out=y)
    else:
        rows = b.call("aten::view_copy.out", x, [math.prod(x.shape[:-1]), x.shape[-1]])
        b.call("aten::view_copy.out", b.call("pteron::packed_linear.out", rows, *arguments), y.shape, out=y)


def _stored(weight: Tensor, known: _Known) -> _Stored | None:
    """Each block gets the zero point that brings its levels within the bits. Equal matrices share one copy."""
    levels, (count, width) = np.asarray(weight.data, np.promote_types(weight.dtype, np.int16)), weight.shape
    block = type_of(weight).block or width
    blocks = levels.reshape(count, -1, block)
    least, most = blocks.min(axis=2), blocks.max(axis=2)
    bits = 4 if (most - least).max() < 16 and block % 2 == 0 else 8
    half = 2 ** (bits - 1)
    if block < min(_SMALLEST_BLOCK, width) or (most - least).max() >= 2 * half:
        return None
    zeros = np.maximum(-half - least, np.minimum(half - 1 - most, 0))
    numbers = (blocks + zeros[:, :, None]).reshape(levels.shape)
    if bits == 4:
        data = ((numbers[:, ::2] + 8) * 16 + numbers[:, 1::2] + 8).astype(np.uint8)
    else:
        data = numbers.astype(np.int8)
    arrays = [data, type_of(weight).scale.reshape(count, -1), zeros.astype(np.float32) if zeros.any() else None]
    key = (data.shape, bits, *(array is not None and array.tobytes() for array in arrays))
    return known.setdefault(key, _Stored([None if array is None else new_constant(array) for array in arrays], bits))

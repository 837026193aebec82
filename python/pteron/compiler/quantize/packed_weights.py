"""Keep the quantized weights of float32 layers packed, rather than dequantizing them into memory on each call.

    w = dequantize_per_channel(stored)
    y = addmm(bias, x, permute_copy(w))     ->      y = packed_linear(x, stored, scales, bias)
    e = embedding(w, indices)                       e = embedding_byte(stored, scales, indices)

Weights that fit in 4 bits are stored in 4.
"""

import math

import numpy as np

from ...ir.graph import Call, Operand, Tensor
from ...ir.rewriter import Rewriter, new_call, new_constant
from ..options import Options
from ..patterns import ADD, RESHAPE
from .weights import PRODUCTS, Linear, Weights, biased_product, linear_of, weights_of

_SMALLEST_GROUP = 8


def run(graph: Rewriter, options: Options) -> None:
    stored: dict[tuple[object, ...], tuple[list[Operand], int]] = {}
    for call in reversed(list(graph.calls(ADD[0], *PRODUCTS, "aten::embedding.out"))):
        if call.op == "aten::embedding.out":
            weights = weights_of(graph, call["weight"])
            if weights and weights.levels.ndim == 2 and (packed := _packed(weights, stored)):
                name, limits = ("4bit", (-8, 7)) if packed[1] == 4 else ("byte", (-128, 127))
                op = f"quantized_decomposed::embedding_{name}.out"
                graph.replace(call, new_call(op, *packed[0], *limits, call["indices"], out=call["out"]))
            continue
        linear = (
            linear_of(graph, call) if call.op in PRODUCTS else (biased_product(graph, call, call) or (None, None))[1]
        )
        is_flat = linear and (len(linear.input.shape) == 2 or not linear.input.dynamic)
        if linear and is_flat and (packed := _packed(linear.weights, stored)):
            graph.replace(call, *_product(linear, *packed, call["out"]))


def _packed(
    weights: Weights, stored: dict[tuple[object, ...], tuple[list[Operand], int]]
) -> tuple[list[Operand], int] | None:
    """The weight, the scales and the zero points, and the bits of a weight. Equal matrices share one copy."""
    levels, scales = weights
    edges = np.flatnonzero((scales[:, 1:] != scales[:, :-1]).any(axis=0)) + 1
    group = math.gcd(levels.shape[1], *edges.tolist())
    if group < min(_SMALLEST_GROUP, levels.shape[1]):
        return None
    groups = levels.reshape(len(levels), -1, group)
    least, most = groups.min(axis=2), groups.max(axis=2)
    bits = 4 if (most - least).max() < 16 and group % 2 == 0 else 8
    half = 2 ** (bits - 1)
    if (most - least).max() >= 2 * half:
        return None
    zeros = np.maximum(-half - least, np.minimum(half - 1 - most, 0))
    numbers = (groups + zeros[:, :, None]).reshape(levels.shape)
    data = (
        numbers.astype(np.int8) if bits == 8 else ((numbers[:, ::2] + 8) * 16 + numbers[:, 1::2] + 8).astype(np.uint8)
    )
    arrays = [data, scales[:, ::group], zeros.astype(np.float32) if zeros.any() else None]
    key = (data.shape, bits, *(array is not None and array.tobytes() for array in arrays))
    return stored.setdefault(key, ([array if array is None else new_constant(array) for array in arrays], bits))


def _product(linear: Linear, packed: list[Operand], bits: int, out: Tensor) -> list[Call]:
    rows, sums, before, after = linear.input, out, [], []
    if len(rows.shape) != 2:
        rows, sums = (Tensor(x.dtype, (math.prod(x.shape[:-1]), x.shape[-1])) for x in (rows, out))
        before = [new_call(RESHAPE, linear.input, rows.shape, out=rows)]
        after = [new_call(RESHAPE, sums, out.shape, out=out)]
    bias = None if linear.bias is None else new_constant(linear.bias.astype(np.float32))
    return [*before, new_call("pteron::packed_linear.out", rows, *packed, bias, bits, out=sums), *after]

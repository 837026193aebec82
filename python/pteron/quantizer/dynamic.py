"""Quantize with no samples: round the weights now, and let each linear layer quantize its input as it runs.

y = addmm(bias, x, w)       ->      y = dynamic_linear(x, levels, scales, bias)
e = embedding(w, indices)   ->      e = embedding_byte(levels, scales, indices)
"""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from ..compiler import Options
from ..compiler.layers import PRODUCT, channels_of
from ..compiler.pipeline import run_passes
from ..dtypes import BFLOAT16, Array, DType
from ..formats import dynamic_weights
from ..formats.dynamic_weights import DYNAMIC_LINEAR, LEAST_EPS
from ..ir.builder import Builder
from ..ir.graph import Call, Method, Tensor
from ..ir.matcher import Match, Name, Op, rewrite
from ..ir.rewriter import Rewriter, constant_data
from .accuracy import LayerError
from .blocks import Rounded, rounded
from .names import layer_names, matching, operator_name

_LOOK_UP = Op("embedding", Name("weight"), Name("indices"), ...)
_FLOAT32: DType = np.dtype(np.float32)
_FLOATS = _FLOAT32, np.dtype(np.float16), BFLOAT16


def quantize_dynamically(method: Method, bits: int, keep_float: Sequence[str]) -> dict[Call, LayerError]:
    """Edit the method. Gives a row for each layer that has weights."""
    names = layer_names(method, _FLOATS)
    layers = _Layers(bits, matching(names, keep_float))

    def run(graph: Rewriter, options: Options) -> None:
        rewrite(graph, (PRODUCT, partial(_linear, layers=layers)), (_LOOK_UP, partial(_look_up, layers=layers)))

    run_passes(method, [run], Options())
    rows = {}
    for call, name in names.items():
        if weight := layers.done.get(call):
            form, errors = f"int{weight.rows.bits} weights", (weight.snr_db, weight.largest_error)
        elif call.op in (*PRODUCT.ops, *_LOOK_UP.ops, "aten::convolution.out"):
            form, errors = "float", (np.inf, 0.0)
        else:
            continue
        rows[call] = LayerError(operator_name(call), call.result.shape, form, *errors)
        rows[call].name = name
    return rows


class _Layers:
    def __init__(self, bits: int, kept: Collection[Call]) -> None:
        self._bits, self._kept = bits, kept
        self._known: dict[object, tuple[Array, Rounded | None]] = {}  # layers may share a weight
        self.done: dict[Call, Rounded] = {}

    def weight(self, match: Match, is_transposed: bool) -> Rounded | None:
        data = constant_data(match["weight"])
        if match.root in self._kept or data is None or data.ndim != 2 or not data.size or data.dtype not in _FLOATS:
            return None
        matrix = data.T if is_transposed else data
        key = matrix.ctypes.data, matrix.shape, matrix.strides
        if key not in self._known:
            self._known[key] = matrix, rounded(matrix, self._bits)
        return self._known[key][1]


def _cast(b: Builder, x: Tensor, dtype: DType) -> Tensor:
    if (data := constant_data(x)) is not None and x.dtype != dtype:
        return b.constant(data, dtype)
    cast: Tensor = x if x.dtype == dtype else b.call("aten::_to_copy.out", x, dtype=dtype)
    return cast


def _linear(match: Match, b: Builder, layers: _Layers) -> None:
    x, addend, y = match["input"], match["bias"], match.result
    weight = layers.weight(match, bool(channels_of(match.root).in_weight))
    arguments = weight and dynamic_weights.arguments(weight.rows, weight.depth)
    if weight is None or arguments is None:
        return
    is_bias = addend is None or (addend.shape == y.shape[-1:] and not addend.dynamic)
    is_last = is_bias and y.dtype == _FLOAT32
    arguments |= {"per_token": True, "eps": LEAST_EPS}
    bias = _cast(b, addend, _FLOAT32) if addend and is_bias else None
    sums = b.call(DYNAMIC_LINEAR, _cast(b, x, _FLOAT32), **arguments, bias=bias, out=y if is_last else None)
    if not is_bias:
        b.call("aten::add.out", _cast(b, sums, y.dtype), addend, out=y)
    elif not is_last:
        b.call("aten::_to_copy.out", sums, dtype=y.dtype, out=y)
    layers.done[match.root] = weight


def _look_up(match: Match, b: Builder, layers: _Layers) -> None:
    """Its operators have the first of two 4-bit levels in the high half of their byte."""
    if (weight := layers.weight(match, False)) is None:
        return
    levels, bits, scales, _ = weight.rows
    name, table, limit = ("4bit", levels << 4 | levels >> 4, 8) if bits == 4 else ("byte", levels, 128)
    operands = b.constant(table), b.constant(scales), None, -limit, limit - 1, match["indices"]
    b.call(f"quantized_decomposed::embedding_{name}.dtype_out", *operands, dtype=match.result.dtype, out=match.result)
    layers.done[match.root] = weight

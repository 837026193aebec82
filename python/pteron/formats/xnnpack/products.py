"""Linear layers, matrix products and attention."""

import math

import numpy as np

from ...dtypes import DType
from ...errors import UnsupportedError
from ...ir.graph import Tensor
from .. import dynamic_weights
from ..dynamic_weights import DYNAMIC_LINEAR, LEAST_EPS, QuantizedRows
from ..frames import Held, matmul, padded, plain, swapped
from ..tables import Table, check
from .blob import FLOAT32, Value
from .emitter import NO_VALUE, Emitter, Rule

FLOAT32_WEIGHTS = 8  # a flag that the datatypes repeat

_TRANSPOSED = 1  # of the right operand


def bias_of(emit: Emitter, node: Table, channels: int, dtype: DType) -> Tensor | None:
    """A quantized bias becomes floats, as the quantizers leave it."""
    if node.bias == NO_VALUE:
        return None
    bias = emit[node.bias]
    check(math.prod(bias.shape) == channels, f"its bias is {list(bias.shape)}, but it has {channels} channels")
    if bias.quantization and bias.tensor.constant and bias.tensor.data is not None:
        levels = bias.tensor.data.ravel().astype(np.float64) - bias.quantization.zero_point
        bias = plain(emit.constant(levels * bias.quantization.scale))
    return emit.cast(emit.reshape(emit.real(bias), [channels]), dtype)


def _linear(emit: Emitter, node: Table) -> Held:
    stored, is_transposed = emit.declared(node.weight), node.flags & _TRANSPOSED
    if not is_transposed and (y := _dynamic_linear(emit, node, stored)):
        return plain(y)
    source = emit[node.input]
    x = emit.floats(source)
    check(len(stored.shape) == 2 and x.shape, "its weight must be a matrix, and its input must have rows")
    if stored.is_packed and is_transposed:
        raise UnsupportedError("its 4-bit weight is transposed")
    is_by_row = stored.quantization and stored.quantization.axis == 0 and stored.dtype == np.int8 and not is_transposed
    if stored.is_packed or (is_by_row and not source.quantization):
        return plain(_packed_linear(emit, node, x, stored))
    weight = emit.cast(emit.floats(emit[node.weight], (1, 0) if is_transposed else (0, 1)), x.dtype)
    bias = bias_of(emit, node, weight.shape[0], x.dtype)
    return plain(emit.apply("linear.out", x, weight, bias))


def _dynamic_linear(emit: Emitter, node: Table, stored: Value) -> Tensor | None:
    """The layer, if its input is quantized at run time with a scale for each row, or one for all."""
    source, mapping, token_rank = (
        emit.unrounded.get(node.input),
        stored.quantization,
        emit.declared(node.input).token_rank,
    )
    if source is None or mapping is None or stored.data is None or len(stored.shape) != 2 or mapping.axis == 1:
        return None
    (features, depth), is_int8 = stored.shape, stored.dtype == np.int8 and not np.any(mapping.zero_point)
    scales = np.full(features, mapping.scale, FLOAT32) if mapping.axis is None else mapping.scale
    if not (stored.is_packed or is_int8) or token_rank not in (1, len(source.shape)):
        return None
    weight = dynamic_weights.arguments(QuantizedRows(stored.data, 4 if stored.is_packed else 8, scales), depth)
    if weight is None:
        return None
    x, bias = emit.cast(emit.floats(source), FLOAT32), bias_of(emit, node, features, FLOAT32)
    return emit.apply(DYNAMIC_LINEAR, x, **weight, bias=bias, per_token=token_rank == 1, eps=LEAST_EPS)


def _packed_linear(emit: Emitter, node: Table, x: Tensor, stored: Value) -> Tensor:
    """Pteron has the first of two 4-bit numbers in the high half of their byte."""
    assert stored.data is not None
    assert stored.quantization is not None
    (features, depth), data = stored.shape, stored.data
    check(x.shape[-1] == depth or x.dynamic, f"its input has rows of {x.shape[-1]}, but they must have {depth}")
    rows = x if len(x.shape) == 2 else emit.reshape(x, [-1, depth])
    if stored.is_packed:
        rows, data = padded(emit, rows, [(0, depth % 2)]), data << 4 | data >> 4
    weight = emit.constant(data), emit.constant(stored.quantization.scale, FLOAT32), None
    bias, bits = bias_of(emit, node, features, x.dtype), 4 if stored.is_packed else 8
    y = emit.apply("pteron::packed_linear.out", rows, *weight, bias, bits)
    if len(x.shape) == 2:
        return y
    leading = [emit.size(x, dim) for dim in range(len(x.shape) - 1)]
    return emit.reshape(y, [*leading, features])


def _batch_product(emit: Emitter, node: Table) -> Held:
    right = swapped(emit[node.right]) if node.flags & _TRANSPOSED else emit[node.right]
    return plain(matmul(emit, emit.floats(emit[node.left]), emit.floats(right)))


def _attention(emit: Emitter, node: Table) -> Held:
    """Keys and values may lack the dimension of the heads, which then share them."""
    query, keys, values = map(emit.floats, (emit[node.query], swapped(emit[node.key]), emit[node.value]))
    check(min(len(x.shape) for x in (query, keys, values)) >= 2, "its operands must be matrices")

    def per_head(x: Tensor) -> Tensor:
        return emit.apply("unsqueeze_copy.out", x, -3) if len(x.shape) < len(query.shape) else x

    scale, mask = (emit.cast(emit.floats(emit[id_]), query.dtype) for id_ in (node.scale, node.mask))
    scores = emit.apply("add.out", matmul(emit, emit.apply("mul.out", query, scale), per_head(keys)), mask)
    return plain(matmul(emit, emit.apply("_softmax.out", scores, -1, False), per_head(values)))


RULES: dict[str, Rule] = {
    "BatchMatrixMultiply": Rule(_batch_product, _TRANSPOSED),
    "FullyConnected": Rule(_linear, _TRANSPOSED | FLOAT32_WEIGHTS),
    "ScaledDotProductAttention": Rule(_attention),
}

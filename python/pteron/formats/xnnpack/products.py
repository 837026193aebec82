"""Linear layers, matrix products and attention."""

import math

import numpy as np

from ...dtypes import DType
from ...errors import UnsupportedError
from ...ir.graph import Symbol, Tensor
from ...ir.rewriter import new_constant
from ..tables import Table, check
from .blob import Value
from .elementwise import broadcast, combine
from .emitter import NO_VALUE, Emitter, Held, Rule, plain
from .moves import padded

FLOAT32_WEIGHTS = 8  # a flag that the datatypes repeat

_TRANSPOSED = 1  # of the right operand


def bias_of(emit: Emitter, node: Table, channels: int, dtype: DType) -> Tensor | None:
    """A quantized bias becomes floats, as the quantizers leave it."""
    if node.bias == NO_VALUE:
        return None
    bias = emit[node.bias]
    check(math.prod(bias.shape) == channels, f"its bias is {list(bias.shape)}, but it has {channels} channels")
    if bias.scaling and bias.tensor.constant and bias.tensor.data is not None:
        levels = bias.tensor.data.ravel().astype(np.float64) - bias.scaling.zero_point
        bias = plain(new_constant(levels * bias.scaling.scales.ravel()))
    return emit.cast(emit.reshape(emit.real(bias), [channels]), dtype)


def _linear(emit: Emitter, node: Table) -> Held:
    source, stored = emit[node.input], emit.declared(node.weight)
    x, is_transposed = emit.floats(source), node.flags & _TRANSPOSED
    check(len(stored.shape) == 2 and x.shape, "its weight must be a matrix, and its input must have rows")
    if stored.is_packed and is_transposed:
        raise UnsupportedError("its 4-bit weight is transposed")
    is_by_row = stored.scaling and stored.scaling.axis == 0 and stored.dtype == np.int8 and not is_transposed
    if stored.is_packed or (is_by_row and not source.scaling):
        return plain(_packed_linear(emit, node, x, stored))
    weight = emit.cast(emit.floats(emit[node.weight], (1, 0) if is_transposed else (0, 1)), x.dtype)
    _check_depth(x, weight.shape[1], x.dynamic and weight.dynamic)
    bias = bias_of(emit, node, weight.shape[0], x.dtype)
    return plain(emit.call("linear.out", x, weight, bias, shape=(*x.shape[:-1], weight.shape[0])))


def _check_depth(x: Tensor, depth: int, may_differ: bool = False) -> None:
    fits = may_differ or x.shape[-1] == depth or (x.dynamic and x.shape[-1] > depth)
    check(fits, f"its input has rows of {x.shape[-1]}, but they must have {depth}")


def _packed_linear(emit: Emitter, node: Table, x: Tensor, stored: Value) -> Tensor:
    """Pteron has the first of two 4-bit numbers in the high half of their byte."""
    assert stored.data is not None
    assert stored.scaling is not None
    (features, depth), data = stored.shape, stored.data
    _check_depth(x, depth)
    rows = x if len(x.shape) == 2 else emit.reshape(x, [-1, depth])
    if stored.is_packed:
        rows, data = padded(emit, rows, [(0, depth % 2)]), data << 4 | data >> 4
    weight = new_constant(data), new_constant(stored.scaling.scales), None
    bias, bits = bias_of(emit, node, features, x.dtype), 4 if stored.is_packed else 8
    y = emit.call("pteron::packed_linear.out", rows, *weight, bias, bits, shape=(rows.shape[0], features))
    if len(x.shape) == 2:
        return y
    leading = [emit.size(x, dim) for dim in range(len(x.shape) - 1)]
    return emit.reshape(y, [*leading, features], (*x.shape[:-1], features))


def _swapped(x: Held) -> Held:
    return x._replace(axes=(*x.axes[:-2], *x.axes[:-3:-1]))


def _matmul(emit: Emitter, x: Tensor, y: Tensor) -> Tensor:
    """With the dimensions before the last two broadcast."""
    check(min(len(x.shape), len(y.shape)) >= 2, "its operands must be matrices")
    dynamic, y = x.dynamic or y.dynamic, emit.cast(y, x.dtype)
    _check_depth(x, y.shape[-2], dynamic)
    batch = broadcast(x.shape[:-2], y.shape[:-2], dynamic=dynamic)
    if len(x.shape) == len(y.shape) == 3 and (x.shape[0] == 1) == (y.shape[0] == 1):
        return emit.call("bmm.out", x, y, shape=(*batch, x.shape[1], y.shape[2]))
    sizes = [
        emit.size(x if -dim <= len(x.shape) and x.shape[dim] == bound else y, dim)
        for dim, bound in enumerate(batch, -2 - len(batch))
    ]
    stacked = _matmul(emit, _stack(emit, x, sizes, batch), _stack(emit, y, sizes, batch))
    return emit.reshape(stacked, [*sizes, emit.size(x, -2), emit.size(y, -1)], (*batch, *stacked.shape[1:]))


def _stack(emit: Emitter, x: Tensor, sizes: list[int | Symbol], batch: list[int]) -> Tensor:
    whole = emit.call("expand_copy.out", x, [*sizes, -1, -1], shape=(*batch, *x.shape[-2:]))
    whole.dynamic |= any(isinstance(size, Symbol) for size in sizes)
    return emit.reshape(whole, [-1, emit.size(x, -2), emit.size(x, -1)], (math.prod(batch), *x.shape[-2:]))


def _batch_product(emit: Emitter, node: Table) -> Held:
    right = _swapped(emit[node.right]) if node.flags & _TRANSPOSED else emit[node.right]
    return plain(_matmul(emit, emit.floats(emit[node.left]), emit.floats(right)))


def _attention(emit: Emitter, node: Table) -> Held:
    """Keys and values may lack the dimension of the heads, which then share them."""
    query, keys, values = map(emit.floats, (emit[node.query], _swapped(emit[node.key]), emit[node.value]))
    check(min(len(x.shape) for x in (query, keys, values)) >= 2, "its operands must be matrices")

    def per_head(x: Tensor) -> Tensor:
        shape = (*x.shape[:-2], 1, *x.shape[-2:])
        return emit.call("unsqueeze_copy.out", x, -3, shape=shape) if len(x.shape) < len(query.shape) else x

    scale, mask = (emit.cast(emit.floats(emit[id_]), query.dtype) for id_ in (node.scale, node.mask))
    scores = combine("add.out", emit, _matmul(emit, combine("mul.out", emit, query, scale), per_head(keys)), mask)
    return plain(_matmul(emit, emit.call("_softmax.out", scores, -1, False), per_head(values)))


RULES: dict[str, Rule] = {
    "BatchMatrixMultiply": Rule(_batch_product, _TRANSPOSED),
    "FullyConnected": Rule(_linear, _TRANSPOSED | FLOAT32_WEIGHTS),
    "ScaledDotProductAttention": Rule(_attention),
}

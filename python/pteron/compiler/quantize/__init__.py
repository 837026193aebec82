"""The passes that turn dequantize, operator, quantize into integer kernels. docs/int8.md describes them."""

from ...ir.graph import Call, Method
from ..canonicalize import dead_code, fold_constants
from . import arithmetic, hoist, layers, matmul, packed_weights, pooling, sink, softmax, stock, tables, transposed

PASSES = [
    fold_constants.run,
    dead_code.run,
    stock.run,
    sink.run,
    dead_code.run,
    hoist.run,
    dead_code.run,
    tables.run,
    arithmetic.run,
    pooling.run,
    softmax.run,
    dead_code.run,
    layers.run,
    transposed.run,
    matmul.run,
    dead_code.run,
    packed_weights.run,
    dead_code.run,
]


def is_quantized(method: Method) -> bool:
    return any(isinstance(node, Call) and node.op.startswith(("quantized_", "cortex_m::")) for node in method.nodes)

"""Drop the float conversion at both ends of a method, if the user asks for that. An end may be int16.

def forward(x: float32):                def forward(a: int8):
    a = quantize(x)               ->        ...
    ...                                     return b
    return dequantize(b)

This follows the choice of dim orders, so the caller's images lie as the kernels want them.
"""

from ...ir.graph import Call, Operand, Tensor
from ...ir.rewriter import Rewriter
from ..options import Options
from ..quantize.conversions import DEQUANTIZE, DIVIDING_QUANTIZER, QUANTIZE, is_activation, limits_of, type_of


def run(graph: Rewriter, options: Options) -> None:
    if options.int8_io:
        method = graph.method
        method.outputs = [_stored_output(graph, output) for output in method.outputs]
        method.inputs = [_stored_input(graph, real) for real in method.inputs]
        graph.reorder(graph.nodes())


def _stored_input(graph: Rewriter, real: Operand) -> Operand:
    call = graph.sole_user(real) if isinstance(real, Tensor) and not graph.writers[real] else None
    if not isinstance(call, Call) or call.op not in (QUANTIZE, DIVIDING_QUANTIZER):
        return real
    if not (graph.is_temporary(call.result) and call.result.quantization):
        return real
    _, most = limits_of(call.result.dtype)
    holds_a_clamp = type_of(call.result).low > -most or type_of(call.result).high < most
    is_in_a_loop = graph.lifetime(real)[1] != graph.position[call]  # which may reuse the result's memory
    if holds_a_clamp or is_in_a_loop:
        return real
    graph.replace(call)
    return call.result


def _stored_output(graph: Rewriter, real: Operand) -> Operand:
    call = graph.producer(real, DEQUANTIZE)
    return call["input"] if call and is_activation(call["input"]) and graph.can_stand_for(call["input"], real) else real

"""Do once what the graph does twice.

a = exp(x)                  a = exp(x)
b = exp(x)          ->      y = add(a, a)
y = add(a, b)
"""

from collections.abc import Hashable

from ...ir.flow import is_pure
from ...ir.graph import Call, Operand, Symbol, Tensor, writes
from ...ir.rewriter import Rewriter, constant_data
from ..options import Options

_COMPARED_BYTES = 256  # constants up to this size are told apart by their content


def run(graph: Rewriter, options: Options) -> None:
    latest: dict[Hashable, Call] = {}
    for call in filter(is_pure, graph.calls()):
        key = (call.op, _input_key(graph, call.inputs), _output_key(call.args[len(call.inputs) :]))
        earlier = latest.get(key)
        if earlier and _can_reuse(graph, earlier, call):
            graph.replace(call)
            for old, new in zip(writes(call), writes(earlier), strict=True):
                graph.substitute(old, new)
        elif all(map(graph.is_temporary, writes(call))):
            latest[key] = call


def _can_reuse(graph: Rewriter, earlier: Call, call: Call) -> bool:
    return graph.can_delay(earlier, call) and all(
        graph.can_substitute(old, new) for old, new in zip(writes(call), writes(earlier), strict=True)
    )


def _input_key(graph: Rewriter, operand: Operand) -> Hashable:
    if isinstance(operand, list):
        return tuple(_input_key(graph, item) for item in operand)
    if not isinstance(operand, Tensor):
        return operand if isinstance(operand, Symbol) else repr(operand)  # repr tells 1 from 1.0, and 0.0 from -0.0
    if constant_data(operand) is not None and operand.nbytes <= _COMPARED_BYTES:
        return operand.layout, operand.quantization, operand.to_bytes().tobytes()
    return operand if operand.dynamic else (operand.layout, operand.quantization, graph.root(operand))


def _output_key(operand: Operand) -> Hashable:
    if isinstance(operand, list):
        return tuple(map(_output_key, operand))
    return (operand.layout, operand.quantization) if isinstance(operand, Tensor) else operand is None

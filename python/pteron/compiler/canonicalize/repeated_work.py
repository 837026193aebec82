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

_COMPARED_BYTES = 256  # constants up to this size are told apart by their content, and the others by its address


def run(graph: Rewriter, options: Options) -> None:
    latest: dict[Hashable, Call] = {}
    for call in graph.calls():
        if not (is_pure(call) or call.has("view")):
            continue
        key = (call.op, _input_key(graph, call.inputs), _output_key(call.args[len(call.inputs) :]))
        earlier = latest.get(key)
        if earlier and _can_reuse(graph, earlier, call):
            graph.replace(call)
            for old, new in zip(writes(call), writes(earlier), strict=True):
                graph.substitute(old, new)
        elif _is_set_once(graph, call):
            latest[key] = call


def _is_set_once(graph: Rewriter, call: Call) -> bool:
    if not call.has("view"):
        return all(map(graph.is_temporary, writes(call)))
    return len(graph.writers[call.result]) == 1 and not (call.result in graph.inputs or call.result in graph.outputs)


def _can_reuse(graph: Rewriter, earlier: Call, call: Call) -> bool:
    if not graph.is_unchanged(earlier, call):
        return False
    if call.has("view"):  # both name the same bytes, whatever becomes of those
        return _is_set_once(graph, call) and not graph.has_loops
    return all(graph.can_substitute(old, new) for old, new in zip(writes(call), writes(earlier), strict=True))


def _input_key(graph: Rewriter, operand: Operand) -> Hashable:
    if isinstance(operand, list):
        return tuple(_input_key(graph, item) for item in operand)
    if not isinstance(operand, Tensor):
        return operand if isinstance(operand, Symbol) else repr(operand)  # repr tells 1 from 1.0, and 0.0 from -0.0
    if (data := constant_data(operand)) is not None:
        is_small = operand.nbytes <= _COMPARED_BYTES
        content = operand.to_bytes().tobytes() if is_small else (data.ctypes.data, data.strides)
        return operand.layout, operand.quantization, content
    return operand if operand.dynamic else (operand.layout, operand.quantization, graph.root(operand))


def _output_key(operand: Operand) -> Hashable:
    if isinstance(operand, list):
        return tuple(map(_output_key, operand))
    return (operand.layout, operand.quantization) if isinstance(operand, Tensor) else operand is None

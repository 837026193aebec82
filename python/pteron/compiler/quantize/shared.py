"""Move and pool the results of a table in integers, even if several calls read them, or each reads only a part.

    a = silu(dequantize(x))                 t = quantize(silu(dequantize(x))), which becomes a table
    b = max_pool(a)                 ->      u = max_pool(t)
    y = quantize(b)                         y = quantize(dequantize(u)), which `hoist` drops
    z = quantize(a)

Each scale that is wanted gets a table of its own, so no value is rounded twice. The float calls die with their last
reader.
"""

import copy
from collections import defaultdict

from ...dtypes import DType
from ...ir.graph import Call, Node, Tensor, View, reads, tensors_in, writes
from ...ir.operands import number_of
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .conversions import DEQUANTIZE, QUANTIZE, quantized_like, type_of
from .moves import moved, on_levels
from .tables import is_elementwise

_Type = tuple[Quantization, DType]
_Twins = dict[Tensor, dict[_Type, Tensor]]  # the quantized forms that are wanted of each real tensor


def run(graph: Rewriter, options: Options) -> None:
    moves = set() if graph.has_loops else _moves_of_tables(graph)
    twins: _Twins = defaultdict(dict)
    edits: list[tuple[Node, list[Node]]] = []  # made last, since an edit leaves aliases in the analysis
    for node in reversed(graph.nodes()):
        if isinstance(node, Call) and node.op == QUANTIZE and node["input"] in moves:
            stored = _twin(twins, node["input"], (type_of(node.result), node.result.dtype))
            real = Tensor(*node["input"].layout)
            edits.append((node, [new_call(DEQUANTIZE, stored, out=real), new_call(QUANTIZE, real, out=node.result)]))
        elif added := _writers_of_twins(graph, node, twins):
            edits.append((node, [copy.copy(node), *added]))
    for node, replacement in edits:
        graph.replace(node, *replacement)


def _twin(twins: _Twins, real: Tensor, wanted: _Type) -> Tensor:
    return twins[real].setdefault(wanted, quantized_like(real, *wanted))


def _writers_of_twins(graph: Rewriter, node: Node, twins: _Twins) -> list[Node]:
    """A move is made again on twins, so it wants twins of its sources. Any other result is quantized."""
    sources, results = moved(graph, node)
    if not sources:
        return [new_call(QUANTIZE, x, out=twin) for x in tensors_in(writes(node)) for twin in twins[x].values()]
    types = dict.fromkeys(wanted for result in results for wanted in twins[result])
    return [on_levels(node, {x: _twin(twins, x, wanted) for x in sources + results}, wanted[0]) for wanted in types]


def _moves_of_tables(graph: Rewriter) -> set[Tensor]:
    """The sources and results of the moves whose elements all come from elementwise functions of quantized tensors."""
    arguments: dict[Tensor, Tensor] = {}  # for the result of such a function
    moves: set[Tensor] = set()
    for node in graph.walk():
        sources, results = moved(graph, node)
        if sources:
            if all(x in arguments or x in moves for x in sources) and _is_set_once(graph, node, results):
                moves.update(sources, results)
        elif isinstance(node, Call) and is_elementwise(node) and graph.is_temporary(node.result):
            operands = [x for x in tensors_in(reads(node)) if number_of(graph, x) is None or node.op == DEQUANTIZE]
            found = set(operands if node.op == DEQUANTIZE else map(arguments.get, operands))
            if len(found) == 1 and (argument := found.pop()) and not argument.constant:
                arguments[node.result] = argument
    return moves


def _is_set_once(graph: Rewriter, node: Node, results: list[Tensor]) -> bool:
    if isinstance(node, View):
        return node.offset % node.source.dtype.itemsize == 0 and len(graph.storage(node.result).writes) == 1
    return isinstance(node, Call) and not node.has("view") and all(map(graph.is_temporary, results))

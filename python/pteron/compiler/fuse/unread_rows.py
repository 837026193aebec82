"""On a host, compute only the rows that something reads: the class token of an encoder, the last token of a decoder.

    h = ir::linear(attention(q, k, v), w1)                  h = ir::linear(attention(q[:, :, :1], k, v), w1)
    y = ir::linear(layer_norm(h), w2)               ->      y = ir::linear(layer_norm(h), w2)
    return y[:, 0]                                          return y[:, 0]

The pass walks backwards. Where all that read a call's result take the same rows, the call takes those rows of its
operands instead, which may let the calls before it do the same.
"""

import math
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.graph import Call, Node, Tensor, View, tensors_in, writes
from ...ir.operands import permutation
from ...ir.rewriter import Rewriter
from ..layers import LINEAR
from ..options import Options

_SLICE, _SELECT = "aten::slice_copy.Tensor_out", "aten::select_copy.int_out"
_PERMUTE, _ATTENTION = "aten::permute_copy.out", "pteron::attention.out"

# The families in which all operands broadcast.
_PLAIN_ELEMENTWISE = "activation", "arithmetic", "cast", "comparison", "unary"

# The operands that have a row for each row of the result, or one for all.
_BY_ROWS = {
    LINEAR: ("input", "residual"),
    "pteron::layer_norm.out": ("input", "residual"),
    "pteron::rms_norm.out": ("input",),
    "pteron::rotary.out": ("input", "cos", "sin"),
    _ATTENTION: ("query", "mask"),
}


class _Part(NamedTuple):
    """The elements of a row-major tensor whose number, modulo `period`, is in [start, stop). No reshape changes it."""

    period: int
    start: int
    stop: int


def run(graph: Rewriter, options: Options) -> None:
    if not options.processor.has_caches or graph.has_loops:
        return
    after_layers = _after_layers(graph)
    for call in reversed(list(graph.calls())):
        if call in after_layers and call in graph.position and _is_static(graph, call):
            _narrow(graph, call)


def _after_layers(graph: Rewriter) -> set[Call]:
    """The layers, and the calls through which a slice could move back to one."""
    calls: set[Call] = set()
    for call in graph.calls():
        if call.op in _BY_ROWS or call.op == _PERMUTE or call.has("reshape") or _is_elementwise(call):
            producers = (graph.producer(graph.root(x)[0]) for x in tensors_in(call.inputs))
            if call.op in (LINEAR, _ATTENTION) or not calls.isdisjoint(producers):
                calls.add(call)
    return calls


def _is_elementwise(call: Call) -> bool:
    return call.operator.family in _PLAIN_ELEMENTWISE and call.has("elementwise") and not call.has("may_fail")


def _is_static(graph: Rewriter, call: Call) -> bool:
    results, operands = writes(call), tensors_in(call.args)
    is_plain = all(x.is_row_major and not x.dynamic and x.nbytes and x.dtype.kind != "c" for x in operands)
    return is_plain and call.is_fixed and results == [call.result] and graph.is_temporary(call.result)


def _narrow(graph: Rewriter, call: Call) -> None:
    y = call.result
    cuts = _cuts_of(graph, y)
    if len(set(cuts.values())) != 1 or (rows := _rows_of(y, next(iter(cuts.values())))) is None:
        return
    dim, start, stop = rows
    if 2 * (stop - start) > y.shape[dim] or (dims := _dims_of_operands(call, dim)) is None:
        return
    b = Builder()
    operands = {name: b.call(_SLICE, call[name], at, start, stop) for name, at in dims.items()}
    narrow = Tensor(y.dtype, (*y.shape[:dim], stop - start, *y.shape[dim + 1 :]))
    b.call_like(call, **operands, **{call.operator.outputs[0].name: narrow})
    graph.replace(call, *b.nodes)
    for cut in cuts:
        b, (result,) = Builder(), tensors_in(writes(cut))
        b.call("aten::view_copy.out", narrow, result.shape, out=result)
        graph.replace(cut, *b.nodes)
    for reshape in _reshapes_of(graph, y):
        graph.replace(reshape)


def _is_reshape(graph: Rewriter, node: Node) -> bool:
    if isinstance(node, View):
        return node.result.nbytes == node.source.nbytes
    return isinstance(node, Call) and node.has("reshape") and graph.is_temporary(node.result)


def _reshapes_of(graph: Rewriter, tensor: Tensor) -> dict[Node, Tensor]:
    """Each node that gives the whole tensor another shape, with its result."""
    found: dict[Node, Tensor] = {}
    for user in graph.users[tensor]:
        if _is_reshape(graph, user):
            (result,) = tensors_in(writes(user))
            found |= {user: result} | _reshapes_of(graph, result)
    return found


def _cuts_of(graph: Rewriter, y: Tensor) -> dict[Node, _Part]:
    """All that reads the tensor under any shape, if each takes a part of it."""
    reshapes = _reshapes_of(graph, y)
    cuts = {}
    for alias in y, *reshapes.values():
        if alias in graph.outputs or alias.dtype != y.dtype or not alias.is_row_major or alias.dynamic:
            return {}
        for user in graph.users[alias].keys() - reshapes.keys():
            if (part := _part_taken(user, alias)) is None:
                return {}
            cuts[user] = part
    return dict(sorted(cuts.items(), key=lambda cut: graph.position[cut[0]]))


def _part_taken(user: Node, source: Tensor) -> _Part | None:
    if not isinstance(user, View) and not (isinstance(user, Call) and user.op in (_SLICE, _SELECT) and user.is_fixed):
        return None
    (result,), size = tensors_in(writes(user)), source.dtype.itemsize
    if result.dtype != source.dtype or not result.is_row_major or result.dynamic or not result.nbytes:
        return None
    if isinstance(user, View):
        return _Part(source.nbytes // size, user.offset // size, (user.offset + result.nbytes) // size)
    dim = user["dim"] % len(source.shape)
    length, inner = source.shape[dim], math.prod(source.shape[dim + 1 :])
    if user.op == _SELECT:
        taken = range(user["index"] % length, user["index"] % length + 1)
    else:
        taken = range(length)[user["start"] : user["end"] : user["step"]]
    return _Part(length * inner, taken.start * inner, taken.stop * inner) if taken.step == 1 else None


def _rows_of(y: Tensor, part: _Part) -> tuple[int, int, int] | None:
    """The part as a dimension of the tensor, and a range along it."""
    for dim in reversed(range(len(y.shape))):
        inner = math.prod(y.shape[dim + 1 :])
        if y.shape[dim] * inner == part.period and part.start % inner == part.stop % inner == 0:
            return dim, part.start // inner, part.stop // inner
    return None


def _dims_of_operands(call: Call, dim: int) -> dict[str, int] | None:
    """For each operand that varies along this dimension of the result, its own number for that dimension."""
    back = len(call.result.shape) - dim
    if call.op == _PERMUTE:
        return {"self": dims[dim]} if (dims := permutation(call)) else None
    if call.op in _BY_ROWS:
        if back == 1 or (call.op == _ATTENTION and back != 2) or call.named.get("interleaved"):
            return None
        names = _BY_ROWS[call.op]
    elif _is_elementwise(call):
        names = tuple(argument.name for argument in call.operator.inputs)
    else:
        return None
    tensors = {name: x for name in names if isinstance(x := call[name], Tensor)}
    return {name: len(x.shape) - back for name, x in tensors.items() if len(x.shape) >= back and x.shape[-back] > 1}

"""Quantize as early as possible, so that it directly follows what computes the values.

    a = relu(x)                         t = quantize(x), to the levels from the zero point up
    b = permute_copy(a, [1, 0])   ->    y = permute_copy(t, [1, 0])
    y = quantize(b)

Quantizing what was just dequantized in the same way is dropped.
"""

import math

from ...ir.graph import Call, Node, Tensor, View
from ...ir.matcher import Match, Name, Number, Only, Op, Pattern, matches_at
from ...ir.rewriter import Rewriter, constant_data, new_call
from ..options import Options
from .conversions import QUANTIZE, dequantized, is_activation, quantized_like, type_of
from .moves import moved, on_levels

_X, _LOW, _HIGH = Name("x"), Number("low"), Number("high")
CLAMP: Pattern = (
    Name("relu", Op("relu", _X))
    | Op("hardtanh", _X, _LOW, _HIGH)
    | Op("clamp", _X, _LOW, _HIGH)
    | Op("clamp", _X, _LOW)
    | Op("clamp", _X, None, _HIGH)
)
_CLAMPED = Op("ir::quantize", Only(CLAMP))
_ROUND_TRIP = Op("ir::quantize", dequantized("stored"))


def run(graph: Rewriter, options: Options) -> None:
    pending = list(graph.calls(QUANTIZE))[::-1]
    while pending:
        call = pending.pop()
        if call not in graph.position or not graph.is_temporary(call.result):
            continue
        if match := next(matches_at(graph, call, _CLAMPED), None):
            pending += _absorb_clamp(match)
        elif match := next(matches_at(graph, call, _ROUND_TRIP), None):
            _cancel(match)
        else:
            pending += _pass_move(graph, call)


def _absorb_clamp(match: Match) -> list[Call]:
    """It returns the new calls that quantize, as the other steps do."""
    x, stored = match["x"], match.result
    low = 0 if match["relu"] else match.names.get("low", -math.inf)
    high = match.names.get("high", math.inf)
    if (x.dtype, x.shape) != (match.root["input"].dtype, stored.shape) or not low <= high:
        return []
    stored.quantization = type_of(stored).within(*type_of(stored).levels([low, high]).tolist())
    match.replace(earlier := new_call(QUANTIZE, x, out=stored))
    return [earlier]


def _pass_move(graph: Rewriter, call: Call) -> list[Call]:
    real, stored = call["input"], call["out"]
    if len(graph.writers[real]) != 1 or graph.sole_user(real) is not call or real.order != stored.order:
        return []
    (node,) = graph.writers[real]
    sources, results = moved(graph, node)
    if results != [real] or not _can_pass(graph, node, call, sources):
        return []
    twins = {source: quantized_like(source, type_of(stored), stored.dtype) for source in sources}
    earlier = []
    for source, twin in twins.items():
        if (data := constant_data(source)) is None:
            earlier.append(new_call(QUANTIZE, source, out=twin))
        else:
            twin.data = type_of(twin).levels(data).astype(twin.dtype)
    graph.replace([node, call], *earlier, on_levels(node, twins | {real: stored}, type_of(stored)))
    return earlier


def _can_pass(graph: Rewriter, node: Node, call: Call, sources: list[Tensor]) -> bool:
    """A part of a tensor is not worth quantizing all of it for."""
    real: Tensor = call["input"]
    if isinstance(node, View):
        return node.source.nbytes == real.nbytes
    assert isinstance(node, Call)
    if node.has("view"):
        is_viewed = any(isinstance(user, View) for user in graph.users[call["out"]])
        return graph.can_delay(node, call) and not is_viewed and call["out"] not in graph.outputs
    is_whole = node.has("window") or all(source.nbytes <= real.nbytes for source in sources)
    return is_whole and graph.feeder(call, real) is node


def _cancel(match: Match) -> None:
    graph, stored, result = match.graph, match["stored"], match.result
    if not is_activation(stored) or stored.dtype != result.dtype or not type_of(stored).means_the_same(type_of(result)):
        return
    if not type_of(stored).implies(type_of(result)) and not _narrow(match):
        return
    if stored.order == result.order and result not in graph.outputs and graph.can_substitute(result, stored):
        match.replace()
        graph.substitute(result, stored)
    else:
        match.replace(new_call("aten::clone.out", stored, out=result))


def _narrow(match: Match) -> bool:
    """Have the call that first quantized the values clamp them as well, if nothing else reads them."""
    stored, wanted = match["stored"], type_of(match.result)
    low, high = max(type_of(stored).low, wanted.low), min(type_of(stored).high, wanted.high)
    is_private = match.is_private() and match.graph.feeder(match.nodes[-1], stored, QUANTIZE)
    if not is_private or low > high:
        return False
    stored.quantization = wanted.within(low, high)
    return True

"""Quantize as early as possible, so that it directly follows what computes the values.

    a = relu(x)                         t = quantize(x, from the zero point up)
    b = permute_copy(a, [1, 0])   ->    y = permute_copy(t, [1, 0])
    y = quantize(b)

Quantizing what was just dequantized in the same way is dropped.
"""

import math

from ...ir.graph import Call, Node, Tensor, View, is_rebinding
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from ..patterns import number
from .affine import QUANTIZE, Affine, affine_of, dequantized, int8_like, quantize_call
from .moves import INT8_MAX_POOL, PAD, moved, on_int8

CLAMPS = ("aten::relu.out", "aten::hardtanh.out", "aten::clamp.out", "aten::clamp.Tensor_out")


def run(graph: Rewriter, options: Options) -> None:
    pending = list(graph.calls(*QUANTIZE))[::-1]
    while pending:
        call = pending.pop()
        if call in graph.position and (affine := affine_of(call)) and graph.is_temporary(call["out"]):
            earlier = _absorb_clamp(graph, call, affine) or _pass_move(graph, call, affine)
            pending += earlier
            if not earlier:
                _cancel(graph, call, affine)


def _absorb_clamp(graph: Rewriter, call: Call, affine: Affine) -> list[Call]:
    clamp = graph.feeder(call, call["input"], *CLAMPS)
    if not clamp or (clamp["self"].dtype, clamp["self"].shape) != (clamp["out"].dtype, clamp["out"].shape):
        return []
    bounds = (0, None) if clamp.op == "aten::relu.out" else clamp.args[1:3]
    low, high = (
        end if bound is None else number(bound) for bound, end in zip(bounds, (-math.inf, math.inf), strict=True)
    )
    if low is None or high is None or not low <= high:
        return []
    narrowed = affine._replace(low=affine.quantized(low), high=affine.quantized(high))
    graph.replace([clamp, call], earlier := quantize_call(clamp["self"], narrowed, call["out"]))
    return [earlier]


def _pass_move(graph: Rewriter, call: Call, affine: Affine) -> list[Call]:
    real, stored = call["input"], call["out"]
    if len(graph.writers[real]) != 1 or graph.sole_user(real) is not call or real.order != stored.order:
        return []
    (node,) = graph.writers[real]
    sources, results = moved(graph, node)
    if results != [real] or not _can_pass(graph, node, call, sources):
        return []
    twins = {source: int8_like(source) for source in sources}
    earlier = [quantize_call(source, affine, twin) for source, twin in twins.items()]
    graph.replace([node, call], *earlier, on_int8(node, twins | {real: stored}, affine))
    return earlier


def _can_pass(graph: Rewriter, node: Node, call: Call, sources: list[Tensor]) -> bool:
    """A part of a tensor is not worth quantizing all of it for."""
    real: Tensor = call["input"]
    if isinstance(node, View):
        return node.source.nbytes == real.nbytes
    assert isinstance(node, Call)
    if is_rebinding(node):
        is_viewed = any(isinstance(user, View) for user in graph.users[call["out"]])
        return graph.can_delay(node, call) and not is_viewed and call["out"] not in graph.outputs
    is_whole = "max_pool" in node.op or all(source.nbytes <= real.nbytes for source in sources)
    return is_whole and graph.feeder(call, real) is node


def _cancel(graph: Rewriter, call: Call, affine: Affine) -> None:
    source, result = dequantized(graph, call["input"], call), call["out"]
    if not source or not source.affine.means_the_same(affine):
        return
    stored, (low, high) = source.tensor, _bounds(graph, source.tensor)
    reader = graph.feeder(call, call["input"])
    first = reader and graph.feeder(reader, stored, *QUANTIZE)
    if affine.low > low or affine.high < high:
        if not first or not (wide := affine_of(first)) or max(low, affine.low) > min(high, affine.high):
            return
        narrowed = wide._replace(low=max(low, affine.low), high=min(high, affine.high))
        graph.replace(first, quantize_call(first["input"], narrowed, stored))
    if reader:
        graph.replace(reader)
    if stored.order == result.order and result not in graph.outputs and graph.can_substitute(result, stored):
        graph.replace(call)
        graph.substitute(result, stored)
    else:
        graph.replace(call, new_call("aten::clone.out", stored, out=result))


def _bounds(graph: Rewriter, stored: Tensor) -> tuple[int, int]:
    """What is known of an int8 tensor's values."""
    seen = set()
    while len(graph.writers[stored]) == len(graph.storage(stored).writes) == 1 and stored not in seen:
        (node,) = graph.writers[stored]
        seen.add(stored)
        op = node.op if isinstance(node, Call) else ""
        if isinstance(node, Call) and op in QUANTIZE and graph.is_temporary(stored) and (affine := affine_of(node)):
            return affine.low, affine.high
        sources = node.args[:1] if isinstance(node, Call) and op == INT8_MAX_POOL else moved(graph, node)[0]
        if len(sources) != 1 or op == PAD:
            break
        stored = sources[0]
    return -128, 127

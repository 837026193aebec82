"""On a microcontroller, let the convolutions that set the peak of memory overwrite their inputs.

    y = fused_convolution(x, w)     ->      y = banded_convolution(x, w)        in the memory of x

That costs a copy of the result, and scratch for a few of its lines.
"""

from ...ir.graph import Call
from ...ir.rewriter import Rewriter
from ...manifest import OPERATORS
from ..layers import BANDED, CONVOLUTION
from ..options import Options
from ..plan.lifetimes import live_bytes

_BAND = {3: 12, 4: 4}  # the lines that the kernel computes at once, by rank


def run(graph: Rewriter, options: Options) -> None:
    calls = [] if options.hosted else [call for call in graph.calls(CONVOLUTION) if _can_overlay(graph, call)]
    if not calls:
        return
    live = live_bytes(graph)
    lowered = list(live)
    for call in calls:
        lowered[graph.position[call]] -= call["out"].nbytes
    peak = max(lowered)
    needed = [call for call in calls if live[graph.position[call]] > peak]
    if peak + max(map(_scratch, needed), default=0) < max(live):
        for call in needed:
            graph.replace(call, Call(BANDED, [call[argument.name] for argument in OPERATORS[BANDED].arguments]))


def _can_overlay(graph: Rewriter, call: Call) -> bool:
    x, y = call["input"], call["out"]
    is_alike = (x.shape, x.order) == (y.shape, y.order) and not (x.dynamic or y.dynamic)
    dies = graph.lifetime(x)[1] == graph.position[call] and graph.has_fixed_address(x) and not y.supplied
    return is_alike and dies and call["residual"] is None and 2 * _scratch(call) < y.nbytes


def _scratch(call: Call) -> int:
    y = call["out"]
    return int(y.nbytes // max(y.shape[0] * y.shape[2], 1) * (_BAND[len(y.shape)] + call["padding"][0]))

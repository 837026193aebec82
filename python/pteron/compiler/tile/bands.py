"""Choose which float convolutions run a band of rows at a time, to lower the peak of memory.

    a = ir::convolution(x)                  a = ir::convolution(x, schedule="streamed")     never exists whole
    b = fused_max_pool(a)           ->      b = fused_max_pool(a)
    y = ir::convolution(b)                  y = ir::convolution(b, schedule="in place")     in the memory of b

A convolution streams its rows to the depthwise one or the max pooling after it. A host also does that where the image
between would not fit the cache. Only a microcontroller works in place, which costs a copy of the result.
"""

from collections.abc import Mapping

from ...ir.graph import Call, Tensor
from ...ir.matcher import Name, Only, Op, matches_at
from ...ir.rewriter import Rewriter, with_arguments
from ..layers import CONVOLUTION, is_depthwise, is_transposed
from ..options import Options
from ..plan.lifetimes import live_bytes

WHOLE, STREAMED, IN_PLACE = "whole", "streamed", "in place"

_FIRST = Only(Name("between", Op("ir::convolution", ...)))
_PAIR = Op("ir::convolution", _FIRST, ...) | Op("pteron::fused_max_pool", _FIRST, ...)
_CACHED_BYTES = 2**20
_BAND = {3: 12, 4: 4}  # the rows that the kernel computes at once when it works in place, by rank


def run(graph: Rewriter, options: Options) -> None:
    layers = [call for call in graph.calls(CONVOLUTION) if call["schedule"] == WHOLE and not is_transposed(call)]
    if not layers:
        return
    live, has_caches = live_bytes(graph), options.processor.has_caches
    pairs = _pairs(graph)
    streamed = _to_stream(graph, pairs, live, has_caches)
    busy = {*streamed, *(pairs[first] for first in streamed)}
    apart = [] if has_caches else [call for call in layers if call not in busy and _can_overlay(graph, call)]
    lowered = {call: {graph.position[call]: live[graph.position[call]] - call.result.nbytes} for call in apart}
    in_place = _at_the_peak(live, lowered, {call: _band_bytes(call) for call in apart})
    for call, schedule in (dict.fromkeys(streamed, STREAMED) | dict.fromkeys(in_place, IN_PLACE)).items():
        graph.replace(call, with_arguments(call, schedule=schedule))


def _at_the_peak(live: list[int], lowered: Mapping[Call, dict[int, int]], scratch: Mapping[Call, int]) -> list[Call]:
    """The calls whose schedules it takes to reach the lowest peak, if that pays for their scratch.

    `lowered` has for each call the bytes that would then be live, by position.
    """
    changes = {position: size for each in lowered.values() for position, size in each.items()}
    peak = max(changes.get(position, size) for position, size in enumerate(live))
    needed = [call for call, each in lowered.items() if any(live[position] > peak for position in each)]
    return needed if peak + max((scratch[call] for call in needed), default=0) < max(live) else []


def _to_stream(graph: Rewriter, pairs: Mapping[Call, Call], live: list[int], has_caches: bool) -> list[Call]:
    """It also lowers `live` by what they save."""
    lowered = {}
    for first, second in pairs.items():
        at = graph.position[first]
        lowered[first] = dict.fromkeys((at, at + 1), live[at] - first.result.nbytes + second.result.nbytes)
    chosen = _at_the_peak(live, lowered, {first: _line_bytes(second) for first, second in pairs.items()})
    large = [first for first in pairs if has_caches and first.result.nbytes > _CACHED_BYTES]
    chosen += [first for first in large if first not in chosen and max(lowered[first].values()) <= max(live)]
    for position, size in (item for first in chosen for item in lowered[first].items()):
        live[position] = size
    return chosen


def _pairs(graph: Rewriter) -> dict[Call, Call]:
    """Each convolution that could stream its rows, with the call right after it, which would take them."""
    pairs: dict[Call, Call] = {}
    for second in graph.calls(*_PAIR.ops):
        for match in matches_at(graph, second, _PAIR):
            first, between = match.call("between"), match["between"]
            is_next = graph.position[first] + 1 == graph.position[second] and first not in pairs.values()
            is_bare = first["schedule"] == WHOLE and not first["residual"] and not second.named.get("residual")
            is_channelwise = second["dilation"] == [1, 1] and (second.op != CONVOLUTION or is_depthwise(second))
            spreads = any(call.op == CONVOLUTION and is_transposed(call) for call in (first, second))
            if is_next and is_bare and is_channelwise and not (spreads or between.dynamic):
                pairs |= {first: second} if 2 * _line_bytes(second) < between.nbytes else {}
    return pairs


def _can_overlay(graph: Rewriter, call: Call) -> bool:
    x, y = call["input"], call["out"]
    is_alike = (x.shape, x.order) == (y.shape, y.order) and not (x.dynamic or y.dynamic)
    dies = graph.lifetime(x)[1] == graph.position[call] and graph.has_fixed_address(x) and not y.supplied
    return is_alike and dies and call["residual"] is None and 2 * _band_bytes(call) < y.nbytes


def _row_bytes(image: Tensor) -> int:
    return image.nbytes // max(image.shape[0] * image.shape[2], 1)


def _line_bytes(second: Call) -> int:
    """Of the rows that two rows of its output read."""
    return int(_row_bytes(second["input"]) * (second["stride"][0] + second["kernel_size"][0]))


def _band_bytes(call: Call) -> int:
    return int(_row_bytes(call.result) * (_BAND[len(call.result.shape)] + call["padding"][0]))

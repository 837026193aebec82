"""Run a convolution together with the depthwise one or the max pooling after it, so that the image between is not kept.

    a = fused_convolution(x, w)
    y = fused_max_pool(a, [2, 2])       ->      y = chained_convolution(x, w, next_kernel_size=[2, 2])

That is done where it lowers the peak of memory, and on a host where the image would not fit the cache.
"""

from ...ir.graph import Call
from ...ir.rewriter import Rewriter
from ...manifest import OPERATORS
from ..layers import CHAINED, CONVOLUTION, MAX_POOL
from ..options import Options
from ..plan.lifetimes import live_bytes

_CACHED_BYTES = 2**20


def run(graph: Rewriter, options: Options) -> None:
    pairs = _pairs(graph)
    if not pairs:
        return
    live = live_bytes(graph)
    lowered = list(live)
    for first, second in pairs:
        at = graph.position[first]
        lowered[at] = lowered[at + 1] = live[at] - first["out"].nbytes + second["out"].nbytes
    peak = max(lowered)
    needed = {pair for pair in pairs if any(live[graph.position[call]] > peak for call in pair)}
    if peak + max((_scratch(second) for _, second in needed), default=0) >= max(live):
        needed = set()
    for first, second in pairs:
        is_large = options.hosted and first["out"].nbytes > _CACHED_BYTES
        if (first, second) in needed or (is_large and lowered[graph.position[first]] <= max(live)):
            graph.replace([first, second], _chained(first, second))


def _pairs(graph: Rewriter) -> list[tuple[Call, Call]]:
    pairs: list[tuple[Call, Call]] = []
    for second in graph.calls(CONVOLUTION, MAX_POOL):
        between = second["input"]
        first = graph.feeder(second, between, CONVOLUTION)
        if first is None or graph.position[first] + 1 != graph.position[second] or (pairs and pairs[-1][1] is first):
            continue
        is_plain = first["residual"] is None and second["dilation"] == [1, 1] and not between.dynamic
        if is_plain and _is_channelwise(second) and 2 * _scratch(second) < between.nbytes:
            pairs.append((first, second))
    return pairs


def _is_channelwise(call: Call) -> bool:
    if call.op == MAX_POOL:
        return True
    return call["residual"] is None and call["groups"] == call["features"] == call["panel"] == call["input"].shape[1]


def _scratch(second: Call) -> int:
    """The lines that two lines of output read."""
    images, _, height, _ = second["input"].shape
    return int(second["input"].nbytes // max(images * height, 1) * (second["stride"][0] + second["kernel_size"][0]))


def _chained(first: Call, second: Call) -> Call:
    given = {f"next_{x.name}": operand for x, operand in zip(OPERATORS[second.op].inputs, second.args, strict=False)}
    given = {"next_activation": 0} | given | {"out": second["out"]}
    names = (argument.name for argument in OPERATORS[CHAINED].arguments)
    return Call(CHAINED, [given.get(name) if name.startswith(("next_", "out")) else first[name] for name in names])

"""On a host, do in one copy what several permutations do with reshapes between them.

    a = permute_copy(x, [0, 2, 1, 3])
    b = view of a                       ->      y = view of permute_copy(view of x)
    y = permute_copy(b, [0, 2, 1])

Such chains cut images into patches or windows. A copy to another dim order is a permutation too. The dimensions are
cut wherever either shape has a boundary, and the copy goes altogether if the permutations cancel.
"""

import math
from itertools import pairwise
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.graph import Call, View, tensors_in
from ...ir.operands import permutation
from ...ir.rewriter import Rewriter
from ..options import Options

_PERMUTE = "aten::permute_copy.out"
_MOST_DIMS = 8  # what the C library takes by default


class _Axis(NamedTuple):
    size: int
    stride: int  # in the source


Walk = list[_Axis]  # the order in which a copy reads its source, outermost first, to write its result in order


def run(graph: Rewriter, options: Options) -> None:
    for second in graph.calls() if options.processor.has_caches else ():
        outer = _walk_of(second)
        first = _sole_feeder(graph, second) if outer else None
        inner = _walk_of(first) if first else None
        if first and inner and outer and (walk := _composed(inner, outer)):
            _replace(graph, first, second, _joined(walk))


def _walk_of(call: Call) -> Walk | None:
    """None unless the call copies every element of a static tensor once."""
    if call.op != _PERMUTE and not (call.has("copy") or (call.has("reshape") and not call.has("view"))):
        return None
    source, result = call.args[0], call.result
    if source.dynamic or result.dynamic or source.dtype != result.dtype or not call.is_fixed or not source.nbytes:
        return None
    axes = list(map(_Axis, source.shape, source.strides))
    if call.op == _PERMUTE:
        axes = [axes[dim] for dim in permutation(call) or ()]
    if [axis.size for axis in axes] == list(result.shape):
        return _joined([axes[dim] for dim in result.order])
    return _joined(axes) if result.lies_row_major else None


def _sole_feeder(graph: Rewriter, call: Call) -> Call | None:
    """The call whose whole result this one reads, under any shape, if nothing else does."""
    source = call.args[0]
    root = graph.root(source)[0]
    feeder, aliases = graph.producer(root), tensors_in(graph.storage(source).members)
    if feeder is None or (root.dtype, root.nbytes) != (source.dtype, source.nbytes):
        return None
    is_private = all(user is call or isinstance(user, View) for x in aliases for user in graph.users[x])
    return feeder if is_private and graph.outputs.isdisjoint(aliases) and graph.can_delay(feeder, call) else None


def _joined(walk: Walk) -> Walk:
    """The same walk, in the fewest axes."""
    joined: Walk = []
    for axis in walk:
        if joined and joined[-1].stride == axis.size * axis.stride:
            joined[-1] = _Axis(joined[-1].size * axis.size, axis.stride)
        elif axis.size > 1:
            joined.append(axis)
    return joined


def _composed(inner: Walk, outer: Walk) -> Walk | None:
    """`outer` walks what `inner` wrote. There is no such walk if their boundaries do not nest."""
    written = {math.prod(axis.size for axis in inner[at + 1 :]): each for at, each in enumerate(inner)}
    total = math.prod(axis.size for axis in inner)
    bounds = sorted({total, *written, *(axis.stride for axis in outer)})
    if any(high % low for low, high in pairwise(bounds)):
        return None
    pieces = {}  # by their stride in what lies between the copies
    for low, high in pairwise(bounds):
        start = max(stride for stride in written if stride <= low)
        pieces[low] = _Axis(high // low, written[start].stride * (low // start))
    spans = [range(axis.stride, axis.stride * axis.size) for axis in outer]
    return [pieces[low] for span in spans for low in reversed(pieces) if low in span]


def _replace(graph: Rewriter, first: Call, second: Call, walk: Walk) -> None:
    source, result = first.args[0], second.result
    if len(walk) > _MOST_DIMS or not graph.has_fixed_address(source) or not graph.is_temporary(result):
        return
    b = Builder()
    if len(walk) > 1 or not graph.can_stand_for(source, result):
        in_memory = sorted(walk, key=lambda axis: -axis.stride)
        pieces = b.view(source, [axis.size for axis in in_memory])
        source = b.call(_PERMUTE, pieces, [in_memory.index(axis) for axis in walk])
    graph.replace(second, *b.nodes, View(source, result))

"""Give the pooling that follows a float convolution layer a kernel that is fast on channels-last tensors.

y, unused = max_pool2d_with_indices(x, [3, 3])      ->      y = fused_max_pool(x, [3, 3])
y = mean(x, [2, 3])                                 ->      y = view_copy(fused_avg_pool(x, [7, 7]))
"""

import math
from functools import partial

from ...ir.builder import Builder
from ...ir.graph import Call, Tensor, Value, reads, writes
from ...ir.inference import windows_of
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter
from ...ir.windows import Window
from ..layers import CONVOLUTION, window_arguments
from ..options import Options

MAX_POOL = "pteron::fused_max_pool.out"

_X = Name("x")
_SLIDING = Op("max_pool2d_with_indices", _X, ...) | Op("avg_pool2d", _X, ...)
_ADAPTIVE = Op("_adaptive_avg_pool2d", _X, ...) | Op("mean", _X, ...)
_LONGEST_MEAN = 2**14  # the fused kernel adds in order, which is less exact than a reduction


def run(graph: Rewriter, options: Options) -> None:
    downstream: set[Value] = set()
    for node in graph.walk():
        if downstream.intersection(reads(node)) or (isinstance(node, Call) and node.op == CONVOLUTION):
            downstream.update(writes(node))
    rewrite(graph, (_SLIDING | _ADAPTIVE, partial(_fuse, downstream=downstream)))


def _fuse(match: Match, b: Builder, downstream: set[Value]) -> None:
    call, x = match.root, match["x"]
    if x not in downstream or not call.is_fixed or not is_float32(x, match.result) or not x.nbytes:
        return
    if not call.has("window"):
        _adaptive(match, b)
    elif len(x.shape) == 4 and not (call["ceil_mode"] and x.dynamic):
        windows = list(map(_trimmed, windows_of(call), x.shape[2:])) if call["ceil_mode"] else windows_of(call)
        if "indices" not in call.named:
            _average(b, x, windows, _divisor(call, windows), match.result)
        elif not match.graph.is_used(call["indices"]):
            b.call(MAX_POOL, x, **window_arguments(windows), out=match.result)


def _trimmed(window: Window, size: int) -> Window:
    """With no more padding at the end than its last window reaches, if that is more than at the start."""
    overhang = window._replace(after=0).inputs(window.outputs(size)) - size
    return window._replace(after=max(window.before, overhang))


def _divisor(call: Call, windows: list[Window]) -> int | None:
    """It is 0 to count the pixels that a window has inside the image, and None if the kernel has no such rule."""
    if (given := call["divisor_override"]) is not None:
        return int(given) if 0 < given < 2**31 else None
    if not call["count_include_pad"] or not any(window.before for window in windows):
        return 0
    is_even = all(window.before == window.after for window in windows)
    return math.prod(window.kernel for window in windows) if is_even else None


def _adaptive(match: Match, b: Builder) -> None:
    """The windows must cut each axis into equal parts."""
    x, y = match["x"], match.result
    rank, is_mean = len(x.shape), match.root.has("reduction")
    if x.dynamic or rank not in ((3, 4) if is_mean else (4,)):
        return
    if is_mean and sorted(dim % rank for dim in match.root.named.get("dim") or ()) != list(range(2, rank)):
        return
    pairs = list(zip(x.shape[2:], [1] * (rank - 2) if is_mean else y.shape[2:], strict=True))
    if all(count > 0 and size % count == 0 for size, count in pairs):
        windows = [Window(size // count, size // count) for size, count in pairs]
        if math.prod(window.kernel for window in windows) <= _LONGEST_MEAN:
            _average(b, x, windows, 0, y)


def _average(b: Builder, x: Tensor, windows: list[Window], divisor: int | None, y: Tensor) -> None:
    if divisor is None:
        return
    arguments = window_arguments(windows)
    del arguments["dilation"]
    keeps_rank = len(y.shape) == len(x.shape)
    pooled = b.call("pteron::fused_avg_pool.out", x, **arguments, divisor=divisor, out=y if keeps_rank else None)
    if not keeps_rank:
        b.call("aten::view_copy.out", pooled, y.shape, out=y)

"""Give the pooling that follows a fused convolution a kernel that is fast on channels-last tensors.

y, unused = max_pool2d_with_indices(x, [3, 3])      ->      y = fused_max_pool(x, [3, 3])
y = mean(x, [2, 3])                                 ->      y = view_copy(fused_avg_pool(x, [7, 7]))
"""

import math
from collections.abc import Callable
from typing import Any

from ...ir.graph import Call, Tensor, Value, reads, writes
from ...ir.rewriter import Rewriter, new_call
from ..layers import AVG_POOL, CONVOLUTION, MAX_POOL, is_float32, output_sizes, per_axis
from ..options import Options

Arguments = dict[str, Any]

_MAX_POOL = "aten::max_pool2d_with_indices.out"
_LONGEST_MEAN = 2**14  # the fused kernel adds in order, which is less exact than a reduction


def run(graph: Rewriter, options: Options) -> None:
    downstream: set[Value] = set()
    for node in graph.walk():
        sources = reads(node)
        if not (downstream.intersection(sources) or (isinstance(node, Call) and node.op == CONVOLUTION)):
            continue
        downstream.update(writes(node))
        if isinstance(node, Call) and node.op in _POOLINGS and sources == [node["self"]]:
            _fuse(graph, node)


def _fuse(graph: Rewriter, call: Call) -> None:
    x, y = call["self"], call["out"]
    if not is_float32(x, y) or not x.nbytes or (call.op == _MAX_POOL and graph.is_used(call["indices"])):
        return
    if len(x.shape) not in ((3, 4) if call.op == "aten::mean.out" else (4,)):
        return
    if (given := _POOLINGS[call.op](call, x)) is None:
        return
    op, dilation = MAX_POOL if call.op == _MAX_POOL else AVG_POOL, given.get("dilation", [1] * (len(x.shape) - 2))
    shape = (*x.shape[:2], *output_sizes(x, given["kernel_size"], given["stride"], given["padding"], dilation))
    if y.shape == shape:
        graph.replace(call, new_call(op, x, **given, out=y))
    elif y.shape == shape[:2] and set(shape[2:]) == {1}:
        kept = Tensor(y.dtype, shape)
        graph.replace(call, new_call(op, x, **given, out=kept), new_call("aten::view_copy.out", kept, y.shape, out=y))


def _windows(call: Call, x: Tensor, dilation: list[int]) -> Arguments | None:
    """Rounding the output's size up is more padding at the end."""
    kernel, padding = per_axis(call["kernel_size"], 2), per_axis(call["padding"], 2)
    stride, y = per_axis(call["stride"] or kernel, 2), call["out"]
    if not (kernel and stride and padding and dilation and len(y.shape) == 4) or (call["ceil_mode"] and x.dynamic):
        return None
    sides = []
    for axis, before in enumerate(padding):
        reach = (y.shape[axis + 2] - 1) * stride[axis] + (kernel[axis] - 1) * dilation[axis] + 1
        sides += [before, max(before, reach - before - x.shape[axis + 2] if call["ceil_mode"] else 0)]
    return {"kernel_size": kernel, "stride": stride, "padding": sides}


def _max_pool(call: Call, x: Tensor) -> Arguments | None:
    dilation = per_axis(call["dilation"], 2)
    windows = _windows(call, x, dilation)
    return windows and windows | {"dilation": dilation}


def _avg_pool(call: Call, x: Tensor) -> Arguments | None:
    windows, divisor = _windows(call, x, [1, 1]), call["divisor_override"]
    if windows is None:
        return None
    before, after = windows["padding"][::2], windows["padding"][1::2]
    if divisor is not None:
        return windows | {"divisor": divisor} if 0 < divisor < 2**31 else None
    if not call["count_include_pad"] or not any(before):
        return windows
    return windows | {"divisor": math.prod(windows["kernel_size"])} if before == after else None


def _tiles(x: Tensor, counts: list[int]) -> Arguments | None:
    """The windows that cut each axis into so many equal parts."""
    if (
        x.dynamic
        or not counts
        or any(count < 1 or size % count for size, count in zip(x.shape[2:], counts, strict=True))
    ):
        return None
    kernel = [size // count for size, count in zip(x.shape[2:], counts, strict=True)]
    is_short = math.prod(kernel) <= _LONGEST_MEAN
    return {"kernel_size": kernel, "stride": kernel, "padding": [0, 0] * len(kernel)} if is_short else None


def _mean(call: Call, x: Tensor) -> Arguments | None:
    rank = len(x.shape)
    dims = sorted(dim + rank if dim < 0 else dim for dim in call["dim"] or ())
    return _tiles(x, [1] * len(dims)) if dims == list(range(2, rank)) else None


_POOLINGS: dict[str, Callable[[Call, Tensor], Arguments | None]] = {
    _MAX_POOL: _max_pool,
    "aten::_adaptive_avg_pool2d.out": lambda call, x: _tiles(x, per_axis(call["output_size"], 2)),
    "aten::avg_pool2d.out": _avg_pool,
    "aten::mean.out": _mean,
}

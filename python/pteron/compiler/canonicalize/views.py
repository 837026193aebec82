"""Turn copies that would leave every byte in its order into views, which cost nothing.

    a = unsqueeze_copy(x, 0)            a = view of x
    b = select_copy(a, 1, 2)    ->      b = view of a, from row 2 on
    y = relu(clone(b))                  y = relu(b)

A copy stays if its source changes while it is needed. Where no plan fixes the source's address or shape,
the view is made at run time, by `et_view`.
"""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...errors import ArgumentError
from ...ir.graph import Call, View, reads
from ...ir.rewriter import Rewriter, new_call
from ...reference.checks import wrap_dim, wrap_dims
from ...reference.registry import require
from ..options import Options
from ..patterns import PERMUTE, RESHAPE, is_row_major

_PLAIN_COPIES = (
    "aten::_to_copy.out",
    "aten::alias_copy.out",
    "aten::clone.out",
    "aten::detach_copy.out",
    "aten::lift_fresh_copy.out",
    "dim_order_ops::_clone_dim_order.out",
    "dim_order_ops::_to_dim_order_copy.out",
)
_SPLITS = ("aten::split_copy.Tensor_out", "aten::split_with_sizes_copy.out", "aten::unbind_copy.int_out")


class Axis(NamedTuple):
    size: int
    stride: int


Window = tuple[list[Axis], int]  # which elements a call copies: its axes, and where it starts


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(*_SPLITS):
        _split(graph, call)
    for call in graph.calls(*_WINDOWS):
        source, result = call["self"], call["out"]
        if source.dtype != result.dtype or source.constant or not result.nbytes:
            continue
        is_dynamic = source.dynamic or result.dynamic
        start = None if is_dynamic else _start(call)
        is_whole = source.nbytes == result.nbytes and (start == 0 or (is_dynamic and call.op in _PLAIN_COPIES))
        if is_whole and source.layout == result.layout and graph.can_substitute(result, source):
            graph.replace(call)
            graph.substitute(result, source)
        elif not graph.can_stand_for(source, result):
            continue
        elif start is not None and graph.has_fixed_address(source):
            graph.replace(call, View(source, result, start * source.dtype.itemsize))
        elif (start == 0 and is_whole) or (is_dynamic and call.op == RESHAPE):
            _view_at_run_time(graph, call, call["size"] if is_dynamic else list(result.shape))


def _split(graph: Rewriter, call: Call) -> None:
    """Turn a split into slices, if each of those can then be a view."""
    source, dim, results = call["self"], call["dim"], call["out"]
    if source.dynamic or reads(call) != [source] or not -len(source.shape) <= dim < len(source.shape):
        return
    length = source.shape[dim]
    if call.op == "aten::unbind_copy.int_out":
        sizes = [1] * min(length, len(results) + 1)
        parts = [new_call("aten::select_copy.int_out", source, dim, at, out=out) for at, out in enumerate(results)]
    else:
        sizes = call.args[1] if isinstance(call.args[1], list) else [call.args[1]] * len(results)
        ranges = zip(pairwise([0, *accumulate(sizes)]), results, strict=False)
        parts = [new_call("aten::slice_copy.Tensor_out", source, dim, *ends, out=out) for ends, out in ranges]
    covers = sum(sizes) == length or (call.op == "aten::split_copy.Tensor_out" and sum(sizes) > length)
    if covers and len(sizes) == len(results) and min(sizes, default=0) > 0 and graph.has_fixed_address(source):
        is_viewable = (not out.dynamic and out.nbytes and graph.can_stand_for(source, out) for out in results)
        if all(is_viewable) and all(_start(part) is not None for part in parts):
            graph.replace(call, *parts)


def _view_at_run_time(graph: Rewriter, call: Call, size: list[int]) -> None:
    source, result = call["self"], call["out"]
    is_viewed = any(isinstance(user, View) for user in graph.users[result])
    if is_row_major(source) and is_row_major(result) and not is_viewed and result not in graph.outputs:
        graph.replace(call, new_call("executorch_prim::et_view.default", source, size, out=result))


def _start(call: Call) -> int | None:
    """The element of the source at which the result lies, if it lies there as it is."""
    if reads(call) != [call["self"]]:
        return None
    try:
        axes, start = _WINDOWS[call.op](call, _axes(call["self"].shape, call["self"].order))
    except ArgumentError:
        return None
    wanted = _axes(call["out"].shape, call["out"].order)
    is_same = all(
        a.size == b.size and (a.size == 1 or a.stride == b.stride) for a, b in zip(axes, wanted, strict=False)
    )
    return start if is_same and len(axes) == len(wanted) else None


def _axes(shape: tuple[int, ...], order: tuple[int, ...]) -> list[Axis]:
    strides = {dim: math.prod(shape[inner] for inner in order[rank + 1 :]) for rank, dim in enumerate(order)}
    return [Axis(size, strides[dim]) for dim, size in enumerate(shape)]


def _dim(call: Call, axes: list[Axis], name: str = "dim") -> int:
    require(axes, "self", "has no dimensions")
    return wrap_dim(call[name], len(axes))


def _long(axes: list[Axis]) -> list[Axis]:
    return [axis for axis in axes if axis.size != 1]


def _reshape(call: Call, axes: list[Axis]) -> Window:
    source, shape, size = call["self"], call["out"].shape, call["size"]
    agrees = len(size) == len(shape) and all(a in (b, -1) for a, b in zip(size, shape, strict=True))
    require(agrees and size.count(-1) <= 1 and source.nbytes == call["out"].nbytes, "size", "does not fit")
    long = _long(axes)
    if [axis.size for axis in long] == [each for each in shape if each != 1]:
        return [Axis(1, 0) if each == 1 else long.pop(0) for each in shape], 0
    require(long == sorted(long, key=lambda axis: -axis.stride), "self", "is not row-major")
    return _axes(shape, tuple(range(len(shape)))), 0


def _expand(call: Call, axes: list[Axis]) -> Window:
    size = call["size"]
    added = len(size) - len(axes)
    require(added >= 0 and size[:added] == [1] * added, "size", "adds elements")
    require(all(a in (b.size, -1) for a, b in zip(size[added:], axes, strict=True)), "size", "adds elements")
    return [Axis(1, 0)] * added + axes, 0


def _pad(call: Call, axes: list[Axis]) -> Window:
    require(not any(call["pad"]), "pad", "moves elements")
    return axes, 0


def _squeeze(call: Call, axes: list[Axis]) -> Window:
    dims = wrap_dims(call["dim"] if isinstance(call["dim"], list) else [call["dim"]], len(axes))
    return [axis for dim, axis in enumerate(axes) if axis.size != 1 or dim not in dims], 0


def _unsqueeze(call: Call, axes: list[Axis]) -> Window:
    dim = wrap_dim(call["dim"], len(axes) + 1)
    return [*axes[:dim], Axis(1, 0), *axes[dim:]], 0


def _permute(call: Call, axes: list[Axis]) -> Window:
    require(len(call["dims"]) == len(axes), "dims", "must name each dimension")
    return [axes[dim] for dim in wrap_dims(call["dims"], len(axes))], 0


def _transpose(call: Call, axes: list[Axis]) -> Window:
    one, other = _dim(call, axes, "dim0"), _dim(call, axes, "dim1")
    axes[one], axes[other] = axes[other], axes[one]
    return axes, 0


def _select(call: Call, axes: list[Axis]) -> Window:
    size, stride = axes.pop(_dim(call, axes))
    require(-size <= call["index"] < size, "index", "is out of range")
    return axes, call["index"] % size * stride


def _slice(call: Call, axes: list[Axis]) -> Window:
    dim = _dim(call, axes)
    require(call["step"] > 0, "step", "must be positive")
    size, stride = axes[dim]
    taken = range(size)[call["start"] : call["end"] : call["step"]]
    axes[dim] = Axis(len(taken), stride * taken.step)
    return axes, taken.start * stride


_WINDOWS: dict[str, Callable[[Call, list[Axis]], Window]] = {
    **dict.fromkeys(_PLAIN_COPIES, lambda call, axes: (axes, 0)),
    RESHAPE: _reshape,
    "aten::constant_pad_nd.out": _pad,
    "aten::expand_copy.out": _expand,
    PERMUTE: _permute,
    "aten::select_copy.int_out": _select,
    "aten::slice_copy.Tensor_out": _slice,
    "aten::squeeze_copy.dim_out": _squeeze,
    "aten::squeeze_copy.dims_out": _squeeze,
    "aten::transpose_copy.int_out": _transpose,
    "aten::unsqueeze_copy.out": _unsqueeze,
}

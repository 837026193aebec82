"""Turn copies that would leave every byte in its order into views, which cost nothing.

    a = unsqueeze_copy(x, 0)            a = view of x
    b = select_copy(a, 1, 2)    ->      b = view of a, from row 2 on
    y = relu(clone(b))                  y = relu(b)

A copy stays if its source changes while it is needed. Where no plan fixes the source's address or shape,
the view is made at run time, by `et_view`.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...ir.graph import Call, View, strides_of
from ...ir.rewriter import Rewriter, new_call
from ..options import Options

_RESHAPE = "aten::view_copy.out"
_SPLITS = ("aten::split_copy.Tensor_out", "aten::split_with_sizes_copy.out", "aten::unbind_copy.int_out")


class Axis(NamedTuple):
    size: int
    stride: int


Selection = tuple[list[Axis], int] | None  # which elements a call copies: its axes, and where it starts


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::copy.out"):
        if call["src"].layout == call["self"].layout and not call["self"].dynamic:  # so it needs nothing of `self`
            graph.replace(call, new_call("aten::clone.out", call["src"], out=call.result))
    for call in graph.calls(*_SPLITS):
        _split(graph, call)
    for call in graph.calls():
        if call.op in _SELECTIONS or (call.has("reshape") and not call.has("view")) or call.has("copy"):
            _make_view(graph, call)


def _make_view(graph: Rewriter, call: Call) -> None:
    source, result = call.args[0], call.result
    if source.dtype != result.dtype or source.constant or not result.nbytes:
        return
    is_dynamic = source.dynamic or result.dynamic
    start = None if is_dynamic else _start(call)
    is_whole = source.nbytes == result.nbytes and (start == 0 or (is_dynamic and call.has("copy")))
    if is_whole and source.layout == result.layout and graph.can_substitute(result, source):
        graph.replace(call)
        graph.substitute(result, source)
    elif not graph.can_stand_for(source, result):
        return
    elif start is not None and graph.has_fixed_address(source):
        graph.replace(call, View(source, result, start * source.dtype.itemsize))
    elif (start == 0 and is_whole) or (is_dynamic and call.op == _RESHAPE):
        _view_at_run_time(graph, call, call["size"] if is_dynamic else list(result.shape))


def _split(graph: Rewriter, call: Call) -> None:
    """Turn a split into slices, if each of those can then be a view."""
    source, dim, results = call["self"], call["dim"], call["out"]
    if not call.is_fixed or any(tensor.dynamic for tensor in (source, *results)):
        return
    if call.op == "aten::unbind_copy.int_out":
        parts = [new_call("aten::select_copy.int_out", source, dim, at, out=out) for at, out in enumerate(results)]
    else:
        ends = pairwise([0, *accumulate(out.shape[dim] for out in results)])
        pairs = zip(ends, results, strict=True)
        parts = [new_call("aten::slice_copy.Tensor_out", source, dim, *span, out=out) for span, out in pairs]
    can_be_views = all(out.nbytes and graph.can_stand_for(source, out) for out in results)
    if can_be_views and graph.has_fixed_address(source) and all(_start(part) is not None for part in parts):
        graph.replace(call, *parts)


def _view_at_run_time(graph: Rewriter, call: Call, size: list[int]) -> None:
    source, result = call.args[0], call.result
    is_viewed = any(isinstance(user, View) for user in graph.users[result])
    if source.is_row_major and result.is_row_major and not is_viewed and result not in graph.outputs:
        graph.replace(call, new_call("executorch_prim::et_view.default", source, size, out=result))


def _start(call: Call) -> int | None:
    """The element of the source at which the result lies, if it lies there as it is."""
    source, result = call.args[0], call.result
    select = _SELECTIONS.get(call.op, _reshape)
    selection = select(call, _axes(source.shape, source.order)) if call.is_fixed else None
    if selection is None:
        return None
    axes, start = selection
    return start if _long(axes) == _long(_axes(result.shape, result.order)) else None


def _axes(shape: tuple[int, ...], order: tuple[int, ...]) -> list[Axis]:
    return list(map(Axis, shape, strides_of(shape, order)))


def _long(axes: list[Axis]) -> list[Axis]:
    return [axis for axis in axes if axis.size != 1]


def _reshape(call: Call, axes: list[Axis]) -> Selection:
    shape = call.result.shape
    if [axis.size for axis in _long(axes)] == [size for size in shape if size != 1]:
        return axes, 0
    return (_axes(shape, tuple(range(len(shape)))), 0) if call.args[0].lies_row_major else None


def _transpose(call: Call, axes: list[Axis]) -> Selection:
    if axes:
        axes[call["dim0"]], axes[call["dim1"]] = axes[call["dim1"]], axes[call["dim0"]]
    return axes, 0


def _select(call: Call, axes: list[Axis]) -> Selection:
    size, stride = axes.pop(call["dim"])
    return axes, call["index"] % size * stride


def _slice(call: Call, axes: list[Axis]) -> Selection:
    size, stride = axes[call["dim"]]
    taken = range(size)[call["start"] : call["end"] : call["step"]]
    axes[call["dim"]] = Axis(len(taken), stride * taken.step)
    return axes, taken.start * stride


_SELECTIONS: dict[str, Callable[[Call, list[Axis]], Selection]] = {
    "aten::constant_pad_nd.out": lambda call, axes: None if any(call["pad"]) else (axes, 0),
    "aten::expand_copy.out": lambda call, axes: (axes, 0),
    "aten::permute_copy.out": lambda call, axes: ([axes[dim] for dim in call["dims"]], 0),
    "aten::select_copy.int_out": _select,
    "aten::slice_copy.Tensor_out": _slice,
    "aten::transpose_copy.int_out": _transpose,
}

"""Gradients of operators that only move elements: each goes back to where its element came from."""

import math

import numpy as np

from .....errors import ArgumentError
from .....ir.graph import Call, Operand, Tensor, View
from ..backward import Backward, gradient_dtype
from ..registry import Gradients, Region, gradient
from ..terms import Term

_SLICE, _SELECT, _DIAGONAL = "aten::slice_copy.Tensor_out", "aten::select_copy.int_out", "aten::diagonal_copy.out"
_PUTS = {
    _SLICE: "aten::slice_scatter.out",
    _SELECT: "aten::select_scatter.out",
    _DIAGONAL: "aten::diagonal_scatter.out",
}
_TAKES = {put: take for take, put in _PUTS.items()}

_SUM_OF_BAG, _MEAN_OF_BAG = 0, 1


def view_gradient(b: Backward, view: View, g: Tensor) -> Tensor:
    """A view names a run of its source's memory, so both are read in their dim orders."""
    source, result = view.source, view.result
    if source.lies_row_major and result.lies_row_major and source.nbytes == result.nbytes:
        return b.reshape(g, b.shape(source))
    run = b.permute(g, result.order)
    if source.nbytes != result.nbytes:
        before, count = view.offset // source.dtype.itemsize, math.prod(result.shape)
        padding = [before, math.prod(source.shape) - before - count]
        run = b.call("aten::constant_pad_nd.out", b.reshape(run, [count]), padding)
    return b.permute(b.reshape(run, [source.shape[dim] for dim in source.order]), np.argsort(source.order).tolist())


@gradient("reshape")
def _reshape(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.reshape(g, b.shape(call["self"]))}


@gradient("moves", "aten::as_strided_copy")
def _any_move(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Given the number of each element, the operator itself tells where each of its results comes from."""
    x, count = call.args[0], b.count(call.args[0])
    numbers = b.reshape(b.call("aten::arange.out", count, dtype=np.int32), b.shape(x))
    if not x.is_row_major:
        numbers = b.call("aten::clone.out", numbers, order=x.order)
    origins = b.reshape(b.call(call.op, numbers, *call.inputs[1:]), [b.count(g)])
    zeros = b.call("aten::full.out", [count], 0, dtype=gradient_dtype(x))
    sums = b.call("aten::index_put.out", zeros, [origins], b.reshape(g, [b.count(g)]), True)
    return {call.operator.arguments[0].name: b.reshape(sums, b.shape(x))}


@gradient("aten::expand_copy")
def _expand(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": g}


@gradient("aten::permute_copy")
def _permute(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.permute(g, np.argsort([dim % len(g.shape) for dim in call["dims"]]).tolist())}


@gradient("aten::t_copy", "aten::transpose_copy", "aten::flip", "aten::tril")
def _own_transpose(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call(call.op, g, *call.inputs[1:])}


@gradient("aten::roll")
def _roll(b: Backward, call: Call, g: Tensor) -> Gradients:
    if not call.is_fixed:
        return _any_move(b, call, g)
    return {"self": b.call(call.op, g, [-shift for shift in call["shifts"]], call["dims"])}


@gradient("aten::pixel_shuffle", "aten::pixel_unshuffle")
def _pixel_shuffle(b: Backward, call: Call, g: Tensor) -> Gradients:
    inverse = "aten::pixel_unshuffle.out" if call.has("enlarges") else "aten::pixel_shuffle.out"
    return {"self": b.call(inverse, g, call.args[1])}


@gradient(*_PUTS)
def _take(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": Region(g, call.op, _PUTS[call.op], tuple(call.inputs[1:]))}


@gradient(*_TAKES)
def _put(b: Backward, call: Call, g: Tensor) -> Gradients:
    where = call.inputs[2:]
    return {"self": b.call(call.op, g, b.zeros_like(call["src"]), *where), "src": b.call(_TAKES[call.op], g, *where)}


@gradient("aten::cat")
def _cat(b: Backward, call: Call, g: Tensor) -> Gradients:
    parts: list[Tensor | None] = []
    start: Operand = 0
    for x in call["tensors"]:
        if not x.nbytes:  # an empty one may have any rank
            parts.append(None)
            continue
        end = b.plus(start, b.size(x, call["dim"]))
        parts.append(b.like(x, _SLICE, g, call["dim"], start, end))
        start = end
    return {"tensors": parts}


@gradient("aten::stack")
def _stack(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"tensors": [b.call(_SELECT, g, call["dim"], at) for at in range(len(call["tensors"]))]}


@gradient("aten::split_copy", "aten::split_with_sizes_copy", "aten::unbind_copy")
def _split(b: Backward, call: Call, gs: list[Tensor | None]) -> Gradients:
    parts = [g or b.zeros_like(part) for g, part in zip(gs, call["out"], strict=True)]
    join = "aten::stack.out" if call.op == "aten::unbind_copy.int_out" else "aten::cat.out"
    return {"self": b.call(join, parts, call["dim"])}


@gradient("aten::constant_pad_nd")
def _pad(b: Backward, call: Call, g: Tensor) -> Gradients:
    padding = [b.negated(size) for size in call["pad"]]
    return {"self": b.like(call["self"], call.op, g, padding)}


@gradient("aten::embedding")
def _embedding(b: Backward, call: Call, g: Tensor) -> Gradients:
    """As in PyTorch, the row for padding does not learn."""
    arguments = call["indices"], b.size(call["weight"], 0), call["padding_idx"], call["scale_grad_by_freq"]
    return {"weight": b.call("aten::embedding_dense_backward.out", g, *arguments)}


@gradient("aten::_embedding_bag_forward_only")
def _embedding_bag(b: Backward, call: Call, g: Tensor) -> Gradients:
    indices, padding = call["indices"], call["padding_idx"]
    if call["mode"] not in (_SUM_OF_BAG, _MEAN_OF_BAG):
        raise ArgumentError("mode", "takes the largest of each bag")
    places = b.call("aten::arange.out", b.size(indices, 0), dtype=call["offsets"].dtype)
    bags = (Term(b, b.call("aten::searchsorted.Tensor_out", call["offsets"], places, right=True)) - 1).tensor
    rows = Term(b, g).call("aten::index_select.out", 0, bags)
    if call["mode"] == _MEAN_OF_BAG:
        counted = b.cast(Term(b, indices).compare("ne", padding).tensor, g.dtype)
        sizes = b.call("aten::scatter_add.out", b.call("aten::full.out", [b.size(g, 0)], 0.0), 0, bags, counted)
        rows = rows / Term(b, sizes).call("aten::index_select.out", 0, bags).call("aten::unsqueeze_copy.out", 1)
    if call["per_sample_weights"]:
        rows = rows * b.call("aten::unsqueeze_copy.out", call["per_sample_weights"], 1)
    arguments = indices, b.size(call["weight"], 0), padding, call["scale_grad_by_freq"]
    return {"weight": rows.call("aten::embedding_dense_backward.out", *arguments)}


@gradient("aten::gather")
def _gather(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call("aten::scatter_add.out", b.zeros_like(call["self"]), call["dim"], call["index"], g)}


@gradient("aten::index.Tensor_out")
def _index(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call("aten::index_put.out", b.zeros_like(call["self"]), call["indices"], g, True)}


@gradient("aten::index_select")
def _index_select(b: Backward, call: Call, g: Tensor) -> Gradients:
    if not g.shape or not call["index"].shape:
        return _any_move(b, call, g)
    indices = [*[None] * (call["dim"] % len(g.shape)), call["index"]]
    return {"self": b.call("aten::index_put.out", b.zeros_like(call["self"]), indices, g, True)}


@gradient("aten::index_put")
def _index_put(b: Backward, call: Call, g: Tensor) -> Gradients:
    kept = g if call["accumulate"] else b.call(call.op, g, call["indices"], b.constant(0, g.dtype))
    if not b.wants(call["values"]):
        return {"self": kept}
    return {"self": kept, "values": b.call("aten::index.Tensor_out", g, call["indices"])}


@gradient("aten::scatter.src_out", "aten::scatter.value_out", "aten::scatter_add")
def _scatter(b: Backward, call: Call, g: Tensor) -> Gradients:
    dim, index, source = call["dim"], call["index"], call.named.get("src")
    kept = g if call.op == "aten::scatter_add.out" else b.call("aten::scatter.value_out", g, dim, index, 0)
    if source and b.wants(source) and source.shape != index.shape:
        raise ArgumentError("src", "is larger than the index")
    return {"self": kept, "src": b.call("aten::gather.out", g, dim, index)}


@gradient("aten::native_dropout")
def _dropout(b: Backward, call: Call, g: Tensor) -> Gradients:
    kept = 1 - call["p"] if call["train"] is not False else 1
    return {"input": Term(b, call["out1"]).where(Term(b, g) / kept, 0) if kept else None}

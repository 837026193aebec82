"""Give a prediction a smaller batch than it was traced with, or any batch up to that.

    x: [8, 4, 3, 3]                         x: [n, 4, 3, 3]
    y = view_copy(x, [8, 36])       ->      y = view_copy(x, [-1, 36])
    z = add(y, full([8, 36], 1))            z = add(y, full([n, 36], 1))

A file does not say which of its sizes are the batch. So the batch is followed from the first dimension of the inputs:
by the order of elements through a reshape, and through any other call by what its rule gives for twice the batch. That
shows that the shapes fit. Whether the rows are independent is for the caller to try.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple, NoReturn

import numpy as np

from ...errors import ArgumentError, UnsupportedError
from ...ir.builder import Builder
from ...ir.graph import Call, Method, Node, Operand, Symbol, Tensor, Value, View, map_node, reads, tensors_in, writes
from ...ir.inference import Type, infer
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ..canonicalize import dead_code
from ..options import Options

_EXPAND, _FULL, _RESHAPE = "aten::expand_copy.out", "aten::full.out", "aten::view_copy.out"
_MOST_GUESSES = 256  # for one call, at which sizes of its other operands are the batch


class _Axis(NamedTuple):
    """Where the batch is. A dimension may have others merged into it, and `inner` counts those after the batch."""

    dim: int
    inner: int = 1


_Axes = dict[Value, _Axis]


def rebatched(method: Method, rows: int | None) -> Method:
    """An unplanned method with a batch of so many rows, or for None a dynamic one. The given one is not changed.

    Raises UnsupportedError if the batch cannot be followed to every output.
    """
    walk = _Walk(method, rows)
    for node in method.nodes:
        walk.add(node)
    if not all(output in walk.axes for output in method.outputs):
        raise UnsupportedError("an output does not come from the batch")
    inputs, outputs = ([walk.resized(x, walk.axes[x]) for x in ends] for ends in (method.inputs, method.outputs))
    result = replace(method, inputs=inputs, outputs=outputs, nodes=walk.nodes, memory={})
    graph = Rewriter(result)
    dead_code.run(graph, Options())
    return replace(result, nodes=graph.nodes())


class _Walk:
    def __init__(self, method: Method, rows: int | None) -> None:
        self.graph, self.rows = Rewriter(method), rows
        self.batch: int = method.inputs[0].shape[0]
        self.nodes: list[Node] = []
        self.axes: _Axes = dict.fromkeys(method.inputs, _Axis(0))  # of all that comes from the inputs
        self._resized = {(x, _Axis(0)): self._like(x, _Axis(0)) for x in method.inputs}

    def add(self, node: Node) -> None:
        if self.axes.keys().isdisjoint(reads(node)):
            self.nodes.append(node)
        elif isinstance(node, View):
            for call in self._as_calls(node):
                self.add(call)
        elif not isinstance(node, Call) or node.operator.updated or node.operator.is_primitive:
            raise UnsupportedError("it has control flow, or changes a tensor in place")
        elif node.has("reshape"):
            source, result = node.args[0], node.result
            self.axes[result] = self._through_reshape(source, self.axes[source], result) or _refuse(node)
            self._reshape(self.resized(source, self.axes[source]), result, self.axes[result])
        else:
            self._add_call(node)

    def resized(self, x: Tensor, axis: _Axis) -> Tensor:
        """With the new batch. A tensor that does not come from the inputs is made smaller, or else cut."""
        if (x, axis) in self._resized:
            return self._resized[x, axis]
        node = next(iter(self.graph.writers[x]), None)
        source = _reshaped_source(node)
        if source and (before := self._through_reshape(x, axis, source)):
            self._reshape(self.resized(source, before), x, axis)
        elif isinstance(node, Call) and self.graph.is_temporary(x) and _repeats_along(node, axis.dim):
            size = [*x.shape[: axis.dim], self._size(x.shape[axis.dim]), *x.shape[axis.dim + 1 :]]
            self.nodes.append(with_arguments(node, size=size, out=self._new(x, axis)))
        else:
            end = self._size(x.shape[axis.dim])
            self.nodes.append(new_call("aten::slice_copy.Tensor_out", x, axis.dim, 0, end, out=self._new(x, axis)))
        return self._resized[x, axis]

    def _add_call(self, call: Call) -> None:
        for others in islice(self._guesses(call), _MOST_GUESSES):
            if found := self._result_axes(call, others):
                break
        else:
            _refuse(call)
        self.axes |= found
        names: dict[Value, Tensor] = {
            x: self.resized(x, axis) for x in tensors_in(reads(call)) if (axis := self.axes.get(x, others.get(x)))
        }
        names |= {x: self._new(x, found[x]) for x in tensors_in(writes(call)) if x in found}
        self.nodes.append(map_node(self._with_batch(call, self._size), lambda x: names.get(x, x)))

    def _guesses(self, call: Call) -> Iterator[_Axes]:
        """The dimensions of its other operands that could be the batch, fewest first."""
        tensors = list(dict.fromkeys(tensors_in(reads(call))))
        inner = self._inner_counts(call)
        likely = [
            (x, _Axis(dim, inner[size]))
            for x in tensors
            for dim, size in enumerate(x.shape)
            if x not in self.axes and size in inner
        ]
        return (dict(chosen) for count in range(len(likely) + 1) for chosen in combinations(likely, count))

    def _inner_counts(self, call: Call) -> dict[int, int]:
        """By the size of each dimension that has the batch in the call's operands."""
        axes = ((x, self.axes[x]) for x in tensors_in(reads(call)) if x in self.axes)
        return {self.batch: 1} | {x.shape[axis.dim]: axis.inner for x, axis in axes}

    def _result_axes(self, call: Call, others: _Axes) -> _Axes | None:
        """None unless the operands fit with twice the batch, and a dimension of the first result is then doubled."""

        def doubled(x: Value) -> Operand:
            axis = self.axes.get(x, others.get(x))
            return replace(x, shape=_scaled(x.shape, axis.dim, 2, 1)) if axis and isinstance(x, Tensor) else x

        trial = map_node(self._with_batch(call, lambda size: 2 * size), doubled)
        assert isinstance(trial, Call)
        try:
            results = infer(trial)
        except (ArgumentError, UnsupportedError):
            return None
        found: _Axes = {}
        inner = self._inner_counts(call)
        types = [each for result in results for each in (result if isinstance(result, list) else [result])]
        for x, result in zip(writes(call), types, strict=False):
            if not isinstance(x, Tensor) or not isinstance(result, Type):
                return None
            dims = [dim for dim, size in enumerate(x.shape) if result.shape[dim] != size]
            for dim in dims:
                found[x] = _Axis(dim, inner.get(x.shape[dim], 1))  # a new size is that of batches joined end to end
                if x.shape[dim] % self.batch or result.shape != _scaled(x.shape, dim, 2, 1):
                    return None
        return found if writes(call)[0] in found else None

    def _with_batch(self, call: Call, resize: Callable[[int], int | Symbol]) -> Call:
        """Two operators have the batch among their numbers."""
        if call.op == _EXPAND:
            size = list(call["size"])
            size[self.axes[call["self"]].dim - len(call["self"].shape)] = -1
            return with_arguments(call, size=size)
        return with_arguments(call, N=resize(self.batch)) if call.named.get("N") == self.batch else call

    def _through_reshape(self, source: Tensor, axis: _Axis, result: Tensor) -> _Axis | None:
        step = axis.inner * math.prod(source.shape[axis.dim + 1 :])
        for dim, size in enumerate(result.shape if source.nbytes else ()):
            inner, rest = divmod(step, math.prod(result.shape[dim + 1 :]))
            if inner and not rest and size % (inner * self.batch) == 0:
                return _Axis(dim, inner)
        return None

    def _reshape(self, source: Tensor, like: Tensor, axis: _Axis) -> None:
        size = [-1 if dim == axis.dim else size for dim, size in enumerate(like.shape)]
        self.nodes.append(new_call(_RESHAPE, source, size, out=self._new(like, axis)))

    def _as_calls(self, view: View) -> list[Node]:
        """A view counts bytes. It may leave out some, if it has all of the batch."""
        b, source, result, axis = Builder(), view.source, view.result, self.axes[view.source]
        if source.dtype != result.dtype or not result.nbytes:
            raise UnsupportedError("a view changes the dtype")
        x = source if source.is_row_major else b.call("aten::permute_copy.out", source, source.order)
        if result.nbytes != source.nbytes:
            count = self.batch * axis.inner * math.prod(x.shape[source.order.index(axis.dim) + 1 :])
            slab = count * source.dtype.itemsize
            if view.offset % slab or result.nbytes % slab:
                raise UnsupportedError("a view has only some rows of the batch")
            ends = view.offset // slab, (view.offset + result.nbytes) // slab
            x = b.call("aten::slice_copy.Tensor_out", b.call(_RESHAPE, x, [-1, count]), 0, *ends)
        if result.is_row_major:
            b.call(_RESHAPE, x, result.shape, out=result)
        else:
            x = b.call(_RESHAPE, x, [result.shape[dim] for dim in result.order])
            b.call("aten::permute_copy.out", x, np.argsort(result.order).tolist(), out=result)
        return b.nodes

    def _size(self, old: int) -> int | Symbol:
        """What becomes of the size of a dimension that has the batch."""
        if self.rows:
            return old // self.batch * self.rows
        b = Builder(self.nodes)
        rows = b.size(self._resized[self.graph.method.inputs[0], _Axis(0)], 0)
        if old != self.batch:
            rows = b.call("executorch_prim::mul.Scalar", rows, old // self.batch)
        return rows

    def _like(self, x: Tensor, axis: _Axis) -> Tensor:
        shape = _scaled(x.shape, axis.dim, self.rows or self.batch, self.batch)
        return Tensor(x.dtype, shape, x.order, dynamic=not self.rows, supplied=x.supplied)

    def _new(self, x: Tensor, axis: _Axis) -> Tensor:
        self._resized[x, axis] = self._like(x, axis)
        return self._resized[x, axis]


def _refuse(call: Call) -> NoReturn:
    raise UnsupportedError(f"the batch cannot be followed through {call.op}")


def _scaled(shape: tuple[int, ...], dim: int, times: int, over: int) -> tuple[int, ...]:
    return *shape[:dim], shape[dim] * times // over, *shape[dim + 1 :]


def _reshaped_source(node: Node | None) -> Tensor | None:
    if isinstance(node, View):
        is_reshape = node.source.is_row_major and node.result.is_row_major and node.source.dtype == node.result.dtype
        return node.source if is_reshape and node.source.nbytes == node.result.nbytes else None
    return node.args[0] if isinstance(node, Call) and node.has("reshape") else None


def _repeats_along(call: Call, dim: int) -> bool:
    if call.op != _EXPAND:
        return call.op == _FULL
    shape = call["self"].shape
    return bool((*[1] * (len(call.result.shape) - len(shape)), *shape)[dim] == 1)

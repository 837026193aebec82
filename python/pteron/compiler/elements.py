"""Follow each element of a tensor back through the nodes that only move it, however they are written.

Each element of a tensor that is not made by moving gets a number of its own. The moves then run on those numbers.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.builder import Builder
from ..ir.graph import Call, Node, Tensor, View, map_operand, reads, tensors_in, writes
from ..ir.rewriter import Rewriter, constant_data
from ..reference.interpreter import results_of

# These take elements from several arguments, and so lack the trait `moves`.
_MERGES = {
    "aten::copy.out": ("self", "src"),
    "aten::index_put.out": ("self", "values"),
    "aten::select_scatter.out": ("self", "src"),
    "aten::slice_scatter.out": ("self", "src"),
    "aten::where.self_out": ("self", "other"),
}


def carried(node: Node) -> list[Tensor]:
    """The tensors that the elements of the node's results are copied from. There are none if it computes them."""
    if isinstance(node, View):
        sources = [node.source]
    elif not isinstance(node, Call) or node.op == "aten::constant_pad_nd.out" or node.named.get("accumulate"):
        return []
    elif node.op in _MERGES:
        sources = [node[name] for name in _MERGES[node.op]]
    else:
        sources = tensors_in(node.args[0]) if node.has("moves") or node.has("copy") else []
    return sources if len({x.dtype for x in sources + tensors_in(writes(node))}) == 1 else []


class Part(NamedTuple):
    """Some elements of a tensor."""

    origin: Tensor
    positions: Array  # of each element in the origin, counted row by row

    def is_same(self, other: "Part") -> bool:
        """Whether both have the same elements in the same order, whatever their shapes."""
        return self.origin is other.origin and np.array_equal(self.positions.ravel(), other.positions.ravel())

    @property
    def is_run(self) -> bool:
        """Whether each element directly follows the one before it."""
        return bool((np.diff(self.positions.ravel()) == 1).all())

    def copy(self, b: Builder) -> Tensor | None:
        """Append the moves that give the elements. There are none unless they lie in a regular way."""
        shape, start = self.positions.shape, int(self.positions.flat[0])
        strides = [
            int(self.positions.take(1, dim).flat[0]) - start if size > 1 else 0 for dim, size in enumerate(shape)
        ]
        if self.is_run:
            return self._run(b, start, shape)
        order = np.argsort(np.negative(strides), kind="stable")
        if (permuted := Part(self.origin, self.positions.transpose(order))).is_run:
            dims = np.argsort(order).tolist()
            copy: Tensor = b.call("aten::permute_copy.out", self._run(b, start, permuted.positions.shape), dims)
            return copy
        if dims := self._permutation():
            merged: Tensor = b.call("aten::view_copy.out", b.call("aten::permute_copy.out", self.origin, dims), shape)
            return merged
        is_even = np.array_equal(self.positions, start + np.tensordot(strides, np.indices(shape), 1))
        if not is_even or min(strides) < 0 or not self.origin.is_row_major:
            return None
        strided: Tensor = b.call("aten::as_strided_copy.out", self.origin, shape, strides, start)
        return strided

    def _permutation(self) -> list[int] | None:
        """The order of the origin's dimensions, if this is all of it, permuted and then reshaped."""
        shape, flat = self.origin.shape, self.positions.ravel()
        if flat.size != math.prod(shape):
            return None
        steps = [int(np.argmax(flat == math.prod(shape[dim + 1 :]))) for dim in range(len(shape))]
        dims = sorted(range(len(shape)), key=lambda dim: -steps[dim])
        return dims if np.array_equal(np.arange(flat.size).reshape(shape).transpose(dims).ravel(), flat) else None

    def _run(self, b: Builder, start: int, shape: tuple[int, ...]) -> Tensor:
        x, count = self.origin, math.prod(shape)
        if count < math.prod(x.shape):
            flat = b.call("aten::view_copy.out", x, [math.prod(x.shape)])
            x = b.call("aten::slice_copy.Tensor_out", flat, 0, start, start + count)
        run: Tensor = x if x.shape == shape else b.call("aten::view_copy.out", x, shape)
        return run


class Elements:
    """It remembers what it has found, so it is only good until the graph is edited.

    It says where elements come from, and not when: a pass must check that an origin has not changed since.
    A tensor that joins several origins is an origin itself, unless `through_joins` is set.
    """

    def __init__(self, graph: Rewriter, through_joins: bool = False) -> None:
        self._graph, self._through_joins = graph, through_joins
        self._numbers: dict[Tensor, Array] = {}
        self._origins: list[Tensor] = []
        self._starts = [0]  # the first number of each origin, and of the next

    def numbers(self, tensor: Tensor) -> Array:
        """The number of each element."""
        pending = [tensor]
        while pending:
            if (last := pending[-1]) in self._numbers:
                pending.pop()
                continue
            node = self.mover(last)
            if unknown := [x for x in (carried(node) if node else ()) if x not in self._numbers]:
                pending += unknown
            elif not (node and self._move(node)):
                self._add_origin(last)
        return self._numbers[tensor]

    def part(self, numbers: Array) -> Part | None:
        """What the numbers stand for, if they are all of one origin whose shape is fixed."""
        if not numbers.size:
            return None
        index = bisect_right(self._starts, numbers.min()) - 1
        is_one = numbers.max() < self._starts[index + 1] and not self._origins[index].dynamic
        return Part(self._origins[index], numbers - self._starts[index]) if is_one else None

    def mover(self, tensor: Tensor) -> Node | None:
        """The node that alone sets the tensor, if it only moves elements, in a way that is known now."""
        graph = self._graph
        node = next(iter(graph.writers[tensor])) if len(graph.writers[tensor]) == 1 else None
        sources = carried(node) if node and not graph.has_loops else []
        if node is None or not sources or any(x.dynamic for x in (*sources, tensor)):
            return None
        if isinstance(node, Call) and node.has("view"):
            return node if tensor.is_row_major and sources[0].is_row_major else None
        is_known = all(value in sources or constant_data(value) is not None for value in reads(node))
        return node if is_known and (isinstance(node, View) or graph.is_temporary(tensor)) else None

    def _add_origin(self, tensor: Tensor) -> None:
        self._origins.append(tensor)
        self._starts.append(self._starts[-1] + math.prod(tensor.shape))
        self._numbers[tensor] = np.arange(*self._starts[-2:]).reshape(tensor.shape)

    def _move(self, node: Node) -> bool:
        """Number the node's results. It returns False for a join, and for a node that would fail when it runs."""
        sources, results = carried(node), tensors_in(writes(node))
        first = self._numbers[sources[0]]
        if isinstance(node, View):
            start, misfit = divmod(node.offset, node.source.dtype.itemsize)
            if misfit:
                return False
            memory = first.transpose(node.source.order).ravel()[start : start + math.prod(node.result.shape)]
            laid_out = memory.reshape([node.result.shape[dim] for dim in node.result.order])
            moved = [laid_out.transpose(np.argsort(node.result.order))]
        elif isinstance(node, Call) and not (node.has("reshape") or node.has("copy")):
            inputs = map_operand(node.inputs, lambda x: self._numbers[x] if x in sources else constant_data(x))
            try:
                (found,) = results_of(node, inputs)
            except Error:
                return False
            moved = found if isinstance(found, list) else [found]
            if len(sources) > 1 and not self._through_joins and self.part(found) is None:
                return False
        else:
            moved = [first.reshape(results[0].shape)]
        self._numbers |= dict(zip(results, moved, strict=True))
        return True

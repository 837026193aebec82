"""The builder that gradient rules write with."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ....dtypes import DType, kind
from ....errors import ArgumentError
from ....ir.builder import Builder, Order
from ....ir.graph import Call, Operand, Symbol, Tensor, Value, tensors_in
from ....ir.inference import Known
from ....ir.rewriter import Rewriter
from ....manifest import OPERATORS

FLOAT32: DType = np.dtype(np.float32)

Extent = int | Symbol


def gradient_dtype(x: Tensor) -> DType:
    """The gradient of quantized integers is that of the real numbers which they stand for."""
    return x.dtype if kind(x.dtype) == "floating" else FLOAT32


class Backward(Builder):
    """`graph` is the forward pass, and `active` has its values that depend on a trained parameter."""

    def __init__(self, graph: Rewriter, active: Collection[Value] = ()) -> None:
        super().__init__()
        self.graph, self.active = graph, active
        self.known = Known(dict(graph.shapes.known.shapes), dict(graph.shapes.known.sizes))

    def wants(self, operand: Operand) -> bool:
        return any(tensor in self.active for tensor in tensors_in(operand))

    def mask(self, call: Call, *names: str) -> list[bool]:
        """The `output_mask` that asks for the wanted gradients of these arguments."""
        return [self.wants(call[name]) for name in names]

    def call(self, op: str, /, *args: Operand, order: Order = (), **named: Operand) -> Any:
        """A result lies as the first argument does, where that is fastest."""
        operator, first = OPERATORS[op], args[0] if args else None
        if isinstance(first, Tensor) and operator.has("backward") and first.dtype not in operator.dtypes:
            raise ArgumentError(operator.arguments[0].name, f"is {first.dtype}, which it does not take", op)
        if isinstance(first, Tensor) and (operator.has("elementwise") or operator.has("keeps_order")):
            order = order or first.order
        return super().call(op, *args, order=order, **named)

    def shape(self, x: Tensor) -> list[Extent]:
        return [self.size(x, dim) for dim in range(len(x.shape))]

    def count(self, x: Tensor, dims: Sequence[int] | None = None) -> Extent:
        """The number of elements along these dimensions, or along all."""
        sizes = self.shape(x) if dims is None else [self.size(x, dim) for dim in dims]
        count: Extent = math.prod(size for size in sizes if isinstance(size, int))
        for symbol in (size for size in sizes if isinstance(size, Symbol)):
            count = self.call("executorch_prim::mul.Scalar", symbol, count)
        return count

    def plus(self, one: Operand, other: Operand) -> Operand:
        """Of two numbers, which may be symbols."""
        is_known = not isinstance(one, Symbol) and not isinstance(other, Symbol)
        return one + other if is_known else self.call("executorch_prim::add.Scalar", one, other)

    def negated(self, number: Operand) -> Operand:
        return self.call("executorch_prim::neg.Scalar", number) if isinstance(number, Symbol) else -number

    def like(self, x: Tensor, op: str, *args: Operand) -> Tensor:
        """Call an operator whose result has the shape of `x`, where its rule could not tell that from symbols."""
        out = Tensor(gradient_dtype(x), x.shape, x.order, x.dynamic)
        self.call(op, *args, out=out)
        self.known.shapes[out] = self.known.shape(x)
        return out

    def zeros_like(self, x: Tensor) -> Tensor:
        zeros: Tensor = self.call("aten::full.out", self.shape(x), 0, dtype=gradient_dtype(x), order=x.order)
        return zeros

    def reshape(self, x: Tensor, shape: Sequence[Extent]) -> Tensor:
        is_same = not x.dynamic and x.shape == tuple(shape)
        return x if is_same else self.call("aten::view_copy.out", x, list(shape))

    def permute(self, x: Tensor, dims: Sequence[int]) -> Tensor:
        is_same = list(dims) == list(range(len(dims)))
        return x if is_same else self.call("aten::permute_copy.out", x, list(dims))

    def transposed(self, x: Tensor) -> Tensor:
        """With its last two dimensions swapped."""
        *outer, rows, columns = range(len(x.shape))
        return self.permute(x, [*outer, columns, rows])

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        return x if x.dtype == dtype else self.call("aten::_to_copy.out", x, dtype=dtype)

    def sum(self, x: Tensor, dims: Sequence[int], keepdim: bool = False) -> Tensor:
        """Over no dimension, it is `x` itself."""
        return self.call("aten::sum.IntList_out", x, list(dims), keepdim) if dims else x

    def sum_to(self, g: Tensor, like: Tensor) -> Tensor:
        """Undo broadcasting, and give the dtype that the gradient of `like` has."""
        found, wanted = self.known.shape(g), self.known.shape(like)
        extra = len(found) - len(wanted)
        stretched = [dim for dim, size in enumerate(wanted, extra) if size != found[dim]]
        if any(wanted[dim - extra] != 1 for dim in stretched):  # only a run can tell whether it was broadcast
            g = self.call("pteron::copy_backward.out", g, like)
        elif stretched:
            g = self.reshape(self.sum(g, [*range(extra), *stretched], keepdim=True), self.shape(like))
        else:
            g = self.sum(g, range(extra))
        return self.cast(g, gradient_dtype(like))

"""Matrix products."""

import numpy as np

from ...dtypes import Array, Number, kind
from ..checks import broadcast_shape, require_dtype, require_kind
from ..promotion import cast, widen
from ..registry import reference, require


def _product(ranks: tuple[int, int], **operands: Array) -> Array:
    """The wide product of two operands with these ranks."""
    (left_name, left), (right_name, right) = operands.items()
    require_kind(left, left_name, "integer", "floating", "complex")
    require_dtype(right, right_name, left)
    for (name, operand), rank in zip(operands.items(), ranks, strict=True):
        require(operand.ndim == rank, name, f"has {operand.ndim} dimensions, but must have {rank}")
    leading = (*left.shape[:-2], left.shape[-1])
    require(right.shape[: len(leading)] == leading, right_name, f"must have a shape that starts with {list(leading)}")
    product: Array = widen(left) @ widen(right)
    return product


def _added(name: str, addend: Array, beta: Number, product: Array, alpha: Number, like: Array) -> Array:
    """beta * addend + alpha * product. A term whose factor is zero is left out, with its NaNs."""
    require_dtype(addend, name, like)
    shape = broadcast_shape(product=product, **{name: addend})
    require(shape == product.shape, name, f"does not broadcast to {list(product.shape)}")
    total = np.zeros_like(product)
    for number, term in ((beta, widen(addend)), (alpha if like.size else 0, product)):
        factor = cast(number, product.dtype) if kind(like.dtype) == "integer" else number
        if factor != 0:
            total = total + (term if factor == 1 else factor * term)
    return cast(total, like.dtype)


@reference("aten::mm.out")
def mm(self: Array, mat2: Array) -> Array:
    return cast(_product((2, 2), self=self, mat2=mat2), self.dtype)


@reference("aten::bmm.out")
def bmm(self: Array, mat2: Array) -> Array:
    return cast(_product((3, 3), self=self, mat2=mat2), self.dtype)


@reference("aten::addmm.out")
def addmm(self: Array, mat1: Array, mat2: Array, beta: Number, alpha: Number) -> Array:
    return _added("self", self, beta, _product((2, 2), mat1=mat1, mat2=mat2), alpha, mat1)


@reference("aten::addmv.out")
def addmv(self: Array, mat: Array, vec: Array, beta: Number, alpha: Number) -> Array:
    return _added("self", self, beta, _product((2, 1), mat=mat, vec=vec), alpha, mat)


@reference("aten::addbmm.out")
def addbmm(self: Array, batch1: Array, batch2: Array, beta: Number, alpha: Number) -> Array:
    return _added("self", self, beta, _product((3, 3), batch1=batch1, batch2=batch2).sum(axis=0), alpha, batch1)


@reference("aten::linear.out")
def linear(input: Array, weight: Array, bias: Array | None) -> Array:
    require_kind(input, "input", "integer", "floating", "complex")
    require_dtype(weight, "weight", input)
    require(input.ndim >= 1, "input", "must have at least 1 dimension")
    require(weight.ndim in (1, 2), "weight", "must have 1 or 2 dimensions")
    require(weight.shape[-1] == input.shape[-1], "weight", f"must have {input.shape[-1]} input features")
    product = np.asarray(widen(input) @ widen(weight).T)
    return cast(product, input.dtype) if bias is None else _added("bias", bias, 1, product, 1, input)

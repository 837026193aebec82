"""Gradients of elementwise operators, as autograd gives them: each has the shape and dtype of its input."""

from collections.abc import Callable, Sequence

import numpy as np

from ...dtypes import Array, Number
from ..checks import broadcast_shape, require_kind, require_shape
from ..elementwise import INEXACT
from ..promotion import cast, widen
from ..registry import reference, require
from .comparison import require_condition

Gradients = tuple[Array | None, ...]


def _incoming(grad_output: Array, **inputs: Array) -> Array:
    require_kind(grad_output, "grad_output", *INEXACT)
    require_shape(grad_output, "grad_output", broadcast_shape(**inputs))
    return widen(grad_output)


def _sum_to(terms: Array, argument: str, like: Array) -> Array:
    require_kind(like, argument, *INEXACT)
    padded = (1,) * (terms.ndim - like.ndim) + like.shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != terms.shape[axis])
    if axes:  # NumPy sums pairwise only along the innermost dimension
        terms = np.moveaxis(terms, axes, range(-len(axes), 0)).copy().sum(tuple(range(-len(axes), 0)))
    return cast(terms.reshape(like.shape), like.dtype)


def _gradients(mask: Sequence[bool], **formulas: tuple[Array, Callable[[], Array]]) -> Gradients:
    """`formulas` has each input, and a function that gives its gradient before the sum."""
    return tuple(
        _sum_to(np.asarray(terms()), argument, like) if wanted else None
        for wanted, (argument, (like, terms)) in zip(mask, formulas.items(), strict=True)
    )


def _conj(array: Array) -> Array:
    return np.asarray(np.conj(widen(array)) if np.iscomplexobj(array) else array.astype(np.float64))


def _times(terms: Array, number: Number) -> Array:
    return terms if number == 1 else terms * number


@reference("pteron::add_backward.out")
def add_backward(grad_output: Array, self: Array, other: Array, alpha: Number, mask: Sequence[bool]) -> Gradients:
    grad = _incoming(grad_output, self=self, other=other)
    return _gradients(mask, self=(self, lambda: grad), other=(other, lambda: _times(grad, alpha)))


@reference("pteron::mul_backward.out")
def mul_backward(grad_output: Array, self: Array, other: Array, mask: Sequence[bool]) -> Gradients:
    grad = _incoming(grad_output, self=self, other=other)
    return _gradients(mask, self=(self, lambda: grad * _conj(other)), other=(other, lambda: grad * _conj(self)))


@reference("pteron::addcmul_backward.out")
def addcmul_backward(
    grad_output: Array, self: Array, tensor1: Array, tensor2: Array, value: Number, mask: Sequence[bool]
) -> Gradients:
    grad = _incoming(grad_output, self=self, tensor1=tensor1, tensor2=tensor2)
    return _gradients(
        mask,
        self=(self, lambda: grad),
        tensor1=(tensor1, lambda: grad * _times(_conj(tensor2), value)),
        tensor2=(tensor2, lambda: grad * _times(_conj(tensor1), value)),
    )


@reference("pteron::addcdiv_backward.out")
def addcdiv_backward(
    grad_output: Array, self: Array, tensor1: Array, tensor2: Array, value: Number, mask: Sequence[bool]
) -> Gradients:
    grad = _incoming(grad_output, self=self, tensor1=tensor1, tensor2=tensor2)
    return _gradients(
        mask,
        self=(self, lambda: grad),
        tensor1=(tensor1, lambda: grad * (value / _conj(tensor2))),
        tensor2=(tensor2, lambda: -grad * (_conj(tensor1) / _conj(tensor2) * (value / _conj(tensor2)))),
    )


@reference("pteron::where_backward.out")
def where_backward(grad_output: Array, condition: Array, self: Array, other: Array, mask: Sequence[bool]) -> Gradients:
    require_condition(condition)
    grad = _incoming(grad_output, condition=condition, self=self, other=other)
    return _gradients(
        mask, self=(self, lambda: np.where(condition, grad, 0)), other=(other, lambda: np.where(condition, 0, grad))
    )


@reference("pteron::copy_backward.out")
def copy_backward(grad_output: Array, src: Array) -> Array:
    require_kind(grad_output, "grad_output", *INEXACT)
    fits = broadcast_shape(grad_output=grad_output, src=src) == grad_output.shape
    require(fits, "src", f"has shape {list(src.shape)}, which does not broadcast to {list(grad_output.shape)}")
    return _sum_to(widen(grad_output), "src", src)

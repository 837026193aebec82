"""Sizes and the arithmetic on them: plain Python numbers, except that integers wrap at 64 bits."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...dtypes import Array, Number
from ..checks import require_dtype, require_kind, wrap_dim
from ..promotion import widen
from ..registry import reference, require


def _wrapping(function: Callable[..., Number], *operands: Number) -> Number:
    result = function(*operands)
    return (result + 2**63) % 2**64 - 2**63 if type(result) is int else result


def _dividing(function: Callable[..., Number], a: Number, b: Number) -> Number:
    require(b != 0, "b", "is zero, and cannot divide")
    return _wrapping(function, a, b)


def _rounding(function: Callable[[float], int], a: Number) -> int:
    require(-(2**63) <= a < 2**63, "a", f"is {a}, which no 64-bit integer holds")
    return function(a)


def _choosing(function: Callable[..., Number], a: Number, b: Number) -> Number:
    """Like torch.sym_max, this gives a float if either operand is one."""
    return float(function(a, b)) if float in (type(a), type(b)) else function(a, b)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **{f"{name}.Scalar": partial(_wrapping, getattr(operator, name)) for name in ("add", "sub", "mul", "neg")},
    **{f"{name}.Scalar": getattr(operator, name) for name in ("eq", "ge", "gt", "le", "lt")},
    "floordiv.Scalar": partial(_dividing, operator.floordiv),
    "floordiv.int": partial(_dividing, operator.floordiv),
    "mod.Scalar": partial(_dividing, operator.mod),
    "mod.int": partial(_dividing, operator.mod),
    "truediv.Scalar": partial(_dividing, lambda a, b: float(a) / float(b)),
    "ceil.Scalar": partial(_rounding, math.ceil),
    "round.Scalar": partial(_rounding, round),
    "trunc.Scalar": partial(_rounding, math.trunc),
    "sym_int.Scalar": partial(_rounding, int),
    "sym_float.Scalar": float,
    "sym_max.Scalar": partial(_choosing, max),
    "sym_min.Scalar": partial(_choosing, min),
    "sym_not.Scalar": operator.not_,
    "sym_ite.Scalar": lambda b, t, f: t if b else f,
}
for _name, _function in _ARITHMETIC.items():
    reference(f"executorch_prim::{_name}")(_function)


@reference("aten::_local_scalar_dense")
def local_scalar_dense(self: Array) -> Number:
    require_kind(self, "self", "bool", "integer", "floating")
    require(self.size, "self", "is empty")
    first: Number = widen(self.flat[0]).item()
    return first


@reference("aten::sym_numel")
def sym_numel(self: Array) -> int:
    return self.size


@reference("aten::sym_size.int")
def sym_size(self: Array, dim: int) -> int:
    require(self.ndim, "dim", "is out of range for a 0-D tensor")
    return int(self.shape[wrap_dim(dim, self.ndim)])


@reference("executorch_prim::et_copy_index.tensor")
def et_copy_index(self: Array, item: Array, index: int) -> Array:
    """Keep the first `index` items and append one. The first item sets the shape of all."""
    require_dtype(item, "item", self)
    require(self.ndim == item.ndim + 1, "item", "must have one dimension less than self")
    require(0 <= index <= len(self), "index", f"is {index}, but self has {len(self)} items")
    require(index == 0 or item.shape == self.shape[1:], "item", "differs in shape from the earlier items")
    return np.concatenate([self[:index].reshape(index, *item.shape), item[None]])

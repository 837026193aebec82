"""Logical and bitwise operators."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...dtypes import Array
from ..elementwise import Operand, promoted
from ..promotion import cast
from ..registry import reference

Function = Callable[[Array, Array], Array]

_BITS = ("bool", "integer")


def _logical(function: Function, self: Array, other: Array) -> Array:
    _, (x, y) = promoted(self=self, other=other)
    return function(x != 0, y != 0)


def _bitwise(function: Function, self: Array, other: Operand) -> Array:
    dtype, (x, y) = promoted(_BITS, self=self, other=other)
    return cast(function(x, y), dtype)


def _shift(function: Function, self: Array, other: Operand) -> Array:
    """NumPy, like PyTorch, shifts every bit out when the count is negative or too large."""
    dtype, (x, y) = promoted(("integer",), self=self, other=other)
    return cast(function(x, y), dtype)


for _name, _function in {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}.items():
    reference(f"aten::logical_{_name}.out")(partial(_logical, _function))
    reference(f"aten::bitwise_{_name}.Tensor_out", f"aten::bitwise_{_name}.Scalar_out")(partial(_bitwise, _function))
for _mover in (np.left_shift, np.right_shift):
    _name = f"aten::bitwise_{_mover.__name__}"
    reference(f"{_name}.Tensor_out", f"{_name}.Tensor_Scalar_out")(partial(_shift, _mover))


@reference("aten::logical_not.out")
def logical_not(self: Array) -> Array:
    _, (x,) = promoted(self=self)
    return np.asarray(x == 0)


@reference("aten::bitwise_not.out")
def bitwise_not(self: Array) -> Array:
    dtype, (x,) = promoted(_BITS, self=self)
    return cast(~x, dtype)

"""Comparisons, and operators that choose between values."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...dtypes import KINDS, Array, DType, Number
from ..checks import broadcast_shape, require_dtype, require_fits, require_kind
from ..elementwise import ORDERED, REAL, Operand, common_dtype, promoted, rounded
from ..promotion import FLOAT32, cast
from ..registry import reference, require

Function = Callable[[Array, Array], Array]

_COMPARISONS: dict[str, tuple[Function, tuple[str, ...]]] = {
    "eq": (np.equal, KINDS),
    "ne": (np.not_equal, KINDS),
    "lt": (np.less, REAL),
    "le": (np.less_equal, REAL),
    "gt": (np.greater, REAL),
    "ge": (np.greater_equal, REAL),
}


def _compare(function: Function, kinds: tuple[str, ...], self: Array, other: Operand) -> Array:
    _, (x, y) = promoted(kinds, self=self, other=other)
    return function(x, y)


def _extreme(function: Function, self: Array, other: Array) -> Array:
    dtype, (x, y) = promoted(REAL, self=self, other=other)
    return cast(function(x, y), dtype)


for _name, _comparison in _COMPARISONS.items():
    reference(f"aten::{_name}.Tensor_out", f"aten::{_name}.Scalar_out")(partial(_compare, *_comparison))
for _extremum in (np.maximum, np.minimum, np.fmax, np.fmin):
    reference(f"aten::{_extremum.__name__}.out")(partial(_extreme, _extremum))


def clamp_to(dtype: DType, self: Array, low: Operand | None = None, high: Operand | None = None) -> Array:
    x = rounded(self, dtype)
    x = x if low is None else np.maximum(x, rounded(low, dtype))
    x = x if high is None else np.minimum(x, rounded(high, dtype))
    return cast(x, dtype)


@reference("aten::clamp.out", "aten::clamp.Tensor_out")
def clamp(self: Array, low: Operand | None, high: Operand | None) -> Array:
    bounds = {name: bound for name, bound in (("min", low), ("max", high)) if bound is not None}
    require(bounds, "min", "and max must not both be None")
    is_extremum = len(bounds) == 1 and any(isinstance(bound, np.ndarray) for bound in bounds.values())
    dtype = common_dtype(REAL if is_extremum else ORDERED, self=self, **bounds)
    for argument, bound in bounds.items():
        if not isinstance(bound, np.ndarray):
            require_fits(bound, argument, dtype)
    return clamp_to(dtype, self, low, high)


def require_condition(condition: Array) -> None:
    require(condition.dtype in (np.bool_, np.uint8), "condition", f"is {condition.dtype}, but must be bool")


@reference("aten::where.self_out")
def where(condition: Array, self: Array, other: Array) -> Array:
    require_condition(condition)
    broadcast_shape(condition=condition, self=self, other=other)
    dtype = common_dtype(KINDS, self=self, other=other)
    return np.where(condition, cast(self, dtype), cast(other, dtype))


@reference("aten::masked_fill.Scalar_out")
def masked_fill(self: Array, mask: Array, value: Number) -> Array:
    require_kind(mask, "mask", "bool")
    require_fits(value, "value", self.dtype)
    broadcast_shape(mask=mask, self=self)
    return np.where(mask, cast(value, self.dtype), self)


@reference("aten::allclose.out")
def allclose(self: Array, other: Array, rtol: float, atol: float, equal_nan: bool, _dummy: bool) -> Array:
    """The bound is worked out in float32, unless the operands are float64."""
    require_kind(self, "self", *REAL)
    require_dtype(other, "other", self)
    require(rtol >= 0, "rtol", "must not be negative")
    require(atol >= 0, "atol", "must not be negative")
    broadcast_shape(self=self, other=other)
    real: DType = self.dtype if self.dtype == np.float64 else FLOAT32
    x, y = self.astype(real), other.astype(real)
    error = np.abs(x - y)
    is_same = (x == y) | (np.isnan(x) & np.isnan(y) & equal_nan)
    is_near = np.isfinite(error) & (error <= cast(atol, real) + np.abs(cast(rtol, real) * y))
    return np.array([(is_same | is_near).all()])

"""Arithmetic on two operands, either of which may be a number."""

from functools import reduce

import numpy as np

from ...dtypes import KINDS, Array, DType, Number, kind
from ..checks import require_fits
from ..elementwise import FLOATING, ORDERED, Operand, common_dtype, floated, promoted, rounded, working
from ..promotion import BOOL, cast, floating, result_type
from ..registry import reference, require


def _scaled_sum(dtype: DType, x: Array, y: Array, alpha: Number, sign: int) -> Array:
    require(not isinstance(alpha, bool) or dtype == BOOL, "alpha", "may be a bool only for a bool result")
    require(not isinstance(alpha, float) or floating(dtype) == dtype, "alpha", "must be an integer, as the result is")
    factor = alpha if sign > 0 else np.negative(alpha).item()
    require_fits(factor, "alpha", dtype)
    return cast(x + rounded(factor, dtype) * y, dtype)


def _subtracted(**operands: Operand) -> tuple[DType, list[Array]]:
    for argument, operand in operands.items():
        require(result_type(operand) != BOOL, argument, "is bool, which cannot be subtracted")
    return promoted(**operands)


def _second_factor(other: Operand, dtype: DType) -> Array:
    """A scalar multiplier or divisor is not rounded to 16 bits."""
    return rounded(other, dtype if np.ndim(other) else working(dtype))


def _require_nonzero(x: Array, divisor: Array) -> None:
    is_safe = divisor.dtype != np.int64 or np.broadcast(x, divisor).size == 0 or divisor.all()
    require(is_safe, "other", "holds a zero, which an integer cannot be divided by")


@reference("aten::add.out", "aten::add.Scalar_out")
def add(self: Array, other: Operand, alpha: Number) -> Array:
    dtype, (x, y) = promoted(self=self, other=other)
    return _scaled_sum(dtype, x, y, alpha, 1)


@reference("aten::sub.out", "aten::sub.Scalar_out")
def sub(self: Array, other: Operand, alpha: Number) -> Array:
    dtype, (x, y) = _subtracted(self=self, other=other)
    return _scaled_sum(dtype, x, y, alpha, -1)


@reference("aten::rsub.Scalar_out")
def rsub(self: Array, other: Number, alpha: Number) -> Array:
    dtype, (x, y) = _subtracted(self=self, other=other)
    return _scaled_sum(dtype, y, x, alpha, -1)


@reference("aten::mul.out", "aten::mul.Scalar_out")
def mul(self: Array, other: Operand) -> Array:
    dtype = common_dtype(KINDS, self=self, other=other)
    return cast(rounded(self, dtype) * _second_factor(other, dtype), dtype)


@reference("aten::div.out", "aten::div.Scalar_out", "aten::div.out_mode", "aten::div.Scalar_mode_out")
def div(self: Array, other: Operand, rounding_mode: str | None = None) -> Array:
    require(rounding_mode in (None, "trunc", "floor"), "rounding_mode", 'must be None, "trunc" or "floor"')
    if rounding_mode is None:
        dtype = floating(common_dtype(KINDS, self=self, other=other))
        return cast(rounded(self, dtype) / _second_factor(other, dtype), dtype)
    dtype = common_dtype(ORDERED, self=self, other=other)
    x, y = rounded(self, dtype), _second_factor(other, dtype)
    _require_nonzero(x, y)
    if rounding_mode == "floor":
        return cast(np.floor_divide(x, y), dtype)
    if kind(dtype) == "integer":
        return cast((x - np.fmod(x, y)) // y, dtype)
    return cast(np.trunc(rounded(x / y, dtype if y.ndim else working(dtype))), dtype)


@reference("aten::floor_divide.out")
def floor_divide(self: Array, other: Array) -> Array:
    return div(self, other, "floor")


@reference("aten::fmod.Tensor_out", "aten::fmod.Scalar_out")
def fmod(self: Array, other: Operand) -> Array:
    dtype, (x, y) = promoted(ORDERED, self=self, other=other)
    _require_nonzero(x, y)
    return cast(np.fmod(x, y), dtype)


@reference("aten::remainder.Tensor_out", "aten::remainder.Scalar_out")
def remainder(self: Array, other: Operand) -> Array:
    dtype, (x, y) = promoted(ORDERED, self=self, other=other)
    _require_nonzero(x, y)
    result = np.remainder(x, y)
    return cast(np.where(result == 0, np.fmod(x, y), result), dtype)  # a zero keeps the dividend's sign


@reference("aten::atan2.out")
def atan2(self: Array, other: Array) -> Array:
    dtype, (y, x) = floated(self=self, other=other)
    return cast(np.arctan2(y, x), dtype)


@reference("aten::copysign.out")
def copysign(self: Array, other: Array) -> Array:
    dtype, (x, y) = floated(self=self, other=other)
    return cast(np.copysign(x, y), dtype)


@reference("aten::hypot.out")
def hypot(self: Array, other: Array) -> Array:
    dtype, (x, y) = promoted(FLOATING, self=self, other=other)
    return cast(np.hypot(x, y), dtype)


def _power(x: Array, y: Array) -> Array:
    x, y = (np.array(operand) for operand in np.broadcast_arrays(x, y))  # NumPy takes a lone 0.5 for sqrt
    if x.dtype != np.int64:
        return np.asarray(np.float_power(x, y))
    return np.where(y >= 0, x ** np.maximum(y, 0), np.where(np.abs(x) == 1, x ** (y & 1), 0))


@reference("aten::pow.Tensor_Tensor_out", "aten::pow.Scalar_out")
def power(self: Operand, exponent: Array) -> Array:
    dtype, (x, y) = promoted(ORDERED, self=self, exponent=exponent)
    return cast(_power(x, y), dtype)


def _complex_power(x: Array, y: float) -> Array:
    if abs(y) in (1, 2, 3):
        product = reduce(np.multiply, [x] * int(abs(y)))
        return np.asarray(product if y > 0 else 1 / product)
    log = np.log(x)
    return np.exp(np.stack([log.real * y, log.imag * y], -1).view(x.dtype)[..., 0]) if y else np.ones_like(x)


@reference("aten::pow.Tensor_Scalar_out")
def power_of_number(self: Array, exponent: Number) -> Array:
    dtype, (x, y) = promoted(self=self, exponent=exponent)
    if kind(dtype) == "complex":
        return cast(_complex_power(x, float(y.real)), dtype)
    if dtype == BOOL:
        return np.asarray(x | ~y)
    if kind(dtype) == "integer":
        require(exponent >= 0, "exponent", "must not be negative for an integer result")
    if kind(dtype) == "integer" or dtype == np.float16:
        require_fits(exponent, "exponent", dtype)
    if abs(exponent) == 0.5 and dtype != np.float16:  # a root differs from pow at -0 and -infinity
        return cast(np.sqrt(x) if exponent > 0 else 1 / np.sqrt(x), dtype)
    return cast(_power(x, y), dtype)


@reference("aten::ldexp.out")
def ldexp(self: Array, other: Array) -> Array:
    """Only a float with an integer exponent is safe from a power of two that overflows by itself."""
    dtype, (x, y) = floated(self=self, other=other)
    if kind(self.dtype) == "floating" and kind(other.dtype) != "floating":
        return cast(np.ldexp(x, np.clip(y, -(2**20), 2**20).astype(np.int32)), dtype)
    return cast(x * rounded(np.exp2(y), working(dtype)), dtype)

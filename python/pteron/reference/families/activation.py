"""Activation functions."""

import math

import numpy as np

from ...dtypes import Array, Number, kind
from ..checks import require_fits, wrap_dim
from ..elementwise import FLOATING, ORDERED, common_dtype, promoted, rounded, working
from ..promotion import cast
from ..registry import reference, require
from .comparison import clamp_to
from .unary import erfc, to_floating


def _logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _factors(self: Array, **numbers: Number) -> list[Array]:
    dtype = working(self.dtype)
    for argument, number in numbers.items():
        require_fits(number, argument, dtype)
    return [rounded(number, dtype) for number in numbers.values()]


@reference("aten::sigmoid.out")
def sigmoid(self: Array) -> Array:
    return to_floating(_logistic, self)


@reference("aten::tanh.out")
def tanh(self: Array) -> Array:
    return to_floating(np.tanh, self)


@reference("aten::relu.out")
def relu(self: Array) -> Array:
    dtype, (x,) = promoted(ORDERED, self=self)
    return cast(np.where(x < 0, 0, x), dtype)


@reference("aten::leaky_relu.out")
def leaky_relu(self: Array, negative_slope: Number) -> Array:
    dtype, (x,) = promoted(FLOATING, self=self)
    (slope,) = _factors(self, negative_slope=negative_slope)
    return cast(np.where(x > 0, x, x * slope), dtype)


@reference("aten::elu.out")
def elu(self: Array, alpha: Number, scale: Number, input_scale: Number) -> Array:
    dtype, (x,) = promoted(FLOATING, self=self)
    depth, outer, inner = _factors(self, alpha=alpha, scale=scale, input_scale=input_scale)
    return cast(np.where(x < 0, depth * np.expm1(inner * x), x) * outer, dtype)


@reference("aten::gelu.out")
def gelu(self: Array, approximate: str) -> Array:
    require(approximate in ("none", "tanh"), "approximate", 'must be "none" or "tanh"')
    dtype, (x,) = promoted(FLOATING, self=self)
    if approximate == "tanh":  # (1 + tanh(u)) / 2, with no cancellation
        return cast(x * _logistic(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)), dtype)
    return cast(x * (erfc(-x / math.sqrt(2)) / 2), dtype)


@reference("aten::glu.out")
def glu(self: Array, dim: int) -> Array:
    require(self.ndim > 0, "self", "must have a dimension to halve")
    axis = wrap_dim(dim, self.ndim)
    require(self.shape[axis] % 2 == 0, "self", f"has size {self.shape[axis]} along dim, which is odd")
    dtype, (x,) = promoted(FLOATING, self=self)
    values, gates = np.split(x, 2, axis)
    return cast(values * rounded(_logistic(gates), working(dtype)), dtype)


@reference("aten::hardtanh.out")
def hardtanh(self: Array, min_val: Number, max_val: Number) -> Array:
    """Unlike clamp, the bounds take no part in promotion."""
    dtype = common_dtype(ORDERED, self=self)
    bounds = {"min_val": min_val, "max_val": max_val}
    for argument, bound in bounds.items():
        if kind(dtype) == "integer":
            require_fits(bound, argument, np.dtype(np.int64))
            bounds[argument] = int(cast(bound, np.dtype(np.int64)))
        require_fits(bounds[argument], argument, dtype)
        require(dtype.kind != "u" or bounds[argument] >= 0, argument, "must not be negative for an unsigned dtype")
    return clamp_to(dtype, self, *bounds.values())

"""Functions of one number, applied to each element."""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np

from ...dtypes import KINDS, Array, kind
from ..elementwise import FLOATING, NUMERIC, ORDERED, REAL, floated, promoted, rounded, working
from ..promotion import cast
from ..registry import reference

Function = Callable[[Array], Array]

_HALF_LOG_TWO_PI = Decimal("0.9189385332046727417803297364")

erfc: Function = np.vectorize(math.erfc, otypes=[np.float64])


def _log_gamma(x: float) -> float:
    try:
        result = math.lgamma(x)
    except (ValueError, OverflowError):  # at a pole, or past the largest float
        return math.inf
    # Python's result errs by up to 1e-15, which is too much where it is small.
    return _log_gamma_in_decimal(Decimal(x)) if 0 < abs(result) < 0.25 else result


def _log_gamma_in_decimal(x: Decimal) -> float:
    """Stirling's series at x + 60, less the logarithm of the 60 factors in between."""
    z = x + 60
    factors = math.prod((x + k for k in range(1, 60)), start=x)
    series = 1 / (12 * z) - 1 / (360 * z**3) + 1 / (1260 * z**5) - 1 / (1680 * z**7)
    return float((z - Decimal("0.5")) * z.ln() - z + _HALF_LOG_TWO_PI + series - abs(factors).ln())


_TO_FLOATING: dict[str, Function] = {
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "cos": np.cos,
    "cosh": np.cosh,
    "erf": np.vectorize(math.erf, otypes=[np.float64]),
    "erfc": erfc,
    "exp2": np.exp2,
    "expm1": np.expm1,
    "lgamma": np.vectorize(_log_gamma, otypes=[np.float64]),
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sin": np.sin,
    "sinh": np.sinh,
    "tan": np.tan,
}
_ALSO_COMPLEX: dict[str, Function] = {"exp": np.exp, "log": np.log, "reciprocal": lambda x: 1 / x, "sqrt": np.sqrt}
_TO_WHOLE: dict[str, Function] = {"ceil": np.ceil, "floor": np.floor, "round": np.rint, "trunc": np.trunc}


def to_floating(function: Function, self: Array, kinds: tuple[str, ...] = REAL) -> Array:
    dtype, (x,) = floated(kinds, self=self)
    return cast(function(x), dtype)


def _to_whole(function: Function, self: Array) -> Array:
    dtype, (x,) = promoted(ORDERED, self=self)
    return cast(function(x) if kind(dtype) == "floating" else x, dtype)


def _predicate(function: Function, kinds: tuple[str, ...], self: Array) -> Array:
    _, (x,) = promoted(kinds, self=self)
    return function(x)


for _name, _function in _TO_FLOATING.items():
    reference(f"aten::{_name}.out")(partial(to_floating, _function))
for _name, _function in _TO_WHOLE.items():
    reference(f"aten::{_name}.out")(partial(_to_whole, _function))
for _name, _function in _ALSO_COMPLEX.items():
    reference(f"aten::{_name}.out")(partial(to_floating, _function, kinds=KINDS))
reference("aten::isinf.out")(partial(_predicate, np.isinf, KINDS))
reference("aten::isnan.out")(partial(_predicate, np.isnan, KINDS))
reference("aten::signbit.out")(partial(_predicate, np.signbit, REAL))


@reference("aten::abs.out")
def absolute(self: Array) -> Array:
    _, (x,) = promoted(NUMERIC, self=self)
    return cast(np.abs(x), self.real.dtype)


@reference("aten::neg.out")
def neg(self: Array) -> Array:
    dtype, (x,) = promoted(NUMERIC, self=self)
    return cast(-x, dtype)


@reference("aten::sign.out")
def sign(self: Array) -> Array:
    dtype, (x,) = promoted(REAL, self=self)
    return cast(np.select([x > 0, x < 0], [1, -1], 0), dtype)


@reference("aten::logit.out")
def logit(self: Array, eps: float | None) -> Array:
    dtype, (x,) = floated(self=self)
    if eps is not None and eps >= 0:
        low = rounded(eps, dtype)
        x = np.where(x < low, low, np.minimum(x, rounded(1 - low, dtype)))
    return cast(np.log(x / (1 - x)), dtype)


@reference("aten::round.decimals_out")
def round_decimals(self: Array, decimals: int) -> Array:
    """The scaled value is rounded to the working dtype, as that decides which way a near tie goes."""
    dtype, (x,) = promoted(FLOATING, self=self)
    scale = rounded(np.float64(10) ** float(abs(decimals)), working(dtype))
    there, back = (np.multiply, np.divide) if decimals >= 0 else (np.divide, np.multiply)
    return cast(back(np.rint(rounded(there(x, scale), working(dtype))), scale), dtype)


@reference("aten::frexp.Tensor_out")
def frexp(self: Array) -> tuple[Array, Array]:
    dtype, (x,) = promoted(FLOATING, self=self)
    mantissa, exponent = np.frexp(x)
    return cast(mantissa, dtype), np.where(np.isfinite(x), exponent, 0).astype(np.int32)

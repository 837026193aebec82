"""What an elementwise call computes, in the functions of `pteron::fused_elementwise`.

    y = rsub(x, 1), in float16      ->      to_float16(add(number(1), x, alpha=-1))

A term gives the same bits as the call's own kernel, which computes 16-bit floats in float32 and rounds each result.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...dtypes import BFLOAT16, DType
from ...ir.expressions import STORED_DTYPES
from ...ir.graph import Call, Operand, Tensor
from ...ir.inference.promotion import BOOL, FLOAT32, common_dtype
from ...ir.rewriter import constant_data

ROUNDINGS = {np.dtype(np.float16): "to_float16", BFLOAT16: "to_bfloat16"}


@dataclass(frozen=True, eq=False)
class Term:
    function: str
    operands: tuple["Term | Tensor", ...] = ()
    numbers: tuple[float, ...] = ()


class _InexpressibleError(Exception):
    """The call is left to its own kernel."""


class _Operands:
    """Those of a call that computes in the floating `dtype`."""

    def __init__(self, call: Call, dtype: DType) -> None:
        self.call, self.dtype = call, dtype

    def __getitem__(self, position: int) -> Term | Tensor:
        return self.value(self.call.args[position], self.dtype)

    def value(self, operand: Operand, dtype: DType) -> Term | Tensor:
        """The operand as a float32 value, once it has been converted to `dtype`."""
        if not isinstance(operand, Tensor) or (not operand.shape and constant_data(operand) is not None):
            return Term("number", numbers=(_number(operand, dtype),))
        if operand.dtype == BOOL:
            return Term("to_float", (operand,))
        _require(operand.dtype in STORED_DTYPES and dtype in (operand.dtype, FLOAT32))
        return operand

    def bound(self, position: int, otherwise: float) -> float:
        given = self.call.args[position]
        return otherwise if given is None else _number(given, self.dtype)


def term_of(call: Call) -> Term | Tensor | None:
    """None if the functions cannot express the call. A conversion that changes no value gives its input."""
    if not call.has("elementwise") or not call.is_fixed or getattr(call.result, "dtype", None) not in STORED_DTYPES:
        return None
    try:
        term = _unrounded(call, call.operator.stem)
    except _InexpressibleError:
        return None
    rounding = ROUNDINGS.get(call.result.dtype)
    return Term(rounding, (term,)) if rounding else term


def _unrounded(call: Call, stem: str) -> Term | Tensor:
    if call.has("copy"):
        return _conversion(call.args[0], call.result.dtype)
    if stem in _LOGIC:
        return Term(_LOGIC[stem], tuple(map(_bools, call.inputs)))
    dtype = common_dtype(call.inputs) if stem in _COMPARISONS else call.result.dtype
    _require(dtype in STORED_DTYPES and dtype != BOOL)
    a = _Operands(call, dtype)
    if stem in _COMPARISONS:
        function, first, second = _COMPARISONS[stem]
        return Term(function, (a[first], a[second]))
    if stem in _SAME:
        return Term(_SAME[stem], tuple(a[position] for position in range(len(call.inputs))))
    _require(stem in _FORMS)
    return _FORMS[stem](a)


def _conversion(x: Tensor, dtype: DType) -> Term | Tensor:
    """A copy that only changes the dim order is faster on its own."""
    _require(x.dtype in STORED_DTYPES and x.dtype != dtype)
    if dtype == BOOL:
        return Term("ne", (x, Term("number", numbers=(0,))))
    return Term("to_float", (x,)) if x.dtype == BOOL else x


def _sum(a: _Operands, first: int, second: int, sign: int) -> Term:
    """The kernels refuse an `alpha` that is a bool, and the difference of bools."""
    has_bools = any(isinstance(x, bool) or getattr(x, "dtype", None) == BOOL for x in a.call.inputs)
    _require(not isinstance(a.call["alpha"], bool) and (sign > 0 or not has_bools))
    return Term("add", (a[first], a[second]), (_number(sign * a.call["alpha"], a.dtype),))


def _scaling(a: _Operands, function: str) -> Term:
    """A factor or a divisor that is a number is not rounded to 16 bits first."""
    _require(a.call.named.get("rounding_mode") is None)
    other = a.call["other"]
    is_number = not isinstance(other, Tensor) or not other.shape
    return Term(function, (a[0], a.value(other, FLOAT32 if is_number else a.dtype)))


def _power(a: _Operands) -> Term:
    x, exponent = a[0], a.call["exponent"]
    if exponent in (2, 3):
        square = Term("mul", (x, x))
        return square if exponent == 2 else Term("mul", (square, x))
    if exponent == -1 or (exponent in (0.5, -0.5) and a.dtype != np.float16):
        return Term({-1: "reciprocal", 0.5: "sqrt", -0.5: "rsqrt"}[exponent], (x,))
    _require(exponent not in (1, -2))
    return Term("pow", (x, a[1]))


def _clamp(a: _Operands) -> Term:
    _require(a.call.op != "aten::clamp.Tensor_out" and a.call.inputs[1:] != [None, None] and a[0] is a.call["self"])
    return Term("clamp", (a[0],), (a.bound(1, -math.inf), a.bound(2, math.inf)))


def _with_factors(a: _Operands, function: str) -> Term:
    return Term(function, (a[0],), tuple(_number(factor, FLOAT32) for factor in a.call.inputs[1:]))


def _gelu(a: _Operands) -> Term:
    _require(a.call["approximate"] in ("none", "tanh"))
    return Term("gelu" if a.call["approximate"] == "none" else "gelu_tanh", (a[0],))


def _rounded_to_whole(a: _Operands) -> Term:
    _require("decimals" not in a.call.named)
    return Term("round", (a[0],))


def _bools(operand: Operand) -> Tensor:
    _require(isinstance(operand, Tensor) and operand.dtype == BOOL)
    tensor: Tensor = operand
    return tensor


def _number(operand: Operand, dtype: DType) -> float:
    """As a cast to `dtype` leaves it. A kernel may refuse one that overflows."""
    given = np.asarray(operand.data if isinstance(operand, Tensor) else operand)
    _require(given.ndim == 0 and given.dtype.kind != "c")
    with np.errstate(over="ignore"):
        number = float(given.astype(FLOAT32).astype(dtype))
    _require(math.isfinite(number) or number == float(given))
    return number


def _require(condition: object) -> None:
    if not condition:
        raise _InexpressibleError


# Operators that are one function of all their inputs.
_SAME = {
    f"aten::{name}": name
    for name in (
        *("maximum", "minimum", "neg", "abs", "floor", "ceil", "sqrt", "rsqrt", "reciprocal", "exp", "expm1"),
        *("log", "log1p", "sin", "cos", "tanh", "sigmoid", "erf"),
    )
}
_LOGIC = {f"aten::{kind}_{name}": f"logical_{name}" for kind in ("bitwise", "logical") for name in ("and", "or", "not")}
_COMPARISONS = {
    **{f"aten::{name}": (name, 0, 1) for name in ("eq", "ne", "lt", "le")},
    "aten::gt": ("lt", 1, 0),
    "aten::ge": ("le", 1, 0),
}
_FORMS: dict[str, Callable[[_Operands], Term]] = {
    "aten::add": lambda a: _sum(a, 0, 1, sign=1),
    "aten::sub": lambda a: _sum(a, 0, 1, sign=-1),
    "aten::rsub": lambda a: _sum(a, 1, 0, sign=-1),
    "aten::mul": lambda a: _scaling(a, "mul"),
    "aten::div": lambda a: _scaling(a, "div"),
    "aten::pow": _power,
    "aten::clamp": _clamp,
    "aten::hardtanh": _clamp,
    "aten::relu": lambda a: Term("clamp", (a[0],), (0, math.inf)),
    "aten::leaky_relu": lambda a: _with_factors(a, "leaky_relu"),
    "aten::elu": lambda a: _with_factors(a, "elu"),
    "aten::gelu": _gelu,
    "aten::round": _rounded_to_whole,
    "aten::where": lambda a: Term("where", (_bools(a.call["condition"]), a[1], a[2])),
    "aten::masked_fill": lambda a: Term("where", (_bools(a.call["mask"]), a[2], a[0])),
}

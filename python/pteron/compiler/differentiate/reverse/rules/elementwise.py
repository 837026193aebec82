"""Gradients of elementwise operators. In the formulas `g` is the gradient of the result `y`."""

import math
from collections.abc import Callable

from .....dtypes import kind
from .....errors import ArgumentError
from .....ir.graph import Call, Operand, Tensor
from .....ir.matcher import Match, Name, Op
from .....ir.operands import is_float32
from ....fuse.epilogue import hardswish
from ..backward import Backward
from ..registry import Gradients, formula, gradient
from ..terms import Term

# For each function of one tensor: its gradient from g, x and y. The result serves where it can, since the next layer
# often keeps that anyway.
_UNARY: dict[str, Callable[[Term, Term, Term], Term]] = {
    "abs": lambda g, x, y: g * x.apply("sign"),
    "acos": lambda g, x, y: -g * (1 - x * x).apply("rsqrt"),
    "acosh": lambda g, x, y: g * (x * x - 1).apply("rsqrt"),
    "asin": lambda g, x, y: g * (1 - x * x).apply("rsqrt"),
    "asinh": lambda g, x, y: g * (x * x + 1).apply("rsqrt"),
    "atan": lambda g, x, y: g / (x * x + 1),
    "atanh": lambda g, x, y: g / (1 - x * x),
    "cos": lambda g, x, y: -g * x.apply("sin"),
    "cosh": lambda g, x, y: g * x.apply("sinh"),
    "erf": lambda g, x, y: g * (-(x * x)).apply("exp") * (2 / math.sqrt(math.pi)),
    "erfc": lambda g, x, y: g * (-(x * x)).apply("exp") * (-2 / math.sqrt(math.pi)),
    "exp": lambda g, x, y: g * y,
    "exp2": lambda g, x, y: g * y * math.log(2),
    "expm1": lambda g, x, y: g * (y + 1),
    "log": lambda g, x, y: g / x,
    "log10": lambda g, x, y: g / x / math.log(10),
    "log1p": lambda g, x, y: g / (x + 1),
    "log2": lambda g, x, y: g / x / math.log(2),
    "neg": lambda g, x, y: -g,
    "reciprocal": lambda g, x, y: -g * y * y,
    "relu": lambda g, x, y: y.compare("le", 0).where(0, g),
    "rsqrt": lambda g, x, y: g * y * y * y * -0.5,
    "sigmoid": lambda g, x, y: g.call("pteron::sigmoid_backward.out", y),
    "sin": lambda g, x, y: g * x.apply("cos"),
    "sinh": lambda g, x, y: g * x.apply("cosh"),
    "sqrt": lambda g, x, y: y.compare("eq", 0).where(0, g / y * 0.5),  # as the length of a vector of zeros has it
    "tan": lambda g, x, y: g * (y * y + 1),
    "tanh": lambda g, x, y: g.call("pteron::tanh_backward.out", y),
}


@gradient(*(f"aten::{name}" for name in _UNARY))
def _unary(b: Backward, call: Call, g: Tensor) -> Gradients:
    formula = _UNARY[call.operator.stem.removeprefix("aten::")]
    return {"self": formula(Term(b, g), Term(b, call["self"]), Term(b, call.result))}


@gradient("aten::ceil", "aten::floor", "aten::round", "aten::trunc", "aten::sign", "aten::floor_divide")
@gradient("aten::full_like", "aten::fill.Scalar_out")
def _flat(b: Backward, call: Call, g: Tensor) -> Gradients:
    return dict.fromkeys(call.named)


@gradient("copy")
def _copy(b: Backward, call: Call, g: Tensor) -> Gradients:
    if kind(call["self"].dtype) != kind(call.result.dtype):
        raise ArgumentError("self", "has quantized integers, which are read as plain numbers")
    return {"self": g}


@gradient("aten::copy.out")
def _overwrite(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": None, "src": g}


@gradient("aten::fill.Tensor_out")
def _fill(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": None, "value": g}


@gradient("aten::add")
def _add(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": g, "other": Term(b, g) * call["alpha"]}


@gradient("aten::sub")
def _sub(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": g, "other": -Term(b, g) * call["alpha"]}


@gradient("aten::rsub")
def _rsub(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": -Term(b, g) * call["alpha"]}


@gradient("aten::mul")
def _mul(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": Term(b, g) * call["other"], "other": Term(b, g) * call["self"]}


@gradient("aten::div")
def _div(b: Backward, call: Call, g: Tensor) -> Gradients:
    if call.named.get("rounding_mode"):
        return {"self": None, "other": None}
    share = Term(b, g) / call["other"]
    return {"self": share, "other": -share * call.result}


@gradient("aten::fmod", "aten::remainder")
def _remainder(b: Backward, call: Call, g: Tensor) -> Gradients:
    quotient = (Term(b, call["self"]) - call.result) / call["other"]
    return {"self": g, "other": -Term(b, g) * quotient.apply("round")}


@gradient("aten::pow.Tensor_Scalar_out")
def _power(b: Backward, call: Call, g: Tensor) -> Gradients:
    exponent = _number(call, "exponent")
    x = Term(b, call["self"])
    slope = Term(b, g) * x ** (exponent - 1) * exponent
    return {"self": x.compare("eq", 0).where(0, slope) if 0 <= exponent < 1 else slope}


@gradient("aten::pow.Scalar_out")
def _exponential(b: Backward, call: Call, g: Tensor) -> Gradients:
    base = _number(call, "self")
    return {"exponent": Term(b, g) * call.result * (math.log(base) if base > 0 else math.nan) if base else None}


@gradient("aten::pow.Tensor_Tensor_out")
def _tensor_power(b: Backward, call: Call, g: Tensor) -> Gradients:
    base, exponent = Term(b, call["self"]), Term(b, call["exponent"])
    return {
        "self": exponent.compare("eq", 0).where(0, Term(b, g) * exponent * base ** (exponent - 1)),
        "exponent": base.compare("eq", 0).where(0, Term(b, g) * call.result * base.apply("log")),
    }


@gradient("aten::atan2")
def _atan2(b: Backward, call: Call, g: Tensor) -> Gradients:
    rise, run = Term(b, call["self"]), Term(b, call["other"])
    share = Term(b, g) / (rise * rise + run * run)
    return {"self": share * run, "other": -share * rise}


@gradient("aten::hypot")
def _hypot(b: Backward, call: Call, g: Tensor) -> Gradients:
    share = Term(b, g) / call.result
    return {"self": share * call["self"], "other": share * call["other"]}


@gradient("aten::copysign")
def _copysign(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": Term(b, g) * (Term(b, call["self"]) * call.result).apply("sign"), "other": None}


@gradient("aten::logit")
def _logit(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, eps = Term(b, call["self"]), call["eps"]
    slope = Term(b, g) / (x * (1 - x))
    return {"self": slope if eps is None else (x.compare("lt", eps) | x.compare("gt", 1 - eps)).where(0, slope)}


@gradient("aten::gelu")
def _gelu(b: Backward, call: Call, g: Tensor) -> Gradients:
    op = "pteron::gelu_tanh_backward.out" if call["approximate"] == "tanh" else "pteron::gelu_backward.out"
    return {"self": b.call(op, g, call["self"])}


_X = Name("x")


@formula(_X * Op("sigmoid", _X))
def _silu(b: Backward, match: Match, g: Tensor) -> Gradients:
    return {"x": b.call("pteron::silu_backward.out", g, match["x"])} if is_float32(g, match["x"]) else {}


@formula(hardswish(_X))
def _hardswish(b: Backward, match: Match, g: Tensor) -> Gradients:
    x = Term(b, match["x"])
    slope = x.compare("ge", 3).where(1, x.compare("le", -3).where(0, x / 3 + 0.5))
    return {"x": slope * g} if is_float32(g, match["x"]) else {}


@gradient("aten::leaky_relu")
def _leaky_relu(b: Backward, call: Call, g: Tensor) -> Gradients:
    slope = _number(call, "negative_slope")
    signed = Term(b, call.result if slope >= 0 else call["self"])
    return {"self": signed.compare("gt", 0).where(g, Term(b, g) * slope)}


@gradient("aten::elu")
def _elu(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, scaled = Term(b, call["self"]), Term(b, g) * call["scale"]
    below = (x * call["input_scale"]).apply("exp") * call["alpha"] * call["input_scale"]
    return {"self": x.compare("gt", 0).where(scaled, scaled * below)}


@gradient("aten::glu")
def _glu(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, dim, half = call["self"], call["dim"], b.size(g, call["dim"])
    gate = Term(b, x).call("aten::slice_copy.Tensor_out", dim, half).apply("sigmoid")
    halves = [gate * g, (1 - gate) * g * call.result]
    return {"self": b.call("aten::cat.out", [each.tensor for each in halves], dim)}


@gradient("aten::hardtanh", "aten::clamp.out")
def _clamp(b: Backward, call: Call, g: Tensor) -> Gradients:
    """In the form of which the optimizer keeps one bit for each element."""
    y, (low, high) = Term(b, call.result), call.inputs[1:]
    ends = [y.compare(relation, end) for relation, end in (("le", low), ("ge", high)) if end is not None]
    return {"self": (ends[0] | ends[1] if len(ends) == 2 else ends[0]).where(0, g)}


@gradient("aten::clamp.Tensor_out")
def _clamp_by_tensors(b: Backward, call: Call, g: Tensor) -> Gradients:
    """The gradient goes to the first of these that the result equals."""
    y, left, gradients = Term(b, call.result), Term(b, g), {}
    for name in (name for name in ("self", "max", "min") if call[name]):
        is_it = y.compare("eq", call[name])
        gradients[name], left = is_it.where(left, 0), is_it.where(0, left)
    return gradients


@gradient("aten::maximum", "aten::minimum", "aten::fmax", "aten::fmin")
def _extreme(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Equal operands share it."""
    y = Term(b, call.result)
    share = Term(b, call["self"]).compare("eq", call["other"]).where(Term(b, g) * 0.5, g)
    return {name: y.compare("eq", call[name]).where(share, 0) for name in ("self", "other")}


@gradient("aten::where")
def _where(b: Backward, call: Call, g: Tensor) -> Gradients:
    condition = Term(b, call["condition"])
    return {"self": condition.where(g, 0), "other": condition.where(0, g)}


@gradient("aten::masked_fill")
def _masked_fill(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": Term(b, call["mask"]).where(0, g)}


def _number(call: Call, name: str) -> float:
    number: Operand = call[name]
    if not isinstance(number, int | float):
        raise ArgumentError(name, "is not known until the method runs")
    return number

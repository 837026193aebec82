"""What each integer operator with no weights computes, written in floats. Its gradient is that of those calls.

    y = quantized_add(a, b)      means      y = dequantize(a) + dequantize(b)

They join the backward pass, which drops what their gradient does not read. So only integers are kept until then.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from .....ir.builder import Builder
from .....ir.graph import Call, Method, Operand, Tensor, tensors_in
from .....ir.rewriter import Rewriter
from ....quantize import transformer
from ..backward import FLOAT32, Backward
from ..registry import Gradients, gradient
from ..terms import Term
from ..walk import Walk, active_values
from .reals import dequantize, scaled, unclamped
from .scales import scale_of, zero_point_of


@dataclass
class Operands:
    """The arguments of a call. `floats` may have what some of its integer tensors stand for."""

    b: Builder
    call: Call
    floats: Mapping[Tensor, Tensor]

    def __getitem__(self, name: str) -> Operand:
        return self.call[name]

    @property
    def unit(self) -> float:
        """What a level of the result stands for."""
        return scale_of(self.call.result)

    def real(self, name: str, step: float, zero_point: int | None = None) -> Term:
        """An operand less its zero point, times `step`."""
        x = self[name]
        if x in self.floats:
            return scaled(Term(self.b, self.floats[x]), step / scale_of(x))
        return Term(self.b, dequantize(self.b, x, zero_point, step))

    def ratio(self, prefix: str = "") -> float:
        return math.ldexp(self[f"{prefix}multiplier"], self[f"{prefix}shift"] - 31)


Meaning = Callable[[Operands], Term]
MEANINGS: dict[str, Meaning] = {}  # by the stem of the operator
SOFTMAXES = ("pteron::int8_softmax", "pteron::int16_softmax", "pteron::widening_softmax", "cortex_m::softmax")


def _meaning(*stems: str) -> Callable[[Meaning], Meaning]:
    def register(function: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(stems, function))
        gradient(*stems)(_through_meaning)
        return function

    return register


def _through_meaning(b: Backward, call: Call, g: Tensor) -> Gradients:
    """A share of 0 or 1 is no sign that a softmax was clamped."""
    forward = Backward(b.graph)
    result = MEANINGS[call.operator.stem](Operands(forward, call, {})).tensor
    operands = {name: x for name, x in call.named.items() if isinstance(x, Tensor) and b.wants(x) and x in call.inputs}
    graph = Rewriter(Method("meaning", list(dict.fromkeys(tensors_in(call.inputs))), [result], forward.nodes))
    walk = Walk(Backward(graph, active_values(graph, operands.values())))
    walk.add(result, g if call.operator.stem in SOFTMAXES else unclamped(b, call, g))
    walk.run()
    b.nodes += [*forward.nodes, *walk.b.nodes]
    return {name: walk.gradients.pop(x, None) for name, x in operands.items()}


@_meaning("cortex_m::quantized_add", "pteron::int16_add")
def _add(a: Operands) -> Term:
    headroom = 2**20 if a.call.operator.family == "cortex_m" else 2**15
    unit = headroom * a.ratio("output_") * a.unit
    first, second = (a.real(x, abs(a.ratio(f"{x}_")) * unit, a[f"{x}_zero_point"]) for x in ("self", "other"))
    return first - second if a["other_multiplier"] < 0 else first + second


def _factors(a: Operands, ratio: float, names: tuple[str, str] = ("self", "other")) -> tuple[Term, Term]:
    """Their product is the result, if that of the levels times `ratio` is."""
    first, second = names
    step = scale_of(a[first])
    other_step = ratio * a.unit / step
    return a.real(first, step, a[f"{first}_zero_point"]), a.real(second, other_step, a[f"{second}_zero_point"])


@_meaning("cortex_m::quantized_mul", "pteron::int16_mul")
def _mul(a: Operands) -> Term:
    ratio = a.ratio("output_") if a.call.operator.family == "cortex_m" else a.ratio() / (4 if a["quartered"] else 1)
    first, second = _factors(a, ratio)
    return first * second


@_meaning("cortex_m::quantized_div")
def _div(a: Operands) -> Term:
    dividend = a.real("self", a["output_scale"] * a.unit, a["self_zero_point"])
    return dividend / a.real("other", 1.0, a["other_zero_point"])


@_meaning("cortex_m::maximum", "cortex_m::minimum")
def _extreme(a: Operands) -> Term:
    first, second = (a.real(name, a.unit, zero_point_of(a.call.result)) for name in ("self", "other"))
    return first.call(a.call.op.replace("cortex_m", "aten"), second)


@_meaning("pteron::int16_requantize", "pteron::int32_requantize")
def _requantize(a: Operands) -> Term:
    return a.real("input", a.ratio() * a.unit, a["zero_point"])


@_meaning("pteron::int16_logistic")
def _logistic(a: Operands) -> Term:
    """Its table's places count 12288ths, and its results 32768ths."""
    x = a.real("input", math.ldexp(a["multiplier"], -a["shift"]) / 12288, 0)
    return scaled(x.apply("tanh" if a["is_tanh"] else "sigmoid"), 2**15 * a.unit)


@_meaning("pteron::int8_matmul")
def _matmul(a: Operands) -> Term:
    left, right = _factors(a, a.ratio())
    return left.call("aten::bmm.out", right.call("aten::permute_copy.out", [0, 2, 1]) if a["transposed"] else right)


@_meaning("cortex_m::quantized_batch_matmul")
def _batch_matmul(a: Operands) -> Term:
    """It takes its operands' zero points negated."""
    left = a.real("lhs", a.ratio("output_") * a.unit, -a["lhs_zero_point"])
    right = a.real("rhs_transposed", 1.0, -a["rhs_zero_point"])
    return left.call("aten::bmm.out", right.call("aten::permute_copy.out", [0, 2, 1]))


@_meaning("pteron::int8_avg_pool2d", "pteron::int16_avg_pool2d", "cortex_m::quantized_avg_pool2d")
def _avg_pool(a: Operands) -> Term:
    named = a.call.named
    ratio = 1 if a.call.operator.family == "cortex_m" else named.get("ratio") or a.ratio()
    x, divisor = a.real("input", ratio * a.unit), named.get("divisor_override")
    is_global = not a["input"].dynamic and a["kernel_size"] == list(a["input"].shape[-2:]) and not any(a["padding"])
    if a["kernel_size"] and not is_global:
        windows = a["kernel_size"], a["stride"], a["padding"], a["ceil_mode"], named.get("count_include_pad", False)
        return x.call("aten::avg_pool2d.out", *windows, divisor)
    return (
        x.call("aten::sum.IntList_out", [-2, -1], True) / divisor
        if divisor
        else x.call("aten::mean.out", [-2, -1], True)
    )


@_meaning("cortex_m::quantized_max_pool2d", "pteron::int16_max_pool2d")
def _max_pool(a: Operands) -> Term:
    windows = (a[name] for name in ("kernel_size", "stride", "padding", "dilation", "ceil_mode"))
    return Term(a.b, a.b.call("aten::max_pool2d_with_indices.out", a.real("input", a.unit).tensor, *windows)[0])


@_meaning("pteron::int8_resize_bilinear")
def _resize(a: Operands) -> Term:
    x = a.real("input", a["multiplier"] / 2**16 * a.unit, a["zero_point"])
    if not any(a["steps"]):
        return x.call("aten::upsample_bilinear2d.vec_out", a["output_size"], a["align_corners"], None)
    axes = zip(a["steps"], x.tensor.shape[2:], a["output_size"], strict=True)
    factors = [2**32 / step if step else (outputs + 1e-6) / size for step, size, outputs in axes]
    return x.call("aten::upsample_bilinear2d.vec_out", None, a["align_corners"], factors)


def _shares(a: Operands, step: float, levels_in_one: float) -> Term:
    return scaled(a.real("input", step).call("aten::_softmax.out", a["dim"], False), levels_in_one * a.unit)


@_meaning("pteron::int8_softmax")
def _int8_softmax(a: Operands) -> Term:
    """The last power that is not tiny tells the input's scale best."""
    powers = a["powers"].data.astype(np.float64)
    last = max(int(np.count_nonzero(powers > 1e-30)) - 1, 1)
    return _shares(a, -math.log(max(powers[last], 1e-45)) / last, a["inverse_scale"])


@_meaning("pteron::int16_softmax")
def _int16_softmax(a: Operands) -> Term:
    """The last eighth of the table of powers spans 8,192 places."""
    powers = a["powers"].data.astype(np.float64)
    return _shares(a, a.ratio() * math.log(powers[-1] / powers[-65]) / 8192, 2**15)


@_meaning("cortex_m::softmax", "pteron::widening_softmax")
def _fixed_point_softmax(a: Operands) -> Term:
    """The exponents have 26 bits of fraction."""
    return _shares(a, a.ratio("input_") / 2**26, 256**a.call.result.dtype.itemsize)


@_meaning("pteron::int8_norm")
def _norm(a: Operands) -> Term:
    x, length = a.real("input", 1.0, a["zero_point"]), a["weight"].shape[0]
    weight = a.b.constant(a["weight"].data * (a.unit / transformer.WEIGHT_UNIT), FLOAT32)
    bias = a.b.constant(a["bias"].data * (a.unit / transformer.BIAS_UNIT), FLOAT32)
    epsilon = a["epsilon"] / transformer.EPSILON_UNIT / length**2
    if a["centered"]:
        return x.call("pteron::layer_norm.out", None, weight, bias, epsilon)
    return x.call("pteron::rms_norm.out", weight, epsilon)


@_meaning("pteron::int8_attention")
def _attention(a: Operands) -> Term:
    """With no keys, the queries are the scores."""
    of_query, of_key, of_value = a["zero_points"]
    query = a.real("query", a["multiplier"] / transformer.MULTIPLIER_UNIT / transformer.LOGITS_PER_UNIT, of_query)
    value, mask = a.real("value", a["ratio"] / transformer.RATIO_UNIT * a.unit, of_value), a["mask"]
    if a["key"]:
        return query.call("pteron::attention.out", a.real("key", 1.0, of_key), value, mask, 1.0, a["fill"], True)
    if mask:
        query = Term(a.b, mask).where(a["fill"], query) if mask.dtype == bool else query + mask
    weights = query.call("aten::_softmax.out", -1, False)
    left, right = (x.call("aten::view_copy.out", [-1, *x.tensor.shape[-2:]]) for x in (weights, value))
    return left.call("aten::bmm.out", right).call("aten::view_copy.out", a.call.result.shape)

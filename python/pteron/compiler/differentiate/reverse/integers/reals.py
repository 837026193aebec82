"""Between levels and floats: conversions and their gradients, and the clamp that ends most integer operators."""

import math

from .....dtypes import CODES
from .....ir.builder import Builder
from .....ir.graph import Call, Tensor
from ....quantize.conversions import DEQUANTIZERS, DIVIDING_QUANTIZER, INT16, QUANTIZERS, limits_of
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term
from .scales import scale_of, zero_point_of

_ROUNDING = 1e-5  # by which a kernel's ratio may differ from that of the scales
_PARAMETERS = dict.fromkeys(("scale", "zero_point", "scales", "zero_points"))


def dequantize(b: Builder, x: Tensor, zero_point: int | None = None, step: float | None = None) -> Tensor:
    """(x - zero_point) * step, which by default is what `x` stands for."""
    mapping = scale_of(x) if step is None else step, zero_point_of(x) if zero_point is None else zero_point
    real: Tensor = b.call(DEQUANTIZERS[x.dtype.kind == "i"], x, *mapping, *limits_of(x.dtype), CODES[x.dtype])
    return real


def scaled(x: Term, factor: float) -> Term:
    return x if math.isclose(factor, 1, rel_tol=_ROUNDING) else x * factor


def clamp_of(call: Call) -> tuple[int, int]:
    """The lowest and the highest level that the call writes."""
    named = call.named
    if named.get("output"):
        return named["output"][1], named["output"][2]
    names = ("activation_min", "activation_max"), ("quant_min", "quant_max"), ("low", "high")
    return next(((named[low], named[high]) for low, high in names if low in named), limits_of(call.result.dtype))


def unclamped(b: Backward, call: Call, g: Tensor) -> Tensor:
    """The gradient from before the call's clamp. That takes one bit of each result. Rounding counts as no change."""
    mask = b.call("pteron::int8_saturation_mask.out", _signed(b, call.result), *clamp_of(call))
    passed: Tensor = b.call("pteron::masked_gradient.out", g, mask)
    return passed


def _signed(b: Backward, levels: Tensor) -> Tensor:
    return b.cast(levels, INT16) if levels.dtype == "uint8" else levels


@gradient(*DEQUANTIZERS)
def _dequantize(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"input": scaled(Term(b, g), call["scale"] / scale_of(call["input"]))}


@gradient(*QUANTIZERS, DIVIDING_QUANTIZER)
def _quantize(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"input": scaled(Term(b, unclamped(b, call, g)), scale_of(call.result) / call["scale"])}


@gradient(
    *(
        f"quantized_decomposed::{way}_per_{kind}"
        for way in ("quantize", "dequantize")
        for kind in ("tensor.Tensor_out", "channel", "token")
    )
)
def _with_computed_scales(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Such calls come in pairs that only round, and their scales are chosen so that nothing is clamped."""
    return {"input": g, **_PARAMETERS}

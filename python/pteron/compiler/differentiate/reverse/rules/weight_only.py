"""Gradients through linear layers whose weights alone are integers, and through dynamic quantization."""

from .....ir.graph import Call, Tensor
from .....ir.matcher import Match, Name, Op
from ..backward import Backward
from ..registry import Gradients, formula, gradient

_LOOK_UPS = {8: "quantized_decomposed::embedding_byte.dtype_out", 4: "quantized_decomposed::embedding_4bit.dtype_out"}
_ROUNDED = Op("quantized_decomposed::quantize_per_token", Name("x"), ...)


@gradient("pteron::packed_linear")
def _packed_linear(b: Backward, call: Call, g: Tensor) -> Gradients:
    """A look-up of every row gives the float weights, which last only for this product."""
    packed, bits = [call[name] for name in ("weight", "weight_scales", "weight_zero_points")], call["bits"]
    rows = b.call("aten::arange.out", call["weight"].shape[0])
    levels = (0, 255) if bits == 8 and call["weight"].dtype.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    weight = b.call(_LOOK_UPS[bits], *packed, *levels, rows, dtype=g.dtype)
    return {"input": b.call("aten::linear.out", g, b.transposed(weight)), "bias": g}


@formula(Op("quantized_decomposed::dequantize_per_token", _ROUNDED, ...))
def _rounding(b: Backward, match: Match, g: Tensor) -> Gradients:
    """The scale is chosen for each token so that nothing is clipped, and the gradient passes straight through."""
    return {"x": g}

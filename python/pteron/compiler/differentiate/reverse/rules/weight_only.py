"""Gradients through linear layers whose weights alone are integers, and through dynamic quantization."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .....dtypes import Array
from .....ir.graph import Call, Tensor
from .....ir.matcher import Match, Name, Op
from ..backward import Backward
from ..registry import Gradients, formula, gradient

_LOOK_UPS = {8: "quantized_decomposed::embedding_byte.dtype_out", 4: "quantized_decomposed::embedding_4bit.dtype_out"}
_ROUNDED = Op("quantized_decomposed::quantize_per_token", Name("x"), ...)


def _of_input(b: Backward, g: Tensor, levels: Tensor, scales: Tensor, zero_points: Tensor | None, bits: int) -> Tensor:
    """A look-up of every row gives the float weights, which last only for this product."""
    rows = b.call("aten::arange.out", levels.shape[0])
    ends = (0, 255) if bits == 8 and levels.dtype == np.uint8 else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    weight = b.call(_LOOK_UPS[bits], levels, scales, zero_points, *ends, rows, dtype=g.dtype)
    result: Tensor = b.call("aten::linear.out", g, b.transposed(weight))
    return result


@gradient("pteron::packed_linear")
def _packed_linear(b: Backward, call: Call, g: Tensor) -> Gradients:
    weight = call["weight"], call["weight_scales"], call["weight_zero_points"]
    return {"input": _of_input(b, g, *weight, call["bits"]), "bias": g}


@gradient("pteron::dynamic_linear")
def _dynamic_linear(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Its rows are padded, and have the two numbers of a byte in the other order than a look-up has."""

    def rows(name: str, convert: Callable[[Array], Array]) -> Any:
        return call[name] and b.constant(convert(call[name].data).reshape(g.shape[-1], -1))

    levels = rows("weight", lambda data: data.view(np.int8 if call["bits"] == 8 else np.uint8))
    scales, zero_points = (rows(name, lambda data: data.astype(np.float32)) for name in ("scales", "zero_points"))
    padded = _of_input(b, g, levels, scales, zero_points, call["bits"])
    if call["bits"] == 4:
        padded = b.reshape(b.call("aten::flip.out", b.reshape(padded, [-1, 2]), [1]), b.shape(padded))
    return {"input": b.call("aten::slice_copy.Tensor_out", padded, -1, 0, call["depth"]), "bias": g}


@formula(Op("quantized_decomposed::dequantize_per_token", _ROUNDED, ...))
def _rounding(b: Backward, match: Match, g: Tensor) -> Gradients:
    """The scale is chosen for each token so that nothing is clipped, and the gradient passes straight through."""
    return {"x": g}

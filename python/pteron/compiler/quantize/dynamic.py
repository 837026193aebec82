"""Multiply integers where a layer's input is quantized as the method runs.

    scale, zero = choose_qparams(x)
    a = dequantize(quantize(x, scale, zero), scale, zero)       ->      y = dynamic_linear(x, w)
    y = packed_linear(a, w)

The scale may be for each token or for the whole tensor. The levels must be all 256 of a byte.
"""

from functools import partial

import numpy as np

from ...formats import dynamic_weights
from ...formats.dynamic_weights import DYNAMIC_LINEAR, LEAST_EPS, QuantizedRows
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor, tensors_in
from ...ir.matcher import Match, Name, Op, Pattern, Reshaped, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter, constant_data
from ..options import Options

_X, _ZERO, _LOW, _HIGH = Name("x"), Name("zero"), Name("low"), Name("high")
_PER_TOKEN_EPS = float(np.finfo(np.float32).eps)

_Known = dict[tuple[Tensor, ...], dict[str, Operand] | None]


def _rounded(kind: str, choice: Pattern) -> Pattern:
    mapping = Name("scale", choice), _ZERO, _LOW, _HIGH
    levels = Op(f"quantized_decomposed::quantize_per_{kind}", _X, *mapping, ...)
    return Name("rounded", Op(f"quantized_decomposed::dequantize_per_{kind}", levels, *mapping, ...))


_PER_TOKEN = _rounded("token", Op("quantized_decomposed::choose_qparams_per_token_asymmetric", _X, ...))
_PER_TENSOR = _rounded("tensor", Op("quantized_decomposed::choose_qparams", _X, _LOW, _HIGH, Name("eps"), ...))
_LAYER = Op("pteron::packed_linear", Reshaped(_PER_TOKEN | _PER_TENSOR), ...)
_RESHAPED_BACK = Op("executorch_prim::et_view", Reshaped(Name("y", Op("pteron::dynamic_linear", ...))), ...)


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER, partial(_layer, known={})))
    rewrite(graph, (_RESHAPED_BACK, _skip_reshapes))


def _skip_reshapes(match: Match, b: Builder) -> None:
    """The exporter flattens the tokens for a product. With static shapes, other passes see through that."""
    (*leading, _), y = match.shape(match.call("y")["input"]), match.result
    is_local = len(match.graph.writers[y]) == 1 and y not in match.graph.inputs and not y.supplied
    if list(match.shape(y)[:-1]) == leading and is_local and match.is_private():
        b.call_like(match.call("y"), out=y)


def _layer(match: Match, b: Builder, known: _Known) -> None:
    layer, choice, x = match.root, match.call("scale"), match["x"]
    if not (layer.is_fixed and choice.is_fixed and is_float32(x) and is_float32(match["rounded"])):
        return
    is_per_token, levels, depth = match["eps"] is None, (match["low"], match["high"]), layer["input"].shape[1]
    eps = _PER_TOKEN_EPS if is_per_token else float(match["eps"])
    is_byte = levels == (-128, 127) or (levels == (0, 255) and not is_per_token)
    has_rows = x.shape[-1:] == (depth,)  # if that is only a bound, the layer checks it as it runs
    if choice["zero_point_out"] is not match["zero"] or not (is_byte and LEAST_EPS <= eps <= 1):
        return
    if (has_rows or not is_per_token) and (weight := _weight(layer, known)):
        rows = x if has_rows else b.call("aten::view_copy.out", x, [-1, depth])
        y = b.call(DYNAMIC_LINEAR, rows, **weight, bias=layer["bias"], per_token=is_per_token, eps=eps)
        b.call("aten::view_copy.out", y, [-1, y.shape[-1]], out=match.result)


def _weight(layer: Call, known: _Known) -> dict[str, Operand] | None:
    """Layers with one weight share its new form too."""
    given = [layer[name] for name in ("weight", "weight_scales", "weight_zero_points")]
    key, bits = tuple(tensors_in(given)), layer["bits"]
    if any(constant_data(tensor) is None or not tensor.nbytes for tensor in key):
        return None
    levels, scales, zero_points = (tensor and tensor.data for tensor in given)
    if (bits, levels.dtype) not in ((4, np.uint8), (8, np.int8)):
        return None
    if key not in known:
        levels = levels << 4 | levels >> 4 if bits == 4 else levels
        zero_points = None if zero_points is None else zero_points.astype(np.float32)
        rows = QuantizedRows(np.ascontiguousarray(levels), bits, scales.astype(np.float32), zero_points)
        known[key] = dynamic_weights.arguments(rows, levels.shape[1] * 8 // bits)
    return known[key]

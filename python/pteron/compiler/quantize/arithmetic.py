"""Add, subtract and multiply quantized tensors and matrices, rounding as CMSIS-NN and TensorFlow Lite Micro do.

y = quantize(add(dequantize(a), dequantize(b)))     ->      y = quantized_add(a, b)
y = quantize(bmm(dequantize(a), dequantize(b)))     ->      y = int8_matmul(a, permute(b))
"""

import numpy as np

from ...ir.builder import Builder
from ...ir.fixed_point import fits_32_bits, fixed_point
from ...ir.graph import Tensor
from ...ir.matcher import Match, Name, Number, Only, Op, Pattern, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options
from .conversions import dequantized, is_activation, is_int8, limits_of, output_levels, reach, type_of
from .tables import LEVELS, TABLE

_INT8_HEADROOM, _INT16_HEADROOM = 2**20, 2**15  # by which each term of a sum is scaled up
_LARGEST_RATIO = 2**14  # of a product's scale to its result's


def _between_conversions(name: str, *rest: Pattern) -> Pattern:
    return Op("ir::quantize", Only(Name("real", Op(name, dequantized("x"), dequantized("y"), *rest))))


def run(graph: Rewriter, options: Options) -> None:
    rewrite(
        graph,
        (_between_conversions("add", Number("alpha")) | _between_conversions("sub", Number("alpha")), _sum),
        (_between_conversions("mul"), _product),
        (_between_conversions("bmm") | _between_conversions("mm"), _matrix_product),
    )


def _sum(match: Match, b: Builder) -> None:
    if not is_activation(match["x"], match["y"]):
        return
    is_narrow = is_int8(match["x"], match["y"], match.result)
    x, y, result = map(type_of, (match["x"], match["y"], match.result))
    factor = -match["alpha"] if match.call("real").op == "aten::sub.out" else match["alpha"]
    common = 2 * max(x.scale, abs(factor) * y.scale)
    ratio = common / ((_INT8_HEADROOM if is_narrow else _INT16_HEADROOM) * result.scale)
    if not factor or not ratio < 1:
        return
    multiplier, shift = fixed_point(abs(factor) * y.scale / common)
    first = match["x"], x.zero_point, *fixed_point(x.scale / common)
    second = match["y"], y.zero_point, multiplier if factor > 0 else -multiplier, shift
    output = result.zero_point, *fixed_point(ratio), result.low, result.high
    op = "cortex_m::quantized_add.out" if is_narrow else "pteron::int16_add.out"
    b.call(op, *first, *second, *output, out=match.result)


def _ratio(match: Match) -> float:
    return float(type_of(match["x"]).scale * type_of(match["y"]).scale / type_of(match.result).scale)


def _product(match: Match, b: Builder) -> None:
    if is_int8(match["x"], match["y"], match.result):
        _int8_product(match, b)
    elif is_activation(match["x"], match["y"]):
        _int16_product(match, b)


def _int16_product(match: Match, b: Builder) -> None:
    """With zero points, a product may need 33 bits, and then loses its last two."""
    x, y = match["x"], match["y"]
    divisor = 1 if fits_32_bits(reach(x) * reach(y)) else 4
    multiplier, shift = fixed_point(divisor * _ratio(match))
    if fits_32_bits(reach(x) * reach(y) // divisor + 1, shift):
        factors = x, type_of(x).zero_point, y, type_of(y).zero_point, divisor == 4
        b.call("pteron::int16_mul.out", *factors, multiplier, shift, output_levels(match.result), out=match.result)


def _int8_product(match: Match, b: Builder) -> None:
    """The operator has no clamp, so a table follows it where one is needed."""
    x, y = match["x"], match["y"]
    if _ratio(match) >= _LARGEST_RATIO:
        return
    zero_point, low, high = output_levels(match.result)
    is_clamped = (low, high) != limits_of(match.result.dtype)
    factors = x, type_of(x).zero_point, y, type_of(y).zero_point, zero_point, *fixed_point(_ratio(match))
    product = b.call("cortex_m::quantized_mul.out", *factors, out=None if is_clamped else match.result)
    if is_clamped:
        b.call(TABLE, product, b.constant(np.clip(LEVELS, low, high)), out=match.result)


def _matrix_product(match: Match, b: Builder) -> None:
    """The second operand is transposed, so that each sum runs along two rows."""
    x, y = match["x"], match["y"]
    if not is_int8(x, y, match.result):
        return
    multiplier, shift = fixed_point(_ratio(match))
    if 255**2 * x.shape[-1] << max(shift, 0) >= 2**31:
        return
    is_batched = len(x.shape) == 3

    def batched(matrix: Tensor) -> Tensor:
        return matrix if is_batched else b.call("aten::unsqueeze_copy.out", matrix, 0)

    left, rows = batched(x), b.call("aten::permute_copy.out", batched(y), [0, 2, 1])
    scaling = type_of(x).zero_point, type_of(y).zero_point, multiplier, shift, output_levels(match.result)
    product = b.call("pteron::int8_matmul.out", left, rows, True, *scaling, out=match.result if is_batched else None)
    if not is_batched:
        b.call("aten::squeeze_copy.dims_out", product, [0], out=match.result)

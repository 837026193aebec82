"""Change the width or the scale of int16 in integers. A clamp that `hoist` has put in the result's type stays exact.

y = quantize(dequantize(x))             ->      y = int16_requantize(x)
y = quantize(dequantize(x) * 0.125)     ->      y = int16_requantize(x)
"""

from ...ir.builder import Builder
from ...ir.fixed_point import fits_32_bits, fixed_point
from ...ir.graph import Tensor
from ...ir.matcher import Match, Number, Op, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options
from .conversions import INT16, dequantized, is_activation, is_int8, output_levels, quantized_like, reach, type_of

_X = dequantized("x")


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (Op("ir::quantize", _X | _X * Number("factor") | _X / Number("divisor")), _convert))


def _convert(match: Match, b: Builder) -> None:
    """Between two int8 tensors, a table is exact."""
    x, y = match["x"], match.result
    factor, divisor = match.names.get("factor", 1), match.names.get("divisor", 1)
    if is_activation(x) and not is_int8(x, y) and all(1e-30 < number < 1e30 for number in (factor, divisor)):
        requantize(b, x, y, factor / divisor)


def requantize(b: Builder, x: Tensor, y: Tensor, factor: float = 1) -> None:
    """Write `y`, unless its steps are so much finer than those of `x` that 32 bits could overflow."""
    multiplier, shift = fixed_point(factor * type_of(x).scale / type_of(y).scale)
    if fits_32_bits(reach(x), shift):
        b.call("pteron::int16_requantize.out", x, type_of(x).zero_point, multiplier, shift, output_levels(y), out=y)


def widened(b: Builder, x: Tensor) -> Tensor:
    """The same levels as int16, for a kernel that reads no int8."""
    if x.dtype == INT16:
        return x
    wide = quantized_like(x, type_of(x), INT16)
    requantize(b, x, wide)
    return wide

"""Resize quantized images in integers.

y = quantize(upsample_bilinear2d(dequantize(x)))    ->      y = int8_resize_bilinear(x)
"""

from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options
from .conversions import dequantized, is_int8, output_levels, type_of

RESIZE = "pteron::int8_resize_bilinear.out"

_BILINEAR = Op("ir::quantize", Only(Name("real", Op("upsample_bilinear2d", dequantized("x"), ...))))
_PLACE_BITS, _WEIGHT_BITS = 32, 16
_LARGEST_RATIO = 64  # of the input's scale to the output's


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_BILINEAR, _resize))


def rows_read(resize: Call, first: int, end: int) -> tuple[int, int]:
    """The first and the end of the input rows that these output rows read, in a call on whole, static images."""
    height, outputs, aligns = resize["input"].shape[2], resize["output_size"][0], resize["align_corners"]
    step = (resize["steps"] or [0])[0] or ((height - aligns) << _PLACE_BITS) // max(outputs - aligns, 1)
    start = 0 if aligns else step // 2 - 2 ** (_PLACE_BITS - 1)
    top, bottom = (max(start + step * row, 0) >> _PLACE_BITS for row in (first, end - 1))
    return min(top, height - 1), min(bottom + 2, height)


def _resize(match: Match, b: Builder) -> None:
    call, x, y = match.call("real"), match["x"], match.result
    if not is_int8(x, y) or (ratio := type_of(x).scale / type_of(y).scale) > _LARGEST_RATIO:
        return
    factors = call["scale_factors"]
    if factors is None:
        sizes, steps = call["output_size"], []
    elif not x.dynamic:
        sizes, steps = y.shape[2:], [] if call["align_corners"] else _steps(x, y, factors)
    elif all(factor == int(factor) for factor in factors):
        sizes, steps = [_multiplied(b, x, dim, int(factor)) for dim, factor in enumerate(factors, 2)], []
    else:
        return
    scaling = type_of(x).zero_point, round(ratio * 2**_WEIGHT_BITS), output_levels(y)
    b.call(RESIZE, x, sizes, call["align_corners"], steps, *scaling, out=y)


def _steps(x: Tensor, y: Tensor, factors: list[float]) -> list[int]:
    """PyTorch steps by the factor even where it rounds the size down, unless the size then stays the same."""
    axes = zip(x.shape[2:], y.shape[2:], factors, strict=True)
    return [0 if outputs in (size, size * factor) else int(2**_PLACE_BITS / factor) for size, outputs, factor in axes]


def _multiplied(b: Builder, x: Tensor, dim: int, factor: int) -> Operand:
    size = b.size(x, dim)
    return size * factor if isinstance(size, int) else b.call("executorch_prim::mul.Scalar", size, factor)

"""Average quantized images, and take the exponentials of quantized logits from a table.

y = quantize(mean(dequantize(x), [2, 3]))       ->      y = squeeze(int8_avg_pool2d(x, the whole image))
y = softmax(dequantize(x)), quantized or not    ->      y = int8_softmax(x, table)

Where either tensor is int16, so are the kernels, with a change of width before or after them if need be.
"""

import math

import numpy as np

from ...ir.builder import Builder
from ...ir.fixed_point import fits_32_bits, fixed_point
from ...ir.graph import Call, Operand, Tensor
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter
from ..options import Options
from .conversions import INT16, dequantized, is_activation, is_int8, output_levels, quantized_like, reach, type_of
from .interpolation import fitted
from .requantize import requantize, widened

_X = dequantized("x")
_AVERAGE = Op("avg_pool2d", _X, ...) | Op("_adaptive_avg_pool2d", _X, ...) | Op("mean", _X, ...)
_SOFTMAX = Op("_softmax", _X, Name("dim"), False)
_MOST_PIXELS = 2**23  # whose sum fits in 32 bits

_SHARES = Quantization(2**-15, 0, 0, 2**15 - 1)  # what the int16 softmax gives, and what its tables hold
_EXPONENT_STEP = 12 / 2**16  # exp(-12) rounds to 0 shares
_LONGEST_SOFTMAX = 2**16


def run(graph: Rewriter, options: Options) -> None:
    averages = Op("ir::quantize", Only(Name("real", _AVERAGE)))
    softmaxes = Op("ir::quantize", Only(_SOFTMAX)) | _SOFTMAX
    rewrite(graph, (averages, _average), (softmaxes, _softmax), backwards=True)


def _softmax(match: Match, b: Builder) -> None:
    x, y = match["x"], match.result
    if is_int8(x) and (is_int8(y) or not y.quantization):
        powers = b.constant(np.exp(-type_of(x).scale * np.arange(256)), np.float32)
        output = (1 / y.quantization.scale, output_levels(y)) if y.quantization else (1.0, None)
        b.call("pteron::int8_softmax.out", x, match["dim"], powers, *output, out=y)
    elif is_activation(x, y):
        _int16_softmax(b, x, match["dim"], y)


def _int16_softmax(b: Builder, x: Tensor, dim: int, y: Tensor) -> None:
    multiplier, shift = fixed_point(type_of(x).scale / _EXPONENT_STEP)
    if not x.shape or x.shape[dim] > _LONGEST_SOFTMAX or not fits_32_bits(2**16 - 1, shift):
        return
    places = np.arange(2**16)
    functions = np.exp((places - places[-1]) * _EXPONENT_STEP), 1 / (1 + places / 2**16)
    tables = [b.constant(fitted(function / _SHARES.scale, 512, _SHARES)) for function in functions]
    shares = y if y.dtype == INT16 and _SHARES.implies(type_of(y)) else quantized_like(y, _SHARES, INT16)
    b.call("pteron::int16_softmax.out", widened(b, x), dim, multiplier, shift, *tables, out=shares)
    if shares is not y:
        requantize(b, shares, y)


def _average(match: Match, b: Builder) -> None:
    call, x, y = match.call("real"), match["x"], match.result
    if not (is_activation(x) and call.is_fixed and len(x.shape) in (3, 4)) or math.prod(x.shape[-2:]) >= _MOST_PIXELS:
        return
    windows = _windows(call, [size.number for size in match.shape(x)[-2:]])
    if not windows:
        return
    dropped = [dim % len(x.shape) for dim in call["dim"]] if len(y.shape) < len(x.shape) else []
    shape = tuple(1 if dim in dropped else size for dim, size in enumerate(x.shape))
    pooled = Tensor(y.dtype, shape, dynamic=y.dynamic, quantization=type_of(y)) if dropped else y
    if is_int8(x, y):
        scaling = type_of(x).zero_point, type_of(x).scale / type_of(y).scale, output_levels(y)
        b.call("pteron::int8_avg_pool2d.out", x, *windows, *scaling, out=pooled)
    else:
        _int16_average(b, x, windows, pooled)
    if dropped and b.nodes:
        b.call("aten::squeeze_copy.dims_out", pooled, dropped, out=y)


def _int16_average(b: Builder, x: Tensor, windows: list[Operand], y: Tensor) -> None:
    """The kernel rescales each sum before it divides. If that could overflow, the scale takes over the division."""
    kernel, stride, padding, ceil_mode, counts_padding, divisor = windows
    taps = kernel[0] * kernel[-1] if kernel else math.prod(x.shape[-2:])
    ratio = type_of(x).scale / type_of(y).scale
    has_one_divisor = not (ceil_mode or any(padding) or x.dynamic or divisor)
    if has_one_divisor and not fits_32_bits(reach(x) * taps, fixed_point(ratio)[1]):
        ratio, divisor = ratio / taps, 1
    multiplier, shift = fixed_point(ratio)
    if not fits_32_bits(reach(x) * taps, shift) or (divisor or 1) < 0:
        return
    wide = y if y.dtype == INT16 else quantized_like(y, type_of(y), INT16)
    geometry = kernel, stride, padding, ceil_mode, counts_padding, divisor
    scaling = type_of(x).zero_point, multiplier, shift, output_levels(y)
    b.call("pteron::int16_avg_pool2d.out", widened(b, x), *geometry, *scaling, out=wide)
    if wide is not y:
        requantize(b, wide, y)


def _windows(call: Call, sizes: list[int | None]) -> list[Operand]:
    """The arguments of `avg_pool2d` that follow its input, if it can do the call's work."""
    if call.has("window"):
        return call.inputs[1:]
    if call.has("reduction"):
        rank = len(call["self"].shape)
        dims = {dim % rank - rank for dim in call.named.get("dim") or [0]}
        if dims == {-2, -1}:  # the whole image, whose size need not be known
            return [[], [], [0, 0], False, True, None]
        kernel = [size if dim in dims else 1 for dim, size in zip((-2, -1), sizes, strict=True) if dims <= {-2, -1}]
    else:
        pairs = zip(sizes, call["output_size"], strict=True)
        kernel = [size // count for size, count in pairs if size and count and size % count == 0]
    return [kernel, kernel, [0, 0], False, True, None] if len(kernel) == 2 and all(kernel) else []

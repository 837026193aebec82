"""Average quantized images, and take the exponentials of quantized logits from a table.

y = quantize(mean(dequantize(x), [2, 3]))       ->      y = squeeze(int8_avg_pool2d(x, the whole image))
y = softmax(dequantize(x)), quantized or not    ->      y = int8_softmax(x, table)
"""

import math

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options
from .conversions import dequantized, is_int8, output_levels, type_of

_X = dequantized("x")
_AVERAGE = Op("avg_pool2d", _X, ...) | Op("_adaptive_avg_pool2d", _X, ...) | Op("mean", _X, ...)
_SOFTMAX = Op("_softmax", _X, Name("dim"), False)
_MOST_PIXELS = 2**23  # whose sum fits in 32 bits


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


def _average(match: Match, b: Builder) -> None:
    call, x, y = match.call("real"), match["x"], match.result
    if not (is_int8(x, y) and call.is_fixed and len(x.shape) in (3, 4)) or math.prod(x.shape[-2:]) >= _MOST_PIXELS:
        return
    windows = _windows(call, [size.number for size in match.shape(x)[-2:]])
    if not windows:
        return
    dropped = [dim % len(x.shape) for dim in call["dim"]] if len(y.shape) < len(x.shape) else []
    shape = tuple(1 if dim in dropped else size for dim, size in enumerate(x.shape))
    pooled = Tensor(y.dtype, shape, dynamic=y.dynamic) if dropped else y
    scaling = type_of(x).zero_point, type_of(x).scale / type_of(y).scale, output_levels(y)
    b.call("pteron::int8_avg_pool2d.out", x, *windows, *scaling, out=pooled)
    if dropped:
        b.call("aten::squeeze_copy.dims_out", pooled, dropped, out=y)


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

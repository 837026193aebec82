"""On a host, run a pointwise convolution before the enlarging of its input, where it has fewer pixels.

    a = upsample(x)                             a = upsample(ir::convolution(x, first columns of w))
    y = ir::convolution(cat([a, z]), w)  ->     y = ir::convolution(z, other columns of w, residual=a)

Enlarging mixes pixels and the layer mixes channels, so their order does not matter. Feature pyramids and the heads of
segmentation networks are made this way.
"""

import math
from functools import reduce
from itertools import accumulate, pairwise

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter
from ..options import Options

_BILINEAR, _CAT = "aten::upsample_bilinear2d.vec_out", "aten::cat.out"
_ENLARGING = (_BILINEAR, "aten::upsample_nearest2d.vec_out")
_POINTWISE = {"kernel_size": [1, 1], "stride": [1, 1], "padding": [0] * 4, "groups": 1, "output_padding": None}
_LEAST_SAVING = 24  # multiply-accumulates for each output, which pay for enlarging and adding it


def run(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches:
        rewrite(graph, (Op("upsample_bilinear2d", Name("x"), ...), _drop_if_idle))
        rewrite(graph, (Op("ir::convolution", Name("x"), ...), _move))


def _drop_if_idle(match: Match, b: Builder) -> None:
    if is_float32(match["x"]) and match.shape(match["x"]) == match.shape(match.result):
        b.call("aten::clone.out", match["x"], out=match.result)


def _move(match: Match, b: Builder) -> None:
    layer, graph, parts = match.root, match.graph, [match["x"]]
    if layer["residual"] or any(layer[name] != value for name, value in _POINTWISE.items()):
        return
    join = graph.feeder(layer, match["x"], _CAT)
    if join and join["dim"] in (1, -3) and all(len(x.shape) == 4 and is_float32(x) for x in join["tensors"]):
        parts = join["tensors"]
    reader = layer if parts[0] is match["x"] else join
    assert reader
    terms, kept, columns = [], [], []
    for part, (first, end) in zip(parts, pairwise([0, *accumulate(x.shape[1] for x in parts)]), strict=True):
        weight = layer["weight"].data[:, first:end]
        resize = graph.feeder(reader, part, *_ENLARGING, until=layer)
        if resize and _saving(resize) >= _LEAST_SAVING:
            terms.append((resize, weight))
        else:
            kept.append(part)
            columns.append(weight)
    if not terms or len({match.shape(resize.result)[2:] for resize, _ in terms}) > 1:  # a sum might broadcast them
        return
    # The weights of each enlarged pixel add up to 1, so the bias can go first too.
    biases = [None if kept else layer["bias"]] + [None] * (len(terms) - 1)
    enlarged = [_enlarged(b, layer, *term, bias) for term, bias in zip(terms, biases, strict=True)]
    total = reduce(lambda one, other: b.call("aten::add.out", one, other), enlarged)
    if kept:
        rest = kept[0] if len(kept) == 1 else b.call(_CAT, kept, 1)
        weight = b.constant(np.concatenate(columns, axis=1))
        b.call_like(layer, input=rest, weight=weight, residual=total)
    else:
        b.call("aten::clone.out", total, out=match.result)


def _saving(resize: Call) -> float:
    before, after = (math.prod(x.shape[2:]) for x in (resize["input"], resize.result))
    return float(resize.result.shape[1] * (1 - before / after))


def _enlarged(b: Builder, layer: Call, resize: Call, weight: Array, bias: Operand) -> Tensor:
    small = b.call_like(layer, input=resize["input"], weight=b.constant(weight), bias=bias, out=None)
    result: Tensor = b.call_like(resize, input=small, out=None)
    return result

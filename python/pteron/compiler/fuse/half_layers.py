"""On a host, compute each float16 or bfloat16 layer in float32. Its weights stay 16 bits wide.

                                        a = _to_copy(x, float32)
    y = addmm(bias, x, w)       ->      b = ir::linear(a, transposed w, bias as float32)
                                        y = _to_copy(b, float16)

The sums are rounded once, as in PyTorch. A convolution that fills too little of a tile gets float32 weights instead.
`half_regions` then takes out most of the conversions.
"""

from functools import partial

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Operand, Tensor
from ...ir.inference import windows_of
from ...ir.matcher import Match, rewrite
from ...ir.rewriter import Rewriter, constant_data, new_constant
from ..layers import CONVOLUTION, LINEAR, PLAIN_CONVOLUTION, PRODUCT, channels_of, window_arguments
from ..options import Options
from . import linears

_CAST = "aten::_to_copy.out"


def run(graph: Rewriter, options: Options) -> None:
    calls = graph.calls(*PRODUCT.ops, *PLAIN_CONVOLUTION.ops, "aten::bmm.out")
    if any(linears.can_widen(call.result, options) for call in calls):
        linears.run(graph, options)
        products(graph, options)
        rewrite(graph, (PLAIN_CONVOLUTION, partial(_convolution, options=options)))


def products(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (PRODUCT, partial(_linear, options=options)))


def float32_like(tensor: Tensor) -> Tensor:
    return Tensor(np.dtype(np.float32), tensor.shape, tensor.order, tensor.dynamic)


def widened(b: Builder, tensor: Tensor) -> Tensor:
    if (data := constant_data(tensor)) is not None:
        return new_constant(data.astype(np.float32), tensor.order)
    wide: Tensor = b.call(_CAST, tensor, out=float32_like(tensor))
    return wide


def _linear(match: Match, b: Builder, options: Options) -> None:
    matrix, bias = constant_data(match["weight"]), match["bias"]
    is_plain = matrix is not None and matrix.ndim == 2 and matrix.size and not (bias and bias.dynamic)
    if matrix is not None and is_plain and linears.can_widen(match.result, options):
        weight = b.constant(matrix.T if channels_of(match.root).in_weight else matrix)
        _between_casts(match, b, LINEAR, weight=weight)


def _convolution(match: Match, b: Builder, options: Options) -> None:
    call, weight = match.root, constant_data(match["weight"])
    if weight is None or not linears.can_widen(match.result, options):
        return
    is_layer = weight.ndim <= 4 and call.is_fixed and not call["transposed"] and weight.size and call["input"].nbytes
    if is_layer and len(weight) // call["groups"] >= options.processor.lanes and np.isfinite(weight).all():
        windows = window_arguments(windows_of(call))
        _between_casts(match, b, CONVOLUTION, weight=match["weight"], **windows, groups=call["groups"])
    else:
        others = {name: x for name, x in call.named.items() if name not in ("input", "bias", "out")}
        _between_casts(match, b, call.op, **others | {"weight": widened(b, match["weight"])})


def _between_casts(match: Match, b: Builder, op: str, **arguments: Operand) -> None:
    x, bias = widened(b, match["input"]), match["bias"] and widened(b, match["bias"])
    b.call(_CAST, b.call(op, input=x, bias=bias, **arguments, out=float32_like(match.result)), out=match.result)

"""Make a layer of each float32 matrix product, and 1-D or 2-D convolution, whose weights are constant.

    y = addmm(bias, x, w)               ->      y = ir::linear(x, transposed w, bias)
    y = convolution(x, w, bias)         ->      y = ir::convolution(x, w, bias)

A host also makes layers of transposed convolutions.

A layer skips its padding, where PyTorch multiplies it. So a convolution with weights that are not finite stays.
"""

import math
from functools import partial

import numpy as np

from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor, reads, tensors_in
from ...ir.inference import windows_of
from ...ir.matcher import Match, rewrite
from ...ir.operands import is_float32, is_plain
from ...ir.rewriter import Rewriter, constant_data
from ...ir.windows import per_axis
from ..layers import (
    CONVOLUTION,
    LINEAR,
    PLAIN_CONVOLUTION,
    PRODUCT,
    channels_of,
    is_depthwise,
    per_channel,
    window_arguments,
)
from ..options import Options
from ..targets import Target
from .fold_scale import memory_of

_FOLD = 4  # terms that share a vector, where it has room for that
_LONG_PLANE = 64  # pixels, from which the plain kernel's vectors are well filled


def products(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (PRODUCT, _linear))


def forward_products(graph: Rewriter, options: Options) -> None:
    """A gradient's product with the transpose of a layer's weight stays plain, so that the two can share it."""
    packed = {memory_of(call["weight"]) for call in graph.calls("pteron::fused_linear.out")}
    seen: set[tuple[object, ...]] = set()

    def linear(match: Match, b: Builder) -> None:
        if (matrix := constant_data(match["weight"])) is not None and memory_of(match["weight"]) not in packed:
            rows = matrix.T if channels_of(match.root).in_weight else matrix
            if (rows.ctypes.data, rows.T.shape, rows.T.strides) not in seen:
                seen.add((rows.ctypes.data, rows.shape, rows.strides))
                _linear(match, b)

    rewrite(graph, (PRODUCT, linear))


def convolutions(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (PLAIN_CONVOLUTION, partial(_convolution, target=options.processor)))


def transposed_convolutions(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches:
        rewrite(graph, (PLAIN_CONVOLUTION, _transposed_convolution))


def _linear(match: Match, b: Builder) -> None:
    matrix, addend, y = constant_data(match["weight"]), match["bias"], match.result
    if matrix is None or matrix.ndim != 2 or not matrix.size or not is_float32(y):
        return
    weight = b.constant(matrix.T if channels_of(match.root).in_weight else matrix)
    if addend is None or is_plain(addend, shape=y.shape[-1:]):
        b.call(LINEAR, match["input"], weight, addend, out=y)
    elif (bias := per_channel(addend, y, -1)) is not None:
        b.call(LINEAR, match["input"], weight, b.constant(bias), out=y)
    elif is_plain(addend, y, shape=y.shape):
        b.call(LINEAR, match["input"], weight, None, residual=addend, out=y)


def can_be_layer(convolution: Call) -> bool:
    x, weight = convolution["input"], constant_data(convolution["weight"])
    if weight is None or weight.ndim > 4 or not convolution.is_fixed or not is_float32(x):
        return False
    return bool(weight.size and x.nbytes and np.isfinite(weight).all())


def _transposed_convolution(match: Match, b: Builder) -> None:
    """The kernel runs it as ordinary convolutions, which each need a tap."""
    call = match.root
    if not (call["transposed"] and can_be_layer(call)):
        return
    windows, groups, weight = windows_of(call), call["groups"], call["weight"].data
    extras = per_axis(call["output_padding"], len(windows), "output_padding", 0)
    if any(
        each.dilation > 1 or each.stride > each.kernel or extra >= each.stride
        for each, extra in zip(windows, extras, strict=True)
    ):
        return
    by_group = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    plain = b.constant(by_group.reshape(-1, *by_group.shape[2:]))
    arguments: dict[str, Operand] = window_arguments(windows) | {"groups": groups, "output_padding": extras}
    b.call(CONVOLUTION, call["input"], plain, call["bias"], **arguments, out=match.result)


def _convolution(match: Match, b: Builder, target: Target) -> None:
    call, x = match.root, match["input"]
    if call["transposed"] or not can_be_layer(call):
        return
    if target.has_caches and (is_narrow(call, target) or _is_product_of_planes(match.graph, call)):
        return
    windows = window_arguments(windows_of(call))
    b.call(CONVOLUTION, x, match["weight"], match["bias"], **windows, groups=call["groups"], out=match.result)


def is_narrow(call: Call, target: Target) -> bool:
    """Whether so few channels share an input that the plain kernel, whose vectors run along the pixels, is faster."""
    (features, depth), groups = call["weight"].shape[:2], int(call["groups"])
    if is_depthwise(call):
        return bool(4 * features < target.lanes)
    if target.lanes > _FOLD and depth % _FOLD == 0:  # the tiles for few channels are faster still
        return False
    return bool(4 * (features // groups) <= target.lanes)


def _is_product_of_planes(graph: Rewriter, call: Call) -> bool:
    """A pointwise layer gains too little from packing to pay for a copy to channels-last and another back."""
    x, y = call["input"], call["out"]
    is_pointwise = call["groups"] == 1 and set(call["weight"].shape[2:]) == {1}
    is_long = x.shape[2:] == y.shape[2:] and math.prod(x.shape[2:]) >= _LONG_PLANE
    return is_pointwise and is_long and x.is_row_major and _is_given(graph, x) and _is_returned(graph, y)


def _is_given(graph: Rewriter, image: Tensor) -> bool:
    """Whether it lies as the caller's input does, since at most elementwise calls come between."""
    while (call := graph.producer(image)) and call.has("elementwise") and tensors_in(reads(call)):
        image = max(tensors_in(reads(call)), key=lambda tensor: tensor.nbytes)
    return graph.root(image)[0] in graph.inputs


def _is_returned(graph: Rewriter, image: Tensor) -> bool:
    while isinstance(user := graph.sole_user(image), Call) and user.has("elementwise") and graph.producer(user.result):
        image = user.result
    return image in graph.outputs

"""Gradients of convolutions, pooling and resizing."""

from collections.abc import Callable

import numpy as np

from .....ir.graph import Call, Operand, Tensor
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term

_CONVOLVED = ("input", "weight", "bias")


@gradient("aten::convolution")
def _convolution(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, weight, bias, *geometry = call.inputs
    arguments = g, x, weight, bias.shape if bias else None, *geometry, b.mask(call, *_CONVOLVED)
    like_weight = Tensor(weight.dtype, weight.shape, weight.order) if b.wants(weight) and not weight.dynamic else None
    results = b.call("aten::convolution_backward.out", *arguments, order=x.order, out1=like_weight)
    return dict(zip(_CONVOLVED, results, strict=True))


@gradient("aten::avg_pool2d")
def _avg_pool(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call("aten::avg_pool2d_backward.grad_input", g, *call.inputs)}


@gradient("aten::_adaptive_avg_pool2d")
def _adaptive_avg_pool(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call("aten::_adaptive_avg_pool2d_backward.out", g, call["self"])}


@gradient("aten::max_pool2d_with_indices")
def _max_pool(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": b.call("aten::max_pool2d_with_indices_backward.grad_input", g, *call.inputs, call["indices"])}


@gradient("aten::adaptive_max_pool2d", "aten::adaptive_max_pool3d", "aten::max_pool3d_with_indices")
def _other_max_pool(b: Backward, call: Call, g: Tensor) -> Gradients:
    """An index counts the positions of one channel."""
    x, rank = call["self"], len(g.shape)
    pooled = range(rank - call.operator.arguments[1].length, rank)

    def flat(tensor: Tensor) -> Tensor:
        return b.reshape(tensor, [*b.shape(tensor)[: pooled.start], b.count(tensor, pooled)])

    sums = b.call("aten::scatter_add.out", flat(b.zeros_like(x)), -1, flat(call["indices"]), flat(g))
    return {"self": b.reshape(sums, b.shape(x))}


@gradient("aten::upsample_nearest2d", "aten::upsample_bilinear2d", "aten::_upsample_bilinear2d_aa")
def _resize(b: Backward, call: Call, g: Tensor) -> Gradients:
    name, x = call.operator.arguments[0].name, call.args[0]
    if call.has("moves") and (factors := _whole_factors(b, call)):
        return {name: b.call("aten::avg_pool2d.out", g, factors, factors, divisor_override=1)}
    others = {"output_size": 1, "scale_factors": 1.0}
    return {name: _through_each_axis(b, x, g, 2, lambda axis: _for_one_axis(call, axis, others))}


def _whole_factors(b: Backward, call: Call) -> list[int] | None:
    """By how much the height and the width grow, if each pixel just becomes a block."""
    before, after = b.known.shape(call["input"])[2:], b.known.shape(call.result)[2:]
    if call["scale_factors"]:
        factors = call["scale_factors"]
    elif all(isinstance(size, int) for size in (*before, *after)):
        factors = np.divide(call.result.shape[2:], call["input"].shape[2:])
    else:
        return None
    return [int(factor) for factor in factors] if all(factor % 1 == 0 for factor in factors) else None


@gradient("aten::avg_pool3d", "aten::_adaptive_avg_pool3d")
def _avg_pool3d(b: Backward, call: Call, g: Tensor) -> Gradients:
    others = {"output_size": 1, "kernel_size": 1, "stride": 1, "padding": 0}

    def along(axis: int) -> Call:
        pool = _for_one_axis(call, axis, others)
        if axis and pool.named.get("divisor_override"):
            pool["divisor_override"] = 1
        return pool

    return {"self": _through_each_axis(b, call["self"], g, 3, along)}


def _for_one_axis(call: Call, axis: int, others: dict[str, Operand]) -> Call:
    """The call as it works along one axis, for an image whose other axes have the size 1.

    `others` has the value that leaves such an axis alone, for each argument that has one item for each axis.
    """
    single = Call(call.op, list(call.args))
    for name, neutral in others.items():
        if items := call.named.get(name):
            single[name] = [item if at == axis else neutral for at, item in enumerate(items)]
    return single


def _through_each_axis(b: Backward, x: Tensor, g: Tensor, axes: int, along: Callable[[int], Call]) -> Tensor:
    """For a linear operator that treats each of the last axes by itself. Given an identity, it gives its own matrix."""
    rank = len(x.shape)
    for axis, dim in enumerate(range(rank - axes, rank)):
        size, single = b.size(x, dim), along(axis)
        places = Term(b, b.call("aten::arange.out", size, dtype=np.int32))
        identity = b.cast(places.call("aten::unsqueeze_copy.out", 1).compare("eq", places).tensor, g.dtype)
        images = b.reshape(identity, [1, size, *(size if each == axis else 1 for each in range(axes))])
        matrix = b.reshape(b.call(single.op, images, *single.inputs[1:]), [size, b.size(g, dim)])
        swap = [*range(rank)]
        swap[dim], swap[-1] = swap[-1], swap[dim]
        g = b.permute(b.call("aten::linear.out", b.permute(g, swap), matrix), swap)
    return g

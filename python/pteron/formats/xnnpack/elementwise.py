"""The nodes that work on each element, or on each row, by itself."""

import math
from collections.abc import Callable
from functools import partial

from ...ir.graph import Operand, Tensor
from ..frames import NHWC, Held, frame_of, plain
from ..tables import Table
from .emitter import Emitter, Rule

Formula = Callable[..., Tensor]


def _operand(emit: Emitter, x: Held, frame: Held) -> Tensor:
    """In an image's frame, an operand of lower rank is a constant or a single number."""
    if frame.is_image and len(x.axes) < len(NHWC) and math.prod(x.shape) > 1:
        x = plain(emit.reshape(emit.real(x), (1, 1, 1, *x.shape)[-4:]))
    return emit.real(x, frame.axes if len(x.axes) == len(frame.axes) else None)


def _binary(formula: Formula, emit: Emitter, node: Table) -> Held:
    operands = emit[node.left], emit[node.right]
    frame = frame_of(*operands)
    x, y = (_operand(emit, each, frame) for each in operands)
    dtype = (y if x.constant else x).dtype
    return frame._replace(tensor=formula(emit, emit.cast(x, dtype), emit.cast(y, dtype)))


def _unary(formula: Formula, emit: Emitter, node: Table) -> Held:
    frame = frame_of(emit[node.input])
    return frame._replace(tensor=formula(emit, emit.floats(emit[node.input], frame.axes), node))


def _operator(op: str, *args: Operand) -> Formula:
    return lambda emit, x, node: emit.apply(op, x, *args)


def _combining(op: str) -> Formula:
    return lambda emit, x, y: emit.apply(op, x, y)


def _sloped(op: str) -> Formula:
    return lambda emit, x, node: emit.apply(op, x, node.slope)


def _hardswish(emit: Emitter, x: Tensor, node: Table) -> Tensor:
    gate = emit.apply("clamp.out", emit.apply("add.Scalar_out", x, 3), 0, 6)
    return emit.apply("div.Scalar_out", emit.apply("mul.out", x, gate), 6)


def _prelu(emit: Emitter, x: Tensor, slopes: Tensor) -> Tensor:
    is_positive = emit.apply("gt.Scalar_out", x, 0)
    scaled = emit.apply("mul.out", slopes, x)
    return emit.apply("where.self_out", is_positive, x, scaled)


def _softmax(emit: Emitter, node: Table) -> Held:
    return plain(emit.apply("_softmax.out", emit.floats(emit[node.input]), -1, False))


def _same(emit: Emitter, node: Table) -> Held:
    """Storing the result converts and clamps it."""
    return emit[node.input]


_UNARY: dict[str, Formula] = {
    "Abs": _operator("abs.out"),
    "Ceiling": _operator("ceil.out"),
    "Cos": _operator("cos.out"),
    "ELU": _sloped("elu.out"),
    "Exp": _operator("exp.out"),
    "Floor": _operator("floor.out"),
    "Gelu": _operator("gelu.out"),
    "Hardswish": _hardswish,
    "LeakyReLU": _sloped("leaky_relu.out"),
    "Log": _operator("log.out"),
    "Negate": _operator("neg.out"),
    "ReciprocalSquareRoot": _operator("rsqrt.out"),
    "Sigmoid": _operator("sigmoid.out"),
    "Sin": _operator("sin.out"),
    "Square": _operator("pow.Tensor_Scalar_out", 2),
    "SquareRoot": _operator("sqrt.out"),
    "Tanh": _operator("tanh.out"),
}
_BINARY: dict[str, Formula] = {
    "Add": _combining("add.out"),
    "Div": _combining("div.out"),
    "Maximum": _combining("maximum.out"),
    "Minimum": _combining("minimum.out"),
    "Multiply": _combining("mul.out"),
    "PReLU": _prelu,
    "Subtract": _combining("sub.out"),
}

RULES: dict[str, Rule] = {
    **{name: Rule(partial(_unary, formula)) for name, formula in _UNARY.items()},
    **{name: Rule(partial(_binary, formula)) for name, formula in _BINARY.items()},
    **dict.fromkeys(("Clamp", "Convert", "Copy"), Rule(_same)),
    "Softmax": Rule(_softmax),
}

"""The operators that work on each element by itself, on the numbers that their operands stand for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...ir.graph import Operand, Tensor
from ..frames import Held, frame_of, plain
from .emitter import Emitter, Operation, Rule, type_of

Formula = Callable[..., Tensor]  # of an emitter, and then a tensor for each operand


def _elementwise(formula: Formula, count: int, emit: Emitter, op: Operation) -> Held:
    frame, operands = emit.framed(*(op[position] for position in range(count or len(op.operands))))
    return frame._replace(tensor=formula(emit, *(emit.real(x, x.axes) for x in operands)))


def _operator(name: str, *arguments: Operand) -> Formula:
    return lambda emit, *operands: emit.apply(name, *operands, *arguments)


def _unary(name: str, *arguments: Operand) -> Rule:
    return partial(_elementwise, _operator(name, *arguments), 1)


def _binary(name: str, *arguments: Operand) -> Rule:
    return partial(_elementwise, _operator(name, *arguments), 2)


def activated(emit: Emitter, op: Operation, y: Held) -> Held:
    """With the operator's fused activation."""
    if y.tensor.dtype.kind == "f" or not op.options.activation:
        return emit.clamped(y, *op.bounds)
    bounds = [None if np.isinf(bound) else int(bound) for bound in op.bounds]
    return y._replace(tensor=emit.apply("clamp.out", y.tensor, *bounds))


def _fused(formula: Formula) -> Rule:
    return lambda emit, op: activated(emit, op, _elementwise(formula, 2, emit, op))


def _divide(emit: Emitter, x: Tensor, y: Tensor) -> Tensor:
    return emit.apply("div.out", x, y) if x.dtype.kind == "f" else emit.apply("div.out_mode", x, y, "trunc")


def _floor_divide(emit: Emitter, x: Tensor, y: Tensor) -> Tensor:
    """The floor of the rounded quotient, where PyTorch takes that of the exact one."""
    if x.dtype.kind != "f":
        return emit.apply("floor_divide.out", x, y)
    return emit.apply("floor.out", emit.apply("div.out", x, y))


def _square(emit: Emitter, x: Tensor) -> Tensor:
    return emit.apply("mul.out", x, x)


def _squared_difference(emit: Emitter, x: Tensor, y: Tensor) -> Tensor:
    return _square(emit, emit.apply("sub.out", x, y))


def _total(emit: Emitter, first: Tensor, *others: Tensor) -> Tensor:
    for other in others:
        first = emit.apply("add.out", first, other)
    return first


def _hard_swish(emit: Emitter, x: Tensor) -> Tensor:
    gate = emit.apply("clamp.out", emit.apply("add.Scalar_out", x, 3), 0, 6)
    return emit.apply("div.Scalar_out", emit.apply("mul.out", x, gate), 6)


def _prelu(emit: Emitter, x: Tensor, slopes: Tensor) -> Tensor:
    return emit.apply("where.self_out", emit.apply("ge.Scalar_out", x, 0), x, emit.apply("mul.out", x, slopes))


def _leaky_relu(emit: Emitter, op: Operation) -> Held:
    return _elementwise(_operator("leaky_relu.out", op.options.factor), 1, emit, op)


def _gelu(emit: Emitter, op: Operation) -> Held:
    return _elementwise(_operator("gelu.out", "tanh" if op.options.is_set else "none"), 1, emit, op)


def _on_stored(name: str, count: int, emit: Emitter, op: Operation) -> Held:
    """It chooses among its operands, whose scales the converter has made equal."""
    frame, operands = emit.framed(*(op[position] for position in range(count)))
    tensors = [x.tensor for x in operands]
    is_int8 = all(x.dtype == np.int8 for x in tensors)
    return frame._replace(tensor=emit.apply(f"cortex_m::{name}" if is_int8 else name, *tensors))


def _cast(emit: Emitter, op: Operation) -> Held:
    frame = frame_of(op[0])
    return frame._replace(tensor=emit.cast(emit.stored(op[0], frame.axes), op.result.dtype))


def _convert(emit: Emitter, op: Operation) -> Held:
    """A quantized matrix stays small, for a layer that can read it so. Any other constant becomes floats now."""
    frame = frame_of(op[0])
    if op.name == "QUANTIZE":
        type_of(op.result)
    if op[0].tensor.constant and len(frame.axes) != 2:
        return plain(emit.numbers(op[0]))
    return frame._replace(tensor=emit.cast(emit.floats(op[0], frame.axes), np.dtype(np.float32)))


def _zeros_like(emit: Emitter, op: Operation) -> Held:
    return plain(emit.apply("full.out", op[0].shape, 0, dtype=op.result.dtype))


RULES: dict[str, Rule] = {
    **{name.upper(): _unary(f"{name}.out") for name in ("abs", "ceil", "cos", "elu", "exp", "floor", "log", "neg")},
    **{
        name.upper(): _unary(f"{name}.out") for name in ("logical_not", "relu", "round", "rsqrt", "sin", "sqrt", "tanh")
    },
    "ADD": _fused(_operator("add.out")),
    "ADD_N": partial(_elementwise, _total, 0),
    "CAST": _cast,
    "DEQUANTIZE": _convert,
    "DIV": _fused(_divide),
    "EQUAL": _binary("eq.Tensor_out"),
    "FLOOR_DIV": partial(_elementwise, _floor_divide, 2),
    "FLOOR_MOD": _binary("remainder.Tensor_out"),
    "GELU": _gelu,
    "GREATER": _binary("gt.Tensor_out"),
    "GREATER_EQUAL": _binary("ge.Tensor_out"),
    "HARD_SWISH": partial(_elementwise, _hard_swish, 1),
    "LEAKY_RELU": _leaky_relu,
    "LESS": _binary("lt.Tensor_out"),
    "LESS_EQUAL": _binary("le.Tensor_out"),
    "LOGICAL_AND": _binary("logical_and.out"),
    "LOGICAL_OR": _binary("logical_or.out"),
    "LOGISTIC": _unary("sigmoid.out"),
    "MAXIMUM": partial(_on_stored, "maximum.out", 2),
    "MINIMUM": partial(_on_stored, "minimum.out", 2),
    "MUL": _fused(_operator("mul.out")),
    "NOT_EQUAL": _binary("ne.Tensor_out"),
    "POW": _binary("pow.Tensor_Tensor_out"),
    "PRELU": partial(_elementwise, _prelu, 2),
    "QUANTIZE": _convert,
    "RELU6": _unary("hardtanh.out", 0, 6),
    "RELU_0_TO_1": _unary("hardtanh.out", 0, 1),
    "RELU_N1_TO_1": _unary("hardtanh.out", -1, 1),
    "SELECT_V2": partial(_on_stored, "where.self_out", 3),
    "SQUARE": partial(_elementwise, _square, 1),
    "SQUARED_DIFFERENCE": partial(_elementwise, _squared_difference, 2),
    "SUB": _fused(_operator("sub.out")),
    "ZEROS_LIKE": _zeros_like,
}

"""Sums, products and comparisons of int8 and int16 tensors, with TensorFlow Lite Micro's bytes."""

from functools import partial
from typing import Any

import numpy as np

from ...dtypes import Array, DType
from ...ir.graph import Tensor
from ..frames import Held
from .emitter import INT8, INT16, Emitter, IntegerRule, Operation, output_levels, type_of
from .rounding import LEVELS, multiplier_of, scaled_by

_ALL_INT16S = [0, -(2**15), 2**15 - 1]
_COMPARISONS = {
    "EQUAL": "eq",
    "NOT_EQUAL": "ne",
    "LESS": "lt",
    "LESS_EQUAL": "le",
    "GREATER": "gt",
    "GREATER_EQUAL": "ge",
}


def _sum(emit: Emitter, op: Operation) -> Held | None:
    """Each term is scaled up by the headroom, and then to twice the larger scale."""
    if not op.is_integer(0, 1):
        return None
    first, second, result = (type_of(each).scale for each in (op[0], op[1], op.result))
    name, headroom = ("cortex_m::quantized_add", 2**20) if op.result.dtype == INT8 else ("pteron::int16_add", 2**15)
    common = 2 * max(first, second)
    ratio = common / (headroom * result)
    if not ratio < 1:
        return None
    frame, (x, y) = emit.framed(op[0], op[1])
    multiplier, shift = multiplier_of(second / common)
    zero_point, low, high = output_levels(type_of(op.result), op.bounds)
    augend = x.tensor, type_of(x).zero_point, *multiplier_of(first / common)
    addend = y.tensor, type_of(y).zero_point, -multiplier if op.name == "SUB" else multiplier, shift
    return frame._replace(
        tensor=emit.apply(f"{name}.out", *augend, *addend, zero_point, *multiplier_of(ratio), low, high)
    )


def _product(emit: Emitter, op: Operation) -> Held | None:
    if not op.is_integer(0, 1):
        return None
    frame, (x, y) = emit.framed(op[0], op[1])
    factors = x.tensor, type_of(x).zero_point, y.tensor, type_of(y).zero_point
    scaling = multiplier_of(type_of(x).scale * type_of(y).scale / type_of(op.result).scale)
    zero_point, low, high = output = output_levels(type_of(op.result), op.bounds)
    if op.result.dtype == INT16:
        return frame._replace(tensor=emit.apply("pteron::int16_mul.out", *factors, False, *scaling, output))
    product = emit.apply("cortex_m::quantized_mul.out", *factors, zero_point, *scaling)
    return frame._replace(tensor=emit.held_within(product, low, high))


def _exact_sum(emit: Emitter, x: Tensor, y: Tensor, output: list[int], dtype: DType, sign: int = 1) -> Tensor:
    """Of the stored levels. The kernel scales each up by 2^15, and these multipliers undo that."""
    zero_point, low, high = output
    terms = x, 0, 2**30, 0, y, 0, sign * 2**30, 0
    return emit.apply("pteron::int16_add.out", *terms, zero_point, 2**30, -13, low, high, dtype=dtype)


def _widened(emit: Emitter, x: Tensor, levels: Array) -> Tensor:
    """An int16 function of an int8 tensor, by its value at each level."""
    return emit.apply("pteron::int16_table.out", x, emit.constant(np.append(levels, levels[-1]), np.int16))


def _total(emit: Emitter, op: Operation) -> Held | None:
    """The terms have one type, so their sum is exact until it is rescaled."""
    operands = op.operands
    is_alike = op.is_integer(*range(len(operands))) and len({x.quantization for x in operands}) == 1
    if not is_alike or op.result.dtype != INT8 or not 2 <= len(operands) <= 8:
        return None
    source, (frame, operands) = type_of(op[0]), emit.framed(*operands)
    total = operands[0].tensor
    for x in operands[1:]:
        total = _exact_sum(emit, total, x.tensor, _ALL_INT16S, INT16)
    zero_point, low, high = output_levels(type_of(op.result))
    scaling = multiplier_of(2 * source.scale / (2**20 * type_of(op.result).scale))
    terms = total, len(operands) * source.zero_point, 2**30, 5, total, 0, 0, 0  # the first times 2^19, and nothing
    return frame._replace(
        tensor=emit.apply("pteron::int16_add.out", *terms, zero_point, *scaling, low, high, dtype=INT8)
    )


def _squared_difference(emit: Emitter, op: Operation) -> Held | None:
    if not op.is_integer(0, 1):
        return None
    frame, operands = emit.framed(op[0], op[1])
    common, headroom = 2 * max(type_of(x).scale for x in operands), 2**7 if op.result.dtype == INT8 else 1

    def scaled(x: Held) -> Tensor:
        zero_point, ratio = type_of(x).zero_point, type_of(x).scale / common
        if x.tensor.dtype == INT8:
            return _widened(emit, x.tensor, scaled_by((LEVELS - zero_point) * headroom, ratio))
        return emit.apply("pteron::int16_requantize.out", x.tensor, zero_point, *multiplier_of(ratio), _ALL_INT16S)

    difference = _exact_sum(emit, scaled(operands[0]), scaled(operands[1]), _ALL_INT16S, INT16, sign=-1)
    result = type_of(op.result)
    scaling = *multiplier_of(common**2 / (headroom**2 * result.scale)), output_levels(result)
    square = emit.apply("pteron::int16_mul.out", difference, 0, difference, 0, False, *scaling, dtype=op.result.dtype)
    return frame._replace(tensor=square)


def rectified(emit: Emitter, op: Operation, x: Tensor, above: Any, slopes: tuple[Tensor, int], below: Any) -> Tensor:
    """Levels above zero times one ratio. Those below it times the slopes, less their zero point, and another."""
    zero_point, dtype, output = type_of(op[0]).zero_point, x.dtype, output_levels(type_of(op.result))
    lowest, highest = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    requantize = partial(emit.apply, "pteron::int16_requantize.out", x, dtype=dtype)
    negative = requantize(0, *multiplier_of(1), [0, lowest, zero_point])
    factors = negative, zero_point, *slopes, False, *multiplier_of(below)
    sloped = emit.apply("pteron::int16_mul.out", *factors, output, dtype=dtype)
    positive = requantize(zero_point, *multiplier_of(above), [output[0], output[0], highest])
    terms = sloped, output[0], 2**30, 0, positive, output[0], 2**30, 0  # one of the two stands for zero
    return emit.apply("pteron::int16_add.out", *terms, output[0], 2**30, -13, lowest, highest, dtype=dtype)


def _prelu(emit: Emitter, op: Operation) -> Held | None:
    slopes = op[1].quantization
    if not (op.is_integer(0) and op[1].tensor.dtype == INT8 and slopes and slopes.axis is None):
        return None
    frame, (x, y) = emit.framed(op[0], op[1])
    source, result = type_of(x).scale, type_of(op.result).scale
    below = source * slopes.scale / result
    return frame._replace(tensor=rectified(emit, op, x.tensor, source / result, (y.tensor, slopes.zero_point), below))


def _compare(emit: Emitter, op: Operation) -> Held | None:
    """Each side is rounded to 256ths of a unit. A table gives the place of each level among those of both."""
    if not all(x.tensor.dtype == INT8 and x.quantization and x.quantization.axis is None for x in (op[0], op[1])):
        return None
    frame, operands = emit.framed(op[0], op[1])
    units = [scaled_by((LEVELS - type_of(x).zero_point) * 256, type_of(x).scale) for x in operands]
    ordered = np.unique(units)
    places = [_widened(emit, x.tensor, np.searchsorted(ordered, each)) for x, each in zip(operands, units, strict=True)]
    return frame._replace(tensor=emit.apply(f"{_COMPARISONS[op.name]}.Tensor_out", *places))


RULES: dict[str, IntegerRule] = {
    **dict.fromkeys(_COMPARISONS, _compare),
    "ADD": _sum,
    "ADD_N": _total,
    "MUL": _product,
    "PRELU": _prelu,
    "SQUARED_DIFFERENCE": _squared_difference,
    "SUB": _sum,
}

"""Int8 tensors that stand for float32 ones, and the calls that convert between the two."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...dtypes import CODES, Array, DType
from ...ir.graph import Call, Node, Operand, Tensor
from ...ir.rewriter import Rewriter, new_call, new_constant
from ..pack.int8_layers import Range

QUANTIZE = ("cortex_m::quantize_per_tensor.out", "quantized_decomposed::quantize_per_tensor.out")
DEQUANTIZE = ("cortex_m::dequantize_per_tensor.out", "quantized_decomposed::dequantize_per_tensor.out")
INT8: DType = np.dtype(np.int8)


class Affine(NamedTuple):
    """real = (stored - zero_point) * scale, where `low <= stored <= high` if it comes from quantizing."""

    scale: float
    zero_point: int
    low: int = -128
    high: int = 127

    @property
    def range(self) -> Range:
        return Range(self.zero_point, self.low, self.high)

    def quantized(self, value: float) -> int:
        with np.errstate(over="ignore"):
            level = np.rint(np.float32(value) * np.float32(1 / self.scale)) + self.zero_point
        return int(np.fmin(np.fmax(level, self.low), self.high))

    def means_the_same(self, other: "Affine") -> bool:
        return self[:2] == other[:2]


class Quantized(NamedTuple):
    tensor: Tensor
    affine: Affine


def affine_of(call: Call, dtype: DType = INT8) -> Affine | None:
    """The mapping of a call that quantizes float32 to `dtype` or back, if it is known and valid."""
    real, stored = (call["input"], call["out"]) if call.op in QUANTIZE else (call["out"], call["input"])
    scale, *levels = call.args[1:5]
    limits = np.iinfo(dtype)
    if (real.dtype, stored.dtype, call["dtype"], real.shape) != (np.float32, dtype, CODES[dtype], stored.shape):
        return None
    if not all(isinstance(level, int) and limits.min <= level <= limits.max for level in levels):
        return None
    is_valid = isinstance(scale, float) and 1e-30 < scale < 1e30 and levels[1] <= levels[2] and real.nbytes > 0
    return Affine(scale, *levels) if is_valid else None


def _conversion(ops: tuple[str, str], source: Tensor, affine: Affine, out: Tensor) -> Call:
    """The Cortex-M operators are far smaller, but take the scale as a float32."""
    rounds_alike = np.float32(1 / affine.scale) == 1 / np.float32(affine.scale)
    return new_call(ops[not rounds_alike], source, *affine, CODES[INT8], out=out)


def quantize_call(source: Tensor, affine: Affine, out: Tensor) -> Call:
    return _conversion(QUANTIZE, source, affine, out)


def dequantize_call(source: Tensor, affine: Affine, out: Tensor) -> Call:
    return _conversion(DEQUANTIZE, source, affine, out)


def int8_like(tensor: Tensor) -> Tensor:
    return Tensor(INT8, tensor.shape, tensor.order, tensor.dynamic)


def no_scratch() -> Tensor:
    """For the argument in which CMSIS-NN would work."""
    return new_constant(np.zeros(0, np.uint8))


def dequantized(graph: Rewriter, operand: Operand, until: Node) -> Quantized | None:
    """The int8 tensor that a float one comes from, if it is still the same at `until`."""
    call = graph.producer(operand, *DEQUANTIZE)
    affine = call and graph.can_delay(call, until) and affine_of(call)
    return Quantized(call["input"], affine) if call and affine else None


def quantized_results(graph: Rewriter, *ops: str) -> list[tuple[Call, Call, Affine]]:
    """Each call of these operators whose result is only quantized, with the call that does so and its mapping."""
    pairs = ((graph.feeder(last, last["input"], *ops), last, affine_of(last)) for last in graph.calls(*QUANTIZE))
    return [(call, last, affine) for call, last, affine in pairs if call and affine]


def fixed_point(ratios: Array | float) -> tuple[Any, Any]:
    """Multipliers and shifts, for multiplier * 2 ** (shift - 31). A lone ratio gives Python numbers."""
    fractions, shifts = np.frexp(ratios)
    multipliers = np.minimum(np.rint(fractions * math.ldexp(1, 31)), 2**31 - 1).astype(np.int64)
    multipliers, shifts = np.where(shifts < -31, 0, multipliers), np.maximum(shifts, -31)
    return (multipliers, shifts) if multipliers.ndim else (int(multipliers), int(shifts))

"""Move each scale and zero point from the calls that convert into the type of the quantized tensor.

    a = quantize_per_tensor(x, 0.02, 130, uint8)            a: int8, scale 0.02, zero 2 = ir::quantize(x)
    y = dequantize_per_tensor(a, 0.02, 130, uint8)   ->     y = ir::dequantize(a)

Activations become signed, and constants keep their dtypes. A call whose numbers make no sense stays as it is, and so
does one that reads a tensor otherwise than its type says.
"""

from dataclasses import replace

import numpy as np

from ...dtypes import CODES, Array, DType
from ...ir.graph import Call, Tensor, map_operand, reads
from ...ir.matcher import Name, Op, Pattern
from ...ir.operands import is_float32
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..options import Options

QUANTIZE, DEQUANTIZE = "ir::quantize.out", "ir::dequantize.out"
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)

# The stock operators. Those of the Cortex-M back end are far smaller, but take the scale as a float32.
QUANTIZERS = "quantized_decomposed::quantize_per_tensor.out", "cortex_m::quantize_per_tensor.out"
DEQUANTIZERS = "quantized_decomposed::dequantize_per_tensor.out", "cortex_m::dequantize_per_tensor.out"
DIVIDING_QUANTIZER = "pteron::quantize_by_division.out"  # that of a .tflite, which stays as it is
PER_CHANNEL = "quantized_decomposed::dequantize_per_channel.out"

_ACTIVATIONS = INT8, INT16
_SIGNED = {np.dtype(f"u{dtype.itemsize}"): dtype for dtype in _ACTIVATIONS}


def dequantized(name: str) -> Pattern:
    return Op("ir::dequantize", Name(name))


def is_activation(*tensors: Tensor) -> bool:
    """Whether each is int8 or int16, with one scale."""
    return all(x.dtype in _ACTIVATIONS and x.quantization and x.quantization.axis is None for x in tensors)


def is_int8(*tensors: Tensor) -> bool:
    """Whether a kernel that has no int16 form can take them."""
    return is_activation(*tensors) and all(x.dtype == INT8 for x in tensors)


def limits_of(dtype: DType) -> tuple[int, int]:
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def reach(stored: Tensor) -> int:
    """The furthest that an element can be from the zero point."""
    return max(abs(limit - int(type_of(stored).zero_point)) for limit in limits_of(stored.dtype))


def type_of(tensor: Tensor) -> Quantization:
    assert tensor.quantization
    return tensor.quantization


def quantized_like(tensor: Tensor, quantization: Quantization, dtype: DType) -> Tensor:
    return Tensor(dtype, tensor.shape, tensor.order, tensor.dynamic, quantization=quantization)


def output_levels(result: Tensor) -> list[int]:
    """The zero point and the clamp, as kernels take them."""
    quantization = type_of(result)
    return [quantization.zero_point, quantization.low, quantization.high]


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(*QUANTIZERS):
        if call["out"].dtype in _SIGNED:
            _make_signed(graph, call)
        elif (stated := _stated(call)) and _can_type(graph, call["out"], stated):
            call["out"].quantization = stated
            graph.replace(call, new_call(QUANTIZE, call["input"], out=call["out"]))
    for call in graph.calls(*DEQUANTIZERS, PER_CHANNEL):
        stored, stated = call["input"], _stated_per_channel(call) if call.op == PER_CHANNEL else _stated(call)
        if stated and constant_data(stored) is not None and not graph.storage(stored).writes:
            stored = replace(stored, quantization=_unbounded(stated, stored.dtype))
        elif stated and stored.dtype in _ACTIVATIONS and stated.axis is None:
            stored.quantization = stored.quantization or _unbounded(stated, stored.dtype)
        if stated and stored.quantization and stored.quantization.means_the_same(stated):
            graph.replace(call, new_call(DEQUANTIZE, stored, out=call["out"]))


def stock_call(call: Call) -> Call:
    """The stock operator's call for an `ir::quantize` or an `ir::dequantize`."""
    stored = call["out"] if call.op == QUANTIZE else call["input"]
    mapping = type_of(stored)
    limits = mapping.low, mapping.high, CODES[stored.dtype]
    if mapping.axis is not None:
        zero_points = new_constant(mapping.zero_point) if mapping.zero_point.any() else None
        arguments = new_constant(mapping.scale), zero_points, mapping.axis, *limits
        return new_call(PER_CHANNEL, stored, *arguments, out=call["out"])
    rounds_alike = np.float32(1 / mapping.scale) == 1 / np.float32(mapping.scale)
    general, small = QUANTIZERS if call.op == QUANTIZE else DEQUANTIZERS
    op = small if rounds_alike and stored.dtype in _ACTIVATIONS else general
    return new_call(op, call["input"], mapping.scale, mapping.zero_point, *limits, out=call["out"])


def _is_sound(call: Call, scales: Array | float) -> bool:
    real = call["out"] if call.has("dequantizes") else call["input"]
    return is_float32(real) and real.nbytes > 0 and bool(np.min(scales) > 1e-30 and np.max(scales) < 1e30)


def _stated(call: Call) -> Quantization | None:
    scale, zero_point, low, high = call.args[1:5]
    if not call.is_fixed or not _is_sound(call, scale):
        return None
    limits = np.iinfo(call["input" if call.has("dequantizes") else "out"].dtype)
    if not (limits.min <= low <= high <= limits.max and limits.min <= zero_point <= limits.max):
        return None
    is_rounded = call.operator.family == "cortex_m"
    return Quantization(float(np.float32(scale) if is_rounded else scale), zero_point, low, high)


def _stated_per_channel(call: Call) -> Quantization | None:
    if any(constant_data(value) is None for value in reads(call)):
        return None
    scales, zeros = map_operand(call.args[1:3], constant_data)
    zeros = np.zeros(len(scales), np.int64) if zeros is None else zeros
    if not _is_sound(call, scales) or zeros.dtype.kind not in "iu" or not (np.abs(zeros.astype(float)) <= 255).all():
        return None
    return Quantization(scales, zeros, axis=call["axis"] % len(call["input"].shape))


def _unbounded(quantization: Quantization, dtype: DType) -> Quantization:
    """Dequantizing clamps nothing, so its limits say nothing of the tensor."""
    return quantization.within(*limits_of(dtype))


def _can_type(graph: Rewriter, stored: Tensor, stated: Quantization) -> bool:
    """A type's limits hold whenever the tensor is read, so narrow ones need the call to be its only writer."""
    storage = graph.storage(stored)
    is_set_once = len(storage.writes) == 1 and not storage.has_state and stored not in graph.inputs
    is_free = stored.dtype in _ACTIVATIONS and stored.quantization in (None, stated)
    return is_free and (is_set_once or stated == _unbounded(stated, stored.dtype))


def _make_signed(graph: Rewriter, call: Call) -> None:
    stored, stated = call["out"], _stated(call)
    if not stated or stored in graph.outputs or not graph.is_temporary(stored):
        return
    users = [user for user in graph.users[stored] if isinstance(user, Call) and user.op in DEQUANTIZERS]
    readings = [reading for user in users if (reading := _stated(user)) and reading.means_the_same(stated)]
    if len(readings) == len(graph.users[stored]):
        dtype = _SIGNED[stored.dtype]
        levels = (level + limits_of(dtype)[0] for level in (stated.zero_point, stated.low, stated.high))
        signed = quantized_like(stored, Quantization(stated.scale, *levels), dtype)
        graph.replace(call, new_call(QUANTIZE, call["input"], out=signed))
        for user in users:
            graph.replace(user, new_call(DEQUANTIZE, signed, out=user["out"]))

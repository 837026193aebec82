"""Which calls of a finished method miss their fastest kernel on a target, and why."""

from collections.abc import Callable

import numpy as np

from .. import formats
from ..dtypes import kind
from ..ir.graph import Call, Method, Operand, Tensor, reads, tensors_in
from ..ir.rewriter import Rewriter, constant_data
from ..ir.work import multiply_accumulates
from .pack.float_weights import panel_width
from .targets import Target

_PLAIN_LAYERS = {
    "aten::addmm.out": "mat2",
    "aten::convolution.out": "weight",
    "aten::linear.out": "weight",
    "aten::mm.out": "mat2",
}
_LARGE = 4096  # elements; a slow call on fewer costs too little to mention


def _origin(graph: Rewriter, operand: Operand) -> tuple[Tensor, bool]:
    """The tensor whose values these are, before any move, and whether they were dequantized on the way."""
    is_dequantized = False
    while (call := graph.producer(graph.root(operand)[0])) and isinstance(call.args[0], Tensor):
        if not (call.has("moves") or call.has("copy") or call.has("dequantizes")):
            break
        operand, is_dequantized = call.args[0], is_dequantized or call.has("dequantizes")
    return graph.root(operand)[0], is_dequantized


def _untiled_dtype(graph: Rewriter, call: Call, target: Target) -> str | None:
    is_plain = call.operator.family in ("matmul", "convolution")
    if is_plain and (dtype := call.args[0].dtype) != np.float32:
        return f"its tiles take float32, so {dtype} is multiplied a row at a time"
    return None


def _unpacked_weight(graph: Rewriter, call: Call, target: Target) -> str | None:
    if call.op not in _PLAIN_LAYERS:
        return None
    weight, is_dequantized = _origin(graph, call[_PLAIN_LAYERS[call.op]])
    if is_dequantized:
        return "its quantized weights become floats in every run, since no integer kernel fits how they are used"
    if (data := constant_data(weight)) is None:
        return "its weights are not constant, so they cannot be packed" if call.has("window") else None
    if call.has("window") and data.ndim > 4:
        return "only 1-D and 2-D convolutions have packed kernels"
    if call.has("window") and not np.isfinite(data).all():
        return "one of its weights is not finite, which the packed kernels do not take"
    return "its constant weights are not packed" + (", since it is transposed" if call.named.get("transposed") else "")


def _other_target(graph: Rewriter, call: Call, target: Target) -> str | None:
    operands = call.named
    if call.operator.family in ("int8_layers", "int16_layers"):
        is_foreign = operands.get("layout", target.int8_layout) != target.int8_layout
    else:
        is_packed = call.operator.family == "layer" and "panel" in operands
        widths = operands.get("features"), target.panel, panel_width(target, rows=1)
        is_foreign = is_packed and operands["panel"] not in widths
    return f"its weights are packed for another target; optimize the original for {target.name}" if is_foreign else None


def _unfused_attention(graph: Rewriter, call: Call, target: Target) -> str | None:
    if call.op != "aten::bmm.out":
        return None
    source = graph.producer(_origin(graph, call["self"])[0])
    if source and source.op == "aten::where.self_out":  # it clears the rows that are wholly masked
        source = graph.producer(_origin(graph, source["other"])[0])
    if source and source.operator.family == "softmax":
        return "this attention is not fused, so its scores go to memory and back"
    return None


def _reordering(graph: Rewriter, call: Call, target: Target) -> str | None:
    if call.has("copy") and call.args[0].dtype == call.result.dtype and call.args[0].order != call.result.order:
        return "it only copies a tensor to another dim order, which the next call or the caller needs"
    return None


def _channels_apart(graph: Rewriter, call: Call, target: Target) -> str | None:
    if not (call.has("channels_last") and target.lanes > 1):
        return None
    image = call.result
    if [dim for dim in image.order if image.shape[dim] > 1][-1:] not in ([], [1]) and image.shape[1] > 1:
        return "its output is not channels-last, so it is stored an element at a time"
    return None


def _wide_numbers(graph: Rewriter, call: Call, target: Target) -> str | None:
    if call.has("moves") or call.has("copy"):
        return None
    dtypes = {tensor.dtype for tensor in tensors_in(reads(call)) if tensor.shape}
    wide = sorted(str(dtype) for dtype in dtypes if dtype == np.float64 or kind(dtype) == "complex")
    return f"{wide[0]} has no vector kernels" if wide and call.operator.family != "fft" else None


_REASONS: list[Callable[[Rewriter, Call, Target], str | None]] = [
    _untiled_dtype,
    _unpacked_weight,
    _other_target,
    _unfused_attention,
    _reordering,
    _channels_apart,
    _wide_numbers,
]


def _is_large(call: Call) -> bool:
    sizes = [tensor.nbytes // tensor.dtype.itemsize for tensor in tensors_in(call.args)]
    return max([multiply_accumulates(call), *sizes]) >= _LARGE


def slow_paths(method: Method, target: Target) -> dict[int, str]:
    """The first reason that holds for each slow call, by the number of its instruction."""
    graph, found = Rewriter(method), {}
    for index, call in enumerate(formats.instructions(method)):
        if isinstance(call, Call) and _is_large(call):
            reasons = (reason(graph, call, target) for reason in _REASONS)
            if first := next(filter(None, reasons), None):
                found[index] = first
    return found

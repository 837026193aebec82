"""How much arithmetic a call takes, by the plain formula of its operator."""

import math

from .graph import Call, Tensor
from .inference import windows_of

# The operand of a matrix product whose last dimension is summed over.
_LEFT_OPERANDS = "mat1", "mat", "batch1", "input", "lhs", "self"
_PRODUCTS = {
    "cortex_m::quantized_batch_matmul.out",
    "cortex_m::quantized_linear.out",
    "pteron::dynamic_linear.out",
    "pteron::fused_linear.out",
    "pteron::half_linear.out",
    "pteron::int16_linear.out",
    "pteron::int16_matmul.out",
    "pteron::int8_linear.out",
    "pteron::int8_matmul.out",
    "pteron::packed_linear.out",
    "quantized_decomposed::mixed_linear.out",
    "quantized_decomposed::mixed_mm.out",
}
_ATTENTIONS = "pteron::attention.out", "pteron::int8_attention.out"


def multiply_accumulates(call: Call) -> int:
    """Of a matrix product, a convolution, a recurrent layer, or an attention with no cache. Other calls have none."""
    if call.operator.family == "matmul" or call.op in _PRODUCTS:
        return _product(call)
    if call.op == "pteron::transposed_convolution.out" or (call.has("window") and "weight" in call.named):
        return _convolution(call)
    if call.op == "aten::convolution_backward.out":
        per_gradient = _plain_convolution(call, call["input"], call["grad_output"])
        return per_gradient * sum(call["output_mask"][:2])
    if call.operator.family == "recurrent":
        steps = math.prod(call["input"].shape[:2])
        return steps * (_count(call["input_weight"]) + _count(call["hidden_weight"]))
    if call.op in _ATTENTIONS:
        scoring = _count(call["query"]) if call["key"] else 0
        return int(call["value"].shape[-2] * (scoring + _count(call.result)))
    return 0


def multiplies_integers(call: Call) -> bool:
    """For a call that has multiply-accumulates. A dynamically quantized layer takes floats, and rounds them first."""
    return call.operator.family == "dynamic_linear" or call.args[0].dtype.kind in "iu"


def _count(tensor: Tensor) -> int:
    return math.prod(tensor.shape)


def _product(call: Call) -> int:
    operands = call.named
    left = next(operands[name] for name in _LEFT_OPERANDS if name in operands)
    batches = left.shape[0] if "batch1" in operands else 1
    return int(_count(call.result) * left.shape[operands.get("dim", -1)] * batches)


def _plain_convolution(call: Call, x: Tensor, y: Tensor) -> int:
    return _count(x if call["transposed"] else y) * int(math.prod(call["weight"].shape[1:]))


def _convolution(call: Call) -> int:
    operands, x, y = call.named, call["input"], call.result
    if "transposed" in operands:
        return _plain_convolution(call, x, y)
    if call.operator.family == "cortex_m":
        return _cortex_m_convolution(call)
    windows = windows_of(call)
    taps = math.prod(window.kernel for window in windows)
    if "output_padding" in operands:
        return int(_count(x) * taps * y.shape[1] // call["groups"])
    groups = operands.get("groups", 1 if "layout" in operands else x.shape[1])  # a depthwise one has neither
    terms = taps * x.shape[1] // groups
    if "next_weight" not in operands:
        return int(_count(y) * terms)
    pixels = math.prod(window.outputs(size) for window, size in zip(windows, x.shape[2:], strict=True))
    second = _count(y) * math.prod(call["next_kernel_size"]) if call["next_weight"] else 0
    return int(x.shape[0] * pixels * call["features"] * terms + second)


def _cortex_m_convolution(call: Call) -> int:
    """Each weight meets each pixel of the output once, or of the input if it is transposed."""
    image = call["input"] if "output_padding" in call.named else call.result
    channels = image.shape[-1 if call.op.endswith("_nhwc.out") else 1]
    return int(_count(image) // max(channels, 1) * _count(call["weight"]))

"""The passes that turn dequantize, operator, quantize into integer operators. docs/reference/int8.md describes them."""

from ...ir.graph import Call, Method, is_opaque

_FAMILIES = ("quantization", "dynamic_linear", "packed_weights", "cortex_m", "tflite")


def is_quantized(method: Method) -> bool:
    calls = (node for node in method.nodes if isinstance(node, Call) and not is_opaque(node))
    return any(call.operator.family in _FAMILIES or "scaling" in call.named for call in calls)

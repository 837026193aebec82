"""The smallest build options (pteron/config.h) that a model runs with."""

from collections.abc import Mapping

from ..dtypes import kind
from ..ir.graph import Call, Model, tensors_in
from ..manifest import OPERATORS

# Kernels see a 1-D convolution or pooling as a larger one, and some add a dimension to a view of their input.
LEAST_RANK, MOST_RANK = 5, 16


def settings_for(model: Model, messages: bool) -> dict[str, int]:
    tensors = [tensor for method in model.methods.values() for tensor in method.tensors()]
    dtypes = {tensor.dtype.name for tensor in tensors}
    calls = [node for method in model.methods.values() for node in method.nodes if isinstance(node, Call)]
    known = [(call, OPERATORS[call.op]) for call in calls if call.op in OPERATORS]
    products = [call for call, operator in known if operator.family in ("matmul", "convolution")]
    activated = [call for call, operator in known if any(x.name == "activation" for x in operator.arguments)]
    rank = max((len(tensor.shape) for tensor in tensors), default=0)
    return {
        "PT_MAX_RANK": min(max(rank + 1, LEAST_RANK), MOST_RANK),
        "PT_WITH_MESSAGES": messages,
        "PT_WITH_F64": bool(dtypes & {"float64", "complex128"}),
        "PT_WITH_HALF": bool(dtypes & {"float16", "bfloat16"}),
        "PT_WITH_COMPLEX": bool(dtypes & {"complex64", "complex128"}),
        "PT_WITH_INTEGER_GEMM": any(kind(tensors_in(call.args)[0].dtype) == "integer" for call in products),
        "PT_WITH_FUSED_ACTIVATIONS": any(call["activation"] for call in activated),
    }


def configured(config_header: str, settings: Mapping[str, int]) -> str:
    """The text of config.h with these defaults."""
    lines = config_header.splitlines(keepends=True)
    for name, value in settings.items():
        at = next(at for at, line in enumerate(lines) if line.startswith(f"#define {name} "))
        lines[at] = f"#define {name} {int(value)}\n"
    return "".join(lines)


def tensor_record_bytes(max_rank: int) -> int:
    """PT_TENSOR_BYTES on a 32-bit processor."""
    size = (11 + max_rank + 3) // 4 * 4 + 8 * max_rank
    return (size + 15) // 16 * 16

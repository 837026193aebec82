"""The smallest build options (pteron/config.h) that a model runs with."""

from collections.abc import Mapping

from ..compiler.memory import max_rank
from ..dtypes import kind
from ..ir.graph import Call, Model, tensors_in
from ..manifest import OPERATORS


def settings_for(model: Model, messages: bool) -> dict[str, int]:
    tensors = [tensor for method in model.methods.values() for tensor in method.tensors()]
    dtypes = {tensor.dtype.name for tensor in tensors}
    nodes = [node for method in model.methods.values() for node in method.nodes]
    calls = [node for node in nodes if isinstance(node, Call) and node.op in OPERATORS]
    return {
        "PT_MAX_RANK": max_rank(model),
        "PT_WITH_MESSAGES": messages,
        "PT_WITH_F64": bool(dtypes & {"float64", "complex128"}),
        "PT_WITH_HALF": bool(dtypes & {"float16", "bfloat16"}),
        "PT_WITH_COMPLEX": bool(dtypes & {"complex64", "complex128"}),
        "PT_WITH_INTEGER_GEMM": any(map(_multiplies_integers, calls)),
        "PT_WITH_FUSED_ACTIVATIONS": any(map(_fuses_activation, calls)),
    }


def _multiplies_integers(call: Call) -> bool:
    is_product = OPERATORS[call.op].family in ("matmul", "convolution")
    return is_product and any(kind(tensor.dtype) == "integer" for tensor in tensors_in(call.args))


def _fuses_activation(call: Call) -> bool:
    """An operator of several layers has an argument for each, such as `activation` and `next_activation`."""
    names = [argument.name for argument in OPERATORS[call.op].arguments]
    return any(call[name] for name in names if name.endswith("activation"))


def configured(config_header: str, settings: Mapping[str, int]) -> str:
    """The text of config.h with these defaults."""
    lines = config_header.splitlines(keepends=True)
    for name, value in settings.items():
        at = next(at for at, line in enumerate(lines) if line.startswith(f"#define {name} "))
        lines[at] = f"#define {name} {int(value)}\n"
    return "".join(lines)

"""The smallest build options (pteron/config.h) that a model runs with."""

from collections.abc import Mapping

from ..compiler.memory import max_rank
from ..dtypes import kind
from ..ir.graph import Call, Model, Node, is_opaque, tensors_in
from ..manifest import OPERATORS

_OWN_KERNELS = "pteron::", "cortex_m::"


def settings_for(model: Model, messages: bool) -> dict[str, int]:
    tensors = [tensor for method in model.methods.values() for tensor in method.tensors()]
    dtypes = {tensor.dtype.name for tensor in tensors}
    nodes = [node for method in model.methods.values() for node in method.nodes]
    calls = [node for node in nodes if isinstance(node, Call) and node.op in OPERATORS]
    return {
        "PT_MAX_RANK": max_rank(model),
        "PT_WITH_MESSAGES": messages,
        "PT_WITH_F32": any(kind(x.dtype) in ("floating", "complex") for x in tensors)
        or any(map(_may_use_floats, nodes)),
        "PT_WITH_F64": bool(dtypes & {"float64", "complex128"}),
        "PT_WITH_HALF": bool(dtypes & {"float16", "bfloat16"}),
        "PT_WITH_COMPLEX": bool(dtypes & {"complex64", "complex128"}),
        "PT_WITH_INTEGER_GEMM": any(map(_multiplies_integers, calls)),
        "PT_WITH_FUSED_ACTIVATIONS": any(map(_fuses_activation, calls)),
    }


def _may_use_floats(node: Node) -> bool:
    """Though no tensor has them. Only a call that moves integers, or that is made for them, is known not to."""
    if not isinstance(node, Call) or is_opaque(node):
        return is_opaque(node)
    is_move = node.has("moves") or node.operator.family in ("cast", "padding", "streaming")
    is_for_integers = all(dtype.kind in "iu" for dtype in node.operator.dtypes) and node.op.startswith(_OWN_KERNELS)
    has_floats = not node.is_fixed or any(isinstance(operand, float) for operand in node.args)
    return has_floats or not (is_move or is_for_integers)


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

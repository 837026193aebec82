"""The smallest build options (pteron/config.h) that a model runs with."""

import re
from collections.abc import Mapping

from ..compiler.memory import max_rank
from ..dtypes import kind
from ..ir.graph import Call, Model, Node, is_opaque, tensors_in
from ..manifest import OPERATORS
from .sources import ROOT

_OWN_KERNELS = "pteron::", "cortex_m::"

# Every build has the other dtypes.
SETTINGS_OF_DTYPES = {
    "float32": ("PT_WITH_F32",),
    "float64": ("PT_WITH_F32", "PT_WITH_F64"),
    "float16": ("PT_WITH_F32", "PT_WITH_HALF"),
    "bfloat16": ("PT_WITH_F32", "PT_WITH_HALF"),
    "complex64": ("PT_WITH_F32", "PT_WITH_COMPLEX"),
    "complex128": ("PT_WITH_F32", "PT_WITH_COMPLEX", "PT_WITH_F64"),
}
FEATURES = {"integer-products": "PT_WITH_INTEGER_GEMM", "fused-activations": "PT_WITH_FUSED_ACTIVATIONS"}


def version() -> int:
    """PT_VERSION."""
    [number] = re.findall(r"#define PT_VERSION (\d+)", (ROOT / "runtime/include/pteron/config.h").read_text())
    return int(number)


def settings_for(model: Model, messages: bool) -> dict[str, int]:
    tensors = [tensor for method in model.methods.values() for tensor in method.tensors()]
    for_dtypes = {setting for tensor in tensors for setting in SETTINGS_OF_DTYPES.get(tensor.dtype.name, ())}
    nodes = [node for method in model.methods.values() for node in method.nodes]
    calls = [node for node in nodes if isinstance(node, Call) and node.op in OPERATORS]
    return {
        "PT_MAX_RANK": max_rank(model),
        "PT_WITH_MESSAGES": messages,
        "PT_WITH_F32": "PT_WITH_F32" in for_dtypes or any(map(_may_use_floats, nodes)),
        **{setting: setting in for_dtypes for setting in ("PT_WITH_F64", "PT_WITH_HALF", "PT_WITH_COMPLEX")},
        "PT_WITH_INTEGER_GEMM": any(map(_multiplies_integers, calls)),
        "PT_WITH_FUSED_ACTIVATIONS": any(map(_fuses_activation, calls)),
    }


def covering(*settings: Mapping[str, int]) -> dict[str, int]:
    """The least settings that are enough for each of these. The first has them all."""
    return {name: max(each.get(name, 0) for each in settings) for name in settings[0]}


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

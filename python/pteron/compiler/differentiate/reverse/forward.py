"""Take the method that is to be trained out of its program, in the form that the rules expect."""

from ....dtypes import DType
from ....errors import Error, UnsupportedError
from ....formats.dynamic_weights import DYNAMIC_LINEAR
from ....formats.int8_ends import recorded
from ....formats.training_layout import layouts
from ....ir.graph import Call, Method, Model, is_opaque, is_tiled
from ....ir.verifier import verify
from ...canonicalize import dead_code
from ...options import Options
from ...pipeline import run_passes
from ...quantize import is_quantized
from .backward import FLOAT32
from .copies import unplanned_copy
from .head import replace_head
from .integers import float_ends, lower
from .parameters import find_parameters
from .precision import convert_floats
from .recurrences import rolled
from .ties import tie_equal_weights, tie_views


def forward_of(model: Model, name: str, classes: int | None = None) -> Method:
    """An unplanned copy, which later steps may edit. Given `classes`, it has a new head."""
    _require_plain_method(model, name)
    method = unplanned_copy(model.methods[name])
    run_passes(method, [dead_code.run], Options())
    if model.was_delegated:
        tie_equal_weights(method)
    else:
        tie_views(method)
    if others := _other_floats(method):
        convert_floats(method, others, FLOAT32)
        verify(method)
    if is_quantized(method):
        lower(method, *recorded(model, name))
        float_ends(method, has_new_head=classes is not None)
        run_passes(method, [dead_code.run], Options())
    if classes is not None:
        replace_head(method, classes)
        run_passes(method, [dead_code.run], Options())
    return rolled(method)


def _require_plain_method(model: Model, name: str) -> None:
    if name not in model.methods:
        raise Error(f"the program has no method {name!r}, but has {', '.join(map(repr, model.methods))}")
    if layouts(model):
        raise Error("the program is for training already: choose what it trains with `pteron optimize --train`")
    method = model.methods[name]
    if is_tiled(method) or any(map(_has_packed_weights, method.nodes)):
        raise UnsupportedError(
            f"{name} is optimized, and its weights are packed for a processor: "
            "differentiate the program that `pteron optimize` was given, and optimize the result"
        )
    verify(method)


def _has_packed_weights(node: object) -> bool:
    if not isinstance(node, Call) or is_opaque(node):
        return False
    if node.op == DYNAMIC_LINEAR:
        has_epilogue = node["activation"] or any(node[name] is not None for name in ("residual", "min", "max"))
        return bool(node["panel"] != 1 or has_epilogue)
    is_layer = node.operator.family in ("layer", "int8_layers", "int16_layers") and "weight" in node.named
    return (is_layer and not node.has("internal")) or bool(node.named.get("packing") or node.named.get("layout"))


def _other_floats(method: Method) -> set[DType]:
    """The dtypes other than float32 in which it has layers."""
    return {parameter.tensor.dtype for parameter in find_parameters(method) if parameter.layer} - {FLOAT32}

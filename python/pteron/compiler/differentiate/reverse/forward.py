"""Take the method that is to be trained out of its program, in the form that the rules expect."""

import copy

from ....dtypes import DType
from ....errors import Error
from ....formats.training_layout import layouts
from ....ir.graph import Method, Model, Operand, Tensor, Value
from ....ir.verifier import verify
from ...canonicalize import dead_code
from ...options import Options
from ...pipeline import run_passes
from .backward import FLOAT32
from .head import replace_head
from .parameters import find_parameters
from .precision import convert_floats


def forward_of(model: Model, name: str, classes: int | None = None) -> Method:
    """An unplanned copy, which later steps may edit. Given `classes`, it has a new head."""
    if name not in model.methods:
        raise Error(f"the program has no method {name!r}, but has {', '.join(map(repr, model.methods))}")
    if layouts(model):
        raise Error("the program is for training already: choose what it trains with `pteron optimize --train`")
    verify(model.methods[name])
    method = unplanned_copy(model.methods[name])
    if others := _other_floats(method):
        convert_floats(method, others, FLOAT32)
        verify(method)
    if classes is not None:
        replace_head(method, classes)
    run_passes(method, [dead_code.run], Options())
    return method


def _other_floats(method: Method) -> set[DType]:
    """The dtypes other than float32 in which it has layers."""
    return {parameter.tensor.dtype for parameter in find_parameters(method) if parameter.layer} - {FLOAT32}


def unplanned_copy(method: Method, kept: frozenset[Tensor] = frozenset()) -> Method:
    """It has only the tensors of `kept` in common with the original."""
    copies: dict[Value, Value] = {tensor: tensor for tensor in kept}

    def change(value: Value) -> Operand:
        if value not in copies:
            copies[value] = fresh = copy.copy(value)
            if isinstance(fresh, Tensor):
                fresh.place, fresh.shared, fresh.supplied = None, False, False
        return copies[value]

    result = method.map_values(change)
    result.memory = {}
    return result

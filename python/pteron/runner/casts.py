"""Whether a cast from complex to real deserves a warning. One that only feeds gradients is the right gradient."""

from .. import format
from ..dtypes import DType, kind
from ..graph import (
    Call,
    JumpIfFalse,
    Method,
    Model,
    Node,
    Tensor,
    Value,
    reads,
    tensors_in,
    values_in,
    writes,
)
from ..manifest import OPERATORS
from ..training_layout import TrainingLayout


def drops_imaginary(source: DType, target: DType) -> bool:
    return kind(source) == "complex" and kind(target) in ("integer", "floating")


def is_complex_cast(node: Node) -> bool:
    if not isinstance(node, Call) or node.op not in OPERATORS or OPERATORS[node.op].family != "cast":
        return False
    *_, source = (tensor for tensor in tensors_in(node.args[: len(OPERATORS[node.op].inputs)]))
    [target] = tensors_in(writes(node))
    return drops_imaginary(source.dtype, target.dtype)


def _reaches(method: Method, casts: list[Node], wanted: set[Value]) -> bool:
    """Whether the casts' results reach one of these values, state or a branch."""
    users: dict[Value, list[Node]] = {}
    for node in method.nodes:
        for value in reads(node):
            users.setdefault(value, []).append(node)
    pending, seen = list(casts), set(casts)
    while pending:
        node = pending.pop()
        written = writes(node)
        if isinstance(node, JumpIfFalse) or any(v in wanted or (isinstance(v, Tensor) and v.state) for v in written):
            return True
        following = {user for value in written for user in users.get(value, ())} - seen
        seen |= following
        pending += following
    return False


def loses_information(model: Model, name: str, first: int) -> bool:
    """For a run whose first such cast was instruction `first`."""
    method, layout = model.methods[name], TrainingLayout.of(model, name)
    if layout is None:
        return True
    flagged, *later = format.instructions(method)[first:]
    casts = [flagged, *filter(is_complex_cast, later)]
    return _reaches(method, casts, set(values_in(method.outputs[: layout.gradients])))

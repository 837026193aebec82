"""Whether a cast from complex to real deserves a warning. One that only feeds gradients is the right gradient."""

from .. import formats
from ..formats.training_layout import TrainingLayout
from ..ir.flow import casts_complex_to_real
from ..ir.graph import JumpIfFalse, Method, Model, Node, Tensor, Value, reads, values_in, writes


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
    flagged, *later = formats.instructions(method)[first:]
    casts = [flagged, *filter(casts_complex_to_real, later)]
    return _reaches(method, casts, set(values_in(method.outputs[: layout.gradients])))

"""On a host, let an elementwise call broadcast an operand that the model has expanded for it.

g = expand_copy(gate, x.shape)
y = mul(x, g)                       ->      y = mul(x, gate)
"""

from ...ir.graph import Call, Tensor, tensors_in
from ...ir.rewriter import Rewriter, with_arguments
from ..options import Options


def run(graph: Rewriter, options: Options) -> None:
    expansions = graph.calls("aten::expand_copy.out") if options.processor.has_caches and options.ram is None else ()
    for expansion in expansions:
        source, expanded = expansion["self"], expansion.result
        if not source.shape or not graph.is_temporary(expanded):  # a tensor of no dimensions promotes otherwise
            continue
        for user in list(graph.users[expanded]):
            if isinstance(user, Call) and _broadcasts(graph, user, expanded) and graph.can_delay(expansion, user):
                changes = {name: source for name, operand in user.named.items() if operand is expanded}
                graph.replace(user, with_arguments(user, **changes))


def _broadcasts(graph: Rewriter, call: Call, operand: Tensor) -> bool:
    """Whether another operand gives the result its whole shape, and the call would stretch this one to it."""
    if not call.has("elementwise") or call.operator.family not in ("arithmetic", "comparison") or call.result is None:
        return False
    others = [x for x in tensors_in(call.inputs) if x is not operand]
    return any(graph.shapes(x) == graph.shapes(call.result) for x in others)

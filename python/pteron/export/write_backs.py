"""A traced graph computes everything from the old state, and ends by storing the new. Keep that meaning.

copy_(a, x)                     old = clone(a)
copy_(b, a)         ->          copy_(a, x)
return a                        copy_(b, old)
                                return old
"""

from ..ir.flow import Flow
from ..ir.graph import Call, Method, Node, Operand, Tensor, Value, is_rebinding, map_operand
from ..ir.rewriter import new_call


def write_backs(method: Method) -> list[Call]:
    copies = [node for node in method.nodes if isinstance(node, Call) and node.op == "aten::copy_"]
    return [call for call in copies if call["self"].state]


def keep_old_values(method: Method) -> None:
    """Copy what is stored or returned out of state that is overwritten first. The method then needs a new plan."""
    stores = write_backs(method)
    sources = {node["out"]: node["self"] for node in method.nodes if isinstance(node, Call) and is_rebinding(node)}
    flow, overwritten = Flow(method), set[Tensor]()
    saved: dict[Value, Call] = {}

    def state_under(tensor: Tensor) -> Tensor:
        while (tensor := flow.root(tensor)[0]) in sources:
            tensor = sources[tensor]
        return tensor

    def old(value: Value) -> Operand:
        if not isinstance(value, Tensor) or state_under(value) not in overwritten:
            return value
        result = Tensor(value.dtype, value.shape, value.order, value.dynamic)
        return saved.setdefault(value, new_call("aten::clone.out", value, out=result))["out"]

    for store in stores:
        overwritten.add(store["self"])
        store["src"] = old(store["src"])
    method.outputs = map_operand(method.outputs, old)
    others: list[Node] = [node for node in method.nodes if node not in stores]
    method.nodes = [*others, *saved.values(), *stores]

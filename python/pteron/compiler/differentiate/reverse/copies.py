"""Copy a method, so that it can be edited."""

import copy

from ....ir.graph import Method, Operand, Tensor, Value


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

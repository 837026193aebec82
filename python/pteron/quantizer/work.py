"""How many sample calls of a method the quantizer can afford to run."""

import math
from collections.abc import Sequence
from typing import Any

from ..ir.graph import Call, Method
from ..ir.work import multiply_accumulates

# What these take on a host, in multiply-accumulates.
_CALL_WORK = 300_000
_ELEMENT_WORK = 50

_CALLS_IN_A_ROW = 8  # so that state holds what it does in use


def affordable_calls(method: Method, calls: Sequence[Sequence[Any]], budget: float, most: int) -> list[Sequence[Any]]:
    """Those to watch for about `budget` multiply-accumulates, and at least two. They are spread over all the calls."""
    tensors = [tensor for tensor in method.tensors() if not tensor.constant]
    work = sum(multiply_accumulates(node) + _CALL_WORK for node in method.nodes if isinstance(node, Call))
    work += _ELEMENT_WORK * sum(math.prod(tensor.shape) for tensor in tensors)
    count = min(max(int(budget / work), 2), most, len(calls))
    run = _CALLS_IN_A_ROW if any(tensor.state for tensor in tensors) else 1
    return [calls[(index - index % run) * len(calls) // count + index % run] for index in range(count)]

"""How much arithmetic a call or a method takes."""

import math
from collections.abc import Sequence
from typing import Any

from ..ir.graph import Call, Method
from .placement import LAYERS

# What these take on a host, in multiply-accumulates.
_CALL_WORK = 300_000
_ELEMENT_WORK = 50

_CALLS_IN_A_ROW = 8  # so that state holds what it does in use


def multiply_accumulates(call: Call) -> int:
    """Of a convolution, a matrix product or a recurrent layer. Any other call has none."""
    if call.operator.family == "recurrent":
        weights = call["input_weight"], call["hidden_weight"]
        return int(math.prod(call["input"].shape[:2]) * sum(math.prod(weight.shape) for weight in weights))
    if call.op == "aten::bmm.out":
        return int(math.prod(call.result.shape) * call["self"].shape[-1])
    if call.op not in LAYERS or not LAYERS[call.op].input:
        return 0
    x, weight = call[LAYERS[call.op].input], call[LAYERS[call.op].weight]
    if call.has("window"):
        return int(math.prod((x if call["transposed"] else call.result).shape) * math.prod(weight.shape[1:]))
    return int(math.prod(call.result.shape) * x.shape[-1])


def affordable_calls(method: Method, calls: Sequence[Sequence[Any]], budget: float, most: int) -> list[Sequence[Any]]:
    """Those to watch for about `budget` multiply-accumulates, and at least two. They are spread over all the calls."""
    tensors = [tensor for tensor in method.tensors() if not tensor.constant]
    work = sum(multiply_accumulates(node) + _CALL_WORK for node in method.nodes if isinstance(node, Call))
    work += _ELEMENT_WORK * sum(math.prod(tensor.shape) for tensor in tensors)
    count = min(max(int(budget / work), 2), most, len(calls))
    run = _CALLS_IN_A_ROW if any(tensor.state for tensor in tensors) else 1
    return [calls[(index - index % run) * len(calls) // count + index % run] for index in range(count)]

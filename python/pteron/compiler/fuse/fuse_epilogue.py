"""Move what follows a fused layer into its epilogue: a residual, a clamp, then an activation.

    a = fused_linear(x, w)
    b = add(a, skip)            ->      y = fused_linear(x, w, residual=skip, min=0)
    y = relu(b)

A microcontroller keeps its activations apart, so that its image links only those that it uses.
"""

import math
from typing import Any

from ...formats.panels import Activation
from ...ir.graph import Call, Operand, Tensor
from ...ir.inference import Shapes
from ...ir.rewriter import Rewriter, constant_data, with_arguments
from ..layers import CONVOLUTION, LINEAR, is_float32
from ..options import Options
from ..patterns import ADD, DIV

Fusion = tuple[list[Call], dict[str, Any]]  # the calls that go, in order, and the arguments that change

_CLAMPS = {"aten::relu.out": (), "aten::hardtanh.out": ("min_val", "max_val"), "aten::clamp.out": ("min", "max")}
_UNARY = {"aten::sigmoid.out": Activation.SIGMOID, "aten::tanh.out": Activation.TANH}
_GELUS = {"none": Activation.GELU, "tanh": Activation.GELU_TANH}
_LARGEST = 3e38


def run(graph: Rewriter, options: Options) -> None:
    shapes = Shapes(graph)
    for layer in list(graph.calls(LINEAR, CONVOLUTION)):
        while fusion := _next_fusion(graph, shapes, layer, options):
            old, changes = fusion
            fused = with_arguments(layer, **changes, out=old[-1]["out"])
            graph.replace([layer, *old], fused)
            layer = fused


def _next_fusion(graph: Rewriter, shapes: Shapes, layer: Call, options: Options) -> Fusion | None:
    y = layer["out"]
    users = [user for user in graph.users[y] if isinstance(user, Call)]
    if layer["activation"] or not graph.is_temporary(y) or y in graph.outputs or len(users) != len(graph.users[y]):
        return None
    fusion = (_addition(shapes, layer, users[0]) or _clamp(layer, users[0])) if len(users) == 1 else None
    fusion = fusion or (_activation(graph, y, users) if options.hosted else None)
    if fusion is None:
        return None
    last = fusion[0][-1]
    result = last["out"]
    is_alike = is_float32(result) and (result.shape, result.dynamic) == (y.shape, y.dynamic)
    return fusion if is_alike and graph.can_delay(layer, last) else None


def _addition(shapes: Shapes, layer: Call, add: Call) -> Fusion | None:
    y = layer["out"]
    if add.op not in ADD or add["alpha"] != 1 or layer["min"] is not None or layer["max"] is not None:
        return None
    other = add["other"] if add["self"] is y else add["self"]
    is_residual = is_float32(other) and other is not y and other.shape == y.shape and shapes(other) == shapes(y)
    return ([add], {"residual": other}) if is_residual and layer["residual"] is None else None


def _bounds(call: Call) -> tuple[float, float] | None:
    if call.op not in _CLAMPS:
        return None
    low, high = [call[name] for name in _CLAMPS[call.op]] or (0, None)
    given = [bound for bound in (low, high) if bound is not None]
    if not given or not all(isinstance(x, int | float) and (abs(x) < _LARGEST or math.isinf(x)) for x in given):
        return None
    low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    return (low, high) if low <= high else None


def _clamp(layer: Call, clamp: Call) -> Fusion | None:
    if (bounds := _bounds(clamp)) is None:
        return None
    before = (-math.inf if layer["min"] is None else layer["min"], math.inf if layer["max"] is None else layer["max"])
    low, high = (min(max(bound, bounds[0]), bounds[1]) for bound in before)
    return [clamp], {"min": None if low == -math.inf else low, "max": None if high == math.inf else high}


def _activation(graph: Rewriter, y: Tensor, users: list[Call]) -> Fusion | None:
    users = sorted(users, key=graph.position.__getitem__)
    kind, chain = None, users
    if len(users) == 1:
        kind = _GELUS.get(users[0]["approximate"]) if users[0].op == "aten::gelu.out" else _UNARY.get(users[0].op)
    elif len(users) == 2 and users[1].op == "aten::mul.out":
        chain = _chain(graph, users[0])
        gate = chain[: chain.index(users[1])] if users[1] in chain else []
        if [call.op for call in gate] == ["aten::sigmoid.out"]:
            kind, chain = Activation.SILU, chain[:2]
        elif gate and _is_hardswish(gate, chain[len(gate) + 1 :]):
            kind, chain = Activation.HARDSWISH, chain[: len(gate) + 2]
    return None if kind is None else (chain, {"activation": int(kind)})


def _chain(graph: Rewriter, call: Call) -> list[Call]:
    """The call, and the few after it that each are the only user of the one before."""
    chain = [call]
    while len(chain) < 5 and chain[-1].args[-1:] and is_float32(result := chain[-1].args[-1]):
        user = graph.sole_user(result)
        if not isinstance(user, Call) or graph.feeder(user, result) is not chain[-1]:
            break
        chain.append(user)
    return chain


def _is_number(operand: Operand, number: float) -> bool:
    data = constant_data(operand)
    return bool(operand == number if data is None else data.ndim == 0 and data == number)


def _is_hardswish(gate: list[Call], rest: list[Call]) -> bool:
    """Whether these are the calls around the product in x * clamp(x + 3, 0, 6) / 6."""
    add, bounds = gate[0], [_bounds(call) for call in gate[1:]]
    adds = add.op in ADD and add["alpha"] == 1 and _is_number(add["other"], 3)
    clamps = bounds in ([(0, 6)], [(0, math.inf), (-math.inf, 6)])
    divides = bool(rest) and rest[0].op in DIV and _is_number(rest[0]["other"], 6)
    return adds and clamps and divides

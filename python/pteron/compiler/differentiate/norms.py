"""Put the gradients of layer, batch and group norm back together.

h = (x - mean) * rstd
dx = rstd / n * (g * w * n - sum(g * w) - h * sum(g * w * h))    ->    dx, dw = native_layer_norm_backward(g, x, ...)
dw = sum(g * h)
"""

import math
from collections.abc import Callable
from typing import Any

from ...ir.graph import Call, Node, Tensor, View
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .formulas import Formula, Found, Name, Op, Reshaped, is_plain, lies_row_major, match_call, matches, number_of

_G, _X, _MEAN, _RSTD, _WEIGHT, _N = map(Name, ("g", "x", "mean", "rstd", "weight", "n"))
_REACH = 8  # the most calls from a norm's incoming gradient to that of its weight

Fusion = tuple[str, list[Any], Formula]  # the operator, its inputs before the mask, and the weight's gradient


def _sum(terms: Formula, dims: Formula | list[int], keepdim: bool = False) -> Formula:
    return Op("sum", terms, dims, keepdim, None)


def _is_number(graph: Rewriter, found: Found, number: float) -> bool:
    return math.isclose(number_of(graph, found["n"]) or 0, number, rel_tol=2e-7)


_NORMALIZED = (_X - _MEAN) * _RSTD
_SCALED = Name("scaled", _G * _WEIGHT | _G)
_LAYER = (_RSTD / _N) * (
    _SCALED * _N - _sum(_SCALED, Name("dims"), True) - _NORMALIZED * _sum(_SCALED * _NORMALIZED, Name("dims"), True)
)


def _layer(graph: Rewriter, found: Found) -> Fusion | None:
    x, weight = found["x"], found.get("weight")
    outer = len(x.shape) - len(found["dims"] or ())
    inner, statistics = x.shape[outer:], x.shape[:outer] + (1,) * (len(x.shape) - outer)
    fits = found["dims"] == list(range(outer, len(x.shape))) and is_plain(
        found["mean"], found["rstd"], shape=statistics
    )
    if not fits or not inner or not _is_number(graph, found, math.prod(inner)):
        return None
    if weight is not None and not is_plain(weight, shape=inner):
        return None
    inputs = [found["g"], x, inner, found["mean"], found["rstd"], weight, None]
    return "aten::native_layer_norm_backward.out", inputs, _sum(_G * _NORMALIZED, list(range(outer)))


_CENTERED = _X - Name("centers", Reshaped(_MEAN))
_PROJECTION = _sum(_G * _CENTERED, Name("dims"))
_BATCH = (
    _G
    - _CENTERED * Name("slopes", Reshaped(_PROJECTION * _N * (_RSTD * _RSTD)))
    - Name("shifts", Reshaped(_sum(_G, Name("dims")) * _N))
) * Name("scales", Reshaped(_RSTD * 1 | _RSTD * _WEIGHT))


def _batch(graph: Rewriter, found: Found) -> Fusion | None:
    x, weight = found["x"], found.get("weight")
    others = [0, *range(2, len(x.shape))]
    if len(x.shape) < 2 or not x.nbytes or found["dims"] != others:
        return None
    spread = [found[name] for name in ("centers", "slopes", "shifts", "scales")]
    fits = is_plain(*spread, shape=[1 if dim in others else size for dim, size in enumerate(x.shape)])
    if not fits or not _is_number(graph, found, x.shape[1] / math.prod(x.shape)):
        return None
    if not is_plain(found["mean"], found["rstd"], weight or found["mean"], shape=x.shape[1:2]):
        return None
    inputs = [found["g"], x, weight, None, None, found["mean"], found["rstd"], True, 0.0]
    return "aten::native_batch_norm_backward.out", inputs, _PROJECTION * _RSTD


def _group_total(per_channel: Formula) -> Formula:
    return _sum(Reshaped(per_channel * Reshaped(_WEIGHT) | per_channel), [2])


_ANY_G, _ANY_X = Reshaped(Name("g in any shape")), Reshaped(Name("x in any shape"))
_PRODUCTS = Name("products", _sum(Reshaped(Name("g", _ANY_G) * Name("x", _ANY_X)), [2]))
_SUMS = Name("sums", _sum(_ANY_G, [2]))
_SLOPES = Name("slopes", (_group_total(_SUMS) * _MEAN - _group_total(_PRODUCTS)) * _RSTD * _RSTD * _RSTD * _N)
_GROUP = (
    Name("split", _ANY_X) * Reshaped(_SLOPES)
    + _ANY_G * Reshaped(Reshaped(_RSTD) * 1 | Reshaped(_RSTD) * Reshaped(_WEIGHT))
    + Reshaped(Op("neg", _SLOPES) * _MEAN - _group_total(_SUMS) * _RSTD * _N)
)


def _group(graph: Rewriter, found: Found) -> Fusion | None:
    x, weight, split = found["x"], found.get("weight"), found["split"].shape
    if len(split) != 4 or not x.nbytes:
        return None
    batch, groups, members, area = split
    channels = groups * members
    fits = x.shape[:2] == (batch, channels) and is_plain(found["sums"], found["products"], shape=x.shape[:2])
    if not fits or not is_plain(found["mean"], found["rstd"], found["slopes"], shape=(batch, groups)):
        return None
    if weight is not None and weight.constant and weight.data is not None and weight.data.size == channels:
        weight = Tensor(weight.dtype, (channels,), data=weight.data.reshape(-1))
    if not _is_number(graph, found, 1 / (members * area)) or not (weight is None or is_plain(weight, shape=[channels])):
        return None
    inputs = [found["g"], x, found["mean"], found["rstd"], weight, batch, channels, area, groups]
    terms = (Reshaped(_PRODUCTS) - Reshaped(_SUMS) * Reshaped(_MEAN)) * Reshaped(_RSTD)
    return "aten::native_group_norm_backward.out", inputs, _sum(terms, [0])


_NORMS: list[tuple[Formula, Callable[[Rewriter, Found], Fusion | None]]] = [
    (_LAYER, _layer),
    (_BATCH, _batch),
    (_GROUP, _group),
]


def run(graph: Rewriter, options: Options) -> None:
    for formula, recognize in _NORMS:
        for call, found in matches(graph, formula):
            x, out = found["x"], call["out"]
            is_alike = is_plain(x, out) and is_plain(found["g"], shape=x.shape) and out.nbytes == x.nbytes
            if is_alike and (out.shape == x.shape or lies_row_major(out)) and (fusion := recognize(graph, found)):
                _fuse(graph, call, found, *fusion)


def _fuse(graph: Rewriter, call: Call, found: Found, op: str, inputs: list[Any], weight_formula: Formula) -> None:
    views: list[Node] = []

    def shaped(result: Tensor, shape: tuple[int, ...]) -> Tensor:
        if result.shape == shape:
            return result
        views.append(View(whole := Tensor(result.dtype, shape), result))
        return whole

    grad_input, grad_weight = shaped(call["out"], found["x"].shape), None
    if "weight" in found and (other := _weight_gradient(graph, call, found, weight_formula)):
        weight = found["weight"]
        shape = weight.shape if op == "aten::native_layer_norm_backward.out" else found["x"].shape[1:2]
        grad_weight = shaped(other["out"], shape)
        graph.replace(other)
    mask = [True, grad_weight is not None, False]
    graph.replace(call, new_call(op, *inputs, mask, out0=grad_input, out1=grad_weight, out2=None), *views)


def _weight_gradient(graph: Rewriter, after: Call, found: Found, formula: Formula) -> Call | None:
    """The later call that computes the formula. It is looked for among what closely follows the incoming gradient."""
    layer = [found["g"], graph.root(found["g"])[0]]
    for _ in range(_REACH):
        users = dict.fromkeys(user for value in layer for user in graph.users[value] if user is not after)
        layer = [
            user.result if isinstance(user, View) else user.args[-1] for user in users if isinstance(user, View | Call)
        ]
        layer = [value for value in layer if isinstance(value, Tensor)]
        for call in users:
            if not isinstance(call, Call) or not any(match_call(graph, call, formula, found)):
                continue
            out = call["out"]
            is_later = graph.position[call] > graph.position[after] and graph.can_delay(after, call)
            if is_later and is_plain(out) and lies_row_major(out) and out.nbytes == found["weight"].nbytes:
                return call
    return None

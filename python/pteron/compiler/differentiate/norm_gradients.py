"""Put the gradients of layer, batch and group norm back together.

h = (x - mean) * rstd
dx = rstd / n * (g * w * n - sum(g * w) - h * sum(g * w * h))    ->    dx, dw = native_layer_norm_backward(g, x, ...)
dw = sum(g * h)
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from ...ir.builder import Builder
from ...ir.graph import Call, Node, Tensor, View
from ...ir.matcher import Match, Name, Op, Pattern, Reshaped, matches_at, rewrite
from ...ir.operands import is_plain, number_of
from ...ir.rewriter import Rewriter, new_call
from ..options import Options

_G, _X, _MEAN, _RSTD, _WEIGHT, _N = map(Name, ("g", "x", "mean", "rstd", "weight", "n"))
_REACH = 8  # the most calls from a norm's incoming gradient to that of its weight

Fusion = tuple[str, list[Any], Pattern]  # the operator, its inputs before the mask, and the weight's gradient


def _sum(terms: Pattern, dims: Pattern | list[int], keepdim: bool = False) -> Pattern:
    return Op("sum", terms, dims, keepdim, None)


def _is_number(match: Match, number: float) -> bool:
    return math.isclose(number_of(match.graph, match["n"]) or 0, number, rel_tol=2e-7)


_NORMALIZED = (_X - _MEAN) * _RSTD
_SCALED = Name("scaled", _G * _WEIGHT | _G)
_LAYER = (_RSTD / _N) * (
    _SCALED * _N - _sum(_SCALED, Name("dims"), True) - _NORMALIZED * _sum(_SCALED * _NORMALIZED, Name("dims"), True)
)


def _layer(match: Match) -> Fusion | None:
    x, weight = match["x"], match["weight"]
    outer = len(x.shape) - len(match["dims"] or ())
    inner, statistics = x.shape[outer:], x.shape[:outer] + (1,) * (len(x.shape) - outer)
    fits = match["dims"] == list(range(outer, len(x.shape))) and is_plain(
        match["mean"], match["rstd"], shape=statistics
    )
    if not fits or not inner or not _is_number(match, math.prod(inner)):
        return None
    if weight is not None and not is_plain(weight, shape=inner):
        return None
    inputs = [match["g"], x, inner, match["mean"], match["rstd"], weight, None]
    return "aten::native_layer_norm_backward.out", inputs, _sum(_G * _NORMALIZED, list(range(outer)))


_CENTERED = _X - Name("centers", Reshaped(_MEAN))
_PROJECTION = _sum(_G * _CENTERED, Name("dims"))
_BATCH = (
    _G
    - _CENTERED * Name("slopes", Reshaped(_PROJECTION * _N * (_RSTD * _RSTD)))
    - Name("shifts", Reshaped(_sum(_G, Name("dims")) * _N))
) * Name("scales", Reshaped(_RSTD * 1 | _RSTD * _WEIGHT))


def _batch(match: Match) -> Fusion | None:
    x, weight = match["x"], match["weight"]
    others = [0, *range(2, len(x.shape))]
    if len(x.shape) < 2 or not x.nbytes or match["dims"] != others:
        return None
    spread = [match[name] for name in ("centers", "slopes", "shifts", "scales")]
    fits = is_plain(*spread, shape=[1 if dim in others else size for dim, size in enumerate(x.shape)])
    if not fits or not _is_number(match, x.shape[1] / math.prod(x.shape)):
        return None
    if not is_plain(match["mean"], match["rstd"], weight or match["mean"], shape=x.shape[1:2]):
        return None
    inputs = [match["g"], x, weight, None, None, match["mean"], match["rstd"], True, 0.0]
    return "aten::native_batch_norm_backward.out", inputs, _PROJECTION * _RSTD


def _group_total(per_channel: Pattern) -> Pattern:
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


def _group(match: Match) -> Fusion | None:
    x, weight, split = match["x"], match["weight"], match["split"].shape
    if len(split) != 4 or not x.nbytes:
        return None
    batch, groups, members, area = split
    channels = groups * members
    fits = x.shape[:2] == (batch, channels) and is_plain(match["sums"], match["products"], shape=x.shape[:2])
    if not fits or not is_plain(match["mean"], match["rstd"], match["slopes"], shape=(batch, groups)):
        return None
    if weight is not None and weight.constant and weight.data is not None and weight.data.size == channels:
        weight = Tensor(weight.dtype, (channels,), data=weight.data.reshape(-1))
    if not _is_number(match, 1 / (members * area)) or not (weight is None or is_plain(weight, shape=[channels])):
        return None
    inputs = [match["g"], x, match["mean"], match["rstd"], weight, batch, channels, area, groups]
    terms = (Reshaped(_PRODUCTS) - Reshaped(_SUMS) * Reshaped(_MEAN)) * Reshaped(_RSTD)
    return "aten::native_group_norm_backward.out", inputs, _sum(terms, [0])


def run(graph: Rewriter, options: Options) -> None:
    for pattern, recognize in (_LAYER, _layer), (_BATCH, _batch), (_GROUP, _group):
        rewrite(graph, (pattern, partial(_fuse, recognize=recognize)))


def _fuse(match: Match, b: Builder, recognize: Callable[[Match], Fusion | None]) -> None:
    x, out = match["x"], match.result
    is_alike = is_plain(x, out) and is_plain(match["g"], shape=x.shape) and out.nbytes == x.nbytes
    fusion = recognize(match) if is_alike and (out.shape == x.shape or out.lies_row_major) else None
    if fusion is None:
        return
    op, inputs, weight_pattern = fusion
    views: list[Node] = []

    def shaped(result: Tensor, shape: tuple[int, ...]) -> Tensor:
        if result.shape == shape:
            return result
        views.append(View(whole := Tensor(result.dtype, shape), result))
        return whole

    grad_input, grad_weight = shaped(out, x.shape), None
    if match["weight"] and (other := _weight_gradient(match, weight_pattern)):
        shape = match["weight"].shape if recognize is _layer else x.shape[1:2]
        grad_weight = shaped(other.result, shape)
        match.graph.replace(other)
    mask = [True, grad_weight is not None, False]
    b.nodes += [new_call(op, *inputs, mask, out0=grad_input, out1=grad_weight, out2=None), *views]


def _weight_gradient(match: Match, pattern: Pattern) -> Call | None:
    """The later call that ends the pattern. It is looked for among what closely follows the incoming gradient."""
    graph, after = match.graph, match.root
    layer = [match["g"], graph.root(match["g"])[0]]
    for _ in range(_REACH):
        users = dict.fromkeys(user for value in layer for user in graph.users[value] if user is not after)
        layer = [user.result for user in users if isinstance(user, View | Call) and isinstance(user.result, Tensor)]
        for call in users:
            if not isinstance(call, Call) or not any(matches_at(graph, call, pattern, match.names)):
                continue
            out = call.result
            is_later = graph.position[call] > graph.position[after] and graph.can_delay(after, call)
            fits = is_plain(out) and out.lies_row_major and out.nbytes == match["weight"].nbytes
            if is_later and fits and graph.is_temporary(out):
                return call
    return None

"""Add up the terms that a model adds to its attention scores one by one, so that attention has one mask.

    s = bmm(q, k) + position_bias
    p = softmax(s + padding_mask)       ->      p = softmax(bmm(q, k) + (position_bias + padding_mask))

A reshape may lie between the two sums, if it only cuts the batch.
"""

import math

from ...ir.builder import Builder
from ...ir.graph import Call, Tensor, View, tensors_in, writes
from ...ir.matcher import Match, Name, Op, Reshaped, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter
from ..options import Options
from .attention import Scaled

_INNER = Name("inner", Name("scores", Scaled(Op("bmm", ...))) + Name("first"))
_SUMS = Name("reshaped", Reshaped(_INNER)) + Name("second")


def run(graph: Rewriter, options: Options) -> None:
    if any(graph.calls("aten::_softmax.out")):
        rewrite(graph, (_SUMS, _join_terms))


def _join_terms(match: Match, b: Builder) -> None:
    scores, first, second, outer = match["scores"], match["first"], match["second"], match["reshaped"]
    shape = match.shape
    if not is_float32(scores, first, second) or scores in (first, second) or not _leads_to_softmax(match):
        return
    if shape(scores) != shape(match["inner"]) or shape(outer) != shape(match.result) or not match.is_private():
        return
    if shape(scores) != shape(outer):
        batch = _batch_of(first, scores, outer)
        if batch is None:
            return
        scores = b.call("aten::view_copy.out", scores, outer.shape)
        first = b.call("aten::view_copy.out", first, [*batch, *first.shape[-2:]])
    b.call("aten::add.out", scores, b.call("aten::add.out", first, second), out=match.result)


def _batch_of(term: Tensor, scores: Tensor, reshaped: Tensor) -> tuple[int, ...] | None:
    """The leading sizes with which a term of the scores fits their reshape."""
    if term.dynamic or scores.dynamic or reshaped.dynamic or scores.shape[-2:] != reshaped.shape[-2:]:
        return None
    if math.prod(term.shape[:-2]) == 1:
        return ()
    return reshaped.shape[:-2] if term.shape[:-2] == scores.shape[:-2] else None


def _leads_to_softmax(match: Match) -> bool:
    """Through any more sums and reshapes."""
    tensor = match.result
    while True:
        users = list(match.graph.users[tensor])
        if any(isinstance(user, Call) and user.op == "aten::_softmax.out" for user in users):
            return True
        user = users[0] if len(users) == 1 else None
        goes_on = isinstance(user, View) or (
            isinstance(user, Call) and (user.op == "aten::add.out" or user.has("reshape"))
        )
        if user is None or not goes_on or match.graph.has_loops:
            return False
        (tensor,) = tensors_in(writes(user))

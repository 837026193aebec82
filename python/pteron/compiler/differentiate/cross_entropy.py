"""Fuse the loss of a classifier and its gradient, which the exporter writes as some twenty calls.

loss = sum(where(counts, -gather(p, labels), 0)) / count        loss = nll_loss(p, labels)
h = scatter(zeros, labels, -1) * where(counts, g / count, 0)    ->
d = h - exp(p) * sum(h, 1)                                      d = cross_entropy_backward(g, exp(p), labels)
"""

from functools import partial

from ...ir.builder import Builder
from ...ir.matcher import Match, Name, Op, Pattern, Reshaped, rewrite
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter
from ..options import Options

_SCORES, _GRAD, _LABELS = Name("scores"), Name("grad"), Reshaped(Name("labels"))
_COUNTS = Op("ne", _LABELS, Name("ignored"))
_COUNTED = Op("sum", _COUNTS, [], False, None)
_COUNT = Name("count", Op("dim_order_ops::_to_dim_order_copy", _COUNTED, ...) | Op("_to_copy", _COUNTED, ...))
_CLASSES = Op("where", _COUNTS, _LABELS, 0)

_PICKED = Reshaped(Op("gather", _SCORES, 1, Name("column", Reshaped(_CLASSES)), ...))
_TOTAL = Op("sum", Name("terms", Op("where", _COUNTS, Op("neg", _PICKED), 0)), [], False, None)


def _gradient(share: Pattern) -> Pattern:
    one_hot = Op("scatter", 0, 1, Name("column", _CLASSES), -1)
    spread = Name("spread", one_hot * Name("shares", Op("where", _COUNTS, share, 0)))
    return spread - _SCORES * Op("sum", spread, [1], True, None)


def run(graph: Rewriter, options: Options) -> None:
    for mean in True, False:
        loss = _TOTAL / _COUNT if mean else _TOTAL
        gradient = _gradient(_GRAD / _COUNT if mean else _GRAD)
        rewrite(graph, (loss, partial(_loss, mean=mean)), (gradient, partial(_backward, mean=mean)))


def _loss(match: Match, b: Builder, mean: bool) -> None:
    if _fits(match) and match["terms"].shape == match["labels"].shape:
        b.call("pteron::nll_loss.out", match["scores"], match["labels"], match["ignored"], mean, out=match.result)


def _backward(match: Match, b: Builder, mean: bool) -> None:
    is_alike = _fits(match) and is_plain(match.result, match["spread"], shape=match["scores"].shape)
    if is_alike and is_plain(match["grad"], shape=()) and match["shares"].shape == match["column"].shape:
        arguments = match["grad"], match["scores"], match["labels"], match["ignored"], mean
        b.call("pteron::cross_entropy_backward.out", *arguments, out=match.result)


def _fits(match: Match) -> bool:
    scores, labels = match["scores"], match["labels"]
    if not is_plain(scores, match["count"] or scores) or len(scores.shape) != 2 or labels.dynamic:
        return False
    rows, classes = scores.shape
    has_shapes = classes > 0 and labels.shape == (rows,) and match["column"].shape == (rows, 1)
    return has_shapes and labels.dtype == "int64" and type(match["ignored"]) is int

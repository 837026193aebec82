"""Fuse the loss of a classifier and its gradient, which the exporter writes as some twenty calls.

loss = sum(where(counts, -gather(p, labels), 0)) / count        loss = nll_loss(p, labels)
h = scatter(zeros, labels, -1) * where(counts, g / count, 0)    ->
d = h - exp(p) * sum(h, 1)                                      d = cross_entropy_backward(g, exp(p), labels)
"""

import numpy as np

from ...ir.graph import Tensor
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .formulas import Formula, Found, Name, Op, Reshaped, is_plain, matches

_SCORES, _GRAD, _LABELS = Name("scores"), Name("grad"), Reshaped(Name("labels"))
_COUNTS = Op("ne", _LABELS, Name("ignored"))
_COUNTED = Op("sum", _COUNTS, [], False, None)
_COUNT = Name("count", Op("_to_dim_order_copy", _COUNTED) | Op("_to_copy", _COUNTED))
_CLASSES = Op("where", _COUNTS, _LABELS, 0)

_PICKED = Reshaped(Op("gather", _SCORES, 1, Name("column", Reshaped(_CLASSES))))
_TOTAL = Op("sum", Name("terms", Op("where", _COUNTS, Op("neg", _PICKED), 0)), [], False, None)


def _gradient(share: Formula) -> Formula:
    one_hot = Op("scatter", 0, 1, Name("column", _CLASSES), -1)
    spread = Name("spread", one_hot * Name("shares", Op("where", _COUNTS, share, 0)))
    return spread - _SCORES * Op("sum", spread, [1], True, None)


def run(graph: Rewriter, options: Options) -> None:
    for mean in True, False:
        for call, found in matches(graph, _TOTAL / _COUNT if mean else _TOTAL):
            if _fits(found) and is_plain(call["out"], shape=()) and found["terms"].shape == found["labels"].shape:
                arguments = found["scores"], found["labels"], found["ignored"], mean
                graph.replace(call, new_call("pteron::nll_loss.out", *arguments, out=call["out"]))
        for call, found in matches(graph, _gradient(_GRAD / _COUNT if mean else _GRAD)):
            is_alike = _fits(found) and is_plain(call["out"], found["spread"], shape=found["scores"].shape)
            if is_alike and is_plain(found["grad"], shape=()) and found["shares"].shape == found["column"].shape:
                arguments = found["scores"], found["labels"], found["ignored"], mean
                fused = new_call("pteron::cross_entropy_backward.out", found["grad"], *arguments, out=call["out"])
                graph.replace(call, fused)


def _fits(found: Found) -> bool:
    scores, labels = found["scores"], found["labels"]
    if (
        not is_plain(scores, found.get("count", scores))
        or len(scores.shape) != 2
        or not isinstance(labels, Tensor)
        or labels.dynamic
    ):
        return False
    rows, classes = scores.shape
    has_shapes = classes > 0 and labels.shape == (rows,) and found["column"].shape == (rows, 1)
    return has_shapes and labels.dtype == np.int64 and type(found["ignored"]) is int

"""Leave out the columns of a product that a constant `gather` never takes, as with scores for relative positions.

s = bmm(q, table)                       s = bmm(q, table[:, :, 129:384])
y = gather(s, -1, index)        ->      y = gather(s, -1, index - 129)
"""

from ...ir.builder import Builder
from ...ir.matcher import Match, Name, Only, Op, rewrite
from ...ir.operands import is_last_dim
from ...ir.rewriter import Rewriter, constant_data
from ..options import Options

_GATHERED = Op("gather", Only(Name("product", Op("bmm", Name("x"), Name("table")))), Name("dim"), Name("index"), ...)


def run(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches:
        rewrite(graph, (_GATHERED, _narrow))


def _narrow(match: Match, b: Builder) -> None:
    table, index = constant_data(match["table"]), constant_data(match["index"])
    if table is None or index is None or not index.size or match["x"].dynamic:
        return
    first, end, columns = int(index.min()), int(index.max()) + 1, table.shape[-1]
    if (
        is_last_dim(match["dim"], match["product"])
        and first >= 0
        and end <= columns
        and 4 * (end - first) <= 3 * columns
    ):
        product = b.call("aten::bmm.out", match["x"], b.constant(table[..., first:end]))
        b.call_like(match.root, self=product, index=b.constant(index - first), out=match.result)

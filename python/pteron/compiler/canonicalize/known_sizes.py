"""Ask for each dynamic size once, and for no size that never varies.

n = sym_size(x, 1)
y = relu(x)                                         n = sym_size(x, 1)
one, m = sym_size(y, 0), sym_size(y, 1)     ->      y = relu(x)
z = view(y, [one, m, 4, 16])                        z = view(y, [1, n, 4, 16])
"""

from ...ir.graph import Symbol
from ...ir.rewriter import Rewriter
from ...ir.sizes import Dim
from ..options import Options


def run(graph: Rewriter, options: Options) -> None:
    first: dict[tuple[int, Dim], Symbol] = {}
    for call in graph.calls("aten::sym_size.int"):
        size = graph.shapes.known.sizes.get(call.result)
        if size is None or call.result in graph.outputs:
            continue
        block = graph.block(graph.position[call])
        known = size if isinstance(size, int) else first.setdefault((block, size), call.result)
        if known is not call.result:
            graph.replace(call)
            graph.substitute(call.result, known)

"""Store and multiply only the weights that are not zero, where those are few, as in a bank of mel filters.

y = ir::linear(x, w, bias)      ->      y = sparse_linear(x, weights, columns, ends, bias)
"""

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options

_LINEAR = Op("ir::linear", Name("input"), Name("weight"), Name("bias"))

# What the sparse kernel spends, where the dense one spends 1 on a vector of weights.
_COST_OF_WEIGHT = 6
_COST_OF_OUTPUT = 8
_COST_OF_INPUT = 3


def run(graph: Rewriter, options: Options) -> None:
    def sparse_linear(match: Match, b: Builder) -> None:
        matrix = match["weight"].data
        if _cost(matrix) * options.processor.lanes > matrix.size:
            return
        rows, columns = np.nonzero(matrix)
        ends = np.count_nonzero(matrix, axis=1).cumsum()
        stored = b.constant(matrix[rows, columns]), b.constant(columns, np.int32), b.constant(ends, np.int32)
        b.call("pteron::sparse_linear.out", match["input"], *stored, match["bias"], out=match.result)

    if not options.processor.has_caches:  # the costs are those of a microcontroller
        rewrite(graph, (_LINEAR, sparse_linear))


def _cost(matrix: Array) -> int:
    outputs, inputs = matrix.shape
    return int(_COST_OF_WEIGHT * np.count_nonzero(matrix) + _COST_OF_OUTPUT * outputs + _COST_OF_INPUT * inputs)

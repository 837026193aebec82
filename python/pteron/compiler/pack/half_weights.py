"""Lay out the constant weights of float16 and bfloat16 products in panels, which stay 16 bits wide.

    y = addmm(bias, x, w)       ->      y = half_linear(x, panels, bias)

A microcontroller has no tiles for them, so it keeps ATen's operator.
"""

from functools import partial

import numpy as np

from ...dtypes import Array
from ...formats.dynamic_weights import in_panels
from ...formats.panels import HALF_PANEL
from ...ir.builder import Builder
from ...ir.matcher import Match, rewrite
from ...ir.rewriter import Rewriter, constant_data
from ...manifest import OPERATORS
from ..layers import PRODUCT, channels_of
from ..options import Options
from ..weights import Weights

_HALF_LINEAR = "pteron::half_linear.out"


def run(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches:
        rewrite(graph, (PRODUCT, partial(_half_linear, weights=options.weights)))


def _half_linear(match: Match, b: Builder, weights: Weights) -> None:
    x, data, bias, y = match["input"], constant_data(match["weight"]), match["bias"], match.result
    if data is None or data.dtype not in OPERATORS[_HALF_LINEAR].dtypes or data.ndim != 2 or not data.size:
        return
    rows = data.T if channels_of(match.root).in_weight else data
    if x.is_row_major and y.is_row_major and not (bias and bias.dynamic):
        b.call(_HALF_LINEAR, x, b.constant(weights.packed(_panels, rows)), bias, len(rows), out=y)


def _panels(rows: Array) -> Array:
    return in_panels(np.ravel(rows), len(rows), 1, HALF_PANEL)

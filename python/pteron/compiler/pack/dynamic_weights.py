"""Lay out the weights of dynamically quantized layers in the panels that the target reads.

y = dynamic_linear(x, rows, panel=1)        ->      y = dynamic_linear(x, panels, panel=16)
"""

from functools import cache

from ...formats.dynamic_weights import DYNAMIC_LINEAR, WIDE_PANEL, WORD_BYTES, in_panels
from ...ir.graph import Tensor
from ...ir.rewriter import Rewriter, new_constant, with_arguments
from ..options import Options

_WORDS = {"weight": WORD_BYTES, "scales": 1, "zero_points": 1}


def run(graph: Rewriter, options: Options) -> None:
    panel = WIDE_PANEL if options.processor.has_caches else 1

    @cache  # an unrolled loop uses one weight many times
    def packed(tensor: Tensor, channels: int, old: int, word: int) -> Tensor:
        assert tensor.data is not None
        return new_constant(options.weights.packed(in_panels, tensor.data, channels, old, panel, word))

    for call in graph.calls(DYNAMIC_LINEAR):
        given, channels = {name: call[name] for name in _WORDS if call[name]}, call["sums"].shape[0]
        is_known = call.is_fixed and all(x.constant and x.data is not None for x in given.values())
        if is_known and call["panel"] != panel and channels and not call["sums"].dynamic:
            changes = {name: packed(x, channels, call["panel"], _WORDS[name]) for name, x in given.items()}
            graph.replace(call, with_arguments(call, **changes, panel=panel))

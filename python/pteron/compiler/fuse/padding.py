"""Let a convolution pad its own input, where the padding stands for zero.

p = constant_pad_nd(x, [0, 1, 0, 1])
y = ir::convolution(p, w)               ->      y = ir::convolution(x, w, padding=[0, 1, 0, 1])
"""

from ...ir.builder import Builder
from ...ir.matcher import Match, Name, Op, rewrite
from ...ir.rewriter import Rewriter
from ..options import Options

_PADDED = Name("padded", Op("constant_pad_nd", Name("x"), Name("amounts"), Name("value")))
_LARGEST_PADDING = 2**14


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (Op("ir::convolution", _PADDED, ...) | Op("ir::quantized_convolution", _PADDED, ...), _absorb))


def _absorb(match: Match, b: Builder) -> None:
    layer, x, amounts = match.root.named, match["x"], match["amounts"]
    if not match.call("padded").is_fixed or match["value"] != layer.get("zero_point", 0) or layer.get("output_padding"):
        return
    count = len(layer["padding"])
    may_be_empty = not x.nbytes or any(size.number is None for size in match.shape(x)[1:])
    if may_be_empty or any(amounts[count:]) or not all(0 <= each <= _LARGEST_PADDING for each in amounts):
        return
    amounts = [*amounts, *[0] * count]  # they start with the last axis
    added = [side for at in range(count - 2, -1, -2) for side in amounts[at : at + 2]]
    padding = [own + more for own, more in zip(layer["padding"], added, strict=True)]
    b.call_like(match.root, input=x, padding=padding)

"""On a host, make depthwise layers of a convolution that gives each input channel a few outputs.

                                            a = convolution(x, w[0::2], groups=C)
    y = convolution(x, w, groups=C)   ->    b = convolution(x, w[1::2], groups=C)
                                            y = the channels of a and b in turn

As one layer, a group's outputs would fill only a few lanes of a vector. A depthwise layer fills them all.
"""

from functools import partial

from ...ir.builder import Builder
from ...ir.graph import Tensor
from ...ir.matcher import Match, rewrite
from ...ir.rewriter import Rewriter, constant_data
from ..layers import PLAIN_CONVOLUTION
from ..options import Options
from ..targets import Target
from .float_layers import can_be_layer, is_narrow


def run(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches:
        rewrite(graph, (PLAIN_CONVOLUTION, partial(_split, target=options.processor)))


def _split(match: Match, b: Builder, target: Target) -> None:
    call, bias = match.root, match["bias"]
    (features, depth), groups = call["weight"].shape[:2], call["groups"]
    if call["transposed"] or not call.is_fixed or depth > 1 or features == groups or groups < target.lanes:
        return
    has_known_bias = bias is None or constant_data(bias) is not None
    if not (has_known_bias and is_narrow(call, target) and can_be_layer(call)):  # the last reads every weight
        return
    multiplier = features // groups
    parts = []
    for first in range(multiplier):
        rows = {name: b.constant(call[name].data[first::multiplier]) for name in ("weight", "bias") if call[name]}
        parts.append(b.call_like(call, **rows, out=None))
    _interleave(b, parts, match.result)


def _interleave(b: Builder, parts: list[Tensor], out: Tensor) -> None:
    """Channel c of part p becomes channel c * len(parts) + p."""
    batch, channels, *pixels = (b.size(parts[0], dim) for dim in range(len(out.shape)))
    joined = b.call("aten::cat.out", parts, 1)
    by_part = b.call("aten::view_copy.out", joined, [batch, len(parts), channels, *pixels])
    by_channel = b.call("aten::permute_copy.out", by_part, [0, 2, 1, *range(3, len(by_part.shape))])
    b.call("aten::view_copy.out", by_channel, [batch, out.shape[1], *pixels], out=out)

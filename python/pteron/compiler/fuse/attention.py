"""Fuse scaled dot-product attention, as the exporter decomposes it and as models write it by hand.

    s = bmm(q * a, transpose(repeat_heads(k)) * b) * c + mask
    p = where(all(s == -inf), 0, softmax(s))                        ->      y = attention(q, k, v, mask, a * b * c)
    y = bmm(p, repeat_heads(v))

Reshapes may lie between any two steps. The factors, the repeats, the mask and the `where` are optional, and the mask
may also be a `where` that fills in a number. Scores that something else needs, such as a gradient, stay unfused.
"""

import math
from collections.abc import Iterator

from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor, View
from ...ir.inference import ONE, Shape, Size
from ...ir.matcher import Match, Name, Number, Op, Pattern, Reshaped, matches_at, reshapes
from ...ir.operands import is_float32, is_last_dim, is_widening, permutation
from ...ir.rewriter import Rewriter, constant_data
from ...ir.sizes import is_stretch_of
from ..options import Options
from .linears import following_reshape

_FACTOR = Name("unscaled") * Number("factor") | Name("unscaled") / Number("divisor")


class Scaled(Pattern):
    """What matches before any reshapes and constant factors. The name "scale" collects the factors."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        if isinstance(operand, Tensor):
            match, chain = _unscaled(match if "scale" in match.names else match.bound("scale", 1.0), operand)
            yield from self.pattern.match(match, chain[-1])


_SCORES = Name("scores", Scaled(Name("product", Op("bmm", Name("query"), Name("keys transposed")))))
_MASKED = (
    _SCORES + Name("added")
    | Op("where", Name("visible"), _SCORES, Number("fill"))
    | Op("where", Name("hidden"), Number("fill"), _SCORES)
)
_LOGITS = Name("logits", Reshaped(Name("masked", _MASKED)) | _SCORES)
_SOFTMAX = Op("_softmax", _LOGITS, Name("dim"), False)
_IS_EMPTY = Op("logical_not", Op("any", Op("logical_not", Op("eq", _LOGITS, -math.inf)), Name("row"), True))
_WEIGHTS = _SOFTMAX | Name("guarded", Op("where", _IS_EMPTY, 0, _SOFTMAX))
_ATTENTION = Op("bmm", Reshaped(_WEIGHTS | Name("expanded", Op("expand_copy", _WEIGHTS, ...))), Name("value"))


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::bmm.out"):
        ways = matches_at(graph, call, _ATTENTION)
        if match := next(filter(_is_attention, ways), None):
            _fuse(match)


def _is_attention(match: Match) -> bool:
    logits, product, shape = match["logits"], match["product"], match.shape
    if (
        not is_float32(logits, product, match.result, match.names.get("added", logits))
        or match["added"] is match["scores"]
    ):
        return False
    if not is_last_dim(match["dim"], logits) or (match["guarded"] and not is_last_dim(match["row"], logits)):
        return False
    keeps_shapes = shape(match["guarded"] or logits) == shape(logits)
    # A mask that stretches the scores would make the weights too large for the second product, so the run would fail.
    masked, scores = shape(match["masked"] or logits), shape(match["scores"])
    keeps_shapes &= len(masked) == len(scores) and all(map(is_stretch_of, masked, scores))
    keeps_shapes &= not match["expanded"] or (shape(match["expanded"]), shape(logits)) == (scores, masked)
    keeps_rows = shape(match["scores"])[-2:] == shape(product)[-2:] and shape(logits)[-1:] == shape(product)[-1:]
    return keeps_shapes and keeps_rows and shape(match.root["self"]) == shape(product) and match.is_private()


def _fuse(match: Match) -> None:
    b = Builder()
    *batch, queries, keys = match.shape(match["scores"])
    depth, width = match.shape(match["query"])[-1], match.shape(match["value"])[-1]
    match, chain = _unscaled(match, match["query"])
    query = _shaped(match, b, chain, (*batch, queries, depth))
    match, key = _key(match, b, (*batch, keys, depth))
    value = _heads(match, b, _reshapes(match, match["value"]), (*batch, keys, width))
    if not (query and key and value and 1e-30 < abs(match["scale"]) < 1e30):
        return
    fill = -math.inf if match["fill"] is None else float(match["fill"])
    inputs = [query, key, value, _mask(match, b), match["scale"], fill, bool(match["guarded"])]
    _write(match, b, inputs, (*batch, queries, width))


def _write(match: Match, b: Builder, inputs: list[Operand], shape: Shape) -> None:
    """The product's result has its heads folded into the batch, and the fused call's has them apart."""
    graph, flat, after = match.graph, match.result, []
    if match.shape(flat) == shape:
        out = flat
    elif graph.is_temporary(flat) and flat.is_row_major and not flat.dynamic:
        out = Tensor(flat.dtype, tuple(size.factor for size in shape))
        after = [View(out, flat)]
    elif isinstance(view := following_reshape(graph, match.root), Call) and match.shape(view.result) == shape:
        out = view.result
        graph.replace(view)
    else:
        return
    match.replace(*b.nodes, Call("pteron::attention.out", [*inputs, out]), *after)


def _mask(match: Match, b: Builder) -> Operand:
    """As the fused operator takes it: floats to add, or true where a score is hidden."""
    if match["visible"]:
        return b.call("aten::logical_not.out", match["visible"])
    mask = match["hidden"] or match["added"]
    data = constant_data(mask)
    return None if data is not None and not data.any() else mask


def _reshapes(match: Match, tensor: Tensor) -> list[Tensor]:
    return [each for _, each in reshapes(match, tensor)]


def _unscaled(match: Match, tensor: Tensor) -> tuple[Match, list[Tensor]]:
    """The reshapes of the tensor before any factors, and the match that has taken those into its scale."""
    while True:
        chain = reshapes(match, tensor)
        match, earliest = chain[-1]
        step = next(_FACTOR.match(Match(match.graph, match.root, {}, match.nodes), earliest), None)
        if step is None or not _is_multiple(step, earliest):
            return match, [each for _, each in chain]
        factor = step["factor"] or 1 / step["divisor"]
        match, tensor = match.through(step.nodes[-1]).bound("scale", match["scale"] * factor), step["unscaled"]


def _is_multiple(step: Match, result: Tensor) -> bool:
    source = step["unscaled"]
    return bool(step["factor"] or step["divisor"]) and is_float32(source) and step.shape(source) == step.shape(result)


def _key(match: Match, b: Builder, shape: Shape) -> tuple[Match, Tensor | None]:
    """The keys, from their transpose."""
    match, chain = _unscaled(match, match["keys transposed"])
    transposed = (*shape[:-2], shape[-1], shape[-2])
    permute = match.producer(chain[-1], "aten::permute_copy.out")
    if permute and permutation(permute) == _swap(chain[-1]) and match.shape(chain[-1])[-2:] == transposed[-2:]:
        match, chain = _unscaled(match, permute["self"])
        return match, _heads(match, b, chain, shape)
    source = _heads(match, b, chain, transposed)
    return match, source and b.call("aten::permute_copy.out", source, _swap(source))


def _heads(match: Match, b: Builder, chain: list[Tensor], shape: Shape) -> Tensor | None:
    """Like `_shaped`, but with each head once if the graph repeats them."""
    cast = match.producer(chain[-1])
    if cast and is_widening(cast) and not chain[-1].dynamic:
        narrow = _heads(match, b, _reshapes(match, cast.args[0]), shape)
        return narrow and b.call("aten::_to_copy.out", narrow, dtype=chain[-1].dtype)
    expand = match.producer(chain[-1], "aten::expand_copy.out")
    if expand and len(shape) > 2 and len(chain[-1].shape) > 2:
        *outer, copies, rows, columns = match.shape(chain[-1])
        heads, group = shape[-3].number, copies.number
        is_repeat = match.shape(expand["self"]) == (*outer, ONE, rows, columns) and (rows, columns) == shape[-2:]
        if is_repeat and heads and group and heads % group == 0:
            distinct = (*shape[:-3], Size(heads // group), rows, columns)
            if found := _shaped(match, b, _reshapes(match, expand["self"]), distinct):
                return found
    return _shaped(match, b, chain, shape)


def _shaped(match: Match, b: Builder, chain: list[Tensor], shape: Shape) -> Tensor | None:
    """The earliest of these reshapes that has the shape, or else a new one."""
    for tensor in reversed(chain):
        if match.shape(tensor) == shape:
            return tensor
    if any(size.unknowns for size in shape):
        return None
    reshaped: Tensor = b.call("aten::view_copy.out", chain[-1], [size.factor for size in shape])
    return reshaped


def _swap(tensor: Tensor) -> list[int]:
    """The permutation that swaps the last two dimensions."""
    dims = list(range(len(tensor.shape)))
    return dims[:-2] + dims[:-3:-1]

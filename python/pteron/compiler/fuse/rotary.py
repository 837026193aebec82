"""Fuse rotary position embedding, in the three ways that models write it.

    a, b = the halves of x
    y = x * cos + cat([-b, a], -1) * sin                        ->      y = rotary(x, cos, sin)
    y = cat([a * cos - b * sin, a * sin + b * cos], -1)         ->      y = rotary(x, cos, sin)

    a, b = x[..., 0], x[..., 1]
    y = stack([a * cos - b * sin, a * sin + b * cos], -1)       ->      y = rotary(x, cos, sin, interleaved)

A permutation that keeps the rows whole then moves past the call, so that attention can take it in.

    y = rotary(permute(x), cos, sin)        ->      y = permute(rotary(x, cos and sin permuted back))
    y = rms_norm(permute(x), weight)        ->      y = permute(rms_norm(x, weight))
"""

from collections.abc import Iterator

from ...ir.builder import Builder
from ...ir.graph import Call, Operand, Tensor
from ...ir.inference import ONE, Size
from ...ir.matcher import Items, Match, Name, Only, Op, Pattern, Reshaped, rewrite
from ...ir.operands import is_float32, is_last_dim, permutation
from ...ir.rewriter import Rewriter
from ..options import Options

_ROTARY, _PERMUTE = "pteron::rotary.out", "aten::permute_copy.out"
_SPLITS = ("aten::split_copy.Tensor_out", "aten::split_with_sizes_copy.out", "aten::unbind_copy.int_out")
_X, _COS, _SIN, _DIM = Name("x"), Name("cos"), Name("sin"), Name("dim")


class _Half(Pattern):
    """The first or the second half of each row of "x"."""

    def __init__(self, which: int) -> None:
        self.which = which

    def match(self, match: Match, operand: Operand) -> Iterator[Match]:
        call = match.graph.producer(operand, "aten::slice_copy.Tensor_out", "aten::select_copy.int_out", *_SPLITS)
        if not (call and call.is_fixed and is_last_dim(call["dim"], call["self"])):
            return
        length = match.shape(call["self"])[-1].number
        if not length or length % 2 or not match.graph.can_delay(call, match.root):
            return
        if _columns(call, operand, length) == range(self.which * length // 2, (self.which + 1) * length // 2):
            yield from _X.match(match.through(call), call["self"])


def _columns(call: Call, part: Tensor, length: int) -> range:
    """Those that a part of the call's input has."""
    if call.op not in _SPLITS:
        if "index" in call.named:
            return range(call["index"] % length, call["index"] % length + 1)
        return range(length)[call["start"] : call["end"] : call["step"]]
    widths = [each.shape[-1] if len(each.shape) == len(call["self"].shape) else 1 for each in call.result]
    at = call.result.index(part)
    return range(sum(widths[:at]), sum(widths[: at + 1]))


_A, _B = Name("a", Reshaped(_Half(0))), Name("b", Reshaped(_Half(1)))
_SWAPPED = Op("cat", Items(Op("neg", Name("b", _Half(1))), Name("a", _Half(0))), _DIM)
_WITH_SWAPPED = _SWAPPED * _SIN + _X * _COS
_FIRST, _SECOND = Name("first", _A * _COS - _B * _SIN), Name("second", _A * _SIN + _B * _COS)
_JOINED = Op("cat", Items(Reshaped(_FIRST), Reshaped(_SECOND)), _DIM)
_STACKED = Op("stack", Items(_FIRST, _SECOND), _DIM)

_PERMUTED = Name("permuted", Only(Op("permute_copy", _X, ...)))


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_WITH_SWAPPED, _with_swapped), (_JOINED, _joined), (_STACKED, _stacked))
    rewrite(graph, (Op("pteron::rms_norm", _PERMUTED, ...) | Op("pteron::rotary", _PERMUTED, ...), _permute_after))


def _fuse(match: Match, b: Builder, width: Size, interleaved: bool) -> None:
    """The tables must have rows of this width."""
    x, tables = match["x"], (match["cos"], match["sin"])
    fits = is_float32(x, *tables, match.result) and all(match.shape(table)[-1:] == (width,) for table in tables)
    if fits and match.is_private():
        b.call(_ROTARY, x, *tables, interleaved, out=match.result)


def _with_swapped(match: Match, b: Builder) -> None:
    if is_last_dim(match["dim"], match["x"]):
        _fuse(match, b, match.shape(match["x"])[-1], interleaved=False)


def _joined(match: Match, b: Builder) -> None:
    shape = match.shape
    sums, parts = (shape(match["first"]), shape(match["second"])), tuple(map(shape, match.root["tensors"]))
    if not is_last_dim(match["dim"], match.result):
        return
    *rows, length = shape(match["x"])
    half = Size(length.factor // 2)
    if parts == tuple((*each, ONE) for each in sums):
        _stacked(match, b)
    elif parts == sums and shape(match["a"]) == shape(match["b"]) == (*rows, half):
        _fuse(match, b, half, interleaved=False)


def _stacked(match: Match, b: Builder) -> None:
    *pairs, length = match.shape(match["x"])
    has_pairs = pairs and length == Size(2) and match.shape(match["a"]) == match.shape(match["b"]) == tuple(pairs)
    if has_pairs and is_last_dim(match["dim"], match.result):
        _fuse(match, b, pairs[-1], interleaved=True)


def _permute_after(match: Match, b: Builder) -> None:
    call, dims = match.root, permutation(match.call("permuted"))
    if not dims or dims[-1] != len(dims) - 1 or not match["x"].is_row_major or call.named.get("interleaved"):
        return
    tables = {name: call[name] for name in ("cos", "sin") if name in call.named}
    if all(len(table.shape) == len(dims) for table in tables.values()):
        back = [dims.index(dim) for dim in range(len(dims))]
        tables = {name: b.call(_PERMUTE, table, back) for name, table in tables.items()}
        b.call(_PERMUTE, b.call_like(call, input=match["x"], out=None, **tables), dims, out=match.result)

"""Fuse scaled dot-product attention, as the exporter decomposes it and as models write it by hand.

    s = bmm(q * a, transpose(repeat_heads(k)) * b) * c + mask
    p = where(all(s == -inf), 0, softmax(s))                        ->      y = attention(q, k, v, mask, a * b * c)
    y = bmm(p, repeat_heads(v))

Reshapes may lie between any two steps. The factors, the repeats, the mask and the `where` are optional, and the mask
may also be a `where` that fills in a number. Scores that something else needs, such as a gradient, stay unfused.
"""

import math
from typing import NamedTuple

from ...ir.graph import Call, Node, Operand, Tensor, View
from ...ir.inference import ONE, Shape, Shapes, Size
from ...ir.rewriter import Rewriter, constant_data, new_call
from ..layers import is_float32
from ..options import Options
from ..patterns import PERMUTE, RESHAPE, Pattern, is_last_dim, is_row_major, number, permutation

_BMM, _WHERE, _NOT = "aten::bmm.out", "aten::where.self_out", "aten::logical_not.out"


class _Mask(NamedTuple):
    scores: Tensor
    tensor: Tensor | None = None
    fill: float = -math.inf
    keeps: bool = False  # it is true where the scores stay
    nodes: frozenset[Node] = frozenset()  # between the scores and the softmax


def run(graph: Rewriter, options: Options) -> None:
    shapes = Shapes(graph)
    for call in graph.calls(_BMM):
        if is_float32(*call.args) and all(len(tensor.shape) == 3 for tensor in call.args):
            _Attention(graph, shapes, call).fuse()


class _Attention(Pattern):
    def __init__(self, graph: Rewriter, shapes: Shapes, last: Call) -> None:
        super().__init__(graph, last)
        self.shapes, self.scale = shapes, 1.0
        self.before: list[Call] = []  # what brings the operands into shape

    def fuse(self) -> None:
        weights = self.reshapes(self.last["self"])[-1]
        guard = self.call(weights, _WHERE)
        softmax = self.call(guard["other"] if guard else weights, "aten::_softmax.out")
        if not softmax or not is_last_dim(softmax["dim"], softmax["self"]) or not is_float32(softmax["self"]):
            return
        if guard and not self._zeroes_masked_rows(guard, softmax["self"]):
            return
        walked = self.nodes.copy()
        for mask in self._masks(softmax["self"]):
            self.scale, self.nodes = 1.0, walked | mask.nodes
            first = self.call(self._unscaled(mask.scores)[-1], _BMM)
            if first and self.is_private():
                if self.shapes(first["out"])[-1:] == self.shapes(softmax["self"])[-1:]:
                    self._replace(first, mask, bool(guard))
                return

    def _zeroes_masked_rows(self, guard: Call, scores: Tensor) -> bool:
        zeros, full = constant_data(guard["self"]), self.call(guard["self"], "aten::full_like.out")
        return bool(
            (number(full["fill_value"]) == 0 if full else zeros is not None and not zeros.any())
            and self.shapes(guard["out"]) == self.shapes(scores)
            and (none := self.call(guard["condition"], _NOT))
            and (some := self.call(none["self"], "aten::any.out"))
            and is_last_dim(some["dim"], scores)
            and some["keepdim"] is True
            and (visible := self.call(some["self"], _NOT))
            and (hidden := self.call(visible["self"], "aten::eq.Scalar_out"))
            and hidden.args[:2] == [scores, -math.inf]
        )

    def _masks(self, masked: Tensor) -> list[_Mask]:
        """The ways to read the input of the softmax as masked scores, and last as plain ones."""
        call, found = self.call(self.reshapes(masked)[-1], "aten::add.out", _WHERE), []
        if call and call.op == _WHERE and call["condition"].dtype == bool:
            for scores, other in (call.args[1:3], call.args[2:0:-1]):
                if (fill := number(other)) is not None:
                    found.append(_Mask(scores, call["condition"], fill, scores is call["self"]))
        elif call and call.op != _WHERE and number(call["alpha"]) == 1 and is_float32(*call.args[:2]):
            found = [_Mask(*call.args[:2]), _Mask(*call.args[1::-1])] if call["self"] is not call["other"] else []
        fitting = [mask for mask in found if call and self.shapes(mask.scores) == self.shapes(call["out"])]
        return [*(mask._replace(nodes=frozenset(self.nodes)) for mask in fitting), _Mask(masked)]

    def _unscaled(self, tensor: Tensor) -> list[Tensor]:
        """The reshapes of the tensor before any factors, which go into the scale."""
        while scaled := self.scaled((chain := self.reshapes(tensor))[-1]):
            tensor, self.scale = scaled[0], self.scale * scaled[1]
        return chain

    def _replace(self, first: Call, mask: _Mask, is_safe: bool) -> None:
        scores, flat = self.shapes(mask.scores), self.shapes(first["out"])
        if not is_float32(*first.args) or any(len(tensor.shape) != 3 for tensor in first.args):
            return
        if scores[-2:] != flat[-2:] or flat != self.shapes(self.last["self"]):
            return
        *batch, queries, keys = scores
        depth, width = self.shapes(first["self"])[-1], self.shapes(self.last["mat2"])[-1]
        query = self._shaped(self._unscaled(first["self"]), (*batch, queries, depth))
        key = self._key(self._unscaled(first["mat2"]), (*batch, keys, depth))
        value = self._heads(self.reshapes(self.last["mat2"]), (*batch, keys, width))
        result = self._result((*batch, queries, width))
        if not (query and key and value and result and 1e-30 < abs(self.scale) < 1e30):
            return
        old, out, after = result
        fused = new_call(
            "pteron::attention.out", query, key, value, self._hiding(mask), self.scale, mask.fill, is_safe, out=out
        )
        self.graph.replace(old, *self.before, fused, *after)

    def _hiding(self, mask: _Mask) -> Operand:
        """The mask as the fused operator takes it."""
        if mask.tensor is None:
            return None
        if mask.keeps:
            self.before.append(new_call(_NOT, mask.tensor, out=_like(mask.tensor, mask.tensor.shape)))
            return self.before[-1]["out"]
        data = constant_data(mask.tensor)
        return None if data is not None and not data.any() else mask.tensor

    def _key(self, chain: list[Tensor], shape: Shape) -> Tensor | None:
        """The keys, from the reshapes of their transpose."""
        transposed = (*shape[:-2], shape[-1], shape[-2])
        permute = self.call(chain[-1], PERMUTE)
        if permute and permutation(permute) == _swap(chain[-1]) and self.shapes(chain[-1])[-2:] == transposed[-2:]:
            return self._heads(self._unscaled(permute["self"]), shape)
        source = self._heads(chain, transposed)
        if source is None:
            return None
        key = _like(source, tuple(source.shape[dim] for dim in _swap(source)))
        self.before.append(new_call(PERMUTE, source, _swap(source), out=key))
        return key

    def _heads(self, chain: list[Tensor], shape: Shape) -> Tensor | None:
        """Like `_shaped`, but with each head once if the graph repeats them."""
        expand = self.call(chain[-1], "aten::expand_copy.out")
        if expand and len(shape) > 2 and len(chain[-1].shape) > 2:
            *outer, copies, rows, columns = self.shapes(chain[-1])
            heads, group = shape[-3].number, copies.number
            is_repeat = self.shapes(expand["self"]) == (*outer, ONE, rows, columns) and (rows, columns) == shape[-2:]
            if is_repeat and heads and group and heads % group == 0:
                distinct = (*shape[:-3], Size(heads // group), rows, columns)
                if found := self._shaped(self.reshapes(expand["self"]), distinct):
                    return found
        return self._shaped(chain, shape)

    def _shaped(self, chain: list[Tensor], shape: Shape) -> Tensor | None:
        """The earliest of these reshapes that has the shape, or else a new one."""
        for tensor in reversed(chain):
            if self.shapes(tensor) == shape:
                return tensor
        if any(size.unknowns for size in shape):
            return None
        result = Tensor(chain[-1].dtype, tuple(size.factor for size in shape))
        self.before.append(new_call(RESHAPE, chain[-1], result.shape, out=result))
        return result

    def _result(self, shape: Shape) -> tuple[list[Call], Tensor, list[View]] | None:
        """The calls to replace, the output of the fused one, and what must follow it."""
        flat = self.last["out"]
        if self.shapes(flat) == shape:
            return [self.last], flat, []
        if self.graph.is_temporary(flat) and is_row_major(flat) and not flat.dynamic:
            out = Tensor(flat.dtype, tuple(size.factor for size in shape))
            return [self.last], out, [View(out, flat)]
        view = self.following_reshape()
        if isinstance(view, Call) and self.shapes(view["out"]) == shape:
            return [self.last, view], view["out"], []
        return None


def _like(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    return Tensor(tensor.dtype, shape, dynamic=tensor.dynamic)


def _swap(tensor: Tensor) -> list[int]:
    """The permutation that swaps the last two dimensions."""
    dims = list(range(len(tensor.shape)))
    return dims[:-2] + dims[:-3:-1]

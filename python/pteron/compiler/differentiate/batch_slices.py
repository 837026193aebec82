"""Pool a convolution a few images at a time, so that its whole output, or the gradient of that, never exists.

    y = pool(relu(convolution(x)))      ->      y = cat([pool(relu(convolution(part))) for part in split(x)])

Backwards, the parts' weight gradients are summed. The parts also stay in the cache.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ...ir.graph import Call, Node, Operand, Tensor, Value, map_node, tensors_in, writes
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter, new_call
from ..options import Options

_CONVOLUTION, _CONVOLUTION_BACKWARD = "aten::convolution.out", "aten::convolution_backward.out"
_POOLS = ("pteron::max_pool_winners.out", "aten::max_pool2d_with_indices.out", "aten::avg_pool2d.out")
_ENDS = (*_POOLS, _CONVOLUTION_BACKWARD)
_UNPOOL = "pteron::max_pool_winners_backward.out"
_PER_IMAGE = ("aten::relu.out", "aten::hardtanh.out", "aten::_native_batch_norm_legit_no_training.out")

_LEAST_BYTES = 32 << 10  # of a tensor that is worth splitting
_PARTS, _MOST_PARTS, _CACHED_BYTES = 4, 16, 256 << 10

_Slices = dict[tuple[Tensor, int], Tensor]  # the parts that exist already, by their tensor and their first image


class _Chain(NamedTuple):
    calls: list[Call]
    wide: Tensor  # what is never to exist whole
    sources: list[Tensor]  # what it reads an image at a time
    summed: list[Tensor]  # the results that all images add to


def run(graph: Rewriter, options: Options) -> None:
    """All chains are cut at the same images, so that one can take the parts of another as they are."""
    found = [_forward(graph, call) if call.op in _POOLS else _backward(graph, call) for call in graph.calls(*_ENDS)]
    chains = [chain for chain in found if chain and _can_split(graph, chain)]
    largest = max((chain.wide.nbytes for chain in chains), default=0)
    cached = largest // _CACHED_BYTES if options.processor.has_caches else 0
    slices: _Slices = {}
    for chain in chains:
        batch = chain.wide.shape[0]
        count = min(batch, _MOST_PARTS, max(_PARTS, cached))
        _split(graph, chain, [batch * index // count for index in range(count + 1)], slices)


def _forward(graph: Rewriter, pool: Call) -> _Chain | None:
    calls = [pool]
    while calls[0].op != _CONVOLUTION:
        if not (feeder := graph.feeder(calls[0], calls[0].args[0], _CONVOLUTION, *_PER_IMAGE, until=pool)):
            return None
        calls.insert(0, feeder)
    is_worth_it = _is_worth_it(pool["self"], calls[0]["weight"], pool["out"])
    return _Chain(calls, pool["self"], [calls[0]["input"]], []) if is_worth_it else None


def _backward(graph: Rewriter, backward: Call) -> _Chain | None:
    wide, x = backward["grad_output"], backward["input"]
    unpool = graph.feeder(backward, wide, _UNPOOL)
    if not unpool or not _is_worth_it(wide, backward["weight"], x):
        return None
    summed = tensors_in([backward["out1"], backward["out2"]])
    return _Chain([unpool, backward], wide, [unpool["grad_output"], unpool["winners"], x], summed)


def _is_worth_it(wide: Tensor, weight: Tensor, joined: Tensor) -> bool:
    is_batch = is_plain(wide, weight, joined) and len(wide.shape) == 4 and wide.shape[0] > 1
    return is_batch and wide.nbytes >= max(_LEAST_BYTES, 8 * weight.nbytes, 2 * joined.nbytes)


def _can_split(graph: Rewriter, chain: _Chain) -> bool:
    is_batched = all(not x.dynamic and x.shape[:1] == chain.wide.shape[:1] for x in chain.sources)
    return is_batched and all(map(graph.is_temporary, writes(chain.calls[-1])))


def _split(graph: Rewriter, chain: _Chain, cuts: list[int], slices: _Slices) -> None:
    pieces: dict[Tensor, list[Tensor]] = {x: [] for x in tensors_in(writes(chain.calls[-1])) if graph.is_used(x)}
    nodes: list[Node] = []
    for start, end in pairwise(cuts):
        parts = _parts(chain, end - start)
        for source in dict.fromkeys(chain.sources):
            if (source, start) in slices:
                parts[source] = slices[source, start]
            else:
                nodes.append(new_call("aten::slice_copy.Tensor_out", source, 0, start, end, out=parts[source]))
        nodes += [_on_part(call, parts) for call in chain.calls]
        for result, earlier in pieces.items():
            earlier.append(parts[result])
            if result not in chain.summed:
                slices[result, start] = parts[result]
            elif start:
                total = result if end == cuts[-1] else replace(parts[result])
                nodes.append(new_call("aten::add.out", *earlier, out=total))
                earlier[:] = [total]
    joins = [
        new_call("aten::cat.out", each, out=result) for result, each in pieces.items() if result not in chain.summed
    ]
    graph.replace(chain.calls, *nodes, *joins)


def _parts(chain: _Chain, images: int) -> dict[Value, Tensor]:
    def part(tensor: Tensor) -> Tensor:
        is_whole = tensor in chain.summed or len(tensor.shape) != 4
        return Tensor(tensor.dtype, tensor.shape if is_whole else (images, *tensor.shape[1:]), tensor.order)

    return {tensor: part(tensor) for tensor in (*chain.sources, *tensors_in([writes(call) for call in chain.calls]))}


def _on_part(call: Call, parts: dict[Value, Tensor]) -> Node:
    def change(value: Value) -> Operand:
        return parts.get(value, value)

    copy = map_node(call, change)
    if isinstance(copy, Call) and copy.op == _UNPOOL:
        copy["input_size"] = list(copy["out"].shape)
    return copy

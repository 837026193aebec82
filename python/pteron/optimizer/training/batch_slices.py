"""Pool a convolution a few images at a time, so that its whole output, or the gradient of that, never exists.

    y = pool(relu(convolution(x)))      ->      y = cat([pool(relu(convolution(part))) for part in split(x)])

Backwards, the parts' weight gradients are summed. The parts also stay in the cache.
"""

from dataclasses import replace
from itertools import pairwise

from ...graph import Call, Node, Operand, Tensor, Value, map_node, tensors_in, writes
from ..options import Options
from ..rewriter import Rewriter, new_call
from .formulas import is_plain

_CONVOLUTION, _CONVOLUTION_BACKWARD = "aten::convolution.out", "aten::convolution_backward.out"
_POOLS = ("pteron::max_pool_winners.out", "aten::max_pool2d_with_indices.out", "aten::avg_pool2d.out")
_UNPOOL = "pteron::max_pool_winners_backward.out"
_PER_IMAGE = ("aten::relu.out", "aten::hardtanh.out", "aten::_native_batch_norm_legit_no_training.out")

_LEAST_BYTES = 32 << 10  # of a tensor that is worth splitting
_PARTS, _MOST_PARTS, _CACHED_BYTES = 4, 16, 256 << 10


def run(graph: Rewriter, options: Options) -> None:
    for pool in graph.calls(*_POOLS):
        chain, wide = [pool], pool["self"]
        while feeder := graph.feeder(chain[0], chain[0].args[0], _CONVOLUTION, *_PER_IMAGE, until=pool):
            chain.insert(0, feeder)
            if feeder.op == _CONVOLUTION:
                if _is_worth_it(wide, feeder["weight"], pool["out"]):
                    _split(graph, chain, wide, [feeder["input"]], [])
                break
    for backward in graph.calls(_CONVOLUTION_BACKWARD):
        wide, x = backward["grad_output"], backward["input"]
        unpool = graph.feeder(backward, wide, _UNPOOL)
        if unpool and _is_worth_it(wide, backward["weight"], x):
            sources = [unpool["grad_output"], unpool["winners"], x]
            _split(graph, [unpool, backward], wide, sources, tensors_in([backward["out1"], backward["out2"]]))


def _is_worth_it(wide: Tensor, weight: Tensor, joined: Tensor) -> bool:
    is_batch = is_plain(wide, weight, joined) and len(wide.shape) == 4 and wide.shape[0] > 1
    return is_batch and wide.nbytes >= max(_LEAST_BYTES, 8 * weight.nbytes, 2 * joined.nbytes)


def _split(graph: Rewriter, chain: list[Call], wide: Tensor, sources: list[Tensor], summed: list[Tensor]) -> None:
    """`sources` is what the chain reads an image at a time, and `summed` the results that all images add to."""
    batch, results = wide.shape[0], tensors_in(writes(chain[-1]))
    if not all(map(graph.is_temporary, results)) or any(x.dynamic or x.shape[:1] != (batch,) for x in sources):
        return
    count = min(batch, _MOST_PARTS, max(_PARTS, wide.nbytes // _CACHED_BYTES))
    pieces: dict[Tensor, list[Tensor]] = {result: [] for result in results if graph.is_used(result)}
    nodes: list[Node] = []
    for start, end in pairwise(batch * index // count for index in range(count + 1)):
        parts = _parts(chain, sources, summed, end - start)
        nodes += [
            new_call("aten::slice_copy.Tensor_out", x, 0, start, end, out=parts[x]) for x in dict.fromkeys(sources)
        ]
        nodes += [_on_part(call, parts) for call in chain]
        for result, earlier in pieces.items():
            earlier.append(parts[result])
            if result in summed and start:
                total = result if end == batch else replace(parts[result])
                nodes.append(new_call("aten::add.out", *earlier, out=total))
                earlier[:] = [total]
    nodes += [new_call("aten::cat.out", parts, out=result) for result, parts in pieces.items() if result not in summed]
    graph.replace(chain, *nodes)


def _parts(chain: list[Call], sources: list[Tensor], summed: list[Tensor], images: int) -> dict[Value, Tensor]:
    def part(tensor: Tensor) -> Tensor:
        is_whole = tensor in summed or len(tensor.shape) != 4
        return Tensor(tensor.dtype, tensor.shape if is_whole else (images, *tensor.shape[1:]), tensor.order)

    return {tensor: part(tensor) for tensor in (*sources, *tensors_in([writes(call) for call in chain]))}


def _on_part(call: Call, parts: dict[Value, Tensor]) -> Node:
    def change(value: Value) -> Operand:
        return parts.get(value, value)

    copy = map_node(call, change)
    if isinstance(copy, Call) and copy.op == _UNPOOL:
        copy["input_size"] = list(copy["out"].shape)
    return copy

"""On a host, cut a layer's weights rather than its result. Each part can then have an epilogue of its own.

    a = ir::linear(x, w)                        g = ir::linear(x, first rows of w)
    g, u = split(a, dim=-1)             ->      u = ir::linear(x, other rows of w)
    y = mul(gelu(g), u)                         y = mul(gelu(g), u)

The result may be reshaped first, as where one layer gives the queries, keys and values of every head.
"""

import math
from collections import Counter

import numpy as np

from ...dtypes import Array
from ...errors import Error
from ...ir.builder import Builder
from ...ir.graph import Call, Tensor, View, tensors_in, writes
from ...ir.rewriter import Rewriter, constant_data
from ...reference.interpreter import results_of
from ..layers import LINEAR, per_feature
from ..options import Options
from .fold_scale import memory_of

_CUTS = (
    "aten::select_copy.int_out",
    "aten::slice_copy.Tensor_out",
    "aten::split_copy.Tensor_out",
    "aten::split_with_sizes_copy.out",
    "aten::unbind_copy.int_out",
)
_LEAST_FEATURES = 32  # a narrower part would leave much of a tile empty


def run(graph: Rewriter, options: Options) -> None:
    layers = list(graph.calls(LINEAR)) if options.processor.has_caches else []
    uses = Counter(memory_of(layer["weight"]) for layer in layers)
    for layer in layers:
        is_constant = all(constant_data(x) is not None for x in per_feature(layer).values())
        if is_constant and layer["residual"] is None and uses[memory_of(layer["weight"])] == 1:
            _split(graph, layer)


def _split(graph: Rewriter, layer: Call) -> None:
    cuts = _cuts_of(graph, layer)
    features = [_features_of(cut, layer) for cut in cuts]
    sizes = [part.size for parts in features for part in parts]
    if not cuts or not all(features) or min(sizes) < _LEAST_FEATURES or sum(sizes) > len(layer["weight"].data):
        return
    for cut, parts in zip(cuts, features, strict=True):
        b = Builder()
        for result, part in zip(tensors_in(writes(cut)), parts, strict=True):
            rows = {name: b.constant(_rows(x, part)) for name, x in per_feature(layer).items()}
            if result.shape == (*layer.result.shape[:-1], part.size):
                b.call_like(layer, **rows, out=result)
            else:
                b.call("aten::view_copy.out", b.call_like(layer, **rows, out=None), result.shape, out=result)
        graph.replace(cut, *b.nodes)


def _cuts_of(graph: Rewriter, layer: Call) -> list[Call]:
    """All the calls that read the layer's result, under any shape, if each is a cut."""
    y = layer.result
    aliases = tensors_in(graph.storage(y).members)
    is_plain = all(x.is_row_major and x.dtype == y.dtype and x.nbytes == y.nbytes for x in aliases)
    if not is_plain or not graph.is_temporary(y) or not graph.outputs.isdisjoint(aliases):
        return []
    users = [user for x in aliases for user in graph.users[x] if not isinstance(user, View)]
    cuts = [user for user in users if isinstance(user, Call) and _is_cut(graph, user, layer)]
    return cuts if len(cuts) == len(users) else []


def _is_cut(graph: Rewriter, call: Call, layer: Call) -> bool:
    if call.op not in _CUTS or not call.is_fixed or not graph.can_delay(layer, call):
        return False
    return all(x.is_row_major and graph.is_temporary(x) for x in tensors_in(writes(call)))


def _features_of(cut: Call, layer: Call) -> list[Array]:
    """The layer's features that each result of the cut has. There are none if it does not cut across features."""
    source, count = cut["self"], layer.result.shape[-1]
    dim, rank = cut["dim"] % len(source.shape), len(source.shape)
    first = next((at for at in range(dim + 1) if math.prod(source.shape[at:]) == count), None)
    keeps_rank = all(len(x.shape) == rank for x in tensors_in(writes(cut)))
    if first is None or (source.dynamic and not (dim == rank - 1 and keeps_rank)):
        return []
    numbers = np.arange(count).reshape((1,) * first + source.shape[first:])
    try:
        (found,) = results_of(cut, [numbers, *cut.inputs[1:]])
    except Error:
        return []
    return [part.ravel() for part in (found if isinstance(found, list) else [found])]


def _rows(x: Tensor, features: Array) -> Array:
    """A run of rows needs no copy."""
    data = np.asarray(x.data)
    is_run = (np.diff(features) == 1).all()
    return data[features[0] : features[-1] + 1] if is_run else data[features]

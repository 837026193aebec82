"""Tie the weights again that a delegate's layers share. Its blob has a constant for each use of one.

    a = linear(x, w1)                   a = linear(x, w1)
    b = linear(a, w2)           ->      b = linear(a, w1)           where w2 equals w1

Trained weights are never equal by chance. Biases can be, so they are tied only where their layers' weights are.
"""

from collections.abc import Hashable

from ....ir.graph import Call, Method, Tensor
from ....ir.rewriter import Rewriter
from .parameters import find_parameters


def tie_equal_weights(method: Method) -> None:
    graph = Rewriter(method)
    firsts: dict[Hashable, Tensor] = {}
    weights: dict[Call, Tensor] = {}
    for _, tensor, layer, attach in find_parameters(method):
        if layer is None or attach or (layer not in weights and not _is_varied_matrix(tensor)):
            continue
        key = weights.get(layer), tensor.layout, tensor.to_bytes().tobytes()
        first = firsts.setdefault(key, tensor)
        weights.setdefault(layer, first)
        if first is not tensor:
            graph.substitute(tensor, first)
    method.nodes = graph.nodes()


def _is_varied_matrix(tensor: Tensor) -> bool:
    return tensor.data is not None and tensor.data.ndim >= 2 and bool((tensor.data != tensor.data.flat[0]).any())

"""Tie the weights again that a file has as several constants, so that they learn as one.

    a = linear(x, w1)                   a = linear(x, w1)
    b = linear(a, w2)           ->      b = linear(a, w1)           where w2 equals w1

The exporter keeps most ties, so equal constants are as a rule left apart: layers that were copied and never trained are
equal too. But it writes a view of a constant as one more constant, and a delegate's blob has one for each use.
"""

import hashlib
from collections.abc import Hashable

from ....ir.graph import Call, Method, Tensor, View
from ....ir.rewriter import Rewriter
from .parameters import find_parameters


def tie_views(method: Method) -> None:
    """Parameters that lie in the same bytes of the file, under other shapes."""
    groups: dict[Hashable, list[Tensor]] = {}
    for tensor in (parameter.tensor for parameter in find_parameters(method) if not parameter.attach):
        if tensor.data is not None and tensor.is_row_major and _is_varied(tensor):
            groups.setdefault((tensor.data.ctypes.data, tensor.nbytes, tensor.dtype), []).append(tensor)
    for first, *others in groups.values():
        if any(other.shape != first.shape for other in others):
            for other in others:
                other.data, other.name = None, ""
                method.nodes.insert(0, View(first, other))


def tie_equal_weights(method: Method) -> None:
    """Trained weights are never equal by chance. Biases can be, so they are tied only where their weights are."""
    graph = Rewriter(method)
    firsts: dict[Hashable, Tensor] = {}
    weights: dict[Call, Tensor] = {}
    for _, tensor, layer, attach, _ in find_parameters(method):
        if layer is None or attach or not (layer in weights or (len(tensor.shape) >= 2 and _is_varied(tensor))):
            continue
        key = weights.get(layer), tensor.layout, hashlib.sha256(tensor.to_bytes().data).digest()
        first = firsts.setdefault(key, tensor)
        weights.setdefault(layer, first)
        if first is not tensor:
            graph.substitute(tensor, first)
    method.nodes = graph.nodes()


def _is_varied(tensor: Tensor) -> bool:
    return tensor.data is not None and bool((tensor.data != tensor.data.flat[0]).any())

"""Give every integer activation a scale, which says what its gradient is the gradient of.

Any scale gives right gradients, since the rules take the kernels' own ratios and convert. The model's true scale gives
a learning rate the meaning that it has in float. A file for the Cortex-M back end records it only at its ends.
"""

import numpy as np

from .....ir.graph import Call, Method, Tensor
from .....ir.quantization import Quantization
from .....ir.rewriter import Rewriter
from ....quantize.conversions import DEQUANTIZERS, DIVIDING_QUANTIZER, QUANTIZERS, limits_of
from ....quantize.moves import moved

_ASSUMED_RANGE = 8.0  # of the numbers in a tensor with no scale, which suits one that follows a batch norm
_CONVERSIONS = (*QUANTIZERS, *DEQUANTIZERS, DIVIDING_QUANTIZER)


def is_levels(tensor: Tensor) -> bool:
    return tensor.dtype.kind in "iu" and tensor.dtype.itemsize <= 2


def scale_of(tensor: Tensor) -> float:
    """What one level counts for. It is 1 for a tensor of floats."""
    return float(tensor.quantization.scale) if tensor.quantization else 1.0


def zero_point_of(tensor: Tensor) -> int:
    return int(tensor.quantization.zero_point) if tensor.quantization else 0


def assign_scales(method: Method) -> None:
    """Tensors that elements are only moved between get the same one."""
    graph = Rewriter(method)
    groups = {x: [x] for x in method.tensors() if is_levels(x) and not x.constant}
    for node in graph.walk():
        sources, results = moved(graph, node)
        joined = list(dict.fromkeys(member for x in sources + results for member in groups.get(x, ())))
        groups |= dict.fromkeys(joined, joined)
    for group in {id(group): group for group in groups.values()}.values():
        known = next(filter(None, (_stated(graph, x) for x in group)), None) or _assumed(graph, group)
        for tensor in group:
            tensor.quantization = known.within(*limits_of(tensor.dtype))


def _stated(graph: Rewriter, tensor: Tensor) -> Quantization | None:
    if tensor.quantization and tensor.quantization.axis is None:
        return tensor.quantization
    calls = (node for node in (*graph.writers[tensor], *graph.users[tensor]) if isinstance(node, Call))
    conversions = (call for call in calls if call.op in _CONVERSIONS and call.is_fixed and 0 < call["scale"] < np.inf)
    return next((Quantization(call["scale"], call["zero_point"]) for call in conversions), None)


def _assumed(graph: Rewriter, group: list[Tensor]) -> Quantization:
    writers = [node for x in group for node in graph.writers[x] if isinstance(node, Call)]
    zero_points = map(_written_zero_point, writers)
    zero_point = next((each for each in zero_points if isinstance(each, int)), 0)
    return Quantization(_ASSUMED_RANGE / 256 ** group[0].dtype.itemsize, zero_point)


def _written_zero_point(call: Call) -> object:
    named = call.named
    return named["output"][0] if named.get("output") else named.get("output_zero_point", named.get("zero_point"))

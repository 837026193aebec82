"""On a host, copy by strides where constant indices rise in even steps, as those of `F.unfold` do.

y = index(x, [None, [[0, 2, 4], [1, 3, 5]]])        ->      y = as_strided_copy(x, y.shape, strides)

The strides count in the input's dim order, so that must be final.
"""

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call
from ...ir.rewriter import Rewriter, constant_data, new_call
from ..options import Options

_LEAST_INDICES = 2  # a single tensor of indices moves whole slices, which is fast already


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::index.Tensor_out") if options.processor.has_caches else ():
        x, y = call["self"], call.result
        dims = [dim for dim, index in enumerate(call["indices"]) if index is not None]
        are_neighbours = len(dims) >= _LEAST_INDICES and dims[-1] - dims[0] < len(dims)
        if not are_neighbours or x.dynamic or y.dynamic or x.quantization or not y.nbytes:
            continue
        offsets = _offsets(call, dims)
        if offsets is not None and (steps := _even_steps(offsets)) is not None:
            strides = [*x.strides[: dims[0]], *steps, *x.strides[dims[-1] + 1 :]]
            copy = new_call("aten::as_strided_copy.out", x, list(y.shape), strides, int(offsets.flat[0]), out=y)
            graph.replace(call, copy)


def _offsets(call: Call, dims: list[int]) -> Array | None:
    """Of the elements that the indices pick. There are none unless all are constant and in range."""
    x, offsets = call["self"], np.zeros((), np.int64)
    for dim in dims:
        index = constant_data(call["indices"][dim])
        if index is None or index.dtype.kind != "i" or index.min() < 0 or index.max() >= x.shape[dim]:
            return None
        offsets = offsets + index.astype(np.int64) * x.strides[dim]
    return offsets


def _even_steps(offsets: Array) -> list[int] | None:
    """The one step, never backwards, that they take along each of their dimensions."""
    steps = [np.unique(np.diff(offsets, axis=axis)) for axis in range(offsets.ndim)]
    is_even = all(each.size <= 1 and each.sum() >= 0 for each in steps)
    return [int(each.sum()) for each in steps] if is_even else None

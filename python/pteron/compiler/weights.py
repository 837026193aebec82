"""Keep one copy of each weight that the passes make, however many calls and methods use it."""

import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from .. import native
from ..dtypes import Array
from ..files import drop_pages
from ..formats.twins import Twins
from ..ir.graph import Method, Tensor
from ..ir.rewriter import Rewriter, constant_data

_LEAST_BYTES = 4096  # smaller copies are left for the writer to find
_RETURNED_BYTES = 1 << 20  # so large a hole in the heap goes back to the system


class Weights:
    """It lasts for one run of the optimizer. No pass changes an array in place, so an address stands for a content."""

    def __init__(self) -> None:
        self._packed: dict[Hashable, tuple[weakref.ref[Array], Array]] = {}
        self._common: dict[str, set[int]] = {}  # for each method, the addresses of weights that another reads too
        self._twins = Twins()

    def find_common(self, methods: Iterable[Method]) -> None:
        addresses = {method.name: {data.ctypes.data for _, data in _large_constants(method)} for method in methods}
        readers = Counter(address for each in addresses.values() for address in each)
        self._common = {name: {at for at in each if readers[at] > 1} for name, each in addresses.items()}

    def has_common(self, method: Method) -> bool:
        return bool(self._common.get(method.name))

    def is_common(self, method: Method, weight: Array) -> bool:
        """Whether other methods may have it too, and so should pack it alike."""
        return self.has_common(method) and (_is_made(weight) or weight.ctypes.data in self._common[method.name])

    def packed(self, pack: Callable[..., Array], weight: Array, *settings: Hashable) -> Array:
        """`pack(weight, *settings)`, which is computed once. This keeps neither the weight nor its pages of a file."""
        key = pack, weight.ctypes.data, weight.dtype, weight.shape, weight.strides, settings
        if key not in self._packed or self._packed[key][0]() is None:  # else another array may have its address
            self._packed[key] = weakref.ref(owner_of(weight)), pack(weight, *settings)
            if isinstance(file := owner_of(weight).base, memoryview):
                drop_pages(file)
        return self._packed[key][1]

    def merge_equal(self, method: Method) -> None:
        """Let a compiled method use the arrays of earlier ones, where its passes made equal ones anew."""
        for tensor, data in _large_constants(method):
            if _is_made(data):
                tensor.data = tensor.over(self._twins.first(tensor.to_bytes()))
        self._packed = {key: (source, result) for key, (source, result) in self._packed.items() if source() is not None}


def _large_constants(method: Method) -> list[tuple[Tensor, Array]]:
    large = (tensor for tensor in method.tensors() if tensor.nbytes >= _LEAST_BYTES)
    return [(tensor, data) for tensor in large if (data := constant_data(tensor)) is not None]


def _is_made(data: Array) -> bool:
    """By a pass. A file's own bytes are read-only."""
    return bool(data.flags.writeable)


def owner_of(array: Array) -> Array:
    """The array whose memory this one is a view of, or else itself."""
    base: Any = array.base
    return owner_of(base) if isinstance(base, np.ndarray) else array


def release(graph: Rewriter, weight: Tensor) -> None:
    """Free a weight that has been packed, if nothing else reads it, so that a pass never holds all weights twice."""
    if graph.is_used(weight):
        return
    weight.data = None
    if weight.nbytes >= _RETURNED_BYTES:
        native.lib.return_free_memory()

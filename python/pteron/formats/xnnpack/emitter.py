"""Write the calls that stand for a blob's nodes, as the exporter would have written them with no delegate.

XNNPACK has no dim orders: a blob transposes each image to NHWC and back. Here a transpose only changes how a value
is held, so those pairs cancel and images stay NCHW. A quantized value is dequantized for each node that reads it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...errors import UnsupportedError
from ..frames import QUANTIZED, FrameBuilder, Held, mapping_of, plain
from ..tables import Table, check
from .blob import FLOAT32, Value

NO_VALUE = 2**32 - 1


class Rule(NamedTuple):
    """How one type of node is imported."""

    result: Callable[["Emitter", Table], Held]
    flags: int = 0  # those that it heeds, or that change nothing


class Emitter(FrameBuilder):
    def __init__(self, values: dict[int, Value]) -> None:
        super().__init__()
        self.values = values
        self.held: dict[int, Held] = {}
        self.unrounded: dict[int, Held] = {}  # what is quantized at run time, as it was before

    def declared(self, id_: int) -> Value:
        check(id_ in self.values, f"value {id_} is not declared")
        return self.values[id_]

    def __getitem__(self, id_: int) -> Held:
        value = self.declared(id_)
        if value.is_packed:
            raise UnsupportedError(f"value {id_} has 4 bits, which only the weight of a FullyConnected may have")
        if id_ not in self.held and id_ in self.unrounded:
            self.held[id_] = self._quantized_at_run_time(self.unrounded[id_], value.token_rank)
        if id_ not in self.held and value.data is not None:
            self.held[id_] = plain(self.constant(value.data))._replace(quantization=value.quantization)
        check(id_ in self.held, f"value {id_} is read before it is set")
        return self.held[id_]

    def store(self, id_: int, x: Held) -> None:
        """Set a value, converted to its datatype."""
        value = self.declared(id_)
        check(id_ not in self.held and id_ not in self.unrounded and value.data is None, f"value {id_} is set twice")
        fits = x.tensor.dynamic or math.prod(x.shape) == math.prod(value.shape)
        check(fits, f"value {id_} is declared as {list(value.shape)}, but comes out as {list(x.shape)}")
        if value.token_rank:
            self.unrounded[id_] = x  # a linear layer quantizes it by itself
            return
        if x.tensor.dtype != value.dtype or x.quantization != value.quantization:
            tensor = self.real(x, x.axes)
            if quantization := value.quantization:
                tensor = self.apply(
                    QUANTIZED + "quantize_per_tensor.out", tensor, *mapping_of(quantization), value.dtype
                )
            x = x._replace(tensor=self.cast(tensor, value.dtype), quantization=quantization)
        self.held[id_] = x

    def _quantized_at_run_time(self, x: Held, token_rank: int) -> Held:
        """Quantized and dequantized again. The order of a token's own dimensions does not matter."""
        leading = max(len(x.axes) - token_rank, 0)
        frame = x if x.axes[:leading] == tuple(range(leading)) else plain(x.tensor)
        tokens = whole = self.floats(x, frame.axes)
        check(whole.shape, "a number cannot be quantized by token")
        if token_rank > 1:
            sizes = [self.size(whole, dim) for dim in range(len(whole.shape))]
            tokens = self.reshape(whole, [*sizes[:leading], -1])
        scales, zero_points = self.call(QUANTIZED + "choose_qparams_per_token_asymmetric.out", tokens, np.int8)
        mapping = scales, zero_points, -128, 127, np.int8
        levels = self.apply(QUANTIZED + "quantize_per_token.out", tokens, *mapping)
        result = self.apply(QUANTIZED + "dequantize_per_token.out", levels, *mapping, FLOAT32)
        return Held(self.reshape(result, sizes) if token_rank > 1 else result, frame.axes)

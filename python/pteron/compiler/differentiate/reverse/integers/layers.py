"""The parameters of integer layers, and the gradients through them.

The trainer updates floats, so a learning rate means what it does in float. Each run rounds those for the layer:

                                            w, s = int8_pack_weights(weight, packed, scaling)
    y = int8_linear(x, packed, scaling)  ->    s = int8_add_bias(s, bias)
                                            y = int8_linear(x, w, s)

A layer whose bias alone is trained has only the second of these calls, and its weights stay in flash.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .....dtypes import Array
from .....formats.int8_layouts import DEPTHWISE, LAYOUTS
from .....ir.builder import Builder
from .....ir.graph import Call, Operand, Tensor, View
from .....ir.inference import windows_of
from .....ir.rewriter import Rewriter, new_constant
from .....reference.families.int8_training import MOST_BIAS, int8_add_bias, ratios_of
from ....pack.repacking import ADD_BIAS, PACK_WEIGHTS, levels_of
from ....quantize.conversions import limits_of
from ..backward import FLOAT32, Backward
from ..outputs import SOFTMAXES, is_conversion, is_reshape
from ..parameters import Slot, layer
from ..registry import Gradients, gradient
from .reals import clamp_of, dequantize, unclamped
from .scales import scale_of, zero_point_of

_KINDS = "linear", "convolution", "depthwise"
LAYERS = tuple(f"pteron::{width}_{kind}" for width in ("int8", "int16") for kind in _KINDS)
_WINDOWS = "kernel_size", "stride", "padding", "dilation"


@dataclass
class Layer:
    """A call of an integer layer, as the float layer that it stands for."""

    call: Call

    @property
    def kind(self) -> str:
        return self.call.operator.stem.rpartition("_")[2]

    @property
    def is_convolution(self) -> bool:
        """A pointwise one runs on the linear kernel."""
        return self.call.named.get("dim") != -1

    @property
    def dim(self) -> int:
        """That of the channels."""
        return 1 if self.is_convolution else len(self.call.result.shape) - 1

    @property
    def groups(self) -> int:
        return int(self.call.result.shape[1] if self.kind == "depthwise" else self.call.named.get("groups", 1))

    @property
    def zero_point(self) -> int:
        return int(self.call.named.get("fill", zero_point_of(self.call["input"])))

    @property
    def scale(self) -> float:
        """A weight stands for its level, times its channel's ratio, times this."""
        return scale_of(self.call.result) / scale_of(self.call["input"])

    @property
    def offset(self) -> int:
        """Each bias holds minus this, times the sum of its channel's levels."""
        is_lifted = self.kind != "depthwise" and self.call["input"].dtype == np.int8
        return self.zero_point + (LAYOUTS[self.call["layout"]].lift if is_lifted else 0)

    @cached_property
    def levels(self) -> Array:
        return levels_of(self.call, self.call["weight"].data).astype(np.int64)

    @cached_property
    def weight(self) -> Tensor:
        """In the shape that ATen has."""
        reals = self.levels * (ratios_of(self.call["scaling"].data) * np.float32(self.scale))[:, None]
        if self.is_convolution:
            reals = np.moveaxis(reals.reshape(len(reals), *self.call.named.get("kernel_size", (1, 1)), -1), -1, 1)
        return new_constant(np.ascontiguousarray(reals, FLOAT32))

    @cached_property
    def bias(self) -> Tensor:
        scaling = self.call["scaling"].data
        levels = scaling[: len(self.levels)] + self.offset * self.levels.sum(axis=1)
        return new_constant((levels * ratios_of(scaling) * scale_of(self.call.result)).astype(FLOAT32))

    def padded(self, b: Builder, x: Tensor, value: float) -> tuple[Tensor, list[Operand]]:
        """The input with its uneven padding, and the arguments that follow the bias in ATen's convolution."""
        if self.kind == "linear":
            return x, [[1, 1], [0, 0], [1, 1], False, [0, 0], 1]
        windows = windows_of(self.call)
        even = [min(window.before, window.after) for window in windows]
        rest = [[window.before - size, window.after - size] for window, size in zip(windows, even, strict=True)]
        if any(map(any, rest)):
            x = b.call("aten::constant_pad_nd.out", x, [*rest[1], *rest[0]], value)
        return x, [self.call["stride"], even, self.call["dilation"], False, [0, 0], self.groups]

    def train_bias(self, graph: Rewriter) -> None:
        if self.call in graph.position:  # or else `train_weight` has been here
            self._attach(graph, None)

    def train_weight(self, graph: Rewriter) -> None:
        self._attach(graph, self.weight)

    def _attach(self, graph: Rewriter, trained: Tensor | None) -> None:
        """The constant `scaling` keeps what the first float bias does not give, so the first run has the same bytes."""
        b, whole, adding = Builder(), self.call["scaling"].data, (scale_of(self.call.result), self._most_bias())
        weight, scaling = self.call["weight"], new_constant(int8_add_bias(whole, -np.asarray(self.bias.data), *adding))
        if trained:
            packing = (DEPTHWISE, 1) if self.kind == "depthwise" else (self.call["layout"], self.groups)
            weight, scaling = b.call(PACK_WEIGHTS, trained, weight, scaling, self.scale, *packing, self.offset)
        b.call_like(self.call, weight=weight, scaling=b.call(ADD_BIAS, scaling, self.bias, *adding))
        graph.replace(next(iter(graph.writers[self.call.result])), *b.nodes)

    def _most_bias(self) -> int:
        """The sums of products have half of the range, or more if they need it."""
        low, high = limits_of(self.call["input"].dtype)
        room = 2**31 - (high - low) * int(np.abs(self.levels).sum(axis=1).max())
        return MOST_BIAS if self.call["scaling"].dtype == np.int64 else min(max(room, 0), 2**30)


def _slots(call: Call) -> list[Slot]:
    found = Layer(call)
    weight = Slot("weight", found.weight, found.train_weight, is_divisible=found.groups == 1)
    return [weight, Slot("bias", found.bias, found.train_bias)]


@layer("convolution", *LAYERS)
def _convolution_slots(graph: Rewriter, call: Call) -> list[Slot]:
    return _slots(call) if Layer(call).is_convolution else []


@layer("linear", *LAYERS)
def _linear_slots(graph: Rewriter, call: Call) -> list[Slot]:
    return [] if Layer(call).is_convolution else _slots(call)


@gradient(*LAYERS)
def _layer(b: Backward, call: Call, g: Tensor) -> Gradients:
    found, g = Layer(call), g if _gives_scores(b.graph, call) else unclamped(b, call, g)
    adding, packing = b.graph.producer(call["scaling"], ADD_BIAS), b.graph.producer(call["weight"], PACK_WEIGHTS)
    gradients: dict[str | Tensor, Operand] = {"weight": None, "scaling": None}
    if adding:
        gradients[adding["bias"]] = b.call("pteron::int8_bias_backward.out", g, found.dim)
    if packing:
        gradients[packing["trained"]] = _of_weight(b, found, packing["trained"], g)
    geometry = {name: x for name, x in call.named.items() if name in (*_WINDOWS, "layout", "dim", "groups")}
    arguments = g, call["weight"], (adding or call)["scaling"], found.scale, b.shape(call["input"])
    gradients["input"] = b.call(f"pteron::int8_{found.kind}_backward.out", *arguments, **geometry, order=g.order)
    return gradients


def _gives_scores(graph: Rewriter, call: Call) -> bool:
    """Whether it is a last layer with no activation. A score at the end of its range must still be able to learn."""
    (low, high), (_, most), scores = clamp_of(call), limits_of(call.result.dtype), call.result
    while isinstance(user := graph.sole_user(scores), Call | View) and (is_conversion(user) or is_reshape(user)):
        scores = user.result
    is_last = scores in graph.outputs or (isinstance(user, Call) and user.op in (*SOFTMAXES, "aten::sigmoid.out"))
    return is_last and low <= -most and high == most and low < zero_point_of(call.result)


def _of_weight(b: Backward, found: Layer, trained: Tensor, g: Tensor) -> Tensor:
    """The input is kept as integers until now. Only the first channels may be trained."""
    count, x = trained.shape[0], found.call["input"]
    if count < g.shape[found.dim]:
        g = b.call("aten::slice_copy.Tensor_out", g, found.dim, 0, count)
    if not found.is_convolution:
        rows = b.count(x, range(found.dim))
        inputs = b.reshape(dequantize(b, x), [rows, x.shape[-1]])
        return b.call("aten::mm.out", b.transposed(b.reshape(g, [rows, count])), inputs)  # type: ignore[no-any-return]
    padded, geometry = found.padded(b, x, found.zero_point)
    image = dequantize(b, padded, found.zero_point, scale_of(x))
    results = b.call("aten::convolution_backward.out", g, image, trained, None, *geometry, [False, True, False])
    return results[1]  # type: ignore[no-any-return]

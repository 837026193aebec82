"""Round a layer's weights to int8, and correct its bias for the error that this makes on average."""

import math
from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..ir.graph import Call, Tensor
from .calibration import Statistics
from .placement import LAYERS
from .ranges import SMALLEST_SCALE

_LARGEST_BIAS = 2**29  # in units of the layer's 32-bit sums


class StoredWeights(NamedTuple):
    levels: Array
    scales: Array
    axis: int
    biases: dict[tuple[Call, str], Array]  # the corrected value of an argument of the layer, or of the sum after it

    def reals(self) -> Array:
        return np.moveaxis(np.moveaxis(self.levels, self.axis, -1) * self.scales, -1, self.axis)


def input_channels(call: Call) -> tuple[Tensor, int] | None:
    """A layer's input and the dimension of its channels. An embedding has neither."""
    if not (name := LAYERS[call.op].input):
        return None
    rank = len(call[name].shape)
    return call[name], rank - len(call["weight"].shape) + 1 if call.has("window") else rank - 1


def stored_weights(call: Call, ends: list[Call], input_scale: float, seen: Statistics) -> StoredWeights:
    """Each output channel gets a scale, which is large enough for its bias to fit in an int32."""
    layer = LAYERS[call.op]
    axis = 1 if call.has("window") and call["transposed"] else layer.axis
    rows = np.moveaxis(call[layer.weight].data, axis, 0)
    scales = np.abs(rows).reshape(len(rows), -1).max(axis=1) / 127
    places = [(add, "other") for add in ends if add.op == "aten::add.out"] or [(call, layer.bias)] * bool(layer.bias)
    for owner, name in places:
        if owner[name] and owner[name].data.size == scales.size:
            scales = np.fmax(scales, np.abs(owner[name].data.ravel()) / (input_scale * _LARGEST_BIAS))
    scales = np.maximum(scales, SMALLEST_SCALE).astype(np.float32)
    steps = scales.reshape(-1, *[1] * (rows.ndim - 1))
    levels = np.rint(rows / steps)

    biases = {}
    if (channels := input_channels(call)) in seen.means:
        drift = _mean_response(call, levels * steps - rows, seen.means[channels])
        biases = {place: bias for place in places if (bias := _corrected(*place, drift)) is not None}
    return StoredWeights(np.moveaxis(levels, 0, axis).astype(np.int8), scales, axis, biases)


def _mean_response(call: Call, rows: Array, means: Array) -> Array:
    """What weights of [output channel, input channel of its group, *kernel] give on average, padding aside."""
    groups, depth = call["groups"] if call.has("window") else 1, rows.shape[1]
    gains = rows.reshape(groups, len(rows) // groups, depth, -1).sum(axis=-1)
    response: Array = (gains @ means.reshape(groups, depth, 1)).ravel()
    if call.has("window") and call["transposed"]:  # each output meets only some of the taps
        return response / math.prod(np.broadcast_to(call["stride"], rows.ndim - 2).tolist())
    return response


def _corrected(owner: Call, name: str, drift: Array) -> Array | None:
    """The bias less the drift. A bias that is scaled, or has no item for each channel, is left alone."""
    bias = owner[name].data if owner[name] else np.zeros_like(drift)
    factors = [owner[argument.name] for argument in owner.operator.inputs if argument.name in ("alpha", "beta")]
    if bias.shape != drift.shape or any(factor != 1 for factor in factors):
        return None
    return np.asarray(bias - drift, np.float32)

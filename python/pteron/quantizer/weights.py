"""Round a layer's weights to int8 so that their errors cancel in its output, and correct its bias for the rest.

The rounding is that of GPTQ (Frantar et al., 2022): each weight makes up for the errors of those before it, as far as
their inputs vary with its own.
"""

from typing import NamedTuple

import numpy as np

from ..dtypes import Array
from ..ir.graph import Call
from .moments import Moments
from .placement import LAYERS
from .ranges import SMALLEST_SCALE

_LARGEST_LEVEL = 127
_LARGEST_BIAS = 2**29  # in units of the layer's 32-bit sums
_LEAST_DAMPING = 0.01


class StoredWeights(NamedTuple):
    levels: Array
    scales: Array
    axis: int
    biases: dict[tuple[Call, str], Array]  # the corrected value of an argument of the layer, or of the sum after it

    def reals(self) -> Array:
        return np.moveaxis(np.moveaxis(self.levels, self.axis, -1) * self.scales, -1, self.axis)


def channel_axis(call: Call) -> int:
    return 1 if call.has("window") and call["transposed"] else LAYERS[call.op].axis


def weight_rows(call: Call) -> Array:
    """The layer's weights with the output channel first."""
    weights: Array = call[LAYERS[call.op].weight].data
    return np.moveaxis(weights, channel_axis(call), 0)


def stored_weights(call: Call, ends: list[Call], input_scale: float, moments: Moments | None) -> StoredWeights:
    """Each output channel gets a scale, which is large enough for its bias to fit in an int32."""
    weights, places = weight_rows(call), _bias_places(call, ends)
    rows = weights.reshape(len(weights), -1)
    scales = np.abs(rows).max(axis=1) / _LARGEST_LEVEL
    for owner, name in places:
        if owner[name] and owner[name].data.size == scales.size:
            scales = np.fmax(scales, np.abs(owner[name].data.ravel()) / (input_scale * _LARGEST_BIAS))
    scales = np.maximum(scales, SMALLEST_SCALE).astype(np.float32)
    exact = rows / scales[:, None]

    if moments and moments.count and np.isfinite(moments.products).all():
        levels, drift = _compensated(exact, moments)
        biases = {place: bias for place in places if (bias := _corrected(*place, drift * scales)) is not None}
    else:
        levels, biases = np.rint(exact), {}
    axis = channel_axis(call)
    return StoredWeights(np.moveaxis(levels.reshape(weights.shape), 0, axis).astype(np.int8), scales, axis, biases)


def _bias_places(call: Call, ends: list[Call]) -> list[tuple[Call, str]]:
    """The call and the argument that take the layer's bias, if any does."""
    if ends and ends[0].op == "aten::add.out":
        return [(ends[0], "other")]
    return [(call, LAYERS[call.op].bias)] if LAYERS[call.op].bias else []


def _compensated(exact: Array, moments: Moments) -> tuple[Array, Array]:
    """The levels for rows of exact ones, and how far each row's output is then off on average."""
    wanted = moments.in_blocks(exact.reshape(len(moments.sums), -1, moments.depth))
    feedback, levels, errors = _feedback(moments), np.zeros_like(wanted), np.zeros_like(wanted)
    for at in range(wanted.shape[2]):
        owed = (feedback[:, :, None, at, :at] @ errors[:, :, :at])[:, :, 0]
        nearest = np.rint(wanted[:, :, at] + owed).clip(-_LARGEST_LEVEL, _LARGEST_LEVEL)
        levels[:, :, at] = np.where(wanted[:, :, at] == 0, 0, nearest)  # what is not connected stays so
        errors[:, :, at] = wanted[:, :, at] - levels[:, :, at]
    drift = -np.einsum("gbi,gbir->gr", moments.sums / moments.count, errors)
    return moments.from_blocks(levels).reshape(exact.shape), drift.ravel()


def _feedback(moments: Moments) -> Array:
    """Item [j, i] of a block is how much of the error of weight i the later weight j takes on.

    It is the unit triangular factor of the products. The fewer rows those come from, the less they are trusted.
    """
    size = moments.products.shape[-1]
    power = np.trace(moments.products, axis1=-2, axis2=-1)[..., None, None] / size
    damping = max(_LEAST_DAMPING, size / moments.count / 4)
    products = moments.products / np.where(power > 0, power, 1) + damping * np.eye(size)
    upper = np.linalg.cholesky(products[..., ::-1, ::-1])[..., ::-1, ::-1]
    unit = upper / np.diagonal(upper, axis1=-2, axis2=-1)[..., None, :]
    return np.ascontiguousarray(unit.swapaxes(-1, -2), np.float32)


def _corrected(owner: Call, name: str, drift: Array) -> Array | None:
    """The bias less the drift. A bias that is scaled, or has no item for each channel, is left alone."""
    bias = owner[name].data if owner[name] else np.zeros_like(drift)
    factors = [owner[argument.name] for argument in owner.operator.inputs if argument.name in ("alpha", "beta")]
    if bias.shape != drift.shape or any(factor != 1 for factor in factors):
        return None
    return np.asarray(bias - drift, np.float32)

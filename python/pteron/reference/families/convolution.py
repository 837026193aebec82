"""Convolution and its gradients, one kernel tap at a time.

A convolution slides its weight over an `image` and gives `features`; a transposed one goes the other way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ...dtypes import Array, kind
from ..checks import require_dtype, require_kind, require_shape
from ..promotion import cast, widen
from ..registry import reference, require

_LIMIT = 2**31


@dataclass(frozen=True)
class _Geometry:
    stride: list[int]
    padding: list[int]
    dilation: list[int]
    groups: int
    result: tuple[int, ...]  # the shape of the operator's output

    def grouped(self, array: Array) -> Array:
        """[batch, channels, ...] as a wide [batch, group, channel, position]."""
        batch, channels, *space = array.shape
        return widen(array).reshape(batch, self.groups, channels // self.groups, prod(space))

    def taps(self, kernel: Sequence[int], image: Sequence[int], features: Sequence[int]) -> Iterator[tuple[Any, ...]]:
        """For each tap: its index, the features whose window has it inside the image, and where it is there."""
        for tap in np.ndindex(*kernel[2:]):
            inside, where = [], []
            for axis, at in enumerate(tap):
                stride, start = self.stride[axis], at * self.dilation[axis] - self.padding[axis]
                first = max(0, -(start // stride))
                count = max(0, min(features[axis + 2], -((start - image[axis + 2]) // stride)) - first)
                inside.append(slice(first, first + count))
                where.append(slice(start + first * stride, start + (first + count) * stride, stride))
            yield (..., *tap), (..., *inside), (..., *where)

    def patches(self, image: Array, kernel: Sequence[int], features: Sequence[int]) -> Iterator[tuple[Any, Array]]:
        """For each tap: its index, and what it sees of the padded image."""
        for tap, inside, where in self.taps(kernel, image.shape, features):
            patch = np.zeros((*image.shape[:2], *features[2:]), image.dtype)
            patch[inside] = image[where]
            yield tap, self.grouped(patch)

    def matrices(self, tap: Array) -> Array:
        return widen(tap).reshape(self.groups, tap.shape[0] // self.groups, tap.shape[1])

    def correlate(self, image: Array, weight: Array, shape: Sequence[int]) -> Array:
        terms = (self.matrices(weight[tap]) @ patch for tap, patch in self.patches(image, weight.shape, shape))
        return np.reshape(sum(terms), shape)

    def spread(self, features: Array, weight: Array, shape: Sequence[int]) -> Array:
        rows = self.grouped(features)
        image = np.zeros(shape, rows.dtype)
        for tap, inside, where in self.taps(weight.shape, shape, features.shape):
            term = self.matrices(weight[tap]).swapaxes(1, 2) @ rows
            image[where] += term.reshape(*shape[:2], *features.shape[2:])[inside]
        return image

    def weight_gradient(self, image: Array, features: Array, shape: Sequence[int]) -> Array:
        rows = self.grouped(features)
        gradient = np.zeros(shape, rows.dtype)
        for tap, patch in self.patches(image, shape, features.shape):
            gradient[tap] = (rows @ patch.swapaxes(2, 3)).sum(axis=0).reshape(shape[:2])
        return gradient


def _per_axis(values: Sequence[int], argument: str, axes: int, least: int) -> list[int]:
    require(len(values) in (1, axes), argument, f"must have 1 or {axes} items")
    require(all(least <= value < _LIMIT for value in values), argument, f"must be at least {least}, and below 2^31")
    return list(values) * (axes // len(values))


def _geometry(
    input: Array,
    weight: Array,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> _Geometry:
    require_dtype(weight, "weight", input)
    require(3 <= weight.ndim <= 5, "weight", "must have 3 to 5 dimensions")
    require(input.ndim == weight.ndim, "input", f"must have {weight.ndim} dimensions")
    require(groups > 0, "groups", "must be positive")
    require(weight.shape[0] > 0 and weight.shape[0] % groups == 0, "weight", "must split evenly into the groups")
    channels = (weight.shape[0], weight.shape[1] * groups)
    require(input.shape[1] == channels[not transposed], "input", f"must have {channels[not transposed]} channels")
    require(all(weight.shape[1 if transposed else 2 :]), "weight", "must not be empty")

    axes = weight.ndim - 2
    strides = _per_axis(stride, "stride", axes, 1)
    paddings = _per_axis(padding, "padding", axes, 0)
    dilations = _per_axis(dilation, "dilation", axes, 1)
    extras = _per_axis(output_padding, "output_padding", axes, 0)
    plain = not transposed and set(dilations) == {1}
    narrow = kind(input.dtype) == "integer" and input.dtype != np.int64
    require(plain or not narrow, "input", "must be int64 or floating to be dilated or transposed")
    result = [input.shape[0], channels[transposed] if input.shape[1] else 0]
    for size, taps, step, pad, gap, extra in zip(
        input.shape[2:], weight.shape[2:], strides, paddings, dilations, extras, strict=True
    ):
        require(size > 0 or 0 in input.shape[:2], "input", "may be empty only in its batch or channels")
        window = (taps - 1) * gap + 1
        if transposed:
            require(extra < max(step, gap), "output_padding", "must be less than the stride or the dilation")
        padded = (size - 1) * step + window + extra if transposed else size + 2 * pad
        require(padded < _LIMIT, "input", "is too large once padded")
        result.append(padded - 2 * pad if transposed else (padded - window) // step + 1)
        require(result[-1] > 0, "input", "is too small to give any output")
    require(prod(result) < _LIMIT, "out", "would have too many elements")
    return _Geometry(strides, paddings, dilations, groups, tuple(result))


@reference("aten::convolution.out")
def convolution(
    input: Array,
    weight: Array,
    bias: Array | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Array:
    require_kind(input, "input", "integer", "floating")
    geometry = _geometry(input, weight, stride, padding, dilation, transposed, output_padding, groups)
    if bias is not None:
        require_dtype(bias, "bias", input)
        require_shape(bias, "bias", [weight.shape[1] * groups if transposed else weight.shape[0]])
    if input.size == 0:
        return np.zeros(geometry.result, input.dtype)
    out = (geometry.spread if transposed else geometry.correlate)(input, weight, geometry.result)
    if bias is not None:
        out = out + widen(bias).reshape(-1, *[1] * (input.ndim - 2))
    return cast(out, input.dtype)


@reference("aten::convolution_backward.out")
def convolution_backward(
    grad_output: Array,
    input: Array,
    weight: Array,
    bias_sizes: Sequence[int] | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    output_mask: Sequence[bool],
) -> tuple[Array | None, ...]:
    require_kind(input, "input", "floating")
    geometry = _geometry(input, weight, stride, padding, dilation, transposed, output_padding, groups)
    require_dtype(grad_output, "grad_output", input)
    require_shape(grad_output, "grad_output", geometry.result)
    image, features = (grad_output, input) if transposed else (input, grad_output)
    gradients: tuple[Callable[[], Array], ...] = (
        lambda: (geometry.correlate if transposed else geometry.spread)(grad_output, weight, input.shape),
        lambda: geometry.weight_gradient(image, features, weight.shape),
        lambda: widen(grad_output).sum(axis=(0, *range(2, input.ndim))),
    )
    shapes = (input.shape, weight.shape, [weight.shape[1] * groups if transposed else weight.shape[0]])
    return tuple(
        cast(gradient() if input.size else np.zeros(shape), input.dtype) if wanted else None
        for gradient, shape, wanted in zip(gradients, shapes, output_mask, strict=True)
    )

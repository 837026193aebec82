"""Batch, group and layer normalization, and their gradients."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ...dtypes import Array, DType
from ..checks import require_dtype, require_kind, require_shape
from ..promotion import FLOAT32, cast, widen
from ..registry import reference, require
from .reduction import group_size, moments

Optional = Array | None
Arrays = tuple[Array, ...]
Gradients = tuple[Optional, ...]


def _parameter_dtype(x: Array, **parameters: tuple[Optional, Sequence[int]]) -> DType:
    """Check parameters against their shapes. They share the input's dtype, or float32 beside a 16-bit input."""
    require_kind(x, "input", "floating")
    given = {name: (array, shape) for name, (array, shape) in parameters.items() if array is not None}
    first = next((array.dtype for array, _ in given.values()), x.dtype)
    dtype = FLOAT32 if first == FLOAT32 and x.dtype.itemsize == 2 else x.dtype
    for name, (array, shape) in given.items():
        require(array.dtype == dtype, name, f"is {array.dtype}, but must be {dtype}")
        require_shape(array, name, shape)
    return dtype


def _spread(parameter: Optional, shape: Sequence[int], otherwise: float = 0) -> Array:
    return np.asarray(otherwise, np.float64) if parameter is None else widen(parameter).reshape(shape)


def _affine(normal: Array, weight: Optional, bias: Optional, shape: Sequence[int]) -> Array:
    return np.asarray(normal * _spread(weight, shape, 1) + _spread(bias, shape))


def _standardize(x: Array, axes: tuple[int, ...], eps: float) -> Arrays:
    mean, variance = moments(x, axes)
    rstd = 1 / np.sqrt(variance + eps)
    return (widen(x) - mean) * rstd, mean if x.size else np.zeros_like(mean), rstd


def _input_gradient(scaled_grad: Array, normal: Array, rstd: Array, axes: tuple[int, ...]) -> Array:
    drift = scaled_grad.sum(axes, keepdims=True) + normal * (scaled_grad * normal).sum(axes, keepdims=True)
    return np.asarray((scaled_grad - drift / group_size(normal, axes)) * rstd)


def _gradients(x: Array, dtype: DType, shape: Sequence[int], mask: Sequence[bool], *values: Array) -> Gradients:
    like = [(x.dtype, x.shape), (dtype, shape), (dtype, shape)]
    return tuple(
        cast(value, dtype).reshape(shape) if wanted else None
        for value, (dtype, shape), wanted in zip(values, like, mask, strict=True)
    )


def _require_gradient(grad: Array, x: Array) -> None:
    require_dtype(grad, "grad_out", x)
    require_shape(grad, "grad_out", x.shape)


def _channels(x: Array) -> tuple[tuple[int], tuple[int, ...], tuple[int, ...]]:
    """The shape of a per-channel parameter, the shape that broadcasts it, and the other axes."""
    require(x.ndim >= 2, "input", "must have at least 2 dimensions")
    return (x.shape[1],), (x.shape[1],) + (1,) * (x.ndim - 2), (0, *range(2, x.ndim))


@reference("aten::native_batch_norm.out")
def batch_norm(
    x: Array, weight: Optional, bias: Optional, mean: Optional, var: Optional, train: bool, _: float, eps: float
) -> Arrays:
    each, shape, axes = _channels(x)
    dtype = _parameter_dtype(
        x, weight=(weight, each), bias=(bias, each), running_mean=(mean, each), running_var=(var, each)
    )
    require(mean is not None or (train and var is None), "running_mean", "must be given")
    require(var is not None or mean is None, "running_var", "must be given")
    require(x.size or not train, "input", "must not be empty in training")
    center, variance = moments(x, axes) if train else (_spread(mean, shape), _spread(var, shape))
    rstd = np.where(train & (variance == 0) & (eps == 0), 0, 1 / np.sqrt(variance + eps))
    saved = [cast(item.ravel() if train else np.empty(0), dtype) for item in (center, rstd)]
    return cast(_affine((widen(x) - center) * rstd, weight, bias, shape), x.dtype), *saved


@reference("aten::_native_batch_norm_legit.out")
def batch_norm_updating(
    x: Array, weight: Optional, bias: Optional, mean: Array, var: Array, train: bool, momentum: float, eps: float
) -> Arrays:
    results = batch_norm(x, weight, bias, mean, var, train, momentum, eps)
    if train:
        mean, var = (
            cast(momentum * new.ravel() + (1 - momentum) * widen(old), old.dtype)
            for new, old in zip(moments(x, _channels(x)[2], 1), (mean, var), strict=True)
        )
    return mean, var, *results


@reference("aten::_native_batch_norm_legit.no_stats_out")
def batch_norm_no_stats(x: Array, weight: Optional, bias: Optional, train: bool, momentum: float, eps: float) -> Arrays:
    require(train, "training", "must be true without running statistics")
    return batch_norm(x, weight, bias, None, None, True, momentum, eps)


@reference("aten::_native_batch_norm_legit_no_training.out")
def batch_norm_inference(
    x: Array, weight: Optional, bias: Optional, mean: Array, var: Array, momentum: float, eps: float
) -> Arrays:
    return batch_norm(x, weight, bias, mean, var, False, momentum, eps)


@reference("aten::native_batch_norm_backward.out")
def batch_norm_backward(
    grad: Array,
    x: Array,
    weight: Optional,
    running_mean: Optional,
    running_var: Optional,
    save_mean: Optional,
    save_invstd: Optional,
    train: bool,
    eps: float,
    mask: Sequence[bool],
) -> Gradients:
    each, shape, axes = _channels(x)
    saved = {"save_mean": save_mean, "save_invstd": save_invstd}
    used = saved if train else {"running_mean": running_mean, "running_var": running_var}
    for name, array in used.items():
        require(array is not None, name, "must be given")
    dtype = _parameter_dtype(x, weight=(weight, each), **{name: (array, each) for name, array in used.items()})
    _require_gradient(grad, x)
    mean, spread = (_spread(array, shape) for array in used.values())
    rstd = spread if train else 1 / np.sqrt(spread + eps)
    grad, normal = widen(grad), (widen(x) - mean) * rstd
    scaled = grad * _spread(weight, shape, 1)
    dx = _input_gradient(scaled, normal, rstd, axes) if train else scaled * rstd
    return _gradients(x, dtype, each, mask, dx, (grad * normal).sum(axes), grad.sum(axes))


def _grouped(x: Array, n: int, c: int, plane: int, groups: int) -> Array:
    """The input as [N, group, C / group, HxW]."""
    _channels(x)
    require(n == x.shape[0], "N", "does not match the input")
    require(c == x.shape[1], "C", "does not match the input")
    require(plane == prod(x.shape[2:]), "HxW", "does not match the input")
    require(0 < groups < 2**31 and c % groups == 0, "group", "must be positive and divide the channels")
    return x.reshape(n, groups, c // groups, plane)


@reference("aten::native_group_norm.out")
def group_norm(
    x: Array, weight: Optional, bias: Optional, n: int, c: int, plane: int, groups: int, eps: float
) -> Arrays:
    grouped = _grouped(x, n, c, plane, groups)
    dtype = _parameter_dtype(x, weight=(weight, [c]), bias=(bias, [c]))
    normal, *saved = _standardize(grouped, (2, 3), eps)
    y = _affine(normal, weight, bias, (groups, c // groups, 1)).reshape(x.shape)
    return cast(y, x.dtype), *(cast(item.reshape(n, groups), dtype) for item in saved)


@reference("aten::native_group_norm_backward.out")
def group_norm_backward(
    grad: Array,
    x: Array,
    mean: Array,
    rstd: Array,
    weight: Optional,
    n: int,
    c: int,
    plane: int,
    groups: int,
    mask: Sequence[bool],
) -> Gradients:
    grouped = _grouped(x, n, c, plane, groups)
    require(weight is not None or not any(mask[1:]), "weight", "must be given for a parameter's gradient")
    dtype = _parameter_dtype(x, weight=(weight, [c]), mean=(mean, [n, groups]), rstd=(rstd, [n, groups]))
    _require_gradient(grad, x)
    mean, rstd = (_spread(item, (n, groups, 1, 1)) for item in (mean, rstd))
    grad, normal = widen(grad).reshape(grouped.shape), (widen(grouped) - mean) * rstd
    dx = _input_gradient(grad * _spread(weight, (groups, c // groups, 1), 1), normal, rstd, (2, 3))
    return _gradients(x, dtype, [c], mask, dx, (grad * normal).sum((0, 3)), grad.sum((0, 3)))


def _trailing_axes(x: Array, shape: Sequence[int]) -> tuple[int, ...]:
    fits = shape and x.shape[-len(shape) :] == tuple(shape)
    require(fits, "normalized_shape", "must be the last sizes of the input, one or more")
    return tuple(range(x.ndim - len(shape), x.ndim))


@reference("aten::native_layer_norm.out")
def layer_norm(x: Array, shape: Sequence[int], weight: Optional, bias: Optional, eps: float) -> Arrays:
    axes = _trailing_axes(x, shape)
    dtype = _parameter_dtype(x, weight=(weight, shape), bias=(bias, shape))
    normal, mean, rstd = _standardize(x, axes, eps)
    return cast(_affine(normal, weight, bias, shape), x.dtype), cast(mean, dtype), cast(rstd, dtype)


@reference("aten::native_layer_norm_backward.out")
def layer_norm_backward(
    grad: Array,
    x: Array,
    shape: Sequence[int],
    mean: Array,
    rstd: Array,
    weight: Optional,
    bias: Optional,
    mask: Sequence[bool],
) -> Gradients:
    axes = _trailing_axes(x, shape)
    require(weight is not None or not mask[1], "weight", "must be given for its gradient")
    require(bias is not None or not mask[2], "bias", "must be given for its gradient")
    kept, outer = x.shape[: axes[0]] + (1,) * len(axes), tuple(range(axes[0]))
    dtype = _parameter_dtype(x, weight=(weight, shape), bias=(bias, shape), mean=(mean, kept), rstd=(rstd, kept))
    _require_gradient(grad, x)
    grad, normal = widen(grad), (widen(x) - widen(mean)) * widen(rstd)
    dx = _input_gradient(grad * _spread(weight, shape, 1), normal, widen(rstd), axes)
    return _gradients(x, dtype, shape, mask, dx, (grad * normal).sum(outer), grad.sum(outer))

"""Fake quantization in plain arithmetic. Each rule also gives the mask by which autograd passes the gradient on."""

from collections.abc import Callable
from typing import Any

import torch

from ..errors import Error

aten = torch.ops.aten

_SMALLEST_SCALE = 6.1e-5


def _per_tensor(x: Any, scale: Any, zero_point: Any, low: int, high: int) -> tuple[Any, Any]:
    scale = scale if torch.is_tensor(scale) else torch.scalar_tensor(scale, dtype=torch.float32)
    levels = torch.round(x * scale.reciprocal()) + zero_point
    return ((levels.clamp(low, high) - zero_point) * scale).to(x.dtype), (levels >= low) & (levels <= high)


def _along(x: Any, axis: int, values: Any) -> Any:
    return values.reshape([-1 if dim == axis % x.dim() else 1 for dim in range(x.dim())])


def _per_channel(x: Any, scale: Any, zero_point: Any, axis: int, low: int, high: int) -> tuple[Any, Any]:
    return _per_tensor(x, _along(x, axis, scale), _along(x, axis, zero_point), low, high)


def _if_enabled(x: Any, enabled: Any, result: Any, mask: Any) -> tuple[Any, Any]:
    is_on = enabled.reshape(()) != 0
    return torch.where(is_on, result, x), mask | ~is_on


def _with_tensors(x: Any, scale: Any, zero_point: Any, enabled: Any, low: int, high: int) -> tuple[Any, Any]:
    return _if_enabled(x, enabled, *_per_tensor(x, scale.reshape(()), zero_point.reshape(()), low, high))


def _grid(least: Any, most: Any, low: int, high: int, is_symmetric: bool) -> tuple[Any, Any]:
    """The scale and the zero point for a range."""
    least, most, half = least.clamp(max=0), most.clamp(min=0), (high - low) // 2
    is_centred = (least < 0) & (most > 0) & is_symmetric
    scale = torch.where(is_centred, torch.maximum(-least / (half + 1), most / half), (most - least) / (high - low))
    scale = torch.where(scale.reciprocal().isinf(), 0.1, scale)
    zero_point = torch.where(is_centred, (low + high) / 2, low - least / scale)
    return scale.clamp(min=_SMALLEST_SCALE), zero_point.round().clamp(low, high)


def _observed(
    x: Any, observes: Any, enabled: Any, least: Any, most: Any, scale: Any, zero_point: Any, *options: Any
) -> tuple[Any, ...]:
    """With an observer, which keeps moving averages of the range. It also gives the new values of its state."""
    rate, low, high, axis, per_channel, is_symmetric = (*options, False, False)[:6]
    rows = x.movedim(axis, 0).reshape(x.shape[axis], -1) if per_channel else x.reshape(1, -1)
    if least.numel() != len(rows):
        raise Error("an observer of channels has no shape yet: call the module once before the export")

    def averaged(old: Any, seen: Any) -> Any:
        seen = seen.reshape(old.shape)
        return torch.where(observes.reshape(()) != 0, torch.where(old.isinf(), seen, old + rate * (seen - old)), old)

    least, most = averaged(least, rows.amin(1)), averaged(most, rows.amax(1))
    new_scale, new_zero_point = _grid(least, most, low, high, is_symmetric)
    scale = torch.where(enabled != 0, new_scale, scale)
    zero_point = torch.where(enabled != 0, new_zero_point.to(zero_point.dtype), zero_point)
    result, mask = _if_enabled(x, enabled, *_per_channel(x, scale, zero_point, axis if per_channel else 0, low, high))
    return result, mask, least, most, scale, zero_point


RULES: dict[Any, Callable[..., Any]] = {
    aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams.default: _with_tensors,
    aten._fused_moving_avg_obs_fq_helper_functional.default: _observed,
    aten.fake_quantize_per_channel_affine_cachemask.default: _per_channel,
    aten.fake_quantize_per_tensor_affine_cachemask.default: _per_tensor,
}

"""Operators that Pteron lacks, in terms of those that it has. Most rules are PyTorch's own."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, decomposition_table

from . import draws, fake_quantization
from .operators import find

aten = torch.ops.aten

_Table = dict[Any, Callable[..., Any]]

# Pteron has kernels for these, which need less memory than their decompositions.
_WHOLE = (
    aten.embedding_dense_backward,
    aten.native_batch_norm_backward,
    aten.native_group_norm_backward,
    aten.native_layer_norm_backward,
    aten.view_copy,
)


def _to_winners(gradient: Any, x: Any, indices: Any, dims: int) -> Any:
    """The backward pass of any max pooling over the last `dims` dimensions."""
    flat = torch.zeros_like(x).flatten(-dims)
    return flat.scatter_add(-1, indices.flatten(-dims), gradient.flatten(-dims)).reshape(x.shape)


def _spread(gradient: Any, x: Any, pool: Callable[[Any, int], Any]) -> Any:
    """The backward pass of a 3-D average pooling, which is one matrix along each dimension."""
    for dim in -3, -2, -1:
        matrix = pool(torch.eye(x.shape[dim], dtype=x.dtype), dim)
        gradient = (gradient.movedim(dim, -1) @ matrix.T).movedim(-1, dim)
    return gradient.contiguous()


def _avg_pool3d_backward(
    gradient: Any, x: Any, kernel: Any, stride: Any, padding: Any, ceil: bool, counts_padding: bool, divisor: Any
) -> Any:
    def pool(rows: Any, dim: int) -> Any:
        size, step, pad = (each[dim % len(each)] for each in (kernel, stride or kernel, padding))
        own_divisor = divisor and (divisor if dim == -1 else 1)
        return aten.avg_pool2d(rows[None], [1, size], [1, step], [0, pad], ceil, counts_padding, own_divisor)[0]

    return _spread(gradient, x, pool)


def _adaptive_avg_pool3d_backward(gradient: Any, x: Any) -> Any:
    def pool(rows: Any, dim: int) -> Any:
        return aten._adaptive_avg_pool2d(rows[None], [len(rows), gradient.shape[dim]])[0]

    return _spread(gradient, x, pool)


def _replication_pad_backward(gradient: Any, x: Any, padding: list[int]) -> Any:
    for at, before in enumerate(padding[::2]):
        dim, shape = -1 - at, list(gradient.shape)
        sources = (torch.arange(shape[dim]) - before).clamp(0, x.shape[dim] - 1)
        shape[dim] = x.shape[dim]
        gradient = gradient.new_zeros(shape).index_add(dim, sources, gradient)
    return gradient


def _embedding_renorm(weight: Any, indices: Any, max_norm: float, norm_type: float) -> Any:
    norms = torch.linalg.vector_norm(weight, norm_type, dim=1)
    is_used = torch.zeros_like(norms).scatter(0, indices.reshape(-1).long(), 1) > 0
    return weight * torch.where(is_used & (norms > max_norm), max_norm / (norms + 1e-7), 1)[:, None]


def _weight_norm_backward(gradient: Any, v: Any, g: Any, norms: Any, dim: int) -> Any:
    others = [each for each in range(v.dim()) if each != dim]
    along = (gradient * v).sum(others, keepdim=True) if others else gradient * v
    return g / norms * (gradient - v * along / norms**2), along / norms


_OWN: _Table = {
    aten._adaptive_avg_pool3d_backward.default: _adaptive_avg_pool3d_backward,
    aten._weight_norm_interface_backward.default: _weight_norm_backward,
    aten.adaptive_max_pool2d_backward.default: functools.partial(_to_winners, dims=2),
    aten.adaptive_max_pool3d_backward.default: functools.partial(_to_winners, dims=3),
    aten.avg_pool3d_backward.default: _avg_pool3d_backward,
    aten.embedding_renorm.default: _embedding_renorm,
    aten.max_pool3d_with_indices_backward.default: lambda gradient, x, *rest: _to_winners(gradient, x, rest[-1], 3),
    aten.replication_pad1d_backward.default: _replication_pad_backward,
    aten.replication_pad2d_backward.default: _replication_pad_backward,
    aten.replication_pad3d_backward.default: _replication_pad_backward,
    **fake_quantization.RULES,
}


# A program's tensors have no strides, so once nothing is written in place, none may matter.
_WITHOUT_STRIDES: _Table = {
    aten._unsafe_view.default: aten.view_copy.default,
    aten.empty_strided.default: lambda size, stride, dtype=None, **_: torch.empty(size, dtype=dtype),
    aten.new_empty_strided.default: lambda x, size, stride, dtype=None, **_: torch.empty(size, dtype=dtype or x.dtype),
    aten.view.default: aten.view_copy.default,
}


def _is_plain(op: Any) -> bool:
    """Whether the operator makes new tensors, and leaves the generator alone."""
    is_random = torch.Tag.nondeterministic_seeded in op.tags
    return op.namespace == "aten" and not (op.is_view or op._schema.is_mutable or is_random)


@functools.cache
def for_lacking() -> _Table:
    """These may write in place, so they are applied before such writes are taken out."""
    core = core_aten_decompositions()
    rules = {op: rule for op, rule in decomposition_table.items() if isinstance(op, torch._ops.OpOverload)}
    others = {op: rule for op, rule in rules.items() if op not in core and op not in _WITHOUT_STRIDES}
    return {op: rule for op, rule in others.items() if _is_plain(op) and not find(op)} | _OWN


@functools.cache
def for_training() -> _Table:
    core = {op: rule for op, rule in core_aten_decompositions().items() if op.overloadpacket not in _WHOLE}
    return core | for_lacking() | _WITHOUT_STRIDES


def for_inference() -> _Table:
    overloads = {getattr(op, name): rule for op, rule in draws.RULES.items() for name in op.overloads()}
    random = {op: rule for op, rule in overloads.items() if not op._schema.is_mutable}
    return dict(torch.export.default_decompositions().materialize()) | for_lacking() | random

"""Table look-ups, their gradient, and look-ups reduced by the bag."""

import numpy as np

from ...dtypes import Array
from ..checks import require_dtype, require_indices, require_kind, require_shape
from ..promotion import cast, widen
from ..registry import reference, require

_SUM, _MEAN, _MAX = range(3)


@reference("aten::embedding.out")
def embedding(weight: Array, indices: Array, padding_idx: int, scale_grad_by_freq: bool, sparse: bool) -> Array:
    require(weight.ndim == 2, "weight", "must have 2 dimensions")
    require_indices(indices, "indices", 0, len(weight))
    return np.take(weight, indices, axis=0)


@reference("aten::embedding_dense_backward.out")
def embedding_dense_backward(
    grad_output: Array, indices: Array, num_weights: int, padding_idx: int, scale_grad_by_freq: bool
) -> Array:
    require_kind(grad_output, "grad_output", "floating")
    require(grad_output.ndim, "grad_output", "must have a dimension")
    require_shape(grad_output, "grad_output", indices.shape + grad_output.shape[-1:])
    require(0 <= num_weights < 2**31, "num_weights", f"is {num_weights}, which is not a size")
    require_indices(indices, "indices", 0, num_weights)
    # As in PyTorch, a 16-bit float is rounded after each addition.
    rows = grad_output if grad_output.itemsize == 2 else widen(grad_output)
    grad = np.zeros((num_weights, rows.shape[-1]), rows.dtype)
    np.add.at(grad, indices.ravel(), rows.reshape(indices.size, rows.shape[-1]))
    if scale_grad_by_freq:
        grad = widen(grad) / np.maximum(np.bincount(indices.ravel(), minlength=num_weights), 1)[:, None]
    if 0 <= padding_idx < num_weights:
        grad[padding_idx] = 0
    return cast(grad, grad_output.dtype)


def _bag_edges(indices: Array, offsets: Array, include_last_offset: bool) -> Array:
    require(offsets.ndim == 1, "offsets", "must be a vector")
    require_indices(offsets, "offsets", 0, indices.size + 1)
    require(offsets.size or not include_last_offset, "offsets", "must hold the last offset")
    require(not offsets[:1].any() and (np.diff(offsets) >= 0).all(), "offsets", "must rise from 0")
    return offsets if include_last_offset else np.append(offsets, indices.size)


@reference("aten::_embedding_bag_forward_only.out")
def embedding_bag(
    weight: Array,
    indices: Array,
    offsets: Array,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Array | None,
    include_last_offset: bool,
    padding_idx: int,
) -> tuple[Array, ...]:
    """The bags, then each index's bag, each bag's size and the rows of the maxima, shaped as the exporter does."""
    require_kind(weight, "weight", "floating")
    require(mode in (_SUM, _MEAN, _MAX), "mode", "must be 0 (sum), 1 (mean) or 2 (max)")
    require(indices.ndim == 1, "indices", "must be a vector")
    rows = widen(embedding(weight, indices, padding_idx, scale_grad_by_freq, sparse))
    if per_sample_weights is not None:
        require(mode == _SUM, "per_sample_weights", "needs mode 0 (sum)")
        require_dtype(per_sample_weights, "per_sample_weights", weight)
        require_shape(per_sample_weights, "per_sample_weights", indices.shape)
        rows *= widen(per_sample_weights)[:, None]
    edges = _bag_edges(indices, offsets, include_last_offset)
    bags = np.zeros((len(edges) - 1, weight.shape[1]))
    sizes, winners = np.zeros(offsets.shape, offsets.dtype), np.zeros(bags.shape, offsets.dtype)
    for bag in range(len(bags)):
        members = [at for at in range(edges[bag], edges[bag + 1]) if indices[at] != padding_idx]
        sizes[bag] = 0 if mode == _SUM else len(members)
        if mode != _MAX:
            bags[bag] = rows[members].sum(axis=0) / max(sizes[bag], 1)
            continue
        for at in members:
            better = (rows[at] > bags[bag]) | (at == members[0])
            bags[bag, better], winners[bag, better] = rows[at, better], indices[at]
    unmapped = mode == _SUM and padding_idx < 0 and weight.dtype in (np.float32, np.float16)
    owners = np.searchsorted(edges[1:-1], np.arange(0 if unmapped else indices.size), side="right")
    last = winners if mode == _MAX else sizes[: len(bags)].copy()
    return cast(bags, weight.dtype), owners.astype(offsets.dtype), sizes, last

"""The operators of ExecuTorch's language models. Their tensors are [batch, position, head, depth]."""

import numpy as np

from ...dtypes import Array
from ...errors import ArgumentError
from ..checks import require_dtype, require_indices, require_kind, require_shape
from ..promotion import cast, widen
from ..registry import reference, require
from .transformer import weighted_values


def _require_rank(tensor: Array, argument: str) -> None:
    require(tensor.ndim == 4, argument, "must have 4 dimensions")


def _require_room(start: int, count: int, length: int) -> None:
    problem = f"is {start}, but the cache has room for these tokens only from 0 to {length - count}"
    require(0 <= start <= length - count, "start_pos", problem)


def _require_operands(query: Array, key: Array, value: Array, suffix: str = "") -> None:
    _require_rank(query, "query")
    _require_rank(key, f"key{suffix}")
    require_dtype(key, f"key{suffix}", query)
    require_shape(key, f"key{suffix}", (query.shape[0], *key.shape[1:3], query.shape[3]))
    divides = key.shape[2] and query.shape[2] % key.shape[2] == 0
    require(divides, f"key{suffix}", "must have a divisor of the heads of query")
    require_dtype(value, f"value{suffix}", query)
    require_shape(value, f"value{suffix}", key.shape)


def _attend(
    query: Array, key: Array, value: Array, start: int, mask: Array | None, is_causal: bool, scale: float | None
) -> Array:
    """With no mask, the cache is filled as far as the last query. With one, `start` means nothing."""
    count, depth = query.shape[1], query.shape[3]
    if mask is None:
        _require_room(start, count, key.shape[1])
        key, value = key[:, : start + count], value[:, : start + count]
        mask = np.where(np.tri(count, start + count, start, bool) | (not is_causal), 0, -np.inf)
    else:
        require(not is_causal, "attn_mask", "cannot be given with is_causal")
        require(mask.dtype in (np.float32, np.float64), "attn_mask", f"is {mask.dtype}, but must be float32")
        require_shape(mask, "attn_mask", (count, key.shape[1]))
    keys, values = (widen(x).repeat(query.shape[2] // x.shape[2], 2).swapaxes(1, 2) for x in (key, value))
    factor = max(depth, 1) ** -0.5 if scale is None else scale
    require(abs(factor) < 1e30, "scale", "must be below 1e30 in size")
    scores = factor * (widen(query).swapaxes(1, 2) @ keys.swapaxes(2, 3)) + mask
    return weighted_values(scores, values, safe=False).swapaxes(1, 2)


@reference("llama::custom_sdpa.out")
def custom_sdpa(
    query: Array,
    key: Array,
    value: Array,
    start_pos: int,
    attn_mask: Array | None,
    drpout_p: float,
    is_causal: bool,
    scale: float | None,
) -> Array:
    """As in ExecuTorch, the dropout is ignored."""
    require_kind(query, "query", "floating")
    _require_operands(query, key, value)
    return cast(_attend(query, key, value, start_pos, attn_mask, is_causal, scale), query.dtype)


def _per_row(numbers: Array | None, argument: str, levels: Array, *dtypes: str) -> Array:
    if numbers is None:
        raise ArgumentError(argument, "is missing")
    require(numbers.dtype.name in dtypes, argument, f"is {numbers.dtype}, but must be {dtypes[0]}")
    require_shape(numbers, argument, (*levels.shape[:3], 1))
    return numbers


def _dequantized(levels: Array, name: str, zero_points: Array | None, scales: Array | None) -> Array:
    require(levels.dtype == np.int8, name, f"is {levels.dtype}, but must be int8")
    _require_rank(levels, name)
    offsets = _per_row(zero_points, f"{name[0]}_zero_points", levels, "int8")
    factors = _per_row(scales, f"{name[0]}_scales", levels, "float32", "float64")
    return np.asarray((levels.astype(np.float64) - offsets) * factors)


@reference("llama::custom_quantized_sdpa.out")
def custom_quantized_sdpa(
    query: Array,
    key: Array,
    value: Array,
    start_pos: int,
    attn_mask: Array | None,
    drpout_p: float,
    is_causal: bool,
    scale: float | None,
    q_zero_points: Array | None,
    q_scales: Array,
    k_zero_points: Array | None,
    k_scales: Array | None,
    v_zero_points: Array | None,
    v_scales: Array | None,
    is_seq_at_dim_2: bool,
) -> Array:
    position = 2 if is_seq_at_dim_2 else 1
    query = _dequantized(query, "query", q_zero_points, q_scales).swapaxes(1, position)
    key = _dequantized(key, "key", k_zero_points, k_scales).swapaxes(1, position)
    value = _dequantized(value, "value", v_zero_points, v_scales).swapaxes(1, position)
    result = custom_sdpa(query, key, value, start_pos, attn_mask, drpout_p, is_causal, scale)
    return cast(result.swapaxes(1, position), q_scales.dtype)


def _require_entries(entries: Array, argument: str, cache: Array) -> None:
    _require_rank(cache, "cache")
    _require_rank(entries, argument)
    require_dtype(entries, argument, cache)
    require_shape(entries, argument, (cache.shape[0], entries.shape[1], *cache.shape[2:]))


@reference("llama::sdpa_with_kv_cache.out")
def sdpa_with_kv_cache(
    query: Array,
    key: Array,
    value: Array,
    key_cache: Array,
    value_cache: Array,
    start_pos: int,
    seq_len: int,
    attn_mask: Array | None,
    drpout_p: float,
    is_causal: bool,
    scale: float | None,
) -> tuple[Array, Array, Array]:
    """The shape of `query` tells how many tokens there are, and not `seq_len`."""
    _require_operands(query, key_cache, value_cache, "_cache")
    for argument, entries in ("key", key), ("value", value):
        _require_entries(entries, argument, key_cache)
        require(entries.shape[1] == query.shape[1], argument, "must have as many positions as query")
    keys, values = update_cache(key, key_cache, start_pos)[0], update_cache(value, value_cache, start_pos)[0]
    return keys, values, custom_sdpa(query, keys, values, start_pos, attn_mask, drpout_p, is_causal, scale)


@reference("llama::update_cache.out")
def update_cache(value: Array, cache: Array, start_pos: int) -> tuple[Array, Array]:
    """The output means nothing: an exported operator must have one."""
    _require_entries(value, "value", cache)
    _require_room(start_pos, value.shape[1], cache.shape[1])
    updated = cache.copy()
    updated[:, start_pos : start_pos + value.shape[1]] = value
    return updated, np.zeros(1, value.dtype)


@reference("llama::update_cache_with_indices.out")
def update_cache_with_indices(value: Array, cache: Array, start_pos: int, indices: Array) -> tuple[Array, Array]:
    """Each token goes to the position in `indices`, and the last one there wins. `start_pos` means nothing."""
    _require_entries(value, "value", cache)
    require(indices.dtype == np.int64, "indices", f"is {indices.dtype}, but must be int64")
    require_shape(indices, "indices", value.shape[:2])
    require_indices(indices, "indices", 0, cache.shape[1])
    updated = cache.copy()
    for (batch, token), position in np.ndenumerate(indices):
        updated[batch, position] = value[batch, token]
    return updated, np.zeros(1, value.dtype)


def _williamson() -> Array:
    """The Hadamard matrix of order 28 that ExecuTorch uses, from four symmetric circulant ones."""
    distances = abs(np.arange(7)[:, None] - np.arange(7))
    a, b, c, d = (np.where(np.isin(distances, [0, step, 7 - step]), 1, -1) for step in range(4))
    return np.block([[a, b, c, d], [-b, a, -d, c], [-c, d, a, -b], [-d, -c, b, a]])


@reference("llama::fast_hadamard_transform.out")
def fast_hadamard_transform(mat: Array) -> Array:
    """Rows have 2^n or 28 * 2^n elements. As in ExecuTorch, only the 2^n is normalized."""
    require_kind(mat, "mat", "floating")
    if mat.size == 0 or mat.ndim == 0:
        return mat
    mixing = np.ones((1, 1)) if mat.shape[-1] % 28 else _williamson()
    power = mat.shape[-1] // len(mixing)
    require(power.bit_count() == 1, "mat", "must have rows whose length is a power of 2, or 28 times one")
    rows = widen(mat).reshape(-1, len(mixing), *[2] * (power.bit_length() - 1))
    for axis in range(1, rows.ndim):
        matrix = mixing if axis == 1 else np.array([[1, 1], [1, -1]]) / np.sqrt(2)
        rows = (rows.swapaxes(axis, -1) @ matrix.T).swapaxes(axis, -1)
    return cast(rows.reshape(mat.shape), mat.dtype)

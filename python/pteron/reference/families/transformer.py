"""The fused operators of transformers."""

import numpy as np

from ...dtypes import Array
from ..checks import broadcast_shape, require_dtype, require_indices, require_kind, require_shape
from ..promotion import cast, widen
from ..registry import reference, require


def _require_float32(tensor: Array, argument: str) -> None:
    """float64 passes as well, for the conformance suite to measure rounding errors in."""
    require(tensor.dtype in (np.float32, np.float64), argument, f"is {tensor.dtype}, but must be float32")


def for_each_head(tensor: Array, argument: str, query: Array) -> Array:
    require_dtype(tensor, argument, query)
    require(tensor.ndim == query.ndim, argument, f"must have {query.ndim} dimensions")
    if tensor.ndim > 2 and tensor.shape[-3] and query.shape[-3] % tensor.shape[-3] == 0:
        tensor = tensor.repeat(query.shape[-3] // tensor.shape[-3], -3)
    require(tensor.shape[:-2] == query.shape[:-2], argument, "must have the batch of query, and a divisor of its heads")
    return tensor


def weighted_values(scores: Array, values: Array, safe: bool) -> Array:
    peaks = scores.max(-1, keepdims=True, initial=-np.inf)
    powers = np.exp(scores - peaks)
    return np.asarray(np.where(safe & (peaks == -np.inf), 0, powers / powers.sum(-1, keepdims=True)) @ values)


@reference("pteron::attention.out")
def attention(
    query: Array, key: Array, value: Array, mask: Array | None, scale: float, fill: float, safe: bool
) -> Array:
    """softmax(scale * query @ key.T + mask) @ value. A bool mask instead puts `fill` where it is true.

    With `safe`, a row of scores that are all -inf gives weights of 0 in place of NaN.
    """
    _require_float32(query, "query")
    require(query.ndim >= 2, "query", "must have at least 2 dimensions")
    keys = widen(for_each_head(key, "key", query))
    require(key.shape[-1] == query.shape[-1], "key", "must have the depth of query")
    values = widen(for_each_head(value, "value", query))
    require(value.shape[-2] == key.shape[-2], "value", "must have a row for each key")
    scores = _masked_scores(query, keys, mask, scale, fill)
    require(1e-30 < abs(scale) < 1e30, "scale", "must be between 1e-30 and 1e30 in size")
    return cast(weighted_values(scores, values, safe), query.dtype)


def _masked_scores(query: Array, keys: Array, mask: Array | None, scale: float, fill: float) -> Array:
    scores = scale * (widen(query) @ keys.swapaxes(-1, -2))
    if mask is not None:
        require(mask.dtype in (bool, query.dtype), "mask", f"must be bool or {query.dtype}")
        require(broadcast_shape(query=scores, mask=mask) == scores.shape, "mask", "must broadcast to the scores")
        scores = np.where(mask, fill, scores) if mask.dtype == bool else scores + mask
    return widen(cast(scores, query.dtype))  # a mask of -3e38 must swallow the score, as it does in PyTorch


def _heads_first(tensor: Array, argument: str, dim: int) -> Array:
    require_kind(tensor, argument, "floating")
    require(tensor.ndim == 4, argument, "must have 4 dimensions")
    return tensor.swapaxes(dim, 2)


def _with_entries(cache: Array, entries: Array, argument: str, positions: Array) -> Array:
    batch, heads, _, depth = cache.shape
    require_dtype(entries, argument, cache)
    require_shape(entries, argument, (batch, heads, 1 if entries.shape[2] == 1 else len(positions), depth))
    updated = cache.copy()
    updated[:, :, positions] = entries
    return updated


@reference("pteron::cached_attention.out")
def cached_attention(
    query: Array,
    key: Array | None,
    value: Array | None,
    key_cache: Array,
    value_cache: Array,
    positions: Array | None,
    dims: list[int],
    mask: Array | None,
    scale: float,
    fill: float,
    safe: bool,
    keep: bool,
) -> tuple[Array, Array, Array]:
    """`attention` to the caches, with `key` and `value` put in at `positions`. They stay there only with `keep`.

    `dims` has the dimension of the positions, 1 or 2, in query, key, value, the caches and the output. The other one
    has the heads. A key that the mask hides need not be read, so a NaN there may or may not reach the output.
    The caches and their entries may be 16-bit floats.
    """
    require(len(dims) == 5 and set(dims) <= {1, 2}, "dims", "must have 5 items, each 1 or 2")
    is_whole = (key is None) == (value is None) == (positions is None)
    require(is_whole, "positions", "must be given with key and value, or all three left out")
    require(abs(scale) < 1e30, "scale", "must be below 1e30 in size")
    of_query, of_key, of_value, of_caches, of_out = dims
    _require_float32(query, "query")
    query = _heads_first(query, "query", of_query)
    keys, values = _heads_first(key_cache, "key_cache", of_caches), _heads_first(value_cache, "value_cache", of_caches)
    require_dtype(values, "value_cache", keys)
    shared = keys.shape[1]
    require(shared and query.shape[1] % shared == 0, "key_cache", "must have a divisor of the heads of query")
    require_shape(keys, "key_cache", (len(query), *keys.shape[1:3], query.shape[3]))
    require_shape(values, "value_cache", (*keys.shape[:3], values.shape[3]))
    if key is not None and value is not None and positions is not None:
        require(positions.dtype == np.int64 and positions.ndim == 1, "positions", "must be a list of int64")
        require_indices(positions, "positions", -keys.shape[2], keys.shape[2])
        keys = _with_entries(keys, _heads_first(key, "key", of_key), "key", positions)
        values = _with_entries(values, _heads_first(value, "value", of_value), "value", positions)
    if keep:
        key_cache, value_cache = keys.swapaxes(of_caches, 2), values.swapaxes(of_caches, 2)
    keys, values = (widen(x).repeat(query.shape[1] // shared, 1) for x in (keys, values))
    out = weighted_values(_masked_scores(query, keys, mask, scale, fill), values, safe)
    return key_cache, value_cache, cast(out.swapaxes(of_out, 2), query.dtype)


@reference("pteron::rotary.out")
def rotary(x: Array, cos: Array, sin: Array, interleaved: bool) -> Array:
    """Turn each pair (a, b) into (a * cos - b * sin, b * cos + a * sin).

    If `interleaved`, the last dimension is a pair. Otherwise the halves of a row pair up, and a table that is as long
    as the row has a half for each.
    """
    _require_float32(x, "input")
    has_pairs = x.ndim > 1 and x.shape[-1] == 2 if interleaved else x.ndim > 0 and x.shape[-1] % 2 == 0
    require(has_pairs, "input", "has rows that are not made of pairs")
    a, b = np.moveaxis(widen(x), -1, 0) if interleaved else np.split(widen(x), 2, -1)
    halves = []
    for argument, table in ("cos", cos), ("sin", sin):
        require_dtype(table, argument, x)
        is_double = not interleaved and table.shape[-1:] == x.shape[-1:]
        require(is_double or table.shape[-1:] == a.shape[-1:], argument, "must have a number for each pair of input")
        halves.append(np.split(table, 2, -1) if is_double else [table, table])
    cosines, sines = halves
    broadcast_shape(input=a, cos=cosines[0], sin=sines[0])
    turned = [a * cosines[0] - b * sines[0], b * cosines[1] + a * sines[1]]
    return cast(np.stack(turned, -1) if interleaved else np.concatenate(turned, -1), x.dtype)


def _normalize(
    x: Array, residual: Array | None, weight: Array | None, bias: Array | None, eps: float, centered: bool
) -> Array:
    _require_float32(x, "input")
    require(x.ndim >= 1, "input", "must have at least 1 dimension")
    for argument, operand in ("residual", residual), ("weight", weight), ("bias", bias):
        if operand is not None:
            require_dtype(operand, argument, x)
            require_shape(operand, argument, x.shape if argument == "residual" else x.shape[-1:])
    rows = widen(x if residual is None else x + residual)
    if centered:
        rows = rows - rows.sum(-1, keepdims=True) / x.shape[-1]
    normal = rows / np.sqrt((rows * rows).sum(-1, keepdims=True) / x.shape[-1] + eps)
    return cast(normal * (1 if weight is None else weight) + (0 if bias is None else bias), x.dtype)


@reference("pteron::layer_norm.out")
def layer_norm(x: Array, residual: Array | None, weight: Array | None, bias: Array | None, eps: float) -> Array:
    return _normalize(x, residual, weight, bias, eps, True)


@reference("pteron::rms_norm.out")
def rms_norm(x: Array, weight: Array | None, eps: float) -> Array:
    return _normalize(x, None, weight, None, eps, False)

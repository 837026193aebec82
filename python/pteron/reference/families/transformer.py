"""The fused operators of transformers."""

import numpy as np

from ...dtypes import Array
from ..checks import broadcast_shape, require_dtype, require_shape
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
    scores = scale * (widen(query) @ keys.swapaxes(-1, -2))
    if mask is not None:
        require(mask.dtype in (bool, query.dtype), "mask", f"must be bool or {query.dtype}")
        require(broadcast_shape(query=scores, mask=mask) == scores.shape, "mask", "must broadcast to the scores")
        scores = np.where(mask, fill, scores) if mask.dtype == bool else scores + mask
    require(1e-30 < abs(scale) < 1e30, "scale", "must be between 1e-30 and 1e30 in size")
    scores = widen(cast(scores, query.dtype))  # a mask of -3e38 must swallow the score, as it does in PyTorch
    return cast(weighted_values(scores, values, safe), query.dtype)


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

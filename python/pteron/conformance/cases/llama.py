"""The operators of ExecuTorch's language models."""

from typing import Any

import numpy as np

from ..case import Index, T, case, rejects

SDPA, QUANTIZED, WITH_CACHE = (
    f"llama::{name}.out" for name in ("custom_sdpa", "custom_quantized_sdpa", "sdpa_with_kv_cache")
)
UPDATE, UPDATE_AT = "llama::update_cache.out", "llama::update_cache_with_indices.out"
HADAMARD = "llama::fast_hadamard_transform.out"


def _small(*shape: int) -> T:
    return T(*shape, low=-2, high=2)


def _heads(count: int, length: int, heads: int = 4, shared: int = 2, depth: int = 5, batch: int = 1) -> list[T]:
    """Queries, keys and values."""
    return [_small(batch, count, heads, depth), *(_small(batch, length, shared, depth) for _ in range(2))]


def _window(count: int, length: int, start: int, size: int, hidden: float = -np.inf) -> Any:
    """The mask of a sliding window over a ring of this length."""
    ages = (start + np.arange(count)[:, None] - np.arange(length)) % length
    return np.where(ages < size, 0, hidden).astype(np.float32)


def _quantized(query: tuple[int, ...], cache: tuple[int, ...]) -> dict[str, T]:
    arguments = {}
    for name, shape in ("query", query), ("key", cache), ("value", cache):
        arguments[name] = T(*shape, low=-128, high=127)
        arguments[f"{name[0]}_zero_points"] = T(*shape[:3], 1, low=-128, high=127)
        arguments[f"{name[0]}_scales"] = T(*shape[:3], 1, dtype=np.float32, low=0.002, high=0.01)
    return arguments


QUERY, KEYS, VALUES = _heads(3, 8, batch=2)
NEW = _small(2, 3, 2, 5)
BIAS = T(3, 8, dtype=np.float32, low=-2, high=2)
LEVELS: dict[str, Any] = _quantized((2, 3, 4, 5), (2, 8, 2, 5))

CASES = [
    *(case(SDPA, QUERY, KEYS, VALUES, start, is_causal=causal) for start in (0, 5) for causal in (False, True)),
    case(SDPA, QUERY, KEYS, VALUES, 99, BIAS, scale=0.3),
    # One token, with each number of heads to a group; the longer caches are cut into spans.
    *(case(SDPA, *_heads(1, 40, 2 * group, 2, 19), 33, is_causal=True, only="float32") for group in (1, 2, 4, 7)),
    case(SDPA, *_heads(1, 500, 3, 1, 64), 450, is_causal=True),
    case(SDPA, *_heads(2, 450, depth=3), 0, _window(2, 450, 420, 300), only="float32"),
    # Prompts.
    case(SDPA, *_heads(35, 140, depth=9), 100, is_causal=True),
    *(
        case(SDPA, *_heads(7, 120, depth=4), 0, _window(7, 120, start, 20, hidden), only="float32")
        for start in (5, 100, 117)
        for hidden in (-np.inf, float(np.finfo(np.float32).min))
    ),
    case(SDPA, *_heads(0, 4), 4, is_causal=True),
    rejects(SDPA, QUERY, KEYS, VALUES, 6, blame="start_pos"),
    rejects(SDPA, QUERY, KEYS, VALUES, -1, blame="start_pos"),
    rejects(SDPA, QUERY, KEYS, VALUES, 0, BIAS, is_causal=True, blame="attn_mask"),
    rejects(SDPA, QUERY, KEYS, VALUES, 0, T(1, 8), blame="attn_mask"),
    rejects(SDPA, QUERY, KEYS, VALUES, 0, scale=1e31, blame="scale"),
    rejects(SDPA, *_heads(3, 8, 4, 3), 0, blame="key"),
    rejects(SDPA, QUERY, KEYS, _small(2, 7, 2, 5), 0, blame="value"),
    rejects(SDPA, T(3, 4, 5), KEYS, VALUES, 0, blame="query"),
    rejects(SDPA, QUERY, KEYS, VALUES, 0, blame="query", only="int32"),
    case(QUANTIZED, **LEVELS, start_pos=4, is_causal=True),
    case(QUANTIZED, **LEVELS, start_pos=0, attn_mask=BIAS, scale=0.3),
    *(
        case(QUANTIZED, **_quantized((1, 4, count, 16), (1, 2, 230, 16)), **options)  # type: ignore[arg-type]
        for count in (1, 20)
        for options in [{"start_pos": 200, "is_causal": True, "is_seq_at_dim_2": True}]
    ),
    rejects(QUANTIZED, **LEVELS | {"k_scales": None}, start_pos=0, blame="k_scales", only="int8"),
    rejects(QUANTIZED, **LEVELS | {"v_zero_points": T(2, 8, 1, 1)}, start_pos=0, blame="v_zero_points", only="int8"),
    rejects(QUANTIZED, **LEVELS, start_pos=6, blame="start_pos", only="int8"),
    case(WITH_CACHE, QUERY, NEW, NEW, KEYS, VALUES, 5, 3, is_causal=True),
    case(WITH_CACHE, QUERY, NEW, NEW, KEYS, VALUES, 2, 3, BIAS, scale=0.3),
    rejects(WITH_CACHE, QUERY, NEW, NEW, KEYS, VALUES, 6, 3, BIAS, blame="start_pos"),
    rejects(WITH_CACHE, QUERY, NEW, T(2, 2, 2, 5), KEYS, VALUES, 0, 3, blame="value"),
    *(case(UPDATE, T(2, count, 2, 3), T(2, 6, 2, 3), start) for count, start in [(1, 0), (2, 4), (6, 0), (0, 6)]),
    rejects(UPDATE, T(2, 2, 2, 3), T(2, 6, 2, 3), 5, blame="start_pos"),
    rejects(UPDATE, T(1, 2, 2, 3), T(2, 6, 2, 3), 0, blame="value"),
    rejects(UPDATE, T(2, 2, 2, 3), T(6, 2, 3), 0, blame="cache"),
    *(case(UPDATE_AT, T(2, count, 2, 3), T(2, 4, 2, 3), 99, Index(2, count, below=4)) for count in (0, 1, 6)),
    rejects(UPDATE_AT, T(1, 2, 2, 3), T(1, 4, 2, 3), 0, np.array([[0, 4]]), blame="indices"),
    rejects(UPDATE_AT, T(1, 2, 2, 3), T(1, 4, 2, 3), 0, Index(2, below=4), blame="indices"),
    *(case(HADAMARD, _small(*shape)) for shape in [(), (3, 1), (2,), (2, 3, 32), (2, 28), (112,), (0, 6), (3, 0)]),
    rejects(HADAMARD, T(2, 12), blame="mat"),
    rejects(HADAMARD, T(2, 4), blame="mat", only="int32"),
]

"""The operators of ExecuTorch's language models. Their tensors are [batch, position, head, depth]."""

from .arguments import Arguments, Type
from .promotion import FLOAT32, INT8, INT64
from .rules import rule


def _attention(a: Arguments, key_name: str, value_name: str) -> Type:
    query = a.tensor("query", 4)
    key = a.tensor(key_name, 4, dtype=query.dtype)
    position = 2 if a.get("is_seq_at_dim_2") else 1
    a.expect(key_name, shape=(query.shape[0], *key.shape[1:3], query.shape[3]))
    a.expect(value_name, key.dtype, key.shape)
    a.expect("attn_mask", FLOAT32, (query.shape[position], key.shape[position]))
    return query


@rule("llama::custom_sdpa")
def _custom_sdpa(a: Arguments) -> Type:
    return _attention(a, "key", "value")


@rule("llama::custom_quantized_sdpa")
def _custom_quantized_sdpa(a: Arguments) -> Type:
    for name in "query", "key", "value":
        rows = a.tensor(name, 4, dtype=INT8).resized(3, 1).shape
        a.expect(f"{name[0]}_zero_points", INT8, rows)
        a.expect(f"{name[0]}_scales", FLOAT32, rows)
    return Type(FLOAT32, _attention(a, "key", "value").shape)


@rule("llama::sdpa_with_kv_cache")
def _sdpa_with_kv_cache(a: Arguments) -> Type:
    query = _attention(a, "key_cache", "value_cache")
    for name in "key", "value":
        a.expect(name, query.dtype, a["key_cache"].resized(1, query.shape[1]).shape)
    return query


@rule("llama::update_cache", "llama::update_cache_with_indices")
def _update_cache(a: Arguments) -> Type:
    cache, value = a.tensor("cache", 4), a.tensor("value", 4)
    a.expect("value", cache.dtype, cache.resized(1, value.shape[1]).shape)
    a.expect("indices", INT64, value.shape[:2])
    return Type(value.dtype, (1,))


@rule("llama::fast_hadamard_transform")
def _fast_hadamard_transform(a: Arguments) -> Type:
    return a.tensor("mat")

"""Recurrent layers, the positions and caches of transformers, and windows over a stream."""

import numpy as np

from .arguments import Arguments, Dims, Type, broadcast, may_match, require
from .promotion import FLOAT32, INT8
from .rules import rule


@rule("recurrent")
def _recurrent(a: Arguments) -> tuple[Type, Type]:
    is_integer, has_cell = "scaling" in a.operands, "cell" in a.operands
    x = a.tensor("input", 3, dtype=INT8 if is_integer else FLOAT32)
    steps, batch, inputs = x.shape
    units = a.tensor("hidden", 2, dtype=x.dtype).shape[1]
    channels = units * (4 if has_cell else 3)
    cell_dtype = np.dtype(np.int16) if is_integer else FLOAT32
    a.expect("hidden", shape=(batch, units))
    a.expect("cell", cell_dtype, (batch, units))
    is_packed = a.get("packing") or "layout" in a.operands
    for side, terms in ("input", inputs), ("hidden", units):
        a.expect(f"{side}_weight", x.dtype, None if is_packed else (channels, terms))
        a.expect(f"{side}_bias", x.dtype, (channels,))
    out = Type(x.dtype, (steps if a["all_outputs"] else 1, batch, units))
    return out, Type(cell_dtype, (steps if a.get("all_cells") else 1, batch, units))


@rule("recurrent_backward")
def _recurrent_backward(a: Arguments) -> tuple[Type, ...]:
    x, hidden = a.tensor("input", 3, dtype=FLOAT32), a.tensor("hidden", 2, dtype=FLOAT32)
    (steps, batch, inputs), units = x.shape, hidden.shape[1]
    channels = units * (4 if "cell" in a.operands else 3)
    weights, bias = [Type(FLOAT32, (channels, terms)) for terms in (inputs, units)], Type(FLOAT32, (channels,))
    for side, weight in zip(("input", "hidden"), weights, strict=True):
        a.expect(f"{side}_weight", FLOAT32, weight.shape)
        a.expect(f"{side}_bias", FLOAT32, bias.shape)
    for name in "hidden", "cell":
        a.expect(name, FLOAT32, (batch, units))
    for name in "outputs", "cells", "grad_out", "grad_cells":
        rows = a.tensor(name, 3).shape[0] if name.startswith("grad") and a.get(name) else steps
        a.expect(name, FLOAT32, (rows if may_match((rows,), (1,)) else steps, batch, units))
    return x, hidden, *weights, bias, bias, hidden


@rule("pteron::shift_in_")
def _shift_in(a: Arguments) -> Type:
    window = a.tensor("self", least=1)
    dim = a.dim(window.rank)
    a.expect("src", window.dtype, window.resized(dim, a.tensor("src", window.rank).shape[dim]).shape)
    return window


@rule("pteron::rotary")
def _rotary(a: Arguments) -> Type:
    """The tables broadcast with the input in all but their rows."""
    inner = 2 if a["interleaved"] else 1
    x = a.tensor("input", least=inner, dtype=FLOAT32)
    leading = x.shape[:-inner]
    for name in "cos", "sin":
        leading = broadcast(leading, a.tensor(name, least=1, dtype=FLOAT32).shape[:-1], name)
    return Type(FLOAT32, (*leading, *x.shape[-inner:]))


@rule("pteron::cached_attention")
def _cached_attention(a: Arguments) -> Type:
    dims = a["dims"]
    require(len(dims) == 5 and set(dims) <= {1, 2}, "dims", "must have 5 items, each 1 or 2")
    of_query, of_key, of_value, of_caches, of_out = dims
    batch, heads, count, depth = _heads_first(a.tensor("query", 4, dtype=FLOAT32).shape, of_query)
    cache = a.tensor("value_cache", 4)
    _, shared, length, width = _heads_first(cache.shape, of_caches)
    for name, dim, size in ("key", of_key, depth), ("value", of_value, width):
        a.expect(f"{name}_cache", cache.dtype, _heads_first((batch, shared, length, size), of_caches))
        if a.get(name):
            a.expect(name, cache.dtype, _heads_first((batch, shared, a.tensor(name, 4).shape[dim], size), dim))
    a.expect_broadcast("mask", (batch, heads, count, length))
    return Type(FLOAT32, _heads_first((batch, heads, count, width), of_out))


def _heads_first(shape: Dims, dim: int) -> Dims:
    """Swap the middle sizes if the positions are in dimension 1."""
    return shape[0], shape[3 - dim], shape[dim], shape[3]

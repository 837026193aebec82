"""Attend to a cache where it lies, and only as far as it is filled.

    keys = index_put(key_cache, [:, :, positions], permute(key))
    values = index_put(value_cache, [:, :, positions], permute(value))
    y = permute(attention(permute(query), keys, values, mask))      ->      y = cached_attention(query, key, value,
    ...                                                                         key_cache, value_cache, positions, mask)
    copy_(key_cache, keys)                                                  ...
    copy_(value_cache, values)

A run that is refused must leave the caches as they were. The fused call checks its arguments before it writes. If a
later call could still fail, it also puts back the rows that it replaced, and each `copy_` becomes an `index_put_`.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from ...ir.failures import uncertain_positions
from ...ir.graph import Call, Operand, Tensor, reads, tensors_in
from ...ir.operands import is_widening, number_of, permutation
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ...ir.sizes import Unknown
from ..options import Options

_ATTENTION, _CACHED = "pteron::attention.out", "pteron::cached_attention.out"
_HIDING_TERM = -1e30  # added to a score, this or less takes its place
_SWAP = [0, 2, 1, 3]  # of the heads and the positions


class _Heads(NamedTuple):
    tensor: Operand
    dim: int  # the one that has the positions: 1 or 2


class _Update(NamedTuple):
    """Of a cache, as the exporter writes it."""

    put: Call
    copy: Call
    dim: int

    @property
    def positions(self) -> Tensor:
        positions: Tensor = self.put["indices"][self.dim]
        return positions


def updates(graph: Rewriter, options: Options) -> None:
    found = {call: pair for call in graph.calls(_ATTENTION) if (pair := _updates_of(graph, call))}
    if not found:
        return
    # With no new entries, nothing is written, and it does not matter what fails.
    nonzero = set.intersection(*(_counts(graph, update) for pair in found.values() for update in pair))
    uncertain = uncertain_positions(graph, nonzero)
    for call, (key, value) in found.items():
        if not (graph.can_delay(key.put, call) and graph.can_delay(value.put, call)):
            continue
        end = max(graph.position[key.copy], graph.position[value.copy])
        start = graph.position[call]
        keep = bisect_right(uncertain, start) == bisect_right(uncertain, end)
        keep &= all(_is_alone(graph, update) for update in (key, value))
        entries = [_unswapped(graph, _Heads(update.put["values"], update.dim), call) for update in (key, value)]
        caches = [_Heads(update.put["self"], update.dim) for update in (key, value)]
        _fuse(graph, call, caches, entries, key.positions, keep)
        for update in key, value:
            graph.replace(update.copy, *([] if keep else [Call("aten::index_put_", update.put.inputs)]))


def lookups(graph: Rewriter, options: Options) -> None:
    """Attention to caches that another call updates."""
    for call in graph.calls(_ATTENTION):
        if len(call["query"].shape) == 4:
            key, value = (_unswapped(graph, _Heads(call[name], 2), call) for name in ("key", "value"))
            if key.tensor.state and value.tensor.state and key.dim == value.dim and _has_one_grouping(call):
                _fuse(graph, call, [key, value], [], None, keep=True)


def masks(graph: Rewriter, options: Options) -> None:
    """Every layer searches the mask for the filled part, and bools are a quarter of the bytes.

    mask = where(visible, 0, -inf)          ->      hidden = logical_not(visible)
    y = cached_attention(..., mask)                 y = cached_attention(..., hidden, fill=-inf)
    """
    for where in graph.calls("aten::where.self_out"):
        mask, visible, fill = where.result, where["condition"], number_of(graph, where["other"])
        users = [user for user in graph.users[mask] if isinstance(user, Call) and _is_masked_by(user, mask)]
        if not (users and len(users) == len(graph.users[mask]) and graph.is_temporary(mask)):
            continue
        if fill is None or fill > _HIDING_TERM or number_of(graph, where["self"]) != 0:
            continue
        if mask not in graph.outputs and graph.shapes(visible) == graph.shapes(mask):
            hidden = Tensor(np.dtype(bool), mask.shape, dynamic=mask.dynamic)
            graph.replace(where, new_call("aten::logical_not.out", visible, out=hidden))
            for user in users:
                graph.replace(user, with_arguments(user, mask=hidden, fill=float(fill)))


def _is_masked_by(call: Call, mask: Tensor) -> bool:
    return call.op == _CACHED and call["mask"] is mask and call.args.count(mask) == 1


def _has_one_grouping(call: Call) -> bool:
    key, value = call["key"], call["value"]
    return not (key.dynamic or value.dynamic) and key.shape[1] == value.shape[1] > 0


def _is_swap(call: Call) -> bool:
    return call.op == "aten::permute_copy.out" and permutation(call) == _SWAP


def _unswapped(graph: Rewriter, heads: _Heads, user: Call) -> _Heads:
    """The tensor before its heads and positions were swapped, if they were: by a copy, or by a view."""
    permute = graph.producer(heads.tensor)
    if permute and _is_swap(permute) and graph.is_unchanged(permute, user):
        return _Heads(permute["self"], 3 - heads.dim)
    view, source = heads.tensor, graph.root(heads.tensor)[0]
    if source is view or len(source.shape) != 4 or source.dynamic:
        return heads
    swapped = tuple(source.shape[dim] for dim in _SWAP), tuple(_SWAP[dim] for dim in source.order)
    return _Heads(source, 3 - heads.dim) if view.layout == (source.dtype, *swapped, False) else heads


def _updates_of(graph: Rewriter, call: Call) -> tuple[_Update, _Update] | None:
    if len(call["query"].shape) != 4 or not _has_one_grouping(call):
        return None
    key, value = (_update_of(graph, call, call[name]) for name in ("key", "value"))
    if not (key and value and key.dim == value.dim and key.positions is value.positions):
        return None
    if key.put["self"].dtype != value.put["self"].dtype:
        return None
    caches = {graph.storage(update.put["self"]) for update in (key, value)}
    others = [call["query"], call["mask"], key.positions, key.put["values"], value.put["values"]]
    sources = [source for x in tensors_in(others) for source in (x, _unswapped(graph, _Heads(x, 2), call).tensor)]
    return (key, value) if len(caches) == 2 and caches.isdisjoint(map(graph.storage, sources)) else None


def _update_of(graph: Rewriter, call: Call, operand: Tensor) -> _Update | None:
    """The update that gives the operand, if only the call and the copy back need its result."""
    reader, cast = call, graph.feeder(call, operand)
    if cast and is_widening(cast):
        reader, operand = cast, cast.args[0]
    new, dim = _unswapped(graph, _Heads(operand, 2), call)
    put = graph.producer(new, "aten::index_put.out")
    readers = {reader} if new is operand else graph.writers[operand].keys()
    others = graph.users[new].keys() - readers
    is_private = new not in graph.outputs and (new is operand or graph.sole_user(operand) is reader)
    if not (put and is_private and len(others) == 1 and _writes_rows(graph, put, dim)):
        return None
    (copy,) = others
    if not (isinstance(copy, Call) and copy.op == "aten::copy_" and copy["self"] is put["self"]):
        return None
    start, middle, end = (graph.position[node] for node in (put, call, copy))
    is_straight = middle < end and graph.block(start) == graph.block(end)
    is_unchanged = not any(graph.changes(value, start, end - 1) for value in reads(put))
    return _Update(put, copy, dim) if is_straight and is_unchanged else None


def _writes_rows(graph: Rewriter, put: Call, dim: int) -> bool:
    """Whether it replaces all that a cache has at some positions."""
    cache, entries, indices = put["self"], put["values"], put["indices"]
    given = [at for at, index in enumerate(indices) if index]
    if put["accumulate"] is not False or given != [dim] or entries.dtype != cache.dtype:
        return False
    is_list = indices[dim].dtype == np.int64 and len(indices[dim].shape) == 1
    sizes = graph.shapes(entries), graph.shapes(cache)
    is_alike = len(entries.shape) == 4 and all(sizes[0][at] == sizes[1][at] for at in range(4) if at != dim)
    return bool(cache.state and is_list and is_alike)


def _counts(graph: Rewriter, update: _Update) -> set[Unknown]:
    """The sizes that are not 0 if the update writes anything."""
    sizes = *graph.shapes(update.put["values"]), *graph.shapes(update.positions)
    return {each for size in sizes for each in size.unknowns}


def _is_alone(graph: Rewriter, update: _Update) -> bool:
    """Whether nothing else needs the old content of the cache."""
    cache = update.put["self"]
    return len(graph.storage(cache).members) == 1 and graph.users[cache].keys() == {update.put, update.copy}


def _fuse(
    graph: Rewriter, call: Call, caches: list[_Heads], entries: list[_Heads], positions: Operand, keep: bool
) -> None:
    query, out = _unswapped(graph, _Heads(call["query"], 2), call), _Heads(call.result, 2)
    after = graph.sole_user(call.result) if graph.is_temporary(call.result) else None
    if isinstance(after, Call) and _is_swap(after) and graph.is_temporary(after.result):
        out = _Heads(after.result, 1)
        graph.replace(after)
    key, value = entries or [_Heads(None, 2)] * 2
    arguments = {name: call[name] for name in ("mask", "scale", "fill", "safe")}
    dims = [query.dim, key.dim, value.dim, caches[0].dim, out.dim]
    operands = query.tensor, key.tensor, value.tensor, *(cache.tensor for cache in caches), positions
    graph.replace(call, new_call(_CACHED, *operands, dims, **arguments, keep=keep, out=out.tensor))

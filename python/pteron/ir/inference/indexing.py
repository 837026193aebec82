"""Operators that read or write the elements that an index or a mask names."""

from ..sizes import Dim, bound, may_equal, unknown
from .arguments import Arguments, Dims, Type, broadcast, may_match, require
from .elementwise import broadcast_of
from .making import count_of
from .promotion import BOOL, FLOAT32, INT32, INT64, UINT8
from .rules import rule

_SUM, _MEAN, _MAX = range(3)  # the modes of an embedding bag


def indices(a: Arguments, name: str, *ranks: int) -> Type:
    x = a.tensor(name, *ranks)
    require(x.dtype in (INT32, INT64), name, f"is {x.dtype}, but must be int32 or int64")
    return x


@rule("aten::index")
def _index(a: Arguments) -> Type:
    """The indexed dimensions give way to the indices' shape: in their place if they are adjacent, and else in front."""
    x = a.tensor("self")
    picked: Dims = ()
    kept: list[Dim] = []
    places, dim = [], 0
    for index in a["indices"]:
        is_mask = index is not None and index.dtype in (BOOL, UINT8)
        span = index.rank if is_mask else 1
        require(dim + span <= x.rank, "indices", f"are too many for {x.rank} dimensions")
        if index is None:
            kept.append(x.shape[dim])
        else:
            require(not is_mask or may_match(index.shape, x.shape[dim : dim + span]), "indices", "has a misfit mask")
            picked = broadcast(picked, (unknown(bound(index.count)),) if is_mask else index.shape, "indices")
            places.append(len(kept))
        dim += span
    require(places, "indices", "must hold a tensor")
    place = places[0] if places[0] == places[-1] else 0
    return Type(x.dtype, (*kept[:place], *picked, *kept[place:], *x.shape[dim:]))


@rule("aten::index_put", "aten::index_put_")
def _index_put(a: Arguments) -> Type:
    shape = _index(a).shape
    if not may_equal(a["values"].count, 1):
        a.expect_broadcast("values", shape)
    return a.tensor("self")


@rule("aten::index_select")
def _index_select(a: Arguments) -> Type:
    x, index = a.tensor("self"), indices(a, "index", 0, 1)
    dim = a.dim(x.rank)
    return x.resized(dim, index.count) if x.rank else x


@rule("aten::gather")
def _gather(a: Arguments) -> Type:
    x = a.tensor("self")
    a.dim(x.rank)
    return Type(x.dtype, a["index"].shape)


@rule("indexing")
def _scatter(a: Arguments) -> Type:
    """It gives `self` with some elements changed."""
    x = a.tensor("self")
    a.dims(x.rank)
    a.expect("src", x.dtype)
    a.expect("source", x.dtype)
    return x


@rule("aten::masked_scatter")
def _masked_scatter(a: Arguments) -> Type:
    a.expect("mask", BOOL)
    return Type(_scatter(a).dtype, broadcast_of(a, "self", "mask"))


@rule("aten::masked_select")
def _masked_select(a: Arguments) -> Type:
    whole = _masked_scatter(a)
    return Type(whole.dtype, (unknown(bound(whole.count)),))


@rule("aten::nonzero", "aten::nonzero_static")
def _nonzero(a: Arguments) -> Type:
    x = a.tensor("self")
    return Type(INT64, (count_of(a, "size") if "size" in a.operands else unknown(bound(x.count)), x.rank))


@rule("aten::repeat_interleave")
def _repeat_interleave(a: Arguments) -> Type:
    """With no repeats the result is empty, whatever `output_size` says."""
    repeats, total = indices(a, "repeats", 1), a.size("output_size")
    if total is not None and isinstance(repeats.count, int):
        return Type(repeats.dtype, (count_of(a, "output_size") if repeats.count else 0,))
    return Type(repeats.dtype, (unknown() if total is None else unknown(bound(total)),))


@rule("aten::embedding")
def _embedding(a: Arguments) -> Type:
    weight = a.tensor("weight", 2)
    return Type(weight.dtype, (*indices(a, "indices").shape, weight.shape[1]))


@rule("aten::embedding_dense_backward")
def _embedding_backward(a: Arguments) -> Type:
    gradient = a.tensor("grad_output", least=1)
    a.expect("indices", shape=gradient.shape[:-1])
    return Type(gradient.dtype, (count_of(a, "num_weights"), gradient.shape[-1]))


@rule("aten::_embedding_bag_forward_only")
def _embedding_bag(a: Arguments) -> tuple[Type, ...]:
    """The bags, then each index's bag, each bag's size, and the rows of the maxima."""
    weight, rows, offsets = a.tensor("weight", 2), indices(a, "indices", 1), indices(a, "offsets", 1)
    require(a["mode"] in (_SUM, _MEAN, _MAX), "mode", "must be 0 (sum), 1 (mean) or 2 (max)")
    bags = (offsets.count + (-1 if a["include_last_offset"] else 0), weight.shape[1])
    require(bound(bags[0]) >= 0, "offsets", "must hold the last offset")
    has_no_owners = a["mode"] == _SUM and a["padding_idx"] < 0 and weight.dtype in (FLOAT32, "float16")
    owners = Type(offsets.dtype, (0,) if has_no_owners else rows.shape)
    return Type(weight.dtype, bags), owners, offsets, Type(offsets.dtype, bags if a["mode"] == _MAX else bags[:1])

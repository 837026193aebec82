"""Operators that reshape, cut, join and pad tensors."""

from functools import reduce

from ..sizes import Dim, Size, bound, derive, may_equal, unknown
from ..windows import Window
from .arguments import Arguments, Dims, Type, UndecidedError, may_match, product, require
from .making import count_of
from .promotion import INT8, promote
from .rules import rule

_MOST_PARTS = 2**16  # of a split


@rule("aten::view_copy", "executorch_prim::et_view")
def _reshape(a: Arguments) -> Type:
    x, sizes = a.tensor("self"), a.size("size")
    given = [size for size in sizes if size != -1]
    require(len(sizes) - len(given) <= 1 and min(map(bound, given), default=0) >= 0, "size", "is no shape")
    if len(given) < len(sizes):
        require(product(given) != 0, "size", "has both a 0 and a -1")
        sizes[sizes.index(-1)] = x.count // product(given)
    require(may_equal(product(sizes), x.count), "size", f"does not fit {x.count} elements")
    return Type(x.dtype, tuple(sizes))


@rule("aten::view_copy.dtype_out")
def _reinterpret(a: Arguments) -> Type:
    """The last dimension makes up for another width."""
    x = a.tensor("self")
    dtype = a.dtype(x.dtype)
    if dtype.itemsize == x.dtype.itemsize:
        return Type(dtype, x.shape)
    size = a.tensor("self", least=1).shape[-1] * x.dtype.itemsize
    is_whole = not isinstance(size, int) or size % dtype.itemsize == 0
    require(is_whole, "self", "has a last dimension that is no whole number of the new elements")
    return Type(dtype, (*x.shape[:-1], size // dtype.itemsize))


@rule("aten::squeeze_copy")
def _squeeze(a: Arguments) -> Type:
    """The rank is the same in every run, so a size that can exceed 1 is taken to stay."""
    x = a.tensor("self")
    dims = a.dims(x.rank)
    kept = [size for dim, size in enumerate(x.shape) if dim not in dims or bound(size) != 1]
    if len(kept) < x.rank and sum(isinstance(x.shape[dim], Size) for dim in dims) > 1:  # another may have gone
        kept = [unknown(max(map(bound, x.shape))) if isinstance(size, Size) else size for size in kept]
    return Type(x.dtype, tuple(kept))


@rule("aten::unsqueeze_copy")
def _unsqueeze(a: Arguments) -> Type:
    x = a.tensor("self")
    return _with_dimension(x, a.dim(x.rank + 1), 1)


def _with_dimension(x: Type, dim: int, size: Dim) -> Type:
    return Type(x.dtype, (*x.shape[:dim], size, *x.shape[dim:]))


@rule("aten::expand_copy")
def _expand(a: Arguments) -> Type:
    x, sizes = a.tensor("self"), a.size("size")
    require(len(sizes) >= x.rank, "size", "has fewer dimensions than self")
    for dim in range(-x.rank, 0):
        sizes[dim] = x.shape[dim] if sizes[dim] == -1 else sizes[dim]
    require(min(map(bound, sizes), default=0) >= 0, "size", "has a negative size")
    a.expect_broadcast("self", tuple(sizes))
    return Type(x.dtype, tuple(sizes))


@rule("aten::as_strided_copy")
def _strided(a: Arguments) -> Type:
    require(len(a.operands["stride"]) == len(a.operands["size"]), "stride", "must have as many items as size")
    return Type(a["self"].dtype, a.shape("size"))


@rule("aten::permute_copy", "cortex_m::transpose")
def _permute(a: Arguments) -> Type:
    x, name = a.tensor(a.first), a.operator.inputs[1].name
    dims = a.dims(x.rank, name)
    require(len(dims) == x.rank, name, f"must have {x.rank} items")
    return Type(x.dtype, tuple(x.shape[dim] for dim in dims))


@rule("aten::transpose_copy")
def _transpose(a: Arguments) -> Type:
    x = a.tensor("self")
    one, other = a.dim(x.rank, "dim0"), a.dim(x.rank, "dim1")
    return x.resized(one, x.shape[other]).resized(other, x.shape[one]) if x.rank else x


@rule("aten::t_copy")
def _transpose_matrix(a: Arguments) -> Type:
    x = a.tensor("self", 0, 1, 2)
    return Type(x.dtype, x.shape[::-1])


def _along(a: Arguments) -> tuple[Type, int]:
    x = a.tensor("self", least=1)
    return x, a.dim(x.rank)


@rule("aten::select_copy")
def _select(a: Arguments) -> Type:
    x, dim = _along(a)
    index, most = a.size("index"), bound(x.shape[dim])
    require(isinstance(index, Size) or -most <= index < most, "index", f"is {index}, but the size is {x.shape[dim]}")
    return x.resized(dim)


def _slice_length(size: int, start: int | None, end: int | None, step: int) -> int:
    return len(range(min(size, 2**62))[start:end:step])


@rule("aten::slice_copy")
def _slice(a: Arguments) -> Type:
    x, dim = _along(a)
    size, start, end, step = x.shape[dim], a.size("start") or 0, a.size("end"), a.positive("step")
    if end == size or (isinstance(end, int) and end >= 2**31):
        end = None
    if (start, end, step) == (0, None, 1):
        return x
    # It is longest where the dimension is, unless it starts at a place that moves with the end.
    last = None if end is None else bound(end)
    most = _slice_length(bound(size), max(start, 0) if isinstance(start, int) else 0, last, step)
    if isinstance(start, int) and start < 0:
        most = min(most, _slice_length(-start, 0, None, step))
    if all(not isinstance(number, Size) for number in (size, start, end)):
        return x.resized(dim, _slice_length(bound(size), start, end, step))
    return x.resized(dim, derive(_slice_length, size, start, end, step, most=most))


@rule("aten::narrow_copy")
def _narrow(a: Arguments) -> Type:
    x, dim = _along(a)
    length = count_of(a, "length")
    require(isinstance(length, Size) or length <= bound(x.shape[dim]), "length", f"is more than {x.shape[dim]}")
    return x.resized(dim, length)


def _diagonal_length(rows: int, columns: int, offset: int) -> int:
    return max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)


@rule("aten::diagonal_copy")
def _diagonal(a: Arguments) -> Type:
    x = a.tensor("self", least=2)
    one, other = a.dim(x.rank, "dim1"), a.dim(x.rank, "dim2")
    require(one != other, "dim2", "must differ from dim1")
    rest = x.resized(max(one, other)).resized(min(one, other))
    return Type(x.dtype, (*rest.shape, derive(_diagonal_length, x.shape[one], x.shape[other], a["offset"])))


@rule("aten::select_scatter", "aten::slice_scatter", "aten::diagonal_scatter")
def _write_part(a: Arguments) -> Type:
    part = _select if "index" in a.operands else _slice if "step" in a.operands else _diagonal
    a.expect("src", shape=part(a).shape)
    return a.tensor("self")


@rule("aten::unfold_copy")
def _unfold(a: Arguments) -> Type:
    x, size, step = a.tensor("self"), a["size"], a.positive("step")
    dim = a.dim(x.rank, "dimension")
    length = x.shape[dim] if x.rank else 1
    require(0 <= size <= bound(length), "size", f"must be from 0 to {bound(length)}")
    counts = x.resized(dim, Window(size, step).outputs(length)).shape if x.rank else ()
    return Type(x.dtype, (*counts, size))


def _parts(a: Arguments) -> list[Type]:
    """The tensors to join, in the dtype of the result."""
    require(a["tensors"], "tensors", "is empty")
    dtype = reduce(promote, (x.dtype for x in a["tensors"]))
    return [Type(dtype, x.shape) for x in a["tensors"]]


@rule("aten::cat")
def _cat(a: Arguments) -> Type:
    """A tensor of shape [0] joins with any other."""
    parts = _parts(a)
    rank = max(x.rank for x in parts)
    require(all(x.rank for x in parts), "tensors", "has a 0-D tensor")
    filled = [x for x in parts if x.shape != (0,) and (x.rank == rank or not may_match(x.shape, [0]))]
    if not filled or (a["dim"] not in (0, -1) and all(may_match(x.shape, [0]) for x in parts)):
        return Type(parts[0].dtype, (0,))
    first, dim = filled[0], a.dim(rank)
    fits = all(x.rank == rank and may_match(x.resized(dim).shape, first.resized(dim).shape) for x in filled)
    require(fits, "tensors", f"differ in shape outside dimension {dim}")
    return first.resized(dim, sum(x.shape[dim] for x in filled))


@rule("aten::stack")
def _stack(a: Arguments) -> Type:
    first, *rest = _parts(a)
    require(all(may_match(x.shape, first.shape) for x in rest), "tensors", "differ in shape")
    return _with_dimension(first, a.dim(first.rank + 1), 1 + len(rest))


@rule("aten::split_with_sizes_copy")
def _split_with_sizes(a: Arguments) -> list[Type]:
    (x, dim), sizes = _along(a), a.shape("split_sizes")
    require(may_equal(sum(sizes), x.shape[dim]), "split_sizes", f"must add up to {x.shape[dim]}")
    return [x.resized(dim, size) for size in sizes]


def _count_parts(a: Arguments, count: Dim) -> int:
    """Where only a run can tell how many parts there are, the call's list of outputs settles it."""
    outputs = a.operands.get("out")
    settled = len(outputs) if isinstance(count, Size) and outputs is not None else bound(count)
    require(settled <= _MOST_PARTS, "out", f"would have more than {_MOST_PARTS} tensors")
    return settled


@rule("aten::split_copy")
def _split(a: Arguments) -> list[Type]:
    x, dim = _along(a)
    size, length = x.shape[dim], a["split_size"]
    if bound(size) <= length or (length == 0 and may_equal(size, 0)):
        return [x]
    whole = max(_count_parts(a, (size + (length - 1)) // a.positive("split_size")) - 1, 0)
    return [x.resized(dim, length)] * whole + [x.resized(dim, size + -whole * length)]


@rule("aten::unbind_copy")
def _unbind(a: Arguments) -> list[Type]:
    x, dim = _along(a)
    return [x.resized(dim)] * _count_parts(a, x.shape[dim])


@rule("aten::flip")
def _flip(a: Arguments) -> Type:
    x = a.tensor("self")
    a.dims(x.rank, "dims")
    return x


@rule("aten::roll")
def _roll(a: Arguments) -> Type:
    fits = len(a.operands["shifts"]) == max(len(a.operands["dims"]), 1)
    require(fits, "shifts", "must have one item for each of dims")
    return a.tensor("self")


@rule("aten::tril")
def _tril(a: Arguments) -> Type:
    return a.tensor("self", least=2)


@rule("aten::repeat")
def _repeat(a: Arguments) -> Type:
    x, repeats = a.tensor("self"), a.shape("repeats")
    require(len(repeats) >= x.rank, "repeats", "has fewer items than self has dimensions")
    sizes = (1,) * (len(repeats) - x.rank) + x.shape
    return Type(x.dtype, tuple(size * count for size, count in zip(sizes, repeats, strict=True)))


def divided(size: Dim, divisor: int, argument: str) -> Dim:
    require(isinstance(size, Size) or size % divisor == 0, argument, f"has a size of {size}, no multiple of {divisor}")
    return size // divisor


@rule("aten::pixel_shuffle")
def _shuffle(a: Arguments) -> Type:
    x, factor = a.tensor("self", least=3), a.positive("upscale_factor")
    *batch, channels, height, width = x.shape
    return Type(x.dtype, (*batch, divided(channels, factor**2, "self"), height * factor, width * factor))


@rule("aten::pixel_unshuffle")
def _unshuffle(a: Arguments) -> Type:
    x, factor = a.tensor("self", least=3), a.positive("downscale_factor")
    sides = [divided(size, factor, "self") for size in x.shape[-2:]]
    return Type(x.dtype, (*x.shape[:-3], x.shape[-3] * factor**2, *sides))


def _padded(x: Type, before: Dims, after: Dims, argument: str) -> Type:
    """The amounts are for the last dimensions. A negative one crops."""
    kept = x.rank - len(before)
    sizes = [size + (first + last) for size, first, last in zip(x.shape[kept:], before, after, strict=True)]
    require(min(map(bound, sizes), default=0) >= 0, argument, "crops more than there is")
    return Type(x.dtype, (*x.shape[:kept], *sizes))


@rule("padding")
def _pad(a: Arguments) -> Type:
    """The list has the amounts before and after each dimension, the last one first."""
    x, argument = a.tensor("self"), a.operator.inputs[1]
    amounts = a.size(argument.name)
    fits = len(amounts) % 2 == 0 and len(amounts) <= 2 * x.rank and argument.length in (0, len(amounts))
    require(fits, argument.name, "must have two items for each padded dimension")
    return _padded(x, amounts[-2::-2], amounts[::-2], argument.name)


@rule("cortex_m::pad")
def _pad_in_memory_order(a: Arguments) -> Type:
    """As the exporter has it, an image whose two layouts are the same counts as NHWC."""
    x, before, after = a.tensor("input", 1, 2, 3, 4, dtype=INT8), a.size("pre_pad"), a.size("post_pad")
    require(len(before) == len(after) == 4, "pre_pad", "and post_pad must have 4 items")
    places = list(range(4 - x.rank, 4))
    if x.rank == 4:
        if a.operands["input"].order == (0, 2, 3, 1) or x.shape[1] == 1 or x.shape[2:] == (1, 1):
            places = [0, 3, 1, 2]
        elif any(isinstance(size, Size) for size in x.shape[1:]):
            raise UndecidedError("input", "has a layout that depends on its sizes")
    return _padded(x, tuple(before[at] for at in places), tuple(after[at] for at in places), "pre_pad")

"""Operators that make a number, or make a tensor from numbers."""

import math
import operator

from ...dtypes import kind
from ..graph import Operand, Symbol
from ..sizes import Dim, bound, unknown
from .arguments import Arguments, Scalar, Type, require
from .promotion import FLOAT32, INT64, common_dtype, number_kind
from .rules import rule


@rule("aten::sym_size")
def _size(a: Arguments) -> Scalar:
    x = a.tensor("self", least=1)
    return Scalar(int, x.shape[a.dim(x.rank)])


@rule("aten::sym_numel")
def _numel(a: Arguments) -> Scalar:
    return Scalar(int, a["self"].count)


@rule("aten::_local_scalar_dense")
def _item(a: Arguments) -> Scalar:
    return Scalar({"bool": bool, "integer": int}.get(kind(a["self"].dtype), float))


@rule("primitive")
def _number(a: Arguments) -> Scalar:
    """Unless the manifest names the kind of the result, it is a float if any operand is."""
    stated = {"bool": bool, "index": int, "floating": float}.get(a.operator.flags.get("result", ""))
    kinds = [number_kind(a.operands[argument.name]) for argument in a.operator.inputs]
    return Scalar(stated or (float if float in kinds else int))


def _is_size(a: Arguments, number: Operand) -> bool:
    return number in a.known.sizes if isinstance(number, Symbol) else type(number) is int and number >= 0


@rule("executorch_prim::add", "executorch_prim::mul", "executorch_prim::floordiv")
def _size_arithmetic(a: Arguments) -> Scalar:
    """These give a size when they are given sizes."""
    if not (_is_size(a, a.operands["a"]) and _is_size(a, a.operands["b"]) and a.size("b") != 0):
        return _number(a)
    function = getattr(operator, a.operator.name.partition("::")[2].partition(".")[0])
    size = function(a.size("a"), a.size("b"))
    return Scalar(int, None if isinstance(size, int) and size >= 2**31 else size)


@rule("executorch_prim::et_copy_index")
def _append(a: Arguments) -> Type:
    return a.tensor("self", a["item"].rank + 1, dtype=a["item"].dtype)


@rule("creation", "random")
def _sized(a: Arguments) -> Type:
    """It has the shape that `size` gives, or else no dimensions."""
    dtype = common_dtype([a.operands["fill_value"]]) if "fill_value" in a.operands else FLOAT32
    return Type(dtype, a.shape("size") if "size" in a.operands else ())


@rule("aten::randperm")
def _permutation(a: Arguments) -> Type:
    return Type(INT64, (count_of(a, "n"),))


def count_of(a: Arguments, name: str) -> Dim:
    """A number of elements."""
    size: Dim = a.size(name)
    require(bound(size) >= 0, name, "must not be negative")
    return size


@rule("aten::arange")
def _arange(a: Arguments) -> Type:
    numbers = [a.operands.get("start", 0), a.operands["end"], a.operands.get("step", 1)]
    is_whole = float not in map(number_kind, numbers)
    dtype = INT64 if is_whole else FLOAT32
    start, end, step = map(a.known.size, numbers)
    if not all(isinstance(number, int | float) for number in (start, end, step)):
        is_plain = is_whole and isinstance(start, int) and isinstance(step, int) and step > 0
        return Type(dtype, ((end + (step - 1 - start)) // step if is_plain else unknown(),))
    require(math.isfinite(start) and math.isfinite(end) and math.isfinite(step), "end", "must be finite")
    # Only for int64 does PyTorch drop the fractions before it counts.
    if is_whole or a.out_dtype == INT64:
        require(int(step), "step", "must not be zero")
        count = -((int(start) - int(end)) // int(step))
    else:
        require(step, "step", "must not be zero")
        count = (end - start) / step
    require(0 <= count < 2**31, "end", "cannot be reached from start in fewer than 2^31 steps")
    return Type(dtype, (math.ceil(count),))


@rule("aten::fft_fftfreq")
def _frequencies(a: Arguments) -> Type:
    return Type(FLOAT32, (count_of(a, "n"),))


@rule("aten::fft_rfftfreq")
def _one_sided_frequencies(a: Arguments) -> Type:
    return Type(FLOAT32, (count_of(a, "n") // 2 + 1,))


@rule("aten::tril_indices", "aten::triu_indices")
def _triangle(a: Arguments) -> Type:
    rows, columns = count_of(a, "row"), count_of(a, "col")
    if not (isinstance(rows, int) and isinstance(columns, int)) or a.is_symbolic("offset"):
        return Type(INT64, (2, unknown(bound(rows * columns))))
    if a.operator.name == "aten::triu_indices.out":
        return Type(INT64, (2, rows * columns - _below(rows, columns, a["offset"] - 1)))
    return Type(INT64, (2, _below(rows, columns, a["offset"])))


def _below(rows: int, columns: int, offset: int) -> int:
    """How many elements of a matrix lie on or below a diagonal: a triangle, less the parts that hang over."""

    def triangle(side: int) -> int:
        return max(side, 0) * (side + 1) // 2

    side = rows + offset
    return triangle(side) - triangle(offset) - triangle(side - columns) + triangle(offset - columns)

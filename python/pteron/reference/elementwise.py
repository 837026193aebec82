"""What the elementwise references share: broadcasting, promotion, and the check of the common dtype."""

from ..dtypes import KINDS, Array, DType, Number, kind
from .checks import broadcast_shape
from .promotion import FLOAT32, cast, floating, level, result_type, widen
from .registry import require

Operand = Array | Number

REAL = ("bool", "integer", "floating")
NUMERIC = ("integer", "floating", "complex")
ORDERED = ("integer", "floating")
INEXACT = ("floating", "complex")
FLOATING = ("floating",)


def common_dtype(kinds: tuple[str, ...], /, **operands: Operand) -> DType:
    """The dtype that the operands promote to, which must be of one of these kinds. They must also broadcast."""
    broadcast_shape(**operands)
    dtype = result_type(*operands.values())
    culprit = max(operands, key=lambda name: level(result_type(operands[name])))
    require(kind(dtype) in kinds, culprit, f"promotes to {dtype}, which this operator does not take")
    return dtype


def rounded(value: Operand, dtype: DType) -> Array:
    """The values that a cast to `dtype` leaves, in the widest type of its kind."""
    return widen(cast(value, dtype))


def promoted(kinds: tuple[str, ...] = KINDS, /, **operands: Operand) -> tuple[DType, list[Array]]:
    """The common dtype, and the operands rounded to it."""
    dtype = common_dtype(kinds, **operands)
    return dtype, [rounded(operand, dtype) for operand in operands.values()]


def floated(kinds: tuple[str, ...] = REAL, /, **operands: Operand) -> tuple[DType, list[Array]]:
    """The same for a function such as sin, where bool and integers give float32."""
    dtype = floating(common_dtype(kinds, **operands))
    return dtype, [rounded(operand, dtype) for operand in operands.values()]


def working(dtype: DType) -> DType:
    """The dtype that PyTorch keeps intermediate values in: float32 for 16-bit floats."""
    return FLOAT32 if kind(dtype) == "floating" and dtype.itemsize == 2 else dtype

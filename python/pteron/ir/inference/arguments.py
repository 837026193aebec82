"""A call's arguments as a rule sees them, and the checks that rules share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ...dtypes import BY_CODE, DType
from ...errors import ArgumentError
from ...manifest import OPERATORS
from ..graph import Call, Operand, Symbol, Tensor, values_in
from ..sizes import Dim, Size, bound, may_equal, stretched, unknown

Dims = tuple[Dim, ...]


class UndecidedError(ArgumentError):
    """The types of the results depend on a number that only a run can tell. The call may well be sound."""


@dataclass(slots=True)
class Type:
    """Of a tensor."""

    dtype: DType
    shape: Dims

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def count(self) -> Dim:
        return product(self.shape)

    def resized(self, dim: int, *sizes: Dim) -> "Type":
        """With these sizes in the place of one dimension."""
        return Type(self.dtype, (*self.shape[:dim], *sizes, *self.shape[dim + 1 :]))


@dataclass(slots=True)
class Scalar:
    """The type of a symbol. It has a `size` only if it is a whole number that is never negative."""

    kind: type
    size: "Dim | None" = None


@dataclass
class Known:
    """The shapes of some dynamic tensors, and the symbols that hold sizes."""

    shapes: dict[Tensor, Dims] = field(default_factory=dict)
    sizes: dict[Symbol, Dim] = field(default_factory=dict)

    def shape(self, tensor: Tensor) -> Dims:
        if not tensor.dynamic:
            return tensor.shape
        return self.shapes.get(tensor) or tuple(map(unknown, tensor.shape))

    def size(self, number: Operand) -> Any:
        """Any other symbol may be -1, which has its own meaning in each list. So no two uses of it are equal."""
        if not isinstance(number, Symbol):
            return number
        return self.sizes[number] if number in self.sizes else unknown()


class Arguments:
    """`a["self"]` is the Type of a tensor, or a number that is known now, or a list of those."""

    def __init__(self, call: Call, known: Known) -> None:
        self.operator, self.known = OPERATORS[call.op], known
        self.operands = {argument.name: x for argument, x in zip(self.operator.arguments, call.args, strict=False)}
        self.first = self.operator.arguments[0].name
        self.out_dtype: DType | None = None  # the caller's choice, if the operator leaves one
        self._types: dict[Tensor, Type] = {}

    def __getitem__(self, name: str) -> Any:
        return self._resolve(self.operands[name], name)

    def _resolve(self, operand: Operand, name: str) -> Any:
        if isinstance(operand, Tensor):
            if operand not in self._types:
                self._types[operand] = Type(operand.dtype, self.known.shape(operand))
            return self._types[operand]
        if isinstance(operand, list):
            return [self._resolve(item, name) for item in operand]
        if isinstance(number := self.known.size(operand), Size):
            raise UndecidedError(name, "is not known until the method runs")
        return number

    def get(self, name: str, default: Any = None) -> Any:
        """An argument that only some of a rule's operators have, or that may be None."""
        return default if self.operands.get(name) is None else self[name]

    def size(self, name: str) -> Any:
        """A number or a list of numbers, where those that only a run can tell are sizes."""
        operand = self.operands[name]
        return list(map(self.known.size, operand)) if isinstance(operand, list) else self.known.size(operand)

    def is_symbolic(self, name: str) -> bool:
        return any(isinstance(value, Symbol) for value in values_in(self.operands[name]))

    def shape(self, name: str) -> Dims:
        """A list of sizes."""
        sizes = tuple(self.size(name))
        require(all(bound(size) >= 0 for size in sizes), name, "has a negative size")
        return sizes

    def tensor(self, name: str, *ranks: int, least: int = 0, dtype: DType | None = None) -> Type:
        """A tensor that has one of these ranks, or at least so many dimensions."""
        x: Type = self[name]
        if x.rank < least or (ranks and x.rank not in ranks):
            wanted = " or ".join(map(str, ranks)) or f"at least {least}"
            raise ArgumentError(name, f"has {x.rank} dimensions, but must have {wanted}")
        self.expect(name, dtype)
        return x

    def expect(self, name: str, dtype: DType | None = None, shape: Sequence[Dim] | None = None) -> None:
        """Check a tensor, if the call has it."""
        if (x := self.get(name)) is None:
            return
        if dtype is not None and x.dtype != dtype:
            raise ArgumentError(name, f"is {x.dtype}, but must be {dtype}")
        if shape is not None and not may_match(x.shape, shape):
            raise ArgumentError(name, f"has shape {list(x.shape)}, but must have {list(shape)}")

    def expect_broadcast(self, name: str, shape: Dims) -> None:
        """Check that a tensor, if the call has it, broadcasts to a shape."""
        if (x := self.get(name)) is not None:
            pairs = zip(x.shape[::-1], shape[::-1], strict=False)
            fits = x.rank <= len(shape) and all(may_equal(size, 1) or may_equal(size, goal) for size, goal in pairs)
            require(fits, name, f"has shape {list(x.shape)}, which does not broadcast to {list(shape)}")

    def dim(self, rank: int, name: str = "dim") -> int:
        return wrap_dim(self[name], rank, name)

    def dims(self, rank: int, name: str = "dim") -> list[int]:
        """One dimension, several or none, each as a number from 0."""
        given = self.get(name, [])
        dims = [wrap_dim(dim, rank, name) for dim in (given if isinstance(given, list) else [given])]
        require(len(set(dims)) == len(dims), name, "names a dimension twice")
        return dims

    def positive(self, name: str) -> int:
        number: int = self[name]
        require(number > 0, name, f"is {number}, but must be positive")
        return number

    def dtype(self, default: DType, name: str = "dtype") -> DType:
        """What a ScalarType asks for."""
        code = self.get(name)
        require(code is None or code in BY_CODE, name, f"is not a known dtype: {code}")
        return default if code is None else BY_CODE[code]


def require(condition: object, argument: str, problem: str) -> None:
    if not condition:
        raise ArgumentError(argument, problem)


def product(sizes: Sequence[Any]) -> Dim:
    total: Dim = math.prod(sizes)
    return total


def may_match(one: Sequence[Dim], other: Sequence[Dim]) -> bool:
    return len(one) == len(other) and all(map(may_equal, one, other))


def wrap_dim(dim: int, rank: int, argument: str) -> int:
    """A dimension as a number from 0. A 0-D tensor takes 0 and -1."""
    count = max(rank, 1)
    require(-count <= dim < count, argument, f"is {dim}, which is out of range for {rank} dimensions")
    return dim % count


def broadcast(one: Dims, other: Dims, argument: str) -> Dims:
    """The shape that two shapes broadcast to. `argument` has the second."""
    if one in ((), other):
        return other
    sizes: list[Dim] = []
    for size, partner in zip_longest(one[::-1], other[::-1], fillvalue=1):
        if size in (1, partner) or partner == 1:
            sizes.append(partner if size == 1 else size)
        elif isinstance(size, int) and isinstance(partner, int):
            raise ArgumentError(argument, f"has shape {list(other)}, which does not broadcast with {list(one)}")
        elif isinstance(size, int) or isinstance(partner, int):
            sizes.append(size if isinstance(size, int) else partner)
        else:
            sizes.append(stretched(size, partner))
    return tuple(reversed(sizes))

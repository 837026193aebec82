"""A program as passes, the planner and the reference see it: values and nodes, with no bytes or indices.

Values are compared by identity. What the file leaves implicit is explicit here: a static view is a
`View` node, and state has `state=True`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .dtypes import Array, DType, Number
from .manifest import OPERATORS


class Place(NamedTuple):
    """Where the memory plan puts a tensor."""

    memory: int
    offset: int


@dataclass(eq=False)
class Tensor:
    dtype: DType
    shape: tuple[int, ...]  # upper bounds, when dynamic
    order: tuple[int, ...] = ()  # dimensions from outermost to innermost in memory; row-major if left out
    dynamic: bool = False
    data: Array | None = None  # a constant's value or a state's first value, indexed in logical order
    state: bool = False  # keeps its value between calls, as trainable weights do; zero at first if it has no data
    place: Place | None = None  # None for constants, placeholders, and memory that the caller supplies
    name: str = ""
    external: bool = False  # its data is kept in a .ptd, under `name`

    def __post_init__(self) -> None:
        self.order = self.order or tuple(range(len(self.shape)))

    @property
    def constant(self) -> bool:
        return (self.data is not None or self.external) and not self.state

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype.itemsize)


@dataclass(eq=False)
class Symbol:
    """A number that is set while the method runs: a size, a loop counter, a scalar input."""

    initial: Number = 0


Value = Tensor | Symbol

# A Value, a Python constant (None, bool, int, float, str), or a list of those.
Operand = Any


def values_in(operand: Operand) -> Iterator[Value]:
    if isinstance(operand, list):
        for item in operand:
            yield from values_in(item)
    elif isinstance(operand, Tensor | Symbol):
        yield operand


class Frame(NamedTuple):
    """A line of the model's source."""

    file: str
    line: int
    function: str
    source: str


@dataclass(eq=False)
class Call:
    """A kernel call. `args` follows the manifest, outputs included; an output that is masked off is None.

    For an operator that the manifest does not have, `args` is what the file lists.
    """

    op: str
    args: list[Operand]
    trace: tuple[Frame, ...] = ()

    def __getitem__(self, name: str) -> Operand:
        return self.args[OPERATORS[self.op].position(name)]

    def __setitem__(self, name: str, operand: Operand) -> None:
        self.args[OPERATORS[self.op].position(name)] = operand


@dataclass(eq=False)
class View:
    """`result` is the bytes of `source` from `offset` on, under another shape. It is no instruction."""

    source: Tensor
    result: Tensor
    offset: int = 0


@dataclass(eq=False)
class Move:
    source: Operand
    target: Value


@dataclass(eq=False)
class Label:
    """Where a jump lands. It is no instruction."""


@dataclass(eq=False)
class JumpIfFalse:
    condition: Operand
    target: Label


@dataclass(eq=False)
class DelegateCall:
    """A subgraph that another back end compiled. `args` has its inputs, then its outputs."""

    backend: str
    blob: bytes
    options: dict[str, bytes]
    args: list[Operand]
    trace: tuple[Frame, ...] = ()


Node = Call | View | Move | Label | JumpIfFalse | DelegateCall


@dataclass(eq=False)
class Method:
    name: str
    inputs: list[Operand]
    outputs: list[Operand]
    nodes: list[Node]
    memory: dict[int, int] = field(default_factory=dict)  # planned bytes by memory id
    containers: tuple[str, str] = ("", "")  # how PyTorch nested the inputs and the outputs


@dataclass(eq=False)
class Model:
    methods: dict[str, Method]
    named_data: dict[str, bytes] = field(default_factory=dict)

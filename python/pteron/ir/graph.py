"""A program as passes, the planner and the reference see it: values and nodes, with no bytes or indices.

Values are compared by identity. What the file leaves implicit is explicit here: a static view is a
`View` node, and state has `state=True`.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array, DType, Number
from ..manifest import OPERATORS, Operator
from .quantization import Quantization

SHARED_MEMORY = 2  # the memory id of state that several methods share


class Place(NamedTuple):
    """Where the memory plan puts a tensor."""

    memory: int
    offset: int


def strides_of(shape: tuple[int, ...], order: tuple[int, ...]) -> tuple[int, ...]:
    inner_dims = (order[order.index(dim) + 1 :] for dim in range(len(shape)))
    return tuple(math.prod(shape[dim] for dim in dims) for dims in inner_dims)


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
    shared: bool = False  # state that lies in the memory that all methods share
    supplied: bool = False  # an input or output whose memory the caller supplies, so that no plan places it
    quantization: Quantization | None = None  # what its integers stand for. A file says that in its calls instead.

    def __post_init__(self) -> None:
        self.order = self.order or tuple(range(len(self.shape)))

    @property
    def constant(self) -> bool:
        return (self.data is not None or self.external) and not self.state

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype.itemsize)

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements, at the upper bounds of its shape."""
        return strides_of(self.shape, self.order)

    @property
    def is_row_major(self) -> bool:
        return self.order == tuple(range(len(self.shape)))

    @property
    def lies_row_major(self) -> bool:
        """Whether its bytes do, wherever its dim order puts the dimensions of size 1."""
        long = [dim for dim in self.order if self.shape[dim] != 1]
        return long == sorted(long)

    @property
    def layout(self) -> tuple[DType, tuple[int, ...], tuple[int, ...], bool]:
        """What two tensors must have alike for one to take the place of the other."""
        return self.dtype, self.shape, self.order, self.dynamic

    def over(self, memory: Array, shape: tuple[int, ...] | None = None) -> Array:
        """The first bytes of `memory` as this tensor, indexed in logical order. Nothing is copied."""
        shape = self.shape if shape is None else shape
        items = memory[: math.prod(shape) * self.dtype.itemsize].view(self.dtype)
        inverse = sorted(range(len(shape)), key=self.order.__getitem__)
        return items.reshape([shape[dim] for dim in self.order]).transpose(inverse)

    def to_bytes(self) -> Array:
        """Its data as it lies in memory. This copies only data that is held in another order."""
        return np.ascontiguousarray(np.asarray(self.data, self.dtype).transpose(self.order)).reshape(-1).view(np.uint8)


@dataclass(eq=False)
class Symbol:
    """A number that is set while the method runs: a size, a loop counter, a scalar input."""

    initial: Number = 0


Value = Tensor | Symbol

# A Value, a Python constant (None, bool, int, float, str), or a list of those.
Operand = Any


def values_in(operand: Operand) -> list[Value]:
    """Every pass asks this very often, and a test of the exact type is several times as fast as `isinstance`."""
    found: list[Value] = []
    for item in operand if isinstance(operand, list) else (operand,):
        kind = type(item)
        if kind is Tensor or kind is Symbol:
            found.append(item)
        elif kind is not int and isinstance(item, list):
            found += values_in(item)
    return found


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

    @property
    def operator(self) -> Operator:
        return OPERATORS[self.op]

    def has(self, trait: str) -> bool:
        return OPERATORS[self.op].has(trait)

    @property
    def named(self) -> dict[str, Operand]:
        return {argument.name: operand for argument, operand in zip(self.operator.arguments, self.args, strict=True)}

    @property
    def inputs(self) -> list[Operand]:
        return self.args[: len(OPERATORS[self.op].inputs)]

    @property
    def result(self) -> Operand:
        """Its first output, or None if it only updates its inputs."""
        return self.args[len(self.operator.inputs)] if self.operator.outputs else None

    @property
    def is_fixed(self) -> bool:
        """Whether every number among its inputs is known before the method runs."""
        return Symbol not in map(type, values_in(self.inputs))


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
    blob: bytes | memoryview
    options: dict[str, bytes]
    args: list[Operand]
    trace: tuple[Frame, ...] = ()


@dataclass(eq=False)
class Free:
    """An instruction that older exporters put after the last use of a tensor. It changes no value."""

    value: Operand


Node = Call | View | Move | Label | JumpIfFalse | DelegateCall | Free

_OPERAND_FIELDS: dict[type, tuple[str, ...]] = {
    Call: ("args",),
    DelegateCall: ("args",),
    View: ("source", "result"),
    Move: ("source", "target"),
    JumpIfFalse: ("condition",),
    Free: ("value",),
    Label: (),
}


def operands(node: Node) -> list[Operand]:
    return [getattr(node, name) for name in _OPERAND_FIELDS[type(node)]]


def tensors_in(operand: Operand) -> list[Tensor]:
    return [value for value in values_in(operand) if type(value) is Tensor]


def map_operand(operand: Operand, change: Callable[[Value], Operand]) -> Operand:
    if isinstance(operand, list):
        mapped = [item if type(item) is int else map_operand(item, change) for item in operand]
        if type(operand) is list:
            return mapped
        alike = copy.copy(operand)  # the reader's lists know their kind
        alike[:] = mapped
        return alike
    return change(operand) if isinstance(operand, (Tensor, Symbol)) else operand


def map_node(node: Node, change: Callable[[Value], Operand]) -> Node:
    """A copy of the node with each of its values changed. A label stays itself, since jumps point at it."""
    if type(node) is Call:
        return Call(node.op, map_operand(node.args, change), node.trace)
    fields = {name: map_operand(getattr(node, name), change) for name in _OPERAND_FIELDS[type(node)]}
    return replace(node, **fields) if fields else node


def is_opaque(node: Node) -> bool:
    """Whether it is unknown what the node does to its arguments."""
    return isinstance(node, DelegateCall) or (isinstance(node, Call) and node.op not in OPERATORS)


def is_rebinding(node: Node) -> bool:
    """Whether the node points a value at another's memory while the method runs: a move or `et_view`."""
    if isinstance(node, Call):
        return node.op in OPERATORS and "view" in OPERATORS[node.op].flags
    return isinstance(node, Move)


def reads(node: Node) -> list[Value]:
    """The values that a node uses, those that it updates in place included."""
    if isinstance(node, Call) and (operator := OPERATORS.get(node.op)):
        return values_in(node.args[: len(operator.inputs)])
    if isinstance(node, (View, Move)):
        return values_in(node.source)
    if isinstance(node, Call | DelegateCall):
        results = set(writes(node))
        return [value for value in values_in(node.args) if value not in results]
    return [] if isinstance(node, Free) else values_in(operands(node))


def writes(node: Node) -> list[Value]:
    """The values that a node sets or updates. Of an opaque node, only the last argument is known to be one."""
    if isinstance(node, Call) and (operator := OPERATORS.get(node.op)):
        results = node.args[len(operator.inputs) :]
        if operator.masks:
            results = [
                x for x, is_wanted in zip_longest(results, operator.wanted(node.args), fillvalue=True) if is_wanted
            ]
        if operator.updated:
            results = [node.args[position] for position in operator.updated] + results
        return values_in(results)
    if isinstance(node, View):
        return [node.result]
    if isinstance(node, Call | DelegateCall):
        return values_in(node.args[-1:])
    return [node.target] if isinstance(node, Move) else []


@dataclass(eq=False)
class Method:
    name: str
    inputs: list[Operand]
    outputs: list[Operand]
    nodes: list[Node]
    memory: dict[int, int] = field(default_factory=dict)  # planned bytes by memory id
    containers: tuple[str, str] = ("", "")  # how PyTorch nested the inputs and the outputs

    def tensors(self) -> list[Tensor]:
        """Every tensor that the method names, once."""
        named = [node.args if type(node) is Call else operands(node) for node in self.nodes]
        return [x for x in dict.fromkeys(values_in([self.inputs, *named, self.outputs])) if type(x) is Tensor]

    def map_values(self, change: Callable[[Value], Operand]) -> "Method":
        """A copy of the method with each of its values changed."""
        inputs, outputs = map_operand([self.inputs, self.outputs], change)
        nodes = [map_node(node, change) for node in self.nodes]
        return replace(self, inputs=inputs, outputs=outputs, nodes=nodes, memory=dict(self.memory))


def is_straight(method: Method) -> bool:
    """Whether its calls are known and run once each, on tensors that never move."""
    return all(isinstance(node, (Call, View)) and not (is_opaque(node) or is_rebinding(node)) for node in method.nodes)


def is_tiled(method: Method) -> bool:
    """Whether it is straight, and has a tensor that gets its value only a part at a time, through views."""
    if not is_straight(method):
        return False
    written = {value for node in method.nodes if isinstance(node, Call) for value in writes(node)}
    views = [node for node in method.nodes if isinstance(node, View)]
    given = {*written, *values_in(method.inputs), *(view.result for view in views)}
    return any(view.result in written and view.source not in given and not view.source.state for view in views)


@dataclass(eq=False)
class Model:
    methods: dict[str, Method]
    named_data: dict[str, bytes | memoryview] = field(default_factory=dict)
    optimized: bool = False  # its file then carries Pteron's format version
    is_frugal: bool = False  # it was made for a small arena, so RAM is worth a few more instructions
    final: bool = False  # and this, that a host can run it as it is. The reader leaves it unset, since graphs change.
    was_delegated: bool = False  # some calls come from a delegate's blob, which does not say what weights they share

    def embed_external_data(self) -> None:
        """Make the tensors that were read from a .ptd the program's own."""
        for method in self.methods.values():
            for tensor in method.tensors():
                tensor.external &= tensor.data is None

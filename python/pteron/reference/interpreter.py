"""Run a graph in NumPy.

Each tensor has memory of its own, so the answer does not depend on the memory plan. That memory is as large as the
tensor's actual shape, and goes after the last instruction that names the tensor.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import CODES, Array
from ..errors import ArgumentError, Error, UnsupportedError
from ..ir.graph import (
    Call,
    DelegateCall,
    JumpIfFalse,
    Label,
    Method,
    Model,
    Move,
    Operand,
    Symbol,
    Tensor,
    View,
    is_rebinding,
    operands,
    tensors_in,
)
from ..manifest import OPERATORS
from .registry import MOST_ELEMENTS, evaluate, require

MAX_REPEATS = 2**17  # instructions that the loops of one run may go back over
_FREE_ELEMENTS = 2**22

# Gets the instruction's index, the call, and the new values of its written arguments. It may return other values.
Observer = Callable[[int, Call, list[Any]], Sequence[Any] | None]


class Interpreter:
    def __init__(self, model: Model, seed: int = 0) -> None:
        self.model, self._seed = model, seed % 2**64
        self._rng = np.random.default_rng(self._seed)
        self._states: dict[Tensor, Array] = {}

    def reset(self) -> None:
        """Put state back to its first values. Arrays from `state` stay live."""
        self._rng = np.random.default_rng(self._seed)
        for tensor, memory in self._states.items():
            memory[:] = _first_bytes(tensor)

    def state(self, tensor: Tensor) -> Array:
        """The live, writable array of a state tensor."""
        if not tensor.state:
            raise Error("that tensor is not state")
        return tensor.over(self._state_memory(tensor))

    def run(self, method_name: str, inputs: Sequence[Any], observer: Observer | None = None) -> list[Any]:
        """The method's outputs, as new arrays and Python values. The caller has checked the inputs."""
        method = self.model.methods[method_name]
        run = _Run(method, self._state_memory, self._rng, observer)
        try:
            for target, value in zip(method.inputs, inputs, strict=True):
                if isinstance(target, Tensor | Symbol):
                    run.store(target, value, "input")
            run.execute()
            return [_fresh(run.load(output)) for output in method.outputs]
        except MemoryError:
            raise Error(f"{method_name} needs more memory on the reference than this machine can give") from None

    def _state_memory(self, tensor: Tensor) -> Array:
        if tensor not in self._states:
            self._states[tensor] = _first_bytes(tensor).copy()
        return self._states[tensor]


def _fresh(value: Any) -> Any:
    if isinstance(value, list):
        return [_fresh(item) for item in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def _first_bytes(tensor: Tensor) -> Array:
    if tensor.data is not None:
        return tensor.to_bytes()
    if tensor.external:
        raise Error(f"{tensor.name!r} is kept in a data file (.ptd), but none was given")
    return np.zeros(tensor.nbytes, np.uint8)


def check_result(tensor: Tensor, array: Array, argument: str) -> None:
    """Refuse an array that the tensor cannot hold."""
    require(array.dtype == tensor.dtype, argument, f"is {tensor.dtype}, but must be {array.dtype}")
    _check_shape(tensor, array.shape, argument)


def _check_shape(tensor: Tensor, shape: tuple[int, ...], argument: str) -> None:
    if shape == tensor.shape:
        return
    require(tensor.dynamic, argument, f"has shape {list(tensor.shape)}, but must have {list(shape)}")
    has_room = len(shape) == len(tensor.shape) and math.prod(shape) <= math.prod(tensor.shape)
    require(has_room, argument, f"has room for shape {list(tensor.shape)}, but needs {list(shape)}")


def results_of(call: Call, inputs: list[Any], rng: np.random.Generator | None = None) -> list[Any]:
    """The new values of the call's written arguments, by the reference, from the values of its inputs."""
    outputs = tensors_in(call.args[len(inputs) :])
    for tensor in tensors_in(call.args):
        if tensor.dtype not in CODES:
            raise UnsupportedError(f"{call.op} has an argument of the unsupported dtype {tensor.dtype}")
    previous = MOST_ELEMENTS.set(max(_FREE_ELEMENTS, sum(math.prod(x.shape) for x in tensors_in(call.args))))
    try:
        results = evaluate(call.op, inputs, outputs[0].dtype if outputs else None, rng)
    finally:
        MOST_ELEMENTS.reset(previous)
    if call.op == "aten::allclose.out" and outputs and not outputs[0].shape:  # its one element may have no dimension
        return [results[0].reshape(())]
    return results


@dataclass(eq=False)
class _Block:
    """The memory of a tensor and of all its views. It grows with zeros as more of it is used."""

    content: Array


class _Address(NamedTuple):
    block: _Block
    start: int

    def bytes(self, count: int) -> Array:
        old, end = self.block.content, self.start + count
        if end > old.size:
            self.block.content = np.zeros(end, np.uint8)
            self.block.content[: old.size] = old
        return self.block.content[self.start : end]


class _Run:
    """One call of a method."""

    def __init__(
        self, method: Method, state: Callable[[Tensor], Array], rng: np.random.Generator, observer: Observer | None
    ) -> None:
        self.method, self.state, self.rng, self.observer = method, state, rng, observer
        self.views = {node.result: node for node in method.nodes if isinstance(node, View)}
        self.moved: dict[Tensor, Tensor] = {}
        self.addresses: dict[Tensor, _Address] = {}
        self.shapes: dict[Tensor, tuple[int, ...]] = {}
        self.numbers: dict[Symbol, Any] = {}

    def execute(self) -> None:
        steps: list[Any] = []
        destinations = {}
        for node in self.method.nodes:
            if isinstance(node, Label):
                destinations[node] = len(steps)
            elif not isinstance(node, View):
                steps.append(node)
        dying = self.last_uses(steps, destinations)
        index = repeats = 0
        while index < len(steps):
            step, following = steps[index], index + 1
            where = f"{self.method.name}: instruction {index}"
            if isinstance(step, Call):
                try:
                    self.call(index, step)
                except ArgumentError as error:
                    raise ArgumentError(error.argument, error.problem, f"{where}, {step.op}") from None
            elif isinstance(step, Move):
                self.move(step)
            elif isinstance(step, DelegateCall):
                raise UnsupportedError(f"{where} needs the delegate {step.backend}")
            elif isinstance(step, JumpIfFalse) and not np.all(self.load(step.condition)):
                following = destinations[step.target]
                repeats += max(index + 1 - following, 0)
                if repeats > MAX_REPEATS:
                    raise Error(f"{where}: loops past the reference's limit of {MAX_REPEATS} repeated instructions")
            for passed in range(index, following):
                for tensor in dying.pop(passed, ()):
                    self.addresses.pop(tensor, None)
            index = following

    def last_uses(self, steps: list[Any], destinations: dict[Label, int]) -> dict[int, list[Tensor]]:
        """The tensors that are not needed after each step. One that a loop uses is needed until that loop ends."""
        loop_ends = {destinations[x.target]: at for at, x in enumerate(steps) if isinstance(x, JumpIfFalse)}
        last: dict[Tensor, int] = {}
        outside_loops = []
        end = 0
        for index, step in enumerate(steps):
            end = max(end, index, loop_ends.get(index, 0))
            if end == index:
                outside_loops.append(index)
            last |= {self.root(tensor)[0]: index for tensor in tensors_in(operands(step))}
        moved = [step.source for step in steps if isinstance(step, Move)]  # they live on under another name
        kept = {self.root(tensor)[0] for tensor in tensors_in([self.method.outputs, moved])}
        dying = defaultdict(list)
        for tensor in last.keys() - kept:
            dying[outside_loops[bisect_left(outside_loops, last[tensor])]].append(tensor)
        return dying

    def root(self, tensor: Tensor) -> tuple[Tensor, int]:
        """The tensor whose bytes this one names at present, and the offset into them."""
        start = 0
        while (tensor := self.moved.get(tensor, tensor)) in self.views:
            tensor, start = self.views[tensor].source, start + self.views[tensor].offset
        return tensor, start

    def address(self, tensor: Tensor) -> _Address:
        root, offset = self.root(tensor)
        if root not in self.addresses:
            self.addresses[root] = _Address(_Block(self.first_content(root)), 0)
        block, start = self.addresses[root]
        return _Address(block, start + offset)

    def first_content(self, tensor: Tensor) -> Array:
        if tensor.state:
            return self.state(tensor)
        if not tensor.constant:
            return np.zeros(0, np.uint8)
        content = _first_bytes(tensor).view()
        content.flags.writeable = False
        return content

    def array(self, tensor: Tensor, shape: tuple[int, ...]) -> Array:
        """The tensor's live memory, with this shape."""
        return tensor.over(self.address(tensor).bytes(math.prod(shape) * tensor.dtype.itemsize), shape)

    def load(self, operand: Operand) -> Any:
        if isinstance(operand, list):
            return [self.load(item) for item in operand]
        if isinstance(operand, Tensor):
            tensor = self.moved.get(operand, operand)
            return self.array(tensor, self.shapes.get(tensor, tensor.shape))
        return self.numbers.get(operand, operand.initial) if isinstance(operand, Symbol) else operand

    def store(self, target: Operand, value: Any, argument: str) -> None:
        if isinstance(target, list):
            require(len(value) == len(target), argument, f"has {len(target)} tensors, but must have {len(value)}")
            for each, item in zip(target, value, strict=True):
                self.store(each, item, argument)
        elif isinstance(target, Symbol):
            self.numbers[target] = value
        elif isinstance(target, Tensor) and value is not None:
            tensor, array = self.moved.get(target, target), np.asarray(value)
            check_result(tensor, array, argument)
            self.shapes[tensor] = array.shape
            destination = self.load(tensor)
            if destination.flags.writeable:
                destination[...] = array
            else:  # batch norm declares its statistics as written even where it only reads them
                require(destination.tobytes() == array.tobytes(), argument, "is a constant, and cannot be written")

    def move(self, move: Move) -> None:
        if isinstance(move.target, Symbol):
            self.numbers[move.target] = self.load(move.source)
            return
        assert isinstance(move.source, Tensor)
        source = self.moved.get(move.source, move.source)
        if source not in self.views:
            self.moved[move.target] = source
        else:  # bind to the bytes, or a move from a view of the target would point the target at itself
            alias = Tensor(source.dtype, source.shape, source.order, source.dynamic)
            self.addresses[alias], self.shapes[alias] = self.address(source), self.shapes.get(source, source.shape)
            self.moved[move.target] = alias

    def call(self, index: int, call: Call) -> None:
        if call.op not in OPERATORS:
            raise UnsupportedError(f"{self.method.name} needs the operator {call.op}, which is not known")
        pairs = list(zip(OPERATORS[call.op].arguments, call.args, strict=True))
        if is_rebinding(call):
            results = [self.rebind(call["self"], self.load(call["size"]), call["out"])]
        elif call.op == "executorch_prim::et_copy_index.tensor":
            results = [self.copy_index(call["self"], self.load(call["item"]), self.load(call["index"]))]
        else:
            results = results_of(call, [self.load(x) for argument, x in pairs if not argument.is_output], self.rng)
        replaced = self.observer(index, call, results) if self.observer else None
        if not is_rebinding(call):
            written = [pair for pair in pairs if pair[0].written]
            for (argument, target), value in zip(written, results if replaced is None else replaced, strict=True):
                self.store(target, value, argument.name)

    def rebind(self, source: Tensor, size: list[int], out: Tensor) -> Array:
        count, known = self.load(source).size, math.prod(each for each in size if each != -1)
        shape = tuple(count // known if each == -1 and known else each for each in size)
        is_valid = size.count(-1) <= 1 and min(shape, default=0) >= 0 and math.prod(shape) == count
        require(is_valid, "size", f"is {list(size)}, which does not fit {count} elements")
        source = self.moved.get(source, source)
        require(out.dtype == source.dtype, "out", f"is {out.dtype}, but must be {source.dtype}")
        _check_shape(out, shape, "out")
        self.addresses[out], self.shapes[out] = self.address(source), shape
        return self.array(out, shape)

    def copy_index(self, target: Tensor, item: Array, index: int) -> Array:
        """The stack of a map or a scan with `item` as row `index`. A dynamic stack ends with that row."""
        target = self.moved.get(target, target)
        require(item.dtype == target.dtype, "item", f"is {item.dtype}, but must be {target.dtype}")
        shape = (index + 1, *item.shape) if target.dynamic else (*target.shape[:1], *item.shape)
        require(target.shape and 0 <= index < shape[0], "index", f"is {index}, which is out of range")
        _check_shape(target, shape, "self")
        stack = self.array(target, shape).copy()
        stack[index] = item
        return stack

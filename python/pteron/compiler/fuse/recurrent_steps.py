"""Find the steps of an unrolled LSTM or GRU, and the runs of them that are one layer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.graph import Tensor
from ...ir.matcher import Match, Name, Only, Op, Pattern, matches_at
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter, constant_data
from ..elements import Elements
from .gates import Gates, Product, Sum, stacked


def _sigmoid(name: str) -> Pattern:
    return Only(Op("sigmoid", Name(name)))


# A gradient reads the gates of each step, so `Only` leaves the steps of a training program as they are.
_BEFORE, _UPDATE = Name("before"), Name("kept", Op("sigmoid", Name("update")))
_CELL = _sigmoid("forget") * _BEFORE + _sigmoid("admit") * Only(Op("tanh", Name("candidate")))
_LSTM = _sigmoid("output") * Only(Op("tanh", Name("cell", _CELL)))
_NEW = Name("new", Op("tanh", Name("candidate") + _sigmoid("reset") * Name("held")))
_GRU = _NEW + (_BEFORE - _NEW) * _UPDATE | (1 - _UPDATE) * _NEW + _UPDATE * _BEFORE

_FOLDING_ERROR = 1e-6  # of a constant that was computed in float32, for each unit of the largest


class Cell(NamedTuple):
    """The elementwise calls of a step. Each tensor has [batch, units] elements."""

    hidden: Tensor
    memory: Tensor  # an LSTM's cell, or a GRU's hidden state again
    before: Tensor  # the memory that it starts from
    gates: list[Tensor]  # before their activations, in PyTorch's order
    held: Tensor | None  # what a GRU's reset gate multiplies


class Step(NamedTuple):
    cell: Cell
    of_input: Product
    of_hidden: Product | None  # None where the hidden state was a constant, and its product has been folded
    bias: Array  # [batch, 4 * units]; a GRU's last quarter is inside the product with its reset gate


class Layer(NamedTuple):
    steps: list[Step]
    of_hidden: Product
    first_hidden: Array | None  # its value, if the first step has no product of it


def find_cells(graph: Rewriter) -> list[Cell]:
    cells = []
    for call in graph.calls("aten::mul.out", "aten::add.out"):
        pattern = _LSTM if call.op == "aten::mul.out" else _GRU
        cells += [_cell(match) for match in matches_at(graph, call, pattern) if _is_sound(match)][:1]
    return cells


def _is_sound(match: Match) -> bool:
    """Whether it works on rows of float32, and broadcasts nothing."""
    y, operands = match.result, match.names.values()
    if not is_plain(y, *operands) or not y.nbytes or not y.shape:
        return False
    return y.is_row_major and all(x.nbytes == y.nbytes and x.shape[-1:] == y.shape[-1:] for x in operands)


def _cell(match: Match) -> Cell:
    names = ("admit", "forget", "candidate", "output") if match["cell"] else ("reset", "update", "candidate")
    gates = [match[name] for name in names]
    return Cell(match.result, match["cell"] or match.result, match["before"], gates, match["held"])


class Layers:
    """It reads the graph as it is when it is made."""

    def __init__(self, graph: Rewriter, following: dict[Tensor, Cell]) -> None:
        self.elements = Elements(graph)
        self._gates, self._following = Gates(graph, self.elements), following

    def starting_at(self, cell: Cell) -> Layer | None:
        """The longest run of steps that share their weights, and take their inputs from one tensor."""
        layers = [layer for step in self._readings(cell) if (layer := self._extend(step))]
        return max(layers, key=lambda layer: len(layer.steps), default=None)

    def rows(self, state: Tensor) -> Array:
        return self.elements.numbers(state).reshape(-1, state.shape[-1])

    def _extend(self, first: Step) -> Layer | None:
        steps = [first]
        while cell := self._following.get(steps[-1].cell.memory):
            step = next((each for each in self._readings(cell) if self._continues(steps[-1], each)), None)
            if step is None:
                break
            steps.append(step)
        if not (steps[-1].bias == steps[-1].bias[0]).all():
            return None
        if first.of_hidden:
            return Layer(steps, first.of_hidden, None)
        of_hidden = steps[-1].of_hidden
        hidden = _folded_state(first, of_hidden.weight, steps[-1].bias) if of_hidden else None
        return Layer(steps, of_hidden, hidden) if of_hidden and hidden is not None else None

    def _continues(self, last: Step, step: Step) -> bool:
        if step.of_hidden is None or (last.cell.held is None) != (step.cell.held is None):
            return False
        is_fed = np.array_equal(step.of_hidden.rows, self.rows(last.cell.hidden))
        if not is_fed or not np.array_equal(self.rows(step.cell.before), self.rows(last.cell.memory)):
            return False
        if last.of_hidden and not (step.of_hidden.has_weight_of(last.of_hidden) and (step.bias == last.bias).all()):
            return False
        has_same_weight = step.of_input.has_weight_of(last.of_input)
        return has_same_weight and self.elements.part(np.stack([last.of_input.rows, step.of_input.rows])) is not None

    def _readings(self, cell: Cell) -> Iterator[Step]:
        """Each way to take one product as that of the input, and the other as that of the hidden state."""
        given = self._gates.read(cell.gates if cell.held is None else cell.gates[:2])
        if given is None or len(given.products) not in (1, 2):
            return
        for at in reversed(range(len(given.products))):
            others = given.products[:at] + given.products[at + 1 :]
            step: Step | None = Step(cell, given.products[at], next(iter(others), None), given.constant)
            if step and cell.held:
                step = self._with_candidate(step, self._gates.read(cell.gates[2:]), self._gates.read([cell.held]))
            if step and (step.of_hidden is None or step.of_hidden.rows.shape[1] == cell.hidden.shape[-1]):
                yield step

    def _with_candidate(self, step: Step, given: Sum | None, held: Sum | None) -> Step | None:
        """A GRU adds up the two products of its first two gates, and keeps those of its third apart."""
        if not (given and held and len(given.products) == 1 and len(held.products) == bool(step.of_hidden)):
            return None
        if not np.array_equal(step.of_input.rows, given.products[0].rows):
            return None
        of_hidden = None
        if step.of_hidden:
            before = self.rows(step.cell.before)
            if not (np.array_equal(step.of_hidden.rows, before) and np.array_equal(held.products[0].rows, before)):
                return None
            of_hidden = stacked([step.of_hidden, *held.products])
        bias = np.hstack([step.bias, given.constant, held.constant])
        return Step(step.cell, stacked([step.of_input, *given.products]), of_hidden, bias)


def _folded_state(first: Step, weight: Array, bias: Array) -> Array | None:
    """A constant hidden state that gives the first step's gates. Any that does so is as good as the exporter's."""
    units, surplus = weight.shape[1], first.bias - bias
    if not (np.isfinite(surplus).all() and np.isfinite(weight).all()):
        return None
    if first.cell.held:
        weight = np.insert(weight, [2 * units] * units, 0, axis=0)
        hidden = constant_data(first.cell.before)
    else:
        hidden = np.linalg.lstsq(weight, surplus.T, rcond=None)[0].T if surplus.any() else np.zeros((len(bias), units))
    if hidden is None:
        return None
    hidden = hidden.reshape(-1, units).astype(np.float32)
    error = np.abs(hidden @ weight.T.astype(np.float64) - surplus).max()
    return hidden if error <= _FOLDING_ERROR * max(np.abs(first.bias).max(), 1) else None

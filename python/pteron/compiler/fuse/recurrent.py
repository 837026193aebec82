"""Roll the steps of an LSTM or a GRU, which the exporter writes out one by one, into one call.

    gates = linear(x[0], w) + linear(h, u)              out, cells = lstm(x, h, c, w, u)
    c1 = sigmoid(forget) * c + ...              ->      c1 = view of cells
    h1 = sigmoid(output) * tanh(c1)                     h1 = view of out
    ... and so on for each step                         ...
    y = cat([h1, h2, ...])                              y = out

The call gives the state after every step, and `last_steps` later drops those that nothing reads.
"""

import numpy as np

from ...dtypes import Array
from ...ir.builder import Builder
from ...ir.graph import Call, Node, Operand, Tensor, tensors_in, writes
from ...ir.rewriter import Rewriter
from ..elements import Elements, Part, carried
from ..layers import GRU, LSTM
from ..options import Options
from .recurrent_steps import Cell, Layer, Layers, find_cells

_MOST_FEATURES = 2**16


def run(graph: Rewriter, options: Options) -> None:
    cells = [] if graph.has_loops else find_cells(graph)
    following = _following(graph, cells)
    tried: set[Tensor] = set()
    for cell in cells:
        layers = Layers(graph, following)
        if cell.hidden not in tried and (layer := layers.starting_at(cell)):
            tried.update(step.cell.hidden for step in layer.steps)
            _shorten_moves(graph, _roll(graph, layers, layer))


def _following(graph: Rewriter, cells: list[Cell]) -> dict[Tensor, Cell]:
    """The step that takes over each step's memory."""
    elements = Elements(graph)
    parts = ((elements.part(elements.numbers(cell.before)), cell) for cell in reversed(cells))
    return {part.origin: cell for part, cell in parts if part}


def _roll(graph: Rewriter, layers: Layers, layer: Layer) -> list[Tensor]:
    """Put the call where the first step's memory is set. It returns the call's results, or none if it cannot."""
    first, last = layer.steps[0], layer.steps[-1]
    start, end = graph.producer(first.cell.memory), graph.producer(last.cell.hidden)
    inputs = np.stack([step.of_input.rows for step in layer.steps])
    if not (start and end) or max(inputs.shape[2], first.cell.hidden.shape[-1]) > _MOST_FEATURES:
        return []
    b = Builder()

    def operand(numbers: Array) -> Tensor | None:
        part = layers.elements.part(numbers)
        return part.copy(b) if part and _is_settled(graph, part, start, end) else None

    reverse = bool(inputs[-1, 0, 0] < inputs[0, 0, 0])
    operands = [operand(inputs[::-1] if reverse else inputs)]
    operands.append(operand(first.of_hidden.rows) if first.of_hidden else b.constant(np.asarray(layer.first_hidden)))
    if not first.cell.held:
        operands.append(operand(layers.rows(first.cell.before)))
    if None in operands:
        return []
    b.call(GRU if first.cell.held else LSTM, *operands, *_parameters(b, layer), reverse=reverse)
    results = tensors_in(writes(b.nodes[-1]))
    for time, step in enumerate(layer.steps[::-1] if reverse else layer.steps):
        for state, result in zip((step.cell.hidden, step.cell.memory), results, strict=False):
            (old,), read = graph.writers[state], Builder()
            read.call("aten::clone.out", read.view(result, state.shape, offset=time * state.nbytes), out=state)
            graph.replace(old, *(b.nodes if old is start else ()), *read.nodes)
    return results


def _is_settled(graph: Rewriter, part: Part, start: Call, end: Call) -> bool:
    """Whether the origin holds, at the first step, what every step read from it."""
    first, last = graph.position[start], graph.position[end]
    writer = graph.producer(part.origin)
    since = graph.position[writer] if writer else -1
    return since <= first and graph.block(first) == graph.block(last) and not graph.changes(part.origin, since, last)


def _parameters(b: Builder, layer: Layer) -> list[Operand]:
    """The weights and the biases. Only a GRU's last gate needs a bias apart for its hidden state."""
    last = layer.steps[-1]
    input_weight, hidden_weight = last.of_input.weight, layer.of_hidden.weight
    input_bias, held_bias = np.split(last.bias[0], [len(input_weight)])
    biases = input_bias, np.pad(held_bias, (len(input_bias) - len(held_bias), 0))
    weights = [b.constant(np.ascontiguousarray(weight)) for weight in (input_weight, hidden_weight)]
    return [*weights, *(b.constant(bias, np.float32) if bias.any() else None for bias in biases)]


def _shorten_moves(graph: Rewriter, results: list[Tensor]) -> None:
    """Take straight from the results what is joined from their steps, or picked from such a join."""
    elements, derived = Elements(graph), set(results)
    edits: list[tuple[Node, list[Node]]] = []
    for node in graph.walk():
        sources = carried(node)
        if derived.isdisjoint(sources):
            continue
        derived.update(outputs := tensors_in(writes(node)))
        if not isinstance(node, Call) or len(outputs) != 1 or node.has("reshape") or not elements.mover(node.result):
            continue
        part, b = elements.part(elements.numbers(node.result)), Builder()
        if part and part.origin in results and (len(sources) > 1 or part.is_run) and (copy := part.copy(b)):
            b.call("aten::clone.out", copy, out=node.result)
            edits.append((node, b.nodes))
    for node, replacement in edits:
        graph.replace(node, *replacement)

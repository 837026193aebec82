"""The gradients of the LSTM and the GRU, from the states that their forward passes gave."""

from collections.abc import Callable, Sequence

import numpy as np

from ...dtypes import Array
from ..checks import require_dtype, require_shape
from ..promotion import widen
from ..registry import reference, require
from .recurrent import float_projection, sigmoid, units_of

Gradients = tuple[Array | None, ...]

# From a step's index and the gradient of its hidden state, to those of its two sums, and what skips their product.
_Step = Callable[[int, Array], tuple[Array, Array, Array | float]]


class _Layer:
    """Its sequences are in the order in which the steps ran."""

    def __init__(
        self, x: Array, hidden: Array, weights: Sequence[Array], biases: Sequence[Array | None], outputs: Array,
        gates: int, reverse: bool, block: int,
    ) -> None:  # fmt: skip
        require(0 < block < 2**31, "block", "must be positive")
        self.dtype, self.shape, self.reverse = x.dtype, (len(x), *hidden.shape), reverse
        of_input = float_projection("input", x, gates * hidden.shape[1], weights[0], biases[0], [])
        of_hidden = float_projection("hidden", hidden, gates * hidden.shape[1], weights[1], biases[1], [])
        self.weights = [widen(weight) for weight in weights]
        self.x, self.before = self.ordered(widen(x)), self.preceding(hidden, self.sequence(outputs, "outputs"))
        self.given, self.held = of_input(self.x), of_hidden(self.before)

    def ordered(self, sequence: Array) -> Array:
        return sequence[::-1] if self.reverse else sequence

    def sequence(self, array: Array, name: str) -> Array:
        require_dtype(array, name, np.empty(0, self.dtype))
        require_shape(array, name, self.shape)
        return self.ordered(widen(array))

    def gradient(self, array: Array | None, name: str) -> Array:
        """One of a single row is that of the last step."""
        if array is None:
            return np.zeros(self.shape)
        if array.ndim == 3 and len(array) == 1:
            array = self.ordered(np.pad(array, [(self.shape[0] - 1, 0), (0, 0), (0, 0)]))
        return self.sequence(array, name)

    @staticmethod
    def preceding(first: Array, states: Array) -> Array:
        return np.concatenate([widen(first)[None], states[:-1]])

    def unwind(self, step: _Step, grad_out: Array) -> list[Array]:
        """The gradients of the input, the first hidden state, the two weights and the two biases."""
        given, held, slope = np.zeros_like(self.given), np.zeros_like(self.held), np.zeros(self.shape[1:])
        for at, incoming in reversed(list(enumerate(self.gradient(grad_out, "grad_out")))):
            given[at], held[at], direct = step(at, slope + incoming)
            slope = direct + held[at] @ self.weights[1]
        of_weights = [np.einsum("sbc,sbt->ct", *pair) for pair in ((given, self.x), (held, self.before))]
        return [self.ordered(given @ self.weights[0]), slope, *of_weights, given.sum((0, 1)), held.sum((0, 1))]

    def masked(self, gradients: list[Array], mask: Sequence[bool]) -> Gradients:
        require(len(mask) == len(gradients), "output_mask", f"must have {len(gradients)} items")
        return tuple(each.astype(self.dtype) if wanted else None for each, wanted in zip(gradients, mask, strict=True))


@reference("pteron::lstm_backward.out")
def lstm_backward(
    grad_out: Array, grad_cells: Array | None, x: Array, hidden: Array, cell: Array, input_weight: Array,
    hidden_weight: Array, input_bias: Array | None, hidden_bias: Array | None, outputs: Array, cells: Array,
    cell_clip: float | None, reverse: bool, block: int, mask: Sequence[bool],
) -> Gradients:  # fmt: skip
    require(cell_clip is None or 0 < cell_clip < 1e30, "cell_clip", "must be positive, and below 1e30")
    units_of(x, hidden, cell, x.dtype)
    layer = _Layer(x, hidden, (input_weight, hidden_weight), (input_bias, hidden_bias), outputs, 4, reverse, block)
    after, incoming = layer.sequence(cells, "cells"), layer.gradient(grad_cells, "grad_cells")
    before, carried = layer.preceding(cell, after), np.zeros(cell.shape)

    def step(at: int, slope: Array) -> tuple[Array, Array, float]:
        sums = np.split(layer.given[at] + layer.held[at], 4, axis=1)
        admit, forget, candidate, output = sigmoid(sums[0]), sigmoid(sums[1]), np.tanh(sums[2]), sigmoid(sums[3])
        squashed = np.tanh(after[at])
        of_cell = carried + incoming[at] + slope * output * (1 - squashed**2)
        if cell_clip is not None:
            of_cell = np.where(np.abs(after[at]) >= x.dtype.type(cell_clip), 0, of_cell)
        carried[...] = of_cell * forget
        of_sums = np.hstack([
            of_cell * candidate * admit * (1 - admit),
            of_cell * before[at] * forget * (1 - forget),
            of_cell * admit * (1 - candidate**2),
            slope * squashed * output * (1 - output),
        ])  # fmt: skip
        return of_sums, of_sums, 0.0

    return layer.masked([*layer.unwind(step, grad_out), carried], mask)


@reference("pteron::gru_backward.out")
def gru_backward(
    grad_out: Array, x: Array, hidden: Array, input_weight: Array, hidden_weight: Array, input_bias: Array | None,
    hidden_bias: Array | None, outputs: Array, reverse: bool, block: int, mask: Sequence[bool],
) -> Gradients:  # fmt: skip
    units_of(x, hidden)
    layer = _Layer(x, hidden, (input_weight, hidden_weight), (input_bias, hidden_bias), outputs, 3, reverse, block)

    def step(at: int, slope: Array) -> tuple[Array, Array, Array]:
        given, held = np.split(layer.given[at], 3, axis=1), np.split(layer.held[at], 3, axis=1)
        reset, update = sigmoid(given[0] + held[0]), sigmoid(given[1] + held[1])
        candidate = np.tanh(given[2] + reset * held[2])
        of_candidate = slope * (1 - update) * (1 - candidate**2)
        of_reset = of_candidate * held[2] * reset * (1 - reset)
        of_update = slope * (layer.before[at] - candidate) * update * (1 - update)
        of_gates = [of_reset, of_update]
        return np.hstack([*of_gates, of_candidate]), np.hstack([*of_gates, of_candidate * reset]), slope * update

    return layer.masked(layer.unwind(step, grad_out), mask)

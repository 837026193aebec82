"""The LSTM and the GRU, in float32 and in integers. docs/design/recurrent.md has the formulas."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ...dtypes import Array
from ...formats.int8_layouts import LAYOUTS
from ...formats.panels import LAYOUT, SLACK, unpack
from ..checks import require_dtype, require_shape
from ..promotion import widen
from ..registry import reference, require
from .int8_layers import rescale
from .tflite import logistic

Ints = Sequence[int]
State = tuple[Array, ...]

_MOST_FEATURES = 2**16
_ONE = 2**15
_TANH = np.rint(_ONE * np.tanh(np.arange(193) / 32)).astype(np.int64)


def units_of(x: Array, hidden: Array, cell: Array | None = None, cell_dtype: DTypeLike = np.int16) -> int:
    require(x.ndim == 3, "input", "must have 3 dimensions")
    require_dtype(hidden, "hidden", x)
    require(hidden.ndim == 2, "hidden", "must have 2 dimensions")
    require(x.size and x.shape[2] <= _MOST_FEATURES, "input", "must not be empty, and may have at most 2^16 features")
    require(len(hidden) == x.shape[1], "hidden", "must have the batch of input")
    require(0 < hidden.shape[1] <= _MOST_FEATURES, "hidden", "must have 1 to 2^16 units")
    if cell is not None:
        require(cell.dtype == cell_dtype, "cell", f"is {cell.dtype}, but must be {np.dtype(cell_dtype)}")
        require_shape(cell, "cell", hidden.shape)
    return int(hidden.shape[1])


def _scan(step: Callable[..., State], x: Array, state: State, reverse: bool, *keeps_all: bool) -> list[Array]:
    """The first parts of the state after each step, in the order of the input, or after the last step alone."""
    history = []
    for row in x[::-1] if reverse else x:
        state = step(row, *state)
        history.append(state)
    ordered = history[::-1] if reverse else history
    return [np.stack([each[part] for each in (ordered if kept else [state])]) for part, kept in enumerate(keeps_all)]


def float_projection(
    side: str, like: Array, channels: int, weight: Array, bias: Array | None, packing: Ints
) -> Callable[[Array], Array]:
    """Float64 passes too, since tolerances are measured in it."""
    require(like.dtype in (np.float32, np.float64), side, f"is {like.dtype}, but must be float32")
    require(len(packing) in (0, 4), "packing", "must be empty, or have 4 items")
    require_dtype(weight, f"{side}_weight", like)
    terms = like.shape[-1]
    if packing:
        is_valid = packing[0] == LAYOUT and all(0 < item < 2**31 for item in packing)
        require(is_valid, "packing", f"must have the layout {LAYOUT}, and positive sizes")
        require_shape(weight, f"{side}_weight", [terms * channels + SLACK])
        weight = unpack(weight, 1, terms, channels, packing[1 if side == "input" else 2])[0].T
    require_shape(weight, f"{side}_weight", [channels, terms])
    if bias is not None:
        require_dtype(bias, f"{side}_bias", like)
        require_shape(bias, f"{side}_bias", [channels])
    matrix = widen(weight).T
    return lambda rows: rows @ matrix + (0 if bias is None else bias)


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


@reference("pteron::lstm.out")
def lstm(
    x: Array, hidden: Array, cell: Array, input_weight: Array, hidden_weight: Array, input_bias: Array | None,
    hidden_bias: Array | None, cell_clip: float | None, reverse: bool, all_outputs: bool, all_cells: bool,
    packing: Ints,
) -> State:  # fmt: skip
    require(cell_clip is None or 0 < cell_clip < 1e30, "cell_clip", "must be positive, and below 1e30")
    channels = 4 * units_of(x, hidden, cell, x.dtype)
    of_input = float_projection("input", x, channels, input_weight, input_bias, packing)
    of_hidden = float_projection("hidden", hidden, channels, hidden_weight, hidden_bias, packing)

    def step(row: Array, hidden: Array, cell: Array) -> State:
        admit, forget, candidate, output = np.split(of_input(row) + of_hidden(hidden), 4, axis=1)
        cell = sigmoid(forget) * cell + sigmoid(admit) * np.tanh(candidate)
        cell = cell if cell_clip is None else np.clip(cell, -cell_clip, cell_clip)
        return sigmoid(output) * np.tanh(cell), cell

    results = _scan(step, widen(x), (widen(hidden), widen(cell)), reverse, all_outputs, all_cells)
    return tuple(result.astype(x.dtype) for result in results)


@reference("pteron::gru.out")
def gru(
    x: Array, hidden: Array, input_weight: Array, hidden_weight: Array, input_bias: Array | None,
    hidden_bias: Array | None, reverse: bool, all_outputs: bool, packing: Ints,
) -> Array:  # fmt: skip
    channels = 3 * units_of(x, hidden)
    of_input = float_projection("input", x, channels, input_weight, input_bias, packing)
    of_hidden = float_projection("hidden", hidden, channels, hidden_weight, hidden_bias, packing)

    def step(row: Array, hidden: Array) -> State:
        given, held = np.split(of_input(row), 3, axis=1), np.split(of_hidden(hidden), 3, axis=1)
        reset, update = sigmoid(given[0] + held[0]), sigmoid(given[1] + held[1])
        candidate = np.tanh(given[2] + reset * held[2])
        return (candidate + update * (hidden - candidate),)

    return _scan(step, widen(x), (widen(hidden),), reverse, all_outputs)[0].astype(x.dtype)


def _wrap(values: Array) -> Array:
    return values.astype(np.int32).astype(np.int64)


def _rounded(values: Array, bits: int) -> Array:
    return np.asarray((values + 2 ** (bits - 1)) // 2**bits)


def _fixed_tanh(x: Array) -> Array:
    """From 13 bits of fraction to 15, along straight lines between the entries of a table."""
    line = np.interp(np.abs(x) / 256, np.arange(len(_TANH)), _TANH)
    return np.asarray(np.sign(x) * np.floor(line + 0.5).astype(np.int64))


def _fixed_sigmoid(x: Array) -> Array:
    return np.asarray((_fixed_tanh(x // 2) + _ONE) // 2)


def _gate(sums: Array, multipliers: Array) -> Array:
    return _wrap(sums * multipliers // 2**22)


class _Integers:
    """The checks and the arithmetic that the two integer layers share."""

    def __init__(self, x: Array, channels: int, scaling: Array, layout: int, multiplier: int, output: Ints) -> None:
        require(x.dtype == np.int8, "input", f"is {x.dtype}, but must be int8")
        require(layout in LAYOUTS, "layout", "is not one that this version knows")
        require(0 <= multiplier < 2**31, "multiplier", "must lie in [0, 2^31)")
        is_valid = len(output) == 3 and all(-128 <= number <= 127 for number in output) and output[1] <= output[2]
        require(is_valid, "output", "must be a zero point and a clamp")
        require(scaling.dtype == np.int32, "scaling", "must be int32")
        require_shape(scaling, "scaling", [4 * channels])
        numbers = scaling.reshape(channels, 4).T.astype(np.int64)
        self.scaling = {"input": numbers[:2], "hidden": numbers[2:]}
        self.channels, self.layout, self.multiplier = channels, LAYOUTS[layout], multiplier
        self.zero_point, self.low, self.high = output

    def projection(
        self, side: str, weight: Array, terms: int, scale: Callable[..., Array] = _gate
    ) -> Callable[[Array], Array]:
        width, depth = self.layout.padded(self.channels, terms)
        require(weight.dtype == np.int8, f"{side}_weight", "must be int8")
        require_shape(weight, f"{side}_weight", [width * depth])
        matrix = self.layout.unpack(weight, 1, self.channels, terms)[0].T.astype(np.float64)
        bias, multipliers = self.scaling[side]

        def project(rows: Array) -> Array:
            lifted = np.pad(rows, ((0, 0), (0, depth - terms))) + float(self.layout.lift)
            return scale(_wrap((lifted @ matrix).astype(np.int64) + bias), multipliers)

        return project

    def fine(self, values: Array) -> Array:
        """From 15 bits of fraction to 128ths of the output's step."""
        return np.asarray(values * self.multiplier // 2**22)

    def levels(self, fine: Array) -> Array:
        return np.asarray(np.clip(_rounded(fine, 7) + self.zero_point, -128, 127))

    def output(self, levels: Array) -> Array:
        return np.asarray(np.clip(levels, self.low, self.high).astype(np.int8))


@reference("pteron::int8_lstm.out")
def int8_lstm(
    x: Array, hidden: Array, cell: Array, input_weight: Array, hidden_weight: Array, scaling: Array, layout: int,
    multiplier: int, output: Ints, cell_bits: int, cell_clip: int, reverse: bool, all_outputs: bool, all_cells: bool,
) -> State:  # fmt: skip
    require(0 <= cell_bits <= 13, "cell_bits", "must lie in [0, 13]")
    require(0 < cell_clip < 2**15, "cell_clip", "must lie in [1, 32767]")
    units = units_of(x, hidden, cell)
    layer = _Integers(x, 4 * units, scaling, layout, multiplier, output)
    of_input = layer.projection("input", input_weight, x.shape[2])
    of_hidden = layer.projection("hidden", hidden_weight, units)

    def step(row: Array, hidden: Array, cell: Array) -> State:
        admit, forget, candidate, output = np.split(_wrap(of_input(row) + of_hidden(hidden)), 4, axis=1)
        added = _fixed_sigmoid(admit) * _fixed_tanh(candidate) // 2 ** (15 - cell_bits)
        cell = np.clip(_rounded(_fixed_sigmoid(forget) * cell + added, 15), -cell_clip, cell_clip)
        hidden = _rounded(_fixed_sigmoid(output) * _fixed_tanh(cell * 2 ** (13 - cell_bits)), 15)
        return layer.levels(layer.fine(hidden)), cell

    levels, cells = _scan(step, x, (hidden, cell), reverse, all_outputs, all_cells)
    return layer.output(levels), cells.astype(np.int16)


def _saturated(values: Array) -> Array:
    return np.asarray(np.clip(values, -(2**15), 2**15 - 1))


def _narrow_gate(shifts: Ints, sums: Array, multipliers: Array) -> Array:
    """With a shift for each gate."""
    return _saturated(rescale(sums, multipliers, np.repeat(shifts, len(multipliers) // 4)))


@reference("pteron::tflite_lstm.out")
def tflite_lstm(
    x: Array, hidden: Array, cell: Array, input_weight: Array, hidden_weight: Array, scaling: Array, table: Array,
    layout: int, multiplier: int, shifts: Ints, output: Ints, cell_bits: int, cell_clip: int, reverse: bool,
    all_outputs: bool, all_cells: bool,
) -> State:  # fmt: skip
    require(len(shifts) == 9 and max(map(abs, shifts)) <= 31, "shifts", "must be 9 numbers from -31 to 31")
    require(0 <= cell_bits <= 15, "cell_bits", "must lie in [0, 15]")
    require(0 <= cell_clip <= 2**15, "cell_clip", "must lie in [0, 32768]")
    units = units_of(x, hidden, cell)
    layer = _Integers(x, 4 * units, scaling, layout, multiplier, output)
    of_input = layer.projection("input", input_weight, x.shape[2], partial(_narrow_gate, shifts[:4]))
    of_hidden = layer.projection("hidden", hidden_weight, units, partial(_narrow_gate, shifts[4:8]))

    def squashed(values: Array, is_tanh: bool, bits: int = 12) -> Array:
        scale = 3 * 2 ** max(12 - bits, 0), max(bits - 12, 0)
        return logistic(values.astype(np.int16), table, *scale, is_tanh).astype(np.int64)

    def step(row: Array, hidden: Array, cell: Array) -> State:
        admit, forget, candidate, output = np.split(_saturated(of_input(row) + of_hidden(hidden)), 4, axis=1)
        kept = _saturated(rescale(squashed(forget, False) * cell, 2**30, -14))
        added = _saturated(rescale(squashed(admit, False) * squashed(candidate, True), 2**30, cell_bits - 29))
        cell = _saturated(np.clip(kept + added, -cell_clip, cell_clip))
        hidden = rescale(squashed(output, False) * squashed(cell, True, cell_bits), multiplier, shifts[8])
        return np.clip(_wrap(hidden + layer.zero_point), -128, 127), cell

    levels, cells = _scan(step, x, (hidden, cell), reverse, all_outputs, all_cells)
    return layer.output(levels), cells.astype(np.int16)


@reference("pteron::int8_gru.out")
def int8_gru(
    x: Array, hidden: Array, input_weight: Array, hidden_weight: Array, scaling: Array, layout: int, multiplier: int,
    output: Ints, reverse: bool, all_outputs: bool,
) -> Array:  # fmt: skip
    units = units_of(x, hidden)
    layer = _Integers(x, 3 * units, scaling, layout, multiplier, output)
    of_input = layer.projection("input", input_weight, x.shape[2])
    of_hidden = layer.projection("hidden", hidden_weight, units)

    def step(row: Array, hidden: Array, fine: Array) -> State:
        given, held = np.split(of_input(row), 3, axis=1), np.split(of_hidden(hidden), 3, axis=1)
        reset, update = (_fixed_sigmoid(_wrap(given[gate] + held[gate])) for gate in (0, 1))
        candidate = layer.fine(_fixed_tanh(_wrap(given[2] + reset * held[2] // _ONE)))
        fine = np.clip(candidate + _rounded(update * (fine - candidate), 15), -(2**15), 2**15 - 1)
        return layer.levels(fine), fine

    first = (hidden.astype(np.int64) - layer.zero_point) * 2**7
    return layer.output(_scan(step, x, (hidden, first), reverse, all_outputs)[0])

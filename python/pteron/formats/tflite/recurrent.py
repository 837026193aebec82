"""The LSTM and the SVDF, which keep their state in variable tensors."""

import math

import numpy as np

from ...dtypes import Array, DType
from ...errors import UnsupportedError
from ...ir.graph import Operand, Tensor
from ...ir.quantization import Quantization
from ..frames import Held, plain
from ..tables import check
from .emitter import INT8, INT16, Emitter, Operation, Rule, output_levels, type_of
from .int16_lstm import GATE_BITS, UNIT_BITS, unrolled
from .layers import float_bias
from .rounding import logistic_table, multiplier_of

# The inputs of an LSTM. Each range has one for the input gate, the forget gate, the candidate and the output gate.
_INPUT_WEIGHTS, _HIDDEN_WEIGHTS, _BIASES = range(1, 5), range(5, 9), range(12, 16)
_HIDDEN, _CELL = 18, 19
_LSTM_EXTRAS = {"peepholes": range(9, 12), "a projection": range(16, 18), "layer normalization": range(20, 24)}
_MOST_UNROLLED_STEPS = 256
_TANH = 4  # as a fused activation


def _variable(op: Operation, position: int, count: int) -> Held:
    x = op[position]
    check(x.tensor.state and math.prod(x.shape) == count, f"its input {position} is no variable of {count} elements")
    return x


def _write(emit: Emitter, state: Held, value: Tensor) -> None:
    """Floats are quantized, if that is the state's type."""
    if state.quantization and value.dtype.kind == "f":
        value = emit.quantize(value, state.quantization, state.tensor.dtype)
    emit.call("aten::copy_", state.tensor, emit.reshape(value, state.shape))


def _check_lstm(op: Operation) -> None:
    """It has the limits of TensorFlow Lite Micro's."""
    extras = [name for name, positions in _LSTM_EXTRAS.items() if any(map(op.optional, positions))]
    extras += ["no input gate"] * (op.optional(_INPUT_WEIGHTS[0]) is None)
    extras += ["diagonal weights"] * op.options.is_diagonal
    extras += ["another activation than tanh"] * (op.options.activation != _TANH)
    if extras:
        raise UnsupportedError(f"it has {' and '.join(extras)}, which is not supported")
    check(len(op[0].axes) == 3 and len(op[1].axes) == 2, "its input must have 3 dimensions, and its weights 2")
    units, inputs = op[1].shape
    for positions, shape in (_INPUT_WEIGHTS, (units, inputs)), (_HIDDEN_WEIGHTS, (units, units)), (_BIASES, (units,)):
        check(all(op[at].shape == shape for at in positions), "its gates differ in their shapes")


def _stacked(op: Operation, positions: range) -> Array:
    return np.concatenate([op.data(at) for at in positions])


def _is_integer(op: Operation, dtype: DType) -> bool:
    """Whether it has such activations, an int16 cell, and symmetric int8 weights, with one scale each."""
    weights = [op[at] for at in (*_INPUT_WEIGHTS, *_HIDDEN_WEIGHTS)]
    has_one_scale = all(x.quantization and x.quantization.axis is None for x in (op[_CELL], *weights))
    if not (
        has_one_scale and op.is_integer(0, _HIDDEN) and (op.result.dtype, op[_CELL].tensor.dtype) == (dtype, INT16)
    ):
        return False
    return all(x.tensor.dtype == INT8 and not type_of(x).zero_point for x in weights)


def _cell_clip(op: Operation) -> int:
    """In levels. No int16 lies beyond 2^15."""
    clip = op.options.cell_clip
    return int(min(clip / type_of(op[_CELL]).scale, 2**15 - 1)) if clip > 0 else 2**15


def _int16_lstm(emit: Emitter, op: Operation, x: Held, states: list[Held]) -> tuple[Tensor, Tensor]:
    def joined(positions: range) -> Held:
        scales = np.repeat([type_of(op[at]).scale for at in positions], op[1].shape[0])
        return plain(emit.constant(_stacked(op, positions)))._replace(quantization=Quantization(scales, axis=0))

    weights = joined(_INPUT_WEIGHTS), joined(_HIDDEN_WEIGHTS)
    return unrolled(emit, x, states, weights, plain(emit.constant(_stacked(op, _BIASES))), _cell_clip(op))


def _int8_lstm(emit: Emitter, op: Operation) -> dict[str, Operand] | None:
    """The arguments of the integer layer, if it can take the operator."""
    if not _is_integer(op, INT8):
        return None
    hidden, cell, units = type_of(op[_HIDDEN]), type_of(op[_CELL]), op[1].shape[0]
    cell_bits = -round(math.log2(cell.scale))
    if not 0 <= cell_bits <= UNIT_BITS or not math.isclose(cell.scale, 2**-cell_bits, rel_tol=1e-3):
        return None

    sides = (op[0], _INPUT_WEIGHTS), (op[_HIDDEN], _HIDDEN_WEIGHTS)
    ratios = [[type_of(source).scale * type_of(op[at]).scale for at in positions] for source, positions in sides]
    gate_multipliers, gate_shifts = multiplier_of(np.array(ratios) * 2**GATE_BITS)
    of_input, of_hidden = np.repeat(gate_multipliers, units, axis=1)
    bias = _stacked(op, _BIASES)
    check(bias.dtype == np.int32, "its biases must be int32")
    multiplier, shift = multiplier_of(2 ** (-2 * UNIT_BITS) / hidden.scale)
    return {
        "input_weight": emit.constant(_stacked(op, _INPUT_WEIGHTS)),
        "hidden_weight": emit.constant(_stacked(op, _HIDDEN_WEIGHTS)),
        "scaling": emit.constant(np.stack([bias, of_input, np.zeros_like(bias), of_hidden], axis=1), np.int32),
        "table": emit.constant(logistic_table()),
        "zero_point": type_of(op[0]).zero_point,
        "multiplier": multiplier,
        "shifts": [*gate_shifts.ravel().tolist(), shift],
        "output": output_levels(hidden),
        "cell_bits": cell_bits,
        "cell_clip": _cell_clip(op),
    }


def _float_lstm(emit: Emitter, op: Operation) -> dict[str, Operand]:
    def joined(positions: range) -> Tensor:
        return emit.apply("cat.out", [emit.numbers(op[at]) for at in positions])

    weights = {"input_weight": joined(_INPUT_WEIGHTS), "hidden_weight": joined(_HIDDEN_WEIGHTS)}
    gates = zip(_INPUT_WEIGHTS, _BIASES, strict=True)
    biases = [float_bias(emit, op[0], op[weight], op[bias], op[bias].shape[0]) for weight, bias in gates]
    clip = op.options.cell_clip if 0 < op.options.cell_clip < 1e30 else None
    return weights | {"input_bias": emit.apply("cat.out", biases), "hidden_bias": None, "cell_clip": clip}


def _lstm(emit: Emitter, op: Operation) -> Held:
    _check_lstm(op)
    axes = (0, 1, 2) if op.options.is_time_major else (1, 0, 2)
    shape = op[0].shape[axes[1]], op[1].shape[0]
    states = [_variable(op, position, math.prod(shape)) for position in (_HIDDEN, _CELL)]
    x, firsts = (
        op[0]._replace(axes=tuple(op[0].axes[axis] for axis in axes)),
        [emit.reshaped(each, shape) for each in states],
    )
    if _is_integer(op, INT16) and 0 < x.shape[0] <= _MOST_UNROLLED_STEPS:
        y, cell = _int16_lstm(emit, op, x, firsts)
    else:
        arguments = _int8_lstm(emit, op)
        name, values = ("ir::quantized_lstm.out", emit.stored) if arguments else ("pteron::lstm.out", emit.floats)
        arguments = (arguments or _float_lstm(emit, op)) | {"reverse": False, "all_outputs": True, "all_cells": False}
        y, cell = emit.call(name, *map(values, (x, *firsts)), **arguments)
    _write(emit, states[0], emit.apply("select_copy.int_out", y, 0, -1))
    _write(emit, states[1], cell)
    return Held(y, axes)


def _svdf(emit: Emitter, op: Operation) -> Held:
    """Each filter keeps its last results. A unit weighs those of `rank` filters."""
    x, rank = op[0], op.options.rank
    check(len(x.axes) == len(op[1].axes) == len(op[2].axes) == 2, "its input and its weights must be matrices")
    batch, (filters, memory) = x.shape[0], op[2].shape
    check(rank > 0 and filters % rank == 0, f"its rank {rank} does not divide its {filters} filters")
    state, units = _variable(op, 4, batch * filters * memory), filters // rank
    is_integer = x.tensor.dtype == INT8
    newest = (
        _integer_features(emit, op) if is_integer else emit.apply("linear.out", emit.floats(x), emit.numbers(op[1]))
    )
    history = emit.view(state.tensor, [batch, filters, memory])
    emit.call("pteron::shift_in_", history, emit.reshape(newest, [batch, filters, 1]), 2)
    rows = emit.apply("permute_copy.out", emit.reshape(history, [batch, units, rank * memory]), [1, 0, 2])
    if is_integer:
        return Held(emit.reshape(_integer_units(emit, op, rows), [units, batch]), (1, 0))
    sums = emit.apply("bmm.out", rows, emit.reshape(emit.numbers(op[2]), [units, rank * memory, 1]))
    y = emit.stored(Held(emit.reshape(sums, [units, batch]), (1, 0)))
    y = emit.apply("add.out", y, emit.numbers(op[3])) if op.optional(3) else y
    return plain(emit.apply("tanh.out", y)) if op.options.activation == _TANH else emit.clamped(plain(y), *op.bounds)


def _integer_features(emit: Emitter, op: Operation) -> Tensor:
    check(op.is_integer(0, 1), "its input, its first weight and its result must be int8, with one scale each")
    source, weight, state = (type_of(op[position]) for position in (0, 1, 4))
    check(state.axis is None and type_of(op[2]).axis is None, "its state and its weights must have one scale each")
    factors = [emit.reshape(emit.stored(x), [1, *x.shape]) for x in (op[0], op[1])]
    scaling = *multiplier_of(source.scale * weight.scale / state.scale), False, output_levels(state)
    return emit.apply(
        "pteron::int16_matmul.out", *factors, None, source.zero_point, 0, *scaling, dtype=op[4].tensor.dtype
    )


def _integer_units(emit: Emitter, op: Operation, rows: Tensor) -> Tensor:
    """TensorFlow Lite Micro applies no activation here."""
    units, _, terms = rows.shape
    state, result = type_of(op[4]), type_of(op.result)
    weight = emit.reshape(emit.stored(op[2]), [units, 1, terms])
    bias = emit.reshape(emit.stored(op[3]), [units, 1]) if op.optional(3) else None
    scaling = *multiplier_of(state.scale * type_of(op[2]).scale / result.scale), False, output_levels(result)
    return emit.apply("pteron::int16_matmul.out", rows, weight, bias, state.zero_point, 0, *scaling, dtype=INT8)


RULES: dict[str, Rule] = {"SVDF": _svdf, "UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm}

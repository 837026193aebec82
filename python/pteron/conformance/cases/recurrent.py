"""The LSTM and the GRU, in float32 and in integers, and their gradients."""

import math
from typing import Any

import numpy as np

from ...formats.int8_layouts import LAYOUTS
from ...formats.panels import LAYOUT, SLACK
from ..case import Case, T, Values, case, rejects
from .tflite import LOGISTIC_TABLE

LSTM, GRU = "pteron::lstm.out", "pteron::gru.out"
INT8_LSTM, INT8_GRU = "pteron::int8_lstm.out", "pteron::int8_gru.out"
GATES = {LSTM: 4, GRU: 3, INT8_LSTM: 4, INT8_GRU: 3}
SIZES = [(3, 2, 5, 6), (1, 1, 1, 1), (7, 1, 4, 19), (2, 9, 17, 3)]  # steps, batch, inputs, units
_random = np.random.default_rng(0)


def _small(*shape: int) -> T:
    return T(*shape, low=-1, high=1)


def _bytes(*shape: int) -> T:
    return T(*shape, dtype=np.int8, low=-128, high=127)


def _but(arguments: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return arguments | changes


def _floats(op: str, steps: int, batch: int, inputs: int, units: int, is_packed: bool) -> dict[str, Any]:
    channels = GATES[op] * units
    arguments = {"input": _small(steps, batch, inputs), "hidden": _small(batch, units)}
    for side, terms in ("input", inputs), ("hidden", units):
        arguments[f"{side}_weight"] = _small(channels * terms + SLACK) if is_packed else _small(channels, terms)
        arguments[f"{side}_bias"] = _small(channels)
    return arguments | ({"cell": _small(batch, units)} if op == LSTM else {})


def _integers(op: str, steps: int, batch: int, inputs: int, units: int, layout: int) -> dict[str, Any]:
    """Most gates spread over the table of tanh. Every seventh has numbers from the ends of their ranges."""
    channels = GATES[op] * units
    scaling = _random.integers([-9000, 1 << 18] * 2, [9000, 1 << 22] * 2, (channels, 4))
    scaling[6::7] = _random.choice([0, 2**31 - 1, -(2**31), -5], (channels // 7, 4))
    arguments = {"input": _bytes(steps, batch, inputs), "hidden": _bytes(batch, units), "layout": layout}
    arguments |= {"scaling": scaling.astype(np.int32).ravel(), "multiplier": 2_500_000, "output": [-9, -128, 127]}
    for side, terms in ("input", inputs), ("hidden", units):
        arguments[f"{side}_weight"] = _bytes(math.prod(LAYOUTS[layout].padded(channels, terms)))
    cell = {"cell": T(batch, units, dtype=np.int16, low=-9000, high=9000), "cell_bits": 11, "cell_clip": 32767}
    return arguments | (cell if op == INT8_LSTM else {})


def _float_cases(op: str) -> list[Case]:
    plain, packed = _floats(op, *SIZES[0], False), _floats(op, *SIZES[0], True)
    return [
        *(case(op, **_floats(op, *sizes, False)) for sizes in SIZES[:2]),
        *(case(op, **_floats(op, *sizes, True), packing=[LAYOUT, 8, 64, 4]) for sizes in SIZES),
        case(op, **_but(packed, hidden=Values([[0] * 6] * 2)), packing=[LAYOUT, 8, 8, 1]),
        case(op, **packed, packing=[LAYOUT, 16, 16, 2], reverse=True),
        case(op, **_but(plain, input_bias=None, hidden_bias=None), reverse=True, all_outputs=False),
        rejects(op, **_but(plain, input=T(0, 2, 5)), blame="input"),
        rejects(op, **_but(plain, hidden=T(1, 6)), blame="hidden"),
        rejects(op, **_but(plain, input_weight=T(6, 5)), blame="input_weight"),
        rejects(op, **_but(plain, hidden_bias=T(6)), blame="hidden_bias"),
        rejects(op, **packed, packing=[LAYOUT, 8], blame="packing"),
    ]


def _backward_cases(forward: str) -> list[Case]:
    op, is_lstm = forward.replace(".out", "_backward.out"), forward == LSTM

    def arguments(steps: int, batch: int, inputs: int, units: int) -> dict[str, Any]:
        names = ("grad_out", "outputs", "grad_cells", "cells")[: 4 if is_lstm else 2]
        return _floats(forward, steps, batch, inputs, units, False) | dict.fromkeys(names, _small(steps, batch, units))

    usual, last = arguments(*SIZES[0]), _small(1, 2, 6)
    return [
        *(case(op, **arguments(*sizes), block=3) for sizes in SIZES),
        case(op, **_but(usual, grad_out=last, input_bias=None, hidden_bias=None), reverse=True, block=2),
        *([case(op, **_but(usual, grad_cells=each), cell_clip=0.25) for each in (last, None)] if is_lstm else []),
        rejects(op, **_but(usual, grad_out=T(2, 2, 6)), blame="grad_out"),
        rejects(op, **_but(usual, outputs=last), blame="outputs"),
        rejects(op, **_but(usual, hidden_weight=T(6, 6)), blame="hidden_weight"),
        rejects(op, **usual, block=0, blame="block"),
    ]


def _integer_cases(op: str) -> list[Case]:
    usual = _integers(op, *SIZES[0], 1)
    return [
        *(case(op, **_integers(op, *sizes, layout)) for sizes in SIZES for layout in LAYOUTS),
        case(op, **_but(usual, output=[5, -20, 90], multiplier=2**31 - 1), reverse=True),
        case(op, **usual, reverse=True, all_outputs=False),
        rejects(op, **_but(usual, layout=4), blame="layout", only="int8"),
        rejects(op, **_but(usual, hidden_weight=_bytes(7)), blame="hidden_weight", only="int8"),
        rejects(op, **_but(usual, scaling=np.zeros(8, np.int32)), blame="scaling", only="int8"),
    ]


def _tflite_cases() -> list[Case]:
    def arguments(sizes: tuple[int, int, int, int], layout: int = 1) -> dict[str, Any]:
        rounding = {"table": LOGISTIC_TABLE, "multiplier": 1_200_000_000, "shifts": [8, 7, 9, 6, 7, 8, 5, 9, -22]}
        return _integers(INT8_LSTM, *sizes, layout) | rounding

    op, usual = "pteron::tflite_lstm.out", arguments(SIZES[0])
    return [
        *(case(op, **arguments(sizes, layout)) for sizes in SIZES for layout in LAYOUTS),
        case(op, **_but(usual, cell_bits=15, cell_clip=32768), all_cells=False, reverse=True),
        case(op, **_but(usual, cell_bits=0, cell_clip=70, output=[5, -20, 90])),
        rejects(op, **_but(usual, shifts=[0] * 8), blame="shifts", only="int8"),
        rejects(op, **_but(usual, cell_bits=16), blame="cell_bits", only="int8"),
        rejects(op, **_but(usual, table=LOGISTIC_TABLE[1:]), blame="table", only="int8"),
    ]


CASES = [
    *_tflite_cases(),
    *_float_cases(LSTM),
    *_float_cases(GRU),
    *_backward_cases(LSTM),
    *_backward_cases(GRU),
    *_integer_cases(INT8_LSTM),
    *_integer_cases(INT8_GRU),
    case(LSTM, **_floats(LSTM, *SIZES[0], False), cell_clip=0.25, all_cells=False),
    rejects(LSTM, **_floats(LSTM, *SIZES[0], False), cell_clip=0.0, blame="cell_clip"),
    case(INT8_LSTM, **_but(_integers(INT8_LSTM, *SIZES[0], 1), cell_bits=13, cell_clip=5000), all_cells=False),
    case(INT8_LSTM, **_but(_integers(INT8_LSTM, *SIZES[0], 1), cell_bits=0)),
    rejects(INT8_LSTM, **_but(_integers(INT8_LSTM, *SIZES[0], 1), cell_bits=14), blame="cell_bits", only="int8"),
]

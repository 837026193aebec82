"""How a call of `pteron::fused_elementwise` writes its expression.

The values are numbered: first the inputs, which broadcast together, and then the result of each step. A value is a
float32 or a bool, and an input of 16-bit floats is widened. The last value is converted to the output's dtype.

`steps` lists the code of each step's function, followed by the values that it reads. `numbers` lists the parameters
of all the functions in turn. So relu(x * 2) is

    steps = [NUMBER, MUL, 0, 1, CLAMP, 2]
    numbers = [2, 0, inf]
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dtypes import BFLOAT16, DType
from ..errors import ArgumentError

MOST_INPUTS, MOST_VALUES = 8, 32
STORED_DTYPES = (np.dtype(bool), np.dtype(np.float16), BFLOAT16, np.dtype(np.float32))


class Function(NamedTuple):
    name: str
    operands: str = "f"  # a letter for each: f for a float32 value, and b for a bool
    numbers: int = 0
    result: str = "f"


# A function's code is its position. The codes are stored in programs, and elementwise/functions.c has them too.
FUNCTIONS = [
    Function("number", "", 1),
    Function("add", "ff", 1),  # x + alpha * y
    *(Function(name, "ff") for name in ("mul", "div", "pow", "maximum", "minimum")),
    Function("clamp", numbers=2),
    Function("leaky_relu", numbers=1),
    Function("elu", numbers=3),
    *map(Function, ("neg", "abs", "floor", "ceil", "round", "sqrt", "rsqrt", "reciprocal", "exp", "expm1")),
    *map(Function, ("log", "log1p", "sin", "cos", "tanh", "sigmoid", "erf", "gelu", "gelu_tanh")),
    *(Function(name, "ff", result="b") for name in ("eq", "ne", "lt", "le")),
    Function("where", "bff"),
    Function("logical_and", "bb", result="b"),
    Function("logical_or", "bb", result="b"),
    Function("logical_not", "b", result="b"),
    Function("to_float", "b"),
    Function("to_float16"),  # these two round, and give the result as a float32
    Function("to_bfloat16"),
]
CODES = {function.name: code for code, function in enumerate(FUNCTIONS)}


class Step(NamedTuple):
    function: str
    operands: tuple[int, ...] = ()
    numbers: tuple[float, ...] = ()


def encode(steps: Sequence[Step]) -> tuple[list[int], list[float]]:
    """The arguments `steps` and `numbers`."""
    codes = [item for step in steps for item in (CODES[step.function], *step.operands)]
    return codes, [float(number) for step in steps for number in step.numbers]


def decode(inputs: Sequence[DType], codes: Sequence[int], numbers: Sequence[float] | None) -> list[Step]:
    """The steps of a call whose inputs have these dtypes. Raises ArgumentError if they are not valid."""
    _require(0 < len(inputs) <= MOST_INPUTS, "inputs", f"must be from 1 to {MOST_INPUTS} tensors")
    _require(set(inputs) <= set(STORED_DTYPES), "inputs", "must be bool, float16, bfloat16 or float32")
    _require(codes, "steps", "must not be empty")
    kinds = ["b" if dtype.kind == "b" else "f" for dtype in inputs]
    steps, numbers, at, taken = [], numbers or [], 0, 0
    while at < len(codes):
        _require(0 <= codes[at] < len(FUNCTIONS), "steps", "name an unknown function")
        _require(len(kinds) < MOST_VALUES, "steps", f"make more than {MOST_VALUES} values")
        function = FUNCTIONS[codes[at]]
        operands = tuple(codes[at + 1 : at + 1 + len(function.operands)])
        _require(len(operands) == len(function.operands), "steps", "end within a step")
        _require(all(0 <= value < len(kinds) for value in operands), "steps", "name a value that does not exist yet")
        _require("".join(kinds[value] for value in operands) == function.operands, "steps", "mix up bools and floats")
        steps.append(Step(function.name, operands, tuple(numbers[taken : taken + function.numbers])))
        kinds.append(function.result)
        at += 1 + len(operands)
        taken += function.numbers
    _require(not any(map(math.isnan, numbers)), "numbers", "must not be NaN")
    _require(len(numbers) == taken, "numbers", f"has {len(numbers)} items, but the steps take {taken}")
    return steps


def _require(condition: object, argument: str, problem: str) -> None:
    if not condition:
        raise ArgumentError(argument, problem)

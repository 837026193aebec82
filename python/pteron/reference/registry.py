"""The table of NumPy references, and the way to call one.

A reference takes the operator's inputs, positionally and in manifest order: arrays in logical order
(0-D arrays, never NumPy scalars), Python numbers, lists, strings and None. A ScalarType is its number.
An `out_dtype` operator also gets `dtype=` (None: PyTorch's default), and a `random` one `rng=`.

It returns what each written argument becomes: one array, or a tuple with None for a masked output; a
list for a `Tensor[]`; a Python number for a primitive. It changes no input, and raises `ArgumentError`
for what PyTorch refuses. It computes in the widest type and rounds once, sharing no arithmetic with C.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from ..dtypes import DType
from ..errors import ArgumentError, UnsupportedError
from ..manifest import OPERATORS

Function = TypeVar("Function", bound=Callable[..., Any])

REFERENCES: dict[str, Callable[..., Any]] = {}

# The most elements that arguments may ask for. A caller that knows the outputs lowers it, so that a damaged size is
# refused before it takes any memory.
MOST_ELEMENTS = ContextVar("MOST_ELEMENTS", default=2**31 - 1)


def reference(*names: str) -> Callable[[Function], Function]:
    """Register a function as the meaning of these operators."""

    def register(function: Function) -> Function:
        REFERENCES.update({OPERATORS[name].name: function for name in names})
        return function

    return register


def require(condition: object, argument: str, problem: str) -> None:
    if not condition:
        raise ArgumentError(argument, problem)


def evaluate(
    name: str, inputs: Sequence[Any], dtype: DType | None = None, rng: np.random.Generator | None = None
) -> list[Any]:
    """The new value of each argument that the operator writes."""
    if name not in REFERENCES:
        raise UnsupportedError(f"there is no reference for {name}")
    flags = OPERATORS[name].flags
    extras: dict[str, Any] = {"dtype": dtype} if "out_dtype" in flags else {}
    if "random" in flags:
        extras["rng"] = rng or np.random.default_rng(0)
    try:
        with np.errstate(all="ignore"):
            result = REFERENCES[name](*inputs, **extras)
    except ArgumentError as error:
        raise ArgumentError(error.argument, error.problem, name) from None
    results = result if isinstance(result, tuple) else (result,)
    return [np.asarray(item) if isinstance(item, np.generic) else item for item in results]
